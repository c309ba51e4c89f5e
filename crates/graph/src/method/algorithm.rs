//! The methods by name.

use std::str::FromStr;

use crate::{Error, Result};

macro_rules! algorithms {
    ($($variant:ident $name:literal $summary:literal,)+) => {
        /// A method without its parameters.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Algorithm { $(#[doc = $summary] $variant),+ }

        impl Algorithm {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }

            pub fn summary(self) -> &'static str {
                match self { $(Self::$variant => $summary),+ }
            }
        }
    };
}

algorithms! {
    Auto "auto" "The default: names whole tracks and leaves strangers unknown",
    MlppClp "mlpp-clp" "Multi-graph locality preserving projection, then propagation",
    CmlppClp "cmlpp-clp" "MLPP-CLP with must-links and cannot-links",
    PbMlppClp "pb-mlpp-clp" "MLPP-CLP on a band of rows near in time",
    PcbMlppClp "pcb-mlpp-clp" "MLPP-CLP with both the band and the links",
    Lgc "lgc" "Local and global consistency",
    Gfhf "gfhf" "Gaussian fields and harmonic functions",
    Mad "mad" "Modified adsorption",
    OmniProp "omni-prop" "OMNI-Prop",
    Camlp "camlp" "Confidence-aware modulated label propagation",
    Mlan "mlan" "Multi-view learning with adaptive neighbours",
    Lnp "lnp" "Linear neighbourhood propagation",
    Poisson "poisson" "Poisson learning",
    Lpp "lpp" "Locality preserving projection, then LGC",
    Npe "npe" "Neighbourhood preserving embedding, then LGC",
    Olpp "olpp" "Orthogonal LPP, then LGC",
    Pclpp "pclpp" "Pairwise constrained LPP, then LGC",
    Golpp "golpp" "Graph-optimised LPP, then LGC",
    Lda "lda" "Regularised linear discriminant analysis, then the nearest labelled row",
    Sda "sda" "Semi-supervised discriminant analysis, then the nearest labelled row",
    Ssdl "ssdl" "SDA with similarity and diversity, then the nearest labelled row",
    Mmp "mmp" "Maximum margin projection, then the nearest labelled row",
}

impl FromStr for Algorithm {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wanted = text.trim().to_lowercase().replace('_', "-");
        Self::ALL.iter().copied().find(|algorithm| algorithm.name() == wanted).ok_or_else(|| {
            let names: Vec<&str> = Self::ALL.iter().map(|algorithm| algorithm.name()).collect();
            Error::parameter("method", format!("one of {}", names.join(", ")), format!("{text:?}"))
        })
    }
}
