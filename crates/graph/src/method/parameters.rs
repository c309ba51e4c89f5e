//! Every parameter: its type, default, range and meaning, and the methods that take it.

use super::algorithm::Algorithm::{self, *};
use crate::neighbours::Search;
use crate::solver::Stopping;
use crate::{Error, Result};

/// A type that a parameter's text can hold.
trait Value: Sized {
    fn read(text: &str) -> Option<Self>;
    fn show(&self) -> String;
}

macro_rules! plain {
    ($($type:ty),+) => {$(
        impl Value for $type {
            fn read(text: &str) -> Option<Self> {
                text.parse().ok()
            }

            fn show(&self) -> String {
                self.to_string()
            }
        }
    )+};
}
plain!(usize, f64, bool);

/// `auto` leaves the value to be worked out from the data.
impl Value for Option<f64> {
    fn read(text: &str) -> Option<Self> {
        if text == "auto" { Some(None) } else { f64::read(text).map(Some) }
    }

    fn show(&self) -> String {
        self.map_or("auto".into(), |value| value.show())
    }
}

macro_rules! choices {
    ($($name:ident { $($variant:ident $text:literal),+ })+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name { $($variant),+ }
        choices!(impl $name { $($variant $text),+ });
    )+};
    (impl $name:ident { $($variant:ident $text:literal),+ }) => {
        impl Value for $name {
            fn read(text: &str) -> Option<Self> {
                match text {
                    $($text => Some(Self::$variant),)+
                    _ => None,
                }
            }

            fn show(&self) -> String {
                match self { $(Self::$variant => $text),+ }.into()
            }
        }
    };
}
choices! {
    Preset { Default "default", Paper "paper" }
    Kernel { Heat "heat", Binary "binary", Rbf "rbf" }
    BandMode { Inside "inside", Anchored "anchored", Masked "masked" }
    Neighbourhood { Nearest "nearest", Threshold "threshold" }
    Sharing { Shared "shared", Separate "separate", None "none" }
    Fusion { Late "late", Early "early" }
    Solver { Iterative "iterative", Dense "dense", Band "band" }
    Metric { Cosine "cosine", Euclidean "euclidean" }
}
choices!(impl Search { Auto "auto", Exact "exact", Approximate "approximate" });

/// The weights τ of the views.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Weights {
    /// Learned by MLPP where it runs; uniform elsewhere.
    Auto,
    Uniform,
    Fixed(Vec<f64>),
}

impl Weights {
    /// The weights to start from, summing to 1.
    pub(crate) fn initial(&self, views: usize) -> Result<Vec<f64>> {
        match self {
            Self::Fixed(weights) if weights.len() != views => {
                Err(Error::parameter("weights", format!("one number for each of {views} views"), self.show()))
            }
            Self::Fixed(weights) => {
                Ok(weights.iter().map(|part| part / weights.iter().sum::<f64>()).collect())
            }
            _ => Ok(vec![1.0 / views as f64; views]),
        }
    }
}

impl Value for Weights {
    fn read(text: &str) -> Option<Self> {
        match text {
            "auto" => Some(Self::Auto),
            "uniform" => Some(Self::Uniform),
            _ => {
                let parts = text.split('/').map(|part| f64::read(part.trim()).filter(non_negative));
                parts.collect::<Option<Vec<f64>>>().filter(|all| positive(&all.iter().sum())).map(Self::Fixed)
            }
        }
    }

    fn show(&self) -> String {
        match self {
            Self::Auto => "auto".into(),
            Self::Uniform => "uniform".into(),
            Self::Fixed(weights) => weights.iter().map(f64::show).collect::<Vec<_>>().join("/"),
        }
    }
}

fn positive(value: &f64) -> bool {
    value.is_finite() && *value > 0.0
}

fn non_negative(value: &f64) -> bool {
    value.is_finite() && *value >= 0.0
}

/// What a value must be, in words and as a test.
type Requirement<T> = (&'static str, fn(&T) -> bool);

const COUNT: Requirement<usize> = ("a whole number of at least 1", |&count| count >= 1);
const POSITIVE: Requirement<f64> = ("a finite number above 0", positive);
const NON_NEGATIVE: Requirement<f64> = ("a finite number of at least 0", non_negative);
const SHARE: Requirement<f64> = ("a number from 0 to 1", |share| (0.0..=1.0).contains(share));
const POSITIVE_OR_AUTO: Requirement<Option<f64>> =
    ("auto or a finite number above 0", |x| x.iter().all(positive));
const NON_NEGATIVE_OR_AUTO: Requirement<Option<f64>> =
    ("auto or a finite number of at least 0", |x| x.iter().all(non_negative));

const fn any<T>(words: &'static str) -> Requirement<T> {
    (words, |_| true)
}

/// One parameter of a method, for help texts and bindings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: &'static str,
    /// The current value, in the form that [`super::Method::set`] reads.
    pub value: String,
    /// Completes "NAME must be ...".
    pub rule: &'static str,
    pub help: &'static str,
}

