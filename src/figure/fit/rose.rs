//! One column of angles: a rose diagram inside each component's curve. Zero is at the top and angles run clockwise.
//! A radius is the square root of a count, so that areas are in proportion to rows.

use std::f64::consts::TAU;

use super::marginal::{Marginal, SAMPLE_COUNT, sum_curves};
use super::plot_data::PlotData;
use super::plot_options::PlotOptions;
use crate::family::Scale;
use crate::figure::{Align, ColorRole, Mark, Plot, Point, Stroke};
use crate::mixture::Model;

/// The circle has a radius of 1, and its labels are outside.
const PLOT_RADIUS: f64 = 1.22;
const LABEL_RADIUS: f64 = 1.13;
const ARC_POINT_COUNT: u32 = 4;

impl PlotOptions<'_> {
    /// The period of the angles, if these options give a rose diagram.
    pub fn get_rose_period(&self) -> Option<f64> {
        self.axes.filter(|[x, y]| x == y).and_then(|[entry, _]| get_period(self.model, entry))
    }

    /// A point of the plot as coordinates along the axes.
    pub fn convert_to_axes(&self, [x, y]: Point) -> Point {
        // Survival curves have a linear axis of time, whatever the family's scale.
        let x = match self.get_time_entry().map(|entry| self.model.product.get_scale(entry)) {
            Some(Scale::Logarithmic) => x.max(f64::MIN_POSITIVE).ln(),
            _ => x,
        };
        self.get_rose_period()
            .map_or([x, y], |period| [(x.atan2(y) / TAU).rem_euclid(1.0) * period, x.hypot(y)])
    }
}

/// The period of the scene's direction at `index`, if it is a column of angles.
pub fn get_period(model: &Model, index: usize) -> Option<f64> {
    match (index < model.product.count_entries()).then(|| model.product.get_scale(index))? {
        Scale::Circular { period } => Some(period),
        _ => None,
    }
}

pub fn build_rose_plot(plot_data: &PlotData, plot_options: &PlotOptions, entry: usize, period: f64) -> Plot {
    let marginal = Marginal::new(plot_data, entry);
    let locate = |angle: f64, radius: f64| -> Point {
        let (sine, cosine) = (TAU * angle / period).sin_cos();
        [radius * sine, radius * cosine]
    };
    let max_count = 1.2 * marginal.histogram.tallest();
    let to_radius = |count: f64| (count / max_count).sqrt().min(1.0);
    let mut plot = Plot::equal_aspect(PLOT_RADIUS);
    plot.y.name.clone_from(&marginal.projection.axis.name);

    for bar in marginal.histogram.bars().iter().filter(|bar| bar.height > 0.0) {
        let arc = (0..=ARC_POINT_COUNT).map(|index| {
            let fraction = f64::from(index) / f64::from(ARC_POINT_COUNT);
            locate(bar.left + fraction * (bar.right - bar.left), to_radius(bar.height))
        });
        plot.marks.push(Mark::Polygon(arc.chain([[0.0; 2]]).collect(), ColorRole::Fill));
    }
    let components = plot_options.model.list_moments();
    let mut angles: Vec<f64> =
        (0..=SAMPLE_COUNT).map(|index| period * index as f64 / SAMPLE_COUNT as f64).collect();
    plot.add_line(angles.iter().map(|&angle| locate(angle, 1.0)), ColorRole::Faint, Stroke::Hairline);
    for angle in [0.0, 0.25, 0.5, 0.75].map(|fraction| fraction * period) {
        let label = ((100.0 * angle).round() / 100.0).to_string();
        plot.marks.push(Mark::Text(locate(angle, LABEL_RADIUS), label, ColorRole::Muted, Align::Center));
    }

    angles.extend(components.iter().map(|component| component.mean[entry]));
    angles.sort_by(f64::total_cmp);
    let curves = marginal.evaluate_curves(plot_options.model, &angles);
    let trace = |curve: &[f64]| -> Vec<Point> {
        angles.iter().zip(curve).map(|(&angle, &count)| locate(angle, to_radius(count))).collect()
    };
    if curves.len() > 1 {
        plot.add_line(trace(&sum_curves(&curves)), ColorRole::Plain, Stroke::Solid);
    }
    for (index, (component, curve)) in components.iter().zip(&curves).enumerate() {
        plot.add_line(trace(curve), plot_options.color(index), Stroke::Solid);
        let peak = to_radius(curve.iter().copied().fold(0.0, f64::max));
        plot_options.label_component(
            &mut plot,
            index,
            locate(component.mean[entry], (0.65 * peak).max(0.15)),
        );
    }
    if let Some(classes) = plot_data.get_shown_classes(plot_options) {
        let colors = plot_data.choose_class_colors(classes, plot_options);
        let points = plot_data.sample.list_points().map(|point| locate(point[entry], 1.0));
        plot.marks.push(Mark::Points(points.zip(plot_data.sample.color_classes(classes, &colors)).collect()));
        plot.legend = colors.into_iter().zip(classes.levels.iter().cloned()).collect();
    }
    plot
}
