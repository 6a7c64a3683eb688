//! One EM step around one row: the data divided by responsibility, the row's pull on each mean, and each mean's move.

use super::marginal::Marginal;
use super::plot_data::PlotData;
use super::plot_options::PlotOptions;
use super::scatter;
use crate::figure::{Align, Axis, ColorRole, Mark, Marker, Plot, Point, Stroke};

/// The fraction of a histogram's height that one component's pull takes, and the most that all of them take.
const LANE_HEIGHT: f64 = 0.12;
const MAX_LANES_HEIGHT: f64 = 0.5;

/// What a figure of a step adds to the model of its [`PlotOptions`].
pub struct StepGeometry {
    /// Two entries, or the same one twice for a histogram.
    pub axes: [usize; 2],
    /// The selected row's position and its label.
    pub row: (Point, String),
    /// Empty for a family whose M-step does not balance pulls.
    pub means: Vec<MeanGeometry>,
    /// For each row of the sample, each component's responsibility. Empty before the E-step.
    pub responsibilities: Vec<Vec<f64>>,
}

pub struct MeanGeometry {
    pub old: Point,
    /// `None` before the M-step.
    pub new: Option<Point>,
    /// The row's pull, as a fraction of its offset from `old`. `None` before the E-step.
    pub pull_fraction: Option<f64>,
}

impl MeanGeometry {
    /// The end of the arrow from `old`: the new mean once there is one, and until then the tip of the pull.
    fn find_arrow_tip(&self, row: Point) -> Option<Point> {
        let scale_offset =
            |fraction| [0, 1].map(|axis| self.old[axis] + fraction * (row[axis] - self.old[axis]));
        self.new.or(self.pull_fraction.map(scale_offset))
    }
}

impl PlotData {
    pub fn build_step_plot(&self, plot_options: &PlotOptions, geometry: &StepGeometry) -> Plot {
        if geometry.axes[0] == geometry.axes[1] {
            self.build_step_histogram(plot_options, geometry)
        } else {
            self.build_step_scatter(plot_options, geometry)
        }
    }

    fn build_step_scatter(&self, plot_options: &PlotOptions, geometry: &StepGeometry) -> Plot {
        let (mut plot, (row, label)) = (scatter::plot(self, plot_options, geometry.axes), &geometry.row);
        if !geometry.means.is_empty() {
            // The numbers at the means would hide the arrows' ends, and solid outlines would look like arrows.
            plot.marks.retain(|mark| !mark.is_text());
            for mark in &mut plot.marks {
                if let Mark::Line(_, color @ ColorRole::Series(_), stroke) = mark {
                    (*color, *stroke) = (ColorRole::Shade(color.series().unwrap_or(0), 2), Stroke::Outline);
                }
            }
        }
        for (component, mean) in geometry.means.iter().enumerate() {
            if mean.pull_fraction.is_some() {
                plot.add_line([mean.old, *row], ColorRole::Muted, Stroke::Dashed);
            }
            add_arrow(&mut plot, mean, mean.find_arrow_tip(*row), plot_options.color(component));
            let number = plot_options.model.format_component_number(component);
            plot.add_label(mean.new.unwrap_or(mean.old), format!("μ{number}"), plot_options.color(component));
        }
        plot.marks.push(Mark::Markers(vec![*row], Marker::Diamond, ColorRole::Plain));
        let offset = 0.02 * plot.x.span();
        let (x, align) = if plot.x.normalize(row[0]) < 0.8 {
            (row[0] + offset, Align::Left)
        } else {
            (row[0] - offset, Align::Right)
        };
        plot.marks.push(Mark::Text([x, row[1]], label.clone(), ColorRole::Plain, align));
        plot
    }

