//! Links as operators, and their diffusion to neighbouring rows (equations 15 to 19).

use super::lanes::{Doubles, Lanes, gather, sweep};
use crate::Sparse;
use crate::links::Links;

/// `R = (1 - α)(I - αP)^-1`, applied as a fixed number of steps and never formed.
#[derive(Clone, Debug)]
pub struct Diffusion {
    alpha: f64,
    steps: usize,
    walk: Sparse,
    walk_back: Sparse,
}

impl Diffusion {
    /// `P` averages over the columns that each row of `neighbours` lists, or stays put if there are none.
    pub fn new(neighbours: &Sparse, alpha: f64) -> Self {
        let walk = Sparse::from_rows((0..neighbours.size()).map(|row| {
            let count = neighbours.row(row).count();
            let others = neighbours.row(row).map(move |(column, _)| (column, 1.0 / count as f64));
            others.chain((count == 0).then_some((row, 1.0)))
        }));
        let steps = (1e-6f64.ln() / alpha.ln()).ceil() as usize;
        Self { alpha, steps, walk_back: walk.transposed(), walk }
    }

    fn spread<L: Lanes>(&self, walk: &Sparse, source: &[L]) -> Vec<L> {
        let (mut now, mut next) = (source.to_vec(), source.to_vec());
        let (moved, kept) = (L::splat(self.alpha), L::splat(1.0 - self.alpha));
        for _ in 0..self.steps {
            sweep(
                &mut next,
                #[inline(always)]
                |row, cell| {
                    *cell = moved * gather(walk, row, &now) + kept * source[row];
                    L::splat(0.0)
                },
            );
            std::mem::swap(&mut now, &mut next);
        }
        now
    }
}

/// The paper's `F_s` or `F_d`: links `C`, or `sym(R C)` when diffused.
#[derive(Clone, Debug)]
pub struct LinkOperator {
    pub links: Links,
    pub diffusion: Option<Diffusion>,
}

impl LinkOperator {
    /// Row sums.
    pub fn degrees(&self) -> Vec<f64> {
        let rows = self.links.group_of.len();
        let mut sums = vec![Doubles::splat(0.0); rows];
        self.add_product(1.0, &vec![Doubles::splat(1.0); rows], &mut sums);
        sums.iter().map(|sum| sum.get(0)).collect()
    }

    /// `target += factor * self * source`.
    pub(super) fn add_product<L: Lanes>(&self, factor: f64, source: &[L], target: &mut [L]) {
        let Some(diffusion) = &self.diffusion else { return self.add_linked(factor, source, target) };
        self.add_linked(factor / 2.0, &diffusion.spread(&diffusion.walk_back, source), target);
        let mut linked = vec![L::splat(0.0); source.len()];
        self.add_linked(factor / 2.0, source, &mut linked);
        for (cell, spread) in target.iter_mut().zip(diffusion.spread(&diffusion.walk, &linked)) {
            *cell = *cell + spread;
        }
    }

    fn add_linked<L: Lanes>(&self, factor: f64, source: &[L], target: &mut [L]) {
        let (links, zero) = (&self.links, L::splat(0.0));
        let mut sums = vec![zero; links.groups.len()];
        sweep(
            &mut sums,
            #[inline(always)]
            |group, sum| {
                for &row in &links.groups[group] {
                    *sum = *sum + source[row];
                }
                zero
            },
        );
        sweep(
            target,
            #[inline(always)]
            |row, cell| {
                let mut linked = gather(&links.pairs, row, source);
                if let Some(group) = links.group_of[row] {
                    linked = linked + (sums[group as usize] - source[row]);
                }
                *cell = *cell + L::splat(factor) * linked;
                zero
            },
        );
    }
}
