//! Loading only the films that a command needs.

use std::sync::Arc;

use castlist_store::placement::{shape, shaping};
use castlist_store::timeline::Timeline;
use castlist_store::{films, scans};

use crate::{FilmId, Project, Result, ScannedFilm, Spot};

impl Project {
    /// Adds the tracks of these films to the snapshot.
    pub fn load(&mut self, films: impl IntoIterator<Item = FilmId>) -> Result<()> {
        let missing = Vec::from_iter(films.into_iter().filter(|&film| !self.is_loaded(film)));
        match &mut self.loaded {
            Some(loaded) if !missing.is_empty() => loaded.extend(missing),
            _ => return Ok(()),
        }
        self.reload()
    }

    pub fn load_all(&mut self) -> Result<()> {
        self.loaded.take().map_or(Ok(()), |_| self.reload())
    }

    /// Loads the films of the spots. One that means no film is for its user to refuse.
    pub fn load_spots<'a>(&mut self, spots: impl IntoIterator<Item = &'a Spot>) -> Result<()> {
        let videos =
            std::collections::HashSet::<_>::from_iter(spots.into_iter().map(|spot| spot.video.as_deref()));
        let finder = self.film_finder();
        let films = Vec::from_iter(videos.into_iter().filter_map(|video| Some(finder.find(video).ok()?.id)));
        self.load(films)
    }

    /// Loads the films in which anything was said, and so all that may hold a conflict.
    pub fn load_answered(&mut self) -> Result<()> {
        self.load(Vec::from_iter(self.facts.values().flat_map(|fact| fact.anchors()).map(|at| at.film)))
    }

    /// A film that is not loaded must have no answer, which could split a track or add one.
    pub(crate) fn track_count(&self, film: &ScannedFilm) -> Result<usize> {
        match self.is_loaded(film.id) {
            true => Ok(self.tracks_of(film.id).len()),
            false => Ok(films::summary(&self.db(), film.scan)?.0),
        }
    }

    /// Timelines that hold the film's tracks as scanned, and as the user has split them and added to them.
    pub(crate) fn timelines(&self, film: FilmId) -> Result<[Arc<Timeline>; 2]> {
        if self.is_loaded(film) {
            return Ok([&self.scanned, &self.timeline].map(Arc::clone));
        }
        let scanned = Arc::new(Timeline::new(scans::tracks(&self.db(), self.film(film)?)?));
        let shapes = Vec::from_iter(shaping(&self.facts).into_iter().filter(|shape| shape.0.film == film));
        Ok([Arc::clone(&scanned), shape(&scanned, &|film| self.frames(film), &shapes)?])
    }
}
