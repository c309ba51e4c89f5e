//! Finding faces, following them through a shot, and describing each track.

mod align;
mod cascade;
mod describe;
mod detect;
mod features;
mod search;
mod template;
mod tracker;
mod tracklet;
mod tracks;

pub use cascade::Cascade;
pub use describe::{FaceCrop, FaceModels, LEAST_QUALITY, thumbnail};
#[cfg(test)]
pub use detect::Ability;
pub use detect::{Detection, FaceDetector, YuNet};
pub use features::{Describer, PIXEL_COLUMNS, PIXEL_ROWS, Pixels};
pub use search::FaceSearch;
pub use template::extend_by_template;
pub use tracker::{FaceTracker, MAX_FACES_PER_FRAME};
pub use tracks::join;
