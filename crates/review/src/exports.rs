//! Exports from the page. Each runs on its own snapshot of the project, so answering can go on meanwhile.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Seek};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use castlist_export::{Exported, Format, Options, export_with_progress, file_name};
use castlist_project::{Bridging, PersonId, Project};
use castlist_tables::Workspace;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use walkdir::WalkDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::error::{Error, Result};
use crate::session::{Session, Unused};
use crate::shots::Filter;
use crate::video::body;

/// How long a request for the result waits before it reports progress instead.
const PATIENCE: Duration = Duration::from_millis(300);

struct Finished {
    name: String,
    /// Open, and already gone from its folder, so that nothing is left behind.
    file: File,
    warnings: Vec<String>,
}

/// Dropping a job stops the rendering of its video.
struct ExportJob {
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
        self.items().remove(&number).ok_or_else(over)
    }
}

fn over() -> Error {
    Error::Refused("that export is over: start it again".into())
}

type Jobs = Extension<Arc<Shelf<ExportJob>>>;
type Files = Extension<Arc<Shelf<File>>>;

pub fn routes() -> Router<Session> {
    Router::new()
        .route("/api/formats", get(formats))
        .route("/api/export", post(start))
        .route("/api/export/{job}", post(wait))
        .route("/api/export/{job}/stop", post(stop))
        .route("/download/{file}/{name}", get(download))
        .layer(Shelf::<ExportJob>::shared())
        .layer(Shelf::<File>::shared())
}

async fn formats() -> Json<Value> {
    let formats = Format::ALL.iter().map(|&format| {
        json!({
            "id": format.id(), "title": format.title(), "description": format.description(),
            "section": format.section(), "needsPerson": format.needs_person(),
            "takesKeep": format.takes_keep(), "takesHandles": format.takes_handles(),
        })
    });
    let Bridging { gap, min_length } = Bridging::default();
    Json(json!({ "formats": Vec::from_iter(formats), "gap": gap, "shortest": min_length }))
}

#[derive(Deserialize)]
struct Order {
    format: String,
    #[serde(flatten)]
    filter: Filter,
    person: Option<PersonId>,
    gap: Option<f64>,
    shortest: Option<f64>,
    timecode: Option<String>,
    #[serde(default)]
    timecode_columns: bool,
    #[serde(default)]
    handles: f64,
    by: Option<String>,
    #[serde(default)]
    keep: Vec<PersonId>,
}

async fn start(State(session): State<Session>, jobs: Jobs, Json(order): Json<Order>) -> Result<Json<u64>> {
    let format: Format = order.format.parse().map_err(Error::Refused)?;
    let timecode = order.timecode.map(|text| text.parse()).transpose();
    let (filter, usual) = (order.filter.options()?, Bridging::default());
    // The page has one form for all formats, so each takes only the options that it has a use for.
    let options = Options {
        people: order.person.into_iter().collect(),
        faces_only: filter.faces_only && format.takes_shots(),
        bridging: Bridging {
            gap: order.gap.unwrap_or(usual.gap),
            min_length: order.shortest.unwrap_or(usual.min_length),
        },
        start_timecode: timecode.map_err(Error::Refused)?,
        timecode: order.timecode_columns && format.extension() == Some("csv"),
        handles: if format.takes_handles() { order.handles } else { 0.0 },
        by: order.by.filter(|_| format == Format::ScreenTime),
        keep: order.keep,
        download: true,
        ..filter
    };
    let path = session.with(|project| Ok(project.path().to_owned())).await?;
    let (progress, share) = watch::channel(0.0);
    let task = tokio::task::spawn_blocking(move || write(&Project::open(path)?, format, &options, &progress));
    Ok(Json(jobs.put(ExportJob { share, task })))
}

fn write(
    project: &Project,
    format: Format,
    options: &Options,
    progress: &watch::Sender<f64>,
) -> Result<Finished> {
    let report = &mut |share| progress.send(share).map_or(ControlFlow::Break(()), ControlFlow::Continue);
    let scratch = Workspace::new(&std::env::temp_dir())?;
    let output = match format.extension() {
        Some(_) => scratch.path().to_owned(),
        None => scratch.path().join(file_name(project, format, options)?),
    };
    let Exported { paths, warnings } = export_with_progress(project, format, options, &output, report)?;
    let (name, file) = match &paths[..] {
        [only] if only.is_file() => {
            (only.file_name().unwrap_or_default().display().to_string(), File::open(only)?)
        }
        // Browsers block a run of downloads, and cannot download a folder.
        _ => {
            let stem = project.path().file_stem().unwrap_or_default().display();
            (format!("{stem}.{format}.zip"), archive(scratch.path())?)
        }
    };
    Ok(Finished { name, file, warnings })
}

/// A zip file of all that is below `folder`.
fn archive(folder: &std::path::Path) -> io::Result<File> {
    let mut zip = ZipWriter::new(tempfile::tempfile()?);
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            let options = SimpleFileOptions::default().large_file(entry.metadata()?.len() >= u32::MAX.into());
            zip.start_file_from_path(entry.path().strip_prefix(folder).map_err(io::Error::other)?, options)?;
            io::copy(&mut File::open(entry.path())?, &mut zip)?;
        }
    }
    let mut file = zip.finish()?;
    file.rewind()?;
    Ok(file)
}

/// The job stays on its shelf meanwhile, so that it outlasts a page that is reloaded.
async fn wait(jobs: Jobs, files: Files, Path(number): Path<u64>, _: Unused) -> Result<Json<Value>> {
    let mut share = jobs.items().get(&number).ok_or_else(over)?.share.clone();
    let ended = async { while share.changed().await.is_ok() {} };
    if tokio::time::timeout(PATIENCE, ended).await.is_err() {
        return Ok(Json(json!({ "share": *share.borrow() })));
    }
    let Finished { name, file, warnings } = jobs.take(number)?.task.await??;
    Ok(Json(json!({ "name": name, "file": files.put(file), "warnings": warnings })))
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
