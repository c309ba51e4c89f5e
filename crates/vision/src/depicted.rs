//! Telling pictures of people from people. A real person who is taken for a picture loses screen time, so
//! whoever leaves a doubt is real.

use crate::constants::depicted::*;
use crate::keyframes::Keyframes;
use crate::matching::{Grid, find};
use crate::media::DecodedShot;
use crate::people::SearchedFrame;
use crate::{Rect, ScannedTrack, rect_at};

/// The side of the patch that must keep still, in face sides and in cells.
const PATCH: (f32, usize) = (1.8, 24);
/// Smaller faces, in a keyframe's pixels, can move without showing it.
const LEAST_FACE_PIXELS: f32 = 12.0;

/// Sets `depicted` on the faces on a screen, and on those that never move while somebody else does.
pub fn mark(
    tracks: &mut [ScannedTrack],
    searched: &[SearchedFrame],
    keyframes: &Keyframes,
    shot: &DecodedShot,
) {
    let time = |frame: u32| shot.times[(frame - shot.first_frame) as usize];
    let stillness = Vec::from_iter(tracks.iter().map(|track| stillness(track, keyframes)));
    let moving = Vec::from_iter(stillness.iter().flatten().filter(|(least, _)| *least < MOVING_CORRELATION));
    for (track, stillness) in tracks.iter_mut().zip(&stillness) {
        let is_still = stillness.is_some_and(|(least, [first, last])| {
            let beside_movement = moving.iter().any(|(_, other)| other[0] < last && first < other[1]);
            least >= STILL_CORRELATION && time(last) - time(first) >= STILL_SECONDS && beside_movement
        });
        track.depicted = is_still || is_on_screen(track, searched);
    }
}

/// The least correlation of a head and its surroundings with how they first looked, and the frames that were
/// compared. The patch follows the head, so a poster keeps still under a moving camera.
fn stillness(track: &ScannedTrack, keyframes: &Keyframes) -> Option<(f32, [u32; 2])> {
    let (room, cells) = PATCH;
    let patch = |frame: u32| rect_at(&track.sightings, frame).squared(room);
    let mut own = keyframes
        .iter()
        .filter(|&(&(frame, eye), _)| track.shows_face(frame) && track.eye_at(frame) == eye)
        .map(|(&(frame, _), view)| (frame, view));
    let (first, view) = own.next()?;
    let (side, template) = (patch(first).width, Grid::of(view, patch(first), cells, cells));
    let (mut least, mut frames) = (1.0f32, vec![first]);
    for (frame, view) in own.filter(|(_, view)| side / room * view.detail() >= LEAST_FACE_PIXELS) {
        let (place, _) = find(&template, view, Rect::around(patch(frame).centre(), side, side), 3);
        least = least.min(find(&template, view, place, 0).1);
        frames.push(frame);
        if least < MOVING_CORRELATION {
            return Some((least, [first, frame]));
        }
    }
    (frames.len() >= LEAST_FRAMES).then(|| (least, [first, frames[frames.len() - 1]]))
}

/// Whether a screen holds the whole person in most of the searched frames. Someone who stands in front
/// of a screen reaches below it.
fn is_on_screen(track: &ScannedTrack, searched: &[SearchedFrame]) -> bool {
    let own = Vec::from_iter(searched.iter().filter(|one| (track.first..=track.last).contains(&one.frame)));
    let inside = own.iter().filter(|one| {
        let head = rect_at(&track.sightings, one.frame);
        let with_neck = Rect { height: 1.25 * head.height, ..head };
        let person = if track.body.is_empty() { with_neck } else { rect_at(&track.body, one.frame) };
        let holds = |screen: &&Rect| screen.intersection(person).area() >= INSIDE_SCREEN * person.area();
        // Where the picture's edge cuts a screen, it would cut someone in front of it alike.
        let ends_in_picture = |screen: &Rect| screen.bottom() < one.area.y + 0.97 * one.area.height;
        one.screens.iter().filter(holds).any(ends_in_picture)
    });
    inside.count() >= LEAST_FRAMES.max(own.len() / 2 + 1)
}
