//! LGC, the stereo paper's four methods (its equations 9 and 21, corrected), and LNP.

use super::scored::Scored;
use crate::links::Constraints;
use crate::method::parameters::{Neighbourhood, Parameters, Solver};
use crate::similarity::{self, Scope};
use crate::solver::{Diffusion, LinkOperator, System};
use crate::{Error, Labels, Matrix, Result, Sparse};

const DIFFUSION_NEIGHBOURS: usize = 5;
/// Keeps the threshold's graph sparse where many rows are near-copies.
const MAX_WITHIN_THRESHOLD: usize = 100;

/// `H = μI + I - S`.
pub(crate) fn consistency(normalised: Sparse, values: &Parameters) -> System {
    System::symmetric(vec![1.0 + values.mu; normalised.size()], normalised)
}

/// Adds `β Lap(F_s) - γ Lap(F_d)`. Links diffuse among the features' neighbours, or else the graph's.
pub(crate) fn constrain(
    system: &mut System,
    constraints: &Constraints,
    features: Option<&Matrix>,
    graph: &Sparse,
    values: &Parameters,
) -> Result<()> {
    let diffusion = match features {
        _ if values.alpha == 0.0 => None,
        Some(features) => Some(Diffusion::new(&neighbourhoods(features, values)?, values.alpha)),
        None => Some(Diffusion::new(graph, values.alpha)),
    };
    let must = LinkOperator { links: constraints.must.clone(), diffusion: diffusion.clone() };
    system.add_laplacian(values.beta, must);
    let cannot = LinkOperator { links: constraints.cannot.clone(), diffusion };
    let largest_degree = cannot.degrees().into_iter().fold(0.0, f64::max);
    if largest_degree > 0.0 {
        let bound = values.mu / (2.0 * largest_degree);
        let gamma = values.gamma.unwrap_or(bound / 2.0);
        if gamma >= bound {
            let rule = format!("below mu/(2 d_max) = {bound:.4e} here, or the system may be indefinite");
            return Err(Error::parameter("gamma", rule, gamma));
        }
        system.add_laplacian(-gamma, cannot);
    }
    Ok(())
}

fn neighbourhoods(features: &Matrix, values: &Parameters) -> Result<Sparse> {
    let nearest = similarity::distances(features.view(), DIFFUSION_NEIGHBOURS, Scope::All(values.search))?;
    if values.diffusion == Neighbourhood::Nearest {
        return Ok(nearest);
    }
    let radius = values.threshold.unwrap_or_else(|| similarity::mean_of(&nearest, f64::sqrt));
    similarity::within(features.view(), radius, MAX_WITHIN_THRESHOLD, values.search)
}

/// Solves `H F = μY`.
pub(crate) fn spread(system: &System, labels: &Labels, values: &Parameters) -> Result<Scored> {
    let mut scores = labels.seeds(|_| values.mu);
    match values.solver {
        Solver::Iterative => return Scored::solving(system, scores, values),
        Solver::Dense => system.solve_dense(&mut scores)?,
        Solver::Band => system.solve_band(&mut scores)?,
    }
    Ok(Scored::exact(scores))
}

/// Iterates `F = aVF + (1 - a)Y` with `a = 1/(1 + μ)`, on reconstruction weights `V`.
pub(crate) fn lnp(reconstruction: &Sparse, labels: &Labels, values: &Parameters) -> Result<Scored> {
    let system = System::dominant(vec![1.0 + values.mu; reconstruction.size()], reconstruction.clone());
    Scored::solving(&system, labels.seeds(|_| values.mu), values)
}
