//! A component's outline on a scatter: an ellipse, or its image under the quantiles of a skewed family.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use statrs::function::erf::erfc;

use super::plot_data::PlotData;
use super::projection::Projection;
use super::rose::get_period;
use crate::figure::Point;
use crate::mixture::Model;
use crate::numeric::Moments;

/// Ellipses are this many standard deviations from the mean, and hold 86% of a Gaussian component.
const RADIUS: f64 = 2.0;
const SIDE_COUNT: u32 = 72;
/// Quantiles are read from this many cells, within `GRID_RADIUS` standard deviations of the mean.
const GRID_CELL_COUNT: usize = 400;
const GRID_RADIUS: f64 = 6.0;

pub fn trace_ellipse(component: &Moments, [x, y]: [&Projection; 2]) -> Vec<Point> {
    let [across, up] = [x, y].map(|projection| projection.covariance(projection, component).max(0.0).sqrt());
    let correlation = x.covariance(y, component) / (across * up).max(f64::MIN_POSITIVE);
    let (phase, centre) =
        (correlation.clamp(-1.0, 1.0).acos(), [x.of(&component.mean), y.of(&component.mean)]);
    let locate = |side: u32| {
        let angle = TAU * f64::from(side) / f64::from(SIDE_COUNT);
        [centre[0] + RADIUS * across * angle.cos(), centre[1] + RADIUS * up * (angle + phase).cos()]
    };
    (0..=SIDE_COUNT).map(locate).collect()
}

/// The outline of the component at `index`, whose moments are `component`. Along an angle it repeats a period away.
pub fn trace_outline(
    plot_data: &PlotData,
    model: &Model,
    (index, component): (usize, &Moments),
    axes: [usize; 2],
) -> Vec<Point> {
    let mut points = trace_ellipse(component, axes.map(|axis| &plot_data.projections[axis]));
    for (side, entry) in
        axes.into_iter().enumerate().filter(|&(_, entry)| entry < plot_data.sample.column_count)
    {
        let properties = model.product.groups[model.product.locate_entry(entry).0].properties;
        if properties.scale.has_density() && !properties.has_covariance_type && model.response().is_none() {
            let find_quantile = create_quantile_map(model, (index, component), entry);
            points.iter_mut().for_each(|point| point[side] = find_quantile(point[side]));
        }
        if let Some(period) = get_period(model, entry) {
            let shift_copy = |offset: f64| {
                points.iter().copied().chain([[f64::NAN; 2]]).map(move |mut point| {
                    point[side] += offset;
                    point
                })
            };
            points = [-period, 0.0, period].into_iter().flat_map(shift_copy).collect();
        }
    }
    points
}

/// Maps a value of the normal distribution with a component's moments to the same quantile of its own marginal.
fn create_quantile_map(
    model: &Model,
    (index, component): (usize, &Moments),
    entry: usize,
) -> impl Fn(f64) -> f64 {
    let (mean, deviation) = (component.mean[entry], component.deviation(entry));
    let radius =
        get_period(model, entry).map_or(f64::MAX, |period| period / 2.0).min(GRID_RADIUS * deviation);
    let locate = move |cells: f64| mean + radius * (2.0 * cells / GRID_CELL_COUNT as f64 - 1.0);
    let centers: Vec<f64> = (0..GRID_CELL_COUNT).map(|cell| locate(cell as f64 + 0.5)).collect();
    let log_densities =
        model.product.evaluate_density(&model.get_parameters(), index, (&[(entry, 1.0)], 0.0), &centers);
    let mut sums = vec![0.0];
    log_densities
        .iter()
        .enumerate()
        .for_each(|(cell, log_density)| sums.push(sums[cell] + log_density.exp()));
    move |value| {
        let target = sums[GRID_CELL_COUNT] * 0.5 * erfc((mean - value) / deviation * FRAC_1_SQRT_2);
        let cell = sums.partition_point(|&sum| sum < target).clamp(1, GRID_CELL_COUNT) - 1;
        locate(cell as f64 + (target - sums[cell]) / (sums[cell + 1] - sums[cell]))
    }
}
