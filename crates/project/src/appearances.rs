//! Stretches of time in which a person is on screen, give or take the cuts of a dialogue.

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
    /// How much of that time the person is on screen.
    pub seconds: f64,
    /// Indices into the project's tracks.
    pub tracks: Vec<usize>,
}

impl Appearance {
    /// The whole of `track`, which has that `index` in the project.
    pub fn of(track: &Track, index: usize) -> Self {
        let Track { film, first, last, start, end, .. } = *track;
        Self { film, first, last, start, end, seconds: end - start, tracks: vec![index] }
    }
}

impl Bridging {
    /// Joins only what touches or overlaps, and leaves nothing out.
    pub const EXACT: Self = Self { gap: 0.0, min_length: 0.0 };
    /// Frame times are sums of fractions, so lengths that should be equal may not be.
    const TOLERANCE: f64 = 1e-6;

    /// Joins `chosen`, which are increasing indices into `tracks`.
    pub fn join(self, tracks: &[Track], chosen: &[usize]) -> Result<Vec<Appearance>> {
        self.bridge(chosen.iter().map(|&index| Appearance::of(&tracks[index], index)))
    }

    /// Joins unbroken stretches, which come by film and start.
    pub fn bridge(self, pieces: impl IntoIterator<Item = Appearance>) -> Result<Vec<Appearance>> {
        for (what, seconds) in [("gap", self.gap), ("minimum length", self.min_length)] {
            if seconds.is_nan() || seconds < 0.0 {
                return Err(Error::Invalid(format!("the {what} must be 0 seconds or more, not {seconds}")));
            }
        }
        let mut appearances: Vec<Appearance> = Vec::new();
        for piece in pieces {
            match appearances.last_mut() {
                Some(open)
                    if open.film == piece.film && piece.start - open.end <= self.gap + Self::TOLERANCE =>
                {
                    open.seconds += (piece.end - piece.start.max(open.end)).max(0.0);
                    (open.last, open.end) = (open.last.max(piece.last), open.end.max(piece.end));
                    open.tracks.extend(piece.tracks);
                }
                _ => appearances.push(piece),
            }
        }
        appearances.retain(|one| one.end - one.start + Self::TOLERANCE >= self.min_length);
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
