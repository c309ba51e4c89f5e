//! Following every face through one shot.
//!
//! The whole picture is surveyed only now and then. In between, each known face is looked for in a small window,
//! which costs a tenth as much and keeps hold of it through head turns; a new face is traced back the same way.

use std::collections::VecDeque;
use std::rc::Rc;

use super::describe::{Describer, Sketch};
use super::detect::Detection;
use super::search::{CONVINCING, Finder};
use super::stereo;
use super::tracks::{Findings, TrackMaker};
use super::trail::{DOUBTFUL, Moment, Seen, Trail};
use crate::media::{Sample, Shot};
use crate::{Error, Eye, GivenBox, Rect, Result};

pub const MAX_FACES_PER_FRAME: usize = 1000;
/// A face that stays away longer starts a new track.
const LONGEST_GAP_SECONDS: f64 = 1.05;
/// A survey is due after this long in a still picture, and sooner the more the picture changes.
const SURVEY_SECONDS: f64 = 1.0;
const SURVEY_CHANGE: f32 = 30.0;
/// Samples kept for tracing a new face back.
const MEMORY: usize = 6;
/// The least agreement of two boxes that can continue a trail.
const LEAST_FIT: f32 = 0.12;

pub struct Follower<'a> {
    finder: &'a Finder,
    /// Boxes in place of detection, in frame order.
    given: Option<&'a [GivenBox]>,
    maker: TrackMaker<'a>,
    trails: Vec<Trail>,
    recent: VecDeque<Rc<Moment>>,
    /// The frame of every sample so far.
    frames: Vec<u32>,
    scale: Option<f32>,
    surveys: usize,
    /// Grows with time and change since the last survey; at 1 the next is due.
    unsurveyed: f64,
}

impl<'a> Follower<'a> {
    pub fn new(
        finder: &'a Finder,
        describer: &'a Describer,
        given: Option<&'a [GivenBox]>,
        picture: Rect,
    ) -> Self {
        Self {
            finder,
            given,
            maker: TrackMaker::new(finder, describer, picture),
            trails: vec![],
            recent: VecDeque::new(),
            frames: vec![],
            scale: None,
            surveys: 0,
            unsurveyed: 1.0,
        }
    }

    /// `last` says that the shot has no later sample.
    pub fn step(&mut self, sample: Sample, last: bool) -> Result<()> {
        let moment = Moment::new(sample, self.frames.len());
        let Sample { frame, time, change, .. } = moment.sample;
        self.frames.push(frame);
        for trail in self.trails.extract_if(.., |trail| {
            time - trail.last().time > LONGEST_GAP_SECONDS && trail.last().index + 1 < moment.index
        }) {
            self.maker.add(trail)?;
        }
        match self.given {
            Some(given) => self.take_given(&moment, given),
            None => {
                let elapsed = self.recent.back().map_or(0.0, |before| time - before.sample.time);
                self.unsurveyed += elapsed / SURVEY_SECONDS + f64::from(change / SURVEY_CHANGE);
                let found = self.look(&moment, self.unsurveyed >= if last { 0.5 } else { 0.99 })?;
                self.assign(&moment, found)?;
            }
        }
        if self.trails.iter().filter(|trail| trail.last().index == moment.index).count() > MAX_FACES_PER_FRAME
        {
            return Err(Error::Limit(format!(
                "the frame at {time:.2} s has more than {MAX_FACES_PER_FRAME} faces, which is the limit"
            )));
        }
        self.recent.drain(..self.recent.len().saturating_sub(MEMORY - 1));
        self.recent.push_back(moment);
        Ok(())
    }

    pub fn finish(mut self, shot: &Shot) -> Result<Findings> {
        self.recent.clear();
        for trail in self.trails.drain(..) {
            self.maker.add(trail)?;
        }
        Ok(self.maker.finish(shot, &self.frames))
    }

