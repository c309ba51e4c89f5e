//! A scan with Python's progress callback, signals and Dask.

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use castlist_project::Error;
use castlist_scan::{ComputeCluster, JobResult, Report, ScanRequest, Scanned, Status};
use clap::{Args, FromArgMatches};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString};

use super::convert::{Columns, Several, Video, warn};
use super::errors::{InputError, Raised, Result, exception};

/// Whatever `castlist._cluster` can connect to.
pub struct Dask {
    cluster: Py<PyAny>,
    /// The exception that ended the jobs, which may be a KeyboardInterrupt.
    raised: Mutex<Option<PyErr>>,
}

impl Dask {
    pub fn new(cluster: Py<PyAny>) -> Self {
        Self { cluster, raised: Mutex::default() }
    }

    /// For the command line.
    pub fn at(address: String) -> Box<dyn ComputeCluster> {
        Box::new(Self::new(Python::attach(|py| PyString::new(py, &address).into_any().unbind())))
    }

    fn drive(
        &self,
        jobs: Vec<String>,
        wait: &mut dyn FnMut(Option<JobResult>) -> ControlFlow<()>,
    ) -> PyResult<()> {
        let results = Python::attach(|py| {
            py.import("castlist._cluster")?.call_method1("run_jobs", (&self.cluster, jobs)).map(Bound::unbind)
        })?;
        let next =
            |py: Python<'_>| {
                let Some(item) = results.bind(py).try_iter()?.next() else { return Ok(None) };
                let item: Option<(usize, Option<Bound<PyBytes>>, String)> = item?.extract()?;
                PyResult::Ok(Some(item.map(|(job, result, why)| {
                    (job, result.map(|bytes| bytes.as_bytes().to_vec()).ok_or(why))
                })))
            };
        while let Some(result) = Python::attach(next)? {
            if wait(result).is_break() {
                return Python::attach(|py| results.call_method0(py, "close").map(drop));
            }
        }
        Ok(())
    }
}

impl ComputeCluster for Dask {
    fn run(
        &self,
        jobs: Vec<String>,
        wait: &mut dyn FnMut(Option<JobResult>) -> ControlFlow<()>,
    ) -> castlist_project::Result<()> {
        self.drive(jobs, wait).map_err(|raised| {
            let error = Error::Cluster(Python::attach(|py| raised.value(py).to_string()));
            self.raised.lock().map(|mut kept| *kept = Some(raised)).ok();
            error
        })
    }
}

/// Reads keyword arguments as the command reads its options: `min_face=0.1` is `--min-face=0.1`.
fn request(options: Option<&Bound<'_, PyDict>>) -> PyResult<ScanRequest> {
    let (command, mut words) =
        (ScanRequest::augment_args(clap::Command::new("scan").no_binary_name(true)), Vec::new());
    for (key, value) in options.into_iter().flat_map(|options| options.iter()) {
        let long = key.to_string().replace('_', "-");
        let unknown = || PyTypeError::new_err(format!("scan() got an unexpected keyword argument '{key}'"));
        let option =
            command.get_arguments().find(|option| option.get_long() == Some(&long)).ok_or_else(unknown)?;
        let mut word = OsString::from(format!("--{long}"));
        if !option.get_action().takes_values() {
            words.extend(value.is_truthy()?.then_some(word));
        } else if !value.is_none() {
            word.push("=");
            word.push(match long.as_str() {
                "replaces" => value.extract::<Video>()?.text().into(),
                _ => value
                    .extract::<PathBuf>()
                    .or_else(|_| value.extract::<f64>().map(|number| number.to_string().into()))?,
            });
            words.push(word);
        }
    }
    let parsed =
        command.try_get_matches_from(words).and_then(|matches| ScanRequest::from_arg_matches(&matches));
    parsed.map_err(|error| {
        let message = error.to_string();
        InputError::new_err(
            message.lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned(),
        )
    })
}

/// `Project.scan`
pub fn run(
    py: Python<'_>,
    project: &Path,
    videos: Option<Several<PathBuf>>,
    cluster: Option<Py<PyAny>>,
    progress: Option<Py<PyAny>>,
    keep_going: bool,
    options: Option<&Bound<'_, PyDict>>,
) -> Result<Columns> {
    let request = ScanRequest { videos: videos.map(Several::into_vec), ..request(options)? };
    let (scanned, notes) = scan(py, project, &request, cluster.map(Dask::new), progress)?;
    warn(py, notes)?;
    for outcome in scanned.outcomes.iter().filter(|_| !keep_going) {
        if let Status::Failed(error) = &outcome.status {
            return Err(Raised(exception(error)));
        }
    }
    Columns::of(py, &scanned.sheet()?)
}

/// Scans without the interpreter lock, and also returns what the user should be told.
fn scan(
    py: Python<'_>,
    project: &Path,
    request: &ScanRequest,
    cluster: Option<Dask>,
    progress: Option<Py<PyAny>>,
) -> Result<(Scanned, Vec<String>)> {
    let (mut notes, mut raised) = (Vec::new(), None);
    let scanned = py.detach(|| {
        castlist_scan::scan(project, request, cluster.as_ref().map(|dask| dask as _), &mut |report| {
            let called = Python::attach(|py| {
                match (report, &progress) {
                    (Report::Note(note), _) => notes.push(note.to_owned()),
                    (Report::Finished(outcome), _) => notes.extend(outcome.damage()),
                    (Report::Progress { done, total, .. }, Some(progress)) => {
                        drop(progress.call1(py, (done, total))?)
                    }
                    (Report::Progress { .. }, None) => {}
                }
                py.check_signals()
            });
            raised = called.err();
            if raised.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    });
    if let Some(raised) = raised.or_else(|| cluster?.raised.into_inner().ok()?) {
        return Err(Raised(raised));
    }
    // Ctrl-C also reaches FFmpeg, whose end may be noticed first.
    py.check_signals()?;
    let scanned = scanned?;
    notes.extend(scanned.advice.clone());
    Ok((scanned, notes))
}

/// Scans one film on a worker of a cluster.
#[pyfunction]
pub fn run_job(py: Python<'_>, job: &str) -> Result<Vec<u8>> {
    Ok(py.detach(|| castlist_scan::run_job(job))?)
}
