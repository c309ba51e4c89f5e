//! The neural models: finding them, making them loadable and fast, and running them.

mod files;
#[cfg(target_arch = "x86_64")]
mod mobilenet;
mod network;
mod onnx;
mod runtime;
mod sface;
#[cfg(feature = "tract")]
mod tract;
mod tuning;
pub mod yunet;

use std::path::Path;

pub use files::has_cached_models;
pub use network::Network;
pub use runtime::use_onnx_runtime;
pub use sface::EMBEDDER_SIDE;

use self::network::failure;
use self::onnx::{OnnxModel, ValueInfo};
use self::runtime::Backend;
use self::sface::Head;
use crate::{Error, Result, Runtime, Settings};

/// The variable that keeps SFace in floating point, as on processors without AVX2.
#[cfg(target_arch = "x86_64")]
const EXACT: &str = "CASTLIST_EXACT";

/// YuNet, for pictures of any size that is a multiple of 32.
pub fn face_detector(settings: &Settings) -> Result<Box<dyn Network>> {
    let mut model = OnnxModel::parse("YuNet", &files::YUNET.read(settings.models.as_deref())?)?;
    yunet::rewrite(model.graph());
    load("YuNet", model.bytes(), settings.runtime)
}

pub fn load(name: &str, model: Vec<u8>, runtime: Runtime) -> Result<Box<dyn Network>> {
    Ok(Backend::choose(runtime)?.load(name, model))
}

/// The usual person detector's file, or why it cannot be had.
pub fn person_detector_file(settings: &Settings) -> Result<std::result::Result<Vec<u8>, String>> {
    files::YOLOX.read_optional(settings.models.as_deref())
}

/// What the user's own model is known by: its contents, wherever the file lies.
pub fn identity(file: &[u8]) -> String {
    format!("onnx-{}", &files::sha256(file)[..16])
}

/// A width and a height.
type Size = (usize, usize);

/// A model with no declared size of picture, and the size that it did declare.
pub fn with_free_size(name: &str, file: &[u8]) -> Result<(Vec<u8>, Option<Size>)> {
    let mut model = OnnxModel::parse(name, file)?;
    let graph = model.graph();
    let input = graph.input.first_mut().ok_or_else(|| failure(name, "it is not an ONNX file"))?;
    let declared = input.picture_size();
    *input = ValueInfo::picture(&input.name, None);
    graph.output.iter_mut().for_each(|output| *output = ValueInfo::shapeless(&output.name));
    Ok((model.bytes(), declared))
}

fn sface_convolutions(mut model: OnnxModel, runtime: Runtime) -> Result<Box<dyn Network>> {
    #[cfg(target_arch = "x86_64")]
    if std::env::var_os(EXACT).is_none()
        && let Some(network) = mobilenet::MobileNet::new(model.graph())
    {
        return Ok(Box::new(network));
    }
    let backend = Backend::choose(runtime)?;
    if matches!(backend, Backend::Onnx(_)) {
        tuning::tune(model.graph());
    }
    Ok(backend.load("SFace", model.bytes()))
}

pub struct Embedder {
    name: String,
    network: Box<dyn Network>,
    head: Option<Head>,
    /// Whether the model wants values from -1 to 1, having no step of its own that makes them.
    centred: bool,
    /// Equal for embedders whose results can be compared.
    pub space: String,
    /// Where the embedding's length is known to grow with how recognisable the face is: from not at all to fully.
    pub quality_lengths: Option<(f32, f32)>,
}

impl Embedder {
    pub fn load(settings: &Settings) -> Result<Self> {
        if let Some(path) = &settings.embedder {
            return Self::from_file(path, Backend::choose(settings.runtime)?);
        }
        let mut model = OnnxModel::parse("SFace", &files::SFACE.read(settings.models.as_deref())?)?;
        let head = sface::rewrite(model.graph());
        let network = sface_convolutions(model, settings.runtime)?;
        Ok(Self {
            name: "SFace".into(),
            network,
            head: Some(head),
            centred: false,
            space: "sface".into(),
            quality_lengths: Some((5.0, 11.5)),
        })
    }

    fn from_file(path: &Path, backend: Backend) -> Result<Self> {
        let (name, bytes) =
            (path.display().to_string(), std::fs::read(path).map_err(Error::unreadable(path))?);
        // Models converted from MXNet begin by subtracting and scaling; the others leave that to the caller.
        let mut model = OnnxModel::parse(&name, &bytes)?;
        let steps =
            model.graph().node.iter().filter(|node| node.op_type != "Constant" && node.op_type != "Identity");
        let centred = !steps.take(2).any(|node| ["Sub", "Mul", "Div"].contains(&&*node.op_type));
        let space = identity(&bytes);
        let embedder = Self {
            network: backend.load(&name, bytes),
            name,
            head: None,
            centred,
            space,
            quality_lengths: None,
        };
        embedder.embed(vec![128.0; 3 * EMBEDDER_SIDE * EMBEDDER_SIDE])?;
        Ok(embedder)
    }

    /// From three planes of 0 to 255, red first, to a vector of any length.
    pub fn embed(&self, mut rgb: Vec<f32>) -> Result<Vec<f32>> {
        if self.centred {
            rgb.iter_mut().for_each(|value| *value = *value / 127.5 - 1.0);
        }
        let output =
            self.network.run(&rgb, EMBEDDER_SIDE, EMBEDDER_SIDE)?.into_iter().next().unwrap_or_default();
        let embedding = match &self.head {
            Some(head) => head.apply(&output),
            None => output,
        };
        if !(2..=8192).contains(&embedding.len()) || !embedding.iter().all(|value| value.is_finite()) {
            return Err(failure(
                &self.name,
                "its first output is not an embedding of 2 to 8192 finite numbers",
            ));
        }
        Ok(embedding)
    }
}
