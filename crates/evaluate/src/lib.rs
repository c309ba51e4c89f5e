//! The papers' experiments, as tables and plots.
//!
//! A [`Study`] holds a [`Dataset`] and the label sets that every method shares. Each [`Experiment`] gives a
//! [`Report`] of figures, and each figure is written as a CSV table and an SVG plot.

mod dataset;
mod descriptors;
mod error;
mod experiments;
mod plot;
mod report;
mod study;

pub use dataset::Dataset;
pub use descriptors::Crop;
pub use error::{Error, Result};
pub use experiments::Experiment;
pub use report::{Figure, Point, Report, Spread};
pub use study::{Settings, Study};
