//! Tests of reading and selecting, through the same calls that the commands make.

mod follow;
mod formats;
mod forms;
mod integrity;
mod random;
mod selection;

use emscope_engine::data::*;
use emscope_engine::error::Result;
use emscope_engine::watch::Watch;

/// Writes `contents` to a file and hands its source to `action`.
fn with_file<T>(contents: impl AsRef<[u8]>, action: impl FnOnce(&Source) -> T) -> T {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), contents).unwrap();
    action(&Source::Path(file.path().to_owned()))
}

fn read_with(contents: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table> {
    with_file(contents, |source| Table::read(source, options, &Watch::default()))
}

fn read(contents: impl AsRef<[u8]>) -> Table {
    read_with(contents, &ReadOptions::default()).unwrap()
}

/// The message with which reading or the default selection refuses a file.
fn refusal(contents: impl AsRef<[u8]>) -> String {
    let outcome =
        read_with(contents, &ReadOptions::default()).and_then(|table| table.select(&Selection::default()));
    outcome.unwrap_err().to_string()
}

/// A table as `name: cell cell | name: cell cell`, with `_` for an empty cell.
fn shown(table: &Table) -> String {
    let column = |column: &Column| {
        let cells = (0..table.rows())
            .map(|row| column.cell(row))
            .map(|cell| if cell.is_empty() { "_".into() } else { cell });
        format!("{}: {}", column.name, cells.collect::<Vec<_>>().join(" "))
    };
    table.columns().iter().map(column).collect::<Vec<_>>().join(" | ")
}

fn note<'a>(notes: &'a [emscope_engine::note::Note], kind: &str) -> &'a str {
    &notes.iter().find(|note| note.kind == kind).unwrap_or_else(|| panic!("no {kind} in {notes:?}")).message
}
