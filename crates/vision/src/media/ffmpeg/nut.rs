//! A reader for as much of NUT, FFmpeg's own container, as FFmpeg writes to a pipe.
//!
//! Raw video on a pipe has no timestamps and only one stream; NUT has both at no cost.

use std::io::{self, BufReader, Error, ErrorKind, Read};

const SIGNATURE: &[u8; 25] = b"nut/multimedia container\0";
/// Packets start with this byte, and frames with any other.
const PACKET: u8 = b'N';
const LONG_PACKET: u64 = 4096;

const CODED_PTS: u64 = 8;
const STREAM_ID: u64 = 16;
const SIZE_MSB: u64 = 32;
const CHECKSUM: u64 = 64;
const RESERVED: u64 = 128;
const HEADER_INDEX: u64 = 1024;
const MATCH_TIME: u64 = 2048;
const CODED_FLAGS: u64 = 4096;

/// The defaults that a frame's first byte stands for.
#[derive(Clone, Copy, Default)]
struct Code {
    flags: u64,
    stream: u64,
    pts_step: i64,
    size_unit: u64,
    size: u64,
    reserved: u64,
    elided: u64,
}

#[derive(Clone, Copy)]
struct Stream {
    time_base: (u64, u64),
    pts_bits: u64,
    last_pts: i64,
}

pub struct NutFrame {
    pub stream: usize,
    pub time: f64,
    pub size: usize,
    elided: usize,
}

pub struct Nut<R> {
    input: BufReader<R>,
    time_bases: Vec<(u64, u64)>,
    codes: Vec<Code>,
    /// Common first bytes that small frames leave out.
    elisions: Vec<Vec<u8>>,
    streams: Vec<Stream>,
}

impl<R: Read> Nut<R> {
    pub fn new(input: R) -> Self {
        Self {
            input: BufReader::new(input),
            time_bases: vec![],
            codes: vec![],
            elisions: vec![],
            streams: vec![],
        }
    }

    pub fn source(&mut self) -> &mut R {
        self.input.get_mut()
    }

    /// The next frame's header, to be followed by [`Self::read`] or [`Self::skip`]. The end is `UnexpectedEof`.
    pub fn next_frame(&mut self) -> io::Result<NutFrame> {
        if self.codes.is_empty() && bytes(&mut self.input)? != *SIGNATURE {
            return Err(malformed());
        }
        loop {
            match bytes(&mut self.input)? {
                [PACKET] => self.packet()?,
                [code] => return self.frame(code),
            }
        }
    }

    pub fn read(&mut self, frame: &NutFrame, into: &mut [u8]) -> io::Result<()> {
        if into.len() != frame.size {
            return Err(malformed());
        }
        let (start, rest) = into.split_at_mut(self.elisions[frame.elided].len());
        start.copy_from_slice(&self.elisions[frame.elided]);
        self.input.read_exact(rest)
    }

    pub fn skip(&mut self, frame: &NutFrame) -> io::Result<()> {
        let stored = frame.size - self.elisions[frame.elided].len();
        io::copy(&mut (&mut self.input).take(stored as u64), &mut io::sink()).map(drop)
    }

    fn packet(&mut self) -> io::Result<()> {
        let [kind, ..] = bytes::<7>(&mut self.input)?;
        let size = number(&mut self.input)?;
        if size > LONG_PACKET {
            bytes::<4>(&mut self.input)?;
        }
        let body = take(&mut self.input, size)?;
        match kind {
            b'M' if self.codes.is_empty() => self.main_header(&mut &body[..]),
            b'S' => self.stream_header(&mut &body[..]),
            b'K' => self.sync_point(&mut &body[..]),
            _ => Ok(()),
        }
    }

    fn main_header(&mut self, body: &mut &[u8]) -> io::Result<()> {
        let [version, _streams, _distance, time_bases] = numbers(body)?;
        if version > 3 || time_bases == 0 {
            return Err(malformed());
        }
        for _ in 0..time_bases {
            self.time_bases.push(numbers(body)?.into());
        }
        let mut code = Code { size_unit: 1, ..Code::default() };
        while self.codes.len() < 256 {
            let [flags, count] = numbers(body)?;
            let fields = (0..count).map(|_| number(body)).collect::<io::Result<Vec<_>>>()?;
            let field = |index: usize| fields.get(index).copied();
            code = Code {
                flags,
                pts_step: field(0).map_or(code.pts_step, signed),
                size_unit: field(1).unwrap_or(code.size_unit),
                stream: field(2).unwrap_or(code.stream),
                size: field(3).unwrap_or(0),
                reserved: field(4).unwrap_or(0),
                elided: field(7).unwrap_or(code.elided),
            };
            for extra in 0..field(5).unwrap_or(code.size_unit.saturating_sub(code.size)).min(256) {
                if self.codes.len() == usize::from(PACKET) {
                    self.codes.push(Code::default());
                }
                self.codes.push(Code { size: code.size + extra, ..code });
            }
        }
        self.elisions.push(vec![]);
        for _ in 0..number(body)? {
            let length = number(body)?;
            self.elisions.push(take(body, length)?);
        }
        Ok(())
    }

