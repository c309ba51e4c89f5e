//! `castlist.Project`

mod convert;
mod errors;
mod scan;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use castlist_export::{Format, Options};
use castlist_graph::interrupt;
use castlist_project::{
    Bridging, Edit, EngineOptions, Labels, Listed, Said, ScanOptions, Sheet, Status, Step,
};
use pyo3::prelude::*;

use self::convert::{Place, Several, Table, Video, When, parsed, spot, warn};
use self::errors::{InputError, Raised, Result, exception};
pub use self::scan::Dask;

type Core = castlist_project::Project;

/// A project file: films, answers, and the names that follow from them.
///
/// It is made if it does not exist, unless `create` is false. Every edit is on disk when it returns, and every
/// call sees what other programs have written. Tables are dicts of columns, which `pandas.DataFrame` takes.
/// Times are seconds from a film's first frame, and x and y are fractions of the picture from its top left.
#[pyclass(frozen, module = "castlist")]
struct Project {
    /// The file's absolute path.
    #[pyo3(get)]
    path: PathBuf,
    core: Mutex<Option<Core>>,
}

fn description(step: Option<Step>) -> Option<String> {
    step.map(|step| step.description)
}

fn bridging(gap: Option<f64>, min_length: Option<f64>) -> Bridging {
    let usual = Bridging::default();
    Bridging { gap: gap.unwrap_or(usual.gap), min_length: min_length.unwrap_or(usual.min_length) }
}

/// Which part of a project to export.
struct Selection {
    video: Option<Video>,
    people: Option<Several<String>>,
    options: Options,
}

impl Selection {
    fn resolve(self, core: &Core) -> Result<Options> {
        let film =
            self.video.map(|video| core.find_film(Some(&video.text())).map(|film| film.id)).transpose()?;
        let names = self.people.map_or_else(Vec::new, Several::into_vec);
        let people = names.iter().map(|name| Ok(core.person_named(name)?.id)).collect::<Result<_>>()?;
        Ok(Options { film, people, ..self.options })
    }
}

impl Project {
    /// Does `work` on the project as it is now, without the interpreter lock, and stops it at Ctrl-C.
    fn with<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut Core) -> Result<T> + Send) -> Result<T> {
        let mut signal = None;
        let done = py.detach(|| {
            let should_stop = || {
                signal = Python::attach(|py| py.check_signals()).err();
                signal.is_some()
            };
            interrupt::run(0, should_stop, || {
                let mut core = self.core.lock().unwrap_or_else(PoisonError::into_inner);
                Ok(core.as_mut().map(|core| core.refresh().map_err(Raised::from).and_then(|_| work(core))))
            })
        });
        if let Some(signal) = signal {
            return Err(Raised(signal));
        }
        done.map_err(castlist_project::Error::from)?
            .ok_or_else(|| InputError::new_err("the project is closed"))?
    }

    fn sheet(
        &self,
        py: Python<'_>,
        sheet: impl FnOnce(&Core) -> castlist_project::Result<Sheet> + Send,
    ) -> Result<Table> {
        Table::of(py, &self.with(py, |core| Ok(sheet(core)?))?)
    }

    fn export_table(&self, py: Python<'_>, format: Format, selection: Selection) -> Result<Table> {
        let (table, mut failure) = (Table::empty(py), None);
        // In parts, so that a film's faces are never in memory twice.
        let mut take = |part| {
            if failure.is_none() {
                failure = Python::attach(|py| table.extend(py, &part)).err();
            }
        };
        self.with(py, |core| {
            Ok(castlist_export::table(core, format, &selection.resolve(core)?, &mut take)?)
        })?;
        failure.map_or(Ok(table), |failure| Err(failure.into()))
    }

    fn edit(
        &self,
        py: Python<'_>,
        edit: impl FnOnce(&Core) -> castlist_project::Result<Edit> + Send,
    ) -> Result<()> {
        self.with(py, |core| Ok(core.apply(&edit(core)?).map(drop)?))
    }

    fn apply_labels(&self, py: Python<'_>, labels: Labels, skip_missed: bool) -> Result<usize> {
        let done = self.with(py, |core| Ok(core.label(&labels, skip_missed)?))?;
        // That one answer replaces another is what its caller asked for.
        warn(py, done.notes.iter().filter(|_| !labels.source.is_empty()))?;
        Ok(done.applied)
    }
}

#[pymethods]
#[allow(clippy::too_many_arguments)]
impl Project {
    #[new]
    #[pyo3(signature = (path, *, create = true))]
    fn new(py: Python<'_>, path: PathBuf, create: bool) -> Result<Self> {
        let core = py.detach(|| if create { Core::open_or_create(&path) } else { Core::open(&path) })?;
        Ok(Self { path: std::path::absolute(path).map_err(PyErr::from)?, core: Mutex::new(Some(core)) })
    }

