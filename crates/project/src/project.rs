//! An open project: its file, and a snapshot of it in memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use castlist_tables::name_key;
use castlist_vision::Still;
use rusqlite::Connection;

use crate::kept::{FaceGraph, Kept};
use crate::{
    Anchor, Claim, Error, FilmId, Frames, LostAnswer, Names, Person, PersonId, Result, ScannedFilm, Step,
    Track, TrackId,
};
use castlist_store::facts::{Fact, FactId};
use castlist_store::model::Origin;
use castlist_store::placement::{PlacedAnswers, place_answers, shape, shaping};
use castlist_store::timeline::Timeline;
use castlist_store::{self as store, Counter, films, history, samples, scans};

/// With more tracks than this, a command loads only the films that it needs.
const FEW_TRACKS: i64 = 5000;

pub struct Project {
    path: PathBuf,
    /// The file's folder, absolute.
    pub(crate) home: PathBuf,
    db: Mutex<Connection>,
    /// The file's scan and edit counters when the snapshot was taken.
    seen: [Option<u64>; 2],
    /// Whether the snapshot holds an edit that is not committed.
    unsaved: bool,
    /// How often face data had been forgotten.
    pub(crate) erasures: u64,
    generation: u64,
    films: Vec<ScannedFilm>,
    /// The films whose tracks the snapshot holds, unless that is all of them.
    pub(crate) loaded: Option<BTreeSet<FilmId>>,
    pub(crate) scanned: Arc<Timeline>,
    pub(crate) facts: BTreeMap<FactId, Fact>,
    /// The splits and drawn boxes that made `timeline` of `scanned`.
    shapes: Option<Vec<(Anchor, Claim)>>,
    pub(crate) timeline: Arc<Timeline>,
    index: OnceLock<HashMap<TrackId, usize>>,
    pub(crate) answers: PlacedAnswers,
    pub(crate) kept: Mutex<Kept>,
    /// By feature space.
    pub(crate) face_graphs: Mutex<HashMap<String, Arc<FaceGraph>>>,
    pub(crate) names: OnceLock<Names>,
}

