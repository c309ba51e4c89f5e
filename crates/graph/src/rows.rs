//! Dense matrices of `f32`, stored row by row.

use std::ops::Range;

use faer::{MatMut, MatRef};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A borrowed matrix with at least one column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rows<'a> {
    values: &'a [f32],
    width: usize,
}

impl<'a> Rows<'a> {
    pub fn new(values: &'a [f32], width: usize) -> Result<Self> {
        if width == 0 || !values.len().is_multiple_of(width) {
            return Err(Error::Input(format!("{} values do not make rows of {width} columns", values.len())));
        }
        Ok(Self { values, width })
    }

    pub fn len(self) -> usize {
        self.values.len() / self.width
    }

    pub fn is_empty(self) -> bool {
        self.values.is_empty()
    }

    pub fn width(self) -> usize {
        self.width
    }

    pub fn values(self) -> &'a [f32] {
        self.values
    }

    #[inline]
    pub fn row(self, index: usize) -> &'a [f32] {
        &self.values[index * self.width..][..self.width]
    }

    pub fn iter(self) -> std::slice::ChunksExact<'a, f32> {
        self.values.chunks_exact(self.width)
    }

    pub fn par_iter(self) -> rayon::slice::ChunksExact<'a, f32> {
        self.values.par_chunks_exact(self.width)
    }

    pub fn slice(self, rows: Range<usize>) -> Self {
        Self { values: &self.values[rows.start * self.width..rows.end * self.width], width: self.width }
    }

    /// A copy of the given rows, in the given order.
    pub fn select(self, rows: impl IntoIterator<Item = usize>) -> Matrix {
        let rows = rows.into_iter();
        let mut values = Vec::with_capacity(rows.size_hint().0 * self.width);
        rows.for_each(|row| values.extend_from_slice(self.row(row)));
        Matrix { values, width: self.width }
    }

    pub fn to_matrix(self) -> Matrix {
        Matrix { values: self.values.to_vec(), width: self.width }
    }

    pub fn as_faer(self) -> MatRef<'a, f32> {
        MatRef::from_row_major_slice(self.values, self.len(), self.width)
    }

    /// Names the first row that holds NaN or an infinity.
    pub fn check_finite(self) -> Result<()> {
        // No early exit within a row, so that the loop is vectorised.
        match self.iter().position(|row| row.iter().fold(false, |bad, value| bad | !value.is_finite())) {
            Some(row) => Err(Error::NotFinite { row }),
            None => Ok(()),
        }
    }
}

/// An owned matrix with at least one column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Matrix {
    values: Vec<f32>,
    width: usize,
}

impl Matrix {
    pub fn new(values: Vec<f32>, width: usize) -> Result<Self> {
        Rows::new(&values, width)?;
        Ok(Self { values, width })
    }

    /// # Panics
    /// If `width` is 0.
    pub fn zeros(rows: usize, width: usize) -> Self {
        assert!(width > 0, "a matrix has at least one column");
        Self { values: vec![0.0; rows * width], width }
    }

    /// # Panics
    /// If `width` is 0.
    pub fn from_fn(rows: usize, width: usize, mut value: impl FnMut(usize, usize) -> f32) -> Self {
        let mut matrix = Self::zeros(rows, width);
        for (row, cells) in matrix.iter_mut().enumerate() {
            cells.iter_mut().enumerate().for_each(|(column, cell)| *cell = value(row, column));
        }
        matrix
    }

