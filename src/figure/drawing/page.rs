//! A figure laid out on a page: the title, the legend, and a grid of aligned panels of one size.

use super::legend::Legend;
use super::panel::{Margins, Panel};
use super::shapes::Drawing;
use super::text::ShapedText;
use crate::figure::color::ColorScheme;
use crate::figure::geometry::Bounds;
use crate::figure::mark::Align;
use crate::figure::plot::{Figure, Plot};
use crate::figure::size::{FigureSize, UNITS_PER_INCH};

/// 7.5 × 5 inches.
const DEFAULT_SIZE: [f64; 2] = [720.0, 480.0];
const PAGE_MARGIN: f64 = 14.0;
const TITLE_FONT_SIZE: f64 = 14.0;
const TITLE_HEIGHT: f64 = 24.0;
const CAPTION_FONT_SIZE: f64 = 11.5;
const CAPTION_HEIGHT: f64 = 19.0;
/// The height that each row of a default page has at least, if its plots can be stretched.
const MIN_ROW_HEIGHT: f64 = 190.0;
/// The height of one bar of a breakdown, and that of its heading, axis and gap together.
const BREAKDOWN_BAR_HEIGHT: f64 = 20.0;
const BREAKDOWN_FRAME_HEIGHT: f64 = 44.0;
/// About the fraction of a breakdown's width that its legend has, beside the names of the rows.
const BREAKDOWN_LEGEND_WIDTH: f64 = 0.6;
/// A breakdown with more levels, or with more characters in the name of a row, takes the page's whole width.
const MAX_NARROW_LEVELS: usize = 8;
const MAX_NARROW_NAME_LENGTH: usize = 16;
const PANEL_GAP: f64 = 20.0;

impl Figure {
    /// The requested size, or one that suits the plots: taller for many rows, and without blank space around images.
    pub(in crate::figure) fn choose_size(&self) -> FigureSize {
        if let Some(size) = self.size {
            return size;
        }
        let [width, height] = DEFAULT_SIZE;
        let (columns, rows) = self.choose_grid(width, height - TITLE_HEIGHT);
        let column_width = (width - 2.0 * PAGE_MARGIN) / columns as f64;
        let stack_rows =
            |row_height: f64| (row_height * rows as f64 + TITLE_HEIGHT + 2.0 * PAGE_MARGIN).round();
        let page_height = match self.plots.first().and_then(|plot| plot.aspect) {
            Some(aspect) => stack_rows(((column_width - 8.0) / aspect + 30.0).min(height)),
            None if self.plots.is_empty() => stack_rows(0.0),
            None if self.shares_axes && columns > 1 => stack_rows(0.85 * column_width).max(height),
            None => height.max(MIN_ROW_HEIGHT * rows as f64),
        };
        let page_height = page_height + self.measure_breakdowns(width).1;
        FigureSize::Inches([width, page_height].map(|side| side / UNITS_PER_INCH))
    }

    /// The column count and the height of the grid of breakdowns, on a page of this `width`.
    fn measure_breakdowns(&self, width: f64) -> (usize, f64) {
        let is_narrow = self.breakdowns.iter().all(|plot| {
            plot.legend.len() <= MAX_NARROW_LEVELS
                && plot.y.list_ticks(0).iter().all(|(_, name)| name.chars().count() <= MAX_NARROW_NAME_LENGTH)
        });
        let columns = if is_narrow && self.breakdowns.len() > 1 { 2 } else { 1 };
        let measure_height = |plot: &Plot| {
            let legend =
                Legend::new(&plot.legend, &[], [BREAKDOWN_LEGEND_WIDTH * width / columns as f64, f64::MAX]);
            BREAKDOWN_FRAME_HEIGHT + BREAKDOWN_BAR_HEIGHT * plot.y.span() + legend.height()
        };
        let measure_row = |row: &[Plot]| row.iter().map(measure_height).fold(0.0, f64::max);
        (columns, self.breakdowns.chunks(columns).map(measure_row).sum())
    }

