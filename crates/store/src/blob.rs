//! The byte layout of the file's blobs. It is spelled out so that no change to a struct can alter it.

use std::path::{Path, PathBuf};

use castlist_vision::{Eye, Rect, Sighting};

use crate::TrackFace;

fn pack(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn records<const WORDS: usize>(bytes: &[u8]) -> impl Iterator<Item = [u32; WORDS]> {
    bytes.as_chunks::<4>().0.as_chunks::<WORDS>().0.iter().map(|record| record.map(u32::from_le_bytes))
}

fn rect_words(rect: Rect) -> [u32; 4] {
    [rect.x, rect.y, rect.width, rect.height].map(f32::to_bits)
}

fn rect(words: [u32; 4]) -> Rect {
    let [x, y, width, height] = words.map(f32::from_bits);
    Rect { x, y, width, height }
}

pub fn from_sightings(sightings: &[Sighting]) -> Vec<u8> {
    pack(sightings.iter().flat_map(|sighting| {
        let [x, y, width, height] = rect_words(sighting.rect);
        [sighting.frame, x, y, width, height, u32::from(sighting.eye == Eye::Right)]
    }))
}

pub fn sightings(bytes: &[u8]) -> impl Iterator<Item = Sighting> {
    records::<6>(bytes).map(|[frame, corners @ .., right]| Sighting {
        frame,
        rect: rect(corners),
        eye: if right == 0 { Eye::Left } else { Eye::Right },
    })
}

pub fn from_faces(faces: impl Iterator<Item = TrackFace>) -> Vec<u8> {
    pack(faces.flat_map(|face| {
        let [x, y, width, height] = rect_words(face.rect);
        let eyes = u32::from(face.eyes[0]) | u32::from(face.eyes[1]) << 1;
        [face.frame, x, y, width, height, face.quality.to_bits(), eyes]
    }))
}

pub fn faces(bytes: &[u8]) -> impl Iterator<Item = TrackFace> {
    records::<7>(bytes).zip(0..).map(|([frame, corners @ .., quality, eyes], slot)| TrackFace {
        frame,
        rect: rect(corners),
        quality: f32::from_bits(quality),
        eyes: [eyes & 1 != 0, eyes & 2 != 0],
        slot,
    })
}

pub fn from_floats<'a>(values: impl IntoIterator<Item = &'a f32>) -> Vec<u8> {
    pack(values.into_iter().map(|value| value.to_bits()))
}

pub fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word))
}

pub fn from_frames(frames: &[u32]) -> Vec<u8> {
    pack(frames.iter().copied())
}

pub fn frames(bytes: &[u8]) -> impl Iterator<Item = u32> {
    records(bytes).map(|[frame]| frame)
}

pub fn spans(bytes: &[u8]) -> impl Iterator<Item = [u32; 2]> {
    records(bytes)
}

pub fn from_times(times: &[f64]) -> Vec<u8> {
    times.iter().flat_map(|time| time.to_le_bytes()).collect()
}

pub fn times(bytes: &[u8]) -> impl Iterator<Item = f64> {
    bytes.as_chunks().0.iter().map(|&word| f64::from_le_bytes(word))
}

pub fn from_path(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

#[cfg(unix)]
pub fn path(bytes: Vec<u8>) -> PathBuf {
    <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into()
}

#[cfg(not(unix))]
pub fn path(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}
