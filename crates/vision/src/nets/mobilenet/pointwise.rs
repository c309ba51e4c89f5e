//! A 1x1 convolution as a product of bytes.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::bytes::{BLOCK, ByteMaps, LONGEST, OFFSET, TILE};
use super::maps::{Activation, CHANNELS, Channels};

/// The greatest sum of two weights' sizes before rounding. Their products with bytes then do not saturate.
const LARGEST_PAIR: f32 = 127.0;

/// For each channel of a panel, four weights, or two sums of 16 bits.
type Words = [__m256i; 2];

struct WeightBlock {
    /// What the sums start from, which takes out the values' offset.
    start: Words,
    words: Vec<Words>,
}

struct Panel {
    blocks: Vec<WeightBlock>,
    steps: Channels,
}

pub struct Pointwise {
    panels: Vec<Panel>,
    activations: Vec<Activation>,
}

impl Pointwise {
    #[target_feature(enable = "avx2,fma")]
    pub fn new(weights: &[f32], activations: Vec<Activation>) -> Self {
        let inputs = weights.len() / activations.len() / CHANNELS;
        let panels = weights.chunks(CHANNELS * inputs).map(|weights| {
            let kernel = |lane: usize| &weights[lane * inputs..][..inputs];
            let steps = Channels::from_fn(|lane| step_of(kernel(lane)));
            let blocks = (0..inputs).step_by(BLOCK).map(|first| {
                let mut start = [[0i16; 2]; CHANNELS];
                let mut words = vec![[[0i8; 4]; CHANNELS]; inputs.min(BLOCK) / 4];
                for (lane, step) in steps.floats().iter().enumerate() {
                    for (words, weights) in words.iter_mut().zip(kernel(lane)[first..].as_chunks::<4>().0) {
                        words[lane] = weights.map(|weight| (weight / step).round_ties_even() as i8);
                        for (start, &[a, b]) in start[lane].iter_mut().zip(words[lane].as_chunks().0) {
                            *start = start.wrapping_sub(i16::from(OFFSET) * (i16::from(a) + i16::from(b)));
                        }
                    }
                }
                WeightBlock { start: cast(start), words: words.into_iter().map(cast).collect() }
            });
            Panel { blocks: blocks.collect(), steps }
        });
        Self { panels: panels.collect(), activations }
    }

    /// Fills `panel` with its output, in whole tiles.
    #[target_feature(enable = "avx2,fma")]
    pub fn apply(&self, index: usize, bytes: &ByteMaps, panel: &mut Vec<Channels>) {
        let (Panel { blocks, steps }, activation) = (&self.panels[index], &self.activations[index]);
        panel.clear();
        for tile in bytes.blocks.chunks_exact(blocks.len()) {
            let mut totals = [[_mm256_setzero_ps(); 2]; TILE];
            for (values, weights) in tile.iter().zip(blocks) {
                let mut sums = [weights.start; TILE];
                for (at, weights) in weights.words.iter().take(BLOCK / 4).enumerate() {
                    for (sums, words) in sums.iter_mut().zip(&values.words) {
                        let word = _mm256_set1_epi32(words[at]);
                        for (sum, &weights) in sums.iter_mut().zip(weights) {
                            *sum = _mm256_add_epi16(*sum, _mm256_maddubs_epi16(word, weights));
                        }
                    }
                }
                for ((totals, sums), step) in totals.iter_mut().zip(sums).zip(values.steps) {
                    for (total, sum) in totals.iter_mut().zip(sums) {
                        let sum = _mm256_cvtepi32_ps(_mm256_madd_epi16(sum, _mm256_set1_epi16(1)));
                        *total = _mm256_fmadd_ps(sum, _mm256_set1_ps(step), *total);
                    }
                }
                // The totals belong in memory: the registers are for the sums.
                std::hint::black_box(&mut totals);
            }
            for totals in totals {
                let half = |half: usize| {
                    activation
                        .prelu(half, _mm256_fmadd_ps(totals[half], steps.0[half], activation.biases.0[half]))
                };
                panel.push(Channels([half(0), half(1)]));
            }
        }
    }
}

/// The least step to which one output channel's weights can be rounded.
#[inline]
fn step_of(kernel: &[f32]) -> f32 {
    let blocks = kernel.chunks(BLOCK).map(|block| {
        let (mut squares, mut largest) = ([0.0; 2], 0f32);
        for pairs in block.as_chunks::<2>().0.as_chunks::<2>().0 {
            for (sum, [a, b]) in squares.iter_mut().zip(pairs) {
                (*sum, largest) = (*sum + a * a + b * b, largest.max(a.abs() + b.abs()));
            }
        }
        (f32::max(squares[0], squares[1]).sqrt() / LONGEST).max(largest / LARGEST_PAIR)
    });
    blocks.fold(1e-30, f32::max)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::vector::dot;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        /// Each pixel is a multiple of one kernel, which makes the sums as large as they can be.
        #[test]
        fn products_of_bytes_neither_wrap_nor_saturate(
            inputs in prop::sample::select(vec![32, 64, 256]),
            values in prop::collection::vec(-1.0f32..1.0, 256 * CHANNELS),
            peakedness in prop::sample::select(vec![0, 1, 3, 41]),
        ) {
            if !super::super::has_instructions() {
                return Ok(());
            }
            let weights = Vec::from_iter(values[..inputs * CHANNELS].iter().map(|value| value.powi(peakedness)));
            let kernels = Vec::from_iter(weights.chunks(inputs));
            let factors = [1.0, -1.0, 1e4, -1e-4, 0.0, 3.0, -7.0];
            let maps = Vec::from_iter((0..inputs).step_by(CHANNELS).flat_map(|first| {
                factors.iter().zip(&kernels).map(move |(factor, kernel)| Channels::from_fn(|lane| factor * kernel[first + lane]))
            }));
            let (mut bytes, mut panel) = (ByteMaps::default(), vec![]);
            // SAFETY: the instructions were found.
            unsafe {
                bytes.round(&maps, factors.len());
                Pointwise::new(&weights, Activation::of_panels(&[0.0; CHANNELS], &[0.5; CHANNELS])).apply(0, &bytes, &mut panel);
            }
            for ((factor, pixel), outputs) in factors.iter().zip(&kernels).zip(&panel) {
                for (kernel, output) in kernels.iter().zip(outputs.floats()) {
                    let (sum, largest) = (factor * dot(pixel, kernel), (dot(pixel, pixel) * dot(kernel, kernel)).sqrt());
                    prop_assert!((output - sum.max(0.5 * sum)).abs() <= 0.03 * factor.abs() * largest + 1e-12, "{output} for {sum}");
                }
            }
        }
    }
}
