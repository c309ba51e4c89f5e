use std::collections::{BTreeMap, HashMap};

use castlist_graph::auto::{FaceKind, Observation, Position, Tracks, View};
use castlist_graph::rows::{add_scaled, normalise};
use castlist_graph::{Answers, Error};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Archive, OnScreen, Source};

const FILMS: u32 = 12;
const TRACKS: usize = 80;
const PEOPLE: usize = 40;

fn direction(seed: u64) -> Vec<f32> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut values: Vec<f32> = (0..64).map(|_| random.random_range(-1.0..1.0)).collect();
    normalise(&mut values);
    values
}

/// A few lead, and the last film has a cast of its own.
fn actor(film: u32, track: usize) -> usize {
    let share: f64 = ChaCha8Rng::seed_from_u64(u64::from(film) << 16 | (track as u64 / 2)).random();
    let person = (PEOPLE as f64).powf(share) as usize + track % 2;
    if film == FILMS { person + 100 } else { person }
}

/// Made-up films in shots of two people, with every fifth face poor, and the saved records.
#[derive(Default)]
struct MadeUpFilms(HashMap<String, Vec<u8>>);

impl Source for MadeUpFilms {
    type Error = Error;

    fn face_kind(&self) -> FaceKind {
        FaceKind::Centred
    }

    fn read(&self, film: u32, tracks: &mut Tracks) -> Result<Vec<OnScreen>, Error> {
        let push = |track: usize| {
            let (quality, noise) = if track % 5 == 4 { (0.15, 2.5) } else { (1.0, 0.6) };
            let mut values = direction(actor(film, track) as u64);
            add_scaled(&mut values, noise, &direction((u64::from(film) + 1) << 16 | track as u64));
            let position = Position { film, shot: track as u32 / 2, head: None };
            let row = tracks.push(
                2.0,
                Some(position),
                &[Observation { view: View::Face, quality, values: &values }],
            )?;
            tracks.together.extend((track % 2 == 1).then(|| (row - 1, row)));
            Ok(Some((track / 2 * 2) as f64..(track / 2 * 2 + 2) as f64))
        };
        (0..TRACKS).map(push).collect()
    }

    fn record(&self, name: &str) -> Option<Vec<u8>> {
        self.0.get(name).cloned()
    }
}

impl MadeUpFilms {
    /// Saves the archive and opens it again, as the next command does.
    fn reopen(&mut self, archive: Archive) -> Archive {
        if let Some((records, afresh)) = archive.unsaved() {
            self.0.retain(|_, _| !afresh);
            for (name, bytes) in records {
                self.0.remove(&name);
                self.0.extend(bytes.map(|bytes| (name, bytes)));
            }
        }
        Archive::open(self).unwrap()
    }

    fn classes(&self, archive: &Archive, films: u32) -> Vec<Option<usize>> {
        let decisions = (0..films).flat_map(|film| archive.decisions(self, film).unwrap());
        decisions.map(|decision| archive.class(decision.person?)).collect()
    }
}

fn films(count: u32) -> BTreeMap<u32, u64> {
    (0..count).map(|film| (film, 0)).collect()
}

/// Names the first clear track of each of `people` after them.
fn labels(archive: &Archive, people: impl Iterator<Item = usize>) -> Answers {
    let all = (0..=FILMS)
        .flat_map(|film| (0..TRACKS).filter(|track| track % 5 != 4).map(move |track| (film, track)));
    let first = |person| all.clone().find(|&(film, track)| actor(film, track) == person);
    let key = |person| first(person).and_then(|(film, track)| archive.key(film, track));
    Answers {
        labels: people.filter_map(|person| Some((key(person)?, person))).collect(),
        ..Answers::default()
    }
}

#[test]
fn naming_someone_who_is_in_every_film_solves_one_shard() {
    let mut studio = MadeUpFilms::default();
    let mut archive = Archive::build(&studio, &films(FILMS)).unwrap();
    assert_eq!(archive.solve(&studio, Answers::default()).unwrap(), FILMS as usize);
    let mut archive = studio.reopen(archive);
    assert_eq!(archive.solve(&studio, labels(&archive, 1..2)).unwrap(), 1);

    let theirs =
        Vec::from_iter((0..FILMS).flat_map(|film| (0..TRACKS).map(move |track| actor(film, track) == 1)));
    let named = studio.classes(&archive, FILMS);
    let right = named.iter().zip(&theirs).filter(|(class, theirs)| class.is_some() && **theirs).count();
    assert!(right * 10 >= theirs.iter().filter(|&&it| it).count() * 8);
    assert!(right * 100 >= named.iter().flatten().count() * 97);
    let (_, tally) = archive.totals().people.into_iter().find(|one| one.0 == Some(1)).unwrap();
    let count = named.iter().flatten().count();
    assert_eq!((tally.tracks, tally.seconds, tally.films), (count, 2.0 * count as f64, FILMS as usize));
}

