//! The clusters as the answers change them.
//!
//! A cluster that the answers contradict holds either look-alikes, and one correction should part them all, or a
//! stray track, and the correction should cost the person nothing else.

use std::collections::{BTreeMap, HashMap};

use super::clusters::{Clusters, TrackGraph};
use super::space::{Space, mean_of};
use super::tuning::TUNING;
use crate::neighbours::kmeans;
use crate::rows::dot;
use crate::{Answers, Matrix, Reconciled, Result, Sparse};

const MAX_LLOYD_ROUNDS: usize = 8;
/// Further contradicting tracks are set aside alone.
const MAX_PARTS: usize = 16;

/// Why a track must be in another part of its cluster than others.
#[derive(Clone, Copy, PartialEq)]
enum Pin {
    Label(usize),
    Rejection,
    /// Cannot-linked tracks are on different sides.
    Side(usize),
}

pub struct Corrected {
    pub clusters: Clusters,
    /// Each cluster's label.
    pub classes: Vec<Option<usize>>,
    /// For each cluster, the one that it was part of before the answers.
    pub origins: Vec<usize>,
    /// For clusters before the answers, the others that now hold any of their tracks.
    pub heirs: HashMap<usize, Vec<usize>>,
}

pub fn correct(
    graph: &TrackGraph,
    space: &Space,
    before: &Clusters,
    answers: &Answers,
    said: &Reconciled,
) -> Result<Corrected> {
    let mut clusters = before.clone();
    for &track in answers.ignored.iter().filter(|&&track| said.ignored[track]) {
        clusters.detach(graph, &[track]);
    }
    for pins in pins(&clusters, answers, said).into_values() {
        split(graph, space, &mut clusters, &pins)?;
    }
    follow_must_links(graph, &mut clusters, answers, said);

    let mut heirs: HashMap<usize, Vec<usize>> = HashMap::new();
    for (&old, &new) in before.of.iter().zip(&clusters.of).filter(|(old, new)| old != new) {
        let heirs = heirs.entry(old as usize).or_default();
        heirs.extend(Some(new as usize).filter(|new| heirs.last() != Some(new)));
    }
    let classes =
        clusters.all.iter().map(|cluster| cluster.tracks().find_map(|track| said.given[track])).collect();
    let origins = clusters
        .all
        .iter()
        .map(|cluster| cluster.tracks().next().map_or(0, |track| before.of[track] as usize));
    Ok(Corrected { classes, origins: origins.collect(), heirs, clusters })
}

/// The pinned tracks of each cluster. Those with a label come last, in the order of the answers.
fn pins(clusters: &Clusters, answers: &Answers, said: &Reconciled) -> BTreeMap<u32, Vec<(usize, Pin)>> {
    let linked = answers.must_links.iter().flat_map(|&(a, b)| [a, b]);
    let labels = linked
        .chain(answers.labels.iter().map(|label| label.0))
        .filter_map(|track| Some((track, said.given[track]?)));
    let held: std::collections::HashSet<_> =
        labels.clone().map(|(track, class)| (clusters.of[track], class)).collect();
    let rejected =
        answers.rejected.iter().filter(|&&(track, class)| held.contains(&(clusters.of[track], class)));
    let inside = answers.cannot_links.iter().filter(|&&(a, b)| a != b && clusters.of[a] == clusters.of[b]);
    // Tracks take the first side that none of their partners has, so that "not this one" does not part the rest.
    let apart =
        Sparse::undirected(clusters.of.len(), inside.map(|&(a, b)| (said.leaders[a], said.leaders[b], 1.0)));
    let mut sides: BTreeMap<usize, usize> = BTreeMap::new();
    for (track, ..) in apart.entries() {
        if !sides.contains_key(&track) {
            let taken = Vec::from_iter(apart.row(track).filter_map(|(other, _)| sides.get(&other).copied()));
            sides.insert(track, (0..).find(|side| !taken.contains(side)).unwrap_or(0));
        }
    }
    let ends = answers.cannot_links.iter().flat_map(|&(a, b)| [a, b]);
    let sided = ends.filter_map(|track| Some((track, Pin::Side(*sides.get(&said.leaders[track])?))));
    let open = rejected.map(|&(track, _)| (track, Pin::Rejection)).chain(sided);
    let open = open.filter(|&(track, _)| said.given[track].is_none());
    let mut pins: BTreeMap<u32, Vec<_>> = BTreeMap::new();
    for (track, pin) in open.chain(labels.map(|(track, class)| (track, Pin::Label(class)))) {
        pins.entry(clusters.of[track]).or_default().push((track, pin));
    }
    pins
}

