//! From tracklets to tracks: describing the few faces that tell most, and splitting where they show two people.

use super::describe::FaceModels;
use super::tracklet::{Candidate, Tracklet, TrackletPoint};
use crate::constants::describe::*;
use crate::constants::link::{CERTAIN_SCORE, DOUBTFUL_COST, FAST_SIDES, FEW_SAMPLES};
use crate::keyframes::{Coverage, Keyframes};
use crate::{Face, Rect, Result, ScannedTrack, Sighting};

pub struct TrackMaker<'a> {
    models: &'a FaceModels,
    /// Each with whether its boxes were given. Those are exact, where sampled ones stand for the frames round them.
    tracks: Vec<(ScannedTrack, bool)>,
    keyframes: Keyframes,
}

impl<'a> TrackMaker<'a> {
    pub fn new(models: &'a FaceModels) -> Self {
        Self { models, tracks: vec![], keyframes: Keyframes::new() }
    }

    pub fn add(&mut self, mut tracklet: Tracklet) -> Result<()> {
        if tracklet.points.len() < FEW_SAMPLES
            && tracklet.points.iter().all(|point| point.seen.face.score < CERTAIN_SCORE)
        {
            return Ok(());
        }
        tracklet.end_stretch();
        let exact = tracklet.given.is_some();
        for Candidate { crop, keyframe, .. } in &tracklet.candidates {
            self.keyframes.insert((crop.frame, crop.eye), keyframe.clone());
        }
        let mut described = self.describe_best(&tracklet)?;
        let starts = if exact { vec![0] } else { self.splits(&tracklet.points, &described) };
        let mut end = tracklet.points.len();
        for start in starts.into_iter().rev() {
            let mut own =
                described.split_off(described.partition_point(|(candidate, _)| candidate.point < start));
            own.sort_by(|a, b| b.1.quality.total_cmp(&a.1.quality));
            own.truncate(MOST_FACES);
            let (best, face) = &mut own[0];
            self.models.add_other_eye(&best.crop, face)?;
            let sighting = |&TrackletPoint { frame, seen, .. }: &TrackletPoint| Sighting {
                frame,
                rect: seen.face.rect,
                eye: seen.eye,
            };
            let sightings = tracklet.points[start..end].iter().map(sighting).collect();
            let faces = own.into_iter().map(|(_, face)| face).collect();
            self.tracks.push((ScannedTrack { sightings, faces, ..ScannedTrack::default() }, exact));
            end = start;
        }
        Ok(())
    }

