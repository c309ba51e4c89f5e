//! One track for each person: their faces, their body, and their head wherever the face is not seen.

use super::head::locate;
use super::link::{LinkedPerson, face_in, link};
use super::pair::{face_cost, face_side, head_of};
use super::search::{Body, SearchedFrame};
use crate::constants::people::*;
use crate::faces::{FaceModels, LEAST_QUALITY, join, thumbnail};
use crate::keyframes::{Coverage, Keyframes};
use crate::{Eye, Face, Rect, ScannedTrack, Sighting, rect_at};

/// `shot` is the shot's first and last frame.
pub fn tracks(
    faces: Vec<ScannedTrack>,
    searched: &[SearchedFrame],
    keyframes: &Keyframes,
    shot: [u32; 2],
    models: &FaceModels,
) -> Vec<ScannedTrack> {
    let coverage = Coverage { sampled: searched.iter().map(|one| one.frame).collect(), shot };
    let (mut faceless, with_faces): (Vec<LinkedPerson>, Vec<LinkedPerson>) =
        link(&faces, searched, models).into_iter().partition(|person| person.faces.is_empty());
    let mut faces = Vec::from_iter(faces.into_iter().map(Some));
    let mut tracks = vec![];
    for person in with_faces {
        let own = person.faces.iter().filter_map(|&face| faces[face].take());
        tracks.push(with_body(join(own.collect()), &person, &coverage, keyframes));
    }
    let evidence =
        |person: &LinkedPerson| person.bodies.iter().map(|(_, body)| body.score - LEAST_SCORE).sum::<f32>();
    faceless.retain(|person| evidence(person) >= FACELESS_EVIDENCE);
    faceless.sort_by(|a, b| evidence(b).total_cmp(&evidence(a)));
    for person in faceless {
        let mut track = with_body(
            ScannedTrack { first: u32::MAX, ..ScannedTrack::default() },
            &person,
            &coverage,
            keyframes,
        );
        if !repeats(&track, &tracks) {
            track.faces.push(portrait(&track, &person, keyframes));
            tracks.push(track);
        }
    }
    give_way_to_faces(&mut tracks);
    tracks
}

/// A track's frames before its first sighting and after its last are a guess. They end where another track's face
/// is seen on that head: two tracks in one frame could never have one name.
fn give_way_to_faces(tracks: &mut [ScannedTrack]) {
    for at in 0..tracks.len() {
        let track = &tracks[at];
        let is_taken = |&frame: &u32| {
            let head = |track: &ScannedTrack| rect_at(&track.sightings, frame);
            let mut faces = tracks.iter().filter(|other| other.shows_face(frame));
            faces.any(|other| head(other).is_same_head(head(track)))
        };
        let boxes = track.sightings.iter().chain(&track.body).map(|sighting| sighting.frame);
        let seen = || boxes.clone().chain(track.face_spans.iter().flatten().copied());
        let before = (track.first..seen().min().expect("a sighting")).rfind(is_taken);
        let after = (seen().max().expect("a sighting") + 1..=track.last).find(is_taken);
        let span =
            (before.map_or(track.first, |frame| frame + 1), after.map_or(track.last, |frame| frame - 1));
        (tracks[at].first, tracks[at].last) = span;
    }
}

/// Adds a person's bodies to the track of their faces, which may be empty.
fn with_body(
    mut track: ScannedTrack,
    person: &LinkedPerson,
    coverage: &Coverage,
    keyframes: &Keyframes,
) -> ScannedTrack {
    let (Some((first, _)), Some((last, _))) = (person.bodies.first(), person.bodies.last()) else {
        return track;
    };
    let with_face = Vec::from_iter(person.bodies.iter().filter_map(|(at, body)| {
        let face = face_in(&track, at)?;
        // A sliver of cheek, or an ear that was taken for a face, does not tell where the head is.
        (face_cost(face, body.rect, at.area)? < MOST_FACE_COST / 2.0).then_some((at.frame, *body, face))
    }));
    let mut heads = vec![];
    for &(at, body) in &person.bodies {
        let shows_face = track.shows_face(at.frame);
        let eye = if shows_face { track.eye_at(at.frame) } else { body.eye };
        let sighting =
            |rect| Sighting { frame: at.frame, rect: at.disparity.moved(rect, Eye::Left, eye), eye };
        track.body.push(sighting(body.rect));
        if !shows_face {
            let nearest = with_face.iter().min_by_key(|(frame, ..)| frame.abs_diff(at.frame));
            let guess =
                nearest.map_or(head_of(body.rect, at.area), |&(_, then, face)| carried(face, then, body));
            let [rect, guess] = [body.rect, guess].map(|rect| sighting(rect).rect);
            let head = locate(&keyframes[&(at.frame, eye)], rect, guess, nearest.is_some());
            heads.push(Sighting { frame: at.frame, rect: head, eye });
        }
    }
    // Faces are sampled more often than bodies, so they tell better when someone comes and goes.
    let [from, to] = coverage.span(first.frame, last.frame);
    if !track.shows_face(first.frame) {
        track.first = track.first.min(from);
    }
    if !track.shows_face(last.frame) {
        track.last = track.last.max(to);
    }
    follow_face(&mut track);
    if track.face_spans != [[track.first, track.last]] {
        track.hold_faces();
        track.sightings.extend(heads);
        track.sightings.sort_by_key(|sighting| sighting.frame);
    }
    track
}

