//! A face that is being followed: where it was, and its best frames so far.

use std::rc::Rc;

use super::describe::{CROP_SIDES, FaceCrop, FacePatch, quality};
use super::detect::Detection;
use crate::constants::describe::STRETCH_SECONDS;
use crate::constants::link::{DOUBTFUL_COST, GAP_COST, JUMP_SIMILARITY, LONGEST_JUMP_SIDES, SIZE_CHANGE};
use crate::keyframes::SampledFrame;
use crate::media::DecodedFrame;
use crate::picture::EyeView;
use crate::{Eye, Rect};

/// A detection and the eye that made it.
#[derive(Clone, Copy)]
pub struct EyeDetection {
    pub eye: Eye,
    pub face: Detection,
}

#[derive(Clone, Copy)]
pub struct TrackletPoint {
    /// The sample's place in the shot.
    pub index: usize,
    pub frame: u32,
    pub time: f64,
    pub seen: EyeDetection,
    /// The cost of the link from the previous point: how unlike that it is, in place, time and looks.
    pub cost: f32,
}

/// The best face of a stretch, no longer holding its whole frame.
pub struct Candidate {
    /// Its place among the tracklet's points.
    pub point: usize,
    /// Its quality as far as can be told without describing it.
    pub quality: f32,
    pub crop: FaceCrop,
    pub keyframe: EyeView,
}

struct BestOfStretch {
    start: f64,
    best: usize,
    quality: f32,
    frame: Rc<SampledFrame>,
}

#[derive(Default)]
pub struct Tracklet {
    /// The other tracker's number, for given boxes.
    pub given: Option<u32>,
    pub points: Vec<TrackletPoint>,
    pub candidates: Vec<Candidate>,
    stretch: Option<BestOfStretch>,
    patch: Option<FacePatch>,
}

impl Tracklet {
    pub fn new(given: Option<u32>) -> Self {
        Self { given, ..Self::default() }
    }

    pub fn last(&self) -> &TrackletPoint {
        self.points.last().expect("a tracklet starts with a point")
    }

    /// Where the face is expected next: it keeps half its speed.
    pub fn expected(&self) -> Rect {
        let last = self.last().seen;
        match self.points[..] {
            [.., before, latest] if before.seen.eye == last.eye && before.index + 1 == latest.index => {
                let centre = before.seen.face.rect.towards(last.face.rect, 1.5).centre();
                Rect::around(centre, last.face.rect.width, last.face.rect.height)
            }
            _ => last.face.rect,
        }
    }

    /// The cost of a link to a face: how unlike the last point it is, in place, time and looks.
    pub fn cost(&self, frame: &SampledFrame, seen: EyeDetection, patch: &FacePatch) -> f32 {
        let (Some(last), Some(before), None) = (self.points.last(), &self.patch, self.given) else {
            return 0.0;
        };
        let distance =
            1.0 - self.expected().overlap(seen.face.rect).max(last.seen.face.rect.overlap(seen.face.rect));
        let broken = last.index + 1 != frame.index || last.seen.eye != seen.eye;
        distance + (1.0 - patch.similarity(before)) + if broken { GAP_COST } else { 0.0 }
    }

    /// From 0 to 1, how well a face that is too far away to overlap continues it: by its looks.
    pub fn jump(&self, frame: &SampledFrame, seen: EyeDetection) -> f32 {
        let (last, rect) = (self.last(), seen.face.rect);
        let is_near = last.index + 1 == frame.index
            && last.seen.eye == seen.eye
            && SIZE_CHANGE.contains(&(rect.side() / last.seen.face.rect.side()))
            && rect.distance(last.seen.face.rect) < LONGEST_JUMP_SIDES * rect.side();
        let before = self.patch.as_ref().filter(|_| is_near);
        let similarity = before.map(|before| before.similarity(&FacePatch::new(frame.view(seen.eye), rect)));
        similarity.filter(|&similarity| similarity >= JUMP_SIMILARITY).unwrap_or(0.0)
    }

    pub fn push(&mut self, frame: &Rc<SampledFrame>, seen: EyeDetection) {
        let (view, DecodedFrame { frame: number, time, .. }) = (frame.view(seen.eye), &frame.sample);
        let patch = FacePatch::new(view, seen.face.rect);
        let cost = self.cost(frame, seen, &patch);
        // Stretches lengthen with the tracklet, which keeps a long one's candidates few.
        let length = self.points.first().map_or(0.0, |first| (time - first.time) / 5.0).max(STRETCH_SECONDS);
        if cost >= DOUBTFUL_COST || self.stretch.as_ref().is_some_and(|stretch| time - stretch.start > length)
        {
            self.end_stretch();
        }
        let quality = quality(view, &seen.face, &patch);
        if self.stretch.as_ref().is_none_or(|stretch| quality > stretch.quality) {
            let start = self.stretch.as_ref().map_or(*time, |stretch| stretch.start);
            self.stretch =
                Some(BestOfStretch { start, best: self.points.len(), quality, frame: Rc::clone(frame) });
        }
        self.points.push(TrackletPoint { index: frame.index, frame: *number, time: *time, seen, cost });
        self.patch = Some(patch);
    }

    /// Ends the current stretch, keeping only the pixels round its best face.
    pub fn end_stretch(&mut self) {
        let Some(BestOfStretch { best, quality, frame, .. }) = self.stretch.take() else { return };
        let TrackletPoint { frame: number, seen: EyeDetection { eye, face }, .. } = self.points[best];
        let (view, room) = (frame.view(eye), face.rect.squared(CROP_SIDES));
        let other_eye = frame.sample.views.get(1 - eye as usize).map(|other| {
            let wide =
                Rect::around(room.centre(), room.width + 2.0 * frame.disparity.reach(face.rect), room.height);
            let places = frame.disparity.places(wide, eye).reduce(Rect::union).expect("a place");
            (other.excerpt(places), frame.disparity.clone())
        });
        let drawn = self.given.is_some();
        let crop = FaceCrop { frame: number, eye, face, drawn, view: view.excerpt(room), other_eye };
        let keyframe = frame.keyframe(eye);
        self.candidates.push(Candidate { point: best, quality, crop, keyframe });
    }
}
