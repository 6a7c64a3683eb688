//! The characters that stand for dots, bars and symbols in each glyph set.

use ratatui::buffer::{Buffer, CellWidth};
use ratatui::text::Span;

use crate::figure::mark::Marker;
use crate::figure::theme::Glyphs;
use crate::text::shorten_label;

/// A cell's two by four dots: bit `2 * row + column`, from the top left.
pub type Dots = u8;

/// How many points a plot has for its cells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Crowding {
    /// So few that small dots would be hard to see.
    Sparse,
    Moderate,
    /// So many that cells are shaded by density.
    Dense,
}

impl Crowding {
    pub fn from_counts(point_count: usize, cell_count: usize) -> Self {
        match point_count {
            _ if 2 * point_count <= cell_count => Self::Sparse,
            MIN_DENSE_POINTS.. if point_count > cell_count => Self::Dense,
            _ => Self::Moderate,
        }
    }
}

/// With fewer points the counts of neighbouring cells are too noisy to shade.
const MIN_DENSE_POINTS: usize = 1000;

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

/// The character for a cell with `count` points, where the fullest has `peak`. No line is drawn with these.
pub fn select_point_glyph(count: usize, peak: usize, crowding: Crowding, glyphs: Glyphs) -> char {
    let is_ascii = glyphs == Glyphs::Ascii;
    if crowding == Crowding::Dense && !is_ascii {
        // The square root keeps a small group visible beside a large one.
        let level = (4.0 * (count as f64 / peak as f64).sqrt()) as usize;
        return if count <= (peak / 50).max(1) { '·' } else { ['░', '▒', '▓', '█'][level.min(3)] };
    }
    let level = usize::from(crowding == Crowding::Sparse || count > (peak / 12).max(1))
        + usize::from(count > (peak / 2).max(3));
    (if is_ascii { ['o', 'O', '@'] } else { ['·', '•', '●'] })[level]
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

/// `text`, without its middle if it is wider than `max_width` cells.
pub fn fit_label(text: &str, max_width: u16) -> String {
    if measure_width(text) <= max_width { text.to_owned() } else { shorten_label(text, max_width.into()) }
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
