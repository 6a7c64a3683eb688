//! Missing-value codes: which values are codes, and a table with them taken as missing.

use std::collections::BTreeMap;

use super::cell::{Cell, Decimal};
use super::column::Column;
use super::number_text::format_shortest;
use super::reading_record::ReadingRecord;
use super::storage::Cells;
use super::table::Table;
use crate::note::Note;
use crate::numeric::map_parallel;
use crate::text::{format_count, format_list, quote_text};

/// A fill value is missing if it is this many times any other on its side of zero: -999 beside -199.
const MIN_FILL_RATIO: f64 = 5.0;

/// Just under 1e20, to allow for rounding.
const MIN_HUGE_FILL_VALUE: f64 = 9.9e19;

impl ReadingRecord {
    /// The record for fitting `table`. A row whose `weights` cell is 0 has no say in what is far.
    pub fn detect(table: &Table, weights: Option<&Column>) -> Self {
        if table.na.is_some() || table.picture.is_some() {
            return Self { na: table.na.clone(), ..Self::default() };
        }
        let find_range = |column: &Column| {
            let values = column.numbers()?.iter().copied();
            let range = match weights.and_then(Column::numbers) {
                Some(weights) => find_ordinary_range(
                    values.zip(weights.iter()).filter(|row| *row.1 != 0.0).map(|row| row.0),
                ),
                None => find_ordinary_range(values),
            };
            Some((column.name.clone(), range?))
        };
        Self {
            ranges: map_parallel(&table.columns, find_range).into_iter().flatten().collect(),
            ..Self::default()
        }
    }

    /// The table in the recorded units and with its codes missing, and the notes on each column by its name.
    /// The table's own [`super::ReadOptions::na`] overrides the recorded codes. Unchanged columns are shared.
    pub fn apply(&self, table: &Table) -> (Table, BTreeMap<String, Vec<Note>>) {
        let na = table.na.as_ref().or(self.na.as_ref());
        let mut rules = vec![(None, &[][..], false); table.columns.len()];
        for (position, &range) in table.find_positions(self.ranges.keys()).zip(self.ranges.values()) {
            position.into_iter().for_each(|position| rules[position].0 = Some(range));
        }
        for (position, codes) in table.find_positions(self.codes.keys()).zip(self.codes.values()) {
            position.into_iter().for_each(|position| rules[position].1 = codes);
        }
        table.find_positions(&self.substituted).flatten().for_each(|position| rules[position].2 = true);
        let apply_to_column = |(column, (range, codes, is_substituted)): (&Column, (Option<_>, _, bool))| {
            let mut notes = Vec::new();
            let column = match (na, range) {
                (Some(codes), _) => mask_codes(column, codes),
                (None, Some(range)) => mask_fill_values(column, range, codes, &mut notes),
                (None, None) => column.clone(),
            };
            let column = if is_substituted { substitute_limits(column) } else { column };
            let column = if self.unscaled { remove_unit_scale(column, &mut notes) } else { column };
            let notes = (column.name.clone(), notes);
            (column, notes)
        };
        let (columns, notes) =
            map_parallel(table.columns.iter().zip(rules), apply_to_column).into_iter().unzip();
        (Table { columns, ..table.clone() }, notes)
    }
}

/// Whether `value` has the form of a stand-in for "no data": a negative run of nines, the least value of an
/// integer type, or one of the huge constants of netCDF, GRIB and GDAL. A positive 999 or 65535 is as often a
/// price, a count or a saturated reading, so its form alone does not make it missing.
fn is_fill_value(value: f64) -> bool {
    const INTEGER_LIMITS: [f64; 4] = [-32768.0, -32767.0, -2_147_483_648.0, -2_147_483_647.0];
    const HUGE_CONSTANTS: [f64; 5] = [9.999e20, 9.96921e36, 3.4e38, f32::MAX as f64, f64::MAX];
    let size = value.abs();
    if (-99.0..MIN_HUGE_FILL_VALUE).contains(&value) {
        return false;
    }
    // The tolerance allows for storage as f32, and for printing with six digits.
    let is_near = |code: f64, tolerance: f64| (size / code - 1.0).abs() < tolerance;
    let power = 10_f64.powf(size.log10().round());
    if size >= MIN_HUGE_FILL_VALUE {
        return HUGE_CONSTANTS.into_iter().chain([power]).any(|code| is_near(code, 2e-6));
    }
    let has_fractional_nines = [0.1, 0.01].into_iter().any(|gap| is_near(power - gap, 6e-8));
    (power >= 1e3 && size + 1.0 == power)
        || (power >= 1e2 && has_fractional_nines)
        || INTEGER_LIMITS.contains(&value)
}

