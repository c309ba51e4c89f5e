//! The default method. Push [`Tracks`], prepare a [`Namer`] once, then name again after every answer.

mod answers;
mod blur;
mod clusters;
mod decode;
mod gallery;
mod graph;
mod pixels;
mod questions;
mod rules;
mod scores;
mod space;
mod split;
#[cfg(test)]
mod tests;
mod tracks;
mod walk;

pub use answers::{Answers, Ask, Naming, Question};
pub use gallery::Gallery;
pub use tracks::{Face, Features, Tracks};

use self::clusters::Clusters;
use self::gallery::Lens;
use self::graph::{Graph, Pairs};

use self::questions::Asker;
use self::rules::{Rules, check_tracks};
use self::space::{Space, quantile};
use self::walk::Walk;
use crate::{Matrix, Result};

/// The space is learned from at most this many runs of consecutive tracks, which tend to share people.
const LESSONS: usize = 8;
const LESSON_TRACKS: usize = 500;
/// Tracks whose best face has this quality carry names.
const CARRIER: f32 = 0.35;
const LEARNING_ROUNDS: usize = 2;
/// The space is learned from clusters with a face of this quality.
const TEACHER: f32 = 0.6;

/// All that does not depend on the answers.
#[derive(Clone, Debug)]
pub struct Namer {
    graph: Graph,
    clusters: Clusters,
    seconds: Vec<f32>,
    lens: Lens,
    walk: Option<Walk>,
    /// Whether tracks with close numbers tend to be in one scene.
    in_time_order: bool,
}

impl Namer {
    /// `together` lists the pairs of tracks that share a frame, and so are different people.
    pub fn new(mut tracks: Tracks, together: &[(usize, usize)]) -> Result<Self> {
        let count = tracks.seconds.len();
        check_tracks("a cannot-link", together.iter().flat_map(|&(a, b)| [a, b]), count)?;
        let view_weights = tracks.view_weights();
        let mut vectors = tracks.take_means(&view_weights);
        let projection = tracks.lesson.take().map_or(Ok(None), |lesson| lesson.learn())?;
        if let Some(projection) = &projection {
            vectors = projection.transform(vectors.view())?;
        }
        let blur = blur::remove(&mut vectors, &mut tracks.qualities);
        let carriers = rate(&mut tracks.qualities);
        let together = Pairs::new(count, together.iter().copied());
        let space = learn_space(&tracks, &vectors, &carriers, &together)?;
        space.place(&mut vectors);
        let in_time_order = !tracks.foreign || !together.is_empty();

        let mut graph = Graph::new(vectors, tracks.qualities, carriers, together, space.strangers)?;
        graph.unwhitening = space.unwhitening();
        let clusters = Clusters::discover(&graph, &Rules::new(&graph, &Answers::default()))?;
        let walk = projection.is_some().then(|| Walk::new(&graph));
        let lens = Lens { layout: tracks.layout, view_weights, projection, blur, space };
        Ok(Self { graph, clusters, seconds: tracks.seconds, lens, walk, in_time_order })
    }

    /// Each view's share in the comparison of tracks. They add up to 1.
    pub fn view_weights(&self) -> &[f32] {
        &self.lens.view_weights
    }

    fn rules(&self, answers: &Answers) -> Result<Rules<'_>> {
        check_tracks("an answer", answers.tracks(), self.graph.len())?;
        Ok(Rules::new(&self.graph, answers))
    }

    /// Answers that contradict each other are no error: labels win over links.
    pub fn name(&self, answers: &Answers) -> Result<Naming> {
        let rules = self.rules(answers)?;
        let clusters = self.clusters.answered(&self.graph, &rules)?;
        let mut scores =
            scores::score(&self.graph, &clusters, &rules, self.in_time_order.then_some(&self.seconds));
        if let Some(walk) = &self.walk {
            walk.extend(&clusters, &rules, &mut scores)?;
        }
        Ok(decode::decode(&self.graph, &clusters, &rules, &scores, &self.seconds))
    }

    /// Up to `count` questions, most useful first, each about another person where possible.
    ///
    /// `naming` comes from [`Self::name`] with the same answers. `skipped` holds the tracks of questions that
    /// were passed over: neither they nor the rest of their groups are asked about.
    ///
    /// # Panics
    /// If `naming` or `answers` are of other tracks.
    pub fn questions(
        &self,
        answers: &Answers,
        naming: &Naming,
        skipped: &[usize],
        count: usize,
    ) -> Vec<Question> {
        let (rules, skipped) = (&Rules::new(&self.graph, answers), skipped.iter().copied().collect());
        Asker { graph: &self.graph, rules, naming, seconds: &self.seconds, skipped }.questions(count)
    }
}

/// Finds the carriers. Where even the best faces are mediocre, all qualities are raised first.
fn rate(qualities: &mut [Option<f32>]) -> Vec<bool> {
    let best = quantile(&mut Vec::from_iter(qualities.iter().flatten().copied()), 0.9).unwrap_or(1.0);
    qualities.iter_mut().flatten().for_each(|quality| *quality = (*quality / best.max(0.3)).min(1.0));
    qualities.iter().map(|&quality| quality >= Some(CARRIER)).collect()
}

/// Clusters a sample of the carriers, learns from the clusters what tells people apart, and repeats.
fn learn_space(tracks: &Tracks, means: &Matrix, carriers: &[bool], together: &Pairs) -> Result<Space> {
    let good: Vec<usize> = (0..carriers.len()).filter(|&track| carriers[track]).collect();
    let runs = good.chunks(good.len().div_ceil(LESSONS).max(1));
    let sample: Vec<usize> = runs.flat_map(|run| run.iter().copied().take(LESSON_TRACKS)).collect();
    let means = means.view().select(sample.iter().copied());
    let qualities: Vec<_> = sample.iter().map(|&track| tracks.qualities[track]).collect();
    let mut pairs = Vec::new();
    for (row, &track) in sample.iter().enumerate() {
        pairs.extend(
            together
                .of(track)
                .filter_map(|other| sample[..row].binary_search(&other).ok())
                .map(|other| (row, other)),
        );
    }
    let foreign = tracks.foreign || Space::is_off_centre(means.view(), &pairs);
    let together = Pairs::new(sample.len(), pairs.into_iter());

    let first = Space::plain(means.view(), foreign || tracks.layout.features == Features::Pixels);
    if tracks.layout.features == Features::Pixels {
        // MLPP has done the learning, and clusters of pixels are too impure to add to it.
        return Ok(first);
    }
    let mut space = first.clone();
    for _ in 0..LEARNING_ROUNDS {
        let (vectors, everyone) = (space.placed(means.view()), vec![true; sample.len()]);
        let graph = Graph::new(vectors, qualities.clone(), everyone, together.clone(), space.strangers)?;
        let clusters = Clusters::discover(&graph, &Rules::new(&graph, &Answers::default()))?;
        let good = |members: &&[u32]| members.iter().any(|&row| qualities[row as usize] >= Some(TEACHER));
        let people: Vec<&[u32]> =
            clusters.iter().map(|cluster| cluster.members.as_slice()).filter(good).collect();
        space = space.refined(means.view(), &people, &first);
    }
    Ok(space)
}
