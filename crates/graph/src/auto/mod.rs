//! The default method.
//!
//! ```text
//! tracks -> fit -> clusters -> scene -> index, shards | answers -> correct -> seeds | propagate -> solve -> questions
//! ```
//!
//! All before the first bar is independent of the answers. All after the second is done shard by shard, so that an
//! archive need solve only those that an answer bears on. `docs/naming.md` gives the formulas.

mod centroid;
mod clusters;
mod correct;
mod evidence;
mod excerpt;
mod fit;
mod index;
mod model;
mod namer;
mod pixels;
mod propagate;
mod questions;
mod scene;
mod seeds;
mod shard;
mod solve;
mod space;
mod split;
mod table;
#[cfg(test)]
mod tests;
mod tracks;
mod tuning;

pub use excerpt::Excerpt;
pub use index::Index;
pub use namer::{Namer, Naming};
pub use questions::{Inquiry, Prompt, Stakes};
pub use seeds::Seeds;
pub use shard::{Shard, Shards, key, row_of, shard_of};
pub use solve::Decision;
pub use table::Gallery;
pub(crate) use table::TrackTable;
pub use tracks::{FaceKind, HeadBox, Observation, Position, Tracks, View};
