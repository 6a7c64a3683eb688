//! The range, the missing count and the distribution of every column of the table.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::data::{CategoryColumn, Column, Features, Numbers, Table, UNKNOWN, is_missing};
use crate::explorer::state::dataset::LoadedDataset;
use crate::numeric::{map_parallel, sample_evenly};
use crate::plan::UnfittedColumn;

pub const MAX_BIN_COUNT: usize = 16;
/// Distributions are counted on every frame, so they use a sample. Ranges and counts use every row.
const MAX_SAMPLED_ROWS: usize = 10_000;
const MAX_SAMPLED_CELLS: usize = 10_000_000;
/// The fraction of the values at each end that joins the outermost bin, so that outliers do not flatten the rest.
const TAIL_FRACTION: f64 = 0.005;

pub struct TableStatistics {
    pub row_count: usize,
    /// The weight of each of [`list_sampled_rows`].
    pub weights: Vec<f64>,
    pub columns: HashMap<String, ColumnStatistics>,
}

pub struct ColumnStatistics {
    pub values: ValueSummary,
    pub missing_count: usize,
    pub bin_count: usize,
    /// The bin of each of [`list_sampled_rows`]. A missing cell or a rare level has none.
    pub bins: Vec<Option<u8>>,
}

#[derive(Debug, PartialEq)]
pub enum ValueSummary {
    Empty,
    Range([f64; 2]),
    /// The number of distinct values, and the commonest of them, which have a bin each.
    Levels {
        count: usize,
        names: Vec<String>,
    },
}

pub fn list_sampled_rows(table: &Table) -> Vec<usize> {
    let count = MAX_SAMPLED_ROWS.min(MAX_SAMPLED_CELLS / table.columns().len().max(1));
    sample_evenly(table.rows(), count).collect()
}

pub fn compute_statistics(dataset: &LoadedDataset) -> TableStatistics {
    let (table, data) = (dataset.table(), &dataset.analysis.dataset);
    // The analysis has read codes such as -999 and `NA` as missing, so its cells take precedence over the table's.
    let (mut groups, unfitted) = (data.groups.clone(), dataset.analysis.list_unfitted_columns());
    dataset.family().spec.remove_indicators(&mut groups);
    let mut numbers: HashMap<&str, &Numbers> = HashMap::default();
    let mut categories: HashMap<&str, &CategoryColumn> = HashMap::default();
    for group in &groups {
        numbers.extend(group.number_columns().iter().map(|column| (column.name.as_str(), &column.values)));
        if let Features::Categories(columns) = group {
            categories.extend(columns.iter().map(|column| (column.name.as_str(), column)));
        }
    }
    for column in &unfitted {
        match column {
            UnfittedColumn::Numbers(column) => _ = numbers.insert(&column.name, &column.values),
            UnfittedColumn::Categories(column) => _ = categories.insert(&column.name, column),
        }
    }
    let (rows, log_columns) = (list_sampled_rows(table), dataset.list_log_columns());
    let summarize_column = |column: &Column| {
        let name = column.name.as_str();
        let statistics = match (column.numbers(), categories.get(name)) {
            (Some(values), _) => {
                let values = numbers.get(name).copied().unwrap_or(values);
                summarize_numbers(values, &rows, log_columns.contains(&column.name))
            }
            (None, Some(column)) => summarize_levels(&column.levels, &column.codes, &rows),
            (None, None) => summarize_text(column, &rows),
        };
        (column.name.clone(), statistics)
    };
    TableStatistics {
        row_count: table.rows(),
        weights: rows.iter().map(|&row| data.get_weight(row)).collect(),
        columns: map_parallel(table.columns(), summarize_column).into_iter().collect(),
    }
}

