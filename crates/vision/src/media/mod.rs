//! Video files, through FFmpeg: what they hold, their frames and their shots. Also photographs.

mod clock;
mod colour;
mod cuts;
mod damage;
mod decode;
mod display;
pub mod ffmpeg;
mod hardware;
mod input;
mod kinds;
mod layout;
mod mp4;
mod packets;
mod photo;
mod probe;
mod rate;
mod report;
mod shots;
mod turn;

pub use colour::ColourMatrix;
pub(crate) use decode::{Sampling, VideoDecoder};
pub use kinds::{FileKind, dvd_title, image_sequences, is_photo_name, quoted};
pub(crate) use photo::read_photo;
pub use probe::{probe, probe_within};
pub use rate::Rate;
pub use report::MAX_PICTURE_SIDE;
pub(crate) use shots::{DecodedFrame, DecodedShot, ShotEvent, read_shots};
pub use turn::TurnCheck;
