//! The pure-Rust runtime, for builds that have no ONNX Runtime to load.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tract_onnx::prelude::*;

/// tract optimises a model for one size of input; a scan uses only a few.
#[derive(Default)]
pub struct Plans(Mutex<HashMap<[usize; 4], Arc<TypedRunnableModel>>>);

impl Plans {
    pub fn run<T>(
        &self,
        model: &[u8],
        planes: &[f32],
        shape: [usize; 4],
        read: impl FnOnce(&[&[f32]]) -> T,
    ) -> TractResult<T> {
        let outputs = self.plan(model, shape)?.run(tvec![Tensor::from_shape(&shape, planes)?.into()])?;
        let values = outputs.iter().map(|output| output.try_as_plain_ram()?.as_slice::<f32>());
        Ok(read(&values.collect::<TractResult<Vec<_>>>()?))
    }

    fn plan(&self, mut model: &[u8], shape: [usize; 4]) -> TractResult<Arc<TypedRunnableModel>> {
        let mut plans = self.0.lock().expect("no panic under the lock");
        if let Some(plan) = plans.get(&shape) {
            return Ok(Arc::clone(plan));
        }
        let graph = onnx().with_ignore_output_shapes(true).model_for_read(&mut model)?;
        let plan = graph.with_input_fact(0, f32::fact(shape).into())?.into_optimized()?.into_runnable()?;
        plans.insert(shape, Arc::clone(&plan));
        Ok(plan)
    }
}
