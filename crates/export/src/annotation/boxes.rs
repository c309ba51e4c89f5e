//! Annotation tools show the file's whole frame, upright but otherwise as stored, so boxes are given in that frame:
//! unstretched, and in the half that holds their eye.

use castlist_vision::{Film, Packing, Rect};

use crate::selection::NamedTrack;
use crate::text::Decimals;

/// The label of someone who has no name.
pub(super) const UNKNOWN: &str = "(unknown)";

pub(super) fn label<'a>(named: &NamedTrack<'a>) -> &'a str {
    named.person.map_or(UNKNOWN, |person| &person.name)
}

pub(super) fn frame_size(film: &Film) -> (u32, u32) {
    if film.coding.width == 0 { (film.width, film.height) } else { (film.coding.width, film.coding.height) }
}

/// Left, top, width and height in a frame that is `size` large.
pub(super) fn placed(film: &Film, named: &NamedTrack, frame: u32, size: (u32, u32)) -> [Decimals; 4] {
    let eye = match film.layout.packing {
        Packing::SideBySide | Packing::TopBottom => film.share_of(named.track.eye_at(frame)),
        _ => Rect { x: 0.0, y: 0.0, width: 1.0, height: 1.0 },
    };
    let (rect, across, down) = (named.rect_at(frame), size.0 as f32, size.1 as f32);
    [
        (eye.x + rect.x * eye.width) * across,
        (eye.y + rect.y * eye.height) * down,
        rect.width * eye.width * across,
        rect.height * eye.height * down,
    ]
    .map(|value| Decimals(value.into(), 2))
}
