//! Who every track is, and what to ask next.

mod by_method;
mod cache;
mod observations;

use std::collections::{BTreeMap, HashMap};

use castlist_graph::auto::{self, Naming};
use castlist_graph::{Answers, Method};
use castlist_vision::Face;

pub use self::by_method::FaceRows;
use self::cache::{Kept, QUESTIONS_KEPT};
use crate::facts::Fact;
use crate::namer::SpaceNamer;
use crate::project::lazily;
use crate::{Ask, Claim, Names, PersonId, Project, Question, Result, Step, Verdict, Who};

impl Project {
    /// How the tracks are named; `auto` unless it has been set.
    pub fn method(&self) -> Result<Method> {
        Ok(self.answers.method.as_deref().map(str::parse).transpose()?.unwrap_or_default())
    }

    /// Sets the naming method, as an edit. One that cannot name this project is refused.
    pub fn set_method(&mut self, method: &Method) -> Result<Option<Step>> {
        if !method.is_auto() {
            self.verdicts(method)?;
        }
        self.edit(|draft| {
            if draft.project.method().ok().as_ref() != Some(method) {
                let earlier = draft.project.facts.iter().filter(|(_, fact)| matches!(fact, Fact::Method(_)));
                earlier.for_each(|(&id, _)| draft.remove(id));
                draft.add(Fact::Method(method.to_string()));
            }
            Ok(format!("name with {method}"))
        })
    }

    fn namers(&self) -> Result<&[SpaceNamer]> {
        let each =
            || self.spaces().into_iter().map(|(space, tracks)| self.prepare(space, tracks, None)).collect();
        lazily(&self.namers, each).map(Vec::as_slice)
    }

    fn answers_for(&self, namer: &SpaceNamer) -> Answers {
        let class = |person: PersonId| person.0 as usize;
        let mut answers = Answers::default();
        let mut labels = HashMap::new();
        for placed in &self.answers.placed {
            let Some(row) = namer.row(placed.track) else { continue };
            let pair = placed.other.and_then(|other| namer.row(other)).filter(|&other| other != row);
            match placed.claim {
                Claim::Is(person) => drop(labels.insert(row, class(person))),
                Claim::IsNot(person) => answers.rejected.push((row, class(person))),
                Claim::Ignore => answers.ignored.push(row),
                Claim::Same(_) => answers.must_links.extend(pair.map(|other| (row, other))),
                Claim::Different(_) => answers.cannot_links.extend(pair.map(|other| (row, other))),
                Claim::Skipped => answers.skipped.push(row),
                _ => {}
            }
        }
        let portraits = namer.portraits.iter().map(|&index| class(self.answers.portraits[index].1));
        answers.labels = labels.into_iter().chain((namer.tracks.len()..).zip(portraits)).collect();
        answers.labels.sort_unstable();
        answers
    }

