//! Intervals and tests. The frames of a run are not independent, so the samples are the means of whole repeats.

use std::fmt;

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

const ALPHA: f64 = 0.05;

/// One time of a frame, in milliseconds.
#[derive(Debug, Serialize, Deserialize)]
pub struct Spread {
    pub mean: f64,
    pub median: f64,
    pub p99: f64,
    /// Half the width of the mean's 95% confidence interval. A single repeat has none.
    pub ci95: Option<f64>,
    pub repeat_means: Vec<f64>,
}

impl Spread {
    pub fn of(repeats: &[Vec<f64>]) -> Self {
        let (all, repeat_means) = (repeats.concat(), Vec::from_iter(repeats.iter().map(|frames| mean(frames))));
        let quantile = StudentsT::new(0.0, 1.0, repeats.len() as f64 - 1.0).map(|t| t.inverse_cdf(1.0 - ALPHA / 2.0));
        let ci95 = quantile.ok().map(|t| t * variance_of_mean(&repeat_means).sqrt());
        Self { mean: mean(&all), median: percentile(&all, 50), p99: percentile(&all, 99), ci95, repeat_means }
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance_of_mean(values: &[f64]) -> f64 {
    let (centre, count) = (mean(values), values.len() as f64);
    values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (count - 1.0) / count
}

/// By nearest rank, so it is a value that occurred.
pub fn percentile(values: &[f64], percent: usize) -> f64 {
    *values.to_vec().select_nth_unstable_by((percent * values.len()).div_ceil(100) - 1, f64::total_cmp).1
}

/// The two-sided p-value of Welch's test (Biometrika 34, 1947). It is taken on logarithms because noise grows with
/// the time, and the slower side's noise would otherwise hide even a tenfold gap.
pub fn welch(samples: [&[f64]; 2]) -> Option<f64> {
    let [a, b] = samples.map(|times| {
        let logs = Vec::from_iter(times.iter().map(|ms| ms.max(1e-6).ln()));
        (logs.len() > 1).then(|| (mean(&logs), variance_of_mean(&logs).max(1e-18), logs.len() as f64 - 1.0))
    });
    let ((mean_a, variance_a, freedom_a), (mean_b, variance_b, freedom_b)) = a.zip(b)?;
    let variance = variance_a + variance_b;
    let freedom = variance.powi(2) / (variance_a.powi(2) / freedom_a + variance_b.powi(2) / freedom_b);
    Some(2.0 * StudentsT::new(0.0, variance.sqrt(), freedom).ok()?.sf((mean_a - mean_b).abs()))
}

/// The least gap that matters. Both parts must be reached.
#[derive(Clone, Copy)]
pub struct Floor {
    ratio: f64,
    gap: f64,
}

impl Floor {
    /// Interleaved repeats share the machine's drift.
    pub const INTERLEAVED: Self = Self { ratio: 1.05, gap: 0.01 };
    /// Separate commands do not, and their repeats cannot show it.
    pub const SEPARATE: Self = Self { ratio: 1.1, gap: 0.05 };
    /// Memory has no noise to test against, but a streamed tile may arrive a frame later and move the peak a little.
    pub const MEMORY_MIB: Self = Self { ratio: 1.02, gap: 1.0 };

    pub fn is_reached(self, a: f64, b: f64) -> bool {
        (a - b).abs() >= self.gap && a.max(b) >= self.ratio * a.min(b)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Same,
    /// The means are far apart, but so are the repeats.
    Noisy,
    NeedsRepeats,
    Faster(f64),
    Slower(f64),
}

impl Verdict {
    /// How the second of each pair stands against the first. Holm's method (Scandinavian Journal of Statistics 6,
    /// 1979) keeps the chance of any false finding among them within `ALPHA`.
    pub fn of(pairs: &[[&Spread; 2]], floor: Floor) -> Vec<Self> {
        let p_values = Vec::from_iter(pairs.iter().map(|[a, b]| welch([&a.repeat_means, &b.repeat_means])));
        let mut ranked = Vec::from_iter(p_values.iter().flatten().copied());
        ranked.sort_by(f64::total_cmp);
        let first_failure = ranked.iter().enumerate().find(|(rank, p)| **p > ALPHA / (ranked.len() - rank) as f64);
        let limit = first_failure.map_or(f64::INFINITY, |(_, p)| *p);
        let judge = |([a, b], p): (&[&Spread; 2], Option<f64>)| match p {
            None => Self::NeedsRepeats,
            Some(p) if p >= limit && Floor { ratio: 1.2, ..floor }.is_reached(a.mean, b.mean) => Self::Noisy,
            Some(p) if p >= limit || !floor.is_reached(a.mean, b.mean) => Self::Same,
            Some(_) if b.mean < a.mean => Self::Faster(a.mean / b.mean),
            Some(_) => Self::Slower(b.mean / a.mean),
        };
        pairs.iter().zip(p_values).map(judge).collect()
    }

    /// What a reader of these verdicts needs to be told.
    pub fn footnotes(verdicts: &[Self]) -> impl Iterator<Item = &'static str> {
        let notes = [
            (Self::Noisy, "* The means are over 20% apart, but the repeats are too noisy to tell. Use more --repeats."),
            (Self::NeedsRepeats, "One repeat cannot tell a difference from noise. Use --repeats 3 or more."),
        ];
        notes.into_iter().filter_map(|(verdict, note)| verdicts.contains(&verdict).then_some(note))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Same => write!(f, "no difference"),
            Self::Noisy => write!(f, "unclear*"),
            Self::NeedsRepeats => write!(f, "needs repeats"),
            Self::Faster(ratio) => write!(f, "{ratio:.2}x faster"),
            Self::Slower(ratio) => write!(f, "{ratio:.2}x slower"),
        }
    }
}
