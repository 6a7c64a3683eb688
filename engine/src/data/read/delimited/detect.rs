//! The delimiter and the layout of delimited text, told from its first lines.

use super::chunks::Chunks;
use super::dialect::{self, LAYOUT_CELLS};
use super::split::Delimiter;
use crate::data::cell::Decimal;
use crate::data::read::layout::Layout;
use crate::data::read::lines::{decode_utf8, find_line_start};
use crate::data::read::record::{Record, usual_width};
use crate::data::source::ReadOptions;
use crate::error::{InputError, Result, Setting, remedy};
use crate::note::Note;

/// Leaves `chunks` at the first row.
pub fn detect_format(chunks: &mut Chunks, options: &ReadOptions) -> Result<(Delimiter, Layout)> {
    chunks.skip_to(options.skip.saturating_add(1))?;
    let mut delimiter = options.delimiter.as_deref().map(dialect::named_delimiter).transpose()?;
    let (head, line) = chunks.head()?;
    if let Some(declared) = dialect::parse_separator_line(head) {
        delimiter = delimiter.or(Some(declared));
        chunks.skip_to(line + 1)?;
    }
    let (head, first_line) = chunks.head()?;
    if head.iter().take(1024).filter(|&&byte| byte == 0).count() > 1 {
        let remedy = remedy![
            "save it as CSV, or if it is text, name its encoding, such as ",
            (Setting::Encoding, "utf-16le")
        ];
        return Err(InputError::unusable_data("it is not in a format that emscope reads").with_remedy(remedy));
    }
    // A title is never used, so only the header and the rows have to be valid.
    let text = String::from_utf8_lossy(head);
    let (delimiter, delimiter_note) = delimiter
        .map_or_else(|| dialect::detect_delimiter(&text, options.decimal), |given| Ok((given, None)))?;
    let mut records = dialect::records(&text, delimiter, first_line, LAYOUT_CELLS);
    if delimiter == Delimiter::Spaces {
        keep_names_whole(&mut records, dialect::records(&text, Delimiter::Gaps, first_line, LAYOUT_CELLS));
    }
    let mut layout =
        Layout::detect(&records, options, matches!(delimiter, Delimiter::Spaces | Delimiter::Gaps))?;
    if let Some(line) = layout.header_line {
        let index = line - first_line;
        decode_utf8(&head[find_line_start(head, index)..find_line_start(head, index + 1)], line)?;
    }
    if options.decimal.is_none() && options.delimiter.is_none() {
        layout.notes.extend(delimiter_note.or_else(|| describe_decimal_mark(&layout, delimiter, &records)));
    }
    chunks.skip_to(layout.first_line)?;
    chunks.widen_for(layout.fields.len());
    Ok((delimiter, layout))
}

/// A note on a reading of the numbers that is likely but not certain.
fn describe_decimal_mark(layout: &Layout, delimiter: Delimiter, records: &[Record]) -> Option<Note> {
    let has = |decimal| {
        layout.fields.iter().enumerate().filter(move |(_, field)| field.numeric && field.decimal == decimal)
    };
    let message = match delimiter {
        Delimiter::Nothing => {
            has(Some(Decimal::Comma)).next()?;
            "Read one column with decimal commas. If it is two, pass --delimiter comma.".to_owned()
        }
        // Where semicolons are the custom, points group thousands.
        Delimiter::Byte(b';') => {
            let rows = || records.iter().filter(|record| record.line >= layout.first_line);
            let mut cells = has(None).flat_map(|(column, _)| rows().map(move |row| row.cell(column)));
            let cell = cells.find(|cell| cell.contains('.') && cell.parse::<f64>().is_ok())?;
            format!("Read {cell} with a decimal point. If the point groups thousands, pass --decimal comma.")
        }
        _ => return None,
    };
    Some(Note::new("decimal", message))
}

/// In an aligned table a name may hold single spaces, where the wider gaps give the right count.
fn keep_names_whole<'a>(records: &mut [Record<'a>], by_gaps: Vec<Record<'a>>) {
    let width = usual_width(records.iter());
    for (record, regrouped) in records.iter_mut().zip(by_gaps) {
        if record.line == regrouped.line
            && record.cells.len() > width
            && regrouped.cells.len() == width
            && !regrouped.has_number()
        {
            *record = regrouped;
        }
    }
}
