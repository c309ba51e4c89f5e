//! The hand-made descriptors of face crops that the stereo paper gives to MLAN as its views.
//!
//! The paper names them and their lengths only, so their layout here is a reconstruction.

use std::f32::consts::{PI, TAU};
use std::str::FromStr;

use castlist_graph::rows::normalise;
use castlist_graph::{Matrix, Rows};
use rayon::prelude::*;

use crate::{Error, Result};

const MOMENT_GRID: (usize, usize) = (14, 10);
/// Histograms are taken over the whole crop, its quarters and its sixteenths.
const PYRAMID: [usize; 3] = [1, 2, 4];
const DIRECTIONS: usize = 20;
/// The 58 patterns with at most two transitions, and one bin for the rest.
const PATTERNS: usize = 59;
const GABOR_SCALES: usize = 4;
const GABOR_ANGLES: usize = 8;
/// Filters are centred on a grid of this side, and pooled two by two.
const GABOR_GRID: usize = 8;
const MAX_PIXELS: usize = 160 * 160;

/// The shape of a row of pixels, stored line by line with a pixel's channels together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crop {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
}

impl Crop {
    pub const PAPER: Self = Self { height: 41, width: 31, channels: 1 };

    /// The crop of an array of this shape, if it can be one.
    pub fn from_shape(shape: &[usize]) -> Option<Self> {
        let (height, width, channels) = match *shape {
            [1271] => return Some(Self::PAPER),
            [height, width] => (height, width, 1),
            [height, width, channels @ 1..=4] => (height, width, channels),
            _ => return None,
        };
        (height.min(width) >= 8 && height.saturating_mul(width) <= MAX_PIXELS).then_some(Self {
            height,
            width,
            channels,
        })
    }

    pub(crate) fn check(self, columns: usize) -> Result<()> {
        let Self { height, width, channels } = self;
        match height * width * channels == columns {
            true => Ok(()),
            false => Err(Error::Input(format!(
                "rows of {columns} values are not crops of {height}x{width}x{channels}"
            ))),
        }
    }

    fn pixels(self) -> impl Iterator<Item = (usize, usize)> + Clone {
        (0..self.height).flat_map(move |y| (0..self.width).map(move |x| (y, x)))
    }

    /// Colour moments, GIST, HOG and LBP. Each joins the descriptors of all the given views.
    pub(crate) fn describe(self, views: &[Rows]) -> Vec<Matrix> {
        let bank = self.gabor_bank();
        let of_view = |&view: &Rows| {
            let mean = |row: usize, at: usize| {
                view.row(row)[at * self.channels..][..self.channels].iter().sum::<f32>()
                    / self.channels as f32
            };
            let grey = Matrix::from_fn(view.len(), self.height * self.width, mean);
            let grey = grey.view();
            [
                each(view, |row| self.moments(row)),
                gist(grey, &bank),
                each(grey, |row| self.hog(row)),
                each(grey, |row| self.lbp(row)),
            ]
        };
        let described: Vec<[Matrix; 4]> = views.iter().map(of_view).collect();
        let joined = |kind: usize| {
            let width = described[0][kind].width();
            Matrix::from_fn(views[0].len(), width * views.len(), |row, at| {
                described[at / width][kind].row(row)[at % width]
            })
        };
        (0..4).map(joined).collect()
    }

    /// The mean, deviation and skew of each channel in each cell, relative to the crop's own mean.
    fn moments(self, values: &[f32]) -> Vec<f32> {
        let (down, across) = (MOMENT_GRID.0.min(self.height), MOMENT_GRID.1.min(self.width));
        let mut cells = vec![Vec::new(); down * across * self.channels];
        for ((y, x), pixel) in self.pixels().zip(values.chunks_exact(self.channels)) {
            let cell = y * down / self.height * across + x * across / self.width;
            cells[cell * self.channels..].iter_mut().zip(pixel).for_each(|(cell, &value)| cell.push(value));
        }
        let brightness = values.iter().sum::<f32>() / values.len() as f32;
        let moments = |cell: &Vec<f32>| {
            let about = |centre: f32, power| {
                cell.iter().map(|value| (value - centre).powi(power)).sum::<f32>() / cell.len() as f32
            };
            let mean = about(0.0, 1);
            [mean - brightness, about(mean, 2).sqrt(), about(mean, 3).cbrt()]
        };
        cells.iter().flat_map(moments).collect()
    }

