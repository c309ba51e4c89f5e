//! Scores of rows rounded to seven bits, with the AVX2 instruction that multiplies 32 bytes at once.
//!
//! Its sums have 16 bits and wrap round. So rows are scaled until no product over a block of columns can be larger.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::packing::{ByteKernel, GROUP, HEIGHT, Packed, Rounded, RoundedQueries, Word};
use crate::rows::dot;

/// The columns of a block, and its greatest length before rounding: `(175 + √128 / 2)² < 2^15`.
const BLOCK: usize = 128;
const LONGEST: f32 = 175.0;
/// Two products of this and a byte do not saturate.
const LARGEST: f32 = 63.0;
/// The queries whose sums fit the registers.
const AT_ONCE: usize = 4;

pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<&'static dyn ByteKernel> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(&Self(()))
    }
}

/// A word has two columns, twice over. A line has them for all rows of a group.
impl ByteKernel for Avx2 {
    fn sizes(&self, width: usize) -> (usize, usize) {
        (width.div_ceil(2), width.div_ceil(2))
    }

    fn round(&self, row: &[f32], words: &mut [Word]) -> Rounded {
        // SAFETY: `detect` found the instructions.
        unsafe { round(row, words) }
    }

    fn store(&self, words: &[Word], slot: usize, group: &mut [Packed]) {
        for (word, line) in words.iter().zip(group) {
            line.0.as_chunks_mut().0[slot] = [word[0] as u8 ^ 128, word[1] as u8 ^ 128];
        }
    }

    fn score(
        &self,
        queries: &RoundedQueries,
        lines: &[Packed],
        steps: &[f32],
        biases: &[f32],
        tile: &mut [f32],
    ) {
        // SAFETY: `detect` found the instructions.
        unsafe { score(queries, lines, steps, biases, tile) }
    }

    fn reaching(&self, scores: &[f32], floor: f32, positions: &mut Vec<u32>) {
        // SAFETY: `detect` found the instructions.
        unsafe { reaching(scores, floor, positions) }
    }
}

#[target_feature(enable = "avx2,fma")]
fn round(row: &[f32], words: &mut [Word]) -> Rounded {
    // The bits of floats without their sign are in the order of their size.
    let largest = f32::from_bits(row.iter().map(|value| value.abs().to_bits()).fold(0, u32::max));
    let longest = row.chunks(BLOCK).map(|block| dot(block, block)).fold(0.0, f32::max).sqrt();
    let step = (largest / LARGEST).max(longest / LONGEST).max(1e-30);
    let (mut errors, mut sums) = (_mm256_setzero_ps(), _mm256_setzero_si256());
    let mut round_eight = |values: [f32; 8]| -> [Word; 4] {
        let wholes = _mm256_cvtps_epi32(_mm256_mul_ps(cast(values), _mm256_set1_ps(step.recip())));
        let lost = _mm256_fnmadd_ps(_mm256_cvtepi32_ps(wholes), _mm256_set1_ps(step), cast(values));
        (errors, sums) = (_mm256_add_ps(errors, _mm256_mul_ps(lost, lost)), _mm256_add_epi32(sums, wholes));
        let shorts = _mm_packs_epi32(_mm256_castsi256_si128(wholes), _mm256_extracti128_si256::<1>(wholes));
        cast(_mm_shuffle_epi8(shorts, _mm_setr_epi8(0, 2, 0, 2, 4, 6, 4, 6, 8, 10, 8, 10, 12, 14, 12, 14)))
    };
    let (eights, rest) = row.as_chunks::<8>();
    let (whole, last) = words.split_at_mut(4 * eights.len());
    for (words, &values) in whole.as_chunks_mut().0.iter_mut().zip(eights) {
        *words = round_eight(values);
    }
    if !rest.is_empty() {
        let words = round_eight(std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0.0)));
        last.copy_from_slice(&words[..last.len()]);
    }
    let (errors, sums): ([f32; 8], [i32; 8]) = (cast(errors), cast(sums));
    Rounded { step, sum: sums.iter().sum(), error: errors.iter().sum::<f32>().sqrt() }
}

