//! An audit: random frames in which the user says who is there, and the error bars that they give screen time.
//!
//! What the user says here names no track. The sample must stay independent of the names that it judges.

mod interval;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use castlist_project::{
    AuditMark, Batch, Cell, Error, FilmId, PersonId, Project, Result, Sheet, Step, Who, counted, moment,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub use interval::Estimate;
use interval::Stratum;

/// With no error among so many, a person is missed in less than 2% of a film.
pub const DEFAULT_FRAMES: usize = 200;
pub const MAX_FRAMES: usize = 100_000;

/// A frame that was drawn. The lists of people are sorted.
#[derive(Clone, Debug, PartialEq)]
pub struct AuditFrame {
    pub film: FilmId,
    pub frame: u32,
    pub time: f64,
    /// Who the project has in it.
    pub predicted: Vec<PersonId>,
    /// Who the user saw in it; `None` until they have checked it.
    pub seen: Option<Vec<PersonId>>,
    /// Who the project had in it at that check.
    predicted_then: Vec<PersonId>,
    /// The last person who was in the cast then. Nobody looked for those who came later.
    newest: PersonId,
}

pub struct Audit<'a> {
    project: &'a Project,
    frames: Vec<AuditFrame>,
    /// The indices of each film's checked frames.
    checked: BTreeMap<FilmId, Vec<usize>>,
}

fn predicted(project: &Project, film: FilmId, frame: u32) -> Result<Vec<PersonId>> {
    let verdicts = &project.names()?.verdicts;
    let people = project.tracks_during(film, frame, frame).filter_map(|track| verdicts[track].who.person());
    Ok(Vec::from_iter(people.collect::<BTreeSet<_>>()))
}

/// Adds `count` frames, as one edit. Every moment of the film, or of all films, is equally likely.
pub fn draw(
    project: &mut Project,
    count: usize,
    film: Option<FilmId>,
    seed: Option<u64>,
) -> Result<Option<Step>> {
    if !(1..=MAX_FRAMES).contains(&count) {
        return Err(Error::Invalid(format!("an audit draws from 1 to {MAX_FRAMES} frames, not {count}")));
    }
    project.batch(
        &mut (count, film, seed),
        &[|&mut (count, film, seed), batch| plan_draw(batch, count, film, seed)],
    )
}

fn plan_draw(batch: &mut Batch, count: usize, film: Option<FilmId>, seed: Option<u64>) -> Result<String> {
    let project = batch.project();
    let films: Vec<_> =
        project.films().iter().filter(|it| film.is_none_or(|id| id == it.id) && it.frames > 0).collect();
    if let Some(film) = films.iter().find(|film| !film.complete) {
        return Err(Error::Invalid(format!(
            "the scan of {} is not finished, so it cannot be audited",
            film.name
        )));
    }
    let mut total = 0.0;
    let ends: Vec<f64> = films
        .iter()
        .map(|film| {
            total += film.end;
            total
        })
        .collect();
    if total <= 0.0 {
        return Err(Error::NotFound("the project has no film yet: scan one first".into()));
    }
    let mut taken = HashSet::new();
    for (_, film, time, _) in project.audit_marks() {
        taken.insert((film, project.frames(film)?.frame_at(time)));
    }
    // A further draw with the same seed goes on with other frames.
    let mut random = ChaCha8Rng::seed_from_u64(seed.unwrap_or_default());
    random.set_stream(taken.len() as u64);
    let mut drawn = 0;
    // A short film may have fewer frames than are asked for.
    for _ in 0..20 * count + 1000 {
        let moment = random.random_range(0.0..total);
        let index = ends.partition_point(|&end| end <= moment);
        let (film, frames) = (films[index], project.frames(films[index].id)?);
        let frame = frames.frame_at(moment - (ends[index] - film.end));
        if taken.insert((film.id, frame)) {
            batch.add_mark(film.id, frames.time(frame), AuditMark::Drawn);
            drawn += 1;
        }
        if drawn == count {
            break;
        }
    }
    Ok(format!("draw {} to audit", counted(drawn, "frame")))
}

/// Says that these people, and no others of the cast, are visible in a drawn frame. A new name is added.
pub fn confirm(project: &mut Project, film: FilmId, time: f64, names: &[String]) -> Result<Option<Step>> {
    project.batch(
        &mut (film, time, names),
        &[|&mut (film, time, names), batch| plan_confirm(batch, film, time, names)],
    )
}

