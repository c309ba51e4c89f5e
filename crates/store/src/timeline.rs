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
/// A head whose face is not seen is only estimated, and is larger than the face.
const MIN_HEAD_OVERLAP: f32 = 0.1;

/// Tracks by film and first frame.
#[derive(Clone, Default)]
pub struct Timeline {
    pub tracks: Vec<Track>,
    /// For each track, the latest frame of any track of its film up to it.
    latest: Vec<u32>,
}

/// A track that a point meets, and the frame at which it does.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub track: usize,
    pub frame: u32,
}

/// How far a point is from a box's centre: 0 at the centre, and 1 on its edge.
pub fn offset(rect: Rect, (x, y): (f32, f32)) -> f32 {
    let (across, down) = ((x - rect.centre().0) / rect.width, (y - rect.centre().1) / rect.height);
    2.0 * across.abs().max(down.abs())
}

/// The hit that ranks lowest.
fn best<Rank: PartialOrd>(ranked: impl Iterator<Item = (Rank, Hit)>) -> Option<Hit> {
    ranked.reduce(|best, next| if next.0 < best.0 { next } else { best }).map(|(_, hit)| hit)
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

    /// The track that `piece` is, or was split from.
    pub fn whole<'a>(&'a self, piece: &'a Track) -> &'a Track {
        let mut there = self.during(piece.film, piece.first..=piece.first).map(|at| &self.tracks[at]);
        there.find(|whole| whole.id.origin() == piece.id.origin()).unwrap_or(piece)
    }

    /// The pairs of tracks that share a frame, the earlier one first.
    pub fn together(&self, among: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        among.flat_map(|index| {
            let track = &self.tracks[index];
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

    /// The head at a point. Of several, the nearest in time wins, then a face that is seen, then the nearest.
    fn at_head(&self, film: FilmId, frames: &Frames, frame: u32, point: (f32, f32)) -> Option<Hit> {
        best(self.near(film, frames, frame).filter_map(|hit| {
            let track = &self.tracks[hit.track];
            let offset = offset(track.rect_at(hit.frame), point);
            let rank = (offset > 1.0, hit.frame.abs_diff(frame), !track.shows_face(hit.frame), offset);
            (offset <= REACH_BOXES).then_some((rank, hit))
        }))
    }

    /// The person whom a user points at: by the head or, failing that, by the body.
    pub fn at_spot(&self, film: FilmId, frames: &Frames, frame: u32, point: (f32, f32)) -> Option<Hit> {
        // Players disagree by a frame on where a cut is.
        let mut tries = [frame, frame + 1, frame.saturating_sub(1)].into_iter();
        tries.find_map(|frame| self.at_head(film, frames, frame, point)).or_else(|| {
            // Where bodies overlap, the point is taken for the one whose head is nearest above it.
            best(self.during(film, frame..=frame).filter_map(|index| {
                let track = &self.tracks[index];
                let head = track.rect_at(frame);
                let aside = (point.0 - head.centre().0).abs() / head.width;
                let inside = offset(track.person_rect_at(frame), point) <= 1.0;
                inside.then_some((aside, Hit { track: index, frame }))
            }))
        })
    }

    /// The tracks that an answer may have been given for.
    pub fn around_anchor(&self, frames: &Frames, anchor: Anchor) -> impl Iterator<Item = Hit> {
        self.near(anchor.film, frames, frames.frame_at(anchor.time)).filter(move |hit| {
            let track = &self.tracks[hit.track];
            let rect = track.rect_at(hit.frame);
            let least = if track.shows_face(hit.frame) { MIN_OVERLAP } else { MIN_HEAD_OVERLAP };
            anchor.time <= frames.end + REACH_SECONDS
                && offset(rect, anchor.rect.centre()) <= REACH_BOXES
                && rect.overlap(anchor.rect) >= least
        })
    }

    /// The track that an answer was given for. Of several, the nearest in time and then in shape wins.
    pub fn at_anchor(&self, frames: &Frames, anchor: Anchor) -> Option<Hit> {
        let frame = frames.frame_at(anchor.time);
        best(self.around_anchor(frames, anchor).map(|hit| {
            let rect = self.tracks[hit.track].rect_at(hit.frame);
            let overlap = rect.overlap(anchor.rect);
            let loose = overlap < MIN_OVERLAP || offset(rect, anchor.rect.centre()) > 1.0;
            ((loose, hit.frame.abs_diff(frame), -overlap), hit)
        }))
    }
}
