//! Accuracy against the number of answers, for each way of choosing whom to ask about.

use castlist_graph::active::Rule;
use castlist_graph::{Algorithm, Prepared};

use crate::figure::ACCURACY;
use crate::{Figure, Findings, Result, Study};

/// The answers arrive in this many batches.
const BATCHES: usize = 10;

pub(super) fn by_rule(study: &Study, report: &mut Findings) -> Result<()> {
    let title = "Ways of choosing questions, for cmlpp-clp unless stated";
    let mut figure = Figure::new("questions", title, Some(("answers", "Answers")), ACCURACY);
    let paper = study.prepare(&study.settings.method(Algorithm::CmlppClp)?, &study.reduced)?;
    let auto = study.prepare_from_start(&study.settings.method(Algorithm::Auto)?)?;
    let mut budgets: Vec<usize> =
        (1..=BATCHES).map(|batch| (study.budget() * batch).div_ceil(BATCHES)).collect();
    budgets.dedup();
    let for_paper =
        Rule::ALL.into_iter().filter(|&rule| rule != Rule::Auto).map(|rule| (rule.name(), rule, &paper));
    let for_auto = [("auto, its own questions", Rule::Auto, &auto), ("auto, random", Rule::Random, &auto)];
    for (name, rule, prepared) in for_paper.chain(for_auto) {
        for seed in study.settings.seeds() {
            let outcome = curve(study, prepared, rule, &budgets, seed, report);
            let Some(accuracies) = report.unless_too_large(outcome)? else { break };
            budgets
                .iter()
                .zip(accuracies)
                .for_each(|(&budget, accuracy)| figure.add(name, Some(budget as f64), [accuracy]));
        }
    }
    report.figures.push(figure);
    Ok(())
}

/// The active rules start from CLP's first batch. CLP itself clusters anew for each budget.
fn curve(
    study: &Study,
    prepared: &Prepared,
    rule: Rule,
    budgets: &[usize],
    seed: u64,
    report: &mut Findings,
) -> Result<Vec<f64>> {
    let mut given = vec![None; study.dataset.rows()];
    let mut unanswerable = Vec::new();
    let mut accuracies = Vec::new();
    for &budget in budgets {
        if rule == Rule::Clp || (accuracies.is_empty() && ![Rule::Random, Rule::Auto].contains(&rule)) {
            given = study.first_labels(Rule::Clp, budget, seed)?;
        }
        let mut missing = if rule == Rule::Clp { 0 } else { budget - given.iter().flatten().count() };
        while missing > 0 {
            let mut chosen =
                prepared.choose(rule, &study.labels(&given), missing + unanswerable.len(), seed)?;
            chosen.retain(|row| !unanswerable.contains(row));
            if chosen.is_empty() {
                break;
            }
            chosen.truncate(missing);
            for row in chosen {
                match study.answer(&mut given, row) {
                    true => missing -= 1,
                    false => unanswerable.push(row),
                }
            }
        }
        accuracies.push(study.accuracy(prepared, &given, &given, report)?);
    }
    Ok(accuracies)
}
