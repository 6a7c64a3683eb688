//! One plot of a page, with the text around it.

use super::axes::{AxisLines, TICK_LENGTH};
use super::legend::Legend;
use super::marks::draw_marks;
use super::shapes::{Drawing, FONT_SIZE};
use super::text::ShapedText;
use crate::figure::axis::{Axis, Ticks};
use crate::figure::color::ColorRole;
use crate::figure::geometry::Bounds;
use crate::figure::mark::Align;
use crate::figure::plot::Plot;

const TICK_FONT_SIZE: f64 = 11.0;
const LINE_HEIGHT: f64 = 19.0;
/// The distance from an axis to its tick labels.
const TICK_OFFSET: f64 = TICK_LENGTH + 3.0;
/// The height of the strip with the gap above it.
const STRIP_HEIGHT: f64 = 26.0;
/// The rotation of category names that do not fit side by side, in degrees.
const SLANT: f64 = 40.0;

/// The space that a plot's text takes on each side of its marks.
#[derive(Debug, Clone, Copy)]
pub struct Margins {
    pub left: f64,
    pub top: f64,
    pub bottom: f64,
}

/// The labelled ticks of one axis, each at a fraction of its length.
struct TickLabels(Vec<(f64, ShapedText)>);

impl TickLabels {
    fn new(axis: &Axis, tick_count: usize, max_width: f64) -> Self {
        let shape = |(value, label): (f64, String)| {
            let label = if label.parse::<f64>().is_ok() { label.replace('-', "−") } else { label };
            (axis.normalize(value), ShapedText::fit_width(&label, TICK_FONT_SIZE, max_width))
        };
        let ticks = axis.list_ticks(tick_count).into_iter().map(shape);
        Self(ticks.filter(|(fraction, _)| (-1e-6..1.0 + 1e-6).contains(fraction)).collect())
    }

    fn max_width(&self) -> f64 {
        self.0.iter().map(|(_, label)| label.width).fold(0.0, f64::max)
    }

    /// The labels that do not overlap an earlier one, on an axis of this length.
    fn drop_overlaps(&self, length: f64, measure: impl Fn(&ShapedText) -> f64) -> Vec<(f64, ShapedText)> {
        let mut kept: Vec<(f64, ShapedText)> = Vec::new();
        for (fraction, label) in &self.0 {
            let is_apart = |(other_fraction, other): &(f64, ShapedText)| {
                (fraction - other_fraction).abs() * length >= (measure(label) + measure(other)) / 2.0
            };
            if kept.last().is_none_or(is_apart) {
                kept.push((*fraction, label.clone()));
            }
        }
        kept
    }

    fn list_fractions(&self) -> Vec<f64> {
        self.0.iter().map(|(fraction, _)| *fraction).collect()
    }
}

fn measure_upright(label: &ShapedText) -> f64 {
    label.width + 6.0
}

/// The lines of the name of an axis of this `length`, each with its distance from their middle.
fn stack_name_lines(name: &str, length: f64) -> impl Iterator<Item = (f64, ShapedText)> {
    let lines = ShapedText::fit_lines(name, FONT_SIZE, length + 8.0);
    let middle = (lines.len() - 1) as f64 / 2.0;
    lines
        .into_iter()
        .enumerate()
        .map(move |(index, line)| ((index as f64 - middle) * LINE_HEIGHT / 2.0, line))
}

fn has_categories(axis: &Axis) -> bool {
    matches!(&axis.ticks, Ticks::Named(ticks) if ticks.iter().any(|(_, name)| name.parse::<f64>().is_err()))
}

pub struct Panel<'a> {
    plot: &'a Plot,
    x_ticks: TickLabels,
    y_ticks: TickLabels,
    /// Whether each of the x and y axes has its name and tick labels.
    is_labelled: [bool; 2],
    is_slanted: bool,
    legend: Legend,
}

impl<'a> Panel<'a> {
    /// Prepares the text of a plot that will take about this size, margins included. A `max_legend_height` of 0
    /// omits its legend.
    pub fn new(
        plot: &'a Plot,
        [width, height]: [f64; 2],
        is_labelled: [bool; 2],
        max_legend_height: f64,
    ) -> Self {
        let y_ticks = TickLabels::new(&plot.y, (height / 100.0) as usize + 2, (0.5 * width).max(60.0));
        let x_ticks = TickLabels::new(&plot.x, (width / 130.0) as usize + 2, (0.6 * height).max(130.0));
        let length = width - y_ticks.max_width() - 2.0 * LINE_HEIGHT;
        let is_slanted =
            has_categories(&plot.x) && x_ticks.drop_overlaps(length, measure_upright).len() < x_ticks.0.len();
        let items = if max_legend_height > 0.0 { &plot.legend[..] } else { &[] };
        let legend = Legend::new(items, std::slice::from_ref(plot), [length, max_legend_height]);
        Self { plot, x_ticks, y_ticks, is_labelled, is_slanted, legend }
    }

    /// Whether the y axis's name is a heading above the plot, and not a quantity beside it.
    fn has_heading(&self) -> bool {
        !self.plot.y.name.is_empty() && (self.plot.y.ticks == Ticks::Hidden || has_categories(&self.plot.y))
    }

    fn strip_height(&self) -> f64 {
        if self.plot.strip.is_empty() { 0.0 } else { STRIP_HEIGHT }
    }

