//! Finding tracks by time and position.

use std::ops::{Range, RangeInclusive};

use castlist_vision::Rect;

use crate::{Anchor, FilmId, Frames, Track};

/// How far from a track's ends an answer still meets it, within one shot.
const REACH_SECONDS: f64 = 0.5;
/// How far from a box's centre a point still meets it; 1 is the box's edge.
const REACH_BOXES: f32 = 1.3;
/// Two detectors' boxes round one face overlap at least this much, and those of neighbours less.
const MIN_OVERLAP: f32 = 0.3;

/// Tracks by film and first frame.
#[derive(Clone, Default)]
pub(crate) struct Timeline {
    pub tracks: Vec<Track>,
    /// For each track, the latest frame of any track of its film up to it.
    latest: Vec<u32>,
}

/// A track that a point meets, and the frame at which it does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hit {
    pub track: usize,
    pub frame: u32,
}

impl Timeline {
    pub fn new(mut tracks: Vec<Track>) -> Self {
        tracks.sort_by_key(|track| (track.film, track.first, track.id));
        let films = tracks.chunk_by(|a, b| a.film == b.film);
        let latest = films.flat_map(|film| {
            film.iter().scan(0, |latest, track| {
                *latest = track.last.max(*latest);
                Some(*latest)
            })
        });
        Self { latest: latest.collect(), tracks }
    }

    pub fn of_film(&self, film: FilmId) -> Range<usize> {
        self.tracks.partition_point(|track| track.film < film)
            ..self.tracks.partition_point(|track| track.film <= film)
    }

    /// The tracks that are on screen in any of the frames.
    pub fn during(&self, film: FilmId, frames: RangeInclusive<u32>) -> impl Iterator<Item = usize> {
        let (all, (first, last)) = (self.of_film(film), frames.into_inner());
        let from = all.start + self.latest[all.clone()].partition_point(|&latest| latest < first);
        let begun = (from..all.end).take_while(move |&index| self.tracks[index].first <= last);
        begun.filter(move |&index| self.tracks[index].last >= first)
    }

    /// The pairs of tracks that share a frame, the earlier one first.
    pub fn together(&self) -> impl Iterator<Item = (usize, usize)> {
        self.tracks.iter().enumerate().flat_map(|(index, track)| {
            let later = self.tracks[index + 1..].iter().take_while(|other| track.overlaps(other));
            // A drawn box is held for a while, and may run into another one round the same face.
            let held = move |other: &Track| {
                track.is_drawn()
                    && other.is_drawn()
                    && track.rect_at(0).overlap(other.rect_at(0)) > 0.0
                    && track.best_frame() != other.best_frame()
            };
            (index + 1..)
                .zip(later)
                .filter(move |(_, other)| !held(other))
                .map(move |(other, _)| (index, other))
        })
    }

    /// The tracks at `frame`, or near it in its shot.
    pub fn near(&self, film: FilmId, frames: &Frames, frame: u32) -> impl Iterator<Item = Hit> {
        let tracks = self.during(film, frames.around(frame, REACH_SECONDS));
        tracks.map(move |track| Hit {
            track,
            frame: frame.clamp(self.tracks[track].first, self.tracks[track].last),
        })
    }

    /// The face at a point. Of several, the nearest in time and then in position wins.
    pub fn at_point(
        &self,
        film: FilmId,
        frames: &Frames,
        frame: u32,
        (x, y): (f32, f32),
        suits: impl Fn(Rect) -> bool,
    ) -> Option<Hit> {
        let scored = self.near(film, frames, frame).filter_map(|hit| {
            let rect = self.tracks[hit.track].rect_at(hit.frame);
            let (across, down) = ((x - rect.centre().0) / rect.width, (y - rect.centre().1) / rect.height);
            let distance = 2.0 * across.abs().max(down.abs());
            let rank = (distance > 1.0, hit.frame.abs_diff(frame));
            (distance <= REACH_BOXES && suits(rect)).then_some((rank, distance, hit))
        });
        scored.min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|(.., hit)| hit)
    }

    /// The face that an answer was given for.
    pub fn at_anchor(&self, frames: &Frames, anchor: Anchor) -> Option<Hit> {
        if anchor.time > frames.end + REACH_SECONDS {
            return None;
        }
        let alike = |rect: Rect| rect.overlap(anchor.rect) >= MIN_OVERLAP;
        self.at_point(anchor.film, frames, frames.frame_at(anchor.time), anchor.rect.centre(), alike)
    }
}
