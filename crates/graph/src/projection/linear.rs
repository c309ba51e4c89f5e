//! A fitted linear map, and principal components.

use std::borrow::Borrow;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::eigen::{self, End};
use crate::rows::normalise;
use crate::{Error, FeatureKind, Matrix, Result, Rows, interrupt};

/// The most rows or columns, whichever is fewer, of which principal components are taken.
const MAX_PCA_SIZE: usize = 10_000;
/// Variances below this share of the largest are the rounding of `f32` features.
const RANK_CUT: f64 = 1e-11;
/// Rows scaled and multiplied at a time.
const BLOCK: usize = 1024;

/// `row -> (scaled(row) - mean) * matrix`, as plain arrays.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Projection {
    /// How each row is scaled first.
    pub scaling: FeatureKind,
    /// One entry per input column.
    pub mean: Vec<f64>,
    /// Input columns by output dimensions, row by row.
    pub matrix: Vec<f64>,
    /// One per output dimension.
    pub eigenvalues: Vec<f64>,
    /// Whether each output row is then scaled to unit length.
    pub unit_rows: bool,
}

impl Projection {
    pub fn dimensions(&self) -> usize {
        self.eigenvalues.len()
    }

    fn new(scaling: FeatureKind, mean: Vec<f64>, matrix: MatRef<f64>, eigenvalues: Vec<f64>) -> Self {
        let matrix = matrix.row_iter().flat_map(|row| row.iter().copied()).collect();
        Self { scaling, mean, matrix, eigenvalues, unit_rows: false }
    }

    fn as_faer(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.matrix, self.mean.len(), self.dimensions())
    }

    /// This map followed by another.
    pub(crate) fn then(&self, next: &eigen::Eigen, unit_rows: bool) -> Self {
        let matrix = self.as_faer() * &next.vectors;
        Self { unit_rows, ..Self::new(self.scaling, self.mean.clone(), matrix.as_ref(), next.values.clone()) }
    }

    /// Projects any rows, seen in fitting or not.
    pub fn transform(&self, rows: Rows) -> Result<Matrix> {
        let (width, dimensions) = (self.mean.len(), self.dimensions());
        if dimensions == 0 || self.matrix.len() != width * dimensions {
            return Err(Error::Input("the projection's arrays do not fit each other".into()));
        }
        if rows.width() != width {
            return Err(Error::Input(format!("the projection takes {width} columns, not {}", rows.width())));
        }
        rows.check_finite()?;
        let mut projected = Matrix::zeros(rows.len(), dimensions);
        let matrix = Mat::from_fn(width, dimensions, |row, at| self.as_faer()[(row, at)] as f32);
        let targets = projected.as_faer_mut().par_row_chunks_mut(BLOCK);
        targets.zip(blocks(rows).collect::<Vec<_>>()).try_for_each(|(target, block)| {
            let mut block = scaled(block, self.scaling);
            block.iter_mut().for_each(|row| subtract(row, &self.mean));
            matmul(target, Accum::Replace, block.view().as_faer(), &matrix, 1.0, Par::Seq);
            interrupt::check()
        })?;
        if self.unit_rows {
            projected.normalise_rows();
        }
        Ok(projected)
    }

    /// The map that only scales and centres, and the rows under it.
    pub(super) fn centring(rows: Rows, scaling: FeatureKind) -> Result<(Self, Matrix)> {
        rows.check_finite()?;
        let (mut centred, width) = (scaled(rows, scaling), rows.width());
        let mean = mean_of([&centred], width, rows.len());
        centred.par_iter_mut().with_min_len(1024).for_each(|row| subtract(row, &mean));
        Ok((Self::new(scaling, mean, Mat::identity(width, width).as_ref(), vec![1.0; width]), centred))
    }

    /// The leading principal components of the stacked views: `components` of them, or their rank if less.
    pub fn pca(views: &[Rows], scaling: FeatureKind, components: usize) -> Result<Self> {
        let (width, count) =
            (views.first().map_or(0, |view| view.width()), views.iter().map(|view| view.len()).sum());
        if count == 0 || components == 0 || views.iter().any(|view| view.width() != width) {
            return Err(Error::Input(
                "PCA needs at least one row and one component, and views of one width".into(),
            ));
        }
        if width.min(count) > MAX_PCA_SIZE {
            return Err(Error::TooManyRows {
                what: "PCA of so many columns",
                limit: MAX_PCA_SIZE,
                rows: count,
            });
        }
        views.iter().try_for_each(|view| view.check_finite())?;
        let all = || views.iter().flat_map(|&view| blocks(view));
        let mean = mean_of(all().map(|block| scaled(block, scaling)), width, count);

        let mut found = if count >= width {
            let mut scatter = Mat::zeros(width, width);
            for block in all() {
                interrupt::check()?;
                let block = centred(block, scaling, &mean);
                eigen::add_lower_product(&mut scatter, block.transpose(), block.transpose());
            }
            eigen::solve(scatter.as_ref(), None, End::Highest, components)?
        } else {
            // Fewer rows than columns: the rows' products have the same eigenvalues, and are fewer.
            let stacked = Matrix::new(views.iter().flat_map(|view| view.values()).copied().collect(), width)?;
            let columns = centred(stacked.view(), scaling, &mean);
            let products = eigen::symmetric_product(columns.as_ref(), columns.as_ref());
            let mut found = eigen::solve(products.as_ref(), None, End::Highest, components)?;
            found.vectors = unit_columns(columns * &found.vectors);
            eigen::fix_signs(&mut found.vectors);
            found
        };
        let largest = found.values[0];
        let rank = found.values.iter().take_while(|&&value| value > RANK_CUT * largest).count().max(1);
        found.values.truncate(rank);
        let variances = found.values.iter().map(|value| value / count as f64).collect();
        Ok(Self::new(scaling, mean, found.vectors.subcols(0, rank), variances))
    }
}

