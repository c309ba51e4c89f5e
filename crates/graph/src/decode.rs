//! The one decoder: from any method's scores to classes.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use crate::links::Constraints;
use crate::{Labels, Matrix};

/// The column of "none of these". It lowers the confidence in the others, and is never chosen.
pub(crate) const UNKNOWN: usize = usize::MAX;

/// A class or unknown for each row, and the confidence in it.
pub(crate) type Decided = (Vec<Option<usize>>, Vec<f32>);

type Choice = Option<(usize, f32)>;

/// Keeps given labels. Under constraints it gives one class to each must-link component, surest first, and
/// never one that a cannot-linked component holds.
pub(crate) struct Decoder<'a> {
    given: &'a [Option<usize>],
    constraints: Option<&'a Constraints>,
    /// `(component, class)`.
    denied: HashSet<(usize, usize)>,
    /// With less confidence a row is unknown.
    pub least_confidence: f32,
}

impl<'a> Decoder<'a> {
    pub fn new(labels: &Labels<'a>, constraints: Option<&'a Constraints>) -> Self {
        let component = |row: usize| constraints.map_or(row, |constraints| constraints.component_of[row]);
        let denied = labels.denied.iter().map(|&(row, class)| (component(row), class)).collect();
        Self { given: labels.given, constraints, denied, least_confidence: 0.0 }
    }

    /// From rows by classes, and the [`UNKNOWN`] column if there is one. A score of exactly 0 is no evidence.
    pub fn dense(&self, scores: &Matrix, unknown: Option<&[f32]>) -> Decided {
        self.sparse(|row| {
            let known = scores.row(row).iter().copied().enumerate().filter(|&(_, score)| score != 0.0);
            known.chain(unknown.map(|unknown| (UNKNOWN, unknown[row])))
        })
    }

    /// From each row's `(class, score)` pairs.
    pub fn sparse<I: Iterator<Item = (usize, f32)>>(&self, scores: impl Fn(usize) -> I + Sync) -> Decided {
        let choices =
            self.constraints.map(|constraints| (self.by_component(&scores, constraints), constraints));
        let decide = |(row, given): (usize, &Option<usize>)| {
            let choice = given.map(|class| (class, 1.0)).or_else(|| match &choices {
                Some((choices, constraints)) => choices[constraints.component_of[row]],
                None => self.choose(row, scores(row), &[]),
            });
            choice.map_or((None, 0.0), |(class, confidence)| (Some(class), confidence))
        };
        self.given.par_iter().enumerate().with_min_len(1024).map(decide).unzip()
    }

    /// The best allowed class, and its share of the allowed scores that are positive.
    fn choose(
        &self,
        component: usize,
        scores: impl Iterator<Item = (usize, f32)>,
        taken: &[usize],
    ) -> Choice {
        let allowed = scores
            .filter(|&(class, _)| !taken.contains(&class) && !self.denied.contains(&(component, class)));
        let (best, top, total) =
            allowed.fold((UNKNOWN, f32::MIN, 0.0), |(best, top, total), (class, score)| {
                let total = total + f64::from(score.max(0.0));
                if score > top && class != UNKNOWN { (class, score, total) } else { (best, top, total) }
            });
        let share = if top > 0.0 { (f64::from(top) / total) as f32 } else { 0.0 };
        (best != UNKNOWN && share >= self.least_confidence).then_some((best, share))
    }

    fn by_component<I: Iterator<Item = (usize, f32)>>(
        &self,
        scores: &impl Fn(usize) -> I,
        Constraints { cannot, components, component_of, .. }: &Constraints,
    ) -> Vec<Choice> {
        let mean_into = |rows: &[usize], mean: &mut Vec<(usize, f32)>| {
            mean.clear();
            if let [only] = *rows {
                return mean.extend(scores(only));
            }
            let mut sums = BTreeMap::new();
            for (class, score) in rows.iter().flat_map(|&row| scores(row)) {
                *sums.entry(class).or_insert(0.0) += score / rows.len() as f32;
            }
            mean.extend(sums);
        };
        let (mut mean, mut taken) = (Vec::new(), Vec::new());
        let given = |component: usize| components[component].iter().find_map(|&row| self.given[row]);
        let mut urgency = |component: usize| {
            mean_into(&components[component], &mut mean);
            let known = mean.iter().filter(|score| score.0 != UNKNOWN).map(|score| score.1);
            given(component).map_or_else(|| margin(known), |_| f32::INFINITY)
        };
        let mut order =
            Vec::from_iter((0..components.len()).map(|component| (urgency(component), component)));
        order.par_sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));

        let mut choices: Vec<Choice> = vec![None; components.len()];
        let mut held_in_frame: Vec<Vec<usize>> = vec![Vec::new(); cannot.groups.len()];
        for (_, component) in order {
            let rows = &components[component];
            let frames = rows.iter().filter_map(|&row| Some(cannot.group_of[row]? as usize));
            let paired = rows.iter().flat_map(|&row| cannot.pairs.row(row));
            taken.clear();
            taken.extend(paired.filter_map(|(other, _)| Some(choices[component_of[other]]?.0)));
            frames.clone().for_each(|frame| taken.extend(&held_in_frame[frame]));
            mean_into(rows, &mut mean);
            let chosen = || self.choose(component, mean.iter().copied(), &taken);
            choices[component] = given(component).map(|class| (class, 1.0)).or_else(chosen);
            if let Some((class, _)) = choices[component] {
                frames.for_each(|frame| held_in_frame[frame].push(class));
            }
        }
        choices
    }
}

/// The top score less the second, or less 0 if there is only one.
pub(crate) fn margin(scores: impl Iterator<Item = f32>) -> f32 {
    let lowest = (f32::NEG_INFINITY, f32::NEG_INFINITY);
    let (top, second) = scores.fold(lowest, |(top, second), x| (top.max(x), second.max(top.min(x))));
    if second.is_finite() { top - second } else { top }
}
