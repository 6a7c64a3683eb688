//! A source a batch at a time: to copy a file of any size, or to follow one that grows.

use super::reader::{Purpose, Reader, attribute_error, describe_table, empty_table_error};
use crate::data::source::{ReadOptions, Source};
use crate::data::table::Table;
use crate::error::{Error, InputError, Result};
use crate::note::Note;
use crate::watch::Watch;

/// A source as a series of tables with the same columns. Delimited text takes constant memory, and Parquet
/// that of a row group.
pub struct Batches {
    source: Source,
    options: ReadOptions,
    reader: Reader,
    purpose: Purpose,
    has_had_rows: bool,
    has_failed: bool,
}

impl Batches {
    /// Batches whose cells are the file's own text, for copying to an output.
    pub fn verbatim(source: &Source, options: &ReadOptions, watch: &Watch) -> Result<Self> {
        Self::open(source, options, Purpose::Copy, watch)
    }

    /// The rows of a growing file or a pipe as they arrive, to be joined with [`Table::append`]. Each call
    /// blocks. The series goes on after an [`InputError::InvalidLine`]. A file's ends when `watch` is
    /// cancelled, with [`Error::Interrupted`], or with [`InputError::Replaced`]; [`super::Follower`] then reopens it.
    pub fn follow(source: &Source, options: &ReadOptions, watch: &Watch) -> Result<Self> {
        Self::open(source, options, Purpose::Follow, watch)
    }

    fn open(source: &Source, options: &ReadOptions, purpose: Purpose, watch: &Watch) -> Result<Self> {
        let reader =
            Reader::open(source, options, purpose, watch).map_err(|error| attribute_error(source, error))?;
        let (source, options) = (source.clone(), options.clone());
        Ok(Self { source, options, reader, purpose, has_had_rows: false, has_failed: false })
    }

    /// What reading has left out or assumed so far.
    pub fn notes(&self) -> Vec<Note> {
        self.reader.list_notes()
    }
}

impl Iterator for Batches {
    type Item = Result<Table>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_failed {
            return None;
        }
        let batch = match self.reader.read_batch().map(|batch| batch.filter(|table| table.rows() > 0)) {
            Ok(None) if !self.has_had_rows => Err(empty_table_error()),
            outcome => outcome.transpose()?,
        };
        self.has_had_rows |= batch.is_ok();
        self.has_failed = batch.as_ref().is_err_and(|error| {
            let is_bad_row =
                matches!(error, Error::Input(error) if matches!(error.root_cause(), InputError::InvalidLine { .. }));
            !(is_bad_row && self.purpose == Purpose::Follow)
        });
        let batch = batch.map_err(|error| attribute_error(&self.source, error));
        Some(batch.map(|table| describe_table(table, &self.source, &self.options)))
    }
}
