//! How a scan is to be made.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Layout, Result};

const SAMPLES_PER_SECOND: f64 = 5.0;
const STALL_SECONDS: f64 = 60.0;
/// A heading of `--help`.
const ENGINE: &str = "Engine";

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

/// How a scan is to be made. These are also the options of the command and of Python, and what a project remembers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
pub struct Settings {
    /// flat, sbs, hsbs, fsbs, tb, htb or ftb, with -rl appended if the right eye comes first [default: detected]
    #[arg(long, value_name = "LAYOUT")]
    #[serde(rename = "layout")]
    pub stereo: Option<Layout>,
    /// Look only for faces, and not for people seen from the side or from behind
    #[arg(long, conflicts_with = "person_detector")]
    pub faces_only: bool,
    /// auto, neural or classic. With auto a project keeps its engine, and a new one is neural if the models can be had
    #[arg(long, default_value_t = Engine::Auto, help_heading = ENGINE)]
    pub engine: Engine,
    /// The folder of the models [default: $CASTLIST_MODELS, or downloaded once]
    #[arg(long, value_name = "DIR", help_heading = ENGINE)]
    pub models: Option<PathBuf>,
    /// embedding, or the paper's pixels [default: pixels only for the classic engine]
    #[arg(long, value_name = "KIND", help_heading = ENGINE)]
    pub features: Option<FeatureKind>,
    /// A 112x112 ArcFace-style model in place of SFace
    #[arg(long, value_name = "FILE.onnx", help_heading = ENGINE)]
    pub embedder: Option<PathBuf>,
    /// Another export of YOLOX, to find people with
    #[arg(long, value_name = "FILE.onnx", help_heading = ENGINE)]
    pub person_detector: Option<PathBuf>,
    /// What runs the models: auto, onnx or tract
    #[arg(long, env = "CASTLIST_RUNTIME", default_value_t = Runtime::Auto, help_heading = ENGINE)]
    pub runtime: Runtime,
    /// Decode on the graphics hardware: auto, or a method of FFmpeg's such as vaapi, cuda or videotoolbox
    #[arg(long, value_name = "NAME", help_heading = ENGINE)]
    pub hwaccel: Option<String>,
    /// How often to look for faces [default: 5]
    #[arg(long, value_name = "N", help_heading = ENGINE)]
    pub samples_per_second: Option<f64>,
    /// The smallest face to find, as a share of the picture's height [default: it follows the scene]
    #[arg(long, value_name = "SHARE", help_heading = ENGINE)]
    pub min_face: Option<f32>,
    /// Give a film up when its decoder is silent for this long
    #[arg(long = "stall-timeout", value_name = "SECONDS", default_value_t = STALL_SECONDS, help_heading = ENGINE)]
    pub stall_seconds: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            stereo: None,
            faces_only: false,
            engine: Engine::Auto,
            models: None,
            features: None,
            embedder: None,
            person_detector: None,
            runtime: Runtime::Auto,
            hwaccel: None,
            samples_per_second: None,
            min_face: None,
            stall_seconds: STALL_SECONDS,
        }
    }
}

impl Settings {
    /// How many frames a second are searched.
    pub fn sampling_rate(&self) -> f64 {
        self.samples_per_second.unwrap_or(SAMPLES_PER_SECOND)
    }

    /// The same settings in a form that JSON can hold, which has only Unicode paths.
    pub fn for_storing(&self) -> Self {
        let mut stored = self.clone();
        for path in
            [&mut stored.models, &mut stored.embedder, &mut stored.person_detector].into_iter().flatten()
        {
            *path = path.display().to_string().into();
        }
        stored
    }

    pub fn feature_kind(&self) -> FeatureKind {
        let classic = self.engine == Engine::Classic;
        self.features.unwrap_or(if classic { FeatureKind::Pixels } else { FeatureKind::Embedding })
    }

    pub(crate) fn check(&self) -> Result<()> {
        let pixels = self.feature_kind() == FeatureKind::Pixels;
        let fault = if !(0.5..=120.0).contains(&self.sampling_rate()) {
            format!("samples per second must be from 0.5 to 120, not {}", self.sampling_rate())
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
            (Settings { samples_per_second: Some(f64::NAN), ..usual() }, "samples per second"),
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
