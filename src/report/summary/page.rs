//! Text laid out in 80 columns: headings, wrapped paragraphs and aligned tables.

use ratatui::layout::Size;
use unicode_width::UnicodeWidthStr;

use crate::figure::{Figure, Glyphs, Theme};
use crate::text::{escape_controls, shorten_label};

const WIDTH: usize = 80;
/// What is left of it inside the indent.
pub const BODY: usize = WIDTH - INDENT.len();
const INDENT: &str = "  ";

/// The widest that a name in a table may be.
const WIDEST_NAME: usize = 30;

/// Everything written to a page is made printable.
pub struct Page {
    text: String,
    theme: Theme,
}

impl Page {
    pub fn new(theme: Theme) -> Self {
        Self { text: String::new(), theme }
    }

    pub fn finish(self) -> String {
        self.text
    }

    /// An empty page with the same theme.
    pub fn create_section(&self) -> Self {
        Self::new(self.theme)
    }

    /// The lines that this page takes after another, with the blank one between them.
    pub fn count_lines(&self) -> usize {
        self.text.lines().count() + usize::from(!self.text.is_empty())
    }

    pub fn append(&mut self, section: Self) {
        if !section.text.is_empty() {
            self.gap();
            self.text += &section.text;
        }
    }

    /// A symbol, or its stand-in where only ASCII is safe.
    pub fn symbol(&self, unicode: &'static str, ascii: &'static str) -> &'static str {
        if self.theme.glyphs == Glyphs::Ascii { ascii } else { unicode }
    }

    pub fn has_color(&self) -> bool {
        self.theme.has_color()
    }

    /// Starts a section, after a blank line.
    pub fn heading(&mut self, text: &str) {
        self.gap();
        let (bold, plain) = if self.theme.has_color() { ("\x1b[1m", "\x1b[0m") } else { ("", "") };
        wrapped(text, WIDTH).iter().for_each(|line| self.text.extend([bold, line, plain, "\n"]));
    }

    pub fn gap(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }

    pub fn paragraph(&mut self, text: &str) {
        self.item("", text);
    }

    /// A paragraph that hangs from a label.
    pub fn item(&mut self, label: &str, text: &str) {
        let (label, hang) = (escape_controls(label), " ".repeat(label.width()));
        for (index, line) in wrapped(text, BODY.saturating_sub(hang.len()).max(20)).iter().enumerate() {
            self.text.extend([INDENT, if index == 0 { &label } else { hang.as_str() }, line, "\n"]);
        }
    }

    pub fn grid(&mut self, grid: &Grid) {
        grid.lines().iter().for_each(|line| self.text.extend([line.trim_end(), "\n"]));
    }

    pub fn figure(&mut self, figure: &Figure, available_size: Size) {
        let lines = figure.to_lines(available_size.width, available_size.height, self.theme);
        let lines: Vec<String> =
            lines.iter().map(|line| format!("{INDENT}{line}").trim_end().to_owned()).collect();
        self.gap();
        self.text.extend([lines.join("\n").trim_matches('\n'), "\n"]);
    }
}

/// A table whose first row and first column hold names.
#[derive(Debug, Clone, Default)]
pub struct Grid {
    rows: Vec<Vec<String>>,
    /// The columns of words, besides the first, which are set flush left.
    words: Vec<usize>,
}

impl Grid {
    pub fn new<Name: AsRef<str>>(header: impl IntoIterator<Item = Name>) -> Self {
        let mut grid = Self::default();
        grid.push(header.into_iter().map(|name| shorten_label(name.as_ref(), WIDEST_NAME)));
        grid
    }

    pub fn with_words_in(self, columns: &[usize]) -> Self {
        Self { words: columns.to_vec(), ..self }
    }

    /// Adds a row with as many cells as the header.
    pub fn push(&mut self, row: impl IntoIterator<Item = String>) {
        let widest = |column| if column == 0 { WIDEST_NAME } else { WIDTH - WIDEST_NAME + 8 };
        self.rows.push(
            row.into_iter().enumerate().map(|(column, cell)| shorten_label(&cell, widest(column))).collect(),
        );
    }

    pub fn fits_width(&self) -> bool {
        self.lines().len() == self.rows.len()
    }

    /// The table as it is if it fits across the page, and otherwise whichever way round is shorter.
    pub fn turned_to_fit(self) -> Self {
        let column = |column: usize| self.rows.iter().map(|row| row[column].clone()).collect();
        let turned = Self { rows: (0..self.rows[0].len()).map(column).collect(), words: Vec::new() };
        let length = self.lines().len();
        if length > self.rows.len() && turned.lines().len() < length + 4 { turned } else { self }
    }

    /// Columns that do not fit go on in further blocks, each with the first column again.
    fn lines(&self) -> Vec<String> {
        let width = |column: usize| self.rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.rows[0].len()).map(width).collect();
        let across = |gap: usize| INDENT.len() + widths.iter().map(|width| width + gap).sum::<usize>() - gap;
        let gap = if across(2) > WIDTH && across(1) <= WIDTH { " " } else { "  " };
        let (mut blocks, mut used): (Vec<Vec<usize>>, _) = (Vec::new(), WIDTH);
        for (column, width) in widths.iter().enumerate().skip(1) {
            if used + gap.len() + width > WIDTH {
                blocks.push(vec![0]);
                used = INDENT.len() + widths[0];
            }
            blocks.last_mut().into_iter().for_each(|block| block.push(column));
            used += gap.len() + width;
        }
        let cell = |row: &[String], column: usize| {
            let (text, padding) = (&row[column], " ".repeat(widths[column] - row[column].width()));
            if column == 0 || self.words.contains(&column) {
                format!("{text}{padding}")
            } else {
                format!("{padding}{text}")
            }
        };
        let line = |row: &[String], block: &[usize]| {
            format!("{INDENT}{}", block.iter().map(|&column| cell(row, column)).collect::<Vec<_>>().join(gap))
        };
        let blocks: Vec<Vec<String>> =
            blocks.iter().map(|block| self.rows.iter().map(|row| line(row, block)).collect()).collect();
        blocks.join(&String::new())
    }
}

fn wrapped(text: &str, width: usize) -> Vec<String> {
    // Breaking at hyphens would split the names of options.
    let options = textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let text = escape_controls(text);
    textwrap::wrap(text.trim(), options)
        .into_iter()
        .filter(|line| !line.is_empty())
        .map(String::from)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_wrap_and_align_by_their_width() {
        assert_eq!(wrapped("one two three 身高身高身高", 7), ["one two", "three", "身高身", "高身高"]);
        let mut grid = Grid::new(["", "身高"]);
        grid.push(["a\x1b".to_owned(), "1".to_owned()]);
        assert_eq!(grid.lines(), ["      身高", "  a?     1"]);
    }

    #[test]
    fn a_wide_table_goes_on_in_blocks() {
        let mut grid = Grid::new((0..30).map(|column| format!("c{column:03}")));
        grid.push((0..30).map(|column| column.to_string()));
        let lines = grid.lines();
        assert!(
            lines.len() == 8
                && lines.iter().all(|line| line.width() <= WIDTH)
                && lines[3].starts_with("  c000  c013")
        );
    }
}
