//! Answers given by time and position: a table of labels, or the one that `castlist answers` prints.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use castlist_project::{
    Anchor, Batch, Claim, Error, Person, PersonId, Project, Result, Sample, Spot, Step, counted, moment,
};
use castlist_tables::{Column, Row, Table, name_key};
use castlist_vision::Rect;

const REQUIRED: [&str; 2] = ["time|timecode|timestamp|seconds", "name|person|character|label|who"];
/// Two boxes that overlap this much in one frame were drawn round one face.
const SAME_BOX: f32 = 0.9;

#[derive(Clone, Debug, PartialEq)]
pub enum Said {
    Is(String),
    IsNot(String),
    Ignore,
    Skip,
    Same(Spot),
    Different(Spot),
    Split,
    /// There is a face of this width and height round the point.
    Drawn(f32, f32),
}

#[derive(Clone, Debug, PartialEq)]
struct Label {
    spot: Spot,
    said: Said,
    /// Its line in a table, for messages.
    line: Option<u64>,
    /// Whether it met no face in the project that printed it either.
    lost: bool,
}

/// Labels that are applied together or not at all.
#[derive(Clone, Debug, PartialEq)]
pub struct LabelTable {
    labels: Vec<Label>,
    /// The table's file, for messages.
    source: String,
    /// Whether castlist printed the table, so that no name in it is a typing slip.
    printed: bool,
}

/// What [`LabelTable::apply`] did.
#[derive(Clone, Debug, Default)]
pub struct Labelled {
    /// `None` if the project knew it all already.
    pub step: Option<Step>,
    pub applied: usize,
    /// A line for each label that was passed over, and for each that replaced an earlier name.
    pub notes: Vec<String>,
}

impl Said {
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
            Self::Same(_) => write!(out, "the same as another"),
            Self::Different(_) => write!(out, "different from another"),
            Self::Split => write!(out, "split"),
            Self::Drawn(..) => write!(out, "drawn"),
        }
    }
}

/// The columns that point at a face.
struct SpotColumns {
    video: Option<Column>,
    time: Option<Column>,
    x: Option<Column>,
    y: Option<Column>,
}

impl SpotColumns {
    fn of(table: &Table, headings: [&str; 4]) -> Result<Self> {
        let [video, time, x, y] = headings.map(|heading| table.optional_column(heading));
        Ok(Self { video: video?, time: time?, x: x?, y: y? })
    }

    /// With a box's `size`, x and y are its corner.
    fn spot(&self, row: Row, size: (f64, f64)) -> Result<Spot> {
        let point = match (row.filled(self.x), row.filled(self.y)) {
            (Some(x), Some(y)) => {
                Some(((row.number(x)? + size.0 / 2.0) as f32, (row.number(y)? + size.1 / 2.0) as f32))
            }
            (None, None) => None,
            _ => return Err(row.error("give both x and y, or neither").into()),
        };
        let time = self.time.ok_or_else(|| row.error("an answer about two faces needs other_time"))?;
        Ok(Spot {
            video: row.filled(self.video).map(|video| row.text(video).to_owned()),
            time: row.time(time)?,
            point,
        })
    }
}

impl LabelTable {
    /// Reads `[video,] time, [x, y,] name [, answer]`. With `width` and `height`, x and y are a box's corner.
    pub fn read(path: &Path) -> Result<Self> {
        Self::of_table(&Table::read(path, &REQUIRED)?)
    }

    /// As [`Self::read`], for a table that is in memory. `source` is for messages.
    pub fn parse(source: &Path, bytes: &[u8]) -> Result<Self> {
        Self::of_table(&Table::parse(source, bytes, &REQUIRED)?)
    }

    pub fn one(spot: Spot, said: Said) -> Self {
        Self {
            labels: vec![Label { spot, said, line: None, lost: false }],
            source: String::new(),
            printed: false,
        }
    }

