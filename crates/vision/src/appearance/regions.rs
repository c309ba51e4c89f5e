//! The colours of a person's clothes and hair in one picture.
//!
//! Places are in face heights from the middle of the face, to the right and down. Each pixel is weighed by its
//! place, and then by how much more usual its colour is there than in the surroundings, which keeps the
//! background out without a mask.

use super::histogram::{Colour, Histogram};
use crate::Rect;
use crate::picture::EyeView;
use crate::vector::{ramp, unit};

/// A region of which less is visible gives no vector.
const LEAST_VISIBLE: f32 = 0.08;
/// The weight left to a pixel that somebody else probably covers.
const COVERED: f32 = 0.05;

/// Where a person is in one picture, in displayed pixels.
#[derive(Clone, Copy)]
pub struct Pose {
    /// The face, or where it would be.
    pub head: Rect,
    pub shows_face: bool,
    pub body: Option<Rect>,
}

impl Pose {
    fn local(&self, (x, y): (f32, f32)) -> (f32, f32) {
        let (centre, side) = (self.head.centre(), self.head.side());
        ((x - centre.0) / side, (y - centre.1) / side)
    }

    /// How far the trunk lies to the right of the head: half as far as the middle of the body's box.
    fn lean(&self) -> f32 {
        self.body.map_or(0.0, |body| 0.5 * self.local(body.centre()).0.clamp(-1.0, 1.0))
    }

    fn in_body(&self, (x, y): (f32, f32)) -> bool {
        self.body.is_none_or(|body| body.contains(x, y))
    }

    /// Whether a point is on the outline of a head and a trunk.
    fn covers(&self, point: (f32, f32)) -> bool {
        let (u, v) = self.local(point);
        let on_head = (u / 0.6).powi(2) + ((v + 0.1) / 0.75).powi(2) < 1.0;
        (on_head || (v > 0.6 && (u - self.lean()).abs() < 1.2)) && self.in_body(point)
    }

    /// The larger head is the nearer. Of two that are about equal, each may hide the other.
    fn may_hide(&self, other: &Self) -> bool {
        self.head.side() > 0.9 * other.head.side()
            && (self.head.centre().0 - other.head.centre().0).abs()
                < 2.0 * (self.head.side() + other.head.side())
    }
}

struct Pixel {
    at: (f32, f32),
    colour: Colour,
    /// 0 outside the body's box, and little where somebody else is in front.
    own: f32,
}

/// A grid of pixels round a person.
struct Patch {
    places: Vec<(f32, f32)>,
    /// Those that are in the picture.
    pixels: Vec<Pixel>,
}

impl Patch {
    fn new(view: &EyeView, pose: &Pose, others: &[Pose], window: Rect, cells: usize) -> Self {
        let (centre, side, area) = (pose.head.centre(), pose.head.side(), view.without_bars());
        let in_front = Vec::from_iter(others.iter().filter(|other| other.may_hide(pose)));
        let share = |index: usize| (index as f32 + 0.5) / cells as f32;
        let places = Vec::from_iter((0..cells * cells).map(|index| {
            (window.x + window.width * share(index % cells), window.y + window.height * share(index / cells))
        }));
        let pixel = |&at: &(f32, f32)| {
            let point = (centre.0 + at.0 * side, centre.1 + at.1 * side);
            area.contains(point.0, point.1).then(|| {
                let unhidden = if in_front.iter().any(|other| other.covers(point)) { COVERED } else { 1.0 };
                let own = if pose.in_body(point) { unhidden } else { 0.0 };
                Pixel { at, colour: Colour::new(view.pixel(point)), own }
            })
        };
        Self { pixels: places.iter().filter_map(pixel).collect(), places }
    }

