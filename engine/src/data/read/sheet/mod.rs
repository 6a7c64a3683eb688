//! One sheet of an xlsx workbook. Its titles, header and footers are found as they are in text.

mod archive;
mod cells;
mod merged;

use std::collections::BTreeSet;
use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

pub use self::archive::FORMAT_NAME;
use self::archive::{Archive, convert_error};
use self::cells::{NumberFormat, convert_to_percent, format_cell, spell_as_durations};
use self::merged::MergedCells;
use super::layout::Layout;
use super::record::{HEAD_RECORDS, Record};
use super::rows::{CellMode, RowBuilder};
use super::summary::remove_summary_rows;
use crate::data::cell::{Decimal, decimal_shown_by};
use crate::data::limits;
use crate::data::source::ReadOptions;
use crate::data::table::Table;
use crate::error::{InputError, Result, Setting, UsageError, remedy};
use crate::note::Note;
use crate::text::{format_count, format_list, quote_text};
use crate::watch::Watch;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// The sheet that the options name, or else the first that holds numbers.
pub fn read(bytes: &[u8], options: &ReadOptions, watch: &Watch) -> Result<Table> {
    let mut archive = Archive::open(bytes, watch)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|_| {
        InputError::unusable_data("it is a zip archive but no xlsx workbook")
            .with_remedy("unpack it, or save it as xlsx or CSV")
    })?;
    let names = workbook.sheet_names();
    if let Some(requested) = &options.sheet {
        let by_position = || names.get(requested.parse::<usize>().ok()?.checked_sub(1)?);
        let name =
            names.iter().find(|name| name.to_lowercase() == requested.to_lowercase()).or_else(by_position);
        let missing = || UsageError::unknown_choice("sheet", requested, &names);
        return read_sheet(&mut workbook, &mut archive, name.ok_or_else(missing)?, options, watch)
            .map(|(table, _)| table);
    }

    let shown = workbook
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
    let shown: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
    let mut best: Option<(Result<Table>, &String)> = None;
    for name in &shown {
        let outcome = read_sheet(&mut workbook, &mut archive, name, options, watch);
        let is_data = matches!(&outcome, Ok((table, true)) if table.rows() > 2);
        let outcome = outcome.map(|(table, _)| table);
        let rows = |outcome: &Result<Table>| outcome.as_ref().map_or(0, Table::rows);
        if is_data || best.as_ref().is_none_or(|(best, _)| rows(&outcome) > rows(best)) {
            best = Some((outcome, name));
        }
        if is_data {
            break;
        }
    }
    let (table, name) = best.ok_or_else(|| {
        InputError::unusable_data("it has no visible sheet")
            .with_remedy(remedy!["name one with ", Setting::Sheet])
    })?;
    let mut table = table?;
    if shown.len() > 1 {
        let others = format_list(shown.iter().filter(|&other| other != name), 6);
        table.notes.push(Note::new(
            "sheet",
            format!("Read the sheet {}, not {others}. Choose with --sheet.", quote_text(name)),
        ));
    }
    Ok(table)
}

/// The sheet as a table, and whether it has a column of numbers.
fn read_sheet(
    workbook: &mut Workbook,
    archive: &mut Archive,
    name: &str,
    options: &ReadOptions,
    watch: &Watch,
) -> Result<(Table, bool)> {
    let decimal = options.decimal.or_else(|| has_decimal_commas(workbook, name).then_some(Decimal::Comma));
    let hidden_rows = archive.list_hidden_rows(name)?;
    let mut merged = MergedCells::new(workbook.merge_cells_by_sheet_name(name).map_err(convert_error)?);
    let mut reader = workbook.worksheet_cells_reader(name).map_err(convert_error)?;
    let formats: Vec<NumberFormat> = reader.styles().iter().map(NumberFormat::from_style).collect();
    let (mut percent_columns, mut duration_columns) = (BTreeSet::new(), BTreeSet::new());

    let (mut current, mut has_ended) = (Record::default(), false);
    let mut read_record = || -> Result<Option<Record<'static>>> {
        while !has_ended
            && let Some((cell, style)) = reader.next_cell_with_style_id().map_err(convert_error)?
        {
            let (line, column) = (cell.get_position().0 as usize + 1, cell.get_position().1 as usize);
            let format = formats.get(style).copied().unwrap_or_default();
            let text = format_cell(cell.get_value(), format, decimal);
            if text.is_empty() || line <= options.skip {
                continue;
            }
            watch.check().and(limits::check_columns(column))?;
            match cell.get_value() {
                DataRef::Float(_) if format == NumberFormat::Percent => _ = percent_columns.insert(column),
                DataRef::DateTime(time) if time.is_duration() => _ = duration_columns.insert(column),
                _ => {}
            }
            // A sheet has no comment syntax, so its cells count as quoted.
            let finished = (line != current.line).then(|| {
                std::mem::replace(&mut current, Record { line, is_quoted: true, cells: Vec::new() })
            });
            current.cells.resize(current.cells.len().max(column + 1), "".into());
            current.cells[column] = text.into();
            if let Some(record) = finished.filter(|record| !record.cells.is_empty()) {
                return Ok(Some(record));
            }
        }
        has_ended = true;
        Ok(Some(std::mem::take(&mut current)).filter(|record| !record.cells.is_empty()))
    };
    let records = std::iter::from_fn(|| read_record().transpose()).map(|record| {
        let mut record = record?;
        merged.fill_record(&mut record);
        Ok(record)
    });
    let (mut table, margin) = build_table(records, options, decimal)?;

    let has_numbers = table.columns.iter().any(|column| column.numbers().is_some());
    for (column, index) in table.columns.iter_mut().zip(margin..) {
        if percent_columns.contains(&index) {
            *column = convert_to_percent(column);
        } else if duration_columns.contains(&index) {
            *column = spell_as_durations(column);
        }
    }
    let hidden_note = describe_hidden_rows(&table, &hidden_rows);
    table.notes.extend(hidden_note);
    Ok((table, has_numbers))
}

