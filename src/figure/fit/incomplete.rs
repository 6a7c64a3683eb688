//! The histogram of a censored, binned or truncated column. Its bars are Turnbull's nonparametric estimate, which is
//! Kaplan and Meier's under right-censoring, so that they can be compared with a density.

use std::collections::BTreeMap;

use super::histogram::{Histogram, Tail};
use super::kaplan_meier::sum_later_weights;
use crate::data::{Dataset, NumberColumn};
use crate::family::Scale;

/// Binned data with more distinct bounds than this get equal bins.
const MAX_EDGE_COUNT: usize = 200;
const ITERATION_COUNT: usize = 100;
/// The widest bar of a tail, as a fraction of the range of the bins.
const MAX_TAIL_FRACTION: f64 = 0.25;

/// A row's bounds as positions on the axis, which are equal for an exact value, and its weight.
type Interval = ([f64; 2], f64);

/// Inclusive bounds in the data's units, as the part of the axis that they cover.
fn locate_range(scale: Scale, [low, high]: [f64; 2]) -> [f64; 2] {
    match scale {
        Scale::Count => [low.ceil() - 0.5, high.floor() + 0.5],
        // The logarithm of an open or negative bound is NaN.
        _ => [low, high].map(|bound| scale.to_position(bound).max(f64::NEG_INFINITY)),
    }
}

/// The outermost limit of censoring on one side, 0 for the lower, unless most rows beyond it have known values.
fn find_tail_limit(intervals: &[Interval], side: usize) -> Option<f64> {
    let sign = [-1.0, 1.0][side];
    let limits = intervals.iter().filter(|(bounds, _)| bounds[side].is_infinite());
    let limit = limits
        .map(|(bounds, _)| sign * bounds[1 - side])
        .filter(|limit| limit.is_finite())
        .reduce(f64::max)?;
    // An exact value at the limit is not beyond it.
    let beyond = intervals
        .iter()
        .filter(|(bounds, _)| sign * bounds[1 - side] >= limit && sign * bounds[side] > limit);
    let balance: f64 =
        beyond.map(|(bounds, weight)| if bounds[side].is_infinite() { *weight } else { -weight }).sum();
    (balance > 0.0).then_some(sign * limit)
}

/// The bounds themselves, if every row is an interval and there are few of them.
fn list_own_edges(intervals: &[Interval]) -> Option<Vec<f64>> {
    if intervals.iter().any(|([low, high], _)| low == high) {
        return None;
    }
    let mut edges: Vec<f64> =
        intervals.iter().flat_map(|row| row.0).filter(|edge| edge.is_finite()).collect();
    edges.sort_by(f64::total_cmp);
    // A bin's inclusive upper bound is the float just below the next one's lower bound.
    edges.dedup_by(|next, last| *next - *last <= 1e-12 * last.abs().max(1e-3));
    (2..=MAX_EDGE_COUNT).contains(&edges.len()).then_some(edges)
}

/// Equal bins, but that one which a limit crosses ends at it, and joins the next if under half of it is left.
fn clip_edges(regular: &Histogram, [low, high]: [f64; 2]) -> Vec<f64> {
    let ([first, last], margin) = (regular.range(), regular.width / 2.0);
    let [low, high] =
        [if low > first - margin { low } else { first }, if high < last + margin { high } else { last }];
    let inner = regular.edges.iter().copied().filter(|edge| (low + margin..high - margin).contains(edge));
    std::iter::once(low).chain(inner).chain([high.max(low + 1e-3 * margin)]).collect()
}

