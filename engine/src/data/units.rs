//! Sampling units: the rows that belong together, as a subject's or a sequence's do.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::dataset::{NumberColumn, UNKNOWN};
use super::select::distinct;
use super::table::Table;
use crate::error::{InputError, Result};
use crate::note::Note;
use crate::text::{format_count, quote_text};

/// 2⁵³.
const MAX_EXACT_INTEGER: f64 = 9_007_199_254_740_992.0;

/// The column whose equal values make rows one unit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub column: String,
    /// The mean number of rows of a fitted subject, which drawn subjects get.
    pub mean_rows: f64,
}

/// What is independent under a model, and so what is resampled. By default each row is.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SamplingUnit {
    pub subject: Option<Subject>,
    /// Whether the components of a unit's rows form a Markov chain, instead of being the same.
    pub is_markov: bool,
}

impl SamplingUnit {
    pub fn is_row(&self) -> bool {
        self.subject.is_none() && !self.is_markov
    }
}

/// A division of `0..len` into consecutive, non-empty ranges.
#[derive(Debug, Clone, PartialEq)]
pub struct Units {
    /// Where each starts, and last where all end.
    bounds: Vec<u32>,
}

impl Units {
    /// A unit for each run of equal keys.
    pub fn from_keys<Key: PartialEq>(keys: impl IntoIterator<Item = Key>) -> Self {
        let (mut bounds, mut previous, mut len) = (Vec::new(), None, 0);
        for key in keys.into_iter().map(Some) {
            bounds.extend((key != previous).then_some(len));
            (previous, len) = (key, len + 1);
        }
        bounds.push(len);
        Self { bounds }
    }

    /// Sorts `rows` by subject, each in its own order, and returns the subjects' ranges. With no subjects, all are one unit.
    pub fn group_rows(rows: &mut [u32], subjects: Option<&NumberColumn>) -> Self {
        let get_subject = |&row: &u32| subjects.map_or(0, |column| column.values[row as usize] as u32);
        rows.sort_by_key(get_subject);
        Self::from_keys(rows.iter().map(get_subject))
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn get_range(&self, unit: usize) -> Range<usize> {
        self.bounds[unit] as usize..self.bounds[unit + 1] as usize
    }

    pub fn list_ranges(&self) -> impl Iterator<Item = Range<usize>> + Clone {
        (0..self.len()).map(|unit| self.get_range(unit))
    }

    pub fn find_unit(&self, index: usize) -> usize {
        self.bounds.partition_point(|&bound| bound as usize <= index) - 1
    }

    /// The first index of each unit that starts within `indices`.
    pub fn list_starts(&self, indices: Range<usize>) -> impl Iterator<Item = usize> {
        let [first, end] = [indices.start, indices.end]
            .map(|index| self.bounds.partition_point(|&bound| (bound as usize) < index));
        self.bounds[first..end].iter().map(|&bound| bound as usize)
    }

    /// The units cut into nearly equal blocks of at most `max_len`.
    pub fn cut(&self, max_len: usize) -> Self {
        let cut_range = |range: Range<usize>| {
            let count = range.len().div_ceil(max_len);
            (0..count).map(move |block| (range.start + block * range.len() / count) as u32)
        };
        Self { bounds: self.list_ranges().flat_map(cut_range).chain(self.bounds.last().copied()).collect() }
    }
}

impl Table {
    /// A number for each row's subject, in order of appearance. A row with no subject is one of its own, with a note.
    pub(crate) fn read_subjects(&self, name: &str, notes: &mut Vec<Note>) -> Result<NumberColumn> {
        let column = self.named(name).ok_or_else(|| InputError::MissingColumn {
            table: self.name.clone(),
            column: name.to_owned(),
            choices: self.list_column_names(),
        })?;
        // As numbers, 1.1 and 1.10 are equal, and so are long identifiers that differ in their last digits.
        let is_inexact = |value: &f64| value.fract().abs() > 0.0 || value.abs() >= MAX_EXACT_INTEGER;
        if let Some(row) = column.numbers().and_then(|values| values.iter().position(is_inexact)) {
            let reason = format!(
                "has a fraction or a number of over 15 digits on {}, so different subjects may read as one",
                self.place(row)
            );
            return Err(
                InputError::invalid_column(name, reason).with_remedy("put a letter before each identifier")
            );
        }
        let (levels, mut codes) = distinct(&column, usize::MAX).unwrap_or_default();
        if let Some(first) = codes.iter().position(|&code| code == UNKNOWN) {
            let count = (levels.len() as u32..)
                .zip(codes.iter_mut().filter(|code| **code == UNKNOWN))
                .map(|(next, code)| *code = next)
                .count();
            let message = format!(
                "Column {} is empty in {} (first on {}), each of which is a subject of its own.",
                quote_text(name),
                format_count(count, "row"),
                self.place(first)
            );
            notes.push(Note::new("missing-subjects", message));
        }
        Ok(NumberColumn::new(name, codes.into_iter().map(f64::from).collect::<Vec<_>>().into()))
    }
}