    fn of_table(table: &Table) -> Result<Self> {
        let (path, name) = (table.path(), table.column(REQUIRED[1])?);
        let face = SpotColumns::of(table, ["video|film|file", REQUIRED[0], "x", "y"])?;
        let other = SpotColumns::of(table, ["other_video", "other_time", "other_x", "other_y"])?;
        let (answer, lost) = (table.optional_column("answer")?, table.optional_column("lost")?);
        let both =
            |width, height| Ok::<_, Error>(table.optional_column(width)?.zip(table.optional_column(height)?));
        let (size, drawn_size) = (both("width", "height")?, both("box_width", "box_height")?);
        let mut labels = Vec::new();
        for row in table.rows() {
            let text = |column: Option<Column>| column.map_or("", |column| row.text(column)).to_lowercase();
            let numbers = |columns: Option<(Column, Column)>| {
                let filled = columns.filter(|&(width, _)| !row.text(width).is_empty());
                filled
                    .map(|(width, height)| Ok::<_, Error>((row.number(width)?, row.number(height)?)))
                    .transpose()
            };
            let checked_name = || {
                let mut person = Person::new(PersonId(0), String::new());
                person
                    .set_detail("name", row.text(name))
                    .map(|()| person.name)
                    .map_err(|error| row.error(error))
            };
            let other_spot = || {
                let spot = other.spot(row, (0.0, 0.0))?;
                let own_video = row.filled(face.video).map(|video| row.text(video).to_owned());
                Ok::<_, Error>(Spot { video: spot.video.or(own_video), ..spot })
            };
            let said = match text(answer).as_str() {
                "" if row.text(name).is_empty() => continue,
                "" | "is" | "yes" => Said::Is(checked_name()?),
                "not" | "is not" | "no" => Said::IsNot(checked_name()?),
                "ignore" => Said::Ignore,
                "skip" => Said::Skip,
                "same" => Said::Same(other_spot()?),
                "different" => Said::Different(other_spot()?),
                "split" => Said::Split,
                "drawn" => match numbers(drawn_size)?.or(numbers(size)?) {
                    Some((width, height)) if width > 0.0 && height > 0.0 && row.filled(face.x).is_some() => {
                        Said::Drawn(width as f32, height as f32)
                    }
                    _ => return Err(row.error("a drawn box needs x, y, box_width and box_height").into()),
                },
                answer => {
                    let answers = "is, not, ignore, skip, same, different, split or drawn";
                    return Err(row.error(format!("the answer is {answer:?}: write {answers}")).into());
                }
            };
            let spot = face.spot(row, numbers(size)?.unwrap_or_default())?;
            // A skipped question that has lost its face is not listed as lost.
            let lost =
                matches!(text(lost).as_str(), "true" | "yes") || (lost.is_some() && said == Said::Skip);
            labels.push(Label { spot, said, line: Some(row.line()), lost });
        }
        if labels.is_empty() {
            return Err(Error::Invalid(format!("{}: no row has a name", path.display())));
        }
        Ok(Self { labels, source: path.display().to_string(), printed: lost.is_some() })
    }

    /// Applies the labels as one edit. One that meets no face fails them all, unless `skip_missed`.
    pub fn apply(&self, project: &mut Project, skip_missed: bool) -> Result<Labelled> {
        let mut labelling =
            Labelling { labels: self, skip_missed, boxes: Vec::new(), skipped: 0, notes: Vec::new() };
        let others = self.labels.iter().filter_map(|label| match &label.said {
            Said::Same(other) | Said::Different(other) => Some(other),
            _ => None,
        });
        project.load_spots(self.labels.iter().map(|label| &label.spot).chain(others))?;
        // Reading a film takes too long to do it while other writers wait.
        labelling.describe_boxes(project)?;
        let step = project.batch(&mut labelling, &[Labelling::shape_tracks, Labelling::answer])?;
        Ok(Labelled { step, applied: self.labels.len() - labelling.skipped, notes: labelling.notes })
    }
}

