//! Tracks as the page receives them. `page/types.d.ts` describes the same shapes.

use castlist_project::{FilmId, PersonId, Project, Track, TrackId, Verdict, Who};
use castlist_vision::{Eye, Rect};
use serde::Serialize;

use crate::error::Result;

/// An inferred name with less confidence than this is marked for checking.
const SURE: f32 = 0.8;

pub fn is_doubtful(verdict: &Verdict) -> bool {
    verdict.who.person().is_some() && !verdict.confirmed && verdict.confidence < SURE
}

#[derive(Serialize)]
pub struct Summary {
    id: TrackId,
    film: FilmId,
    start: f64,
    end: f64,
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
            id: track.id,
            film: track.film,
            start: track.start,
            end: track.end,
            person: verdict.who.person(),
            ignored: verdict.who == Who::Ignored,
            confirmed: verdict.confirmed,
            doubtful: is_doubtful(verdict),
            confidence: verdict.confidence,
        })
    }
}

#[derive(Serialize)]
pub struct Sighting {
    time: f64,
    rect: Rect,
    eye: Eye,
}

impl Sighting {
    pub fn of(project: &Project, track: &Track, frame: u32) -> Result<Self> {
        Ok(Self {
            time: project.frames(track.film)?.time(frame),
            rect: track.rect_at(frame),
            eye: track.eye_at(frame),
        })
    }

    pub fn all(project: &Project, track: &Track) -> Result<Vec<Self>> {
        track.sightings.iter().map(|sighting| Self::of(project, track, sighting.frame)).collect()
    }
}

/// A track with what it takes to show its faces, and the track in its frame.
#[derive(Serialize)]
pub struct Setting {
    #[serde(flatten)]
    summary: Summary,
    faces: Vec<f64>,
    still: Sighting,
}

impl Setting {
    pub fn of(project: &Project, index: usize) -> Result<Self> {
        let track = &project.tracks()[index];
        let frames = project.frames(track.film)?;
        let still = project.still(track)?.map_or(track.best_frame(), |still| still.frame);
        Ok(Self {
            summary: Summary::of(project, index)?,
            faces: track.faces.iter().map(|face| frames.time(face.frame)).collect(),
            still: Sighting::of(project, track, still)?,
        })
    }
}

/// Anything about a track, with its box through time.
#[derive(Serialize)]
pub struct WithPath<T> {
    #[serde(flatten)]
    pub track: T,
    pub sightings: Vec<Sighting>,
}
