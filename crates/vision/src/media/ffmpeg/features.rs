//! The installed FFmpeg's version, codecs and filters. Each is asked for once, when it is first needed.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::process::{Running, command};
use crate::{Error, Result};

const STALL_SECONDS: f64 = 60.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub u32, pub u32);

const OLDEST: Version = Version(4, 4);

/// The first libavformat of each release that matters here. A build from Git names no release.
const LIBRARY_RELEASES: [(Version, Version); 4] = [
    (Version(61, 7), Version(7, 1)),
    (Version(59, 27), Version(5, 1)),
    (Version(58, 76), Version(4, 4)),
    (Version(0, 0), Version(4, 3)),
];

/// What `ffmpeg OPTION` prints. It is empty if FFmpeg hangs or fails, which the work itself will then report.
fn listing(option: &'static str, stall_seconds: f64) -> Result<Arc<str>> {
    static LISTINGS: Mutex<BTreeMap<&str, Arc<str>>> = Mutex::new(BTreeMap::new());
    let mut listings = LISTINGS.lock().expect("no panic under the lock");
    if !listings.contains_key(option) {
        let printed = Running::start(command().arg(option), Path::new("ffmpeg"), stall_seconds)?.collect();
        let printed = printed.ok().and_then(std::result::Result::ok).unwrap_or_default();
        listings.insert(option, String::from_utf8_lossy(&printed).into());
    }
    Ok(Arc::clone(&listings[option]))
}

fn parse_version(printed: &str) -> Option<Version> {
    let numbers = |text: &str| {
        let mut parts = text.split('.').map(|part| {
            part.trim_start()
                .split(|c: char| !c.is_ascii_digit())
                .next()
                .and_then(|digits| digits.parse().ok())
        });
        Some(Version(parts.next()??, parts.next()??))
    };
    let name = printed.strip_prefix("ffmpeg version ")?.split(' ').next()?.trim_start_matches('n');
    // Some builds are named by their date.
    let release = numbers(name).filter(|release| release.0 < 100);
    release.or_else(|| {
        let library = numbers(printed.lines().find_map(|line| line.strip_prefix("libavformat"))?)?;
        LIBRARY_RELEASES.iter().find(|(first, _)| library >= *first).map(|&(_, release)| release)
    })
}

/// A build that does not say is taken for the newest.
pub(crate) fn version() -> Version {
    let printed = listing("-version", STALL_SECONDS).unwrap_or_default();
    parse_version(&printed).unwrap_or(Version(u32::MAX, 0))
}

/// Fails if FFmpeg is missing or too old.
pub(crate) fn check_version(stall_seconds: f64) -> Result<()> {
    let printed = listing("-version", stall_seconds)?;
    if parse_version(&printed).is_some_and(|version| version < OLDEST) {
        let name = printed.split(' ').nth(2).unwrap_or_default();
        return Err(Error::NoFfmpeg(format!("FFmpeg {name} is too old")));
    }
    Ok(())
}

/// The output option that says how frames are timed: `passthrough`, `vfr` or `cfr`.
pub fn fps_mode(mode: &str) -> [&str; 2] {
    [if version() < Version(5, 1) { "-vsync" } else { "-fps_mode" }, mode]
}

/// The flags of `name` in one of FFmpeg's tables, each of whose rows begins with flags and a name.
fn flags(table: &'static str, name: &str) -> Result<Option<String>> {
    Ok(listing(table, STALL_SECONDS)?.lines().find_map(|row| {
        let mut words = row.split_whitespace();
        let flags = words.next()?;
        (words.next()? == name).then(|| flags.into())
    }))
}

pub fn has_filter(name: &str) -> Result<bool> {
    Ok(flags("-filters", name)?.is_some())
}

/// `purpose` is what needs the filter, such as "drawing names".
pub fn require_filter(name: &str, purpose: &str) -> Result<()> {
    let library = if ["ass", "subtitles"].contains(&name) { " (libass)" } else { "" };
    let lacking =
        || Error::FfmpegLacks { purpose: purpose.into(), feature: format!("the {name} filter{library}") };
    has_filter(name)?.then_some(()).ok_or_else(lacking)
}

/// The first of these encoders that the build has.
pub fn first_encoder(names: &[&'static str], purpose: &str) -> Result<&'static str> {
    for name in names {
        if flags("-encoders", name)?.is_some() {
            return Ok(name);
        }
    }
    Err(Error::FfmpegLacks {
        purpose: purpose.into(),
        feature: format!("the encoder {}", names.join(" or ")),
    })
}

/// Fails if `path`, which holds `codec`, cannot be decoded for want of a decoder.
pub(crate) fn require_decoder(codec: &str, path: &Path) -> Result<()> {
    if flags("-codecs", codec)?.is_some_and(|flags| !flags.starts_with('D')) {
        let (purpose, feature) = (format!("reading {}", path.display()), format!("a decoder for {codec}"));
        return Err(Error::FfmpegLacks { purpose, feature });
    }
    Ok(())
}

/// The names that `-hwaccel` takes in this build, whether or not the machine has such a device.
pub(crate) fn hardware_decoders() -> Result<Vec<String>> {
    let listing = listing("-hwaccels", STALL_SECONDS)?;
    Ok(listing.lines().skip(1).flat_map(str::split_whitespace).map(String::from).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_comes_from_the_release_or_else_the_library() {
        let cases = [
            ("4.4.2-0ubuntu0.22.04.1", "58. 76.100", Version(4, 4)),
            ("n7.0.2", "61.  1.100", Version(7, 0)),
            ("7.1-full_build-www.gyan.dev", "61.  7.100", Version(7, 1)),
            ("N-118000-g0123abc", "61.  9.100", Version(7, 1)),
            ("2023-03-05-git-912ac82a3c-full_build-www.gyan.dev", "60.  4.100", Version(5, 1)),
            ("git-2020-08-31-4a11a6f", "58. 51.101", Version(4, 3)),
        ];
        for (name, library, wanted) in cases {
            let printed = format!("ffmpeg version {name} Copyright\nlibavformat    {library} / {library}\n");
            assert_eq!(parse_version(&printed), Some(wanted), "{name}");
        }
    }

    #[test]
    fn what_is_missing_is_named() {
        assert!(has_filter("scale").unwrap());
        assert_eq!(first_encoder(&["absent", "rawvideo"], "writing").unwrap(), "rawvideo");
        let error = require_filter("absent", "drawing names").unwrap_err().to_string();
        assert!(error.starts_with("drawing names needs the absent filter"), "{error}");
    }
}