fn plan_confirm(batch: &mut Batch, film: FilmId, time: f64, names: &[String]) -> Result<String> {
    let project = batch.project();
    let frames = project.frames(film)?;
    let frame = frames.frame_at(time);
    let marks: Vec<_> =
        project.audit_marks().filter(|mark| mark.1 == film && frames.frame_at(mark.2) == frame).collect();
    let place = format!("{} in {}", moment(time), project.film(film)?.name);
    let Some(&(_, _, time, _)) = marks.first().filter(|_| (0.0..frames.end).contains(&time)) else {
        return Err(Error::NotFound(format!("the frame at {place} was not drawn for the audit")));
    };
    let seen = names.iter().map(|name| batch.person(name)).collect::<Result<BTreeSet<_>>>()?;
    let newest = project.people().last().map(|person| person.id).max(seen.last().copied());
    let mut wanted = vec![AuditMark::Checked(newest.unwrap_or(PersonId(0)))];
    wanted.extend(seen.into_iter().map(AuditMark::Seen));
    // To check a frame again after mending it must not hide that it was wrong.
    if !marks.iter().any(|mark| matches!(mark.3, AuditMark::Checked(_))) {
        wanted.extend(predicted(project, film, frame)?.into_iter().map(AuditMark::Predicted));
    }
    for &(id, .., mark) in &marks {
        if matches!(mark, AuditMark::Checked(_) | AuditMark::Seen(_)) && !wanted.contains(&mark) {
            batch.remove(id);
        }
    }
    wanted.retain(|&mark| marks.iter().all(|earlier| earlier.3 != mark));
    wanted.into_iter().for_each(|mark| batch.add_mark(film, time, mark));
    Ok(format!("check the frame at {place}"))
}

