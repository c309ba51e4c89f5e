//! What the experiments share: settings, label sets and scoring.

use castlist_graph::active::Rule;
use castlist_graph::{Algorithm, FeatureKind, Labels, Matrix, Method, Prepared};

use crate::dataset::borrowed;
use crate::{Dataset, Error, Findings, Result};

const MAX_REPEATS: usize = 1000;

#[derive(Clone, Debug)]
pub struct Design {
    /// Label sets, or splits, per figure.
    pub repeats: usize,
    pub seed: u64,
    /// The share of the rows that is labelled.
    pub share: f64,
    /// How the labelled rows are chosen.
    pub choice: Rule,
    /// The methods to compare. Their own parameters override `parameters`.
    pub methods: Vec<Method>,
    /// `(name, value)`, set on every method that takes it.
    pub parameters: Vec<(String, String)>,
    /// The band widths `a_p`.
    pub bands: Vec<f64>,
    /// Training rows per person for LDA, SDA, SSDL and MMP; by default half.
    pub training_rows: Option<usize>,
}

impl Default for Design {
    fn default() -> Self {
        Self {
            repeats: 5,
            seed: 0,
            share: 0.05,
            choice: Rule::Clp,
            methods: Algorithm::ALL.iter().copied().map(Method::new).collect(),
            parameters: Vec::new(),
            bands: vec![0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5],
            training_rows: None,
        }
    }
}

impl Design {
    pub fn check(&self) -> Result<()> {
        let refuse =
            |name, rule: &str, value: String| Err(castlist_graph::Error::parameter(name, rule, value).into());
        if !(1..=MAX_REPEATS).contains(&self.repeats) {
            return refuse("repeats", &format!("from 1 to {MAX_REPEATS}"), self.repeats.to_string());
        }
        if !(self.share > 0.0 && self.share < 1.0) {
            return refuse("share", "above 0 and below 1", self.share.to_string());
        }
        if ![Rule::Clp, Rule::Random].contains(&self.choice) {
            return refuse("choice", "clp or random", self.choice.name().into());
        }
        if self.training_rows == Some(0) {
            return refuse("training-rows", "at least 1", "0".into());
        }
        self.bands.iter().try_for_each(|band| Method::new(Algorithm::PbMlppClp).set("band", band))?;
        for (name, value) in &self.parameters {
            let mut takers =
                Algorithm::ALL.iter().copied().map(Method::new).filter(|method| method.takes(name));
            takers
                .next()
                .ok_or_else(|| Error::Input(format!("no method has a parameter {name:?}")))?
                .set(name, value)?;
        }
        Ok(())
    }

    /// `method` with the common parameters that it takes and has not set itself.
    pub(crate) fn apply(&self, method: &Method) -> Result<Method> {
        let mut changed = method.clone();
        for (name, value) in
            self.parameters.iter().filter(|(name, _)| method.takes(name) && !method.is_set(name))
        {
            changed.set(name, value)?;
        }
        Ok(changed)
    }

    pub(crate) fn method(&self, algorithm: Algorithm) -> Result<Method> {
        self.apply(&Method::new(algorithm))
    }

    /// One seed per repeat.
    pub(crate) fn seeds(&self) -> impl Iterator<Item = u64> + use<> {
        let first = self.seed.wrapping_mul(MAX_REPEATS as u64);
        (0..self.repeats as u64).map(move |repeat| first.wrapping_add(repeat))
    }
}

/// A class, or none, for every row.
pub(crate) type Given = Vec<Option<usize>>;

pub struct Study {
    pub(crate) dataset: Dataset,
    pub(crate) settings: Design,
    /// The views after scaling and PCA, which every graph method starts from.
    pub(crate) reduced: Vec<Matrix>,
    /// MLPP-CLP, whose projection chooses the labels and whose weights fuse the baselines' graphs.
    pub(crate) mlpp: Prepared,
    /// One per repeat.
    pub(crate) label_sets: Vec<Given>,
}

