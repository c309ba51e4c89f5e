//! Faces, stills and single frames for the page.

use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use castlist_project::{FilmId, TrackId};
use castlist_vision::{Eye, Film, Rect};
use serde::Deserialize;

use crate::error::Result;
use crate::session::Session;
use crate::video::MAX_WIDTH;

fn jpeg(bytes: Vec<u8>) -> Response {
    ([(header::CONTENT_TYPE, "image/jpeg")], bytes).into_response()
}

fn svg(text: String) -> Response {
    ([(header::CONTENT_TYPE, "image/svg+xml")], text).into_response()
}

fn no_picture() -> Response {
    svg(include_str!("../page/no-picture.svg").into())
}

/// A whole frame with a track in it.
struct Scene {
    jpeg: Vec<u8>,
    rect: Rect,
    /// Width over height.
    shape: f32,
}

impl Scene {
    /// The film's frame at `time`. Without a time it is the still kept in the project, if the track has one.
    async fn of(session: &Session, id: TrackId, time: Option<f64>) -> Result<Self> {
        let (still, film, time, rect, eye) = session
            .with(move |project| {
                let track = &project.tracks()[project.index_of(id)?];
                let frames = project.frames(track.film)?;
                let still = if time.is_none() { project.still(track)? } else { None };
                let usual = still.as_ref().map_or(track.best_frame(), |still| still.frame);
                let frame = time.map_or(usual, |time| frames.frame_at(time));
                let film = project.film(track.film)?.film.clone();
                Ok((still, film, frames.time(frame), track.rect_at(frame), track.eye_at(frame)))
            })
            .await?;
        let shape = film.width as f32 / film.height as f32;
        let jpeg = match still {
            Some(still) => still.jpeg,
            None => decode(film, time, eye).await?,
        };
        Ok(Self { jpeg, rect, shape })
    }

    /// A square round the face. The browser does the cropping.
    fn close_up(&self) -> String {
        let (Self { rect, shape, .. }, data) = (self, BASE64_STANDARD.encode(&self.jpeg));
        let side = 1.4 * rect.height.max(rect.width * shape);
        let (x, y) = (rect.centre().0 * shape - side / 2.0, rect.centre().1 - side / 2.0);
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='{x} {y} {side} {side}'>\
             <image width='{shape}' height='1' href='data:image/jpeg;base64,{data}'/></svg>"
        )
    }
}

/// A piece that was split off may have no thumbnail of its own.
pub async fn face(
    State(session): State<Session>,
    Path((id, face)): Path<(TrackId, usize)>,
) -> Result<Response> {
    let thumbnail =
        session.with(move |project| Ok(project.thumbnail(&project.tracks()[project.index_of(id)?], face)?));
    Ok(match thumbnail.await? {
        Some(bytes) => jpeg(bytes),
        None => {
            Scene::of(&session, id, None).await.map_or_else(|_| no_picture(), |scene| svg(scene.close_up()))
        }
    })
}

pub async fn close_up(
    State(session): State<Session>,
    Path((id, time)): Path<(TrackId, f64)>,
) -> Result<Response> {
    Ok(svg(Scene::of(&session, id, Some(time)).await?.close_up()))
}

pub async fn still(State(session): State<Session>, Path(id): Path<TrackId>) -> Response {
    Scene::of(&session, id, None).await.map_or_else(|_| no_picture(), |scene| jpeg(scene.jpeg))
}

async fn decode(film: Film, time: f64, eye: Eye) -> Result<Vec<u8>> {
    Ok(tokio::task::spawn_blocking(move || film.frame_jpeg(time, eye, MAX_WIDTH)).await??)
}

#[derive(Deserialize)]
pub struct Moment {
    time: f64,
    eye: Eye,
}

pub async fn frame(
    State(session): State<Session>,
    Path(id): Path<FilmId>,
    Query(at): Query<Moment>,
) -> Result<Response> {
    let (film, time) = session
        .with(move |project| {
            let frames = project.frames(id)?;
            Ok((project.film(id)?.film.clone(), frames.time(frames.frame_at(at.time))))
        })
        .await?;
    decode(film, time, at.eye).await.map(jpeg)
}
