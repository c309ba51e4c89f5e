//! One film in, its face tracks out.

mod film;
mod track;

pub use film::{Coding, Eye, Film, Layout, Packing, Rate};
pub use track::{Face, Rect, Resume, Segment, Sighting, Span, Still, Track, rect_at};
