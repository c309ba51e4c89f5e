//! Answers given by time and position, as in a table of labels.

use std::collections::HashMap;
use std::path::Path;

use castlist_tables::{Table, Time, name_key};

use crate::draft::checked_name;
use crate::timeline::Hit;
use crate::{Claim, Edit, Error, Project, Result, ScannedFilm, Step, counted, moment};

const REQUIRED: [&str; 2] = ["time|timecode|timestamp", "name|person|character|label"];

/// A face, as a user points at it.
#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    /// The film's name, path or number. It is needed once the project has several.
    pub video: Option<String>,
    pub time: Time,
    /// A point in the face, in fractions of the picture. It is needed where several faces are on screen.
    pub point: Option<(f32, f32)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Said {
    Is(String),
    IsNot(String),
    Ignore,
    Skip,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub spot: Spot,
    pub said: Said,
    /// Its line in a table, for messages.
    pub line: Option<u64>,
}

/// Labels that are applied together or not at all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels {
    pub labels: Vec<Label>,
    /// The table's file, for messages.
    pub source: String,
}

/// What [`Project::label`] did.
#[derive(Clone, Debug, Default)]
pub struct Labelled {
    /// `None` if the project knew it all already.
    pub step: Option<Step>,
    pub applied: usize,
    /// A line for each label that was passed over, and for each that replaced an earlier name.
    pub notes: Vec<String>,
}

impl Said {
    /// Reads the `answer` and `name` cells of a row. `None` for a row that has not been filled in.
    pub fn parse(answer: &str, name: &str) -> Result<Option<Self>> {
        Ok(match answer.trim().to_lowercase().as_str() {
            "" if name.trim().is_empty() => None,
            "" | "is" | "yes" => Some(Self::Is(checked_name(name)?)),
            "not" | "is not" | "no" => Some(Self::IsNot(checked_name(name)?)),
            "ignore" => Some(Self::Ignore),
            "skip" => Some(Self::Skip),
            _ => {
                return Err(Error::Invalid(format!(
                    "the answer is {answer:?}: write is, not, ignore or skip"
                )));
            }
        })
    }

    fn contradicts(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Is(one), Self::Is(two)) => one != two && name_key(one) != name_key(two),
            (Self::Is(one), Self::IsNot(two)) | (Self::IsNot(one), Self::Is(two)) => {
                name_key(one) == name_key(two)
            }
            (Self::Is(_), Self::Ignore) | (Self::Ignore, Self::Is(_)) => true,
            _ => false,
        }
    }
}

impl std::fmt::Display for Said {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Is(name) => write!(out, "{name}"),
            Self::IsNot(name) => write!(out, "not {name}"),
            Self::Ignore => write!(out, "ignored"),
            Self::Skip => write!(out, "skipped"),
        }
    }
}

impl Labels {
    /// Reads `[video,] time, [x, y,] name [, answer]`. With `width` and `height`, x and y are a box's corner.
    pub fn read(path: &Path) -> Result<Self> {
        Self::of_table(&Table::read(path, &REQUIRED)?)
    }

    /// As [`Self::read`], for a table that is in memory. `source` is for messages.
    pub fn parse(source: &Path, bytes: &[u8]) -> Result<Self> {
        Self::of_table(&Table::parse(source, bytes, &REQUIRED)?)
    }

