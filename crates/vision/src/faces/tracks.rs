//! From trails to tracks: describing the few faces that tell most, and splitting where they show two people.

use std::collections::BTreeMap;

use super::describe::Describer;
use super::search::Finder;
use super::stereo;
use super::trail::{Candidate, DOUBTFUL, Point, STILL_SIDE, Trail};
use crate::appearance::{self, Keyframes};
use crate::media::Shot;
use crate::{Face, Rect, Result, Sighting, Still, Track};

/// Below this quality, features say nothing about whether two faces are one person.
const TELLING: f32 = 0.35;
/// From this quality on, another face adds little; below that promise, it adds nothing.
const CLEAR: f32 = 0.8;
const HOPELESS: f32 = 0.25;
/// A long track in profile is worth more tries, since so much screen time hangs on it.
const POOR: f32 = 0.5;
const LONG_SECONDS: f64 = 2.5;
/// Two telling faces less alike than this are two people: across a doubtful link, and across a smooth one.
const ANOTHER_PERSON: [f32; 2] = [0.25, 0.15];
/// A lone sighting needs this score; hands and patterns reach less.
const CERTAIN: f32 = 0.8;
const MOST_FACES: usize = 6;

/// A shot's tracks.
#[derive(Default)]
pub struct Findings {
    pub tracks: Vec<Track>,
    pub stills: Vec<Still>,
}

struct Piece {
    points: Vec<Point>,
    faces: Vec<Face>,
    /// Given boxes are exact, where sampled ones stand for the frames round them.
    exact: bool,
}

pub struct TrackMaker<'a> {
    finder: &'a Finder,
    describer: &'a Describer,
    picture: Rect,
    pieces: Vec<Piece>,
    stills: BTreeMap<u32, Vec<u8>>,
    keyframes: Keyframes,
}

impl<'a> TrackMaker<'a> {
    pub fn new(finder: &'a Finder, describer: &'a Describer, picture: Rect) -> Self {
        Self { finder, describer, picture, pieces: vec![], stills: BTreeMap::new(), keyframes: Keyframes::new() }
    }

    pub fn add(&mut self, mut trail: Trail) -> Result<()> {
        if trail.points.len() < 3 && trail.points.iter().all(|point| point.seen.face.score < CERTAIN) {
            return Ok(());
        }
        trail.seal();
        let exact = trail.given.is_some();
        // A given box may hold anything, so it places no clothes or hair.
        for Candidate { subject, still, .. } in trail.candidates.iter().filter(|_| !exact) {
            self.keyframes.insert((subject.frame, subject.eye), still.clone());
        }
        let mut described = self.describe_best(&trail)?;
        let starts = if exact { vec![0] } else { self.splits(&trail.points, &described) };
        let mut end = trail.points.len();
        for start in starts.into_iter().rev() {
            let mut own =
                described.split_off(described.partition_point(|(candidate, _)| candidate.point < start));
            own.sort_by(|a, b| b.1.quality.total_cmp(&a.1.quality));
            own.truncate(MOST_FACES);
            let (best, face) = &mut own[0];
            self.describer.add_twin(
                self.finder,
                &best.subject,
                stereo::reach(self.picture, face.rect),
                face,
            )?;
            self.stills.entry(face.frame).or_insert_with(|| best.still.whole_jpeg(STILL_SIDE, 65));
            let faces = own.into_iter().map(|(_, face)| face).collect();
            self.pieces.push(Piece { points: trail.points[start..end].to_vec(), faces, exact });
            end = start;
        }
        Ok(())
    }

