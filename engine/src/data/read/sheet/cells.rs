//! A sheet's cells as the text that Excel would save to CSV, but with every digit.

use calamine::{DataRef, ExcelDateTime, Style};

use crate::data::cell::{Cell, Decimal};
use crate::data::column::Column;
use crate::data::number_text::format_shortest;
use crate::data::read::time::{NANOSECONDS_PER_DAY, format_clock_time};
use crate::data::storage::Cells;

/// The part of a cell's number format that changes what the number says.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum NumberFormat {
    #[default]
    General,
    Percent,
    /// A code such as `00000`, as for postcodes.
    ZeroPadded {
        width: usize,
    },
}

impl NumberFormat {
    pub fn from_style(style: &Style) -> Self {
        let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
        if code.len() > 1 && code.bytes().all(|byte| byte == b'0') {
            return Self::ZeroPadded { width: code.len() };
        }
        // A per cent sign in quotes, in brackets or after an escape is only text (ECMA-376, 18.8.31).
        let mut characters = code.chars();
        while let Some(c) = characters.next() {
            match c {
                '%' => return Self::Percent,
                ';' => break,
                '"' => _ = characters.find(|&c| c == '"'),
                '[' => _ = characters.find(|&c| c == ']'),
                '\\' | '_' | '*' => _ = characters.next(),
                _ => {}
            }
        }
        Self::General
    }
}

/// Numbers are written with the `decimal` mark, so that they are read like those typed in as text.
pub fn format_cell(cell: &DataRef, format: NumberFormat, decimal: Option<Decimal>) -> String {
    let format_number = |value: f64| {
        let text = match format {
            NumberFormat::Percent => format_shortest(to_percent(value)) + "%",
            NumberFormat::ZeroPadded { width } if value >= 0.0 && value.fract() == 0.0 => {
                format!("{value:0width$}")
            }
            _ => format_shortest(value),
        };
        if decimal == Some(Decimal::Comma) { text.replace('.', ",") } else { text }
    };
    match cell {
        DataRef::Empty => String::new(),
        DataRef::Int(value) => value.to_string(),
        DataRef::Float(value) => format_number(*value),
        DataRef::Bool(value) => value.to_string().to_uppercase(),
        DataRef::Error(error) => error.to_string(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::DateTime(time) if time.is_duration() => format_number(time.as_f64()),
        DataRef::DateTime(time) => format_date_time(time),
    }
}

/// Shifts the decimal point, since 0.07 × 100 is not 7 in binary.
fn to_percent(fraction: f64) -> f64 {
    format!("{fraction}e2").parse().unwrap_or(f64::NAN)
}

fn format_date_time(time: &ExcelDateTime) -> String {
    if (0.0..1.0).contains(&time.as_f64()) {
        return format_days(time.as_f64());
    }
    let (year, month, day, hour, minute, second, millisecond) = time.to_ymd_hms_milli();
    let seconds = (i128::from(hour) * 60 + i128::from(minute)) * 60 + i128::from(second);
    match (seconds * 1000 + i128::from(millisecond)) * 1_000_000 {
        0 => format!("{year}-{month:02}-{day:02}"),
        nanoseconds => format!("{year}-{month:02}-{day:02} {}", format_clock_time(nanoseconds)),
    }
}

/// To the millisecond, which is Excel's resolution.
fn format_days(days: f64) -> String {
    let milliseconds = (days * (NANOSECONDS_PER_DAY / 1_000_000) as f64).round() as i64;
    format_clock_time(i128::from(milliseconds) * 1_000_000)
}

/// A column of days, which outputs will write as `26:30:00`.
pub fn spell_as_durations(column: &Column) -> Column {
    map_numbers(column, |days, _| Some((days, format_days(days))))
}

/// A column with cells that are formatted as percentages, all in per cent. A cell that lacks the format holds
/// a fraction as the others do.
pub fn convert_to_percent(column: &Column) -> Column {
    if !(0..column.rows()).any(|row| column.source_cell(row).ends_with('%')) {
        return column.clone();
    }
    let mut column = map_numbers(column, |value, text| {
        (!text.ends_with('%')).then(|| (to_percent(value), format_shortest(to_percent(value)) + "%"))
    });
    column.metadata.unit_scale = Some(100.0);
    column
}

/// The column with a new value and spelling for each number that `map` gives one for.
fn map_numbers(column: &Column, map: impl Fn(f64, &str) -> Option<(f64, String)>) -> Column {
    if column.numbers().is_none() {
        return column.clone();
    }
    let mut cells = Cells::numbers(Vec::with_capacity(column.rows()));
    for row in 0..column.rows() {
        let (cell, text) = (column.read_cell(row), column.source_cell(row));
        match if let Cell::Number(value) = cell { map(value, &text) } else { None } {
            Some((value, text)) => cells.push_exact(&text, Cell::Number(value), None),
            None => cells.push_exact(&text, cell, None),
        }
    }
    column.with_cells(cells)
}
