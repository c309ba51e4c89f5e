//! What to ask next: the answers that would name, or save from a wrong name, the most screen time.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use super::clusters::needed_to_join;
use super::graph::Graph;
use super::rules::Rules;
use super::scores::probability;
use super::{Ask, Naming, Question};
use crate::Matrix;
use crate::rows::{add_scaled, dot};

/// An answer is worth giving if it names this share of all screen time, or this many seconds.
const WORTH_SHARE: f32 = 0.005;
const WORTH_SECONDS: f32 = 60.0;
/// Above this chance, "Is this Ada?" is quicker to answer than "Who is this?".
const LIKELY: f32 = 0.1;
/// Names this confident are not questioned.
const SETTLED: f32 = 0.9;

pub struct Asker<'a> {
    pub graph: &'a Graph,
    pub rules: &'a Rules<'a>,
    pub naming: &'a Naming,
    pub seconds: &'a [f32],
    pub skipped: HashSet<usize>,
}

impl Asker<'_> {
    pub fn questions(&self, count: usize) -> Vec<Question> {
        let mut questions = self.about_groups(count);
        questions.extend(self.about_doubts());
        questions.extend(self.about_strays());
        let counted = (0..self.graph.len()).filter(|&track| !self.rules.ignored[track]);
        let total = counted.map(|track| f64::from(self.seconds[track])).sum::<f64>() as f32;
        for question in &mut questions {
            question.worthwhile = self.graph.carriers[question.track]
                && question.seconds >= WORTH_SECONDS.min(WORTH_SHARE * total);
        }
        // Poor faces come last, however long they are on screen: their names would go no further.
        let good = |question: &Question| self.graph.carriers[question.track];
        questions.sort_unstable_by(|a, b| {
            good(b).cmp(&good(a)).then(b.seconds.total_cmp(&a.seconds)).then(a.track.cmp(&b.track))
        });
        questions.truncate(count);
        questions
    }

    fn question(&self, track: usize, ask: Ask, seconds: f32) -> Question {
        Question { track, ask, seconds, worthwhile: false }
    }

    fn time_of(&self, tracks: &[usize]) -> f32 {
        tracks.iter().map(|&track| self.seconds[track]).sum()
    }

    /// The track that a user will know most easily, and whose name will reach the rest most surely.
    fn face_of(&self, tracks: &[usize]) -> Option<usize> {
        let merit = |track: usize| {
            self.graph.weight(track) * self.naming.fits[track] * self.seconds[track].min(2.0).sqrt()
        };
        let shown = tracks.iter().copied().filter(|&track| self.seconds[track] > 0.0);
        let rank =
            |&track: &usize| (self.graph.carriers[track], merit(track).to_bits(), std::cmp::Reverse(track));
        shown.max_by_key(rank).filter(|_| !tracks.iter().any(|track| self.skipped.contains(track)))
    }

    /// The mean direction of each set of tracks.
    fn directions<'t>(&self, sets: impl ExactSizeIterator<Item = &'t Vec<usize>>) -> Matrix {
        let mut directions = Matrix::zeros(sets.len(), self.graph.vectors.width());
        for (direction, tracks) in directions.iter_mut().zip(sets) {
            for &track in tracks.iter().step_by(tracks.len().div_ceil(256)) {
                add_scaled(direction, self.graph.weight(track), self.graph.vectors.row(track));
            }
        }
        directions.normalise_rows();
        directions
    }

    fn chance_of_same(&self, first: &[usize], second: &[usize], cosine: f32) -> f32 {
        let needed = needed_to_join(self.graph, first.len().min(second.len()), first.len().max(second.len()));
        // Much of what keeps two looks of one person apart is not noise, so the curve is flatter than a track's.
        probability((self.graph.strangers.likeness(cosine) - needed) / 2.0)
    }

    /// Whether the user said, or the film shows, that these tracks are not the person of the tracks that `is` accepts.
    fn kept_apart(&self, tracks: &[usize], is: impl Fn(usize) -> bool + Copy) -> bool {
        tracks.iter().any(|&track| self.rules.different(track).any(is))
            || 4 * tracks.iter().filter(|&&track| self.rules.together(track).any(is)).count() >= tracks.len()
    }

    fn about_groups(&self, count: usize) -> Vec<Question> {
        let (classes, mut groups) = (members(&self.naming.classes), Vec::new());
        for (group, tracks) in members(&self.naming.groups) {
            groups.extend(self.face_of(&tracks).map(|face| (group, face, tracks)));
            if groups.len() >= count.saturating_add(32) {
                break;
            }
        }
        let directions = self.directions(groups.iter().map(|group| &group.2));
        let named = self.directions(classes.iter().map(|class| &class.1));
        let ask = |(index, (_, face, tracks)): (usize, &(usize, usize, Vec<usize>))| {
            let seconds = self.time_of(tracks);
            let cosines = named.view().iter().map(|class| dot(class, directions.row(index)));
            if let Some((class, cosine)) = cosines.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)) {
                let (class, others) = (classes[class].0, &classes[class].1);
                if self.chance_of_same(tracks, others, cosine) > LIKELY
                    && !tracks.iter().any(|&track| self.rules.rejects(track, class))
                    && !self.kept_apart(tracks, |other| self.naming.classes[other] == Some(class))
                {
                    return self.question(*face, Ask::Is { class }, seconds);
                }
            }
            // A likely second look of a larger group waits its turn behind new people.
            for (earlier, (group, other_face, others)) in groups[..index.min(64)].iter().enumerate() {
                let chance =
                    self.chance_of_same(tracks, others, dot(directions.row(index), directions.row(earlier)));
                if chance > 2.0 * LIKELY
                    && !self.kept_apart(tracks, |other| self.naming.groups[other] == Some(*group))
                {
                    return self.question(
                        *face,
                        Ask::SameAs { track: *other_face },
                        seconds * (1.0 - chance).max(0.5),
                    );
                }
            }
            self.question(*face, Ask::Who, seconds)
        };
        groups.par_iter().enumerate().map(ask).collect()
    }

    fn about_doubts(&self) -> Vec<Question> {
        // Tracks that hang on one weak label all have its confidence, and one answer settles them all.
        let mut doubts: BTreeMap<(usize, u32), Vec<usize>> = BTreeMap::new();
        for (track, (class, confidence)) in
            self.naming.classes.iter().zip(&self.naming.confidences).enumerate()
        {
            if let Some(class) = class.filter(|_| *confidence < SETTLED) {
                doubts.entry((class, confidence.to_bits())).or_default().push(track);
            }
        }
        let ask = |((class, _), tracks): ((usize, u32), Vec<usize>)| {
            let face = self.face_of(&tracks)?;
            Some(self.question(
                face,
                Ask::Is { class },
                self.time_of(&tracks) * (1.0 - self.naming.confidences[face]),
            ))
        };
        doubts.into_iter().filter_map(ask).collect()
    }

    fn about_strays(&self) -> impl Iterator<Item = Question> {
        let stray = |&track: &usize| {
            self.naming.classes[track].or(self.naming.groups[track]).is_none()
                && self.seconds[track] > 0.0
                && !self.rules.ignored[track]
                && !self.skipped.contains(&track)
        };
        (0..self.graph.len()).filter(stray).map(|track| self.question(track, Ask::Who, self.seconds[track]))
    }
}

/// The tracks of each key, in the order of the keys.
fn members(keys: &[Option<usize>]) -> Vec<(usize, Vec<usize>)> {
    let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (track, key) in keys.iter().enumerate() {
        key.iter().for_each(|&key| members.entry(key).or_default().push(track));
    }
    members.into_iter().collect()
}
