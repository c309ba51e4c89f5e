//! Finding a head without a face: the oval at the top of a body's box that differs most from what is round it.

use crate::Rect;
use crate::constants::people::{FACE_BESIDE_MIDDLE, FACE_LOG_SIZE, HEAD_CONTRAST_WEIGHT};
use crate::picture::EyeView;

/// The columns and the sizes that are tried, and the pixels a side that judge each.
const COLUMNS: usize = 13;
const SIZES: usize = 5;
const CELLS: usize = 14;
/// The variance of noise, in the squared units of `tones`.
const NOISE: f32 = 30.0;

/// The mean of the places at which the face could be, each weighed by its nearness to `guess` and its contrast.
pub fn locate(view: &EyeView, body: Rect, guess: Rect, size_is_known: bool) -> Rect {
    let area = view.without_bars();
    let (mut mean, mut total) = (guess, 0.0);
    for size in (0..SIZES).filter(|&size| !size_is_known || size == SIZES / 2) {
        let deviation = 0.8 * (size as f32 - (SIZES / 2) as f32);
        let scale = (deviation * FACE_LOG_SIZE.1).exp();
        for column in 0..COLUMNS {
            let x = body.x + body.width * (column as f32 + 0.5) / COLUMNS as f32;
            let aside = (x - guess.centre().0) / body.width / FACE_BESIDE_MIDDLE.1;
            let y = body.y + scale * (guess.centre().1 - body.y);
            let face = Rect::around((x, y), scale * guess.width, scale * guess.height);
            let prior = -(aside.powi(2) + deviation.powi(2)) / 2.0;
            let weight = (prior + HEAD_CONTRAST_WEIGHT * contrast(view, area, face)).exp();
            total += weight;
            mean = mean.towards(face, weight / total);
        }
    }
    mean
}

/// Fisher's distance between the colours of the head round a face and those above and beside it. It is capped
/// to keep its exponential finite.
fn contrast(view: &EyeView, area: Rect, face: Rect) -> f32 {
    // For the inside and the outside: the count, and each channel's sum and sum of squares.
    let mut sums = [(0.0, [[0.0; 2]; 3]); 2];
    for cell in 0..CELLS * CELLS {
        let [across, down] = [cell % CELLS, cell / CELLS].map(|at| (at as f32 + 0.5) / CELLS as f32);
        let (u, v) = (2.2 * across - 1.1, 1.6 * down - 1.1);
        let radius = ((u / 0.47).powi(2) + ((v + 0.15) / 0.65).powi(2)).sqrt();
        let (x, y) = (face.centre().0 + u * face.height, face.centre().1 + v * face.height);
        let is_outside = radius > 1.2 && v < 0.3;
        if (radius < 0.85 || is_outside) && area.contains(x, y) {
            let (count, channels) = &mut sums[usize::from(is_outside)];
            *count += 1.0;
            for ([sum, squares], tone) in channels.iter_mut().zip(tones(view.pixel((x, y)))) {
                (*sum, *squares) = (*sum + tone, *squares + tone * tone);
            }
        }
    }
    if sums.iter().any(|(count, _)| *count < 5.0) {
        return 0.0;
    }
    let [inside, outside] = sums.map(|(count, channels): (f32, _)| {
        channels.map(|[sum, squares]: [f32; 2]| (sum / count, squares / count - (sum / count).powi(2)))
    });
    let terms = inside.iter().zip(outside).map(|(a, b)| (a.0 - b.0).powi(2) / (a.1 + b.1 + NOISE));
    terms.sum::<f32>().sqrt().min(10.0)
}

/// Luma with its dark tones spread out, and chroma on a like scale.
fn tones([luma, cb, cr]: [u8; 3]) -> [f32; 3] {
    let chroma = |value: u8| 3.4 * (f32::from(value) - 128.0);
    [17.3 * f32::from(luma.saturating_sub(16)).sqrt(), chroma(cb), chroma(cr)]
}
