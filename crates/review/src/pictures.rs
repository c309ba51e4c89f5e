//! Faces, stills and single frames for the page.

use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use castlist_project::{FilmId, Project, TrackId};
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

enum Jpeg {
    Still(Vec<u8>),
    Frame(Box<Film>, f64, Eye),
}

/// A whole frame with a track in it.
pub struct Scene {
    picture: Jpeg,
    /// Width over height.
    pub shape: f32,
    /// The head or, of someone without a face, all that is visible.
    pub rect: Rect,
    /// How much more than `rect` a close-up shows.
    margin: f32,
}

impl Scene {
    /// The film's frame at `time`. Without a time it is the still kept in the project, if the track has one.
    pub fn of(project: &Project, index: usize, time: Option<f64>) -> Result<Self> {
        let track = &project.tracks()[index];
        let frames = project.frames(track.film)?;
        let still = if time.is_none() { project.still(track)? } else { None };
        let usual = still.as_ref().map_or(track.best_frame(), |still| still.frame);
        let frame = time.map_or(usual, |time| frames.frame_at(time));
        let film = &project.film(track.film)?.film;
        let picture = match still {
            Some(still) => Jpeg::Still(still.jpeg),
            None => Jpeg::Frame(
                project.check_film(track.film)?.clone().into(),
                frames.time(frame),
                track.eye_at(frame),
            ),
        };
        let (rect, margin) = match track.face_spans.is_empty() {
            true => (track.person_rect_at(frame).clipped(), 1.0),
            false => (track.rect_at(frame), 1.4),
        };
        Ok(Self { picture, shape: film.width as f32 / film.height as f32, rect, margin })
    }

    fn jpeg(&self) -> Result<Vec<u8>> {
        Ok(match &self.picture {
            Jpeg::Still(jpeg) => jpeg.clone(),
            Jpeg::Frame(film, time, eye) => film.frame_jpeg(*time, *eye, MAX_WIDTH)?,
        })
    }

    /// The frame as an SVG element that is 1 high.
    pub fn image(&self) -> Result<String> {
        let (shape, data) = (self.shape, BASE64_STANDARD.encode(self.jpeg()?));
        Ok(format!("<image width='{shape}' height='1' href='data:image/jpeg;base64,{data}'/>"))
    }

    /// A square round the box. The browser does the cropping.
    fn close_up(&self) -> Result<Response> {
        let Self { rect, margin, .. } = *self;
        let side = margin * rect.height.max(rect.width * self.shape);
        let (x, y) = (rect.centre().0 * self.shape - side / 2.0, rect.centre().1 - side / 2.0);
        let image = self.image()?;
        Ok(svg(format!(
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='{x} {y} {side} {side}'>{image}</svg>"
        )))
    }
}

/// Decodes without holding the project.
async fn picture(
    session: &Session,
    id: TrackId,
    time: Option<f64>,
    draw: fn(&Scene) -> Result<Response>,
) -> Result<Response> {
    let scene = session.with(move |project| Scene::of(project, project.index_of(id)?, time)).await?;
    tokio::task::spawn_blocking(move || draw(&scene)).await?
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
        None => picture(&session, id, None, Scene::close_up).await.unwrap_or_else(|_| no_picture()),
    })
}

pub async fn close_up(
    State(session): State<Session>,
    Path((id, time)): Path<(TrackId, f64)>,
) -> Result<Response> {
    picture(&session, id, Some(time), Scene::close_up).await
}

pub async fn still(State(session): State<Session>, Path(id): Path<TrackId>) -> Response {
    picture(&session, id, None, |scene| scene.jpeg().map(jpeg)).await.unwrap_or_else(|_| no_picture())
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
            Ok((project.check_film(id)?.clone(), frames.time(frames.frame_at(at.time))))
        })
        .await?;
    Ok(jpeg(tokio::task::spawn_blocking(move || film.frame_jpeg(time, at.eye, MAX_WIDTH)).await??))
}
