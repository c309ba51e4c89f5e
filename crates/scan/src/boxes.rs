//! Boxes from another tracker, in the MOTChallenge layout.

use std::collections::HashSet;
use std::path::Path;

use castlist_tables::Table;
use castlist_vision::{Film, GivenBox, Packing, Rect};

use castlist_project::{Error, Result};

/// Reads `frame, id, left, top, width, height`: frames, and pixels of the whole upright frame as stored, from 1.
/// Where a frame holds both eyes, the boxes in the right one are left out, and the film gets a note.
///
/// A table that has frame 0 counts its frames from there. Ground truth marks rows to leave out with a 0 in
/// the seventh of nine columns.
pub(crate) fn read(path: &Path, film: &mut Film) -> Result<Vec<GivenBox>> {
    let table = Table::read_numbers(path, &["frame", "id", "left", "top", "width", "height"])?;
    let columns: Vec<_> = table.columns().collect();
    let [frame, id, left, top, width, height, ref rest @ ..] = columns[..] else {
        return Err(Error::Invalid(format!(
            "{}: boxes need frame, id, left, top, width, height",
            path.display()
        )));
    };
    let (mut across, mut down) = (f64::from(film.coding.width), f64::from(film.coding.height));
    let (beside, below) =
        (film.layout.packing == Packing::SideBySide, film.layout.packing == Packing::TopBottom);
    across /= if beside { 2.0 } else { 1.0 };
    down /= if below { 2.0 } else { 1.0 };
    let mut in_right_eye = 0;
    let (mut boxes, mut seen, mut fractions) = (Vec::new(), HashSet::new(), true);
    for row in table.rows() {
        if rest.len() == 3 && row.number(rest[0]).is_ok_and(|consider| consider == 0.0) {
            continue;
        }
        if row.number(id)? < 0.0 {
            return Err(row
                .error("the id is negative, as in a file of detections: give tracked boxes")
                .into());
        }
        let (frame, track) = (row.integer::<u32>(frame)?, row.integer(id)?);
        let (width, height) = (row.number(width)?, row.number(height)?);
        if width <= 0.0 || height <= 0.0 {
            return Err(row.error("a box needs a positive width and height").into());
        }
        if !seen.insert((frame, track)) {
            return Err(row.error(format!("id {track} is twice in frame {frame}")).into());
        }
        fractions &= width.max(height) <= 1.0;
        let (x, y) = ((row.number(left)? - 1.0) / across, (row.number(top)? - 1.0) / down);
        let mut rect =
            Rect { x: x as f32, y: y as f32, width: (width / across) as f32, height: (height / down) as f32 };
        if beside || below {
            let (centre, start) =
                if beside { (rect.centre().0, &mut rect.x) } else { (rect.centre().1, &mut rect.y) };
            if (centre >= 1.0) != film.layout.right_first {
                in_right_eye += 1;
                continue;
            }
            *start -= f32::from(film.layout.right_first);
        }
        // Trackers go on predicting an object that has left the picture.
        if rect.clipped().area() > 0.0 {
            boxes.push(GivenBox { frame, track, rect });
        }
    }
    if boxes.is_empty() || fractions {
        let size = format!("{}x{}", film.coding.width, film.coding.height);
        return Err(Error::Invalid(format!(
            "{}: no box lies in the picture, in pixels of {size}",
            path.display()
        )));
    }
    if in_right_eye > 0 {
        film.notes.push(format!("the boxes in the right eye, {in_right_eye} in all, were left out"));
    }
    let first = u32::from(seen.iter().all(|&(frame, _)| frame > 0));
    boxes.iter_mut().for_each(|given| given.frame -= first);
    boxes.sort_by_key(|given| (given.frame, given.track));
    Ok(boxes)
}
