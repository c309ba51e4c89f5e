//! Linear projections. Each starts from principal components `X` and solves one kind of eigenproblem.

mod discriminant;
mod embedded;
mod golpp;
mod linear;
mod locality;
mod mlpp;
mod scatter;
#[cfg(test)]
mod tests;

pub(crate) use self::discriminant::nearest_labelled;
use self::embedded::project;
pub(crate) use self::embedded::{Embedded, join};
use self::linear::unit_columns;
pub use self::linear::{Projection, scaled};
use crate::eigen::Eigen;
use crate::links::Constraints;
use crate::method::parameters::{BANDED, BandMode, DISCRIMINANT, LOCALITY, MLPP, Metric, Sharing};
use crate::similarity::{Band, Scope};
use crate::{Algorithm, Data, Error, FeatureKind, Labels, Matrix, Method, Result, Rows};

const GOLPP_ROWS_PER_COMPONENT: usize = 5;

/// A method's projection of each view, and the views' weights τ.
#[derive(Clone, Debug, PartialEq)]
pub struct Fitted {
    pub projections: Vec<Projection>,
    pub view_weights: Vec<f64>,
}

impl Method {
    /// The band of rows near in time, for the methods that use one.
    pub(crate) fn band(&self, data: &Data) -> Result<Option<Band>> {
        let banded = BANDED.contains(&self.algorithm());
        banded.then(|| Ok(Band::new(data.time_order()?, self.values.band))).transpose()
    }

    /// Whether [`Self::fit_projection`] applies.
    pub fn projects(&self) -> bool {
        let mlpp = MLPP.contains(&self.algorithm()) && self.values.projection != Sharing::None;
        mlpp || LOCALITY.contains(&self.algorithm()) || DISCRIMINANT.contains(&self.algorithm())
    }

    /// The maps that this method applies to its views. Only LDA, SDA, SSDL and MMP read `labels`.
    pub fn fit_projection(&self, data: &Data, labels: &Labels) -> Result<Fitted> {
        if !self.projects() || data.views.is_empty() {
            return Err(Error::Input(format!("{self} fits no projection to this input")));
        }
        let Embedded { mut projections, views, weights } =
            embed(self, data, &Constraints::new(data)?, self.band(data)?.as_ref())?;
        if DISCRIMINANT.contains(&self.algorithm()) {
            labels.check(data.rows()?)?;
            for (projection, view) in projections.iter_mut().zip(&views) {
                let map = discriminant::fit(self, view.view(), labels)?;
                *projection = projection.then(&map, self.values.metric == Metric::Cosine);
            }
        }
        Ok(Fitted { projections, view_weights: weights })
    }
}

/// Everything that happens to the features before labels or a graph.
pub(crate) fn embed(
    method: &Method,
    data: &Data,
    constraints: &Constraints,
    band: Option<&Band>,
) -> Result<Embedded> {
    let mut weights = method.values.weights.initial(data.views.len())?;
    let (mut projections, mut views) = match method.projects() || data.kind == FeatureKind::Pixels {
        true => reduce(method, data)?,
        false => (Vec::new(), data.views.iter().map(|&view| scaled(view, data.kind)).collect()),
    };
    if method.projects() && !DISCRIMINANT.contains(&method.algorithm()) {
        let maps = unsupervised(method, data, &views, constraints, band, &mut weights)?;
        for ((view, projection), map) in views.iter_mut().zip(&mut projections).zip(&maps) {
            *projection = projection.then(map, true);
            *view = project(view.view(), map);
            view.normalise_rows();
        }
    }
    Ok(Embedded { projections, views, weights })
}

fn of_one_kind(data: &Data) -> bool {
    data.views.iter().all(|view| view.width() == data.views[0].width())
}

/// Each view's principal components, and the view in them. Views of one width share theirs.
fn reduce(method: &Method, data: &Data) -> Result<(Vec<Projection>, Vec<Matrix>)> {
    let keeps_brightness = DISCRIMINANT.contains(&method.algorithm()) && data.kind == FeatureKind::Pixels;
    let scaling = if keeps_brightness { FeatureKind::Embeddings } else { data.kind };
    let mut components = method.values.components;
    if method.algorithm() == Algorithm::Golpp && !method.is_set("components") {
        // GoLPP has no ridge: with nearly as many components as rows, any graph can be fitted.
        components = components.min(data.views[0].len().div_ceil(GOLPP_ROWS_PER_COMPONENT));
    }
    if let [view] = data.views
        && method.algorithm() == Algorithm::Lda
        && view.width() <= components.min(view.len())
    {
        // With all components kept, PCA is a rotation, which changes nothing for LDA.
        let (map, centred) = Projection::centring(*view, scaling)?;
        return Ok((vec![map], vec![centred]));
    }
    let fit = |views: &[Rows]| Projection::pca(views, scaling, components);
    let maps = match of_one_kind(data) {
        true => vec![fit(data.views)?; data.views.len()],
        false => data.views.iter().map(|&view| fit(&[view])).collect::<Result<_>>()?,
    };
    let views = maps.iter().zip(data.views).map(|(map, &view)| map.transform(view)).collect::<Result<_>>()?;
    Ok((maps, views))
}

/// One map per view, with columns of unit length.
fn unsupervised(
    method: &Method,
    data: &Data,
    views: &[Matrix],
    constraints: &Constraints,
    band: Option<&Band>,
    weights: &mut Vec<f64>,
) -> Result<Vec<Eigen>> {
    let values = &method.values;
    let maps: Vec<Eigen> = if MLPP.contains(&method.algorithm()) {
        let band = band.filter(|_| values.band_mode != BandMode::Masked);
        let scope = band.map_or(Scope::All(values.search), |band| Scope::Band(band, &[]));
        let forms = views.iter().map(|view| mlpp::Forms::new(view.view(), constraints, scope, values));
        mlpp::fit(&forms.collect::<Result<Vec<_>>>()?, of_one_kind(data), weights, values)?
    } else {
        views.iter().map(|view| locality::fit(method, view.view(), constraints)).collect::<Result<_>>()?
    };
    Ok(maps.into_iter().map(|map| Eigen { vectors: unit_columns(map.vectors), ..map }).collect())
}