    fn of_table(table: &Table) -> Result<Self> {
        let (path, time, name) = (table.path(), table.column(REQUIRED[0])?, table.column(REQUIRED[1])?);
        let (video, answer) = (table.optional_column("video|film|file")?, table.optional_column("answer")?);
        let (x, y) = (table.optional_column("x")?, table.optional_column("y")?);
        let size = table.optional_column("width")?.zip(table.optional_column("height")?);
        let mut labels = Vec::new();
        for row in table.rows() {
            let said = Said::parse(answer.map_or("", |answer| row.text(answer)), row.text(name));
            let Some(said) = said.map_err(|error| row.error(error))? else { continue };
            let (width, height) = match size.filter(|&(width, _)| !row.text(width).is_empty()) {
                Some((width, height)) => (row.number(width)?, row.number(height)?),
                None => (0.0, 0.0),
            };
            let point = match (row.filled(x), row.filled(y)) {
                (Some(x), Some(y)) => {
                    Some(((row.number(x)? + width / 2.0) as f32, (row.number(y)? + height / 2.0) as f32))
                }
                (None, None) => None,
                _ => return Err(row.error("give both x and y, or neither").into()),
            };
            let video = row.filled(video).map(|video| row.text(video).to_owned());
            labels.push(Label {
                spot: Spot { video, time: row.time(time)?, point },
                said,
                line: Some(row.line()),
            });
        }
        if labels.is_empty() {
            return Err(Error::Invalid(format!("{}: no row has a name", path.display())));
        }
        Ok(Self { labels, source: path.display().to_string() })
    }

    pub fn one(spot: Spot, said: Said) -> Self {
        Self { labels: vec![Label { spot, said, line: None }], source: String::new() }
    }

    /// Begins a message about the label.
    fn place(&self, label: &Label) -> String {
        label.line.map_or(String::new(), |line| format!("{}, line {line}: ", self.source))
    }
}

impl Project {
    /// The index of the track at a spot, and the frame.
    pub fn track_at(&self, spot: &Spot) -> Result<(usize, u32)> {
        self.hit(self.find_film(spot.video.as_deref())?, spot).map(|hit| (hit.track, hit.frame))
    }

    /// The edit which says that the faces at two spots are one person, or two.
    pub fn pair_edit(&self, first: &Spot, second: &Spot, same: bool) -> Result<Edit> {
        let id = |spot| self.track_at(spot).map(|(track, _)| self.tracks()[track].id);
        let (first, second) = (id(first)?, id(second)?);
        Ok(if same { Edit::Same { tracks: vec![first, second] } } else { Edit::Different { first, second } })
    }

    /// The edit which says that from this spot on, its track follows someone else.
    pub fn split_edit(&self, spot: &Spot) -> Result<Edit> {
        self.track_at(spot).map(|(track, frame)| Edit::SplitTrack { track: self.tracks()[track].id, frame })
    }

    fn hit(&self, film: &ScannedFilm, spot: &Spot) -> Result<Hit> {
        let rate = (film.film.rate.num, film.film.rate.den);
        let time = spot.time.seconds(rate, film.film.timecode.as_deref()).map_err(Error::Invalid)?;
        if time.is_nan() || time < 0.0 {
            return Err(Error::Invalid(format!("{time} is not a time in the film")));
        }
        if let Some((x, y)) = spot.point.filter(|&(x, y)| ![x, y].iter().all(|at| (0.0..=1.0).contains(at))) {
            return Err(Error::Invalid(format!(
                "x and y are fractions of the picture from 0 to 1, not {x} and {y}"
            )));
        }
        let place = || format!("at {} in {}", moment(time), film.name);
        if time > film.end {
            let ends = if film.complete { "it ends at" } else { "it has been scanned only up to" };
            return Err(Error::NoFace(format!("no face {}: {ends} {}", place(), moment(film.end))));
        }
        let frames = self.frames(film.id)?;
        let frame = frames.frame_at(time);
        let nearest = || {
            let near: Vec<_> = self.timeline.near(film.id, frames, frame).collect();
            let least = near.iter().map(|hit| hit.frame.abs_diff(frame)).min();
            near.into_iter().filter(|hit| Some(hit.frame.abs_diff(frame)) == least).collect::<Vec<_>>()
        };
        let centres = |hits: &[Hit]| {
            let centres = hits.iter().take(5).map(|hit| self.tracks()[hit.track].rect_at(hit.frame).centre());
            let listed = centres.map(|(x, y)| format!("({x:.2}, {y:.2})")).collect::<Vec<_>>().join(", ");
            if hits.len() > 5 { listed + " and more" } else { listed }
        };
        let Some((x, y)) = spot.point else {
            return match nearest()[..] {
                [only] => Ok(only),
                [] => Err(Error::NoFace(format!("no face {}", place()))),
                ref several => Err(Error::NoFace(format!(
                    "there are {} faces {}: give x and y, one of {}",
                    several.len(),
                    place(),
                    centres(several)
                ))),
            };
        };
        // Players disagree by a frame on where a cut is.
        let mut tries = [frame, frame + 1, frame.saturating_sub(1)].into_iter();
        tries.find_map(|frame| self.timeline.at_point(film.id, frames, frame, (x, y), |_| true)).ok_or_else(
            || {
                let others = nearest();
                let hint =
                    if others.is_empty() { String::new() } else { format!(", only at {}", centres(&others)) };
                Error::NoFace(format!("no face at ({x:.2}, {y:.2}) {}{hint}", place()))
            },
        )
    }

