//! Runs SFace's convolutions with AVX2, in half the time that a runtime takes in floating point.
//!
//! They are a MobileNet: a stem, and then depthwise and pointwise layers in turn. The pointwise ones are nearly
//! all of the work, and are products of bytes. That moves an embedding to a cosine of about 0.999.

mod bytes;
mod depthwise;
mod maps;
mod pointwise;
mod stem;

use std::cell::RefCell;

use self::bytes::ByteMaps;
use self::depthwise::Depthwise;
use self::maps::{Activation, CHANNELS, Channels};
use self::pointwise::Pointwise;
use self::stem::Stem;
use super::network::Network;
use super::onnx::OnnxGraph;
use super::sface::batch_norm;
use crate::Result;

/// Memory that a thread's runs reuse.
#[derive(Default)]
struct Scratch {
    /// One panel of a stem's or pointwise layer's output. It is filtered while it is in the cache.
    panel: Vec<Channels>,
    /// Every panel of a depthwise layer's output.
    maps: Vec<Channels>,
    bytes: ByteMaps,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

fn has_instructions() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

/// Having one is proof that the processor has its instructions.
pub struct MobileNet {
    stem: Stem,
    layers: Vec<(Depthwise, Pointwise)>,
    /// The gain and the offset of each output channel.
    norm: (Vec<f32>, Vec<f32>),
}

impl MobileNet {
    /// From SFace's rewritten graph. `None` on a processor without AVX2.
    pub fn new(graph: &OnnxGraph) -> Option<Self> {
        // SAFETY: the instructions were found.
        has_instructions().then(|| unsafe { Self::read(graph) })
    }

    #[target_feature(enable = "avx2,fma")]
    fn read(graph: &OnnxGraph) -> Self {
        let [subtract, multiply, body @ .., norm] = &graph.node[..] else { panic!("not SFace") };
        let [centre, scale] = [subtract, multiply].map(|node| graph.constant(&node.input[1]).floats()[0]);
        let mut convolutions = body.as_chunks().0.iter().map(|[convolution, prelu]| {
            let floats = |name: &String| graph.constant(name).floats();
            let activation = Activation::of_panels(&floats(&convolution.input[2]), &floats(&prelu.input[1]));
            (floats(&convolution.input[1]), activation, convolution)
        });
        let (weights, activation, _) = convolutions.next().expect("a stem");
        let stem = Stem::new(&weights, activation, centre, scale);
        let mut layers = vec![];
        while let (Some(first), Some(second)) = (convolutions.next(), convolutions.next()) {
            let stride = first.2.attribute("strides").map_or(1, |strides| strides.ints[0] as usize);
            layers.push((Depthwise::new(&first.0, first.1, stride), Pointwise::new(&second.0, second.1)));
        }
        Self { stem, layers, norm: batch_norm(norm, |name| graph.constant(name)) }
    }

    #[target_feature(enable = "avx2,fma")]
    fn output(&self, planes: &[f32], mut side: usize, scratch: &mut Scratch) -> Vec<f32> {
        let Scratch { panel, maps, bytes } = scratch;
        let picture = self.stem.padded(planes, side);
        let mut before: Option<&Pointwise> = None;
        for (depthwise, pointwise) in &self.layers {
            maps.clear();
            for index in 0..depthwise.panels() {
                match before {
                    None => self.stem.apply(index, &picture, side, panel),
                    Some(before) => before.apply(index, bytes, panel),
                }
                depthwise.apply(index, panel, side, maps);
            }
            side /= depthwise.stride;
            bytes.round(maps, side * side);
            before = Some(pointwise);
        }
        let ((gains, offsets), mut output) = (&self.norm, vec![]);
        for index in 0..gains.len() / CHANNELS {
            before.expect("a layer").apply(index, bytes, panel);
            for (lane, channel) in (index * CHANNELS..).take(CHANNELS).enumerate() {
                let values = panel[..side * side].iter().map(|pixel| pixel.floats()[lane]);
                output.extend(values.map(|value| value * gains[channel] + offsets[channel]));
            }
        }
        output
    }
}

impl Network for MobileNet {
    fn run(&self, planes: &[f32], side: usize, _: usize) -> Result<Vec<Vec<f32>>> {
        // SAFETY: `new` found the instructions.
        Ok(vec![SCRATCH.with_borrow_mut(|scratch| unsafe { self.output(planes, side, scratch) })])
    }
}
