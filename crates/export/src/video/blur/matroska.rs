//! Raw frames as a Matroska stream, since raw video alone has no timestamps.

use std::io::{self, Write};

use castlist_vision::Rate;

const EBML: u32 = 0x1A45_DFA3;
const DOC_TYPE: u32 = 0x4282;
const SEGMENT: u32 = 0x1853_8067;
const INFO: u32 = 0x1549_A966;
const TIMESTAMP_SCALE: u32 = 0x2A_D7B1;
const TRACKS: u32 = 0x1654_AE6B;
const TRACK_ENTRY: u32 = 0xAE;
const TRACK_NUMBER: u32 = 0xD7;
const TRACK_TYPE: u32 = 0x83;
const CODEC_ID: u32 = 0x86;
const DEFAULT_DURATION: u32 = 0x23_E383;
const VIDEO: u32 = 0xE0;
const PIXEL_WIDTH: u32 = 0xB0;
const PIXEL_HEIGHT: u32 = 0xBA;
const UNCOMPRESSED_FOURCC: u32 = 0x2E_B524;
const CLUSTER: u32 = 0x1F43_B675;
const TIMESTAMP: u32 = 0xE7;
const SIMPLE_BLOCK: u32 = 0xA3;
const UNKNOWN_SIZE: u64 = (1 << 56) - 1;

/// An element's id, and its size in eight bytes.
fn head(id: u32, size: u64) -> Vec<u8> {
    [&id.to_be_bytes()[id.leading_zeros() as usize / 8..], &((1 << 56) | size).to_be_bytes()].concat()
}

fn element(id: u32, body: &[u8]) -> Vec<u8> {
    [&head(id, body.len() as u64)[..], body].concat()
}

fn number(id: u32, value: u64) -> Vec<u8> {
    element(id, &value.to_be_bytes())
}

pub(super) struct Matroska<W>(W);

impl<W: Write> Matroska<W> {
    /// One track of YUV 4:2:0, timed in microseconds.
    pub fn new(mut out: W, (width, height): (usize, usize), rate: Rate) -> io::Result<Self> {
        let video = [
            number(PIXEL_WIDTH, width as u64),
            number(PIXEL_HEIGHT, height as u64),
            element(UNCOMPRESSED_FOURCC, b"I420"),
        ];
        let track = [
            number(TRACK_NUMBER, 1),
            number(TRACK_TYPE, 1),
            element(CODEC_ID, b"V_UNCOMPRESSED"),
            number(DEFAULT_DURATION, (1e9 / rate.per_second()).round() as u64),
            element(VIDEO, &video.concat()),
        ];
        let start = [
            element(EBML, &element(DOC_TYPE, b"matroska")),
            head(SEGMENT, UNKNOWN_SIZE),
            element(INFO, &number(TIMESTAMP_SCALE, 1000)),
            element(TRACKS, &element(TRACK_ENTRY, &track.concat())),
        ];
        out.write_all(&start.concat()).map(|()| Self(out))
    }

    pub fn frame(&mut self, time: f64, planes: &[u8]) -> io::Result<()> {
        // Track 1, no time from the cluster's, a key frame.
        let block = [0x81_u8, 0, 0, 0x80];
        let timestamp = number(TIMESTAMP, (time * 1e6).round() as u64);
        let inner =
            [timestamp, head(SIMPLE_BLOCK, (block.len() + planes.len()) as u64), block.to_vec()].concat();
        self.0.write_all(&[head(CLUSTER, (inner.len() + planes.len()) as u64), inner].concat())?;
        self.0.write_all(planes)
    }
}
