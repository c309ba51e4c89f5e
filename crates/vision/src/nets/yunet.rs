//! Rewrites YuNet into a graph with the same results, for pictures of any size that is a multiple of 32.
//!
//! The file's hash has been checked, so its structure is taken for granted.

use super::onnx::{OnnxGraph, Operation, Tensor, ValueInfo};

pub const STRIDES: [usize; 3] = [8, 16, 32];
/// The logits of class and objectness, four values of a box and ten of landmarks.
pub const CELL_VALUES: usize = 16;
const HEADS: [&str; 4] = ["cls", "obj", "bbox", "kps"];

/// Leaves one output for each stride: its cells row by row, with [`CELL_VALUES`] each.
///
/// The four heads of a stride become one, since a runtime takes as long for one channel as for sixteen.
pub fn rewrite(graph: &mut OnnxGraph) {
    let mut joined = vec![];
    for stride in STRIDES {
        let last = HEADS.map(|head| convolution_behind(graph, &format!("{head}_{stride}")).clone());
        let first = last.each_ref().map(|node| convolution_behind(graph, &node.input[0]).clone());
        let [mixed, planes, cells] = ["mixed", "planes", "cells"].map(|part| format!("{part}_{stride}"));
        joined.extend([
            join(graph, &first, &first[0].input[0], &mixed),
            join(graph, &last, &mixed, &planes).with_integer("group", CELL_VALUES as i64),
            Operation::channels_last(&planes, &cells),
        ]);
    }
    graph.input = vec![ValueInfo::picture(&graph.input[0].name, None)];
    graph.output = STRIDES.map(|stride| ValueInfo::shapeless(&format!("cells_{stride}"))).into();
    graph.node.extend(joined);
    graph.drop_unused();
}

fn convolution_behind<'a>(graph: &'a OnnxGraph, value: &str) -> &'a Operation {
    let node = graph.node.iter().find(|node| node.output[0] == value).expect("a computed value");
    if node.op_type == "Conv" { node } else { convolution_behind(graph, &node.input[0]) }
}

/// One convolution with the output channels of all.
fn join(graph: &mut OnnxGraph, convolutions: &[Operation], input: &str, output: &str) -> Operation {
    let [weights, biases] = [1, 2].map(|slot| {
        let parts = Vec::from_iter(convolutions.iter().map(|node| graph.constant(&node.input[slot])));
        let dims = [&[CELL_VALUES as i64], &parts[0].dims[1..]].concat();
        let values = Vec::from_iter(parts.iter().flat_map(|part| part.floats()));
        graph.add(Tensor::of_floats(&format!("{output}_{slot}"), dims, &values))
    });
    Operation {
        input: vec![input.into(), weights, biases],
        output: vec![output.into()],
        ..convolutions[0].clone()
    }
}
