//! Scores of rows rounded to bytes, with the AVX-512 instruction that multiplies 64 at once.

use std::arch::x86_64::*;

use super::packing::{ByteKernel, GROUP, HEIGHT, Packed, Rounded, RoundedQueries, Word};

const LANES: usize = 16;

pub struct Vnni(());

impl Vnni {
    pub fn detect() -> Option<&'static dyn ByteKernel> {
        let present = is_x86_feature_detected!("avx512vnni")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("popcnt");
        present.then_some(&Self(()))
    }
}

/// A word has four columns. A line has them for sixteen rows.
impl ByteKernel for Vnni {
    fn sizes(&self, width: usize) -> (usize, usize) {
        (width.div_ceil(4), 2 * width.div_ceil(4))
    }

    fn round(&self, row: &[f32], words: &mut [Word]) -> Rounded {
        // SAFETY: `detect` found the instructions.
        unsafe { round(row, words.as_flattened_mut()) }
    }

    fn store(&self, words: &[Word], slot: usize, group: &mut [Packed]) {
        for (word, lines) in words.iter().zip(group.as_chunks_mut::<2>().0) {
            lines[slot / LANES].0.as_chunks_mut().0[slot % LANES] = word.map(|byte| byte as u8 ^ 128);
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

#[target_feature(enable = "avx512f,avx512bw")]
fn round(row: &[f32], bytes: &mut [i8]) -> Rounded {
    assert!(bytes.len() >= row.len());
    let mask = |chunk: &[f32]| ((1u32 << chunk.len()) - 1) as u16;
    // SAFETY: the mask covers the chunk's own values only.
    let load = |chunk: &[f32]| unsafe { _mm512_maskz_loadu_ps(mask(chunk), chunk.as_ptr()) };
    let mut largest = _mm512_set1_ps(1e-30);
    for chunk in row.chunks(LANES) {
        largest = _mm512_max_ps(largest, _mm512_abs_ps(load(chunk)));
    }
    let step = _mm512_reduce_max_ps(largest) / 127.0;
    let (mut sum, mut error) = (_mm512_setzero_si512(), _mm512_setzero_ps());
    for (chunk, bytes) in row.chunks(LANES).zip(bytes.chunks_mut(LANES)) {
        let whole = _mm512_cvtps_epi32(_mm512_mul_ps(load(chunk), _mm512_set1_ps(step.recip())));
        let lost = _mm512_fnmadd_ps(_mm512_cvtepi32_ps(whole), _mm512_set1_ps(step), load(chunk));
        (sum, error) = (_mm512_add_epi32(sum, whole), _mm512_fmadd_ps(lost, lost, error));
        // SAFETY: `bytes` is at least as long as the chunk.
        unsafe { _mm512_mask_cvtsepi32_storeu_epi8(bytes.as_mut_ptr(), mask(chunk), whole) };
    }
    Rounded { step, sum: _mm512_reduce_add_epi32(sum), error: _mm512_reduce_add_ps(error).sqrt() }
}

#[target_feature(enable = "avx512f,avx512vnni")]
fn score(queries: &RoundedQueries, lines: &[Packed], steps: &[f32], biases: &[f32], tile: &mut [f32]) {
    let (depth, count) = (queries.words[0].len(), steps.len());
    assert!(queries.words.iter().all(|words| words.len() == depth));
    assert!(count.is_multiple_of(GROUP) && biases.len() == count && tile.len() >= HEIGHT * count);
    assert_eq!(lines.len(), count / LANES * depth);
    let words = queries.words.map(|words| words.as_ptr().cast::<i32>());
    for (group, lines) in lines.chunks_exact(2 * depth).enumerate() {
        // Starting here takes out the rows' offset of 128.
        let mut sums = [[_mm512_setzero_si512(); 2]; HEIGHT];
        for (sums, rounded) in sums.iter_mut().zip(&queries.rounded) {
            *sums = [_mm512_set1_epi32(-128 * rounded.sum); 2];
        }
        // SAFETY: the assertions above bound every offset, and a line is 64 aligned bytes.
        unsafe {
            for (at, pair) in lines.as_chunks::<2>().0.iter().enumerate() {
                let (low, high) =
                    (_mm512_load_si512(pair.as_ptr().cast()), _mm512_load_si512(pair.as_ptr().add(1).cast()));
                for (sums, words) in sums.iter_mut().zip(words) {
                    let word = _mm512_set1_epi32(words.add(at).read_unaligned());
                    *sums =
                        [_mm512_dpbusd_epi32(sums[0], low, word), _mm512_dpbusd_epi32(sums[1], high, word)];
                }
            }
            for half in 0..2 {
                let first = group * GROUP + half * LANES;
                let step = _mm512_loadu_ps(steps.as_ptr().add(first));
                let bias = _mm512_loadu_ps(biases.as_ptr().add(first));
                for (query, (sums, rounded)) in sums.iter().zip(&queries.rounded).enumerate() {
                    let scale = _mm512_mul_ps(step, _mm512_set1_ps(rounded.step));
                    let score = _mm512_fmadd_ps(_mm512_cvtepi32_ps(sums[half]), scale, bias);
                    _mm512_storeu_ps(tile.as_mut_ptr().add(query * count + first), score);
                }
            }
        }
    }
}

#[target_feature(enable = "avx512f,popcnt")]
fn reaching(scores: &[f32], floor: f32, positions: &mut Vec<u32>) {
    positions.reserve(scores.len() + LANES);
    let mut filled = positions.len();
    let mut here = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    // SAFETY: each store starts within the first `scores.len()` reserved places, and fills those it counts.
    unsafe {
        for chunk in scores.as_chunks::<LANES>().0 {
            let hits =
                _mm512_cmp_ps_mask::<_CMP_GE_OQ>(_mm512_loadu_ps(chunk.as_ptr()), _mm512_set1_ps(floor));
            _mm512_storeu_si512(
                positions.as_mut_ptr().add(filled).cast(),
                _mm512_maskz_compress_epi32(hits, here),
            );
            filled += hits.count_ones() as usize;
            here = _mm512_add_epi32(here, _mm512_set1_epi32(LANES as i32));
        }
        positions.set_len(filled);
    }
}
