//! Edits that other crates put together: imports, tables of labels and audits.

use std::cell::RefCell;

use castlist_vision::{Eye, Face, Rect};

use crate::draft::Draft;
use crate::{Anchor, AuditMark, Claim, FilmId, Person, PersonId, Project, Result, Step};
use castlist_store::facts::Fact;
use castlist_store::{Counter, for_json, samples};

/// A face apart from its film, as portraits and drawn boxes are kept.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sample {
    pub jpeg: Vec<u8>,
    /// Its feature space, quality and vector.
    pub features: Option<(String, f32, Vec<f32>)>,
}

/// One stage of an edit. [`Batch::project`] shows what the stages before it did, and nothing of its own.
pub struct Batch<'a, 'b>(&'a mut Draft<'b>);

/// Plans a stage and returns its description.
pub type Stage<State> = fn(&mut State, &mut Batch) -> Result<String>;

impl Project {
    /// Makes one step of undo of all the stages, or changes nothing.
    pub fn batch<State>(&mut self, state: &mut State, stages: &[Stage<State>]) -> Result<Option<Step>> {
        let state = &RefCell::new(state);
        self.edit_in_parts(
            stages
                .iter()
                .map(|stage| move |draft: &mut Draft| stage(&mut state.borrow_mut(), &mut Batch(draft))),
        )
    }

    /// The answers in force with their ids, oldest first.
    pub fn all_answers(&self) -> impl Iterator<Item = (i64, Anchor, Claim)> {
        self.facts.iter().filter_map(|(&id, fact)| match *fact {
            Fact::Answer { at, claim } => Some((id, at, claim)),
            _ => None,
        })
    }

    /// The audit's marks with their ids, films and times, oldest first.
    pub fn audit_marks(&self) -> impl Iterator<Item = (i64, FilmId, f64, AuditMark)> {
        self.facts.iter().filter_map(|(&id, fact)| match *fact {
            Fact::Audit { film, time, mark } => Some((id, film, time, mark)),
            _ => None,
        })
    }

    /// Each portrait's sample and person.
    pub fn portrait_samples(&self) -> &[(i64, PersonId)] {
        &self.answers.portraits
    }

    /// A portrait or drawn box, with its features in `space` if it has them.
    pub fn sample(&self, id: i64, space: &str) -> Result<Sample> {
        let jpeg = samples::thumbnail(&self.db(), id)?.unwrap_or_default();
        let features = samples::features(&self.db(), id, space)?;
        Ok(Sample { jpeg, features: features.map(|(quality, vector)| (space.into(), quality, vector)) })
    }

    /// The track's best face.
    pub fn sample_of_track(&self, track: usize) -> Result<Sample> {
        let track = &self.tracks()[track];
        let space = &self.film(track.film)?.space;
        let best = self.described_faces(track, &self.scanned, space)?.into_iter().next();
        let features = best.map(|(face, values)| (space.clone(), face.quality, values));
        Ok(Sample { jpeg: self.thumbnail(track, 0)?.unwrap_or_default(), features })
    }

    /// What is in a box, as far as the film and the models are at hand.
    pub fn sample_of_box(&self, at: Anchor) -> Result<Sample> {
        let Some(face) = self.describe_box(at.film, at.time, at.rect) else { return Ok(Sample::default()) };
        let space = &self.film(at.film)?.space;
        let features = face.views.into_iter().next().map(|(_, vector)| (space.clone(), face.quality, vector));
        Ok(Sample { jpeg: face.thumbnail, features })
    }

    /// Describes the samples that came from another engine, and returns a line for each that cannot be.
    pub fn describe_new_samples(&mut self, models: Option<std::path::PathBuf>) -> Result<Vec<String>> {
        let notes = self.describe_samples(&*self.scanner(models)?)?;
        self.refresh().map(|_| notes)
    }
}

impl<'b> Batch<'_, 'b> {
    pub fn project(&self) -> &'b Project {
        self.0.project
    }

    /// The person of that name, who is added if there is none.
    pub fn person(&mut self, name: &str) -> Result<PersonId> {
        self.0.person(name)
    }

    /// Stores the details of someone whom the project has, or else adds them under a new id.
    /// The caller keeps names apart.
    pub fn put_person(&mut self, person: Person) -> Result<PersonId> {
        let id = person.id;
        if self.project().person(id).is_ok() {
            return self.0.update(person).map(|()| id);
        }
        let id = PersonId(Counter::People.advance(&self.project().db())? as u32);
        self.0.add(Fact::Person(Person { id, ..person }));
        Ok(id)
    }

    /// Removes the person if nothing else speaks of them, and says whether it did.
    pub fn remove_unused(&mut self, person: PersonId) -> bool {
        let mut theirs = self.project().facts.iter().filter(|(_, fact)| fact.person() == Some(person));
        let only = theirs.next().filter(|_| theirs.next().is_none());
        only.map(|(&id, _)| self.0.remove(id)).is_some()
    }

    /// Says something of a track at a frame, in place of answers that say otherwise.
    pub fn claim(&mut self, track: usize, frame: u32, claim: Claim) -> Result<()> {
        self.0.claim(track, Some(frame), claim)
    }

    /// Says that two tracks are one person, or two, in place of an earlier answer on the pair.
    pub fn link(&mut self, first: usize, second: usize, same: bool) -> Result<()> {
        self.0.link(first, second, same)
    }

    /// Adds an answer as it is, whether or not it meets a face. One that is `disputed` has no effect.
    pub fn add_answer(&mut self, at: Anchor, claim: Claim, disputed: bool) {
        self.0.add(if disputed { Fact::Disputed { at, claim } } else { Fact::Answer { at, claim } });
    }

    /// Returns the number for a [`Claim::Drawn`] or a portrait.
    pub fn add_sample(&mut self, sample: &Sample) -> Result<i64> {
        let db = self.project().db();
        let id = samples::insert(&db, &sample.jpeg, None)?;
        if let Some((space, quality, vector)) = sample.features.clone() {
            let (rect, views) = (Rect { x: 0.0, y: 0.0, width: 1.0, height: 1.0 }, vec![(Eye::Left, vector)]);
            samples::describe(
                &db,
                id,
                &space,
                &Face { frame: 0, rect, quality, views, thumbnail: Vec::new() },
            )?;
        }
        Ok(id)
    }

    pub fn add_portrait(&mut self, person: PersonId, face: &Sample) -> Result<()> {
        self.add_sample(face).map(|sample| self.0.add(Fact::Portrait { sample, person }))
    }

    pub fn add_mark(&mut self, film: FilmId, time: f64, mark: AuditMark) {
        self.0.add(Fact::Audit { film, time: for_json(time), mark });
    }

    /// Removes an answer or a mark by its id.
    pub fn remove(&mut self, id: i64) {
        self.0.remove(id);
    }
}
