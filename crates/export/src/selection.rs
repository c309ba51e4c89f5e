//! The films, shots and people that an export covers.

use std::collections::BTreeMap;
use std::path::Path;

use castlist_audit::Audit;
use castlist_project::{
    Appearance, Bridging, Frames, Person, PersonId, Project, ScannedFilm, Track, Verdict,
};
use castlist_tables::tidy_name;
use castlist_vision::{Rect, Sighting, Span, rect_at};

use crate::error::{Error, Result};
use crate::format::Format;
use crate::options::Options;
use crate::shots::{self, Shot};

pub(crate) struct Selection<'a> {
    pub project: &'a Project,
    pub options: &'a Options,
    pub films: Vec<FilmView<'a>>,
    /// The checked frames, where the format gives screen time and it is the time that they judge.
    pub audit: Option<Audit<'a>>,
}

/// One film's part of the selection.
pub(crate) struct FilmView<'a> {
    pub project: &'a Project,
    pub options: &'a Options,
    pub scanned: &'a ScannedFilm,
    /// The shots that pass the filter; `None` where there is no filter and the format lists no shots.
    pub shots: Option<Vec<Shot>>,
    /// By first frame.
    pub tracks: Vec<NamedTrack<'a>>,
    /// By falling screen time in this film.
    pub parts: Vec<Part<'a>>,
}

pub(crate) struct NamedTrack<'a> {
    /// Its index in the project, which is its number in every export.
    pub number: usize,
    pub track: &'a Track,
    pub verdict: Verdict,
    pub person: Option<&'a Person>,
    /// The first and last frame of each stretch that is selected. Never empty.
    pub spans: Vec<[u32; 2]>,
    /// The path of the box that the format shows: the head's or the whole person's.
    pub boxes: &'a [Sighting],
}

impl<'a> NamedTrack<'a> {
    /// Empty when unknown.
    pub fn name(&self) -> &'a str {
        self.person.map_or("", |person| &person.name)
    }

    /// The part of the box that is inside the picture.
    pub fn rect_at(&self, frame: u32) -> Rect {
        rect_at(self.boxes, frame).clipped()
    }
}

/// The frames of a span between which a box moves in a straight line.
pub(crate) fn key_frames(boxes: &[Sighting], [first, last]: [u32; 2]) -> Vec<u32> {
    let inner = boxes.iter().map(|seen| seen.frame).filter(|&frame| first < frame && frame < last);
    let mut frames: Vec<u32> = [first].into_iter().chain(inner).chain([last]).collect();
    frames.dedup();
    frames
}

/// A named person in one film.
pub(crate) struct Part<'a> {
    pub person: &'a Person,
    pub seconds: f64,
    /// Exactly when they are on screen.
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

pub(crate) fn chosen_films<'a>(project: &'a Project, options: &Options) -> Result<&'a [ScannedFilm]> {
    options.film.map_or(Ok(project.films()), |id| Ok(std::slice::from_ref(project.film(id)?)))
}

impl<'a> Selection<'a> {
    pub fn new(project: &'a Project, format: Format, options: &'a Options) -> Result<Self> {
        options.check(project, format)?;
        let films = chosen_films(project, options)?.iter();
        let films = films.map(|film| FilmView::new(project, format, options, film));
        let mut selection = Self { project, options, films: films.collect::<Result<_>>()?, audit: None };
        let gives_time = matches!(format, Format::ScreenTime | Format::Json | Format::Report);
        if gives_time && !options.faces_only && options.shots.is_empty() {
            selection.add_audit(Audit::of(project)?)?;
        }
        Ok(selection)
    }

    /// Someone whom the audit saw in a film gets a part in it, even if no track has their name.
    fn add_audit(&mut self, audit: Audit<'a>) -> Result<()> {
        for film in &mut self.films {
            for id in audit.seen_in(film.scanned.id) {
                let is_chosen = self.options.people.is_empty() || self.options.people.contains(&id);
                if is_chosen && film.parts.iter().all(|part| part.person.id != id) {
                    let person = self.project.person(id)?;
                    film.parts.push(Part {
                        person,
                        seconds: 0.0,
                        spans: Vec::new(),
                        appearances: Vec::new(),
                    });
                }
            }
        }
        self.audit = Some(audit).filter(|audit| !audit.is_empty());
        Ok(())
    }

