//! When, in which eye and at what size to run the person detector.

use super::detect::{Object, ObjectKind, PersonDetector};
use crate::appearance::box_colours;
use crate::constants::depicted::SCREEN_SCORE;
use crate::constants::people::*;
use crate::keyframes::{Keyframes, SampledFrame, Schedule};
use crate::picture::{EyeView, mapped};
use crate::stereo::Disparity;
use crate::{Eye, Rect, Result};

pub struct Body {
    /// Where the left eye sees it, or would.
    pub rect: Rect,
    pub eye: Eye,
    pub score: f32,
    pub colours: Vec<f32>,
}

pub struct SearchedFrame {
    pub frame: u32,
    pub time: f64,
    /// The picture without black bars.
    pub area: Rect,
    pub disparity: Disparity,
    /// The left eye's first, each best first.
    pub bodies: Vec<Body>,
    pub screens: Vec<Rect>,
}

pub struct PersonSearch<'a> {
    detector: &'a dyn PersonDetector,
    schedule: Schedule,
    pixels: f32,
    searched: Vec<SearchedFrame>,
    keyframes: Keyframes,
}

impl<'a> PersonSearch<'a> {
    pub fn new(detector: &'a dyn PersonDetector) -> Self {
        let schedule = Schedule::new(SECONDS, CHANGE);
        Self { detector, schedule, pixels: PIXELS, searched: vec![], keyframes: Keyframes::new() }
    }

    /// `last` says that the shot has no later sample.
    pub fn step(&mut self, frame: &SampledFrame, last: bool) -> Result<()> {
        if !self.schedule.is_due(&frame.sample, last) {
            return Ok(());
        }
        self.schedule.done();
        let mut found = SearchedFrame {
            frame: frame.sample.frame,
            time: frame.sample.time,
            area: frame.view(Eye::Left).area(),
            disparity: frame.disparity.clone(),
            bodies: vec![],
            screens: vec![],
        };
        for eye in frame.eyes().filter(|&eye| eye == Eye::Left || frame.eyes_differ()) {
            let view = frame.keyframe(eye);
            found.area = view.without_bars();
            let in_left = found.bodies.len();
            for Object { kind, rect: seen, score } in objects(self.detector, &view, self.pixels)? {
                let rect = frame.disparity.moved(seen, eye, Eye::Left);
                let is_new =
                    found.bodies[..in_left].iter().all(|body| body.rect.overlap(rect) < LEAST_OVERLAP);
                match kind {
                    ObjectKind::Person if is_new => {
                        found.bodies.push(Body { rect, eye, score, colours: box_colours(&view, seen) })
                    }
                    ObjectKind::Screen if score >= SCREEN_SCORE => found.screens.push(rect),
                    _ => {}
                }
            }
            self.keyframes.insert((found.frame, eye), view);
        }
        let small = found.bodies.iter().filter(|body| body.rect.height < WIDE_SHOT.1 * found.area.height);
        if small.count() >= WIDE_SHOT.0 {
            self.pixels = WIDE_SHOT_PIXELS;
        }
        self.searched.push(found);
        Ok(())
    }

    /// Adds the searched frames' pictures to `keyframes`.
    pub fn finish(self, keyframes: &mut Keyframes) -> Vec<SearchedFrame> {
        keyframes.extend(self.keyframes);
        self.searched
    }
}

/// The best box of each object in a picture that is drawn with about so many pixels, best first.
pub fn objects(detector: &dyn PersonDetector, view: &EyeView, pixels: f32) -> Result<Vec<Object>> {
    let mut area = view.area();
    let scale = (pixels / area.area()).sqrt();
    // The detector bears being stretched to the nearest multiple of 32, which costs less than padding.
    let fit = |length: f32| 32 * ((length * scale / 32.0).round() as usize).clamp(2, 32);
    let (width, height) = detector.fixed_size().unwrap_or((fit(area.width), fit(area.height)));
    let canvas = Rect { x: 0.0, y: 0.0, width: width as f32, height: height as f32 };
    if detector.fixed_size().is_some() {
        let step = (area.width / canvas.width).max(area.height / canvas.height);
        area = canvas.scaled(step, step);
    }
    let mut found = detector.detect(&view.bgr(area, width, height), width, height)?;
    found.retain(|object| object.score >= LEAST_SCORE);
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    let (picture, mut kept) = (view.without_bars(), Vec::<Object>::new());
    for object in found {
        let rect = mapped(object.rect, canvas, area).intersection(picture);
        let repeats =
            |better: &Object| better.kind == object.kind && better.rect.overlap(rect) > DUPLICATE_OVERLAP;
        if rect.area() >= 1.0 && !kept.iter().any(repeats) {
            kept.push(Object { rect, ..object });
        }
    }
    Ok(kept)
}
