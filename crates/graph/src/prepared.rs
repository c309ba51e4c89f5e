//! A method's stages: features, projection, graph, scores, classes.

use rayon::prelude::*;

use crate::auto::TrackTable;
use crate::decode::Decoder;
use crate::links::Constraints;
use crate::method::parameters::{BandMode, CONSTRAINED, DISCRIMINANT, Fusion, Kernel, MLPP, ON_A_GRAPH};
use crate::projection::{self, Embedded, Projection};
use crate::propagators::{self, Scored};
use crate::similarity::{self, Band, Scope, Signs};
use crate::solver::System;
use crate::{Algorithm, Data, Error, Labels, Matrix, Method, Propagation, Result, Sparse};

/// A method with its projection and graph made, ready for any number of label sets.
#[derive(Clone, Debug)]
pub struct Prepared {
    pub(crate) method: Method,
    pub(crate) constraints: Constraints,
    pub(crate) by_track: Option<TrackTable>,
    embedded: Embedded,
    band: Option<Band>,
    /// Absent where the graph depends on the labels, or there is none.
    graph: Option<Sparse>,
}

impl Prepared {
    fn new(method: &Method, data: &Data) -> Result<Self> {
        let algorithm = method.algorithm();
        let constraints = Constraints::new(data)?;
        data.views.iter().try_for_each(|view| view.check_finite())?;
        let band = method.band(data)?;
        let embedded = Embedded { projections: Vec::new(), views: Vec::new(), weights: vec![1.0] };
        let mut prepared =
            Self { method: method.clone(), constraints, by_track: None, embedded, band, graph: None };
        if let Some(graph) = data.graph {
            prepared.graph = Some(prepared.adopt(graph)?);
        } else if algorithm == Algorithm::Auto {
            prepared.by_track = Some(TrackTable::new(data, &prepared.constraints)?);
        } else {
            prepared.embedded =
                projection::embed(method, data, &prepared.constraints, prepared.band.as_ref())?;
            let anchored = prepared.band.is_some() && method.values.band_mode == BandMode::Anchored;
            if !(anchored || algorithm == Algorithm::Mlan || DISCRIMINANT.contains(&algorithm)) {
                prepared.graph = Some(prepared.build_graph(&[])?);
            }
        }
        Ok(prepared)
    }

    /// The views after scaling and any projection that needs no labels. Empty for `auto` or a ready graph.
    pub fn views(&self) -> &[Matrix] {
        &self.embedded.views
    }

    /// What maps new rows of each view into [`Self::views`]. Empty where rows are only scaled.
    pub fn projections(&self) -> &[Projection] {
        &self.embedded.projections
    }

    /// The weights τ of the views.
    pub fn view_weights(&self) -> &[f64] {
        &self.embedded.weights
    }

    /// The fused graph, normalised for the MLPP methods, unless it depends on the labels.
    pub fn graph(&self) -> Option<&Sparse> {
        self.graph.as_ref()
    }

    pub fn method(&self) -> &Method {
        &self.method
    }

    pub fn constraints(&self) -> &Constraints {
        &self.constraints
    }

    pub(crate) fn joined_views(&self) -> Matrix {
        projection::join(&self.embedded.views, &self.embedded.weights)
    }

    fn adopt(&self, graph: &Sparse) -> Result<Sparse> {
        let algorithm = self.method.algorithm();
        if !(MLPP.contains(&algorithm) || ON_A_GRAPH.contains(&algorithm)) {
            let able: Vec<&str> = ON_A_GRAPH.iter().chain(MLPP).map(|able| able.name()).collect();
            let (name, able) = (algorithm.name(), able.join(", "));
            return Err(Error::Input(format!("{name} needs features; these methods take a graph: {able}")));
        }
        if self.band.is_some() && self.method.values.band_mode == BandMode::Anchored {
            return Err(Error::parameter("band_mode", "inside or masked on a ready graph", "anchored"));
        }
        let graph = Sparse::from_edges(graph.size(), graph.entries())?;
        if !graph.degrees().iter().sum::<f64>().is_finite() {
            return Err(Error::Input("the graph's weights are too large: their sum overflows".into()));
        }
        Ok(self.finish(graph, true))
    }

    /// The MLPP methods normalise each view by its own degrees; the others fuse first.
    fn finish(&self, mut weights: Sparse, mask: bool) -> Sparse {
        if let Some(band) = self.band.as_ref().filter(|_| mask) {
            weights = weights.filter(|a, b| band.contains(a, b));
        }
        if MLPP.contains(&self.method.algorithm()) { weights.normalised() } else { weights }
    }

    fn build_graph(&self, anchors: &[usize]) -> Result<Sparse> {
        let values = &self.method.values;
        let masked = values.band_mode == BandMode::Masked;
        let band = self.band.as_ref().filter(|_| !masked);
        let scope = band.map_or(Scope::All(values.search), |band| Scope::Band(band, anchors));
        let of_view = |view: &Matrix| {
            let near = || similarity::distances(view.view(), values.k, scope);
            let weights = match (self.method.algorithm(), values.kernel) {
                (Algorithm::Lnp, _) => similarity::reconstruction(view.view(), &near()?, Signs::NonNegative)?,
                (_, Kernel::Heat) => similarity::heat(&near()?, values.scale),
                (_, Kernel::Binary) => similarity::binary(&near()?),
                (_, Kernel::Rbf) => similarity::rbf(view.view(), values.rbf_gamma)?,
            };
            Ok(self.finish(weights, masked))
        };
        match (self.views(), values.fusion) {
            ([only], _) => of_view(only),
            (_, Fusion::Early) => of_view(&self.joined_views()),
            (views, Fusion::Late) => {
                let graphs: Vec<Sparse> = views.par_iter().map(of_view).collect::<Result<_>>()?;
                let terms: Vec<_> = self.view_weights().iter().copied().zip(&graphs).collect();
                Ok(Sparse::weighted_sum(&terms))
            }
        }
    }