    fn take_given(&mut self, moment: &Rc<Moment>, given: &[GivenBox]) {
        let (frame, picture) = (moment.sample.frame, moment.view(Eye::Left).area());
        let here = given[given.partition_point(|one| one.frame < frame)..]
            .iter()
            .take_while(|one| one.frame == frame);
        for one in here {
            let face = Detection {
                rect: one.rect.scaled(picture.width, picture.height),
                score: 1.0,
                landmarks: None,
            };
            let free = |trail: &Trail| trail.given == Some(one.track) && trail.last().index < moment.index;
            let at = self.trails.iter().position(free).unwrap_or_else(|| {
                self.trails.push(Trail::new(Some(one.track)));
                self.trails.len() - 1
            });
            self.trails[at].push(moment, Seen { eye: Eye::Left, face });
        }
    }

    /// The faces of this moment: each once, in the left eye if that eye sees it.
    fn look(&mut self, moment: &Moment, due: bool) -> Result<Vec<Seen>> {
        let (left, stereo) = (moment.view(Eye::Left), moment.sample.views.len() > 1);
        let scale = *self.scale.get_or_insert_with(|| self.finder.usual_scale(left));
        let due = due || self.finder.survey_is_cheaper(left, scale, self.trails.len());
        let mut found = vec![];
        if due {
            self.survey(moment, Eye::Left, &mut found)?;
        }
        let mut lost = false;
        for eye in [Eye::Left, Eye::Right].into_iter().take(moment.sample.views.len()) {
            lost = false;
            for trail in &self.trails {
                let is_found =
                    |found: &[Seen], least: f32| found.iter().any(|seen| fit(moment, trail, seen) > least);
                if !is_found(&found, 0.35) {
                    let rect = trail.expected();
                    let reach =
                        if eye == trail.last().seen.eye { 0.0 } else { stereo::reach(left.area(), rect) };
                    add_new(moment, &mut found, eye, self.finder.near(moment.view(eye), rect, reach)?);
                    let was_clear =
                        trail.last().index + 1 == moment.index && trail.last().seen.face.score >= CONVINCING;
                    lost |= was_clear && !is_found(&found, LEAST_FIT);
                }
            }
        }
        // It may have moved further than the window reaches.
        if lost && !due {
            self.survey(moment, Eye::Left, &mut found)?;
        }
        // The right eye rarely shows a face of its own.
        if stereo && due && (self.surveys % 2 == 1 || stereo::eyes_differ(left, moment.view(Eye::Right))) {
            self.survey(moment, Eye::Right, &mut found)?;
        }
        Ok(found)
    }

    fn survey(&mut self, moment: &Moment, eye: Eye, found: &mut Vec<Seen>) -> Result<()> {
        let scale = self.scale.as_mut().expect("set by the first look");
        add_new(moment, found, eye, self.finder.survey(moment.view(eye), scale)?);
        if eye == Eye::Left {
            (self.surveys, self.unsurveyed) = (self.surveys + 1, 0.0);
        }
        Ok(())
    }