    /// Square roots of the histograms, over the pyramid, of each inner pixel's `(bin, weight)`.
    fn histograms(self, bins: usize, vote: impl Fn(usize) -> (usize, f32)) -> Vec<f32> {
        let mut levels = PYRAMID.map(|side| vec![0.0f32; side * side * bins]);
        let inner =
            |&(y, x): &(usize, usize)| (1..self.height - 1).contains(&y) && (1..self.width - 1).contains(&x);
        for (y, x) in self.pixels().filter(inner) {
            let (bin, weight) = vote(y * self.width + x);
            for (level, side) in levels.iter_mut().zip(PYRAMID) {
                level[(y * side / self.height * side + x * side / self.width) * bins + bin] += weight;
            }
        }
        let mut all: Vec<f32> = levels.concat().into_iter().map(f32::sqrt).collect();
        all.chunks_mut(bins).for_each(normalise);
        all
    }

    fn hog(self, grey: &[f32]) -> Vec<f32> {
        self.histograms(DIRECTIONS, |at| {
            let (down, across) = (grey[at + self.width] - grey[at - self.width], grey[at + 1] - grey[at - 1]);
            let turn = down.atan2(across) / TAU + 1.0;
            ((turn * DIRECTIONS as f32).round() as usize % DIRECTIONS, down.hypot(across))
        })
    }

    fn lbp(self, grey: &[f32]) -> Vec<f32> {
        self.histograms(PATTERNS, |at| {
            let (above, below) = (at - self.width, at + self.width);
            let ring = [above - 1, above, above + 1, at + 1, below + 1, below, below - 1, at - 1];
            let pattern = ring.iter().fold(0u8, |bits, &other| bits << 1 | u8::from(grey[other] >= grey[at]));
            (pattern_bin(pattern), 1.0)
        })
    }

    /// One row per filter: by scale, angle, place and then phase. Each has a mean of 0 and unit length.
    fn gabor_bank(self) -> Matrix {
        let mut bank = Matrix::zeros(
            GABOR_SCALES * GABOR_ANGLES * GABOR_GRID * GABOR_GRID * 2,
            self.height * self.width,
        );
        bank.par_iter_mut().enumerate().for_each(|(number, filter)| {
            let (phase, place) = (number % 2, number / 2 % GABOR_GRID.pow(2));
            let band = number / 2 / GABOR_GRID.pow(2);
            let wavelength =
                self.height.min(self.width) as f32 / 8.0 * 1.6f32.powi((band / GABOR_ANGLES) as i32);
            let (sine, cosine) = (PI * (band % GABOR_ANGLES) as f32 / GABOR_ANGLES as f32).sin_cos();
            let offset = |at: usize, cell: usize, side: usize| {
                (at as f32 + 0.5 - (cell as f32 + 0.5) * side as f32 / GABOR_GRID as f32) / wavelength
            };
            let parts = self.pixels().map(|(y, x)| {
                let (y, x) =
                    (offset(y, place / GABOR_GRID, self.height), offset(x, place % GABOR_GRID, self.width));
                let (away, along) = (2.0 * (x * x + y * y), x * cosine + y * sine);
                if away < 12.0 {
                    ((-away).exp(), (TAU * along - phase as f32 * PI / 2.0).cos())
                } else {
                    (0.0, 0.0)
                }
            });
            let parts: Vec<(f32, f32)> = parts.collect();
            let mean = parts.iter().map(|(window, wave)| window * wave).sum::<f32>()
                / parts.iter().map(|part| part.0).sum::<f32>();
            filter.iter_mut().zip(parts).for_each(|(cell, (window, wave))| *cell = window * (wave - mean));
            normalise(filter);
        });
        bank
    }
}

