//! Naming with a method of the papers in place of `auto`. These work on faces, not on tracks.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, PoisonError};

use castlist_graph::auto::{Answers, Naming};
use castlist_graph::{Data, FeatureKind, Labels, Matrix, Method};

use crate::facts::Fact;
use crate::naming::{PIXELS, Prepared};
use crate::{Error, Project, Result, Step, TrackFace};

/// Every described face of a project, in time order.
#[derive(Clone, Debug)]
pub struct FaceRows {
    /// The left eye, and the right if any face has one. Where an eye is missing, the other stands in.
    pub views: Vec<Matrix>,
    pub kind: FeatureKind,
    /// For each row, the index of its track, and the face.
    pub faces: Vec<(usize, TrackFace)>,
}

/// A face with the index of its track.
type FaceOf = (usize, TrackFace);

/// One face's values in the left and the right eye.
type Eyes = [Vec<f32>; 2];

/// All that a method's graph depends on, besides the features.
#[derive(PartialEq)]
struct Setup {
    method: Method,
    /// For each row of the space, the first row that is said to be the same person. `None` if it is ignored.
    persons: Vec<Option<usize>>,
    apart: Vec<(usize, usize)>,
}

/// A method's graph, kept for as long as the answers change only labels.
pub(crate) struct Graph {
    setup: Setup,
    /// For each face, its row of the space.
    owners: Vec<usize>,
    prepared: castlist_graph::Prepared,
}

fn stack(faces: &[Eyes]) -> Result<(Vec<Matrix>, FeatureKind)> {
    let width = faces.first().ok_or_else(|| Error::Invalid("the project has no faces".into()))?[0].len();
    let eyes = if faces.iter().any(|[left, right]| left != right) { 2 } else { 1 };
    let views =
        (0..eyes).map(|eye| Matrix::new(faces.iter().flat_map(|face| &face[eye]).copied().collect(), width));
    let kind = if width == PIXELS { FeatureKind::Pixels } else { FeatureKind::Embeddings };
    Ok((views.collect::<Result<_, _>>()?, kind))
}

/// Joins the rows that are said to be the same person, except where that would join two names.
fn persons(answers: &Answers, rows: usize) -> Vec<Option<usize>> {
    let mut parents: Vec<usize> = (0..rows).collect();
    let mut labels: BTreeMap<usize, usize> = answers.labels.iter().copied().collect();
    let root = |parents: &[usize], row| {
        std::iter::successors(Some(row), |&row| Some(parents[row]).filter(|&up| up != row))
            .last()
            .unwrap_or(row)
    };
    for &(one, other) in &answers.same {
        let (one, other) = (root(&parents, one), root(&parents, other));
        let (first, second) = (one.min(other), one.max(other));
        match (labels.get(&first), labels.get(&second).copied()) {
            (Some(&mine), Some(theirs)) if mine != theirs => continue,
            (None, Some(theirs)) => drop(labels.insert(first, theirs)),
            _ => {}
        }
        parents[second] = first;
    }
    let mut persons: Vec<_> = (0..rows).map(|row| Some(root(&parents, row))).collect();
    answers.ignored.iter().for_each(|&row| persons[row] = None);
    persons
}

impl Project {
    /// How the tracks are named; `auto` unless it has been set.
    pub fn method(&self) -> Result<Method> {
        Ok(self.answers.method.as_deref().map(str::parse).transpose()?.unwrap_or_default())
    }

    /// Sets the naming method, as an edit. One that cannot name this project is refused.
    pub fn set_method(&mut self, method: &Method) -> Result<Option<Step>> {
        if !method.is_auto() {
            self.verdicts(method)?;
        }
        self.edit(|draft| {
            if draft.project.method().ok().as_ref() != Some(method) {
                let earlier = draft.project.facts.iter().filter(|(_, fact)| matches!(fact, Fact::Method(_)));
                earlier.for_each(|(&id, _)| draft.remove(id));
                draft.add(Fact::Method(method.to_string()));
            }
            Ok(format!("name with {method}"))
        })
    }

    fn faces_in_order(&self, tracks: &[usize], space: &str) -> Result<(Vec<FaceOf>, Vec<Eyes>)> {
        let (mut faces, mut vectors) = (Vec::new(), Vec::new());
        for &index in tracks {
            let track = &self.tracks()[index];
            let mut views = self.views(track, space, &mut vectors)?.into_iter();
            for face in track.faces.iter() {
                let own: Vec<_> = views.by_ref().take(face.views()).collect();
                if let (Some(left), Some(right)) = (own.first(), own.last()) {
                    faces.push(((index, *face), [left.values.to_vec(), right.values.to_vec()]));
                }
            }
        }
        faces.sort_by_key(|&((index, face), _)| (self.tracks()[index].film, face.frame, index));
        Ok(faces.into_iter().unzip())
    }

    /// The features of every described face, as the papers' methods take them.
    pub fn face_rows(&self) -> Result<FaceRows> {
        let mut spaces = self.spaces();
        let (space, tracks) = spaces.pop_first().unwrap_or_default();
        if !spaces.is_empty() {
            return Err(Error::Invalid("the project's films were scanned with different engines".into()));
        }
        let (faces, values) = self.reading(|| self.faces_in_order(&tracks, space))?;
        let (views, kind) = stack(&values)?;
        Ok(FaceRows { views, kind, faces })
    }

