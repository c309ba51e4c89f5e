//! What the scikit-learn estimators call. Nothing here keeps state, so the estimators pickle as plain data.

mod inputs;

use castlist_graph::predict::{Fit, Predictor};
use castlist_graph::projection::Projection;
use castlist_graph::spreading::{Kernel, Spreading};
use castlist_graph::{Error, Method, Sparse};
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

pub use self::inputs::to_array;
use self::inputs::{Borrowed, Inputs, Views, borrow_rows, borrow_views, compute, exception, parse};

/// A method's name, and the name and text of each parameter that is set.
type MethodSettings = (String, Vec<(String, String)>);

fn method_of((name, parameters): &MethodSettings) -> PyResult<Method> {
    let mut method: Method = name.parse().map_err(exception)?;
    parameters.iter().try_for_each(|(name, value)| method.set(name, value)).map_err(exception)?;
    Ok(method)
}

/// Changes the defaults that would not do for these inputs.
fn suited(mut method: Method, inputs: &Borrowed) -> Result<Method, Error> {
    let free = |method: &Method, name| method.takes(name) && !method.is_set(name);
    // Links that were passed in are not to be ignored.
    if inputs.is_linked() && free(&method, "decode") && !method.is_set("preset") {
        method.set("decode", true)?;
    }
    // Two classes project to one dimension, of which a cosine keeps only the sign.
    if inputs.labels().classes == 2 && free(&method, "metric") {
        method.set("metric", "euclidean")?;
    }
    Ok(method)
}

fn pack<'py>(py: Python<'py>, value: &impl serde::Serialize) -> PyResult<Bound<'py, PyBytes>> {
    let bytes = postcard::to_stdvec(value).map_err(|error| exception(Error::Input(error.to_string())))?;
    Ok(PyBytes::new(py, &bytes))
}

fn unpack<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    postcard::from_bytes(bytes)
        .map_err(|_| Error::Input("the estimator is of another version: fit it again".into()))
}

fn report(py: Python<'_>, Fit { propagation, predictor }: Fit) -> PyResult<Bound<'_, PyDict>> {
    let report = PyDict::new(py);
    let classes = propagation.classes.iter().map(|class| class.map_or(-1, |class| class as i64));
    report.set_item("classes", PyArray1::from_iter(py, classes))?;
    report.set_item("confidences", PyArray1::from_vec(py, propagation.confidences))?;
    report.set_item("scores", to_array(py, propagation.scores)?)?;
    report.set_item("view_weights", PyArray1::from_vec(py, propagation.view_weights))?;
    report.set_item("iterations", propagation.convergence.iterations)?;
    report.set_item("converged", propagation.convergence.converged)?;
    report.set_item("predictor", predictor.map(|predictor| pack(py, &predictor)).transpose()?)?;
    Ok(report)
}

/// A method's summary, and the name, default and meaning of each parameter.
#[pyfunction]
fn describe_method(name: &str) -> PyResult<(&'static str, Vec<[String; 3]>)> {
    let method: Method = name.parse().map_err(exception)?;
    let parameters = method
        .parameters()
        .into_iter()
        .map(|it| [it.name.into(), it.value, format!("{}: {}.", it.help, it.rule)]);
    Ok((method.algorithm().summary(), parameters.collect()))
}

#[pyfunction]
fn fit_method<'py>(
    py: Python<'py>,
    settings: MethodSettings,
    inputs: Inputs<'py>,
    threads: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let (method, inputs) = (method_of(&settings)?, inputs.borrow()?);
    let fit = compute(py, threads, || {
        suited(method, &inputs)?.fit(&inputs.data(inputs.graph()?.as_ref()), &inputs.labels())
    });
    report(py, fit?)
}

/// The arguments of `LabelSpreading` and `LabelPropagation`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Iteration<'py> {
    kernel: String,
    gamma: f64,
    n_neighbors: usize,
    band: Option<f64>,
    search: String,
    alpha: Option<f64>,
    max_iter: usize,
    tol: f64,
    dense: Option<PyReadonlyArray2<'py, f64>>,
}

