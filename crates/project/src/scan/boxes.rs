//! Boxes from another tracker, in the MOTChallenge layout.

use std::collections::HashSet;
use std::path::Path;

use castlist_tables::Table;
use castlist_vision::{Film, GivenBox, Rect};

use crate::{Error, Result};

/// Reads `frame, id, left, top, width, height`: frames and displayed pixels from 1.
///
/// A table that has frame 0 counts its frames from there. Ground truth marks rows to leave out with a 0 in
/// the seventh of nine columns.
pub(super) fn read(path: &Path, film: &Film) -> Result<Vec<GivenBox>> {
    let table = Table::read_numbers(path, &["frame", "id", "left", "top", "width", "height"])?;
    let columns: Vec<_> = table.columns().collect();
    let [frame, id, left, top, width, height, ref rest @ ..] = columns[..] else {
        return Err(Error::Invalid(format!(
            "{}: boxes need frame, id, left, top, width, height",
            path.display()
        )));
    };
    let (across, down) = (f64::from(film.width), f64::from(film.height));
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
        let rect =
            Rect { x: x as f32, y: y as f32, width: (width / across) as f32, height: (height / down) as f32 };
        // Trackers go on predicting an object that has left the picture.
        if rect.clipped().area() > 0.0 {
            boxes.push(GivenBox { frame, track, rect });
        }
    }
    if boxes.is_empty() || fractions {
        let size = format!("{}x{}", film.width, film.height);
        return Err(Error::Invalid(format!(
            "{}: no box lies in the picture, in pixels of {size}",
            path.display()
        )));
    }
    let first = u32::from(seen.iter().all(|&(frame, _)| frame > 0));
    boxes.iter_mut().for_each(|given| given.frame -= first);
    boxes.sort_by_key(|given| (given.frame, given.track));
    Ok(boxes)
}