    /// Describes the best face of each run between doubtful links, and then others that are good and far from
    /// those: more in a longer trail, and more while none is clear. They come in time order.
    fn describe_best<'t>(&self, trail: &'t Trail) -> Result<Vec<(&'t Candidate, Face)>> {
        let Trail { points, candidates, .. } = trail;
        let time = |candidate: &Candidate| points[candidate.point].time;
        let describe = |candidate: &'t Candidate| {
            Ok((candidate, self.describer.describe(self.finder, &candidate.subject)?))
        };
        let by_promise = |a: &&Candidate, b: &&Candidate| a.promise.total_cmp(&b.promise);
        let smooth = |a: &Candidate, b: &Candidate| {
            points[a.point + 1..=b.point].iter().all(|point| point.doubt < DOUBTFUL)
        };
        let best = candidates.iter().max_by(by_promise).map(|best| best.point);
        let runs = candidates.chunk_by(smooth).filter_map(|run| run.iter().max_by(by_promise));
        let worthwhile =
            runs.filter(|candidate| candidate.promise >= TELLING || Some(candidate.point) == best);
        let mut described = worthwhile.map(describe).collect::<Result<Vec<_>>>()?;
        let seconds = trail.last().time - points[0].time;
        let by_length =
            self.describer.seconds_for_each_face().iter().filter(|&&least| seconds >= least).count();
        loop {
            let clearest = described.iter().map(|(_, face)| face.quality).fold(0.0, f32::max);
            let extra = usize::from(clearest < CLEAR)
                + if clearest < POOR && seconds >= LONG_SECONDS { 2 } else { 0 };
            let distance = |candidate: &Candidate| {
                described
                    .iter()
                    .map(|(known, _)| (time(known) - time(candidate)).abs())
                    .fold(f64::MAX, f64::min)
            };
            let worth =
                |candidate: &Candidate| f64::from(candidate.promise + 0.01) * distance(candidate).sqrt();
            let useful = candidates.iter().filter(|candidate| {
                (candidate.promise >= HOPELESS || seconds >= LONG_SECONDS) && distance(candidate) > 0.0
            });
            match useful.max_by(|a, b| worth(a).total_cmp(&worth(b))) {
                Some(next) if described.len() < by_length + extra => described.push(describe(next)?),
                _ => break,
            }
        }
        described.sort_by_key(|(candidate, _)| candidate.point);
        Ok(described)
    }

    /// The points at which another person starts, 0 included. Each part holds a described face.
    fn splits(&self, points: &[Point], described: &[(&Candidate, Face)]) -> Vec<usize> {
        let mut starts = vec![0];
        let mut person: Vec<&(&Candidate, Face)> = vec![];
        for next in described.iter().filter(|(_, face)| face.quality >= TELLING) {
            if let Some(previous) = person.last() {
                let links = previous.0.point + 1..=next.0.point;
                let weakest = links
                    .max_by(|&a, &b| points[a].doubt.total_cmp(&points[b].doubt))
                    .expect("a later point");
                let likeness = |known: &&(&Candidate, Face)| {
                    self.describer.likeness(&known.1.views[0].1, &next.1.views[0].1)
                };
                if person.iter().map(likeness).fold(-1.0, f32::max)
                    < ANOTHER_PERSON[usize::from(points[weakest].doubt < DOUBTFUL)]
                {
                    starts.push(weakest);
                    person.clear();
                }
            }
            person.push(next);
        }
        starts
    }

    /// `sampled` holds the frame of each of the shot's samples.
    pub fn finish(self, shot: &Shot, sampled: &[u32]) -> Findings {
        let to_fractions = |rect: Rect| rect.scaled(1.0 / self.picture.width, 1.0 / self.picture.height);
        // A sample stands for the frames up to halfway to the next, and up to the cut if there is no next.
        let border = |index: usize| match (index.checked_sub(1), sampled.get(index)) {
            (None, _) => shot.first_frame,
            (_, None) => shot.first_frame + shot.times.len() as u32,
            (Some(before), Some(after)) => (sampled[before] + after) / 2 + 1,
        };
        let track = |Piece { points, mut faces, exact }: Piece| {
            let (first, last) = (points[0], points[points.len() - 1]);
            let sighting = |point: &Point| Sighting {
                frame: point.frame,
                rect: point.seen.face.rect,
                eye: point.seen.eye,
            };
            faces.iter_mut().for_each(|face| face.rect = to_fractions(face.rect));
            let first = if exact { first.frame } else { border(first.index) };
            let last = if exact { last.frame } else { border(last.index + 1) - 1 };
            Track {
                first,
                last,
                face_spans: vec![[first, last]],
                sightings: points.iter().map(sighting).collect(),
                faces,
                ..Track::default()
            }
        };
        let mut tracks: Vec<Track> = self.pieces.into_iter().map(track).collect();
        appearance::observe(&mut tracks, &self.keyframes);
        for sighting in tracks.iter_mut().flat_map(|track| &mut track.sightings) {
            sighting.rect = to_fractions(sighting.rect);
        }
        tracks.sort_by(|a, b| {
            a.first.cmp(&b.first).then(a.sightings[0].rect.x.total_cmp(&b.sightings[0].rect.x))
        });
        Findings {
            tracks,
            stills: self.stills.into_iter().map(|(frame, jpeg)| Still { frame, jpeg }).collect(),
        }
    }
}