/// The head on the body `now`, placed as `face` was on the body `then`.
fn carried(face: Rect, then: &Body, now: &Body) -> Rect {
    let (then, now) = (then.rect, now.rect);
    // A box also grows when an arm is raised, so the head takes only half of its growth.
    let growth = (face_side(now) / face_side(then)).sqrt();
    let across = (face.centre().0 - then.x) / then.width;
    let centre = (now.x + across * now.width, now.y + growth * (face.centre().1 - then.y));
    Rect::around(centre, growth * face.width, growth * face.height)
}

/// Where the face has left the box between two searched frames, the box goes with it.
fn follow_face(track: &mut ScannedTrack) {
    let mut moved = vec![];
    for face in &track.sightings {
        let body = rect_at(&track.body, face.frame);
        let inner = Rect::around(face.rect.centre(), 0.7 * face.rect.width, 0.7 * face.rect.height);
        if body.union(inner).area() > 1.001 * body.area() {
            let x = body.x.max(face.rect.right() - body.width).min(face.rect.x);
            moved.push(Sighting { rect: Rect { x, ..body }.union(face.rect), ..*face });
        }
    }
    moved.append(&mut track.body);
    moved.sort_by_key(|sighting| sighting.frame);
    moved.dedup_by_key(|sighting| sighting.frame);
    track.body = moved;
}

/// Whether a faceless track is mostly a second box on somebody who has a track: on their head, on a part of them,
/// or on more or less of them from the head down.
fn repeats(track: &ScannedTrack, known: &[ScannedTrack]) -> bool {
    let repeated = track.body.iter().zip(&track.sightings).filter(|(body, head)| {
        known.iter().filter(|other| (other.first..=other.last).contains(&body.frame)).any(|other| {
            let their_head = rect_at(&other.sightings, body.frame);
            let theirs = if other.body.is_empty() { their_head } else { rect_at(&other.body, body.frame) };
            let shared = theirs.intersection(body.rect).area();
            let is_part = shared > INSIDE * body.rect.area() && body.rect.y > their_head.bottom();
            let (x, y) = their_head.centre();
            let is_nested = shared > INSIDE * body.rect.area().min(theirs.area())
                && theirs.overlap(body.rect) > DUPLICATE_OVERLAP / 2.0
                && (theirs.y - body.rect.y).abs() < their_head.side() / 2.0
                && body.rect.contains(x, y);
            is_part || is_nested || head.rect.is_same_head(their_head)
        })
    });
    2 * repeated.count() > track.body.len()
}

/// Head and shoulders from the frame in which the person is surest and largest.
fn portrait(track: &ScannedTrack, person: &LinkedPerson, keyframes: &Keyframes) -> Face {
    let clarity = |body: &Body| body.score * body.rect.area().sqrt();
    let (at, body) =
        person.bodies.iter().max_by(|a, b| clarity(a.1).total_cmp(&clarity(b.1))).expect("a body");
    let (view, rect) = (&keyframes[&(at.frame, body.eye)], rect_at(&track.sightings, at.frame));
    let side = (2.6 * rect.side()).min(at.area.width).min(at.area.height);
    let x = (rect.centre().0 - side / 2.0).min(at.area.right() - side).max(at.area.x);
    let y = (rect.y - 0.5 * rect.side()).min(at.area.bottom() - side).max(at.area.y);
    let thumbnail = thumbnail(view, Rect { x, y, width: side, height: side });
    Face { frame: at.frame, rect, quality: LEAST_QUALITY, views: vec![], thumbnail }
}

#[test]
fn a_guessed_end_stops_where_a_face_is_seen_on_that_head() {
    let track = |x: f32, [first, last]: [u32; 2], seen: [u32; 2], has_face: bool| {
        let rect = Rect { x, y: 0.0, width: 20.0, height: 20.0 };
        let sightings = seen.map(|frame| Sighting { frame, rect, eye: Eye::Left }).into();
        let face_spans = Vec::from_iter(has_face.then_some([first, last]));
        ScannedTrack { first, last, sightings, face_spans, ..ScannedTrack::default() }
    };
    let mut tracks = [
        track(0.0, [10, 60], [22, 47], false),
        track(2.0, [0, 14], [0, 12], true),
        track(2.0, [53, 80], [55, 80], true),
        track(50.0, [10, 60], [22, 47], false),
    ];
    give_way_to_faces(&mut tracks);
    assert_eq!(tracks.map(|track| [track.first, track.last]), [[15, 52], [0, 14], [53, 80], [10, 60]]);
}
