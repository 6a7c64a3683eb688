//! A stream of text cut into chunks of whole records, so that each can be parsed on its own.

use std::io::Read;

use super::split::{Delimiter, whole_records};
use crate::data::cell::has_comment_marker;
use crate::data::limits;
use crate::data::read::input::{Stream, read_failure};
use crate::data::read::lines::{
    check_line_lengths, count_lines, find_line_start, line_ends, line_length_error,
};
use crate::error::Result;

/// Small enough for a chunk and its numbers to stay in cache.
const CHUNK: usize = 256 << 10;

/// A file's last chunk has at least this many bytes, so that its closing rows are seen together.
const MIN_LAST_CHUNK: usize = 16 << 10;
/// Room for a line of the greatest length, with another before it.
const MAX_PENDING: usize = 2 * limits::LINE + 2 * MIN_LAST_CHUNK;

pub struct Chunk {
    pub bytes: Vec<u8>,
    pub first_line: usize,
    pub is_last: bool,
}

pub struct Chunks {
    stream: Stream,
    /// Read, but not yet handed out.
    pending: Vec<u8>,
    /// The line that `pending` starts on.
    line: usize,
    ended: bool,
    size: usize,
    /// Whether to hand out what has arrived rather than wait for a full chunk.
    live: bool,
}

impl Chunks {
    pub fn new(stream: Stream, live: bool) -> Self {
        Self { stream, pending: Vec::new(), line: 1, ended: false, size: CHUNK, live }
    }

    /// Each chunk has a cost per column, which a wide table has to spread over enough rows.
    pub fn widen_for(&mut self, columns: usize) {
        self.size = (512 * columns).clamp(CHUNK, 16 * CHUNK);
    }

    /// The first whole lines of what remains, enough to tell its form by, and the line that they start on.
    pub fn head(&mut self) -> Result<(&[u8], usize)> {
        while !self.ended && !self.has_head() && self.pending.len() <= MAX_PENDING {
            self.read_more()?;
        }
        check_line_lengths(&self.pending, self.line)?;
        let end = if self.ended { Some(self.pending.len()) } else { line_ends(&self.pending).last() };
        Ok((&self.pending[..end.ok_or_else(|| line_length_error(self.line))?], self.line))
    }

    fn has_head(&self) -> bool {
        if !self.live {
            return count_lines(&self.pending) >= 40;
        }
        // A followed source may be slow, so a header and two rows have to do.
        let text = String::from_utf8_lossy(&self.pending[..line_ends(&self.pending).last().unwrap_or(0)]);
        let is_content = |line: &&str| !(line.is_empty() || has_comment_marker(line) && line.contains(' '));
        text.split(['\n', '\r']).filter(is_content).nth(2).is_some()
    }

    /// Drops everything before `line`.
    pub fn skip_to(&mut self, line: usize) -> Result<()> {
        while self.line < line && !(self.ended && self.pending.is_empty()) {
            let line_count = line - self.line;
            let length = find_line_start(self.head()?.0, line_count);
            self.take(length);
        }
        Ok(())
    }

    /// When following, a quote that is still open does not hold back the lines after it if `are_rows` says so.
    pub fn next(&mut self, delimiter: Delimiter, are_rows: impl Fn(&str) -> bool) -> Result<Option<Chunk>> {
        loop {
            check_line_lengths(&self.pending, self.line)?;
            if self.ended {
                return Ok((!self.pending.is_empty()).then(|| self.take(self.pending.len())));
            }
            let end = self.pending.len().saturating_sub(if self.live { 0 } else { MIN_LAST_CHUNK });
            match whole_records(&self.pending[..end], delimiter) {
                0 if self.pending.len() > MAX_PENDING => return Err(line_length_error(self.line)),
                0 if self.live && are_rows(&String::from_utf8_lossy(&self.pending)) => {
                    return Ok(Some(self.take(find_line_start(&self.pending, 1))));
                }
                0 => self.read_more()?,
                length => return Ok(Some(self.take(length))),
            }
        }
    }

    fn take(&mut self, length: usize) -> Chunk {
        let rest = self.pending.split_off(length);
        let bytes = std::mem::replace(&mut self.pending, rest);
        let first_line = self.line;
        self.line += count_lines(&bytes);
        Chunk { bytes, first_line, is_last: self.ended }
    }

    fn read_more(&mut self) -> Result<()> {
        // Doubling keeps the rescans of a very long record linear.
        let (mut filled, requested) = (self.pending.len(), self.pending.len().max(self.size));
        self.pending.resize(filled + requested, 0);
        while filled < self.pending.len() {
            let count = self.stream.read(&mut self.pending[filled..]).map_err(read_failure)?;
            filled += count;
            self.ended = count == 0;
            if self.ended || self.live {
                break;
            }
        }
        self.pending.truncate(filled);
        Ok(())
    }
}
