//! Scores for rows that a method has not seen.

use serde::{Deserialize, Serialize};

use crate::auto::Gallery;
use crate::neighbours::Search;
use crate::projection::{Projection, scaled};
use crate::rows::add_scaled;
use crate::spreading::{Kernel, Spreading};
use crate::{Data, Error, FeatureKind, Labels, Matrix, Method, Propagation, Result, Rows, spreading};

/// What a fit leaves behind for new rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Predictor {
    Vote(Vote),
    Gallery(Box<Gallery>),
}

/// A new row takes the weighted mean of the known rows' scores.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Vote {
    weighing: Weighing,
    search: Search,
    scaling: FeatureKind,
    /// One for each view, or none.
    projections: Vec<Projection>,
    view_weights: Vec<f64>,
    /// The only rows that vote, if not all do.
    voters: Option<Vec<usize>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Weighing {
    Even {
        k: usize,
    },
    /// The heat kernel, with σ this share of the mean distance to the row's own `k` neighbours.
    Heat {
        k: usize,
        scale: f64,
    },
    Rbf {
        gamma: f64,
    },
}

/// A method's result for the rows that it saw, and the means to go on to new rows.
pub struct Fit {
    /// Each row of the scores sums to 1, or is zero. `auto` leaves them empty: it scores one class a row.
    pub propagation: Propagation,
    /// `None` for a ready graph.
    pub predictor: Option<Predictor>,
}

impl Method {
    pub fn fit(&self, data: &Data, labels: &Labels) -> Result<Fit> {
        let prepared = self.prepare(data)?;
        if let Some(by_track) = &prepared.by_track {
            Labels { classes: 0, given: &vec![None; labels.given.len()], denied: &[] }.check(data.rows()?)?;
            prepared.constraints.check_labels(labels.given)?;
            let (propagation, gallery) = by_track.fit(labels)?;
            return Ok(Fit { propagation, predictor: Some(Predictor::Gallery(Box::new(gallery))) });
        }
        let (mut propagation, learned) = prepared.propagate_and_learn(labels)?;
        for (scores, &class) in propagation.scores.iter_mut().zip(&propagation.classes) {
            scores.iter_mut().for_each(|score| *score = if class.is_some() { score.max(0.0) } else { 0.0 });
            if !share_out(scores)
                && let Some(class) = class
            {
                scores[class] = 1.0;
            }
        }
        let mut vote = Vote {
            weighing: Weighing::Heat { k: self.values.k, scale: self.values.scale },
            search: self.values.search,
            scaling: data.kind,
            projections: prepared.projections().to_vec(),
            view_weights: propagation.view_weights.clone(),
            voters: None,
        };
        if let Some(projections) = learned {
            (vote.weighing, vote.projections) = (Weighing::Even { k: 1 }, projections);
            vote.voters = Some(labels.labelled().map(|(row, _)| row).collect());
        }
        Ok(Fit { propagation, predictor: data.graph.is_none().then_some(Predictor::Vote(vote)) })
    }
}

impl Spreading<'_> {
    /// How new rows get their scores. `None` for a ready matrix.
    pub fn predictor(&self, views: usize) -> Option<Predictor> {
        let (weighing, search) = match self.kernel {
            Kernel::Nearest { k, search, .. } => (Weighing::Even { k }, search),
            Kernel::Rbf { gamma } => (Weighing::Rbf { gamma }, Search::Exact),
            Kernel::Dense(_) | Kernel::Sparse(_) => return None,
        };
        let (projections, view_weights) = (Vec::new(), vec![1.0; views]);
        let scaling = FeatureKind::Raw;
        Some(Predictor::Vote(Vote { weighing, search, scaling, projections, view_weights, voters: None }))
    }
}

