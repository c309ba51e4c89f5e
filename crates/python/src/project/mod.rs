//! `castlist.Project`

mod convert;
mod embeddings;
mod errors;
mod handle;
mod keywords;
mod scan;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use castlist_audit::Audit;
use castlist_export::Format;
use castlist_graph::interrupt;
use castlist_import::{LabelTable, OtherProject, Said};
use castlist_project::{Bridging, Edit, Sheet, Spot, Step};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use self::convert::{Columns, Place, Several, Video, When, parsed, spot, warn};
use self::errors::{InputError, Raised, Result};
use self::handle::Handle;
use self::keywords::Keywords;
pub use self::scan::Dask;

type Core = castlist_project::Project;

/// A project file: films, answers, and the names that follow from them.
///
/// A file that does not exist is made by the first scan or import, and with `create=False` is an error.
/// Every edit is on disk when it returns, and every call sees what other programs have written.
/// Tables are dicts of columns, which `pandas.DataFrame` takes.
/// Times are seconds from a film's first frame, and x and y are fractions of the picture from its top left.
#[pyclass(frozen, module = "castlist")]
struct Project {
    /// The file's absolute path.
    #[pyo3(get)]
    path: PathBuf,
    core: Mutex<Handle>,
}

fn description(step: Option<Step>) -> Option<String> {
    step.map(|step| step.description)
}

fn bridging(gap: Option<f64>, min_length: Option<f64>) -> Bridging {
    let usual = Bridging::default();
    Bridging { gap: gap.unwrap_or(usual.gap), min_length: min_length.unwrap_or(usual.min_length) }
}

impl Project {
    /// Does `work` on the project as it is now, without the interpreter lock, and stops it at Ctrl-C.
    fn with<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut Core) -> Result<T> + Send) -> Result<T> {
        self.access(py, false, work)
    }

    /// As [`Self::with`]. If it `creates` the file, a project without films can keep what `work` writes.
    fn access<T: Send>(
        &self,
        py: Python<'_>,
        creates: bool,
        work: impl FnOnce(&mut Core) -> Result<T> + Send,
    ) -> Result<T> {
        let mut signal = None;
        let done = py.detach(|| {
            let should_stop = || {
                signal = Python::attach(|py| py.check_signals()).err();
                signal.is_some()
            };
            interrupt::run(0, should_stop, || {
                let mut core = self.core.lock().unwrap_or_else(PoisonError::into_inner);
                Ok(core.with(&self.path, creates, work))
            })
        });
        if let Some(signal) = signal {
            return Err(Raised(signal));
        }
        done.map_err(castlist_project::Error::from)?
    }

    fn sheet(
        &self,
        py: Python<'_>,
        sheet: impl FnOnce(&Core) -> castlist_project::Result<Sheet> + Send,
    ) -> Result<Columns> {
        Columns::of(py, &self.with(py, |core| Ok(sheet(core)?))?)
    }

    fn export_table(
        &self,
        py: Python<'_>,
        format: Format,
        options: Option<&Bound<'_, PyDict>>,
    ) -> Result<Columns> {
        let keywords = Keywords::read(options)?;
        let (table, mut failure) = (Columns::empty(py), None);
        // In parts, so that a film's faces are never in memory twice.
        let mut take = |part| {
            if failure.is_none() {
                failure = Python::attach(|py| table.extend(py, &part)).err();
            }
        };
        self.with(py, |core| Ok(castlist_export::table(core, format, &keywords.resolve(core)?, &mut take)?))?;
        failure.map_or(Ok(table), |failure| Err(failure.into()))
    }

    fn edit(
        &self,
        py: Python<'_>,
        edit: impl FnOnce(&Core) -> castlist_project::Result<Edit> + Send,
    ) -> Result<()> {
        self.with(py, |core| Ok(core.apply(&edit(core)?).map(drop)?))
    }

    fn say(&self, py: Python<'_>, spot: Spot, said: Said) -> Result<()> {
        // That one answer replaces another is what its caller asked for, so there is no warning.
        self.with(py, |core| Ok(LabelTable::one(spot, said).apply(core, false).map(drop)?))
    }
}

