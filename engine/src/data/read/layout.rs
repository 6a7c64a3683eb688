//! The form of a table of text cells, told from its first records: names, types and decimal marks.

use std::collections::HashSet;
use std::sync::Arc;

use super::header::Head;
use super::record::{Record, usual_width, without_remarks};
use crate::data::cell::{Cell, Decimal, decimal_shown_by, is_date, is_missing};
use crate::data::limits;
use crate::data::source::ReadOptions;
use crate::error::{InputError, Result};
use crate::note::Note;
use crate::text::format_count;

#[derive(Debug, Clone)]
pub struct Field {
    /// Empty if the file gives none.
    pub name: String,
    /// The header cell, if its spacing differs from `name`.
    pub header: Option<Arc<str>>,
    pub numeric: bool,
    pub decimal: Option<Decimal>,
    pub padded_width: usize,
}

#[derive(Debug, Clone)]
pub struct Layout {
    pub fields: Vec<Field>,
    pub header_line: Option<usize>,
    /// The line of the first row.
    pub first_line: usize,
    /// Cells are told apart by spaces, so an empty one leaves no trace.
    pub aligned: bool,
    pub notes: Vec<Note>,
}

impl Layout {
    pub fn detect(all: &[Record], options: &ReadOptions, aligned: bool) -> Result<Self> {
        let records = remove_comments(all);
        let Some(last) = records.last() else {
            return Err(
                InputError::unusable_data("it is empty").with_remedy("a table needs a line for each row")
            );
        };
        let width = usual_width(records.iter().copied());
        limits::check_columns(width)?;
        let regular: Vec<&Record> =
            records.iter().copied().filter(|record| record.cells.len() == width).collect();
        let past_the_end =
            last.line + 1 + last.cells.iter().map(|cell| cell.matches('\n').count()).sum::<usize>();
        // The top of a short file is as much titles as rows.
        let lower = &regular[(regular.len() / 4).max(1).min(regular.len() - 1)..];
        let head = Head {
            numeric: (0..width).map(|column| holds_numbers(lower, column) == Some(true)).collect(),
            used: (0..width)
                .map(|column| lower.iter().any(|record| !record.cell(column).is_empty()))
                .collect(),
            records,
        };
        let (header, first) = head.locate(options.no_header);
        let rows: Vec<&Record> =
            head.records[first..].iter().copied().filter(|row| row.cells.len() >= width).collect();
        let mut first_line = head.records.get(first).map_or(past_the_end, |record| record.line);

        let extent = head.records[first..]
            .iter()
            .map(|row| row.extent())
            .filter(|&extent| extent <= width)
            .max()
            .unwrap_or(0);
        let header = header.map(|index| head.records[index]);
        if let Some(header) = header {
            // An empty row straight after the header is a row of missing cells.
            let is_empty_row =
                |record: &&Record| record.extent() == 0 && (header.line..first_line).contains(&record.line);
            first_line = all
                .iter()
                .find(is_empty_row)
                .filter(|_| head.records[first - 1].line == header.line)
                .map_or(first_line, |row| row.line);
        }
        let commented = all.iter().rfind(|record| record.line < first_line && record.is_remark());
        let commented = commented
            .filter(|_| header.is_none() && !options.no_header)
            .and_then(|line| names_in_comment(line, extent));
        let header = header.or(commented.as_ref());
        let mut names = header.map_or(Vec::new(), |header| names(header, extent, &rows));
        names.resize(names.len().max(extent), String::new());
        limits::check_columns(names.len())?;

        let shown: Vec<_> = (0..names.len()).map(|column| decimal_of(&rows, column)).collect();
        let agreed = shown
            .iter()
            .flatten()
            .copied()
            .next()
            .filter(|&mark| shown.iter().flatten().all(|&other| other == mark));
        let field = |(column, header): (usize, String)| {
            let name = header.split_whitespace().collect::<Vec<_>>().join(" ");
            let numeric = holds_numbers(&rows, column).unwrap_or(true);
            let decimal = options.decimal.or(shown[column]).or(agreed).filter(|_| numeric);
            Field {
                header: (name != header && !name.is_empty()).then(|| header.into()),
                name,
                numeric,
                decimal,
                padded_width: find_padded_width(&rows, column).unwrap_or(0),
            }
        };
        let header_line = header.map(|header| header.line);
        let is_skipped = |record: &&Record| {
            record.line < first_line && Some(record.line) != header_line && record.extent() > 0
        };
        let titles: Vec<_> = all.iter().filter(is_skipped).collect();
        Ok(Self {
            fields: names.into_iter().enumerate().map(field).collect(),
            notes: describe(&titles, first_line, header, options),
            header_line,
            first_line,
            aligned,
        })
    }

    /// Whether each column holds numbers.
    pub fn list_numeric(&self) -> Vec<bool> {
        self.fields.iter().map(|field| field.numeric).collect()
    }

    /// Whether there are columns of numbers, all written as in a programming language.
    pub fn has_plain_numbers(&self) -> bool {
        let numeric = || self.fields.iter().filter(|field| field.numeric);
        numeric().count() > 0 && numeric().all(|field| field.decimal != Some(Decimal::Comma))
    }
}