struct Labelling<'a> {
    labels: &'a LabelTable,
    skip_missed: bool,
    /// The drawn boxes that the project lacks.
    boxes: Vec<(&'a Label, Anchor, Sample)>,
    skipped: usize,
    notes: Vec<String>,
}

impl<'a> Labelling<'a> {
    /// Begins a message about the label.
    fn place(&self, label: &Label) -> String {
        label.line.map_or(String::new(), |line| format!("{}, line {line}: ", self.labels.source))
    }

    /// `None`, with a note, for a label that meets nothing and may be skipped.
    fn unless_missed<T>(&mut self, label: &Label, found: Result<T>) -> Result<Option<T>> {
        let place = || self.place(label);
        match found {
            Ok(found) => Ok(Some(found)),
            Err(error @ (Error::NoFace(_) | Error::NotFound(_))) if self.skip_missed || label.lost => {
                self.notes.push(format!("{}{error}; skipped", place()));
                self.skipped += 1;
                Ok(None)
            }
            Err(Error::NoFace(text)) => Err(Error::NoFace(place() + &text)),
            Err(Error::NotFound(text)) => Err(Error::NotFound(place() + &text)),
            Err(Error::Invalid(text)) => Err(Error::Invalid(place() + &text)),
            Err(error) => Err(error),
        }
    }

    fn describe_boxes(&mut self, project: &Project) -> Result<()> {
        let drawn = project.all_answers().filter(|(.., claim)| matches!(claim, Claim::Drawn(_)));
        let mut known: Vec<_> = drawn.map(|(_, at, _)| at).collect();
        for label in &self.labels.labels {
            let Said::Drawn(width, height) = label.said else { continue };
            let Some(at) = self.unless_missed(label, drawn_anchor(project, &label.spot, width, height))?
            else {
                continue;
            };
            if !known.iter().any(|&other| is_same_box(at, other)) {
                known.push(at);
                self.boxes.push((label, at, project.sample_of_box(at)?));
            }
        }
        Ok(())
    }

    /// Splits and drawn boxes come first, since other labels may be about the tracks that they make.
    fn shape_tracks(&mut self, batch: &mut Batch) -> Result<String> {
        let (project, mut splits) = (batch.project(), HashSet::new());
        let mut finder = project.track_finder();
        for (label, at, sample) in &self.boxes {
            let sample = batch.add_sample(sample)?;
            batch.add_answer(*at, Claim::Drawn(sample), false);
            // A box over a known face is a track of its own only if it is said to be someone else.
            for pair in self.labels.labels.iter().filter(|pair| pair.spot == label.spot) {
                if let Said::Different(other) = &pair.said
                    && let Ok(hit) = finder.at(other)
                {
                    batch.add_answer(*at, Claim::Different(anchor_of(project, hit)?), false);
                }
            }
        }
        for label in self.labels.labels.iter().filter(|label| label.said == Said::Split) {
            let Some(hit @ (track, frame)) = self.unless_missed(label, finder.at(&label.spot))? else {
                continue;
            };
            let track = &project.tracks()[track];
            if frame > track.first && !track.is_drawn() && splits.insert(hit) {
                batch.add_answer(anchor_of(project, hit)?, Claim::Split, false);
            }
        }
        Ok(format!("draw or split {}", counted(self.boxes.len() + splits.len(), "track")))
    }

