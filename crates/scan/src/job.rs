//! One film's scan, done here or on another machine.

use std::ops::ControlFlow;

use castlist_vision::{Event, Film, GivenBox, People, Resume, Scanner, Segment, Settings};
use serde::{Deserialize, Serialize};

use castlist_project::{Error, Result};
use castlist_store::files;
use castlist_store::{from_json, to_json};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    pub film: Film,
    pub settings: Settings,
    pub boxes: Option<Vec<GivenBox>>,
    pub resume: Resume,
}

/// Machines that run [`run_job`], and that see the films and models under the same paths as this one.
pub trait ComputeCluster: Sync {
    /// Runs the jobs. As each ends, gives `wait` its index and its result or why it failed; in between, gives
    /// it `None` about once a second. Returns early when `wait` breaks.
    fn run(
        &self,
        jobs: Vec<String>,
        wait: &mut dyn FnMut(Option<JobResult>) -> ControlFlow<()>,
    ) -> Result<()>;
}

pub type JobResult = (usize, Result<Vec<u8>, String>);

/// What a worker sends back: the segments, and the file's digest or why the film failed after them.
type JobOutput = (Vec<Segment>, Result<String, String>);

/// Names the model with which the scanner finds people, if it does.
pub(crate) fn person_detector(scanner: &Scanner) -> Option<String> {
    if let People::Sought { detector } = scanner.people() { Some(detector.clone()) } else { None }
}

impl Job {
    /// Seconds of film that are left to scan.
    pub fn seconds(&self) -> f64 {
        (self.film.duration - self.resume.time).max(0.0)
    }

    /// Returns the digest of the film's file.
    pub fn run(&self, scanner: &Scanner, on: &mut dyn FnMut(Event) -> ControlFlow<()>) -> Result<String> {
        scanner.scan(&self.film, self.resume, self.boxes.as_deref(), on)?;
        files::digest(&self.film.path, || {
            on(Event::Progress(0.0)).continue_value().ok_or(castlist_vision::Error::Stopped.into())
        })
    }

    pub fn pack(&self, driver: &Scanner) -> Result<String> {
        to_json(&(VERSION, to_json(&(driver.space(), person_detector(driver)))?, to_json(self)?))
    }
}

pub(crate) fn unpack(result: Result<Vec<u8>, String>) -> JobOutput {
    let read = |bytes: Vec<u8>| postcard::from_bytes(&bytes).map_err(|error| error.to_string());
    result.and_then(read).unwrap_or_else(|why| (Vec::new(), Err(why)))
}

/// A worker's part: scans the film of a job that a [`ComputeCluster`] was given. It never touches the project.
pub fn run_job(job: &str) -> Result<Vec<u8>> {
    let (version, models, job): (String, String, String) = from_json(job)?;
    if version != VERSION {
        return Err(Error::Invalid(format!("a worker has castlist {VERSION}, but the driver has {version}")));
    }
    let job: Job = from_json(&job)?;
    let scanner = Scanner::new(&job.settings)?;
    if (scanner.space(), person_detector(&scanner)) != from_json(&models)? {
        return Err(Error::Invalid("a worker has other models than the driver".into()));
    }
    let mut segments = Vec::new();
    let digest = job.run(&scanner, &mut |event| {
        if let Event::Segment(segment) = event {
            segments.push(segment);
        }
        ControlFlow::Continue(())
    });
    let output: JobOutput = (segments, digest.map_err(|error| error.to_string()));
    postcard::to_stdvec(&output).map_err(|error| Error::Invalid(error.to_string()))
}
