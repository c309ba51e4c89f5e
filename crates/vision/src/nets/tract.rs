//! The pure-Rust runtime, for builds that have no ONNX Runtime to load.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tract_onnx::prelude::*;

use super::network::{Network, failure};

/// tract optimises a model for one size of input; a scan uses only a few.
pub struct Plans {
    name: String,
    model: Vec<u8>,
    plans: Mutex<HashMap<[usize; 4], Arc<TypedRunnableModel>>>,
}

impl Network for Plans {
    fn run(&self, planes: &[f32], width: usize, height: usize) -> crate::Result<Vec<Vec<f32>>> {
        self.outputs(planes, [1, 3, height, width]).map_err(|why| failure(&self.name, format!("{why:#}")))
    }
}

impl Plans {
    pub fn new(name: String, model: Vec<u8>) -> Self {
        Self { name, model, plans: Mutex::default() }
    }

    fn outputs(&self, planes: &[f32], shape: [usize; 4]) -> TractResult<Vec<Vec<f32>>> {
        let outputs = self.plan(shape)?.run(tvec![Tensor::from_shape(&shape, planes)?.into()])?;
        outputs.iter().map(|output| Ok(output.try_as_plain_ram()?.as_slice::<f32>()?.to_vec())).collect()
    }

    fn plan(&self, shape: [usize; 4]) -> TractResult<Arc<TypedRunnableModel>> {
        let mut plans = self.plans.lock().expect("no panic under the lock");
        if let Some(plan) = plans.get(&shape) {
            return Ok(Arc::clone(plan));
        }
        let graph = onnx().with_ignore_output_shapes(true).model_for_read(&mut &self.model[..])?;
        let plan = graph.with_input_fact(0, f32::fact(shape).into())?.into_optimized()?.into_runnable()?;
        plans.insert(shape, Arc::clone(&plan));
        Ok(plan)
    }
}
