//! The first convolution: 3x3, over red, green and blue.

use std::arch::x86_64::*;

use super::maps::{Activation, Channels, kernels};

/// The pixels whose sums fit the registers.
const AT_ONCE: usize = 4;

pub struct Stem {
    kernels: Vec<[Channels; 27]>,
    activations: Vec<Activation>,
    centre: f32,
    scale: f32,
}

impl Stem {
    pub fn new(weights: &[f32], activations: Vec<Activation>, centre: f32, scale: f32) -> Self {
        Self { kernels: kernels(weights), activations, centre, scale }
    }

    /// The planes, centred and scaled, each in a border of zeros.
    pub fn padded(&self, planes: &[f32], side: usize) -> Vec<f32> {
        let mut padded = vec![0.0; 3 * (side + 2) * (side + 2)];
        for (index, row) in planes.chunks_exact(side).enumerate() {
            let start = (index + 1 + index / side * 2) * (side + 2) + 1;
            padded[start..]
                .iter_mut()
                .zip(row)
                .for_each(|(to, value)| *to = (value - self.centre) * self.scale);
        }
        padded
    }

    #[target_feature(enable = "avx2,fma")]
    pub fn apply(&self, index: usize, padded: &[f32], side: usize, panel: &mut Vec<Channels>) {
        assert!(side.is_multiple_of(AT_ONCE));
        let (activation, pitch) = (&self.activations[index], side + 2);
        panel.clear();
        for y in 0..side {
            for x in (0..side).step_by(AT_ONCE) {
                let mut sums = [activation.biases.0; AT_ONCE];
                for (row, taps) in self.kernels[index].as_chunks::<3>().0.iter().enumerate() {
                    let values = &padded[(row / 3 * pitch + y + row % 3) * pitch + x..][..AT_ONCE + 2];
                    for (shift, tap) in taps.iter().enumerate() {
                        for (sums, &value) in sums.iter_mut().zip(&values[shift..]) {
                            let value = _mm256_set1_ps(value);
                            *sums = [
                                _mm256_fmadd_ps(value, tap.0[0], sums[0]),
                                _mm256_fmadd_ps(value, tap.0[1], sums[1]),
                            ];
                        }
                    }
                }
                for [low, high] in sums {
                    panel.push(Channels([activation.prelu(0, low), activation.prelu(1, high)]));
                }
            }
        }
    }
}
