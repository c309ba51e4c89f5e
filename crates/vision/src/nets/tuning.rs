//! Respells SFace's layers in the forms that ONNX Runtime runs fastest.

use super::onnx::{OnnxGraph, OnnxModel, Operation, Tensor};

/// The domain of ONNX Runtime's own operators.
const CONTRIB: &str = "com.microsoft";
/// Layers with fewer input channels gain no time from 8 bits, and lose more precision.
const LEAST_QUANTISED_CHANNELS: i64 = 256;

/// Whether the processor multiplies bytes exactly. Without VNNI, ONNX Runtime's sums of them can saturate.
pub fn has_byte_arithmetic() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512vnni") || is_x86_feature_detected!("avxvnni");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// With `quantise` the embeddings move a little, to a cosine of about 0.999; without it, only by rounding.
pub fn tune(model: &mut OnnxModel, quantise: bool) {
    model.import(CONTRIB, 1);
    let graph = model.graph();
    let is_wide_mix = |dims: &[i64]| dims[1] >= LEAST_QUANTISED_CHANNELS && dims[2..] == [1, 1];
    for node in std::mem::take(&mut graph.node) {
        let nodes = match node.op_type.as_str() {
            "PRelu" => split_prelu(graph, &node),
            "Conv" if quantise && is_wide_mix(&graph.constant(&node.input[1]).dims) => in_bytes(graph, &node),
            _ => vec![node],
        };
        graph.node.extend(nodes);
    }
    graph.drop_unused();
}

/// Pictures stay in a blocked layout between convolutions but leave it for every PReLU, which then takes most
/// of the time. a·x + (1 − a)·ReLU(x) stays in that layout.
fn split_prelu(graph: &mut OnnxGraph, node: &Operation) -> Vec<Operation> {
    let (input, output) = (&node.input[0], &node.output[0]);
    let slopes = graph.constant(&node.input[1]).floats();
    let rest: Vec<f32> = slopes.iter().map(|slope| 1.0 - slope).collect();
    let [between, first, second] = ["between", "first", "second"].map(|part| format!("{output}_{part}"));
    let mut scale = |input: &str, factors: &[f32], output: &str| {
        let channels = factors.len() as i64;
        let weights = graph.add(Tensor::of_floats(&format!("{output}_by"), vec![channels, 1, 1, 1], factors));
        Operation::new("Conv", &[input, &weights], output)
            .with_integer("group", channels)
            .with_integers("kernel_shape", &[1, 1])
    };
    // A ReLU costs nothing after a convolution, but can change places only with positive factors.
    let [one, two] = if rest.iter().all(|&factor| factor >= 0.0) {
        [scale(input, &rest, &between), Operation::new("Relu", &[&between], &second)]
    } else {
        [Operation::new("Relu", &[input], &between), scale(&between, &rest, &second)]
    };
    vec![one, two, scale(input, &slopes, &first), Operation::new("Add", &[&first, &second], output)]
}

/// A 1x1 convolution as a product of bytes. Each picture's values are scaled to their own range as they come,
/// so nothing is calibrated on faces.
fn in_bytes(graph: &mut OnnxGraph, node: &Operation) -> Vec<Operation> {
    let (output, kernels) = (&node.output[0], graph.constant(&node.input[1]));
    let (outputs, inputs, weights) = (kernels.dims[0] as usize, kernels.dims[1] as usize, kernels.floats());
    let largest = |kernel: &[f32]| kernel.iter().fold(1e-12, |top: f32, weight| top.max(weight.abs()));
    let steps: Vec<f32> = weights.chunks(inputs).map(|kernel| largest(kernel) / 127.0).collect();
    let mut bytes = vec![0; weights.len()];
    for (channel, (kernel, step)) in weights.chunks(inputs).zip(&steps).enumerate() {
        for (byte, weight) in bytes[channel..].iter_mut().step_by(outputs).zip(kernel) {
            *byte = (weight / step + 0.5f32.copysign(*weight)) as i8;
        }
    }
    let [before, after, by, scales] =
        ["before", "after", "by", "scales"].map(|part| format!("{output}_{part}"));
    graph.add(Tensor::of_bytes(&by, vec![inputs as i64, outputs as i64], &bytes));
    graph.add(Tensor::of_floats(&scales, vec![outputs as i64], &steps));
    let product =
        Operation::new("DynamicQuantizeMatMul", &[&before, &by, &scales, "", &node.input[2]], &after);
    vec![
        Operation::channels_last(&node.input[0], &before),
        Operation { domain: CONTRIB.into(), ..product },
        Operation::new("Transpose", &[&after], output).with_integers("perm", &[0, 3, 1, 2]),
    ]
}
