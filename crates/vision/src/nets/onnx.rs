//! The fields of an ONNX file that the models need. Others, stale shape hints among them, are dropped.

use std::collections::HashSet;

use prost::Message;

use crate::{Error, Result};

const FLOAT: i32 = 1;
const INT_ATTRIBUTE: i32 = 2;
const INTS_ATTRIBUTE: i32 = 7;

#[derive(Clone, Message)]
pub struct OnnxModel {
    #[prost(int64, tag = "1")]
    ir_version: i64,
    #[prost(message, required, tag = "7")]
    graph: OnnxGraph,
    #[prost(message, repeated, tag = "8")]
    opset_import: Vec<Opset>,
}

#[derive(Clone, Message)]
struct Opset {
    #[prost(string, tag = "1")]
    domain: String,
    #[prost(int64, tag = "2")]
    version: i64,
}

#[derive(Clone, Message)]
pub struct OnnxGraph {
    #[prost(message, repeated, tag = "1")]
    pub node: Vec<Operation>,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(message, repeated, tag = "5")]
    pub initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    pub output: Vec<ValueInfo>,
}

#[derive(Clone, Message)]
pub struct Operation {
    #[prost(string, repeated, tag = "1")]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub output: Vec<String>,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub attribute: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Clone, Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(float, optional, tag = "2")]
    pub f: Option<f32>,
    #[prost(int64, optional, tag = "3")]
    pub i: Option<i64>,
    #[prost(bytes = "vec", optional, tag = "4")]
    s: Option<Vec<u8>>,
    #[prost(bytes = "vec", optional, tag = "5")]
    t: Option<Vec<u8>>,
    #[prost(float, repeated, tag = "7")]
    floats: Vec<f32>,
    #[prost(int64, repeated, tag = "8")]
    pub ints: Vec<i64>,
    #[prost(int32, tag = "20")]
    kind: i32,
}

#[derive(Clone, Message)]
pub struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    pub dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    data_type: i32,
    #[prost(float, repeated, tag = "4")]
    float_data: Vec<f32>,
    #[prost(int32, repeated, tag = "5")]
    int32_data: Vec<i32>,
    #[prost(int64, repeated, tag = "7")]
    int64_data: Vec<i64>,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(bytes = "vec", tag = "9")]
    pub raw_data: Vec<u8>,
}

#[derive(Clone, Message)]
pub struct ValueInfo {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    kind: Option<Type>,
}

#[derive(Clone, Message)]
struct Type {
    #[prost(message, optional, tag = "1")]
    tensor: Option<TensorType>,
}

#[derive(Clone, Message)]
struct TensorType {
    #[prost(int32, tag = "1")]
    elem_type: i32,
    #[prost(message, optional, tag = "2")]
    shape: Option<Shape>,
}

#[derive(Clone, Message)]
struct Shape {
    #[prost(message, repeated, tag = "1")]
    dim: Vec<Dimension>,
}

/// Free when it has no value.
#[derive(Clone, Message)]
struct Dimension {
    #[prost(int64, optional, tag = "1")]
    value: Option<i64>,
}

impl OnnxModel {
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        Self::decode(bytes)
            .map_err(|_| Error::Model { name: name.into(), why: "it is not an ONNX file".into() })
    }

    pub fn graph(&mut self) -> &mut OnnxGraph {
        &mut self.graph
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.encode_to_vec()
    }
}

impl OnnxGraph {
    pub fn constant(&self, name: &str) -> &Tensor {
        self.initializer.iter().find(|tensor| tensor.name == name).expect("a constant")
    }

    /// Returns the constant's name.
    pub fn add(&mut self, constant: Tensor) -> String {
        let name = constant.name.clone();
        self.initializer.push(constant);
        name
    }

    /// Drops the nodes and constants on which no output depends.
    pub fn drop_unused(&mut self) {
        let mut used: HashSet<String> = self.output.iter().map(|output| output.name.clone()).collect();
        for node in self.node.iter().rev() {
            if used.contains(&node.output[0]) {
                used.extend(node.input.iter().cloned());
            }
        }
        self.node.retain(|node| used.contains(&node.output[0]));
        self.initializer.retain(|tensor| used.contains(&tensor.name));
    }
}

impl Operation {
    pub fn new(op_type: &str, input: &[&str], output: &str) -> Self {
        let input = input.iter().map(|&name| name.into()).collect();
        Self { op_type: op_type.into(), input, output: vec![output.into()], ..Self::default() }
    }

    pub fn channels_last(input: &str, output: &str) -> Self {
        Self::new("Transpose", &[input], output).with_integers("perm", &[0, 2, 3, 1])
    }

    pub fn with_integer(self, name: &str, value: i64) -> Self {
        self.with(name, Attribute { i: Some(value), kind: INT_ATTRIBUTE, ..Attribute::default() })
    }

    pub fn with_integers(self, name: &str, values: &[i64]) -> Self {
        self.with(name, Attribute { ints: values.into(), kind: INTS_ATTRIBUTE, ..Attribute::default() })
    }

    fn with(mut self, name: &str, value: Attribute) -> Self {
        self.attribute.retain(|attribute| attribute.name != name);
        self.attribute.push(Attribute { name: name.into(), ..value });
        self
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attribute.iter().find(|attribute| attribute.name == name)
    }
}

impl Tensor {
    pub fn of_floats(name: &str, dims: Vec<i64>, values: &[f32]) -> Self {
        let raw_data = values.iter().map(|value| value.to_le_bytes()).collect::<Vec<_>>().into_flattened();
        Self { name: name.into(), dims, data_type: FLOAT, raw_data, ..Self::default() }
    }

    pub fn floats(&self) -> Vec<f32> {
        let raw = self.raw_data.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        raw.chain(self.float_data.iter().copied()).collect()
    }

    pub fn integers(&self) -> Vec<i64> {
        self.raw_data.as_chunks().0.iter().map(|&bytes| i64::from_le_bytes(bytes)).collect()
    }
}

impl ValueInfo {
    /// One three-channel square picture, or one of any size.
    pub fn picture(name: &str, side: Option<i64>) -> Self {
        let dim = [Some(1), Some(3), side, side].map(|value| Dimension { value }).into();
        Self::floats(name, Some(Shape { dim }))
    }

    /// The width and height, if it is a picture of one size.
    pub fn picture_size(&self) -> Option<(usize, usize)> {
        let [_, _, height, width] = &self.kind.as_ref()?.tensor.as_ref()?.shape.as_ref()?.dim[..] else {
            return None;
        };
        let side =
            |side: &Dimension| usize::try_from(side.value?).ok().filter(|side| (32..=2048).contains(side));
        side(width).zip(side(height))
    }

    pub fn shapeless(name: &str) -> Self {
        Self::floats(name, None)
    }

    fn floats(name: &str, shape: Option<Shape>) -> Self {
        Self { name: name.into(), kind: Some(Type { tensor: Some(TensorType { elem_type: FLOAT, shape }) }) }
    }
}
