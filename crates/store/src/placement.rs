//! Laying the stored facts onto the tracks of the present scan.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use castlist_tables::name_key;
use castlist_vision::{Eye, Sighting};

use crate::facts::{Fact, FactId};
use crate::timeline::{Hit, Timeline};
use crate::{Anchor, Claim, Error, FilmId, Frames, Person, PersonId, Result, Track, TrackFace, TrackId};

/// A drawn box is shown this long before and after its frame, within the shot.
const DRAWN_SECONDS: f64 = 0.5;

/// An answer that has met its face, or both of them.
#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub fact: FactId,
    pub claim: Claim,
    pub track: usize,
    pub other: Option<usize>,
}

/// An answer that meets no face of the present scan. It is kept, and applies again as soon as it does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LostAnswer {
    pub id: i64,
    pub at: Anchor,
    pub claim: Claim,
}

#[derive(Default)]
pub struct PlacedAnswers {
    /// By id.
    pub people: Vec<Person>,
    pub by_name: HashMap<String, PersonId>,
    /// Oldest first.
    pub placed: Vec<Placed>,
    /// The same by track, whether it is the first face or the second.
    by_track: HashMap<usize, Vec<Placed>>,
    /// The facts of the names that are set aside, by track.
    pub suspended: HashMap<usize, Vec<FactId>>,
    pub merged: HashMap<PersonId, PersonId>,
    pub lost: Vec<LostAnswer>,
    pub portraits: Vec<(i64, PersonId)>,
    pub method: Option<String>,
}

impl PlacedAnswers {
    /// Oldest first.
    pub fn about(&self, track: usize) -> &[Placed] {
        self.by_track.get(&track).map_or(&[], Vec::as_slice)
    }

    fn place(&mut self, placed: Placed) {
        self.placed.push(placed);
        for track in std::iter::once(placed.track).chain(placed.other) {
            self.by_track.entry(track).or_default().push(placed);
        }
    }
}

/// The facts that change the tracks themselves: splits, drawn boxes, and the faces that those are not.
pub fn shaping(facts: &BTreeMap<FactId, Fact>) -> Vec<(Anchor, Claim)> {
    let mut shapes: Vec<(Anchor, Claim)> = Vec::new();
    for fact in facts.values() {
        let Fact::Answer { at, claim } = *fact else { continue };
        let is_drawn = || shapes.iter().any(|shape| shape.0 == at && matches!(shape.1, Claim::Drawn(_)));
        match claim {
            Claim::Split | Claim::Drawn(_) => shapes.push((at, claim)),
            Claim::Different(_) if is_drawn() => shapes.push((at, claim)),
            _ => {}
        }
    }
    shapes
}

fn piece(track: &Track, frames: &Frames, first: u32, last: u32) -> Track {
    let within = |frame: u32| (first..=last).contains(&frame);
    let mut sightings: Arc<[_]> = track.sightings.iter().filter(|seen| within(seen.frame)).copied().collect();
    if sightings.is_empty() {
        sightings = [first, last]
            .map(|frame| Sighting { frame, rect: track.rect_at(frame), eye: track.eye_at(frame) })
            .into();
    }
    Track {
        id: TrackId(track.id.0 + u64::from(first - track.first)),
        film: track.film,
        first,
        last,
        start: frames.time(first),
        end: frames.time(last + 1),
        sightings,
        face_spans: (track.face_spans.iter().map(|span| [span[0].max(first), span[1].min(last)]))
            .filter(|span| span[0] <= span[1])
            .collect(),
        body: Arc::clone(&track.body),
        depicted: track.depicted,
        faces: track.faces.iter().filter(|face| within(face.frame)).copied().collect(),
    }
}

fn drawn_track(sample: i64, at: Anchor, frames: &Frames, scanned: &Timeline) -> Track {
    let frame = frames.frame_at(at.time);
    let (mut first, mut last) = frames.around(frame, DRAWN_SECONDS).into_inner();
    // It fills a gap in a track without running into it, which would make them two people.
    for near in scanned.during(at.film, first..=last).map(|index| &scanned.tracks[index]) {
        if near.rect_at(frame).overlap(at.rect) > 0.0 {
            first = if near.last < frame { first.max(near.last + 1) } else { first };
            last = if near.first > frame { last.min(near.first - 1) } else { last };
        }
    }
    Track {
        id: TrackId::drawn(sample),
        film: at.film,
        first,
        last,
        start: frames.time(first),
        end: frames.time(last + 1),
        sightings: [Sighting { frame, rect: at.rect, eye: Eye::Left }].into(),
        face_spans: [[first, last]].into(),
        body: Arc::default(),
        depicted: false,
        faces: [TrackFace { frame, rect: at.rect, quality: 0.0, eyes: [true, false], slot: 0 }].into(),
    }
}

