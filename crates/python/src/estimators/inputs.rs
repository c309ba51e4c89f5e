//! Borrowing an estimator's arrays, and running on them without the interpreter lock.

use castlist_graph::{Data, Error, FeatureKind, Labels, Matrix, Result, Rows, Sparse, interrupt};
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyArithmeticError;
use pyo3::import_exception;
use pyo3::prelude::*;

import_exception!(castlist.errors, InputError);
import_exception!(castlist.errors, ContradictionError);

pub type Views<'py> = Vec<PyReadonlyArray2<'py, f32>>;
type Integers<'py> = PyReadonlyArray1<'py, i64>;

/// `castlist._inputs.Inputs`, whose integers are counted from 0, with -1 for an unlabelled row.
#[derive(FromPyObject)]
pub struct Inputs<'py> {
    views: Views<'py>,
    kind: String,
    /// Rows, columns and weights.
    edges: Option<(Integers<'py>, Integers<'py>, PyReadonlyArray1<'py, f64>)>,
    labels: Integers<'py>,
    classes: usize,
    tracks: Option<Integers<'py>>,
    frames: Option<Integers<'py>>,
    /// These three hold pairs, one after another.
    spans: Option<Integers<'py>>,
    must_link: Integers<'py>,
    cannot_link: Integers<'py>,
}

/// The inputs in the graph crate's types. The features are not copied.
pub struct Borrowed<'a> {
    views: Vec<Rows<'a>>,
    kind: FeatureKind,
    pub edges: Option<Vec<(usize, usize, f64)>>,
    given: Vec<Option<usize>>,
    classes: usize,
    tracks: Option<Vec<usize>>,
    frames: Option<&'a [i64]>,
    spans: Option<Vec<(i64, i64)>>,
    must_links: Vec<(usize, usize)>,
    cannot_links: Vec<(usize, usize)>,
}

impl Inputs<'_> {
    pub fn borrow(&self) -> PyResult<Borrowed<'_>> {
        let indices = |all: &Integers| -> PyResult<Vec<usize>> {
            let index = |&row: &i64| {
                usize::try_from(row)
                    .map_err(|_| InputError::new_err(format!("rows count from 0, so {row} is none")))
            };
            all.as_slice()?.iter().map(index).collect()
        };
        let links = |all| indices(all).map(|rows| pairs(&rows));
        let edges = self.edges.as_ref().map(|(rows, columns, weights)| {
            let ends = indices(rows)?.into_iter().zip(indices(columns)?);
            PyResult::Ok(
                ends.zip(weights.as_slice()?).map(|((row, column), &weight)| (row, column, weight)).collect(),
            )
        });
        Ok(Borrowed {
            views: borrow_views(&self.views)?,
            kind: parse("features", "auto, raw, embeddings, pixels or precomputed", &self.kind)?,
            edges: edges.transpose()?,
            given: self.labels.as_slice()?.iter().map(|&class| usize::try_from(class).ok()).collect(),
            classes: self.classes,
            tracks: self.tracks.as_ref().map(indices).transpose()?,
            frames: self.frames.as_ref().map(|frames| frames.as_slice()).transpose()?,
            spans: self.spans.as_ref().map(|spans| spans.as_slice().map(pairs)).transpose()?,
            must_links: links(&self.must_link)?,
            cannot_links: links(&self.cannot_link)?,
        })
    }
}

impl Borrowed<'_> {
    pub fn labels(&self) -> Labels<'_> {
        Labels { classes: self.classes, given: &self.given, denied: &[] }
    }

    pub fn is_linked(&self) -> bool {
        self.tracks.is_some()
            || self.frames.is_some()
            || self.spans.is_some()
            || self.must_links.len() + self.cannot_links.len() > 0
    }

    /// The ready graph without its directions, if there is one.
    pub fn graph(&self) -> Result<Option<Sparse>> {
        self.edges
            .as_ref()
            .map(|edges| Sparse::from_edges(self.given.len(), edges.iter().copied()))
            .transpose()
    }

    /// A graph takes the place of the views.
    pub fn data<'a>(&'a self, graph: Option<&'a Sparse>) -> Data<'a> {
        Data {
            views: if graph.is_some() { &[] } else { &self.views },
            kind: self.kind,
            graph,
            tracks: self.tracks.as_deref(),
            frames: self.frames,
            spans: self.spans.as_deref(),
            must_links: &self.must_links,
            cannot_links: &self.cannot_links,
        }
    }
}

fn pairs<T: Copy>(values: &[T]) -> Vec<(T, T)> {
    values.as_chunks().0.iter().map(|&[first, second]| (first, second)).collect()
}

/// One of an enum's lower-case names.
pub fn parse<T: serde::de::DeserializeOwned>(name: &'static str, rule: &str, text: &str) -> PyResult<T> {
    serde_json::from_value(text.into())
        .map_err(|_| exception(Error::parameter(name, rule, format!("{text:?}"))))
}

pub fn borrow_rows<'a>(array: &'a PyReadonlyArray2<f32>) -> PyResult<Rows<'a>> {
    if !array.is_c_contiguous() {
        return Err(InputError::new_err("the rows must be contiguous"));
    }
    Rows::new(array.as_slice()?, array.shape()[1]).map_err(exception)
}

pub fn borrow_views<'a>(views: &'a Views) -> PyResult<Vec<Rows<'a>>> {
    views.iter().map(borrow_rows).collect()
}

pub fn to_array(py: Python<'_>, matrix: Matrix) -> PyResult<Bound<'_, PyArray2<f32>>> {
    let shape = [matrix.len(), matrix.width()];
    PyArray1::from_vec(py, matrix.into_values()).reshape(shape)
}

pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Contradiction { .. } => ContradictionError::new_err(error.to_string()),
        Error::Numerical(_) => PyArithmeticError::new_err(error.to_string()),
        _ => InputError::new_err(error.to_string()),
    }
}

/// Does `work` on `threads` threads (0 for every core), and stops it if a signal handler raises.
pub fn compute<T: Send>(
    py: Python<'_>,
    threads: usize,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    let mut raised = None;
    let signalled = || {
        raised = Python::attach(|py| py.check_signals()).err();
        raised.is_some()
    };
    let result = py.detach(|| interrupt::run(threads, signalled, work));
    raised.map_or_else(|| result.map_err(exception), Err)
}
