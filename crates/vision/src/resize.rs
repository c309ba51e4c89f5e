//! Resizing a part of one plane of bytes.

use std::cell::RefCell;

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{U8, U8x4};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};

use crate::Rect;

thread_local! {
    static RESIZER: RefCell<Resizer> = RefCell::new(Resizer::new());
}

#[derive(Clone, Copy)]
pub enum ResizeFilter {
    Nearest,
    Smooth,
    Sharp,
}

/// `area` of a plane that is `stride` wide, as `columns` by `rows`. It must lie in the plane.
pub fn resize(
    plane: &[u8],
    stride: usize,
    area: Rect,
    columns: usize,
    rows: usize,
    filter: ResizeFilter,
) -> Vec<u8> {
    let (how, reach) = match filter {
        ResizeFilter::Nearest => return pass::<U8>(plane, stride, area, columns, rows, ResizeAlg::Nearest),
        ResizeFilter::Smooth => (ResizeAlg::Convolution(FilterType::Bilinear), 1.0),
        ResizeFilter::Sharp => (ResizeAlg::Convolution(FilterType::CatmullRom), 2.0),
    };
    let margin = reach * (area.width / columns as f32).max(1.0);
    let start = (area.x - margin).floor().max(0.0);
    let width = (area.x + area.width + margin).ceil().min(stride as f32) - start;
    // Filtering down the columns costs far less than along the rows, so it goes first.
    let mut squat = pass::<U8>(plane, stride, Rect { x: start, width, ..area }, width as usize, rows, how);
    // The rows' four quarters then pass for the channels of one picture, which is several times faster.
    let quarter = rows.div_ceil(4);
    let length = quarter * width as usize;
    squat.resize(4 * length, 0);
    let [a, b, c, d] = [0, 1, 2, 3].map(|part| &squat[part * length..][..length]);
    let woven: Vec<[u8; 4]> = (0..length).map(|at| [a[at], b[at], c[at], d[at]]).collect();
    let across = Rect { x: area.x - start, y: 0.0, width: area.width, height: quarter as f32 };
    let woven = pass::<U8x4>(woven.as_flattened(), width as usize, across, columns, quarter, how);
    let mut resized = Vec::with_capacity(woven.len());
    for shift in [0, 8, 16, 24] {
        resized.extend(woven.as_chunks().0.iter().map(|&pixel| (u32::from_le_bytes(pixel) >> shift) as u8));
    }
    resized.truncate(columns * rows);
    resized
}

fn pass<Pixel: PixelTrait>(
    pixels: &[u8],
    stride: usize,
    area: Rect,
    columns: usize,
    rows: usize,
    how: ResizeAlg,
) -> Vec<u8> {
    let (full_width, full_height) = (stride as u32, (pixels.len() / size_of::<Pixel>() / stride) as u32);
    let from = TypedImageRef::<Pixel>::from_buffer(full_width, full_height, pixels).expect("whole rows");
    let mut resized = vec![0; columns * rows * size_of::<Pixel>()];
    let mut to = TypedImage::from_buffer(columns as u32, rows as u32, &mut resized).expect("whole rows");
    let (x, y) = (f64::from(area.x.max(0.0)), f64::from(area.y.max(0.0)));
    let width = f64::from(area.width).min(f64::from(full_width) - x);
    let height = f64::from(area.height).min(f64::from(full_height) - y);
    let options = ResizeOptions::new().resize_alg(how).use_alpha(false).crop(x, y, width, height);
    RESIZER
        .with_borrow_mut(|resizer| resizer.resize_typed(&from, &mut to, &options))
        .expect("clipped to the plane");
    resized
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_equals_the_library_in_one_call(
            x in 0.0f32..30.0, y in 0.0f32..20.0, side in 1.0f32..30.0, columns in 1usize..70, rows in 1usize..70,
        ) {
            let plane = Vec::from_iter((0..60 * 50).map(|at: usize| (at * at % 251) as u8));
            let area = Rect { x, y, width: side, height: side };
            for (filter, kind) in [(ResizeFilter::Smooth, FilterType::Bilinear), (ResizeFilter::Sharp, FilterType::CatmullRom)] {
                let direct = pass::<U8>(&plane, 60, area, columns, rows, ResizeAlg::Convolution(kind));
                let ours = resize(&plane, 60, area, columns, rows, filter);
                prop_assert_eq!(ours.len(), direct.len());
                prop_assert!(ours.iter().zip(direct).all(|(a, b)| a.abs_diff(b) <= 1));
            }
        }
    }
}