/// Moves the weight of each row that is right-censored before `tail_limit` to the rows after it, which gives the
/// Kaplan–Meier estimate exactly (Efron 1967). Returns false, and changes nothing, if there is no such row or if other
/// intervals leave the order of the rows unknown.
fn redistribute_to_right(intervals: &mut Vec<Interval>, tail_limit: f64) -> bool {
    let is_moved = |[low, high]: [f64; 2]| high == f64::INFINITY && low.is_finite() && low < tail_limit;
    let first_time = intervals.iter().filter(|row| is_moved(row.0)).map(|row| row.0[0]).reduce(f64::min);
    let Some(first_time) = first_time else { return false };
    if intervals.iter().any(|&([low, high], _)| low < high && high.is_finite() && high > first_time) {
        return false;
    }
    intervals.sort_unstable_by(|(a, _), (b, _)| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    let mut later_weights = sum_later_weights(intervals.iter().map(|row| row.1)).into_iter();
    let mut factor = 1.0;
    intervals.retain_mut(|(bounds, weight)| {
        let later_weight = later_weights.next().unwrap_or(0.0);
        let is_kept = !is_moved(*bounds) || later_weight == 0.0;
        if is_kept {
            *weight *= factor;
        } else {
            factor *= 1.0 + *weight / later_weight;
        }
        is_kept
    });
    true
}

/// 1 for each cell in one of Turnbull's innermost intervals, and 0 for the others. Their estimate is 0, which the
/// iteration would approach too slowly.
fn mark_support(ranges: &BTreeMap<[usize; 2], f64>, cell_count: usize) -> Vec<f64> {
    let (mut is_first, mut is_last) = (vec![false; cell_count], vec![false; cell_count]);
    for &[first, last] in ranges.keys() {
        (is_first[first], is_last[last]) = (true, true);
    }
    let (mut support, mut start) = (vec![0.0; cell_count], None);
    for cell in 0..cell_count {
        start = is_first[cell].then_some(cell).or(start);
        if let Some(first) = start.take_if(|_| is_last[cell]) {
            support[first..=cell].fill(1.0);
        }
    }
    support
}

/// The rows in each cell, where each of `ranges` is divided among its cells in proportion to their rows.
fn estimate_counts(ranges: &BTreeMap<[usize; 2], f64>, cell_count: usize) -> Vec<f64> {
    let mut counts = mark_support(ranges, cell_count);
    for _ in 0..ITERATION_COUNT {
        let previous = std::mem::replace(&mut counts, vec![0.0; cell_count]);
        for (&[first, last], weight) in ranges {
            let total: f64 = previous[first..=last].iter().sum();
            (first..=last).for_each(|cell| counts[cell] += weight * previous[cell] / total);
        }
    }
    counts
}

impl Histogram {
    /// About `bin_count` bins for a column with bounds, or of which only the range `truncation` was recorded.
    pub(super) fn from_incomplete(
        dataset: &Dataset,
        (column, scale): (&NumberColumn, Scale),
        truncation: Option<[f64; 2]>,
        bin_count: usize,
    ) -> Self {
        let locate_row = |row: usize| {
            let exact = [scale.to_position(column.values[row]); 2];
            let bounds = column.get_interval(row).map_or(exact, |bounds| locate_range(scale, bounds));
            (bounds, dataset.get_weight(row))
        };
        let mut intervals: Vec<Interval> = (0..dataset.rows())
            .map(locate_row)
            .filter(|(bounds, weight)| *weight > 0.0 && !bounds[0].is_nan())
            .collect();
        let tail_limits = [0, 1].map(|side| find_tail_limit(&intervals, side));
        let recorded = locate_range(scale, truncation.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]));
        let limits = [0, 1].map(|side| tail_limits[side].unwrap_or(recorded[side]));

        let regular = Self::new(dataset.rows(), bin_count, |row| {
            (scale.to_position(column.values[row]), dataset.get_weight(row))
        });
        let own_edges = list_own_edges(&intervals);
        let width = own_edges.as_ref().map_or(regular.width, |edges| {
            let mut widths: Vec<f64> = edges.windows(2).map(|pair| pair[1] - pair[0]).collect();
            widths.sort_by(f64::total_cmp);
            widths[widths.len() / 2]
        });
        let beyond = if own_edges.is_some() { 0 } else { regular.beyond };
        let edges = own_edges.unwrap_or_else(|| clip_edges(&regular, limits));

        // Cell 0 is below the bins and the last is above them. An interval has the cells whose centres it holds.
        let centers: Vec<f64> = edges.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect();
        let (last_edge, last_cell) = (edges[centers.len()], edges.len());
        let find_cell = |position: f64| {
            edges.partition_point(|&edge| edge <= position) - usize::from(position == last_edge)
        };
        let is_redistributed = redistribute_to_right(&mut intervals, tail_limits[1].unwrap_or(f64::INFINITY));
        let mut ranges = BTreeMap::new();
        for &([low, high], weight) in &intervals {
            let has_tail =
                |side: usize| [low, high][side].is_infinite() && (tail_limits[side].is_some() || beyond > 0);
            let first = if has_tail(0) { 0 } else { 1 + centers.partition_point(|&center| center < low) };
            let last =
                if has_tail(1) { last_cell } else { centers.partition_point(|&center| center <= high) };
            let center = if high.is_finite() { low.midpoint(high).max(low) } else { low };
            let center = if low.is_finite() { center } else { high };
            *ranges
                .entry(if first <= last { [first, last] } else { [find_cell(center); 2] })
                .or_insert(0.0) += weight;
        }
        let counts = estimate_counts(&ranges, last_cell + 1);

        let mut histogram = Self {
            counts: counts[1..last_cell].to_vec(),
            is_estimated: is_redistributed || ranges.keys().any(|[first, last]| first < last),
            limits: limits.into_iter().filter(|limit| limit.is_finite()).collect(),
            tails: Vec::new(),
            edges,
            width,
            beyond,
        };
        let ([low, high], tallest) = (histogram.range(), histogram.tallest());
        for side in (0..2).filter(|&side| tail_limits[side].is_some()) {
            let count = counts[side * last_cell];
            // The bar's area is its count, as a bin's is.
            let length = (width * count / tallest)
                .min(MAX_TAIL_FRACTION * (high - low))
                .max(width)
                .max(0.06 * (high - low));
            let (extent, bounds) = match side {
                0 => ([low - length, low], [f64::NEG_INFINITY, scale.to_data_units(low)]),
                _ => ([high, high + length], [scale.to_data_units(high), f64::INFINITY]),
            };
            histogram.tails.push(Tail { extent, bounds, count });
        }
        histogram
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::data::Features;

    fn build_histogram(bounds: &[[f64; 2]]) -> Histogram {
        let [lower, upper] =
            [0, 1].map(|side| Arc::new(bounds.iter().map(|own| own[side]).collect::<Vec<_>>()));
        let values = bounds.iter().map(|&[low, high]| if low.is_finite() { low } else { high }).collect();
        let column =
            NumberColumn { bounds: Some([lower, upper]), ..NumberColumn::new("x", Arc::new(values)) };
        let dataset = Dataset::new(vec![Features::Numbers(vec![column.clone()])]);
        Histogram::from_incomplete(&dataset, (&column, Scale::Linear), None, 30)
    }

    #[test]
    fn rows_censored_at_a_limit_are_in_its_tail_and_in_no_bin() {
        let mut bounds = vec![[f64::NEG_INFINITY, 2.0]; 40];
        bounds.extend((0..60).map(|index| [2.0 + f64::from(index) / 10.0; 2]));
        let histogram = build_histogram(&bounds);
        assert!((histogram.counts.iter().sum::<f64>() - 60.0).abs() < 1e-9);
        assert!((histogram.tails[0].count - 40.0).abs() < 1e-9);
        assert_eq!((histogram.edges[0], histogram.tails[0].bounds[1]), (2.0, 2.0));
    }

    #[test]
    fn binned_rows_keep_their_bins_and_a_wide_bin_is_lower() {
        let histogram = build_histogram(&[[0.0, 1.0], [1.0, 2.0], [2.0, 6.0], [2.0, 6.0]]);
        assert_eq!(histogram.edges, [0.0, 1.0, 2.0, 6.0]);
        assert_eq!(histogram.bars().iter().map(|bar| bar.height).collect::<Vec<_>>(), [1.0, 1.0, 0.5]);
    }

    #[test]
    fn right_censored_rows_follow_the_kaplan_meier_estimate() {
        let open = f64::INFINITY;
        let histogram = build_histogram(&[[1.0, 1.0], [2.0, open], [4.0, 4.0], [6.0, 6.0], [8.0, open]]);
        // Survival is 4/5 × 2/3 × 1/2 at the end, and the first event keeps its 1/5.
        assert!((histogram.tails[0].count - 5.0 * 4.0 / 15.0).abs() < 1e-6 && histogram.is_estimated);
        assert!((histogram.counts[0] - 1.0).abs() < 1e-9);
    }

    #[test]
    fn no_bin_after_the_last_event_has_rows() {
        // Half of the rows have an event by time 100, and the others are censored one by one after it.
        let events = (1..=100).map(|time| [f64::from(time); 2]);
        let exact: Vec<_> = events.chain((101..=200).map(|time| [f64::from(time), f64::INFINITY])).collect();
        let mut with_interval = exact.clone();
        with_interval[99] = [90.0, 150.0];
        for bounds in [exact, with_interval] {
            let histogram = build_histogram(&bounds);
            let late_bins = histogram.edges.iter().zip(&histogram.counts).filter(|(left, _)| **left > 105.0);
            assert!(late_bins.map(|(_, count)| count).sum::<f64>() < 1e-9);
            assert!((histogram.tails[0].count - 100.0).abs() < 1.0, "{:?}", histogram.tails);
        }
    }

    #[test]
    fn row_censored_at_the_last_event_is_beyond_it() {
        let histogram = build_histogram(&[[1.0, 1.0], [5.0, 5.0], [5.0, 5.0], [5.0, f64::INFINITY]]);
        assert_eq!(histogram.tails[0].count, 1.0);
    }
}
