//! A scan with Python's progress callback, signals and Dask.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use castlist_project::{Cluster, Error, JobResult, Report, ScanOptions, Scanned};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use super::errors::{Raised, Result};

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
    pub fn at(address: String) -> Box<dyn Cluster> {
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

impl Cluster for Dask {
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

/// Scans without the interpreter lock, and also returns what the user should be told.
pub fn scan(
    py: Python<'_>,
    project: &Path,
    videos: &[PathBuf],
    options: &ScanOptions,
    cluster: Option<Dask>,
    progress: Option<Py<PyAny>>,
) -> Result<(Scanned, Vec<String>)> {
    let (mut notes, mut raised) = (Vec::new(), None);
    let scanned = py.detach(|| {
        castlist_project::scan(
            project,
            videos,
            options,
            cluster.as_ref().map(|dask| dask as _),
            &mut |report| {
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
            },
        )
    });
    if let Some(raised) = raised.or_else(|| cluster?.raised.into_inner().ok()?) {
        return Err(Raised(raised));
    }
    // Ctrl-C also reaches FFmpeg, whose end may be noticed first.
    py.check_signals()?;
    let scanned = scanned?;
    notes.extend(scanned.advice.map(String::from));
    Ok((scanned, notes))
}

/// Scans one film on a worker of a cluster.
#[pyfunction]
pub fn run_job(py: Python<'_>, job: &str) -> Result<Vec<u8>> {
    Ok(py.detach(|| castlist_project::run_job(job))?)
}
