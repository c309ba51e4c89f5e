//! Colour histograms that change little with the light.

use std::sync::LazyLock;

use crate::vector::unit;

/// Bins of log luma, and of each of the two chromaticities.
const LUMA_BINS: usize = 5;
const CHROMA_BINS: usize = 6;
const BINS: usize = LUMA_BINS * CHROMA_BINS * CHROMA_BINS;
/// Added to luma, in grey levels, before its logarithm and before dividing chroma by it: darker tones are noise.
const LUMA_FLOOR: f32 = 20.0;
const CHROMA_FLOOR: f32 = 55.0;
/// The chromaticity that lies halfway to the outermost bin. Most clothes are nearly grey.
const MIDDLE_CHROMATICITY: f32 = 0.17;

/// A colour's shares of the eight bins round it, so that a small change of colour is a small change of histogram.
#[derive(Clone, Copy)]
pub struct Colour([(u8, f32); 8]);

impl Colour {
    /// From limited-range luma, Cb and Cr.
    pub fn new([luma, cb, cr]: [u8; 3]) -> Self {
        static LOG_LUMA: LazyLock<[f32; 256]> = LazyLock::new(|| {
            let log = |level: f32| (level.clamp(0.0, 219.0) / LUMA_FLOOR).ln_1p();
            std::array::from_fn(|luma| log(luma as f32 - 16.0) / log(219.0))
        });
        let chroma = |value: u8| {
            let ratio = (f32::from(value) - 128.0) / (f32::from(luma.saturating_sub(16)) + CHROMA_FLOOR);
            0.5 + 0.5 * ratio / (ratio.abs() + MIDDLE_CHROMATICITY)
        };
        let axes =
            [(LOG_LUMA[usize::from(luma)], LUMA_BINS), (chroma(cb), CHROMA_BINS), (chroma(cr), CHROMA_BINS)];
        let [l, b, r] = axes.map(|(share, bins)| {
            let place = share * (bins - 1) as f32;
            let below = (place as usize).min(bins - 2);
            [(below, 1.0 - (place - below as f32)), (below + 1, place - below as f32)]
        });
        Self(std::array::from_fn(|corner| {
            let (l, b, r) = (l[corner >> 2], b[corner >> 1 & 1], r[corner & 1]);
            (((l.0 * CHROMA_BINS + b.0) * CHROMA_BINS + r.0) as u8, l.1 * b.1 * r.1)
        }))
    }
}

/// Shares that sum to 1, or all 0.
#[derive(Clone)]
pub struct Histogram([f32; BINS]);

impl Histogram {
    pub fn of(pixels: impl Iterator<Item = (Colour, f32)>) -> Self {
        let mut bins = [0.0; BINS];
        for (colour, weight) in pixels {
            colour.0.iter().for_each(|&(bin, share)| bins[usize::from(bin)] += weight * share);
        }
        let total = bins.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        Self(bins.map(|bin| bin / total))
    }

    /// For each bin, the probability that a pixel in it is of this histogram and not of `other`, at even odds.
    pub fn against(&self, other: &Self) -> impl Fn(Colour) -> f32 + use<> {
        let chances: [f32; BINS] =
            std::array::from_fn(|bin| self.0[bin] / (self.0[bin] + other.0[bin]).max(f32::MIN_POSITIVE));
        move |colour| colour.0.iter().map(|&(bin, share)| share * chances[usize::from(bin)]).sum()
    }

    /// The square roots, so that the cosine of two is their Bhattacharyya coefficient.
    pub fn vector(&self) -> Vec<f32> {
        unit(self.0.iter().map(|share| share.max(0.0).sqrt()).collect())
    }
}
