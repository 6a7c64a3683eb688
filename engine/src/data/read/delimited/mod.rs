//! Delimited text, streamed: its form is told from the first lines, then chunks are parsed in parallel.

mod chunks;
mod detect;
mod dialect;
mod digits;
mod parse;
mod split;

use std::collections::VecDeque;

use self::chunks::{Chunk, Chunks};
use self::parse::{ChunkParser, ParsedChunk, holds_rows};
use super::input::Stream;
use super::rows::{CellMode, LineStatistics};
use super::summary::remove_summary_rows;
use crate::data::column::Column;
use crate::data::limits;
use crate::data::source::ReadOptions;
use crate::data::table::Table;
use crate::error::Result;
use crate::note::Note;
use crate::numeric::map_parallel;
use crate::text::format_count;
use crate::watch::Watch;

/// Chunks parsed side by side.
const CHUNKS_PER_ROUND: usize = 16;

/// Room is made for this many times the rows that the first round predicts. What stays untouched takes no memory.
const ROW_ESTIMATE_MARGIN: f64 = 1.25;

pub struct DelimitedReader {
    chunks: Chunks,
    parser: ChunkParser,
    /// Whether rows are handed on as they come, and reading goes on after a bad line.
    is_live: bool,
    /// The next round, read while the last was parsed.
    next_round: Vec<Chunk>,
    /// Live rows and errors that have not been handed out.
    live_queue: VecDeque<ParsedChunk>,
    bytes_parsed: usize,
    has_parsed_last_chunk: bool,
    statistics: LineStatistics,
    summary_note: Option<Note>,
}

impl DelimitedReader {
    pub fn open(stream: Stream, options: &ReadOptions, mode: CellMode, is_live: bool) -> Result<Self> {
        let mut chunks = Chunks::new(stream, is_live);
        let (delimiter, layout) = detect::detect_format(&mut chunks, options)?;
        Ok(Self {
            chunks,
            parser: ChunkParser { delimiter, layout, mode },
            is_live,
            next_round: Vec::new(),
            live_queue: VecDeque::new(),
            bytes_parsed: 0,
            has_parsed_last_chunk: false,
            statistics: LineStatistics::default(),
            summary_note: None,
        })
    }

    /// The next rows, or nothing at the end.
    pub fn read_batch(&mut self) -> Result<Option<Table>> {
        let mut batch = Table::default();
        while batch.rows() == 0 {
            let parts = if self.is_live {
                self.parse_live_chunk()?.into_iter().collect()
            } else {
                self.parse_round(|| ())?
            };
            if parts.is_empty() {
                return Ok(None);
            }
            parts.into_iter().for_each(|part| batch.append(&part));
        }
        if self.has_parsed_last_chunk {
            self.summary_note = remove_summary_rows(&mut batch, &self.statistics.totals);
        }
        Ok(Some(batch))
    }

    /// Joins the rounds, each while the next is parsed. `size` is the length of the text, if known.
    pub fn read_all(mut self, size: Option<u64>, watch: &Watch) -> Result<Table> {
        let (mut table, mut parts) = (Table::default(), Vec::new());
        loop {
            let used_bytes: usize =
                table.columns.iter().chain(parts.iter().flat_map(Table::columns)).map(Column::bytes).sum();
            let growth = size
                .filter(|_| self.bytes_parsed > 0)
                .map_or(1.5, |size| size as f64 / self.bytes_parsed as f64);
            limits::check_memory((used_bytes as f64 * growth) as u64)?;
            if table.columns.is_empty() && !parts.is_empty() {
                let row_count: usize = parts.iter().map(Table::rows).sum();
                table = parts.remove(0);
                table.reserve((ROW_ESTIMATE_MARGIN * growth * row_count as f64) as usize);
            }
            parts = self.parse_round(|| parts.into_iter().for_each(|part| table.append(&part)))?;
            if parts.is_empty() {
                break;
            }
            let percentage = size.map_or(String::new(), |size| {
                format!(" ({}%)", (100 * self.bytes_parsed as u64 / size.max(1)).min(100))
            });
            watch.report(format!("reading: {}{percentage}", format_count(table.rows(), "row")));
        }
        self.summary_note = remove_summary_rows(&mut table, &[]);
        Ok(Table { notes: self.list_notes(), ..table })
    }

    /// What has been assumed or left out so far.
    pub fn list_notes(&self) -> Vec<Note> {
        self.parser
            .layout
            .notes
            .iter()
            .cloned()
            .chain(self.statistics.list_notes())
            .chain(self.summary_note.clone())
            .collect()
    }

    /// A table for each of the next chunks; none at the end. `meanwhile` runs beside the parsing.
    fn parse_round(&mut self, meanwhile: impl FnOnce() + Send) -> Result<Vec<Table>> {
        let Self { chunks, parser, .. } = self;
        let mut read_round = || -> Result<Vec<Chunk>> {
            std::iter::from_fn(|| chunks.next(parser.delimiter, |_| false).transpose())
                .take(CHUNKS_PER_ROUND)
                .collect()
        };
        let round =
            if self.next_round.is_empty() { read_round()? } else { std::mem::take(&mut self.next_round) };
        let (next_round, parsed) = rayon::join(
            || {
                meanwhile();
                read_round()
            },
            || map_parallel(round.iter(), |chunk| parser.parse(&chunk.bytes, chunk.first_line)),
        );
        let tables =
            parsed.into_iter().map(|outcome| self.record_statistics(outcome)).collect::<Result<_>>()?;
        self.next_round = next_round?;
        self.bytes_parsed += round.iter().map(|chunk| chunk.bytes.len()).sum::<usize>();
        self.has_parsed_last_chunk = round.last().is_some_and(|chunk| chunk.is_last);
        Ok(tables)
    }

    fn parse_live_chunk(&mut self) -> Result<Option<Table>> {
        if self.live_queue.is_empty() {
            let (delimiter, numeric) = (self.parser.delimiter, self.parser.layout.list_numeric());
            let chunk = self.chunks.next(delimiter, |text| holds_rows(text, delimiter, &numeric))?;
            self.live_queue.extend(
                chunk
                    .iter()
                    .flat_map(|chunk| self.parser.parse_around_errors(&chunk.bytes, chunk.first_line)),
            );
        }
        self.live_queue.pop_front().map(|outcome| self.record_statistics(outcome)).transpose()
    }

    fn record_statistics(&mut self, outcome: ParsedChunk) -> Result<Table> {
        let (table, statistics) = outcome?;
        self.statistics.merge(statistics);
        Ok(table)
    }
}
