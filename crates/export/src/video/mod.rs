//! Videos rendered by FFmpeg. No text of the user's enters a filter graph.

mod blur;
mod cut;
mod overlay;
mod render;

use castlist_vision::ffmpeg;

pub(crate) use blur::write as blur;
pub(crate) use cut::write as cut;
pub(crate) use overlay::write as with_boxes;

use crate::error::Result;
use crate::format::Format;
use crate::selection::Selection;

/// Refuses, before anything is rendered, a film that is gone or changed and an FFmpeg that lacks what is needed.
pub(crate) fn check(selection: &Selection, format: Format) -> Result<()> {
    let films = match format {
        Format::Cut => selection.clips()?.into_iter().map(|(view, _)| view).collect(),
        _ if format.needs_video() => Vec::from_iter(&selection.films),
        _ => return Ok(()),
    };
    for view in films {
        selection.project.check_film(view.scanned.id)?;
    }
    if format == Format::Video {
        ffmpeg::require_filter("ass", "drawing names")?;
    }
    render::encoder().map(drop)
}