impl Predictor {
    /// Rows by `classes`. A row of zeros is unknown. `known` and `scores` are the views and scores of the fit.
    pub fn predict(&self, new: &[Rows], known: &[Rows], scores: Rows, classes: usize) -> Result<Matrix> {
        let rows = Data { views: new, ..Data::default() }.rows()?;
        if !new.iter().map(|view| view.width()).eq(known.iter().map(|view| view.width())) {
            return Err(Error::Input(
                "the new rows must have the views and columns of the fitted rows".into(),
            ));
        }
        let mut predicted = Matrix::zeros(rows, classes.max(1));
        match self {
            Self::Vote(_)
                if scores.width() != predicted.width()
                    || known.iter().any(|view| view.len() != scores.len()) =>
            {
                return Err(Error::Input("the scores are not those of the fitted rows".into()));
            }
            Self::Vote(vote) => vote.add_up(new, known, scores, &mut predicted)?,
            Self::Gallery(gallery) => {
                for (scores, found) in predicted.iter_mut().zip(gallery.recognise(new)?) {
                    found.into_iter().for_each(|(class, confidence)| scores[class] = confidence);
                }
            }
        }
        Ok(predicted)
    }
}

impl Vote {
    /// `None` if the rows stay as they are.
    fn embed(&self, view: usize, rows: Rows) -> Result<Option<Matrix>> {
        match self.projections.get(view) {
            Some(projection) => projection.transform(rows).map(Some),
            None => Ok((self.scaling != FeatureKind::Raw).then(|| scaled(rows, self.scaling))),
        }
    }

    fn add_up(&self, new: &[Rows], known: &[Rows], scores: Rows, sums: &mut Matrix) -> Result<()> {
        let (k, scale) = match self.weighing {
            Weighing::Even { k } => (k, f32::INFINITY),
            Weighing::Heat { k, scale } => (k, scale as f32),
            Weighing::Rbf { gamma } => return add_up_rbf(new, known, scores, gamma, sums),
        };
        for (view, (&new, &known)) in new.iter().zip(known).enumerate() {
            let voters = self.voters.as_ref().map(|voters| known.select(voters.iter().copied()));
            let known = voters.as_ref().map_or(known, Matrix::view);
            let (queries, rows) = (self.embed(view, new)?, self.embed(view, known)?);
            let (queries, rows) =
                (queries.as_ref().map_or(new, Matrix::view), rows.as_ref().map_or(known, Matrix::view));
            let found = self.search.nearest_to(queries, rows, k)?;
            for (row, sum) in sums.iter_mut().enumerate() {
                let squares = found.squared_distances(row);
                let mean = squares.iter().map(|squared| squared.sqrt()).sum::<f32>() / squares.len() as f32;
                let width = 2.0 * (scale * mean.max(1e-15)).powi(2);
                for (other, squared) in found.of(row) {
                    let weight = self.view_weights[view] as f32 * ((squares[0] - squared) / width).exp();
                    add_scaled(
                        sum,
                        weight,
                        scores.row(self.voters.as_ref().map_or(other, |voters| voters[other])),
                    );
                }
            }
        }
        sums.iter_mut().for_each(|sum| _ = share_out(sum));
        Ok(())
    }
}

fn add_up_rbf(new: &[Rows], known: &[Rows], scores: Rows, gamma: f64, sums: &mut Matrix) -> Result<()> {
    let (rows, classes) = (sums.len(), sums.width());
    let scores = faer::Mat::from_fn(scores.len(), classes, |row, class| f64::from(scores.row(row)[class]));
    for start in (0..rows).step_by(1024) {
        let block: Vec<Rows> = new.iter().map(|view| view.slice(start..rows.min(start + 1024))).collect();
        let weights = spreading::rbf(&block, known, gamma)?;
        let weights = faer::MatRef::from_column_major_slice(&weights, block[0].len(), scores.nrows());
        for (row, votes) in (weights * &scores).row_iter().enumerate() {
            let total = votes.sum().max(f64::MIN_POSITIVE);
            sums.row_mut(start + row)
                .iter_mut()
                .zip(votes.iter())
                .for_each(|(share, vote)| *share = (vote / total) as f32);
        }
    }
    Ok(())
}

/// Scales scores to sum to 1. False if they are all zero.
fn share_out(scores: &mut [f32]) -> bool {
    let total: f64 = scores.iter().map(|&score| f64::from(score)).sum();
    scores.iter_mut().filter(|_| total > 0.0).for_each(|score| *score = (f64::from(*score) / total) as f32);
    total > 0.0
}
