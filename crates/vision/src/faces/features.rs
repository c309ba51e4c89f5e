//! The two kinds of face feature: a network's embedding, and the stereo paper's grey pixels.

use super::align::Alignment;
use super::detect::Detection;
use crate::nets::{EMBEDDER_SIDE, Embedder};
use crate::picture::EyeView;
use crate::vector::{dot, ramp, standardised, unit};
use crate::{Rect, Result};

/// The paper's features are a face as this many rows and columns of greys.
pub const PIXEL_ROWS: usize = 41;
pub const PIXEL_COLUMNS: usize = 31;
/// The part of the aligned face that they show: brow to chin, without background.
const PIXEL_WINDOW: Rect = Rect { x: 19.7, y: 16.0, width: 72.6, height: 96.0 };

pub trait Describer: Send + Sync {
    /// Equal for describers whose features can be compared.
    fn space(&self) -> String;

    /// A face's features, and their quality from 0 to 1 if they tell it.
    fn features(&self, view: &EyeView, face: &Detection) -> Result<(Vec<f32>, Option<f32>)>;

    /// About 0.1 for two people and above 0.35 for one, if both faces are good.
    fn similarity(&self, a: &[f32], b: &[f32]) -> f32 {
        dot(a, b)
    }

    /// The lengths of track that earn a first face, a second and so on.
    fn seconds_for_each_face(&self) -> &'static [f64] {
        &[0.0, 1.7, 5.0, 12.0]
    }
}

impl Describer for Embedder {
    fn space(&self) -> String {
        self.space.clone()
    }

    fn features(&self, view: &EyeView, face: &Detection) -> Result<(Vec<f32>, Option<f32>)> {
        let whole = Rect { x: 0.0, y: 0.0, width: EMBEDDER_SIDE as f32, height: EMBEDDER_SIDE as f32 };
        let alignment = face.landmarks.as_ref().map_or(Alignment::of_box(face.rect), Alignment::of_landmarks);
        let embedding = self.embed(alignment.rgb(view, whole, EMBEDDER_SIDE, EMBEDDER_SIDE))?;
        let length = dot(&embedding, &embedding).sqrt();
        let quality = face.landmarks.and(self.quality_lengths).map(|(low, high)| ramp(length, low, high));
        Ok((unit(embedding), quality))
    }
}

pub struct Pixels {
    /// Whether the detector gives landmarks to align by.
    pub aligned: bool,
}

impl Describer for Pixels {
    fn space(&self) -> String {
        if self.aligned { "pixels-aligned" } else { "pixels" }.into()
    }

    fn features(&self, view: &EyeView, face: &Detection) -> Result<(Vec<f32>, Option<f32>)> {
        let greys = if let Some(landmarks) = &face.landmarks {
            let rgb = Alignment::of_landmarks(landmarks).rgb(view, PIXEL_WINDOW, PIXEL_COLUMNS, PIXEL_ROWS);
            let count = PIXEL_ROWS * PIXEL_COLUMNS;
            (0..count)
                .map(|at| (0.299 * rgb[at] + 0.587 * rgb[count + at] + 0.114 * rgb[2 * count + at]).round())
                .collect()
        } else {
            // The cascade's boxes are square, with background at the sides.
            let Rect { width, height, .. } = face.rect;
            let is_square = (width / height - 1.0).abs() < 0.1;
            let narrow = if is_square { PIXEL_COLUMNS as f32 / PIXEL_ROWS as f32 } else { 1.0 };
            let area = Rect::around(face.rect.centre(), width * narrow, height);
            view.grey(area, PIXEL_COLUMNS, PIXEL_ROWS).into_iter().map(f32::from).collect()
        };
        Ok((greys, None))
    }

    fn similarity(&self, a: &[f32], b: &[f32]) -> f32 {
        dot(&standardised(a), &standardised(b))
    }

    /// Pixels cost nothing, and more are needed.
    fn seconds_for_each_face(&self) -> &'static [f64] {
        &[0.0; 6]
    }
}