/// The records that may be titles, names or rows.
fn remove_comments<'a>(all: &'a [Record<'a>]) -> Vec<&'a Record<'a>> {
    let certain = without_remarks(all);
    let width = usual_width(certain.iter().copied());
    // The first may be the header of rows that all start like comments.
    let mut rows: Vec<&Record> =
        certain.into_iter().filter(|record| record.cells.len() == width).skip(1).collect();
    if rows.is_empty() {
        rows = all.iter().filter(|record| record.cells.len() == width).rev().take(5).collect();
    }
    let numeric: Vec<bool> = (0..width).map(|column| holds_numbers(&rows, column) == Some(true)).collect();
    let preamble_length = all.iter().take_while(|record| record.is_remark()).count();
    let has_header = all.get(preamble_length).is_some_and(|record| !record.has_number());
    let is_content = |&(index, record): &(usize, &Record)| {
        let is_comment = if index < preamble_length && preamble_length < all.len() {
            is_leading_comment(record, &numeric, has_header)
        } else {
            record.is_comment(&numeric)
        };
        (!is_comment || starts_with_marker_name(record, width)) && !record.is_rule() && record.extent() > 0
    };
    all.iter().enumerate().filter(is_content).map(|(_, record)| record).collect()
}

/// Before any other line, `# text` is a comment even if it has the cells of a row, unless numbers show it to
/// be the first row of a table with no header. Nothing above a header is a row.
fn is_leading_comment(record: &Record, numeric: &[bool], has_header: bool) -> bool {
    let text = record.cell(0).trim_start_matches(['#', '%', '/']);
    if numeric.contains(&true) {
        has_header || !record.has_number() || record.is_comment(numeric)
    } else {
        record.is_comment(numeric) || text.chars().next().is_none_or(char::is_whitespace)
    }
}

/// Whether a line may be a header whose first name is `#`, `# of visits` or `%fat`.
fn starts_with_marker_name(record: &Record, width: usize) -> bool {
    let first = record.cell(0);
    let is_name = (first == "#" && width > 1)
        || first.starts_with("# of ")
        || first.strip_prefix('%').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    is_name && record.cells.len() == width && !record.has_number()
}

/// Whether most of a column's cells are numbers; unknown if all are missing. With no finite number, `inf` is a word.
fn holds_numbers(records: &[&Record], column: usize) -> Option<bool> {
    let cells = records
        .iter()
        .map(|record| Cell::read(record.cell(column), None))
        .filter(|&cell| cell != Cell::Missing);
    let lead: i64 = cells.clone().map(|cell| if cell.is_numeric() { 1 } else { -1 }).reduce(|a, b| a + b)?;
    Some(lead >= 0 && cells.into_iter().any(Cell::is_finite))
}

/// The length of a column's cells, if all are digits of one length and some have a leading zero.
fn find_padded_width(rows: &[&Record], column: usize) -> Option<usize> {
    let mut cells = rows.iter().map(|row| row.cell(column)).filter(|cell| !is_missing(cell));
    let width = cells.clone().find(|cell| cell.len() > 1 && cell.starts_with('0'))?.len();
    cells.all(|cell| cell.len() == width && cell.bytes().all(|byte| byte.is_ascii_digit())).then_some(width)
}

fn decimal_of(rows: &[&Record], column: usize) -> Option<Decimal> {
    if holds_numbers(rows, column) != Some(true) {
        return None;
    }
    let marks = rows.iter().filter_map(|row| decimal_shown_by(row.cell(column)));
    let lead: i64 = marks.map(|mark| if mark == Decimal::Point { 1 } else { -1 }).reduce(|a, b| a + b)?;
    Some(if lead >= 0 { Decimal::Point } else { Decimal::Comma })
}

/// The header's cells. R leaves out the name of its first column, which holds distinct row names.
fn names(header: &Record, extent: usize, rows: &[&Record]) -> Vec<String> {
    let names = header.cells[..header.extent()].iter().map(ToString::to_string);
    if header.cells.len() + 1 != extent {
        return names.collect();
    }
    let mut seen = HashSet::new();
    let is_name = |row: &&Record| row.cell(0).parse::<f64>().is_err() || row.cell(0).parse::<u64>().is_ok();
    let has_row_names = rows.iter().all(|row| is_name(row) && seen.insert(row.cell(0)));
    let has_split_time = rows.iter().all(|row| is_date(row.cell(0)) && is_date(row.cell(1)));
    let starts_as_names = rows
        .first()
        .is_some_and(|row| row.is_quoted || !row.cell(0).parse().is_ok_and(|first: u64| first > 1));
    match (has_row_names || has_split_time, extent) {
        // One word above two columns of numbers is a title.
        (is_shifted, 2) if !(is_shifted && starts_as_names) => Vec::new(),
        (true, _) => std::iter::once(String::new()).chain(names).collect(),
        (false, _) => names.collect(),
    }
}

/// NumPy and gnuplot put the names in the last comment.
fn names_in_comment(comment: &Record, extent: usize) -> Option<Record<'static>> {
    let mut names = comment.to_owned();
    match comment.cell(0).trim_start_matches(['#', '%', '/', ' ']) {
        "" => drop(names.cells.remove(0)),
        first => names.cells[0] = first.to_owned().into(),
    }
    (names.extent() == extent && !names.has_number() && !comment.cell(0).contains(':')).then_some(names)
}

fn describe(
    titles: &[&Record],
    first_line: usize,
    header: Option<&Record>,
    options: &ReadOptions,
) -> Vec<Note> {
    let mut notes = Vec::new();
    if let Some(first) = titles.first() {
        let lines = format_count(titles.len(), "line");
        let message = format!(
            "The rows start on line {first_line}, after {lines} of titles, comments or units: {}.",
            first.cited()
        );
        notes.push(Note::new("lines-skipped", message));
    }
    if let Some(header) =
        header.filter(|header| header.filled().all(|cell| Cell::read(cell, None).is_numeric()))
    {
        notes.push(Note::new(
            "header",
            format!("Took {}, for names. If it is data, pass --no-header.", header.cited()),
        ));
    }
    if header.is_none() && !options.no_header {
        notes.push(Note::new("no-header", "There is no header, so the columns are named by position."));
    }
    notes
}
