//! The one solver: sparse systems with a right-hand column per class.

mod diffusion;
mod direct;
mod groups;
mod lanes;

use faer::MatMut;
use rayon::prelude::*;

pub use self::diffusion::{Diffusion, LinkOperator};
use self::groups::Groups;
use self::lanes::{Doubles, Lanes, Singles, gather, sweep};
use crate::{Error, Matrix, Result, Sparse, interrupt};

/// Looser tolerances than this are met in single precision, at twice the speed.
const SINGLE_PRECISION: f64 = 1e-6;

/// When to stop iterating.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stopping {
    /// The residual of each column, relative to its right-hand side.
    pub tolerance: f64,
    pub max_iterations: usize,
}

/// How a solve ended, at its worst column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Convergence {
    pub converged: bool,
    pub iterations: usize,
    pub residual: f64,
}

impl Convergence {
    /// For results that need no iteration.
    pub const EXACT: Self = Self { converged: true, iterations: 0, residual: 0.0 };

    pub fn worst(self, other: Self) -> Self {
        Self {
            converged: self.converged && other.converged,
            iterations: self.iterations.max(other.iterations),
            residual: self.residual.max(other.residual),
        }
    }
}

/// `H = diag(diagonal) - weights`, plus any Laplacians of links.
#[derive(Clone, Debug)]
pub struct System {
    diagonal: Vec<f64>,
    weights: Sparse,
    links: Vec<(f64, LinkOperator)>,
    symmetric: bool,
    groups: Groups,
}

/// One row of the iteration's state.
#[derive(Clone, Copy)]
struct Residuals<L> {
    solution: L,
    residual: L,
}

impl System {
    /// A symmetric positive (semi)definite system, solved by conjugate gradients.
    pub fn symmetric(diagonal: Vec<f64>, weights: Sparse) -> Self {
        Self { diagonal, weights, links: Vec::new(), symmetric: true, groups: Groups::default() }
    }

    /// A symmetric system in which no row's weights add up to much less than its diagonal, and none to more.
    pub fn laplacian(diagonal: Vec<f64>, weights: Sparse) -> Self {
        Self { groups: Groups::new(&diagonal, &weights), ..Self::symmetric(diagonal, weights) }
    }

    /// A diagonally dominant system, solved by Jacobi's iteration.
    pub fn dominant(diagonal: Vec<f64>, weights: Sparse) -> Self {
        Self { symmetric: false, ..Self::symmetric(diagonal, weights) }
    }

    pub fn size(&self) -> usize {
        self.diagonal.len()
    }

    /// Adds `factor * Lap(links)`. With a negative factor, keeping the system definite is up to the caller.
    pub fn add_laplacian(&mut self, factor: f64, links: LinkOperator) {
        if factor != 0.0 && !links.links.is_empty() {
            self.diagonal.iter_mut().zip(links.degrees()).for_each(|(sum, degree)| *sum += factor * degree);
            self.links.push((factor, links));
        }
    }

    /// Replaces each column of `columns`, a right-hand side, by its solution.
    pub fn solve(&self, columns: &mut Matrix, stopping: Stopping) -> Result<Convergence> {
        match stopping.tolerance >= SINGLE_PRECISION {
            // The groups' steps would magnify the rounding of single precision.
            true if self.groups.is_empty() => self.solve_panels::<Singles>(columns, stopping),
            _ => self.solve_panels::<Doubles>(columns, stopping),
        }
    }

    fn solve_panels<L: Lanes>(&self, columns: &mut Matrix, stopping: Stopping) -> Result<Convergence> {
        let panels = columns.as_faer_mut().par_col_chunks_mut(L::COUNT);
        let ends = panels.map(|panel| self.solve_panel::<L>(panel, stopping));
        ends.try_reduce(|| Convergence::EXACT, |a, b| Ok(a.worst(b)))
    }

    /// `product = H * source`; returns `source' product`.
    fn apply<L: Lanes>(&self, source: &[L], product: &mut [L]) -> L {
        product.fill(L::splat(0.0));
        self.links.iter().for_each(|(factor, links)| links.add_product(-factor, source, product));
        sweep(
            product,
            #[inline(always)]
            |row, cell| {
                let own = L::splat(self.diagonal[row]) * source[row];
                *cell = *cell + (own - gather(&self.weights, row, source));
                *cell * source[row]
            },
        )
    }