    fn stream_header(&mut self, body: &mut &[u8]) -> io::Result<()> {
        let [id, _class, tag_length] = numbers(body)?;
        take(body, tag_length)?;
        let [time_base, pts_bits] = numbers(body)?;
        let time_base = *self.time_bases.get(time_base as usize).ok_or_else(malformed)?;
        // Headers are repeated further on.
        if id as usize == self.streams.len() {
            self.streams.push(Stream { time_base, pts_bits, last_pts: 0 });
        }
        Ok(())
    }

    fn sync_point(&mut self, body: &mut &[u8]) -> io::Result<()> {
        let (coded, bases) = (number(body)?, self.time_bases.len() as u64);
        let (num, den) = self.time_bases[(coded % bases) as usize];
        for stream in &mut self.streams {
            let scaled = u128::from(coded / bases) * u128::from(num) * u128::from(stream.time_base.1);
            stream.last_pts = (scaled / (u128::from(den) * u128::from(stream.time_base.0))) as i64;
        }
        Ok(())
    }

    fn frame(&mut self, code: u8) -> io::Result<NutFrame> {
        let code = *self.codes.get(usize::from(code)).ok_or_else(malformed)?;
        let input = &mut self.input;
        let flags = code.flags ^ if code.flags & CODED_FLAGS != 0 { number(input)? } else { 0 };
        let mut field = |flag: u64| (flags & flag != 0).then(|| number(input)).transpose();
        let index = field(STREAM_ID)?.unwrap_or(code.stream) as usize;
        let stream = self.streams.get_mut(index).ok_or_else(malformed)?;
        let range = 1i64 << stream.pts_bits;
        stream.last_pts = match field(CODED_PTS)?.map(|coded| coded as i64) {
            None => stream.last_pts + code.pts_step,
            Some(whole) if whole >= range => whole - range,
            Some(low_bits) => {
                let lowest = stream.last_pts - (range - 1) / 2;
                lowest + ((low_bits - lowest) & (range - 1))
            }
        };
        let size = code.size + code.size_unit * field(SIZE_MSB)?.unwrap_or(0);
        field(MATCH_TIME)?;
        let elided = field(HEADER_INDEX)?.unwrap_or(code.elided);
        for _ in 0..field(RESERVED)?.unwrap_or(code.reserved) {
            number(input)?;
        }
        if flags & CHECKSUM != 0 {
            bytes::<4>(input)?;
        }
        let (size, elided) = (size as usize, if size > LONG_PACKET { 0 } else { elided as usize });
        self.elisions.get(elided).filter(|start| start.len() <= size).ok_or_else(malformed)?;
        let time = stream.last_pts as f64 * stream.time_base.0 as f64 / stream.time_base.1 as f64;
        Ok(NutFrame { stream: index, time, size, elided })
    }
}

fn malformed() -> Error {
    Error::new(ErrorKind::InvalidData, "FFmpeg's output is not the stream that was asked for")
}

fn bytes<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn take(input: &mut impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(length).read_to_end(&mut bytes).map(|_| bytes)
}

/// Seven bits a byte, the highest first; the top bit says that more follow.
fn number(input: &mut impl Read) -> io::Result<u64> {
    let mut value = 0;
    loop {
        let [byte] = bytes(input)?;
        value = value << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Ok(value);
        }
    }
}

fn numbers<const N: usize>(input: &mut impl Read) -> io::Result<[u64; N]> {
    let mut values = [0; N];
    values.iter_mut().try_for_each(|value| number(input).map(|read| *value = read))?;
    Ok(values)
}

fn signed(coded: u64) -> i64 {
    let magnitude = coded.div_ceil(2) as i64;
    if coded % 2 == 1 { magnitude } else { -magnitude }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ffmpeg;

    #[test]
    fn times_and_sizes_equal_those_that_ffmpeg_lists() {
        let mux = |format: &str| {
            let arguments = "-f lavfi -i testsrc=s=32x24:r=30000/1001:d=20 -map 0 -map 0 -c:0 mpeg4 -bf 2 \
                             -c:1 rawvideo -flags +global_header -output_ts_offset 10 -f";
            ffmpeg::command().args(arguments.split(' ')).args([format, "-"]).output().unwrap().stdout
        };
        let (stream, listing) = (mux("nut"), String::from_utf8(mux("framecrc")).unwrap());
        let mut nut = Nut::new(&stream[..]);
        let mut read = vec![];
        while let Ok(frame) = nut.next_frame() {
            nut.read(&frame, &mut vec![0; frame.size]).unwrap();
            read.push([
                frame.stream as i64,
                (frame.time * 30000.0 / 1001.0).round() as i64,
                frame.size as i64,
            ]);
        }
        let mut listed: Vec<[i64; 3]> = (listing.lines().filter(|line| !line.starts_with('#')))
            .map(|line| [0, 2, 4].map(|column| line.split(',').nth(column).unwrap().trim().parse().unwrap()))
            .collect();
        read.sort_unstable();
        listed.sort_unstable();
        assert!(read.len() > 1000);
        assert!(read == listed);
    }
}
