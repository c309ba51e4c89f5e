//! Looking for the person in a photograph.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::sheets::text;
use crate::{Appearance, Bridging, Cell, Error, PersonId, Project, Result, Sheet};

/// An appearance of the person in a photograph.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    pub appearance: Appearance,
    /// That of its surest track, from 0 to 1.
    pub confidence: f32,
    /// The name that the project gives to most of it.
    pub person: Option<PersonId>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Found {
    /// By film and start.
    pub matches: Vec<Match>,
    pub notes: Vec<String>,
}

impl Project {
    /// The appearances that match a photograph of one face. The project is not changed.
    pub fn find(&self, photo: &Path, models: Option<PathBuf>, bridging: Bridging) -> Result<Found> {
        photo.metadata().map_err(Error::file(photo))?;
        let (scanner, mut notes) = (self.scanner(models)?, Vec::new());
        let face = crate::portraits::subject(&scanner, photo, &mut notes)?;
        let space = scanner.space();
        if let others @ 1.. = self.films().iter().filter(|film| film.space != space).count() {
            notes.push(format!(
                "not searched, as they were scanned with another engine: {}",
                crate::counted(others, "film")
            ));
        }
        let alike = self.tracks_like(&face, &space)?;
        let (chosen, verdicts): (Vec<_>, _) = (alike.keys().copied().collect(), &self.names()?.verdicts);
        let matches = bridging.join(self.tracks(), &chosen)?.into_iter().map(|appearance| {
            let mut seconds: HashMap<_, f64> = HashMap::new();
            for &track in &appearance.tracks {
                *seconds.entry(verdicts[track].who.person()).or_default() += self.tracks()[track].seconds();
            }
            let person = seconds
                .into_iter()
                .max_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)))
                .and_then(|most| most.0);
            let confidence = appearance.tracks.iter().map(|track| alike[track]).fold(0.0, f32::max);
            Match { appearance, confidence, person }
        });
        Ok(Found { matches: matches.collect(), notes })
    }

    pub fn match_sheet(&self, matches: &[Match]) -> Result<Sheet> {
        let rows = matches.iter().map(|Match { appearance, confidence, person }| {
            let name = person
                .map(|person| self.person(person))
                .transpose()?
                .map_or(Cell::Empty, |person| text(&person.name));
            let (start, end) = (Cell::Seconds(appearance.start), Cell::Seconds(appearance.end));
            Ok(vec![text(&self.film(appearance.film)?.name), start, end, Cell::Fraction(*confidence), name])
        });
        Sheet::new("video start end confidence name", rows)
    }
}
