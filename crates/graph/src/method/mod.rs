//! Choosing a method and its parameters.
//!
//! ```
//! use castlist_graph::{Data, FeatureKind, Labels, Method, Rows};
//!
//! let views = [Rows::new(&[0.0, 1.0, 3.0, 4.0], 1)?];
//! let data = Data { views: &views, kind: FeatureKind::Raw, ..Data::default() };
//! let labels = Labels { classes: 2, given: &[Some(0), None, None, Some(1)], denied: &[] };
//! let result = "lgc:k=2,scale=1".parse::<Method>()?.propagate(&data, &labels)?;
//! assert_eq!(result.classes, [Some(0), Some(0), Some(1), Some(1)]);
//! # Ok::<(), castlist_graph::Error>(())
//! ```

mod algorithm;
pub(crate) mod parameters;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use self::algorithm::Algorithm;
pub use self::parameters::Parameter;
use self::parameters::{Parameters, Preset};
use crate::{Error, Result};

/// An algorithm with checked parameters. As text it is `NAME` or `NAME:PARAMETER=VALUE,...`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Method {
    algorithm: Algorithm,
    /// What the user set, which overrides the defaults and the preset.
    given: Vec<(&'static str, String)>,
    pub(crate) values: Parameters,
}

impl Method {
    pub fn new(algorithm: Algorithm) -> Self {
        Self { algorithm, given: Vec::new(), values: Parameters::defaults(algorithm, Preset::Default) }
    }

    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    pub fn is_auto(&self) -> bool {
        self.algorithm == Algorithm::Auto
    }

    /// The parameters that this method takes, with their current values.
    pub fn parameters(&self) -> Vec<Parameter> {
        self.values.list(self.algorithm)
    }

    pub fn takes(&self, name: &str) -> bool {
        self.parameters().iter().any(|parameter| parameter.name == name)
    }

    /// Whether must-links and cannot-links can change this method's result.
    pub fn uses_links(&self) -> bool {
        let in_projection =
            self.projects() && (self.takes("link_weight") || self.algorithm == Algorithm::Pclpp);
        self.is_auto() || self.values.decode || self.takes("gamma") || in_projection
    }

    /// Whether the user set this parameter.
    pub fn is_set(&self, name: &str) -> bool {
        self.given.iter().any(|given| given.0 == name)
    }

    /// Sets one parameter from its text, or refuses it by name and changes nothing.
    pub fn set(&mut self, name: &str, value: impl fmt::Display) -> Result<()> {
        let names: Vec<&'static str> = self.parameters().iter().map(|parameter| parameter.name).collect();
        let wanted = name.trim().to_lowercase().replace('-', "_");
        let Some(&name) = names.iter().find(|&&known| known == wanted) else {
            let known = if names.is_empty() { "none".into() } else { names.join(", ") };
            let method = self.algorithm.name();
            return Err(Error::Input(format!("{method} has no parameter {name:?}; it takes {known}")));
        };
        let value = value.to_string().trim().to_owned();
        self.values.set(name, &value)?;
        self.given.retain(|given| given.0 != name);
        self.given.push((name, value));
        self.values = Parameters::defaults(self.algorithm, self.values.preset);
        self.given.iter().try_for_each(|(name, value)| self.values.set(name, value))
    }

    /// [`Self::set`] on a copy.
    pub fn with(&self, name: &str, value: impl fmt::Display) -> Result<Self> {
        let mut changed = self.clone();
        changed.set(name, value).map(|()| changed)
    }

    /// Sets each `PARAMETER=VALUE` of a list separated by commas.
    pub fn set_all(&mut self, list: &str) -> Result<()> {
        list.split(',').filter(|setting| !setting.trim().is_empty()).try_for_each(|setting| {
            let malformed = || Error::parameter("a parameter", "given as NAME=VALUE", format!("{setting:?}"));
            let (name, value) = setting.split_once('=').ok_or_else(malformed)?;
            self.set(name, value)
        })
    }
}

impl Default for Method {
    fn default() -> Self {
        Self::new(Algorithm::Auto)
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, list) = text.split_once(':').unwrap_or((text, ""));
        let mut method = Self::new(name.parse()?);
        method.set_all(list).map(|()| method)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.algorithm.name())?;
        for (at, (name, value)) in self.given.iter().enumerate() {
            write!(out, "{}{name}={value}", if at == 0 { ':' } else { ',' })?;
        }
        Ok(())
    }
}

impl TryFrom<String> for Method {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Method> for String {
    fn from(method: Method) -> Self {
        method.to_string()
    }
}
