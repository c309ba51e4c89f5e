//! Screen time corrected by a random sample of frames, with a 95% confidence interval.
//!
//! A film is post-stratified into the time in which the project has the person on screen, and the rest. The
//! sample gives each stratum's share of errors: false alarms in the first, misses in the second. Each share
//! has a Clopper-Pearson interval, which holds with few errors or none, where the normal approximation does
//! not. The two are combined by the method of variance estimates recovery (MOVER).

/// The chance that the truth lies beyond each end of an interval.
const TAIL: f64 = 0.025;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Stratum {
    pub seconds: f64,
    /// The checked frames in it, and those of them that the project has wrong.
    pub frames: u32,
    pub errors: u32,
    /// Frames that were errors of this stratum when they were checked, and have been put right since. Their
    /// like may remain outside the sample, so they raise the upper bound.
    pub mended: u32,
}

/// In seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// As the project's names have it.
    pub measured: f64,
    pub seconds: f64,
    pub low: f64,
    pub high: f64,
    /// The checked frames that it rests on.
    pub frames: u32,
}

impl Stratum {
    /// The wrong seconds, and how far below and above that they may lie.
    fn wrong_seconds(self) -> (f64, f64, f64) {
        let share = f64::from(self.errors) / f64::from(self.frames.max(1));
        let low = 1.0 - upper_bound(self.frames - self.errors, self.frames);
        let high = upper_bound(self.errors + self.mended, self.frames + self.mended);
        (self.seconds * share, self.seconds * (share - low), self.seconds * (high - share))
    }
}

pub(crate) fn estimate(on_screen: Stratum, off_screen: Stratum) -> Estimate {
    let (false_alarms, fewer_alarms, more_alarms) = on_screen.wrong_seconds();
    let (misses, fewer_misses, more_misses) = off_screen.wrong_seconds();
    let seconds = on_screen.seconds - false_alarms + misses;
    Estimate {
        measured: on_screen.seconds,
        seconds,
        low: (seconds - more_alarms.hypot(fewer_misses)).max(0.0),
        high: (seconds + fewer_alarms.hypot(more_misses)).min(on_screen.seconds + off_screen.seconds),
        frames: on_screen.frames + off_screen.frames,
    }
}

/// The share at which `count` or fewer of `trials` has the chance [`TAIL`].
fn upper_bound(count: u32, trials: u32) -> f64 {
    if count >= trials {
        return 1.0;
    }
    let (count, trials) = (f64::from(count), f64::from(trials));
    let smaller = count.min(trials - count) as u32;
    let log_ways: f64 = (1..=smaller).map(f64::from).map(|index| ((trials + 1.0 - index) / index).ln()).sum();
    let at_most = |share: f64| {
        // Above count / trials, the binomial terms fall from the last one downwards.
        let mut term = (log_ways + count * share.ln() + (trials - count) * (1.0 - share).ln()).exp();
        let (mut sum, mut index) = (term, count);
        while index > 0.0 && term > sum * 1e-12 {
            term *= index / (trials - index + 1.0) * (1.0 - share) / share;
            sum += term;
            index -= 1.0;
        }
        sum
    };
    let (mut low, mut high) = (count / trials, 1.0);
    for _ in 0..40 {
        let middle = low.midpoint(high);
        if at_most(middle) > TAIL { low = middle } else { high = middle }
    }
    high
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn bounds_equal_the_beta_quantiles() {
        // scipy.stats.beta.ppf(0.975, count + 1, trials - count)
        for (count, trials, expected) in [
            (0, 10, 0.3084971078),
            (1, 200, 0.0275418985),
            (7, 20, 0.5921885345),
            (199, 200, 0.9998734190),
            (4000, 10000, 0.4096798111),
        ] {
            assert!((upper_bound(count, trials) - expected).abs() < 1e-8, "{count} of {trials}");
        }
    }

    #[test]
    fn a_sample_without_errors_still_leaves_room_for_them() {
        let clean = |seconds, frames| Stratum { seconds, frames, ..Stratum::default() };
        let found = estimate(clean(100.0, 20), clean(900.0, 180));
        let unseen = |frames: f64| 1.0 - TAIL.powf(1.0 / frames);
        assert_eq!(found.seconds, 100.0);
        assert!((found.low - 100.0 * (1.0 - unseen(20.0))).abs() < 1e-6);
        assert!((found.high - (100.0 + 900.0 * unseen(180.0))).abs() < 1e-6);
        assert!(estimate(clean(100.0, 0), clean(900.0, 3)).low == 0.0);
    }

    #[test]
    fn intervals_cover_and_estimates_are_unbiased() {
        const RUNS: usize = 1000;
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut coverages = Vec::new();
        for frames in [30, 200, 1000] {
            for measured in [0.02, 0.3, 0.7] {
                // From none in most samples to many in all.
                for rates in [[0.0, 0.001], [0.01, 0.0], [0.01, 0.01], [0.03, 0.1], [0.2, 0.02], [0.4, 0.3]] {
                    let truth = measured * (1.0 - rates[0]) + (1.0 - measured) * rates[1];
                    let (mut covered, mut sum) = (0, 0.0);
                    for _ in 0..RUNS {
                        let mut strata = [measured, 1.0 - measured]
                            .map(|seconds| Stratum { seconds, ..Stratum::default() });
                        for _ in 0..frames {
                            let side = usize::from(!random.random_bool(measured));
                            strata[side].frames += 1;
                            strata[side].errors += u32::from(random.random_bool(rates[side]));
                        }
                        let found = estimate(strata[0], strata[1]);
                        covered += usize::from((found.low..=found.high).contains(&truth));
                        sum += found.seconds;
                    }
                    let (coverage, case) = (covered as f64 / RUNS as f64, (frames, measured, rates));
                    // Two standard errors of the simulation below 95%.
                    assert!(coverage >= 0.936, "{coverage} for {case:?}");
                    assert!((sum / RUNS as f64 - truth).abs() < 0.01, "biased for {case:?}");
                    coverages.push(coverage);
                }
            }
        }
        coverages.sort_by(f64::total_cmp);
        println!("coverage: least {}, median {}", coverages[0], coverages[coverages.len() / 2]);
        // With many errors the intervals are no wider than they need be.
        assert!(coverages[0] < 0.97);
    }
}