#[pymethods]
#[allow(clippy::too_many_arguments)]
impl Project {
    #[new]
    #[pyo3(signature = (path, *, create = true))]
    fn new(py: Python<'_>, path: PathBuf, create: bool) -> Result<Self> {
        let path = std::path::absolute(path).map_err(PyErr::from)?;
        Ok(Self { core: Mutex::new(py.detach(|| Handle::new(&path, create))?), path })
    }

    /// Lets go of the file. There is nothing to save.
    fn close(&self, py: Python<'_>) {
        py.detach(|| *self.core.lock().unwrap_or_else(PoisonError::into_inner) = Handle::Closed);
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*_details))]
    fn __exit__(&self, py: Python<'_>, _details: &Bound<'_, pyo3::types::PyTuple>) {
        self.close(py);
    }

    fn __repr__(&self) -> String {
        format!("castlist.Project({:?})", self.path)
    }

    fn __getnewargs__(&self) -> (PathBuf,) {
        (self.path.clone(),)
    }

    /// Scans videos, and folders of them, and returns a row for each. The options are those of `castlist scan`.
    ///
    /// Without `videos` it scans the project's own films.
    /// A film that fails does not stop the others; its error is raised at the end, unless `keep_going` is true.
    /// `progress` is called with the seconds of film done and to do in all. `cluster` is "local", a Dask
    /// scheduler's address, a cluster or a client. After Ctrl-C the next scan goes on where this one stopped.
    #[pyo3(signature = (videos = None, *, cluster = None, progress = None, keep_going = false, **options))]
    fn scan(
        &self,
        py: Python<'_>,
        videos: Option<Several<PathBuf>>,
        cluster: Option<Py<PyAny>>,
        progress: Option<Py<PyAny>>,
        keep_going: bool,
        options: Option<&Bound<'_, PyDict>>,
    ) -> Result<Columns> {
        self.with(py, |_| Ok(()))?;
        scan::run(py, &self.path, videos, cluster, progress, keep_going, options)
    }

    /// Says that the face at `time` is `name`. `x` and `y` are a point in it, needed where there are several.
    #[pyo3(signature = (name, time, x = None, y = None, *, video = None))]
    fn answer(
        &self,
        py: Python<'_>,
        name: String,
        time: When,
        x: Option<f32>,
        y: Option<f32>,
        video: Option<Video>,
    ) -> Result<()> {
        self.say(py, spot(time, x, y, video)?, Said::Is(name))
    }

    /// Says that the face at `time` is not `name`.
    #[pyo3(signature = (name, time, x = None, y = None, *, video = None))]
    fn reject(
        &self,
        py: Python<'_>,
        name: String,
        time: When,
        x: Option<f32>,
        y: Option<f32>,
        video: Option<Video>,
    ) -> Result<()> {
        self.say(py, spot(time, x, y, video)?, Said::IsNot(name))
    }

    /// Says that the face at `time` does not matter.
    #[pyo3(signature = (time, x = None, y = None, *, video = None))]
    fn ignore(
        &self,
        py: Python<'_>,
        time: When,
        x: Option<f32>,
        y: Option<f32>,
        video: Option<Video>,
    ) -> Result<()> {
        self.say(py, spot(time, x, y, video)?, Said::Ignore)
    }

    /// Applies a table of `[video,] time, [x, y,] name [, answer]` as one edit, and returns how many rows it used.
    ///
    /// `table` is a CSV or .xlsx file's path, a DataFrame or a dict of columns, such as that of `answers`.
    /// Rows without a name are passed over. One that meets no face fails them all, unless `skip_missed`.
    #[pyo3(signature = (table, *, skip_missed = false))]
    fn label(&self, table: &Bound<'_, PyAny>, skip_missed: bool) -> Result<usize> {
        let labels = convert::labels(table)?;
        let done = self.with(table.py(), |core| Ok(labels.apply(core, skip_missed)?))?;
        warn(table.py(), done.notes)?;
        Ok(done.applied)
    }

    /// Names people from a folder with NAME.jpg, or NAME/*.jpg, for each.
    #[pyo3(signature = (folder, *, models = None))]
    fn add_portraits(&self, py: Python<'_>, folder: PathBuf, models: Option<PathBuf>) -> Result<()> {
        let (_, notes) = self.with(py, |core| Ok(core.add_portraits(&folder, models)?))?;
        Ok(warn(py, notes)?)
    }

    /// One row for each portrait.
    fn portraits(&self, py: Python<'_>) -> Result<Columns> {
        self.sheet(py, Core::portrait_sheet)
    }

    /// Removes a portrait, given by its photograph or its number, or all of a person's, given by their name.
    fn remove_portraits(&self, py: Python<'_>, which: Video) -> Result<()> {
        let which = match which {
            Video::Number(number) => number.to_string().into(),
            Video::Name(path) => path,
        };
        self.with(py, |core| Ok(core.remove_portraits(&which).map(drop)?))
    }

    /// Says that two faces, each `(time, x, y)` or `(video, time, x, y)`, are one person, even in one frame.
    fn same(&self, py: Python<'_>, first: Place, second: Place) -> Result<()> {
        let (first, second) = (first.spot()?, second.spot()?);
        self.edit(py, |core| core.pair_edit(&first, &second, true))
    }

    /// Says that two faces, given as for `same`, are different people.
    fn different(&self, py: Python<'_>, first: Place, second: Place) -> Result<()> {
        let (first, second) = (first.spot()?, second.spot()?);
        self.edit(py, |core| core.pair_edit(&first, &second, false))
    }

    /// Says that from `time` on, this face's track follows someone else.
    #[pyo3(signature = (time, x = None, y = None, *, video = None))]
    fn split(
        &self,
        py: Python<'_>,
        time: When,
        x: Option<f32>,
        y: Option<f32>,
        video: Option<Video>,
    ) -> Result<()> {
        let spot = spot(time, x, y, video)?;
        self.edit(py, |core| core.split_edit(&spot))
    }

    /// Changes a name. Raises `NameTakenError` if someone else has the new one.
    fn rename(&self, py: Python<'_>, name: &str, new_name: String) -> Result<()> {
        self.edit(py, |core| Ok(Edit::Rename { person: core.person_named(name)?.id, name: new_name }))
    }

    /// Makes two people one, with the name `into`.
    fn merge(&self, py: Python<'_>, name: &str, into: &str) -> Result<()> {
        self.edit(py, |core| {
            Ok(Edit::Merge { from: core.person_named(name)?.id, into: core.person_named(into)?.id })
        })
    }

    /// Sets a person's note, identifier or attributes, which exports keep. None removes an attribute.
    #[pyo3(signature = (name, *, note = None, identifier = None, attributes = None))]
    fn describe(
        &self,
        py: Python<'_>,
        name: &str,
        note: Option<String>,
        identifier: Option<String>,
        attributes: Option<BTreeMap<String, Bound<'_, PyAny>>>,
    ) -> Result<()> {
        let own = [("note", note), ("identifier", identifier)].into_iter();
        let mut details: Vec<_> = own.filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
        details.extend(attributes.into_iter().flatten().map(|(key, value)| (key, convert::cell(&value))));
        self.edit(py, |core| Ok(Edit::SetDetails { person: core.person_named(name)?.id, details }))
    }

    /// Imports a cast list: a file with one name a line, or a table as for `label`, whose other columns become
    /// attributes. A corrected list corrects what the earlier one said.
    fn import_cast(&self, path: &Bound<'_, PyAny>) -> Result<()> {
        let list = convert::cast_list(path)?;
        Ok(warn(path.py(), self.access(path.py(), true, |core| Ok(list.apply(core)?))?.notes)?)
    }

    /// Brings in another project's people, with faces to name them by, and its answers for the films that both
    /// have. It is one edit. An answer that disagrees replaces nothing, and `conflicts` lists it.
    #[pyo3(signature = (path, *, models = None))]
    fn import_project(&self, py: Python<'_>, path: PathBuf, models: Option<PathBuf>) -> Result<()> {
        let other = py.detach(|| OtherProject::open(&path))?;
        Ok(warn(py, self.access(py, true, move |core| Ok(other.apply(core, models)?))?.notes)?)
    }

    /// Draws so many more random `frames` for the audit, and returns all that have been drawn, in random order.
    #[pyo3(signature = (frames = 0, *, video = None, seed = None))]
    fn audit_frames(
        &self,
        py: Python<'_>,
        frames: usize,
        video: Option<Video>,
        seed: Option<u64>,
    ) -> Result<Columns> {
        let sheet = self.with(py, |core| {
            if frames > 0 {
                let film = video.map(|video| video.film(core)).transpose()?;
                castlist_audit::draw(core, frames, film, seed)?;
            }
            Ok(Audit::of(core)?.frame_sheet()?)
        })?;
        Columns::of(py, &sheet)
    }

    /// Says that these people, and no others of the cast, are visible in a frame of `audit_frames`.
    #[pyo3(signature = (names, time, *, video = None))]
    fn check_frame(
        &self,
        py: Python<'_>,
        names: Several<String>,
        time: When,
        video: Option<Video>,
    ) -> Result<()> {
        let spot = spot(time, None, None, video)?;
        self.with(py, |core| {
            let film = core.find_film(spot.video.as_deref())?;
            let (film, time) = (film.id, film.seconds(spot.time)?);
            Ok(castlist_audit::confirm(core, film, time, &names.into_vec()).map(drop)?)
        })
    }

    /// Screen time as the checked frames correct it, with a 95% interval from `low` to `high`.
    fn audit(&self, py: Python<'_>) -> Result<Columns> {
        self.sheet(py, |core| Audit::of(core)?.estimate_sheet())
    }

    /// Every described face as arrays for the estimators: a `castlist.embeddings.Embeddings`.
    fn embeddings<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        Ok(self.with(py, |core| embeddings::Embeddings::of(core))?.into_python(py)?)
    }

    /// Takes back the last edit and says what it was, or returns None if there is none.
    fn undo(&self, py: Python<'_>) -> Result<Option<String>> {
        self.with(py, |core| Ok(description(core.undo()?)))
    }

    /// Makes an undone edit again and says what it was, or returns None if there is none.
    fn redo(&self, py: Python<'_>) -> Result<Option<String>> {
        self.with(py, |core| Ok(description(core.redo()?)))
    }

    /// The naming method, such as "auto" or "cmlpp-clp:k=7". Setting it is an edit.
    #[getter]
    fn method(&self, py: Python<'_>) -> Result<String> {
        self.with(py, |core| Ok(core.method()?.to_string()))
    }

    #[setter]
    fn set_method(&self, py: Python<'_>, method: &str) -> PyResult<()> {
        let method = parsed(method)?;
        Ok(self.access(py, true, |core| Ok(core.set_method(&method).map(drop)?))?)
    }

    /// Removes a person's faces, portraits and answers, and the undo history, for good.
    fn forget_person(&self, py: Python<'_>, name: &str) -> Result<()> {
        self.with(py, |core| Ok(core.forget_person(core.person_to_forget(name)?.id).map(drop)?))
    }

    /// Removes a film's faces and answers, and the undo history, for good. The video file stays.
    fn forget_film(&self, py: Python<'_>, video: Video) -> Result<()> {
        self.with(py, |core| Ok(core.forget_film(video.film(core)?).map(drop)?))
    }

    /// The faces whose names would help most. With `name` filled in, the table can be given to `label`.
    #[pyo3(signature = (count = 10))]
    fn suggest(&self, py: Python<'_>, count: usize) -> Result<Columns> {
        self.sheet(py, |core| core.question_sheet(count))
    }

    /// People, and groups without a name, by screen time.
    fn cast(&self, py: Python<'_>) -> Result<Columns> {
        let (sheet, notes) = self.with(py, |core| {
            Ok((core.cast_sheet(&core.cast()?, usize::MAX)?, core.names()?.notes.clone()))
        })?;
        warn(py, notes)?;
        Columns::of(py, &sheet)
    }

    /// One row for each track, with its name and confidence.
    fn tracks(&self, py: Python<'_>) -> Result<Columns> {
        self.sheet(py, Core::track_sheet)
    }

    /// One row for each film.
    fn films(&self, py: Python<'_>) -> Result<Columns> {
        self.sheet(py, Core::film_sheet)
    }

    /// The answers in force, or with `lost` only those that meet no face in the present scan.
    #[pyo3(signature = (*, lost = false))]
    fn answers(&self, py: Python<'_>, lost: bool) -> Result<Columns> {
        self.sheet(py, |core| core.answer_sheet(lost))
    }

    /// The answers that cannot all be true.
    fn conflicts(&self, py: Python<'_>) -> Result<Columns> {
        self.sheet(py, Core::conflict_sheet)
    }

    /// The edits, newest first.
    fn history(&self, py: Python<'_>) -> Result<Columns> {
        self.sheet(py, Core::history_sheet)
    }

    /// One row for each face in each frame. This table and the next five take the keywords of `export`.
    #[pyo3(signature = (**options))]
    fn faces(&self, py: Python<'_>, options: Option<&Bound<'_, PyDict>>) -> Result<Columns> {
        self.export_table(py, Format::Faces, options)
    }

    /// One row for each person in each frame, with a box round all that is visible of them.
    #[pyo3(signature = (**options))]
    fn people_boxes(&self, py: Python<'_>, options: Option<&Bound<'_, PyDict>>) -> Result<Columns> {
        self.export_table(py, Format::People, options)
    }

    /// The shots with their people and scale; `with_people`, `without` and `scale` search them.
    #[pyo3(signature = (**options))]
    fn shots(&self, py: Python<'_>, options: Option<&Bound<'_, PyDict>>) -> Result<Columns> {
        self.export_table(py, Format::Shots, options)
    }

    /// When each person is on screen, bridging absences up to `gap` seconds.
    #[pyo3(signature = (**options))]
    fn appearances(&self, py: Python<'_>, options: Option<&Bound<'_, PyDict>>) -> Result<Columns> {
        self.export_table(py, Format::Appearances, options)
    }

    /// Screen time by person and film, or `by` an attribute.
    #[pyo3(signature = (**options))]
    fn screen_time(&self, py: Python<'_>, options: Option<&Bound<'_, PyDict>>) -> Result<Columns> {
        self.export_table(py, Format::ScreenTime, options)
    }

    /// Who shares the screen with whom, and for how long.
    #[pyo3(signature = (**options))]
    fn together(&self, py: Python<'_>, options: Option<&Bound<'_, PyDict>>) -> Result<Columns> {
        self.export_table(py, Format::Together, options)
    }

    /// The appearances that match a photograph of one face.
    #[pyo3(signature = (photo, *, gap = None, min_length = None, models = None))]
    fn find(
        &self,
        py: Python<'_>,
        photo: PathBuf,
        gap: Option<f64>,
        min_length: Option<f64>,
        models: Option<PathBuf>,
    ) -> Result<Columns> {
        let (sheet, notes) = self.with(py, |core| {
            let found = core.find(&photo, models, bridging(gap, min_length))?;
            Ok((core.match_sheet(&found.matches)?, found.notes))
        })?;
        warn(py, notes)?;
        Columns::of(py, &sheet)
    }

    /// Writes any format of `castlist export`, by default the one that the name implies, and returns the paths.
    ///
    /// The keywords are the command's options: `video`, `people`, `with_people`, `without`, `scale`, `faces_only`,
    /// `gap`, `min_length`, `start_timecode`, `timecode`, `every`, `by`, `handles`, `keep`, `models` and `force`.
    #[pyo3(signature = (output, format = None, **options))]
    fn export(
        &self,
        py: Python<'_>,
        output: PathBuf,
        format: Option<&str>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> Result<Vec<PathBuf>> {
        let unclear =
            || InputError::new_err(format!("the name {} does not tell the format", output.display()));
        let format = format.map_or_else(|| Format::for_path(&output).ok_or_else(unclear), parsed)?;
        let keywords = Keywords::read(options)?;
        let exported = self.with(py, |core| {
            let options = keywords.resolve(core)?;
            let mut go_on = |_| interrupt::check().map_or(ControlFlow::Break(()), ControlFlow::Continue);
            Ok(castlist_export::export_with_progress(core, format, &options, &output, &mut go_on)?)
        })?;
        warn(py, exported.warnings)?;
        Ok(exported.paths)
    }
}

/// Says where ONNX Runtime's shared library is.
#[pyfunction]
fn use_onnx_runtime(library: PathBuf) {
    castlist_vision::use_onnx_runtime(library);
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Project>()?;
    module.add_function(wrap_pyfunction!(scan::run_job, module)?)?;
    module.add_function(wrap_pyfunction!(use_onnx_runtime, module)?)
}
