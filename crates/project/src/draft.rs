//! An edit in the making: the facts that it will add and remove.

use std::collections::{BTreeSet, HashMap, HashSet};

use castlist_tables::name_key;

use crate::{Anchor, Claim, Person, PersonId, Project, Result, Step, TrackId};
use castlist_store::facts::{Fact, FactId};
use castlist_store::placement::Placed;
use castlist_store::{Counter, checked_name, for_json, history};

pub(crate) struct Draft<'a> {
    pub project: &'a Project,
    added: Vec<Fact>,
    removed: BTreeSet<FactId>,
    new_people: HashMap<String, PersonId>,
    /// The track that the user meant by an id, and the frame in which they saw each such track.
    meant: HashMap<TrackId, usize>,
    seen_frames: HashMap<usize, u32>,
    /// The tracks whose answers it changes.
    pub touched: HashSet<usize>,
    /// Each person's own fact.
    records: HashMap<PersonId, FactId>,
}

impl Project {
    /// What has been said of a track, oldest first.
    pub fn claims(&self, track: usize) -> impl Iterator<Item = Claim> {
        self.answers.about(track).iter().map(|placed| placed.claim)
    }

    /// The person that `id` is now, after any merges. `None` for someone who was removed.
    pub fn successor(&self, id: PersonId) -> Option<PersonId> {
        self.person(id).map_or(self.answers.merged.get(&id).copied(), |_| Some(id))
    }

    /// Where to store an answer about `track`: at `wanted`, unless another track hides it there.
    pub(crate) fn anchor(&self, index: usize, wanted: u32) -> Result<Anchor> {
        let track = &self.tracks()[index];
        let frames = self.frames(track.film)?;
        let at = |frame| Anchor { film: track.film, time: frames.time(frame), rect: track.rect_at(frame) };
        let mut anchors = std::iter::once(wanted).chain(track.first..=track.last).map(at);
        let meets_it =
            |anchor: &Anchor| self.timeline.at_anchor(frames, *anchor).is_some_and(|hit| hit.track == index);
        Ok(anchors.find(meets_it).unwrap_or(at(wanted)))
    }

    /// Makes one undoable edit of what `plan` adds and removes; `plan` returns its description.
    pub(crate) fn edit(&mut self, plan: impl FnOnce(&mut Draft) -> Result<String>) -> Result<Option<Step>> {
        self.edit_in_parts([plan])
    }

    /// Each plan sees what those before it did.
    pub(crate) fn edit_in_parts(
        &mut self,
        plans: impl IntoIterator<Item = impl FnOnce(&mut Draft) -> Result<String>>,
    ) -> Result<Option<Step>> {
        let mut step = None;
        let written = self.write(|project| {
            for plan in plans {
                let mut draft = Draft::new(project);
                let description = plan(&mut draft)?;
                let Draft { added, removed, .. } = draft;
                if added.is_empty() && removed.is_empty() {
                    continue;
                }
                let (so_far, ids) =
                    history::record(&project.db(), step.take(), description, &added, &removed)?;
                step = Some(so_far);
                project.take_in(|facts| {
                    facts.retain(|id, _| !removed.contains(id));
                    facts.extend(ids.into_iter().zip(added));
                })?;
            }
            Ok(())
        });
        if written.is_err() {
            self.discard_unsaved()?;
        }
        written.map(|()| step)
    }
}

impl<'a> Draft<'a> {
    fn new(project: &'a Project) -> Self {
        let records = project.facts.iter().filter_map(|(&id, fact)| match fact {
            Fact::Person(person) => Some((person.id, id)),
            _ => None,
        });
        let (added, removed, new_people, meant, seen_frames, touched) = Default::default();
        Self { project, added, removed, new_people, meant, seen_frames, touched, records: records.collect() }
    }

    /// Takes `id` for the face that it showed in `frame`, which a split may since have given to another piece.
    pub fn look_at(&mut self, id: TrackId, frame: u32) -> Result<usize> {
        let (tracks, index) = (self.project.tracks(), self.project.index_of(id)?);
        let mut there = self.project.tracks_during(tracks[index].film, frame, frame);
        let index = there.find(|&piece| tracks[piece].id.origin() == id.origin()).unwrap_or(index);
        self.meant.insert(id, index);
        self.seen_frames.insert(index, frame.clamp(tracks[index].first, tracks[index].last));
        Ok(index)
    }

    pub fn index(&self, id: TrackId) -> Result<usize> {
        self.meant.get(&id).map_or_else(|| self.project.index_of(id), |&index| Ok(index))
    }

    pub fn add(&mut self, mut fact: Fact) {
        if let Fact::Answer { at, claim } | Fact::Disputed { at, claim } = &mut fact {
            at.time = for_json(at.time);
            if let Claim::Same(other) | Claim::Different(other) = claim {
                other.time = for_json(other.time);
            }
        }
        self.added.push(fact);
    }

    pub fn remove(&mut self, fact: FactId) {
        self.removed.insert(fact);
    }

