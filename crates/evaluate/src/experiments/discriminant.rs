//! The second paper's experiment, on the first view: projections fitted to some rows, tested on all.

use std::collections::HashSet;

use castlist_graph::Algorithm::{Lda, Mmp, Sda, Ssdl};
use castlist_graph::neighbours::nearest_to;
use castlist_graph::{Data, FeatureKind, Matrix, Rows};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::study::percentage;
use crate::{Figure, Findings, Result, Study};

const LABELS_PER_PERSON: [usize; 5] = [1, 2, 3, 4, 5];
/// The labels per person at which the dimension is varied, and in how many steps.
const LABELS_FOR_DIMENSIONS: usize = 2;
const DIMENSION_STEPS: usize = 12;
const PARTS: [&str; 2] = ["unlabelled", "unseen"];

pub(super) fn compare(study: &Study, report: &mut Findings) -> Result<()> {
    let (dataset, settings) = (&study.dataset, &study.settings);
    let figures = |name: &str, x, words: &str| {
        let figure = |part| {
            let title = format!("Nearest labelled row, on {part} rows{words}");
            Figure::new(
                format!("discriminant-{name}-{part}"),
                title,
                Some(x),
                ("accuracy", "Named rightly (%)"),
            )
        };
        PARTS.map(figure)
    };
    let mut by_labels = figures("labels", ("labels", "Labels per person"), "");
    let with_labels = format!(", with {LABELS_FOR_DIMENSIONS} labels per person");
    let mut by_dimension = figures("dimensions", ("dimensions", "Dimensions"), &with_labels);
    let lda = settings.method(Lda)?.with("weights", "auto")?;
    for seed in settings.seeds() {
        let (by_person, unseen) = split(study, seed);
        let training = by_person.concat();
        let all = dataset.views[0].view();
        let seen = all.select(training.iter().copied());
        // One PCA, of the training rows alone, serves every method and number of labels.
        let prepared = lda.prepare(&Data { views: &[seen.view()], kind: dataset.kind, ..Data::default() })?;
        let reduced = prepared.projections()[0].transform(all)?;
        let views = [prepared.views()[0].view()];
        let data = Data { views: &views, kind: FeatureKind::Raw, ..Data::default() };
        for per_person in LABELS_PER_PERSON {
            let labelled: Vec<usize> =
                by_person.iter().flat_map(|rows| rows.iter().take(per_person)).copied().collect();
            let unlabelled: Vec<usize> =
                by_person.iter().flat_map(|rows| rows.iter().skip(per_person)).copied().collect();
            let given = (by_person.iter().flat_map(|rows| rows.iter().enumerate()))
                .map(|(place, &row)| dataset.people[row].filter(|_| place < per_person))
                .collect();
            let record = |figures: &mut [Figure; 2], name: &str, x: usize, rows: Rows| -> Result<()> {
                for (figure, tested) in figures.iter_mut().zip([&unlabelled, &unseen]) {
                    figure.add(name, Some(x as f64), nearest_accuracy(study, rows, &labelled, tested)?);
                }
                Ok(())
            };
            for algorithm in [Lda, Sda, Ssdl, Mmp] {
                let method = settings.method(algorithm)?.with("weights", "auto")?;
                let projection = method.fit_projection(&data, &study.labels(&given))?.projections.remove(0);
                let projected = projection.transform(reduced.view())?;
                record(&mut by_labels, algorithm.name(), per_person, projected.view())?;
                let steps = (1..=DIMENSION_STEPS).filter(|_| per_person == LABELS_FOR_DIMENSIONS);
                let mut widths: Vec<usize> =
                    steps.map(|step| (projected.width() * step).div_ceil(DIMENSION_STEPS)).collect();
                widths.dedup();
                for width in widths {
                    let mut leading =
                        Matrix::from_fn(projected.len(), width, |row, at| projected.row(row)[at]);
                    if projection.unit_rows {
                        leading.normalise_rows();
                    }
                    record(&mut by_dimension, algorithm.name(), width, leading.view())?;
                }
            }
            record(&mut by_labels, "unprojected", per_person, reduced.view())?;
        }
    }
    report.figures.extend(by_labels.into_iter().chain(by_dimension));
    Ok(())
}

/// Each person's training rows in random order, and the unseen rows. No track is on both sides.
fn split(study: &Study, seed: u64) -> (Vec<Vec<usize>>, Vec<usize>) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let track_of = &study.mlpp.constraints().component_of;
    let (mut training, mut unseen) = (Vec::new(), Vec::new());
    for mut rows in study.dataset.rows_by_person() {
        let wanted = study.settings.training_rows.unwrap_or(rows.len().div_ceil(2));
        rows.sort_by_key(|&row| track_of[row]);
        let mut tracks: Vec<&[usize]> = rows.chunk_by(|&a, &b| track_of[a] == track_of[b]).collect();
        tracks.shuffle(&mut random);
        let mut own = tracks.concat();
        unseen.extend(own.split_off(wanted.min(own.len())));
        own.shuffle(&mut random);
        training.push(own);
    }
    let seen: HashSet<usize> = training.iter().flatten().map(|&row| track_of[row]).collect();
    unseen.retain(|&row| !seen.contains(&track_of[row]));
    (training, unseen)
}

/// `None` if there is no row to test.
fn nearest_accuracy(study: &Study, rows: Rows, labelled: &[usize], tested: &[usize]) -> Result<Option<f64>> {
    if tested.is_empty() {
        return Ok(None);
    }
    let [queries, known] = [tested, labelled].map(|part| rows.select(part.iter().copied()));
    let (nearest, people) = (nearest_to(queries.view(), known.view(), 1)?, &study.dataset.people);
    let is_right =
        |(at, &row): (usize, &usize)| nearest.of(at).any(|(other, _)| people[labelled[other]] == people[row]);
    Ok(Some(percentage(tested.iter().enumerate().map(is_right))))
}
