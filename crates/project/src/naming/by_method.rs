//! Naming with a method of the papers in place of `auto`. These work on faces, not on tracks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use castlist_graph::auto::FaceKind;
use castlist_graph::{Data, FeatureKind, Labels, Matrix, Method, Reconciled};

use super::observations::{PORTRAITS, face_kind};
use crate::kept::{FaceGraph, SpaceArchive};
use crate::project::locked;
use crate::{Error, FilmId, Project, Result, TrackFace};

/// Every described face of a project, in time order.
#[derive(Clone, Debug)]
pub struct FaceRows {
    /// The left eye, and the right if any face has one. Where an eye is missing, the other stands in.
    pub views: Vec<Matrix>,
    pub kind: FeatureKind,
    /// For each row, the index of its track, and the face.
    pub faces: Vec<(usize, TrackFace)>,
}

impl Project {
    fn faces_in_order(&self, tracks: &[usize], space: &str) -> Result<FaceRows> {
        // Each face's vectors lie eye by eye in one matrix.
        let (mut rows, mut vectors) = (Vec::new(), None);
        for &index in tracks {
            for eyes in
                self.described_faces(&self.tracks()[index], &self.scanned, space)?.chunk_by(|a, b| a.0 == b.0)
            {
                let vectors = vectors.get_or_insert_with(|| Matrix::zeros(0, eyes[0].1.len()));
                rows.push(((index, eyes[0].0), [vectors.len(), vectors.len() + eyes.len() - 1]));
                eyes.iter().for_each(|eye| vectors.push(&eye.1));
            }
        }
        rows.sort_by_cached_key(|&((index, face), _)| (self.tracks()[index].film, face.frame, index));
        let vectors = vectors.ok_or_else(|| Error::Invalid("the project has no faces".into()))?;
        let eyes = if rows.iter().any(|&(_, [left, right])| vectors.row(left) != vectors.row(right)) {
            2
        } else {
            1
        };
        let view = |eye: usize| vectors.view().select(rows.iter().map(|row| row.1[eye]));
        let is_crop = matches!(face_kind(space), FaceKind::Crops { .. });
        Ok(FaceRows {
            views: (0..eyes).map(view).collect(),
            kind: if is_crop { FeatureKind::Pixels } else { FeatureKind::Embeddings },
            faces: rows.iter().map(|row| row.0).collect(),
        })
    }

    /// The features of every described face, as the papers' methods take them.
    pub fn face_rows(&self) -> Result<FaceRows> {
        let mut spaces = self.spaces();
        let space = spaces.pop_first().unwrap_or_default();
        if !spaces.is_empty() {
            return Err(Error::Invalid("the project's films were scanned with different engines".into()));
        }
        self.reading(|| self.faces_in_order(&self.tracks_in(space), space))
    }

    fn tracks_in(&self, space: &str) -> Vec<usize> {
        self.films()
            .iter()
            .filter(|film| film.space == space)
            .flat_map(|film| self.tracks_of(film.id))
            .collect()
    }

    /// Its rows are the space's `tracks`, then the portraits.
    fn face_graph(
        &self,
        space: &str,
        tracks: &[usize],
        method: Method,
        links: Reconciled,
    ) -> Result<Arc<FaceGraph>> {
        let kept = locked(&self.face_graphs).get(space).cloned();
        if let Some(graph) = kept.filter(|graph| graph.method == method && graph.links == links) {
            return Ok(graph);
        }
        let heeded = tracks
            .iter()
            .zip(&links.ignored)
            .filter(|&(&track, ignored)| !ignored && !self.tracks()[track].depicted);
        let heeded = Vec::from_iter(heeded.map(|(&track, _)| track));
        let FaceRows { mut views, kind, faces } = self.reading(|| self.faces_in_order(&heeded, space))?;
        let mut owners =
            Vec::from_iter(faces.iter().filter_map(|(track, _)| tracks.binary_search(track).ok()));
        for (row, (.., (_, values))) in (tracks.len()..).zip(self.portraits_in(space)?) {
            views.iter_mut().for_each(|view| view.push(&values));
            owners.push(row);
        }
        let leaders = Vec::from_iter(owners.iter().map(|&row| links.leaders[row]));
        let face_of: BTreeMap<_, _> = owners.iter().copied().zip(0..).collect();
        let apart = links.apart.iter().filter_map(|(a, b)| Some((*face_of.get(a)?, *face_of.get(b)?)));
        let (views, cannot_links) = (&Vec::from_iter(views.iter().map(Matrix::view)), &Vec::from_iter(apart));
        let prepared =
            method.prepare(&Data { views, kind, tracks: Some(&leaders), cannot_links, ..Data::default() })?;
        let graph = Arc::new(FaceGraph { method, links, owners, prepared });
        locked(&self.face_graphs).insert(space.into(), Arc::clone(&graph));
        Ok(graph)
    }

    /// The class that the method gives each track of the space, with its confidence. `notes` is told if the method
    /// does not converge.
    pub(super) fn name_by_method(
        &self,
        SpaceArchive { space, archive, answers, .. }: &SpaceArchive,
        method: &Method,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Option<(usize, f32)>>> {
        let tracks = self.tracks_in(space);
        let row = |track: usize| tracks.binary_search(&track).ok();
        let answers = answers.renumbered(|key| match archive.locate(key) {
            (PORTRAITS, portrait) => Some(tracks.len() + portrait),
            (film, track) => row(self.tracks_of(FilmId(film)).start + track),
        });
        let pairs = self.films().iter().flat_map(|film| Self::together(&self.timeline, film.id));
        let together = Vec::from_iter(pairs.filter_map(|(a, b)| row(a).zip(row(b))));
        let mut links = answers.reconcile(tracks.len() + self.portraits_in(space)?.len(), &together)?;
        let given = std::mem::take(&mut links.given);
        // Not every method heeds the links, but a project always does.
        let graph = self.face_graph(space, &tracks, method.with("decode", true)?, links)?;
        let people = Vec::from_iter(BTreeSet::from_iter(given.iter().flatten().copied()));
        let class_of = |person: usize| people.binary_search(&person).ok();
        let face_of: BTreeMap<_, _> =
            graph.owners.iter().map(|&row| graph.links.leaders[row]).zip(0..).collect();
        let face_at = |row: usize| face_of.get(&graph.links.leaders[row]).copied();
        let denied = &Vec::from_iter(
            answers.rejected.iter().filter_map(|&(row, person)| face_at(row).zip(class_of(person))),
        );
        let labels = &Vec::from_iter(graph.owners.iter().map(|&row| given[row].and_then(class_of)));
        let result = graph.prepared.propagate(&Labels { classes: people.len(), given: labels, denied })?;
        if !result.convergence.converged {
            notes.push(format!("{method} did not converge in {} iterations", result.convergence.iterations));
        }
        // A labelled track without a face was no row, and still keeps its name from those beside it.
        let pairs = graph.links.apart.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        let taken = BTreeSet::from_iter(
            pairs.filter_map(|(row, other)| Some((graph.links.leaders[row], given[other]?))),
        );
        let name = |(row, given): (usize, &Option<usize>)| {
            let inferred =
                face_at(row).and_then(|face| Some((people[result.classes[face]?], result.confidences[face])));
            let inferred =
                inferred.filter(|&(person, _)| !taken.contains(&(graph.links.leaders[row], person)));
            given.map(|person| (person, 1.0)).or(inferred)
        };
        Ok(given.iter().enumerate().map(name).collect())
    }
}