    pub fn split(self) -> impl Iterator<Item = Self> {
        let Self { project, options, films, .. } = self;
        films.into_iter().map(move |film| Self { project, options, films: vec![film], audit: None })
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
        let subject = self.options.people.first().or(self.options.shots.with.first());
        match subject.and_then(|&id| self.project.person(id).ok()) {
            Some(person) if format.takes_handles() => format!("{} - {}", self.title(), person.name),
            _ => self.title(),
        }
    }

    /// Each person's screen time in all the films together.
    pub fn screen_times(&self) -> BTreeMap<PersonId, f64> {
        let mut seconds = BTreeMap::new();
        for part in self.films.iter().flat_map(|film| &film.parts) {
            *seconds.entry(part.person.id).or_default() += part.seconds;
        }
        seconds
    }

    /// The clips of a timeline or a cut, film by film. It is an error if there is none.
    pub fn clips(&self) -> Result<Vec<(&FilmView<'a>, Vec<Span>)>> {
        let mut films =
            self.films.iter().map(|film| Ok((film, film.clips()?))).collect::<Result<Vec<_>>>()?;
        films.retain(|(_, clips)| !clips.is_empty());
        if films.is_empty() {
            let advice = "check the names, the scale and the minimum length";
            return Err(Error::Invalid(format!("there is no shot or appearance to take: {advice}")));
        }
        Ok(films)
    }
}

impl<'a> FilmView<'a> {
    fn new(
        project: &'a Project,
        format: Format,
        options: &'a Options,
        scanned: &'a ScannedFilm,
    ) -> Result<Self> {
        let by_shot = format == Format::Shots || (format.is_selects() && options.people.is_empty());
        let shots =
            (by_shot || !options.shots.is_empty()).then(|| shots::of_film(project, scanned.id, options));
        let mut view = Self {
            project,
            options,
            scanned,
            shots: shots.transpose()?,
            tracks: Vec::new(),
            parts: Vec::new(),
        };
        let (verdicts, faces_only) =
            (&project.names()?.verdicts, options.faces_only || format == Format::Faces);
        let whole_people = format == Format::People || (format.is_annotation() && !faces_only);
        for number in project.tracks_of(scanned.id) {
            let (track, verdict) = (&project.tracks()[number], verdicts[number]);
            let id = verdict.who.person();
            if !options.people.is_empty() && !id.is_some_and(|id| options.people.contains(&id)) {
                continue;
            }
            let whole = [[track.first, track.last]];
            let spans = view.within_shots(if faces_only { &track.face_spans[..] } else { &whole });
            if !spans.is_empty() {
                let person = id.map(|id| project.person(id)).transpose()?;
                let boxes =
                    if whole_people && !track.body.is_empty() { &track.body } else { &track.sightings };
                view.tracks.push(NamedTrack { number, track, verdict, person, spans, boxes });
            }
        }

        let mut own = BTreeMap::<PersonId, Vec<&NamedTrack>>::new();
        for named in &view.tracks {
            named.person.into_iter().for_each(|person| own.entry(person.id).or_default().push(named));
        }
        let parts = own.into_iter().map(|(id, tracks)| {
            let spans = view.on_screen(tracks)?;
            Ok(Part {
                person: project.person(id)?,
                seconds: spans.iter().map(|span| span.seconds).sum(),
                appearances: options.bridging.bridge(spans.iter().cloned())?,
                spans,
            })
        });
        view.parts = parts.collect::<Result<_>>()?;
        view.parts.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        Ok(view)
    }

