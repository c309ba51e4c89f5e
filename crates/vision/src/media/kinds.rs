//! What a file is taken for, from its name and its first bytes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const VIDEOS: &str = "264 265 3g2 3gp 3gp2 3gpp amv asf avi dav dif divx dv dvr-ms evo f4v flv gxf h264 h265 hevc ivf \
    m1v m2p m2t m2ts m2v m4v mjpeg mjpg mk3d mkv mov mp2v mp4 mpe mpeg mpg mpv mqv mts mxf nsv nut ogm ogv qt rm rmvb \
    tod tp trp ts vob vro webm wmv wtv xvid y4m";
const PHOTOS: &str = "avif bmp heic heif hif jfif jpe jpeg jpg pgm png pnm ppm tif tiff webp";
/// Sound, subtitles and raw photographs that come in a video's container.
const NOT_VIDEOS: &str = "3ga aax aob cr3 f4a m4a m4b m4p m4r mka mks sub weba wma";

pub(super) const PLAYLIST: &str =
    "it is a playlist, which castlist never follows: scan the videos that it names";
const UNSCANNED: [(&str, &str); 6] = [
    ("asx avs ffconcat m3u m3u8 mpd pls strm vpy xspf", PLAYLIST),
    ("iso nrg", "it is a disc image: mount or unpack it, and scan the folder"),
    ("ari braw cine crm nev r3d", "it is a camera's raw video: convert it with the maker's program"),
    ("lrf lrv", "it is a camera's small copy of another video"),
    ("crdownload download part partial", "it is an unfinished download"),
    ("gif", "it is a GIF: name the file itself to scan it"),
];

/// Fewer numbered pictures are taken for photographs.
const SHORTEST_SEQUENCE: usize = 10;
const TRANSPORT_PACKET: usize = 188;

/// What a folder scan does with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Video,
    Photo,
    /// It could be taken for a video, and is passed over for this reason.
    Unscanned(&'static str),
    Other,
}

impl FileKind {
    pub fn of(path: &Path) -> Self {
        if let Some(&(_, why)) = UNSCANNED.iter().find(|(extensions, _)| has_extension(path, extensions)) {
            return Self::Unscanned(why);
        }
        let is_menu = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("VIDEO_TS.VOB"));
        let in_title = |part| dvd_title(&dvd_part(path, 1)).len() >= usize::from(part);
        match dvd_part_number(path).or(is_menu.then_some(0)) {
            Some(0) => Self::Unscanned("it is a DVD's menu"),
            Some(part @ 2..) if dvd_part(path, 1).is_file() && in_title(part) => Self::Other,
            _ if is_photo_name(path) => Self::Photo,
            _ if has_extension(path, NOT_VIDEOS) => Self::Other,
            _ if has_extension(path, VIDEOS) || begins_like_video(&first_bytes(path)) => Self::Video,
            _ => Self::Other,
        }
    }
}

fn has_extension(path: &Path, known: &str) -> bool {
    path.extension().is_some_and(|extension| known.split(' ').any(|one| extension.eq_ignore_ascii_case(one)))
}

/// Whether a file met in a folder is taken for a photo.
pub fn is_photo_name(path: &Path) -> bool {
    has_extension(path, PHOTOS)
}

/// None of a file that cannot be read.
pub(super) fn first_bytes(path: &Path) -> Vec<u8> {
    let mut bytes = vec![];
    // Opening a named pipe would wait for its writer.
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(1024).read_to_end(&mut bytes));
    }
    bytes
}

fn begins_like_video(bytes: &[u8]) -> bool {
    let signatures: [(usize, &[u8]); 11] = [
        (4, b"ftyp"),
        (4, b"moov"),
        (4, b"mdat"),
        (8, b"AVI "),
        (0, b"\x1a\x45\xdf\xa3"),                 // Matroska
        (0, b"\x00\x00\x01\xba"),                 // MPEG program stream
        (0, b"\x00\x00\x01\xb3"),                 // MPEG video
        (0, b"\x30\x26\xb2\x75"),                 // ASF
        (0, b"\x06\x0e\x2b\x34\x02\x05\x01\x01"), // MXF
        (0, b"FLV\x01"),
        (28, b"\x80theora"),
    ];
    // Camcorders put four bytes of time before each transport packet.
    let is_transport = |lead: usize| {
        (0..5).all(|packet| bytes.get(lead + packet * (TRANSPORT_PACKET + lead)) == Some(&0x47))
    };
    signatures.iter().any(|(at, signature)| bytes.get(*at..).is_some_and(|rest| rest.starts_with(signature)))
        || is_transport(0)
        || is_transport(4)
}

/// Whether the file is text that would have FFmpeg open other files, whatever its name.
pub(super) fn is_playlist(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}').trim_start();
    ["ffconcat", "#EXTM3U"].iter().any(|start| text.starts_with(start))
        || (text.starts_with('<') && ["<MPD", "CompositionPlaylist"].iter().any(|tag| text.contains(tag)))
}

