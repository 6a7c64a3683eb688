//! A component's outline on a scatter: an ellipse, or its image under the quantiles of a skewed family.

use std::cell::LazyCell;
use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use nalgebra::DMatrix;
use statrs::function::erf::erfc;

use super::plot_data::PlotData;
use super::plot_options::PlotOptions;
use super::projection::Projection;
use super::rose::get_period;
use crate::figure::geometry::is_in_polygon;
use crate::figure::{Axis, Point};
use crate::mixture::{Model, Scores};
use crate::numeric::{CovarianceMatrix, Moments};

/// Ellipses are this many standard deviations from the mean, and hold 86% of a Gaussian component.
const RADIUS: f64 = 2.0;
const SIDE_COUNT: u32 = 72;
/// Quantiles are read from this many cells, within `GRID_RADIUS` standard deviations of the mean.
const GRID_CELL_COUNT: usize = 400;
const GRID_RADIUS: f64 = 6.0;
/// The bisections of an edge that locate where it enters another outline.
const BISECTION_COUNT: usize = 6;

pub struct Outline {
    pub vertices: Vec<Point>,
    pub center: Point,
    pub weight: f64,
}

/// The outline of each component. Where the axes involve a parameter that no rows inform, or one that leaves out
/// most rows for being at a point mass, it is that of the component's rows as they are drawn, and `None` if none are.
pub fn list_outlines(
    plot_data: &PlotData,
    plot_options: &PlotOptions,
    axes: [usize; 2],
) -> Vec<Option<Outline>> {
    let model = plot_options.model;
    let scores =
        LazyCell::new(|| model.score(&plot_data.dataset.groups, plot_data.sample.rows.iter().copied()).ok());
    // Thumbnails do not colour the rows, and are too many to score them.
    let point_masses = plot_options.judge.map(|_| model.product.list_point_masses()).unwrap_or_default();
    let is_unrepresentative = |index: usize, entry: usize| {
        plot_data.uninformed_entries.contains(&[index, entry])
            || point_masses.iter().any(|(column, first_level, masses)| {
                *column == entry && model.components()[index].mean[first_level + masses.len()] < 0.5
            })
    };
    let projections = axes.map(|axis| &plot_data.projections[axis]);
    let terms = projections.map(|projection| projection.to_linear_form().0).concat();
    let create_outline = |(index, component): (usize, &Moments)| {
        if terms.iter().any(|&(entry, _)| is_unrepresentative(index, entry)) {
            let rows = measure_drawn_rows(plot_data, scores.as_ref()?, index, projections)?;
            let [x, y] = [0, 1].map(|side| Projection::column(side, Axis::hidden(0.0, 1.0)));
            let center = [rows.mean[0], rows.mean[1]];
            return Some(Outline {
                vertices: trace_ellipse(&rows, [&x, &y]),
                center,
                weight: component.weight,
            });
        }
        Some(Outline {
            vertices: trace_outline(plot_data, model, (index, component), axes),
            center: projections.map(|projection| projection.of(&component.mean)),
            weight: component.weight,
        })
    };
    model.list_moments().iter().enumerate().map(create_outline).collect()
}

/// The moments on the plane of the sampled rows, weighted by the responsibilities of the component at `index`.
fn measure_drawn_rows(
    plot_data: &PlotData,
    scores: &Scores,
    index: usize,
    projections: [&Projection; 2],
) -> Option<Moments> {
    let create_moments = |point: Point, weight| Moments {
        weight,
        mean: point.to_vec(),
        covariance: CovarianceMatrix::Full(DMatrix::zeros(2, 2)),
    };
    let mut moments = create_moments([0.0; 2], 0.0);
    for (row, point) in plot_data.sample.list_points().enumerate() {
        let position = projections.map(|projection| projection.of(point));
        if position.iter().all(|coordinate| coordinate.is_finite()) {
            moments.merge(&create_moments(position, scores.responsibilities(row)[index]));
        }
    }
    (moments.weight >= 1.0).then_some(moments)
}

/// The boundary of the union of `outlines`: the parts of each that lie inside no other, with NaN between them.
pub fn trace_union(outlines: &[&Outline]) -> Vec<Point> {
    let mut boundary = Vec::new();
    for (index, outline) in outlines.iter().enumerate() {
        let is_covered = |point: Point| {
            outlines
                .iter()
                .enumerate()
                .any(|(other_index, other)| other_index != index && is_in_polygon(point, &other.vertices))
        };
        let find_crossing = |mut inside: Point, mut outside: Point| {
            for _ in 0..BISECTION_COUNT {
                let middle = [0, 1].map(|axis| inside[axis].midpoint(outside[axis]));
                *(if is_covered(middle) { &mut inside } else { &mut outside }) = middle;
            }
            outside
        };
        let mut previous = None;
        for &vertex in &outline.vertices {
            let is_hidden = is_covered(vertex);
            match previous.replace((vertex, is_hidden)) {
                Some((last, false)) if is_hidden => {
                    boundary.extend([find_crossing(vertex, last), [f64::NAN; 2]])
                }
                Some((last, true)) if !is_hidden => boundary.push(find_crossing(last, vertex)),
                _ => {}
            }
            boundary.extend((!is_hidden).then_some(vertex));
        }
        boundary.push([f64::NAN; 2]);
    }
    boundary
}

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
fn trace_outline(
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
