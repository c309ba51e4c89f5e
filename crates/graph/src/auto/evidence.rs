//! The likelihood ratio of "one person" to "two people", from the cosine of two faces or sets of faces.
//!
//! A face of quality `q` has an expected cosine `ρ = reliability √q` with its person's true direction. Precisions
//! `w = ρ² / (1 - ρ²)` add up over a set, and two sets of one person have the expected cosine `ρ₁ρ₂`.

use serde::{Deserialize, Serialize};

use super::tuning::TUNING;
use crate::neighbours::{Candidates, nearest};
use crate::rows::dot;
use crate::{Matrix, Result, Rows};

/// Enough rows for the quantiles of their pairs' cosines.
const SAMPLE: usize = 256;
/// Keeps sums of odds within single precision.
const MAX_LOG_RATIO: f32 = 40.0;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Evidence {
    /// The mean and the standard deviation of two strangers' cosine.
    middle: f32,
    spread: f32,
    reliability: f32,
}

impl Evidence {
    /// Before anything is known of who is who. Differences between nearest neighbours are mostly noise, and the
    /// fewer dimensions it has, the more alike strangers can be by chance.
    pub fn prior(vectors: Rows, reliability: f32) -> Result<Self> {
        let rows = sample(vectors);
        let (found, mut is_used) = (nearest(rows.view(), 1, Candidates::All)?, vec![false; rows.len()]);
        let mut noise = Matrix::zeros(0, rows.width());
        for (row, other) in (0..rows.len()).flat_map(|row| found.of(row).map(move |(other, _)| (row, other)))
        {
            // Differences that share a row would be alike for that reason alone.
            if !is_used[row] && !is_used[other] {
                (is_used[row], is_used[other]) = (true, true);
                noise.push(&Vec::from_iter(rows.row(row).iter().zip(rows.row(other)).map(|(a, b)| a - b)));
            }
        }
        noise.normalise_rows();
        let spread = middle_and_spread(noise.view()).map_or(0.0, |(_, spread)| spread);
        let spread = shrunk(spread, TUNING.spread, noise.len())
            .max(TUNING.spread)
            .max((rows.width() as f32).powf(-0.5));
        Ok(Self { middle: TUNING.spread, spread, reliability })
    }

    /// Fits to `people`, each the rows of `vectors` that seem to be one person, with `self` as the prior.
    pub fn refitted(self, vectors: Rows, qualities: &[f32], people: &[&[u32]]) -> Self {
        let one_each = vectors.select(people.iter().map(|members| members[0] as usize));
        let (middle, spread) =
            middle_and_spread(sample(one_each.view()).view()).unwrap_or((self.middle, self.spread));
        let (middle, spread) =
            (shrunk(middle, self.middle, people.len()).max(0.0), shrunk(spread, self.spread, people.len()));
        // Least squares of `cosine = reliability² √(q₁q₂)` over pairs of one person.
        let (mut products, mut squares, mut pairs) = (0.0, 1e-6, 0);
        for members in people {
            for (&a, &b) in members.iter().zip(members.iter().rev()).take(members.len() / 2) {
                let (a, b) = (a as usize, b as usize);
                let expected = (qualities[a] * qualities[b]).sqrt();
                products += expected * (dot(vectors.row(a), vectors.row(b)) - middle);
                (squares, pairs) = (squares + expected * expected, pairs + 1);
            }
        }
        let reliability = shrunk((products / squares).clamp(0.0, 0.9).sqrt(), self.reliability, pairs);
        Self { middle, spread: spread.max(0.9 * TUNING.spread), reliability }
    }

    pub fn precision(self, quality: f32) -> f32 {
        let squared = (self.reliability * quality.sqrt()).powi(2);
        squared / (1.0 - squared)
    }

    /// For two sets with these precisions. It is 1 if either has no face.
    pub fn ratio(self, cosine: f32, first: f32, second: f32) -> f32 {
        let (noise_first, noise_second) = ((first + 1.0).recip(), (second + 1.0).recip());
        let expected = ((1.0 - noise_first) * (1.0 - noise_second)).sqrt();
        // Quality tells ρ only roughly, which widens the distribution for one person.
        let apart = self.spread.powi(2);
        let same = apart + (TUNING.reliability_error * expected).powi(2) * (noise_first + noise_second);
        // Far below 0 the wider distribution would win again.
        let cosine = (cosine - self.middle).max(0.0);
        let twice = cosine.powi(2) / apart - (cosine - expected).powi(2) / same - (same / apart).ln();
        (twice / 2.0).min(MAX_LOG_RATIO).exp()
    }
}

/// An estimate from `count` cases, drawn towards its prior.
fn shrunk(estimate: f32, prior: f32, count: usize) -> f32 {
    prior + (estimate - prior) * count as f32 / (count as f32 + TUNING.prior_cases)
}

fn sample(rows: Rows) -> Matrix {
    rows.select((0..rows.len()).step_by(rows.len().div_ceil(SAMPLE).max(1)))
}

fn pair_cosines(units: Rows) -> Vec<f32> {
    (0..units.len())
        .flat_map(|row| (0..row).map(move |other| dot(units.row(row), units.row(other))))
        .collect()
}

/// Pairs of one person lie in the upper half, so the spread is taken from the lower.
fn middle_and_spread(units: Rows) -> Option<(f32, f32)> {
    let mut cosines = pair_cosines(units);
    let middle = quantile(&mut cosines, 0.5)?;
    Some((middle, middle - quantile(&mut cosines, 0.16)?))
}

/// Whether even the least alike faces have more in common than strangers should.
pub fn is_off_centre(units: Rows) -> bool {
    quantile(&mut pair_cosines(sample(units).view()), 0.16) > Some(1.5 * TUNING.spread)
}

pub fn quantile(values: &mut [f32], share: f32) -> Option<f32> {
    let rank = (values.len().checked_sub(1)? as f32 * share).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}
