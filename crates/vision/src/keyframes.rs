//! A shot's sampled frames, and the small copies of some that are kept to its end.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use crate::Eye;
use crate::media::DecodedFrame;
use crate::picture::EyeView;
use crate::stereo::Disparity;

/// The longer side of a keyframe, and so of a still.
pub const KEYFRAME_SIDE: f32 = 400.0;

/// By frame number and eye.
pub type Keyframes = BTreeMap<(u32, Eye), EyeView>;

/// A sample, with what is worked out once for all who look at it.
pub struct SampledFrame {
    pub sample: DecodedFrame,
    /// Its place among the shot's samples.
    pub index: usize,
    pub disparity: Disparity,
    keyframes: [OnceCell<EyeView>; 2],
}

impl SampledFrame {
    pub fn new(sample: DecodedFrame, index: usize, disparity: Disparity) -> Self {
        Self { sample, index, disparity, keyframes: Default::default() }
    }

    pub fn view(&self, eye: Eye) -> &EyeView {
        &self.sample.views[eye as usize]
    }

    pub fn eyes(&self) -> impl Iterator<Item = Eye> + use<> {
        [Eye::Left, Eye::Right].into_iter().take(self.sample.views.len())
    }

    pub fn eyes_differ(&self) -> bool {
        matches!(&self.sample.views[..], [left, right] if self.disparity.eyes_differ(left, right))
    }

    pub fn keyframe(&self, eye: Eye) -> EyeView {
        self.keyframes[eye as usize].get_or_init(|| self.view(eye).shrunk(KEYFRAME_SIDE)).clone()
    }
}

/// Says when a costly search is due: at a shot's start, then after some time or some change of the picture, and
/// at the shot's end if half of that has passed.
pub struct Schedule {
    seconds: f64,
    change: f32,
    previous: Option<f64>,
    /// Due at 1.
    progress: f64,
}

impl Schedule {
    pub fn new(seconds: f64, change: f32) -> Self {
        Self { seconds, change, previous: None, progress: 1.0 }
    }

    /// To be asked once for each sample. `last` says that the shot has no later one.
    pub fn is_due(&mut self, sample: &DecodedFrame, last: bool) -> bool {
        let elapsed = self.previous.replace(sample.time).map_or(0.0, |previous| sample.time - previous);
        self.progress += elapsed / self.seconds + f64::from(sample.change / self.change);
        self.progress >= if last { 0.5 } else { 0.99 }
    }

    pub fn done(&mut self) {
        self.progress = 0.0;
    }
}

/// The frames that each of some samples of a shot stands for: up to halfway to the next, or to the cut.
pub struct Coverage {
    pub sampled: Vec<u32>,
    /// The shot's first and last frame.
    pub shot: [u32; 2],
}

impl Coverage {
    /// The first frame that the sample at `first` stands for, and the last that the one at `last` does.
    pub fn span(&self, first: u32, last: u32) -> [u32; 2] {
        let before = self.sampled[..self.sampled.partition_point(|&frame| frame < first)].last();
        let after = self.sampled.get(self.sampled.partition_point(|&frame| frame <= last));
        [
            before.map_or(self.shot[0], |before| (before + first) / 2 + 1),
            after.map_or(self.shot[1], |after| (last + after) / 2),
        ]
    }
}
