//! Rewrites SFace, whose block-quantised weights no runtime loads, into a graph with the same results.
//!
//! The file's hash has been checked, so its structure is taken for granted.

use std::collections::HashMap;

use super::onnx::{OnnxGraph, Operation, Tensor, ValueInfo};

/// The side of the aligned face that SFace and other embedders take.
pub const EMBEDDER_SIDE: usize = 112;
/// Weights that share a scale and a zero point, along a row.
const BLOCK: usize = 64;
const LANES: usize = 16;

type Constants = HashMap<String, Tensor>;

struct Quantised {
    weights: Vec<u8>,
    columns: usize,
    scales: Vec<f32>,
    zeros: Vec<u8>,
}

impl Quantised {
    fn take(node: &Operation, constants: &mut Constants) -> Self {
        let [weights, scales, zeros] =
            [0, 1, 2].map(|index| constants.remove(&node.input[index]).expect("a constant"));
        let columns = weights.dims[weights.dims.len() - 1] as usize;
        Self { weights: weights.raw_data, columns, scales: scales.floats(), zeros: zeros.raw_data }
    }

    fn expanded(&self) -> Vec<f32> {
        let blocks = self.weights.chunks(self.columns).flat_map(|row| row.chunks(BLOCK));
        let mut values = Vec::with_capacity(self.weights.len());
        for ((block, scale), &zero) in blocks.zip(&self.scales).zip(&self.zeros) {
            values.extend(block.iter().map(|&weight| (signed(weight) - signed(zero)) * scale));
        }
        values
    }
}

#[inline(always)]
fn signed(byte: u8) -> f32 {
    f32::from(byte as i8)
}

/// The last, dense layer. It holds two thirds of the weights and is bound by memory, so it stays at 8 bits and
/// is shared by all threads.
pub struct Head {
    dense: Quantised,
    gains: Vec<f32>,
    offsets: Vec<f32>,
}

impl Head {
    pub fn apply(&self, input: &[f32]) -> Vec<f32> {
        let Quantised { weights, columns, scales, zeros } = &self.dense;
        let inputs = input.as_chunks::<BLOCK>().0;
        let totals: Vec<f32> = inputs.iter().map(|block| block.iter().sum()).collect();
        let rows = weights.chunks(*columns).zip(scales.chunks(inputs.len())).zip(zeros.chunks(inputs.len()));
        let products = rows.map(|((weights, scales), zeros)| {
            pulp::Arch::new().dispatch(Product { weights, scales, zeros, inputs, totals: &totals })
        });
        products
            .zip(&self.gains)
            .zip(&self.offsets)
            .map(|((sum, gain), offset)| sum * gain + offset)
            .collect()
    }
}

/// One row of weights times the input. A closure would be called through a shim without the wider instructions.
struct Product<'a> {
    weights: &'a [u8],
    scales: &'a [f32],
    zeros: &'a [u8],
    inputs: &'a [[f32; BLOCK]],
    /// The sum of each block of inputs.
    totals: &'a [f32],
}

impl pulp::WithSimd for Product<'_> {
    type Output = f32;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> f32 {
        let (mut sums, mut shift) = ([0.0f32; LANES], 0.0);
        let blocks = self.weights.as_chunks::<BLOCK>().0.iter().zip(self.inputs).zip(self.scales);
        for (((block, values), scale), (&zero, total)) in blocks.zip(self.zeros.iter().zip(self.totals)) {
            for lane in 0..LANES {
                let term = |part: usize| signed(block[part * LANES + lane]) * values[part * LANES + lane];
                sums[lane] += scale * ((term(0) + term(1)) + (term(2) + term(3)));
            }
            shift += scale * signed(zero) * total;
        }
        sums.into_iter().sum::<f32>() - shift
    }
}

/// Leaves the convolutions in `graph`, with their batch norms folded in, and returns the rest.
pub fn rewrite(graph: &mut OnnxGraph) -> Head {
    let mut constants: Constants =
        graph.initializer.drain(..).map(|tensor| (tensor.name.clone(), tensor)).collect();
    let mut quantised = HashMap::new();
    let mut nodes: Vec<Operation> = vec![];
    let mut head: Option<Head> = None;
    for node in std::mem::take(&mut graph.node) {
        let output = &node.output[0];
        let add = |constants: &mut Constants, name: &str, dims: Vec<i64>, values: &[f32]| {
            constants.insert(name.into(), Tensor::of_floats(name, dims, values));
        };
        match node.op_type.as_str() {
            "DequantizeLinear" => {
                drop(quantised.insert(output.clone(), Quantised::take(&node, &mut constants)))
            }
            "Reshape" => {
                let dims = constants[&node.input[1]].integers();
                add(&mut constants, output, dims, &quantised[&node.input[0]].expanded());
            }
            "Gemm" => {
                let offsets = quantised[&node.input[2]].expanded();
                let dense = quantised.remove(&node.input[1]).expect("quantised weights");
                head = Some(Head { dense, gains: vec![], offsets });
            }
            "BatchNormalization" => {
                let (gains, offsets) = batch_norm(&node, |name| &constants[name]);
                match (&mut head, nodes.last_mut()) {
                    (Some(head), _) => {
                        head.offsets =
                            (0..gains.len()).map(|at| head.offsets[at] * gains[at] + offsets[at]).collect();
                        head.gains = gains;
                    }
                    (None, Some(conv)) if conv.op_type == "Conv" => {
                        let (dims, mut weights) =
                            (constants[&conv.input[1]].dims.clone(), constants[&conv.input[1]].floats());
                        let per_channel = weights.len() / gains.len();
                        for (kernel, gain) in weights.chunks_mut(per_channel).zip(&gains) {
                            kernel.iter_mut().for_each(|weight| *weight *= gain);
                        }
                        conv.input.push(format!("{output}_bias"));
                        conv.output = node.output.clone();
                        add(&mut constants, &conv.input[1], dims, &weights);
                        add(&mut constants, &conv.input[2], vec![gains.len() as i64], &offsets);
                    }
                    _ => nodes.push(node),
                }
            }
            "Constant" | "Dropout" | "Flatten" => {}
            _ => nodes.push(node),
        }
    }
    graph.initializer = constants.into_values().collect();
    graph.input = vec![ValueInfo::picture(&nodes[0].input[0], Some(EMBEDDER_SIDE as i64))];
    graph.output = vec![ValueInfo::shapeless(&nodes[nodes.len() - 1].output[0])];
    graph.node = nodes;
    graph.drop_unused();
    head.expect("a dense layer")
}

/// A batch norm as a gain and an offset for each channel.
pub fn batch_norm<'a>(node: &Operation, constant: impl Fn(&str) -> &'a Tensor) -> (Vec<f32>, Vec<f32>) {
    let [gamma, beta, mean, variance] = [1, 2, 3, 4].map(|index| constant(&node.input[index]).floats());
    let epsilon = node.attribute("epsilon").and_then(|attribute| attribute.f).unwrap_or(1e-5);
    let gain = |at: usize| gamma[at] / (variance[at] + epsilon).sqrt();
    (0..gamma.len()).map(|at| (gain(at), beta[at] - mean[at] * gain(at))).unzip()
}