macro_rules! parameters {
    ($($name:ident: $type:ty = $default:expr, $rule:expr, $takers:expr, $help:literal;)+) => {
        /// Checked values. Each method reads those that it takes.
        #[derive(Clone, Debug, PartialEq)]
        pub(crate) struct Parameters { $(#[doc = $help] pub $name: $type),+ }

        impl Parameters {
            fn common() -> Self {
                Self { $($name: $default),+ }
            }

            pub(super) fn list(&self, algorithm: Algorithm) -> Vec<Parameter> {
                let mut list = Vec::new();
                $(let (takers, rule): (&[&[Algorithm]], Requirement<$type>) = (&$takers, $rule);
                if takers.iter().any(|family| family.contains(&algorithm)) {
                    list.push(Parameter { name: stringify!($name), value: self.$name.show(), rule: rule.0, help: $help });
                })+
                list
            }

            /// `name` comes from [`Self::list`].
            pub(super) fn set(&mut self, name: &'static str, text: &str) -> Result<()> {
                $(if name == stringify!($name) {
                    let (words, holds): Requirement<$type> = $rule;
                    let value = Value::read(&text.to_lowercase()).filter(holds);
                    self.$name = value.ok_or_else(|| Error::parameter(name, words, format!("{text:?}")))?;
                })+
                Ok(())
            }
        }
    };
}

pub(crate) const MLPP: &[Algorithm] = &[MlppClp, PbMlppClp, CmlppClp, PcbMlppClp];
pub(crate) const BANDED: &[Algorithm] = &[PbMlppClp, PcbMlppClp];
pub(crate) const CONSTRAINED: &[Algorithm] = &[CmlppClp, PcbMlppClp];
pub(crate) const ON_A_GRAPH: &[Algorithm] = &[Lgc, Gfhf, Mad, OmniProp, Camlp, Poisson];
pub(crate) const LOCALITY: &[Algorithm] = &[Lpp, Npe, Olpp, Pclpp, Golpp];
pub(crate) const DISCRIMINANT: &[Algorithm] = &[Lda, Sda, Ssdl, Mmp];
const OWN_GRAPH: &[Algorithm] = &[Lnp, Mlan];

parameters! {
    preset: Preset = Preset::Default, any("default or paper"), [MLPP, ON_A_GRAPH, LOCALITY],
        "paper keeps to the stereo paper's text wherever it speaks";
    k: usize = 10, COUNT, [MLPP, ON_A_GRAPH, OWN_GRAPH, LOCALITY, &[Sda, Ssdl, Mmp]],
        "Neighbours of each row";
    kernel: Kernel = Kernel::Heat, any("heat, binary or rbf"), [ON_A_GRAPH],
        "Edge weights: heat or binary between neighbours, rbf between all rows";
    scale: f64 = 0.3, POSITIVE, [MLPP, ON_A_GRAPH, LOCALITY],
        "The heat kernel's σ, in mean neighbour distances";
    rbf_gamma: f64 = 20.0, POSITIVE, [ON_A_GRAPH], "The rbf kernel is exp(-rbf_gamma d²)";
    search: Search = Search::Auto, any("auto, exact or approximate"),
        [MLPP, ON_A_GRAPH, OWN_GRAPH, LOCALITY, &[Sda, Ssdl, Mmp]], "The neighbour search over all rows";
    weights: Weights = Weights::Auto, any("auto, uniform or a number of at least 0 per view, as in 0.7/0.3"),
        [MLPP, ON_A_GRAPH, OWN_GRAPH, LOCALITY, DISCRIMINANT],
        "View weights τ; auto lets MLPP and MLAN learn them, and is uniform elsewhere";
    fusion: Fusion = Fusion::Late, any("late or early"), [MLPP, ON_A_GRAPH, LOCALITY],
        "late sums one graph per view; early builds one graph on the joined views";
    components: usize = 200, COUNT, [MLPP, ON_A_GRAPH, OWN_GRAPH, LOCALITY, DISCRIMINANT],
        "Principal components kept of pixels, and before any projection";
    projection: Sharing = Sharing::Shared, any("shared, separate or none"), [MLPP],
        "One MLPP projection for all views, one for each, or none";
    dimensions: usize = 40, COUNT, [MLPP, LOCALITY, DISCRIMINANT],
        "The most columns of the projection";
    projection_k: usize = 5, COUNT, [MLPP, LOCALITY], "Neighbours in the graph that the projection preserves";
    link_weight: f64 = 10.0, NON_NEGATIVE, [MLPP], "Weight of must-links in the projection";
    rounds: usize = 10, ("a whole number from 1 to 1000", |rounds| (1..=1000).contains(rounds)),
        [MLPP, &[Mlan, Golpp]], "The most alternations";
    band: f64 = 0.15, ("a number above 0 and at most 2", |&share| share > 0.0 && share <= 2.0), [BANDED],
        "The band's share a_p: rows within a_p/2 of the film from each other may be neighbours";
    band_mode: BandMode = BandMode::Inside, any("inside, anchored or masked"), [BANDED],
        "Search inside the band, there and among labelled rows, or everywhere and then cut";
    mu: f64 = 0.05, POSITIVE, [MLPP, LOCALITY, &[Lgc, Lnp]], "Weight of the given labels; a = 1/(1 + mu)";
    beta: f64 = 1.0, NON_NEGATIVE, [CONSTRAINED, &[Sda, Ssdl]],
        "Weight of must-links, or of the neighbour graph in SDA and SSDL";
    gamma: Option<f64> = Some(0.0), NON_NEGATIVE_OR_AUTO, [CONSTRAINED],
        "Weight of cannot-links, below mu/(2 d_max); auto is half that bound";
    alpha: f64 = 0.0, ("a number from 0 to 0.99", |alpha| (0.0..=0.99).contains(alpha)), [CONSTRAINED],
        "How far links diffuse to neighbouring rows";
    diffusion: Neighbourhood = Neighbourhood::Nearest, any("nearest or threshold"), [CONSTRAINED],
        "Links diffuse to the 5 nearest rows, or to those nearer than the threshold";
    threshold: Option<f64> = None, POSITIVE_OR_AUTO, [CONSTRAINED],
        "That distance; auto is the mean distance to the 5 nearest";
    mu1: f64 = 1.0, POSITIVE, [&[Mad]], "Weight of the given labels";
    mu2: Option<f64> = None, POSITIVE_OR_AUTO, [&[Mad]], "Weight of smoothness; auto is 0.1 over the mean degree";
    mu3: f64 = 0.01, POSITIVE, [&[Mad]], "Weight of abandoning the walk";
    dummy: bool = false, any("true or false"), [&[Mad]], "Also score \"none of these\", which lowers confidence";
    prior: Option<f64> = None, POSITIVE_OR_AUTO, [&[OmniProp]],
        "The prior's strength λ; auto is 0.1 times the mean degree";
    coupling: Option<f64> = None, POSITIVE_OR_AUTO, [&[Camlp]],
        "The neighbours' weight β; auto is 10 over the mean degree";
    affinity: f64 = 1.0, SHARE, [&[Camlp]], "The class affinity Ω is this much identity, the rest uniform";
    screening: f64 = 0.01, NON_NEGATIVE, [&[Poisson]], "0 is Poisson learning as published";
    bandwidth: f64 = 1.0, POSITIVE, [&[Golpp, Ssdl]], "GoLPP's η or SSDL's t², in mean squared neighbour distances";
    diversity: f64 = 0.01, NON_NEGATIVE, [&[Ssdl]], "Weight g of diversity";
    ridge: f64 = 0.1, POSITIVE, [DISCRIMINANT], "The ridge ρ, in mean squared row lengths";
    absolute_ridge: Option<f64> = None, POSITIVE_OR_AUTO, [DISCRIMINANT], "The ridge ρ itself, in place of ridge";
    unit_columns: bool = false, any("true or false"), [DISCRIMINANT], "Scale the projection's columns to length 1";
    metric: Metric = Metric::Cosine, any("cosine or euclidean"), [DISCRIMINANT],
        "The distance to the nearest labelled row";
    decode: bool = false, any("true or false"), [MLPP, ON_A_GRAPH, OWN_GRAPH, LOCALITY, DISCRIMINANT],
        "Give each track one name, and different names to tracks that are on screen together";
    solver: Solver = Solver::Iterative, any("iterative, dense or band"), [MLPP, LOCALITY, &[Lgc]],
        "Conjugate gradients, or a direct solve to compare with";
    tolerance: f64 = 1e-8, ("a number above 0 and below 1", |&value| value > 0.0 && value < 1.0),
        [MLPP, ON_A_GRAPH, OWN_GRAPH, LOCALITY], "Relative residual at which to stop; single precision from 1e-6 up";
    max_iterations: usize = 2000, COUNT, [MLPP, ON_A_GRAPH, OWN_GRAPH, LOCALITY], "The most iterations";
}

impl Parameters {
    pub(super) fn defaults(algorithm: Algorithm, preset: Preset) -> Self {
        let mut all = Self::common();
        all.decode = CONSTRAINED.contains(&algorithm);
        if MLPP.contains(&algorithm) || LOCALITY.contains(&algorithm) || algorithm == Lgc {
            all.tolerance = 1e-6;
        }
        match algorithm {
            Lnp => all.mu = 1.0 / 9.0,
            Mlan => (all.k, all.rounds) = (9, 5),
            Golpp => (all.rounds, all.bandwidth) = (3, 0.1),
            Lda | Sda | Ssdl | Mmp => (all.k, all.beta, all.components, all.dimensions) = (2, 0.1, 300, 300),
            _ => {}
        }
        if preset == Preset::Paper {
            (all.scale, all.dimensions, all.projection) = (1.0, 75, Sharing::Separate);
            (all.band_mode, all.diffusion) = (BandMode::Masked, Neighbourhood::Threshold);
            (all.gamma, all.alpha, all.decode) = (None, 0.1, false);
        }
        all
    }

    pub(crate) fn stopping(&self) -> Stopping {
        Stopping { tolerance: self.tolerance, max_iterations: self.max_iterations }
    }
}
