//! Following bodies from one searched frame to the next.
//!
//! A face track is a must-link: its bodies are one person. Elsewhere a body continues a person by place and
//! colour. A wrong link to a face would be a wrong name, so none is made while another is nearly as good.

use super::pair::{Pairing, face_cost, pair};
use super::search::{Body, SearchedFrame};
use crate::constants::people::*;
use crate::faces::FaceModels;
use crate::vector::dot;
use crate::{Eye, Rect, ScannedTrack, rect_at};

#[derive(Default)]
pub struct LinkedPerson<'a> {
    /// Places among the face tracks. No two share a frame.
    pub faces: Vec<usize>,
    /// In frame order.
    pub bodies: Vec<(&'a SearchedFrame, &'a Body)>,
}

struct Linker<'a, 'b> {
    faces: &'b [ScannedTrack],
    models: &'b FaceModels,
    people: Vec<LinkedPerson<'a>>,
    /// The person of each face track.
    owners: Vec<Option<usize>>,
    /// The frame of the last search.
    previous: u32,
}

/// Every face track is in exactly one person.
pub fn link<'a>(
    faces: &[ScannedTrack],
    searched: &'a [SearchedFrame],
    models: &FaceModels,
) -> Vec<LinkedPerson<'a>> {
    let mut linker = Linker { faces, models, people: vec![], owners: vec![None; faces.len()], previous: 0 };
    searched.iter().for_each(|frame| linker.step(frame));
    for face in 0..faces.len() {
        if linker.owners[face].is_none() {
            let person = linker.passing_body(face).unwrap_or_else(|| linker.new_person());
            linker.give(face, person);
        }
    }
    linker.people
}

/// A track's face where the left eye sees it or would, if the track is in that frame.
pub fn face_in(track: &ScannedTrack, at: &SearchedFrame) -> Option<Rect> {
    let rect = || at.disparity.moved(rect_at(&track.sightings, at.frame), track.eye_at(at.frame), Eye::Left);
    track.shows_face(at.frame).then(rect)
}

impl<'a> Linker<'a, '_> {
    fn step(&mut self, at: &'a SearchedFrame) {
        let (present, rects): (Vec<usize>, Vec<Rect>) = self
            .faces
            .iter()
            .enumerate()
            .filter_map(|(face, track)| Some((face, face_in(track, at)?)))
            .unzip();
        let pairings =
            pair(&Vec::from_iter(at.bodies.iter().map(|body| (body.rect, body.score))), &rects, at.area);
        let face_of =
            |body: usize| if let Pairing::Face(face) = pairings[body] { Some(present[face]) } else { None };
        let mut person_of = Vec::from_iter((0..pairings.len()).map(|body| self.owners[face_of(body)?]));
        let mut links = vec![];
        for person in (0..self.people.len()).filter(|&person| !person_of.contains(&Some(person))) {
            for body in (0..pairings.len()).filter(|&body| person_of[body].is_none()) {
                let affinity = self.affinity(&self.people[person], at, &at.bodies[body], face_of(body));
                links.extend(affinity.map(|affinity| (affinity, person, body)));
            }
        }
        links.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (rank, &(affinity, person, body)) in links.iter().enumerate() {
            let is_open =
                |person: usize, body: usize| person_of[body].is_none() && !person_of.contains(&Some(person));
            let mut close = links.iter().enumerate().take_while(|(_, link)| link.0 > affinity - LINK_MARGIN);
            let has_rival = close.any(|(other_rank, &(_, other, other_body))| {
                // A weak box is more likely a second one round the same person than a rival.
                let competes =
                    other_body == body || (other == person && at.bodies[other_body].score >= START_SCORE);
                other_rank != rank && competes && is_open(other, other_body)
            });
            if is_open(person, body) && !has_rival {
                person_of[body] = Some(person);
            }
        }
        for (index, body) in at.bodies.iter().enumerate() {
            let is_faceless = pairings[index] == Pairing::Faceless && body.score >= START_SCORE;
            if person_of[index].is_none() && face_of(index).is_none() && !is_faceless {
                continue;
            }
            let person = person_of[index].unwrap_or_else(|| self.new_person());
            self.people[person].bodies.push((at, body));
            if let Some(face) = face_of(index).filter(|&face| self.owners[face].is_none()) {
                self.give(face, person);
            }
        }
        self.previous = at.frame;
    }

    /// How well a body, with a face that has no person yet or with none, continues a person. `None` if it cannot.
    fn affinity(
        &self,
        person: &LinkedPerson,
        at: &SearchedFrame,
        body: &Body,
        face: Option<usize>,
    ) -> Option<f32> {
        let &(before, last) = person.bodies.last()?;
        // Several frames, since in the last somebody may already have covered part of the box.
        let recent = &person.bodies[person.bodies.len().saturating_sub(3)..];
        let colours =
            recent.iter().map(|(_, own)| dot(&own.colours, &body.colours)).sum::<f32>() / recent.len() as f32;
        let (overlap, was_missed) = (last.rect.overlap(body.rect), before.frame != self.previous);
        let is_near = at.time - before.time <= LONGEST_GAP_SECONDS
            && overlap >= if was_missed { RETURN_OVERLAP } else { LEAST_OVERLAP }
            && colours >= LEAST_COLOUR_SIMILARITY;
        let mut own_face = person.faces.iter().filter_map(|&own| face_in(&self.faces[own], at));
        let suits = is_near
            && own_face.all(|own| face_cost(own, body.rect, at.area).is_some())
            && face.is_none_or(|face| self.may_own(person, face));
        suits.then_some(overlap + colours + if was_missed { 0.0 } else { RECENT_BONUS })
    }

    /// Whether nothing says that a face track is somebody else's.
    fn may_own(&self, person: &LinkedPerson, face: usize) -> bool {
        let track = &self.faces[face];
        let is_other = |&own: &usize| {
            let own = &self.faces[own];
            (own.first <= track.last && track.first <= own.last)
                || self.models.are_two_people(&own.faces[0], &track.faces[0], true)
        };
        let fits = person
            .bodies
            .iter()
            .filter_map(|(at, body)| Some(face_cost(face_in(track, at)?, body.rect, at.area)));
        let balance: i32 = fits.map(|cost| if cost.is_some() { 1 } else { -1 }).sum();
        balance >= 0 && !person.faces.iter().any(is_other)
    }

    /// The only person whose body suits a face that was paired in no searched frame, mostly for lying between two.
    fn passing_body(&self, face: usize) -> Option<usize> {
        let track = &self.faces[face];
        let seen = track.sightings[track.sightings.len() / 2];
        let suits = |person: &LinkedPerson| {
            let next = person.bodies.partition_point(|(at, _)| at.frame < seen.frame);
            let (&(before, from), &(after, to)) =
                (person.bodies.get(next.checked_sub(1)?)?, person.bodies.get(next)?);
            let body = from
                .rect
                .towards(to.rect, (seen.frame - before.frame) as f32 / (after.frame - before.frame) as f32);
            face_cost(after.disparity.moved(seen.rect, seen.eye, Eye::Left), body, after.area)
                .filter(|&cost| cost < MOST_FACE_COST / 2.0 && self.may_own(person, face))
        };
        let mut suitable = (0..self.people.len()).filter(|&person| suits(&self.people[person]).is_some());
        suitable.next().filter(|_| suitable.next().is_none())
    }

    fn new_person(&mut self) -> usize {
        self.people.push(LinkedPerson::default());
        self.people.len() - 1
    }

    fn give(&mut self, face: usize, person: usize) {
        self.owners[face] = Some(person);
        self.people[person].faces.push(face);
    }
}
