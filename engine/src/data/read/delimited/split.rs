//! Text to records and cells, by the rules of RFC 4180 and the liberties that real files take with them.

use std::borrow::Cow;

use memchr::{memchr, memrchr2};

use super::digits::leading_number;
use crate::data::read::lines::count_lines;
use crate::data::read::record::Record;

/// What separates cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delimiter {
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
    /// Two spaces or more, so that a cell may hold single ones.
    Gaps,
    /// Each line is one cell.
    Nothing,
}

impl Delimiter {
    /// Whether this byte is padding around a cell.
    #[inline]
    fn pads(self, byte: u8) -> bool {
        byte == b' ' || (byte == b'\t' && self != Self::Byte(b'\t'))
    }

    /// Whether a cell ends where `rest` begins.
    #[inline]
    fn ends_cell(self, rest: &[u8]) -> bool {
        match (self, rest) {
            (_, [] | [b'\n' | b'\r', ..]) => true,
            (Self::Byte(delimiter), [byte, ..]) => *byte == delimiter,
            (Self::Spaces, [b' ' | b'\t', ..]) | (Self::Gaps, [b' ', b' ', ..] | [b'\t', ..]) => true,
            _ => false,
        }
    }

    fn skip_padding(self, bytes: &[u8], from: usize) -> usize {
        from + bytes[from..].iter().take_while(|&&byte| self.pads(byte)).count()
    }
}

/// What follows a quote at the start of a cell.
enum Quote {
    ClosesAt(usize),
    /// Text goes on after its partner, so both are part of the cell.
    Literal,
    Unclosed,
}

fn follow_quote(bytes: &[u8], opening: usize, delimiter: Delimiter) -> Quote {
    let mut from = opening + 1;
    while let Some(offset) = memchr(b'"', &bytes[from..]) {
        let at = from + offset;
        if bytes.get(at + 1) == Some(&b'"') {
            from = at + 2;
        } else if [at + 1, delimiter.skip_padding(bytes, at + 1)]
            .iter()
            .any(|&end| delimiter.ends_cell(&bytes[end..]))
        {
            return Quote::ClosesAt(at);
        } else {
            return Quote::Literal;
        }
    }
    Quote::Unclosed
}

/// The length of the whole records at the start of `bytes`, when more may follow.
pub fn whole_records(bytes: &[u8], delimiter: Delimiter) -> usize {
    // A final CR may be half of a CR LF.
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    let (mut from, mut end) = (0, 0);
    loop {
        let quote = memchr(b'"', &bytes[from..]).map(|offset| from + offset);
        if let Some(offset) = memrchr2(b'\n', b'\r', &bytes[from..quote.unwrap_or(bytes.len())]) {
            end = from + offset + 1;
        }
        let Some(quote) = quote else { return end };
        let before = bytes[..quote].iter().rposition(|&byte| !delimiter.pads(byte));
        let starts_cell = before.is_none_or(|before| {
            delimiter.ends_cell(&bytes[before..quote]) || delimiter.ends_cell(&bytes[before + 1..=quote])
        });
        from = match starts_cell.then(|| follow_quote(bytes, quote, delimiter)) {
            Some(Quote::ClosesAt(closing)) => closing + 1,
            Some(Quote::Unclosed) => return end,
            Some(Quote::Literal) | None => quote + 1,
        };
    }
}

/// A cursor over the records of some text.
#[derive(Clone, Copy)]
pub struct Splitter<'a> {
    text: &'a str,
    delimiter: Delimiter,
    at: usize,
    /// The line that the next record starts on.
    pub line: usize,
}

impl<'a> Splitter<'a> {
    pub fn new(text: &'a str, delimiter: Delimiter, line: usize) -> Self {
        Self { text, delimiter, at: 0, line }
    }

    pub fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    /// Replaces `record` with the next one. A blank line has no cells.
    pub fn next_record(&mut self, record: &mut Record<'a>) {
        let bytes = self.text.as_bytes();
        (record.line, record.is_quoted) = (self.line, bytes.get(self.at) == Some(&b'"'));
        let cells = &mut record.cells;
        let at_line_end = |at: usize| matches!(bytes.get(at), None | Some(b'\n' | b'\r'));
        cells.clear();
        self.at = self.delimiter.skip_padding(bytes, self.at);
        while !at_line_end(self.at) {
            cells.push(self.next_cell());
            let delimited = matches!(self.delimiter, Delimiter::Byte(_)) && !at_line_end(self.at);
            self.at = self.delimiter.skip_padding(bytes, self.at + usize::from(delimited));
            if delimited && at_line_end(self.at) {
                cells.push(Cow::Borrowed(""));
            }
        }
        self.end_line(self.at);
    }

    fn next_cell(&mut self) -> Cow<'a, str> {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        if bytes[start] == b'"'
            && let Quote::ClosesAt(closing) = follow_quote(bytes, start, self.delimiter)
        {
            let inside = &self.text[start + 1..closing];
            self.line += count_lines(inside.as_bytes());
            self.at = self.delimiter.skip_padding(bytes, closing + 1);
            return if inside.contains('"') { inside.replace("\"\"", "\"").into() } else { inside.into() };
        }
        self.at = match self.delimiter {
            Delimiter::Byte(byte) => {
                memchr::memchr3(byte, b'\n', b'\r', &bytes[start..]).map(|length| start + length)
            }
            delimiter => (start..bytes.len()).find(|&at| delimiter.ends_cell(&bytes[at..])),
        }
        .unwrap_or(bytes.len());
        self.text[start..self.at].trim_ascii_end().into()
    }

    /// The fast path: reads the next record if it has a plain number wherever `numeric` says so, a cell
    /// elsewhere, and nothing more. Otherwise the cursor is left anywhere in the record. `texts` gets the other
    /// cells, and with `KEEP_NUMBER_TEXT` those of the numbers too.
    #[inline]
    pub fn next_plain<const KEEP_NUMBER_TEXT: bool>(
        &mut self,
        numeric: &[bool],
        numbers: &mut [f64],
        texts: &mut Vec<Cow<'a, str>>,
    ) -> bool {
        let bytes = self.text.as_bytes();
        let mut at = self.at;
        texts.clear();
        for (index, (&is_numeric, slot)) in numeric.iter().zip(numbers).enumerate() {
            match (self.delimiter, bytes.get(at)) {
                _ if index == 0 => {}
                (Delimiter::Byte(delimiter), Some(&byte)) if byte == delimiter => at += 1,
                (Delimiter::Spaces, Some(b' ' | b'\t')) => {}
                _ => return false,
            }
            at = self.delimiter.skip_padding(bytes, at);
            if is_numeric {
                let Some((number, length)) = leading_number(&bytes[at..]) else { return false };
                if KEEP_NUMBER_TEXT {
                    texts.push(self.text[at..at + length].into());
                }
                (*slot, at) = (number, at + length);
            } else if at < bytes.len() && matches!(self.delimiter, Delimiter::Byte(_)) {
                self.at = at;
                texts.push(self.next_cell());
                at = self.at;
            } else {
                return false;
            }
        }
        let is_whole = matches!(bytes.get(at), None | Some(b'\n' | b'\r'));
        if is_whole {
            self.end_line(at);
        }
        is_whole
    }

    #[inline]
    fn end_line(&mut self, at: usize) {
        self.at = at + if self.text.as_bytes()[at..].starts_with(b"\r\n") { 2 } else { 1 };
        self.line += 1;
    }
}
