//! Edits that are made on what a user saw, which another writer may have changed since.

use crate::answers::Placed;
use crate::draft::Draft;
use crate::{Claim, Edit, Error, Project, Result, Step, TrackId, moment};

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

    /// As [`Self::apply_all`], for the faces as they were seen.
    ///
    /// Fails with [`Error::Contradiction`] if it would change a face that has an answer which was not seen.
    pub fn apply_seen(&mut self, edits: &[Edit], seen: &[Seen]) -> Result<Option<Step>> {
        self.edit_in_parts(edits.iter().map(|edit| {
            move |draft: &mut Draft| {
                let tracks = seen.iter().map(|face| draft.look_at(face.track, face.frame));
                let tracks = tracks.collect::<Result<Vec<_>>>()?;
                let description = draft.plan(edit)?;
                for (face, track) in
                    seen.iter().zip(tracks).filter(|(_, track)| draft.touched.contains(track))
                {
                    if let Some(last) = draft.project.last_answer(track)
                        && face.version.is_some_and(|version| version != last.fact)
                    {
                        return Err(Error::Contradiction(draft.project.news(track, face.frame, last.claim)?));
                    }
                }
                Ok(description)
            }
        }))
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
