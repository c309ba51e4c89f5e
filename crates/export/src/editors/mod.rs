//! Editing systems: one film with its people marked, or a timeline of selected shots.

mod edl;
mod fcpxml;
mod markers;
mod media;
mod otio;
mod premiere;
mod sequence;

pub(crate) use edl::{selects as selects_edl, warning as selects_warning};
pub(crate) use fcpxml::{keywords as fcpxml, selects as selects_fcpxml};
pub(crate) use markers::{avid, edl};
pub(crate) use otio::{markers as otio, selects as selects_otio};
pub(crate) use premiere::write as premiere;
