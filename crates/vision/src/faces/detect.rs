//! What a face detector does with one area of a picture at one size, and the neural one.

use crate::constants::search::LEAST_SCORE;
use crate::nets::Network;
use crate::nets::yunet::{CELL_VALUES, STRIDES};
use crate::picture::EyeView;
use crate::vector::ramp;
use crate::{Rect, Result};

/// Both eyes, the nose and both corners of the mouth, each pair from the picture's left.
pub type Landmarks = [(f32, f32); 5];

/// In displayed pixels.
#[derive(Clone, Copy, Debug)]
pub struct Detection {
    pub rect: Rect,
    /// From 0 to 1.
    pub score: f32,
    pub landmarks: Option<Landmarks>,
}

impl Detection {
    /// The score, and less the further the line from the eyes to the mouth is from pointing down.
    pub fn upright_score(&self) -> f32 {
        let Some([left_eye, right_eye, _, left, right]) = self.landmarks else { return self.score };
        let across = left.0 + right.0 - left_eye.0 - right_eye.0;
        let down = left.1 + right.1 - left_eye.1 - right_eye.1;
        self.score * (0.5 + 0.5 * ramp(down / across.hypot(down).max(f32::MIN_POSITIVE), 0.0, 0.85))
    }
}

/// What a detector is good for.
#[derive(Clone, Copy)]
pub struct Ability {
    /// The pixels of a usual search of the whole picture.
    pub search_pixels: f32,
    /// The side, in its own pixels, of the smallest face that it finds well.
    pub smallest_face: f32,
    /// Whether it loses a face that turns aside.
    pub frontal_only: bool,
}

pub trait FaceDetector: Send + Sync {
    /// The faces in `area` of a view, drawn at `width` by `height` (multiples of 32). Boxes are in those pixels,
    /// and one face may have several.
    fn detect(&self, view: &EyeView, area: Rect, width: usize, height: usize) -> Result<Vec<Detection>>;

    fn ability(&self) -> Ability {
        Ability { search_pixels: 512.0 * 288.0, smallest_face: 14.0, frontal_only: false }
    }
}

pub struct YuNet(pub Box<dyn Network>);

impl FaceDetector for YuNet {
    fn detect(&self, view: &EyeView, area: Rect, width: usize, height: usize) -> Result<Vec<Detection>> {
        Ok(read_yunet(&self.0.run(&view.bgr(area, width, height), width, height)?, width))
    }
}

/// The best detection of each face, best first.
pub fn distinct(mut found: Vec<Detection>) -> Vec<Detection> {
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut kept: Vec<Detection> = vec![];
    for detection in found {
        if !kept.iter().any(|better| better.rect.is_same_head(detection.rect)) {
            kept.push(detection);
        }
    }
    kept
}

fn read_yunet(outputs: &[Vec<f32>], width: usize) -> Vec<Detection> {
    let chance = |logit: f32| (1.0 + (-logit).exp()).recip();
    // Neither chance can be below the least product of the two.
    let least_logit = -(LEAST_SCORE.powi(-2) - 1.0).ln();
    let mut found = vec![];
    for (cells, stride) in outputs.iter().zip(STRIDES) {
        let (columns, step) = (width / stride, stride as f32);
        for (cell, [class, object, coded @ ..]) in cells.as_chunks::<CELL_VALUES>().0.iter().enumerate() {
            if class.min(*object) < least_logit {
                continue;
            }
            let place = |offset: &[f32]| {
                (((cell % columns) as f32 + offset[0]) * step, ((cell / columns) as f32 + offset[1]) * step)
            };
            found.push(Detection {
                rect: Rect::around(place(coded), coded[2].exp() * step, coded[3].exp() * step),
                score: (chance(*class) * chance(*object)).sqrt(),
                landmarks: Some(std::array::from_fn(|point| place(&coded[4 + 2 * point..]))),
            });
        }
    }
    found.retain(|face| face.score >= LEAST_SCORE);
    found
}
