//! The stages of `auto`, in order.

use super::clusters::{Cluster, Clusters, TrackGraph};
use super::correct::{Corrected, correct};
use super::evidence::{Evidence, is_off_centre, quantile};
use super::propagate::Problem;
use super::questions::{Asker, Question};
use super::scene::Scenes;
use super::space::{Space, mean_of};
use super::tracks::{FaceKind, Means, Tracks};
use super::tuning::TUNING;
use crate::decode::{Decoder, UNKNOWN};
use crate::links::Constraints;
use crate::{Answers, Error, Labels, Matrix, Result, Rows, Sparse};

/// The space is fitted on at most this many runs of consecutive tracks, which tend to share people.
const SAMPLE_RUNS: usize = 8;
const SAMPLE_RUN_TRACKS: usize = 500;
const FITTING_ROUNDS: usize = 2;
/// Only the user's word has confidence 1.
pub(super) const MAX_CONFIDENCE: f32 = 0.99;

/// All that does not depend on the answers.
#[derive(Clone, Debug)]
pub struct Namer {
    pub(super) graph: TrackGraph,
    pub(super) space: Space,
    clusters: Clusters,
    /// The pairs of clusters that are near by face.
    neighbours: Sparse,
    /// Each track's odds of being the person of its cluster.
    memberships: Vec<f32>,
    seconds: Vec<f32>,
    head_sizes: Vec<f32>,
    together: Vec<(usize, usize)>,
}

/// One entry per track, and the questions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Naming {
    /// `None` is unknown.
    pub classes: Vec<Option<usize>>,
    /// The probability that the class is right: 1 only for what the user said, 0 for unknown.
    pub confidences: Vec<f32>,
    /// Equal for the tracks of one unnamed person. `None` if named, ignored or too poor to place.
    pub groups: Vec<Option<usize>>,
    /// From 0 to 1, rising with the odds of the class or group where the confidence no longer does.
    pub fits: Vec<f32>,
    /// Most useful first.
    pub questions: Vec<Question>,
}

impl Namer {
    /// `together` lists the pairs of tracks that share a frame, and so are different people.
    pub fn new(tracks: Tracks, together: Vec<(usize, usize)>) -> Result<Self> {
        let Tracks { kind, seconds, positions, views: [faces, clothes, hair, head, setup], residuals } =
            tracks;
        let count = seconds.len();
        if let Some(row) = together.iter().map(|&(a, b)| a.max(b)).find(|&track| track >= count) {
            return Err(Error::NoSuchRow { what: "a cannot-link", row, rows: count });
        }
        let Means { vectors, qualities } = faces;
        let means = if vectors.is_empty() { Matrix::zeros(count, 1) } else { vectors };
        let pairs = Sparse::undirected(count, together.iter().map(|&(a, b)| (a, b, 1.0)));
        let qualities = relative(qualities);
        // Portraits are left out, so that adding one changes nobody else.
        let usable =
            Vec::from_iter((0..count).filter(|&track| qualities[track] > 0.0 && seconds[track] > 0.0));
        let runs = usable.chunks(usable.len().div_ceil(SAMPLE_RUNS).max(1));
        let sample = Vec::from_iter(runs.flat_map(|run| run.iter().copied().take(SAMPLE_RUN_TRACKS)));
        let residuals = Rows::new(&residuals, means.width())?;
        let (space, evidence) = fit(kind, means.view(), &qualities, &pairs, &sample, residuals)?;

        let faces = space.embed(means, &qualities);
        let mut graph = TrackGraph {
            faces,
            qualities,
            evidence,
            sure_odds: sure_odds(kind),
            together: pairs,
            scene: Sparse::zeros(count),
        };
        let mut clusters = Clusters::new(&graph).grown(&graph)?;
        // Crops gather few of a person's tracks, so that two tracks left apart are likelier to be one person.
        let prior = if is_crop(kind) { TUNING.pixel_prior } else { 1.0 };
        let scenes = Scenes::fit(&graph, &clusters, &positions, [clothes, hair, head], setup, prior);
        // Crops cannot tell look-alikes apart, so one that the clothes speak against is not trusted.
        for track in if is_crop(kind) { scenes.odd_ones_out(&clusters) } else { Vec::new() } {
            clusters.detach(&graph, &[track]);
            graph.qualities[track] = 0.0;
            *clusters.all.last_mut().expect("a track was just detached") = graph.cluster_of([track]);
        }
        graph.scene = scenes.odds(&graph, &clusters);
        if graph.scene.entries().any(|edge| edge.2 > 1.0) {
            clusters = clusters.grown(&graph)?;
            // The returns of a set-up took up each other's edges, and now need edges to others.
            let all = scenes.odds(&graph, &clusters);
            graph.scene = Sparse::undirected(count, all.entries().chain(graph.scene.entries()));
        }
        // The nearest of all to a poor face are other poor faces, so clear clusters are searched on their own.
        let all = Vec::from_iter(0..clusters.all.len());
        let near =
            [clusters.nearest(&graph, &all, |_| true)?, clusters.nearest(&graph, &all, Cluster::is_clear)?];
        let neighbours = Sparse::undirected(all.len(), near.iter().flatten().map(|&(a, b)| (a, b, 1.0)));
        let memberships = (0..count).map(|track| clusters.membership(&graph, track)).collect();
        let head_sizes =
            positions.iter().map(|at| at.and_then(|at| at.head).map_or(1.0, |head| head.size)).collect();
        Ok(Self { graph, space, clusters, neighbours, memberships, seconds, head_sizes, together })
    }

