//! Annotation tools. They show the file's whole frame, upright but otherwise as stored, so boxes are given in
//! that frame: unstretched, and in the half that holds their eye.

mod coco;
mod cvat;
mod label_studio;
mod mot;

use castlist_project::Track;
use castlist_vision::{Film, Packing, Rect};

pub(crate) use coco::write as coco;
pub(crate) use cvat::write as cvat;
pub(crate) use label_studio::write as label_studio;
pub(crate) use mot::{names as mot_names, write as mot};

use crate::selection::NamedTrack;
use crate::text::Rounded;

/// The label of a face that has no name.
const UNKNOWN: &str = "(unknown)";

fn label(named: NamedTrack<'_>) -> &str {
    named.person.map_or(UNKNOWN, |person| &person.name)
}

fn frame_size(film: &Film) -> (u32, u32) {
    if film.coding.width == 0 { (film.width, film.height) } else { (film.coding.width, film.coding.height) }
}

/// Left, top, width and height in a frame that is `size` large.
fn placed(film: &Film, track: &Track, frame: u32, size: (u32, u32)) -> [Rounded; 4] {
    let eye = match film.layout.packing {
        Packing::SideBySide | Packing::TopBottom => film.share_of(track.eye_at(frame)),
        _ => Rect { x: 0.0, y: 0.0, width: 1.0, height: 1.0 },
    };
    let (rect, across, down) = (track.rect_at(frame).clipped(), size.0 as f32, size.1 as f32);
    [
        (eye.x + rect.x * eye.width) * across,
        (eye.y + rect.y * eye.height) * down,
        rect.width * eye.width * across,
        rect.height * eye.height * down,
    ]
    .map(|value| Rounded(value.into(), 2))
}
