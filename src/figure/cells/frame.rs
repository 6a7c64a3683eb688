//! What surrounds a plot's marks in cells: axes, ticks, names, the legend and the strip. A small plot omits some.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Color;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::canvas::draw_marks;
use super::glyph::{EIGHTHS, fit_label, measure_width};
use crate::figure::axis::{Axis, Ticks};
use crate::figure::color::ColorRole;
use crate::figure::geometry::Point;
use crate::figure::mark::Mark;
use crate::figure::plot::Plot;
use crate::figure::theme::{Glyphs, Theme};

/// Where a plot was drawn, for turning a click into data units and for replacing cells by pixels.
#[derive(Debug, Clone)]
pub struct Viewport {
    /// The cells of the marks.
    pub area: Rect,
    pub(in crate::figure) strip_area: Rect,
    /// The labelled ticks as fractions of each axis, or `None` if the axis has no line.
    pub(in crate::figure) x_ticks: Option<Vec<f64>>,
    pub(in crate::figure) y_ticks: Option<Vec<f64>>,
    x: Axis,
    y: Axis,
}

impl Viewport {
    /// The centre of a cell in data units, if the cell is within the plot.
    pub fn point(&self, cell: Position) -> Option<Point> {
        let to_fraction = |offset: u16, count: u16| (f64::from(offset) + 0.5) / f64::from(count);
        self.area.contains(cell).then(|| {
            let x = to_fraction(cell.x - self.area.x, self.area.width);
            let y = 1.0 - to_fraction(cell.y - self.area.y, self.area.height);
            [self.x.denormalize(x), self.y.denormalize(y)]
        })
    }
}

/// The index of the cell at this fraction of `count` cells.
fn to_cell_index(fraction: f64, count: u16) -> u16 {
    ((fraction * f64::from(count)) as u16).min(count.saturating_sub(1))
}

impl Plot {
    pub fn draw(&self, area: Rect, buffer: &mut Buffer, theme: Theme) -> Viewport {
        let area = area.intersection(buffer.area);
        let has_axes = area.width >= 12 && area.height >= 4;
        let heading_rows = u16::from(area.height >= 3 && !(self.y.name.is_empty() && self.legend.is_empty()));
        let axis_rows = if has_axes && self.x.ticks != Ticks::Hidden { 2 } else { 0 };
        let name_rows = u16::from(area.height >= 10 && !self.x.name.is_empty());
        let strip_rows =
            if self.strip.is_empty() || area.height < 8 { 0 } else { 1 + u16::from(area.height >= 28) };
        let height = area.height - heading_rows - axis_rows - name_rows - strip_rows;

        let y_labels =
            if has_axes { self.y.list_ticks((usize::from(height) / 3).clamp(2, 8)) } else { Vec::new() };
        let widest = y_labels.iter().map(|(_, label)| measure_width(label).saturating_add(2)).max();
        let gutter = widest.unwrap_or(0).min(area.width / 2);
        let inner =
            self.fit_aspect(Rect::new(area.x + gutter, area.y + heading_rows, area.width - gutter, height));

        let mut frame = Frame { buffer, theme, area, inner };
        if heading_rows > 0 {
            frame.draw_heading(self);
        }
        let y_ticks = (gutter > 0).then(|| frame.draw_y_axis(&self.y, &y_labels));
        let x_ticks = (axis_rows > 0).then(|| frame.draw_x_axis(&self.x, gutter > 0));
        let strip_area = Rect { y: inner.bottom() + axis_rows, height: strip_rows, ..inner };
        frame.draw_strip(&self.strip, strip_area);
        let name_area = Rect { y: strip_area.bottom(), height: name_rows, ..inner };
        Line::styled(fit_label(&self.x.name, inner.width), theme.style(ColorRole::Muted))
            .centered()
            .render(name_area, buffer);
        draw_marks(self, inner, buffer, theme);
        Viewport { area: inner, strip_area, x_ticks, y_ticks, x: self.x.clone(), y: self.y.clone() }
    }

    /// The largest part of `area` that has the plot's aspect, if it has one.
    fn fit_aspect(&self, area: Rect) -> Rect {
        let Some(aspect) = self.aspect else { return area };
        let width = area.width.min((2.0 * aspect * f64::from(area.height)).round() as u16);
        // Enlarged pixels must all be the same size.
        let width = match self.marks.first() {
            Some(Mark::Raster(raster)) if (1..=usize::from(width)).contains(&raster.width) => {
                width - width % raster.width as u16
            }
            _ => width,
        };
        let height = area.height.min((f64::from(width) / aspect / 2.0).ceil() as u16);
        Rect { x: area.x + (area.width - width) / 2, width, height, ..area }
    }
}

struct Frame<'a> {
    buffer: &'a mut Buffer,
    theme: Theme,
    area: Rect,
    /// The cells of the marks.
    inner: Rect,
}

