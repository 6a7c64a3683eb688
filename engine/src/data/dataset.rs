//! The part of a table that a fit uses: its features, and the weights and classes beside them.

use std::ops::Range;
use std::sync::Arc;

use super::reading_record::ReadingRecord;
use crate::note::Note;

/// The code of a missing category or an unknown class.
pub const UNKNOWN: u32 = u32::MAX;

/// A column of finite numbers, with NaN for a missing cell. The table and the fit share it uncopied.
pub type Numbers = Arc<Vec<f64>>;

/// A named column of numbers.
#[derive(Debug, Clone)]
pub struct NumberColumn {
    pub name: String,
    /// For a value that is known only to lie in an interval, its limit or its midpoint.
    pub values: Numbers,
    /// The inclusive lower and upper bound of each row, if they differ in any.
    pub bounds: Option<[Numbers; 2]>,
}

impl NumberColumn {
    pub fn new(name: &str, values: Numbers) -> Self {
        Self { name: name.to_owned(), values, bounds: None }
    }

    /// The bounds of a row, unless its value is exact or missing.
    pub fn get_interval(&self, row: usize) -> Option<[f64; 2]> {
        self.bounds.as_ref().map(|[lower, upper]| [lower[row], upper[row]]).filter(|[low, high]| low < high)
    }
}

/// A named column of categories. Each code indexes `levels`, or is [`UNKNOWN`].
#[derive(Debug, Clone)]
pub struct CategoryColumn {
    pub name: String,
    pub levels: Vec<String>,
    pub codes: Arc<Vec<u32>>,
}

/// Rows that are mostly zeros, in compressed sparse row form.
#[derive(Debug, Clone, PartialEq)]
pub struct SparseRows {
    /// Row `i` is `entries[starts[i]..starts[i + 1]]`.
    starts: Vec<usize>,
    /// Pairs of a column and its value, by rising column within a row.
    entries: Vec<(u32, f32)>,
}

impl Default for SparseRows {
    fn default() -> Self {
        Self { starts: vec![0], entries: Vec::new() }
    }
}

impl SparseRows {
    pub fn push(&mut self, row: impl IntoIterator<Item = (u32, f32)>) {
        self.entries.extend(row);
        self.starts.push(self.entries.len());
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn row(&self, index: usize) -> &[(u32, f32)] {
        &self.entries[self.starts[index]..self.starts[index + 1]]
    }
}

/// Documents as counts of the words of a vocabulary.
#[derive(Debug, Clone)]
pub struct Documents {
    /// The column that the text came from.
    pub name: String,
    pub vocabulary: Arc<Vec<String>>,
    pub counts: Arc<SparseRows>,
}

/// What a mixture describes.
#[derive(Debug, Clone)]
pub enum Features {
    Numbers(Vec<NumberColumn>),
    Categories(Vec<CategoryColumn>),
    Documents(Documents),
}

/// The features without their rows: all that is needed to find and code them in another table.
#[derive(Debug, Clone, PartialEq)]
pub enum Schema {
    Numbers { columns: Vec<String> },
    Categories { columns: Vec<String>, levels: Vec<Vec<String>> },
    Documents { column: String, vocabulary: Arc<Vec<String>> },
}

impl Features {
    pub fn from_numbers(names: &[String], columns: Vec<Vec<f64>>) -> Self {
        let named = names.iter().zip(columns);
        Self::Numbers(named.map(|(name, values)| NumberColumn::new(name, Arc::new(values))).collect())
    }

    /// The columns, if they are numbers.
    pub fn number_columns(&self) -> &[NumberColumn] {
        if let Self::Numbers(columns) = self { columns } else { &[] }
    }

    /// Whether a row has at least one value, level or known word.
    pub fn observes(&self, row: usize) -> bool {
        match self {
            Self::Numbers(columns) => columns.iter().any(|column| !column.values[row].is_nan()),
            Self::Categories(columns) => columns.iter().any(|column| column.codes[row] != UNKNOWN),
            Self::Documents(documents) => !documents.counts.row(row).is_empty(),
        }
    }

    /// The total of a row's counts, of words or in its columns.
    pub fn sum_counts(&self, row: usize) -> f64 {
        match self {
            Self::Documents(documents) => {
                documents.counts.row(row).iter().map(|&(_, count)| f64::from(count)).sum()
            }
            _ => self.number_columns().iter().map(|column| column.values[row].max(0.0)).sum(),
        }
    }

    /// Whether the cell of a row in one of the columns is missing. A document never is.
    pub fn is_missing(&self, column: usize, row: usize) -> bool {
        match self {
            Self::Numbers(columns) => columns[column].values[row].is_nan(),
            Self::Categories(columns) => columns[column].codes[row] == UNKNOWN,
            Self::Documents(_) => false,
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Numbers(columns) => columns.first().map_or(0, |column| column.values.len()),
            Self::Categories(columns) => columns.first().map_or(0, |column| column.codes.len()),
            Self::Documents(documents) => documents.counts.rows(),
        }
    }

    /// Whether both are the same cells in memory.
    pub fn shares_cells(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Numbers(left), Self::Numbers(right)) => left
                .iter()
                .map(|column| Arc::as_ptr(&column.values))
                .eq(right.iter().map(|column| Arc::as_ptr(&column.values))),
            (Self::Categories(left), Self::Categories(right)) => left
                .iter()
                .map(|column| Arc::as_ptr(&column.codes))
                .eq(right.iter().map(|column| Arc::as_ptr(&column.codes))),
            (Self::Documents(left), Self::Documents(right)) => Arc::ptr_eq(&left.counts, &right.counts),
            _ => false,
        }
    }

    pub fn schema(&self) -> Schema {
        match self {
            Self::Numbers(columns) => {
                Schema::Numbers { columns: columns.iter().map(|column| column.name.clone()).collect() }
            }
            Self::Categories(columns) => Schema::Categories {
                columns: columns.iter().map(|column| column.name.clone()).collect(),
                levels: columns.iter().map(|column| column.levels.clone()).collect(),
            },
            Self::Documents(documents) => {
                Schema::Documents { column: documents.name.clone(), vocabulary: documents.vocabulary.clone() }
            }
        }
    }
}

