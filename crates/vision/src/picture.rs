//! Pictures as the decoder gives them, and the small pieces of them that the models see.
//!
//! Whole frames are never converted or stretched: each piece is resampled straight from the stored planes.

use std::sync::Arc;

use crossbeam_channel::Sender;

use crate::Rect;
use crate::media::ColourMatrix;
use crate::resize::{ResizeFilter, resize};

const BLACK: [u8; 3] = [16, 128, 128];
/// A letterbox is no brighter than this luma.
const BAR_LUMA: u8 = 19;

/// Planar YUV 4:2:0 of even size, in limited range.
pub struct Picture {
    width: usize,
    height: usize,
    planes: Vec<u8>,
    matrix: ColourMatrix,
    /// Where the buffer goes afterwards: fresh pages for every frame would cost more than reading it.
    spare: Option<Sender<Vec<u8>>>,
}

impl Drop for Picture {
    fn drop(&mut self) {
        if let Some(spare) = &self.spare {
            let _ = spare.try_send(std::mem::take(&mut self.planes));
        }
    }
}

impl Picture {
    pub fn bytes(width: usize, height: usize) -> usize {
        width * height * 3 / 2
    }

    pub fn new(width: usize, height: usize, planes: Vec<u8>, spare: Option<Sender<Vec<u8>>>) -> Self {
        assert_eq!(planes.len(), Self::bytes(width, height));
        Self { width, height, planes, matrix: ColourMatrix::default(), spare }
    }

    pub fn with_matrix(mut self, matrix: ColourMatrix) -> Self {
        self.matrix = matrix;
        self
    }

    /// An odd last row or column is dropped.
    pub fn from_rgb(photo: &image::RgbImage) -> Self {
        let (width, height) = (photo.width() & !1, photo.height() & !1);
        let mix = |x, y, weights: [f32; 3]| -> f32 {
            photo
                .get_pixel(x, y)
                .0
                .iter()
                .zip(weights)
                .map(|(&value, weight)| f32::from(value) * weight)
                .sum()
        };
        let mut planes = Vec::with_capacity(Self::bytes(width as usize, height as usize));
        for y in 0..height {
            planes.extend((0..width).map(|x| (16.5 + mix(x, y, [0.2568, 0.5041, 0.0979])) as u8));
        }
        for weights in [[-0.1482, -0.2910, 0.4392], [0.4392, -0.3678, -0.0714]] {
            for y in (0..height).step_by(2) {
                let block = |x| (mix(x, y, weights) + mix(x + 1, y + 1, weights)) / 2.0;
                planes.extend((0..width).step_by(2).map(|x| (128.5 + block(x)) as u8));
            }
        }
        Self::new(width as usize, height as usize, planes, None)
    }

    /// A plane, and by how much it is subsampled.
    fn plane(&self, index: usize) -> (&[u8], usize) {
        let luma = self.width * self.height;
        match index {
            0 => (&self.planes[..luma], 1),
            _ => (&self.planes[luma + (index - 1) * luma / 4..][..luma / 4], 2),
        }
    }
}

/// One eye's picture, or an excerpt of it, addressed in displayed pixels.
#[derive(Clone)]
pub struct EyeView {
    picture: Arc<Picture>,
    /// The displayed area that is known; the rest is black.
    known: Rect,
    /// Where that area lies in the stored picture.
    stored: Rect,
}

impl EyeView {
    pub fn new(picture: Arc<Picture>, stored: Rect, width: f32, height: f32) -> Self {
        Self { picture, stored, known: Rect { x: 0.0, y: 0.0, width, height } }
    }

    pub fn whole(picture: Picture) -> Self {
        let (width, height) = (picture.width as f32, picture.height as f32);
        Self::new(Arc::new(picture), Rect { x: 0.0, y: 0.0, width, height }, width, height)
    }

    pub fn area(&self) -> Rect {
        self.known
    }

    /// The area without a letterbox or pillarbox: black bars that are equally thick on both sides.
    pub(crate) fn without_bars(&self) -> Rect {
        const STEPS: usize = 64;
        let Rect { x, y, width, height } = self.known;
        let share = |step: usize| (step as f32 + 0.5) / STEPS as f32;
        let bar = |place: &dyn Fn(f32, f32) -> (f32, f32)| {
            let is_black = |depth: f32| {
                (0..STEPS).step_by(2).all(|along| self.pixel(place(depth, share(along)))[0] <= BAR_LUMA)
            };
            let steps =
                (0..STEPS / 3).take_while(|&step| is_black(share(step)) && is_black(1.0 - share(step)));
            steps.last().map_or(0.0, |step| share(step + 1))
        };
        let across = bar(&|depth, along| (x + depth * width, y + along * height));
        let down = bar(&|depth, along| (x + along * width, y + depth * height));
        Rect::around(self.known.centre(), width * (1.0 - 2.0 * across), height * (1.0 - 2.0 * down))
    }