#[pyfunction]
fn fit_spreading<'py>(
    py: Python<'py>,
    settings: Iteration<'py>,
    inputs: Inputs<'py>,
    threads: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let inputs = inputs.borrow()?;
    let kernel = match (&settings.dense, &inputs.edges) {
        (Some(weights), _) => Kernel::Dense(weights.as_slice()?),
        (_, Some(edges)) => Kernel::Sparse(edges),
        _ if settings.kernel == "rbf" => Kernel::Rbf { gamma: settings.gamma },
        _ => {
            let search = parse("search", "auto, exact or approximate", &settings.search)?;
            Kernel::Nearest { k: settings.n_neighbors, band: settings.band, search }
        }
    };
    let spreading = Spreading {
        kernel,
        alpha: settings.alpha,
        max_iterations: settings.max_iter,
        tolerance: settings.tol,
    };
    let fit = compute(py, threads, || {
        let labels = inputs.labels();
        let ready =
            matches!(kernel, Kernel::Dense(_) | Kernel::Sparse(_)).then(|| Sparse::zeros(labels.given.len()));
        let data = inputs.data(ready.as_ref());
        Ok(Fit {
            propagation: spreading.propagate(&data, &labels)?,
            predictor: spreading.predictor(data.views.len()),
        })
    });
    report(py, fit?)
}

#[pyfunction]
fn predict<'py>(
    py: Python<'py>,
    predictor: &[u8],
    new: Views<'py>,
    known: Views<'py>,
    scores: PyReadonlyArray2<'py, f32>,
    classes: usize,
    threads: usize,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let (new, known, scores) = (borrow_views(&new)?, borrow_views(&known)?, borrow_rows(&scores)?);
    to_array(
        py,
        compute(py, threads, || unpack::<Predictor>(predictor)?.predict(&new, &known, scores, classes))?,
    )
}

#[pyfunction]
fn choose_rows(
    py: Python<'_>,
    settings: MethodSettings,
    inputs: Inputs<'_>,
    rule: &str,
    count: usize,
    seed: u64,
    threads: usize,
) -> PyResult<Vec<usize>> {
    let (method, inputs) = (method_of(&settings)?, inputs.borrow()?);
    compute(py, threads, || {
        let rule = rule.parse()?;
        method.prepare(&inputs.data(inputs.graph()?.as_ref()))?.choose(rule, &inputs.labels(), count, seed)
    })
}

/// The projections packed for `project`, each one's arrays, and the views' weights.
#[pyfunction]
fn fit_projection<'py>(
    py: Python<'py>,
    settings: MethodSettings,
    inputs: Inputs<'py>,
    threads: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let (method, inputs) = (method_of(&settings)?, inputs.borrow()?);
    let fitted = compute(py, threads, || {
        suited(method, &inputs)?.fit_projection(&inputs.data(None), &inputs.labels())
    })?;
    let arrays = fitted.projections.iter().map(|map| {
        let matrix = PyArray1::from_slice(py, &map.matrix).reshape([map.mean.len(), map.dimensions()])?;
        Ok((PyArray1::from_slice(py, &map.mean), matrix, PyArray1::from_slice(py, &map.eigenvalues)))
    });
    let report = PyDict::new(py);
    report.set_item("arrays", arrays.collect::<PyResult<Vec<_>>>()?)?;
    report.set_item("projections", pack(py, &fitted.projections)?)?;
    report.set_item("view_weights", PyArray1::from_vec(py, fitted.view_weights))?;
    Ok(report)
}

#[pyfunction]
fn project_rows<'py>(
    py: Python<'py>,
    projections: &[u8],
    views: Views<'py>,
    threads: usize,
) -> PyResult<Vec<Bound<'py, PyArray2<f32>>>> {
    let views = borrow_views(&views)?;
    let projected: Vec<_> = compute(py, threads, || {
        unpack::<Vec<Projection>>(projections)?
            .iter()
            .zip(&views)
            .map(|(map, &view)| map.transform(view))
            .collect()
    })?;
    projected.into_iter().map(|matrix| to_array(py, matrix)).collect()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(describe_method, module)?)?;
    module.add_function(wrap_pyfunction!(fit_method, module)?)?;
    module.add_function(wrap_pyfunction!(fit_spreading, module)?)?;
    module.add_function(wrap_pyfunction!(predict, module)?)?;
    module.add_function(wrap_pyfunction!(choose_rows, module)?)?;
    module.add_function(wrap_pyfunction!(fit_projection, module)?)?;
    module.add_function(wrap_pyfunction!(project_rows, module)?)
}
