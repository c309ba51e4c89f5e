//! A question, with what helps to answer it.

use castlist_project::{Ask, PersonId, Project, Question, Who};
use serde_json::{Value, json};

use crate::error::Result;
use crate::shapes::Setting;

/// How many other tracks a question shows for comparison.
const ALIKE: usize = 7;

/// The shot before or after a track's.
pub struct Neighbour {
    pub title: &'static str,
    /// The middle of the shot.
    pub time: f64,
    /// The person asked about if they are in it, and else its clearest face.
    pub track: Option<usize>,
}

fn person_asked(question: &Question) -> Option<PersonId> {
    match question.ask {
        Ask::Is(person) => Some(person),
        _ => None,
    }
}

/// Someone without a face is known by the shots on either side. Others need none.
pub fn neighbours(project: &Project, question: &Question) -> Result<Vec<Neighbour>> {
    let (tracks, verdicts) = (project.tracks(), &project.names()?.verdicts);
    let track = &tracks[question.track];
    if !track.face_spans.is_empty() {
        return Ok(Vec::new());
    }
    let frames = project.frames(track.film)?;
    let before = frames.shot(track.first).start().checked_sub(1);
    let after =
        Some(frames.shot(track.last).end() + 1).filter(|&frame| (frame as usize) < frames.times.len());
    let asked = person_asked(question).map(Who::Person);
    let merit = |index: usize| f32::from(Some(verdicts[index].who) == asked) * 2.0 + tracks[index].quality();
    let shots =
        [("The shot before", before), ("The shot after", after)].into_iter().filter_map(|(title, frame)| {
            let (first, last) = frames.shot(frame?).into_inner();
            let track =
                project.tracks_during(track.film, first, last).max_by(|&a, &b| merit(a).total_cmp(&merit(b)));
            Some(Neighbour { title, time: frames.time(first.midpoint(last)), track })
        });
    Ok(shots.collect())
}

pub fn question(project: &Project, question: Question) -> Result<Value> {
    let (names, tracks, person) = (project.names()?, project.tracks(), person_asked(&question));
    let (kind, other) = match question.ask {
        Ask::Who => ("who", None),
        Ask::Is(_) => ("is", None),
        Ask::SameAs(other) => ("same", Some(Setting::of(project, other)?)),
    };
    let company = names.role(person.map_or(names.verdicts[question.track].who, Who::Person));
    let mut alike = company.map(|role| role.tracks.clone()).unwrap_or_default();
    alike.retain(|&track| track != question.track && !tracks[track].faces.is_empty());
    let merit = |track: usize| tracks[track].quality() * names.verdicts[track].fit;
    alike.sort_by(|&a, &b| merit(b).total_cmp(&merit(a)));
    let neighbours = neighbours(project, &question)?.into_iter().map(|Neighbour { title, time, track }| {
        let track = track.map(|track| Setting::of(project, track)).transpose()?;
        Ok(json!({ "title": title, "time": time, "track": track }))
    });
    Ok(json!({
        "kind": kind,
        "track": Setting::of(project, question.track)?,
        "other": other,
        "person": person,
        "alike": Vec::from_iter(alike.iter().take(ALIKE).map(|&track| tracks[track].id)),
        "neighbours": neighbours.collect::<Result<Vec<_>>>()?,
        "seconds": question.seconds,
        "worthwhile": question.worthwhile,
    }))
}