    /// The pairs of tracks that share a frame.
    pub fn together(&self) -> &[(usize, usize)] {
        &self.together
    }

    pub fn name(&self, answers: &Answers) -> Result<Naming> {
        Ok(self.name_clusters(answers)?.0)
    }

    pub(super) fn name_clusters(&self, answers: &Answers) -> Result<(Naming, Corrected)> {
        let said = answers.reconcile(self.graph.len(), &self.together)?;
        let constraints = Constraints::of_components(&said.leaders, &said.apart);
        let corrected = correct(&self.graph, &self.space, &self.clusters, answers, &said)?;
        let classes = answers.labels.iter().chain(&answers.rejected).map(|&(_, class)| class + 1);
        let problem = Problem {
            graph: &self.graph,
            corrected: &corrected,
            neighbours: &self.neighbours,
            cannot: &constraints.cannot,
            answers,
            ignored: &said.ignored,
            first_group: classes.max().unwrap_or(0),
        };
        let (posterior, first_group) = (problem.solve()?, problem.first_group);

        let (cluster_of, clusters) =
            (|track: usize| corrected.clusters.of[track] as usize, &corrected.clusters.all);
        let membership = |track: usize| {
            if clusters[cluster_of(track)].members.len() > 1 {
                self.memberships[track]
            } else {
                f32::INFINITY
            }
        };
        let mut decoder = Decoder::new(
            &Labels { classes: 0, given: &said.given, denied: &answers.rejected },
            Some(&constraints),
        );
        decoder.least_confidence = TUNING.least_confidence;
        let (people, mut confidences) = decoder.sparse(|track| {
            let belongs = 1.0 - (1.0 + membership(track)).recip();
            let chances = posterior.chances[cluster_of(track)]
                .iter()
                .map(move |&(person, chance)| (person, belongs * chance));
            let unknown = 1.0 - chances.clone().map(|chance| chance.1).sum::<f32>();
            chances.chain([(UNKNOWN, unknown.max(1.0 - MAX_CONFIDENCE))])
        });
        let asker = Asker {
            problem: &problem,
            posterior: &posterior,
            people: &people,
            confidences: &confidences,
            given: &said.given,
            seconds: &self.seconds,
            head_sizes: &self.head_sizes,
        };
        let mut naming = Naming { questions: asker.questions(), ..Naming::default() };
        for (track, (&person, confidence)) in people.iter().zip(&mut confidences).enumerate() {
            let (class, cluster) = (person.filter(|&person| person < first_group), cluster_of(track));
            let is_clear = self.graph.qualities[track] >= TUNING.clear_quality && !said.ignored[track];
            // A track that decoding has parted from its seed is a group by itself.
            let own = if problem.is_seed(cluster) { clusters.len() + said.leaders[track] } else { cluster };
            let group = person.map_or(is_clear.then_some(own), |person| person.checked_sub(first_group));
            let odds = match person {
                Some(_) if *confidence < 0.98 => *confidence / (1.0 - *confidence),
                _ if said.given[track].is_some() => f32::INFINITY,
                _ => group.or(class).map_or(0.0, |_| membership(track).min(1e18)),
            };
            *confidence = class.map_or(0.0, |_| {
                confidence.min(if said.given[track].is_some() { 1.0 } else { MAX_CONFIDENCE })
            });
            naming.classes.push(class);
            naming.groups.push(group);
            naming.fits.push(1.0 - (1.0 + odds.ln_1p() / 10.0).recip());
        }
        Ok((Naming { confidences, ..naming }, corrected))
    }
}

