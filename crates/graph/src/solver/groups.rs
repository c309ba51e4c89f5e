//! Moving tightly joined rows together, which speeds up conjugate gradients on a Laplacian.
//!
//! The rows of a track hold on to each other far more than to the rest, so a step that looks at one row at a
//! time hardly moves them. This adds a step for each such group, for each group of groups, and so on.

use super::lanes::{Lanes, sweep};
use crate::Sparse;

/// A row joins its strongest neighbour if that edge is this share of its diagonal.
const TIGHT: f64 = 0.1;
/// A level is made only if it leaves at most this share of the rows.
const SHRINKING: f64 = 0.7;
/// What holds a group to the rest is lost in rounding below this share of its rows' diagonals.
const LEAST_HOLD: f64 = 1e-8;

#[derive(Clone, Debug)]
struct Level {
    /// The group of each row of the level below.
    group_of: Vec<u32>,
    /// The inverse of each group's diagonal, or 0 where it takes no step of its own.
    inverse: Vec<f64>,
}

/// An additive multilevel preconditioner. By default it has no level, and adds nothing.
#[derive(Clone, Debug, Default)]
pub(super) struct Groups(Vec<Level>);

/// One value for each group of each level.
pub(super) struct Steps<L>(Vec<Vec<L>>);

impl Groups {
    /// For `diag(diagonal) - weights`, where no row's weights add up to more than its diagonal.
    pub fn new(diagonal: &[f64], weights: &Sparse) -> Self {
        let (mut diagonal, mut volumes) = (diagonal.to_vec(), diagonal.to_vec());
        let (mut levels, mut coarse) = (Vec::new(), None);
        loop {
            let weights = coarse.as_ref().unwrap_or(weights);
            let (group_of, count) = tight_groups(&diagonal, weights);
            if count as f64 >= SHRINKING * diagonal.len() as f64 {
                return Self(levels);
            }
            let add_up = |values: &[f64]| {
                let mut sums = vec![0.0; count];
                group_of.iter().zip(values).for_each(|(&group, value)| sums[group as usize] += value);
                sums
            };
            let sizes = add_up(&vec![1.0; diagonal.len()]);
            (diagonal, volumes) = (add_up(&diagonal), add_up(&volumes));
            let edges = weights.entries().map(|(a, b, w)| (group_of[a] as usize, group_of[b] as usize, w));
            edges.clone().filter(|(a, b, _)| a == b).for_each(|(group, _, weight)| diagonal[group] -= weight);
            coarse = Some(Sparse::from_entries(count, edges.filter(|(a, b, _)| a != b), |a, b| a + b));
            let steps = |group: usize| sizes[group] > 1.0 && diagonal[group] > LEAST_HOLD * volumes[group];
            let inverse = (0..count).map(|group| if steps(group) { diagonal[group].recip() } else { 0.0 });
            levels.push(Level { inverse: inverse.collect(), group_of });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn steps<L: Lanes>(&self) -> Steps<L> {
        Steps(self.0.iter().map(|level| vec![L::splat(0.0); level.inverse.len()]).collect())
    }

    /// Works out the groups' steps, and returns their product with the residual.
    pub fn respond<L: Lanes>(&self, residuals: impl Iterator<Item = L>, Steps(steps): &mut Steps<L>) -> L {
        let mut energy = L::splat(0.0);
        let Some(first) = self.0.first() else { return energy };
        first.add_up(residuals, &mut steps[0]);
        for (at, level) in self.0.iter().enumerate().skip(1) {
            let (below, own) = steps.split_at_mut(at);
            level.add_up(below[at - 1].iter().copied(), &mut own[0]);
        }
        for (at, level) in self.0.iter().enumerate().rev() {
            let (own, above) = steps.split_at_mut(at + 1);
            let gained = sweep(
                &mut own[at],
                #[inline(always)]
                |group, cell| {
                    let (residual, step) = (*cell, *cell * L::splat(level.inverse[group]));
                    *cell = step + inherited(&self.0[at + 1..], above, group);
                    residual * step
                },
            );
            energy = energy + gained;
        }
        energy
    }

    /// The sum of the steps of all the groups that hold `row`.
    #[inline(always)]
    pub fn step_of<L: Lanes>(&self, row: usize, Steps(steps): &Steps<L>) -> L {
        inherited(&self.0, steps, row)
    }
}

#[inline(always)]
fn inherited<L: Lanes>(levels: &[Level], steps: &[Vec<L>], row: usize) -> L {
    match levels.first() {
        Some(level) => steps[0][level.group_of[row] as usize],
        None => L::splat(0.0),
    }
}

impl Level {
    fn add_up<L: Lanes>(&self, values: impl Iterator<Item = L>, sums: &mut [L]) {
        sums.fill(L::splat(0.0));
        for (&group, value) in self.group_of.iter().zip(values) {
            sums[group as usize] = sums[group as usize] + value;
        }
    }
}

/// Each row's group, and the number of groups.
fn tight_groups(diagonal: &[f64], weights: &Sparse) -> (Vec<u32>, usize) {
    const UNSET: u32 = u32::MAX;
    // Ties go to the lowest row, so following strongest edges ends at a pair or at a row that is held loosely.
    let leader = |row: usize| {
        let strongest = weights.row(row).reduce(|best, next| if next.1 > best.1 { next } else { best });
        strongest.filter(|edge| edge.1 > TIGHT * diagonal[row]).map_or(row, |edge| edge.0)
    };
    let (mut group_of, mut count, mut path) = (vec![UNSET; diagonal.len()], 0, Vec::new());
    for mut row in 0..diagonal.len() {
        while group_of[row] == UNSET {
            group_of[row] = count;
            path.push(row);
            row = leader(row);
        }
        let group = group_of[row];
        path.drain(..).for_each(|row| group_of[row] = group);
        count += u32::from(group == count);
    }
    (group_of, count as usize)
}

#[cfg(test)]
mod tests {
    use super::super::{Stopping, System};
    use super::*;
    use crate::Matrix;

    #[test]
    fn a_chain_of_tight_tracks_takes_few_steps_to_its_closed_form() {
        // Resistors in series between 1 and 0: the potential falls with the resistance passed.
        let (rows, conductance) =
            (256, |link: usize| 0.02f64.powi((link | 64).trailing_zeros().min(4) as i32));
        let graph = Sparse::undirected(rows, (1..rows).map(|row| (row - 1, row, conductance(row))));
        let diagonal: Vec<f64> = (0..rows).map(|row| conductance(row) + conductance(row + 1)).collect();
        let resistance = |links: usize| (0..links).map(|link| conductance(link).recip()).sum::<f64>();
        let solve = |system: System| {
            let mut column = Matrix::from_fn(rows, 1, |row, _| f32::from(row == 0) * conductance(0) as f32);
            let end = system.solve(&mut column, Stopping { tolerance: 1e-8, max_iterations: 9999 }).unwrap();
            (column, end.iterations)
        };
        let (_, slow) = solve(System::symmetric(diagonal.clone(), graph.clone()));
        let (potentials, quick) = solve(System::laplacian(diagonal, graph));
        for row in 0..rows {
            let wanted = 1.0 - resistance(row + 1) / resistance(rows + 1);
            assert!((f64::from(potentials.row(row)[0]) - wanted).abs() < 1e-5, "row {row}");
        }
        assert!(quick < slow / 2, "{quick} against {slow}");
    }
}
