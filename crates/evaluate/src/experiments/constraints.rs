//! How many must-links are worth one more label.
//!
//! Tracks and frames are withheld, so the only links are those counted. Labels are random rows, and each
//! link joins a random row to a random other row of the same person.

use castlist_graph::{Algorithm, Data, FeatureKind};
use rand::SeedableRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;

use crate::dataset::borrowed;
use crate::figure::{ACCURACY, Axis};
use crate::study::{Given, weights_text};
use crate::{Figure, Findings, Result, Study};

/// The paper's `N_RL` and `N_TL`, in multiples of the study's number of labels.
const PRESENT: [f64; 4] = [0.2, 0.4, 0.6, 0.8];
const TARGETS: [f64; 3] = [1.0, 1.5, 2.0];
/// The numbers of links tried, in multiples of the number of rows.
const LINKS: [f64; 11] = [0.0, 0.005, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.25, 0.5, 1.0];
const LABELS: Axis = ("labels", "Rows labelled so far (N_RL)");

pub(super) fn against_labels(study: &Study, report: &mut Findings) -> Result<()> {
    let (dataset, settings) = (&study.dataset, &study.settings);
    let people = dataset.rows_by_person();
    let mut named = people.concat();
    let linkable: Vec<(usize, &Vec<usize>)> = people
        .iter()
        .filter(|rows| rows.len() > 1)
        .flat_map(|rows| rows.iter().map(move |&row| (row, rows)))
        .collect();
    let bare = |views| Data { views, kind: FeatureKind::Raw, ..Data::default() };
    let reduced = borrowed(&study.reduced);
    let projected = settings.method(Algorithm::MlppClp)?.prepare(&bare(&reduced))?;
    let (views, weights) = (borrowed(projected.views()), weights_text(projected.view_weights()));
    let fused = settings.method(Algorithm::Lgc)?.with("weights", weights)?.prepare(&bare(&views))?;
    let method = settings.method(Algorithm::CmlppClp)?;
    let counts = |multiples: &[f64], of: usize, most: usize| {
        let mut counts: Vec<usize> =
            multiples.iter().map(|part| ((part * of as f64).ceil() as usize).min(most)).collect();
        counts.dedup();
        counts
    };
    let [present, targets] =
        [&PRESENT[..], &TARGETS].map(|multiples| counts(multiples, study.budget(), named.len() - 1));
    let link_counts = counts(&LINKS, linkable.len(), usize::MAX);

    let links_axis = Some(("links", "Must-links (N_c)"));
    let mut curves = Figure::new("constraints-accuracy", "Must-links against labels", links_axis, ACCURACY);
    let mut ratio = Figure::new(
        "constraints-r",
        "Labels that one must-link is worth",
        Some(LABELS),
        ("r", "r = (N_TL - N_RL) / N_c"),
    );
    let mut cost = Figure::new(
        "constraints-c",
        "Cost of labels over that of must-links",
        Some(LABELS),
        ("c", "C = r Q / 2"),
    );
    for seed in settings.seeds() {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        named.shuffle(&mut random);
        let first = |count: usize| -> Given {
            let mut given = vec![None; dataset.rows()];
            named[..count].iter().for_each(|&row| given[row] = dataset.people[row]);
            given
        };
        let left_out = first(targets[targets.len() - 1]);
        let draw = || {
            let &(row, same) = linkable.choose(&mut random)?;
            Some((row, *same.choose(&mut random)?))
        };
        let links: Vec<_> = std::iter::from_fn(draw).filter(|(a, b)| a != b).take(linkable.len()).collect();
        let mut accuracies = |link_count: usize, label_counts: &[usize]| -> Result<Vec<f64>> {
            let prepared = method.prepare(&Data {
                graph: fused.graph(),
                must_links: &links[..link_count],
                ..Data::default()
            })?;
            label_counts
                .iter()
                .map(|&count| study.accuracy(&prepared, &first(count), &left_out, report))
                .collect()
        };
        let wanted = accuracies(0, &targets)?;
        let reached =
            link_counts.iter().map(|&count| accuracies(count, &present)).collect::<Result<Vec<_>>>()?;
        for (at, &labels) in present.iter().enumerate() {
            let curve: Vec<_> =
                link_counts.iter().zip(&reached).map(|(&links, row)| (links as f64, row[at])).collect();
            curve.iter().for_each(|&(links, accuracy)| {
                curves.add(&format!("{labels} labels"), Some(links), [accuracy])
            });
            for (&target, &accuracy) in targets.iter().zip(&wanted).filter(|target| *target.0 > labels) {
                let worth = first_reaching(&curve, accuracy).map(|links| (target - labels) as f64 / links);
                let (series, x) = (format!("N_TL = {target}"), Some(labels as f64));
                ratio.add(&series, x, worth);
                cost.add(&series, x, worth.map(|worth| worth * people.len() as f64 / 2.0));
                if worth.is_none() {
                    report.note(
                        "r and C leave out the repeats in which no links were needed, or none sufficed",
                    );
                }
            }
        }
        for (target, accuracy) in targets.iter().zip(wanted) {
            curves.add(&format!("{target} labels, no links"), None, [accuracy]);
        }
    }
    report.figures.extend([curves, ratio, cost]);
    Ok(())
}

/// Where a curve that starts below `level` first reaches it, and at least 1.
fn first_reaching(curve: &[(f64, f64)], level: f64) -> Option<f64> {
    let after = curve.iter().position(|point| point.1 >= level)?;
    let ((x0, y0), (x1, y1)) = (curve[after.checked_sub(1)?], curve[after]);
    Some((x0 + (x1 - x0) * (level - y0) / (y1 - y0)).max(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_links_needed_are_interpolated_and_undefined_outside_the_curve() {
        let curve = [(0.0, 50.0), (10.0, 60.0), (30.0, 70.0)];
        assert_eq!([65.0, 50.0, 71.0].map(|level| first_reaching(&curve, level)), [Some(20.0), None, None]);
    }
}
