//! The papers' experiments, as tables and plots.
//!
//! A [`Study`] holds a [`Dataset`] and the label sets that every method shares. Each [`Experiment`] gives a
//! [`Findings`] of figures, and each figure is written as a CSV table and an SVG plot.

mod dataset;
mod descriptors;
mod error;
mod experiments;
mod figure;
mod plot;
mod report;
mod study;

pub use dataset::Dataset;
pub use descriptors::Crop;
pub use error::{Error, Result};
pub use experiments::Experiment;
pub use figure::{Figure, Point, Spread};
pub use report::Findings;
pub use study::{Design, Study};
