//! Feature maps lie in panels: sixteen channels of every pixel, row by row.

use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, cast, cast_ref};

pub const CHANNELS: usize = 16;

/// A panel's channels at one pixel, or one number for each.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Channels(pub [__m256; 2]);

impl Channels {
    pub fn from_fn(value: impl FnMut(usize) -> f32) -> Self {
        cast(std::array::from_fn::<f32, CHANNELS, _>(value))
    }

    pub fn floats(&self) -> &[f32; CHANNELS] {
        cast_ref(self)
    }
}

/// For each panel, the `TAPS` weights of its channels' kernels.
pub fn kernels<const TAPS: usize>(weights: &[f32]) -> Vec<[Channels; TAPS]> {
    let panels = weights.chunks_exact(CHANNELS * TAPS);
    panels
        .map(|panel| std::array::from_fn(|tap| Channels::from_fn(|lane| panel[lane * TAPS + tap])))
        .collect()
}

/// The biases that a panel's sums start from, and the PReLU that they end in.
#[derive(Clone, Copy)]
pub struct Activation {
    pub biases: Channels,
    slopes: Channels,
}

impl Activation {
    pub fn of_panels(biases: &[f32], slopes: &[f32]) -> Vec<Self> {
        let panels = kernels(biases).into_iter().zip(kernels(slopes));
        panels.map(|([biases], [slopes])| Self { biases, slopes }).collect()
    }

    #[inline]
    #[target_feature(enable = "avx2,fma")]
    pub fn prelu(&self, half: usize, sums: __m256) -> __m256 {
        let zero = _mm256_setzero_ps();
        _mm256_fmadd_ps(_mm256_min_ps(sums, zero), self.slopes.0[half], _mm256_max_ps(sums, zero))
    }
}
