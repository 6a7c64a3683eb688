//! The choice of a format's reader for a source, and the one interface to them all.

use std::path::Path;

use super::delimited::DelimitedReader;
use super::input::{self, Format, Input, read_all};
#[cfg(feature = "parquet")]
use super::parquet::ParquetReader;
use super::rows::CellMode;
use super::{directory, json, postprocess};
use crate::data::source::{ReadOptions, Source};
use crate::data::table::Table;
use crate::error::{Error, InputError, Result};
use crate::note::Note;
use crate::watch::Watch;

/// A batch of Parquet ends with the row group that brings it to this many rows.
const MIN_PARQUET_BATCH_ROWS: u64 = 50_000;

/// What the rows are read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Fit,
    /// Copying to an output, for which cells stay as the file has them.
    Copy,
    FitAndCopy,
    /// Fitting and copying, as the rows arrive.
    Follow,
}

impl Purpose {
    fn get_cell_mode(self) -> CellMode {
        match self {
            Self::Fit => CellMode::Values,
            Self::Copy => CellMode::Verbatim,
            Self::FitAndCopy | Self::Follow => CellMode::Exact,
        }
    }
}

pub enum Reader {
    Delimited {
        reader: Box<DelimitedReader>,
        size: Option<u64>,
    },
    /// JSON Lines that are being followed.
    JsonFeed(Box<json::Feed>),
    #[cfg(feature = "parquet")]
    Parquet(Box<ParquetReader>),
    /// A format that is read at once. The table is taken when it is handed out.
    Whole {
        table: Option<Box<Table>>,
        notes: Vec<Note>,
    },
}

impl Reader {
    pub fn open(source: &Source, options: &ReadOptions, purpose: Purpose, watch: &Watch) -> Result<Self> {
        watch.report(format!("reading {}", source.name()));
        if let Source::Path(path) = source
            && path.is_dir()
        {
            return Self::open_directory(path, options, watch);
        }
        let (mode, is_live) = (purpose.get_cell_mode(), purpose == Purpose::Follow);
        let Input { stream, format, size } = Input::open(source, is_live, watch)?;
        let table = match (format, source) {
            (Format::Text, _) => {
                let (start, stream) = input::peek(input::decoded(stream, options)?)?;
                if !json::is_json(&start) {
                    let reader = DelimitedReader::open(stream, options, mode, is_live)?.into();
                    return Ok(Self::Delimited { reader, size });
                }
                if is_live {
                    return Ok(Self::JsonFeed(json::Feed::open(stream, &start)?.into()));
                }
                json::read(&read_all(stream, size)?, mode, watch)
            }
            #[cfg(feature = "parquet")]
            (Format::Parquet, Source::Path(path)) if size.is_some() => {
                return Ok(Self::Parquet(ParquetReader::open_file(path, watch)?.into()));
            }
            #[cfg(feature = "parquet")]
            (Format::Parquet, _) => {
                return Ok(Self::Parquet(ParquetReader::from_bytes(read_all(stream, size)?, watch)?.into()));
            }
            #[cfg(feature = "xlsx")]
            (Format::Workbook, _) => {
                super::panic_guard::catch_decoder_panic(super::sheet::FORMAT_NAME, || {
                    super::sheet::read(&read_all(stream, size)?, options, watch)
                })
            }
            #[cfg(feature = "npy")]
            (Format::Npy, _) => super::npy::read(stream),
            #[cfg(feature = "images")]
            (Format::Picture, _) => super::image::read(&read_all(stream, size)?),
            #[allow(unreachable_patterns, reason = "it is reached when a format's feature is disabled")]
            _ => Err(format.create_disabled_error()),
        }?;
        Ok(Self::from_table(if is_live { postprocess::postprocess_table(table, true) } else { table }))
    }

    fn open_directory(root: &Path, options: &ReadOptions, watch: &Watch) -> Result<Self> {
        let files = directory::list_files(root, watch)?;
        directory::refuse_versioned_table(root, &files)?;
        #[cfg(feature = "parquet")]
        if let Some(reader) = ParquetReader::open_dataset(root, &files, watch)? {
            return Ok(Self::Parquet(reader.into()));
        }
        #[cfg(not(feature = "parquet"))]
        if files.iter().any(|file| file.extension().is_some_and(|extension| extension == "parquet")) {
            return Err(Format::Parquet.create_disabled_error());
        }
        directory::read_documents(root, &files, options, watch).map(Self::from_table)
    }

    fn from_table(table: Table) -> Self {
        Self::Whole { notes: table.notes.clone(), table: Some(table.into()) }
    }

    /// The next rows, or nothing at the end.
    pub fn read_batch(&mut self) -> Result<Option<Table>> {
        match self {
            Self::Delimited { reader, .. } => reader.read_batch(),
            Self::JsonFeed(feed) => feed.read_batch(),
            #[cfg(feature = "parquet")]
            Self::Parquet(reader) => reader.read_batch(MIN_PARQUET_BATCH_ROWS),
            Self::Whole { table, .. } => Ok(table.take().map(|table| *table)),
        }
    }

    /// All the rows, of which there must be one.
    pub fn read_all(self, watch: &Watch) -> Result<Table> {
        let table = match self {
            Self::Delimited { reader, size } => Some(reader.read_all(size, watch)?),
            #[cfg(feature = "parquet")]
            Self::Parquet(mut reader) => reader.read_batch(u64::MAX)?,
            mut other => other.read_batch()?,
        };
        table.filter(|table| table.rows() > 0).ok_or_else(empty_table_error)
    }

    /// What has been assumed or left out so far.
    pub fn list_notes(&self) -> Vec<Note> {
        match self {
            Self::Delimited { reader, .. } => reader.list_notes(),
            Self::Whole { notes, .. } => notes.clone(),
            _ => Vec::new(),
        }
    }
}

/// The table with its source's name and defaults, and the missing-value codes that it was read with.
pub fn describe_table(table: Table, source: &Source, options: &ReadOptions) -> Table {
    let sample = if let Source::Sample(sample) = source { Some(*sample) } else { None };
    Table { name: source.name(), sample, na: options.na.clone(), ..table }
}

/// Readers speak of "it"; this says which file that is.
pub fn attribute_error(source: &Source, error: Error) -> Error {
    error.in_file(if *source == Source::Stdin { source.name() } else { source.argument() })
}

pub fn empty_table_error() -> Error {
    InputError::unusable_data("it is empty, or has only a header").with_remedy("a table needs rows")
}