    /// Runs `work` on the graph, which an anchored band builds around the labelled rows.
    pub fn with_graph<T>(&self, labels: &Labels, work: impl FnOnce(&Sparse) -> Result<T>) -> Result<T> {
        match &self.graph {
            Some(graph) => work(graph),
            None if self.band.is_none() => Err(Error::Input(format!("{} has no fixed graph", self.method))),
            None => work(&self.build_graph(&labels.labelled().map(|(row, _)| row).collect::<Vec<_>>())?),
        }
    }

    /// The paper's `H` over this method's graph, with the links if the method is a constrained one.
    pub(crate) fn system(&self, graph: &Sparse) -> Result<System> {
        let (algorithm, values) = (self.method.algorithm(), &self.method.values);
        let normalised = if MLPP.contains(&algorithm) { graph.clone() } else { graph.clone().normalised() };
        let mut system = propagators::consistency(normalised, values);
        if CONSTRAINED.contains(&algorithm) {
            let features = (values.alpha > 0.0 && !self.views().is_empty()).then(|| self.joined_views());
            propagators::constrain(&mut system, &self.constraints, features.as_ref(), graph, values)?;
        }
        Ok(system)
    }

    fn score_on(&self, graph: &Sparse, labels: &Labels) -> Result<Scored> {
        let (algorithm, values) = (self.method.algorithm(), &self.method.values);
        let mut scored = match algorithm {
            Algorithm::Gfhf => propagators::gfhf(graph, labels, values),
            Algorithm::Mad => propagators::mad(graph, labels, values),
            Algorithm::OmniProp => propagators::omni_prop(graph, labels, values),
            Algorithm::Camlp => propagators::camlp(graph, labels, values),
            Algorithm::Poisson => propagators::poisson(graph, labels, values),
            Algorithm::Lnp => propagators::lnp(graph, labels, values),
            _ => propagators::spread(&self.system(graph)?, labels, values),
        }?;
        let linked = CONSTRAINED.contains(&algorithm) && values.beta > 0.0;
        let must = linked.then_some(&self.constraints.must);
        let outward = (algorithm == Algorithm::Lnp).then(|| graph.transposed());
        scored.settle_reach(labels, outward.as_ref().unwrap_or(graph), must);
        Ok(scored)
    }

    /// Names every row.
    pub fn propagate(&self, labels: &Labels) -> Result<Propagation> {
        Ok(self.propagate_and_learn(labels)?.0)
    }

    /// Also returns the projections that the labels led to, if the method has any.
    pub(crate) fn propagate_and_learn(
        &self,
        labels: &Labels,
    ) -> Result<(Propagation, Option<Vec<Projection>>)> {
        let (algorithm, values) = (self.method.algorithm(), &self.method.values);
        labels.check(self.constraints.component_of.len())?;
        // Turning decoding off is how a user says that a track may switch person.
        if values.decode || !self.method.is_set("decode") {
            self.constraints.check_labels(labels.given)?;
        }
        if let Some(by_track) = &self.by_track {
            return Ok((by_track.by_row(&by_track.name(labels)?), None));
        }
        labels.check_dense()?;
        let (mut view_weights, mut learned) = (self.view_weights().to_vec(), None);
        let scored = if labels.labelled().next().is_none() {
            Scored::exact(labels.seeds(|_| 0.0))
        } else if DISCRIMINANT.contains(&algorithm) {
            let (scores, projections) = projection::nearest_labelled(&self.method, &self.embedded, labels)?;
            learned = Some(projections);
            Scored::exact(scores)
        } else if algorithm == Algorithm::Mlan {
            let (mut scored, graph) = propagators::mlan(self.views(), &mut view_weights, labels, values)?;
            scored.settle_reach(labels, &graph, None);
            scored
        } else {
            self.with_graph(labels, |graph| self.score_on(graph, labels))?
        };
        if scored.scores.view().check_finite().is_err() {
            return Err(Error::Numerical(
                "the scores overflowed: a parameter or weight is out of scale".into(),
            ));
        }
        let decoder = Decoder::new(labels, values.decode.then_some(&self.constraints));
        let (classes, confidences) = decoder.dense(&scored.scores, scored.dummy.as_deref());
        let Scored { scores, dummy, convergence, .. } = scored.with_prior();
        Ok((Propagation { classes, confidences, scores, dummy, view_weights, convergence }, learned))
    }
}

impl Method {
    /// Does all the work that does not depend on the labels.
    pub fn prepare(&self, data: &Data) -> Result<Prepared> {
        Prepared::new(self, data)
    }

    /// Names every row.
    pub fn propagate(&self, data: &Data, labels: &Labels) -> Result<Propagation> {
        labels.check(data.rows()?)?;
        if self.algorithm() != Algorithm::Auto {
            labels.check_dense()?;
        }
        self.prepare(data)?.propagate(labels)
    }
}
