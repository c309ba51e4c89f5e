//! Hiding boxes of a picture.

use std::ops::Range;

use castlist_vision::{Eye, Film, Rect};

use super::plan::Masks;

/// All that is kept of a box is the mean colours of this many cells a side, so no filter can bring a face back.
const CELLS: f32 = 3.0;

/// `planes` is YUV 4:2:0, with the eyes where the film has them.
pub(super) fn hide(planes: &mut [u8], (width, height): (usize, usize), film: &Film, masks: &Masks) {
    let (luma, chroma) = planes.split_at_mut(width * height);
    let (blue, red) = chroma.split_at_mut(width * height / 4);
    for (samples, width) in [(luma, width), (blue, width / 2), (red, width / 2)] {
        let height = samples.len() / width;
        let region = |&(eye, rect): &(Eye, Rect)| Region::new(rect, film.share_of(eye), width, height);
        let lines = |region: Region| {
            region.rows.map(move |row| row * width + region.columns.start..row * width + region.columns.end)
        };
        let spared = masks.spared.iter().map(region).flat_map(lines);
        let spared = Vec::from_iter(spared.map(|line| (line.clone(), samples[line].to_vec())));
        masks.heads.iter().for_each(|head| region(head).blur(samples, width));
        for (line, original) in &spared {
            samples[line.clone()].copy_from_slice(original);
        }
        let uncovered = |(eye, face): &&(Eye, Rect)| {
            masks.spared.iter().any(|(own, rect)| own == eye && rect.overlap(*face) > 0.0)
        };
        masks
            .faces
            .iter()
            .filter(uncovered)
            .for_each(|face| Region { cells: [1, 1], ..region(face) }.blur(samples, width));
    }
}

/// The samples of a plane that a box touches.
struct Region {
    columns: Range<usize>,
    rows: Range<usize>,
    /// Across and down. A box that is partly outside the picture has fewer, not smaller ones.
    cells: [usize; 2],
}

impl Region {
    fn new(rect: Rect, eye: Rect, width: usize, height: usize) -> Self {
        let inside = rect.clipped();
        let range = |start: f32, length: f32, limit: usize| {
            let end = (((start + length) * limit as f32).ceil() as usize).min(limit);
            if length > 0.0 { ((start * limit as f32) as usize).min(end)..end } else { 0..0 }
        };
        let columns = range(eye.x + inside.x * eye.width, inside.width * eye.width, width);
        let rows = range(eye.y + inside.y * eye.height, inside.height * eye.height, height);
        let cells = |share: f32, samples: usize| ((CELLS * share).round() as usize).min(samples).max(1);
        let cells =
            [cells(inside.width / rect.width, columns.len()), cells(inside.height / rect.height, rows.len())];
        Self { columns, rows, cells }
    }

    /// Replaces the samples by a bilinear blend of their cells' means.
    fn blur(&self, samples: &mut [u8], stride: usize) {
        let ([across, down], (width, height)) = (self.cells, (self.columns.len(), self.rows.len()));
        if width == 0 || height == 0 {
            return;
        }
        let line = |row: usize| (self.rows.start + row) * stride + self.columns.start;
        let part =
            |cell: usize, cells: usize, length: usize| cell * length / cells..(cell + 1) * length / cells;
        let mean = |columns: Range<usize>, rows: Range<usize>| {
            let sum = |row| {
                samples[line(row)..][columns.clone()].iter().map(|&sample| u32::from(sample)).sum::<u32>()
                    as f32
            };
            rows.clone().map(sum).sum::<f32>() / (columns.len() * rows.len()) as f32
        };
        // The two cells whose centres a sample lies between, and its share of the way.
        let between = |at: usize, cells: usize, length: usize| {
            let place =
                ((at as f32 + 0.5) * cells as f32 / length as f32 - 0.5).clamp(0.0, cells as f32 - 1.0);
            (place as usize, place.ceil() as usize, place.fract())
        };
        let bands = Vec::from_iter((0..down).map(|band| {
            let means = Vec::from_iter(
                (0..across).map(|cell| mean(part(cell, across, width), part(band, down, height))),
            );
            let blend = |(left, right, share): (usize, usize, f32)| {
                means[left] + (means[right] - means[left]) * share
            };
            Vec::from_iter((0..width).map(|column| blend(between(column, across, width)).round() as u16))
        }));
        for row in 0..height {
            let (upper, lower, share) = between(row, down, height);
            let weight = (256.0 * share) as u16;
            for ((sample, upper), lower) in
                samples[line(row)..][..width].iter_mut().zip(&bands[upper]).zip(&bands[lower])
            {
                *sample = ((upper * (256 - weight) + lower * weight + 128) >> 8) as u8;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_box_anywhere_loses_its_detail_and_nothing_else_changes(
            x in -1.0_f32..1.5, y in -1.0_f32..1.5, width in 0.3_f32..2.0, height in 0.3_f32..2.0,
        ) {
            let (rect, right_eye) = (Rect { x, y, width, height }, Rect { x: 0.5, y: 0.0, width: 0.5, height: 1.0 });
            let chequered = |at: usize| 200 * ((at % 128 + at / 128) % 2) as u8;
            let mut plane = Vec::from_iter((0..128 * 64).map(chequered));
            Region::new(rect, right_eye, 128, 64).blur(&mut plane, 128);
            let (inside, grown) = (rect.clipped(), Rect::around(rect.centre(), width + 0.04, height + 0.04));
            for (at, &sample) in plane.iter().enumerate() {
                let (x, y) = (((at % 128) as f32 - 63.5) / 64.0, ((at / 128) as f32 + 0.5) / 64.0);
                if inside.width.min(inside.height) > 0.05 && inside.contains(x, y) {
                    prop_assert!(sample.abs_diff(100) < 15);
                } else if x < 0.0 || !grown.contains(x, y) {
                    prop_assert_eq!(sample, chequered(at));
                }
            }
        }
    }
}
