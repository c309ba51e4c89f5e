//! What to hide in each frame. Everything that was found or tracked is hidden, unless it is shown to be someone
//! who may be seen.

use std::collections::HashSet;

use castlist_project::{Frames, PersonId, Track, Verdict, Who};
use castlist_vision::{Eye, Film, Rect};

use super::search::{Find, Glimpse, LIKELY, MAX_DISPARITY, STRIDE};
use crate::error::Result;
use crate::selection::FilmView;

/// A name with less confidence is doubtful.
const SURE: f32 = 0.9;
/// The scan may place a cut, and so the ends of a track, this many frames off.
const SLACK: u32 = 2;
/// Two detections of one face overlap at least this much.
const SAME_PLACE: f32 = 0.3;

/// Boxes in fractions of an eye's picture, painted in the order of the fields.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Masks {
    /// Whole heads with room to move.
    pub heads: Vec<(Eye, Rect)>,
    /// The faces that may be seen, which another's room does not cover.
    pub spared: Vec<(Eye, Rect)>,
    /// The hidden faces themselves, which nothing uncovers.
    pub faces: Vec<(Eye, Rect)>,
}

#[derive(Default)]
pub(super) struct Plan {
    times: Vec<f64>,
    /// Whether each frame follows a cut that both the scan and the search saw.
    cuts: Vec<bool>,
    /// From each frame's own finds and tracks.
    own: Vec<Masks>,
}

/// A track, and whether its person may be seen.
#[derive(Clone, Copy)]
struct Subject<'a> {
    track: &'a Track,
    is_shown: bool,
}

/// What the tracks say of a find.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Explanation {
    Nobody,
    /// It lies on the path of someone who may be seen.
    OnPath,
    /// And the scan looked at this very frame, or for a head at this very picture.
    Sighted,
    Hidden,
}

impl Plan {
    pub fn new(view: &FilmView, looks: Vec<Glimpse>) -> Result<Self> {
        let (project, film, frames) = (view.project, view.scanned.id, view.frames()?);
        let shown = shown_tracks(view)?;
        let subjects = |frame: u32| {
            let near = project.tracks_during(film, frame.saturating_sub(SLACK), frame + SLACK);
            near.map(|index| Subject { track: &project.tracks()[index], is_shown: shown.contains(&index) })
                .collect::<Vec<_>>()
        };
        Ok(Self::of(&looks, frames, &view.scanned.film, &subjects))
    }

    fn of<'a>(
        looks: &[Glimpse],
        frames: &Frames,
        film: &Film,
        subjects: &dyn Fn(u32) -> Vec<Subject<'a>>,
    ) -> Self {
        // What the scan did not reach has no frame number, and so no track.
        let number = |look: &Glimpse| {
            if look.time < frames.end { frames.frame_at(look.time) } else { u32::MAX - SLACK }
        };
        let mut plan = Self::default();
        // Nothing is inferred across a change of picture.
        for take in looks.chunk_by(|_, next| !next.is_new) {
            let span = [number(&take[0]), number(&take[take.len() - 1])];
            let claims = take.iter().map(|look| claims(look, number(look), span, &subjects(number(look))));
            let (verdicts, disparity) =
                (follow(take, &Vec::from_iter(claims)), film.layout.is_stereo().then(|| disparity(take)));
            for (look, verdicts) in take.iter().zip(verdicts) {
                let (frame, mut masks) = (number(look), Masks::default());
                for (find, is_shown) in look.finds.iter().zip(verdicts) {
                    match is_shown {
                        Some(true) if find.is_face => masks.spared.push((find.eye, find.rect)),
                        Some(false) => masks.hide(film, find.eye, find.rect, find.is_face, disparity),
                        _ => {}
                    }
                }
                for Subject { track, .. } in subjects(frame).into_iter().filter(|subject| !subject.is_shown) {
                    if (track.first..=track.last).contains(&frame) {
                        masks.hide(
                            film,
                            track.eye_at(frame),
                            track.rect_at(frame),
                            track.shows_face(frame),
                            disparity,
                        );
                    }
                }
                let next_cut = frames.cuts.get(frames.cuts.partition_point(|&cut| cut + SLACK < frame));
                plan.cuts.push(look.is_new && next_cut.is_some_and(|cut| cut.abs_diff(frame) <= SLACK));
                plan.times.push(look.time);
                plan.own.push(masks);
            }
        }
        plan
    }

    pub fn time(&self, index: usize) -> Option<f64> {
        self.times.get(index).copied()
    }

    /// A head stays hidden for some frames before and after it is found, which bridges the frames that were searched
    /// less closely and those in which the detector failed.
    pub fn masks(&self, index: usize) -> Masks {
        let earlier = (index.saturating_sub(STRIDE)..index).rev().take_while(|&other| !self.cuts[other + 1]);
        let later = (index + 1..self.own.len()).take(STRIDE).take_while(|&other| !self.cuts[other]);
        let mut heads: Vec<(Eye, Rect)> = Vec::new();
        for &(eye, rect) in
            [index].into_iter().chain(earlier).chain(later).flat_map(|other| &self.own[other].heads)
        {
            match heads.iter_mut().find(|head| head.0 == eye && head.1.overlap(rect) > 0.5) {
                Some(head) => head.1 = hull(head.1, rect),
                None => heads.push((eye, rect)),
            }
        }
        Masks { heads, spared: self.own[index].spared.clone(), faces: self.own[index].faces.clone() }
    }
}