impl<'a> Audit<'a> {
    pub fn of(project: &'a Project) -> Result<Self> {
        let (mut frames, mut places) = (Vec::<AuditFrame>::new(), HashMap::new());
        for (_, film, time, mark) in project.audit_marks() {
            // A film that is being scanned again from nothing has no such frame yet.
            let Some(timing) = project.frames(film).ok().filter(|timing| time < timing.end) else { continue };
            let frame = timing.frame_at(time);
            let place = *places.entry((film, frame)).or_insert(frames.len());
            if place == frames.len() {
                let (predicted, predicted_then) = (predicted(project, film, frame)?, Vec::new());
                frames.push(AuditFrame {
                    film,
                    frame,
                    time,
                    predicted,
                    seen: None,
                    predicted_then,
                    newest: PersonId(0),
                });
            }
            let frame = &mut frames[place];
            match mark {
                AuditMark::Drawn => {}
                AuditMark::Checked(newest) => {
                    frame.newest = newest;
                    frame.seen.get_or_insert_default();
                }
                AuditMark::Seen(person) => frame.seen.get_or_insert_default().push(person),
                AuditMark::Predicted(person) => frame.predicted_then.push(person),
            }
        }
        let mut checked: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, frame) in frames.iter_mut().enumerate() {
            if let Some(seen) = &mut frame.seen {
                seen.sort_unstable();
                seen.dedup();
                checked.entry(frame.film).or_default().push(index);
            }
        }
        Ok(Self { project, frames, checked })
    }

    /// In the order drawn, which is random: the first so many are a fair sample too.
    pub fn frames(&self) -> &[AuditFrame] {
        &self.frames
    }

    /// Whether no frame has been checked.
    pub fn is_empty(&self) -> bool {
        self.checked.is_empty()
    }

    fn checked_in(&self, film: FilmId) -> impl Iterator<Item = (&AuditFrame, &[PersonId])> {
        let frames = self.checked.get(&film).into_iter().flatten().map(|&index| &self.frames[index]);
        frames.map(|frame| (frame, frame.seen.as_deref().unwrap_or_default()))
    }

    /// The people whom the user saw in the film, by id.
    pub fn seen_in(&self, film: FilmId) -> Vec<PersonId> {
        Vec::from_iter(self.checked_in(film).flat_map(|(_, seen)| seen).copied().collect::<BTreeSet<_>>())
    }

    /// The time in which any of the people is on screen in the film. `None` if no frame was checked for them.
    pub fn estimate(&self, film: FilmId, people: &[PersonId]) -> Option<Estimate> {
        let newest = *people.iter().max()?;
        let any = |present: &[PersonId]| present.iter().any(|person| people.contains(person));
        // Off screen, then on.
        let mut strata = [Stratum::default(); 2];
        for (frame, seen) in self.checked_in(film).filter(|(frame, _)| frame.newest >= newest) {
            let (now, then, truth) = (any(&frame.predicted), any(&frame.predicted_then), any(seen));
            strata[usize::from(now)].frames += 1;
            strata[usize::from(now)].errors += u32::from(now != truth);
            strata[usize::from(then)].mended += u32::from(then != truth && now == truth);
        }
        if strata[0].frames + strata[1].frames == 0 {
            return None;
        }
        strata[1].seconds = self.measured(film, people)?;
        strata[0].seconds = (self.project.film(film).ok()?.end - strata[1].seconds).max(0.0);
        Some(interval::estimate(strata[1], strata[0]))
    }

    fn measured(&self, film: FilmId, people: &[PersonId]) -> Option<f64> {
        let (names, range) = (self.project.names().ok()?, self.project.tracks_of(film));
        let roles = people.iter().filter_map(|&person| names.role(Who::Person(person)));
        let in_film = |tracks: &'a [usize]| {
            &tracks
                [tracks.partition_point(|&it| it < range.start)..tracks.partition_point(|&it| it < range.end)]
        };
        let tracks: BTreeSet<_> = roles.flat_map(|role| in_film(&role.tracks)).collect();
        let (mut total, mut counted_to) = (0.0, 0.0_f64);
        for track in tracks.into_iter().map(|&index| &self.project.tracks()[index]) {
            total += (track.end - track.start.max(counted_to)).max(0.0);
            counted_to = counted_to.max(track.end);
        }
        Some(total)
    }

    /// For everyone who is named or was seen in a film with checked frames: by film, then by falling time.
    pub fn estimates(&self) -> Vec<(FilmId, PersonId, Estimate)> {
        let verdicts = self.project.names().map_or(&[][..], |names| &names.verdicts);
        let mut all = Vec::new();
        for &film in self.checked.keys() {
            let named = self.project.tracks_of(film).filter_map(|track| verdicts.get(track)?.who.person());
            let people: BTreeSet<_> = named.chain(self.seen_in(film)).collect();
            all.extend(
                people.into_iter().filter_map(|person| Some((film, person, self.estimate(film, &[person])?))),
            );
        }
        all.sort_by(|a, b| a.0.cmp(&b.0).then(b.2.seconds.total_cmp(&a.2.seconds)));
        all
    }

    pub fn estimate_sheet(&self) -> Result<Sheet> {
        let rows = self.estimates().into_iter().map(|(film, person, it)| {
            let names = [&self.project.film(film)?.name, &self.project.person(person)?.name];
            let seconds = [it.measured, it.seconds, it.low, it.high].map(Cell::Seconds);
            let cells = names.into_iter().map(|name| Cell::Text(name.clone())).chain(seconds);
            Ok(cells.chain([Cell::Count(it.frames.into())]).collect())
        });
        Sheet::new("video name measured estimate low high audited_frames", rows)
    }

    /// One row for each drawn frame, with names parted by semicolons.
    pub fn frame_sheet(&self) -> Result<Sheet> {
        let listed = |people: &[PersonId]| {
            let names = people.iter().map(|&person| Ok(self.project.person(person)?.name.as_str()));
            let names = names.collect::<Result<Vec<_>>>()?.join("; ");
            Ok::<_, Error>(if names.is_empty() { Cell::Empty } else { Cell::Text(names) })
        };
        let rows = self.frames.iter().map(|frame| {
            Ok(vec![
                Cell::Text(self.project.film(frame.film)?.name.clone()),
                Cell::Count(frame.frame.into()),
                Cell::Seconds(frame.time),
                listed(&frame.predicted)?,
                Cell::Flag(frame.seen.is_some()),
                listed(frame.seen.as_deref().unwrap_or_default())?,
            ])
        });
        Sheet::new("video frame time predicted checked seen", rows)
    }
}
