//! Running a model on ONNX Runtime, which is loaded when first needed, or on tract.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use ort::environment::Environment;
use ort::logging::LogLevel;
use ort::session::Session;
use ort::value::TensorRef;

use super::network::{Network, failure};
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
    let failed = |why: &dyn Display| format!("cannot load ONNX Runtime from {}: {why}", library.display());
    let environment = ort::init_from(&library).map_err(|why| failed(&why))?;
    environment.with_telemetry(false).build().map_err(|why| failed(&why))
}

pub enum Backend {
    Onnx(&'static Environment),
    #[cfg(feature = "tract")]
    Tract,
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
            Err(_) if runtime != Runtime::Onnx => Ok(Self::Tract),
            Err(why) => Err(Error::NoRuntime(why)),
        }
    }

    pub fn load(self, name: &str, model: Vec<u8>) -> Box<dyn Network> {
        let name = name.into();
        match self {
            Self::Onnx(environment) => {
                Box::new(Sessions { name, model, environment, idle: Mutex::default() })
            }
            #[cfg(feature = "tract")]
            Self::Tract => Box::new(super::tract::Plans::new(name, model)),
        }
    }
}

/// A session serves one thread at a time, so there are as many as have been needed at once.
struct Sessions {
    name: String,
    model: Vec<u8>,
    environment: &'static Environment,
    idle: Mutex<Vec<Session>>,
}

impl Sessions {
    fn outputs(&self, planes: &[f32], shape: [usize; 4]) -> ort::Result<Vec<Vec<f32>>> {
        let idle = self.idle.lock().expect("no panic under the lock").pop();
        let mut session = match idle {
            Some(session) => session,
            None => Session::builder(self.environment)?
                .with_intra_threads(1)?
                .with_log_level(LogLevel::Fatal)?
                .commit_from_memory(&self.model)?,
        };
        let values = {
            let outputs = session.run(ort::inputs![TensorRef::from_array_view((shape, planes))?])?;
            (0..outputs.len())
                .map(|index| Ok(outputs[index].try_extract_tensor::<f32>()?.1.to_vec()))
                .collect()
        };
        self.idle.lock().expect("no panic under the lock").push(session);
        values
    }
}

impl Network for Sessions {
    fn run(&self, planes: &[f32], width: usize, height: usize) -> Result<Vec<Vec<f32>>> {
        self.outputs(planes, [1, 3, height, width]).map_err(|why| failure(&self.name, why))
    }
}