fn is_missing_code(value: f64, [lowest, highest]: [f64; 2]) -> bool {
    let is_far = value < MIN_FILL_RATIO * lowest.min(0.0) || value > MIN_FILL_RATIO * highest.max(0.0);
    is_far && is_fill_value(value)
}

/// The least and the greatest value that is no fill value, if they differ.
fn find_ordinary_range(values: impl Iterator<Item = f64> + Clone) -> Option<[f64; 2]> {
    let extend = |[lowest, highest]: [f64; 2], value: f64| {
        [if value < lowest { value } else { lowest }, if value > highest { value } else { highest }]
    };
    let empty = [f64::INFINITY, f64::NEG_INFINITY];
    let mut range = values.clone().fold(empty, extend);
    if range.into_iter().any(is_fill_value) {
        range = values.filter(|&value| !is_fill_value(value)).fold(empty, extend);
    }
    (range[0] < range[1]).then_some(range)
}

fn mask_fill_values(column: &Column, range: [f64; 2], known_codes: &[f64], notes: &mut Vec<Note>) -> Column {
    let parsed = column.parsed();
    let values = parsed.numbers().map_or(&[][..], |values| values);
    let is_code = |value: &f64| is_missing_code(*value, range) || known_codes.contains(value);
    let mut codes: Vec<f64> = values.iter().copied().filter(is_code).collect();
    let row_count = codes.len();
    if row_count == 0 {
        // A yes/no column stays text. Any other is spared being parsed again.
        return if parsed.invalid_cells().len() > 0 { column.clone() } else { parsed };
    }
    codes.sort_by(f64::total_cmp);
    codes.dedup();
    let message = format!(
        "Column {} has {} in {}, far from all else; taken as missing. Set the codes with --na.",
        quote_text(&column.name),
        format_list(codes.iter().map(|&code| format_shortest(code)), 3),
        format_count(row_count, "row")
    );
    notes.push(Note::new("missing-code", message));
    map_values(parsed, |value| if codes.contains(&value) { f64::NAN } else { value })
}

/// The column with each cell missing that equals one of `codes`, as a number or as text.
fn mask_codes(column: &Column, codes: &[String]) -> Column {
    let numbers: Vec<Cell> = (codes.iter().map(|code| Cell::read(code.trim(), Some(Decimal::Point))))
        .filter(|cell| cell.is_numeric())
        .collect();
    let is_code = |row: usize| match column.read_cell(row) {
        Cell::Word | Cell::Missing | Cell::Infinite { .. } => {
            codes.iter().any(|code| code.trim() == column.cell(row).trim())
        }
        cell => numbers.contains(&cell),
    };
    if !(0..column.rows()).any(is_code) {
        return column.clone();
    }
    let mut cells = if column.numbers().is_some() { Cells::numbers(Vec::new()) } else { Cells::text() };
    for row in 0..column.rows() {
        if is_code(row) {
            cells.push("", Cell::Missing)
        } else {
            cells.push(&column.cell(row), column.read_cell(row))
        }
    }
    column.with_cells(cells).infer_type(false)
}

fn substitute_limits(column: Column) -> Column {
    column.parsed().update_cells(|cells| {
        if let Cells::Numbers { values, details } = cells {
            details.censored.drain(..).for_each(|cell| values[cell.row] = cell.limit);
        }
    })
}

fn remove_unit_scale(column: Column, notes: &mut Vec<Note>) -> Column {
    let Some(scale) = column.metadata.unit_scale else { return column };
    let message = format!(
        "Divided column {} by {scale}, because the model file has no \"reading\" key.",
        quote_text(&column.name)
    );
    notes.push(Note::new("unit-scale", message));
    map_values(column, |value| value / scale)
}

fn map_values(column: Column, map: impl Fn(f64) -> f64) -> Column {
    column.update_cells(|cells| {
        if let Cells::Numbers { values, .. } = cells {
            values.iter_mut().for_each(|value| *value = map(*value));
        }
    })
}
