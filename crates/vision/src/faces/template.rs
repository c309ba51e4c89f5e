//! Following a head by template matching, from where a frontal detector lost it to the end of the shot, and from
//! where it first found it back to the start.

use std::ops::Bound::{Excluded, Unbounded};

use super::tracks::join;
use crate::appearance::box_colours;
use crate::constants::template::*;
use crate::keyframes::{Coverage, Keyframes};
use crate::matching::{Grid, find};
use crate::picture::EyeView;
use crate::vector::dot;
use crate::{Eye, Rect, ScannedTrack, Sighting, rect_at};

/// A template's side in faces and in cells, and how many cells it may move in a step.
const TEMPLATE_SIDES: f32 = 1.15;
const CELLS: usize = 18;
const REACH: usize = 9;

/// A head that reaches the first face of a later track joins it. Any other face ends it.
pub fn extend_by_template(
    mut tracks: Vec<ScannedTrack>,
    frames: &Keyframes,
    coverage: &Coverage,
) -> Vec<ScannedTrack> {
    tracks.sort_by_key(|track| track.first);
    for backwards in [false, true] {
        let mut at = 0;
        while at < tracks.len() {
            let (sightings, met) = follow(&tracks[at], &tracks, frames, backwards);
            let track = &mut tracks[at];
            track.sightings.extend(sightings);
            track.sightings.sort_by_key(|sighting| sighting.frame);
            let span =
                coverage.span(track.sightings[0].frame, track.sightings[track.sightings.len() - 1].frame);
            ([track.first, track.last], track.face_spans) = (span, vec![span]);
            let apart = |&other: &usize| tracks[other].last < span[0] || span[1] < tracks[other].first;
            match met.filter(apart) {
                Some(other) => {
                    let (low, high) = (at.min(other), at.max(other));
                    let mut joined = join(vec![tracks.remove(high), tracks.remove(low)]);
                    joined.face_spans = vec![[joined.first, joined.last]];
                    tracks.insert(low, joined);
                    at = low;
                }
                None => at += 1,
            }
        }
    }
    tracks
}

/// The head beyond one end of a track, and the track whose face it runs into.
fn follow(
    track: &ScannedTrack,
    all: &[ScannedTrack],
    frames: &Keyframes,
    backwards: bool,
) -> (Vec<Sighting>, Option<usize>) {
    let end = track.sightings[if backwards { 0 } else { track.sightings.len() - 1 }];
    let (key, eye) = ((end.frame, end.eye), end.eye);
    let in_eye = |(&(frame, own), view): (&(u32, Eye), &EyeView)| (own == eye).then(|| (frame, view.clone()));
    let (mut before, mut after) = (
        frames.range(..key).rev().filter_map(in_eye),
        frames.range((Excluded(key), Unbounded)).filter_map(in_eye),
    );
    let Some(mut view) = frames.get(&key).cloned().or_else(|| Some(before.next()?.1)) else {
        return (vec![], None);
    };
    let onwards: &mut dyn Iterator<Item = (u32, EyeView)> = if backwards { &mut before } else { &mut after };
    let (mut rect, colours, mut path) = (end.rect, box_colours(&view, end.rect), vec![]);
    for (frame, next) in onwards {
        let template = Grid::of(&view, rect.squared(TEMPLATE_SIDES), CELLS, CELLS);
        let at_scale = |scale: f32| {
            let (place, correlation) = find(&template, &next, rect.squared(TEMPLATE_SIDES * scale), REACH);
            let moved = Rect::around(place.centre(), scale * rect.width, scale * rect.height);
            (moved, correlation - if scale == 1.0 { 0.0 } else { SCALE_COST })
        };
        let tries = [1.0, SCALE_STEP, SCALE_STEP.recip()].map(at_scale);
        let (moved, correlation) = tries.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).expect("three");
        if correlation < LEAST_CORRELATION
            || !next.area().contains(moved.centre().0, moved.centre().1)
            || dot(&colours, &box_colours(&next, moved)) < LEAST_COLOUR_SIMILARITY
        {
            break;
        }
        let is_there = |other: &ScannedTrack| {
            !std::ptr::eq(other, track)
                && other.shows_face(frame)
                && rect_at(&other.sightings, frame).overlap(moved) > MEETING_OVERLAP
        };
        if let Some(met) = all.iter().position(is_there) {
            return (path, Some(met));
        }
        path.push(Sighting { frame, rect: moved, eye });
        (rect, view) = (moved, next);
    }
    (path, None)
}
