//! A face that is being followed: where it was, and its best moments so far.

use std::cell::OnceCell;
use std::rc::Rc;

use super::describe::{ROOM, Sketch, Subject, quality};
use super::detect::Detection;
use super::stereo;
use crate::media::Sample;
use crate::picture::View;
use crate::{Eye, Rect};

/// The longer side of a still.
pub const STILL_SIDE: f32 = 400.0;
/// A link between two sightings with this much doubt may join two people, and is checked by their features.
pub const DOUBTFUL: f32 = 1.0;
/// The shortest stretch of a trail that offers a face of its own.
const STRETCH_SECONDS: f64 = 0.75;

/// A sample, shared by the trails in it.
pub struct Moment {
    pub sample: Sample,
    /// Its place among the shot's samples.
    pub index: usize,
    stills: [OnceCell<View>; 2],
}

impl Moment {
    pub fn new(sample: Sample, index: usize) -> Rc<Self> {
        Rc::new(Self { sample, index, stills: Default::default() })
    }

    pub fn view(&self, eye: Eye) -> &View {
        &self.sample.views[eye as usize]
    }
}

/// A detection and the eye that made it.
#[derive(Clone, Copy)]
pub struct Seen {
    pub eye: Eye,
    pub face: Detection,
}

#[derive(Clone, Copy)]
pub struct Point {
    /// The sample's place in the shot.
    pub index: usize,
    pub frame: u32,
    pub time: f64,
    pub seen: Seen,
    /// How unlike the previous point it is, in place, time and looks.
    pub doubt: f32,
}

/// The best face of a stretch, no longer holding its whole frame.
pub struct Candidate {
    /// Its place among the trail's points.
    pub point: usize,
    pub promise: f32,
    pub subject: Subject,
    pub still: View,
}

struct Stretch {
    start: f64,
    best: usize,
    promise: f32,
    moment: Rc<Moment>,
}

#[derive(Default)]
pub struct Trail {
    /// The other tracker's number, for given boxes.
    pub given: Option<u32>,
    pub points: Vec<Point>,
    pub candidates: Vec<Candidate>,
    stretch: Option<Stretch>,
    sketch: Option<Sketch>,
}

impl Trail {
    pub fn new(given: Option<u32>) -> Self {
        Self { given, ..Self::default() }
    }

    pub fn last(&self) -> &Point {
        self.points.last().expect("a trail starts with a point")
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

    /// How unlike its last point a face is, in place, time and looks.
    pub fn doubt(&self, moment: &Moment, seen: Seen, sketch: &Sketch) -> f32 {
        let (Some(last), Some(before), None) = (self.points.last(), &self.sketch, self.given) else {
            return 0.0;
        };
        let jump =
            1.0 - self.expected().overlap(seen.face.rect).max(last.seen.face.rect.overlap(seen.face.rect));
        let broken = last.index + 1 != moment.index || last.seen.eye != seen.eye;
        jump + (1.0 - sketch.likeness(before)) + if broken { 0.5 } else { 0.0 }
    }

    pub fn push(&mut self, moment: &Rc<Moment>, seen: Seen) {
        let (view, Sample { frame, time, .. }) = (moment.view(seen.eye), &moment.sample);
        let sketch = Sketch::new(view, seen.face.rect);
        let doubt = self.doubt(moment, seen, &sketch);
        // Stretches lengthen with the trail, which keeps a long one's candidates few.
        let length = self.points.first().map_or(0.0, |first| (time - first.time) / 5.0).max(STRETCH_SECONDS);
        if doubt >= DOUBTFUL || self.stretch.as_ref().is_some_and(|stretch| time - stretch.start > length) {
            self.seal();
        }
        let promise = quality(view, &seen.face, &sketch);
        if self.stretch.as_ref().is_none_or(|stretch| promise > stretch.promise) {
            let start = self.stretch.as_ref().map_or(*time, |stretch| stretch.start);
            self.stretch =
                Some(Stretch { start, best: self.points.len(), promise, moment: Rc::clone(moment) });
        }
        self.points.push(Point { index: moment.index, frame: *frame, time: *time, seen, doubt });
        self.sketch = Some(sketch);
    }

    /// Ends the current stretch, keeping only the pixels round its best face.
    pub fn seal(&mut self) {
        let Some(Stretch { best, promise, moment, .. }) = self.stretch.take() else { return };
        let Point { frame, seen: Seen { eye, face }, .. } = self.points[best];
        let (view, room) = (moment.view(eye), face.rect.squared(ROOM));
        let wide = Rect::around(
            room.centre(),
            room.width + 2.0 * stereo::reach(view.area(), face.rect),
            room.height,
        );
        let other_view = moment.sample.views.get(1 - eye as usize).map(|other| other.excerpt(wide));
        let subject =
            Subject { frame, eye, face, drawn: self.given.is_some(), view: view.excerpt(room), other_view };
        let still = moment.stills[eye as usize].get_or_init(|| view.shrunk(STILL_SIDE)).clone();
        self.candidates.push(Candidate { point: best, promise, subject, still });
    }
}
