//! One shot's samples in, its tracks out. Until the last step, boxes are in displayed pixels.

#[cfg(test)]
mod fakes;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::constants::{search, template};
use crate::faces::{self, FaceModels, FaceTracker};
use crate::keyframes::{Coverage, KEYFRAME_SIDE, Keyframes, SampledFrame, Schedule};
use crate::media::{DecodedFrame, DecodedShot};
use crate::people::{self, PersonDetector, PersonSearch};
use crate::stereo::Disparity;
use crate::{Eye, GivenBox, Rect, Result, ScannedTrack, Still, appearance, depicted};

pub struct Models {
    pub faces: FaceModels,
    pub people: Option<Box<dyn PersonDetector>>,
}

pub struct ShotTracks {
    pub tracks: Vec<ScannedTrack>,
    pub stills: Vec<Still>,
}

pub struct ShotTracker<'a> {
    models: &'a Models,
    picture: Rect,
    /// Given boxes may hold anything, so nothing about people is assumed of them.
    given: bool,
    faces: FaceTracker<'a>,
    people: Option<PersonSearch<'a>>,
    disparity: Disparity,
    disparity_schedule: Schedule,
    /// For a frontal detector, the frames through which a lost head is followed, and the time of the last.
    template_frames: Option<(Keyframes, f64)>,
    sampled: Vec<u32>,
}

impl<'a> ShotTracker<'a> {
    /// `given` holds boxes in place of detection, in frame order.
    pub fn new(models: &'a Models, given: Option<&'a [GivenBox]>, picture: Rect) -> Self {
        let by_template = given.is_none() && models.faces.search.is_frontal_only();
        Self {
            models,
            picture,
            given: given.is_some(),
            faces: FaceTracker::new(&models.faces, given),
            people: models.people.as_deref().filter(|_| given.is_none()).map(PersonSearch::new),
            disparity: Disparity::none(picture),
            disparity_schedule: Schedule::new(search::SECONDS, search::CHANGE),
            template_frames: by_template.then(|| (Keyframes::new(), f64::MIN)),
            sampled: vec![],
        }
    }

    /// `last` says that the shot has no later sample.
    pub fn step(&mut self, sample: DecodedFrame, last: bool) -> Result<()> {
        if let [left, right] = &sample.views[..]
            && self.disparity_schedule.is_due(&sample, false)
        {
            self.disparity.measure(left, right);
            self.disparity_schedule.done();
        }
        let (number, time) = (sample.frame, sample.time);
        let frame = Rc::new(SampledFrame::new(sample, self.sampled.len(), self.disparity.clone()));
        self.sampled.push(number);
        if let Some((frames, latest)) = &mut self.template_frames
            && time - *latest >= template::LEAST_STEP_SECONDS
        {
            frames.extend(frame.eyes().map(|eye| ((number, eye), frame.keyframe(eye))));
            *latest = time;
        }
        self.people.iter_mut().try_for_each(|people| people.step(&frame, last))?;
        self.faces.step(&frame, last)
    }

    pub fn finish(self, shot: &DecodedShot) -> Result<ShotTracks> {
        let last_frame = (shot.first_frame + shot.times.len() as u32).saturating_sub(1);
        let coverage = Coverage { sampled: self.sampled, shot: [shot.first_frame, last_frame] };
        let (mut tracks, mut keyframes) = self.faces.finish(&coverage)?;
        if let Some((frames, _)) = self.template_frames {
            tracks = faces::extend_by_template(tracks, &frames, &coverage);
        }
        let mut searched = vec![];
        if let Some(search) = self.people {
            searched = search.finish(&mut keyframes);
            tracks = people::tracks(tracks, &searched, &keyframes, coverage.shot, &self.models.faces);
        }
        if !self.given {
            appearance::observe(&mut tracks, &keyframes);
            depicted::mark(&mut tracks, &searched, &keyframes, shot);
        }
        tracks.sort_by(|a, b| {
            a.first.cmp(&b.first).then(a.sightings[0].rect.x.total_cmp(&b.sightings[0].rect.x))
        });
        let stills = stills(&tracks, &keyframes);
        for track in &mut tracks {
            let sightings =
                track.sightings.iter_mut().chain(&mut track.body).map(|sighting| &mut sighting.rect);
            for rect in sightings.chain(track.faces.iter_mut().map(|face| &mut face.rect)) {
                *rect = rect.scaled(1.0 / self.picture.width, 1.0 / self.picture.height);
            }
        }
        Ok(ShotTracks { tracks, stills })
    }
}

/// The picture of each track's best face.
fn stills(tracks: &[ScannedTrack], keyframes: &Keyframes) -> Vec<Still> {
    let mut jpegs = BTreeMap::new();
    for track in tracks {
        let frame = track.faces[0].frame;
        let eyes = [track.eye_at(frame), Eye::Left, Eye::Right];
        let view = eyes.iter().find_map(|&eye| keyframes.get(&(frame, eye))).expect("kept with the face");
        jpegs.entry(frame).or_insert_with(|| view.whole_jpeg(KEYFRAME_SIDE, 65));
    }
    jpegs.into_iter().map(|(frame, jpeg)| Still { frame, jpeg }).collect()
}
