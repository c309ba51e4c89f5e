//! One face's features, quality and thumbnail.

use super::align::Alignment;
use super::detect::Detection;
use super::search::Finder;
use super::stereo;
use crate::nets::{EMBEDDER_SIDE, Embedder};
use crate::picture::View;
use crate::vector::{dot, ramp, standardised, unit};
use crate::{Eye, Face, Rect, Result};

/// The paper's features are a face as this many rows and columns of greys.
pub const PIXEL_ROWS: usize = 41;
pub const PIXEL_COLUMNS: usize = 31;
/// The part of the aligned face that they show: brow to chin, without background.
const PIXEL_WINDOW: Rect = Rect { x: 19.7, y: 16.0, width: 72.6, height: 96.0 };
const THUMBNAIL_SIDE: usize = 128;
/// A thumbnail's side, in faces. Nothing looks further from a face than this.
pub const ROOM: f32 = 1.8;
/// Qualities serve as weights, which must not all be 0.
const LEAST_QUALITY: f32 = 0.01;
const SKETCH_SIDE: usize = 32;

/// A face at 32x32: enough to tell blur, and a sudden change of what is in the box.
pub struct Sketch {
    pattern: Vec<f32>,
}

impl Sketch {
    pub fn new(view: &View, rect: Rect) -> Self {
        let inner = Rect::around(rect.centre(), 0.8 * rect.width, 0.8 * rect.height);
        Self { pattern: standardised(&view.grey(inner, SKETCH_SIDE, SKETCH_SIDE)) }
    }

    pub fn likeness(&self, other: &Self) -> f32 {
        dot(&self.pattern, &other.pattern)
    }

    /// Fine detail as a share of all contrast, in the direction that has less of it.
    fn sharpness(&self) -> f32 {
        let curvature = |line: &[f32], step: usize| -> f32 {
            let triples = line.iter().zip(&line[step..]).zip(&line[2 * step..]);
            triples.map(|((before, here), after)| (2.0 * here - before - after).powi(2)).sum()
        };
        let across: f32 = self.pattern.chunks(SKETCH_SIDE).map(|row| curvature(row, 1)).sum();
        across.min(curvature(&self.pattern, SKETCH_SIDE)).sqrt()
    }
}

/// From 0 to 1, how well a face can be told from others: it is large, sharp, certain and faces the camera.
pub fn quality(view: &View, face: &Detection, sketch: &Sketch) -> f32 {
    let size = ramp(face.rect.side() * view.detail(), 14.0, 90.0);
    let frontal = face.landmarks.map_or(1.0, |[left, right, ..]| {
        ramp((right.0 - left.0).hypot(right.1 - left.1) / face.rect.side(), 0.0, 0.3)
    });
    let sharp = ramp(sketch.sharpness(), 0.07, 0.24);
    (size * frontal * sharp).sqrt() * ramp(face.score, 0.55, 0.92)
}

/// A face to describe, with the pixels round it.
pub struct Subject {
    pub frame: u32,
    pub eye: Eye,
    pub face: Detection,
    /// Whether somebody else drew the box, so that it may hold more than a face, or none.
    pub drawn: bool,
    pub view: View,
    pub other_view: Option<View>,
}

pub enum Describer {
    Embedding(Box<Embedder>),
    Pixels,
}

impl Describer {
    /// Equal for describers whose features can be compared.
    pub fn space(&self, aligned: bool) -> String {
        match self {
            Self::Embedding(embedder) => embedder.space.clone(),
            Self::Pixels if aligned => "pixels-aligned".into(),
            Self::Pixels => "pixels".into(),
        }
    }

