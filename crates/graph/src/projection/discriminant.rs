//! Projections that use the labels: LDA, SDA, SSDL and MMP.

use faer::Mat;
use rayon::prelude::*;

use super::embedded::{Embedded, join, project};
use super::linear::{Projection, unit_columns};
use super::scatter;
use crate::eigen::{self, Eigen, End, symmetric_product, trace, with_ridge};
use crate::method::parameters::{Metric, Parameters};
use crate::neighbours::nearest_by_class;
use crate::rows::dot;
use crate::similarity::{self, Scope};
use crate::{Algorithm, Error, Labels, Matrix, Method, Result, Rows, Sparse};

/// MMP's weight between two labelled rows of a class, times the class's size.
const MMP_CLASS_WEIGHT: f64 = 5.0;
/// MMP's weight of the margin between classes, against closeness within them.
const MMP_MARGIN: f64 = 0.1;

pub(super) fn fit(method: &Method, x: Rows, labels: &Labels) -> Result<Eigen> {
    let values = &method.values;
    let mut classes = labels.members();
    classes.retain(|members| !members.is_empty());
    if classes.is_empty() {
        return Err(Error::Input(format!("{} needs at least one labelled row", method.algorithm().name())));
    }
    let near = || similarity::distances(x, values.k, Scope::All(values.search));
    let (left, right) = match method.algorithm() {
        Algorithm::Sda => sda(x, &classes, &near()?, values),
        Algorithm::Ssdl => ssdl(x, &classes, &near()?, values),
        Algorithm::Mmp => mmp(x, &classes, labels.given, &similarity::binary(&near()?)),
        _ => lda(x, &classes),
    };
    let count = if method.algorithm() == Algorithm::Mmp { classes.len() } else { classes.len().max(2) - 1 };
    let mean_square = x.iter().map(|row| f64::from(dot(row, row))).sum::<f64>() / x.len() as f64;
    let ridge = values.absolute_ridge.unwrap_or(values.ridge * mean_square);
    let right = with_ridge(right, ridge);
    let mut map =
        eigen::solve(left.as_ref(), Some(right.as_ref()), End::Highest, count.min(values.dimensions))?;
    if values.unit_columns {
        map.vectors = unit_columns(map.vectors);
    }
    Ok(map)
}

/// The sum of `size * (centre - origin)'(centre - origin)` over the classes.
fn between_classes(sums: &[Vec<f64>], classes: &[Vec<usize>], origin: &[f64]) -> Mat<f64> {
    let centres = Mat::from_fn(classes.len(), origin.len(), |class, at| {
        let size = classes[class].len() as f64;
        size.sqrt() * (sums[class][at] / size - origin[at])
    });
    symmetric_product(centres.as_ref(), centres.as_ref())
}

/// The between-class and the total scatter of the labelled rows.
fn lda(x: Rows, classes: &[Vec<usize>]) -> (Mat<f64>, Mat<f64>) {
    let (labelled, sums) = (classes.concat(), scatter::sums_of(x, classes));
    let mean_at = |at: usize| sums.iter().map(|sum| sum[at]).sum::<f64>() / labelled.len() as f64;
    let mean: Vec<f64> = (0..x.width()).map(mean_at).collect();
    let centred =
        Mat::from_fn(labelled.len(), x.width(), |row, at| f64::from(x.row(labelled[row])[at]) - mean[at]);
    (between_classes(&sums, classes, &mean), symmetric_product(centred.as_ref(), centred.as_ref()))
}

fn sda(x: Rows, classes: &[Vec<usize>], near: &Sparse, values: &Parameters) -> (Mat<f64>, Mat<f64>) {
    let (between, total) = lda(x, classes);
    (between, total + values.beta * scatter::of_laplacian(x, &similarity::binary(near)))
}

/// Splits each edge of SDA's graph into similarity, to be kept, and diversity, to be spread.
fn ssdl(x: Rows, classes: &[Vec<usize>], near: &Sparse, values: &Parameters) -> (Mat<f64>, Mat<f64>) {
    let (between, total) = lda(x, classes);
    let alike = similarity::decaying(near, values.bandwidth * similarity::mean_of(near, |squared| squared));
    let similar = scatter::of_laplacian(x, &alike);
    let diverse = scatter::of_laplacian(x, &alike.map(|_, _, weight| 1.0 - weight));
    let (kept, spread) = (trace(similar.as_ref()), trace(diverse.as_ref()));
    let weight = if kept > 0.0 { values.beta * (kept + spread) / kept } else { 0.0 };
    (between + values.diversity * weight * diverse, total + weight * similar)
}

fn mmp(x: Rows, classes: &[Vec<usize>], given: &[Option<usize>], edges: &Sparse) -> (Mat<f64>, Mat<f64>) {
    let both_labelled = |a: usize, b: usize| given[a].is_some() && given[b].is_some();
    let between = edges.filter(|a, b| both_labelled(a, b) && given[a] != given[b]);
    let within = edges.filter(|a, b| !both_labelled(a, b));
    // All pairs of a class are its sum times itself, less each row times itself.
    let mut degrees = within.degrees();
    let mut unpaired = degrees.clone();
    for members in classes {
        let weight = MMP_CLASS_WEIGHT / members.len() as f64;
        for &row in members {
            degrees[row] += weight * (members.len() - 1) as f64;
            unpaired[row] -= weight;
        }
    }
    let classmates = between_classes(&scatter::sums_of(x, classes), classes, &vec![0.0; x.width()]);
    let close = scatter::of_diagonal(x, |row| unpaired[row]) - scatter::of_laplacian(x, &within)
        + MMP_CLASS_WEIGHT * classmates;
    (
        MMP_MARGIN * scatter::of_laplacian(x, &between) + (1.0 - MMP_MARGIN) * close,
        scatter::of_diagonal(x, |row| degrees[row]),
    )
}

/// Scores each class by the inverse squared distance, once projected, to its nearest labelled row.
///
/// Also returns each view's whole projection.
pub(crate) fn nearest_labelled(
    method: &Method,
    embedded: &Embedded,
    labels: &Labels,
) -> Result<(Matrix, Vec<Projection>)> {
    let (mut views, mut projections) = (Vec::new(), Vec::new());
    for (view, reduction) in embedded.views.iter().zip(&embedded.projections) {
        let map = fit(method, view.view(), labels)?;
        projections.push(reduction.then(&map, method.values.metric == Metric::Cosine));
        let mut projected = project(view.view(), &map);
        if method.values.metric == Metric::Cosine {
            projected.normalise_rows();
        }
        views.push(projected);
    }
    let joined = join(&views, &embedded.weights);
    let mut scores = labels.seeds(|_| 0.0);
    nearest_by_class(joined.view(), &labels.members(), &mut scores)?;
    scores.par_iter_mut().with_min_len(1024).for_each(|row| {
        row.iter_mut().for_each(|score| *score = score.max(1e-30).recip());
        let sum: f32 = row.iter().sum();
        row.iter_mut().for_each(|score| *score /= sum);
    });
    Ok((scores, projections))
}