impl Study {
    pub fn new(dataset: Dataset, settings: Design) -> Result<Self> {
        settings.check()?;
        let views = borrowed(&dataset.views);
        let data = dataset.data(&views, dataset.kind);
        let (rows, named) = (data.rows()?, dataset.people.iter().flatten().count());
        if rows != dataset.rows() {
            return Err(Error::Input(format!(
                "the features have {rows} rows, but the truth has {}",
                dataset.rows()
            )));
        }
        if dataset.rows_by_person().len() < 2 || named < 10 {
            return Err(Error::Input("the truth must name at least 10 rows, of at least 2 people".into()));
        }
        if let Some(crop) = dataset.crop {
            views.iter().try_for_each(|view| crop.check(view.width()))?;
        }
        let reduced = settings.method(Algorithm::Mlan)?.prepare(&data)?.views().to_vec();
        let mlpp = settings
            .method(Algorithm::MlppClp)?
            .prepare(&dataset.data(&borrowed(&reduced), FeatureKind::Raw))?;
        let mut study = Self { dataset, settings, reduced, mlpp, label_sets: Vec::new() };
        let choose = |seed| study.first_labels(study.settings.choice, study.budget(), seed);
        study.label_sets = study.settings.seeds().map(choose).collect::<Result<_>>()?;
        Ok(study)
    }

    /// The number of labels that the share allows.
    pub fn budget(&self) -> usize {
        let named = self.dataset.people.iter().flatten().count();
        ((self.settings.share * named as f64).round() as usize).clamp(2, named - 1)
    }

    /// Up to `count` labels, chosen when there are none yet.
    pub(crate) fn first_labels(&self, rule: Rule, count: usize, seed: u64) -> Result<Given> {
        let mut given = vec![None; self.dataset.rows()];
        // Some of the chosen rows will have no true name.
        let asked = count * self.dataset.rows() / self.dataset.people.iter().flatten().count();
        let chosen = self.mlpp.choose(rule, &self.labels(&given), asked, seed)?;
        chosen.into_iter().filter(|&row| self.answer(&mut given, row)).take(count).for_each(drop);
        Ok(given)
    }

    /// Labels `row` with its true name, unless it has none or its track already has another.
    pub(crate) fn answer(&self, given: &mut Given, row: usize) -> bool {
        let (constraints, person) = (self.mlpp.constraints(), self.dataset.people[row]);
        let track = &constraints.components[constraints.component_of[row]];
        if track.iter().all(|&other| given[other].is_none() || given[other] == person) {
            given[row] = person;
        }
        given[row].is_some()
    }

    pub(crate) fn labels<'a>(&self, given: &'a Given) -> Labels<'a> {
        Labels { classes: self.dataset.classes(), given, denied: &[] }
    }

    /// Prepares a graph method on views that are already scaled.
    pub(crate) fn prepare(&self, method: &Method, views: &[Matrix]) -> Result<Prepared> {
        Ok(method.prepare(&self.dataset.data(&borrowed(views), FeatureKind::Raw))?)
    }

    /// Prepares a method on the features as the user gave them.
    pub(crate) fn prepare_from_start(&self, method: &Method) -> Result<Prepared> {
        Ok(method.prepare(&self.dataset.data(&borrowed(&self.dataset.views), self.dataset.kind))?)
    }

    /// The percentage named rightly of the rows that have a true name and no label in `left_out`.
    pub(crate) fn accuracy(
        &self,
        prepared: &Prepared,
        given: &Given,
        left_out: &Given,
        report: &mut Findings,
    ) -> Result<f64> {
        let result = prepared.propagate(&self.labels(given))?;
        if !result.convergence.converged {
            report.note(format!("{} did not converge; raise max_iterations", prepared.method()));
        }
        let scored =
            (0..given.len()).filter(|&row| left_out[row].is_none() && self.dataset.people[row].is_some());
        Ok(percentage(scored.map(|row| result.classes[row] == self.dataset.people[row])))
    }

    /// The accuracy with each of the shared label sets.
    pub(crate) fn accuracies(&self, prepared: &Prepared, report: &mut Findings) -> Result<Vec<f64>> {
        self.label_sets.iter().map(|given| self.accuracy(prepared, given, given, report)).collect()
    }
}

pub(crate) fn percentage(outcomes: impl Iterator<Item = bool>) -> f64 {
    let (right, all) = outcomes.fold((0, 0), |(right, all), outcome| (right + usize::from(outcome), all + 1));
    100.0 * right as f64 / f64::from(all.max(1))
}

/// View weights as the parameter `weights` reads them.
pub(crate) fn weights_text(weights: &[f64]) -> String {
    weights.iter().map(f64::to_string).collect::<Vec<_>>().join("/")
}
