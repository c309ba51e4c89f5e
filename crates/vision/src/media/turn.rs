//! Noticing a picture that lies on its side or its head, in a file that does not say so.

use image::RgbImage;

use super::kinds::quoted;
use crate::{Eye, Film, Result, Segment};

const FRAMES_TRIED: u32 = 5;
const FRAME_WIDTH: u32 = 640;
/// No turned face was of this quality in trials, and about half of the upright ones were.
const CLEAR_FACE: f32 = 0.6;
/// A film is taken to be upright if more than one face in this many is clear.
const FACES_PER_CLEAR_ONE: usize = 10;

/// Watches a scan, so that frames are decoded again only for a film with hardly a clear face.
#[derive(Default)]
pub struct TurnCheck {
    faces: usize,
    clear_faces: usize,
}

impl TurnCheck {
    pub fn add(&mut self, segment: &Segment) {
        for best in segment
            .tracks
            .iter()
            .filter_map(|track| track.faces.first())
            .filter(|face| !face.views.is_empty())
        {
            self.faces += 1;
            self.clear_faces += usize::from(best.quality >= CLEAR_FACE);
        }
    }

    /// A note on how to turn the file, if its faces are mostly turned the same way.
    ///
    /// `upright_turns` gives the clockwise quarter turns that make a picture's faces upright.
    pub fn advice(
        &self,
        film: &Film,
        upright_turns: impl Fn(&RgbImage) -> Result<Option<u32>>,
    ) -> Option<String> {
        if self.clear_faces * FACES_PER_CLEAR_ONE > self.faces {
            return None;
        }
        let mut votes = [0; 4];
        for frame in 0..FRAMES_TRIED {
            let time = film.duration * (f64::from(frame) + 0.5) / f64::from(FRAMES_TRIED);
            let Ok(jpeg) = film.frame_jpeg(time, Eye::Left, FRAME_WIDTH) else { continue };
            if let Some(turns) = upright_turns(&image::load_from_memory(&jpeg).ok()?.into_rgb8()).ok()? {
                votes[turns as usize] += 1;
            }
            if votes[0] > 1 {
                return None;
            }
        }
        let all: u32 = votes.iter().sum();
        let turns = (1..4).find(|&turns| votes[turns] > 1 && 2 * votes[turns] > all)?;
        let (lies, filter) = [
            ("on its side", "transpose=clock"),
            ("upside down", "hflip,vflip"),
            ("on its side", "transpose=cclock"),
        ][turns - 1];
        Some(format!(
            "its picture seems to be {lies}, so faces are missed. Turn it, and scan that in its place: \
             ffmpeg -i {} -vf {filter} upright.mp4",
            quoted(&film.path.to_string_lossy()),
        ))
    }
}
