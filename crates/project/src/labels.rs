//! Faces as a user points at them: by time and position.

mod batch;

use std::collections::HashMap;

use castlist_tables::Time;

use crate::{Anchor, Edit, Error, FilmFinder, Project, Result, ScannedFilm, moment};
use castlist_store::timeline::Hit;

pub use batch::{Batch, Sample, Stage};

/// A face, as a user points at it.
#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    /// The film's name, path or number. It is needed once the project has several.
    pub video: Option<String>,
    pub time: Time,
    /// A point in the face, in fractions of the picture. It is needed where several faces are on screen.
    pub point: Option<(f32, f32)>,
}

/// [`Project::track_at`] for many spots, with each film looked up once.
pub struct TrackFinder<'a> {
    project: &'a Project,
    films: FilmFinder<'a>,
    known: HashMap<Option<String>, &'a ScannedFilm>,
}

impl TrackFinder<'_> {
    pub fn at(&mut self, spot: &Spot) -> Result<(usize, u32)> {
        if !self.known.contains_key(&spot.video) {
            self.known.insert(spot.video.clone(), self.films.find(spot.video.as_deref())?);
        }
        self.project.hit(self.known[&spot.video], spot).map(|hit| (hit.track, hit.frame))
    }
}

impl Project {
    /// The index of the track at a spot, and the frame.
    pub fn track_at(&self, spot: &Spot) -> Result<(usize, u32)> {
        self.track_finder().at(spot)
    }

    pub fn track_finder(&self) -> TrackFinder<'_> {
        TrackFinder { project: self, films: self.film_finder(), known: HashMap::new() }
    }

    /// The index of the track that an answer at `anchor` is about, and the frame.
    pub fn track_at_anchor(&self, anchor: Anchor) -> Result<Option<(usize, u32)>> {
        let hit = self.timeline.at_anchor(self.frames(anchor.film)?, anchor);
        Ok(hit.map(|hit| (hit.track, hit.frame)))
    }

    /// The edit which says that the faces at two spots are one person, or two.
    pub fn pair_edit(&self, first: &Spot, second: &Spot, same: bool) -> Result<Edit> {
        let id = |spot| self.track_at(spot).map(|(track, _)| self.tracks()[track].id);
        let (first, second) = (id(first)?, id(second)?);
        Ok(if same { Edit::Same { tracks: vec![first, second] } } else { Edit::Different { first, second } })
    }

    /// The edit which says that from this spot on, its track follows someone else.
    pub fn split_edit(&self, spot: &Spot) -> Result<Edit> {
        self.track_at(spot).map(|(track, frame)| Edit::SplitTrack { track: self.tracks()[track].id, frame })
    }

    fn hit(&self, film: &ScannedFilm, spot: &Spot) -> Result<Hit> {
        let time = film.seconds(spot.time)?;
        if let Some((x, y)) = spot.point.filter(|&(x, y)| ![x, y].iter().all(|at| (0.0..=1.0).contains(at))) {
            return Err(Error::Invalid(format!(
                "x and y are fractions of the picture from 0 to 1, not {x} and {y}"
            )));
        }
        let place = || format!("at {} in {}", moment(time), film.name);
        if time > film.end {
            let ends = if film.complete { "it ends at" } else { "it has been scanned only up to" };
            return Err(Error::NoFace(format!("no face {}: {ends} {}", place(), moment(film.end))));
        }
        let frames = self.frames(film.id)?;
        let frame = frames.frame_at(time);
        let nearest = || {
            let near: Vec<_> = self.timeline.near(film.id, frames, frame).collect();
            let least = near.iter().map(|hit| hit.frame.abs_diff(frame)).min();
            near.into_iter().filter(|hit| Some(hit.frame.abs_diff(frame)) == least).collect::<Vec<_>>()
        };
        let centres = |hits: &[Hit]| {
            let centres = hits.iter().take(5).map(|hit| self.tracks()[hit.track].rect_at(hit.frame).centre());
            let listed = centres.map(|(x, y)| format!("({x:.2}, {y:.2})")).collect::<Vec<_>>().join(", ");
            if hits.len() > 5 { listed + " and more" } else { listed }
        };
        let Some((x, y)) = spot.point else {
            return match nearest()[..] {
                [only] => Ok(only),
                [] => Err(Error::NoFace(format!("no face {}", place()))),
                ref several => Err(Error::NoFace(format!(
                    "there are {} faces {}: give x and y, one of {}",
                    several.len(),
                    place(),
                    centres(several)
                ))),
            };
        };
        self.timeline.at_spot(film.id, frames, frame, (x, y)).ok_or_else(|| {
            let others = nearest();
            let hint =
                if others.is_empty() { String::new() } else { format!(", only at {}", centres(&others)) };
            Error::NoFace(format!("no face at ({x:.2}, {y:.2}) {}{hint}", place()))
        })
    }
}