    /// Continues trails with the faces that fit them best, and starts new ones with the rest.
    fn assign(&mut self, moment: &Rc<Moment>, found: Vec<Seen>) -> Result<()> {
        let mut pairs = vec![];
        for (which, trail) in self.trails.iter().enumerate() {
            // A trail that was just seen has the first claim.
            let freshness = if trail.last().index + 1 == moment.index { 1.0 } else { 0.5 };
            let fits = found.iter().map(|seen| fit(moment, trail, seen)).enumerate();
            pairs.extend(
                fits.filter(|&(_, fit)| fit > LEAST_FIT).map(|(face, fit)| (fit * freshness, which, face)),
            );
        }
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut owners: Vec<Option<usize>> = vec![None; found.len()];
        let mut continued = vec![false; self.trails.len()];
        for &(_, which, face) in &pairs {
            if !continued[which] && owners[face].is_none() {
                (continued[which], owners[face]) = (true, Some(which));
            }
        }
        // When two faces become one that looks new, one person has passed in front of the other: start afresh.
        for &(_, rival, face) in &pairs {
            if !continued[rival] && self.trails[rival].last().index + 1 == moment.index {
                let sketch = Sketch::new(moment.view(found[face].eye), found[face].face.rect);
                owners[face]
                    .take_if(|owner| self.trails[*owner].doubt(moment, found[face], &sketch) >= DOUBTFUL);
            }
        }
        for (seen, owner) in found.iter().zip(&owners) {
            owner.iter().for_each(|&owner| self.trails[owner].push(moment, *seen));
        }
        // A trail whose place another face has taken ends here: bridged, its box would drift over that face.
        let mut displaced = vec![false; self.trails.len()];
        pairs.iter().for_each(|&(_, which, face)| displaced[which] |= owners[face].is_some());
        for (seen, _) in found.iter().zip(owners).filter(|(_, owner)| owner.is_none()) {
            self.start(moment, *seen)?;
        }
        let mut displaced = displaced.into_iter();
        let ends =
            |trail: &mut Trail| displaced.next() == Some(true) && trail.last().index + 1 < moment.index;
        self.trails.extract_if(.., ends).try_for_each(|trail| self.maker.add(trail))
    }

    fn start(&mut self, moment: &Rc<Moment>, mut seen: Seen) -> Result<()> {
        if seen.face.score < CONVINCING {
            match self.again(moment, seen)? {
                Some(second) if second.face.score >= CONVINCING => seen = second,
                _ => return Ok(()),
            }
        }
        let mut path = vec![(moment, seen)];
        for earlier in self.recent.iter().rev() {
            let Some(before) = self.again(earlier, path[path.len() - 1].1)? else { break };
            let mut taken = self.trails.iter().flat_map(|trail| trail.points.iter().rev().take(MEMORY + 2));
            if taken.any(|point| point.index == earlier.index && is_same(earlier, &point.seen, &before)) {
                break;
            }
            path.push((earlier, before));
        }
        let mut trail = Trail::new(None);
        path.into_iter().rev().for_each(|(moment, seen)| trail.push(moment, seen));
        self.trails.push(trail);
        Ok(())
    }

    /// The face at about the same place of the same eye.
    fn again(&self, moment: &Moment, Seen { eye, face }: Seen) -> Result<Option<Seen>> {
        let near = self.finder.near(moment.view(eye), face.rect, 0.0)?;
        Ok(near.into_iter().find(|other| other.rect.overlap(face.rect) > 0.25).map(|face| Seen { eye, face }))
    }
}

/// From 0 to 1, how well a face continues a trail.
fn fit(moment: &Moment, trail: &Trail, seen: &Seen) -> f32 {
    let (last, rect) = (trail.last().seen, seen.face.rect);
    if last.eye != seen.eye {
        return stereo::twinship(stereo::reach(moment.view(Eye::Left).area(), rect), last.face.rect, rect);
    }
    if !(0.55..1.8).contains(&(rect.side() / last.face.rect.side())) {
        return 0.0;
    }
    let square = rect.squared(1.0);
    trail.expected().squared(1.0).overlap(square).max(last.face.rect.squared(1.0).overlap(square))
}

/// Whether two sightings of one moment are of one face.
fn is_same(moment: &Moment, a: &Seen, b: &Seen) -> bool {
    if a.eye == b.eye {
        return a.face.repeats(b.face.rect);
    }
    stereo::twinship(stereo::reach(moment.view(Eye::Left).area(), a.face.rect), a.face.rect, b.face.rect)
        > 0.0
}

fn add_new(moment: &Moment, found: &mut Vec<Seen>, eye: Eye, faces: Vec<Detection>) {
    for seen in faces.into_iter().map(|face| Seen { eye, face }) {
        if !found.iter().any(|known| is_same(moment, known, &seen)) {
            found.push(seen);
        }
    }
}
