//! The comparison of methods, all from the same labels.

use castlist_graph::Error::{Numerical, TooManyRows};
use castlist_graph::{Algorithm, Data, Method, Prepared};

use crate::dataset::borrowed;
use crate::figure::ACCURACY;
use crate::study::weights_text;
use crate::{Error, Figure, Findings, Result, Study};

pub(super) fn compare(study: &Study, report: &mut Findings) -> Result<()> {
    let title = format!("Methods, with {} of {} rows labelled", study.budget(), study.dataset.rows());
    let mut figure = Figure::new("methods", title, None, ACCURACY);
    for method in &study.settings.methods {
        let outcome = prepare(study, study.settings.apply(method)?)
            .and_then(|prepared| study.accuracies(&prepared, report));
        match outcome {
            Err(Error::Graph(cause @ (TooManyRows { .. } | Numerical(_)))) => {
                report.note(format!("left out {method}: {cause}"))
            }
            accuracies => figure.add(&method.to_string(), None, accuracies?),
        }
    }
    report.figures.push(figure);
    Ok(())
}

fn prepare(study: &Study, mut method: Method) -> Result<Prepared> {
    let is_mlan = method.algorithm() == Algorithm::Mlan;
    if let Some(crop) = study.dataset.crop.filter(|_| is_mlan) {
        let descriptors = crop.describe(&borrowed(&study.dataset.views));
        return Ok(method.prepare(&Data { views: &borrowed(&descriptors), ..Data::default() })?);
    }
    let learns_weights = is_mlan || method.takes("projection");
    if method.takes("weights") && !method.is_set("weights") && !learns_weights {
        method.set("weights", weights_text(study.mlpp.view_weights()))?;
    }
    // The graph methods, which are those that iterate, can share one PCA.
    match method.takes("tolerance") && !method.is_set("components") {
        true => study.prepare(&method, &study.reduced),
        false => study.prepare_from_start(&method),
    }
}
