//! One film's scan, done here or on another machine.

use std::ops::ControlFlow;

use castlist_vision::{Event, Film, GivenBox, Resume, Scanner, Segment, Settings};
use serde::{Deserialize, Serialize};

use crate::store::{from_json, to_json};
use crate::{Error, Result};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Job {
    pub film: Film,
    pub settings: Settings,
    pub boxes: Option<Vec<GivenBox>>,
    pub resume: Resume,
}

/// Machines that run [`run_job`], and that see the films and models under the same paths as this one.
pub trait Cluster: Sync {
    /// Runs the jobs. As each ends, gives `wait` its index and its result or why it failed; in between, gives
    /// it `None` about once a second. Returns early when `wait` breaks.
    fn run(
        &self,
        jobs: Vec<String>,
        wait: &mut dyn FnMut(Option<JobResult>) -> ControlFlow<()>,
    ) -> Result<()>;
}

pub type JobResult = (usize, Result<Vec<u8>, String>);

/// What a worker sends back. A film that fails half-way still has its first segments.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Harvest {
    pub segments: Vec<Segment>,
    pub failure: Option<String>,
}

impl Job {
    pub fn run(&self, scanner: &Scanner, on_event: &mut dyn FnMut(Event) -> ControlFlow<()>) -> Result<()> {
        Ok(scanner.scan(&self.film, self.resume, self.boxes.as_deref(), on_event)?)
    }

    pub fn pack(&self, space: &str) -> Result<String> {
        to_json(&(VERSION, space, to_json(self)?))
    }
}

impl Harvest {
    pub fn unpack(result: Result<Vec<u8>, String>) -> Self {
        let read = |bytes: Vec<u8>| postcard::from_bytes(&bytes).map_err(|error| error.to_string());
        result.and_then(read).unwrap_or_else(|why| Self { segments: Vec::new(), failure: Some(why) })
    }
}

/// A worker's part: scans the film of a job that a [`Cluster`] was given. It never touches the project.
pub fn run_job(job: &str) -> Result<Vec<u8>> {
    let (version, space, job): (String, String, String) = from_json(job)?;
    if version != VERSION {
        return Err(Error::Invalid(format!("a worker has castlist {VERSION}, but the driver has {version}")));
    }
    let job: Job = from_json(&job)?;
    let scanner = Scanner::new(&job.settings)?;
    if scanner.space() != space {
        return Err(Error::Invalid("a worker has other models than the driver".into()));
    }
    let mut harvest = Harvest::default();
    let done = job.run(&scanner, &mut |event| {
        if let Event::Segment(segment) = event {
            harvest.segments.push(segment);
        }
        ControlFlow::Continue(())
    });
    harvest.failure = done.err().map(|error| error.to_string());
    postcard::to_stdvec(&harvest).map_err(|error| Error::Invalid(error.to_string()))
}