    /// The figure as shapes on white. `default_scale` is the pixels per unit, unless the size is in pixels.
    pub(in crate::figure) fn lay_out(&self, default_scale: f64) -> Drawing {
        let (size, scale) = self.choose_size().resolve(DEFAULT_SIZE, default_scale);
        let mut drawing =
            Drawing { size, scale, scheme: ColorScheme::PAPER, is_opaque: true, shapes: Vec::new() };
        let [width, height] = size.map(|side| side - 2.0 * PAGE_MARGIN);
        let mut top = PAGE_MARGIN;
        if !self.title.is_empty() {
            let title = ShapedText::fit_width(&self.title, TITLE_FONT_SIZE, width);
            drawing.add_text(title, [PAGE_MARGIN, top + 6.0], Align::Left, drawing.scheme.foreground);
            top += TITLE_HEIGHT;
        }
        if !self.caption.is_empty() {
            let caption = ShapedText::fit_width(&self.caption, CAPTION_FONT_SIZE, width);
            drawing.add_text(caption, [PAGE_MARGIN, top + 2.0], Align::Left, drawing.scheme.foreground);
            top += CAPTION_HEIGHT;
        }
        let items = match &self.plots[..] {
            [plot] if self.legend.is_empty() => &plot.legend,
            _ => &self.legend,
        };
        let legend = Legend::new(items, &self.plots, [width, height / 4.0]);
        let legend_height = legend.height();
        legend.draw(&mut drawing, [PAGE_MARGIN, top - 3.0]);
        top += legend_height + 3.0;
        let grid = Bounds { left: PAGE_MARGIN, top, width, height: size[1] - PAGE_MARGIN - top };
        let (columns, full_height) = self.measure_breakdowns(size[0]);
        let lower_height =
            if self.plots.is_empty() { grid.height } else { full_height.min(0.7 * grid.height) };
        let upper = Bounds { height: grid.height - lower_height, ..grid };
        self.draw_panels(&mut drawing, upper, if items.is_empty() { 0.25 } else { 0.0 });
        let gap = if self.plots.is_empty() { 0.0 } else { PANEL_GAP / 2.0 };
        let lower = Bounds { top: upper.bottom() + gap, height: lower_height - gap, ..grid };
        Self { columns: Some(columns), ..Self::new("", self.breakdowns.clone()) }.draw_panels(
            &mut drawing,
            lower,
            f64::INFINITY,
        );
        drawing
    }

    /// A panel's own legend takes at most `max_legend_fraction` of its height.
    fn draw_panels(&self, drawing: &mut Drawing, area: Bounds, max_legend_fraction: f64) {
        let (columns, rows) = self.choose_grid(area.width, area.height);
        let has_images = self.plots.iter().all(|plot| plot.aspect.is_some());
        let gap = if self.shares_axes || has_images { 10.0 } else { PANEL_GAP };
        let outer_size = [area.width / columns as f64, area.height / rows as f64];
        let create_panel = |(index, plot)| {
            let is_outermost = [index + columns >= self.plots.len(), index % columns == 0];
            Panel::new(
                plot,
                outer_size,
                is_outermost.map(|is_outer| is_outer || !self.shares_axes),
                max_legend_fraction * outer_size[1],
            )
        };
        let panels: Vec<Panel> = self.plots.iter().enumerate().map(create_panel).collect();

        let (mut lefts, mut tops, mut bottoms) =
            (vec![0.0f64; columns], vec![0.0f64; rows], vec![0.0f64; rows]);
        for (index, margins) in panels.iter().map(Panel::measure_margins).enumerate() {
            let (column, row) = (index % columns, index / columns);
            lefts[column] = lefts[column].max(margins.left);
            (tops[row], bottoms[row]) = (tops[row].max(margins.top), bottoms[row].max(margins.bottom));
        }
        let sum = |margins: &[f64]| margins.iter().sum::<f64>();
        let divide = |length: f64, count: usize| ((length + gap) / count as f64 - gap).max(1.0);
        let width = divide(area.width - sum(&lefts), columns);
        let height = divide(area.height - sum(&tops) - sum(&bottoms), rows);
        for (index, panel) in panels.into_iter().enumerate() {
            let (column, row) = (index % columns, index / columns);
            let left = area.left + sum(&lefts[..=column]) + column as f64 * (width + gap);
            let top = area.top + sum(&tops[..=row]) + sum(&bottoms[..row]) + row as f64 * (height + gap);
            let margins = Margins { left: lefts[column], top: tops[row], bottom: bottoms[row] };
            panel.draw(drawing, Bounds { left, top, width, height }, margins);
        }
    }
}
