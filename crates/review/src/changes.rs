//! The page's edits, turned into the project's. A reply is sent only once the edit is on disk.

use std::collections::BTreeMap;
use std::path::PathBuf;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use castlist_import::CastList;
use castlist_project::{Edit, Error, FilmId, PersonId, Project, Seen, Step, TrackId, Who};
use castlist_vision::Rect;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Result;
use crate::overview::overview;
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
    Unreject {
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
        tracks: [TrackId; 1],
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
        tracks: Vec<TrackId>,
    },
    Merge {
        into: PersonId,
        people: Vec<PersonId>,
        tracks: Vec<TrackId>,
    },
    /// Only what the user changed, so that another tab's edit of the rest stands.
    Describe {
        person: PersonId,
        /// By "name", "note", "identifier" or an attribute.
        details: BTreeMap<String, Retyped>,
        /// Who takes the person's faces, in place of a new name.
        heir: Option<Heir>,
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

#[derive(Deserialize)]
pub struct Retyped {
    was: String,
    now: String,
}

#[derive(Deserialize)]
pub struct Heir {
    person: PersonId,
    keep_both: bool,
}

/// A track as the page showed it: at `time` if the user chose a moment, and else at `frame`.
#[derive(Deserialize)]
struct SeenTrack {
    id: TrackId,
    version: i64,
    frame: u32,
    time: Option<f64>,
}

#[derive(Deserialize)]
pub struct Request {
    #[serde(flatten)]
    change: Change,
    #[serde(default)]
    seen: Vec<SeenTrack>,
    /// The user has been told what was changed elsewhere, and replaces it.
    #[serde(default)]
    replace: bool,
}

fn frame_at(project: &Project, track: TrackId, time: f64) -> Result<u32> {
    Ok(project.frames(project.tracks()[project.index_of(track)?].film)?.frame_at(time))
}

impl Request {
    fn apply(self, project: &mut Project) -> Result<Option<Step>> {
        let name_of = |person| project.person(person).map(|person| person.name.clone());
        let edits = match self.change {
            Change::Name { tracks, name } => vec![Edit::Name { tracks, name }],
            Change::Confirm { tracks, person } => vec![Edit::Name { tracks, name: name_of(person)? }],
            Change::Reject { tracks, person } => vec![Edit::Reject { tracks, person }],
            Change::Unreject { tracks, person } => vec![Edit::Unreject { tracks, person }],
            Change::Ignore { tracks } => vec![Edit::Ignore { tracks }],
            Change::Restore { tracks } => vec![Edit::Unignore { tracks }],
            Change::Clear { tracks } => vec![Edit::Clear { tracks }],
            Change::Same { tracks } => vec![Edit::Same { tracks }],
            Change::Different { tracks: [first, second] } => vec![Edit::Different { first, second }],
            Change::Skip { tracks: [track] } => vec![Edit::Skip { track }],
            Change::SplitTrack { track, time } => {
                vec![Edit::SplitTrack { track, frame: frame_at(project, track, time)? }]
            }
            Change::SplitGroup { tracks, rest } => vec![Edit::SplitGroup { tracks, rest }],
            Change::IgnoreGroups { tracks } => vec![Edit::Ignore { tracks: members(project, &tracks)? }],
            Change::Remove { person } => vec![Edit::RemovePerson { person }],
            Change::Dismiss { answers } => vec![Edit::Dismiss { answers }],
            Change::Draw { film, time, rect, name } => {
                return Ok(project.draw(film, time, rect, Some(&name))?);
            }
            Change::Merge { into, people, tracks } => {
                let groups = Edit::Name { tracks, name: name_of(into)? };
                [groups]
                    .into_iter()
                    .chain(people.into_iter().map(|from| Edit::Merge { from, into }))
                    .collect()
            }
            Change::Describe { person, details: typed, heir } => {
                let (mut rename, mut details) = (None, Vec::new());
                for (heading, Retyped { was, now }) in typed {
                    let key = project.detail_key(&heading);
                    let stored = project.person(person)?.detail(&key);
                    if !self.replace && was != stored && now != stored {
                        return Err(Error::Contradiction(format!(
                            "the {key} has since been changed to “{stored}”"
                        ))
                        .into());
                    }
                    match key.as_str() {
                        "name" => rename = Some(Edit::Rename { person, name: now }),
                        _ => details.push((key, now)),
                    }
                }
                let describe = Edit::SetDetails { person, details };
                let hand_over = heir.map(|heir| match heir.keep_both {
                    true => Edit::MoveFaces { from: person, into: heir.person },
                    false => Edit::Merge { from: person, into: heir.person },
                });
                rename.into_iter().chain([describe]).chain(hand_over).collect()
            }
        };
        let seen = self.seen.into_iter().map(|SeenTrack { id, version, frame, time }| {
            let frame = time.map_or(Ok(frame), |time| frame_at(project, id, time))?;
            Ok(Seen { track: id, frame, version: (!self.replace).then_some(version) })
        });
        let seen = seen.collect::<Result<Vec<_>>>()?;
        Ok(project.apply_seen(&edits, &seen)?)
    }
}

/// Each track with the rest of its unnamed group. A track whose name has been inferred meanwhile is left alone.
fn members(project: &Project, groups: &[TrackId]) -> Result<Vec<TrackId>> {
    let names = project.names()?;
    let mut members = Vec::new();
    for &id in groups {
        let verdict = names.verdicts[project.index_of(id)?];
        match (verdict.who, names.role(verdict.who)) {
            (Who::Person(_), _) if !verdict.confirmed => {}
            (Who::Group(_), Some(group)) => {
                members.extend(group.tracks.iter().map(|&track| project.tracks()[track].id))
            }
            _ => members.push(id),
        }
    }
    Ok(members)
}

pub async fn reply(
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

pub async fn edit(State(session): State<Session>, Json(request): Json<Request>) -> Result<Json<Value>> {
    reply(session, |project| request.apply(project)).await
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
    session
        .with(move |project| {
            let imported = CastList::parse(&file.name, &bytes)?.apply(project)?;
            let done = imported.step.map(|step| step.description);
            Ok(Json(json!({ "done": done, "notes": imported.notes, "state": overview(project)? })))
        })
        .await
}

/// Takes the id of the edit that the page shows as the last, so that it never undoes another tab's unseen.
pub async fn undo(State(session): State<Session>, Json(step): Json<i64>) -> Result<Json<Value>> {
    reply(session, move |project| Ok(project.undo_only(step)?)).await
}

pub async fn redo(State(session): State<Session>, Json(step): Json<i64>) -> Result<Json<Value>> {
    reply(session, move |project| Ok(project.redo_only(step)?)).await
}

/// Points a film to where its file is now.
pub async fn relocate(
    State(session): State<Session>,
    Path(film): Path<FilmId>,
    Json(path): Json<PathBuf>,
) -> Result<Json<()>> {
    session.with(move |project| Ok(Json(project.relocate_film(film, &path)?))).await
}
