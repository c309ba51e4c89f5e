//! The films, people and faces that an export covers.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use castlist_project::{
    Appearance, Bridging, Frames, Person, PersonId, Project, ScannedFilm, Track, Verdict, moment,
};
use castlist_tables::tidy_name;

use crate::{Error, Format, Options, Result, editors};

pub(crate) struct Selection<'a> {
    pub project: &'a Project,
    pub options: &'a Options,
    pub films: Vec<FilmView<'a>>,
}

/// One film's part of the selection.
pub(crate) struct FilmView<'a> {
    pub project: &'a Project,
    pub options: &'a Options,
    pub scanned: &'a ScannedFilm,
    /// By first frame.
    pub tracks: Vec<NamedTrack<'a>>,
    /// By falling screen time in this film.
    pub parts: Vec<Part<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct NamedTrack<'a> {
    /// Its index in the project, which is its number in every export.
    pub number: usize,
    pub track: &'a Track,
    pub verdict: Verdict,
    pub person: Option<&'a Person>,
}

impl<'a> NamedTrack<'a> {
    /// Empty when unknown.
    pub fn name(self) -> &'a str {
        self.person.map_or("", |person| &person.name)
    }

    /// The frames between which the box moves in a straight line.
    pub fn key_frames(self) -> Vec<u32> {
        let Track { first, last, ref sightings, .. } = *self.track;
        let inner = sightings.iter().map(|seen| seen.frame).filter(|&frame| first < frame && frame < last);
        let mut frames: Vec<u32> = [first].into_iter().chain(inner).chain([last]).collect();
        frames.dedup();
        frames
    }
}

/// A named person in one film.
pub(crate) struct Part<'a> {
    pub person: &'a Person,
    pub seconds: f64,
    /// Exactly when the face is on screen.
    pub spans: Vec<Appearance>,
    pub appearances: Vec<Appearance>,
}

impl Part<'_> {
    /// The person's place in a list of `count` colours, the same in every film.
    pub fn colour(&self, count: usize) -> usize {
        colour_of(self.person.id, count)
    }
}

pub(crate) fn colour_of(person: PersonId, count: usize) -> usize {
    person.0.saturating_sub(1) as usize % count
}

impl<'a> Selection<'a> {
    pub fn new(project: &'a Project, format: Format, options: &'a Options) -> Result<Self> {
        options.bridging.join(&[], &[])?;
        if options.every == 0 {
            return Err(Error::Invalid("the step between frames must be 1 or more".into()));
        }
        if format.needs_person() && options.people.is_empty() {
            return Err(Error::Invalid(format!("say whose appearances the {format} is to show")));
        }
        let people = options.people.iter().map(|&id| Ok(project.person(id)?.id)).collect::<Result<_>>()?;
        let films = match options.film {
            Some(id) => std::slice::from_ref(project.film(id)?),
            None => project.films(),
        };
        let films = films.iter().map(|film| FilmView::new(project, options, film, &people));
        Ok(Self { project, options, films: films.collect::<Result<_>>()? })
    }

    pub fn split(self) -> impl Iterator<Item = Self> {
        let Self { project, options, films } = self;
        films.into_iter().map(move |film| Self { project, options, films: vec![film] })
    }

