//! Each way of turning a graph and labels into scores. `W` is the graph and `D` its degrees.

mod consistency;
mod harmonic;
mod regularised;
mod scored;
#[cfg(test)]
mod tests;

pub(crate) use self::consistency::{consistency, constrain, lnp, spread};
pub(crate) use self::harmonic::{gfhf, mlan, omni_prop};
pub(crate) use self::regularised::{camlp, mad, poisson};
pub(crate) use self::scored::Scored;
