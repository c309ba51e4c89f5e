//! The person detector: YOLOX (Ge and others, 2021), trained on COCO.

use crate::nets::{self, Network};
use crate::{Error, Rect, Result, Runtime};

const STRIDES: [usize; 3] = [8, 16, 32];
/// A cell's values before its class scores: a box and the objectness.
const BOX_VALUES: usize = 5;
const COCO_CLASSES: usize = 80;
/// COCO's television and laptop.
const SCREEN_CLASSES: [usize; 2] = [62, 63];
/// No caller wants a lower score.
const LEAST_SCORE: f32 = 0.1;
/// The size at which an export is tried out.
const TRIAL: (usize, usize) = (96, 64);

/// Whether a scanner looks for people as well as faces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum People {
    /// `detector` is equal for scanners that find the same people.
    Sought { detector: String },
    /// The settings ask for faces only.
    NotSought,
    /// The model is missing. The text tells the user so, and why.
    Unavailable(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Person,
    /// A television or a laptop, which may show a face.
    Screen,
}

#[derive(Clone, Copy, Debug)]
pub struct Object {
    pub kind: ObjectKind,
    /// Round all that is visible of it.
    pub rect: Rect,
    /// From 0 to 1.
    pub score: f32,
}

pub trait PersonDetector: Send + Sync {
    /// The objects in three planes of `width` by `height` (multiples of 32) values from 0 to 255, blue first.
    /// Boxes are in those pixels, and one object may have several.
    fn detect(&self, planes: &[f32], width: usize, height: usize) -> Result<Vec<Object>>;

    /// The width and height, if it takes no others.
    fn fixed_size(&self) -> Option<(usize, usize)> {
        None
    }
}

pub struct Yolox {
    name: String,
    network: Box<dyn Network>,
    fixed_size: Option<(usize, usize)>,
}

impl Yolox {
    /// Exports declare one size of picture. Most run at any, and a smaller one is several times faster.
    pub fn load(name: &str, file: Vec<u8>, runtime: Runtime) -> Result<Self> {
        let (any_size, declared) = nets::with_free_size(name, &file)?;
        let tried = |model, fixed_size: Option<(usize, usize)>| {
            let yolox = Self { name: name.into(), network: nets::load(name, model, runtime)?, fixed_size };
            let (width, height) = fixed_size.unwrap_or(TRIAL);
            yolox.detect(&vec![114.0; 3 * width * height], width, height).map(|_| yolox)
        };
        tried(any_size, None)
            .or_else(|error| if declared.is_some() { tried(file, declared) } else { Err(error) })
    }
}

impl PersonDetector for Yolox {
    fn detect(&self, planes: &[f32], width: usize, height: usize) -> Result<Vec<Object>> {
        let outputs = self.network.run(planes, width, height)?;
        outputs.first().and_then(|output| decode(output, width, height)).ok_or_else(|| Error::Model {
            name: self.name.clone(),
            why: "it is not a YOLOX export with undecoded boxes, as YOLOX's export_onnx.py makes by default"
                .into(),
        })
    }

    fn fixed_size(&self) -> Option<(usize, usize)> {
        self.fixed_size
    }
}

/// The output has a row for each cell of each stride in turn. `None` if it has another form.
fn decode(output: &[f32], width: usize, height: usize) -> Option<Vec<Object>> {
    let cells = Vec::from_iter(STRIDES.into_iter().flat_map(|stride| {
        let columns = width / stride;
        (0..columns * (height / stride))
            .map(move |at| [at % columns, at / columns, stride].map(|one| one as f32))
    }));
    let length = output.len().checked_div(cells.len())?;
    if length <= BOX_VALUES || length * cells.len() != output.len() {
        return None;
    }
    let screens: &[usize] = if length == BOX_VALUES + COCO_CLASSES { &SCREEN_CLASSES } else { &[] };
    let mut objects = vec![];
    for (values, [column, row, stride]) in output.chunks(length).zip(cells) {
        let (&[x, y, log_width, log_height, objectness], classes) = values.split_first_chunk()?;
        // An export that decodes its boxes gives pixels here, and another model no probability.
        if !((0.0..=1.001).contains(&objectness) && x.abs().max(log_width) < 40.0) {
            return None;
        }
        let screen = screens.iter().map(|&class| classes[class]).fold(0.0, f32::max);
        for (kind, chance) in [(ObjectKind::Person, classes[0]), (ObjectKind::Screen, screen)] {
            if objectness * chance >= LEAST_SCORE {
                let centre = ((x + column) * stride, (y + row) * stride);
                let rect = Rect::around(centre, log_width.exp() * stride, log_height.exp() * stride);
                objects.push(Object { kind, rect, score: objectness * chance });
            }
        }
    }
    Some(objects)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives the same output for every picture.
    struct Fixed(Vec<f32>);

    impl Network for Fixed {
        fn run(&self, _: &[f32], _: usize, _: usize) -> Result<Vec<Vec<f32>>> {
            Ok(vec![self.0.clone()])
        }
    }

    fn detect(output: Vec<f32>) -> Result<Vec<Object>> {
        Yolox { name: "a.onnx".into(), network: Box::new(Fixed(output)), fixed_size: None }.detect(
            &[],
            64,
            32,
        )
    }

    #[test]
    fn a_cell_gives_its_box_in_pixels() {
        // 32 cells of stride 8 come first. This is the third column and second row of stride 16.
        let mut output = vec![0.0; 42 * 85];
        output[38 * 85..][..6].copy_from_slice(&[0.5, 0.25, 0.0, 2f32.ln(), 0.8, 0.5]);
        let [person] = detect(output).unwrap()[..] else { panic!("one object") };
        assert_eq!((person.kind, person.score), (ObjectKind::Person, 0.4));
        assert!(person.rect.overlap(Rect::around((40.0, 20.0), 16.0, 32.0)) > 0.999);
    }

    #[test]
    fn another_models_output_is_refused_by_name() {
        let decoded = [56.0, 24.0, 50.0, 30.0, 0.1, 0.1].repeat(42);
        for output in [vec![0.0; 128], vec![-3.0; 42 * 85], decoded] {
            assert!(detect(output).unwrap_err().to_string().contains("a.onnx: it is not a YOLOX export"));
        }
    }
}
