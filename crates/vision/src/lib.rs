//! One film in, its face tracks out.
//!
//! [`probe`] says what a file holds, and a [`Scanner`] turns it into [`Segment`]s of tracks. `media` talks to
//! FFmpeg, `nets` loads and runs the models, and `faces` finds, follows and describes faces.

mod appearance;
mod error;
mod faces;
mod film;
mod media;
mod nets;
mod people;
mod picture;
mod pipeline;
mod resize;
mod scanner;
mod settings;
mod track;
mod vector;

pub use error::{Error, Result};
pub use faces::{MAX_FACES_PER_FRAME, PIXEL_COLUMNS, PIXEL_ROWS};
pub use film::*;
pub use media::*;
pub use nets::{has_cached_models, use_onnx_runtime};
pub use people::People;
pub use picture::View;
pub use pipeline::Event;
pub use scanner::Scanner;
pub use settings::*;
pub use track::*;
