//! The long lists, which only the view that shows them asks for.

use std::collections::HashMap;

use axum::Json;
use axum::extract::{Path, Query, State};
use castlist_project::{Bridging, FilmId, PersonId, TrackId, Who};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::session::Session;
use crate::shapes::{Setting, Shown, Summary, WithPath};
use crate::video::Playback;

#[derive(Deserialize)]
pub struct NameQuery {
    name: String,
}

pub async fn person_named(
    State(session): State<Session>,
    Query(query): Query<NameQuery>,
) -> Result<Json<Option<PersonId>>> {
    session
        .with(move |project| Ok(Json(project.person_named(&query.name).ok().map(|person| person.id))))
        .await
}

#[derive(Serialize)]
struct GroupCard {
    #[serde(flatten)]
    cover: Shown,
    seconds: f64,
}

#[derive(Serialize)]
pub struct GroupList {
    groups: Vec<GroupCard>,
    unclear: usize,
    ignored: usize,
}

pub async fn groups(State(session): State<Session>) -> Result<Json<GroupList>> {
    session
        .with(|project| {
            let names = project.names()?;
            let unnamed = names.cast.iter().filter(|role| role.who.person().is_none());
            let groups = unnamed
                .map(|role| GroupCard { cover: Shown::of(project, role.portrait), seconds: role.seconds });
            let count = |who| names.verdicts.iter().filter(|verdict| verdict.who == who).count();
            Ok(Json(GroupList {
                groups: groups.collect(),
                unclear: count(Who::Unknown),
                ignored: count(Who::Ignored),
            }))
        })
        .await
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Owner {
    Person,
    /// Groups are numbered anew after every edit, so the page names one by a track in it.
    Group,
    Ignored,
    Unclear,
}

#[derive(Default, Serialize)]
pub struct TrackList {
    tracks: Vec<Summary>,
    /// Who the person or group is now.
    person: Option<PersonId>,
}

/// The doubtful come first, and the confirmed last.
pub async fn tracks(
    State(session): State<Session>,
    Path((owner, id)): Path<(Owner, u64)>,
) -> Result<Json<TrackList>> {
    session
        .with(move |project| {
            let (verdicts, tracks) = (&project.names()?.verdicts, project.tracks());
            let who = match owner {
                Owner::Person => Who::Person(PersonId(id.try_into().unwrap_or(u32::MAX))),
                Owner::Ignored => Who::Ignored,
                Owner::Unclear => Who::Unknown,
                Owner::Group => match project.index_of(TrackId(id)).map(|track| verdicts[track].who) {
                    Ok(group @ Who::Group(_)) => group,
                    other => {
                        return Ok(TrackList {
                            person: other.ok().and_then(Who::person),
                            ..TrackList::default()
                        });
                    }
                },
            };
            let mut own: Vec<_> = (0..tracks.len()).filter(|&track| verdicts[track].who == who).collect();
            let order = |track: usize| match (who, verdicts[track]) {
                (Who::Ignored | Who::Unknown, _) => [-tracks[track].seconds() as f32, 0.0, 0.0],
                (_, verdict) => [verdict.confirmed.into(), verdict.confidence, verdict.fit],
            };
            own.sort_by(|&a, &b| order(a).partial_cmp(&order(b)).unwrap_or(a.cmp(&b)));
            let tracks = own.into_iter().map(|track| Summary::of(project, track)).collect::<Result<_>>()?;
            Ok(TrackList { tracks, person: who.person().and_then(|id| project.successor(id)) })
        })
        .await
        .map(Json)
}

pub async fn track(
    State(session): State<Session>,
    Path(id): Path<TrackId>,
) -> Result<Json<WithPath<Setting>>> {
    session.with(move |project| WithPath::of(project, project.index_of(id)?, Setting::of)).await.map(Json)
}

#[derive(Serialize)]
struct Lane {
    person: Option<PersonId>,
    seconds: f64,
    spans: Vec<(f64, f64, TrackId)>,
}

#[derive(Serialize)]
pub struct FilmLanes {
    source: Playback,
    lanes: Vec<Lane>,
}

/// A lane for each person by their time in this film, then one for all the unnamed.
pub async fn film(State(session): State<Session>, Path(id): Path<FilmId>) -> Result<Json<FilmLanes>> {
    session
        .with(move |project| {
            let verdicts = &project.names()?.verdicts;
            let mut owned: HashMap<_, Vec<usize>> = HashMap::new();
            for index in project.tracks_of(id).filter(|&index| verdicts[index].who != Who::Ignored) {
                owned.entry(verdicts[index].who.person()).or_default().push(index);
            }
            let mut lanes = Vec::new();
            for (person, own) in owned {
                let on_screen = Bridging { gap: 0.0, min_length: 0.0 }.join(project.tracks(), &own)?;
                let spans =
                    own.iter().map(|&index| &project.tracks()[index]).map(|one| (one.start, one.end, one.id));
                lanes.push(Lane {
                    person,
                    seconds: on_screen.iter().map(|span| span.seconds).sum(),
                    spans: spans.collect(),
                });
            }
            lanes.sort_by(|a, b| b.seconds.total_cmp(&a.seconds).then(a.person.cmp(&b.person)));
            lanes.sort_by_key(|lane| lane.person.is_none());
            Ok(Json(FilmLanes { source: Playback::of(project, project.film(id)?.id), lanes }))
        })
        .await
}

#[derive(Deserialize)]
pub struct Stretch {
    from: f64,
    to: f64,
}

pub async fn paths(
    State(session): State<Session>,
    Path(id): Path<FilmId>,
    Query(Stretch { from, to }): Query<Stretch>,
) -> Result<Json<Vec<WithPath<Summary>>>> {
    session
        .with(move |project| {
            let frames = project.frames(id)?;
            let tracks = project.tracks_during(id, frames.frame_at(from), frames.frame_at(to));
            tracks.map(|index| WithPath::of(project, index, Summary::of)).collect::<Result<_>>().map(Json)
        })
        .await
}
