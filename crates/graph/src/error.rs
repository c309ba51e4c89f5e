//! What can go wrong. Each message states the rule that was broken.

use std::fmt::Display;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("{name} must be {rule}, not {value}")]
    Parameter { name: &'static str, rule: String, value: String },
    #[error("row {row} of the features holds NaN or an infinite value")]
    NotFinite { row: usize },
    /// Inputs that do not fit each other, or a value that they may not hold.
    #[error("{0}")]
    Input(String),
    #[error("{what} refers to row {row}, but there are {rows} rows, counted from 0")]
    NoSuchRow { what: &'static str, row: usize, rows: usize },
    #[error("rows {first} and {second} {why}")]
    Contradiction { first: usize, second: usize, why: &'static str },
    #[error("{what} takes at most {limit} rows, not {rows}")]
    TooManyRows { what: &'static str, limit: usize, rows: usize },
    /// A decomposition or solve that broke down.
    #[error("{0}")]
    Numerical(String),
    /// The names were kept by another program meanwhile, or never whole. They can be worked out again.
    #[error("the kept names lack their record {0}")]
    MissingRecord(String),
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// `rule` completes "NAME must be ...".
    pub fn parameter(name: &'static str, rule: impl Into<String>, value: impl Display) -> Self {
        Self::Parameter { name, rule: rule.into(), value: value.to_string() }
    }
}
