//! Counts of values in bins.

use crate::figure::{Axis, Bar, ColorRole};
use crate::numeric::sample_evenly;

/// The step that values are rounded to is read from this many of them.
const SAMPLED_VALUES: usize = 2000;

/// The rows beyond a limit of censoring.
#[derive(Debug, Clone)]
pub(super) struct Tail {
    /// The positions between which its bar is drawn.
    pub extent: [f64; 2],
    /// The values that it stands for, in the data's units. One bound is infinite.
    pub bounds: [f64; 2],
    pub count: f64,
}

impl Tail {
    /// Whether a position is beyond the limit.
    pub fn contains(&self, position: f64) -> bool {
        if self.bounds[0].is_infinite() { position < self.extent[1] } else { position > self.extent[0] }
    }
}

#[derive(Debug, Clone)]
pub struct Histogram {
    /// One more than the bins.
    pub(super) edges: Vec<f64>,
    /// The width of a bin whose height is its count.
    pub width: f64,
    pub counts: Vec<f64>,
    /// The rows that are left out for lying so far off that the rest would share a bin or two.
    pub beyond: usize,
    pub(super) tails: Vec<Tail>,
    /// The positions of the limits of censoring or truncation.
    pub(super) limits: Vec<f64>,
    /// Whether some rows are intervals that were divided among several bins.
    pub(super) is_estimated: bool,
}

impl Histogram {
    /// About `bins` bins over `rows` pairs of a value and a count. A value that is NaN is left out.
    pub fn new(rows: usize, bins: usize, cell: impl Fn(usize) -> (f64, f64)) -> Self {
        let counted = |row: usize| Some(cell(row)).filter(|(value, count)| value.is_finite() && *count > 0.0);
        let range = Axis::from_values("", (0..rows).filter_map(counted).map(|(value, _)| value));
        let mut sample: Vec<f64> =
            sample_evenly(rows, SAMPLED_VALUES).filter_map(counted).map(|cell| cell.0).collect();
        sample.sort_by(f64::total_cmp);
        let trimmed = sample.len().div_ceil(100);
        let core =
            Axis::from_values("", sample.iter().copied().skip(trimmed).rev().skip(trimmed)).with_padding(0.5);
        let is_squeezed = sample.len() >= 20
            && sample[trimmed] < sample[sample.len() - 1 - trimmed]
            && range.span() > 10.0 * core.span();
        let range = if is_squeezed {
            Axis::new("", range.low.max(core.low), range.high.min(core.high))
        } else {
            range
        };
        let gaps = sample.windows(2).map(|pair| pair[1] - pair[0]).filter(|gap| *gap > 1e-9 * range.span());
        let step = gaps.fold(range.span() / 6.0, f64::min).max(f64::MIN_POSITIVE);
        let step = if sample.iter().all(|value| value.fract() == 0.0) { step.max(1.0) } else { step };
        // Rounded values would make a comb unless each bin held the same number of their steps.
        let width = (range.span() / bins as f64 / step).ceil() * step;
        let low = range.low - step / 2.0;
        let mut counts = vec![0.0; ((range.high - low) / width) as usize + 1];
        let (last, mut beyond) = (counts.len() - 1, 0);
        for (value, count) in (0..rows).filter_map(counted) {
            if (range.low..=range.high).contains(&value) {
                counts[(((value - low) / width) as usize).min(last)] += count;
            } else {
                beyond += 1;
            }
        }
        Self { beyond, ..Self::from_counts(low, width, counts) }
    }

    fn from_counts(low: f64, width: f64, counts: Vec<f64>) -> Self {
        let edges = (0..=counts.len()).map(|bin| low + width * bin as f64).collect();
        Self { edges, width, counts, beyond: 0, tails: Vec::new(), limits: Vec::new(), is_estimated: false }
    }

