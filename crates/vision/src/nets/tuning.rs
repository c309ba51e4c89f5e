//! Respells SFace's layers in the form that ONNX Runtime runs fastest.

use super::onnx::{OnnxGraph, Operation, Tensor};

pub fn tune(graph: &mut OnnxGraph) {
    for node in std::mem::take(&mut graph.node) {
        let nodes = if node.op_type == "PRelu" { split_prelu(graph, &node) } else { vec![node] };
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