impl Masks {
    /// `disparity` has the least and the greatest step from the left eye to the right one.
    fn hide(&mut self, film: &Film, eye: Eye, rect: Rect, is_face: bool, disparity: Option<[(f32, f32); 2]>) {
        // A face's box runs from brow to chin, so most of the rest is above it. In profile it is narrower than the head.
        let ((x, y), width) =
            (rect.centre(), rect.width.max(rect.height * film.height as f32 / film.width as f32));
        let head = Rect::around((x, y - 0.1 * rect.height), 1.6 * width, 1.7 * rect.height);
        self.heads.push((eye, head));
        self.faces.extend(is_face.then_some((eye, rect)));
        if let Some(steps) = disparity {
            let (other, sign) = if eye == Eye::Left { (Eye::Right, 1.0) } else { (Eye::Left, -1.0) };
            let [least, most] =
                steps.map(|(x, y)| Rect { x: head.x + sign * x, y: head.y + sign * y, ..head });
            self.heads.push((other, hull(least, most)));
        }
    }
}

fn hull(one: Rect, other: Rect) -> Rect {
    let (x, y) = (one.x.min(other.x), one.y.min(other.y));
    let width = (one.x + one.width).max(other.x + other.width) - x;
    Rect { x, y, width, height: (one.y + one.height).max(other.y + other.height) - y }
}

/// The least and the greatest step from the left eye to the right among a take's finds, or the widest possible.
fn disparity(take: &[Glimpse]) -> [(f32, f32); 2] {
    let steps =
        take.iter().flat_map(|look| &look.finds).filter(|find| find.score >= LIKELY).filter_map(|find| {
            let (twin, sign) = (find.twin?, if find.eye == Eye::Left { 1.0 } else { -1.0 });
            Some([(sign * (twin.x - find.rect.x), sign * (twin.y - find.rect.y)); 2])
        });
    let range = steps.reduce(|[least, most], [(x, y), _]| {
        [(least.0.min(x), least.1.min(y)), (most.0.max(x), most.1.max(y))]
    });
    range.unwrap_or([(-MAX_DISPARITY.0, -MAX_DISPARITY.1), MAX_DISPARITY])
}

/// The tracks that may be seen: those surely of the kept people, or surely of none of the people to hide.
fn shown_tracks(view: &FilmView) -> Result<HashSet<usize>> {
    let (project, options, all) = (view.project, view.options, view.project.tracks_of(view.scanned.id));
    let verdicts = &project.names()?.verdicts;
    let surely =
        |verdict: Verdict| verdict.who.person().filter(|_| verdict.confirmed || verdict.confidence >= SURE);
    if options.people.is_empty() {
        return Ok(all
            .filter(|&index| surely(verdicts[index]).is_some_and(|id| options.keep.contains(&id)))
            .collect());
    }
    // Someone without a name is not a person with whom they share a frame.
    let mut met = HashSet::<(Who, PersonId)>::new();
    for named in view.tracks.iter().filter(|named| !named.track.depicted) {
        let others = project.tracks_during(view.scanned.id, named.track.first, named.track.last);
        let others = others.filter(|&other| !project.tracks()[other].depicted);
        met.extend(others.filter_map(|other| Some((verdicts[other].who, surely(named.verdict)?))));
    }
    let is_other = |verdict: Verdict| match verdict.who {
        Who::Person(_) => surely(verdict).is_some_and(|id| !options.people.contains(&id)),
        Who::Group(_) => options.people.iter().all(|&id| met.contains(&(verdict.who, id))),
        Who::Ignored => true,
        Who::Unknown => false,
    };
    Ok(all.filter(|&index| is_other(verdicts[index])).collect())
}