    pub fn only_film(&self, format: Format) -> Result<&FilmView<'a>> {
        match &self.films[..] {
            [film] => Ok(film),
            [] => Err(Error::Invalid("the project has no film yet: scan one first".into())),
            films => Err(Error::Invalid(format!(
                "{format} holds one film and the project has {}: choose a video, or give an existing folder \
                 as the output",
                films.len()
            ))),
        }
    }

    /// The film's name, or the project's if there are several.
    pub fn title(&self) -> String {
        match &self.films[..] {
            [film] => film.stem(),
            _ => stem_of(self.project.path()),
        }
    }

    /// What a file of this selection is called, before the format's suffix.
    pub fn stem(&self, format: Format) -> String {
        match self.options.people.first().and_then(|&id| self.project.person(id).ok()) {
            Some(person) if format.needs_person() => format!("{} - {}", self.title(), person.name),
            _ => self.title(),
        }
    }

    pub fn warnings(&self, format: Format) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for film in &self.films {
            let (name, scanned) = (film.title(), film.scanned);
            if !scanned.complete {
                warnings.push(format!(
                    "{name} is scanned only to {}: scan it again to finish",
                    moment(scanned.end)
                ));
            }
            if format.has_timecode() && !editors::is_constant_rate(film)? {
                warnings.push(format!(
                    "{name} has a variable frame rate or missing frames: times are placed on a timeline of \
                     {:.3} frames a second",
                    scanned.film.rate.per_second()
                ));
            }
        }
        let lists_people = format.has_appearances() || format == Format::Crops;
        if lists_people && self.films.iter().all(|film| film.parts.is_empty()) {
            warnings.push("no face in this export has a name yet: give some with review or label".into());
        }
        Ok(warnings)
    }
}

impl<'a> FilmView<'a> {
    fn new(
        project: &'a Project,
        options: &'a Options,
        scanned: &'a ScannedFilm,
        people: &HashSet<PersonId>,
    ) -> Result<Self> {
        let verdicts = &project.names()?.verdicts;
        let (mut tracks, mut own) = (Vec::new(), BTreeMap::<PersonId, Vec<usize>>::new());
        for number in project.tracks_of(scanned.id) {
            let verdict = verdicts[number];
            let id = verdict.who.person();
            if people.is_empty() || id.is_some_and(|id| people.contains(&id)) {
                let person = id.map(|id| project.person(id)).transpose()?;
                tracks.push(NamedTrack { number, track: &project.tracks()[number], verdict, person });
                id.into_iter().for_each(|id| own.entry(id).or_default().push(number));
            }
        }
        let parts = own.into_iter().map(|(id, numbers)| {
            let spans = Bridging { gap: 0.0, min_length: 0.0 }.join(project.tracks(), &numbers)?;
            Ok(Part {
                person: project.person(id)?,
                seconds: spans.iter().map(|span| span.seconds).sum(),
                spans,
                appearances: options.bridging.join(project.tracks(), &numbers)?,
            })
        });
        let mut parts = parts.collect::<Result<Vec<_>>>()?;
        parts.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        Ok(Self { project, options, scanned, tracks, parts })
    }

    pub fn frames(&self) -> Result<&'a Frames> {
        Ok(self.project.frames(self.scanned.id)?)
    }

    /// The film's name on one line, fit for XML.
    pub fn title(&self) -> String {
        tidy_name(&self.scanned.name)
    }

    pub fn stem(&self) -> String {
        stem_of(&self.scanned.film.path)
    }

    /// Everyone's appearances by start; of those who enter together, the larger part first.
    pub fn appearances(&self) -> Vec<(&Part<'a>, &Appearance)> {
        let mut all: Vec<_> =
            self.parts.iter().flat_map(|part| part.appearances.iter().map(move |one| (part, one))).collect();
        all.sort_by_key(|(_, appearance)| appearance.first);
        all
    }

    /// Visits the faces of every `step`th frame that has any, in order.
    pub fn each_frame(
        &self,
        step: u32,
        mut visit: impl FnMut(u32, &[NamedTrack<'a>]) -> Result<()>,
    ) -> Result<()> {
        let (mut waiting, mut present) = (self.tracks.iter().peekable(), Vec::new());
        for frame in (0..self.scanned.frames).step_by(step as usize) {
            present
                .extend(std::iter::from_fn(|| waiting.next_if(|named| named.track.first <= frame)).copied());
            present.retain(|named: &NamedTrack| named.track.last >= frame);
            if !present.is_empty() {
                visit(frame, &present)?;
            }
        }
        Ok(())
    }
}

fn stem_of(path: &Path) -> String {
    tidy_name(&path.file_stem().unwrap_or_default().to_string_lossy())
}
