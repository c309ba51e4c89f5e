//! Selected clips of several films, one after another on a timeline of one rate.

use castlist_project::Person;
use castlist_tables::Timecode;
use castlist_vision::Span;

use crate::error::{Error, Result};
use crate::format::Format;
use crate::selection::{FilmView, Selection};
use crate::timeline::Timebase;

pub(super) struct Sequence<'a> {
    pub name: String,
    /// It starts at one hour, as editors' timelines do, at the rate that most of the clips' time has.
    pub record: Timebase,
    pub sources: Vec<SourceClip<'a>>,
}

pub(super) struct SourceClip<'a> {
    pub view: &'a FilmView<'a>,
    pub timeline: Timebase,
    pub clips: Vec<Clip<'a>>,
}

pub(super) struct Clip<'a> {
    /// In the source's frames, from the film's start.
    pub first: u64,
    pub length: u64,
    /// In the sequence's frames, from its start.
    pub record_first: u64,
    pub record_length: u64,
    pub people: Vec<&'a Person>,
}

impl Clip<'_> {
    pub fn names(&self) -> String {
        self.people.iter().map(|person| person.name.as_str()).collect::<Vec<_>>().join(" + ")
    }
}

impl<'a> Sequence<'a> {
    pub fn new(selection: &'a Selection<'a>) -> Result<Self> {
        let films = selection.clips()?;
        let timelines = films.iter().map(|(view, _)| Timebase::new(view, 0)).collect::<Result<Vec<_>>>()?;
        let mut rates: Vec<(Timebase, f64)> = Vec::new();
        for ((_, spans), timeline) in films.iter().zip(&timelines) {
            let seconds: f64 = spans.iter().map(|span| span.end - span.start).sum();
            match rates.iter_mut().find(|(other, _)| other.rate == timeline.rate) {
                Some((_, sum)) => *sum += seconds,
                None => rates.push((*timeline, seconds)),
            }
        }
        let (usual, _) = rates.into_iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a clip");
        let hour = Timecode { hours: 1, drop_frame: usual.drop_frame, ..Timecode::default() };
        let start = hour.to_frame((usual.rate.num, usual.rate.den)).map_err(Error::Invalid)?;
        let mut record = Timebase { start, length: 0, ..usual };

        let mut sources = Vec::new();
        for ((view, spans), timeline) in films.into_iter().zip(timelines) {
            let clips = spans.into_iter().map(|span| {
                let (first, length) = timeline.range(span.start, span.end);
                // Rounded down, or a clip at another rate would end with a frame of the next shot.
                let frames = length * u64::from(timeline.rate.den) * u64::from(record.rate.num)
                    / (u64::from(timeline.rate.num) * u64::from(record.rate.den));
                let (record_first, record_length) = (record.length, frames.max(1));
                record.length += record_length;
                Clip { first, length, record_first, record_length, people: people_in(view, span) }
            });
            sources.push(SourceClip { view, timeline, clips: clips.collect() });
        }
        Ok(Self { name: format!("{} selects", selection.stem(Format::Selects)), record, sources })
    }

    pub fn clips(&self) -> impl Iterator<Item = (&SourceClip<'a>, &Clip<'a>)> {
        self.sources.iter().flat_map(|source| source.clips.iter().map(move |clip| (source, clip)))
    }

    pub fn has_sound(&self) -> bool {
        self.sources.iter().any(|source| source.view.scanned.film.has_audio)
    }
}

fn people_in<'a>(view: &FilmView<'a>, span: Span) -> Vec<&'a Person> {
    let present = view.parts.iter().filter(|part| {
        let next = part.spans.partition_point(|own| own.end <= span.start);
        part.spans.get(next).is_some_and(|own| own.start < span.end)
    });
    present.map(|part| part.person).collect()
}
