//! `auto` on tracks that are all at hand, as one shard.

use std::sync::Arc;

use super::excerpt::Excerpt;
use super::index::Index;
use super::questions::Inquiry;
use super::seeds::Seeds;
use super::shard::{Shard, Shards};
use super::tracks::Tracks;
use crate::{Answers, Error, Matrix, Result};

#[derive(Clone, Debug)]
pub struct Namer {
    pub(super) index: Index,
    shard: Arc<Shard>,
    faces: Arc<Matrix>,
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
    /// Most useful first.
    pub questions: Vec<Inquiry>,
}

impl Shards for Namer {
    fn shard(&self, _: u32) -> Result<Arc<Shard>> {
        Ok(Arc::clone(&self.shard))
    }

    fn faces(&self, _: u32) -> Result<Arc<Matrix>> {
        Ok(Arc::clone(&self.faces))
    }
}

impl Namer {
    pub fn new(tracks: Tracks) -> Result<Self> {
        let mut index = Index::fit(&tracks)?;
        let (shard, faces) = index.add(tracks, &[(0, 0)])?.remove(0);
        Ok(Self { index, shard: shard.into(), faces: faces.into() })
    }

    pub fn name(&self, answers: &Answers) -> Result<Naming> {
        Ok(self.name_with_seeds(answers)?.0)
    }

    pub(super) fn name_with_seeds(&self, answers: &Answers) -> Result<(Naming, Seeds)> {
        let rows = self.faces.len();
        if let Some(row) = answers.tracks().find(|&track| track >= rows) {
            return Err(Error::NoSuchRow { what: "an answer", row, rows });
        }
        let seeds = Seeds::new(&self.index, self, &mut Excerpt::default(), answers)?;
        let (decisions, stakes) = self.shard.solve(&self.index, &seeds)?;
        let mut naming = Naming { questions: stakes.questions(&seeds), ..Naming::default() };
        for decision in decisions {
            let class = decision.person.and_then(|person| seeds.class(person));
            naming.classes.push(class);
            naming.confidences.push(class.map_or(0.0, |_| decision.confidence));
            naming.groups.push(decision.person.filter(|_| class.is_none()));
        }
        Ok((naming, seeds))
    }
}
