//! Telling a cut from movement.

pub const MINIATURE_WIDTH: usize = 128;
pub const MINIATURE_HEIGHT: usize = 72;
/// Luma pixels on each side of a block.
const BLOCK: usize = 4;
const BLOCKS: usize = MINIATURE_WIDTH * MINIATURE_HEIGHT / (BLOCK * BLOCK);

/// A cut changes at least this much, in mean grey levels.
const LEAST_CHANGE: f32 = 5.0;
/// Movement changes neighbouring frames alike; a cut stands out from them by this factor.
const STANDS_OUT: f32 = 2.4;

/// A frame as the mean luma and chroma of coarse blocks.
pub struct Miniature(Box<[[u8; BLOCKS]; 3]>);

impl Miniature {
    /// From planar YUV 4:2:0 of the miniature's size.
    pub fn new(planes: &[u8]) -> Self {
        let (luma, chroma) = planes.split_at(MINIATURE_WIDTH * MINIATURE_HEIGHT);
        let (blue, red) = chroma.split_at(chroma.len() / 2);
        Self(Box::new([block_means::<BLOCK>(luma), block_means::<2>(blue), block_means::<2>(red)]))
    }

    /// The mean absolute difference, summed over the three planes.
    pub fn change(&self, other: &Self) -> f32 {
        let pairs = self.0.as_flattened().iter().zip(other.0.as_flattened());
        pairs.map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>() as f32 / BLOCKS as f32
    }
}

fn block_means<const SIDE: usize>(plane: &[u8]) -> [u8; BLOCKS] {
    const ACROSS: usize = MINIATURE_WIDTH / BLOCK;
    let mut sums = [0u16; BLOCKS];
    for (y, row) in plane.chunks_exact(ACROSS * SIDE).enumerate() {
        for (sum, pixels) in sums[y / SIDE * ACROSS..].iter_mut().zip(row.as_chunks::<SIDE>().0) {
            *sum += pixels.iter().map(|&value| u16::from(value)).sum::<u16>();
        }
    }
    sums.map(|sum| (sum / (SIDE * SIDE) as u16) as u8)
}

/// Whether the middle one of five successive changes is a cut.
///
/// The largest neighbour is passed over: it may be another cut, or a repeated frame's catching up.
pub fn is_cut([a, b, change, c, d]: [f32; 5]) -> bool {
    let mut around = [a, b, c, d];
    around.sort_by(f32::total_cmp);
    change >= LEAST_CHANGE + STANDS_OUT * around[2] || (change > 30.0 && change > 1.6 * around[3])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_stands_out_and_movement_does_not() {
        let cases = [
            ([1.0, 1.0, 25.0, 2.0, 1.0], true),
            ([1.0, 1.0, 25.0, 30.0, 1.0], true),
            ([20.0, 22.0, 45.0, 2.0, 3.0], true),
            ([14.0, 18.0, 25.0, 20.0, 16.0], false),
            ([12.0, 0.0, 12.0, 0.0, 12.0], false),
            ([0.0, 0.0, 3.0, 0.0, 0.0], false),
        ];
        for (changes, cut) in cases {
            assert_eq!(is_cut(changes), cut, "{changes:?}");
        }
    }
}