/// Gives a film's frame times.
type FramesOf<'a, 'f> = &'a dyn Fn(FilmId) -> Result<&'f Frames>;

fn meet(timeline: &Timeline, frames_of: FramesOf, anchor: Anchor) -> Result<Option<Hit>> {
    match frames_of(anchor.film) {
        Ok(frames) => Ok(timeline.at_anchor(frames, anchor)),
        Err(Error::NotFound(_)) => Ok(None),
        Err(error) => Err(error),
    }
}

/// The scanned tracks, cut at the user's splits, and with the drawn boxes that no scan has found since.
pub fn shape(
    scanned: &Arc<Timeline>,
    frames_of: FramesOf,
    shapes: &[(Anchor, Claim)],
) -> Result<Arc<Timeline>> {
    if shapes.is_empty() {
        return Ok(Arc::clone(scanned));
    }
    let mut splits: HashMap<usize, Vec<u32>> = HashMap::new();
    let mut tracks = Vec::with_capacity(scanned.tracks.len() + shapes.len());
    for &(at, claim) in shapes {
        let Ok(frames) = frames_of(at.film) else { continue };
        let frame = frames.frame_at(at.time);
        match claim {
            Claim::Split => {
                if let Some(hit) = scanned.at_anchor(frames, at).filter(|hit| hit.frame == frame) {
                    splits.entry(hit.track).or_default().push(frame);
                }
            }
            Claim::Drawn(sample) if at.time < frames.end => {
                let others = shapes.iter().filter(|shape| shape.0 == at).filter_map(|shape| shape.1.other());
                let others =
                    others.map(|other| meet(scanned, frames_of, other)).collect::<Result<Vec<_>>>()?;
                let is_other = |hit: Hit| others.iter().flatten().any(|other| other.track == hit.track);
                if scanned.around_anchor(frames, at).all(|hit| hit.frame != frame || is_other(hit)) {
                    tracks.push(drawn_track(sample, at, frames, scanned));
                }
            }
            _ => {}
        }
    }
    for (index, track) in scanned.tracks.iter().enumerate() {
        let Some(mut bounds) = splits.remove(&index) else {
            tracks.push(track.clone());
            continue;
        };
        bounds.extend([track.first, track.last + 1]);
        bounds.sort_unstable();
        bounds.dedup();
        let frames = frames_of(track.film)?;
        tracks.extend(bounds.windows(2).map(|pair| piece(track, frames, pair[0], pair[1] - 1)));
    }
    Ok(Arc::new(Timeline::new(tracks)))
}

pub fn place_answers<'a>(
    facts: impl Iterator<Item = (&'a FactId, &'a Fact)>,
    timeline: &Timeline,
    frames_of: FramesOf,
) -> Result<PlacedAnswers> {
    let mut answers = PlacedAnswers::default();
    for (&id, fact) in facts {
        match *fact {
            Fact::Person(ref person) => {
                answers.by_name.insert(name_key(&person.name), person.id);
                answers.people.push(person.clone());
            }
            Fact::Portrait { sample, person } => answers.portraits.push((sample, person)),
            Fact::Method(ref method) => answers.method = Some(method.clone()),
            Fact::Disputed { .. } | Fact::Audit { .. } => {}
            Fact::Merged { from, into } => drop(answers.merged.insert(from, into)),
            Fact::Suspended { at, .. } => {
                if let Some(hit) = meet(timeline, frames_of, at)? {
                    answers.suspended.entry(hit.track).or_default().push(id);
                }
            }
            Fact::Answer { at, claim } => {
                let track_at =
                    |anchor| Ok::<_, Error>(meet(timeline, frames_of, anchor)?.map(|hit| hit.track));
                match (track_at(at)?, claim.other().map(track_at).transpose()?) {
                    (Some(track), other @ (None | Some(Some(_)))) => {
                        answers.place(Placed { fact: id, claim, track, other: other.flatten() })
                    }
                    _ if claim == Claim::Skipped => {}
                    _ => answers.lost.push(LostAnswer { id, at, claim }),
                }
            }
        }
    }
    answers.people.sort_by_key(|person| person.id);
    Ok(answers)
}
