//! Where and at what size to run the detector: over a whole picture, or in a small window round a known face.

use super::detect::{Ability, Detection, FaceDetector, distinct};
use crate::constants::link::SIZE_CHANGE;
use crate::constants::search::*;
use crate::picture::{EyeView, mapped};
use crate::stereo::Disparity;
use crate::{Eye, Rect, Result};

pub struct FaceSearch {
    detector: Box<dyn FaceDetector>,
    ability: Ability,
    /// As a share of the picture's height.
    min_face: Option<f32>,
}

impl FaceSearch {
    pub fn new(detector: Box<dyn FaceDetector>, min_face: Option<f32>) -> Self {
        Self { ability: detector.ability(), detector, min_face }
    }

    pub fn is_frontal_only(&self) -> bool {
        self.ability.frontal_only
    }

    /// The faces in `area`, drawn at `width` by `height` (multiples of 32), best first.
    pub fn in_area(&self, view: &EyeView, area: Rect, width: usize, height: usize) -> Result<Vec<Detection>> {
        let mut found = self.detector.detect(view, area, width, height)?;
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

    /// The size at which a shot's full search starts, as a factor on displayed pixels.
    pub fn usual_scale(&self, view: &EyeView) -> f32 {
        let area = view.area();
        let scale = match self.min_face {
            Some(share) => self.ability.smallest_face / (share * area.height),
            None => (self.ability.search_pixels / area.area()).sqrt().min(2.0),
        };
        scale.clamp(128.0 / area.side(), (MOST_PIXELS / area.area()).sqrt().max(128.0 / area.side()))
    }

    /// Whether following this many faces one by one costs more than a full search.
    pub fn whole_is_cheaper(&self, view: &EyeView, scale: f32, faces: usize) -> bool {
        (2 * faces * WINDOW * WINDOW) as f32 > view.area().area() * scale * scale
    }

    /// Every face in the picture. `scale` doubles while there are several faces at the edge of what it shows.
    pub fn whole(&self, view: &EyeView, scale: &mut f32) -> Result<Vec<Detection>> {
        loop {
            let mut found = self.at_scale(view, view.area(), *scale)?;
            let tiny = found.iter().filter(|face| {
                face.score >= PROBABLE_SCORE && face.rect.side() * *scale < 1.4 * self.ability.smallest_face
            });
            if self.min_face.is_none() && tiny.count() >= CROWD_FACES && *scale * 2.0 <= view.detail() * 1.1 {
                *scale *= 2.0;
                continue;
            }
            // A face that fills the picture is larger than any that the detector was trained on.
            if !found.iter().any(|face| face.score >= CLEAR_SCORE) {
                let area = view.area().squared(1.2);
                found.extend(
                    self.in_area(view, area, WINDOW, WINDOW)?
                        .into_iter()
                        .filter(|face| face.rect.side() > 0.25 * area.side()),
                );
            }
            let least = self.min_face.map_or(0.0, |share| 0.8 * share * view.area().height);
            found.retain(|face| face.rect.side() >= least);
            return Ok(distinct(found));
        }
    }

    /// The faces of a photograph, which may be a wide group or cropped to the cheeks.
    pub fn in_photo(&self, view: &EyeView) -> Result<Vec<Detection>> {
        let mut found = vec![];
        for (room, side) in [(1.0, 640), (1.3, 256), (2.0, WINDOW)] {
            found.extend(self.in_area(view, view.area().squared(room), side, side)?);
        }
        found.retain(|face| face.score >= START_SCORE);
        Ok(distinct(found))
    }

    /// Faces of about the size of `rect`, near it. `reach` widens the search sideways, in displayed pixels.
    pub fn near(&self, view: &EyeView, rect: Rect, reach: f32) -> Result<Vec<Detection>> {
        let side = 2.0 * rect.side();
        let width = (WINDOW as f32 * (1.0 + (2.0 * reach - rect.side()).max(0.0) / side)).min(512.0);
        // Few sizes, since a runtime plans anew for each.
        let width = if width > WINDOW as f32 { (width as usize).next_multiple_of(128) } else { WINDOW };
        let area = Rect::around(rect.centre(), side * width as f32 / WINDOW as f32, side);
        let inner = Rect::around(area.centre(), area.width - 0.06 * side, area.height - 0.06 * side);
        let mut found = vec![];
        for face in self.in_area(view, area, width, WINDOW)? {
            if inner.union(face.rect).area() <= 1.001 * inner.area() {
                found.push(face);
            } else if face.rect.intersection(area).area() > 0.8 * face.rect.area() {
                // The window's edge may have cut it, so it gets a window of its own.
                let again =
                    self.in_area(view, Rect::around(face.rect.centre(), side, side), WINDOW, WINDOW)?;
                found.extend(again.into_iter().find(|whole| whole.rect.is_same_head(face.rect)));
            }
        }
        found.retain(|face| SIZE_CHANGE.contains(&(face.rect.side() / rect.side())));
        Ok(found)
    }

    /// The face that `rect` is in the eye `from`, in a view of the other eye.
    pub fn in_other_eye(
        &self,
        view: &EyeView,
        rect: Rect,
        from: Eye,
        disparity: &Disparity,
    ) -> Result<Option<Detection>> {
        let agreement = |face: &Detection| disparity.agreement(rect, from, face.rect);
        for place in disparity.places(rect, from) {
            let found = self.near(view, place, disparity.reach(rect))?.into_iter();
            if let Some(face) = found
                .filter(|face| agreement(face) > 0.0)
                .max_by(|a, b| agreement(a).total_cmp(&agreement(b)))
            {
                return Ok(Some(face));
            }
        }
        Ok(None)
    }

    /// The same face, from a look at the size that suits the detector best.
    pub fn closer(&self, view: &EyeView, rect: Rect) -> Result<Option<Detection>> {
        let found = self.in_area(view, rect.squared(1.7), CLOSE_WINDOW, CLOSE_WINDOW)?;
        Ok(found.into_iter().find(|face| face.rect.overlap(rect) > 0.4))
    }

    /// The face in a box that somebody else drew, perhaps round a whole person.
    pub fn inside(&self, view: &EyeView, rect: Rect) -> Result<Option<Detection>> {
        let found = self.in_area(view, rect.squared(1.4), CLOSE_WINDOW, CLOSE_WINDOW)?;
        Ok(found.into_iter().find(|face| {
            face.score >= PROBABLE_SCORE && face.rect.intersection(rect).area() > 0.5 * face.rect.area()
        }))
    }

    fn at_scale(&self, view: &EyeView, area: Rect, scale: f32) -> Result<Vec<Detection>> {
        // A few pixels too many are squeezed in, and the rest of the last 32 is black.
        let fit = |length: f32| {
            let size = ((length * scale * 0.97) as usize).next_multiple_of(32).max(64);
            (size, length.max(size as f32 / scale))
        };
        let ((columns, width), (rows, height)) = (fit(area.width), fit(area.height));
        self.in_area(view, Rect::around(area.centre(), width, height), columns, rows)
    }
}
