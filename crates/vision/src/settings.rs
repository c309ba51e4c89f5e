//! How a scan is to be made.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

macro_rules! choice {
    ($(#[$doc:meta])* $name:ident, $what:literal: $($(#[$about:meta])* $variant:ident = $word:literal),+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum $name { $($(#[$about])* #[serde(rename = $word)] $variant),+ }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> std::result::Result<Self, String> {
                match text.to_lowercase().as_str() {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(format!("{text:?} is not {}: use {}", $what, [$($word),+].join(", "))),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(match self { $(Self::$variant => $word),+ })
            }
        }
    };
}

choice!(Engine, "an engine":
    /// Neural, as far as a scanner is concerned; a new project may fall back to classic.
    Auto = "auto",
    Neural = "neural",
    Classic = "classic"
);
choice!(FeatureKind, "a kind of feature": Embedding = "embedding", Pixels = "pixels");
choice!(Runtime, "a runtime": Auto = "auto", Onnx = "onnx", Tract = "tract");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub engine: Engine,
    /// By default embeddings for the neural engine, and pixels for the classic one.
    pub features: Option<FeatureKind>,
    /// The folder of the two models. By default they are downloaded once into the user's cache.
    pub models: Option<PathBuf>,
    /// A 112x112 ArcFace-style ONNX model in place of SFace.
    pub embedder: Option<PathBuf>,
    /// An export of YOLOX in place of the usual one.
    pub person_detector: Option<PathBuf>,
    /// Follow faces alone, and look for no people.
    pub faces_only: bool,
    pub runtime: Runtime,
    pub samples_per_second: f64,
    /// The smallest face to find, as a share of the picture's height. By default it follows the scene.
    pub min_face: Option<f32>,
    /// How long FFmpeg may stay silent before the film is given up.
    pub stall_seconds: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            engine: Engine::Auto,
            features: None,
            models: None,
            embedder: None,
            person_detector: None,
            faces_only: false,
            runtime: Runtime::Auto,
            samples_per_second: 5.0,
            min_face: None,
            stall_seconds: 60.0,
        }
    }
}

impl Settings {
    /// How many frames a second are searched.
    pub fn sampling_rate(&self) -> f64 {
        self.samples_per_second
    }

    pub fn feature_kind(&self) -> FeatureKind {
        let classic = self.engine == Engine::Classic;
        self.features.unwrap_or(if classic { FeatureKind::Pixels } else { FeatureKind::Embedding })
    }

    pub(crate) fn check(&self) -> Result<()> {
        let pixels = self.feature_kind() == FeatureKind::Pixels;
        let fault = if !(0.5..=120.0).contains(&self.samples_per_second) {
            format!("samples per second must be from 0.5 to 120, not {}", self.samples_per_second)
        } else if let Some(share) = self.min_face.filter(|share| !(0.005..=0.9).contains(share)) {
            format!("the smallest face must be from 0.005 to 0.9 of the picture's height, not {share}")
        } else if !(self.stall_seconds.is_finite() && self.stall_seconds > 0.0) {
            format!("the stall timeout must be a positive number of seconds, not {}", self.stall_seconds)
        } else if self.engine == Engine::Classic && !pixels {
            "the classic engine has only pixel features: embeddings need the neural engine".into()
        } else if self.embedder.is_some() && pixels {
            "an embedder has no use with pixel features: choose the neural engine and embeddings".into()
        } else {
            return Ok(());
        };
        Err(Error::Setting(fault))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_out_of_range_are_refused_by_name() {
        let usual = Settings::default;
        let cases = [
            (Settings { samples_per_second: f64::NAN, ..usual() }, "samples per second"),
            (Settings { min_face: Some(0.0), ..usual() }, "smallest face"),
            (Settings { stall_seconds: -1.0, ..usual() }, "stall timeout"),
            (
                Settings { engine: Engine::Classic, features: Some(FeatureKind::Embedding), ..usual() },
                "classic",
            ),
            (Settings { engine: Engine::Classic, embedder: Some("a.onnx".into()), ..usual() }, "embedder"),
        ];
        for (settings, cause) in cases {
            assert!(settings.check().unwrap_err().to_string().contains(cause), "{cause}");
        }
        assert!(usual().check().is_ok());
    }
}
