//! Label spreading and label propagation, step for step as scikit-learn iterates them.

mod dense;
mod iterate;
mod sparse;

pub(crate) use self::dense::rbf;
use self::iterate::Run;
use self::sparse::Edges;
use crate::links::Constraints;
use crate::method::decode;
use crate::neighbours::{Candidates, Search};
use crate::predict::{Predictor, Vote, Weighing};
use crate::solver::Convergence;
use crate::{Data, Error, Labels, Propagation, Result, Rows};

/// The most rows of a kernel between all rows, which then takes 7 GB.
pub const MAX_DENSE_ROWS: usize = 30_000;

/// Where the weights between rows come from. Several views add their weights up.
#[derive(Clone, Copy, Debug)]
pub enum Kernel<'a> {
    /// 1 between two rows if either is among the other's `k` nearest, within `band` (a share of the rows) if set.
    Nearest { k: usize, band: Option<f64>, search: Search },
    /// `exp(-gamma d²)` between all rows.
    Rbf { gamma: f64 },
    /// A square matrix, row by row.
    Dense(&'a [f64]),
    /// The `(row, column, weight)` of a square matrix, which need not be symmetric.
    Sparse(&'a [(usize, usize, f64)]),
}

#[derive(Clone, Copy, Debug)]
pub struct Spreading<'a> {
    pub kernel: Kernel<'a>,
    /// How much of its neighbours' labels a row adopts. `None` is label propagation, which clamps given labels.
    pub alpha: Option<f64>,
    pub max_iterations: usize,
    /// The sum of all changes in one step at which to stop.
    pub tolerance: f64,
}

impl Spreading<'_> {
    /// Each row of the scores sums to 1, or is zero and unknown. Links are enforced when classes are chosen.
    ///
    /// With a ready matrix, `data` serves only for its links.
    pub fn propagate(&self, data: &Data, labels: &Labels) -> Result<Propagation> {
        self.check()?;
        let rows = data.rows()?;
        labels.check(rows).and(labels.check_dense())?;
        let linked = data.tracks.is_some()
            || data.frames.is_some()
            || data.spans.is_some()
            || !data.must_links.is_empty()
            || !data.cannot_links.is_empty();
        let constraints = linked.then(|| Constraints::new(data)).transpose()?;
        constraints.iter().try_for_each(|constraints| constraints.check_labels(labels.given))?;

        let Run { scores, iterations, converged } = match self.kernel {
            Kernel::Nearest { k, band, search } => {
                let reach = band.map(|share| (share * rows as f64 / 2.0) as usize);
                let candidates = reach.map_or(Candidates::All, |reach| Candidates::Band { reach });
                let found = data.views.iter().map(|&view| search.nearest(view, k, candidates));
                sparse::run::<f32>(self, &Edges::between(rows, &found.collect::<Result<Vec<_>>>()?), labels)
            }
            Kernel::Sparse(entries) => sparse::run::<f64>(self, &Edges::given(rows, entries)?, labels),
            Kernel::Rbf { gamma } => {
                dense::run(self, dense_limit(rows).and_then(|()| rbf(data.views, data.views, gamma))?, labels)
            }
            Kernel::Dense(weights) => {
                let weights = check_weights(weights.iter().copied()).map(|()| weights)?;
                if weights.len() != rows * rows {
                    return Err(Error::Input(format!("the weights must be a square of {rows} rows")));
                }
                dense::run(self, weights.to_vec(), labels)
            }
        }?;
        let (classes, confidences) = match &constraints {
            Some(constraints) => decode::by_component(&scores, labels, constraints),
            None => best_classes(scores.view()),
        };
        let view_weights = vec![1.0 / data.views.len() as f64; data.views.len()];
        let convergence = Convergence { converged, iterations, residual: 0.0 };
        Ok(Propagation { classes, confidences, scores, dummy: None, view_weights, convergence })
    }

    /// How new rows get their scores. `None` for a ready matrix.
    pub fn predictor(&self, views: usize) -> Option<Predictor> {
        let (weighing, search) = match self.kernel {
            Kernel::Nearest { k, search, .. } => (Weighing::Even { k }, search),
            Kernel::Rbf { gamma } => (Weighing::Rbf { gamma }, Search::Exact),
            Kernel::Dense(_) | Kernel::Sparse(_) => return None,
        };
        Some(Predictor::Vote(Vote::plain(weighing, search, views)))
    }

    fn check(&self) -> Result<()> {
        let refuse = |name, rule, value: f64| Err(Error::parameter(name, rule, value));
        match (self.kernel, self.alpha) {
            (_, Some(alpha)) if !(alpha > 0.0 && alpha < 1.0) => {
                refuse("alpha", "above 0 and below 1", alpha)
            }
            (Kernel::Rbf { gamma }, _) if !(0.0..f64::INFINITY).contains(&gamma) => {
                refuse("gamma", "finite and at least 0", gamma)
            }
            (Kernel::Nearest { k: 0, .. }, _) => refuse("n_neighbors", "at least 1", 0.0),
            (Kernel::Nearest { band: Some(band), .. }, _) if !(band > 0.0 && band <= 2.0) => {
                refuse("band", "above 0 and at most 2", band)
            }
            _ if self.max_iterations == 0 => refuse("max_iter", "at least 1", 0.0),
            _ if self.tolerance.is_nan() || self.tolerance < 0.0 => {
                refuse("tol", "at least 0", self.tolerance)
            }
            _ => Ok(()),
        }
    }

    /// The factors of each row and each column that turn weights into one step, given their sums.
    ///
    /// Label spreading leaves out the diagonal and divides by the roots of the column sums.
    fn factors(&self, row_sums: &[f64], column_sums: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let inverse = |sum: f64| if sum.is_normal() { sum.recip() } else { 1.0 };
        match self.alpha {
            Some(alpha) => {
                column_sums.iter().map(|sum| (alpha * inverse(sum.sqrt()), inverse(sum.sqrt()))).unzip()
            }
            None => row_sums.iter().map(|&sum| (inverse(sum), 1.0)).unzip(),
        }
    }
}

