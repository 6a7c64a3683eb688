//! A source to a table, whole or in batches, whatever its format.

mod batches;
mod delimited;
mod directory;
mod follow;
mod growing_file;
mod gzip;
mod header;
#[cfg(feature = "images")]
mod image;
mod input;
mod json;
mod layout;
mod lines;
#[cfg(feature = "npy")]
mod npy;
mod panic_guard;
#[cfg(feature = "parquet")]
mod parquet;
mod postprocess;
mod reader;
mod record;
mod rows;
#[cfg(feature = "xlsx")]
mod sheet;
mod summary;
mod time;

pub use self::batches::Batches;
pub use self::follow::{FollowEvent, Follower};
pub use self::panic_guard::is_panic_guarded;
use self::reader::{Purpose, Reader, attribute_error, describe_table};
use super::source::{ReadOptions, Source};
use super::table::Table;
use crate::error::Result;
use crate::watch::Watch;

impl Table {
    /// Reads a whole table. The format is told from the contents, not from the file's name.
    pub fn read(source: &Source, options: &ReadOptions, watch: &Watch) -> Result<Self> {
        Self::read_for(Purpose::Fit, source, options, watch)
    }

    /// As [`Self::read`], and keeps the spelling of each number for [`crate::Column::source_cell`].
    pub fn read_exact(source: &Source, options: &ReadOptions, watch: &Watch) -> Result<Self> {
        Self::read_for(Purpose::FitAndCopy, source, options, watch)
    }

    fn read_for(purpose: Purpose, source: &Source, options: &ReadOptions, watch: &Watch) -> Result<Self> {
        let table = Reader::open(source, options, purpose, watch).and_then(|reader| reader.read_all(watch));
        let table = table.map_err(|error| attribute_error(source, error))?;
        Ok(describe_table(postprocess::postprocess_table(table, purpose != Purpose::Fit), source, options))
    }
}
