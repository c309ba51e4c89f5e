//! How rows are rounded to bytes and packed, for the processors that multiply bytes fast.

/// Rows are laid out in groups of this many slots.
pub const GROUP: usize = 32;
/// Queries scored together.
pub const HEIGHT: usize = 8;

/// How a row was rounded: to multiples of `step` that add up to `sum`, moving it by `error`.
#[derive(Clone, Copy, Default)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub struct Rounded {
    pub step: f32,
    pub sum: i32,
    pub error: f32,
}

/// A few columns of a rounded row, as a kernel takes them.
pub type Word = [i8; 4];

/// A few columns of several rows, each byte offset by 128.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Packed(pub [u8; 64]);

#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub struct RoundedQueries<'a> {
    pub words: [&'a [Word]; HEIGHT],
    pub rounded: [Rounded; HEIGHT],
    /// Any after these repeat the last, and need no scores.
    pub count: usize,
}

/// Having one is proof that the processor has its instructions.
pub trait ByteKernel: Sync {
    /// The words of a row of this width, and the lines of a group of such rows.
    fn sizes(&self, width: usize) -> (usize, usize);

    fn round(&self, row: &[f32], words: &mut [Word]) -> Rounded;

    /// Stores a rounded row as row `slot` of a group.
    fn store(&self, words: &[Word], slot: usize, group: &mut [Packed]);

    /// Writes `query step * row step * (query . row) + bias` for each query and each row of whole groups.
    fn score(
        &self,
        queries: &RoundedQueries,
        lines: &[Packed],
        steps: &[f32],
        biases: &[f32],
        tile: &mut [f32],
    );

    /// Appends the positions of the scores that reach `floor`.
    fn reaching(&self, scores: &[f32], floor: f32, positions: &mut Vec<u32>);
}
