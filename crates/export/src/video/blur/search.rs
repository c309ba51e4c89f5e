//! Looking for faces and heads in every frame, whatever the scan found.
//!
//! Each frame is searched at half size. One in each batch, and each that begins a new picture, is also searched at
//! full size and for a face that fills it; what only that finds is then followed through the batch in small windows.

use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use castlist_vision::{Eye, EyeView, Film, Rect, Scanner};

use super::frames::FrameSource;
use super::likeness::{best_match, correlation};
use crate::error::{Error, Result};

const BATCH: usize = 8;
/// A search at full size, and one for people, is never further than this many frames away.
pub(super) const STRIDE: usize = BATCH / 2;
/// Larger pictures are shrunk to this many pixels an eye.
const MAX_PIXELS: f32 = 2048.0 * 1152.0;
const MAX_THREADS: usize = 8;
/// The side of the window in which a face is looked for again, twice the face's.
const WINDOW: usize = 96;
/// A score that is worth following.
pub(super) const LIKELY: f32 = 0.6;
/// Consecutive pictures, or faces, that correlate less than this may show someone else.
const SAME_PICTURE: f32 = 0.8;
const SAME_FACE: f32 = 0.8;
/// The most by which the eyes' pictures are apart, in fractions of the width and the height.
pub(super) const MAX_DISPARITY: (f32, f32) = (0.12, 0.03);

/// What was found in one frame.
#[derive(Clone, Debug, Default)]
pub(super) struct Glimpse {
    pub time: f64,
    /// Whether the picture is unlike the one before: a cut, a flash or a very fast move.
    pub is_new: bool,
    pub finds: Vec<Find>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Find {
    pub eye: Eye,
    /// In fractions of the eye's picture.
    pub rect: Rect,
    pub score: f32,
    /// Else it is the head of a person whose face was not found.
    pub is_face: bool,
    /// Whether the frame before shows much the same here.
    pub is_steady: bool,
    /// The same thing in the other eye.
    pub twin: Option<Rect>,
}

struct Searched {
    time: f64,
    /// Left first.
    views: Vec<EyeView>,
}

/// One look for each frame. `report` is told the time that is reached.
pub(super) fn run(
    film: &Film,
    scanner: &Scanner,
    report: &mut dyn FnMut(f64) -> Result<()>,
) -> Result<Vec<Glimpse>> {
    let scale = (MAX_PIXELS / (film.width as f32 * film.height as f32)).sqrt().min(1.0);
    let source = FrameSource::shrunk(film, scale);
    let (send, batches) = mpsc::sync_channel::<(usize, Option<Vec<EyeView>>, Vec<Searched>)>(1);
    let (batches, done) = (Arc::new(Mutex::new(batches)), Mutex::new(Vec::new()));
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    thread::scope(|scope| {
        for batches in std::iter::repeat_n(batches, threads) {
            let done = &done;
            scope.spawn(move || {
                let take = || batches.lock().expect("no panic under the lock").recv().ok();
                while let Some((number, before, frames)) = take() {
                    let looks = Searcher { scanner, scale }.batch(before.as_deref(), &frames);
                    done.lock().expect("no panic under the lock").push((number, looks));
                }
            });
        }
        let (mut frames, mut before, mut number) = (Vec::new(), None, 0);
        let mut hand_on = move |frames: Vec<Searched>| {
            let before = std::mem::replace(&mut before, frames.last().map(|frame| frame.views.clone()));
            number += 1;
            send.send((number, before, frames)).expect("a thread is searching");
        };
        source.each_frame(&mut |time, planes| {
            frames.push(Searched {
                time,
                views: EyeView::of_frame(film, source.size.0, source.size.1, planes),
            });
            if frames.len() == BATCH {
                hand_on(std::mem::take(&mut frames));
            }
            report(time)
        })?;
        hand_on(frames);
        Ok::<_, Error>(())
    })?;
    let mut done = done.into_inner().expect("no panic under the lock");
    done.sort_by_key(|(number, _)| *number);
    done.into_iter()
        .try_fold(Vec::new(), |mut all, (_, looks)| looks.map(|looks| all.extend(looks)).map(|()| all))
}

/// A box in displayed pixels, with its score.
type Spotted = (Rect, f32);

/// Whether two boxes are round one face.
fn coincide(one: Rect, other: Rect) -> bool {
    one.overlap(other) > 0.3 || one.intersection(other).area() > 0.7 * one.area().min(other.area())
}

/// Adds detections, keeping the best of each face.
fn merge(faces: &mut Vec<Spotted>, more: Vec<Spotted>) {
    let mut all = [std::mem::take(faces), more].concat();
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    for face in all {
        if !faces.iter().any(|better| coincide(better.0, face.0)) {
            faces.push(face);
        }
    }
}

struct Searcher<'a> {
    scanner: &'a Scanner,
    /// The full size of a search, as a factor on displayed pixels.
    scale: f32,
}

