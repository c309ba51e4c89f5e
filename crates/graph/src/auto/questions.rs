//! What to ask next: the answers that would name, or save from a wrong name, the most screen time.

use std::collections::HashSet;

use super::propagate::{Posterior, Problem};
use super::tuning::TUNING;

/// An answer is worth giving if it names this share of all screen time, or this many seconds.
const WORTH_SHARE: f32 = 0.005;
const WORTH_SECONDS: f32 = 60.0;
/// Above this chance, "Is this Ada?" is quicker to answer than "Who is this?".
const LIKELY: f32 = 0.15;
/// Names this confident are not questioned.
const SETTLED: f32 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ask {
    Who,
    Is { class: usize },
    SameAs { track: usize },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Question {
    pub track: usize,
    pub ask: Ask,
    /// The screen time that the answer is expected to name.
    pub seconds: f32,
    /// False once this answer would add little: when it is false for the first question, say so.
    pub worthwhile: bool,
}

/// The slices have one entry per track.
pub struct Asker<'a> {
    pub problem: &'a Problem<'a>,
    pub posterior: &'a Posterior,
    pub people: &'a [Option<usize>],
    pub confidences: &'a [f32],
    pub given: &'a [Option<usize>],
    pub seconds: &'a [f32],
    pub head_sizes: &'a [f32],
}

/// What one answer about a cluster would settle, and the track to show for it.
#[derive(Clone, Copy, Default)]
struct Stake {
    seconds: f32,
    track: usize,
    merit: f32,
}

impl Asker<'_> {
    pub fn questions(&self) -> Vec<Question> {
        let Problem { graph, corrected, answers, ignored, first_group, .. } = *self.problem;
        // A track that is put with an unnamed person is asked about with them.
        let topic = |track: usize| {
            let group = self.people[track].and_then(|person| person.checked_sub(first_group));
            group.unwrap_or(corrected.clusters.of[track] as usize)
        };
        let (mut stakes, mut total) = (vec![Stake::default(); corrected.classes.len()], 0.0);
        for track in (0..graph.len()).filter(|&track| !ignored[track]) {
            total += f64::from(self.seconds[track]);
            let is_named = self.people[track].is_some_and(|person| person < first_group);
            if self.given[track].is_some() || (is_named && self.confidences[track] >= SETTLED) {
                continue;
            }
            let stake = &mut stakes[topic(track)];
            stake.seconds += self.seconds[track] * if is_named { 1.0 - self.confidences[track] } else { 1.0 };
            // The track that a user will know most easily, and whose name will reach the rest most surely.
            let is_member = f32::from(corrected.clusters.of[track] as usize == topic(track));
            let merit = is_member
                * (graph.qualities[track] + 0.1)
                * (self.seconds[track].min(2.0) * self.head_sizes[track]).sqrt();
            if merit > stake.merit {
                (stake.track, stake.merit) = (track, merit);
            }
        }
        answers.skipped.iter().for_each(|&track| stakes[topic(track)].merit = 0.0);
        let rejected: HashSet<_> = answers.rejected.iter().collect();
        let of_ignored: HashSet<_> =
            answers.ignored.iter().map(|&track| corrected.origins[topic(track)]).collect();

        let ask = |(cluster, &Stake { seconds, track, .. }): (usize, &Stake)| {
            let guesses =
                if self.problem.is_seed(cluster) { &self.posterior.guesses } else { &self.posterior.chances };
            let is_open = |&&(person, _): &&(usize, f32)| {
                !rejected.contains(&(track, person))
                    && self.problem.cannot.partners(track).all(|other| self.people[other] != Some(person))
            };
            let (names, groups): (Vec<_>, Vec<_>) =
                guesses[cluster].iter().filter(is_open).partition(|guess| guess.0 < first_group);
            let likeliest = |guesses: &[(usize, f32)]| {
                guesses.iter().copied().filter(|guess| guess.1 >= LIKELY).max_by(|a, b| a.1.total_cmp(&b.1))
            };
            let quality = graph.qualities[track];
            let larger = |&(person, _): &(usize, f32)| {
                let other = &stakes[person - first_group];
                quality >= TUNING.clear_quality && other.merit > 0.0 && other.seconds > seconds
            };
            let ask = match (
                self.people[track].filter(|&person| person < first_group),
                likeliest(&names),
                likeliest(&groups).filter(larger),
            ) {
                (Some(class), ..) | (_, Some((class, _)), _) => Ask::Is { class },
                (.., Some((person, _))) => Ask::SameAs { track: stakes[person - first_group].track },
                _ => Ask::Who,
            };
            // Someone who is hard to make out and resembles nobody is mostly an extra, and so is the rest of
            // a cluster from which the user has ignored a track.
            let resembles: f32 = names.iter().map(|guess| guess.1).sum();
            let is_plain = corrected.clusters.all[cluster].is_clear()
                && !of_ignored.contains(&corrected.origins[cluster]);
            let matters = if is_plain {
                1.0
            } else {
                TUNING.extra_share + (1.0 - TUNING.extra_share) * resembles.min(1.0)
            };
            let seconds = seconds * matters;
            Question {
                track,
                ask,
                seconds,
                worthwhile: seconds >= WORTH_SECONDS.min(WORTH_SHARE * total as f32),
            }
        };
        let mut questions =
            Vec::from_iter(stakes.iter().enumerate().filter(|(_, stake)| stake.merit > 0.0).map(ask));
        questions.sort_unstable_by(|a, b| b.seconds.total_cmp(&a.seconds).then(a.track.cmp(&b.track)));
        questions
    }
}