/// The 2 of `VTS_01_2.VOB`. Part 0 is a menu.
fn dvd_part_number(path: &Path) -> Option<u8> {
    match path.file_name()?.to_ascii_uppercase().as_encoded_bytes() {
        [
            b'V',
            b'T',
            b'S',
            b'_',
            b'0'..=b'9',
            b'0'..=b'9',
            b'_',
            part @ b'0'..=b'9',
            b'.',
            b'V',
            b'O',
            b'B',
        ] => Some(part - b'0'),
        _ => None,
    }
}

/// Another part of the title that `path` is a part of.
pub(super) fn dvd_part(path: &Path, part: u8) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (title, extension) = (name.get(..7).unwrap_or_default(), name.get(8..).unwrap_or_default());
    path.with_file_name(format!("{title}{part}{extension}"))
}

/// The files of the DVD title that begins with `path`, which are one stream; for any other file, itself.
pub fn dvd_title(path: &Path) -> Vec<PathBuf> {
    // FFmpeg separates joined files with a bar, and has no way to escape one.
    let has_bar = |path: PathBuf| path.as_os_str().as_encoded_bytes().contains(&b'|');
    let joins = dvd_part_number(path) == Some(1) && !std::path::absolute(path).is_ok_and(has_bar);
    let later = (2..=9).map(|part| dvd_part(path, part)).take_while(|part| joins && part.is_file());
    [path.into()].into_iter().chain(later).collect()
}

/// A message for each run of consecutively numbered pictures, which says how to make a film of it.
pub fn image_sequences(photos: &[PathBuf]) -> Vec<String> {
    let mut numbered: BTreeMap<_, Vec<(u64, usize)>> = BTreeMap::new();
    for photo in photos {
        let Some((stem, extension)) = photo.file_stem().zip(photo.extension()) else { continue };
        let stem = stem.to_string_lossy();
        let prefix = stem.trim_end_matches(|c: char| c.is_ascii_digit());
        let digits = &stem[prefix.len()..];
        let key = (photo.parent().unwrap_or(photo), prefix.to_owned(), extension);
        numbered.entry(key).or_default().extend(digits.parse().ok().map(|number| (number, digits.len())));
    }
    let messages = numbered.into_iter().filter_map(|((folder, prefix, extension), mut numbers)| {
        numbers.sort_unstable();
        let runs = numbers.chunk_by(|before, next| next.0 - before.0 == 1);
        let run = runs.max_by_key(|run| run.len()).filter(|run| run.len() >= SHORTEST_SEQUENCE)?;
        let (first, width) = run[0];
        let start = folder.join("").display().to_string() + &prefix;
        let pattern = format!("{}%0{width}d.{}", start.replace('%', "%%"), extension.display());
        Some(format!(
            "the {} numbered pictures from {start}{first:0width$}.{} are not scanned. If they are an image sequence, \
             make a video of it, at its own frame rate: ffmpeg -framerate 24 -start_number {first} -i {} film.mp4",
            run.len(),
            extension.display(),
            quoted(&pattern),
        ))
    });
    messages.collect()
}

/// One word of a command that the user may paste into a shell.
pub fn quoted(word: &str) -> String {
    if cfg!(windows) { format!("\"{word}\"") } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_known_by_its_name_or_its_first_bytes() {
        let folder = tempfile::tempdir().unwrap();
        let cases: [(&str, &[u8], FileKind); 10] = [
            ("a.VRO", b"", FileKind::Video),
            ("recovered", b"\0\0\0\x18ftypisom", FileKind::Video),
            ("tape.mod", b"\0\0\x01\xba", FileKind::Video),
            ("go.mod", b"module a", FileKind::Other),
            ("song.m4a", b"\0\0\0\x18ftypM4A ", FileKind::Other),
            ("a.heic", b"\0\0\0\x18ftypheic", FileKind::Photo),
            ("a.m3u8", b"#EXTM3U", FileKind::Unscanned(PLAYLIST)),
            ("vts_01_1.vob", b"", FileKind::Video),
            ("vts_01_2.vob", b"", FileKind::Other),
            ("vts_01_4.vob", b"", FileKind::Video),
        ];
        for (name, bytes, wanted) in cases {
            std::fs::write(folder.path().join(name), bytes).unwrap();
            assert_eq!(FileKind::of(&folder.path().join(name)), wanted, "{name}");
        }
        assert_eq!(dvd_title(&folder.path().join("vts_01_1.vob")).len(), 2);
    }

    #[test]
    fn only_a_long_run_of_numbers_is_a_sequence() {
        let frames = (95..120).map(|number| format!("take_{number:04}.png"));
        let photos = (1..30).map(|number| format!("IMG_{}.jpg", number * 3));
        let messages = image_sequences(&frames.chain(photos).map(PathBuf::from).collect::<Vec<_>>());
        let [message] = &messages[..] else { panic!("{messages:?}") };
        assert!(message.contains("-start_number 95 -i ") && message.contains("take_%04d.png"), "{message}");
    }
}
