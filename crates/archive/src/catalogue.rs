//! Which films are in which shard, and bringing the index up to date with them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use castlist_graph::auto::{Index, Shard, Shards, Tracks, key, row_of, shard_of};
use serde::{Deserialize, Serialize};

use crate::records::{Name, Records, Unsaved};
use crate::{OnScreen, Source};

/// Up to this many tracks are one shard, and are indexed afresh whenever they change: it takes no time.
const SMALL: usize = if cfg!(test) { 200 } else { 5000 };
/// Otherwise a shard takes films until it has this many tracks.
const SHARD_TRACKS: usize = SMALL * 2 / 5;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct IndexedFilm {
    /// The source's, for the state of the film that was read.
    pub stamp: u64,
    /// The key of its first track.
    pub first: usize,
    pub tracks: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Catalogue {
    pub films: BTreeMap<u32, IndexedFilm>,
    /// Each shard's films in order. A number is not used again until all is indexed afresh.
    pub shards: BTreeMap<u32, Vec<u32>>,
    /// The number of tracks when the model was fitted, and how many have come or gone since.
    fitted: usize,
    changed: usize,
}

/// Films as they were read, each with its stamp, first track and spans.
struct ReadFilms {
    tracks: Tracks,
    films: Vec<(u32, u64, usize, Vec<OnScreen>)>,
}

fn read<S: Source>(source: &S, films: impl Iterator<Item = (u32, u64)>) -> Result<ReadFilms, S::Error> {
    let mut tracks = Tracks::new(source.face_kind());
    let films = films.map(|(film, stamp)| Ok((film, stamp, tracks.len(), source.read(film, &mut tracks)?)));
    Ok(ReadFilms { films: films.collect::<Result<_, S::Error>>()?, tracks })
}

impl Catalogue {
    pub fn tracks(&self) -> usize {
        self.films.values().map(|film| film.tracks).sum()
    }

    /// A track's film, and its place in it.
    pub fn locate(&self, track: usize) -> (u32, usize) {
        let films = &self.shards[&shard_of(track)];
        let film = films[films.partition_point(|film| self.films[film].first <= track) - 1];
        (film, row_of(track) - row_of(self.films[&film].first))
    }

    pub fn holds(&self, films: &BTreeMap<u32, u64>) -> bool {
        self.films.iter().map(|(film, entry)| (film, &entry.stamp)).eq(films)
    }

    pub fn build<S: Source>(
        source: &S,
        films: &BTreeMap<u32, u64>,
    ) -> Result<(Self, Index, Unsaved), S::Error> {
        let reading = read(source, films.iter().map(|(&film, &stamp)| (film, stamp)))?;
        let (mut index, fitted) = (Index::fit(&reading.tracks)?, reading.tracks.len());
        let (mut catalogue, mut unsaved) = (Self { fitted, ..Self::default() }, Unsaved::default());
        let starts = catalogue.enter(
            &reading,
            0,
            if fitted > SMALL { SHARD_TRACKS } else { usize::MAX },
            &mut unsaved,
        );
        index.add(reading.tracks, &starts)?.into_iter().for_each(|new| put(&mut unsaved, new));
        Ok((catalogue, index, unsaved))
    }

    /// Indexes again the shards whose films have changed, with the new films. Returns the numbers of the shards
    /// that are gone or altered, or `None` if it is time to start afresh: half as many tracks have changed as the
    /// model was fitted on, which keeps the cost of all builds in proportion to the last.
    pub fn update<S: Source>(
        &mut self,
        index: &mut Index,
        unsaved: &mut Unsaved,
        source: &S,
        films: &BTreeMap<u32, u64>,
    ) -> Result<Option<Vec<u32>>, S::Error> {
        let next = self.shards.keys().next_back().map_or(0, |last| last + 1);
        let is_stale = |&(&number, own): &(&u32, &Vec<u32>)| {
            let has_room = own.iter().map(|film| self.films[film].tracks).sum::<usize>() < SHARD_TRACKS;
            has_room && number + 1 == next
                || own.iter().any(|film| films.get(film) != Some(&self.films[film].stamp))
        };
        let mut changed = Vec::from_iter(self.shards.iter().filter(is_stale).map(|shard| *shard.0));
        if self.fitted <= SMALL || 2 * changed.len() > self.shards.len() {
            return Ok(None);
        }
        let mut before = HashMap::new();
        for &number in &changed {
            let records = Records(unsaved, source);
            index.remove(&*records.shard(number)?, &*records.faces(number)?);
            let own = self.shards.remove(&number).into_iter().flatten();
            before.extend(own.filter_map(|film| Some((film, self.films.remove(&film)?.tracks))));
            for name in [Name::Shard, Name::Faces, Name::Spans, Name::Decisions] {
                unsaved.remove(name(number));
            }
        }
        let waiting = films.iter().filter(|film| !self.films.contains_key(film.0));
        let reading = read(source, waiting.map(|(&film, &stamp)| (film, stamp)))?;
        let earlier = Vec::from_iter(self.shards.keys().copied());
        let starts = self.enter(&reading, next, SHARD_TRACKS, unsaved);
        for &(film, ..) in &reading.films {
            self.changed += self.films[&film].tracks.abs_diff(before.remove(&film).unwrap_or(0));
        }
        self.changed += before.values().sum::<usize>();
        if 2 * self.changed > self.fitted {
            return Ok(None);
        }
        let mut new = index.add(reading.tracks, &starts)?;
        for number in earlier {
            let mut shard = Arc::unwrap_or_clone(Records(unsaved, source).shard(number)?);
            if index.link(&mut shard, &mut new)? {
                unsaved.put(Name::Shard(number), shard.into());
                changed.push(number);
            }
        }
        new.into_iter().for_each(|new| put(unsaved, new));
        Ok(Some(changed))
    }

    /// Gives the films to shards from number `next` on, at least one, and returns where each starts.
    fn enter(
        &mut self,
        reading: &ReadFilms,
        next: u32,
        room: usize,
        unsaved: &mut Unsaved,
    ) -> Vec<(u32, usize)> {
        let (mut starts, mut spans) = (vec![(next, 0)], vec![Vec::new()]);
        self.shards.insert(next, Vec::new());
        let ends = reading.films.iter().skip(1).map(|film| film.2).chain([reading.tracks.len()]);
        for (&(film, stamp, first, ref own), end) in reading.films.iter().zip(ends) {
            let (mut number, mut start) = starts[starts.len() - 1];
            if first - start >= room {
                (number, start) = (number + 1, first);
                starts.push((number, start));
                spans.push(Vec::new());
            }
            self.films
                .insert(film, IndexedFilm { stamp, first: key(number, first - start), tracks: end - first });
            self.shards.entry(number).or_default().push(film);
            spans[starts.len() - 1].push(own.clone());
        }
        (next..).zip(spans).for_each(|(number, spans)| unsaved.put(Name::Spans(number), Arc::new(spans)));
        starts
    }
}

fn put(unsaved: &mut Unsaved, (shard, faces): (Shard, castlist_graph::Matrix)) {
    unsaved.put(Name::Faces(shard.number), faces.into());
    unsaved.put(Name::Shard(shard.number), Arc::new(shard));
}
