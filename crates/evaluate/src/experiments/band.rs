//! What the band costs in accuracy and saves in time, in stereo and with one eye.

use std::time::Instant;

use castlist_graph::Algorithm::{CmlppClp, MlppClp, PbMlppClp, PcbMlppClp};
use castlist_graph::{FeatureKind, Matrix, Method};

use crate::dataset::borrowed;
use crate::figure::{ACCURACY, Axis};
use crate::study::weights_text;
use crate::{Figure, Findings, Result, Study, plot};

const BAND: Axis = ("band", "Share of the matrix in the band (a_p)");

pub(super) fn matrices(study: &Study, report: &mut Findings) -> Result<()> {
    let order = study.dataset.data(&borrowed(&study.reduced), FeatureKind::Raw).time_order()?;
    let mut place_of = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &row)| place_of[row] = place);
    let banded = study.settings.method(PbMlppClp)?;
    let anchored = banded.with("band_mode", "anchored")?;
    let labels = study.labels(&study.label_sets[0]);
    let mut panels = Vec::new();
    for (name, method) in [("Full", study.mlpp.method()), ("Band", &banded), ("Anchored band", &anchored)] {
        let entries: Vec<_> = study.prepare(method, &study.reduced)?.with_graph(&labels, |graph| {
            Ok(graph.entries().map(|(a, b, _)| (place_of[a], place_of[b])).collect())
        })?;
        panels.push((format!("{name}: {} entries", entries.len()), entries));
    }
    report.pictures.push(("matrices".into(), plot::matrices("The similarity matrix", order.len(), &panels)?));
    Ok(())
}

pub(super) fn widths(study: &Study, report: &mut Findings) -> Result<()> {
    let figure = Figure::new("band-accuracy", "Accuracy against the band's width", Some(BAND), ACCURACY);
    accuracy(study, &study.reduced, figure, report)?;
    speed(study, report)
}

pub(super) fn one_eye(study: &Study, report: &mut Findings) -> Result<()> {
    let [_, .., right] = &study.reduced[..] else {
        report.note("left out: the comparison with one eye needs two views");
        return Ok(());
    };
    let mut ranking = Figure::new("stereo", "All views against each alone", None, ACCURACY);
    for algorithm in [MlppClp, PbMlppClp, CmlppClp, PcbMlppClp] {
        let (method, name) = (study.settings.method(algorithm)?, algorithm.name());
        ranking.add(
            &format!("{name}, all views"),
            None,
            study.accuracies(&study.prepare(&method, &study.reduced)?, report)?,
        );
        for (number, view) in study.reduced.chunks(1).enumerate() {
            let alone = study.prepare(&method.with("weights", "auto")?, view)?;
            ranking.add(&format!("{name}, view {}", number + 1), None, study.accuracies(&alone, report)?);
        }
    }
    report.figures.push(ranking);
    let figure =
        Figure::new("one-eye", "Accuracy against the band's width, last view alone", Some(BAND), ACCURACY);
    accuracy(study, std::slice::from_ref(right), figure, report)
}

fn accuracy(study: &Study, views: &[Matrix], mut figure: Figure, report: &mut Findings) -> Result<()> {
    let method = |algorithm| -> Result<Method> {
        let method = study.settings.method(algorithm)?;
        Ok(if views.len() == 1 { method.with("weights", "auto")? } else { method })
    };
    let mut measure = |name: &str, band, method: Method| -> Result<()> {
        figure.add(name, band, study.accuracies(&study.prepare(&method, views)?, report)?);
        Ok(())
    };
    for algorithm in [MlppClp, CmlppClp] {
        measure(algorithm.name(), None, method(algorithm)?)?;
    }
    for &band in &study.settings.bands {
        for algorithm in [PbMlppClp, PcbMlppClp] {
            measure(algorithm.name(), Some(band), method(algorithm)?.with("band", band)?)?;
        }
        let anchored = method(PcbMlppClp)?.with("band", band)?.with("band_mode", "anchored")?;
        measure("pcb-mlpp-clp, anchored", Some(band), anchored)?;
    }
    report.figures.push(figure);
    Ok(())
}

/// Seconds for the graph, and for the graph and the solve together, in each repeat.
type Times = (Vec<f64>, Vec<f64>);

/// Times the stages that the paper times, so the projection is made beforehand.
fn time(study: &Study, method: &Method, solver: &str) -> Result<Times> {
    let mut method = method.with("projection", "none")?.with("solver", solver)?;
    method.set("weights", weights_text(study.mlpp.view_weights()))?;
    if method.takes("alpha") {
        // Diffused links fill the matrix, which leaves a band solve no band.
        method.set("alpha", 0)?;
    }
    let once = |given| {
        let start = Instant::now();
        let prepared = study.prepare(&method, study.mlpp.views())?;
        let graph = start.elapsed().as_secs_f64();
        prepared.propagate(&study.labels(given))?;
        Ok((graph, start.elapsed().as_secs_f64()))
    };
    study.label_sets.iter().map(once).collect()
}

fn speed(study: &Study, report: &mut Findings) -> Result<()> {
    let new = |name, title, y| Figure::new(name, title, Some(BAND), y).logarithmic();
    let mut seconds = new("band-seconds", "Time for the graph and the solve", ("seconds", "Seconds"));
    let mut graph = new(
        "band-graph-speedup",
        "Speed-up of the graph alone",
        ("speedup", "Times faster than the full graph"),
    );
    let full = study.settings.method(MlppClp)?;
    let iterative = time(study, &full, "iterative")?;
    let dense = report.unless_too_large(time(study, &full, "dense"))?;
    let axis = if dense.is_some() {
        "Times faster than mlpp-clp, dense solve"
    } else {
        "Times faster than mlpp-clp, iterative"
    };
    let mut total = new("band-speedup", "Speed-up of the graph and the solve", ("speedup", axis));
    let ratios = |slow: &[f64], fast: &[f64]| {
        slow.iter().zip(fast).map(|(slow, fast)| slow / fast).collect::<Vec<_>>()
    };
    let baseline = &dense.as_ref().unwrap_or(&iterative).1;
    let mut record = |name: &str, band, times: &Times| {
        seconds.add(name, band, times.1.clone());
        total.add(name, band, ratios(baseline, &times.1));
    };
    if let Some(dense) = &dense {
        record("mlpp-clp, dense solve", None, dense);
    }
    record("mlpp-clp, iterative", None, &iterative);
    let constrained = study.settings.method(CmlppClp)?;
    for (solver, words) in [("dense", "dense solve"), ("iterative", "iterative")] {
        if let Some(times) = report.unless_too_large(time(study, &constrained, solver))? {
            record(&format!("cmlpp-clp, {words}"), None, &times);
        }
    }
    for &band in &study.settings.bands {
        for algorithm in [PbMlppClp, PcbMlppClp] {
            let method = study.settings.method(algorithm)?.with("band", band)?;
            if let Some(times) = report.unless_too_large(time(study, &method, "band"))? {
                record(&format!("{}, band solve", algorithm.name()), Some(band), &times);
            }
            let times = time(study, &method, "iterative")?;
            record(&format!("{}, iterative", algorithm.name()), Some(band), &times);
            graph.add(algorithm.name(), Some(band), ratios(&iterative.0, &times.0));
        }
        graph.add("the paper's 1/a_p", Some(band), [band.recip()]);
    }
    report.figures.extend([graph, total, seconds]);
    Ok(())
}