    fn naming<'a>(&self, namer: &'a SpaceNamer) -> Result<&'a (Answers, Naming)> {
        lazily(&namer.last, || {
            let answers = self.answers_for(namer);
            let naming = namer.auto.name(&answers)?;
            Ok((answers, naming))
        })
    }

    /// Also returns what the user should know of them.
    pub(crate) fn verdicts(&self, method: &Method) -> Result<(Vec<Verdict>, Vec<String>)> {
        let mut notes = Vec::new();
        let mut verdicts = vec![Verdict::default(); self.tracks().len()];
        let mut groups = 0;
        for namer in self.namers()? {
            let by_auto = self.naming(namer)?;
            let renamed = (!method.is_auto())
                .then(|| self.name_by_method(namer, by_auto, method, &mut notes))
                .transpose()?;
            let naming = renamed.as_ref().unwrap_or(&by_auto.1);
            for (row, &track) in namer.tracks.iter().enumerate() {
                let who = match (naming.classes[row], naming.groups[row]) {
                    (Some(class), _) => Who::Person(PersonId(class as u32)),
                    (None, Some(group)) => Who::Group(groups + group),
                    (None, None) => Who::Unknown,
                };
                let (confidence, fit) = (naming.confidences[row], naming.fits[row]);
                verdicts[track] = Verdict { who, confidence, fit, confirmed: false };
            }
            groups += naming.groups.iter().flatten().max().map_or(0, |last| last + 1);
        }
        // Whatever was inferred, the user's word stands, also on a face without features.
        for placed in &self.answers.placed {
            let verdict = &mut verdicts[placed.track];
            match placed.claim {
                Claim::Is(person) => {
                    *verdict =
                        Verdict { who: Who::Person(person), confidence: 1.0, fit: 1.0, confirmed: true }
                }
                Claim::Ignore if !verdict.confirmed => {
                    *verdict = Verdict { who: Who::Ignored, ..Verdict::default() }
                }
                _ => {}
            }
        }
        Ok((verdicts, notes))
    }

    /// The tracks that would get the name of `face` if it were the only portrait, with their confidence.
    pub(crate) fn tracks_like(&self, face: &Face, space: &str) -> Result<BTreeMap<usize, f32>> {
        let tracks = self.spaces().remove(space).unwrap_or_default();
        let namer = self.prepare(space, tracks, Some(face))?;
        let labels = vec![(namer.tracks.len() + namer.portraits.len(), 0)];
        // Someone who does not matter to the cast may still be the one who is looked for.
        let answers =
            Answers { labels, rejected: Vec::new(), ignored: Vec::new(), ..self.answers_for(&namer) };
        let naming = namer.auto.name(&answers)?;
        let rows = namer.tracks.iter().enumerate().filter(|&(row, _)| naming.classes[row].is_some());
        Ok(rows.map(|(row, &track)| (track, naming.confidences[row])).collect())
    }

    /// The tracks that are a person's, increasing. The papers' methods name every stranger, so `auto` decides.
    pub fn tracks_of_person(&self, person: PersonId) -> Result<Vec<usize>> {
        let verdicts = self.verdicts(&Method::default())?.0;
        Ok((0..verdicts.len()).filter(|&track| verdicts[track].who == Who::Person(person)).collect())
    }

    /// Who every track is. It is worked out on first use after each change.
    pub fn names(&self) -> Result<&Names> {
        lazily(&self.names, || {
            let (verdicts, notes) = match self.kept()? {
                Some(kept) => (kept.verdicts, kept.notes),
                None => self.verdicts(&self.method()?)?,
            };
            Ok(Names::new(self.tracks(), verdicts, notes))
        })
    }

    /// Up to `count` questions, most useful first. None has been answered or skipped before.
    pub fn questions(&self, count: usize) -> Result<Vec<Question>> {
        if self.namers.get().is_none()
            && count <= QUESTIONS_KEPT
            && let Some(kept) = self.kept()?
        {
            return Ok(kept.questions.into_iter().take(count).collect());
        }
        let mut questions = Vec::new();
        for namer in self.namers()? {
            questions.extend(self.naming(namer)?.1.questions.iter().take(count).filter_map(|question| {
                let ask = match question.ask {
                    auto::Ask::Who => Ask::Who,
                    auto::Ask::Is { class } => Ask::Is(PersonId(class as u32)),
                    auto::Ask::SameAs { track } => Ask::SameAs(*namer.tracks.get(track)?),
                };
                let (seconds, worthwhile) = (question.seconds.into(), question.worthwhile);
                Some(Question { track: *namer.tracks.get(question.track)?, ask, seconds, worthwhile })
            }));
        }
        questions.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        questions.truncate(count);
        Ok(questions)
    }

    /// Saves the names and the first questions of a large project until its next change. It only saves time,
    /// so a file that cannot be written is no error.
    pub fn keep_names(&self) -> Result<()> {
        let names = self.names()?;
        // Names that came from the file needed nothing prepared.
        if self.is_worth_keeping() && self.namers.get().is_some() {
            let (verdicts, notes) = (names.verdicts.clone(), names.notes.clone());
            self.keep(&Kept { verdicts, notes, questions: self.questions(QUESTIONS_KEPT)? });
        }
        Ok(())
    }
}
