//! One face's features, quality and thumbnail.

use super::detect::Detection;
use super::features::Describer;
use super::search::FaceSearch;
use crate::constants::describe::*;
use crate::constants::stereo::LEAST_SIMILARITY;
use crate::picture::EyeView;
use crate::stereo::Disparity;
use crate::vector::{dot, ramp, standardised};
use crate::{Eye, Face, Rect, Result};

const THUMBNAIL_SIDE: usize = 128;
/// The side of a crop, in faces. Nothing looks further from a face than this.
pub const CROP_SIDES: f32 = 1.8;
/// Qualities serve as weights, which must not all be 0.
pub const LEAST_QUALITY: f32 = 0.01;
const PATCH_SIDE: usize = 32;

/// A face at 32x32, standardised: enough to tell blur, and a sudden change of what is in the box.
pub struct FacePatch(Vec<f32>);

impl FacePatch {
    pub fn new(view: &EyeView, rect: Rect) -> Self {
        let inner = Rect::around(rect.centre(), 0.8 * rect.width, 0.8 * rect.height);
        Self(standardised(&view.grey(inner, PATCH_SIDE, PATCH_SIDE)))
    }

    pub fn similarity(&self, other: &Self) -> f32 {
        dot(&self.0, &other.0)
    }

    /// Fine detail as a share of all contrast, in the direction that has less of it.
    fn sharpness(&self) -> f32 {
        let curvature = |line: &[f32], step: usize| -> f32 {
            let triples = line.iter().zip(&line[step..]).zip(&line[2 * step..]);
            triples.map(|((before, here), after)| (2.0 * here - before - after).powi(2)).sum()
        };
        let across: f32 = self.0.chunks(PATCH_SIDE).map(|row| curvature(row, 1)).sum();
        across.min(curvature(&self.0, PATCH_SIDE)).sqrt()
    }
}

/// From 0 to 1, how well a face can be told from others: it is large, sharp, certain and faces the camera.
pub fn quality(view: &EyeView, face: &Detection, patch: &FacePatch) -> f32 {
    let size = ramp(face.rect.side() * view.detail(), 14.0, 90.0);
    let frontal = face.landmarks.map_or(1.0, |[left, right, ..]| {
        ramp((right.0 - left.0).hypot(right.1 - left.1) / face.rect.side(), 0.0, 0.3)
    });
    let sharp = ramp(patch.sharpness(), 0.07, 0.24);
    (size * frontal * sharp).sqrt() * ramp(face.score, 0.55, 0.92)
}

pub fn thumbnail(view: &EyeView, square: Rect) -> Vec<u8> {
    view.jpeg(square, THUMBNAIL_SIDE, THUMBNAIL_SIDE, 80)
}

/// A face to describe, with the pixels round it.
pub struct FaceCrop {
    pub frame: u32,
    pub eye: Eye,
    pub face: Detection,
    /// Whether somebody else drew the box, so that it may hold more than a face, or none.
    pub drawn: bool,
    pub view: EyeView,
    pub other_eye: Option<(EyeView, Disparity)>,
}

pub struct FaceModels {
    pub search: FaceSearch,
    pub describer: Box<dyn Describer>,
}

impl FaceModels {
    /// The face in its own eye. Its box is in displayed pixels.
    pub fn describe(&self, crop: &FaceCrop) -> Result<Face> {
        let FaceCrop { view, face: seen, .. } = crop;
        let face = match (crop.drawn, seen.landmarks) {
            (true, _) => self.search.inside(view, seen.rect)?,
            (false, Some(_)) => {
                self.search.closer(view, seen.rect)?.filter(|closer| closer.score > seen.score - 0.1)
            }
            (false, None) => None,
        };
        let face = face.unwrap_or(*seen);
        let (features, own_quality) = self.describer.features(view, &face)?;
        let looks = quality(view, &face, &FacePatch::new(view, face.rect));
        Ok(Face {
            frame: crop.frame,
            rect: seen.rect,
            quality: own_quality.map_or(looks, |own| own * (0.7 + 0.3 * looks)).max(LEAST_QUALITY),
            views: vec![(crop.eye, features)],
            thumbnail: thumbnail(view, face.rect.squared(1.45)),
        })
    }

    /// Whether two faces show that they are of two people. `doubtful` says that their places suggest so too.
    pub fn are_two_people(&self, a: &Face, b: &Face, doubtful: bool) -> bool {
        let quality = a.quality.min(b.quality);
        // A weak face is less like its owner's other faces.
        let strictness = if doubtful { ramp(quality, COMPARABLE_QUALITY, POOR_QUALITY) } else { 0.0 };
        let least = DIFFERENT_IF_SMOOTH + strictness * (DIFFERENT_IF_DOUBTFUL - DIFFERENT_IF_SMOOTH);
        quality >= COMPARABLE_QUALITY && self.describer.similarity(&a.views[0].1, &b.views[0].1) < least
    }

    /// Adds the other eye's view, if that eye sees the same face.
    pub fn add_other_eye(&self, crop: &FaceCrop, face: &mut Face) -> Result<()> {
        let Some((view, disparity)) = &crop.other_eye else { return Ok(()) };
        let Some(mut other) = self.search.in_other_eye(view, crop.face.rect, crop.eye, disparity)? else {
            return Ok(());
        };
        if other.landmarks.is_some() {
            other = self.search.closer(view, other.rect)?.unwrap_or(other);
        }
        let (features, _) = self.describer.features(view, &other)?;
        if self.describer.similarity(&face.views[0].1, &features) > LEAST_SIMILARITY {
            face.views.push((if crop.eye == Eye::Left { Eye::Right } else { Eye::Left }, features));
            face.views.sort_by_key(|view| view.0);
        }
        Ok(())
    }
}