fn summarize_numbers(values: &[f64], rows: &[usize], is_logarithmic: bool) -> ColumnStatistics {
    let (mut min, mut max, mut missing_count) = (f64::INFINITY, f64::NEG_INFINITY, 0);
    for &value in values {
        (min, max) = (min.min(value), max.max(value));
        missing_count += usize::from(value.is_nan());
    }
    // A point mass at zero has a logarithm of minus infinity, which joins the first bin.
    let positions = rows.iter().map(|&row| if is_logarithmic { values[row].ln() } else { values[row] });
    let mut sorted: Vec<f64> = positions.clone().filter(|position| position.is_finite()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let tail_count = (TAIL_FRACTION * sorted.len() as f64) as usize;
    let (low, high) = match &sorted[tail_count..sorted.len() - tail_count] {
        [low, .., high] if low < high => (*low, *high),
        _ => (sorted.first().copied().unwrap_or(0.0), sorted.last().copied().unwrap_or(0.0)),
    };
    // Bins that hold unequal numbers of integers would show peaks that the data do not have.
    let (bin_width, bin_count) = if low == high || sorted.iter().all(|position| position.fract() == 0.0) {
        let width = ((high - low + 1.0) / MAX_BIN_COUNT as f64).ceil();
        (width, (((high - low) / width) as usize).min(MAX_BIN_COUNT - 1) + 1)
    } else {
        ((high - low) / MAX_BIN_COUNT as f64, MAX_BIN_COUNT)
    };
    let find_bin = |position: f64| {
        (!position.is_nan()).then(|| (((position - low) / bin_width) as usize).min(bin_count - 1) as u8)
    };
    ColumnStatistics {
        values: if min <= max { ValueSummary::Range([min, max]) } else { ValueSummary::Empty },
        missing_count,
        bin_count,
        bins: positions.map(find_bin).collect(),
    }
}

fn summarize_text(column: &Column, rows: &[usize]) -> ColumnStatistics {
    let (mut levels, mut level_codes): (Vec<Cow<str>>, HashMap<Cow<str>, u32>) = Default::default();
    let encode_cell = |row: usize| match column.cell(row) {
        cell if is_missing(cell.trim()) => UNKNOWN,
        cell => *level_codes.entry(cell).or_insert_with_key(|cell| {
            levels.push(cell.clone());
            levels.len() as u32 - 1
        }),
    };
    let codes: Vec<u32> = (0..column.rows()).map(encode_cell).collect();
    summarize_levels(&levels, &codes, rows)
}

fn summarize_levels(levels: &[impl AsRef<str>], codes: &[u32], rows: &[usize]) -> ColumnStatistics {
    let mut counts = vec![0; levels.len()];
    codes.iter().filter(|&&code| code != UNKNOWN).for_each(|&code| counts[code as usize] += 1);
    let mut order: Vec<usize> = (0..levels.len()).filter(|&level| counts[level] > 0).collect();
    let count = order.len();
    order.sort_by_key(|&level| std::cmp::Reverse(counts[level]));
    order.truncate(MAX_BIN_COUNT);
    let names = order.iter().map(|&level| levels[level].as_ref().to_owned()).collect();
    let find_bin = |&row: &usize| order.iter().position(|&level| level == codes[row] as usize);
    ColumnStatistics {
        values: if count == 0 { ValueSummary::Empty } else { ValueSummary::Levels { count, names } },
        missing_count: codes.len() - counts.iter().sum::<usize>(),
        bin_count: order.len(),
        bins: rows.iter().map(|row| find_bin(row).map(|bin| bin as u8)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_range_and_the_missing_count_include_unsampled_rows() {
        let statistics = summarize_numbers(&[-7.5, 1.0, f64::NAN, 3.0, 1e6], &[1, 3], false);
        assert_eq!((statistics.values, statistics.missing_count), (ValueSummary::Range([-7.5, 1e6]), 1));
    }

    #[test]
    fn each_bin_holds_equally_many_integers() {
        let (values, rows): (Vec<f64>, Vec<usize>) = (0..20).map(|row| (row as f64, row)).unzip();
        let expected: Vec<Option<u8>> = (0..20).map(|row| Some(row / 2)).collect();
        assert_eq!(summarize_numbers(&values, &rows, false).bins, expected);
    }
}
