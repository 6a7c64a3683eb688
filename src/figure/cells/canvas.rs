//! A plot's marks on a grid of cells, each with two by four dots but only one colour.

use foldhash::HashMap;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier};

use super::glyph::{self, Crowding, Dots, EIGHTHS, fit_label, measure_width};
use crate::figure::color::ColorRole;
use crate::figure::geometry::{Bounds, Point, is_in_polygon};
use crate::figure::labels::LabelPlacer;
use crate::figure::mark::{Align, Bar, ErrorBar, Gauge, Mark, Marker, Raster, Stroke};
use crate::figure::plot::Plot;
use crate::figure::theme::{Glyphs, Theme};

/// Draws the marks over the whole of `area`.
pub fn draw_marks(plot: &Plot, area: Rect, buffer: &mut Buffer, theme: Theme) {
    if area.is_empty() {
        return;
    }
    let bounds = Bounds { left: 0.0, top: 0.0, width: area.width.into(), height: area.height.into() };
    let placer = LabelPlacer::new(bounds, [1.0, 0.0], [2.0, 1.0]);
    let cells = vec![CellState::default(); area.area() as usize];
    let mut canvas = Canvas { plot, area, buffer, theme, cells, placer, is_crowded: false };
    plot.sort_marks().into_iter().for_each(|mark| canvas.draw_mark(mark));
}