    fn build_step_histogram(&self, plot_options: &PlotOptions, geometry: &StepGeometry) -> Plot {
        let (marginal, model) = (Marginal::new(self, geometry.axes[0]), plot_options.model);
        let ([row_x, _], label) = &geometry.row;
        let lanes_height = (LANE_HEIGHT * (geometry.means.len() + 1) as f64).min(MAX_LANES_HEIGHT);
        let top = marginal.histogram.tallest() / (1.0 - lanes_height);
        let mut plot = Plot::new(marginal.projection.axis.clone(), Axis::hidden(0.0, top));
        self.add_divided_bars(&mut plot, &marginal, plot_options, &geometry.responsibilities);
        let positions = marginal.list_positions(model, &model.list_moments());
        for (component, curve) in marginal.evaluate_curves(model, &positions).into_iter().enumerate() {
            // A tail would paint the foot of the plot in the last component's colour.
            let points =
                positions.iter().zip(curve).map(|(&x, y)| [x, if y > 0.005 * top { y } else { f64::NAN }]);
            plot.add_line(points, plot_options.color(component), Stroke::Solid);
        }
        let locate_lane = |lane: usize| {
            top * (1.0 - lanes_height * (lane as f64 + 0.5) / (geometry.means.len() + 1) as f64)
        };
        plot.add_line([[*row_x, 0.0], [*row_x, locate_lane(0)]], ColorRole::Plain, Stroke::Dashed);
        plot.marks.push(Mark::Badge([*row_x, locate_lane(0)], label.clone(), ColorRole::Plain));
        if !geometry.responsibilities.is_empty() && geometry.means.iter().all(|mean| mean.new.is_none()) {
            for (component, height) in
                marginal.evaluate_curves(model, &[*row_x]).concat().into_iter().enumerate()
            {
                plot.marks.push(Mark::Markers(
                    vec![[*row_x, height]],
                    Marker::Diamond,
                    plot_options.color(component),
                ));
            }
        }
        for (component, mean) in geometry.means.iter().enumerate() {
            let (y, color) = (locate_lane(component + 1), plot_options.color(component));
            let move_to_lane = |[x, _]: Point| [x, y];
            let mean = MeanGeometry { old: move_to_lane(mean.old), new: mean.new.map(move_to_lane), ..*mean };
            let tip = mean.find_arrow_tip([*row_x, y]);
            if mean.pull_fraction.is_some() && mean.new.is_none() {
                plot.add_line([mean.old, [*row_x, y]], ColorRole::Faint, Stroke::Dashed);
            }
            add_arrow(&mut plot, &mean, tip, color);
            // The label goes on the side that the arrow leaves free.
            let (offset, align) = if tip.is_some_and(|tip| tip[0] < mean.old[0]) {
                (0.025, Align::Left)
            } else {
                (-0.025, Align::Right)
            };
            let text = format!("μ{}", model.format_component_number(component));
            plot.marks.push(Mark::Text([mean.old[0] + offset * plot.x.span(), y], text, color, align));
        }
        plot
    }

    /// Stacks in each bar the fraction of its sampled rows that each component is responsible for.
    fn add_divided_bars(
        &self,
        plot: &mut Plot,
        marginal: &Marginal,
        plot_options: &PlotOptions,
        responsibilities: &[Vec<f64>],
    ) {
        let (mut bars, component_count) =
            (marginal.histogram.bars(), responsibilities.first().map_or(0, Vec::len));
        bars.sort_by(|left, right| left.left.total_cmp(&right.left));
        // For each bar, the cumulative responsibility up to each component, and then its sampled weight.
        let mut sums = vec![vec![0.0; component_count + 1]; bars.len()];
        for ((point, &row), responsibilities) in
            self.sample.list_points().zip(&self.sample.rows).zip(responsibilities)
        {
            let (position, weight) = (marginal.projection.of(point), self.dataset.get_weight(row));
            let index = bars.partition_point(|bar| bar.right <= position);
            if bars.get(index).is_some_and(|bar| bar.left <= position) {
                let mut cumulative = 0.0;
                for (sum, responsibility) in sums[index].iter_mut().zip(responsibilities) {
                    cumulative += responsibility;
                    *sum += weight * cumulative;
                }
                sums[index][component_count] += weight;
            }
        }
        // Each layer reaches the bottom and covers the one before, which starts as the undivided bars.
        for layer in (0..=component_count).rev() {
            let corners = bars.iter().zip(&sums).flat_map(|(bar, sums)| {
                let fraction = if layer == component_count {
                    1.0
                } else {
                    sums[layer] / sums[component_count].max(f64::MIN_POSITIVE)
                };
                [[bar.left, fraction * bar.height], [bar.right, fraction * bar.height]]
            });
            let [low, high] = marginal.histogram.range();
            let series = plot_options.color(layer).series().filter(|_| layer < component_count);
            let color = series.map_or(ColorRole::Fill, |series| ColorRole::Shade(series, 2));
            plot.marks.push(Mark::Polygon(corners.chain([[high, 0.0], [low, 0.0]]).collect(), color));
        }
    }
}

/// A line from the old mean to `tip`. A triangle there is the balance point, once the M-step has found it.
fn add_arrow(plot: &mut Plot, mean: &MeanGeometry, tip: Option<Point>, color: ColorRole) {
    if let Some(tip) = tip {
        plot.add_line([mean.old, tip], color, Stroke::Solid);
    }
    plot.marks.push(Mark::Markers(vec![mean.old], Marker::Circle, color));
    plot.marks.extend(mean.new.map(|new| Mark::Markers(vec![new], Marker::Triangle, color)));
}
