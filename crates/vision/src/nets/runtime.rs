//! Running a model on ONNX Runtime, which is loaded when first needed, or on tract.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use ort::environment::Environment;
use ort::logging::LogLevel;
use ort::session::Session;
use ort::value::TensorRef;

use crate::{Error, Result, Runtime};

static LIBRARY: OnceLock<PathBuf> = OnceLock::new();

/// Names ONNX Runtime's shared library. `ORT_DYLIB_PATH` comes before it, and one beside the program after.
pub fn use_onnx_runtime(library: PathBuf) {
    let _ = LIBRARY.set(library);
}

fn load_onnx_runtime() -> std::result::Result<Environment, String> {
    let beside_program = || {
        let library =
            std::env::current_exe().ok()?.with_file_name(format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}"));
        library.is_file().then_some(library)
    };
    let named = std::env::var_os("ORT_DYLIB_PATH").filter(|path| !path.is_empty()).map(PathBuf::from);
    let library = named.or_else(|| LIBRARY.get().cloned()).or_else(beside_program);
    let library = library.ok_or("ONNX Runtime was not found: set ORT_DYLIB_PATH to its shared library")?;
    let failure = |why: &dyn Display| format!("cannot load ONNX Runtime from {}: {why}", library.display());
    let environment = ort::init_from(&library).map_err(|why| failure(&why))?;
    environment.with_telemetry(false).build().map_err(|why| failure(&why))
}

pub enum Backend {
    Onnx(&'static Environment),
    #[cfg(feature = "tract")]
    Tract(super::tract::Plans),
}

impl Backend {
    pub fn choose(runtime: Runtime) -> Result<Self> {
        static LOADED: OnceLock<std::result::Result<Environment, String>> = OnceLock::new();
        let onnx = match runtime {
            Runtime::Tract => {
                Err("this build has no tract runtime: `cargo install` builds one that has".into())
            }
            _ => LOADED.get_or_init(load_onnx_runtime).as_ref().map_err(String::clone),
        };
        match onnx {
            Ok(environment) => Ok(Self::Onnx(environment)),
            #[cfg(feature = "tract")]
            Err(_) if runtime != Runtime::Onnx => Ok(Self::Tract(Default::default())),
            Err(why) => Err(Error::NoRuntime(why)),
        }
    }
}

/// A model that takes one three-channel picture. Any number of threads may run it, each on one core.
pub struct Network {
    name: String,
    model: Vec<u8>,
    backend: Backend,
    /// A session serves one thread at a time, so there are as many as have been needed at once.
    idle: Mutex<Vec<Session>>,
}

impl Network {
    pub fn new(name: &str, model: Vec<u8>, backend: Backend) -> Self {
        Self { name: name.into(), model, backend, idle: Mutex::default() }
    }

    /// Runs on three planes, and lends the outputs, in the model's order, to `read`.
    pub fn run<T>(
        &self,
        planes: &[f32],
        width: usize,
        height: usize,
        read: impl FnOnce(&[&[f32]]) -> T,
    ) -> Result<T> {
        let shape = [1, 3, height, width];
        match &self.backend {
            Backend::Onnx(environment) => {
                self.run_onnx(environment, planes, shape, read).map_err(|why| self.failure(why))
            }
            #[cfg(feature = "tract")]
            Backend::Tract(plans) => {
                plans.run(&self.model, planes, shape, read).map_err(|why| self.failure(format!("{why:#}")))
            }
        }
    }

    pub fn failure(&self, why: impl Display) -> Error {
        let why = why.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
        Error::Model { name: self.name.clone(), why }
    }

    fn run_onnx<T>(
        &self,
        environment: &Environment,
        planes: &[f32],
        shape: [usize; 4],
        read: impl FnOnce(&[&[f32]]) -> T,
    ) -> ort::Result<T> {
        let idle = self.idle.lock().expect("no panic under the lock").pop();
        let mut session = match idle {
            Some(session) => session,
            None => Session::builder(environment)?
                .with_intra_threads(1)?
                .with_log_level(LogLevel::Fatal)?
                .commit_from_memory(&self.model)?,
        };
        let result = {
            let outputs = session.run(ort::inputs![TensorRef::from_array_view((shape, planes))?])?;
            let values = (0..outputs.len()).map(|index| Ok(outputs[index].try_extract_tensor()?.1));
            read(&values.collect::<ort::Result<Vec<_>>>()?)
        };
        self.idle.lock().expect("no panic under the lock").push(session);
        Ok(result)
    }
}
