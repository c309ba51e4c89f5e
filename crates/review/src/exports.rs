//! Exports from the page. Each runs on its own snapshot of the project, so answering can go on meanwhile.

use std::collections::HashMap;
use std::fs::File;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use castlist_export::{Format, Options, export_with_progress, file_name};
use castlist_project::{Bridging, FilmId, PersonId, Project};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::error::{Error, Result};
use crate::server::Unused;
use crate::session::Session;
use crate::video::body;

/// How long a request for the result waits before it reports progress instead.
const PATIENCE: Duration = Duration::from_millis(300);

#[derive(Default)]
struct Finished {
    /// Open, and already gone from their folder, so that none is left behind.
    files: Vec<(String, File)>,
    /// A browser cannot download a folder, so it is saved beside the project.
    folder: Option<PathBuf>,
    warnings: Vec<String>,
}

/// Dropping a job stops the rendering of its video.
struct Job {
    share: watch::Receiver<f64>,
    task: JoinHandle<Result<Finished>>,
}

/// Things that wait for the page to take them, once, by their number.
struct Shelf<T> {
    next: AtomicU64,
    items: Mutex<HashMap<u64, T>>,
}

impl<T> Shelf<T> {
    fn shared() -> Extension<Arc<Self>> {
        Extension(Arc::new(Self { next: AtomicU64::new(0), items: Mutex::default() }))
    }

    fn items(&self) -> MutexGuard<'_, HashMap<u64, T>> {
        self.items.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn put(&self, item: T) -> u64 {
        let number = self.next.fetch_add(1, Ordering::Relaxed);
        self.items().insert(number, item);
        number
    }

    fn take(&self, number: u64) -> Result<T> {
        self.items()
            .remove(&number)
            .ok_or_else(|| Error::Refused("that export is over: start it again".into()))
    }
}

type Jobs = Extension<Arc<Shelf<Job>>>;
type Files = Extension<Arc<Shelf<File>>>;

pub fn routes() -> Router<Session> {
    Router::new()
        .route("/api/formats", get(formats))
        .route("/api/export", post(start))
        .route("/api/export/{job}", post(wait))
        .route("/api/export/{job}/stop", post(stop))
        .route("/download/{file}/{name}", get(download))
        .layer(Shelf::<Job>::shared())
        .layer(Shelf::<File>::shared())
}

async fn formats() -> Json<Value> {
    let section = |format| match format {
        Format::Report | Format::Crops | Format::Video | Format::Cut => "To look at",
        Format::WebVtt | Format::Srt => "For editors and players",
        _ if Format::has_timecode(format) => "For editors and players",
        Format::Elan | Format::Mot | Format::Coco | Format::Cvat | Format::LabelStudio => {
            "For annotation tools"
        }
        _ => "Tables",
    };
    let formats = Format::ALL.iter().map(|&format| {
        json!({
            "id": format.id(), "title": format.title(), "description": format.description(),
            "section": section(format), "needsPerson": format.needs_person(),
        })
    });
    let Bridging { gap, min_length } = Bridging::default();
    Json(json!({ "formats": Vec::from_iter(formats), "gap": gap, "shortest": min_length }))
}

#[derive(Deserialize)]
struct Order {
    format: String,
    film: Option<FilmId>,
    person: Option<PersonId>,
    gap: f64,
    shortest: f64,
    timecode: Option<String>,
}

async fn start(State(session): State<Session>, jobs: Jobs, Json(order): Json<Order>) -> Result<Json<u64>> {
    let format = order.format.parse().map_err(Error::Refused)?;
    let timecode = order.timecode.map(|text| text.parse()).transpose();
    let options = Options {
        film: order.film,
        people: order.person.into_iter().collect(),
        bridging: Bridging { gap: order.gap, min_length: order.shortest },
        start_timecode: timecode.map_err(Error::Refused)?,
        ..Options::default()
    };
    let path = session.with(|project| Ok(project.path().to_owned())).await?;
    let (progress, share) = watch::channel(0.0);
    let task = tokio::task::spawn_blocking(move || write(&Project::open(path)?, format, &options, &progress));
    Ok(Json(jobs.put(Job { share, task })))
}

fn write(
    project: &Project,
    format: Format,
    options: &Options,
    progress: &watch::Sender<f64>,
) -> Result<Finished> {
    let report = &mut |share| progress.send(share).map_or(ControlFlow::Break(()), ControlFlow::Continue);
    let beside = std::path::absolute(project.path())?;
    if format.extension().is_none() {
        let name = file_name(project, format, options)?;
        let mut folder = beside.with_file_name(&name);
        for number in 2.. {
            if !folder.exists() {
                break;
            }
            folder.set_file_name(format!("{name}-{number}"));
        }
        let warnings = export_with_progress(project, format, options, &folder, report)?.warnings;
        return Ok(Finished { folder: Some(folder), warnings, files: Vec::new() });
    }
    let scratch = tempfile::tempdir()?;
    let exported = export_with_progress(project, format, options, scratch.path(), report)?;
    let mut finished = Finished { warnings: exported.warnings, ..Finished::default() };
    for path in exported.paths {
        finished.files.push((path.file_name().unwrap_or_default().display().to_string(), File::open(&path)?));
    }
    Ok(finished)
}

async fn wait(jobs: Jobs, files: Files, Path(number): Path<u64>, _: Unused) -> Result<Json<Value>> {
    let mut job = jobs.take(number)?;
    let Ok(finished) = tokio::time::timeout(PATIENCE, &mut job.task).await else {
        let share = *job.share.borrow();
        jobs.items().insert(number, job);
        return Ok(Json(json!({ "share": share })));
    };
    let Finished { files: written, folder, warnings } = finished??;
    let written = written.into_iter().map(|(name, file)| json!({ "name": name, "number": files.put(file) }));
    let folder = folder.map(|folder| folder.display().to_string());
    Ok(Json(json!({ "files": Vec::from_iter(written), "folder": folder, "warnings": warnings })))
}

async fn stop(jobs: Jobs, Path(number): Path<u64>, _: Unused) -> Result<Json<()>> {
    jobs.take(number).map(drop).map(Json)
}

/// The browser takes the file's name from the end of the address.
async fn download(files: Files, Path((number, _)): Path<(u64, String)>) -> Result<Response> {
    let file = files.take(number)?;
    let about =
        [(header::CONTENT_TYPE, "application/octet-stream"), (header::CONTENT_DISPOSITION, "attachment")];
    Ok((about, [(header::CONTENT_LENGTH, file.metadata()?.len())], body(file, ())).into_response())
}
