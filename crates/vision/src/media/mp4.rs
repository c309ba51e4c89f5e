//! What an MP4 or QuickTime file's boxes say and ffprobe does not.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

/// More boxes side by side than any header has.
const MOST_BOXES: usize = 1024;
/// Of a box's content, no more is read.
const MOST_BYTES: u64 = 1 << 20;

/// Which parts of a track's media play.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Edits {
    /// Where the last edit ends on the movie's clock, in seconds.
    pub end: Option<f64>,
    /// Whether some of the media does not play.
    pub trimmed: bool,
    /// Whether it plays in several pieces.
    pub spliced: bool,
}

pub(super) struct Movie {
    file: File,
    content: Range<u64>,
}

impl Movie {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let mut movie = Self { content: 0..file.metadata()?.len(), file };
        movie.content = movie.find(movie.content.clone(), &[b"moov"], 0)?;
        Ok(movie)
    }

    /// Whether the track describes a second HEVC layer, which FFmpeg before 7.1 does not mention.
    pub fn has_layered_hevc(&mut self, track: usize) -> io::Result<bool> {
        let track = self.find(self.content.clone(), &[b"trak"], track)?;
        let descriptions = self.read(track, &[b"mdia", b"minf", b"stbl", b"stsd"])?;
        Ok(descriptions.windows(4).any(|name| name == b"lhvC"))
    }

    /// An error if the track has no edit list.
    pub fn edits(&mut self, track: usize) -> io::Result<Edits> {
        let track = self.find(self.content.clone(), &[b"trak"], track)?;
        let (movie_scale, _) = clock(&self.read(self.content.clone(), &[b"mvhd"])?)?;
        let (media_scale, media_ticks) = clock(&self.read(track.clone(), &[b"mdia", b"mdhd"])?)?;
        let list = self.read(track, &[b"edts", b"elst"])?;
        let width = field_width(&list);
        // An entry is a length, a start in the media (-1 for a blank) and a speed.
        let entries = || list.get(8..).unwrap_or_default().chunks_exact(2 * width + 4);
        let seconds = |entry: &[u8]| integer(&entry[..width]) as f64 / movie_scale;
        let played: Vec<f64> = entries().skip_while(|entry| entry[width] == 0xff).map(seconds).collect();
        // A fragmented file's header is written before its length is known.
        let whole = self.find(self.content.clone(), &[b"mvex"], 0).is_err();
        let end = Some(entries().map(seconds).sum()).filter(|&end| whole && end > 0.0);
        let hidden = media_ticks / media_scale - played.iter().sum::<f64>();
        Ok(Edits { end, trimmed: end.is_some() && hidden > 1.0 / movie_scale, spliced: played.len() > 1 })
    }

    /// The content of the box at the end of `path`, taking the `nth` of its name at each step.
    fn find(&mut self, mut within: Range<u64>, path: &[&[u8; 4]], mut nth: usize) -> io::Result<Range<u64>> {
        let [name, deeper @ ..] = path else { return Ok(within) };
        for _ in 0..MOST_BOXES {
            let header = self.bytes(within.start..within.end.min(within.start.saturating_add(16)))?;
            let (size, header_size) = match header.get(..8).map(|header| integer(&header[..4])) {
                None => break,
                Some(0) => (within.end - within.start, 8),
                Some(1) => (integer(&header[8..]), 16),
                Some(size) => (size, 8),
            };
            let end = within.start.saturating_add(size.max(header_size));
            if header[4..8] == **name {
                if nth == 0 {
                    return self.find(within.start + header_size..end.min(within.end), deeper, 0);
                }
                nth -= 1;
            }
            within.start = end;
        }
        Err(ErrorKind::NotFound.into())
    }

    fn read(&mut self, within: Range<u64>, path: &[&[u8; 4]]) -> io::Result<Vec<u8>> {
        let content = self.find(within, path, 0)?;
        self.bytes(content)
    }

    fn bytes(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![];
        self.file.seek(SeekFrom::Start(range.start))?;
        (&self.file).take(range.end.saturating_sub(range.start).min(MOST_BYTES)).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Times take 8 bytes in version 1 of a box, and 4 in version 0.
fn field_width(content: &[u8]) -> usize {
    if content.first() == Some(&1) { 8 } else { 4 }
}

fn integer(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// Ticks a second and the length in ticks, from a movie's or a medium's header.
fn clock(header: &[u8]) -> io::Result<(f64, f64)> {
    let width = field_width(header);
    let fields = header.get(4 + 2 * width..8 + 3 * width).ok_or(ErrorKind::InvalidData)?;
    Ok((integer(&fields[..4]).max(1) as f64, integer(&fields[4..]) as f64))
}
