//! Who each track of a shard is, given the seeds.

use serde::{Deserialize, Serialize};

use super::index::Index;
use super::propagate::Problem;
use super::questions::{Stake, Stakes};
use super::seeds::Seeds;
use super::shard::{DERIVED, Shard, key, row_of, shard_of};
use super::tuning::{MAX_CONFIDENCE, TUNING};
use crate::decode::{Decoder, UNKNOWN};
use crate::links::Constraints;
use crate::{Labels, Result};

/// Names this confident are not questioned.
const SETTLED: f32 = 0.9;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// Equal for the tracks of one person, whose class [`Seeds::class`] gives. `None` if ignored or too poor to place.
    pub person: Option<usize>,
    /// The probability that the person is right: 1 only for what the user said.
    pub confidence: f32,
    /// From 0 to 1, rising with the odds of the person where the confidence no longer does.
    pub fit: f32,
}

impl Shard {
    /// A decision for each row, and what answers about them would settle.
    pub fn solve(&self, index: &Index, seeds: &Seeds) -> Result<(Vec<Decision>, Stakes)> {
        let (corrected, rows) = (&seeds.corrected, 0..self.tracks.len());
        let parts = Vec::from_iter(
            rows.clone().map(|row| corrected.part_of(key(self.number, row), self.tracks[row].cluster)),
        );
        let answers =
            seeds.answers.renumbered(|track| (shard_of(track) == self.number).then(|| row_of(track)));
        let (mut given, mut ignored) = (vec![None; rows.len()], vec![false; rows.len()]);
        let (mut leaders, mut firsts) = (Vec::from_iter(rows.clone()), std::collections::HashMap::new());
        for at in seeds.answered_in(self.number) {
            let row = row_of(corrected.tracks[at]);
            given[row] = corrected.said.given[at].map(|_| seeds.people[&parts[row]].0);
            ignored[row] = corrected.said.ignored[at];
            leaders[row] = *firsts.entry(corrected.said.leaders[at]).or_insert(row);
        }
        let apart = self.together.iter().chain(&answers.cannot_links).copied();
        let apart =
            Vec::from_iter(apart.filter(|&(a, b)| !ignored[a] && !ignored[b] && leaders[a] != leaders[b]));
        let constraints = Constraints::of_components(&leaders, &apart);
        let cannot = &constraints.cannot;
        let problem =
            Problem { model: &index.model, seeds, shard: self, parts: &parts, ignored: &ignored, cannot };
        let solved = problem.solve()?;

        let seed_of = Vec::from_iter(parts.iter().map(|part| seeds.people.get(part)));
        let membership = |row: usize| {
            if problem.size(parts[row]) > 1 { self.tracks[row].membership } else { f32::INFINITY }
        };
        let memberships = Vec::from_iter(rows.clone().map(membership));
        let chances = Vec::from_iter(rows.clone().map(|row| {
            seed_of[row]
                .map_or_else(|| solved.get(&parts[row]).map_or(&[][..], Vec::as_slice), std::slice::from_ref)
        }));
        let labels = Labels { classes: 0, given: &given, denied: &answers.rejected };
        let mut decoder = Decoder::new(&labels, Some(&constraints));
        decoder.least_confidence = TUNING.least_confidence;
        let (people, confidences) = decoder.sparse(|row| {
            let belongs = 1.0 - (1.0 + memberships[row]).recip();
            let chances = chances[row].iter().map(move |&(person, chance)| (person, belongs * chance));
            let unknown = 1.0 - chances.clone().map(|chance| chance.1).sum::<f32>();
            chances.chain([(UNKNOWN, unknown.max(1.0 - MAX_CONFIDENCE))])
        });

        let mut stakes = Stakes::default();
        let is_skipped = std::collections::HashSet::<&usize>::from_iter(&answers.skipped);
        let mut rejected = answers.rejected.clone();
        rejected.sort_unstable();
        for (row, track) in self.tracks.iter().enumerate().filter(|&(row, _)| !ignored[row]) {
            stakes.seconds += f64::from(track.seconds);
            let (part, is_open, doubt) = (parts[row], given[row].is_none(), 1.0 - confidences[row]);
            // It is asked about with its person while they have no name, and else with its own cluster.
            let topics = match people[row] {
                None => [Some((part, None, 1.0)), None],
                Some(person) => [
                    Some((person, Some((person, false)), 1.0)),
                    Some((part, Some((person, true)), doubt)).filter(|_| confidences[row] < SETTLED),
                ],
            };
            for (topic, condition, share) in topics.into_iter().flatten().filter(|_| is_open) {
                let own = rejected[rejected.partition_point(|answer| answer.0 < row)..].iter();
                let refused = own.take_while(|answer| answer.0 == row).map(|answer| answer.1);
                stakes.all.push(Stake {
                    topic,
                    condition,
                    seconds: share * track.seconds,
                    skipped: is_skipped.contains(&row),
                    merit: if topic == part { track.merit } else { 0.0 },
                    track: key(self.number, row),
                    is_clear: track.quality >= TUNING.clear_quality,
                    barred: cannot.partners(row).filter_map(|other| people[other]).chain(refused).collect(),
                    chances: seed_of[row].is_none().then(|| chances[row].to_vec()).filter(|_| topic == part),
                });
            }
        }
        stakes.sum_up();

        let decide = |row: usize| {
            let confidence = confidences[row].min(if given[row].is_some() { 1.0 } else { MAX_CONFIDENCE });
            let is_clear = self.tracks[row].quality >= TUNING.clear_quality && !ignored[row];
            // A track that decoding has parted from its seed is a person by itself.
            let own = if seed_of[row].is_some() {
                key(self.number, leaders[row]) + 127 * DERIVED
            } else {
                parts[row]
            };
            let person = people[row].or(is_clear.then_some(own));
            let odds = match people[row] {
                Some(_) if confidence < 0.98 => confidence / (1.0 - confidence),
                _ if given[row].is_some() => f32::INFINITY,
                _ => person.map_or(0.0, |_| memberships[row].min(1e18)),
            };
            Decision { person, confidence, fit: 1.0 - (1.0 + odds.ln_1p() / 10.0).recip() }
        };
        Ok((rows.map(decide).collect(), stakes))
    }
}
