//! Finding whole people, and joining them to their faces.
//!
//! `search` finds bodies in a few frames of a shot. At its end, `pair` says which face belongs to which body in
//! each, `link` follows the bodies from frame to frame, and `assemble` makes one track of each person.

mod assemble;
mod detect;
mod head;
mod link;
mod pair;
mod search;

pub use assemble::tracks;
pub use detect::{Object, ObjectKind, People, PersonDetector, Yolox};
pub use pair::faceless_heads;
pub use search::{PersonSearch, SearchedFrame};
