//! The characters that stand for dots, bars and symbols in each glyph set.

use ratatui::buffer::{Buffer, CellWidth};
use ratatui::text::Span;

use crate::figure::mark::Marker;
use crate::figure::theme::Glyphs;

/// A cell's two by four dots: bit `2 * row + column`, from the top left.
pub type Dots = u8;

const QUADRANTS: [char; 16] =
    [' ', '▘', '▝', '▀', '▖', '▌', '▞', '▛', '▗', '▚', '▐', '▜', '▄', '▙', '▟', '█'];

/// Blocks filled from the bottom by eighths.
pub const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// A bar of this length in cells, to the nearest half. It is thin, so that bars on neighbouring lines stay apart.
pub fn gauge(cells: f64) -> String {
    let halves = (2.0 * cells).round() as usize;
    "━".repeat(halves / 2) + &"╸".repeat(halves % 2)
}

/// A bar for each fraction of a cell's height, from 0 to 1.
pub fn sparkline(fractions: impl IntoIterator<Item = f64>) -> String {
    fractions.into_iter().map(|fraction| EIGHTHS[((8.0 * fraction).ceil() as usize).min(8)]).collect()
}

fn to_braille(dots: Dots) -> char {
    const BITS: [u32; 8] = [0, 3, 1, 4, 2, 5, 6, 7];
    let pattern: u32 = (0..8).filter(|&dot| dots >> dot & 1 == 1).map(|dot| 1 << BITS[dot]).sum();
    char::from_u32(0x2800 + pattern).unwrap_or(' ')
}

fn to_quadrant(dots: Dots) -> char {
    let (upper, lower) = ((dots | dots >> 2) & 3, (dots >> 4 | dots >> 6) & 3);
    QUADRANTS[usize::from(upper | lower << 2)]
}

/// The character for the dots of a line.
pub fn select_line_glyph(dots: Dots, glyphs: Glyphs) -> char {
    match glyphs {
        Glyphs::Braille => to_braille(dots),
        Glyphs::Blocks => to_quadrant(dots),
        Glyphs::Ascii => match to_quadrant(dots) {
            _ if dots & 0b1100_0011 == 0 => '-',
            '▘' | '▝' | '▀' => '\'',
            '▖' | '▗' => '.',
            '▄' => '_',
            '▌' | '▐' => '|',
            '▞' | '▛' | '▟' => '/',
            '▚' | '▜' | '▙' => '\\',
            _ => '*',
        },
    }
}

/// The character for the points in a cell, by their density from 0 to 2. No line is drawn with these.
pub fn select_point_glyph(density: usize, glyphs: Glyphs) -> char {
    (if glyphs == Glyphs::Ascii { ['o', 'O', '@'] } else { ['·', '•', '●'] })[density]
}

pub fn select_marker_glyph(marker: Marker) -> char {
    match marker {
        Marker::Circle => '●',
        Marker::Square => '■',
        Marker::Triangle => '▲',
        Marker::Diamond => '◆',
    }
}

/// The width of a text in cells.
pub fn measure_width(text: &str) -> u16 {
    Span::raw(text).width().min(usize::from(u16::MAX)) as u16
}

fn find_ascii_lookalike(symbol: char) -> char {
    match symbol {
        '━' => '=',
        '─' | '╸' | '–' | '−' | '╌' => '-',
        '│' | '┊' | '▏' | '▎' | '▍' => '|',
        '┤' | '├' | '┬' | '┴' | '└' | '┌' | '┐' | '┘' | '╭' | '╮' | '╰' | '╯' | '┼' | '✛' => {
            '+'
        }
        '█' | '▇' | '▆' | '▉' | '▊' | '▋' | '▌' | '■' | '▀' => '#',
        '▅' | '▄' => '=',
        '▃' | '▂' => '.',
        '▁' => '_',
        '·' | '…' | '░' => '.',
        '●' | '•' | '★' | '◆' => '*',
        '○' => 'o',
        '±' | '≈' => '~',
        '×' => 'x',
        '→' | '▸' | '›' | '≥' => '>',
        '←' | '≤' => '<',
        '↑' | '▲' => '^',
        '↓' | '▼' => 'v',
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        _ => '?',
    }
}

/// Replaces all that is not ASCII by its nearest look-alike, so that nothing else need know the locale.
pub fn to_ascii(buffer: &mut Buffer) {
    for cell in buffer.content.iter_mut().filter(|cell| !cell.symbol().is_ascii()) {
        let narrow = cell.symbol().chars().next().filter(|_| cell.cell_width() == 1);
        cell.set_char(narrow.map_or('?', find_ascii_lookalike));
    }
}
