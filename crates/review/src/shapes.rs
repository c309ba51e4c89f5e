//! Tracks as the page receives them. `page/types.d.ts` describes the same shapes.

use castlist_project::{Claim, FilmId, PersonId, Project, Track, TrackId, Verdict, Who};
use castlist_vision::{Eye, Rect};
use serde::Serialize;

use crate::error::Result;

/// An inferred name with less confidence than this is marked for checking.
const SURE: f32 = 0.8;

pub fn is_doubtful(verdict: &Verdict) -> bool {
    verdict.who.person().is_some() && !verdict.confirmed && verdict.confidence < SURE
}

/// What an edit sends back, to say which face the user saw and with which answers.
#[derive(Serialize)]
pub struct Shown {
    id: TrackId,
    frame: u32,
    version: i64,
}

impl Shown {
    pub fn of(project: &Project, index: usize) -> Self {
        let track = &project.tracks()[index];
        Self { id: track.id, frame: track.best_frame(), version: project.version(index) }
    }
}

#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    shown: Shown,
    film: FilmId,
    start: f64,
    end: f64,
    faceless: bool,
    person: Option<PersonId>,
    ignored: bool,
    confirmed: bool,
    doubtful: bool,
    confidence: f32,
}

impl Summary {
    pub fn of(project: &Project, index: usize) -> Result<Self> {
        let (track, verdict) = (&project.tracks()[index], &project.names()?.verdicts[index]);
        Ok(Self {
            shown: Shown::of(project, index),
            film: track.film,
            start: track.start,
            end: track.end,
            faceless: track.face_spans.is_empty(),
            person: verdict.who.person(),
            ignored: verdict.who == Who::Ignored,
            confirmed: verdict.confirmed,
            doubtful: is_doubtful(verdict),
            confidence: verdict.confidence,
        })
    }
}

#[derive(Serialize)]
pub struct TimedBox {
    time: f64,
    rect: Rect,
    eye: Eye,
}

impl TimedBox {
    pub fn of(project: &Project, track: &Track, frame: u32) -> Result<Self> {
        Ok(Self {
            time: project.frames(track.film)?.time(frame),
            rect: track.rect_at(frame),
            eye: track.eye_at(frame),
        })
    }
}

/// A track with what it takes to show its faces, and the track in its frame.
#[derive(Serialize)]
pub struct Setting {
    #[serde(flatten)]
    summary: Summary,
    faces: Vec<f64>,
    still: TimedBox,
    /// The whole person in the still.
    whole: Rect,
}

impl Setting {
    pub fn of(project: &Project, index: usize) -> Result<Self> {
        let track = &project.tracks()[index];
        let frames = project.frames(track.film)?;
        let still = project.still(track)?.map_or(track.best_frame(), |still| still.frame);
        Ok(Self {
            summary: Summary::of(project, index)?,
            faces: track.faces.iter().map(|face| frames.time(face.frame)).collect(),
            still: TimedBox::of(project, track, still)?,
            whole: track.person_rect_at(still),
        })
    }
}

/// Anything about a track, with its boxes through time.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WithPath<T> {
    #[serde(flatten)]
    track: T,
    sightings: Vec<TimedBox>,
    body: Vec<TimedBox>,
    face_spans: Vec<[f64; 2]>,
    rejected: Vec<PersonId>,
}

impl<T> WithPath<T> {
    pub fn of(project: &Project, index: usize, about: fn(&Project, usize) -> Result<T>) -> Result<Self> {
        let track = &project.tracks()[index];
        let frames = project.frames(track.film)?;
        let timed = |sightings: &[castlist_vision::Sighting]| {
            let timed = sightings.iter().map(|seen| TimedBox {
                time: frames.time(seen.frame),
                rect: seen.rect,
                eye: seen.eye,
            });
            timed.collect()
        };
        let rejections = project.claims(index).filter(|claim| matches!(claim, Claim::IsNot(_)));
        Ok(Self {
            track: about(project, index)?,
            sightings: timed(&track.sightings),
            body: timed(&track.body),
            face_spans: track
                .face_spans
                .iter()
                .map(|&[first, last]| [frames.time(first), frames.time(last + 1)])
                .collect(),
            rejected: rejections.filter_map(Claim::person).collect(),
        })
    }
}
