//! How rows are packed for scoring.

/// Rows are laid out in groups of this many slots.
pub const GROUP: usize = 32;
/// How a row was rounded: to multiples of `step` that add up to `sum`, moving it by `error`.
#[derive(Clone, Copy, Default)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub struct Rounded {
    pub step: f32,
    pub sum: i32,
    pub error: f32,
}