/// Fills the cell on first use. Two threads may both do the work; one result is kept.
pub(crate) fn lazily<T>(cell: &OnceLock<T>, work: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => work().map(|value| cell.get_or_init(|| value)),
    }
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Project {
    /// Opens a project that exists, bringing an older format up to date.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::connect(path.as_ref(), false, false)
    }

    /// As [`Self::open`], but a large project holds the tracks of no film until they are [loaded](Self::load). Its
    /// names, cast and questions still follow from all.
    pub fn open_unloaded(path: impl AsRef<Path>) -> Result<Self> {
        let mut project = Self::connect(path.as_ref(), false, true)?;
        // The papers' methods work on all faces at once.
        if !project.method().is_ok_and(|method| method.is_auto()) {
            project.load_all()?;
        }
        Ok(project)
    }

    /// Opens a project, or makes an empty one.
    pub fn open_or_create(path: impl AsRef<Path>) -> Result<Self> {
        Self::connect(path.as_ref(), true, false)
    }

    fn connect(path: &Path, create: bool, unloaded: bool) -> Result<Self> {
        let db = store::connect(path, create)?;
        let loaded = (unloaded && scans::tracks_ever(&db)? > FEW_TRACKS).then(BTreeSet::new);
        let mut home = castlist_store::model::resolved(path)?;
        home.pop();
        let mut project = Self {
            path: path.into(),
            home,
            db: db.into(),
            loaded,
            erasures: 0,
            seen: [None; 2],
            unsaved: false,
            generation: 0,
            films: Vec::new(),
            scanned: Arc::default(),
            facts: BTreeMap::new(),
            shapes: None,
            timeline: Arc::default(),
            index: OnceLock::new(),
            answers: PlacedAnswers::default(),
            kept: Mutex::default(),
            face_graphs: Mutex::default(),
            names: OnceLock::new(),
        };
        project.refresh()?;
        Ok(project)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn db(&self) -> MutexGuard<'_, Connection> {
        locked(&self.db)
    }

    /// Does `work` between `begin` and a commit. If anything fails, the file is as it was.
    fn transaction<T>(&mut self, begin: &str, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.db().execute_batch(begin)?;
        let result = work(self).and_then(|value| Ok(self.db().execute_batch("COMMIT").map(|()| value)?));
        if result.is_err() && !self.db().is_autocommit() {
            self.db().execute_batch("ROLLBACK")?;
        }
        self.unsaved &= result.is_err();
        result
    }

    /// Does `work` under the write lock, on a snapshot that is up to date.
    pub(crate) fn write<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.transaction("BEGIN IMMEDIATE", |project| {
            project.catch_up()?;
            work(project)
        })
    }

    /// Does many reads under one lock of the file, which is several times faster.
    pub(crate) fn reading<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db().execute_batch("SAVEPOINT reading")?;
        let result = work();
        let released = self.db().execute_batch("RELEASE reading");
        result.and_then(|value| Ok(released.map(|()| value)?))
    }

    /// Takes in what other programs have written, and says whether there was anything. It is cheap if not.
    pub fn refresh(&mut self) -> Result<bool> {
        self.transaction("BEGIN", Self::catch_up)
    }

    fn catch_up(&mut self) -> Result<bool> {
        let scans_now = Some(Counter::Scans.get(&self.db())?);
        let now = [scans_now, Some(Counter::Edits.get(&self.db())?)];
        if now == self.seen || (now[1] == self.seen[1] && self.can_wait()?) {
            return Ok(false);
        }
        let before = std::mem::take(&mut self.seen);
        if now[0] != before[0] {
            let films = films::films(&self.db(), &self.home)?;
            let erasures = Counter::Erasures.get(&self.db())?;
            let mut tracks = Vec::new();
            for film in films.iter().filter(|film| self.is_loaded(film.id)) {
                let held = &self.scanned.tracks[self.scanned.of_film(film.id)];
                let is_same =
                    self.film(film.id).is_ok_and(|old| (old.scan, old.frames) == (film.scan, film.frames));
                match is_same && erasures == self.erasures && !held.is_empty() {
                    true => tracks.extend_from_slice(held),
                    false => tracks.append(&mut scans::tracks(&self.db(), film)?),
                }
            }
            self.erasures = erasures;
            (self.films, self.scanned, self.shapes) = (films, Arc::new(Timeline::new(tracks)), None);
        }
        let facts = history::facts(&self.db())?;
        self.facts = facts;
        self.lay_out()?;
        self.seen = now;
        Ok(true)
    }

    /// Whether all that is new is a little more of the scans under way. Taking in every stretch would name the
    /// whole project again each time; waiting for a tenth more keeps the total in proportion to its size.
    fn can_wait(&self) -> Result<bool> {
        let now = films::films(&self.db(), &self.home)?;
        let is_same = |(a, b): (&ScannedFilm, &ScannedFilm)| {
            (a.scan, a.complete, &a.film) == (b.scan, b.complete, &b.film)
        };
        let [seen, saved] = [&self.films, &now].map(|films| films.iter().map(|film| film.end).sum::<f64>());
        Ok(self.seen[0].is_some()
            && now.len() == self.films.len()
            && now.iter().zip(&self.films).all(is_same)
            && saved <= 1.1 * seen)
    }

    /// Takes in even what could wait, within a transaction.
    pub(crate) fn catch_up_fully(&mut self) -> Result<bool> {
        self.seen[0] = None;
        self.catch_up()
    }

    pub(crate) fn reload(&mut self) -> Result<()> {
        self.transaction("BEGIN", Self::catch_up_fully).map(drop)
    }

    pub(crate) fn is_loaded(&self, film: FilmId) -> bool {
        self.loaded.as_ref().is_none_or(|loaded| loaded.contains(&film))
    }

    /// The file's count of edits, if the snapshot is as they left it and no transaction is open.
    pub(crate) fn committed_edits(&self) -> Option<u64> {
        self.seen[1].filter(|_| !self.unsaved && self.db().is_autocommit())
    }

    /// Takes out of the snapshot what a transaction that failed had put in.
    pub(crate) fn discard_unsaved(&mut self) -> Result<()> {
        if std::mem::take(&mut self.unsaved) {
            self.seen[1] = None;
            self.refresh()?;
        }
        Ok(())
    }

    /// Brings the snapshot up to date with an edit of our own, within its transaction.
    pub(crate) fn take_in(&mut self, change: impl FnOnce(&mut BTreeMap<FactId, Fact>)) -> Result<()> {
        let [scans, edits] = std::mem::take(&mut self.seen);
        self.unsaved = true;
        change(&mut self.facts);
        self.lay_out()?;
        self.seen = [scans, edits.map(|count| count + 1)];
        Ok(())
    }

    /// Works out all that follows from the scans and the facts, keeping what is still valid.
    fn lay_out(&mut self) -> Result<()> {
        let before = std::mem::take(&mut self.answers);
        self.names.take();
        locked(&self.kept).is_current = false;
        let shapes =
            Vec::from_iter(shaping(&self.facts).into_iter().filter(|shape| self.is_loaded(shape.0.film)));
        if self.shapes.as_ref() != Some(&shapes) {
            self.timeline = shape(&self.scanned, &|film| self.frames(film), &shapes)?;
            self.shapes = Some(shapes);
            self.generation += 1;
            self.index.take();
            locked(&self.face_graphs).clear();
        }
        let facts = self.facts.iter().filter(|(_, fact)| fact.anchors().all(|at| self.is_loaded(at.film)));
        self.answers = place_answers(facts, &self.timeline, &|film| self.frames(film))?;
        let samples =
            |answers: &PlacedAnswers| answers.portraits.iter().map(|portrait| portrait.0).collect::<Vec<_>>();
        if samples(&before) != samples(&self.answers) {
            locked(&self.face_graphs).clear();
        }
        Ok(())
    }

    /// Rises with every change to the file that the snapshot has taken in.
    pub fn revision(&self) -> u64 {
        self.seen.iter().flatten().sum()
    }

    /// Rises, in this snapshot alone, whenever indices into [`Self::tracks`] may have come to mean other faces.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// By id.
    pub fn films(&self) -> &[ScannedFilm] {
        &self.films
    }

    pub fn film(&self, id: FilmId) -> Result<&ScannedFilm> {
        let found = self.films.binary_search_by_key(&id, |film| film.id);
        found
            .map(|index| &self.films[index])
            .map_err(|_| Error::NotFound(format!("there is no film {}", id.0)))
    }

    /// The film's frame times and cuts, read on first use.
    pub fn frames(&self, id: FilmId) -> Result<&Frames> {
        let film = self.film(id)?;
        lazily(&film.timing, || scans::frames(&self.db(), film))
    }

    /// By film, then by first frame.
    pub fn tracks(&self) -> &[Track] {
        &self.timeline.tracks
    }

    /// The film's part of [`Self::tracks`].
    pub fn tracks_of(&self, film: FilmId) -> Range<usize> {
        self.timeline.of_film(film)
    }

    /// The tracks that are on screen in any frame from `first` to `last`.
    pub fn tracks_during(&self, film: FilmId, first: u32, last: u32) -> impl Iterator<Item = usize> {
        self.timeline.during(film, first..=last)
    }

    pub fn index_of(&self, id: TrackId) -> Result<usize> {
        let index = self.index.get_or_init(|| self.tracks().iter().map(|track| track.id).zip(0..).collect());
        let gone = || Error::NotFound("that track is gone: it was joined, forgotten or scanned again".into());
        index.get(&id).copied().ok_or_else(gone)
    }

    /// The JPEG of `track.faces[face]`, if there is such a face.
    pub fn thumbnail(&self, track: &Track, face: usize) -> Result<Option<Vec<u8>>> {
        let Some(face) = track.faces.get(face) else { return Ok(None) };
        let jpeg = match track.id.origin() {
            Origin::Scanned(row) => scans::thumbnail(&self.db(), row, face.slot)?,
            Origin::Drawn(sample) => samples::thumbnail(&self.db(), sample)?,
        };
        Ok(jpeg.filter(|jpeg| !jpeg.is_empty()))
    }

    /// A whole picture with the track in it. Split and drawn tracks may have none.
    pub fn still(&self, track: &Track) -> Result<Option<Still>> {
        scans::still(&self.db(), self.film(track.film)?.scan, track)
    }

    /// Everyone who has been named or listed, on screen or not, by id.
    pub fn people(&self) -> &[Person] {
        &self.answers.people
    }

    pub fn person(&self, id: PersonId) -> Result<&Person> {
        let found = self.people().binary_search_by_key(&id, |person| person.id);
        let gone = |_| Error::NotFound("that person is gone: they were merged, removed or forgotten".into());
        found.map(|index| &self.people()[index]).map_err(gone)
    }

    /// Case, spacing and Unicode form do not count.
    pub fn person_named(&self, name: &str) -> Result<&Person> {
        let id = self.answers.by_name.get(&name_key(name));
        self.person(*id.ok_or_else(|| Error::NotFound(format!("nobody is named {name:?} in this project")))?)
    }

    pub fn lost_answers(&self) -> &[LostAnswer] {
        &self.answers.lost
    }

    /// The newest `count` edits, newest first, with those that are undone.
    pub fn history(&self, count: usize) -> Result<Vec<Step>> {
        history::steps(&self.db(), count)
    }

    pub fn next_undo(&self) -> Result<Option<Step>> {
        history::next_step(&self.db(), true)
    }

    pub fn next_redo(&self) -> Result<Option<Step>> {
        history::next_step(&self.db(), false)
    }

    /// Takes back the newest edit, whoever made it, and returns it. `None` if there is none.
    pub fn undo(&mut self) -> Result<Option<Step>> {
        self.step(true, None)
    }

    pub fn redo(&mut self) -> Result<Option<Step>> {
        self.step(false, None)
    }

    /// Undoes edit `id`, and fails if someone has made another since.
    pub fn undo_only(&mut self, id: i64) -> Result<Option<Step>> {
        self.step(true, Some(id))
    }

    /// Redoes edit `id`, and fails if another is next.
    pub fn redo_only(&mut self, id: i64) -> Result<Option<Step>> {
        self.step(false, Some(id))
    }

    fn step(&mut self, undo: bool, expected: Option<i64>) -> Result<Option<Step>> {
        let step = self.write(|project| {
            let db = project.db();
            let Some(step) = history::next_step(&db, undo)? else { return Ok(None) };
            if expected.is_some_and(|id| id != step.id) {
                let (verb, next) = (if undo { "undo" } else { "redo" }, step.description);
                return Err(Error::Invalid(format!(
                    "the project has changed: the next edit to {verb} is now \"{next}\""
                )));
            }
            history::set_undone(&db, step.id, undo)?;
            Ok(Some(Step { undone: undo, ..step }))
        })?;
        self.refresh()?;
        Ok(step)
    }
}
