//! The keywords that `Project.export` and the tables share.

use castlist_export::{Options, ShotFilter};
use castlist_project::{PersonId, Project};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::convert::{Several, Video, parsed};
use super::errors::Result;

/// The options, with those that need a project to mean anything still as words.
#[derive(Default)]
pub struct Keywords {
    video: Option<Video>,
    people: Vec<String>,
    with_people: Vec<String>,
    without: Vec<String>,
    keep: Vec<String>,
    options: Options,
}

impl Keywords {
    /// None leaves a keyword at its default.
    pub fn read(given: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let mut all = Self::default();
        for (key, value) in
            given.into_iter().flat_map(|given| given.iter()).filter(|(_, value)| !value.is_none())
        {
            let (words, options) =
                (|| value.extract::<Several<String>>().map(Several::into_vec), &mut all.options);
            match key.to_string().as_str() {
                "video" => all.video = Some(value.extract()?),
                "people" => all.people = words()?,
                "with_people" => all.with_people = words()?,
                "without" => all.without = words()?,
                "keep" => all.keep = words()?,
                "scale" => {
                    options.shots.scales =
                        words()?.iter().map(|word| parsed(word)).collect::<PyResult<_>>()?
                }
                "faces_only" => options.faces_only = value.extract()?,
                "gap" => options.bridging.gap = value.extract()?,
                "min_length" => options.bridging.min_length = value.extract()?,
                "start_timecode" => options.start_timecode = Some(parsed(&value.extract::<String>()?)?),
                "timecode" => options.timecode = value.extract()?,
                "every" => options.every = value.extract()?,
                "by" => options.by = Some(value.extract()?),
                "handles" => options.handles = value.extract()?,
                "models" => options.models = Some(value.extract()?),
                "force" => options.force = value.extract()?,
                other => {
                    return Err(PyTypeError::new_err(format!(
                        "got an unexpected keyword argument '{other}'"
                    )));
                }
            }
        }
        Ok(all)
    }

    pub fn resolve(self, project: &Project) -> Result<Options> {
        let ids = |names: &[String]| -> Result<Vec<PersonId>> {
            names.iter().map(|name| Ok(project.person_named(name)?.id)).collect()
        };
        let shots = ShotFilter {
            with: ids(&self.with_people)?,
            without: ids(&self.without)?,
            ..self.options.shots.clone()
        };
        let film = self.video.map(|video| video.film(project)).transpose()?;
        Ok(Options { film, people: ids(&self.people)?, keep: ids(&self.keep)?, shots, ..self.options })
    }
}
