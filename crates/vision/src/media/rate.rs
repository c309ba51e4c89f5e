//! Frame rates: what frames' times say, and the standard rates that they stand for.

use serde::{Deserialize, Serialize};

/// Frames per second as an exact fraction, such as 24000/1001.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rate {
    pub num: u32,
    pub den: u32,
}

/// The rates that editing systems offer for a timeline.
const EDITING_RATES: [Rate; 10] = [
    Rate::ntsc(24),
    Rate::whole(24),
    Rate::whole(25),
    Rate::ntsc(30),
    Rate::whole(30),
    Rate::ntsc(48),
    Rate::whole(48),
    Rate::whole(50),
    Rate::ntsc(60),
    Rate::whole(60),
];

/// A rate that is written in a container's ticks is off by no more than this share.
const ROUNDING: f64 = 0.0003;
/// A recorder that aims at a rate wavers round it by no more than this share.
const WAVERING: f64 = 0.02;

impl Rate {
    const fn whole(num: u32) -> Self {
        Self { num, den: 1 }
    }

    const fn ntsc(nominal: u32) -> Self {
        Self { num: nominal * 1000, den: 1001 }
    }

    pub fn per_second(self) -> f64 {
        f64::from(self.num) / f64::from(self.den)
    }

    /// By what share `per_second` differs from this rate.
    fn misses(self, per_second: f64) -> f64 {
        (per_second / self.per_second()).ln().abs()
    }

    fn nearest(rates: impl IntoIterator<Item = Self>, per_second: f64) -> Option<Self> {
        rates.into_iter().min_by(|a, b| a.misses(per_second).total_cmp(&b.misses(per_second)))
    }

    /// The whole or NTSC rate that this one is, but for rounding: 19001/317 is 60000/1001.
    pub(crate) fn conventional(self) -> Option<Self> {
        let (rate, nominal) = (self.per_second(), self.per_second().round() as u32);
        let ntsc = [15, 24, 30, 48, 60, 120, 240].map(Self::ntsc);
        let whole = (1..=480).contains(&nominal).then_some(Self::whole(nominal));
        Self::nearest(ntsc.into_iter().chain(whole), rate).filter(|near| near.misses(rate) < ROUNDING)
    }

    /// The rate that frames at these increasing times aim at. `declared` is kept if they bear it out.
    pub(crate) fn measured(times: &[f64], declared: Option<Self>) -> Option<Self> {
        let mut steps: Vec<f64> =
            times.windows(2).map(|pair| pair[1] - pair[0]).filter(|&s| s > 0.0).collect();
        steps.sort_by(f64::total_cmp);
        let median = *steps.get(steps.len() / 2)?;
        // Pauses and dropped frames say nothing of the rate, but jitter and pulldown even out.
        steps.retain(|&step| step < 1.8 * median);
        let rate = steps.len() as f64 / steps.iter().sum::<f64>();
        let exact = Self { num: ((rate * 1000.0).round() as u32).max(1), den: 1000 };
        let near = |candidate: &Self| candidate.misses(rate) < WAVERING;
        let standard = Self::nearest(EDITING_RATES, rate).filter(near);
        declared
            .and_then(Self::conventional)
            .filter(near)
            .or(standard)
            .or(exact.conventional())
            .or(Some(exact))
    }

    /// The timeline rate that suits this one: itself, the least multiple, the greatest fraction or the nearest.
    pub(crate) fn for_editing(self) -> Self {
        let rate = self.per_second();
        let scaled = (1..=24).flat_map(|times| [rate * f64::from(times), rate / f64::from(times)]);
        let fits = |scaled: f64, share: f64| {
            Self::nearest(EDITING_RATES, scaled).filter(|r| r.misses(scaled) < share)
        };
        let exact = || scaled.clone().find_map(|scaled| fits(scaled, ROUNDING));
        fits(rate, WAVERING).or_else(exact).or(Self::nearest(EDITING_RATES, rate)).expect("there are rates")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn editors_get_a_standard_rate() {
        let cases = [
            ((19001, 317), Rate::ntsc(60)),
            ((2997, 125), Rate::ntsc(24)),
            ((25, 1), Rate::whole(25)),
            ((25, 2), Rate::whole(25)),
            ((15, 1), Rate::whole(30)),
            ((120_000, 1001), Rate::ntsc(60)),
            ((100, 1), Rate::whole(50)),
            ((1, 1), Rate::whole(24)),
            ((37, 1), Rate::whole(30)),
        ];
        for ((num, den), wanted) in cases {
            assert_eq!(Rate { num, den }.for_editing(), wanted, "{num}/{den}");
        }
    }

    #[test]
    fn a_rate_is_measured_through_jitter_pauses_and_pulldown() {
        let times =
            |time: &dyn Fn(f64) -> f64| (0..600).map(|frame| time(f64::from(frame))).collect::<Vec<_>>();
        let jittery = times(&|n| ((n / 30.0 + 0.008 * (n * n).sin()) * 1000.0).round() / 1000.0);
        assert_eq!(Rate::measured(&jittery, Some(Rate::whole(1000))), Some(Rate::whole(30)));
        let pausing = times(&|n| n / 25.0 + 7.0 * (n / 100.0).floor());
        assert_eq!(Rate::measured(&pausing, None), Some(Rate::whole(25)));
        let pulled_down = times(&|n| (n * 2.5).floor() * 1001.0 / 60_000.0);
        assert_eq!(Rate::measured(&pulled_down[..599], Some(Rate::ntsc(30))), Some(Rate::ntsc(24)));
        assert_eq!(Rate::measured(&[0.0], None), None);
    }
}
