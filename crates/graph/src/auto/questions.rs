//! What to ask next: the answers that would name, or save from a wrong name, the most screen time.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::seeds::{Chances, Seeds};
use super::tuning::TUNING;

/// An answer is worth giving if it names this share of all screen time, or this many seconds.
const WORTH_SHARE: f32 = 0.005;
const WORTH_SECONDS: f32 = 60.0;
/// Above this chance, "Is this Ada?" is quicker to answer than "Who is this?".
const LIKELY: f32 = 0.15;
/// Of the topics that are no seeds, a sum of shards keeps this many: the weightiest.
const KEPT: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Prompt {
    Who,
    Is { class: usize },
    SameAs { track: usize },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inquiry {
    pub track: usize,
    pub ask: Prompt,
    /// The screen time that the answer is expected to name.
    pub seconds: f32,
    /// False once this answer would add little: when it is false for the first question, say so.
    pub worthwhile: bool,
}

/// What one answer about a cluster would settle, and the track to show for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Stake {
    pub topic: usize,
    /// It counts only while this person has a name, or has none. So it holds whoever is named later.
    pub condition: Option<(usize, bool)>,
    pub seconds: f32,
    pub skipped: bool,
    /// The rest is of the track to show.
    pub merit: f32,
    pub track: usize,
    pub is_clear: bool,
    /// The people that it cannot be.
    pub barred: Vec<usize>,
    /// Who a topic that is no seed may be.
    pub chances: Option<Chances>,
}

impl Stake {
    fn absorb(&mut self, other: &mut Self) {
        if other.merit > self.merit {
            std::mem::swap(self, other);
        }
        (self.seconds, self.skipped) = (self.seconds + other.seconds, self.skipped || other.skipped);
    }
}

/// The stakes of one shard or of many.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stakes {
    /// By topic and condition.
    pub(super) all: Vec<Stake>,
    /// All screen time that is not ignored.
    pub seconds: f64,
}

impl Stakes {
    pub(super) fn sum_up(&mut self) {
        self.all.sort_by_key(|stake| (stake.topic, stake.condition));
        self.all.dedup_by(|next, kept| {
            let is_same = (next.topic, next.condition) == (kept.topic, kept.condition);
            is_same.then(|| kept.absorb(next)).is_some()
        });
    }

    pub fn sum<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for part in parts {
            sum.all.extend_from_slice(&part.all);
            sum.seconds += part.seconds;
        }
        sum.sum_up();
        let mut weights =
            Vec::from_iter(sum.all.iter().filter(|it| it.chances.is_some()).map(|it| it.seconds));
        if weights.len() > KEPT {
            let least = *weights.select_nth_unstable_by(KEPT, |a, b| b.total_cmp(a)).1;
            let mut ties = 0..KEPT;
            sum.all.retain(|it| {
                it.chances.is_none()
                    || it.skipped
                    || it.seconds > least
                    || it.seconds == least && ties.next().is_some()
            });
        }
        sum
    }

    /// Most useful first.
    pub fn questions(&self, seeds: &Seeds) -> Vec<Inquiry> {
        let counts =
            |stake: &&Stake| stake.condition.is_none_or(|(who, named)| seeds.class(who).is_some() == named);
        let mut stakes = Vec::from_iter(self.all.iter().filter(counts).cloned());
        stakes.dedup_by(|next, kept| (next.topic == kept.topic).then(|| kept.absorb(next)).is_some());
        stakes.retain(|stake| stake.merit > 0.0 && !stake.skipped);
        let parts = &seeds.corrected;
        let of_ignored: HashSet<_> =
            parts.answers.ignored.iter().map(|&at| parts.parts[&parts.of[at]].origin).collect();

        let ask = |stake: &Stake| {
            let guesses = stake.chances.as_ref().or(seeds.guesses.get(&stake.topic)).into_iter().flatten();
            let (names, groups): (Chances, Chances) = guesses
                .filter(|guess| !stake.barred.contains(&guess.0))
                .partition(|it| seeds.class(it.0).is_some());
            let likeliest = |guesses: &Chances| {
                let likely = guesses.iter().filter(|guess| guess.1 >= LIKELY);
                likely.max_by(|a, b| a.1.total_cmp(&b.1)).map(|guess| guess.0)
            };
            let held = stake.condition.and_then(|(person, _)| seeds.class(person));
            let other = likeliest(&groups)
                .and_then(|person| stakes.binary_search_by_key(&person, |it| it.topic).ok());
            let larger =
                other.map(|at| &stakes[at]).filter(|other| stake.is_clear && other.seconds > stake.seconds);
            let ask = match (held.or_else(|| seeds.class(likeliest(&names)?)), larger) {
                (Some(class), _) => Prompt::Is { class },
                (_, Some(other)) => Prompt::SameAs { track: other.track },
                _ => Prompt::Who,
            };
            // Someone who is hard to make out and resembles nobody is mostly an extra, and so is the rest of
            // a cluster from which the user has ignored a track.
            let resembles: f32 = names.iter().map(|guess| guess.1).sum();
            let part = parts.parts.get(&stake.topic);
            let is_plain =
                part.is_some_and(|part| part.node.centroid.is_clear() && !of_ignored.contains(&part.origin));
            let matters = if is_plain {
                1.0
            } else {
                TUNING.extra_share + (1.0 - TUNING.extra_share) * resembles.min(1.0)
            };
            let seconds = stake.seconds * matters;
            let worthwhile = seconds >= WORTH_SECONDS.min(WORTH_SHARE * self.seconds as f32);
            Inquiry { track: stake.track, ask, seconds, worthwhile }
        };
        let mut questions = Vec::from_iter(stakes.iter().map(ask));
        questions.sort_unstable_by(|a, b| b.seconds.total_cmp(&a.seconds).then(a.track.cmp(&b.track)));
        questions
    }
}