    fn answer(&mut self, batch: &mut Batch) -> Result<String> {
        let project = batch.project();
        let mut finder = project.track_finder();
        let mut earlier: HashMap<usize, Vec<&Label>> = HashMap::new();
        let mut linked = HashMap::new();
        let mut given = Vec::new();
        let named = self.labels.labels.iter().filter_map(|label| match &label.said {
            Said::Is(name) => Some(name_key(name)),
            _ => None,
        });
        let (named, printed) = (named.collect::<HashSet<_>>(), self.labels.printed);
        // To say who a face is not adds nobody: the name could be a slip.
        let may_add = |name: &str| printed || named.contains(&name_key(name));
        for label in &self.labels.labels {
            if matches!(label.said, Said::Split | Said::Drawn(..)) {
                continue;
            }
            let found = finder.at(&label.spot).and_then(|hit| match &label.said {
                Said::Same(other) | Said::Different(other) => Ok((hit, finder.at(other)?.0)),
                Said::IsNot(name) if !may_add(name) => project.person_named(name).map(|_| (hit, hit.0)),
                _ => Ok((hit, hit.0)),
            });
            let Some(((track, frame), other)) = self.unless_missed(label, found)? else { continue };
            let others = earlier.entry(track).or_default();
            if let Some(other) = others.iter().find(|other| other.said.contradicts(&label.said)) {
                let track = &project.tracks()[track];
                return Err(Error::Contradiction(format!(
                    "{}contradictory labels: the face from {} to {} is {} here but {} {}; \
                     if it is two people, `castlist split` parts them",
                    self.place(label),
                    moment(track.start),
                    moment(track.end),
                    label.said,
                    other.said,
                    other.line.map_or("before".into(), |line| format!("on line {line}")),
                )));
            }
            if others.iter().any(|other| other.said == label.said) {
                continue;
            }
            others.push(label);
            given.push(label);
            let claim = match &label.said {
                Said::Is(name) => Claim::Is(batch.person(name)?),
                Said::IsNot(name) => Claim::IsNot(batch.person(name)?),
                Said::Ignore => Claim::Ignore,
                Said::Skip => Claim::Skipped,
                pair => {
                    let same = matches!(pair, Said::Same(_));
                    match linked.insert([track.min(other), track.max(other)], same) {
                        None if track != other => batch.link(track, other, same)?,
                        before if before == Some(!same) || (track == other && !same) => {
                            let problem = "contradictory labels: these faces are both one person and two";
                            return Err(Error::Contradiction(self.place(label) + problem));
                        }
                        _ => {}
                    }
                    continue;
                }
            };
            for earlier in project.claims(track).filter(|&earlier| earlier != claim) {
                if let (Claim::Is(person), Claim::Is(_) | Claim::Ignore) = (earlier, claim) {
                    let (place, was) = (self.place(label), &project.person(person)?.name);
                    self.notes.push(format!("{place}this face was {was} and is now {}", label.said));
                }
            }
            batch.claim(track, frame, claim)?;
        }
        Ok(match given[..] {
            [only] => format!("label a face as {}", only.said),
            _ => format!("label {}", counted(given.len(), "face")),
        })
    }
}

fn anchor_of(project: &Project, (track, frame): (usize, u32)) -> Result<Anchor> {
    let track = &project.tracks()[track];
    Ok(Anchor { film: track.film, time: project.frames(track.film)?.time(frame), rect: track.rect_at(frame) })
}

fn drawn_anchor(project: &Project, spot: &Spot, width: f32, height: f32) -> Result<Anchor> {
    let film = project.find_film(spot.video.as_deref())?;
    let (time, (x, y)) = (film.seconds(spot.time)?, spot.point.unwrap_or_default());
    let rect = Rect { x: x - width / 2.0, y: y - height / 2.0, width, height }.clipped();
    if time >= film.end || rect.area() <= 0.0 {
        return Err(Error::Invalid("a drawn box must lie in the picture and within the film".into()));
    }
    let frames = project.frames(film.id)?;
    Ok(Anchor { film: film.id, time: frames.time(frames.frame_at(time)), rect })
}

pub(crate) fn is_same_box(one: Anchor, other: Anchor) -> bool {
    one.film == other.film && (one.time - other.time).abs() < 1e-3 && one.rect.overlap(other.rect) >= SAME_BOX
}
