//! Arguments in, tables and warnings out.

use std::collections::VecDeque;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use castlist_import::{CastList, LabelTable};
use castlist_project::{Cell, FilmId, Project, Sheet, Spot};
use castlist_tables::{Time, safe_cell};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyList, PyString};

use super::errors::{InputError, Result};

/// A dict of columns, which `pandas.DataFrame` takes.
#[derive(IntoPyObject)]
pub struct Columns(Py<PyDict>);

impl Columns {
    pub fn empty(py: Python<'_>) -> Self {
        Self(PyDict::new(py).unbind())
    }

    pub fn of(py: Python<'_>, sheet: &Sheet) -> Result<Self> {
        let table = Self::empty(py);
        table.extend(py, sheet)?;
        Ok(table)
    }

    pub fn extend(&self, py: Python<'_>, sheet: &Sheet) -> PyResult<()> {
        for (column, heading) in sheet.columns.iter().enumerate() {
            let list = self.0.bind(py).call_method1("setdefault", (heading, PyList::empty(py)))?;
            let list = list.cast::<PyList>()?;
            // Rows a few apart tend to be of one frame or one track, and can share their values.
            let mut recent: VecDeque<(&Cell, Bound<PyAny>)> = VecDeque::new();
            for cell in sheet.rows.iter().map(|row| &row[column]) {
                if let Some((_, value)) = recent.iter().find(|(seen, _)| *seen == cell) {
                    list.append(value)?;
                    continue;
                }
                let value = value_of(py, cell)?;
                list.append(&value)?;
                recent.truncate(3);
                recent.push_front((cell, value));
            }
        }
        Ok(())
    }
}

fn value_of<'py>(py: Python<'py>, cell: &Cell) -> PyResult<Bound<'py, PyAny>> {
    match cell {
        Cell::Empty => Ok(py.None().into_bound(py)),
        Cell::Text(text) => text.into_bound_py_any(py),
        Cell::Count(count) => count.into_bound_py_any(py),
        Cell::Fraction(value) => value.into_bound_py_any(py),
        Cell::Seconds(seconds) => seconds.into_bound_py_any(py),
        Cell::Flag(flag) => flag.into_bound_py_any(py),
    }
}

/// One path or name, or several.
#[derive(FromPyObject)]
pub enum Several<T> {
    One(T),
    Many(Vec<T>),
}

impl<T> Several<T> {
    pub fn into_vec(self) -> Vec<T> {
        match self {
            Self::One(one) => vec![one],
            Self::Many(many) => many,
        }
    }
}

/// A film's name, path or number.
#[derive(FromPyObject)]
pub enum Video {
    Number(u32),
    Name(PathBuf),
}

impl Video {
    pub fn film(self, project: &Project) -> Result<FilmId> {
        Ok(project.find_film(Some(&self.text()))?.id)
    }

    pub fn text(self) -> String {
        match self {
            Self::Number(number) => format!("#{number}"),
            Self::Name(name) => name.display().to_string(),
        }
    }
}

#[derive(FromPyObject)]
pub enum When {
    Seconds(f64),
    Text(String),
}

/// `(time, x, y)` or `(video, time, x, y)`.
#[derive(FromPyObject)]
pub enum Place {
    InTheFilm(When, f32, f32),
    InOneOfSeveral(Video, When, f32, f32),
}

impl Place {
    pub fn spot(self) -> PyResult<Spot> {
        match self {
            Self::InTheFilm(time, x, y) => spot(time, Some(x), Some(y), None),
            Self::InOneOfSeveral(video, time, x, y) => spot(time, Some(x), Some(y), Some(video)),
        }
    }
}

pub fn parsed<T: FromStr<Err: Display>>(text: &str) -> PyResult<T> {
    text.parse().map_err(|error: T::Err| InputError::new_err(error.to_string()))
}

pub fn spot(time: When, x: Option<f32>, y: Option<f32>, video: Option<Video>) -> PyResult<Spot> {
    if x.is_some() != y.is_some() {
        return Err(InputError::new_err("give both x and y, or neither"));
    }
    let time = match time {
        When::Seconds(seconds) => Time::Seconds(seconds),
        When::Text(text) => parsed(&text)?,
    };
    Ok(Spot { video: video.map(Video::text), time, point: x.zip(y) })
}

pub fn labels(table: &Bound<'_, PyAny>) -> Result<LabelTable> {
    if let Ok(path) = table.extract::<PathBuf>() {
        return Ok(table.py().detach(|| LabelTable::read(&path))?);
    }
    Ok(LabelTable::parse(Path::new("the labels"), &csv_bytes(table)?)?)
}

pub fn cast_list(table: &Bound<'_, PyAny>) -> Result<CastList> {
    if let Ok(path) = table.extract::<PathBuf>() {
        return Ok(table.py().detach(|| CastList::read(&path))?);
    }
    Ok(CastList::parse(Path::new("the cast list"), &csv_bytes(table)?)?.without_file())
}

/// A value as text; empty if it is missing.
pub fn cell(value: &Bound<'_, PyAny>) -> String {
    // NaN differs from itself, and pandas's NA will not say.
    if value.is_none() || value.ne(value).unwrap_or(true) {
        return String::new();
    }
    // pandas makes floats of a column of whole numbers that has a gap.
    let text = value.to_string();
    text.strip_suffix(".0").filter(|_| value.is_instance_of::<PyFloat>()).unwrap_or(&text).to_owned()
}

/// A DataFrame or dict of columns, to be read as the same table in a file would be.
fn csv_bytes(table: &Bound<'_, PyAny>) -> Result<Vec<u8>> {
    if !table.hasattr("items")? {
        return Err(InputError::new_err("a table is a file's path, a DataFrame or a dict of columns").into());
    }
    let mut columns: Vec<Vec<String>> = Vec::new();
    for item in table.call_method0("items")?.try_iter()? {
        let (heading, values): (Bound<PyAny>, Bound<PyAny>) = item?.extract()?;
        let cells = values.try_iter()?.map(|value| {
            let value = value?;
            let text = cell(&value);
            Ok(if value.is_instance_of::<PyString>() { safe_cell(&text).into_owned() } else { text })
        });
        columns.push(std::iter::once(Ok(heading.to_string())).chain(cells).collect::<PyResult<_>>()?);
    }
    if columns.windows(2).any(|pair| pair[0].len() != pair[1].len()) {
        return Err(InputError::new_err("the table's columns differ in length").into());
    }
    let mut bytes = Vec::new();
    let mut writer = csv::Writer::from_writer(&mut bytes);
    for row in 0..columns.first().map_or(0, Vec::len) {
        let written = writer.write_record(columns.iter().map(|column| &column[row]));
        written.map_err(|error| InputError::new_err(error.to_string()))?;
    }
    drop(writer);
    Ok(bytes)
}

pub fn warn(py: Python<'_>, notes: impl IntoIterator<Item = impl AsRef<str>>) -> PyResult<()> {
    notes.into_iter().try_for_each(|note| {
        let category = py.import("castlist.errors")?.getattr("CastlistWarning")?;
        py.import("warnings")?.call_method1("warn", (note.as_ref(), category)).map(drop)
    })
}