    /// What lies of the spans in the selected shots.
    fn within_shots(&self, spans: &[[u32; 2]]) -> Vec<[u32; 2]> {
        let Some(shots) = &self.shots else { return spans.to_vec() };
        let cut = |&[first, last]: &[u32; 2]| {
            let later = shots[shots.partition_point(|shot| shot.last < first)..].iter();
            let met = later.take_while(move |shot| shot.first <= last);
            met.map(move |shot| [first.max(shot.first), last.min(shot.last)])
        };
        spans.iter().flat_map(cut).collect()
    }

    /// Exactly when any of the tracks is on screen.
    pub fn on_screen<'t>(
        &self,
        tracks: impl IntoIterator<Item = &'t NamedTrack<'t>>,
    ) -> Result<Vec<Appearance>> {
        let mut pieces = Vec::new();
        for named in tracks {
            for &[first, last] in &named.spans {
                let mut piece = Appearance::of(named.track, named.number);
                // Only a part of a track needs the film's frame times, which are read on first use.
                if [first, last] != [piece.first, piece.last] {
                    let (start, end) = (self.frames()?.time(first), self.frames()?.time(last + 1));
                    piece = Appearance { first, last, start, end, seconds: end - start, ..piece };
                }
                pieces.push(piece);
            }
        }
        pieces.sort_by_key(|piece| piece.first);
        Ok(Bridging::EXACT.bridge(pieces)?)
    }

    /// For how long any of the tracks is on screen.
    pub fn seconds<'t>(&self, tracks: impl IntoIterator<Item = &'t NamedTrack<'t>>) -> Result<f64> {
        Ok(self.on_screen(tracks)?.iter().fold(0.0, |sum, span| sum + span.seconds))
    }

    /// The selected shots, or the chosen people's appearances within them. Where handles make two clips overlap,
    /// they become one, so that nothing is shown twice.
    fn clips(&self) -> Result<Vec<Span>> {
        let (bridging, handles, length) = (self.options.bridging, self.options.handles, self.scanned.end);
        let mut clips = match &self.shots {
            Some(shots) => shots.iter().map(|shot| Span { start: shot.start, end: shot.end }).collect(),
            None => vec![Span { start: 0.0, end: length }],
        };
        if !self.options.people.is_empty() {
            let appearances = bridging.bridge(self.on_screen(&self.tracks)?)?;
            let shared = appearances.iter().flat_map(|one| {
                let later = clips[clips.partition_point(|clip| clip.end <= one.start)..].iter();
                let met = later.take_while(|clip| clip.start < one.end);
                met.map(|clip| Span { start: clip.start.max(one.start), end: clip.end.min(one.end) })
            });
            clips = shared.collect();
        }
        for clip in &mut clips {
            *clip = Span { start: (clip.start - handles).max(0.0), end: (clip.end + handles).min(length) };
        }
        clips.dedup_by(|next, open| {
            let overlaps = next.start < open.end;
            if overlaps {
                open.end = next.end;
            }
            overlaps
        });
        Ok(clips)
    }

    pub fn frames(&self) -> Result<&'a Frames> {
        Ok(self.project.frames(self.scanned.id)?)
    }

    /// A time in milliseconds on a player's clock, which starts with the sound if that comes first.
    pub fn played(&self, seconds: f64) -> u64 {
        ((seconds + self.scanned.film.player_offset()) * 1e3).round() as u64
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

    /// Visits the tracks of every `step`th frame that has any, in order.
    pub fn each_frame(
        &self,
        step: u32,
        mut visit: impl FnMut(u32, &[&NamedTrack<'a>]) -> Result<()>,
    ) -> Result<()> {
        let (mut waiting, mut begun, mut present) = (self.tracks.iter().peekable(), Vec::new(), Vec::new());
        for frame in (0..self.scanned.frames).step_by(step as usize) {
            begun.extend(std::iter::from_fn(|| waiting.next_if(|named| named.track.first <= frame)));
            begun.retain(|named| named.track.last >= frame);
            let covers = |&[first, last]: &[u32; 2]| (first..=last).contains(&frame);
            present.clear();
            present.extend(begun.iter().copied().filter(|named| named.spans.iter().any(covers)));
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
