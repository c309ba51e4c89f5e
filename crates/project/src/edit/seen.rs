//! Edits that are made on what a user saw, which another writer may have changed since.

use crate::draft::Draft;
use crate::{Claim, Error, Project, Result, TrackId, moment};
use castlist_store::placement::Placed;

/// A track as it was shown to the user.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Seen {
    pub track: TrackId,
    /// The frame of the face that they saw. An answer is anchored there.
    pub frame: u32,
    /// Its [`Project::version`] then. `None` replaces whatever has been said since.
    pub version: Option<i64>,
}

impl Project {
    fn last_answer(&self, track: usize) -> Option<&Placed> {
        self.answers
            .about(track)
            .iter()
            .rfind(|placed| !matches!(placed.claim, Claim::Skipped | Claim::Split))
    }

    /// Changes with every answer about who the track is, and is 0 while it has none.
    pub fn version(&self, track: usize) -> i64 {
        self.last_answer(track).map_or(0, |placed| placed.fact)
    }

    fn news(&self, track: usize, frame: u32, claim: Claim) -> Result<String> {
        let said = match claim {
            Claim::Is(person) => format!("named {}", self.person(person)?.name),
            Claim::IsNot(person) => format!("rejected as {}", self.person(person)?.name),
            Claim::Ignore => "ignored".into(),
            Claim::Same(_) => "marked as the same person as another".into(),
            Claim::Different(_) => "marked as a different person from another".into(),
            _ => "answered".into(),
        };
        let time = self.frames(self.tracks()[track].film)?.time(frame);
        Ok(format!("the face at {} has since been {said}", moment(time)))
    }
}

impl Draft<'_> {
    /// Does `plan` to the faces as they were seen, and fails if it changes one whose answers were not.
    pub(super) fn as_seen<T>(
        &mut self,
        seen: &[Seen],
        plan: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let tracks =
            seen.iter().map(|face| self.look_at(face.track, face.frame)).collect::<Result<Vec<_>>>()?;
        let planned = plan(self)?;
        for (face, track) in seen.iter().zip(tracks).filter(|(_, track)| self.touched.contains(track)) {
            if let Some(last) = self.project.last_answer(track)
                && face.version.is_some_and(|version| version != last.fact)
            {
                return Err(Error::Contradiction(self.project.news(track, face.frame, last.claim)?));
            }
        }
        Ok(planned)
    }
}
