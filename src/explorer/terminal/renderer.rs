//! The fewest bytes that turn the last frame into the next.

use ratatui::buffer::{Buffer, CellWidth};
use ratatui::style::{Color, Modifier};

use crate::figure::SgrState;

/// What the terminal is showing. A new one starts by clearing the screen.
#[derive(Default)]
pub struct DiffRenderer {
    previous: Buffer,
    sgr_state: SgrState,
}

impl DiffRenderer {
    /// The sequence that returns to the default colors, if they are not in use.
    pub fn reset_style(&mut self) -> String {
        let mut output = String::new();
        self.sgr_state.reset(&mut output);
        output
    }

    /// The escape sequences that show `frame`, which are none if nothing has changed.
    pub fn render_diff(&mut self, mut frame: Buffer) -> String {
        let mut output = String::new();
        if frame.area != self.previous.area {
            output.push_str("\x1b[m\x1b[2J");
            *self = Self { previous: Buffer::empty(frame.area), sgr_state: SgrState::default() };
        }
        // A blank looks the same in any color.
        for cell in frame.content.iter_mut().filter(|cell| cell.symbol() == " ") {
            if !cell.modifier.intersects(!Modifier::BOLD) {
                (cell.fg, cell.modifier) = (Color::Reset, Modifier::empty());
            }
        }
        let mut cursor = None;
        for (x, y, cell) in self.previous.diff_iter(&frame) {
            match cursor {
                Some(position) if position == (x, y) => {}
                Some((column, row)) if row == y && column + 1 == x => output.push_str("\x1b[C"),
                Some((column, row)) if row == y && column < x => {
                    output.push_str(&format!("\x1b[{}C", x - column))
                }
                _ => output.push_str(&format!("\x1b[{};{}H", y + 1, x + 1)),
            }
            self.sgr_state.write(cell, &mut output);
            // Terminals disagree about wide and combined characters, so the next cell is addressed afresh.
            let is_narrow = cell.cell_width() == 1 && cell.symbol().chars().count() == 1;
            cursor = is_narrow.then_some((x + 1, y));
        }
        self.previous = frame;
        output
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use ratatui::layout::Rect;
    use ratatui::style::Style;

    use super::*;

    #[test]
    fn applying_the_diffs_reproduces_every_frame() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let [rows, columns] = [6, 20].map(|cells| std::num::NonZeroU16::new(cells).unwrap());
        let (mut renderer, mut terminal) = (DiffRenderer::default(), vt100::Parser::new(rows, columns, 0));
        let mut frame = Buffer::empty(Rect::new(0, 0, 20, 6));
        for _ in 0..200 {
            for _ in 0..8 {
                let [foreground, background] = [(); 2].map(|()| Color::Indexed(random.random()));
                let modifier =
                    [Modifier::empty(), Modifier::BOLD, Modifier::REVERSED][random.random_range(0..3)];
                let cell = &mut frame[(random.random_range(0..20), random.random_range(0..6))];
                cell.reset();
                cell.set_char(['a', ' ', '⣿'][random.random_range(0..3)]);
                cell.set_style(Style::new().fg(foreground).bg(background).add_modifier(modifier));
            }
            terminal.process(renderer.render_diff(frame.clone()).as_bytes());
            for position in frame.area.positions().filter(|&position| frame[position].bg != Color::Reset) {
                let (expected, actual) =
                    (&frame[position], terminal.screen().cell(position.y, position.x).unwrap());
                let is_same_color = |expected, actual| matches!((expected, actual), (Color::Indexed(a), vt100::Color::Idx(b)) if a == b);
                assert_eq!(actual.contents(), expected.symbol());
                assert_eq!(actual.inverse(), expected.modifier == Modifier::REVERSED);
                assert!(is_same_color(expected.bg, actual.bgcolor()));
                assert!(expected.symbol() == " " || is_same_color(expected.fg, actual.fgcolor()));
            }
            assert_eq!(renderer.render_diff(frame.clone()), "");
        }
    }
}
