//! Parquet: one file, or a directory of them that is partitioned as Hive, Spark and pandas do.

mod columns;
mod logical;
mod pandas;

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use percent_encoding::percent_decode_str;

use self::columns::{FORMAT_NAME, convert_error, read_columns};
use super::input::{is_parquet, read_failure};
use super::panic_guard::catch_decoder_panic;
use crate::data::cell::Cell;
use crate::data::column::Column;
use crate::data::limits;
use crate::data::storage::Cells;
use crate::data::table::Table;
use crate::error::{InputError, Result};
use crate::text::format_list;
use crate::watch::Watch;

/// The directory name's value for a null partition key.
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// Reads some row groups at a time.
#[derive(Default)]
pub struct ParquetReader {
    current: Option<Part>,
    root: PathBuf,
    /// Relative to `root`.
    unopened_files: VecDeque<PathBuf>,
    /// The columns of the first file, which the others must have too.
    column_names: Option<Vec<String>>,
    rows_read: usize,
    watch: Watch,
}

/// One open file.
struct Part {
    file: Box<dyn FileReader>,
    unread_groups: Range<usize>,
    /// Relative to the directory; empty for a lone file.
    path: PathBuf,
}

impl ParquetReader {
    pub fn open_file(path: &Path, watch: &Watch) -> Result<Self> {
        Self::from_chunk_reader(File::open(path).map_err(read_failure)?, watch)
    }

    pub fn from_bytes(bytes: Vec<u8>, watch: &Watch) -> Result<Self> {
        Self::from_chunk_reader(Bytes::from(bytes), watch)
    }

    fn from_chunk_reader(file: impl ChunkReader + 'static, watch: &Watch) -> Result<Self> {
        Ok(Self { current: Some(Part::open(file, PathBuf::new())?), watch: watch.clone(), ..Self::default() })
    }

    /// A reader of `files` below `root`, if all are Parquet but markers such as `_SUCCESS`.
    pub fn open_dataset(root: &Path, files: &[PathBuf], watch: &Watch) -> Result<Option<Self>> {
        let is_marker = |name: &std::ffi::OsStr| {
            name.to_string_lossy().starts_with('_') && !name.to_string_lossy().contains('=')
        };
        let unopened_files: VecDeque<PathBuf> =
            files.iter().filter(|file| !file.iter().any(is_marker)).cloned().collect();
        for file in &unopened_files {
            let mut start = Vec::new();
            let outcome = File::open(root.join(file)).and_then(|file| file.take(8).read_to_end(&mut start));
            outcome.map_err(|error| read_failure(error).in_file(file.to_string_lossy()))?;
            if !is_parquet(&start) {
                return Ok(None);
            }
        }
        let reader = Self { root: root.to_owned(), unopened_files, watch: watch.clone(), ..Self::default() };
        Ok(Some(reader).filter(|reader| !reader.unopened_files.is_empty()))
    }

    /// The fewest next groups that hold `min_rows`, or all that are left; nothing at the end.
    pub fn read_batch(&mut self, min_rows: u64) -> Result<Option<Table>> {
        let mut batch = Table::default();
        while (batch.rows() as u64) < min_rows
            && let Some(mut part) = self.take_part()?
        {
            let path = part.path.to_string_lossy().into_owned();
            let table = part.read_groups(min_rows, &self.watch).and_then(|table| self.check_columns(table));
            match table.map_err(|error| if path.is_empty() { error } else { error.in_file(path) })? {
                Some(table) => batch.append(&table),
                None => continue,
            }
            limits::check_memory(batch.columns.iter().map(Column::bytes).sum::<usize>() as u64)?;
            self.current = Some(part);
        }
        batch.rows_before = self.rows_read;
        self.rows_read += batch.rows();
        Ok(Some(batch).filter(|batch| batch.rows() > 0))
    }

    fn take_part(&mut self) -> Result<Option<Part>> {
        if self.current.is_some() {
            return Ok(self.current.take());
        }
        let Some(path) = self.unopened_files.pop_front() else { return Ok(None) };
        let part = File::open(self.root.join(&path))
            .map_err(read_failure)
            .and_then(|file| Part::open(file, path.clone()));
        part.map(Some).map_err(|error| error.in_file(path.to_string_lossy()))
    }

    /// The table with its columns in the order of the first file's.
    fn check_columns(&mut self, table: Option<Table>) -> Result<Option<Table>> {
        let Some(table) = table else { return Ok(None) };
        let names = self.column_names.get_or_insert_with(|| table.list_column_names());
        let columns: Vec<Column> =
            table.find_positions(&*names).flatten().map(|index| table.columns[index].clone()).collect();
        if columns.len() != names.len() || columns.len() != table.columns.len() {
            let (own, first) = (format_list(table.list_column_names(), 12), format_list(&*names, 12));
            let reason = format!("its columns are {own}, but those of the first file are {first}");
            return Err(
                InputError::unusable_data(reason).with_remedy("give each table a directory of its own")
            );
        }
        Ok(Some(Table::of(columns)))
    }
}

impl Part {
    fn open(file: impl ChunkReader + 'static, path: PathBuf) -> Result<Self> {
        let file =
            catch_decoder_panic(FORMAT_NAME, || SerializedFileReader::new(file).map_err(convert_error))?;
        Ok(Self { unread_groups: 0..file.num_row_groups(), file: Box::new(file), path })
    }

    fn read_groups(&mut self, min_rows: u64, watch: &Watch) -> Result<Option<Table>> {
        let (first_group, mut row_count) = (self.unread_groups.start, 0_u64);
        while row_count < min_rows
            && let Some(group) = self.unread_groups.next()
        {
            row_count =
                row_count.saturating_add(self.file.metadata().row_group(group).num_rows().unsigned_abs());
        }
        if row_count == 0 {
            return Ok(None);
        }
        let groups = first_group..self.unread_groups.start;
        let mut columns =
            catch_decoder_panic(FORMAT_NAME, || read_columns(&*self.file, groups, row_count, watch))?;
        for (key, value) in self.list_partition_keys() {
            if columns.iter().all(|column| column.name != key) {
                let mut cells = Cells::text();
                (0..row_count).for_each(|_| cells.push(&value, Cell::Word));
                let mut column = Column::new(key, cells, None);
                column.metadata.is_row_label = true;
                columns.push(column);
            }
        }
        Ok(Some(Table::of(columns)))
    }

    /// The `key=value` of each directory above the file.
    fn list_partition_keys(&self) -> impl Iterator<Item = (String, String)> {
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let pairs =
            self.path.parent().into_iter().flatten().filter_map(|name| name.to_str()?.split_once('='));
        pairs.map(move |(key, value)| {
            (decode(key), if value == NULL_PARTITION { String::new() } else { decode(value) })
        })
    }
}