    /// The luma, Cb and Cr that are nearest to a point.
    pub(crate) fn pixel(&self, (x, y): (f32, f32)) -> [u8; 3] {
        let Rect { x, y, .. } = mapped(Rect { x, y, width: 0.0, height: 0.0 }, self.known, self.stored);
        let Picture { width, height, .. } = *self.picture;
        let (column, row) = ((x as usize).min(width - 1), (y as usize).min(height - 1));
        let chroma = width * height + row / 2 * (width / 2) + column / 2;
        [row * width + column, chroma, chroma + width * height / 4].map(|at| self.picture.planes[at])
    }

    /// Stored pixels per displayed pixel.
    pub fn detail(&self) -> f32 {
        (self.stored.area() / self.known.area()).sqrt()
    }

    /// A copy of `area` alone, so that the frame's memory can go.
    pub fn excerpt(&self, area: Rect) -> Self {
        let wanted = mapped(area, self.known, self.stored).intersection(self.stored);
        let span = |start: f32, length: f32, limit: usize| {
            let first = (start as usize & !1).min(limit - 2);
            (first, ((start + length).ceil() as usize).next_multiple_of(2).clamp(first + 2, limit) - first)
        };
        let (left, width) = span(wanted.x, wanted.width, self.picture.width);
        let (top, height) = span(wanted.y, wanted.height, self.picture.height);
        let mut planes = Vec::with_capacity(Picture::bytes(width, height));
        for (plane, step) in [0, 1, 2].map(|index| self.picture.plane(index)) {
            for row in plane.chunks(self.picture.width / step).skip(top / step).take(height / step) {
                planes.extend_from_slice(&row[left / step..][..width / step]);
            }
        }
        Self {
            picture: Arc::new(Picture::new(width, height, planes, None).with_matrix(self.picture.matrix)),
            known: mapped(wanted, self.stored, self.known),
            stored: Rect { x: wanted.x - left as f32, y: wanted.y - top as f32, ..wanted },
        }
    }

    /// A copy with at most `side` pixels on its longer side.
    pub fn shrunk(&self, side: f32) -> Self {
        let scale = (side / self.known.side()).min(1.0);
        let [width, height] = [self.known.width, self.known.height].map(|full| even(full * scale));
        let planes = [(0, 1), (1, 2), (2, 2)]
            .map(|(index, step)| self.resample(index, self.known, width / step, height / step));
        let picture = Picture::new(width, height, planes.concat(), None).with_matrix(self.picture.matrix);
        Self { known: self.known, ..Self::whole(picture) }
    }

    /// `area` as `width` by `height` greys from 0 to 255.
    pub fn grey(&self, area: Rect, width: usize, height: usize) -> Vec<u8> {
        let mut luma = self.resample(0, area, width, height);
        luma.iter_mut().for_each(|value| *value = full_range(*value));
        luma
    }

    /// `area` as three planes of `width` by `height` values from 0 to 255, blue first.
    pub fn bgr(&self, area: Rect, width: usize, height: usize) -> Vec<f32> {
        let [luma, cb, cr] = [0, 1, 2].map(|index| self.resample(index, area, width, height));
        let mut planes = vec![0.0; 3 * luma.len()];
        for (plane, [blue, red]) in planes.chunks_mut(luma.len()).zip(self.picture.matrix.bgr_weights()) {
            let (luma, cb, cr) = (&luma[..plane.len()], &cb[..plane.len()], &cr[..plane.len()]);
            pulp::Arch::new().dispatch(
                #[inline(always)]
                move || {
                    for (value, ((&y, &cb), &cr)) in plane.iter_mut().zip(luma.iter().zip(cb).zip(cr)) {
                        let chroma = blue * (f32::from(cb) - 128.0) + red * (f32::from(cr) - 128.0);
                        *value = (1.164 * (f32::from(y) - 16.0) + chroma).clamp(0.0, 255.0);
                    }
                },
            );
        }
        planes
    }