    /// The region's vector, and the share of it that is visible. The higher `power`, the more a colour that the
    /// surroundings have too is taken for theirs.
    fn colours(
        &self,
        region: impl Fn((f32, f32)) -> f32,
        surrounds: impl Fn((f32, f32)) -> bool,
        power: i32,
    ) -> Option<(Vec<f32>, f32)> {
        let inside = Vec::from_iter(
            self.pixels
                .iter()
                .map(|pixel| (pixel.colour, pixel.own * region(pixel.at)))
                .filter(|one| one.1 > 0.0),
        );
        let visible = inside.iter().map(|one| one.1).sum::<f32>()
            / self.places.iter().map(|&at| region(at)).sum::<f32>();
        let outside = self.pixels.iter().filter(|pixel| pixel.own < 1.0 || surrounds(pixel.at));
        let background = Histogram::of(outside.map(|pixel| (pixel.colour, 1.0)));
        let chance = Histogram::of(inside.iter().copied()).against(&background);
        let kept = inside.iter().map(|&(colour, weight)| (colour, weight * chance(colour).powi(power)));
        (visible >= LEAST_VISIBLE).then(|| (Histogram::of(kept).vector(), visible))
    }
}

/// 1 in the middle of an ellipse, and 0 from its edge outwards.
fn blob((u, v): (f32, f32), centre: (f32, f32), radii: (f32, f32)) -> f32 {
    (1.0 - ((u - centre.0) / radii.0).powi(2) - ((v - centre.1) / radii.1).powi(2)).max(0.0)
}

/// From the shoulders to the waist, without the throat.
pub fn clothes(view: &EyeView, pose: &Pose, others: &[Pose]) -> Option<(Vec<f32>, f32)> {
    let lean = pose.lean();
    let trunk = |at @ (u, v): (f32, f32)| {
        let across = 1.0 - ramp((u - lean).abs(), 0.7, 1.6);
        let down = ramp(v, 0.6, 0.9) * (1.0 - ramp(v, 1.0, 4.0));
        across * down * (1.0 - blob(at, (0.0, 0.6), (0.55, 0.9)))
    };
    let surrounds = |(u, v): (f32, f32)| (v < 0.3 && u.abs() > 0.8) || (u - lean).abs() > 1.9;
    let window = Rect { x: -2.4, y: -1.0, width: 4.8, height: 4.0 };
    Patch::new(view, pose, others, window, 28).colours(trunk, surrounds, 5)
}

/// The hair, which is seen from every side; and the hair and face together, where the face is seen.
pub fn hair_and_head(view: &EyeView, pose: &Pose, others: &[Pose]) -> [Option<(Vec<f32>, f32)>; 2] {
    let patch = Patch::new(view, pose, others, Rect { x: -1.1, y: -1.1, width: 2.2, height: 1.7 }, 20);
    let surrounds = |(u, v): (f32, f32)| v < 0.4 && u * u + (v + 0.15).powi(2) > 0.9;
    let (centre, radii) =
        if pose.shows_face { ((0.0, -0.55), (0.55, 0.22)) } else { ((0.0, -0.3), (0.5, 0.4)) };
    let hair = patch.colours(|at| blob(at, centre, radii), surrounds, 1);
    let face =
        patch.colours(|at| blob(at, (0.0, 0.05), (0.36, 0.5)), surrounds, 0).filter(|_| pose.shows_face);
    let head = hair
        .as_ref()
        .zip(face)
        .map(|(hair, face)| (unit([&hair.0[..], &face.0].concat()), hair.1.min(face.1)));
    [hair, head]
}

/// The colours of a box, its middle weighing most: enough to know it again a moment later.
pub fn box_colours(view: &EyeView, rect: Rect) -> Vec<f32> {
    const CELLS: usize = 16;
    let pixels = (0..CELLS * CELLS).map(|index| {
        let [u, v] = [index % CELLS, index / CELLS].map(|cell| (cell as f32 + 0.5) / CELLS as f32);
        let colour = Colour::new(view.pixel((rect.x + u * rect.width, rect.y + v * rect.height)));
        (colour, blob((u, v), (0.5, 0.5), (0.45, 0.55)))
    });
    Histogram::of(pixels).vector()
}
