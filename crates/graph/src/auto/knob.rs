//! Names the settings that are still being measured.

#[inline(always)]
pub fn knob(_name: &str, value: f32) -> f32 {
    value
}
