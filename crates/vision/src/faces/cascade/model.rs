//! Reading SeetaFace's model file: little-endian integers and floats, level by level.

use super::lab::Boosted;
use super::surf::{Layer, Perceptron};

/// The classifiers of the first level, each of which proposes windows, and the levels that follow.
pub struct Funnel {
    pub proposers: Vec<Boosted>,
    pub levels: Vec<Vec<Branch>>,
}

pub struct Branch {
    pub stages: Vec<Perceptron>,
    /// The branches of the level before whose windows it takes.
    pub sources: Vec<usize>,
}

struct Words<'a>(std::slice::Iter<'a, [u8; 4]>);

impl Words<'_> {
    fn word(&mut self) -> [u8; 4] {
        *self.0.next().expect("the built-in model is whole")
    }

    /// An empty list may have the length -1.
    fn number(&mut self) -> usize {
        i32::from_le_bytes(self.word()).max(0) as usize
    }

    fn float(&mut self) -> f32 {
        f32::from_le_bytes(self.word())
    }

    fn times<T>(&mut self, count: usize, mut read: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..count).map(|_| read(self)).collect()
    }

    fn list<T>(&mut self, read: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let count = self.number();
        self.times(count, read)
    }

    /// Each stage begins with its kind, which the level implies.
    fn branch<T>(&mut self, stage: fn(&mut Self) -> T) -> (Vec<T>, Vec<usize>) {
        (self.list(|words| (words.word(), stage(words)).1), self.list(Self::number))
    }

    fn boosted(&mut self) -> Boosted {
        let (count, _highest_code) = (self.number(), self.number());
        Boosted {
            places: self.times(count, |words| (words.number(), words.number())),
            thresholds: self.times(count, Self::float),
            weights: self.times(count, |words| std::array::from_fn(|_| words.float())),
        }
    }

    fn perceptron(&mut self) -> Perceptron {
        let depth = self.number();
        let (patches, threshold, mut inputs) =
            (self.list(|words| words.number() - 1), self.float(), self.number());
        let layers = self.times(depth - 1, |words| {
            let outputs = words.number();
            let weights = words.times(std::mem::replace(&mut inputs, outputs) * outputs, Self::float);
            Layer { weights, biases: words.times(outputs, Self::float) }
        });
        Perceptron::new(&patches, layers, threshold)
    }
}

impl Funnel {
    pub fn read(file: &[u8]) -> Self {
        let mut words = Words(file.as_chunks().0.iter());
        let depth = words.number();
        let proposers = words.list(|words| words.branch(Words::boosted).0).into_iter().flatten().collect();
        let branch = |words: &mut Words| {
            let (stages, sources) = words.branch(Words::perceptron);
            Branch { stages, sources }
        };
        Self { proposers, levels: words.times(depth - 1, |words| words.list(branch)) }
    }
}