/// A claim for each find of a frame. `take` has the first and last frame of its unbroken picture.
fn claims(look: &Glimpse, frame: u32, take: [u32; 2], subjects: &[Subject]) -> Vec<Explanation> {
    let claim_at = |find: &Find, eye: Eye, rect: Rect| {
        let present = subjects.iter().filter(|&&Subject { track, is_shown }| {
            track.eye_at(frame) == eye && (is_shown || (track.first..=track.last).contains(&frame))
        });
        let scored = present.map(|subject| (subject, subject.track.rect_at(frame).overlap(rect)));
        // Two estimates of a head agree less than two detections of a face.
        let least = if find.is_face { SAME_PLACE } else { SAME_PLACE / 2.0 };
        let best = scored.filter(|scored| scored.1 >= least).max_by(|a, b| a.1.total_cmp(&b.1));
        let [first, last] = if find.is_face { [frame; 2] } else { take };
        match best {
            None => Explanation::Nobody,
            Some((Subject { is_shown: false, .. }, _)) => Explanation::Hidden,
            Some((Subject { track, .. }, _)) => {
                // The sightings at the ends of a track or a face span may be estimates.
                let ends = [&[track.first, track.last][..], track.face_spans.as_flattened()].concat();
                let mut later =
                    track.sightings[track.sightings.partition_point(|seen| seen.frame < first)..].iter();
                let next = later.find(|seen| !ends.contains(&seen.frame));
                if next.is_some_and(|seen| seen.frame <= last) {
                    Explanation::Sighted
                } else {
                    Explanation::OnPath
                }
            }
        }
    };
    let claim = |find: &Find| {
        // A track has a box in one eye only. A find in the other is its twin if each is the other's best match.
        let is_twin = |other: &&Find| {
            let meets = |twin: Option<Rect>, rect| twin.is_some_and(|twin| twin.overlap(rect) >= SAME_PLACE);
            other.eye != find.eye && meets(find.twin, other.rect) && meets(other.twin, find.rect)
        };
        let places = [find].into_iter().chain(look.finds.iter().find(is_twin));
        places.map(|place| claim_at(find, place.eye, place.rect)).max().unwrap_or(Explanation::Nobody)
    };
    look.finds.iter().map(claim).collect()
}

/// Whether each find of a take may be seen; `None` for one that is too faint to be anyone.
///
/// A track's path alone proves nothing about the frames between its sightings, where a stranger may be cut in. So a
/// face is shown only if it can be followed, frame by frame, to one at which the scan looked.
fn follow(take: &[Glimpse], claims: &[Vec<Explanation>]) -> Vec<Vec<Option<bool>>> {
    #[derive(Default)]
    struct Chain {
        is_sighted: bool,
        best_score: f32,
    }
    let (mut chains, mut members) = (Vec::<Chain>::new(), Vec::<Vec<usize>>::new());
    for (index, look) in take.iter().enumerate() {
        let own = look.finds.iter().zip(&claims[index]).map(|(find, &claim)| {
            let recent = (index.saturating_sub(1 + SLACK as usize)..index).rev().filter(|_| find.is_steady);
            let mut earlier = recent.flat_map(|at| {
                take[at].finds.iter().enumerate().map(move |(place, other)| (at, place, other))
            });
            let before = earlier.find(|(.., other)| {
                other.is_face && other.eye == find.eye && other.rect.overlap(find.rect) > 0.4
            });
            let before = before.filter(|&(at, place, _)| {
                (claims[at][place] == Explanation::Hidden) == (claim == Explanation::Hidden)
            });
            let chain = before.map_or(chains.len(), |(at, place, _)| members[at][place]);
            chains.resize_with(chains.len().max(chain + 1), Chain::default);
            chains[chain].is_sighted |= claim == Explanation::Sighted;
            chains[chain].best_score = chains[chain].best_score.max(find.score);
            chain
        });
        let own = own.collect();
        members.push(own);
    }
    let verdict = |((find, &claim), &chain): ((&Find, &Explanation), &usize)| match claim {
        Explanation::OnPath | Explanation::Sighted if chains[chain].is_sighted => Some(true),
        Explanation::Nobody | Explanation::OnPath if find.is_face && chains[chain].best_score < LIKELY => {
            None
        }
        _ => Some(false),
    };
    let looks = take.iter().zip(claims).zip(&members);
    looks
        .map(|((look, claims), members)| look.finds.iter().zip(claims).zip(members).map(verdict).collect())
        .collect()
}
