//! Plots drawn to the cells of a terminal.

mod canvas;
mod frame;
mod glyph;
mod light;
mod sgr;
#[cfg(test)]
mod tests;

pub use frame::Viewport;
pub use glyph::{gauge, sparkline, to_ascii};
pub use light::adapt_to_light_background;
use ratatui::buffer::{Buffer, Cell, CellWidth};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Modifier};
pub use sgr::SgrState;

use super::plot::Figure;
use super::theme::{Glyphs, Theme};

impl Figure {
    /// The cells of each plot, in a grid over `area`.
    pub fn split_area(&self, area: Rect) -> Vec<Rect> {
        // A cell is about twice as tall as it is wide.
        let (columns, rows) = self.choose_grid(f64::from(area.width), 2.0 * f64::from(area.height));
        // Images in cells of different sizes would be enlarged by different factors.
        let has_images = self.plots.len() > 1 && self.plots.iter().all(|plot| plot.aspect.is_some());
        let divide = |length: u16, count: usize| {
            vec![
                if has_images { Constraint::Length(length / count as u16) } else { Constraint::Fill(1) };
                count
            ]
        };
        let row_areas = Layout::vertical(divide(area.height, rows)).split(area);
        let row_layout =
            Layout::horizontal(divide((area.width + 1).saturating_sub(columns as u16), columns)).spacing(1);
        row_areas.iter().flat_map(|&row| row_layout.split(row).to_vec()).collect()
    }

    /// The plots as lines of text, with colour sequences if the theme has colours.
    pub fn to_lines(&self, width: u16, height: u16, theme: Theme) -> Vec<String> {
        let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
        for (plot, area) in self.plots.iter().zip(self.split_area(buffer.area)) {
            plot.draw(area, &mut buffer, theme);
        }
        buffer_to_lines(buffer, theme)
    }
}

/// The rows of a buffer as text.
pub fn buffer_to_lines(mut buffer: Buffer, theme: Theme) -> Vec<String> {
    if theme.glyphs == Glyphs::Ascii {
        to_ascii(&mut buffer);
    }
    if !theme.has_color() {
        buffer.content.iter_mut().for_each(|cell| cell.modifier = Modifier::empty());
    }
    let write_row = |cells: &[Cell]| {
        let (mut line, mut sgr, mut index) = (String::new(), SgrState::default(), 0);
        let is_blank = |cell: &&Cell| cell.symbol() == " " && cell.bg == Color::Reset;
        let cells = &cells[..cells.len() - cells.iter().rev().take_while(is_blank).count()];
        while let Some(cell) = cells.get(index) {
            sgr.write(cell, &mut line);
            index += usize::from(cell.cell_width().max(1));
        }
        sgr.reset(&mut line);
        line
    };
    buffer.content.chunks(usize::from(buffer.area.width.max(1))).map(write_row).collect()
}
