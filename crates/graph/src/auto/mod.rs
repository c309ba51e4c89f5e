//! The default method. Push [`Tracks`], prepare a [`Namer`] once, then name again after every answer.
//!
//! ```text
//! tracks -> space -> evidence -> scene -> clusters | answers -> correct -> propagate -> decode -> questions
//! ```
//!
//! All before the bar is independent of the answers. `docs/naming.md` gives the formulas.

mod clusters;
mod correct;
mod evidence;
mod namer;
mod pixels;
mod propagate;
mod questions;
mod scene;
mod space;
mod table;
#[cfg(test)]
mod tests;
mod tracks;
mod tuning;

pub use namer::{Namer, Naming};
pub use questions::{Ask, Question};
pub use table::Gallery;
pub(crate) use table::TrackTable;
pub use tracks::{FaceKind, HeadBox, Observation, Position, Tracks, View};
