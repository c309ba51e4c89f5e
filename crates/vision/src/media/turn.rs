//! Noticing a picture that lies on its side or its head, in a file that does not say so.

use image::RgbImage;

use super::kinds::quoted;
use crate::{Eye, Film, Result};

const FRAMES_TRIED: u32 = 5;
const FRAME_WIDTH: u32 = 640;

impl Film {
    /// A note on how to turn the file, if its faces are mostly turned the same way.
    ///
    /// `upright_turns` gives the clockwise quarter turns that make a picture's faces upright.
    pub fn turn_advice(&self, upright_turns: impl Fn(&RgbImage) -> Result<Option<u32>>) -> Option<String> {
        let mut votes = [0; 4];
        for frame in 0..FRAMES_TRIED {
            let time = self.duration * (f64::from(frame) + 0.5) / f64::from(FRAMES_TRIED);
            let Ok(jpeg) = self.frame_jpeg(time, Eye::Left, FRAME_WIDTH) else { continue };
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
            quoted(&self.path.to_string_lossy()),
        ))
    }
}
