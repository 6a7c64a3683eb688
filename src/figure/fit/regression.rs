//! A mixture of regressions: each component's mean response along one term, with the others at their means.

use super::plot_data::PlotData;
use super::plot_options::PlotOptions;
use crate::figure::{Axis, ColorRole, Plot, Point, Stroke};

const POINT_COUNT: usize = 64;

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
