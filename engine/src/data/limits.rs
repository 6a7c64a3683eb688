//! How much is too much. Each limit lies well above real data; past it, input is refused at once.

use std::sync::LazyLock;

use super::memory::find_available_memory;
use crate::error::{InputError, Result};
use crate::text::format_integer;

pub const COLUMNS: usize = 100_000;
/// Bytes in one line, or in one document.
pub const LINE: usize = 16 << 20;
pub const PIXELS: usize = 100_000_000;
/// Distinct values in a column of categories or classes.
pub const LEVELS: usize = 1_000;
const DECOMPRESSED: u64 = 16 << 30;
/// Real tables shrink by less than this; it applies once the contents pass [`FREELY_DECOMPRESSED`].
const COMPRESSION_RATIO: u64 = 500;
const FREELY_DECOMPRESSED: u64 = 128 << 20;

pub fn check_columns(count: usize) -> Result<()> {
    if count <= COLUMNS {
        return Ok(());
    }
    Err(InputError::limit_exceeded(
        format!("a table of {} columns", format_integer(count)),
        COLUMNS,
        "columns",
    )
    .with_remedy("if each row is a variable, transpose the table"))
}

pub fn check_decompressed(compressed: u64, decompressed: u64) -> Result<()> {
    let allowed = compressed.saturating_mul(COMPRESSION_RATIO).clamp(FREELY_DECOMPRESSED, DECOMPRESSED);
    if decompressed <= allowed {
        return Ok(());
    }
    Err(InputError::limit_exceeded("its decompressed size", (allowed >> 20) as usize, "MB")
        .with_remedy("unpack it yourself if that is right"))
}

/// Refuses a table of `bytes` that this machine could not hold.
pub fn check_memory(bytes: u64) -> Result<()> {
    static MEMORY: LazyLock<u64> = LazyLock::new(|| find_available_memory("/".as_ref()).unwrap_or(1 << 40));
    if bytes <= *MEMORY {
        return Ok(());
    }
    let subject = format!("a table of about {:.1} GB", bytes as f64 / 1e9);
    Err(InputError::limit_exceeded(subject, (*MEMORY >> 20) as usize, "MB of free memory")
        .with_remedy("fit a sample of its rows, then run predict on all"))
}
