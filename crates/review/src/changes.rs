//! The page's edits, turned into the project's. A reply is sent only once the edit is on disk.

use std::path::PathBuf;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Query, State};
use castlist_project::{Edit, FilmId, Listed, PersonId, Project, Step, TrackId, Who};
use castlist_vision::Rect;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Result;
use crate::overview::overview;
use crate::server::Unused;
use crate::session::Session;

/// A group is given as any one of its tracks.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Change {
    Name {
        tracks: Vec<TrackId>,
        name: String,
    },
    Confirm {
        tracks: Vec<TrackId>,
        person: PersonId,
    },
    Reject {
        tracks: Vec<TrackId>,
        person: PersonId,
    },
    Ignore {
        tracks: Vec<TrackId>,
    },
    Restore {
        tracks: Vec<TrackId>,
    },
    Clear {
        tracks: Vec<TrackId>,
    },
    Same {
        tracks: Vec<TrackId>,
    },
    Different {
        tracks: [TrackId; 2],
    },
    Skip {
        track: TrackId,
    },
    SplitTrack {
        track: TrackId,
        time: f64,
    },
    SplitGroup {
        tracks: Vec<TrackId>,
        rest: Vec<TrackId>,
    },
    IgnoreGroups {
        groups: Vec<TrackId>,
    },
    Merge {
        into: PersonId,
        people: Vec<PersonId>,
        groups: Vec<TrackId>,
    },
    /// Only what the user changed, so that another tab's edit of the rest stands.
    Describe {
        person: PersonId,
        name: Option<String>,
        note: Option<String>,
        identifier: Option<String>,
    },
    Remove {
        person: PersonId,
    },
    Draw {
        film: FilmId,
        time: f64,
        rect: Rect,
        name: String,
    },
    Dismiss {
        answers: Vec<i64>,
    },
}

impl Change {
    fn apply(self, project: &mut Project) -> Result<Option<Step>> {
        let name_of = |person| project.person(person).map(|person| person.name.clone());
        let edit = match self {
            Self::Name { tracks, name } => Edit::Name { tracks, name },
            Self::Confirm { tracks, person } => Edit::Name { tracks, name: name_of(person)? },
            Self::Reject { tracks, person } => Edit::Reject { tracks, person },
            Self::Ignore { tracks } => Edit::Ignore { tracks },
            Self::Restore { tracks } => Edit::Unignore { tracks },
            Self::Clear { tracks } => Edit::Clear { tracks },
            Self::Same { tracks } => Edit::Same { tracks },
            Self::Different { tracks: [first, second] } => Edit::Different { first, second },
            Self::Skip { track } => Edit::Skip { track },
            Self::SplitTrack { track, time } => {
                let film = project.tracks()[project.index_of(track)?].film;
                Edit::SplitTrack { track, frame: project.frames(film)?.frame_at(time) }
            }
            Self::SplitGroup { tracks, rest } => Edit::SplitGroup { tracks, rest },
            Self::IgnoreGroups { groups } => Edit::Ignore { tracks: members(project, &groups)? },
            Self::Remove { person } => Edit::RemovePerson { person },
            Self::Dismiss { answers } => Edit::Dismiss { answers },
            Self::Draw { film, time, rect, name } => {
                return Ok(project.draw(film, time, rect, Some(&name))?);
            }
            Self::Merge { into, people, groups } => {
                let mut edits = Vec::from_iter(people.into_iter().map(|from| Edit::Merge { from, into }));
                if !groups.is_empty() {
                    edits.push(Edit::Name { tracks: groups, name: name_of(into)? });
                }
                return Ok(project.apply_all(&edits)?);
            }
            Self::Describe { person, name, note, identifier } => {
                let known = project.person(person)?;
                let rename = name.map(|name| Edit::Rename { person, name });
                let describe = (note.is_some() || identifier.is_some()).then(|| Edit::Describe {
                    person,
                    note: note.unwrap_or_else(|| known.note.clone()),
                    identifier: identifier.unwrap_or_else(|| known.identifier.clone()),
                });
                return Ok(project.apply_all(&Vec::from_iter(rename.into_iter().chain(describe)))?);
            }
        };
        Ok(project.apply(&edit)?)
    }
}

/// Each track with the rest of its unnamed group. A track that has been named meanwhile is left alone.
fn members(project: &Project, groups: &[TrackId]) -> Result<Vec<TrackId>> {
    let names = project.names()?;
    let mut members = Vec::new();
    for &id in groups {
        let who = names.verdicts[project.index_of(id)?].who;
        match (who, names.role(who)) {
            (Who::Person(_), _) => {}
            (_, Some(group)) => members.extend(group.tracks.iter().map(|&track| project.tracks()[track].id)),
            (_, None) => members.push(id),
        }
    }
    Ok(members)
}

async fn reply(
    session: Session,
    change: impl FnOnce(&mut Project) -> Result<Option<Step>> + Send + 'static,
) -> Result<Json<Value>> {
    session
        .with(|project| {
            let done = change(project)?.map(|step| step.description);
            Ok(Json(json!({ "done": done, "state": overview(project)? })))
        })
        .await
}

pub async fn edit(State(session): State<Session>, Json(change): Json<Change>) -> Result<Json<Value>> {
    reply(session, |project| change.apply(project)).await
}

#[derive(Deserialize)]
pub struct Upload {
    name: PathBuf,
}

pub async fn import_cast(
    State(session): State<Session>,
    Query(file): Query<Upload>,
    bytes: Bytes,
) -> Result<Json<Value>> {
    reply(session, move |project| {
        Ok(project.apply(&Edit::ImportCast { people: Listed::read(&file.name, &bytes)? })?)
    })
    .await
}

/// Takes the id of the edit that the page shows as the last, so that it never undoes another tab's unseen.
pub async fn undo(State(session): State<Session>, Json(step): Json<i64>) -> Result<Json<Value>> {
    reply(session, move |project| Ok(project.undo_only(step)?)).await
}

pub async fn redo(State(session): State<Session>, _: Unused) -> Result<Json<Value>> {
    reply(session, |project| Ok(project.redo()?)).await
}