    /// Lets go of the file. There is nothing to save.
    fn close(&self, py: Python<'_>) {
        py.detach(|| drop(self.core.lock().unwrap_or_else(PoisonError::into_inner).take()));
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
    /// A film that fails does not stop the others; its error is raised at the end, unless `keep_going` is true.
    /// `progress` is called with the seconds of film done and to do in all. `cluster` is "local", a Dask
    /// scheduler's address, a cluster or a client. After Ctrl-C the next scan goes on where this one stopped.
    #[pyo3(signature = (
        videos, *, portraits = None, stereo = None, right = None, boxes = None, engine = None, features = None,
        models = None, embedder = None, runtime = None, samples_per_second = None, min_face = None,
        stall_timeout = None, rescan = false, replaces = None, cluster = None, progress = None, keep_going = false,
    ))]
    fn scan(
        &self,
        py: Python<'_>,
        videos: Several<PathBuf>,
        portraits: Option<PathBuf>,
        stereo: Option<&str>,
        right: Option<PathBuf>,
        boxes: Option<PathBuf>,
        engine: Option<&str>,
        features: Option<&str>,
        models: Option<PathBuf>,
        embedder: Option<PathBuf>,
        runtime: Option<&str>,
        samples_per_second: Option<f64>,
        min_face: Option<f32>,
        stall_timeout: Option<f64>,
        rescan: bool,
        replaces: Option<Video>,
        cluster: Option<Py<PyAny>>,
        progress: Option<Py<PyAny>>,
        keep_going: bool,
    ) -> Result<Table> {
        let options = ScanOptions {
            engine: EngineOptions {
                engine: engine.map(parsed).transpose()?,
                features: features.map(parsed).transpose()?,
                runtime: runtime.map(parsed).transpose()?,
                models,
                embedder,
            },
            layout: stereo.map(parsed).transpose()?,
            stall_seconds: stall_timeout,
            replaces: replaces.map(Video::text),
            right,
            boxes,
            samples_per_second,
            min_face,
            portraits,
            rescan,
        };
        self.with(py, |_| Ok(()))?;
        let (scanned, notes) =
            scan::scan(py, &self.path, &videos.into_vec(), &options, cluster.map(Dask::new), progress)?;
        warn(py, notes)?;
        for outcome in scanned.outcomes.iter().filter(|_| !keep_going) {
            if let Status::Failed(error) = &outcome.status {
                return Err(Raised(exception(error)));
            }
        }
        Table::of(py, &scanned.sheet()?)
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
        self.apply_labels(py, Labels::one(spot(time, x, y, video)?, Said::Is(name)), false).map(drop)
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
        self.apply_labels(py, Labels::one(spot(time, x, y, video)?, Said::IsNot(name)), false).map(drop)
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
        self.apply_labels(py, Labels::one(spot(time, x, y, video)?, Said::Ignore), false).map(drop)
    }

    /// Applies a table of `[video,] time, [x, y,] name [, answer]` as one edit, and returns how many rows it used.
    ///
    /// `table` is a CSV file's path, a DataFrame or a dict of columns. Rows without a name are passed over.
    /// A row that meets no face fails them all, unless `skip_missed` is true.
    #[pyo3(signature = (table, *, skip_missed = false))]
    fn label(&self, table: &Bound<'_, PyAny>, skip_missed: bool) -> Result<usize> {
        self.apply_labels(table.py(), convert::labels(table)?, skip_missed)
    }

    /// Names people from a folder with NAME.jpg, or NAME/*.jpg, for each.
    #[pyo3(signature = (folder, *, models = None))]
    fn add_portraits(&self, py: Python<'_>, folder: PathBuf, models: Option<PathBuf>) -> Result<()> {
        let (_, notes) = self.with(py, |core| Ok(core.add_portraits(&folder, models)?))?;
        Ok(warn(py, notes)?)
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

    /// Sets a person's note or identifier, which exports keep.
    #[pyo3(signature = (name, *, note = None, identifier = None))]
    fn describe(
        &self,
        py: Python<'_>,
        name: &str,
        note: Option<String>,
        identifier: Option<String>,
    ) -> Result<()> {
        self.edit(py, |core| Ok(core.person_named(name)?.described(note, identifier)))
    }

    /// Imports a cast list: one name a line, or a table of name, identifier, note.
    fn import_cast(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        self.edit(py, |_| Ok(Edit::ImportCast { people: Listed::read_file(&path)? }))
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
        Ok(self.with(py, |core| Ok(core.set_method(&method).map(drop)?))?)
    }

    /// Removes a person's faces, portraits and answers, and the undo history, for good.
    fn forget_person(&self, py: Python<'_>, name: &str) -> Result<()> {
        self.with(py, |core| Ok(core.forget_person(core.person_named(name)?.id).map(drop)?))
    }

    /// Removes a film's faces and answers, and the undo history, for good. The video file stays.
    fn forget_film(&self, py: Python<'_>, video: Video) -> Result<()> {
        self.with(py, |core| Ok(core.forget_film(core.find_film(Some(&video.text()))?.id).map(drop)?))
    }

    /// The faces whose names would help most. With `name` filled in, the table can be given to `label`.
    #[pyo3(signature = (count = 10))]
    fn suggest(&self, py: Python<'_>, count: usize) -> Result<Table> {
        self.sheet(py, |core| core.question_sheet(count))
    }

    /// People, and groups without a name, by screen time.
    fn cast(&self, py: Python<'_>) -> Result<Table> {
        let (sheet, notes) =
            self.with(py, |core| Ok((core.cast_sheet(usize::MAX)?, core.names()?.notes.clone())))?;
        warn(py, notes)?;
        Table::of(py, &sheet)
    }

    /// One row for each track, with its name and confidence.
    fn tracks(&self, py: Python<'_>) -> Result<Table> {
        self.sheet(py, Core::track_sheet)
    }

    /// One row for each film.
    fn films(&self, py: Python<'_>) -> Result<Table> {
        self.sheet(py, Core::film_sheet)
    }

    /// The answers in force, or with `lost` only those that meet no face in the present scan.
    #[pyo3(signature = (*, lost = false))]
    fn answers(&self, py: Python<'_>, lost: bool) -> Result<Table> {
        self.sheet(py, |core| core.answer_sheet(lost))
    }

    /// The answers that cannot all be true.
    fn conflicts(&self, py: Python<'_>) -> Result<Table> {
        self.sheet(py, Core::conflict_sheet)
    }

    /// The edits, newest first.
    fn history(&self, py: Python<'_>) -> Result<Table> {
        self.sheet(py, Core::history_sheet)
    }

    /// One row for each face in each frame whose number is a multiple of `every`.
    #[pyo3(signature = (*, video = None, people = None, every = 1))]
    fn faces(
        &self,
        py: Python<'_>,
        video: Option<Video>,
        people: Option<Several<String>>,
        every: u32,
    ) -> Result<Table> {
        self.export_table(
            py,
            Format::Faces,
            Selection { video, people, options: Options { every, ..Options::default() } },
        )
    }

    /// When each person is on screen, bridging absences up to `gap` seconds.
    #[pyo3(signature = (*, video = None, people = None, gap = None, min_length = None))]
    fn appearances(
        &self,
        py: Python<'_>,
        video: Option<Video>,
        people: Option<Several<String>>,
        gap: Option<f64>,
        min_length: Option<f64>,
    ) -> Result<Table> {
        let options = Options { bridging: bridging(gap, min_length), ..Options::default() };
        self.export_table(py, Format::Appearances, Selection { video, people, options })
    }

    /// Screen time by person and film.
    #[pyo3(signature = (*, video = None, people = None))]
    fn screen_time(
        &self,
        py: Python<'_>,
        video: Option<Video>,
        people: Option<Several<String>>,
    ) -> Result<Table> {
        self.export_table(py, Format::ScreenTime, Selection { video, people, options: Options::default() })
    }

    /// Who shares the screen with whom, and for how long.
    #[pyo3(signature = (*, video = None, people = None))]
    fn together(
        &self,
        py: Python<'_>,
        video: Option<Video>,
        people: Option<Several<String>>,
    ) -> Result<Table> {
        self.export_table(py, Format::Together, Selection { video, people, options: Options::default() })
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
    ) -> Result<Table> {
        let (sheet, notes) = self.with(py, |core| {
            let found = core.find(&photo, models, bridging(gap, min_length))?;
            Ok((core.match_sheet(&found.matches)?, found.notes))
        })?;
        warn(py, notes)?;
        Table::of(py, &sheet)
    }

    /// Writes any format of `castlist export`, by default the one that the name implies, and returns the paths.
    #[pyo3(signature = (
        output, format = None, *, video = None, people = None, gap = None, min_length = None,
        start_timecode = None, every = 1,
    ))]
    fn export(
        &self,
        py: Python<'_>,
        output: PathBuf,
        format: Option<&str>,
        video: Option<Video>,
        people: Option<Several<String>>,
        gap: Option<f64>,
        min_length: Option<f64>,
        start_timecode: Option<&str>,
        every: u32,
    ) -> Result<Vec<PathBuf>> {
        let unclear =
            || InputError::new_err(format!("the name {} does not tell the format", output.display()));
        let format = format.map_or_else(|| Format::for_path(&output).ok_or_else(unclear), parsed)?;
        let start_timecode = start_timecode.map(parsed).transpose()?;
        let options =
            Options { bridging: bridging(gap, min_length), start_timecode, every, ..Options::default() };
        let exported = self.with(py, |core| {
            let options = Selection { video, people, options }.resolve(core)?;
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