#[target_feature(enable = "avx2,fma")]
fn score(queries: &RoundedQueries, lines: &[Packed], steps: &[f32], biases: &[f32], tile: &mut [f32]) {
    let (depth, count) = (queries.words[0].len(), steps.len());
    assert!(queries.words.iter().all(|words| words.len() == depth));
    assert!(count.is_multiple_of(GROUP) && biases.len() == count && tile.len() >= HEIGHT * count);
    assert_eq!(lines.len(), count / GROUP * depth);
    for start in (0..depth).step_by(BLOCK / 2) {
        let block = start..depth.min(start + BLOCK / 2);
        // Starting from these takes out the rows' offset of 128. A row of one block has its sum at hand.
        let offsets: [i16; HEIGHT] = std::array::from_fn(|query| {
            let pairs = queries.words[query][block.clone()].iter().map(|word| i32::from(word[0] + word[1]));
            (-128 * if block.len() == depth { queries.rounded[query].sum } else { pairs.sum() }) as i16
        });
        for (group, lines) in lines.chunks_exact(depth).enumerate() {
            for first in (0..queries.count.min(HEIGHT)).step_by(AT_ONCE) {
                let mut sums = [[_mm256_setzero_si256(); 2]; AT_ONCE];
                for (sums, &offset) in sums.iter_mut().zip(&offsets[first..]) {
                    *sums = [_mm256_set1_epi16(offset); 2];
                }
                // SAFETY: the assertions above bound every offset, and a line is 64 aligned bytes.
                unsafe {
                    for at in block.clone() {
                        let line = lines.as_ptr().add(at).cast::<__m256i>();
                        let (low, high) = (_mm256_load_si256(line), _mm256_load_si256(line.add(1)));
                        for (query, sums) in sums.iter_mut().enumerate() {
                            let word = queries.words[first + query].as_ptr().add(at).cast::<i32>();
                            let word = _mm256_set1_epi32(word.read_unaligned());
                            sums[0] = _mm256_add_epi16(sums[0], _mm256_maddubs_epi16(low, word));
                            sums[1] = _mm256_add_epi16(sums[1], _mm256_maddubs_epi16(high, word));
                        }
                    }
                    for (query, sums) in (first..).zip(sums) {
                        let own_step = _mm256_set1_ps(queries.rounded[query].step);
                        let quarters: [__m128i; 4] = std::mem::transmute(sums);
                        for (slot, quarter) in (group * GROUP..).step_by(8).zip(quarters) {
                            let out = tile.as_mut_ptr().add(query * count + slot);
                            let so_far =
                                _mm256_loadu_ps(if start == 0 { biases.as_ptr().add(slot) } else { out });
                            let scale = _mm256_mul_ps(_mm256_loadu_ps(steps.as_ptr().add(slot)), own_step);
                            let products = _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(quarter));
                            _mm256_storeu_ps(out, _mm256_fmadd_ps(products, scale, so_far));
                        }
                    }
                }
            }
        }
    }
}

#[target_feature(enable = "avx2")]
fn reaching(scores: &[f32], floor: f32, positions: &mut Vec<u32>) {
    for (group, scores) in scores.as_chunks::<GROUP>().0.iter().enumerate() {
        let mut hits = 0;
        for (eighth, scores) in scores.as_chunks::<8>().0.iter().enumerate() {
            // SAFETY: these are eight floats.
            let reached = _mm256_cmp_ps::<_CMP_GE_OQ>(
                unsafe { _mm256_loadu_ps(scores.as_ptr()) },
                _mm256_set1_ps(floor),
            );
            hits |= (_mm256_movemask_ps(reached) as u32) << (8 * eighth);
        }
        while hits != 0 {
            positions.push((group * GROUP) as u32 + hits.trailing_zeros());
            hits &= hits - 1;
        }
    }
}
