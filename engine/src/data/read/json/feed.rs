//! JSON Lines as they arrive.

use std::io::{BufRead, BufReader, Read};

use super::builder::{TableBuilder, flatten_row};
use super::value::{parse_values, replace_python_constants};
use crate::data::limits;
use crate::data::read::input::{Stream, read_failure};
use crate::data::read::lines::{check_line_lengths, decode_utf8};
use crate::data::read::rows::CellMode;
use crate::data::table::Table;
use crate::error::{Error, InputError, Result};

pub struct Feed {
    stream: BufReader<Stream>,
    builder: TableBuilder,
    line: usize,
    rows_read: usize,
    /// The error in the line after the rows that were last handed out.
    pending_error: Option<Error>,
}

impl Feed {
    /// `start` is the stream's first bytes, by which a document that is not JSON Lines is refused at once.
    pub fn open(stream: Stream, start: &[u8]) -> Result<Self> {
        let first_line =
            start.trim_ascii_start().split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii_end();
        if matches!(first_line, b"[" | b"{" | [b'[', b'{' | b'[', ..]) {
            let error = InputError::unusable_data("it is one JSON document, which cannot be followed");
            return Err(error.with_remedy("give one object on each line"));
        }
        let (stream, builder) =
            (BufReader::with_capacity(256 << 10, stream), TableBuilder::new(CellMode::Exact));
        Ok(Self { stream, builder, line: 0, rows_read: 0, pending_error: None })
    }

    /// Waits for a row, and returns it with those that came along. Reading can go on after a bad line.
    pub fn read_batch(&mut self) -> Result<Option<Table>> {
        let mut bytes = Vec::new();
        while self.pending_error.is_none()
            && (self.builder.count_rows() == 0 || self.stream.buffer().contains(&b'\n'))
        {
            bytes.clear();
            self.line += 1;
            let mut line = self.stream.by_ref().take(limits::LINE as u64 + 2);
            if line.read_until(b'\n', &mut bytes).map_err(read_failure)? == 0 {
                return Ok(None);
            }
            self.pending_error =
                check_line_lengths(&bytes, self.line).and_then(|()| self.push_line(&bytes)).err();
        }
        if self.builder.count_rows() == 0 {
            return self.pending_error.take().map_or(Ok(None), Err);
        }
        let table = Table { rows_before: self.rows_read, ..self.builder.take_table() };
        self.rows_read += table.rows();
        Ok(Some(table))
    }

    fn push_line(&mut self, bytes: &[u8]) -> Result<()> {
        let text = replace_python_constants(decode_utf8(bytes, self.line)?);
        let rows = parse_values(&text)
            .map_err(|_| InputError::invalid_line(self.line, "is not a whole JSON value"))?;
        let mut cells = Vec::new();
        let outcome = rows.into_iter().try_for_each(|row| {
            flatten_row(row, &[], &mut cells).and_then(|()| self.builder.push_row(&cells))
        });
        outcome.map_err(|error| match &error {
            Error::Input(cause) if !matches!(cause.root_cause(), InputError::LimitExceeded { .. }) => {
                InputError::invalid_line(self.line, format!("is not a row: {}", cause.root_cause())).into()
            }
            _ => error,
        })
    }
}
