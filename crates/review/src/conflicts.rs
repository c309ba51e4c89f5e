//! Answers that cannot all be true, and answers that no longer meet a face.

use axum::Json;
use axum::extract::State;
use castlist_project::{Claim, Conflict, LostAnswer, Project};
use serde_json::{Value, json};

use crate::error::Result;
use crate::session::Session;
use crate::shapes::{Setting, TimedBox};

/// The page says that there are more, and they move up as these are settled.
const MOST_LISTED: usize = 50;

pub async fn list(State(session): State<Session>) -> Result<Json<Value>> {
    session
        .with(|project| {
            let conflicts =
                project.conflicts()?.into_iter().take(MOST_LISTED).map(|one| conflict(project, one));
            let lost = project.lost_answers().iter().take(MOST_LISTED).map(lost_answer);
            Ok(Json(
                json!({ "conflicts": conflicts.collect::<Result<Vec<_>>>()?, "lost": Vec::from_iter(lost) }),
            ))
        })
        .await
}

fn conflict(project: &Project, conflict: Conflict) -> Result<Value> {
    let (mut together, mut theirs) = (Vec::new(), None);
    let (kind, tracks, people) = match conflict {
        Conflict::Twice { person, tracks, frame } => {
            for track in tracks {
                together.push(TimedBox::of(project, &project.tracks()[track], frame)?);
            }
            ("twice", tracks.to_vec(), vec![person])
        }
        Conflict::TwoNames { track, people } => ("two_names", vec![track], people),
        Conflict::SameButNamedApart { tracks, people } => ("named_apart", tracks.to_vec(), people.to_vec()),
        Conflict::DifferentButNamedAlike { tracks, person } => ("named_alike", tracks.to_vec(), vec![person]),
        Conflict::Disputed { answer, track, other, claim } => {
            let kind = match claim {
                Claim::Is(_) => "confirm",
                Claim::IsNot(_) => "reject",
                Claim::Same(_) => "same",
                Claim::Different(_) => "different",
                _ => "ignore",
            };
            theirs = Some(json!({ "id": answer, "kind": kind }));
            ("disputed", [track].into_iter().chain(other).collect(), Vec::from_iter(claim.person()))
        }
    };
    let tracks = tracks.into_iter().map(|track| Setting::of(project, track)).collect::<Result<Vec<_>>>()?;
    Ok(json!({ "kind": kind, "tracks": tracks, "people": people, "together": together, "theirs": theirs }))
}

fn lost_answer(lost: &LostAnswer) -> Value {
    let said = match lost.claim {
        Claim::Is(_) => "This is",
        Claim::IsNot(_) => "This is not",
        Claim::Ignore => "Ignore this face",
        Claim::Same(_) => "Two faces are the same person",
        Claim::Different(_) => "Two faces are different people",
        Claim::Split => "Split the track here",
        Claim::Drawn(_) => "There is a face here",
        Claim::Skipped => "Do not ask about this face",
    };
    json!({ "id": lost.id, "at": lost.at, "said": said, "person": lost.claim.person() })
}
