//! A project's results as tables, the same for the command line and for Python.

use crate::{Anchor, Ask, Cast, Claim, Conflict, Person, Project, Result, Who, moment};

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Empty,
    Text(String),
    Count(u64),
    /// A position, share or confidence.
    Fraction(f32),
    /// A moment or a length of time.
    Seconds(f64),
    Flag(bool),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sheet {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

impl Sheet {
    /// `columns` are parted by spaces.
    pub fn new(columns: &str, rows: impl IntoIterator<Item = Result<Vec<Cell>>>) -> Result<Self> {
        Ok(Self {
            columns: columns.split(' ').map(Into::into).collect(),
            rows: rows.into_iter().collect::<Result<_>>()?,
        })
    }
}

/// An attribute's heading, which must differ from those that a table has already.
pub fn sheet_heading(taken: &[String], attribute: &str) -> String {
    let is_taken = taken.iter().any(|heading| heading == attribute);
    if is_taken { sheet_heading(taken, &format!("{attribute} (attribute)")) } else { attribute.into() }
}

pub fn text(text: impl Into<String>) -> Cell {
    Some(text.into()).filter(|text| !text.is_empty()).map_or(Cell::Empty, Cell::Text)
}

fn count(count: usize) -> Cell {
    Cell::Count(count as u64)
}

impl Project {
    /// `video time x y`, as a table of labels takes them.
    fn place_cells(&self, at: Anchor) -> Result<Vec<Cell>> {
        let (x, y) = at.rect.clipped().centre();
        Ok(vec![
            text(&self.film(at.film)?.name),
            Cell::Seconds(at.time),
            Cell::Fraction(x),
            Cell::Fraction(y),
        ])
    }

    fn face_cells(&self, track: usize) -> Result<Vec<Cell>> {
        self.place_cells(self.anchor(track, self.tracks()[track].best_frame())?)
    }

    fn other_cells(&self, other: Option<Anchor>) -> Result<Vec<Cell>> {
        other.map_or(Ok(vec![Cell::Empty; 4]), |other| self.place_cells(other))
    }

    pub(crate) fn named(&self, who: Who) -> Result<Option<&Person>> {
        who.person().map(|person| self.person(person)).transpose()
    }

    /// People and unnamed groups by screen time, with at most `limit` groups. A group has no name.
    pub fn cast_sheet(&self, cast: &Cast, limit: usize) -> Result<Sheet> {
        let (attributes, mut groups) = (self.attribute_names(), 0);
        let shown = cast.roles.iter().filter_map(|role| {
            groups += usize::from(role.0.is_none());
            (role.0.is_some() || groups <= limit).then_some((role, groups))
        });
        let rows = shown.map(|(&(person, tally, confirmed), group)| {
            let person = person.map(|person| self.person(person)).transpose()?;
            let detail = |key: &str| person.map_or(Cell::Empty, |person| text(person.detail(key)));
            let group = person.map_or(count(group), |_| Cell::Empty);
            let mut cells = vec![detail("name"), group, Cell::Seconds(tally.seconds)];
            cells.extend([tally.tracks, confirmed, tally.films].map(count));
            cells.extend(["identifier", "note"].iter().chain(&attributes).map(|key| detail(key)));
            Ok(cells)
        });
        let mut sheet = Sheet::new("name group seconds tracks confirmed films identifier note", rows)?;
        attributes.iter().for_each(|key| sheet.columns.push(sheet_heading(&sheet.columns, key)));
        Ok(sheet)
    }

    /// The best questions. With its `name` column filled in, it is a table of labels.
    pub fn question_sheet(&self, wanted: usize) -> Result<Sheet> {
        let rows = self.questions(wanted)?.into_iter().map(|question| {
            let (asked, other) = match question.ask {
                Ask::Who => ("Who is this?".into(), None),
                Ask::Is(person) => (format!("Is this {}?", self.person(person)?.name), None),
                Ask::SameAs(other) => {
                    let at = self.anchor(other, self.tracks()[other].best_frame())?;
                    (format!("Same person as at {}?", moment(at.time)), Some(at))
                }
            };
            let mut cells = self.face_cells(question.track)?;
            cells.extend([
                Cell::Empty,
                text(asked),
                Cell::Seconds(question.seconds),
                Cell::Flag(question.worthwhile),
            ]);
            cells.extend(self.other_cells(other)?);
            Ok(cells)
        });
        Sheet::new(
            "video time x y name question seconds worthwhile other_video other_time other_x other_y",
            rows,
        )
    }

    /// One row per track. `track` counts from 0 in the project's order.
    pub fn track_sheet(&self) -> Result<Sheet> {
        let rows =
            self.tracks().iter().zip(&self.names()?.verdicts).enumerate().map(|(index, (track, verdict))| {
                Ok(vec![
                    text(&self.film(track.film)?.name),
                    count(index),
                    Cell::Seconds(track.start),
                    Cell::Seconds(track.end),
                    self.named(verdict.who)?.map_or(Cell::Empty, |person| text(&person.name)),
                    if let Who::Group(group) = verdict.who { count(group + 1) } else { Cell::Empty },
                    Cell::Fraction(verdict.confidence),
                    Cell::Flag(verdict.confirmed),
                    Cell::Flag(verdict.who == Who::Ignored),
                    Cell::Fraction(track.quality()),
                ])
            });
        Sheet::new("video track start end name group confidence confirmed ignored quality", rows)
    }

    /// The answers in force, oldest first, or only those that meet no face.
    pub fn answer_sheet(&self, only_lost: bool) -> Result<Sheet> {
        let is_lost = |id| self.lost_answers().binary_search_by_key(&id, |lost| lost.id).is_ok();
        let rows = self.all_answers().filter(|&(id, ..)| is_lost(id) || !only_lost).map(|(id, at, claim)| {
            let answer = match claim {
                Claim::Is(_) => "is",
                Claim::IsNot(_) => "not",
                Claim::Ignore => "ignore",
                Claim::Same(_) => "same",
                Claim::Different(_) => "different",
                Claim::Split => "split",
                Claim::Drawn(_) => "drawn",
                Claim::Skipped => "skip",
            };
            let person = claim.person().map(|person| self.person(person)).transpose()?;
            let mut cells = self.place_cells(at)?;
            cells.extend([
                text(answer),
                person.map_or(Cell::Empty, |person| text(&person.name)),
                Cell::Flag(is_lost(id)),
            ]);
            cells.extend(self.other_cells(claim.other())?);
            let size =
                |side| if matches!(claim, Claim::Drawn(_)) { Cell::Fraction(side) } else { Cell::Empty };
            cells.extend([at.rect.width, at.rect.height].map(size));
            Ok(cells)
        });
        Sheet::new(
            "video time x y answer name lost other_video other_time other_x other_y box_width box_height",
            rows,
        )
    }

    pub fn conflict_sheet(&self) -> Result<Sheet> {
        let name = |person| self.person(person).map(|person| person.name.as_str());
        let rows = self.conflicts()?.into_iter().map(|conflict| {
            let (track, other, frame, problem) = match conflict {
                Conflict::Twice { person, tracks: [one, two], frame } => {
                    (one, Some(two), Some(frame), format!("{} is twice in this frame", name(person)?))
                }
                Conflict::TwoNames { track, people } => {
                    let names = people.into_iter().map(name).collect::<Result<Vec<_>>>()?;
                    (track, None, None, format!("one track is named {}", names.join(" and ")))
                }
                Conflict::SameButNamedApart { tracks: [one, two], people: [first, second] } => (
                    one,
                    Some(two),
                    None,
                    format!("{} and {} are marked as one person", name(first)?, name(second)?),
                ),
                Conflict::DifferentButNamedAlike { tracks: [one, two], person } => (
                    one,
                    Some(two),
                    None,
                    format!("two faces of {} are marked as different people", name(person)?),
                ),
                Conflict::Disputed { track, other, claim, .. } => {
                    let said = match claim {
                        Claim::Is(person) => format!("this is {}", name(person)?),
                        Claim::IsNot(person) => format!("this is not {}", name(person)?),
                        Claim::Same(_) => "these are one person".into(),
                        Claim::Different(_) => "these are different people".into(),
                        _ => "to ignore this face".into(),
                    };
                    (track, other, None, format!("an imported project says {said}"))
                }
            };
            let at = |track: usize| self.anchor(track, frame.unwrap_or(self.tracks()[track].best_frame()));
            Ok([
                self.place_cells(at(track)?)?,
                vec![text(problem)],
                self.other_cells(other.map(at).transpose()?)?,
            ]
            .concat())
        });
        Sheet::new("video time x y conflict other_video other_time other_x other_y", rows)
    }

    /// Every edit, newest first.
    pub fn history_sheet(&self) -> Result<Sheet> {
        let steps = self.history(usize::MAX)?.into_iter();
        Sheet::new("edit undone", steps.map(|step| Ok(vec![text(step.description), Cell::Flag(step.undone)])))
    }
}
