//! The neural models: finding them, making them loadable and fast, and running them.

mod files;
mod onnx;
mod runtime;
mod sface;
#[cfg(feature = "tract")]
mod tract;
mod tuning;
pub mod yunet;

use std::path::Path;

pub use files::has_cached_models;
pub use runtime::{Network, use_onnx_runtime};

use self::runtime::Backend;
use self::sface::Head;
use crate::{Error, Result, Settings};

/// The side of the aligned face that an embedder takes.
pub const EMBEDDER_SIDE: usize = 112;
/// The variable that keeps SFace in floating point, so that every processor gives the same embeddings.
const EXACT: &str = "CASTLIST_EXACT";

/// YuNet, for pictures of any size that is a multiple of 32.
pub fn detector(settings: &Settings) -> Result<Network> {
    let mut model = onnx::Model::parse("YuNet", &files::YUNET.read(settings.models.as_deref())?)?;
    yunet::rewrite(model.graph());
    Ok(Network::new("YuNet", model.bytes(), Backend::choose(settings.runtime)?))
}

pub struct Embedder {
    network: Network,
    head: Option<Head>,
    /// Whether the model wants values from -1 to 1, having no step of its own that makes them.
    centred: bool,
    /// Equal for embedders whose results can be compared.
    pub space: String,
    /// Where the embedding's length is known to grow with how recognisable the face is: from not at all to fully.
    pub telling_lengths: Option<(f32, f32)>,
}

impl Embedder {
    pub fn load(settings: &Settings) -> Result<Self> {
        if let Some(path) = &settings.embedder {
            return Self::from_file(path, Backend::choose(settings.runtime)?);
        }
        let mut model = onnx::Model::parse("SFace", &files::SFACE.read(settings.models.as_deref())?)?;
        let backend = Backend::choose(settings.runtime)?;
        let head = sface::rewrite(model.graph());
        if matches!(backend, Backend::Onnx(_)) {
            tuning::tune(&mut model, tuning::has_byte_arithmetic() && std::env::var_os(EXACT).is_none());
        }
        let network = Network::new("SFace", model.bytes(), backend);
        Ok(Self {
            network,
            head: Some(head),
            centred: false,
            space: "sface".into(),
            telling_lengths: Some((5.0, 11.5)),
        })
    }

    fn from_file(path: &Path, backend: Backend) -> Result<Self> {
        let (name, bytes) =
            (path.display().to_string(), std::fs::read(path).map_err(Error::unreadable(path))?);
        // Models converted from MXNet begin by subtracting and scaling; the others leave that to the caller.
        let mut model = onnx::Model::parse(&name, &bytes)?;
        let steps =
            model.graph().node.iter().filter(|node| node.op_type != "Constant" && node.op_type != "Identity");
        let centred = !steps.take(2).any(|node| ["Sub", "Mul", "Div"].contains(&&*node.op_type));
        let space = format!("onnx-{}", &files::sha256(&bytes)[..16]);
        let embedder = Self {
            network: Network::new(&name, bytes, backend),
            head: None,
            centred,
            space,
            telling_lengths: None,
        };
        embedder.embed(vec![128.0; 3 * EMBEDDER_SIDE * EMBEDDER_SIDE])?;
        Ok(embedder)
    }

    /// From three planes of 0 to 255, red first, to a vector of any length.
    pub fn embed(&self, mut rgb: Vec<f32>) -> Result<Vec<f32>> {
        if self.centred {
            rgb.iter_mut().for_each(|value| *value = *value / 127.5 - 1.0);
        }
        let embedding = self.network.run(&rgb, EMBEDDER_SIDE, EMBEDDER_SIDE, |outputs| match &self.head {
            Some(head) => head.apply(outputs[0]),
            None => outputs.first().map_or(vec![], |output| output.to_vec()),
        })?;
        if !(2..=8192).contains(&embedding.len()) || !embedding.iter().all(|value| value.is_finite()) {
            return Err(self
                .network
                .failure("its first output is not an embedding of 2 to 8192 finite numbers"));
        }
        Ok(embedding)
    }
}