    pub fn about(&self, track: usize) -> impl Iterator<Item = &Placed> {
        self.project.answers.about(track).iter().filter(|placed| !self.removed.contains(&placed.fact))
    }

    /// Removes those answers about `track` that `unwanted` picks.
    pub fn retract(&mut self, track: usize, unwanted: impl Fn(&Placed) -> bool) {
        let facts: Vec<_> =
            self.about(track).filter(|placed| unwanted(placed)).map(|placed| placed.fact).collect();
        if !facts.is_empty() {
            self.touched.insert(track);
        }
        self.removed.extend(facts);
    }

    /// Removes the names that are set aside on `track`, and returns them as answers.
    pub fn take_suspended(&mut self, track: usize) -> Vec<Fact> {
        let project = self.project;
        let ids = project.answers.suspended.get(&track).into_iter().flatten();
        let names = ids.filter_map(|id| match project.facts[id] {
            Fact::Suspended { at, person } if self.removed.insert(*id) => {
                Some(Fact::Answer { at, claim: Claim::Is(person) })
            }
            _ => None,
        });
        names.collect()
    }

    /// The person of that name, who is added if there is none.
    pub fn person(&mut self, name: &str) -> Result<PersonId> {
        let name = checked_name(name)?;
        let key = name_key(&name);
        if let Some(&id) = self.project.answers.by_name.get(&key).or(self.new_people.get(&key)) {
            return Ok(id);
        }
        let id = PersonId(Counter::People.advance(&self.project.db())? as u32);
        self.new_people.insert(key, id);
        self.add(Fact::Person(Person::new(id, name)));
        Ok(id)
    }

    /// Stores a person's new name, note or identifier.
    pub fn update(&mut self, person: Person) -> Result<()> {
        if *self.project.person(person.id)? != person && self.removed.insert(self.records[&person.id]) {
            self.add(Fact::Person(person));
        }
        Ok(())
    }

    /// Where the user saw the track or, if they did not say, its best face.
    fn frame_of(&self, track: usize) -> u32 {
        self.seen_frames.get(&track).copied().unwrap_or(self.project.tracks()[track].best_frame())
    }

    /// Says something of one face, in place of earlier answers that say otherwise. To ignore it sets its
    /// name aside.
    pub fn claim(&mut self, track: usize, frame: Option<u32>, claim: Claim) -> Result<()> {
        if claim == Claim::Ignore {
            let names = self.about(track).filter_map(|placed| match self.project.facts[&placed.fact] {
                Fact::Answer { at, claim: Claim::Is(person) } => Some(Fact::Suspended { at, person }),
                _ => None,
            });
            self.added.extend(names.collect::<Vec<_>>());
        } else if matches!(claim, Claim::Is(_)) {
            self.take_suspended(track);
        }
        self.retract(track, |earlier| match (claim, earlier.claim) {
            (Claim::Is(now), Claim::Is(then)) => now != then,
            (Claim::Is(now), Claim::IsNot(then)) | (Claim::IsNot(now), Claim::Is(then)) => now == then,
            (Claim::Is(_), Claim::Ignore) | (Claim::Ignore, Claim::Is(_)) => true,
            _ => false,
        });
        if !self.about(track).any(|earlier| earlier.claim == claim) {
            let at = self.project.anchor(track, frame.unwrap_or(self.frame_of(track)))?;
            self.add(Fact::Answer { at, claim });
            if claim != Claim::Skipped {
                self.touched.insert(track);
            }
        }
        Ok(())
    }

    /// Says that two faces are one person, or two, in place of an earlier answer on the pair.
    pub fn link(&mut self, first: usize, second: usize, same: bool) -> Result<()> {
        let (one, other) = (&self.project.tracks()[first], &self.project.tracks()[second]);
        let on_pair = |placed: &Placed| {
            placed.other.is_some() && (placed.track == first || placed.other == Some(first))
        };
        self.retract(second, |placed| on_pair(placed) && matches!(placed.claim, Claim::Same(_)) != same);
        if self.about(second).any(on_pair) {
            return Ok(());
        }
        // Faces that share the screen are anchored where they do, which stays true if their tracks are split.
        let shared =
            one.overlaps(other).then(|| one.first.max(other.first).midpoint(one.last.min(other.last)));
        let at = self.project.anchor(first, shared.unwrap_or(self.frame_of(first)))?;
        let there = self.project.anchor(second, shared.unwrap_or(self.frame_of(second)))?;
        self.touched.extend([first, second]);
        self.add(Fact::Answer { at, claim: if same { Claim::Same(there) } else { Claim::Different(there) } });
        Ok(())
    }

    /// Removes the links that tie any of `tracks` to a track outside them.
    pub fn untie(&mut self, tracks: &[usize]) {
        let inside: HashSet<_> = tracks.iter().collect();
        for &track in tracks {
            self.retract(track, |placed| {
                let leaves = placed.other.iter().chain([&placed.track]).any(|end| !inside.contains(end));
                leaves && matches!(placed.claim, Claim::Same(_))
            });
        }
    }
}