    pub fn jpeg(&self, area: Rect, width: usize, height: usize, quality: u8) -> Vec<u8> {
        let [luma, cb, cr] = [0, 1, 2].map(|index| self.resample(index, area, width, height));
        let to_jpeg = self.picture.matrix.to_jpeg();
        let pixels: Vec<[u8; 3]> = (0..luma.len()).map(|at| to_jpeg([luma[at], cb[at], cr[at]])).collect();
        let mut jpeg = Vec::new();
        jpeg_encoder::Encoder::new(&mut jpeg, quality)
            .encode(pixels.as_flattened(), width as u16, height as u16, jpeg_encoder::ColorType::Ycbcr)
            .expect("the size matches the pixels");
        jpeg
    }

    /// Everything known, with at most `side` pixels on the longer side.
    pub fn whole_jpeg(&self, side: f32, quality: u8) -> Vec<u8> {
        let scale = (side / self.known.side()).min(1.0);
        self.jpeg(self.known, even(self.known.width * scale), even(self.known.height * scale), quality)
    }

    /// `area` of the luma (0), Cb (1) or Cr (2) as `width` by `height` values.
    pub(crate) fn resample(&self, index: usize, area: Rect, width: usize, height: usize) -> Vec<u8> {
        let canvas = Rect { x: 0.0, y: 0.0, width: width as f32, height: height as f32 };
        let filled = mapped(self.known, area, canvas).intersection(canvas);
        let (left, top) = (filled.x.round(), filled.y.round());
        let (columns, rows) =
            ((filled.x + filled.width).round() - left, (filled.y + filled.height).round() - top);
        let filled = Rect { x: left, y: top, width: columns, height: rows };
        let (plane, step) = self.picture.plane(index);
        let source = mapped(mapped(filled, canvas, area), self.known, self.stored).intersection(self.stored);
        let source = source.scaled(1.0 / step as f32, 1.0 / step as f32);
        if !(filled.area() >= 1.0 && source.width.min(source.height) > 0.01) {
            return vec![BLACK[index]; width * height];
        }
        let filter = match index {
            0 if source.width < columns => ResizeFilter::Sharp,
            // Colour has little detail to alias.
            1.. if source.width > 0.4 * columns => ResizeFilter::Nearest,
            _ => ResizeFilter::Smooth,
        };
        let [left, top, columns, rows] = [left, top, columns, rows].map(|pixels| pixels as usize);
        let known = resize(plane, self.picture.width / step, source, columns, rows, filter);
        if known.len() == width * height {
            return known;
        }
        let mut padded = vec![BLACK[index]; width * height];
        for (row, known) in padded.chunks_mut(width).skip(top).zip(known.chunks(columns)) {
            row[left..][..columns].copy_from_slice(known);
        }
        padded
    }
}

/// `rect` under the stretch that takes `from` to `to`.
pub fn mapped(rect: Rect, from: Rect, to: Rect) -> Rect {
    let moved = Rect { x: rect.x - from.x, y: rect.y - from.y, ..rect };
    let sized = moved.scaled(to.width / from.width, to.height / from.height);
    Rect { x: sized.x + to.x, y: sized.y + to.y, ..sized }
}

/// The nearest even length, at least 2.
pub fn even(length: f32) -> usize {
    ((length / 2.0).round() as usize).max(1) * 2
}

fn full_range(luma: u8) -> u8 {
    ((u32::from(luma.saturating_sub(16)) * 298 + 128) >> 8).min(255) as u8
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Red grows to the right and green downwards, so a colour tells its place.
    fn ramp() -> EyeView {
        let photo = image::RgbImage::from_fn(200, 100, |x, y| image::Rgb([x as u8, 2 * y as u8, 90]));
        EyeView::whole(Picture::from_rgb(&photo))
    }

    #[test]
    fn a_squeezed_picture_is_addressed_as_displayed() {
        let EyeView { picture, stored, .. } = ramp();
        let right_half = EyeView::new(picture, Rect { x: 100.0, width: 100.0, ..stored }, 200.0, 100.0);
        let colour = right_half.bgr(Rect::around((100.0, 25.0), 4.0, 4.0), 1, 1);
        for (got, wanted) in colour.iter().zip([90.0, 49.0, 149.5]) {
            assert!((got - wanted).abs() < 3.0, "{colour:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_excerpt_shows_what_the_whole_does_wherever_it_lies(
            x in -150.0f32..300.0, y in -150.0f32..200.0, side in 0.01f32..300.0,
        ) {
            let (view, area) = (ramp(), Rect { x, y, width: side, height: side });
            let whole = view.bgr(area, 8, 8);
            let part = view.excerpt(area.squared(1.6)).bgr(area, 8, 8);
            prop_assert!(whole.iter().zip(&part).all(|(a, b)| (a - b).abs() < 6.0));
        }
    }
}
