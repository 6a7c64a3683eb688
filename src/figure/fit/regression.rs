//! A mixture of regressions: each component's mean response along one term, with the others at their means.

use super::plot_data::PlotData;
use super::plot_options::PlotOptions;
use super::sample::RowSample;
use crate::figure::{Axis, ColorRole, Plot, Point, Stroke};

const POINT_COUNT: usize = 64;
/// The number of quantile bins of a term, over which the response is compared.
const BIN_COUNT: usize = 8;

/// The one of the first `term_count` columns on which the response, the last column, depends most. A term with two
/// values shows no slope, so it is chosen only if all are such.
pub fn find_strongest_term(sample: &RowSample, term_count: usize) -> usize {
    let score_term = |term: usize| {
        let pairs = sample.list_points().map(|point| [point[term], point[sample.column_count - 1]]);
        let mut pairs: Vec<Point> = pairs.filter(|pair| pair.iter().all(|value| value.is_finite())).collect();
        pairs.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let mean = pairs.iter().map(|pair| pair[1]).sum::<f64>() / pairs.len() as f64;
        // Lines that cross leave the mean flat, and change only the spread.
        let distances: Vec<Point> = pairs.iter().map(|&[x, y]| [x, (y - mean).abs()]).collect();
        let has_slope = pairs.chunk_by(|a, b| a[0] == b[0]).nth(2).is_some();
        (has_slope, compute_explained_fraction(&pairs).max(compute_explained_fraction(&distances)))
    };
    let scores = (0..term_count).rev().map(|term| (term, score_term(term)));
    scores.max_by(|(_, a), (_, b)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map_or(0, |(term, _)| term)
}

/// The fraction of the variance of y that lies between bins of x. `pairs` are sorted by x.
fn compute_explained_fraction(pairs: &[Point]) -> f64 {
    let mean = pairs.iter().map(|pair| pair[1]).sum::<f64>() / pairs.len() as f64;
    let (mut bins, mut rank) = ([(0.0, 0.0); BIN_COUNT], 0);
    for ties in pairs.chunk_by(|a, b| a[0] == b[0]) {
        let (sum, count) = &mut bins[(rank + ties.len() / 2) * BIN_COUNT / pairs.len()];
        *sum += ties.iter().map(|pair| pair[1] - mean).sum::<f64>();
        *count += ties.len() as f64;
        rank += ties.len();
    }
    let between: f64 = bins.iter().map(|&(sum, count)| sum * sum / f64::max(count, 1.0)).sum();
    between / pairs.iter().map(|pair| (pair[1] - mean).powi(2)).sum::<f64>().max(f64::MIN_POSITIVE)
}

/// Draws the lines on a scatter of one term against the response, in either order, and returns whether `axes` are such.
pub fn add_lines(
    plot: &mut Plot,
    plot_data: &PlotData,
    plot_options: &PlotOptions,
    axes: [usize; 2],
    class_colors: &[ColorRole],
) -> bool {
    let (product, parameters) = (&plot_options.model.product, plot_options.model.get_parameters());
    let response = product.count_entries() - 1;
    let (term, is_transposed) = match axes {
        [x, y] if y == response && x < response => (x, false),
        [x, y] if x == response && y < response => (y, true),
        _ => return false,
    };
    let axis: &Axis = &plot_data.projections[term].axis;
    let positions: Vec<f64> =
        (0..=POINT_COUNT).map(|index| axis.denormalize(index as f64 / POINT_COUNT as f64)).collect();
    let locate = |x: f64, y: f64| -> Point { if is_transposed { [y, x] } else { [x, y] } };

    let is_straight = product.any(|properties| properties.has_dispersion);
    for (class, &color) in plot_data.truth.iter().zip(class_colors).filter(|_| is_straight && response == 1) {
        let slope = class.covariance.get(0, 1) / class.covariance.get(0, 0);
        let ends = [axis.low, axis.high].map(|x| locate(x, class.mean[1] + slope * (x - class.mean[0])));
        plot.add_line(ends, color, Stroke::Reference);
    }
    let response_axis = &plot_data.projections[response].axis;
    for index in 0..parameters.k() {
        let means = product.predict_along_term(&parameters, index, term, &positions);
        let points: Vec<Point> = positions.iter().zip(&means).map(|(&x, &y)| locate(x, y)).collect();
        // Lines cross in the middle, so the number goes near the last of the line that is inside the plot.
        let is_inside = |&point: &usize| (0.05..0.95).contains(&response_axis.normalize(means[point]));
        let anchor = points[(0..POINT_COUNT * 9 / 10).rfind(is_inside).unwrap_or(POINT_COUNT / 2)];
        plot.add_line(points, plot_options.color(index), plot_options.select_stroke(index));
        plot_options.label_component(plot, index, anchor);
    }
    true
}
