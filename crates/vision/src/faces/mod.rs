//! Finding faces, following them through a shot, and describing each track.

mod align;
mod describe;
mod detect;
mod follow;
mod search;
mod stereo;
mod tracks;
mod trail;

pub use describe::{Describer, PIXEL_COLUMNS, PIXEL_ROWS, Subject};
pub use detect::{Detection, Detector};
pub use follow::{Follower, MAX_FACES_PER_FRAME};
pub use search::Finder;
pub use tracks::Findings;

pub use crate::vector::{dot, standardised as pattern};
