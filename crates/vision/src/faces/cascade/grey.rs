//! Grey pictures, and the resampling that the model was trained with: bilinear, from the top left corner.

/// The side of the window that every classifier looks at.
pub const SIDE: usize = 40;

pub struct Grey {
    pub pixels: Vec<u8>,
    pub width: usize,
    pub height: usize,
}

/// For each of `to` places along `from` pixels, the pixel before it and the weight of the next, of 256.
#[inline(always)]
fn taps(from: usize, to: usize) -> Vec<(usize, u16)> {
    let tap = |place: usize| {
        let exact = place * from * 256 / to;
        let before = (exact / 256).min(from - 2);
        (before, (exact - 256 * before).min(256) as u16)
    };
    (0..to).map(tap).collect()
}

impl Grey {
    #[inline(always)]
    pub fn row(&self, y: usize) -> &[u8] {
        &self.pixels[y * self.width..][..self.width]
    }

    /// The area of `size` at `corner`, drawn at `width` by `height`. What lies outside the picture is black.
    #[inline(always)]
    pub fn resampled(&self, corner: (i32, i32), size: (usize, usize), width: usize, height: usize) -> Self {
        let [start, end] =
            [corner.0, corner.0 + size.0 as i32].map(|x| x.clamp(0, self.width as i32) as usize);
        let (columns, black) = (taps(size.0, width), vec![0; end - start]);
        let (mut pixels, mut line) = (vec![0; width * height], vec![0u16; size.0]);
        let first = (start as i32 - corner.0).clamp(0, size.0 as i32) as usize;
        for (out, (above, lower)) in pixels.chunks_exact_mut(width).zip(taps(size.1, height)) {
            let [upper_row, lower_row] =
                [0, 1].map(|next| match usize::try_from(corner.1 + above as i32 + next) {
                    Ok(y) if y < self.height => &self.row(y)[start..end],
                    _ => &black,
                });
            for ((blend, &a), &b) in line[first..].iter_mut().zip(upper_row).zip(lower_row) {
                *blend = u16::from(a) * (256 - lower) + u16::from(b) * lower;
            }
            for (out, &(left, right)) in out.iter_mut().zip(&columns) {
                let (pair, right) = (&line[left..left + 2], u32::from(right));
                *out = ((u32::from(pair[0]) * (256 - right) + u32::from(pair[1]) * right) >> 16) as u8;
            }
        }
        Self { pixels, width, height }
    }

    /// The variance of the window whose first pixel is at `start`.
    #[inline(always)]
    pub fn variance(&self, start: usize) -> f32 {
        let (mut sum, mut squares) = (0u32, 0u32);
        for y in 0..SIDE {
            for &pixel in &self.pixels[start + y * self.width..][..SIDE] {
                (sum, squares) = (sum + u32::from(pixel), squares + u32::from(pixel).pow(2));
            }
        }
        let count = (SIDE * SIDE) as f32;
        squares as f32 / count - (sum as f32 / count).powi(2)
    }
}