    /// Each label with its face; `notes` gets those that meet none, if they are to be skipped.
    fn aim<'a>(
        &self,
        labels: &'a Labels,
        skip_missed: bool,
        notes: &mut Vec<String>,
    ) -> Result<Vec<(&'a Label, Hit)>> {
        let mut films = HashMap::new();
        let mut earlier: HashMap<usize, Vec<&Label>> = HashMap::new();
        let mut aimed = Vec::new();
        for label in &labels.labels {
            let video = label.spot.video.as_deref();
            let film = films.get(&video).copied().map_or_else(|| self.find_film(video), Ok);
            let film = film.inspect(|&film| _ = films.insert(video, film));
            let hit = match film.and_then(|film| self.hit(film, &label.spot)) {
                Ok(hit) => hit,
                Err(error @ (Error::NoFace(_) | Error::NotFound(_))) if skip_missed => {
                    notes.push(format!("{}{error}; skipped", labels.place(label)));
                    continue;
                }
                Err(error) => return Err(error.after(&labels.place(label))),
            };
            let others = earlier.entry(hit.track).or_default();
            if let Some(other) = others.iter().find(|other| other.said.contradicts(&label.said)) {
                let track = &self.tracks()[hit.track];
                return Err(Error::Contradiction(format!(
                    "{}contradictory labels: the face from {} to {} is {} here but {} {}; \
                     if it is two people, `castlist split` parts them",
                    labels.place(label),
                    moment(track.start),
                    moment(track.end),
                    label.said,
                    other.said,
                    other.line.map_or("before".into(), |line| format!("on line {line}")),
                )));
            }
            if others.iter().all(|other| other.said != label.said) {
                others.push(label);
                aimed.push((label, hit));
            }
        }
        Ok(aimed)
    }

    /// Applies the labels as one edit. One that meets no face fails them all, unless `skip_missed`.
    pub fn label(&mut self, labels: &Labels, skip_missed: bool) -> Result<Labelled> {
        let (mut notes, mut applied) = (Vec::new(), 0);
        let step = self.edit(|draft| {
            let project = draft.project;
            let aimed = project.aim(labels, skip_missed, &mut notes)?;
            applied = labels.labels.len() - notes.len();
            for &(label, hit) in &aimed {
                let claim = match &label.said {
                    Said::Is(name) => Claim::Is(draft.person(name)?),
                    Said::IsNot(name) => Claim::IsNot(draft.person(name)?),
                    Said::Ignore => Claim::Ignore,
                    Said::Skip => Claim::Skipped,
                };
                if matches!(claim, Claim::Is(_) | Claim::Ignore) {
                    for earlier in draft.about(hit.track).filter(|earlier| earlier.claim != claim) {
                        if let Claim::Is(person) = earlier.claim {
                            let (place, was) = (labels.place(label), &project.person(person)?.name);
                            notes.push(format!("{place}this face was {was} and is now {}", label.said));
                        }
                    }
                }
                draft.claim(hit.track, Some(hit.frame), claim)?;
            }
            Ok(match aimed[..] {
                [(only, _)] => format!("label a face as {}", only.said),
                _ => format!("label {}", counted(aimed.len(), "face")),
            })
        })?;
        Ok(Labelled { step, applied, notes })
    }
}
