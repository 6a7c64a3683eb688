//! The part of a plot that terminal graphics replace: the marks and the axis lines. Its text stays in cells.

use std::hash::{Hash, Hasher};

use ratatui::layout::{Rect, Size};

use super::axes::AxisLines;
use super::marks::draw_marks;
use super::shapes::Drawing;
use crate::figure::cells::Viewport;
use crate::figure::color::ColorScheme;
use crate::figure::geometry::Bounds;
use crate::figure::mark::{Mark, hash_floats};
use crate::figure::plot::Plot;

/// The height of a cell in units, which makes labels about as large as the terminal's text.
const CELL_HEIGHT: f64 = 17.0;

/// Marks and axis lines, and the cells that they cover.
#[derive(Debug, Clone)]
pub struct PixelPlot {
    pub area: Rect,
    plot: Plot,
    lines: AxisLines,
}

impl PixelPlot {
    /// The pixel plots that replace a plot drawn to `viewport`: its marks and its strip.
    pub fn from_viewport(mut plot: Plot, viewport: &Viewport) -> Vec<Self> {
        // Gauges form a table, whose bars belong on the lines of their text.
        if plot.marks.iter().all(|mark| mark.is_text() || matches!(mark, Mark::Gauges(_))) {
            return Vec::new();
        }
        let strip =
            Self { area: viewport.strip_area, plot: plot.create_strip_plot(), lines: AxisLines::default() };
        let lines = AxisLines { x: viewport.x_ticks.clone(), y: viewport.y_ticks.clone() };
        let (axis_columns, axis_rows) = (u16::from(lines.y.is_some()), u16::from(lines.x.is_some()));
        let Rect { x, y, width, height } = viewport.area;
        let area = Rect::new(x - axis_columns, y, width + axis_columns, height + axis_rows);
        plot.strip.clear();
        let marks = (!viewport.area.is_empty()).then_some(Self { area, plot, lines });
        marks.into_iter().chain(Some(strip).filter(|strip| !strip.area.is_empty())).collect()
    }

    /// The plot as shapes on a transparent background, for cells of this size in pixels.
    pub(in crate::figure) fn lay_out(&self, cell_size: Size, scheme: ColorScheme) -> Drawing {
        let scale = f64::from(cell_size.height) / CELL_HEIGHT;
        let cell_width = f64::from(cell_size.width) / scale;
        let size = [f64::from(self.area.width) * cell_width, f64::from(self.area.height) * CELL_HEIGHT];
        let mut drawing = Drawing { size, scale, scheme, is_opaque: false, shapes: Vec::new() };
        let left = if self.lines.y.is_some() { cell_width } else { 0.0 };
        let height = size[1] - if self.lines.x.is_some() { CELL_HEIGHT } else { 0.0 };
        let bounds = Bounds { left, top: 0.0, width: size[0] - left, height }.fit_aspect(self.plot.aspect);
        self.lines.draw_grid(&mut drawing, bounds);
        draw_marks(&mut drawing, &self.plot, bounds);
        self.lines.draw_axes(&mut drawing, bounds, bounds.bottom());
        drawing
    }
}

/// Equal hashes mean equal pixels.
impl Hash for PixelPlot {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Plot { x, y, marks, aspect, .. } = &self.plot;
        (self.area, marks).hash(state);
        hash_floats(&[x.low, x.high, y.low, y.high, aspect.unwrap_or(0.0)], state);
        for ticks in [&self.lines.x, &self.lines.y] {
            ticks.as_ref().map(Vec::len).hash(state);
            hash_floats(ticks.as_deref().unwrap_or_default(), state);
        }
    }
}
