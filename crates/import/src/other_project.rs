//! Another project's people, with faces to name them by, and its answers for the films that both have.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use castlist_project::{
    Anchor, Batch, Claim, Error, FilmId, Person, PersonId, Project, Result, Sample, Who, counted,
};
use castlist_tables::name_key;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use tempfile::NamedTempFile;

use crate::cast_list::details;
use crate::imported::Imported;
use crate::labels::is_same_box;
use crate::matching::{is_same_holder, qualified};

/// Faces for each person, spread over their time on screen so that they show several lights and costumes.
const FACES_PER_PERSON: usize = 8;
/// An inferred name becomes a seed here, where nothing would put it right. So it must be beyond doubt.
const MIN_CONFIDENCE: f32 = 0.95;

/// A private copy of a project, brought up to date. Its own file is only read.
pub struct OtherProject {
    project: Project,
    path: PathBuf,
    // Declared last, so that it is deleted after it is closed.
    _copy: NamedTempFile,
}

impl OtherProject {
    pub fn open(path: &Path) -> Result<Self> {
        let file_error = |path: PathBuf| move |cause| Error::File { path, cause };
        if !path.metadata().map_err(file_error(path.into()))?.is_file() {
            return Err(Error::NotAProject(path.into()));
        }
        let copy = NamedTempFile::with_suffix(".castlist").map_err(file_error(std::env::temp_dir()))?;
        // An absolute path cannot be taken for a URI.
        let absolute = std::path::absolute(path).map_err(file_error(path.into()))?;
        // SQLite makes the copy, so that it is whole even while a colleague writes.
        let copied =
            Connection::open_with_flags(absolute, OpenFlags::SQLITE_OPEN_READ_ONLY).and_then(|source| {
                source.busy_timeout(Duration::from_secs(60))?;
                source.execute("VACUUM INTO ?", [copy.path().to_string_lossy()])
            });
        let project = match copied {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => {
                Err(Error::NotAProject(path.into()))
            }
            Err(error) => Err(Error::File { path: path.into(), cause: std::io::Error::other(error) }),
            Ok(_) => Project::open(copy.path()).map_err(|error| match error {
                Error::NotAProject(_) => Error::NotAProject(path.into()),
                Error::TooNew { found, known, .. } => Error::TooNew { path: path.into(), found, known },
                other => other,
            }),
        }?;
        Ok(Self { project, path: path.into(), _copy: copy })
    }

    /// Brings it into `project` as one edit, which replaces nothing. `models` is needed only for faces that
    /// another engine described.
    pub fn apply(&self, project: &mut Project, models: Option<PathBuf>) -> Result<Imported> {
        if self.path.canonicalize().ok() == project.path().canonicalize().ok() {
            return Err(Error::Invalid(format!("{} is this project: name another one", self.path.display())));
        }
        let (mut films, mut notes) = (HashMap::new(), Vec::new());
        for film in self.project.films() {
            match self.project.same_film_in(film.id, project)? {
                Some(ours) => drop(films.insert(film.id, ours)),
                None if project.films().iter().any(|ours| ours.name == film.name) => notes.push(format!(
                    "{} is not the same file in both projects, so it gives faces but no answers",
                    film.name
                )),
                None => {}
            }
        }
        // Naming an archive takes too long to do it while other writers wait.
        self.project.names()?;
        let (people, answered, undescribed) = Default::default();
        let mut import = Import { other: self, films, people, answered, undescribed, notes };
        let step = project
            .batch(&mut import, &[Import::people, Import::shape_tracks, Import::answers, Import::faces])?;
        let Import { mut notes, undescribed, .. } = import;
        if undescribed && step.is_some() && !project.films().is_empty() {
            notes.extend(project.describe_new_samples(models).unwrap_or_else(|error| {
                vec![format!(
                    "faces from another engine name nobody until the next scan describes them: {error}"
                )]
            }));
        }
        Ok(Imported { step, notes })
    }
}

struct Import<'a> {
    other: &'a OtherProject,
    /// Our film and our person for each of theirs.
    films: HashMap<FilmId, FilmId>,
    people: HashMap<PersonId, PersonId>,
    /// Their people with an answer that meets a face here, and whether any such answer stands.
    answered: HashMap<PersonId, bool>,
    /// Whether a face came without features of this project's engine.
    undescribed: bool,
    notes: Vec<String>,
}

/// An answer as a key, the same for an exact copy.
fn key(at: Anchor, claim: Claim) -> String {
    format!("{at:?}{claim:?}")
}