impl Schema {
    /// The names of the table's columns that the features come from.
    pub fn columns(&self) -> &[String] {
        match self {
            Self::Numbers { columns } | Self::Categories { columns, .. } => columns,
            Self::Documents { column, .. } => std::slice::from_ref(column),
        }
    }

    /// How many numbers a component's mean has: one per column, per level of each column, or per word.
    pub fn count_entries(&self) -> usize {
        match self {
            Self::Numbers { columns } => columns.len(),
            Self::Categories { levels, .. } => levels.iter().map(Vec::len).sum(),
            Self::Documents { vocabulary, .. } => vocabulary.len(),
        }
    }

    /// The entries that belong together: the levels of each category, or else all of them.
    pub fn list_entry_ranges(&self) -> Vec<Range<usize>> {
        let Self::Categories { levels, .. } = self else {
            return std::iter::once(0..self.count_entries()).collect();
        };
        let get_next_range =
            |end: &mut usize, levels: &Vec<String>| Some(std::mem::replace(end, *end + levels.len())..*end);
        levels.iter().scan(0, get_next_range).collect()
    }

    /// The column and the level that an entry stands for, if these are categories.
    pub fn get_level(&self, entry: usize) -> Option<(&str, &str)> {
        let Self::Categories { columns, levels } = self else { return None };
        columns
            .iter()
            .zip(levels)
            .flat_map(|(column, levels)| levels.iter().map(move |level| (&**column, &**level)))
            .nth(entry)
    }

    /// What an entry stands for: a column, `column=level` or a word.
    pub fn get_entry_name(&self, entry: usize) -> String {
        match (self, self.get_level(entry)) {
            (_, Some((column, level))) => format!("{column}={level}"),
            (Self::Documents { vocabulary, .. }, _) => vocabulary[entry].clone(),
            _ => self.columns()[entry].clone(),
        }
    }

    /// The features whose non-zero entries are `counts`.
    pub fn decode_counts(&self, counts: SparseRows) -> Features {
        let rows = 0..counts.rows();
        match self {
            Self::Numbers { columns } => {
                let mut values = vec![vec![0.0; counts.rows()]; columns.len()];
                for row in rows {
                    counts
                        .row(row)
                        .iter()
                        .for_each(|&(column, count)| values[column as usize][row] = count.into());
                }
                Features::from_numbers(columns, values)
            }
            Self::Categories { columns, levels } => {
                let decode_column = |(index, range): (usize, Range<usize>)| CategoryColumn {
                    name: columns[index].clone(),
                    levels: levels[index].clone(),
                    codes: Arc::new(
                        rows.clone().map(|row| counts.row(row)[index].0 - range.start as u32).collect(),
                    ),
                };
                Features::Categories(
                    self.list_entry_ranges().into_iter().enumerate().map(decode_column).collect(),
                )
            }
            Self::Documents { column, vocabulary } => Features::Documents(Documents {
                name: column.clone(),
                vocabulary: vocabulary.clone(),
                counts: Arc::new(counts),
            }),
        }
    }
}

/// Features with what is known about each row.
///
/// Row `i` is row `i` of the table. A row with no observed feature, or with a weight of zero, keeps its
/// place here and takes no part in a fit.
#[derive(Debug, Clone)]
pub struct Dataset {
    /// The features of each group of the model, of which there is at least one.
    pub groups: Vec<Features>,
    /// A finite count of at least zero for each row.
    pub weights: Option<Numbers>,
    /// Whether each weight belongs to one sampled row, instead of counting equal rows.
    pub has_sampling_weights: bool,
    /// Known classes, which the fit uses.
    pub labels: Option<CategoryColumn>,
    /// Classes to compare the fit with, which it never sees.
    pub truth: Option<CategoryColumn>,
    /// What was left out, and why.
    pub notes: Vec<Note>,
    /// How the cells of the features were interpreted.
    pub reading: ReadingRecord,
    /// How many of `groups`, at the end, are no groups of the model: the terms of any covariates, then any subjects.
    pub(crate) context_count: usize,
    /// For each row, whether it takes no part because it lacks a predictor, a covariate or the response.
    pub(crate) is_omitted: Option<Arc<Vec<bool>>>,
}

impl Dataset {
    pub fn new(groups: Vec<Features>) -> Self {
        Self {
            groups,
            weights: None,
            has_sampling_weights: false,
            labels: None,
            truth: None,
            notes: Vec::new(),
            reading: ReadingRecord::default(),
            context_count: 0,
            is_omitted: None,
        }
    }

    pub fn rows(&self) -> usize {
        self.groups[0].rows()
    }

    /// The names of the table's columns that the groups come from.
    pub fn list_columns(&self) -> Vec<String> {
        self.groups.iter().flat_map(|features| features.schema().columns().to_vec()).collect()
    }

    pub fn get_weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// Whether a row has at least one value, level or known word.
    pub fn observes(&self, row: usize) -> bool {
        let groups = &self.groups[..self.groups.len() - self.context_count];
        self.is_omitted.as_ref().is_none_or(|is_omitted| !is_omitted[row])
            && groups.iter().any(|features| features.observes(row))
    }

    /// Whether a row takes part in the fit.
    pub fn is_fitted(&self, row: usize) -> bool {
        self.get_weight(row) > 0.0 && self.observes(row)
    }
}
