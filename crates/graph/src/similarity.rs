//! From rows to the weights of a graph.

use faer::{Mat, Side, linalg::solvers::Solve};
use rayon::prelude::*;

use crate::eigen::{symmetric_product, trace, with_ridge};
use crate::neighbours::{Candidates, Search};
use crate::rows::squared_distance;
use crate::{Error, Result, Rows, Sparse, interrupt};

/// The most rows of a full RBF kernel, which is quadratic by definition.
pub const MAX_RBF_ROWS: usize = 10_000;
/// The most directed edges of a neighbour graph.
const MAX_EDGES: usize = 200_000_000;
/// Rebuilding a row takes time in the cube of its neighbours.
const MAX_RECONSTRUCTION_NEIGHBOURS: usize = 200;
const MAX_EXPONENT: f64 = 50.0;

/// The rows within `reach` places of each other in time.
#[derive(Clone, Debug)]
pub struct Band {
    pub reach: usize,
    /// The row at each place.
    order: Vec<usize>,
    place_of: Vec<usize>,
}

impl Band {
    /// The band that holds `share` of the matrix (the paper's `a_p`), over rows in the given order.
    pub fn new(order: Vec<usize>, share: f64) -> Self {
        let mut place_of = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &row)| place_of[row] = place);
        Self { reach: (share * order.len() as f64 / 2.0).floor() as usize, order, place_of }
    }

    pub fn contains(&self, a: usize, b: usize) -> bool {
        self.place_of[a].abs_diff(self.place_of[b]) <= self.reach
    }
}

/// Where to look for neighbours.
#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    All(Search),
    /// The band and these anchor rows, of which there may be none.
    Band(&'a Band, &'a [usize]),
}

/// Each row's squared distances to its `k` nearest. Not symmetric.
pub fn distances(rows: Rows, k: usize, scope: Scope) -> Result<Sparse> {
    let size = rows.len();
    let k = k.min(size.saturating_sub(1).max(1));
    if size * k > MAX_EDGES {
        return Err(Error::parameter("k", format!("at most {} for {size} rows", MAX_EDGES / size), k));
    }
    let (found, order) = match scope {
        Scope::All(search) => (search.nearest(rows, k, Candidates::All)?, None),
        Scope::Band(band, anchors) => {
            let anchors: Vec<usize> = anchors.iter().map(|&row| band.place_of[row]).collect();
            let candidates = match anchors.is_empty() {
                true => Candidates::Band { reach: band.reach },
                false => Candidates::AnchoredBand { reach: band.reach, anchors: &anchors },
            };
            let sorted = (!band.order.is_sorted()).then(|| rows.select(band.order.iter().copied()));
            let sorted = sorted.as_ref().map_or(rows, |sorted| sorted.view());
            (Search::Exact.nearest(sorted, k, candidates)?, Some(&band.order))
        }
    };
    let row_at = move |place: usize| order.map_or(place, |order| order[place]);
    let entries = (0..size).flat_map(|place| {
        found.of(place).map(move |(other, squared)| (row_at(place), row_at(other), f64::from(squared)))
    });
    let distances = Sparse::from_entries(size, entries, f64::min);
    if !mean_of(&distances, |squared| squared).is_finite() {
        return Err(Error::Input("the features are too large: their distances overflow".into()));
    }
    Ok(distances)
}

/// The mean of `measure` over a matrix's entries, or 0 if it has none.
pub(crate) fn mean_of(matrix: &Sparse, measure: impl Fn(f64) -> f64) -> f64 {
    matrix.parts().2.iter().map(|&value| measure(value)).sum::<f64>() / matrix.entry_count().max(1) as f64
}

/// `exp(-d² / width)` between neighbours, in both directions; 1 if the width is 0.
pub fn decaying(distances: &Sparse, width: f64) -> Sparse {
    let rate = if width > 0.0 { width.recip() } else { 0.0 };
    let weights = distances.clone().map(|_, _, squared| (-(squared * rate).min(MAX_EXPONENT)).exp());
    Sparse::undirected(weights.size(), weights.entries())
}

/// The heat kernel `exp(-d² / 2σ²)`, where σ is `scale` times the mean distance between neighbours.
pub fn heat(distances: &Sparse, scale: f64) -> Sparse {
    decaying(distances, 2.0 * (scale * mean_of(distances, f64::sqrt)).powi(2))
}

/// 1 between neighbours, in both directions.
pub fn binary(distances: &Sparse) -> Sparse {
    decaying(distances, 0.0)
}

/// `exp(-gamma d²)` between all rows.
pub fn rbf(rows: Rows, gamma: f64) -> Result<Sparse> {
    if rows.len() > MAX_RBF_ROWS {
        return Err(Error::TooManyRows { what: "a full RBF kernel", limit: MAX_RBF_ROWS, rows: rows.len() });
    }
    let weight = move |a, b| {
        (-(gamma * f64::from(squared_distance(rows.row(a), rows.row(b)))).min(MAX_EXPONENT)).exp()
    };
    let all = 0..rows.len();
    Ok(Sparse::from_rows(
        all.clone().map(|a| all.clone().filter(move |&b| b != a).map(move |b| (b, weight(a, b)))),
    ))
}