/// The table in a sheet's records, and the number of empty columns to its left.
fn build_table(
    mut records: impl Iterator<Item = Result<Record<'static>>>,
    options: &ReadOptions,
    decimal: Option<Decimal>,
) -> Result<(Table, usize)> {
    let mut head: Vec<Record> = records.by_ref().take(HEAD_RECORDS).collect::<Result<_>>()?;
    // A sheet has no ragged rows, and its table may start anywhere.
    let in_table = head
        .iter()
        .enumerate()
        .filter(|(index, record)| 4 * index >= head.len() - 1 || record.filled().count() > 1);
    let margin = in_table
        .filter_map(|(_, record)| record.cells.iter().position(|cell| !cell.is_empty()))
        .min()
        .unwrap_or(0);
    let width = head.iter().map(|record| record.cells.len()).max().unwrap_or(0);
    let align_record = |record: &mut Record| {
        record.cells.resize(width, "".into());
        record.cells.drain(..margin);
    };
    head.iter_mut().for_each(align_record);
    let mut layout = Layout::detect(&head, options, false)?;
    // The sheet's own numbers say nothing about those typed in as text.
    layout.fields.iter_mut().for_each(|field| field.decimal = decimal.filter(|_| field.numeric));
    let mut rows = RowBuilder::new(&layout, CellMode::Exact, head.len());
    for mut record in head.into_iter().filter(|record| record.line >= layout.first_line) {
        rows.push(&mut record)?;
    }
    for record in records {
        let mut record = record?;
        align_record(&mut record);
        limits::check_memory(8 * (record.line * layout.fields.len()) as u64)?;
        rows.push(&mut record)?;
    }
    let (mut table, statistics) = rows.finish();
    let summary_note = remove_summary_rows(&mut table, &[]);
    table.notes = layout.notes.iter().cloned().chain(statistics.list_notes()).chain(summary_note).collect();
    Ok((table, margin))
}

fn describe_hidden_rows(table: &Table, hidden_rows: &[usize]) -> Option<Note> {
    let is_hidden =
        |&row: &usize| table.lines.line(row).is_some_and(|line| hidden_rows.binary_search(&line).is_ok());
    let rows: Vec<usize> = (0..table.rows()).filter(is_hidden).collect();
    let (count, first) = (format_count(rows.len(), "row"), table.place(*rows.first()?));
    Some(Note::new("hidden-rows", format!("Read {count} that the sheet hides or filters out, from {first}.")))
}

/// Whether the first numbers that were typed in as text show a decimal comma, and none a point.
fn has_decimal_commas(workbook: &mut Workbook, name: &str) -> bool {
    let Ok(mut reader) = workbook.worksheet_cells_reader(name) else { return false };
    let cells = std::iter::from_fn(|| reader.next_cell().ok().flatten()).take(HEAD_RECORDS);
    let typed =
        cells.filter(|cell| matches!(cell.get_value(), DataRef::String(_) | DataRef::SharedString(_)));
    let marks: Vec<Decimal> = typed
        .filter_map(|cell| decimal_shown_by(&format_cell(cell.get_value(), NumberFormat::General, None)))
        .collect();
    !marks.is_empty() && !marks.contains(&Decimal::Point)
}
