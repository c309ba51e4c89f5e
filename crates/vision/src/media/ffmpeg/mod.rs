//! FFmpeg's programs: running them, and what the installed build can do.

mod features;
mod log;
mod nut;
mod process;

pub(crate) use features::{Version, check_version, hardware_decoders, require_decoder, version};
pub use features::{first_encoder, fps_mode, has_filter, require_filter};
pub use nut::{Nut, NutFrame};
pub use process::{Running, command, die_with_this_process, kill_all, url};
pub(crate) use process::{Watch, joined_url, probe_command};

/// Output options that mark a video as castlist's own, so that a folder scan passes over it.
pub const EXPORT_MARK: [&str; 2] = ["-metadata", "comment=Written by castlist"];
