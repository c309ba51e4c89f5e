//! The search for shots.

use axum::Json;
use axum::extract::State;
use castlist_export::{Options, ShotFilter, shots};
use castlist_project::{FilmId, PersonId, TrackId};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::session::Session;

/// What the search and the exports both take.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    film: Option<FilmId>,
    with: Vec<PersonId>,
    without: Vec<PersonId>,
    scales: Vec<String>,
    faces_only: bool,
}

impl Filter {
    pub fn options(self) -> Result<Options> {
        let scales =
            self.scales.iter().map(|scale| scale.parse().map_err(Error::Refused)).collect::<Result<_>>()?;
        let shots = ShotFilter { with: self.with, without: self.without, scales };
        Ok(Options { film: self.film, shots, faces_only: self.faces_only, ..Options::default() })
    }
}

#[derive(Serialize)]
pub struct ShotCard {
    film: FilmId,
    start: f64,
    end: f64,
    scale: Option<String>,
    people: Vec<PersonId>,
    /// The track whose still shows the shot.
    track: Option<TrackId>,
}

pub async fn search(
    State(session): State<Session>,
    Json(filter): Json<Filter>,
) -> Result<Json<Vec<ShotCard>>> {
    session
        .with(|project| {
            let found = shots(project, &filter.options()?)?.into_iter().map(|shot| ShotCard {
                film: shot.film,
                start: shot.start,
                end: shot.end,
                scale: shot.scale.map(|scale| scale.to_string()),
                people: shot.people,
                track: shot.track.map(|track| project.tracks()[track].id),
            });
            Ok(Json(found.collect()))
        })
        .await
}
