//! The audit: the next random frame to check, and the error bars so far.

use std::collections::BTreeSet;

use axum::Json;
use axum::extract::State;
use castlist_audit::{Audit, DEFAULT_FRAMES};
use castlist_project::{Error, FilmId, PersonId, Project, moment};
use castlist_tables::name_key;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::changes::reply;
use crate::error::Result;
use crate::session::Session;
use crate::shapes::{Summary, TimedBox};

/// The tracks that have a name in a frame, each with its head's box.
fn boxes(project: &Project, film: FilmId, frame: u32) -> Result<Vec<Value>> {
    let verdicts = &project.names()?.verdicts;
    let named =
        project.tracks_during(film, frame, frame).filter(|&track| verdicts[track].who.person().is_some());
    let boxes = named.map(|track| {
        let head = TimedBox::of(project, &project.tracks()[track], frame)?;
        Ok(json!({ "track": Summary::of(project, track)?, "head": head }))
    });
    boxes.collect()
}

pub async fn progress(State(session): State<Session>) -> Result<Json<Value>> {
    session
        .with(|project| {
            let audit = Audit::of(project)?;
            let open: Vec<_> = audit.frames().iter().filter(|frame| frame.seen.is_none()).collect();
            let next = open.first().map(|frame| -> Result<_> {
                let boxes = boxes(project, frame.film, frame.frame)?;
                Ok(json!({ "film": frame.film, "time": frame.time, "predicted": frame.predicted, "boxes": boxes }))
            });
            let estimates = audit.estimates().into_iter().map(|(film, person, it)| {
                json!({
                    "film": film, "person": person,
                    "measured": it.measured, "seconds": it.seconds, "low": it.low, "high": it.high,
                })
            });
            Ok(Json(json!({
                "drawn": audit.frames().len(),
                "checked": audit.frames().len() - open.len(),
                "usual": DEFAULT_FRAMES,
                "next": next.transpose()?,
                "estimates": Vec::from_iter(estimates),
            })))
        })
        .await
}

#[derive(Deserialize)]
pub struct DrawRequest {
    count: usize,
    film: Option<FilmId>,
}

pub async fn draw(State(session): State<Session>, Json(sample): Json<DrawRequest>) -> Result<Json<Value>> {
    reply(session, move |project| Ok(castlist_audit::draw(project, sample.count, sample.film, None)?)).await
}

#[derive(Deserialize)]
pub struct Check {
    film: FilmId,
    time: f64,
    people: Vec<PersonId>,
    /// Those who are not in the cast yet.
    newcomers: Vec<String>,
    #[serde(default)]
    replace: bool,
}

pub async fn check(State(session): State<Session>, Json(check): Json<Check>) -> Result<Json<Value>> {
    reply(session, move |project| {
        let names_of = |people: &[PersonId]| -> Result<Vec<String>> {
            people.iter().map(|&person| Ok(project.person(person)?.name.clone())).collect()
        };
        let names = [names_of(&check.people)?, check.newcomers].concat();
        // The page shows only frames that nobody has checked.
        let audit = Audit::of(project)?;
        let frame = project.frames(check.film)?.frame_at(check.time);
        let shown = audit.frames().iter().find(|it| (it.film, it.frame) == (check.film, frame));
        if let Some(seen) = shown.and_then(|frame| frame.seen.as_deref()).filter(|_| !check.replace) {
            let theirs = names_of(seen)?;
            let keys = |names: &[String]| names.iter().map(|name| name_key(name)).collect::<BTreeSet<_>>();
            if keys(&theirs) != keys(&names) {
                let who = if theirs.is_empty() { "nobody of the cast".into() } else { theirs.join(", ") };
                let news =
                    format!("the frame at {} has since been checked as showing {who}", moment(check.time));
                return Err(Error::Contradiction(news).into());
            }
        }
        Ok(castlist_audit::confirm(project, check.film, check.time, &names)?)
    })
    .await
}
