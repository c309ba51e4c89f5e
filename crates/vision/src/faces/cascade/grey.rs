//! Grey pictures, and the resampling that the model was trained with: bilinear, from the top left corner.

/// The side of the window that every classifier looks at.
pub const SIDE: usize = 40;

pub struct Grey {
    pub pixels: Vec<u8>,
    pub width: usize,
    pub height: usize,
}

/// For each of `to` places along `from` pixels, the pixel before it and the weight of the next.
fn taps(from: usize, to: usize) -> (Vec<usize>, Vec<f64>) {
    let places = (0..to).map(|place| from as f64 / to as f64 * place as f64);
    places
        .map(|exact| ((exact as usize).min(from - 2), exact))
        .map(|(before, exact)| (before, exact - before as f64))
        .unzip()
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
        let ((lefts, rights), (aboves, lowers)) = (taps(size.0, width), taps(size.1, height));
        let (mut pixels, mut line) = (vec![0; width * height], vec![0; size.0]);
        let first = (start as i32 - corner.0).clamp(0, size.0 as i32) as usize;
        // The last two rows that were resampled along their length.
        let mut rows = [(); 2].map(|()| (usize::MAX, vec![0.0; width]));
        let mut pairs = vec![0u16; width];
        for ((out, above), lower) in pixels.chunks_exact_mut(width).zip(aboves).zip(lowers) {
            for row in [above, above + 1] {
                let (held, blended) = &mut rows[row % 2];
                if std::mem::replace(held, row) == row {
                    continue;
                }
                match usize::try_from(corner.1 + row as i32) {
                    Ok(y) if y < self.height => {
                        line[first..][..end - start].copy_from_slice(&self.row(y)[start..end])
                    }
                    _ => line.fill(0),
                }
                for (pair, &left) in pairs.iter_mut().zip(&lefts) {
                    *pair =
                        u16::from_le_bytes(*line[left..].first_chunk().expect("a tap has a pixel after it"));
                }
                for ((blend, &pair), right) in blended.iter_mut().zip(&pairs).zip(&rights) {
                    let pair = i32::from(pair);
                    *blend = (1.0 - right) * f64::from(pair & 255) + right * f64::from(pair >> 8);
                }
            }
            for ((out, a), b) in out.iter_mut().zip(&rows[above % 2].1).zip(&rows[(above + 1) % 2].1) {
                // SAFETY: a blend of bytes, with weights from -1 to 2, fits an i32. A checked cast does not vectorise.
                *out =
                    unsafe { ((1.0 - lower) * a + lower * b).to_int_unchecked::<i32>() }.clamp(0, 255) as u8;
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