    /// Equal bins around a circle, over `row_count` pairs of an angle and a count.
    pub(super) fn from_angles(row_count: usize, period: f64, get_cell: impl Fn(usize) -> (f64, f64)) -> Self {
        let max_bin_count = if row_count < 400 { 24 } else { 36 };
        let is_rounded_to = |&step_count: &usize| {
            let get_steps = |row: usize| get_cell(row).0 / period * step_count as f64;
            !sample_evenly(row_count, SAMPLED_VALUES)
                .map(get_steps)
                .any(|steps| (steps - steps.round()).abs() > 1e-6)
        };
        // Each bin must hold the same number of the steps that the angles are rounded to.
        let step_count = (8..=360).find(is_rounded_to);
        let divisor =
            step_count.and_then(|steps| (8..=max_bin_count).rfind(|bins| steps.is_multiple_of(*bins)));
        let (low, bin_count) =
            (step_count.map_or(0.0, |steps| -0.5 * period / steps as f64), divisor.unwrap_or(max_bin_count));
        let (width, mut counts) = (period / bin_count as f64, vec![0.0; bin_count]);
        for (angle, count) in (0..row_count).map(get_cell).filter(|cell| cell.0.is_finite()) {
            counts[((angle - low) / width) as usize % bin_count] += count;
        }
        Self::from_counts(low, width, counts)
    }

    /// From the first bar to the last.
    pub fn range(&self) -> [f64; 2] {
        let bins = [self.edges[0], self.edges[self.counts.len()]];
        self.tails.iter().fold(bins, |[low, high], tail| [low.min(tail.extent[0]), high.max(tail.extent[1])])
    }

    pub(super) fn count_rows(&self) -> f64 {
        self.counts.iter().chain(self.tails.iter().map(|tail| &tail.count)).sum()
    }

    pub(super) fn describe_tail(&self, tail: &Tail) -> String {
        format!("{:.0} {}", tail.count, if self.is_estimated { "beyond" } else { "censored" })
    }

    pub fn tallest(&self) -> f64 {
        self.bars().iter().map(|bar| bar.height).fold(0.0, f64::max)
    }

    /// The height of a bar between two positions whose area stands for `count` rows.
    pub(super) fn compute_height(&self, [left, right]: [f64; 2], count: f64) -> f64 {
        let ratio = self.width / (right - left);
        // Equal bins differ in their last digits.
        if ratio.is_finite() && (ratio - 1.0).abs() > 1e-6 { count * ratio } else { count }
    }

    pub(super) fn bars(&self) -> Vec<Bar> {
        let bins = self
            .edges
            .windows(2)
            .zip(&self.counts)
            .map(|(ends, &count)| ([ends[0], ends[1]], count, ColorRole::Fill));
        let tails = self.tails.iter().map(|tail| (tail.extent, tail.count, ColorRole::Faint));
        let create_bar = |(extent @ [left, right], count, color): ([f64; 2], f64, ColorRole)| Bar {
            left,
            right,
            height: self.compute_height(extent, count),
            color,
        };
        bins.chain(tails).map(create_bar).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wild_value_does_not_squeeze_the_rest() {
        let histogram = Histogram::new(100, 30, |row| (if row == 7 { 99_999.0 } else { row as f64 }, 1.0));
        assert!(histogram.beyond == 1 && histogram.tallest() < 10.0);
    }

    #[test]
    fn rounded_angles_fill_equal_sectors() {
        let histogram = Histogram::from_angles(160, 360.0, |row| ((row % 16) as f64 * 22.5, 1.0));
        assert_eq!((histogram.range(), histogram.counts), ([-11.25, 348.75], vec![10.0; 16]));
    }

    #[test]
    fn evenly_spread_rounded_values_make_no_comb() {
        let histogram = Histogram::new(1000, 37, |row| ((row % 100) as f64 / 10.0, 2.0));
        assert_eq!(histogram.counts.iter().sum::<f64>(), 2000.0);
        assert!(histogram.counts.iter().rev().skip(1).all(|&count| count == 60.0));
    }
}