/// A uniform pattern is a run of ones, known by its length and where it starts.
fn pattern_bin(pattern: u8) -> usize {
    let starts = pattern & !pattern.rotate_left(1);
    match (starts.count_ones(), pattern.count_ones() as usize) {
        (0, ones) => 56 + ones / 8,
        (1, ones) => (ones - 1) * 8 + starts.trailing_zeros() as usize,
        _ => PATTERNS - 1,
    }
}

fn each(rows: Rows, describe: impl Fn(&[f32]) -> Vec<f32> + Sync) -> Matrix {
    let mut described = Matrix::zeros(rows.len(), describe(rows.row(0)).len());
    described
        .par_iter_mut()
        .zip(rows.par_iter())
        .for_each(|(target, row)| target.copy_from_slice(&describe(row)));
    described
}

/// The Gabor energy of each scale and angle, on a grid of 4 by 4.
fn gist(grey: Rows, bank: &Matrix) -> Matrix {
    const BLOCK: usize = 512;
    let side = GABOR_GRID / 2;
    let mut gist = Matrix::zeros(grey.len(), GABOR_SCALES * GABOR_ANGLES * side * side);
    for start in (0..grey.len()).step_by(BLOCK) {
        let block = grey.slice(start..grey.len().min(start + BLOCK));
        let responses = bank.view().as_faer() * block.as_faer().transpose();
        for row in 0..block.len() {
            for (number, [even, odd]) in responses.col_as_slice(row).as_chunks().0.iter().enumerate() {
                // Halving the line also carries the filter's scale and angle, as the grid's side is even.
                gist.row_mut(start + row)[number / GABOR_GRID / 2 * side + number % GABOR_GRID / 2] +=
                    even.hypot(*odd);
            }
        }
    }
    gist
}

impl FromStr for Crop {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let shape: Option<Vec<usize>> = text.split(['x', 'X']).map(|side| side.trim().parse().ok()).collect();
        shape.and_then(|shape| Self::from_shape(&shape)).ok_or_else(|| {
            Error::Input(format!(
                "a crop is HEIGHTxWIDTH[xCHANNELS], from 8x8 to {MAX_PIXELS} pixels, not {text:?}"
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn describe(shade: impl Fn(usize, usize) -> f32) -> Vec<Matrix> {
        Crop::PAPER.describe(&[Matrix::from_fn(1, 1271, |_, at| shade(at / 31, at % 31)).view()])
    }

    fn peak(values: impl Iterator<Item = f32>) -> usize {
        values.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0
    }

    #[test]
    fn lengths_are_the_papers_and_brightness_changes_nothing() {
        let shade = |y: usize, x: usize| ((y * 7 + x * x) % 23) as f32;
        let (dark, bright) = (describe(shade), describe(|y, x| shade(y, x) + 64.0));
        assert_eq!(dark.iter().map(Matrix::width).collect::<Vec<_>>(), [420, 512, 420, 1239]);
        for (dark, bright) in dark.iter().zip(&bright) {
            assert!(dark.values().iter().zip(bright.values()).all(|(a, b)| (a - b).abs() < 0.2));
        }
    }

    #[test]
    fn gradients_and_stripes_land_in_their_own_direction() {
        assert_eq!(peak(describe(|y, _| y as f32)[2].values()[..DIRECTIONS].iter().copied()), DIRECTIONS / 4);
        let stripes = describe(|y, _| (TAU * y as f32 / 6.2).sin());
        let energies = stripes[1].values().chunks(16).map(|cells| cells.iter().sum());
        assert_eq!(peak(energies), GABOR_ANGLES + GABOR_ANGLES / 2);
    }

    #[test]
    fn each_uniform_pattern_has_a_bin_of_its_own() {
        let uniform = (0..=255u8).filter(|bits| (bits ^ bits.rotate_left(1)).count_ones() <= 2);
        assert_eq!(uniform.map(pattern_bin).collect::<BTreeSet<_>>(), (0..58).collect());
    }
}
