//! A 3x3 convolution of each channel by itself.

use std::arch::x86_64::*;

use bytemuck::Zeroable;

use super::maps::{Activation, Channels, kernels};
use crate::nets::EMBEDDER_SIDE;

pub struct Depthwise {
    kernels: Vec<[Channels; 9]>,
    activations: Vec<Activation>,
    pub stride: usize,
    /// The row above the first and below the last.
    zeros: Vec<Channels>,
}

impl Depthwise {
    pub fn new(weights: &[f32], activations: Vec<Activation>, stride: usize) -> Self {
        Self {
            kernels: kernels(weights),
            activations,
            stride,
            zeros: vec![Channels::zeroed(); EMBEDDER_SIDE],
        }
    }

    pub fn panels(&self) -> usize {
        self.kernels.len()
    }

    /// Appends the output for one panel to `maps`.
    #[target_feature(enable = "avx2,fma")]
    pub fn apply(&self, index: usize, panel: &[Channels], side: usize, maps: &mut Vec<Channels>) {
        let activation = &self.activations[index];
        let row = |y: usize| &(if y < side { &panel[y * side..] } else { &self.zeros })[..side];
        for y in (0..side).step_by(self.stride) {
            let (rows, start) = ([row(y.wrapping_sub(1)), row(y), row(y + 1)], maps.len());
            maps.resize(start + side / self.stride, Channels::zeroed());
            // The weights of half a panel fit the registers.
            for half in 0..2 {
                let taps: [__m256; 9] = std::array::from_fn(|tap| self.kernels[index][tap].0[half]);
                for (output, x) in maps[start..].iter_mut().zip((0..).step_by(self.stride)) {
                    let mut sums = [activation.biases.0[half], _mm256_setzero_ps(), _mm256_setzero_ps()];
                    for (shift, sum) in sums.iter_mut().enumerate() {
                        let x = usize::wrapping_sub(x + shift, 1);
                        if x < side {
                            for (line, row) in rows.iter().enumerate() {
                                *sum = _mm256_fmadd_ps(row[x].0[half], taps[3 * line + shift], *sum);
                            }
                        }
                    }
                    let sum = _mm256_add_ps(_mm256_add_ps(sums[0], sums[1]), sums[2]);
                    output.0[half] = activation.prelu(half, sum);
                }
            }
        }
    }
}
