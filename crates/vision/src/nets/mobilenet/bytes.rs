//! Feature maps rounded to bytes, each block of each pixel to its own scale, so nothing is calibrated on faces.
//!
//! The instruction that multiplies bytes has sums of 16 bits: one for the even pairs of a block's channels, and
//! one for the odd pairs. Values and weights are scaled until their lengths over either half keep it from wrapping.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::maps::{CHANNELS, Channels};

/// The channels of a block, unless a layer has fewer.
pub const BLOCK: usize = 64;
/// The greatest length of half a block before rounding: `(178 + √32 / 2)² < 2^15`.
pub const LONGEST: f32 = 178.0;
/// The pixels whose sums fit the registers.
pub const TILE: usize = 4;
/// What is added to each value to make it unsigned.
pub const OFFSET: u8 = 128;

/// One block of a tile's pixels.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct ByteBlock {
    /// Four channels to a word.
    pub words: [[i32; BLOCK / 4]; TILE],
    pub steps: [f32; TILE],
}

#[derive(Default)]
pub struct ByteMaps {
    /// Tile by tile.
    pub blocks: Vec<ByteBlock>,
    pub tiles: usize,
}

impl ByteMaps {
    #[target_feature(enable = "avx2,fma")]
    pub fn round(&mut self, maps: &[Channels], pixels: usize) {
        let depth = (maps.len() / pixels * CHANNELS).div_ceil(BLOCK);
        self.tiles = pixels.div_ceil(TILE);
        self.blocks.resize(self.tiles * depth, bytemuck::Zeroable::zeroed());
        for (block, panels) in maps.chunks(BLOCK / CHANNELS * pixels).enumerate() {
            for pixel in 0..pixels {
                let mut values = [[_mm256_setzero_ps(); 2]; BLOCK / CHANNELS];
                for (panel, values) in values.iter_mut().enumerate() {
                    if let Some(channels) = panels.get(panel * pixels + pixel) {
                        *values = channels.0;
                    }
                }
                let to = &mut self.blocks[pixel / TILE * depth + block];
                (to.words[pixel % TILE], to.steps[pixel % TILE]) = rounded(cast(values));
            }
        }
    }
}

/// A block as words, and their step.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn rounded(values: [__m256; BLOCK / 8]) -> ([i32; BLOCK / 4], f32) {
    let (mut sums, mut largest) = (_mm256_setzero_ps(), _mm256_set1_ps(1e-30));
    for values in values {
        let squares = _mm256_mul_ps(values, values);
        (sums, largest) = (_mm256_add_ps(sums, squares), _mm256_max_ps(largest, squares));
    }
    let sums = _mm256_add_ps(sums, _mm256_permute_ps::<0b10_11_00_01>(sums));
    let halves = _mm_add_ps(_mm256_castps256_ps128(sums), _mm256_extractf128_ps::<1>(sums));
    let largest = _mm_max_ps(_mm256_castps256_ps128(largest), _mm256_extractf128_ps::<1>(largest));
    let squared_steps = _mm_max_ps(
        _mm_mul_ps(halves, _mm_set1_ps(LONGEST.powi(-2))),
        _mm_mul_ps(largest, _mm_set1_ps(127f32.powi(-2))),
    );
    let squared_steps = _mm_max_ps(squared_steps, _mm_movehl_ps(squared_steps, squared_steps));
    let step = _mm_cvtss_f32(_mm_max_ss(squared_steps, _mm_movehdup_ps(squared_steps))).sqrt();
    let mut words = [_mm256_setzero_si256(); 2];
    for (words, values) in words.iter_mut().zip(values.as_chunks::<4>().0) {
        let whole = |at: usize| _mm256_cvtps_epi32(_mm256_mul_ps(values[at], _mm256_set1_ps(step.recip())));
        let bytes = _mm256_packs_epi16(
            _mm256_packs_epi32(whole(0), whole(1)),
            _mm256_packs_epi32(whole(2), whole(3)),
        );
        // Packing goes by halves of a register.
        let bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        *words = _mm256_add_epi8(bytes, _mm256_set1_epi8(OFFSET as i8));
    }
    (cast(words), step)
}