impl Frame<'_> {
    fn write_text(&mut self, x: u16, y: u16, text: &str, color: ColorRole) {
        let max_width = self.area.right().saturating_sub(x);
        self.buffer.set_stringn(x, y, fit_label(text, max_width), max_width.into(), self.theme.style(color));
    }

    fn draw_heading(&mut self, plot: &Plot) {
        let left = if plot.aspect.is_some() { self.inner.x } else { self.area.x };
        self.write_text(left, self.area.y, &plot.y.name, plot.heading_color);
        let available = usize::from(self.area.width.saturating_sub(measure_width(&plot.y.name)));
        let full_width: usize =
            plot.legend.iter().map(|(_, name)| usize::from(measure_width(name)) + 4).sum();
        let format_entry = |(color, name): &(ColorRole, String)| {
            let entry = match self.theme.has_color() {
                true if full_width > available => format!(" {name}"),
                true => format!("  ● {name}"),
                false => format!("  {} {name}", color.marker()),
            };
            Span::styled(entry, self.theme.style(*color))
        };
        let mut legend =
            Line::from_iter(plot.legend.iter().take(available).map(format_entry)).right_aligned();
        for shown_count in (0..legend.spans.len()).rev() {
            if legend.width() <= available {
                break;
            }
            legend.spans.truncate(shown_count);
            let omitted = format!(" +{}", plot.legend.len() - shown_count);
            legend.push_span(Span::styled(omitted, self.theme.style(ColorRole::Muted)));
        }
        if legend.width() <= available {
            legend.render(Rect { height: 1, ..self.area }, self.buffer);
        }
    }

    /// Returns the fractions of the ticks that had a row to themselves.
    fn draw_y_axis(&mut self, axis: &Axis, ticks: &[(f64, String)]) -> Vec<f64> {
        let column = self.inner.x - 1;
        for y in self.inner.top()..self.inner.bottom() {
            self.write_text(column, y, "│", ColorRole::Faint);
        }
        let mut fractions = Vec::new();
        for (fraction, label) in ticks.iter().map(|(value, label)| (axis.normalize(*value), label)) {
            let y = self.inner.y + to_cell_index(1.0 - fraction, self.inner.height);
            if self.buffer[(column, y)].symbol() == "│" {
                let max_width = (column - self.area.x).saturating_sub(1);
                let label = fit_label(label, max_width);
                let x = self.area.x + max_width.saturating_sub(measure_width(&label));
                self.write_text(x, y, &label, ColorRole::Muted);
                self.write_text(column, y, "┤", ColorRole::Faint);
                fractions.push(fraction);
            }
        }
        fractions
    }

    /// Returns the fractions of the ticks whose labels had space.
    fn draw_x_axis(&mut self, axis: &Axis, has_corner: bool) -> Vec<f64> {
        let (inner, y) = (self.inner, self.inner.bottom());
        self.write_text(inner.x, y, &"─".repeat(usize::from(inner.width)), ColorRole::Faint);
        if has_corner {
            self.write_text(inner.x - 1, y, "└", ColorRole::Faint);
        }
        let (mut fractions, mut first_free) = (Vec::new(), self.area.x);
        for (value, label) in axis.list_ticks((usize::from(inner.width) / 9).clamp(2, 12)) {
            let (fraction, width) = (axis.normalize(value), measure_width(&label));
            let x = inner.x + to_cell_index(fraction, inner.width);
            let left =
                x.saturating_sub(width / 2).min(self.area.right().saturating_sub(width)).max(self.area.x);
            if left >= first_free {
                self.write_text(x, y, "┬", ColorRole::Faint);
                self.write_text(left, y + 1, &label, ColorRole::Muted);
                first_free = left.saturating_add(width).saturating_add(1);
                fractions.push(fraction);
            }
        }
        fractions
    }

    /// Each column is divided between its two largest series, the earlier one below.
    fn draw_strip(&mut self, strip: &[Vec<(ColorRole, f64)>], area: Rect) {
        for Position { x, y } in area.positions() {
            let index = (2 * usize::from(x - area.x) + 1) * strip.len() / (2 * usize::from(area.width));
            let mut fractions = strip[index].clone();
            fractions.sort_by(|a, b| b.1.total_cmp(&a.1));
            let Some(&largest) = fractions.first() else { continue };
            let second = fractions.get(1).copied().unwrap_or((largest.0, 0.0));
            let (lower, upper) = if largest.0 <= second.0 { (largest, second) } else { (second, largest) };
            let filled = (lower.1 / (lower.1 + upper.1) * f64::from(8 * area.height)).round() as usize;
            let eighths = filled.saturating_sub(8 * usize::from(area.bottom() - 1 - y)).min(8);
            let (theme, cell) = (self.theme, &mut self.buffer[(x, y)]);
            if theme.color(largest.0) == Color::Reset || theme.glyphs == Glyphs::Ascii {
                let digit =
                    largest.0.series().and_then(|series| char::from_digit((series as u32 + 1) % 10, 10));
                cell.set_char(digit.unwrap_or('.')).set_fg(theme.color(largest.0));
            } else {
                let background = if eighths == 8 { lower.0 } else { upper.0 };
                cell.set_char(EIGHTHS[eighths % 8])
                    .set_fg(theme.color(lower.0))
                    .set_bg(theme.color(background));
            }
        }
    }
}
