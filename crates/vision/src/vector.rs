//! Arithmetic on feature vectors.

/// In independent lanes, which the compiler turns into vector code.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest), mut lanes) = (a.as_chunks::<16>(), b.as_chunks::<16>(), [0.0; 16]);
    for (a, b) in a.iter().zip(b) {
        for lane in 0..16 {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| a * b);
    std::hint::black_box(lanes).into_iter().chain(rest).sum()
}

pub fn unit(mut values: Vec<f32>) -> Vec<f32> {
    let length = dot(&values, &values).sqrt().max(f32::MIN_POSITIVE);
    values.iter_mut().for_each(|value| *value /= length);
    values
}

/// Values less their mean.
pub fn centred<T: Copy + Into<f32>>(values: &[T]) -> Vec<f32> {
    let mean = values.iter().map(|&value| value.into()).sum::<f32>() / values.len() as f32;
    values.iter().map(|&value| value.into() - mean).collect()
}

/// Centred and of unit length, so that the dot product of two is their correlation.
pub fn standardised<T: Copy + Into<f32>>(values: &[T]) -> Vec<f32> {
    unit(centred(values))
}

/// 0 at `low`, 1 at `high`, and linear between.
pub fn ramp(value: f32, low: f32, high: f32) -> f32 {
    ((value - low) / (high - low)).clamp(0.0, 1.0)
}
