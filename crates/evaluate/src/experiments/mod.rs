//! The experiments, one to a module.

mod band;
mod constraints;
mod discriminant;
mod methods;
mod questions;

use std::str::FromStr;

use crate::{Error, Findings, Result, Study};

/// Tables and figures are numbered as in the stereo paper.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Experiment {
    /// Table 2: the comparison of methods.
    Methods,
    /// Figure 2: the full and the band matrix.
    Matrices,
    /// Figures 3 to 5 and 8 to 10: accuracy and speed-up against the band's width.
    Band,
    /// Figures 6 and 7: labels against constraints.
    Constraints,
    /// Figure 11: stereo against one eye.
    Stereo,
    /// Accuracy against the number of answers, for each way of choosing questions.
    Questions,
    /// LDA, SDA, SSDL and MMP against labels per person and dimension.
    Discriminant,
}

impl Experiment {
    pub const ALL: [Self; 7] = [
        Self::Methods,
        Self::Matrices,
        Self::Band,
        Self::Constraints,
        Self::Stereo,
        Self::Questions,
        Self::Discriminant,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Methods => "methods",
            Self::Matrices => "matrices",
            Self::Band => "band",
            Self::Constraints => "constraints",
            Self::Stereo => "stereo",
            Self::Questions => "questions",
            Self::Discriminant => "discriminant",
        }
    }

    pub fn run(self, study: &Study) -> Result<Findings> {
        let run = match self {
            Self::Methods => methods::compare,
            Self::Matrices => band::matrices,
            Self::Band => band::widths,
            Self::Constraints => constraints::against_labels,
            Self::Stereo => band::one_eye,
            Self::Questions => questions::by_rule,
            Self::Discriminant => discriminant::compare,
        };
        let mut report = Findings::default();
        run(study, &mut report)?;
        Ok(report)
    }
}

impl FromStr for Experiment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|each| each.name().eq_ignore_ascii_case(text.trim()));
        found.ok_or_else(|| {
            Error::Input(format!("the experiments are {}", Self::ALL.map(Self::name).join(", ")))
        })
    }
}
