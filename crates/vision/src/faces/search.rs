//! Where and at what size to run the detector: over a whole picture, or in a small window round a known face.

use super::detect::{Detection, Detector, distinct};
use crate::picture::View;
use crate::{Rect, Result};

/// A score that starts a track.
pub const CONVINCING: f32 = 0.72;
/// The side of the window in which a face is looked for again, twice the face's.
const WINDOW: usize = 96;
/// The window for exact landmarks.
const CLOSE_WINDOW: usize = 128;
/// No survey is larger than this, whatever the smallest face.
const LARGEST_SURVEY: f32 = 2048.0 * 1152.0;

pub struct Finder {
    detector: Detector,
    /// The pixels of a usual survey, and the smallest face that the detector finds well.
    survey_pixels: f32,
    smallest_face: f32,
    min_face: Option<f32>,
}

impl Finder {
    pub fn new(detector: Detector, min_face: Option<f32>) -> Self {
        let (survey_pixels, smallest_face) = match detector {
            Detector::YuNet(_) => (512.0 * 288.0, 14.0),
            Detector::Frontal(_) => (640.0 * 360.0, 40.0),
        };
        Self { detector, survey_pixels, smallest_face, min_face }
    }

    pub fn detector(&self) -> &Detector {
        &self.detector
    }

    /// The size at which a shot's survey starts, as a factor on displayed pixels.
    pub fn usual_scale(&self, view: &View) -> f32 {
        let area = view.area();
        let scale = match self.min_face {
            Some(share) => self.smallest_face / (share * area.height),
            None => (self.survey_pixels / area.area()).sqrt().min(2.0),
        };
        scale.clamp(128.0 / area.side(), (LARGEST_SURVEY / area.area()).sqrt().max(128.0 / area.side()))
    }

    /// Whether following this many faces one by one costs more than a survey.
    pub fn survey_is_cheaper(&self, view: &View, scale: f32, faces: usize) -> bool {
        (2 * faces * WINDOW * WINDOW) as f32 > view.area().area() * scale * scale
    }

    /// Every face in the picture. `scale` doubles while there are several faces at the edge of what it shows.
    pub fn survey(&self, view: &View, scale: &mut f32) -> Result<Vec<Detection>> {
        loop {
            let mut found = self.at_scale(view, view.area(), *scale)?;
            let tiny = found
                .iter()
                .filter(|face| face.score >= 0.6 && face.rect.side() * *scale < 1.4 * self.smallest_face);
            if self.min_face.is_none() && tiny.count() >= 3 && *scale * 2.0 <= view.detail() * 1.1 {
                *scale *= 2.0;
                continue;
            }
            // A face that fills the picture is larger than any that the detector was trained on.
            if !found.iter().any(|face| face.score >= 0.85) {
                let area = view.area().squared(1.2);
                found.extend(
                    self.detector
                        .detect(view, area, WINDOW, WINDOW)?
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
    pub fn in_photo(&self, view: &View) -> Result<Vec<Detection>> {
        let mut found = vec![];
        for (room, side) in [(1.0, 640), (1.3, 256), (2.0, WINDOW)] {
            found.extend(self.detector.detect(view, view.area().squared(room), side, side)?);
        }
        found.retain(|face| face.score >= CONVINCING);
        Ok(distinct(found))
    }

    /// Faces of about the size of `rect`, near it. `reach` widens the search sideways, in displayed pixels.
    pub fn near(&self, view: &View, rect: Rect, reach: f32) -> Result<Vec<Detection>> {
        let side = 2.0 * rect.side();
        let width = (WINDOW as f32 * (1.0 + (2.0 * reach - rect.side()).max(0.0) / side)).min(512.0);
        // Few sizes, since a runtime plans anew for each.
        let width = if width > WINDOW as f32 { (width as usize).next_multiple_of(128) } else { WINDOW };
        let area = Rect::around(rect.centre(), side * width as f32 / WINDOW as f32, side);
        let mut found = self.detector.detect(view, area, width, WINDOW)?;
        found.retain(|face| {
            (0.55..1.8).contains(&(face.rect.side() / rect.side()))
                && face.rect.intersection(area).area() > 0.8 * face.rect.area()
        });
        Ok(found)
    }

    /// The same face, from a look at the size that suits the detector best.
    pub fn closer(&self, view: &View, rect: Rect) -> Result<Option<Detection>> {
        let found = self.detector.detect(view, rect.squared(1.7), CLOSE_WINDOW, CLOSE_WINDOW)?;
        Ok(found.into_iter().find(|face| face.rect.overlap(rect) > 0.4))
    }

    /// The face in a box that somebody else drew, perhaps round a whole person.
    pub fn inside(&self, view: &View, rect: Rect) -> Result<Option<Detection>> {
        let found = self.detector.detect(view, rect.squared(1.4), CLOSE_WINDOW, CLOSE_WINDOW)?;
        Ok(found
            .into_iter()
            .find(|face| face.score >= 0.6 && face.rect.intersection(rect).area() > 0.5 * face.rect.area()))
    }

    fn at_scale(&self, view: &View, area: Rect, scale: f32) -> Result<Vec<Detection>> {
        // A few pixels too many are squeezed in, and the rest of the last 32 is black.
        let fit = |length: f32| {
            let size = ((length * scale * 0.97) as usize).next_multiple_of(32).max(64);
            (size, length.max(size as f32 / scale))
        };
        let ((columns, width), (rows, height)) = (fit(area.width), fit(area.height));
        self.detector.detect(view, Rect::around(area.centre(), width, height), columns, rows)
    }
}