#[test]
fn films_that_come_change_and_go_get_nearly_the_names_of_a_fresh_index() {
    let mut studio = MadeUpFilms::default();
    let mut archive = Archive::build(&studio, &films(FILMS - 2)).unwrap();
    let mut wanted = films(FILMS + 1);
    let steps = [films(FILMS - 1), wanted.clone(), (wanted.insert(3, 1), wanted).1, films(FILMS)];
    for step in steps {
        archive.solve(&studio, labels(&archive, (1..20).chain(101..105))).unwrap();
        archive = studio.reopen(archive).with_films(&studio, &step).unwrap();
        assert!(!archive.unsaved().unwrap().1, "it was built afresh");
        let named = [&mut archive, &mut Archive::build(&studio, &step).unwrap()].map(|archive| {
            archive.solve(&studio, labels(archive, (1..20).chain(101..105))).unwrap();
            studio.classes(archive, step.len() as u32)
        });
        let differing = named[0].iter().zip(&named[1]).filter(|(a, b)| a != b).count();
        assert!(named[0].iter().flatten().count() * 2 > named[0].len());
        assert!(differing * 100 <= 3 * named[0].len(), "{differing} of {}", named[0].len());
    }
}

#[test]
fn a_small_archive_saves_nothing() {
    let mut archive = Archive::build(&MadeUpFilms::default(), &films(2)).unwrap();
    archive.solve(&MadeUpFilms::default(), Answers::default()).unwrap();
    assert!(archive.unsaved().is_none());
}

/// The kind of answer, and two tracks of all films, the second of which also gives the class. `None` is an undo.
type AnswerOrUndo = Option<(u8, usize, usize)>;

fn answers_of(archive: &Archive, edits: &[(u8, usize, usize)]) -> Answers {
    let (mut answers, key) =
        (Answers::default(), |at: usize| archive.key((at / TRACKS) as u32, at % TRACKS).unwrap());
    for &(kind, a, b) in edits {
        match kind {
            0 => answers.labels.push((key(a), actor((a / TRACKS) as u32, a % TRACKS))),
            1 => answers.labels.push((key(a), b % 4)),
            2 => answers.rejected.push((key(a), b % 4)),
            3 => answers.must_links.push((key(a), key(b))),
            4 => answers.cannot_links.push((key(a), key(b))),
            5 => answers.ignored.push(key(a)),
            _ => answers.skipped.push(key(a)),
        }
    }
    answers
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_run_of_edits_and_undos_gives_what_a_fresh_computation_gives(
        edits in prop::collection::vec(
            prop::option::weighted(0.8, (0..7u8, 0..FILMS as usize * TRACKS, 0..FILMS as usize * TRACKS)), 1..40
        )
    ) {
        let (mut studio, mut standing) = (MadeUpFilms::default(), Vec::new());
        let fresh = Archive::build(&studio, &films(FILMS)).unwrap();
        let mut archive = fresh.clone();
        for edit in edits as Vec<AnswerOrUndo> {
            match edit {
                Some(edit) => standing.push(edit),
                None => drop(standing.pop()),
            }
            let (answers, mut fresh) = (answers_of(&archive, &standing), fresh.clone());
            archive.solve(&studio, answers.clone())?;
            fresh.solve(&studio, answers.clone())?;
            for film in 0..FILMS {
                prop_assert_eq!(archive.decisions(&studio, film)?, fresh.decisions(&studio, film)?);
            }
            prop_assert_eq!(archive.totals(), fresh.totals());
            prop_assert_eq!(archive.questions(), fresh.questions());

            let classes = studio.classes(&archive, FILMS);
            let class = |key: usize| {
                let (film, track) = archive.locate(key);
                classes[film as usize * TRACKS + track]
            };
            let given: HashMap<_, _> = answers.labels.iter().copied().collect();
            prop_assert!(given.iter().all(|(&key, &given)| class(key) == Some(given)));
            prop_assert!(answers.rejected.iter().all(|&(key, not)| given.contains_key(&key) || class(key) != Some(not)));
            for (a, b) in answers.cannot_links.iter().filter(|(a, b)| a != b && answers.must_links.is_empty()) {
                prop_assert!(given.contains_key(a) && given.contains_key(b) || class(*a).is_none() || class(*a) != class(*b));
            }
            archive = studio.reopen(archive);
        }
    }
}
