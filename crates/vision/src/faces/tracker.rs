//! Following every face through one shot.
//!
//! The whole picture is searched only now and then. In between, each known face is looked for in a small window,
//! which costs a tenth as much and keeps hold of it through head turns; a new face is traced back the same way.

use std::collections::VecDeque;
use std::rc::Rc;

use super::describe::{FaceModels, FacePatch};
use super::detect::Detection;
use super::search::FaceSearch;
use super::tracklet::{EyeDetection, Tracklet};
use super::tracks::TrackMaker;
use crate::constants::link::*;
use crate::constants::search::{CHANGE, SECONDS, START_SCORE};
use crate::keyframes::{Coverage, Keyframes, SampledFrame, Schedule};
use crate::{Error, Eye, GivenBox, Result, ScannedTrack};

pub const MAX_FACES_PER_FRAME: usize = 1000;

pub struct FaceTracker<'a> {
    search: &'a FaceSearch,
    /// Boxes in place of detection, in frame order.
    given: Option<&'a [GivenBox]>,
    maker: TrackMaker<'a>,
    tracklets: Vec<Tracklet>,
    recent: VecDeque<Rc<SampledFrame>>,
    scale: Option<f32>,
    schedule: Schedule,
    full_searches: usize,
}

impl<'a> FaceTracker<'a> {
    pub fn new(models: &'a FaceModels, given: Option<&'a [GivenBox]>) -> Self {
        Self {
            search: &models.search,
            given,
            maker: TrackMaker::new(models),
            tracklets: vec![],
            recent: VecDeque::new(),
            scale: None,
            schedule: Schedule::new(SECONDS, CHANGE),
            full_searches: 0,
        }
    }

    /// `last` says that the shot has no later sample.
    pub fn step(&mut self, frame: &Rc<SampledFrame>, last: bool) -> Result<()> {
        let time = frame.sample.time;
        for tracklet in self.tracklets.extract_if(.., |tracklet| {
            time - tracklet.last().time > LONGEST_GAP_SECONDS && tracklet.last().index + 1 < frame.index
        }) {
            self.maker.add(tracklet)?;
        }
        match self.given {
            Some(given) => self.take_given(frame, given),
            None => {
                let due = self.schedule.is_due(&frame.sample, last);
                let found = self.look(frame, due)?;
                self.assign(frame, found)?;
            }
        }
        if self.tracklets.iter().filter(|tracklet| tracklet.last().index == frame.index).count()
            > MAX_FACES_PER_FRAME
        {
            return Err(Error::Limit(format!(
                "the frame at {time:.2} s has more than {MAX_FACES_PER_FRAME} faces, which is the limit"
            )));
        }
        self.recent.drain(..self.recent.len().saturating_sub(SAMPLES_KEPT - 1));
        self.recent.push_back(Rc::clone(frame));
        Ok(())
    }

    /// The face tracks, and pictures of the frames of their best faces.
    pub fn finish(mut self, coverage: &Coverage) -> Result<(Vec<ScannedTrack>, Keyframes)> {
        self.recent.clear();
        for tracklet in self.tracklets.drain(..) {
            self.maker.add(tracklet)?;
        }
        Ok(self.maker.finish(coverage))
    }

    fn take_given(&mut self, frame: &Rc<SampledFrame>, given: &[GivenBox]) {
        let (number, picture) = (frame.sample.frame, frame.view(Eye::Left).area());
        let here = given[given.partition_point(|one| one.frame < number)..]
            .iter()
            .take_while(|one| one.frame == number);
        for one in here {
            let face = Detection {
                rect: one.rect.scaled(picture.width, picture.height),
                score: 1.0,
                landmarks: None,
            };
            let free = |tracklet: &Tracklet| {
                tracklet.given == Some(one.track) && tracklet.last().index < frame.index
            };
            let at = self.tracklets.iter().position(free).unwrap_or_else(|| {
                self.tracklets.push(Tracklet::new(Some(one.track)));
                self.tracklets.len() - 1
            });
            self.tracklets[at].push(frame, EyeDetection { eye: Eye::Left, face });
        }
    }

