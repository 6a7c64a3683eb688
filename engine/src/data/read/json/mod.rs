//! JSON documents and JSON Lines.

mod builder;
mod feed;
mod shape;
mod value;

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use serde::de::IgnoredAny;
use serde_json::Value;

use self::builder::{TableBuilder, flatten_cell, flatten_row};
pub use self::feed::Feed;
use self::shape::{Document, Rows};
use self::value::{Entries, format_error, parse_values, replace_python_constants};
use super::lines::decode_utf8;
use super::rows::CellMode;
use crate::data::cell::Cell;
use crate::data::column::Column;
use crate::data::limits;
use crate::data::storage::Cells;
use crate::data::table::Table;
use crate::error::Result;
use crate::note::Note;
use crate::text::format_count;
use crate::watch::Watch;

/// A table may always have this many cells. Past that it may have one for each byte of the document, which
/// only rows that mostly lack each other's keys exceed, and which keeps memory linear.
const MIN_CELL_BUDGET: usize = 8 << 20;
/// The column that holds, as a JSON object, the keys that are too rare for columns of their own.
const RARE_KEYS_COLUMN: &str = "other_keys";

/// Whether text that starts so is JSON, and not a header such as `[nm];[counts]` or a log's `[12] started`.
pub fn is_json(start: &[u8]) -> bool {
    // JSON after a comment or a Markdown fence is for the JSON parser to refuse, which names the line.
    let is_preamble =
        |line: &&[u8]| line.starts_with(b"```") || line.starts_with(b"//") || line.starts_with(b"# ");
    let start =
        &start[start.split_inclusive(|&byte| byte == b'\n').take_while(is_preamble).map(<[u8]>::len).sum()..];
    let mut marks = start.iter().filter(|byte| !byte.is_ascii_whitespace());
    match (marks.next(), marks.next()) {
        (Some(b'{'), Some(b'"' | b'}')) | (Some(b'['), Some(b'{' | b'[' | b']')) => true,
        (Some(b'['), _) => {
            let text = String::from_utf8_lossy(start);
            // The last line may be cut short within a constant.
            let text = replace_python_constants(
                text.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '-'),
            );
            let mut values = serde_json::Deserializer::from_str(&text).into_iter::<IgnoredAny>();
            match values.next() {
                Some(Ok(_)) => {
                    text[values.byte_offset()..].lines().next().is_none_or(|rest| rest.trim().is_empty())
                }
                Some(Err(error)) => error.is_eof(),
                None => false,
            }
        }
        _ => false,
    }
}

pub fn read(bytes: &[u8], mode: CellMode, watch: &Watch) -> Result<Table> {
    let text = replace_python_constants(decode_utf8(bytes, 1)?);
    let document = Document::from_values(parse_values(&text).map_err(format_error)?)?;
    let max_columns = text.len().max(MIN_CELL_BUDGET) / document.rows.len().max(1);

    let (mut builder, mut cells) = (TableBuilder::new(mode), Vec::new());
    let fits = |builder: &TableBuilder| builder.count_columns() <= max_columns;
    while builder.count_rows() < document.rows.len() && fits(&builder) {
        read_row(&document, builder.count_rows(), &mut cells, watch)?;
        builder.push_row(&cells)?;
    }
    let mut table = if fits(&builder) {
        builder.take_table()
    } else {
        drop(builder);
        read_sparse(&document, max_columns.min(limits::COLUMNS - 2), mode, watch)?
    };
    for column in &mut table.columns {
        column.metadata.is_row_label = document.index_names.contains(&column.name);
    }
    let notes = [document.notes.clone(), table.notes].concat();
    table.columns.extend(create_index_column(&document));
    Ok(Table { notes, ..Table::of(table.columns) })
}

/// Replaces `cells` with the named cells of the row at `index`.
fn read_row<'a>(document: &'a Document, index: usize, cells: &mut Entries<'a>, watch: &Watch) -> Result<()> {
    watch.check()?;
    match &document.rows {
        Rows::Values(rows) => flatten_row(rows[index], &document.names, cells),
        Rows::Joined(rows) => {
            cells.clear();
            rows[index].iter().try_for_each(|&(column, value)| {
                flatten_cell((&document.names[column]).into(), value, 0, cells)
            })
        }
    }
}

/// Gives columns to at most `max_columns` of the commonest keys, and one column to all the others.
fn read_sparse(document: &Document, max_columns: usize, mode: CellMode, watch: &Watch) -> Result<Table> {
    let (mut counts, mut cells) = (HashMap::default(), Vec::new());
    for index in 0..document.rows.len() {
        read_row(document, index, &mut cells, watch)?;
        cells.drain(..).for_each(|(name, _)| *counts.entry(name).or_insert(0_usize) += 1);
    }
    let mut ranked: Vec<_> = counts.into_iter().collect();
    ranked.sort_unstable_by_key(|&(_, count)| Reverse(count));
    // Keys that tie at the cut all go the same way.
    let max_rare_count = ranked.get(max_columns).map_or(0, |&(_, count)| count);
    let common: HashSet<_> = ranked.iter().filter(|key| key.1 > max_rare_count).map(|key| &key.0).collect();

    let (mut builder, mut rare_cells) = (TableBuilder::new(mode), Cells::text());
    for index in 0..document.rows.len() {
        read_row(document, index, &mut cells, watch)?;
        let rare = cells.extract_if(.., |cell| !common.contains(&cell.0));
        let members: Vec<String> =
            rare.map(|(name, value)| format!("{}:{value}", Value::from(name))).collect();
        rare_cells.push(
            &if members.is_empty() { String::new() } else { format!("{{{}}}", members.join(",")) },
            Cell::Word,
        );
        builder.push_row(&cells)?;
    }
    let mut table = builder.take_table();
    table.columns.push(Column::new(RARE_KEYS_COLUMN, rare_cells, None));
    let (keys, rows) =
        (format_count(ranked.len() - common.len(), "key"), format_count(max_rare_count, "row"));
    let message = format!("Put {keys}, each in at most {rows}, together in the column {RARE_KEYS_COLUMN}.");
    table.notes.push(Note::new("rare-keys", message));
    Ok(table)
}

/// The rows' labels, unless they only count from 0.
fn create_index_column(document: &Document) -> Option<Column> {
    if document.index.iter().enumerate().all(|(row, label)| label.parse() == Ok(row)) {
        return None;
    }
    let mut cells = Cells::text();
    document.index.iter().for_each(|label| cells.push(label, Cell::Word));
    let mut column = Column::new("index", cells, None);
    column.metadata.is_row_label = true;
    Some(column)
}
