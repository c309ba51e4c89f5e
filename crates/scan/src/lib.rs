//! Scanning films into a project. Each segment is saved as it comes, so that an interrupted scan resumes.
//!
//! A scan has a connection of its own and no snapshot, so its cost does not grow with the project's tracks.

mod ahead;
mod batch;
mod boxes;
mod identify;
mod inputs;
mod job;
mod outcome;
mod plan;
mod replace;
mod save;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use castlist_vision::People;

use self::batch::{Observer, ScanRun};
pub use self::inputs::ScanRequest;
pub use self::job::{ComputeCluster, JobResult, run_job};
pub use self::outcome::{Outcome, Report, Scanned, Status};
use castlist_project::Portraits;
use castlist_project::{Error, Project, Result, engine};
use castlist_store::model::resolved;
use castlist_store::{self as store, films};

/// Scans videos, and folders of them, into the project at `project`, which is made if need be.
///
/// A film that fails is an [`Outcome`]; an error is something that would fail them all. When `observer`
/// breaks, the scan stops with [`castlist_vision::Error::Stopped`], and the next one goes on from there.
pub fn scan<'a>(
    project: &'a Path,
    request: &'a ScanRequest,
    cluster: Option<&dyn ComputeCluster>,
    observer: &'a mut Observer<'a>,
) -> Result<Scanned> {
    let home = resolved(project)?.parent().map(Path::to_owned).unwrap_or_default();
    let needs_films = request.videos.is_none() || request.replaces.is_some();
    let db = (needs_films || project.exists()).then(|| store::connect(project, false)).transpose()?;
    let known = db.as_ref().map(|db| films::films(db, &home)).transpose()?.unwrap_or_default();
    let at_path: HashMap<_, _> = known.iter().map(|film| (&film.film.path, film.id)).collect();
    let was_at = |path: &Path| at_path.get(&resolved(path).ok()?).copied();
    // The old file may have been overwritten already.
    let replaced = request.replaces.as_deref().map(|word| {
        was_at(word.as_ref())
            .map_or_else(|| Ok::<_, Error>(Project::open(project)?.find_film(Some(word))?.id), Ok)
    });
    let replaced = replaced.transpose()?;
    let own = Vec::from_iter(known.iter().map(|film| &film.film.path).cloned());
    let mut notes = Vec::new();
    let mut inputs = inputs::videos(request.videos.as_ref().unwrap_or(&own), &mut notes);
    if inputs.len() != 1 && (request.right.is_some() || request.boxes.is_some() || replaced.is_some()) {
        return Err(Error::Invalid("--right, --boxes and --replaces go with one video at a time".into()));
    }
    let mut batch = ScanRun { project, home, db, request, scanner: None, observer, outcomes: Vec::new() };
    batch.note(notes)?;

    let order: HashMap<_, _> = inputs.iter().map(|input| input.path.clone()).zip(0..).collect();
    let mut portraits = None;
    // Of files with one fingerprint, each waits until those before it are scanned: it may be a copy.
    while !inputs.is_empty() {
        let (mut tasks, mut fingerprints) = (Vec::new(), HashSet::new());
        for mut input in std::mem::take(&mut inputs) {
            let earlier = replaced.or_else(|| was_at(&input.path));
            match input.error.take().map_or_else(|| batch.plan(&input, earlier), Err) {
                Ok(Some(task)) if fingerprints.insert(task.file.fingerprint.clone()) => tasks.push(task),
                Ok(Some(_)) => inputs.push(input),
                Ok(None) => {}
                Err(error) => batch.conclude(&input.path, Err(error))?,
            }
        }
        let (mut tasks, jobs) = batch.probe(tasks)?;
        // Bad portraits are told of now, not after an hour.
        if let (Some(folder), None) = (&request.portraits, &portraits)
            && (!jobs.is_empty() || batch.any_succeeded())
        {
            let read = Portraits::read(folder, &*batch.scanner()?)?;
            batch.note(&portraits.insert(read).notes)?;
        }
        match cluster {
            _ if jobs.is_empty() => {}
            Some(cluster) => batch.scan_on(cluster, &mut tasks, &jobs)?,
            None => batch.scan_here(&mut tasks, &jobs)?,
        }
    }
    batch.outcomes.sort_by_key(|outcome| order[&outcome.path]);
    if !batch.any_succeeded() {
        return Ok(Scanned { outcomes: batch.outcomes, advice: None });
    }

    let scanner = batch.scanner()?;
    let undescribed = batch.write(|db, _| {
        // An engine that was asked for holds from now on, even if every film had it already.
        engine::remember(db, &request.settings, scanner.settings())?;
        store::samples::any_undescribed(db, &scanner.space())
    })?;
    if undescribed || portraits.is_some() {
        let mut project = Project::open(project)?;
        let notes = project.describe_samples(&scanner)?;
        portraits.map(|portraits| project.store_portraits(&portraits)).transpose()?;
        batch.note(notes)?;
    }
    // A new project has only just tried for the models.
    let advice =
        batch.db.as_ref().map(|db| engine::advice(db, project, scanner.settings(), !known.is_empty()));
    let advice = match scanner.people() {
        People::Unavailable(why) if request.boxes.is_none() => Some(why.clone()),
        _ => advice.transpose()?.flatten(),
    };
    Ok(Scanned { outcomes: batch.outcomes, advice })
}
