//! Which face belongs to which body in one frame, and where the head of a body without a face is.

use super::detect::{ObjectKind, PersonDetector};
use super::head::locate;
use super::search::objects;
use crate::constants::people::*;
use crate::picture::EyeView;
use crate::{Rect, Result};

/// A face's width over its height.
const FACE_SHAPE: f32 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pairing {
    /// The face's place in the list.
    Face(usize),
    Faceless,
    /// Round two faces that suit it alike, or round a face that has a better box. It is nobody new.
    Unclear,
}

/// The side of the face that a body's box leads one to expect.
pub fn face_side(body: Rect) -> f32 {
    FACE_SIDE * body.width.powf(0.75) * body.height.powf(0.25)
}

/// Where the face would be, from the box alone. `area` is the picture.
pub fn head_of(body: Rect, area: Rect) -> Rect {
    let margin = 0.015 * area.width;
    let cut = f32::from(body.right() > area.right() - margin) - f32::from(body.x < area.x + margin);
    let side = (face_side(body) * if cut == 0.0 { 1.0 } else { CUT_BOX_GROWTH }).min(0.7 * body.height);
    let centre =
        (body.centre().0 + cut * CUT_BOX_SHIFT * body.width, body.y + (FACE_BELOW_TOP.0 + 0.5) * side);
    Rect::around(centre, (FACE_SHAPE * side).min(body.width), side)
}

/// The negative log-likelihood, in nats above the best, that a face is this body's. `None` if it cannot be.
pub fn face_cost(face: Rect, body: Rect, area: Rect) -> Option<f32> {
    let visible = face.intersection(area);
    if visible.intersection(body).area() < 0.6 * visible.area() {
        return None;
    }
    // The picture's edge may cut off the top of the head.
    let below_top = (face.y - body.y) / face.side();
    let is_cut = body.y < area.y + 0.02 * area.height;
    let measures = [
        (if is_cut { below_top.max(FACE_BELOW_TOP.0) } else { below_top }, FACE_BELOW_TOP),
        ((face.centre().0 - body.centre().0) / body.width, FACE_BESIDE_MIDDLE),
        ((face.side() / face_side(body)).ln(), FACE_LOG_SIZE),
    ];
    let cost =
        measures.iter().map(|(value, (middle, spread))| ((value - middle) / spread).powi(2) / 2.0).sum();
    (cost <= MOST_FACE_COST).then_some(cost)
}

/// The pairing of each body, which is a box and a score. The cheapest pairs are made first.
pub fn pair(bodies: &[(Rect, f32)], faces: &[Rect], area: Rect) -> Vec<Pairing> {
    let mut pairs = vec![];
    for (body, &(rect, score)) in bodies.iter().enumerate() {
        let cost = |(face, &seen): (usize, &Rect)| {
            Some((face_cost(seen, rect, area)? - 2.0 * score.ln(), body, face))
        };
        pairs.extend(faces.iter().enumerate().filter_map(cost));
    }
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut chosen: Vec<Option<(f32, usize)>> = vec![None; bodies.len()];
    let mut body_of: Vec<Option<usize>> = vec![None; faces.len()];
    for &(cost, body, face) in &pairs {
        if chosen[body].is_none() && body_of[face].is_none() {
            (chosen[body], body_of[face]) = (Some((cost, face)), Some(body));
        }
    }
    let mut pairings = Vec::from_iter(
        chosen.iter().map(|one| one.map_or(Pairing::Faceless, |(_, face)| Pairing::Face(face))),
    );
    for &(cost, body, face) in &pairs {
        let is_unclear = match (chosen[body], body_of[face]) {
            (Some((own, _)), None) => cost < own + FACE_COST_MARGIN,
            (None, Some(_)) => head_of(bodies[body].0, area).is_same_head(faces[face]),
            _ => false,
        };
        if is_unclear {
            pairings[body] = Pairing::Unclear;
        }
    }
    pairings
}

/// The estimated head and the score of each person in a picture to whom none of `faces` belongs.
pub fn faceless_heads(
    detector: &dyn PersonDetector,
    view: &EyeView,
    faces: &[Rect],
) -> Result<Vec<(Rect, f32)>> {
    let people =
        objects(detector, view, PIXELS)?.into_iter().filter(|object| object.kind == ObjectKind::Person);
    let (bodies, area) =
        (Vec::from_iter(people.map(|person| (person.rect, person.score))), view.without_bars());
    let faceless =
        pair(&bodies, faces, area).into_iter().zip(&bodies).filter(|one| one.0 == Pairing::Faceless);
    Ok(faceless.map(|(_, &(body, score))| (locate(view, body, head_of(body, area), false), score)).collect())
}

#[cfg(test)]
mod tests {
    use super::Pairing::*;
    use super::*;

    #[test]
    fn a_face_belongs_to_the_body_that_it_tops_and_to_none_in_doubt() {
        let area = Rect { x: 0.0, y: 0.0, width: 1000.0, height: 500.0 };
        let body = |x: f32, y: f32| (Rect { x, y, width: 200.0, height: 300.0 }, 0.9);
        let face = |x: f32, y: f32| Rect::around((x, y), 55.0, 70.0);
        let cases = [
            (
                "each has their own",
                vec![body(100.0, 50.0), body(180.0, 60.0)],
                vec![face(280.0, 118.0), face(200.0, 108.0)],
                vec![Face(1), Face(0)],
            ),
            ("a face past a shoulder", vec![body(100.0, 50.0)], vec![face(270.0, 220.0)], vec![Faceless]),
            (
                "one box round two",
                vec![body(100.0, 50.0)],
                vec![face(160.0, 108.0), face(240.0, 108.0)],
                vec![Unclear],
            ),
            (
                "two boxes round one",
                vec![body(100.0, 50.0), body(115.0, 55.0)],
                vec![face(200.0, 108.0)],
                vec![Face(0), Unclear],
            ),
        ];
        for (case, bodies, faces, wanted) in cases {
            assert_eq!(pair(&bodies, &faces, area), wanted, "{case}");
        }
    }
}