    fn graph(&self, prepared: &Prepared, setup: Setup) -> Result<Arc<Graph>> {
        let mut kept = prepared.graph.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(graph) = kept.as_ref().filter(|graph| graph.setup == setup) {
            return Ok(Arc::clone(graph));
        }
        let heeded = prepared.tracks.iter().zip(&setup.persons).filter(|(_, person)| person.is_some());
        let tracks: Vec<_> = heeded.map(|(&track, _)| track).collect();
        let (faces, mut values) = self.reading(|| self.faces_in_order(&tracks, &prepared.space))?;
        let mut owners: Vec<_> = faces.iter().filter_map(|&(track, _)| prepared.row(track)).collect();
        for (row, &portrait) in (prepared.tracks.len()..).zip(&prepared.portraits) {
            for face in
                self.sample_view(self.answers.portraits[portrait].0, &prepared.space, &mut Vec::new())?
            {
                values.push([face.values.to_vec(), face.values.to_vec()]);
                owners.push(row);
            }
        }
        let (views, kind) = stack(&values)?;
        let views: Vec<_> = views.iter().map(Matrix::view).collect();
        let persons: Vec<_> = owners.iter().filter_map(|&row| setup.persons[row]).collect();
        let face_of: BTreeMap<_, _> = owners.iter().copied().zip(0..).collect();
        let links = setup.apart.iter().filter_map(|(a, b)| Some((*face_of.get(a)?, *face_of.get(b)?)));
        let cannot_links: Vec<_> = links.collect();
        let data = Data {
            views: &views,
            kind,
            tracks: Some(&persons),
            cannot_links: &cannot_links,
            ..Data::default()
        };
        let prepared = setup.method.prepare(&data)?;
        Ok(Arc::clone(kept.insert(Arc::new(Graph { setup, owners, prepared }))))
    }

    /// `auto`'s naming with the method's names put in: the unnamed keep their groups. `notes` is told if the
    /// method does not converge.
    pub(crate) fn renamed(
        &self,
        prepared: &Prepared,
        (answers, by_auto): &(Answers, Naming),
        method: &Method,
        notes: &mut Vec<String>,
    ) -> Result<Naming> {
        let rows = by_auto.classes.len();
        let persons = persons(answers, rows);
        let together = self.timeline.together().filter_map(|(a, b)| prepared.row(a).zip(prepared.row(b)));
        let apart =
            together.chain(answers.different.iter().copied()).filter(|&(a, b)| persons[a] != persons[b]);
        let graph =
            self.graph(prepared, Setup { method: method.clone(), apart: apart.collect(), persons })?;

        let mut people: Vec<_> = answers.labels.iter().map(|label| label.1).collect();
        people.sort_unstable();
        people.dedup();
        let class_of = |person: usize| people.binary_search(&person).ok();
        let mut labels = vec![None; rows];
        answers.labels.iter().for_each(|&(row, person)| labels[row] = class_of(person));
        let mut faces_of = vec![Vec::new(); rows];
        graph.owners.iter().enumerate().for_each(|(face, &row)| faces_of[row].push(face));
        let rejected: HashSet<_> =
            answers.rejected.iter().filter_map(|&(row, person)| Some((row, class_of(person)?))).collect();
        let mut denied: Vec<_> = rejected
            .iter()
            .flat_map(|&(row, class)| faces_of[row].iter().map(move |&face| (face, class)))
            .collect();
        denied.sort_unstable();
        let given: Vec<_> = graph.owners.iter().map(|&row| labels[row]).collect();
        let result =
            graph.prepared.propagate(&Labels { classes: people.len(), given: &given, denied: &denied })?;
        if !result.convergence.converged {
            notes.push(format!("{method} did not converge in {} iterations", result.convergence.iterations));
        }

        let vote = |row: usize| {
            let mut votes: BTreeMap<usize, f32> = BTreeMap::new();
            for &face in &faces_of[row] {
                if let Some(class) = result.classes[face].filter(|&class| !rejected.contains(&(row, class))) {
                    *votes.entry(class).or_default() += result.confidences[face] / faces_of[row].len() as f32;
                }
            }
            votes.into_iter().rev().max_by(|a, b| a.1.total_cmp(&b.1))
        };
        let mut winners: Vec<_> =
            (0..rows).map(|row| labels[row].map(|class| (class, 1.0)).or_else(|| vote(row))).collect();
        // Not every method heeds cannot-links, but a project always does.
        for &(a, b) in &graph.setup.apart {
            if let Some((one, other)) = winners[a].zip(winners[b]).filter(|(one, other)| one.0 == other.0) {
                let weaker =
                    if (labels[a].is_some(), one.1) < (labels[b].is_some(), other.1) { a } else { b };
                winners[weaker] = winners[weaker].filter(|_| labels[weaker].is_some());
            }
        }
        let mut naming = by_auto.clone();
        for (row, winner) in winners.into_iter().enumerate() {
            naming.classes[row] = winner.map(|(class, _)| people[class]);
            naming.confidences[row] = winner.map_or(0.0, |(_, confidence)| confidence);
            naming.fits[row] = winner.map_or(naming.fits[row], |(_, confidence)| confidence);
        }
        Ok(naming)
    }
}