impl Import<'_> {
    fn people(&mut self, batch: &mut Batch) -> Result<String> {
        let (ours, theirs) = (batch.project(), &self.other.project);
        let mut by_identifier: HashMap<String, Vec<&Person>> = HashMap::new();
        for person in ours.people().iter().filter(|person| !person.identifier.is_empty()) {
            by_identifier.entry(name_key(&person.identifier)).or_default().push(person);
        }
        let keys: HashMap<_, _> =
            theirs.attribute_names().into_iter().map(|key| (key, ours.detail_key(key))).collect();
        let (mut taken, mut changed) = (HashSet::new(), 0);
        for person in theirs.people() {
            let identifier = name_key(&person.identifier);
            let namesake = ours.person_named(&person.name).ok();
            let fits = |own: &&Person| {
                identifier.is_empty() || own.identifier.is_empty() || name_key(&own.identifier) == identifier
            };
            let mut holders = by_identifier.get(&identifier).into_iter().flatten().copied();
            let known = namesake.filter(fits).or_else(|| {
                holders.find(|own| {
                    is_same_holder(&own.name, &person.name, &person.identifier)
                        && theirs.person_named(&own.name).is_err()
                        && !taken.contains(&own.id)
                })
            });
            let mut merged = known.cloned().unwrap_or(Person::new(PersonId(0), person.name.clone()));
            if known.is_none() && namesake.is_some() {
                let details =
                    std::iter::once(person.identifier.clone()).chain((2..).map(|n: u32| n.to_string()));
                let is_free =
                    |name: &String| ours.person_named(name).is_err() && theirs.person_named(name).is_err();
                merged.set_detail(
                    "name",
                    &details.map(|it| qualified(&person.name, &it)).find(is_free).unwrap_or_default(),
                )?;
                self.notes.push(format!(
                    "their {} has another identifier than ours, and is {} here",
                    person.name, merged.name
                ));
            }
            for (heading, value) in details(person) {
                let key = keys.get(heading).map_or(heading, String::as_str);
                match merged.detail(key) {
                    "" => merged.set_detail(key, value)?,
                    own if own == value => {}
                    own => {
                        self.notes.push(format!("{}: {key} stays {own:?}; they have {value:?}", merged.name))
                    }
                }
            }
            changed += usize::from(known != Some(&merged));
            taken.extend(known.map(|known| known.id));
            self.people.insert(person.id, batch.put_person(merged)?);
        }
        Ok(format!("import {changed} {}", if changed == 1 { "person" } else { "people" }))
    }

    /// Their answers about our films, with our ids in the anchors and claims, and each one's person there.
    fn shared_answers(&self) -> Vec<(Anchor, Claim, Option<PersonId>)> {
        let moved = |at: Anchor| Some(Anchor { film: *self.films.get(&at.film)?, ..at });
        let answers = self.other.project.all_answers().filter_map(|(_, at, theirs)| {
            let claim = match theirs {
                Claim::Is(person) => Claim::Is(*self.people.get(&person)?),
                Claim::IsNot(person) => Claim::IsNot(*self.people.get(&person)?),
                Claim::Same(other) => Claim::Same(moved(other)?),
                Claim::Different(other) => Claim::Different(moved(other)?),
                other => other,
            };
            Some((moved(at)?, claim, theirs.person().filter(|_| matches!(theirs, Claim::Is(_)))))
        });
        answers.collect()
    }

    /// Splits and drawn boxes come first, since other answers may be about the tracks that they make.
    fn shape_tracks(&mut self, batch: &mut Batch) -> Result<String> {
        let (ours, mut count, mut drawn) = (batch.project(), 0, Vec::new());
        let is_shape = |claim: Claim| matches!(claim, Claim::Split | Claim::Drawn(_));
        let known: Vec<_> = ours.all_answers().filter(|&(.., claim)| is_shape(claim)).collect();
        for (at, claim, _) in self.shared_answers() {
            let is_known = || {
                known.iter().any(|&(_, own, said)| {
                    (said == Claim::Split) == (claim == Claim::Split) && is_same_box(own, at)
                })
            };
            match claim {
                Claim::Split if !is_known() => batch.add_answer(at, claim, false),
                Claim::Drawn(sample) if !is_known() => {
                    let sample = self.other.project.sample(sample, &ours.film(at.film)?.space)?;
                    self.undescribed |= sample.features.is_none();
                    let sample = batch.add_sample(&sample)?;
                    batch.add_answer(at, Claim::Drawn(sample), false);
                    drawn.push(at);
                }
                // A box over a known face is a track of its own only if it is said to be someone else.
                Claim::Different(_) if drawn.contains(&at) => batch.add_answer(at, claim, false),
                _ => continue,
            }
            count += 1;
        }
        Ok(format!("import {} on splits and drawn boxes", counted(count, "answer")))
    }

    fn answers(&mut self, batch: &mut Batch) -> Result<String> {
        let (ours, mut added, mut disputed, mut lost) = (batch.project(), 0, 0, 0);
        let stored = ours.all_answers().chain(ours.disputed_answers());
        let stored: HashSet<_> = stored.map(|(_, at, claim)| key(at, claim)).collect();
        let in_force: HashSet<_> = ours.all_answers().map(|(_, at, claim)| key(at, claim)).collect();
        for (at, claim, named) in self.shared_answers() {
            let track_at = |at| Ok::<_, Error>(ours.track_at_anchor(at)?.map(|hit| hit.0));
            let (track, other) = (track_at(at)?, claim.other().map(track_at).transpose()?);
            let (track, other) = (track.filter(|_| other != Some(None)), other.flatten());
            let says_it = |(own, pair): (Claim, _)| match claim.other() {
                Some(_) => pair == other && matches!(own, Claim::Same(_)) == matches!(claim, Claim::Same(_)),
                None => own == claim,
            };
            let is_known = in_force.contains(&key(at, claim))
                || track.is_some_and(|track| ours.claims_with_pairs(track).any(says_it));
            let disagrees = track.is_some_and(|track| ours.disagrees(track, other, claim));
            if let Some(person) = named.filter(|_| track.is_some()) {
                *self.answered.entry(person).or_default() |= !disagrees;
            }
            if is_known
                || matches!(claim, Claim::Split | Claim::Drawn(_))
                || (disagrees && stored.contains(&key(at, claim)))
            {
                continue;
            }
            batch.add_answer(at, claim, disagrees);
            added += 1;
            disputed += usize::from(disagrees);
            lost += usize::from(track.is_none() && claim != Claim::Skipped);
        }
        if disputed > 0 {
            self.notes.push(format!(
                "in disagreement with this project, and not applied: {} (`castlist conflicts`)",
                counted(disputed, "answer")
            ));
        }
        if lost > 0 {
            self.notes.push(format!(
                "kept, but without a face here: {} (`castlist answers --lost`)",
                counted(lost, "answer")
            ));
        }
        Ok(format!("import {}", counted(added, "answer")))
    }

    /// Their tracks that can stand for the person here.
    fn chosen_tracks(&self, person: PersonId) -> Result<Vec<usize>> {
        let theirs = &self.other.project;
        let (names, tracks, is_auto) = (theirs.names()?, theirs.tracks(), theirs.method()?.is_auto());
        let Some(role) = names.role(Who::Person(person)) else { return Ok(Vec::new()) };
        // In a film that both have, the answers speak: a face from it would get round one that we dispute.
        let is_answered = self.answered.contains_key(&person);
        let usable: Vec<_> = (role.tracks.iter().copied())
            .filter(|&track| !tracks[track].faces.is_empty())
            .filter(|&track| !(is_answered && self.films.contains_key(&tracks[track].film)))
            // The papers' methods name every stranger too.
            .filter(|&track| {
                names.verdicts[track].confirmed
                    || (is_auto && names.verdicts[track].confidence >= MIN_CONFIDENCE)
            })
            .collect();
        let merit = |track: usize| {
            let verdict = names.verdicts[track];
            (verdict.confirmed, tracks[track].quality() * verdict.fit)
        };
        let best = |stretch: &[usize]| {
            stretch
                .iter()
                .copied()
                .max_by(|&a, &b| merit(a).0.cmp(&merit(b).0).then(merit(a).1.total_cmp(&merit(b).1)))
        };
        Ok(usable.chunks(usable.len().div_ceil(FACES_PER_PERSON).max(1)).filter_map(best).collect())
    }

    fn faces(&mut self, batch: &mut Batch) -> Result<String> {
        let (ours, theirs) = (batch.project(), &self.other.project);
        let space = ours.films().first().or(theirs.films().first()).map_or("", |film| &film.space);
        let mut faces: Vec<(PersonId, Sample)> = Vec::new();
        for &(sample, person) in theirs.portrait_samples() {
            faces.push((person, theirs.sample(sample, space)?));
        }
        for person in theirs.people() {
            for track in self.chosen_tracks(person.id)? {
                faces.push((person.id, theirs.sample_of_track(track)?));
            }
        }
        // A face that this project has stays with its person.
        let known = ours
            .portrait_samples()
            .iter()
            .map(|&(sample, person)| Ok((ours.sample(sample, space)?.jpeg, person)));
        let mut known: HashMap<_, _> = known.collect::<Result<_>>()?;
        let mut added = 0;
        // Someone whom we know under another name wherever they were named would take over our person's faces.
        faces.retain(|(person, face)| !face.jpeg.is_empty() && self.answered.get(person) != Some(&false));
        for (person, face) in faces {
            let person = self.people[&person];
            match known.get(&face.jpeg) {
                None => {
                    self.undescribed |= face.features.as_ref().is_none_or(|features| features.0 != space);
                    batch.add_portrait(person, &face)?;
                    known.insert(face.jpeg, person);
                    added += 1;
                }
                Some(&own) if own != person => {
                    let (own, other) = (&ours.person(own)?.name, &ours.person(person)?.name);
                    self.notes.push(format!(
                        "a portrait of {own} stays theirs; the other project calls it {other}"
                    ));
                }
                Some(_) => {}
            }
        }
        Ok(format!("import {}", counted(added, "portrait")))
    }
}