impl Searcher<'_> {
    /// `before` is the frame before the first.
    fn batch(&self, before: Option<&[EyeView]>, frames: &[Searched]) -> Result<Vec<Glimpse>> {
        let previous = |index: usize| index.checked_sub(1).map(|index| &frames[index].views[..]).or(before);
        let outline = |views: &[EyeView]| views[0].grey(views[0].area(), 32, 18);
        let mut last = before.map(outline);
        let mut looks = Vec::from_iter(frames.iter().map(|frame| {
            let own = outline(&frame.views);
            let alike = last.replace(own.clone()).map_or(0.0, |last| correlation(last.into_iter().zip(own)));
            Glimpse { time: frame.time, is_new: alike < SAME_PICTURE, finds: Vec::new() }
        }));
        for (side, eye) in [Eye::Left, Eye::Right].into_iter().enumerate() {
            let views = Vec::from_iter(frames.iter().filter_map(|frame| frame.views.get(side)));
            for (index, faces) in self.faces(&views, &looks)?.into_iter().enumerate() {
                let (view, look) = (views[index], &mut looks[index]);
                let heads = match look.is_new || index % STRIDE == 0 {
                    true => {
                        let likely = faces.iter().filter(|face| face.1 >= LIKELY).map(|face| face.0);
                        self.scanner.faceless_heads(view, &Vec::from_iter(likely))?
                    }
                    false => Vec::new(),
                };
                let Rect { width, height, .. } = view.area();
                let fractions = |rect: Rect| rect.scaled(1.0 / width, 1.0 / height);
                let found = faces
                    .into_iter()
                    .map(|face| (face, true))
                    .chain(heads.into_iter().map(|head| (head, false)));
                for ((rect, score), is_face) in found.filter(|((rect, _), _)| rect.area() >= 1.0) {
                    let matched = |other: &EyeView, reach| {
                        Some(best_match(view, rect, other, reach)).filter(|best| best.1 >= SAME_FACE)
                    };
                    let (step, disparity) =
                        (0.25 * rect.side(), (MAX_DISPARITY.0 * width, MAX_DISPARITY.1 * height));
                    let is_steady = is_face
                        && previous(index).and_then(|views| matched(&views[side], (step, step))).is_some();
                    let twin = frames[index].views.get(1 - side).and_then(|other| matched(other, disparity));
                    let twin = twin.map(|(twin, _)| fractions(twin));
                    look.finds.push(Find { eye, rect: fractions(rect), score, is_face, is_steady, twin });
                }
            }
        }
        Ok(looks)
    }

    /// The faces in each of one eye's consecutive pictures.
    fn faces(&self, views: &[&EyeView], looks: &[Glimpse]) -> Result<Vec<Vec<Spotted>>> {
        let mut found = Vec::new();
        for (index, view) in views.iter().enumerate() {
            let mut faces = self.whole(view, self.scale / 2.0)?;
            // The pictures on both sides of a cut are searched closely, since nothing is followed across it.
            let at_cut = looks[index..].iter().take(2).any(|look| look.is_new);
            if at_cut || index == views.len() / 2 {
                merge(&mut faces, self.whole(view, self.scale)?);
                merge(
                    &mut faces,
                    self.scanner.faces_in(view, view.area().squared(1.2), 2 * WINDOW, 2 * WINDOW)?,
                );
            }
            found.push(faces);
        }
        let forwards = (1..views.len()).map(|index| (index - 1, index));
        for (from, to) in forwards.clone().chain(forwards.rev().map(|(to, from)| (from, to))) {
            let is_lost = |face: &&Spotted| {
                face.1 >= LIKELY && !found[to].iter().any(|own| own.1 >= LIKELY && coincide(own.0, face.0))
            };
            let lost = Vec::from_iter(found[from].iter().filter(is_lost).map(|face| face.0));
            // In a crowd, one search at full size costs less than a window for each face.
            if (lost.len() * WINDOW * WINDOW) as f32 > views[to].area().area() * self.scale * self.scale {
                merge(&mut found[to], self.whole(views[to], self.scale)?);
                continue;
            }
            for rect in lost {
                let mut near = self.scanner.faces_in(views[to], rect.squared(2.0), WINDOW, WINDOW)?;
                // The window may cut a neighbour's face in two.
                near.retain(|face| face.0.overlap(rect) > 0.1);
                merge(&mut found[to], near);
            }
        }
        Ok(found)
    }

    /// The detector takes multiples of 32 pixels, so the picture gets a black border.
    fn whole(&self, view: &EyeView, scale: f32) -> Result<Vec<Spotted>> {
        let area = view.area();
        let [columns, rows] =
            [area.width, area.height].map(|length| ((length * scale) as usize).max(64).next_multiple_of(32));
        let padded = Rect::around(area.centre(), columns as f32 / scale, rows as f32 / scale);
        Ok(self.scanner.faces_in(view, padded, columns, rows)?)
    }
}
