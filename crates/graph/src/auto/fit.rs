//! Fitting the model: cluster a sample of the tracks, fit the space and the evidence to the clusters, and repeat.

use super::clusters::{Clusters, TrackGraph};
use super::evidence::{Evidence, is_off_centre, quantile};
use super::model::{Model, relative};
use super::space::{Space, mean_of};
use super::tracks::{FaceKind, Means, Tracks};
use super::tuning::TUNING;
use crate::{Matrix, Result, Rows, Sparse};

/// The sample is at most this many runs of consecutive tracks, which tend to share people.
const SAMPLE_RUNS: usize = 8;
const SAMPLE_RUN_TRACKS: usize = 500;
const FITTING_ROUNDS: usize = 2;

pub fn fit(tracks: &Tracks, together: &Sparse) -> Result<Model> {
    let (kind, Means { vectors, qualities }) = (tracks.kind, &tracks.views[0]);
    let best = quantile(&mut Vec::from_iter(qualities.iter().copied().filter(|&quality| quality > 0.0)), 0.9);
    let best_quality = best.unwrap_or(1.0).max(TUNING.clear_quality);
    // Portraits are left out, so that adding one changes nobody else.
    let usable = (0..tracks.len()).filter(|&track| qualities[track] > 0.0 && tracks.seconds[track] > 0.0);
    let usable = Vec::from_iter(usable);
    let runs = usable.chunks(usable.len().div_ceil(SAMPLE_RUNS).max(1));
    let sample = Vec::from_iter(runs.flat_map(|run| run.iter().copied().take(SAMPLE_RUN_TRACKS)));

    let (means, width) = (vectors.view().select(sample.iter().copied()), vectors.width());
    let residuals = Rows::new(&tracks.residuals, width)?;
    let qualities = relative(&Vec::from_iter(sample.iter().map(|&track| qualities[track])), best_quality);
    let in_sample = |(other, weight): (usize, f64)| Some((sample.binary_search(&other).ok()?, weight));
    let together = Sparse::from_rows(sample.iter().map(|&track| together.row(track).filter_map(in_sample)));
    let embed = |space: &Space| space.embed(means.clone(), &qualities);
    let cluster = |model: &Model| {
        let graph = TrackGraph::new(model, embed(&model.space), qualities.clone(), together.clone());
        Clusters::new(&graph, []).grown(&graph)
    };

    let mut first = Space::new(vec![0.0; width], residuals);
    let recentre = kind != FaceKind::Centred
        && is_off_centre(embed(&Space::new(first.centre.clone(), residuals.slice(0..0))).view());
    if recentre {
        first.centre = mean_of(means.view());
    }
    let prior = Evidence::prior(embed(&first).view(), kind.tuning().reliability)?;
    let mut model =
        Model { kind, space: first.clone(), evidence: prior, best_quality, population: sample.len() };
    if recentre {
        // Whoever fills the film lies near its mean, and is in no cluster yet: all the rest count as one person.
        let (mut people, mut rest) = (Matrix::zeros(0, width), Vec::new());
        for one in cluster(&model)?.all {
            if one.centroid.is_clear() {
                people.push(&mean_of(means.view().select(one.tracks()).view()))
            } else {
                rest.extend(one.tracks())
            }
        }
        rest.first().inspect(|_| people.push(&mean_of(means.view().select(rest.iter().copied()).view())));
        first.centre = mean_of(people.view());
        model.space = first.clone();
    }
    for _ in 0..FITTING_ROUNDS {
        let clusters = cluster(&model)?;
        let people = Vec::from_iter(clusters.all.iter().map(|cluster| cluster.members.as_slice()));
        model.space = first.refitted(means.view(), &qualities, &people, residuals);
        model.evidence = prior.refitted(embed(&model.space).view(), &qualities, &people);
    }
    Ok(Model { population: tracks.len(), ..model })
}
