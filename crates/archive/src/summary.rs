//! The sums of one shard or of many: screen time by person, and what is at stake in each question.

use std::ops::Range;

use castlist_graph::auto::{Decision, Stakes};
use serde::{Deserialize, Serialize};

use crate::OnScreen;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// Screen time. Being in a frame twice counts once.
    pub seconds: f64,
    /// The summed lengths of the tracks.
    pub track_seconds: f64,
    pub tracks: usize,
    pub films: usize,
}

impl Tally {
    /// From the film and the seconds of each track, in order of both.
    pub fn of<Film: Copy + PartialEq>(tracks: impl IntoIterator<Item = (Film, Range<f64>)>) -> Self {
        let (mut tally, mut last_film, mut counted_to) = (Self::default(), None, 0.0);
        for (film, span) in tracks {
            if last_film.replace(film) != Some(film) {
                (tally.films, counted_to) = (tally.films + 1, 0.0);
            }
            let seconds = (span.end - span.start.max(counted_to)).max(0.0);
            tally += Self { seconds, track_seconds: span.end - span.start, tracks: 1, films: 0 };
            counted_to = span.end.max(counted_to);
        }
        tally
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        (self.seconds, self.track_seconds) =
            (self.seconds + other.seconds, self.track_seconds + other.track_seconds);
        (self.tracks, self.films) = (self.tracks + other.tracks, self.films + other.films);
    }
}

/// The cast in figures.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Totals {
    /// Each with their class, if they have one. Of very many unnamed, those with the least screen time are left out.
    pub people: Vec<(Option<usize>, Tally)>,
    pub left_out: usize,
    /// The summed lengths of the tracks that are not ignored.
    pub seconds: f64,
}

/// Of the people who can be in no other shard, a sum keeps this many.
const KEPT: usize = 1024;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sums {
    pub stakes: Stakes,
    /// By key. These people have seeds, and may be in any shard.
    pub shared: Vec<(usize, Tally)>,
    /// By falling screen time.
    pub local: Vec<Tally>,
    pub left_out: usize,
}

impl Sums {
    /// `films` has the spans of each film of the shard.
    pub fn of_shard(
        decisions: &[Decision],
        stakes: Stakes,
        films: &[Vec<OnScreen>],
        is_seed: impl Fn(usize) -> bool,
    ) -> Self {
        let spans =
            films.iter().enumerate().flat_map(|(film, spans)| spans.iter().map(move |span| (film, span)));
        let own = decisions.iter().zip(spans);
        let mut own =
            Vec::from_iter(own.filter_map(|(it, (film, span))| Some((it.person?, film, span.clone()?))));
        own.sort_by_key(|track| track.0);
        let people = own.chunk_by(|a, b| a.0 == b.0).map(|tracks| {
            (tracks[0].0, Tally::of(tracks.iter().map(|(_, film, span)| (*film, span.clone()))))
        });
        let (shared, local): (Vec<_>, Vec<_>) = people.partition(|one| is_seed(one.0));
        Self { stakes, shared, local: local.into_iter().map(|one| one.1).collect(), left_out: 0 }
    }

    pub fn sum(parts: &[&Self]) -> Self {
        let mut shared = Vec::from_iter(parts.iter().flat_map(|part| part.shared.iter().copied()));
        shared.sort_by_key(|one| one.0);
        shared.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());
        let mut local = Vec::from_iter(parts.iter().flat_map(|part| part.local.iter().copied()));
        local.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        let left_out =
            local.len().saturating_sub(KEPT) + parts.iter().map(|part| part.left_out).sum::<usize>();
        local.truncate(KEPT);
        Self { stakes: Stakes::sum(parts.iter().map(|part| &part.stakes)), shared, local, left_out }
    }
}
