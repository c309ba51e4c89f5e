//! What every view needs, and what every edit is answered with: people, progress and the next question.

use axum::Json;
use axum::extract::State;
use castlist_project::{Project, Step, Who};
use serde_json::{Value, json};

use crate::error::Result;
use crate::questions::question;
use crate::session::Session;
use crate::shapes::is_doubtful;

pub async fn state(State(session): State<Session>) -> Result<Json<Value>> {
    session.with(|project| overview(project)).await.map(Json)
}

pub async fn revision(State(session): State<Session>) -> Result<Json<u64>> {
    session.with(|project| Ok(project.revision())).await.map(Json)
}

pub fn overview(project: &Project) -> Result<Value> {
    let names = project.names()?;
    let films = project.films().iter().map(|scanned| {
        let film = &scanned.film;
        json!({
            "id": scanned.id, "name": scanned.name, "width": film.width, "height": film.height,
            "duration": scanned.end, "rate": film.rate.per_second(), "stereo": film.layout.is_stereo(),
        })
    });
    let questions = project.questions(2)?.into_iter().map(|one| question(project, one));
    let step =
        |step: Option<Step>| step.map(|step| json!({ "id": step.id, "description": step.description }));
    Ok(json!({
        "project": project.path().file_stem().unwrap_or_default().to_string_lossy(),
        "revision": project.revision(),
        "generation": project.generation(),
        "films": Vec::from_iter(films),
        "people": people(project)?,
        "seconds": { "named": names.named_seconds, "all": names.face_seconds },
        "tracks": project.tracks().len(),
        "questions": questions.collect::<Result<Vec<_>>>()?,
        "conflicts": project.conflicts()?.len() + project.lost_answers().len(),
        "undo": step(project.next_undo()?),
        "redo": step(project.next_redo()?),
    }))
}

/// Those on screen by screen time, then the rest of the cast list.
fn people(project: &Project) -> Result<Vec<Value>> {
    let names = project.names()?;
    let mut people: Vec<_> =
        project.people().iter().map(|one| (one, names.role(Who::Person(one.id)))).collect();
    people.sort_by(|a, b| {
        let [a, b] = [a.1, b.1].map(|role| role.map_or(0.0, |role| role.seconds));
        b.total_cmp(&a)
    });
    let cards = people.into_iter().map(|(person, role)| {
        let tracks = role.map_or(&[][..], |role| &role.tracks);
        json!({
            "id": person.id, "name": person.name, "note": person.note, "identifier": person.identifier,
            "attributes": person.attributes,
            "seconds": role.map_or(0.0, |role| role.seconds),
            "tracks": tracks.len(),
            "doubtful": tracks.iter().filter(|&&track| is_doubtful(&names.verdicts[track])).count(),
            "cover": role.map(|role| project.tracks()[role.portrait].id),
        })
    });
    Ok(cards.collect())
}