fn is_crop(kind: FaceKind) -> bool {
    matches!(kind, FaceKind::Crops { .. })
}

fn sure_odds(kind: FaceKind) -> f32 {
    if is_crop(kind) { TUNING.pixel_sure_odds } else { TUNING.sure_odds }
}

/// Where even the best faces are mediocre, all qualities are raised.
fn relative(mut qualities: Vec<f32>) -> Vec<f32> {
    let best = quantile(&mut Vec::from_iter(qualities.iter().copied().filter(|&quality| quality > 0.0)), 0.9);
    qualities
        .iter_mut()
        .for_each(|quality| *quality = (*quality / best.unwrap_or(1.0).max(TUNING.clear_quality)).min(1.0));
    qualities
}

/// Clusters the `sample`, fits the space and the evidence to the clusters, and repeats.
fn fit(
    kind: FaceKind,
    means: Rows,
    qualities: &[f32],
    together: &Sparse,
    sample: &[usize],
    residuals: Rows,
) -> Result<(Space, Evidence)> {
    let means = means.select(sample.iter().copied());
    let qualities = Vec::from_iter(sample.iter().map(|&track| qualities[track]));
    let in_sample = |(other, weight): (usize, f64)| Some((sample.binary_search(&other).ok()?, weight));
    let together = Sparse::from_rows(sample.iter().map(|&track| together.row(track).filter_map(in_sample)));
    let cluster = |space: &Space, evidence: Evidence| {
        let (faces, scene) = (space.embed(means.clone(), &qualities), Sparse::zeros(sample.len()));
        let graph = TrackGraph {
            faces,
            qualities: qualities.clone(),
            evidence,
            sure_odds: sure_odds(kind),
            together: together.clone(),
            scene,
        };
        Clusters::new(&graph).grown(&graph)
    };
    let mut first = Space::new(vec![0.0; means.width()], residuals);
    let recentre = kind != FaceKind::Centred
        && is_off_centre(
            Space::new(first.centre.clone(), residuals.slice(0..0)).embed(means.clone(), &qualities).view(),
        );
    if recentre {
        first.centre = mean_of(means.view());
    }
    let reliability = if is_crop(kind) { TUNING.pixel_reliability } else { TUNING.embedding_reliability };
    let prior = Evidence::prior(first.embed(means.clone(), &qualities).view(), reliability)?;
    if recentre {
        // Whoever fills the film lies near its mean, and is in no cluster yet: all the rest count as one person.
        let (mut people, mut rest) = (Matrix::zeros(0, means.width()), Vec::new());
        for one in cluster(&first, prior)?.all {
            if one.is_clear() {
                people.push(&mean_of(means.view().select(one.tracks()).view()))
            } else {
                rest.extend(one.tracks())
            }
        }
        rest.first().inspect(|_| people.push(&mean_of(means.view().select(rest.iter().copied()).view())));
        first.centre = mean_of(people.view());
    }
    let (mut space, mut evidence) = (first.clone(), prior);
    for _ in 0..FITTING_ROUNDS {
        let clusters = cluster(&space, evidence)?;
        let people = Vec::from_iter(clusters.all.iter().map(|cluster| cluster.members.as_slice()));
        space = first.refitted(means.view(), &qualities, &people, residuals);
        evidence = prior.refitted(space.embed(means.clone(), &qualities).view(), &qualities, &people);
    }
    Ok((space, evidence))
}
