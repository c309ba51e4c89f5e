//! A project's faces as the arrays that the estimators take.

use castlist_graph::{FeatureKind, Matrix};
use castlist_project::{FaceRows, Project};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::errors::Result;
use crate::estimators::to_array;

/// The fields of `castlist.embeddings.Embeddings`.
pub struct Embeddings {
    views: Vec<Matrix>,
    kind: FeatureKind,
    given: Vec<String>,
    names: Vec<String>,
    videos: Vec<String>,
    times: Vec<f64>,
    tracks: Vec<i64>,
    /// Pairs of rows, one after another.
    cannot_link: Vec<i64>,
}

impl Embeddings {
    pub fn of(project: &Project) -> Result<Self> {
        let FaceRows { views, kind, faces } = project.face_rows()?;
        let verdicts = &project.names()?.verdicts;
        let (given, names, videos, times, tracks, cannot_link) = Default::default();
        let mut all = Self { views, kind, given, names, videos, times, tracks, cannot_link };
        let mut first_rows = vec![None; verdicts.len()];
        for (row, &(track, face)) in faces.iter().enumerate() {
            let film = project.tracks()[track].film;
            let person = verdicts[track].who.person().map(|person| project.person(person)).transpose()?;
            let name = person.map_or(String::new(), |person| person.name.clone());
            all.given.push(if verdicts[track].confirmed { name.clone() } else { String::new() });
            all.names.push(name);
            all.videos.push(project.film(film)?.name.clone());
            all.times.push(project.frames(film)?.time(face.frame));
            all.tracks.push(track as i64);
            first_rows[track].get_or_insert(row);
        }
        for (index, track) in project.tracks().iter().enumerate() {
            for other in
                project.tracks_during(track.film, track.first, track.last).filter(|&other| other > index)
            {
                let Some((one, two)) = first_rows[index].zip(first_rows[other]) else { continue };
                // The user may have named a face and its reflection alike.
                if all.names[one].is_empty() || all.names[one] != all.names[two] {
                    all.cannot_link.extend([one as i64, two as i64]);
                }
            }
        }
        Ok(all)
    }

    pub fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        let fields = PyDict::new(py);
        let views = self.views.into_iter().map(|view| to_array(py, view));
        fields.set_item("views", views.collect::<PyResult<Vec<_>>>()?)?;
        fields
            .set_item("features", if self.kind == FeatureKind::Pixels { "pixels" } else { "embeddings" })?;
        let array = py.import("numpy")?.getattr("array")?;
        for (field, texts) in [("y", self.given), ("names", self.names), ("videos", self.videos)] {
            fields.set_item(field, array.call1((texts,))?)?;
        }
        fields.set_item("times", PyArray1::from_vec(py, self.times))?;
        fields.set_item("tracks", PyArray1::from_vec(py, self.tracks))?;
        fields.set_item(
            "cannot_link",
            PyArray1::from_vec(py, self.cannot_link).call_method1("reshape", (-1, 2))?,
        )?;
        py.import("castlist.embeddings")?.getattr("Embeddings")?.call((), Some(&fields))
    }
}