    fn solve_panel<L: Lanes>(&self, mut panel: MatMut<f32>, stopping: Stopping) -> Result<Convergence> {
        let (width, zero) = (panel.ncols(), L::splat(0.0));
        let inverse: Vec<f64> =
            self.diagonal.iter().map(|&d| if d > 0.0 { d.recip() } else { 0.0 }).collect();
        // Columns are solved at unit size, so that their squares neither overflow nor vanish.
        let sizes: Vec<f64> = panel.as_ref().col_iter().map(|column| column.norm_max().into()).collect();
        let start = |row: usize, lane: usize| match sizes.get(lane) {
            Some(&size) if size > 0.0 => f64::from(panel[(row, lane)]) / size,
            _ => 0.0,
        };
        let mut state: Vec<Residuals<L>> = (0..self.size())
            .map(|row| Residuals { solution: zero, residual: L::from_fn(|lane| start(row, lane)) })
            .collect();
        let (mut direction, mut product) = (vec![zero; self.size()], vec![zero; self.size()]);
        let mut steps = self.groups.steps();
        let mut energy = sweep(&mut state, |row, at| at.residual * at.residual * L::splat(inverse[row]))
            + self.groups.respond(state.iter().map(|at| at.residual), &mut steps);
        let first = energy;
        let mut momentum = zero;
        let mut iterations = 0;
        let residual = loop {
            interrupt::check()?;
            let relative = |lane| ratio(energy.get(lane), first.get(lane)).sqrt();
            if !(0..width).all(|lane| energy.get(lane).is_finite()) {
                return Err(Error::Numerical(
                    "the solve overflowed: a parameter or weight is too large".into(),
                ));
            }
            let worst = (0..width).map(relative).fold(0.0, f64::max);
            if worst <= stopping.tolerance || iterations == stopping.max_iterations {
                break worst;
            }
            iterations += 1;
            sweep(
                &mut direction,
                #[inline(always)]
                |row, cell| {
                    let own = state[row].residual * L::splat(inverse[row]);
                    *cell = own + self.groups.step_of(row, &steps) + momentum * *cell;
                    zero
                },
            );
            let curvature = self.apply(&direction, &mut product);
            // A finished column stands still, so its answer does not depend on the others in its panel.
            let step = L::from_fn(|lane| match (relative(lane) > stopping.tolerance, self.symmetric) {
                (false, _) => 0.0,
                (true, true) => ratio(energy.get(lane), curvature.get(lane)),
                (true, false) => 1.0,
            });
            let next = sweep(
                &mut state,
                #[inline(always)]
                |row, at| {
                    at.solution = at.solution + step * direction[row];
                    at.residual = at.residual - step * product[row];
                    at.residual * at.residual * L::splat(inverse[row])
                },
            );
            let next = next + self.groups.respond(state.iter().map(|at| at.residual), &mut steps);
            let carries = |lane| self.symmetric && step.get(lane) != 0.0;
            momentum =
                L::from_fn(|lane| if carries(lane) { ratio(next.get(lane), energy.get(lane)) } else { 0.0 });
            energy = next;
        };
        for (row, at) in state.iter().enumerate() {
            (0..width).for_each(|lane| panel[(row, lane)] = (at.solution.get(lane) * sizes[lane]) as f32);
        }
        Ok(Convergence { converged: residual <= stopping.tolerance, iterations, residual })
    }
}

fn ratio(above: f64, below: f64) -> f64 {
    if below > 0.0 { above / below } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::links::Links;
    use crate::testing::{assert_close, wide};

    /// A chain that also joins rows 70 apart, so that a band solve needs several blocks.
    fn ladder(rows: usize) -> Sparse {
        Sparse::undirected(
            rows,
            [1, 70].into_iter().flat_map(|gap| (gap..rows).map(move |row| (row - gap, row, 1.0))),
        )
    }

    #[test]
    fn many_rows_and_columns_leave_a_small_residual_with_each_solver() {
        let (rows, graph) = (9000, ladder(9000));
        let system = System::symmetric(vec![4.5; rows], graph.clone());
        let sources =
            Matrix::from_fn(rows, 19, |row, at| if at == 3 { 0.0 } else { (row * (at + 1) % 11) as f32 });
        for tolerance in [Some(1e-6), Some(1e-9), None] {
            let mut solved = sources.clone();
            match tolerance {
                Some(tolerance) => assert!(
                    system.solve(&mut solved, Stopping { tolerance, max_iterations: 99 }).unwrap().converged
                ),
                None => system.solve_band(&mut solved).unwrap(),
            }
            assert_close(
                &(4.5 * wide(&solved) - crate::testing::dense_product(&graph, &wide(&solved))),
                &wide(&sources),
                1e-4,
            );
        }
    }

    #[test]
    fn diffused_links_keep_the_operator_symmetric() {
        let walk = Sparse::from_rows((0..80).map(|row| [(row * row % 79, 1.0), (79, 1.0)]));
        let keys: Vec<usize> = (0..80).map(|row| row / 7).collect();
        let links = Links::new(80, Some(&keys), &[(0, 50), (3, 4)]);
        let mut system = System::symmetric(vec![4.5; 80], ladder(80));
        system.add_laplacian(1.0, LinkOperator { links, diffusion: Some(Diffusion::new(&walk, 0.6)) });
        let [u, v] = [1.0, 0.3]
            .map(|pace| (0..80).map(|row| Doubles::splat((pace * f64::from(row)).sin())).collect::<Vec<_>>());
        let form = |left: &[Doubles], right: &[Doubles]| {
            let mut product = right.to_vec();
            system.apply(right, &mut product);
            left.iter().zip(product).map(|(a, b)| a.get(0) * b.get(0)).sum::<f64>()
        };
        assert!((form(&u, &v) - form(&v, &u)).abs() < 1e-10 && form(&u, &v).abs() > 1e-3);
    }
}
