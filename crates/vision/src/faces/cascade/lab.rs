//! The cascade's first level: boosted look-up tables over locally assembled binary (LAB) codes.

use super::grey::Grey;

/// A code compares a square of this side with the eight round it.
const CELL: usize = 3;
/// The neighbours as `(column, row)`, from the highest bit to the lowest.
const NEIGHBOURS: [(usize, usize); 8] = [(0, 0), (1, 0), (2, 0), (0, 1), (2, 1), (0, 2), (1, 2), (2, 2)];
/// A window is tested against a threshold after every so many codes.
const GROUP: usize = 10;

/// The code of each place, laid out as the pixels are.
#[inline(always)]
pub fn codes(grey: &Grey) -> Vec<u8> {
    let (pixels, width) = (&grey.pixels, grey.width);
    // The rows run into each other. No window reads a code that this spoils.
    let mut columns = vec![0u16; pixels.len()];
    for (((sum, &a), &b), &c) in
        columns.iter_mut().zip(pixels).zip(&pixels[width..]).zip(&pixels[2 * width..])
    {
        *sum = u16::from(a) + u16::from(b) + u16::from(c);
    }
    let mut cells = vec![0i16; pixels.len()];
    for (((sum, &a), &b), &c) in cells.iter_mut().zip(&columns).zip(&columns[1..]).zip(&columns[2..]) {
        *sum = (a + b + c) as i16;
    }
    let count = pixels.len() - 2 * CELL * (width + 1);
    let from = |(column, row): (usize, usize)| &cells[CELL * (row * width + column)..][..count];
    let (middle, around, mut codes) = (from((1, 1)), NEIGHBOURS.map(from), vec![0u8; count]);
    for at in 0..count {
        let mut code = 0;
        for other in around {
            code = code << 1 | u8::from(middle[at] >= other[at]);
        }
        codes[at] = code;
    }
    codes
}

pub struct Boosted {
    /// For each weak classifier: where in the window its code is, the least score so far, and each code's weight.
    pub places: Vec<(usize, usize)>,
    pub thresholds: Vec<f32>,
    pub weights: Vec<[f32; 256]>,
}

impl Boosted {
    /// Those of the windows, given by their first pixels, that pass, with their scores.
    ///
    /// All windows take a group before any takes the next, which keeps its tables in the cache and needs no branch.
    #[inline(always)]
    pub fn passing(&self, codes: &[u8], width: usize, starts: &[u32]) -> Vec<(u32, f32)> {
        let mut windows = Vec::from_iter(starts.iter().map(|&start| (start, 0.0)));
        let groups = self.places.as_chunks::<GROUP>().0.iter().zip(self.weights.as_chunks::<GROUP>().0);
        for ((places, weights), thresholds) in groups.zip(self.thresholds.as_chunks::<GROUP>().0) {
            let offsets = places.map(|(x, y)| y * width + x);
            let reach = offsets.into_iter().max().unwrap_or(0);
            let mut kept = 0;
            for at in 0..windows.len() {
                let (start, mut score) = windows[at];
                let window = &codes[start as usize..][..=reach];
                for (offset, weights) in offsets.into_iter().zip(weights) {
                    // SAFETY: no offset is beyond `reach`.
                    score += weights[usize::from(unsafe { *window.get_unchecked(offset) })];
                }
                windows[kept] = (start, score);
                kept += usize::from(score >= thresholds[GROUP - 1]);
            }
            windows.truncate(kept);
        }
        windows
    }
}
