//! The matrices between YCbCr and RGB.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColourMatrix {
    /// Of a photograph, or of a film that an earlier version probed. It is read as BT.601.
    #[default]
    Unknown,
    Bt601,
    Bt709,
    Bt2020,
    Smpte240m,
}

impl ColourMatrix {
    /// From ffprobe's `color_space`. Without one, players go by the picture's size.
    pub(crate) fn of_stream(tag: &str, (width, height): (u32, u32)) -> Self {
        match tag {
            "bt709" => Self::Bt709,
            "bt470bg" | "smpte170m" | "fcc" => Self::Bt601,
            "bt2020nc" | "bt2020c" => Self::Bt2020,
            "smpte240m" => Self::Smpte240m,
            _ if width >= 1280 || height > 576 => Self::Bt709,
            _ => Self::Bt601,
        }
    }

    /// As FFmpeg's `-colorspace` and `setparams` spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Bt601 => "smpte170m",
            Self::Bt709 => "bt709",
            Self::Bt2020 => "bt2020nc",
            Self::Smpte240m => "smpte240m",
        }
    }

    /// As FFmpeg's `scale` filter spells it.
    pub fn scale_name(self) -> &'static str {
        match self {
            Self::Unknown => "auto",
            Self::Bt2020 => "bt2020",
            _ => self.name(),
        }
    }

    /// The shares of blue, green and red in luma.
    fn luma_shares(self) -> [f32; 3] {
        let (blue, red) = match self {
            Self::Unknown | Self::Bt601 => (0.114, 0.299),
            Self::Bt709 => (0.0722, 0.2126),
            Self::Bt2020 => (0.0593, 0.2627),
            Self::Smpte240m => (0.087, 0.212),
        };
        [blue, 1.0 - blue - red, red]
    }

    /// What one step of limited-range Cb and of Cr adds to blue, to green and to red, which run from 0 to 255.
    pub fn bgr_weights(self) -> [[f32; 2]; 3] {
        let [blue, green, red] = self.luma_shares();
        let [from_cb, from_cr] = [blue, red].map(|share| 2.0 * (1.0 - share) * 255.0 / 224.0);
        [[from_cb, 0.0], [-from_cb * blue / green, -from_cr * red / green], [0.0, from_cr]]
    }

    /// Converts limited-range YCbCr to JPEG's, which is BT.601 in full range.
    pub fn to_jpeg(self) -> impl Fn([u8; 3]) -> [u8; 3] {
        const ONE: f32 = 65_536.0;
        let ([b, g, r], [blue, green, red]) = (self.bgr_weights(), Self::Bt601.luma_shares());
        let to_luma = [0, 1].map(|at| blue * b[at] + green * g[at] + red * r[at]);
        let to_chroma =
            |of: [f32; 2], share: f32| [0, 1].map(|at| (of[at] - to_luma[at]) / (2.0 * (1.0 - share)));
        let rows = [to_luma, to_chroma(b, blue), to_chroma(r, red)].map(|row| row.map(|w| (w * ONE) as i32));
        move |[luma, cb, cr]| {
            let (cb, cr) = (i32::from(cb) - 128, i32::from(cr) - 128);
            let bases = [(i32::from(luma) - 16) * (255.0 / 219.0 * ONE) as i32, 128 << 16, 128 << 16];
            let rounded = |at: usize| (bases[at] + rows[at][0] * cb + rows[at][1] * cr + (1 << 15)) >> 16;
            [0, 1, 2].map(|at| rounded(at).clamp(0, 255) as u8)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_standards_green_bar_is_green() {
        let bars = [
            (ColourMatrix::Bt601, [145, 54, 34]),
            (ColourMatrix::Bt709, [173, 42, 26]),
            (ColourMatrix::Bt2020, [164, 47, 25]),
        ];
        for (matrix, green) in bars {
            let [luma, cb, cr] = green.map(f32::from);
            let bgr = matrix
                .bgr_weights()
                .map(|[blue, red]| (luma - 16.0) * 255.0 / 219.0 + blue * (cb - 128.0) + red * (cr - 128.0));
            assert!(
                bgr.iter().zip([0.0, 255.0, 0.0]).all(|(got, wanted)| (got - wanted).abs() < 2.0),
                "{bgr:?}"
            );
            let jpeg = matrix.to_jpeg()(green);
            assert!(
                jpeg.iter().zip([150, 44, 21]).all(|(got, wanted)| got.abs_diff(wanted) <= 1),
                "{jpeg:?}"
            );
        }
    }
}
