//! The two face detectors, each run on one area of a picture at one size.

use crate::nets::Network;
use crate::nets::yunet::{CELL_VALUES, STRIDES};
use crate::picture::{View, mapped};
use crate::vector::ramp;
use crate::{Error, Rect, Result};

/// Scores from this one up are reported: enough to go on following a face, not to believe in a new one.
const LEAST_SCORE: f32 = 0.45;
const FRONTAL_MODEL: &[u8] = include_bytes!(env!("FRONTAL_MODEL"));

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

    /// Whether two detections in one picture are of one face.
    pub fn repeats(&self, other: Rect) -> bool {
        let inside = self.rect.intersection(other).area() / self.rect.area().min(other.area());
        self.rect.overlap(other) > 0.3 || inside > 0.7
    }
}

pub enum Detector {
    YuNet(Network),
    /// The classic engine's cascade, for faces that look at the camera.
    Frontal(rustface::Model),
}

impl Detector {
    pub fn frontal() -> Result<Self> {
        let failure = |why: std::io::Error| Error::Model { name: "SeetaFace".into(), why: why.to_string() };
        rustface::read_model(FRONTAL_MODEL).map(Self::Frontal).map_err(failure)
    }

    /// The faces in `area`, drawn at `width` by `height` (multiples of 32), best first.
    pub fn detect(&self, view: &View, area: Rect, width: usize, height: usize) -> Result<Vec<Detection>> {
        let mut found = match self {
            Self::YuNet(network) => {
                network.run(&view.bgr(area, width, height), width, height, |outputs| {
                    read_yunet(outputs, width)
                })?
            }
            Self::Frontal(model) => run_frontal(model, &view.grey(area, width, height), width, height),
        };
        let canvas = Rect { x: 0.0, y: 0.0, width: width as f32, height: height as f32 };
        for detection in &mut found {
            detection.rect = mapped(detection.rect, canvas, area);
            for (x, y) in detection.landmarks.iter_mut().flatten() {
                (*x, *y) = mapped(Rect::around((*x, *y), 0.0, 0.0), canvas, area).centre();
            }
        }
        found.retain(|face| face.rect.intersection(view.area()).area() > 0.3 * face.rect.area());
        Ok(distinct(found))
    }
}

/// The best detection of each face, best first.
pub fn distinct(mut found: Vec<Detection>) -> Vec<Detection> {
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut kept: Vec<Detection> = vec![];
    for detection in found {
        if !kept.iter().any(|better| better.repeats(detection.rect)) {
            kept.push(detection);
        }
    }
    kept
}

fn read_yunet(outputs: &[&[f32]], width: usize) -> Vec<Detection> {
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

fn run_frontal(model: &rustface::Model, grey: &[u8], width: usize, height: usize) -> Vec<Detection> {
    let mut cascade = rustface::create_detector_with_model(model.clone());
    cascade.set_score_thresh(0.5);
    cascade.set_pyramid_scale_factor(0.8);
    cascade.set_slide_window_step(4, 4);
    let faces = cascade.detect(&rustface::ImageData::new(grey, width as u32, height as u32));
    let convert = |face: &rustface::FaceInfo| {
        let at = face.bbox();
        Detection {
            rect: Rect {
                x: at.x() as f32,
                y: at.y() as f32,
                width: at.width() as f32,
                height: at.height() as f32,
            },
            // The cascade's score sums overlapping windows: about 1 for a lone one, 30 for a clear face.
            score: 0.6 + 0.35 * ramp((face.score() as f32).ln(), 0.0, 3.4),
            landmarks: None,
        }
    };
    faces.iter().map(convert).collect()
}