/// The mean of the blocks' `count` rows.
fn mean_of(blocks: impl IntoIterator<Item = impl Borrow<Matrix>>, width: usize, count: usize) -> Vec<f64> {
    let mut sums = vec![0.0; width];
    for block in blocks {
        for row in block.borrow().view().iter() {
            sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += f64::from(value));
        }
    }
    sums.into_iter().map(|sum| sum / count as f64).collect()
}

fn subtract(row: &mut [f32], mean: &[f64]) {
    row.iter_mut().zip(mean).for_each(|(value, mean)| *value = (f64::from(*value) - mean) as f32);
}

fn blocks(rows: Rows<'_>) -> impl Iterator<Item = Rows<'_>> {
    (0..rows.len()).step_by(BLOCK).map(move |start| rows.slice(start..rows.len().min(start + BLOCK)))
}

/// A copy of the rows, scaled as their kind asks.
pub fn scaled(rows: Rows, kind: FeatureKind) -> Matrix {
    let mut copy = rows.to_matrix();
    copy.par_iter_mut().with_min_len(64).for_each(|row| {
        if kind == FeatureKind::Pixels {
            let mean = row.iter().map(|&value| f64::from(value)).sum::<f64>() / row.len() as f64;
            row.iter_mut().for_each(|value| *value -= mean as f32);
        }
        if kind != FeatureKind::Raw {
            normalise(row);
        }
    });
    copy
}

/// The scaled rows less `mean`, one to a column.
fn centred(rows: Rows, scaling: FeatureKind, mean: &[f64]) -> Mat<f64> {
    let rows = scaled(rows, scaling);
    let mut columns = Mat::zeros(rows.width(), rows.len());
    columns.par_col_iter_mut().zip(rows.view().par_iter()).for_each(|(column, row)| {
        let cells = column.iter_mut().zip(row).zip(mean);
        cells.for_each(|((cell, &value), mean)| *cell = f64::from(value) - mean);
    });
    columns
}

pub(super) fn unit_columns(mut matrix: Mat<f64>) -> Mat<f64> {
    for column in matrix.col_iter_mut() {
        let length = column.norm_l2();
        column.iter_mut().filter(|_| length > 0.0).for_each(|value| *value /= length);
    }
    matrix
}
