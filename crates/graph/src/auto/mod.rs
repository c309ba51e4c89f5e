//! The default method. Push [`Tracks`], prepare a [`Namer`] once, then name again after every answer.

mod answers;
mod tracks;

pub use answers::{Answers, Ask, Naming, Question};
pub use tracks::{Face, Features, Tracks};

use crate::rows::dot;
use crate::{Error, Result};

const ALIKE: f32 = 0.4;

/// All that does not depend on the answers.
#[derive(Clone, Debug)]
pub struct Namer {
    tracks: Tracks,
    together: Vec<(usize, usize)>,
}

impl Namer {
    /// `together` lists the pairs of tracks that share a frame, and so are different people.
    pub fn new(tracks: Tracks, together: &[(usize, usize)]) -> Result<Self> {
        if tracks.features == Features::Pixels {
            return Err(Error::Input("auto takes embeddings only".into()));
        }
        Ok(Self { tracks, together: together.to_vec() })
    }

    fn likeness(&self, first: usize, second: usize) -> f32 {
        dot(self.tracks.means.row(first), self.tracks.means.row(second))
    }

    /// Answers that contradict each other are no error: labels win over links.
    pub fn name(&self, answers: &Answers) -> Result<Naming> {
        let count = self.tracks.seconds.len();
        let mut naming = Naming {
            classes: vec![None; count],
            confidences: vec![0.0; count],
            groups: vec![None; count],
            fits: vec![0.0; count],
        };
        let mut leaders: Vec<usize> = Vec::new();
        for track in (0..count).filter(|track| !answers.ignored.contains(track)) {
            let allowed = answers.labels.iter().filter(|&&(other, class)| {
                !answers.rejected.contains(&(track, class)) && !self.together.contains(&(track, other))
            });
            let scored = allowed.map(|&(other, class)| (self.likeness(track, other), class));
            if let Some((fit, class)) =
                scored.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 > ALIKE)
            {
                (naming.classes[track], naming.confidences[track], naming.fits[track]) =
                    (Some(class), fit, fit);
                continue;
            }
            naming.groups[track] =
                leaders.iter().position(|&leader| self.likeness(track, leader) > ALIKE).or_else(|| {
                    leaders.push(track);
                    Some(leaders.len() - 1)
                });
        }
        for &(track, class) in &answers.labels {
            (naming.classes[track], naming.confidences[track], naming.groups[track]) =
                (Some(class), 1.0, None);
        }
        Ok(naming)
    }

    /// Up to `count` questions, most useful first, each about another person where possible.
    ///
    /// `naming` comes from [`Self::name`] with the same answers. `skipped` holds the tracks of questions that
    /// were passed over: neither they nor the rest of their groups are asked about.
    pub fn questions(
        &self,
        answers: &Answers,
        naming: &Naming,
        skipped: &[usize],
        count: usize,
    ) -> Vec<Question> {
        let mut questions: Vec<Question> = Vec::new();
        for (track, group) in naming.groups.iter().enumerate() {
            let Some(group) = *group else { continue };
            if group == questions.len() {
                questions.push(Question { track, ask: Ask::Who, seconds: 0.0, worthwhile: true });
            }
            if let Some(question) = questions.get_mut(group) {
                question.seconds += self.tracks.seconds[track];
            }
        }
        questions.retain(|question| {
            !skipped.contains(&question.track) && !answers.ignored.contains(&question.track)
        });
        questions.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        questions.truncate(count);
        questions
    }
}
