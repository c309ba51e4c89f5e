//! One film in, the tracks of its people out.
//!
//! [`probe`] says what a file holds, and a [`Scanner`] turns it into [`Segment`]s of tracks. `media` talks to
//! FFmpeg, `nets` loads and runs the models, `faces` and `people` find and follow those, `appearance` describes
//! clothes and hair, and `shot` puts these together. `constants` holds what is tuned.

mod appearance;
mod constants;
mod depicted;
mod error;
mod faces;
mod film;
mod keyframes;
mod matching;
mod media;
mod nets;
mod people;
mod picture;
mod pipeline;
mod resize;
mod scanner;
mod settings;
mod shot;
mod stereo;
mod track;
mod vector;

pub use error::{Error, Result};
pub use faces::{MAX_FACES_PER_FRAME, PIXEL_COLUMNS, PIXEL_ROWS};
pub use film::*;
pub use matching::Grid;
pub use media::*;
pub use nets::{has_cached_models, use_onnx_runtime};
pub use people::{Object, ObjectKind, People, PersonDetector};
pub use picture::EyeView;
pub use pipeline::Event;
pub use scanner::{NO_FACE_QUALITY, Scanner};
pub use settings::*;
pub use track::*;
