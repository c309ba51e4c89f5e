//! Stereo layouts: read from flags or a file's name, and turned into the size of one eye.

use std::path::Path;

use crate::vector::{dot, standardised};
use crate::{Eye, Film, Layout, Packing};

/// Side-by-side eyes narrower than this, and top-bottom eyes wider than that, are squeezed.
const NARROWEST_EYE: f64 = 1.3;
const WIDEST_EYE: f64 = 2.6;

/// From Matroska's and the H.264 SEI's `stereo_mode`. `None` is a packing that castlist does not split.
pub fn from_mode(mode: &str) -> Option<Layout> {
    let (packing, right_first) = match mode {
        "mono" => (Packing::Flat, false),
        "left_right" => (Packing::SideBySide, false),
        "right_left" => (Packing::SideBySide, true),
        "top_bottom" => (Packing::TopBottom, false),
        "bottom_top" => (Packing::TopBottom, true),
        _ => return None,
    };
    Some(Layout { right_first, ..Layout::of(packing) })
}

/// From FFmpeg's `Stereo 3D` side data.
pub fn from_side_data(kind: &str, right_first: bool) -> Option<Layout> {
    match kind {
        "2D" | "unspecified" => Some(Layout::FLAT),
        "side by side" => Some(Layout { right_first, ..Layout::of(Packing::SideBySide) }),
        "top and bottom" => Some(Layout { right_first, ..Layout::of(Packing::TopBottom) }),
        _ => None,
    }
}

/// The layout that a name suggests, and whether it can mean nothing else. SBS is also a broadcaster, a tab is
/// also for guitars, and Hou is also a director.
pub fn from_name(path: &Path) -> Option<(Layout, bool)> {
    let name = path.file_stem()?.to_string_lossy().to_lowercase();
    let name = name.replace("3d", " 3d ").replace("half", " half ").replace("full", " full ");
    let words: Vec<&str> =
        name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_layout = |word: &str| word.parse().ok().filter(|layout: &Layout| layout.is_stereo());
    let (at, mut layout) =
        words.iter().enumerate().rev().find_map(|(at, word)| Some((at, is_layout(word)?)))?;
    let size = match at.checked_sub(1).map(|before| words[before]) {
        Some("half" | "h") => Some(true),
        Some("full" | "f") => Some(false),
        _ => None,
    };
    layout.half = layout.half.or(size);
    layout.right_first = words.contains(&"rl");
    Some((layout, words.contains(&"3d") || ["hsbs", "fsbs", "htab", "ftab"].contains(&words[at])))
}

/// Whether the two eyes show nearly the same, as they do only if the layout is right.
pub fn eyes_agree(film: &Film) -> bool {
    // One decoding serves both eyes.
    let packed = Film { layout: Layout::FLAT, ..film.clone() };
    let likeness = |share: f64| {
        let view = packed.frame_view(film.duration * share, Eye::Left, 192).ok()?;
        let [left, right] = [Eye::Left, Eye::Right].map(|eye| {
            let area = film.share_of(eye).scaled(view.area().width, view.area().height);
            standardised(&view.grey(area, 12, 12))
        });
        Some(dot(&left, &right))
    };
    [0.25, 0.5, 0.75]
        .into_iter()
        .filter(|&share| likeness(share).is_some_and(|alike| alike > 0.75))
        .nth(1)
        .is_some()
}

/// One eye's displayed size, and the layout with `half` settled. `pixel_aspect` is the file's own.
pub fn eye_size(mut layout: Layout, stored: (u32, u32), pixel_aspect: f64) -> (Layout, u32, u32) {
    let (mut width, mut height) = (f64::from(stored.0), f64::from(stored.1));
    let mut aspect = pixel_aspect;
    // Matroska's display size may already hold the stretch, or hold it by mistake: decide without it.
    match layout.packing {
        Packing::SideBySide => {
            width /= 2.0;
            aspect /= if aspect > 1.9 { 2.0 } else { 1.0 };
            let half = *layout.half.get_or_insert(
                pixel_aspect > 1.9 && width * pixel_aspect / height < 3.0
                    || width * aspect / height < NARROWEST_EYE,
            );
            aspect *= if half { 2.0 } else { 1.0 };
        }
        Packing::TopBottom => {
            height /= 2.0;
            aspect *= if aspect < 0.55 { 2.0 } else { 1.0 };
            let half = *layout.half.get_or_insert(width * aspect / height > WIDEST_EYE);
            height *= if half { 2.0 } else { 1.0 };
        }
        _ => {}
    }
    (layout, (width * aspect).round().max(1.0) as u32, height.round().max(1.0) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_layouts_and_common_words_stay_in_doubt() {
        let cases = [
            ("Film.2010.3D.HSBS.mkv", Some(("hsbs", true))),
            ("Film 3D Half-OU.mp4", Some(("htb", true))),
            ("film_3dsbs_RL.mp4", Some(("sbs-rl", true))),
            ("Film.H-SBS.mp4", Some(("hsbs", false))),
            ("SBS World News.ts", Some(("sbs", false))),
            ("Hou Hsiao-hsien interview.mp4", Some(("htb", false))),
            ("Table for four 3D.mp4", None),
        ];
        for (name, wanted) in cases {
            let wanted = wanted.map(|(layout, sure)| (layout.parse().unwrap(), sure));
            assert_eq!(from_name(Path::new(name)), wanted, "{name}");
        }
    }

    #[test]
    fn an_eye_is_stretched_once() {
        let cases = [
            ("sbs", (1920, 1080), 1.0, (1920, 1080)),
            ("sbs", (1920, 1080), 2.0, (1920, 1080)),
            ("hsbs", (1920, 1080), 2.0, (1920, 1080)),
            ("sbs", (3840, 1080), 1.0, (1920, 1080)),
            ("sbs", (3840, 1080), 2.0, (1920, 1080)),
            ("sbs", (1920, 804), 1.0, (1920, 804)),
            ("fsbs", (4000, 2000), 1.0, (2000, 2000)),
            ("tb", (1920, 1080), 1.0, (1920, 1080)),
            ("tb", (1920, 1080), 0.5, (1920, 1080)),
            ("tb", (1920, 2160), 1.0, (1920, 1080)),
            ("flat", (720, 576), 64.0 / 45.0, (1024, 576)),
        ];
        for (layout, stored, aspect, wanted) in cases {
            let (_, width, height) = eye_size(layout.parse().unwrap(), stored, aspect);
            assert_eq!((width, height), wanted, "{layout} {stored:?} {aspect}");
        }
    }
}