    /// The distance from the x axis to the bottom of its tick labels.
    fn x_tick_depth(&self) -> f64 {
        let slant_height =
            if self.is_slanted { self.x_ticks.max_width() * SLANT.to_radians().sin() } else { 0.0 };
        if self.x_ticks.0.is_empty() { 0.0 } else { TICK_OFFSET + TICK_FONT_SIZE + slant_height }
    }

    pub fn measure_margins(&self) -> Margins {
        let line_if = |is_present: bool| if is_present { LINE_HEIGHT } else { 0.0 };
        let mut margins = Margins {
            left: 0.0,
            top: line_if(self.has_heading()) + self.legend.height(),
            bottom: self.strip_height(),
        };
        if self.is_labelled[0] {
            margins.bottom += self.x_tick_depth() + line_if(!self.plot.x.name.is_empty());
        }
        if self.is_labelled[1] && !self.y_ticks.0.is_empty() {
            let has_name = !self.plot.y.name.is_empty() && !self.has_heading();
            margins.left = TICK_OFFSET + self.y_ticks.max_width() + line_if(has_name);
        }
        if let Some((_, first)) = self.x_ticks.0.first().filter(|_| self.is_slanted) {
            margins.left = margins.left.max(first.width * SLANT.to_radians().cos() - 10.0);
        }
        margins
    }

    /// Draws the marks in `bounds`, and the text in `margins`, which neighbouring panels share.
    pub fn draw(self, drawing: &mut Drawing, bounds: Bounds, margins: Margins) {
        let plot = self.plot;
        let bounds = drawing.snap_to_pixels(bounds.fit_aspect(plot.aspect));
        let lines = AxisLines {
            x: (plot.x.ticks != Ticks::Hidden).then(|| self.x_ticks.list_fractions()),
            y: (plot.y.ticks != Ticks::Hidden && !has_categories(&plot.y))
                .then(|| self.y_ticks.list_fractions()),
        };
        let grid = AxisLines { x: lines.x.clone().filter(|_| !has_categories(&plot.x)), ..lines.clone() };
        grid.draw_grid(drawing, bounds);
        draw_marks(drawing, plot, bounds);
        let x_axis_level = bounds.bottom() + self.strip_height();
        if !plot.strip.is_empty() {
            let strip = Bounds { top: bounds.bottom() + 6.0, height: STRIP_HEIGHT - 6.0, ..bounds };
            draw_marks(drawing, &plot.create_strip_plot(), strip);
            let name = ShapedText::new("γ", FONT_SIZE, margins.left);
            let position = [strip.left - TICK_OFFSET, strip.center()[1] - 1.0];
            drawing.add_text(name, position, Align::Right, drawing.scheme.foreground);
        }
        lines.draw_axes(drawing, bounds, x_axis_level);
        if self.is_labelled[0] {
            self.label_x_axis(drawing, bounds, x_axis_level);
        }
        if self.is_labelled[1] {
            self.label_y_axis(drawing, bounds, margins.left);
        }
        let legend_top = bounds.top - self.legend.height();
        if self.has_heading() {
            let left = if plot.aspect.is_some() { bounds.left } else { bounds.left - margins.left };
            let heading = ShapedText::fit_width(&plot.y.name, FONT_SIZE, bounds.right() - left);
            let color =
                if plot.heading_color == ColorRole::Muted { ColorRole::Plain } else { plot.heading_color };
            let rgb = drawing.scheme.resolve_emphasized(color);
            drawing.add_text(heading, [left, legend_top - 0.6 * LINE_HEIGHT], Align::Left, rgb);
        }
        self.legend.draw(drawing, [bounds.left, legend_top]);
    }

    fn label_x_axis(&self, drawing: &mut Drawing, bounds: Bounds, level: f64) {
        let (tick_rgb, y) = (drawing.scheme.mix_grey(0.82), level + TICK_OFFSET + TICK_FONT_SIZE / 2.0);
        let measure = |label: &_| if self.is_slanted { 1.5 * TICK_FONT_SIZE } else { measure_upright(label) };
        for (fraction, label) in self.x_ticks.drop_overlaps(bounds.width, measure) {
            let x = bounds.denormalize([fraction, 0.0])[0];
            if self.is_slanted {
                drawing.add_rotated_text(label, [x + 2.0, y - 3.0], Align::Right, tick_rgb, SLANT);
            } else {
                let x = x.min(drawing.size[0] - label.width / 2.0 - 1.0);
                drawing.add_text(label, [x, y], Align::Center, tick_rgb);
            }
        }
        for (offset, line) in stack_name_lines(&self.plot.x.name, bounds.width) {
            let position = [bounds.center()[0], level + self.x_tick_depth() + 0.65 * LINE_HEIGHT + offset];
            drawing.add_text(line, position, Align::Center, drawing.scheme.foreground);
        }
    }

    fn label_y_axis(&self, drawing: &mut Drawing, bounds: Bounds, margin: f64) {
        for (fraction, label) in self.y_ticks.drop_overlaps(bounds.height, |label| label.size) {
            let [x, y] = bounds.denormalize([0.0, fraction]);
            drawing.add_text(label, [x - TICK_OFFSET, y], Align::Right, drawing.scheme.mix_grey(0.82));
        }
        if !self.has_heading() {
            for (offset, line) in stack_name_lines(&self.plot.y.name, bounds.height) {
                let position = [bounds.left - margin + 0.3 * LINE_HEIGHT + offset, bounds.center()[1]];
                drawing.add_rotated_text(line, position, Align::Center, drawing.scheme.foreground, 90.0);
            }
        }
    }
}
