//! Label spreading and label propagation, step for step as scikit-learn iterates them.

mod dense;
mod iterate;
mod settings;
mod sparse;

pub(crate) use self::dense::rbf;
use self::iterate::Run;
use self::settings::check_weights;
pub use self::settings::{Kernel, Spreading};
use self::sparse::Edges;
use crate::decode::Decoder;
use crate::links::Constraints;
use crate::neighbours::{Candidates, Search};
use crate::solver::Convergence;
use crate::{Data, Error, Labels, Propagation, Result};

/// The most rows of a kernel between all rows, which then takes 7 GB.
pub const MAX_DENSE_ROWS: usize = 30_000;
/// Past this many rows [`Search::Auto`] is approximate here, which halves the time: the search is most of it, and
/// the steps smooth over the few neighbours that it misses.
const EXACT_ROWS: usize = 4000;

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
                let search =
                    if search == Search::Auto && rows > EXACT_ROWS { Search::Approximate } else { search };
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
        // Without links, spreading may overturn a given label, as scikit-learn's does.
        let open = Labels { given: &vec![None; rows], ..*labels };
        let decoder = Decoder::new(if linked { labels } else { &open }, constraints.as_ref());
        let (classes, confidences) = decoder.dense(&scores, None);
        let view_weights = vec![1.0 / data.views.len() as f64; data.views.len()];
        let convergence = Convergence { converged, iterations, residual: 0.0 };
        Ok(Propagation { classes, confidences, scores, dummy: None, view_weights, convergence })
    }
}

fn dense_limit(rows: usize) -> Result<()> {
    let what = "the rbf kernel, unlike knn,";
    if rows > MAX_DENSE_ROWS { Err(Error::TooManyRows { what, limit: MAX_DENSE_ROWS, rows }) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rows;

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
        // The middle row and the first list each other, but it does not list the third.
        assert_eq!((nearest.scores.row(1), nearest.classes[3]), (&[2.0 / 3.0, 1.0 / 3.0][..], None));
    }

    #[test]
    fn negative_weights_and_bad_parameters_are_refused() {
        assert!(spread(Kernel::Sparse(&[(0, 1, -1.0)]), None).is_err());
        assert!(spread(Kernel::Sparse(&[(0, 5, 1.0)]), None).is_err());
        assert!(spread(Kernel::Rbf { gamma: f64::NAN }, None).is_err());
        assert!(spread(Kernel::Rbf { gamma: 1.0 }, Some(1.0)).is_err());
    }
}
