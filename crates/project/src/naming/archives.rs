//! Bringing the archive of each feature space up to date with the snapshot, and saving it.

use std::collections::BTreeMap;
use std::sync::Arc;

use castlist_archive::{Archive, SOURCE_HASH};
use castlist_graph::Answers;
use castlist_store::cache::Cache;
use castlist_store::timeline::Timeline;
use castlist_vision::Face;

use super::observations::{Films, PORTRAITS};
use crate::kept::{Kept, SpaceArchive};
use crate::project::locked;
use crate::{Anchor, Claim, Error, FilmId, Project, Result};

/// Where an archive is taken from. Each is tried if the one before it fails, as when another program has saved
/// its own meanwhile.
#[derive(Clone, Copy, PartialEq)]
enum Provenance {
    Memory,
    File,
    Scratch,
}

fn cache_name(space: &str) -> String {
    format!("{space} by {SOURCE_HASH}")
}

impl SpaceArchive {
    pub(super) fn films<'a>(&'a self, project: &'a Project, query: Option<&'a Face>) -> Films<'a> {
        Films { project, space: &self.space, cache: &self.cache, query }
    }
}

impl Project {
    /// Reads from archives that are solved for the snapshot.
    pub(super) fn with_archives<T>(&self, read: impl Fn(&Kept) -> Result<T>) -> Result<T> {
        let attempt = |start: Provenance| {
            // No lock is held over the work: a thread that waits for it may be one that the work needs.
            let mut kept = std::mem::take(&mut *locked(&self.kept));
            if start != Provenance::Memory || !kept.is_current {
                kept = self.solve(kept.archives, start)?;
            }
            let value = read(&kept).inspect(|_| self.save(&mut kept.archives));
            *locked(&self.kept) = kept;
            value
        };
        [Provenance::File, Provenance::File, Provenance::Scratch].into_iter().fold(
            attempt(Provenance::Memory),
            |result, start| match result {
                Err(Error::Graph(castlist_graph::Error::MissingRecord(_))) => attempt(start),
                result => result,
            },
        )
    }

    fn solve(&self, mut held: Vec<SpaceArchive>, start: Provenance) -> Result<Kept> {
        let mut archives = Vec::new();
        for space in self.spaces() {
            let held = held.iter().position(|one| one.space == space).map(|at| held.swap_remove(at));
            let (held, cache) = match held.filter(|_| start == Provenance::Memory) {
                Some(held) => (Some(held.archive), held.cache),
                None => (None, Cache::open(&self.db(), cache_name(space))?),
            };
            let films = Films { project: self, space, cache: &cache, query: None };
            let archive =
                match held.or_else(|| (start != Provenance::Scratch).then(|| Archive::open(&films).ok())?) {
                    Some(archive) => archive.with_films(&films, &films.stamps()?)?,
                    None => Archive::build(&films, &films.stamps()?)?,
                };
            archives.push(SpaceArchive { space: space.into(), archive, cache, answers: Answers::default() });
        }
        let lost = self.place_in(&mut archives)?;
        for SpaceArchive { space, archive, cache, answers } in &mut archives {
            archive.solve(&Films { project: self, space, cache, query: None }, answers.clone())?;
        }
        Ok(Kept { archives, is_current: true, lost })
    }

    /// Gives each archive its answers, and returns how many meet no face.
    fn place_in(&self, archives: &mut [SpaceArchive]) -> Result<usize> {
        let mut open: Option<(FilmId, Arc<Timeline>)> = None;
        let mut key_at = |archives: &mut [SpaceArchive], at: Anchor| {
            let space = self
                .film(at.film)
                .ok()
                .and_then(|film| archives.iter().position(|it| it.space == film.space));
            let Some(space) = space else { return Ok(None) };
            let (time, rect) = (at.time.to_bits(), [at.rect.x, at.rect.y, at.rect.width, at.rect.height]);
            let [x, y, width, height] = rect.map(f32::to_bits);
            let key = archives[space].archive.key_at(
                at.film.0,
                [(time >> 32) as u32, time as u32, x, y, width, height],
                || {
                    let timeline = match open.take().filter(|open| open.0 == at.film) {
                        Some((_, timeline)) => timeline,
                        None => Arc::clone(&self.timelines(at.film)?[1]),
                    };
                    let hit = timeline.at_anchor(self.frames(at.film)?, at);
                    Ok::<_, Error>(hit.map(|hit| hit.track - timeline.of_film(at.film).start))
                        .inspect(|_| open = Some((at.film, timeline)))
                },
            )?;
            Ok::<_, Error>(key.map(|key| (space, key)))
        };
        // Film by film first, so that each is read once at most.
        let mut anchors = Vec::from_iter(
            self.all_answers().flat_map(|(_, at, claim)| claim.other().into_iter().chain([at])),
        );
        anchors.sort_by_key(|at| at.film);
        anchors.into_iter().try_for_each(|at| key_at(archives, at).map(drop))?;

        let mut lost = 0;
        for (_, at, claim) in self.all_answers() {
            let other = claim.other().map(|other| key_at(archives, other)).transpose()?;
            let Some((space, key)) = key_at(archives, at)?.filter(|_| other != Some(None)) else {
                lost += usize::from(claim != Claim::Skipped);
                continue;
            };
            let pair = other
                .flatten()
                .filter(|other| other.0 == space && other.1 != key)
                .map(|other| (key, other.1));
            let answers = &mut archives[space].answers;
            match claim {
                Claim::Is(person) => answers.labels.push((key, person.0 as usize)),
                Claim::IsNot(person) => answers.rejected.push((key, person.0 as usize)),
                Claim::Ignore => answers.ignored.push(key),
                Claim::Same(_) => answers.must_links.extend(pair),
                Claim::Different(_) => answers.cannot_links.extend(pair),
                Claim::Skipped => answers.skipped.push(key),
                Claim::Split | Claim::Drawn(_) => {}
            }
        }
        for SpaceArchive { space, archive, answers, .. } in archives {
            let portraits = self.portraits_in(space)?.into_iter().enumerate();
            let portraits =
                portraits.filter_map(|(at, it)| Some((archive.key(PORTRAITS, at)?, it.1.0 as usize)));
            // Of two labels on a track, the later holds.
            answers.labels = Vec::from_iter(BTreeMap::from_iter(answers.labels.drain(..).chain(portraits)));
        }
        Ok(lost)
    }

    /// It only saves time, so a file that cannot be written is no error.
    fn save(&self, archives: &mut [SpaceArchive]) {
        for SpaceArchive { space, archive, cache, .. } in archives {
            let Some(((records, afresh), edits)) = archive.unsaved().zip(self.committed_edits()) else {
                continue;
            };
            let others = afresh.then(|| self.caches_besides(space));
            if let Ok(true) = cache.put(&self.db(), edits, others.as_deref(), records) {
                archive.mark_saved();
            }
        }
    }

    /// The sets of the cache that hold the archives of other spaces.
    pub(super) fn caches_besides(&self, space: &str) -> Vec<String> {
        self.spaces().into_iter().filter(|&other| other != space).map(cache_name).collect()
    }
}