    /// The faces of this frame: each once, in the left eye if that eye sees it.
    fn look(&mut self, frame: &SampledFrame, due: bool) -> Result<Vec<EyeDetection>> {
        let (left, stereo) = (frame.view(Eye::Left), frame.eyes().count() > 1);
        let scale = *self.scale.get_or_insert_with(|| self.search.usual_scale(left));
        let due = due || self.search.whole_is_cheaper(left, scale, self.tracklets.len());
        let mut found = vec![];
        if due {
            self.search_whole(frame, Eye::Left, &mut found)?;
        }
        let mut lost = false;
        for eye in frame.eyes() {
            lost = false;
            for tracklet in &self.tracklets {
                let is_found = |found: &[EyeDetection], least: f32| {
                    found.iter().any(|seen| fit(frame, tracklet, seen) > least)
                };
                if !is_found(&found, GOOD_OVERLAP) {
                    let (view, rect, from) = (frame.view(eye), tracklet.expected(), tracklet.last().seen.eye);
                    let near = if eye == from {
                        self.search.near(view, rect, 0.0)?
                    } else {
                        Vec::from_iter(self.search.in_other_eye(view, rect, from, &frame.disparity)?)
                    };
                    add_new(frame, &mut found, eye, near);
                    let was_clear = tracklet.last().index + 1 == frame.index
                        && tracklet.last().seen.face.score >= START_SCORE;
                    lost |= was_clear && !is_found(&found, LEAST_OVERLAP);
                }
            }
        }
        // It may have moved further than the window reaches. A frontal detector mostly loses it for turning.
        if lost && !due && !self.search.is_frontal_only() {
            self.search_whole(frame, Eye::Left, &mut found)?;
        }
        // The right eye rarely shows a face of its own.
        if stereo && due && (self.full_searches % 2 == 1 || frame.eyes_differ()) {
            self.search_whole(frame, Eye::Right, &mut found)?;
        }
        Ok(found)
    }

    fn search_whole(&mut self, frame: &SampledFrame, eye: Eye, found: &mut Vec<EyeDetection>) -> Result<()> {
        let scale = self.scale.as_mut().expect("set by the first look");
        add_new(frame, found, eye, self.search.whole(frame.view(eye), scale)?);
        if eye == Eye::Left {
            self.full_searches += 1;
            self.schedule.done();
        }
        Ok(())
    }

    /// Continues tracklets with the faces that fit them best, and starts new ones with the rest.
    fn assign(&mut self, frame: &Rc<SampledFrame>, found: Vec<EyeDetection>) -> Result<()> {
        let mut pairs = vec![];
        for (which, tracklet) in self.tracklets.iter().enumerate() {
            // A tracklet that was just seen has the first claim.
            let freshness = if tracklet.last().index + 1 == frame.index { 1.0 } else { 0.5 };
            let fits = found.iter().map(|seen| fit(frame, tracklet, seen)).enumerate();
            pairs.extend(
                fits.filter(|&(_, fit)| fit > LEAST_OVERLAP)
                    .map(|(face, fit)| (fit * freshness, which, face)),
            );
        }
        let mut owners: Vec<Option<usize>> = vec![None; found.len()];
        let mut continued = vec![false; self.tracklets.len()];
        match_best_first(&mut pairs, &mut continued, &mut owners);
        // A clear face that overlaps no tracklet may be one that has just been lost, moving fast.
        let mut jumps = vec![];
        for (face, &seen) in found.iter().enumerate() {
            if seen.face.score >= START_SCORE && pairs.iter().all(|pair| pair.2 != face) {
                let lost = self.tracklets.iter().enumerate().filter(|&(which, _)| !continued[which]);
                jumps.extend(lost.map(|(which, tracklet)| (tracklet.jump(frame, seen), which, face)));
            }
        }
        jumps.retain(|jump| jump.0 > 0.0);
        match_best_first(&mut jumps, &mut continued, &mut owners);
        // When two faces become one that looks new, one person has passed in front of the other: start afresh.
        for &(_, rival, face) in &pairs {
            if !continued[rival] && self.tracklets[rival].last().index + 1 == frame.index {
                let patch = FacePatch::new(frame.view(found[face].eye), found[face].face.rect);
                owners[face].take_if(|owner| {
                    self.tracklets[*owner].cost(frame, found[face], &patch) >= DOUBTFUL_COST
                });
            }
        }
        for (seen, owner) in found.iter().zip(&owners) {
            owner.iter().for_each(|&owner| self.tracklets[owner].push(frame, *seen));
        }
        // A tracklet whose place another face has taken ends here: bridged, its box would drift over that face.
        let mut displaced = vec![false; self.tracklets.len()];
        pairs.iter().for_each(|&(_, which, face)| displaced[which] |= owners[face].is_some());
        for (seen, _) in found.iter().zip(owners).filter(|(_, owner)| owner.is_none()) {
            self.start(frame, *seen)?;
        }
        let mut displaced = displaced.into_iter();
        let ends = |tracklet: &mut Tracklet| {
            displaced.next() == Some(true) && tracklet.last().index + 1 < frame.index
        };
        self.tracklets.extract_if(.., ends).try_for_each(|tracklet| self.maker.add(tracklet))
    }