    /// Describes the best face of each run between doubtful links, and then others that are good and far from
    /// those: more in a longer tracklet, and more while none is clear. They come in time order.
    fn describe_best<'t>(&self, tracklet: &'t Tracklet) -> Result<Vec<(&'t Candidate, Face)>> {
        let Tracklet { points, candidates, .. } = tracklet;
        let time = |candidate: &Candidate| points[candidate.point].time;
        let describe = |candidate: &'t Candidate| Ok((candidate, self.models.describe(&candidate.crop)?));
        let by_quality = |a: &&Candidate, b: &&Candidate| a.quality.total_cmp(&b.quality);
        let smooth = |a: &Candidate, b: &Candidate| {
            points[a.point + 1..=b.point].iter().all(|point| point.cost < DOUBTFUL_COST)
        };
        let best = candidates.iter().max_by(by_quality).map(|best| best.point);
        let runs = candidates.chunk_by(smooth).filter_map(|run| run.iter().max_by(by_quality));
        let worthwhile =
            runs.filter(|candidate| candidate.quality >= COMPARABLE_QUALITY || Some(candidate.point) == best);
        let mut described = worthwhile.map(describe).collect::<Result<Vec<_>>>()?;
        let seconds = tracklet.last().time - points[0].time;
        let by_length =
            self.models.describer.seconds_for_each_face().iter().filter(|&&least| seconds >= least).count();
        loop {
            let clearest = described.iter().map(|(_, face)| face.quality).fold(0.0, f32::max);
            let extra = usize::from(clearest < CLEAR_QUALITY)
                + if clearest < POOR_QUALITY && seconds >= LONG_SECONDS { 2 } else { 0 };
            let distance = |candidate: &Candidate| {
                described
                    .iter()
                    .map(|(known, _)| (time(known) - time(candidate)).abs())
                    .fold(f64::MAX, f64::min)
            };
            let worth =
                |candidate: &Candidate| f64::from(candidate.quality + 0.01) * distance(candidate).sqrt();
            let useful = candidates.iter().filter(|candidate| {
                (candidate.quality >= USELESS_QUALITY || seconds >= LONG_SECONDS) && distance(candidate) > 0.0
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
    fn splits(&self, points: &[TrackletPoint], described: &[(&Candidate, Face)]) -> Vec<usize> {
        let comparable =
            Vec::from_iter(described.iter().filter(|(_, face)| face.quality >= COMPARABLE_QUALITY));
        let costliest = |from: usize, to: usize| {
            let links = comparable[from].0.point + 1..=comparable[to].0.point;
            links.max_by(|&a, &b| points[a].cost.total_cmp(&points[b].cost)).expect("a later point")
        };
        let is_doubtful = |link: usize| points[link].cost >= DOUBTFUL_COST;
        let (mut starts, mut person) = (vec![0], 0);
        for next in 1..comparable.len() {
            let link = costliest(next - 1, next);
            // Across a doubtful link every face up to the next such link is asked: the nearest is often the poorest.
            let more = (next + 1..comparable.len())
                .take_while(|&later| is_doubtful(link) && !is_doubtful(costliest(later - 1, later)));
            let (before, after) = (&comparable[person..next], &comparable[next..=next + more.count()]);
            let differ = |a: &Face, b: &Face| self.models.are_two_people(a, b, is_doubtful(link));
            if before.iter().all(|(_, a)| after.iter().all(|(_, b)| differ(a, b))) {
                starts.push(link);
                person = next;
            }
        }
        starts
    }

    pub fn finish(self, coverage: &Coverage) -> (Vec<ScannedTrack>, Keyframes) {
        let tracks = self.tracks.into_iter().map(|(mut track, exact)| {
            let seen = [track.sightings[0].frame, track.sightings[track.sightings.len() - 1].frame];
            let span = if exact { seen } else { coverage.span(seen[0], seen[1]) };
            ([track.first, track.last], track.face_spans) = (span, vec![span]);
            if let [.., before, last] = track.sightings[..] {
                let (first, second) = (track.sightings[0], track.sightings[1]);
                track.sightings.splice(..0, moved_on(second, first, span[0]));
                track.sightings.extend(moved_on(before, last, span[1]));
            }
            track
        });
        (tracks.collect(), self.keyframes)
    }
}

/// Where a face that moves fast from `from` to `to` is at `frame`, beyond `to`.
fn moved_on(from: Sighting, to: Sighting, frame: u32) -> Option<Sighting> {
    let is_fast = from.eye == to.eye && from.rect.distance(to.rect) >= FAST_SIDES * to.rect.side();
    let share = (frame.abs_diff(from.frame) as f32 / to.frame.abs_diff(from.frame) as f32).min(2.0);
    let rect = Rect::around(from.rect.towards(to.rect, share).centre(), to.rect.width, to.rect.height);
    (is_fast && frame != to.frame).then_some(Sighting { frame, rect, ..to })
}

/// One track of several, at least one, that are one person's and share no frame.
pub fn join(mut tracks: Vec<ScannedTrack>) -> ScannedTrack {
    tracks.sort_by_key(|track| track.first);
    let mut joined = tracks.remove(0);
    for track in tracks {
        joined.last = track.last;
        joined.sightings.extend(track.sightings);
        joined.faces.extend(track.faces);
        for span in track.face_spans {
            match joined.face_spans.last_mut() {
                Some(before) if before[1] + 1 == span[0] => before[1] = span[1],
                _ => joined.face_spans.push(span),
            }
        }
    }
    joined.faces.sort_by(|a, b| b.quality.total_cmp(&a.quality));
    joined.faces.truncate(MOST_FACES);
    joined
}