/// Lists for each row the rows nearer than `radius`, or the nearest `most` of them.
pub(crate) fn within(rows: Rows, radius: f64, most: usize, search: Search) -> Result<Sparse> {
    let near = distances(rows, most, Scope::All(search))?;
    let inside = |row| near.row(row).filter(move |&(_, squared)| squared.sqrt() < radius);
    Ok(Sparse::from_rows((0..near.size()).map(inside)))
}

/// Whether a row's reconstruction may subtract a neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signs {
    Free,
    NonNegative,
}

/// The weights, summing to 1, that best rebuild each row from the neighbours that it lists.
pub fn reconstruction(rows: Rows, neighbours: &Sparse, signs: Signs) -> Result<Sparse> {
    let most = neighbours.entry_count() / rows.len().max(1);
    if most > MAX_RECONSTRUCTION_NEIGHBOURS {
        return Err(Error::parameter(
            "k",
            format!("at most {MAX_RECONSTRUCTION_NEIGHBOURS} in LNP and NPE"),
            most,
        ));
    }
    let weigh = |row: usize| {
        interrupt::check()?;
        let others: Vec<usize> = neighbours.row(row).map(|(other, _)| other).collect();
        let offset = |at: usize, other: usize| f64::from(rows.row(others[other])[at] - rows.row(row)[at]);
        let offsets = Mat::from_fn(rows.width(), others.len(), offset);
        let gram = symmetric_product(offsets.as_ref(), offsets.as_ref());
        // At unit trace the ridge is 1e-3, and neighbours that equal the row share the weight evenly.
        let size = trace(gram.as_ref());
        let gram = with_ridge(if size > 0.0 { gram / size } else { gram }, 1e-3);
        let weights = match signs {
            Signs::Free => solve_on(&gram, &vec![true; others.len()])?,
            Signs::NonNegative => solve_non_negative(&gram)?,
        };
        let sum: f64 = weights.iter().sum();
        Ok(others
            .into_iter()
            .zip(weights)
            .filter(|pair| pair.1 != 0.0)
            .map(|(at, w)| (at, w / sum))
            .collect())
    };
    let weights: Vec<Vec<(usize, f64)>> =
        (0..rows.len()).into_par_iter().map(weigh).collect::<Result<_>>()?;
    Ok(Sparse::from_rows(weights))
}

/// Solves `gram w = 1` over the free entries; the others are 0.
fn solve_on(gram: &Mat<f64>, free: &[bool]) -> Result<Vec<f64>> {
    let size = free.len();
    let kept = |i: usize, j: usize| if free[i] && free[j] { gram[(i, j)] } else { f64::from(i == j) };
    let factor = Mat::from_fn(size, size, kept).llt(Side::Lower);
    let factor =
        factor.map_err(|_| Error::Numerical("a row cannot be rebuilt from its neighbours".into()))?;
    Ok(factor.solve(Mat::from_fn(size, 1, |at, _| f64::from(free[at]))).col_as_slice(0).to_vec())
}

/// Minimises `w' gram w / 2 - sum(w)` over `w >= 0` by block pivoting, with Murty's rule against cycles.
fn solve_non_negative(gram: &Mat<f64>) -> Result<Vec<f64>> {
    const BLOCK_ROUNDS: usize = 5;
    let size = gram.nrows();
    let mut free = vec![true; size];
    let mut weights = Vec::new();
    for round in 0..BLOCK_ROUNDS + 20 * size {
        weights = solve_on(gram, &free)?;
        let slope = |i: usize| (0..size).map(|j| gram[(i, j)] * weights[j]).sum::<f64>() - 1.0;
        let wrong: Vec<usize> =
            (0..size).filter(|&at| if free[at] { weights[at] < 0.0 } else { slope(at) < -1e-10 }).collect();
        if wrong.is_empty() {
            break;
        }
        let swapped = if round < BLOCK_ROUNDS { wrong.len() } else { 1 };
        wrong[..swapped].iter().for_each(|&at| free[at] = !free[at]);
    }
    Ok(weights.into_iter().map(|weight| weight.max(0.0)).collect())
}

/// The nearest point with non-negative entries that sum to 1.
pub fn simplex(point: &[f64]) -> Vec<f64> {
    let mut sorted = point.to_vec();
    sorted.sort_by(|a, b| b.total_cmp(a));
    let (mut sum, mut cut) = (0.0, 0.0);
    for (at, value) in sorted.into_iter().enumerate() {
        sum += value;
        let candidate = (sum - 1.0) / (at + 1) as f64;
        if value > candidate {
            cut = candidate;
        }
    }
    point.iter().map(|value| (value - cut).max(0.0)).collect()
}