    fn start(&mut self, frame: &Rc<SampledFrame>, mut seen: EyeDetection) -> Result<()> {
        if seen.face.score < START_SCORE {
            match self.again(frame, seen)? {
                Some(second) if second.face.score >= START_SCORE => seen = second,
                _ => return Ok(()),
            }
        }
        let mut path = vec![(frame, seen)];
        for earlier in self.recent.iter().rev() {
            let Some(before) = self.again(earlier, path[path.len() - 1].1)? else { break };
            let mut taken = self
                .tracklets
                .iter()
                .flat_map(|tracklet| tracklet.points.iter().rev().take(SAMPLES_KEPT + 2));
            if taken.any(|point| point.index == earlier.index && is_same(earlier, &point.seen, &before)) {
                break;
            }
            path.push((earlier, before));
        }
        let mut tracklet = Tracklet::new(None);
        path.into_iter().rev().for_each(|(frame, seen)| tracklet.push(frame, seen));
        self.tracklets.push(tracklet);
        Ok(())
    }

    /// The face at about the same place of the same eye.
    fn again(
        &self,
        frame: &SampledFrame,
        EyeDetection { eye, face }: EyeDetection,
    ) -> Result<Option<EyeDetection>> {
        let near = self.search.near(frame.view(eye), face.rect, 0.0)?;
        Ok(near
            .into_iter()
            .find(|other| other.rect.overlap(face.rect) > 0.25)
            .map(|face| EyeDetection { eye, face }))
    }
}

/// Gives free faces to free tracklets. A pair is a score, a tracklet and a face.
fn match_best_first(pairs: &mut [(f32, usize, usize)], continued: &mut [bool], owners: &mut [Option<usize>]) {
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    for &mut (_, which, face) in pairs {
        if !continued[which] && owners[face].is_none() {
            (continued[which], owners[face]) = (true, Some(which));
        }
    }
}

/// From 0 to 1, how well a face continues a tracklet.
fn fit(frame: &SampledFrame, tracklet: &Tracklet, seen: &EyeDetection) -> f32 {
    let (last, rect) = (tracklet.last().seen, seen.face.rect);
    if last.eye != seen.eye {
        return frame.disparity.agreement(last.face.rect, last.eye, rect);
    }
    if !SIZE_CHANGE.contains(&(rect.side() / last.face.rect.side())) {
        return 0.0;
    }
    let square = rect.squared(1.0);
    tracklet.expected().squared(1.0).overlap(square).max(last.face.rect.squared(1.0).overlap(square))
}

/// Whether two sightings of one frame are of one face.
fn is_same(frame: &SampledFrame, a: &EyeDetection, b: &EyeDetection) -> bool {
    if a.eye == b.eye {
        return a.face.rect.is_same_head(b.face.rect);
    }
    frame.disparity.agreement(a.face.rect, a.eye, b.face.rect) > 0.0
}

fn add_new(frame: &SampledFrame, found: &mut Vec<EyeDetection>, eye: Eye, faces: Vec<Detection>) {
    for seen in faces.into_iter().map(|face| EyeDetection { eye, face }) {
        if !found.iter().any(|known| is_same(frame, known, &seen)) {
            found.push(seen);
        }
    }
}