    /// The lengths of track that earn a first face, a second and so on. Pixels cost nothing, and need more.
    pub fn seconds_for_each_face(&self) -> &'static [f64] {
        match self {
            Self::Embedding(_) => &[0.0, 1.7, 5.0, 12.0],
            Self::Pixels => &[0.0; 6],
        }
    }

    /// The face in its own eye. Its box is in displayed pixels.
    pub fn describe(&self, finder: &Finder, subject: &Subject) -> Result<Face> {
        let Subject { view, face: seen, .. } = subject;
        let face = match (subject.drawn, seen.landmarks) {
            (true, _) => finder.inside(view, seen.rect)?,
            (false, Some(_)) => {
                finder.closer(view, seen.rect)?.filter(|closer| closer.score > seen.score - 0.1)
            }
            (false, None) => None,
        };
        let face = face.unwrap_or(*seen);
        let (features, clarity) = self.features(view, &face)?;
        let looks = quality(view, &face, &Sketch::new(view, face.rect));
        Ok(Face {
            frame: subject.frame,
            rect: seen.rect,
            quality: clarity.map_or(looks, |clarity| clarity * (0.7 + 0.3 * looks)).max(LEAST_QUALITY),
            views: vec![(subject.eye, features)],
            thumbnail: view.jpeg(face.rect.squared(1.45), THUMBNAIL_SIDE, THUMBNAIL_SIDE, 80),
        })
    }

    /// Adds the other eye's view, if that eye sees the same face.
    pub fn add_twin(&self, finder: &Finder, subject: &Subject, reach: f32, face: &mut Face) -> Result<()> {
        let Some(view) = &subject.other_view else { return Ok(()) };
        let rect = subject.face.rect;
        let fit = |twin: &Detection| stereo::twinship(reach, rect, twin.rect);
        let twins = finder.near(view, rect, reach)?.into_iter().filter(|twin| fit(twin) > 0.0);
        let Some(twin) = twins.max_by(|a, b| fit(a).total_cmp(&fit(b))) else { return Ok(()) };
        let twin =
            if twin.landmarks.is_some() { finder.closer(view, twin.rect)?.unwrap_or(twin) } else { twin };
        let (features, _) = self.features(view, &twin)?;
        if self.likeness(&face.views[0].1, &features) > 0.5 {
            face.views.push((if subject.eye == Eye::Left { Eye::Right } else { Eye::Left }, features));
            face.views.sort_by_key(|view| view.0);
        }
        Ok(())
    }

    /// About 0.1 for two people and above 0.35 for one, if both faces are good.
    pub fn likeness(&self, a: &[f32], b: &[f32]) -> f32 {
        match self {
            Self::Embedding(_) => dot(a, b),
            Self::Pixels => dot(&standardised(a), &standardised(b)),
        }
    }

    /// The features, and the embedder's own opinion of the face if it has one.
    fn features(&self, view: &View, face: &Detection) -> Result<(Vec<f32>, Option<f32>)> {
        let alignment = face.landmarks.as_ref().map(Alignment::of_landmarks);
        let greys = match (self, alignment) {
            (Self::Embedding(embedder), _) => {
                let whole =
                    Rect { x: 0.0, y: 0.0, width: EMBEDDER_SIDE as f32, height: EMBEDDER_SIDE as f32 };
                let alignment = alignment.unwrap_or(Alignment::of_box(face.rect));
                let embedding = embedder.embed(alignment.rgb(view, whole, EMBEDDER_SIDE, EMBEDDER_SIDE))?;
                let length = dot(&embedding, &embedding).sqrt();
                let clarity =
                    face.landmarks.and(embedder.telling_lengths).map(|(low, high)| ramp(length, low, high));
                return Ok((unit(embedding), clarity));
            }
            (Self::Pixels, Some(alignment)) => {
                let rgb = alignment.rgb(view, PIXEL_WINDOW, PIXEL_COLUMNS, PIXEL_ROWS);
                let count = PIXEL_ROWS * PIXEL_COLUMNS;
                (0..count)
                    .map(|at| {
                        (0.299 * rgb[at] + 0.587 * rgb[count + at] + 0.114 * rgb[2 * count + at]).round()
                    })
                    .collect()
            }
            (Self::Pixels, None) => {
                // The frontal detector's boxes are square, with background at the sides.
                let Rect { width, height, .. } = face.rect;
                let narrow = if (width / height - 1.0).abs() < 0.1 {
                    PIXEL_COLUMNS as f32 / PIXEL_ROWS as f32
                } else {
                    1.0
                };
                let area = Rect::around(face.rect.centre(), width * narrow, height);
                view.grey(area, PIXEL_COLUMNS, PIXEL_ROWS).into_iter().map(f32::from).collect()
            }
        };
        Ok((greys, None))
    }
}
