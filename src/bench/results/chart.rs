//! The two kinds of chart in the report. They hold plain values, which the template places along their axes.

use serde::Serialize;

use super::table::figure;

#[derive(Serialize)]
pub struct Axis {
    low: f64,
    high: f64,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// From zero, in at most five round steps.
    pub fn linear(values: impl Iterator<Item = f64>) -> Self {
        let most = values.fold(1e-3, f64::max);
        let power = 10f64.powf((most / 5.0).log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|step| 5.0 * step * power >= most).unwrap_or(10.0);
        let ticks = (0..=(most / step).ceil() as u8).map(|index| f64::from(index) * step);
        Self::through(ticks.map(|value| (value, round_label(value))).collect())
    }

    /// For values that are logarithms to the base of ten.
    pub fn decades(values: impl Iterator<Item = f64> + Clone) -> Self {
        let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
        let steps: &[f64] = if high - low < 2.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let powers = (low.floor() as i8..=high.ceil() as i8).map(f64::from);
        let logs = Vec::from_iter(powers.flat_map(|power| steps.iter().map(move |step| power + step.log10())));
        let first = logs.partition_point(|log| *log <= low).saturating_sub(1);
        let around = logs.iter().take(logs.partition_point(|log| *log < high) + 1).skip(first);
        Self::through(around.map(|&log| (log, round_label(10f64.powf(log)))).collect())
    }

    pub fn through(ticks: Vec<(f64, String)>) -> Self {
        let low = ticks.iter().map(|tick| tick.0).fold(f64::MAX, f64::min);
        Self { low, high: ticks.iter().map(|tick| tick.0).fold(low + 1e-9, f64::max), ticks }
    }
}

/// Hides the error of a float's last digits.
fn round_label(value: f64) -> String {
    ((value * 1e6).round() / 1e6).to_string()
}

/// A row of bars, each with the name that gives it its colour, a start and an end.
#[derive(Default, Serialize)]
pub struct Lane {
    pub label: String,
    pub bars: Vec<(String, f64, f64)>,
    pub interval: Option<[f64; 2]>,
    pub note: String,
}

impl Lane {
    pub fn stacked<'a>(label: &str, parts: impl IntoIterator<Item = (&'a str, f64)>) -> Self {
        let mut end = 0.0;
        let bars = Vec::from_iter(parts.into_iter().map(|(name, length)| {
            end += length;
            (name.into(), end - length, end)
        }));
        Self { label: label.into(), bars, interval: None, note: figure(end) }
    }
}

#[derive(Serialize)]
pub struct Bars {
    title: String,
    /// In the order of their colours.
    legend: Vec<String>,
    lanes: Vec<Lane>,
    axis: Axis,
}

impl Bars {
    pub fn new(title: &str, legend: &[&str], lanes: impl Iterator<Item = Lane>) -> Self {
        let lanes = Vec::from_iter(lanes);
        let ends = lanes.iter().flat_map(|lane| lane.bars.iter().map(|bar| bar.2).chain(lane.interval.map(|i| i[1])));
        let axis = Axis::linear(ends);
        Self { title: title.into(), legend: legend.iter().map(|&name| name.into()).collect(), lanes, axis }
    }
}

pub type Series<'a> = (&'a str, Vec<[f64; 2]>);

#[derive(Serialize)]
pub struct Plot<'a> {
    pub title: String,
    pub series: Vec<Series<'a>>,
    pub x: Axis,
    pub y: Axis,
}

impl<'a> Plot<'a> {
    pub fn linear(title: &str, series: impl Iterator<Item = Series<'a>>) -> Self {
        let series = Vec::from_iter(series);
        let [x, y] = [0, 1].map(|side| Axis::linear(series.iter().flat_map(|(_, points)| points).map(|p| p[side])));
        Self { title: title.into(), series, x, y }
    }
}