    #[inline]
    pub fn view(&self) -> Rows<'_> {
        Rows { values: &self.values, width: self.width }
    }

    pub fn len(&self) -> usize {
        self.view().len()
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    pub fn into_values(self) -> Vec<f32> {
        self.values
    }

    #[inline]
    pub fn row(&self, index: usize) -> &[f32] {
        self.view().row(index)
    }

    #[inline]
    pub fn row_mut(&mut self, index: usize) -> &mut [f32] {
        &mut self.values[index * self.width..][..self.width]
    }

    pub fn iter_mut(&mut self) -> std::slice::ChunksExactMut<'_, f32> {
        self.values.chunks_exact_mut(self.width)
    }

    pub fn par_iter_mut(&mut self) -> rayon::slice::ChunksExactMut<'_, f32> {
        self.values.par_chunks_exact_mut(self.width)
    }

    /// # Panics
    /// If `row` has another width.
    pub fn push(&mut self, row: &[f32]) {
        assert_eq!(row.len(), self.width);
        self.values.extend_from_slice(row);
    }

    pub fn as_faer_mut(&mut self) -> MatMut<'_, f32> {
        let rows = self.len();
        MatMut::from_row_major_slice_mut(&mut self.values, rows, self.width)
    }

    /// Scales every row to unit length. Rows of zeros stay as they are.
    pub fn normalise_rows(&mut self) {
        self.par_iter_mut().with_min_len(1024).for_each(normalise);
    }
}

/// Runs `work` with the widest vector instructions that this processor has. They reach only inlined code.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Starts to bring into the cache as much memory as `values` takes, from `ahead` bytes beyond their start.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(crate) fn prefetch<T>(values: &[T], ahead: usize) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of_val(values)).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: a prefetch may have any address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(values.as_ptr().cast::<i8>().wrapping_add(ahead + offset)) };
    }
}

/// Sums `term` over two rows in independent lanes, which the compiler turns into vector code.
#[inline(always)]
fn sum_pairs(left: &[f32], right: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    debug_assert_eq!(left.len(), right.len());
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<16>(), right.as_chunks::<16>());
    let mut lanes = [0.0; 16];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..16 {
            lanes[lane] += term(left[lane], right[lane]);
        }
    }
    // In sight of the additions below, the compiler would shuffle the lanes in every round above.
    let lanes = std::hint::black_box(lanes);
    let quarters: [f32; 4] =
        std::array::from_fn(|at| (lanes[at] + lanes[at + 8]) + (lanes[at + 4] + lanes[at + 12]));
    let rest: f32 = left_rest.iter().zip(right_rest).map(|(&left, &right)| term(left, right)).sum();
    quarters.iter().sum::<f32>() + rest
}

#[inline(always)]
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    sum_pairs(left, right, |left, right| left * right)
}

#[inline(always)]
pub fn squared_distance(left: &[f32], right: &[f32]) -> f32 {
    sum_pairs(left, right, |left, right| (left - right) * (left - right))
}

/// `sum += weight * row`.
#[inline(always)]
pub fn add_scaled(sum: &mut [f32], weight: f32, row: &[f32]) {
    sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight * value);
}

/// Scales `row` to unit length, unless it is all zeros.
pub fn normalise(row: &mut [f32]) {
    let squared = dot(row, row);
    if squared.is_normal() {
        let scale = squared.sqrt().recip();
        row.iter_mut().for_each(|value| *value *= scale);
        return;
    }
    // The squares of very large or very small values do not fit an f32.
    let length = row.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt();
    if length > 0.0 {
        row.iter_mut().for_each(|value| *value = (f64::from(*value) / length) as f32);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ragged_and_non_finite_values_are_refused() {
        assert!(Rows::new(&[1.0; 5], 2).is_err());
        assert!(Rows::new(&[], 0).is_err());
        let rows = Rows::new(&[1.0, 2.0, 3.0, f32::NAN], 2).unwrap();
        assert_eq!(rows.check_finite(), Err(Error::NotFinite { row: 1 }));
    }

    #[test]
    fn products_cover_whole_lanes_and_the_rest() {
        let row: Vec<f32> = (1..=37).map(|value| value as f32).collect();
        assert_eq!(dot(&row, &row), (37 * 38 * 75 / 6) as f32);
        assert_eq!(squared_distance(&row, &[0.0; 37]), dot(&row, &row));
    }

    #[test]
    fn rows_of_any_scale_get_unit_length() {
        for scale in [1e-30, 1.0, 1e30] {
            let mut row = [3.0 * scale, 4.0 * scale];
            normalise(&mut row);
            assert!(squared_distance(&row, &[0.6, 0.8]) < 1e-12, "{scale}: {row:?}");
        }
    }
}