/// A colour that stands out from a background, which the terminal's own foreground may not.
fn ensure_contrast(color: ColorRole, background: Option<ColorRole>) -> ColorRole {
    match (color, background) {
        (ColorRole::Plain, Some(_)) => ColorRole::Rgb([255; 3]),
        (ColorRole::Series(series), Some(ColorRole::Fill)) => ColorRole::Shade(series, 0),
        _ => color,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum TextKind {
    Label,
    Badge,
    Plain(Align),
}

#[derive(Clone, Copy, Default)]
struct CellState {
    /// The dots of lines so far. Lines join each other in a cell, but replace any other glyph.
    line_dots: Dots,
    /// The fill that stays behind whatever is drawn in the cell later.
    background: Option<ColorRole>,
    /// Whether the glyph is a bar too short to be a background, which a line must not erase.
    has_short_bar: bool,
    /// Whether the glyph stands for points of a series, which an outline must not erase.
    has_series_points: bool,
}

struct Canvas<'a> {
    plot: &'a Plot,
    area: Rect,
    buffer: &'a mut Buffer,
    theme: Theme,
    cells: Vec<CellState>,
    placer: LabelPlacer,
    /// Whether there are so many points that a line in their colour would be lost among them.
    is_crowded: bool,
}

impl Canvas<'_> {
    fn draw_mark(&mut self, mark: &Mark) {
        match mark {
            Mark::Points(points) => self.draw_points(points),
            Mark::Markers(points, marker, color) => self.draw_markers(points, *marker, *color),
            Mark::Line(points, color, stroke) => self.draw_line(points, *color, *stroke),
            Mark::Polygon(vertices, color) => self.draw_polygon(vertices, *color),
            Mark::Bars(bars) => self.draw_bars(bars),
            Mark::Gauges(gauges) => gauges.iter().for_each(|gauge| self.draw_gauge(gauge)),
            Mark::ErrorBars(bars) => bars.iter().for_each(|bar| self.draw_error_bar(bar)),
            Mark::Raster(raster) => self.fill_half_cells(|point| raster.sample(point)),
            Mark::Regions(map) => self.draw_regions(map),
            Mark::Label(anchor, text, color) => self.draw_text(*anchor, text, *color, TextKind::Label),
            Mark::Badge(anchor, text, color) => self.draw_text(*anchor, text, *color, TextKind::Badge),
            Mark::Text(anchor, text, color, align) => {
                self.draw_text(*anchor, text, *color, TextKind::Plain(*align))
            }
            Mark::Preview(preview, _) => self.draw_mark(preview),
        }
    }

    fn width(&self) -> usize {
        usize::from(self.area.width)
    }

    /// The column and row of the dot at a normalized point.
    fn locate_dot(&self, [x, y]: Point) -> [usize; 2] {
        let to_index = |fraction: f64, count: usize| ((fraction * count as f64) as usize).min(count - 1);
        [to_index(x, 2 * self.width()), to_index(1.0 - y, 4 * usize::from(self.area.height))]
    }

    /// The index of a dot's cell, and the dot's bit in it.
    fn split_dot(&self, [column, row]: [usize; 2]) -> (usize, Dots) {
        (row / 4 * self.width() + column / 2, 1 << (2 * (row % 4) + column % 2))
    }

    /// The index of the cell of a point in data units, if it is within the plot.
    fn locate_cell(&self, point: Point) -> Option<usize> {
        Some(self.split_dot(self.locate_dot(self.plot.clip_point(point)?)).0)
    }

    /// The point at these fractions of a cell, as fractions of the plot from its top left.
    fn normalize_in_cell(&self, cell: usize, [x, y]: Point) -> Point {
        let (column, row) = ((cell % self.width()) as f64, (cell / self.width()) as f64);
        [(column + x) / f64::from(self.area.width), (row + y) / f64::from(self.area.height)]
    }

    fn to_position(&self, cell: usize) -> (u16, u16) {
        (self.area.x + (cell % self.width()) as u16, self.area.y + (cell / self.width()) as u16)
    }

    fn set_cell(&mut self, cell: usize, symbol: char, foreground: ColorRole, background: Option<ColorRole>) {
        let foreground = self.theme.color(ensure_contrast(foreground, background));
        let background = background.map_or(Color::Reset, |color| self.theme.color(color));
        let position = self.to_position(cell);
        self.buffer[position].set_char(symbol).set_fg(foreground).set_bg(background);
    }

    /// Draws a glyph over the cell's fill.
    fn overlay_glyph(&mut self, cell: usize, symbol: char, color: ColorRole) {
        if !self.cells[cell].has_short_bar {
            self.set_cell(cell, symbol, color, self.cells[cell].background);
        }
    }

    /// Each cell takes the colour of most of its points, so that no series is favoured by coming last.
    fn draw_points(&mut self, points: &[(Point, ColorRole)]) {
        let mut votes: HashMap<(usize, ColorRole), u32> = HashMap::default();
        // Each cell's point count, and its leading colour with that colour's votes.
        let mut tallies = vec![(0_usize, ColorRole::Plain, 0); self.cells.len()];
        for &(point, color) in points {
            let Some(cell) = self.locate_cell(point) else { continue };
            let color = color.to_discrete();
            let vote_count = votes.entry((cell, color)).or_default();
            *vote_count += 1;
            let (point_count, leader, leader_votes) = &mut tallies[cell];
            *point_count += 1;
            if *vote_count > *leader_votes {
                (*leader, *leader_votes) = (color, *vote_count);
            }
        }
        let crowding = Crowding::from_counts(points.len(), tallies.len());
        self.is_crowded = crowding == Crowding::Dense;
        let peak = tallies.iter().map(|tally| tally.0).max().unwrap_or(0);
        for (cell, (count, color, _)) in tallies.into_iter().enumerate().filter(|(_, tally)| tally.0 > 0) {
            self.cells[cell].has_series_points = color.series().is_some();
            let needs_marker = !self.theme.has_color() && color.series().is_some();
            let symbol = if needs_marker {
                color.marker()
            } else {
                glyph::select_point_glyph(count, peak, crowding, self.theme.glyphs)
            };
            self.overlay_glyph(cell, symbol, color);
        }
    }

    fn draw_markers(&mut self, points: &[Point], marker: Marker, color: ColorRole) {
        for &point in points {
            if let Some(cell) = self.locate_cell(point) {
                self.overlay_glyph(cell, glyph::select_marker_glyph(marker), color);
            }
        }
    }

    /// The dots along the visible parts of a line, in order.
    fn trace_dots(&self, points: &[Point]) -> Vec<[usize; 2]> {
        let mut dots = Vec::new();
        for ends in self.plot.clip_line(points).iter().flat_map(|part| part.windows(2)) {
            let (from, to) = (self.locate_dot(ends[0]), self.locate_dot(ends[1]));
            let steps = from[0].abs_diff(to[0]).max(from[1].abs_diff(to[1])).max(1);
            let interpolate =
                |step| [0, 1].map(|axis| (from[axis] * (steps - step) + to[axis] * step + steps / 2) / steps);
            dots.extend((0..=steps).map(interpolate));
        }
        dots.dedup();
        dots
    }

    fn draw_line(&mut self, points: &[Point], color: ColorRole, stroke: Stroke) {
        let color = match (color, stroke) {
            (ColorRole::Series(series), Stroke::Solid) if self.is_crowded => ColorRole::Shade(series, 0),
            _ => color,
        };
        let spacing = match stroke {
            Stroke::Solid | Stroke::Outline | Stroke::Hairline => 1,
            Stroke::Dashed => 3,
            Stroke::Reference => 5,
        };
        for dot in self.trace_dots(points).into_iter().step_by(spacing) {
            let (cell, bit) = self.split_dot(dot);
            if stroke == Stroke::Reference {
                self.overlay_glyph(cell, '×', color);
            } else if stroke != Stroke::Outline || !self.cells[cell].has_series_points {
                self.cells[cell].line_dots |= bit;
                self.overlay_glyph(
                    cell,
                    glyph::select_line_glyph(self.cells[cell].line_dots, self.theme.glyphs),
                    color,
                );
            }
        }
    }

    fn draw_error_bar(&mut self, bar: &ErrorBar) {
        let cells: Vec<usize> =
            self.trace_dots(&bar.ends).into_iter().map(|dot| self.split_dot(dot).0).collect();
        let (Some(&first), Some(&last)) = (cells.iter().min(), cells.iter().max()) else { return };
        let [line, start, end] =
            if bar.ends[0][0] == bar.ends[1][0] { ['│', '┬', '┴'] } else { ['─', '├', '┤'] };
        cells.into_iter().for_each(|cell| self.overlay_glyph(cell, line, bar.color));
        if first != last {
            self.overlay_glyph(first, start, bar.color);
            self.overlay_glyph(last, end, bar.color);
        }
    }

    fn draw_bars(&mut self, bars: &[Bar]) {
        let (plot, height) = (self.plot, usize::from(self.area.height));
        let half_cell = 0.5 * plot.x.span() / self.width() as f64;
        // A line replaces the glyph of a partly filled cell. Whole cells are backgrounds, which keep their height.
        let has_lines = plot.marks.iter().any(|mark| matches!(mark, Mark::Line(..)));
        for (column, x) in plot.x.bin_centers(self.width()).enumerate() {
            // A bar narrower than a cell must still show.
            let covers_column = |bar: &&Bar| {
                (bar.left..bar.right).contains(&x)
                    || (x - half_cell..x + half_cell).contains(&bar.left.midpoint(bar.right))
            };
            let tallest = bars.iter().filter(covers_column).max_by(|a, b| a.height.total_cmp(&b.height));
            let Some(bar) = tallest.filter(|bar| bar.height > plot.y.low) else { continue };
            let eighths =
                ((plot.y.normalize(bar.height).min(1.0) * 8.0 * height as f64).round() as usize).max(1);
            let eighths = if has_lines && eighths > 4 { (eighths + 3) / 8 * 8 } else { eighths };
            for level in 0..eighths.div_ceil(8) {
                let cell = (height - 1 - level) * self.width() + column;
                self.fill_eighths(cell, (eighths - 8 * level).min(8), bar.color);
            }
        }
    }

    fn fill_eighths(&mut self, cell: usize, eighths: usize, color: ColorRole) {
        if self.theme.glyphs == Glyphs::Ascii || self.theme.color(color) == Color::Reset {
            let body = if self.theme.glyphs == Glyphs::Ascii { ':' } else { '░' };
            self.set_cell(cell, if eighths > 3 { body } else { '▁' }, color, None);
        } else {
            let background = (eighths == 8).then_some(color);
            self.cells[cell] = CellState { background, has_short_bar: eighths < 8, ..CellState::default() };
            self.set_cell(cell, EIGHTHS[eighths % 8], color, background);
        }
    }

    fn draw_gauge(&mut self, gauge: &Gauge) {
        // Without shades a track would look like a full bar.
        if gauge.color == ColorRole::Fill && !self.theme.has_shades() {
            return;
        }
        let Some(cell) = self.locate_cell([gauge.left, gauge.y]) else { return };
        let (x, y) = self.to_position(cell);
        let bar = glyph::gauge((gauge.right - gauge.left) / self.plot.x.span() * self.width() as f64);
        self.buffer.set_stringn(x, y, bar, usize::from(self.area.right() - x), self.theme.style(gauge.color));
    }

    fn draw_polygon(&mut self, vertices: &[Point], color: ColorRole) {
        let vertices = self.plot.clip_area(vertices);
        self.fill_half_cells(|[x, y]| is_in_polygon([x, 1.0 - y], &vertices).then_some(color));
    }

    /// Colours the upper and lower half of each cell by `sample`, which takes fractions from the top left.
    fn fill_half_cells(&mut self, sample: impl Fn(Point) -> Option<ColorRole>) {
        for cell in 0..self.cells.len() {
            let [upper, lower] = [0.25, 0.75].map(|y| sample(self.normalize_in_cell(cell, [0.5, y])));
            let Some(color) = upper.or(lower) else { continue };
            if self.theme.color(color) == Color::Reset {
                self.set_cell(cell, color.marker(), color, None);
                continue;
            }
            let behind = self.cells[cell].background.replace(color);
            match (upper.or(behind), lower.or(behind)) {
                (upper, lower) if upper == lower || self.theme.glyphs == Glyphs::Ascii => {
                    self.set_cell(cell, ' ', color, Some(color));
                }
                (Some(upper), lower) => self.set_cell(cell, '▀', upper, lower),
                (None, _) => self.set_cell(cell, '▄', color, None),
            }
        }
    }

    /// A cell has the colour of its centre, and a dark dot wherever the next dot is in another region.
    fn draw_regions(&mut self, map: &Raster) {
        for cell in 0..self.cells.len() {
            let sample_dot = |column: u8, row: u8| {
                let offset = [(f64::from(column) + 0.5) / 2.0, (f64::from(row) + 0.5) / 4.0];
                map.sample(self.normalize_in_cell(cell, offset).map(|fraction| fraction.min(1.0 - 1e-9)))
            };
            let is_boundary = |&bit: &u8| {
                let (column, row) = (bit % 2, bit / 2);
                [sample_dot(column + 1, row), sample_dot(column, row + 1)] != [sample_dot(column, row); 2]
            };
            let Some(color) = sample_dot(1, 2) else { continue };
            let dots: Dots = (0..8).filter(is_boundary).map(|bit| 1 << bit).sum();
            let boundary = (dots != 0).then(|| glyph::select_line_glyph(dots, self.theme.glyphs));
            if self.theme.color(color) == Color::Reset {
                self.set_cell(cell, boundary.unwrap_or(color.marker()), color, None);
            } else {
                self.cells[cell].background = Some(color);
                self.set_cell(cell, boundary.unwrap_or(' '), ColorRole::Rgb([0; 3]), Some(color));
            }
        }
    }

    fn draw_text(&mut self, anchor: Point, text: &str, color: ColorRole, kind: TextKind) {
        let Some(cell) = self.locate_cell(anchor) else { return };
        let (align, modifier) = match kind {
            TextKind::Label => (Align::Center, Modifier::BOLD),
            TextKind::Badge => (Align::Center, Modifier::BOLD | Modifier::REVERSED),
            TextKind::Plain(align) => (align, Modifier::empty()),
        };
        let width = f64::from(measure_width(text).clamp(1, self.area.width));
        let left = (cell % self.width()) as f64 - (align.to_fraction() * (width - 1.0)).ceil();
        let bounds = Bounds { left, top: (cell / self.width()) as f64, width, height: 1.0 };
        let placed = match kind {
            TextKind::Label => self.placer.place_nearby(bounds),
            _ => Some(self.placer.place_fixed(bounds)),
        };
        let Some(placed) = placed else { return };
        let cell = placed.top as usize * self.width() + placed.left as usize;
        let fill =
            self.cells[cell].background.filter(|&fill| fill == ColorRole::Fill && kind != TextKind::Badge);
        let background = fill.map_or(Color::Reset, |fill| self.theme.color(fill));
        let style = self.theme.style(ensure_contrast(color, fill)).bg(background).add_modifier(modifier);
        let (x, y) = self.to_position(cell);
        self.buffer.set_stringn(x, y, fit_label(text, self.area.width), width as usize, style);
    }
}
