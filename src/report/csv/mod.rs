//! CSV in which text stays text: no cell can act on a terminal or run as a spreadsheet's formula.

mod parameters;
mod predictions;
#[cfg(test)]
mod round_trip;
mod tables;

use std::io::{self, Write};
use std::ops::Range;

pub use self::parameters::write_parameters;
pub use self::predictions::{Predictions, write_predictions};
pub use self::tables::{write_description, write_k_table};
use crate::data::{Column, Table, escape_cell, has_comment_marker, is_formula, push_number};
use crate::error::{InputError, Result};
use crate::mixture::Model;
use crate::numeric::map_parallel;

/// Lines of CSV, built a cell at a time.
#[derive(Default)]
pub(super) struct Csv {
    pub text: String,
}

impl Csv {
    pub fn number(&mut self, number: f64) {
        push_number(&mut self.text, number);
        self.text.push(',');
    }

    pub fn text(&mut self, cell: &str) {
        let is_simple = |byte: u8| {
            matches!(byte, b'!'..=b'~') && !matches!(byte, b'"' | b',' | b';' | b'#' | b'%' | b'/')
        };
        let is_decimal =
            cell.strip_prefix('-').unwrap_or(cell).bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.'));
        if is_decimal || (cell.bytes().all(is_simple) && !is_formula(cell)) {
            self.text += cell;
        } else {
            let cell = escape_cell(cell);
            let starts_line = self.text.is_empty() || self.text.ends_with('\n');
            // Readers trim an unquoted cell, and may take a line that starts with a comment marker for a comment.
            let needs_quotes = cell.contains(['"', ',', ';', '\n', '\r', '\t'])
                || cell.trim() != cell
                || (starts_line && has_comment_marker(&cell));
            if needs_quotes {
                self.text.extend(["\"", &cell.replace('"', "\"\""), "\""])
            } else {
                self.text += &cell
            }
        }
        self.text.push(',');
    }

    /// With room for so many numbers at their full length.
    fn with_capacity(cell_count: usize) -> Self {
        Self { text: String::with_capacity(22 * cell_count) }
    }

    fn cell(&mut self, column: &Column, row: usize) {
        match column.get_number_text(row) {
            Some(digits) => self.text.extend([digits, ","]),
            None => self.text(&column.source_cell(row)),
        }
    }

    fn of(table: &Table, rows: Range<usize>) -> Self {
        let mut csv = Self::with_capacity(rows.len() * table.columns().len());
        for row in rows {
            table.columns().iter().for_each(|column| csv.cell(column, row));
            csv.end_line();
        }
        csv
    }

    /// Ends a line of at least one cell.
    pub fn end_line(&mut self) {
        self.text.pop();
        self.text.push('\n');
    }

    pub fn header<Name: AsRef<str>>(names: impl IntoIterator<Item = Name>) -> Self {
        let mut csv = Self::default();
        names.into_iter().for_each(|name| csv.text(name.as_ref()));
        csv.end_line();
        csv
    }
}

/// Writes `rows` lines of about `width` cells, which `render` makes a slice at a time and in parallel.
///
/// The header waits for the first slices, so that input which is refused at once leaves no output.
fn write_rows(
    writer: &mut dyn Write,
    mut header: Option<Csv>,
    (rows, width): (usize, usize),
    render: impl Fn(Range<usize>) -> Result<Csv> + Sync,
) -> io::Result<()> {
    const SLICE_CELLS: usize = 1 << 15;
    const SLICES_AT_ONCE: usize = 16;
    let length = (SLICE_CELLS / width.max(1)).max(64);
    let mut rendered: Vec<Csv> = Vec::new();
    let mut write_slices =
        |slices: &[Csv]| slices.iter().try_for_each(|csv| writer.write_all(csv.text.as_bytes()));
    for first in (0..rows.max(1)).step_by(length * SLICES_AT_ONCE) {
        let starts: Vec<usize> = (first..rows).step_by(length).take(SLICES_AT_ONCE).collect();
        let mut next: Vec<Result<Csv>> = Vec::new();
        // The pool renders these slices while this thread writes the last.
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| next = map_parallel(starts, |start| render(start..rows.min(start + length))));
            write_slices(&rendered)
        })?;
        rendered =
            header.take().map(Ok).into_iter().chain(next).collect::<Result<_>>().map_err(io::Error::other)?;
    }
    write_slices(&rendered)
}

/// A table as it is.
pub fn write_table(table: &Table, writer: &mut dyn Write) -> io::Result<()> {
    let header = Csv::header(table.columns().iter().map(Column::source_name));
    write_rows(writer, Some(header), (table.rows(), table.columns().len()), |rows| Ok(Csv::of(table, rows)))
}

/// Rows drawn from a model. Each slice has a seed of its own, so the threads change no byte.
pub fn write_draws(model: &Model, rows: usize, seed: u64, writer: &mut dyn Write) -> io::Result<()> {
    if !model.product.spec.unit.is_row() {
        // Slices would each begin a new sequence, and number their subjects from 1.
        return write_table(&model.sample(rows, seed), writer);
    }
    let header = Csv::header(model.sample(0, seed).columns().iter().map(|column| &column.name));
    write_rows(writer, Some(header), (rows, model.columns().len() + 1), |slice| {
        let seed = crate::numeric::mix_seed(seed, slice.start as u64);
        let table = model.sample(slice.len(), seed);
        let overflows = |column: &&Column| {
            column.numbers().is_some_and(|values| values.iter().any(|value| value.is_infinite()))
        };
        if let Some(column) = table.columns().iter().find(overflows) {
            return Err(InputError::invalid_column(
                &column.name,
                "draws values beyond 1.8e308, the largest number",
            )
            .with_remedy("give the model smaller means or variances"));
        }
        Ok(Csv::of(&table, 0..slice.len()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_and_numbers_stay_numbers() {
        for (cell, written) in [
            ("-1.5", "-1.5"),
            ("+3e2", "+3e2"),
            ("-", "-"),
            ("=1+1", "'=1+1"),
            (" @SUM(A1)", "' @SUM(A1)"),
            (" a", "\" a\""),
            ("# visits", "\"# visits\""),
            ("-2+3", "'-2+3"),
            ("\t=A1,B1", "\"'\t=A1,B1\""),
            ("a;=1", "\"a;=1\""),
            ("say \"hi\"\r\nbye", "\"say \"\"hi\"\"\r\nbye\""),
            ("\x1b[2J米", "?[2J米"),
        ] {
            assert_eq!(Csv::header([cell]).text, format!("{written}\n"));
        }
    }
}
