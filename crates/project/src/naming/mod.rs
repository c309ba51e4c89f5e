//! Who every track is, and what to ask next.

mod archives;
mod by_method;
mod cache;
mod cast;
mod observations;

use std::collections::BTreeMap;

use castlist_archive::Archive;
use castlist_graph::auto::{Decision, Inquiry, Prompt};
use castlist_graph::{Answers, Method};
use castlist_store::facts::Fact;
use castlist_vision::Face;
use rustc_hash::FxHashMap;

pub use self::by_method::FaceRows;
pub use self::cast::Cast;
use self::observations::{Films, QUERY};
use crate::project::lazily;
use crate::{Ask, Claim, FilmId, Names, PersonId, Project, Question, Result, Step, Verdict, Who};

/// A film, and a place among its tracks.
type FilmTrack = (FilmId, usize);

impl Project {
    /// How the tracks are named; `auto` unless it has been set.
    pub fn method(&self) -> Result<Method> {
        Ok(self.answers.method.as_deref().map(str::parse).transpose()?.unwrap_or_default())
    }

    /// Sets the naming method, as an edit. One that cannot name this project is refused.
    pub fn set_method(&mut self, method: &Method) -> Result<Option<Step>> {
        if !method.is_auto() {
            self.load_all()?;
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

    /// Those of the space's loaded tracks, each with its index.
    fn decisions(&self, films: &Films, archive: &Archive) -> Result<Vec<(usize, Decision)>> {
        let mut all = Vec::new();
        for film in self.films().iter().filter(|film| film.space == films.space && self.is_loaded(film.id)) {
            all.extend(self.tracks_of(film.id).zip(archive.decisions(films, film.id.0)?));
        }
        Ok(all)
    }

    /// Also returns what the user should know of them.
    pub(crate) fn verdicts(&self, method: &Method) -> Result<(Vec<Verdict>, Vec<String>)> {
        let (mut verdicts, notes) = self.with_archives(|kept| {
            let (mut verdicts, mut notes) = (vec![Verdict::default(); self.tracks().len()], Vec::new());
            let mut groups = FxHashMap::default();
            for (space, one) in kept.archives.iter().enumerate() {
                let decisions = self.decisions(&one.films(self, None), &one.archive)?;
                let by_method =
                    (!method.is_auto()).then(|| self.name_by_method(one, method, &mut notes)).transpose()?;
                for (row, (track, Decision { person, confidence, fit })) in decisions.into_iter().enumerate()
                {
                    let class = person.and_then(|person| one.archive.class(person));
                    let named = match &by_method {
                        Some(names) => names[row].map(|(class, confidence)| (class, confidence, confidence)),
                        None => class.map(|class| (class, confidence, fit)),
                    };
                    let next = groups.len();
                    let (who, confidence, fit) = match (named, person.filter(|_| class.is_none())) {
                        (Some((class, confidence, fit)), _) => {
                            (Who::Person(PersonId(class as u32)), confidence, fit)
                        }
                        (None, Some(group)) => {
                            (Who::Group(*groups.entry((space, group)).or_insert(next)), 0.0, fit)
                        }
                        (None, None) => (Who::Unknown, 0.0, fit),
                    };
                    verdicts[track] = Verdict { who, confidence, fit, confirmed: false };
                }
            }
            Ok((verdicts, notes))
        })?;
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
        self.with_archives(|kept| {
            let Some(one) = kept.archives.iter().find(|one| one.space == space) else {
                return Ok(BTreeMap::new());
            };
            let films = one.films(self, Some(face));
            let mut archive = one.archive.clone().with_films(&films, &films.stamps()?)?;
            let answers = one.answers.renumbered(|key| {
                let (film, track) = one.archive.locate(key);
                archive.key(film, track)
            });
            let labels = Vec::from_iter(archive.key(QUERY, 0).map(|key| (key, 0)));
            // Someone who does not matter to the cast may still be the one who is looked for.
            archive
                .solve(&films, Answers { labels, rejected: Vec::new(), ignored: Vec::new(), ..answers })?;
            let is_named =
                |it: &(usize, Decision)| it.1.person.is_some_and(|person| archive.class(person).is_some());
            let named = self.decisions(&films, &archive)?.into_iter().filter(is_named);
            Ok(named.map(|(track, decision)| (track, decision.confidence)).collect())
        })
    }

    /// The tracks that are a person's, increasing. The papers' methods name every stranger, so `auto` decides.
    pub fn tracks_of_person(&self, person: PersonId) -> Result<Vec<usize>> {
        let verdicts = self.verdicts(&Method::default())?.0;
        Ok((0..verdicts.len()).filter(|&track| verdicts[track].who == Who::Person(person)).collect())
    }

    /// Who every track is. It is worked out on first use after each change.
    pub fn names(&self) -> Result<&Names> {
        lazily(&self.names, || {
            let (verdicts, notes) = self.kept_verdicts(&self.method()?)?;
            Ok(Names::new(self.tracks(), verdicts, notes))
        })
    }

    /// The best questions, each with where its track is, and the other track if it has one.
    fn inquiries(&self, count: usize) -> Result<Vec<(Inquiry, FilmTrack, Option<FilmTrack>)>> {
        self.with_archives(|kept| {
            let mut inquiries = Vec::new();
            for one in &kept.archives {
                let locate = |key: usize| {
                    let (film, track) = one.archive.locate(key);
                    Some((self.film(FilmId(film)).ok()?.id, track))
                };
                inquiries.extend(one.archive.questions().into_iter().take(count).filter_map(|inquiry| {
                    let other = match inquiry.ask {
                        Prompt::SameAs { track } => Some(locate(track)?),
                        _ => None,
                    };
                    locate(inquiry.track).map(|own| (inquiry, own, other))
                }));
            }
            inquiries.sort_by(|a, b| b.0.seconds.total_cmp(&a.0.seconds));
            inquiries.truncate(count);
            Ok(inquiries)
        })
    }

    /// Those of the best `count` questions that are on loaded films, most useful first. None has been answered or
    /// skipped before.
    pub fn questions(&self, count: usize) -> Result<Vec<Question>> {
        let index = |(film, track): FilmTrack| self.tracks_of(film).nth(track);
        let questions = self.inquiries(count)?.into_iter().filter_map(|(inquiry, own, other)| {
            let ask = match inquiry.ask {
                Prompt::Who => Ask::Who,
                Prompt::Is { class } => Ask::Is(PersonId(class as u32)),
                Prompt::SameAs { .. } => Ask::SameAs(index(other?)?),
            };
            let (seconds, worthwhile) = (inquiry.seconds.into(), inquiry.worthwhile);
            Some(Question { track: index(own)?, ask, seconds, worthwhile })
        });
        Ok(questions.collect())
    }

    /// Loads the films that the best `count` questions are about.
    pub fn load_questions(&mut self, count: usize) -> Result<()> {
        let tracks =
            self.inquiries(count)?.into_iter().flat_map(|(_, own, other)| other.into_iter().chain([own]));
        self.load(tracks.map(|(film, _)| film))
    }
}
