//! The rows that the Rows view lists, their order, and the order of their columns.

use std::collections::HashMap;

use rayon::prelude::*;

use super::rows::score_rows;
use crate::data::{Column, is_missing};
use crate::error::Result;
use crate::explorer::state::dataset::LoadedDataset;
use crate::mixture::{Model, Scores};
use crate::watch::Watch;

const CHUNK_SIZE: usize = 8192;
/// A sort entry is a `u128` with the row's index in these low bits, and its key in the rest.
const ROW_BITS: u32 = 32;
/// The bytes of a text that fit in a key.
const PREFIX_BYTES: usize = 12;
/// Greater than any other key in either direction, since UTF-8 has no byte 0xFF and the empty text is missing.
const MISSING_KEY: u128 = u128::MAX >> ROW_BITS;

#[derive(Debug, Clone, PartialEq)]
pub enum RowColumn {
    /// The row's number in the source.
    Number,
    Score(ScoreColumn),
    /// The table's column with this name.
    Data(String),
}

/// A value that the model gives to each row.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ScoreColumn {
    Group,
    Component,
    /// Of the group with this index.
    Responsibility(usize),
    MaxResponsibility,
    LogDensity,
}

#[derive(Debug, Clone, PartialEq)]
pub struct RowSort {
    pub column: RowColumn,
    pub is_descending: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct RowQuery {
    /// The index of the only group to list.
    pub group: Option<usize>,
    pub sort: Option<RowSort>,
}

impl RowQuery {
    pub fn needs_model(&self) -> bool {
        self.group.is_some() || matches!(self.sort, Some(RowSort { column: RowColumn::Score(_), .. }))
    }
}

impl ScoreColumn {
    /// The value for row `index` of `scores`. That of a group or a component is its index.
    pub fn compute_value(self, model: &Model, scores: &Scores, index: usize) -> f64 {
        let sum_group = |group: usize| {
            model.sum_by_cluster(scores.responsibilities(index)).get(group).copied().unwrap_or(f64::NAN)
        };
        match self {
            Self::Group => model.predict_cluster(scores, index) as f64,
            Self::Component => scores.component(index) as f64,
            Self::Responsibility(group) => sum_group(group),
            Self::MaxResponsibility => sum_group(model.predict_cluster(scores, index)),
            Self::LogDensity => scores.log_density(index),
        }
    }
}

/// The names of the table's columns: those that separate the groups best, then the fitted ones, then the rest.
pub fn rank_column_names(dataset: &LoadedDataset, model: Option<&Model>) -> Vec<String> {
    let description = model.and_then(|model| dataset.analysis.describe_components(model));
    let ranked = description.iter().flat_map(|description| description.rank_columns());
    let mut ranks: HashMap<&String, usize> = HashMap::new();
    for (rank, name) in ranked.map(|column| &column.name).chain(dataset.template.columns()).enumerate() {
        ranks.entry(name).or_insert(rank);
    }
    let mut names: Vec<String> = dataset.table().columns().iter().map(|column| column.name.clone()).collect();
    names.sort_by_key(|name| ranks.get(name).copied().unwrap_or(usize::MAX));
    names
}

/// The indices of the rows that `query` asks for. Missing cells are last, and equal ones keep the table's order.
pub fn list_rows(
    dataset: &LoadedDataset,
    model: Option<&Model>,
    query: &RowQuery,
    watch: &Watch,
) -> Result<Vec<u32>> {
    let mut rows = Vec::from_iter(0..dataset.table().rows() as u32);
    if let Some((group, model)) = query.group.zip(model) {
        let mut groups = compute_scores(dataset, model, ScoreColumn::Group, &rows, watch)?.into_iter();
        rows.retain(|_| groups.next() == Some(group as f64));
    }
    let Some(RowSort { column, is_descending }) = &query.sort else { return Ok(rows) };
    let values = match (column, model) {
        (RowColumn::Number, _) => rows.iter().copied().map(f64::from).collect(),
        (RowColumn::Score(_), None) => return Ok(rows),
        (RowColumn::Score(column), Some(model)) => compute_scores(dataset, model, *column, &rows, watch)?,
        (RowColumn::Data(name), _) => {
            let column = dataset.table().column(name)?;
            let Some(values) = read_numbers(&column, &rows) else {
                return Ok(sort_by_text(&column, &rows, *is_descending));
            };
            values
        }
    };
    let entries = sort_entries(&rows, *is_descending, |index| encode_number(values[index]));
    Ok(entries.into_iter().map(|entry| entry as u32).collect())
}

/// NaN for a row that has no observed cell.
fn compute_scores(
    dataset: &LoadedDataset,
    model: &Model,
    column: ScoreColumn,
    rows: &[u32],
    watch: &Watch,
) -> Result<Vec<f64>> {
    let mut values = vec![f64::NAN; rows.len()];
    values.par_chunks_mut(CHUNK_SIZE).zip(rows.par_chunks(CHUNK_SIZE)).try_for_each(|(values, rows)| {
        if let Some(scores) = score_rows(dataset, model, rows.iter().map(|&row| row as usize)) {
            for (index, &row) in rows.iter().enumerate() {
                if dataset.plot_data.dataset.observes(row as usize) {
                    values[index] = column.compute_value(model, &scores, index);
                }
            }
        }
        watch.check()
    })?;
    Ok(values)
}

/// The values of the ascending `rows`, with a censored cell at its limit. `None` for a column of text.
fn read_numbers(column: &Column, rows: &[u32]) -> Option<Vec<f64>> {
    let numbers = column.numbers()?;
    let mut values: Vec<f64> = rows.iter().map(|&row| numbers[row as usize]).collect();
    for cell in column.censored_cells() {
        if let Ok(index) = rows.binary_search(&(cell.row as u32)) {
            values[index] = cell.limit;
        }
    }
    Some(values)
}

/// A key that orders as the value does.
fn encode_number(value: f64) -> Option<u128> {
    let bits = value.to_bits();
    let key = if value.is_sign_negative() { !bits } else { bits | 1 << 63 };
    (!value.is_nan()).then_some(u128::from(key) + 1)
}

/// A key that orders as the first [`PREFIX_BYTES`] of the text do.
fn encode_prefix(text: &str) -> Option<u128> {
    let (mut bytes, length) = ([0; 16], text.len().min(PREFIX_BYTES));
    bytes[..length].copy_from_slice(&text.as_bytes()[..length]);
    (!is_missing(text)).then(|| u128::from_be_bytes(bytes) >> ROW_BITS)
}

/// `get_key` takes an index into `rows`, and returns `None` for a missing cell.
fn sort_entries(
    rows: &[u32],
    is_descending: bool,
    get_key: impl Fn(usize) -> Option<u128> + Sync,
) -> Vec<u128> {
    let create_entry = |(index, &row): (usize, &u32)| {
        let key = get_key(index).map(|key| if is_descending { MISSING_KEY - key } else { key });
        key.unwrap_or(MISSING_KEY) << ROW_BITS | u128::from(row)
    };
    let mut entries: Vec<u128> = rows.par_iter().enumerate().map(create_entry).collect();
    entries.par_sort_unstable();
    entries
}

/// Sorts by prefix first, since comparing integers is several times faster than comparing texts.
fn sort_by_text(column: &Column, rows: &[u32], is_descending: bool) -> Vec<u32> {
    let get_key = |index: usize| encode_prefix(column.cell(rows[index] as usize).trim());
    let mut entries = sort_entries(rows, is_descending, get_key);
    let get_cell = |entry: &u128| column.cell(*entry as u32 as usize);
    for ties in entries.chunk_by_mut(|left, right| left >> ROW_BITS == right >> ROW_BITS) {
        if ties.len() > 1 && get_cell(&ties[0]).trim().len() >= PREFIX_BYTES {
            ties.par_sort_by(|left, right| {
                let order = get_cell(left).trim().cmp(get_cell(right).trim());
                if is_descending { order.reverse() } else { order }
            });
        }
    }
    entries.into_iter().map(|entry| entry as u32).collect()
}
