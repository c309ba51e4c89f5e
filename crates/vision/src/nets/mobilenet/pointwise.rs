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
