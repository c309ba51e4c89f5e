//! Python bindings. They convert arguments and errors; the logic is in the other crates.

mod estimators;
mod project;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs one command line and returns its exit status.
#[pyfunction]
fn run(py: Python<'_>, args: Vec<OsString>) -> u8 {
    py.detach(|| castlist::run(args, Some(project::Dask::at)))
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    estimators::register(module)?;
    project::register(module)?;
    module.add_function(wrap_pyfunction!(run, module)?)
}