/// Divides a cluster by k-means from its pinned tracks, unless they are all pinned alike.
fn split(graph: &TrackGraph, space: &Space, clusters: &mut Clusters, pins: &[(usize, Pin)]) -> Result<()> {
    let mut kinds = Vec::new();
    for &(_, pin) in pins.iter().rev() {
        kinds.extend(Some(pin).filter(|pin| kinds.len() < MAX_PARTS && !kinds.contains(pin)));
    }
    if kinds.len() < 2 {
        return Ok(());
    }
    let tracks = Vec::from_iter(clusters.all[clusters.of[pins[0].0] as usize].tracks());
    let pin_of: HashMap<usize, Pin> = pins.iter().copied().collect();
    let pinned = Vec::from_iter(
        tracks.iter().map(|track| kinds.iter().position(|kind| Some(kind) == pin_of.get(track))),
    );
    let vectors = space.unwhiten(graph.faces.view().select(tracks.iter().copied()));
    let pinned_to = |part: usize| Vec::from_iter((0..tracks.len()).filter(|&row| pinned[row] == Some(part)));
    let mut centres = Matrix::zeros(0, vectors.width());
    (0..kinds.len()).for_each(|part| centres.push(&mean_of(vectors.view().select(pinned_to(part)).view())));
    // At unit length, so that a part of several pins does not draw everything to itself.
    centres.normalise_rows();
    let parts = kmeans(vectors.view(), &mut centres, MAX_LLOYD_ROUNDS, |row| pinned[row])?;

    // The mean cosine of pairs within a part, and between two parts, follows from their centres.
    let within = |part: usize| {
        let size = parts[part].len() as f32;
        (size * dot(centres.row(part), centres.row(part)) - 1.0) / (size - 1.0)
    };
    let largest = (0..parts.len()).max_by_key(|&part| parts[part].len()).unwrap_or(0);
    let is_distinct = |&part: &usize| {
        let between = dot(centres.row(part), centres.row(largest));
        part != largest
            && parts[part].len() > 1
            && between < TUNING.distinct * (within(part) * within(largest)).sqrt()
    };
    let (distinct, alike): (Vec<usize>, Vec<usize>) = (0..parts.len()).partition(is_distinct);
    // The parts that are one person stay together under the name with the most labels, or else the newest.
    let named = alike.iter().copied().filter(|&part| matches!(kinds[part], Pin::Label(_)));
    let owner = named.rev().max_by_key(|&part| pinned_to(part).len()).unwrap_or(largest);
    for part in distinct {
        clusters.detach(graph, &Vec::from_iter(parts[part].iter().map(|&row| tracks[row as usize])));
    }
    for (row, track) in tracks.iter().enumerate().filter(|(_, track)| pin_of.contains_key(track)) {
        if pinned[row].is_none_or(|part| part != owner && alike.contains(&part)) {
            clusters.detach(graph, &[*track]);
        }
    }
    Ok(())
}

/// Merges must-linked clusters. Where other answers or shared frames forbid that, only the linked tracks move.
fn follow_must_links(graph: &TrackGraph, clusters: &mut Clusters, answers: &Answers, said: &Reconciled) {
    for &(a, b) in answers.must_links.iter().filter(|&&(a, b)| said.leaders[a] == said.leaders[b]) {
        let mut pair = [a, b].map(|track| clusters.of[track] as usize);
        if pair[0] == pair[1] {
            continue;
        }
        let inside = |track: usize| pair.contains(&(clusters.of[track] as usize));
        let labels = pair.map(|cluster| clusters.all[cluster].tracks().find_map(|track| said.given[track]));
        let label = labels[0].or(labels[1]);
        if labels[1].is_some_and(|class| Some(class) != label)
            || answers.rejected.iter().any(|&(track, class)| inside(track) && Some(class) == label)
            || answers.cannot_links.iter().any(|&(a, b)| inside(a) && inside(b))
            || (pair.iter().all(|&cluster| clusters.all[cluster].members.len() > 2)
                && clusters.share_the_screen(graph, pair[0], pair[1]))
        {
            pair = pair.map(|cluster| {
                let linked =
                    clusters.all[cluster].tracks().filter(|&track| said.leaders[track] == said.leaders[a]);
                clusters.detach(graph, &Vec::from_iter(linked))
            });
        }
        clusters.merge(pair[0], pair[1]);
    }
}
