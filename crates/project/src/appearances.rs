//! Stretches of time in which a person is on screen, give or take the cuts of a dialogue.

use crate::names::screen_time;
use crate::{Error, FilmId, PersonId, Project, Result, Track};

/// How tracks are joined into appearances, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bridging {
    /// Absences up to this long do not end an appearance.
    pub gap: f64,
    /// Shorter appearances are left out.
    pub min_length: f64,
}

impl Default for Bridging {
    fn default() -> Self {
        Self { gap: 5.0, min_length: 0.5 }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Appearance {
    pub film: FilmId,
    /// The first and last frame, both inside the appearance.
    pub first: u32,
    pub last: u32,
    /// Half-open, in seconds.
    pub start: f64,
    pub end: f64,
    /// How much of that time the face is seen.
    pub seconds: f64,
    /// Indices into the project's tracks.
    pub tracks: Vec<usize>,
}

impl Bridging {
    /// Frame times are sums of fractions, so lengths that should be equal may not be.
    const TOLERANCE: f64 = 1e-6;

    /// Joins `chosen`, which are increasing indices into `tracks`.
    pub fn join(self, tracks: &[Track], chosen: &[usize]) -> Result<Vec<Appearance>> {
        for (what, seconds) in [("gap", self.gap), ("minimum length", self.min_length)] {
            if seconds.is_nan() || seconds < 0.0 {
                return Err(Error::Invalid(format!("the {what} must be 0 seconds or more, not {seconds}")));
            }
        }
        let mut appearances: Vec<Appearance> = Vec::new();
        for &index in chosen {
            let Track { film, first, last, start, end, .. } = tracks[index];
            match appearances.last_mut() {
                Some(open) if open.film == film && start - open.end <= self.gap + Self::TOLERANCE => {
                    (open.last, open.end) = (open.last.max(last), open.end.max(end));
                    open.tracks.push(index);
                }
                _ => appearances.push(Appearance {
                    film,
                    first,
                    last,
                    start,
                    end,
                    seconds: 0.0,
                    tracks: vec![index],
                }),
            }
        }
        appearances
            .retain(|appearance| appearance.end - appearance.start + Self::TOLERANCE >= self.min_length);
        for appearance in &mut appearances {
            appearance.seconds = screen_time(appearance.tracks.iter().map(|&index| &tracks[index]));
        }
        Ok(appearances)
    }
}

impl Project {
    /// The appearances of everyone who has a name, by film and start. One person's never overlap.
    pub fn appearances(&self, bridging: Bridging) -> Result<Vec<(PersonId, Appearance)>> {
        // Bad settings are refused even while nobody has a name.
        bridging.join(&[], &[])?;
        let mut all = Vec::new();
        for role in &self.names()?.cast {
            if let Some(person) = role.who.person() {
                all.extend(bridging.join(self.tracks(), &role.tracks)?.into_iter().map(|one| (person, one)));
            }
        }
        all.sort_by_key(|(person, appearance)| (appearance.film, appearance.first, *person));
        Ok(all)
    }
}