fn dense_limit(rows: usize) -> Result<()> {
    let what = "the rbf kernel, unlike knn,";
    if rows > MAX_DENSE_ROWS { Err(Error::TooManyRows { what, limit: MAX_DENSE_ROWS, rows }) } else { Ok(()) }
}

fn check_weights(mut weights: impl Iterator<Item = f64>) -> Result<()> {
    let bad = weights.find(|weight| !(0.0..1e150).contains(weight));
    bad.map_or(Ok(()), |weight| {
        Err(Error::parameter("every weight of the graph", "finite and at least 0", weight))
    })
}

/// Each row's highest score and its column. A row of zeros has none.
fn best_classes(scores: Rows) -> (Vec<Option<usize>>, Vec<f32>) {
    use rayon::prelude::*;
    let best = |row: &[f32]| {
        // Scores are not negative, so their bits are in order, and integers vectorise.
        let top = f32::from_bits(row.iter().fold(0, |top, score| top.max(score.to_bits())));
        (row.iter().position(|&score| score == top).filter(|_| top > 0.0), top)
    };
    scores.par_iter().with_min_len(1024).map(best).unzip()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spread(kernel: Kernel, alpha: Option<f64>) -> Result<Propagation> {
        let views = [Rows::new(&[0.0, 1.0, 2.5, 50.0, 51.0], 1)?];
        let labels = Labels { classes: 2, given: &[Some(0), None, Some(1), None, None], denied: &[] };
        let spreading = Spreading { kernel, alpha, max_iterations: 200, tolerance: 1e-7 };
        spreading.propagate(&Data { views: &views, ..Data::default() }, &labels)
    }

    #[test]
    fn a_chain_has_its_closed_form_and_an_island_is_unknown() {
        let chain = [(0, 1, 3.0), (1, 0, 3.0), (1, 2, 1.0), (2, 1, 1.0), (3, 4, 1.0)];
        let harmonic = spread(Kernel::Sparse(&chain), None).unwrap();
        assert_eq!(harmonic.scores.row(1), [0.75, 0.25]);
        assert_eq!(harmonic.classes, [Some(0), Some(0), Some(1), None, None]);
        // The middle row takes 3/√12 of one end and 1/√4 of the other.
        let soft = spread(Kernel::Sparse(&chain), Some(0.5)).unwrap();
        assert!((soft.scores.row(1)[0] / soft.scores.row(1)[1] - 3f32.sqrt()).abs() < 1e-5);
        let nearest = spread(Kernel::Nearest { k: 1, band: None, search: Search::Exact }, None).unwrap();
        assert_eq!((nearest.scores.row(1), nearest.classes[3]), (&[0.5, 0.5][..], None));
    }

    #[test]
    fn negative_weights_and_bad_parameters_are_refused() {
        assert!(spread(Kernel::Sparse(&[(0, 1, -1.0)]), None).is_err());
        assert!(spread(Kernel::Sparse(&[(0, 5, 1.0)]), None).is_err());
        assert!(spread(Kernel::Rbf { gamma: f64::NAN }, None).is_err());
        assert!(spread(Kernel::Rbf { gamma: 1.0 }, Some(1.0)).is_err());
    }
}
