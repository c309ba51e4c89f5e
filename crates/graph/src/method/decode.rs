//! From scores to classes.

use std::collections::{HashSet, VecDeque};

use super::Labels;
use crate::links::{Constraints, Links};
use crate::rows::add_scaled;
use crate::{Matrix, Sparse};

/// Zeroes the rows that no label reaches over `graph` (whose rows list where a score flows to) and `must`.
///
/// A reached row that the iteration stopped short of takes the scores of the row before it on the way.
pub(crate) fn settle_reach(scores: &mut Matrix, labels: &Labels, graph: &Sparse, must: Option<&Links>) {
    let mut reached: Vec<bool> = labels.given.iter().map(Option::is_some).collect();
    let mut waiting: VecDeque<usize> = labels.labelled().map(|(row, _)| row).collect();
    let mut group_seen = vec![false; must.map_or(0, |must| must.groups.len())];
    let width = scores.width();
    while let Some(row) = waiting.pop_front() {
        let paired = must.into_iter().flat_map(|must| must.pairs.row(row));
        let group = must.and_then(|must| {
            let group = must.group_of[row]? as usize;
            (!std::mem::replace(&mut group_seen[group], true)).then(|| &must.groups[group])
        });
        let edges = graph.row(row).chain(paired).map(|(other, _)| other);
        for other in edges.chain(group.into_iter().flatten().copied()) {
            if !std::mem::replace(&mut reached[other], true) {
                if scores.row(other).iter().all(|&score| score == 0.0) {
                    scores.values_mut().copy_within(row * width..(row + 1) * width, other * width);
                }
                waiting.push_back(other);
            }
        }
    }
    scores.iter_mut().zip(reached).filter(|row| !row.1).for_each(|(row, _)| row.fill(0.0));
}

/// A class or unknown for each row, and the confidence in it.
pub(crate) type Decided = (Vec<Option<usize>>, Vec<f32>);

struct Chooser {
    has_label: Vec<bool>,
    denied: HashSet<(usize, usize)>,
}

impl Chooser {
    /// `unit` maps a row to whatever is given one class: the row itself, or its component.
    fn new(labels: &Labels, unit: impl Fn(usize) -> usize) -> Self {
        let has_label = labels.members().iter().map(|rows| !rows.is_empty()).collect();
        Self { has_label, denied: labels.denied.iter().map(|&(row, class)| (unit(row), class)).collect() }
    }

    /// The best free class and its share of the positive scores. A score of exactly 0 is no evidence.
    fn best(&self, unit: usize, scores: &[f32], taken: &[usize]) -> Option<(usize, f32)> {
        let mut best: Option<usize> = None;
        for (class, &has_label) in self.has_label.iter().enumerate() {
            let better =
                has_label && scores[class] != 0.0 && best.is_none_or(|best| scores[class] > scores[best]);
            if better && !taken.contains(&class) && !self.denied.contains(&(unit, class)) {
                best = Some(class);
            }
        }
        let total: f64 = scores.iter().map(|&score| f64::from(score.max(0.0))).sum();
        best.map(|class| {
            (class, if scores[class] > 0.0 { (f64::from(scores[class]) / total) as f32 } else { 0.0 })
        })
    }
}

fn keep_given(choices: impl Iterator<Item = Option<(usize, f32)>>, labels: &Labels) -> Decided {
    let kept =
        labels.given.iter().zip(choices).map(|(given, choice)| given.map(|class| (class, 1.0)).or(choice));
    kept.map(|choice| choice.map_or((None, 0.0), |(class, share)| (Some(class), share))).unzip()
}

/// Each row's best class.
pub(crate) fn by_row(scores: &Matrix, labels: &Labels) -> Decided {
    let chooser = Chooser::new(labels, |row| row);
    keep_given(scores.view().iter().enumerate().map(|(row, scores)| chooser.best(row, scores, &[])), labels)
}

/// One class per must-link component, surest first, never one that a cannot-linked component holds.
pub(crate) fn by_component(scores: &Matrix, labels: &Labels, constraints: &Constraints) -> Decided {
    let Constraints { cannot, components, component_of, .. } = constraints;
    let chooser = Chooser::new(labels, |row| component_of[row]);
    let mut means = Matrix::zeros(components.len(), scores.width());
    for (mean, rows) in means.iter_mut().zip(components) {
        rows.iter().for_each(|&row| add_scaled(mean, 1.0 / rows.len() as f32, scores.row(row)));
    }
    let mut given = vec![None; components.len()];
    labels.labelled().for_each(|(row, class)| given[component_of[row]] = Some(class));
    let urgency =
        |(at, mean)| given.get(at).copied().flatten().map_or_else(|| margin(mean), |_| f32::INFINITY);
    let urgencies: Vec<f32> = means.view().iter().enumerate().map(urgency).collect();
    let mut order: Vec<usize> = (0..components.len()).collect();
    order.sort_by(|&a, &b| urgencies[b].total_cmp(&urgencies[a]));

    let mut choices: Vec<Option<(usize, f32)>> = vec![None; components.len()];
    let mut held_in_frame: Vec<Vec<usize>> = vec![Vec::new(); cannot.groups.len()];
    for component in order {
        let frames = components[component].iter().filter_map(|&row| Some(cannot.group_of[row]? as usize));
        let paired = components[component].iter().flat_map(|&row| cannot.pairs.row(row));
        let mut taken: Vec<usize> =
            paired.filter_map(|(other, _)| Some(choices[component_of[other]]?.0)).collect();
        frames.clone().for_each(|frame| taken.extend(&held_in_frame[frame]));
        choices[component] = match given[component] {
            Some(class) => Some((class, 1.0)),
            None => chooser.best(component, means.row(component), &taken),
        };
        if let Some((class, _)) = choices[component] {
            frames.for_each(|frame| held_in_frame[frame].push(class));
        }
    }
    keep_given(component_of.iter().map(|&component| choices[component]), labels)
}

/// The top score less the second, or less 0 if there is only one.
pub(crate) fn margin(scores: &[f32]) -> f32 {
    let lowest = (f32::NEG_INFINITY, f32::NEG_INFINITY);
    let (top, second) = scores.iter().fold(lowest, |(top, second), &x| (top.max(x), second.max(top.min(x))));
    if scores.len() > 1 { top - second } else { top }
}
