//! What can be seen only in the whole table: the type of each column, and a series written on one line.

use crate::data::column::Column;
use crate::data::storage::Cells;
use crate::data::table::{Table, unnamed};
use crate::note::Note;

pub fn postprocess_table(mut table: Table, is_exact: bool) -> Table {
    table.columns = table.columns.into_iter().map(|column| column.infer_type(is_exact)).collect();
    transpose_single_line(table)
}

/// A file that is one unnamed line of numbers, as `echo` gives, as one column.
fn transpose_single_line(table: Table) -> Table {
    let is_number = |column: &Column| column.numbers().is_some_and(|values| !values[0].is_nan());
    let is_series = table.rows() == 1 && table.columns.len() > 3 && table.columns[1].name == unnamed(1);
    if !(is_series && table.columns.iter().all(is_number)) {
        return table;
    }
    let mut cells = Cells::numbers(Vec::new());
    table.columns.iter().for_each(|column| column.append_to(&mut cells));
    let notes = vec![Note::new("one-line", "Read the one line of numbers as a column.")];
    Table { notes, ..Table::of(vec![Column::new("", cells, None)]) }
}
