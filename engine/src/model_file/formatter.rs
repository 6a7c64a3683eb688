//! JSON that people can read and edit: indented, but with each vector or table row on one line.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// Objects up to this depth have a line for each key.
const MAX_EXPANDED_DEPTH: usize = 2;

pub fn format_json(value: &impl Serialize) -> String {
    let mut bytes = Vec::new();
    value
        .serialize(&mut Serializer::with_formatter(&mut bytes, RowFormatter::default()))
        .expect("a JSON value can be written to memory");
    String::from_utf8_lossy(&bytes).into_owned() + "\n"
}

#[derive(Default)]
struct RowFormatter {
    /// For each open array or object, whether its items are on lines of their own.
    is_expanded: Vec<bool>,
    /// Set between the start of an array's element and its first byte.
    is_at_element: bool,
    follows_container: bool,
}

impl RowFormatter {
    fn break_line(&self, writer: &mut (impl Write + ?Sized)) -> io::Result<()> {
        write!(writer, "\n{:width$}", "", width = 2 * self.is_expanded.len())
    }

    fn open(
        &mut self,
        writer: &mut (impl Write + ?Sized),
        bracket: &[u8],
        is_expanded: bool,
    ) -> io::Result<()> {
        if let (true, Some(parent)) = (std::mem::take(&mut self.is_at_element), self.is_expanded.last_mut()) {
            *parent = true;
            self.break_line(writer)?;
        }
        self.is_expanded.push(is_expanded);
        self.follows_container = false;
        writer.write_all(bracket)
    }

    fn close(&mut self, writer: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        if self.is_expanded.pop() == Some(true) {
            self.break_line(writer)?;
        }
        self.follows_container = true;
        writer.write_all(bracket)
    }
}

impl Formatter for RowFormatter {
    fn begin_array<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.open(writer, b"[", false)
    }

    fn end_array<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.close(writer, b"]")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, writer: &mut W, is_first: bool) -> io::Result<()> {
        self.is_at_element = true;
        writer.write_all(if is_first {
            b""
        } else if self.is_expanded.last() == Some(&true) {
            b","
        } else {
            b", "
        })
    }

    fn end_array_value<W: Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.is_at_element = false;
        Ok(())
    }

    fn begin_object<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.open(writer, b"{", self.is_expanded.len() < MAX_EXPANDED_DEPTH)
    }

    fn end_object<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.close(writer, b"}")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, writer: &mut W, is_first: bool) -> io::Result<()> {
        let starts_line =
            std::mem::take(&mut self.follows_container) || self.is_expanded.last() == Some(&true);
        writer.write_all(if is_first {
            b""
        } else if starts_line {
            b","
        } else {
            b", "
        })?;
        if starts_line { self.break_line(writer) } else { Ok(()) }
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        writer.write_all(b": ")
    }

    /// JSON lets DEL, the C1 controls and the bidirectional marks stand as they are, but a terminal obeys them.
    fn write_string_fragment<W: Write + ?Sized>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        fragment.chars().try_for_each(|letter| match letter {
            '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                write!(writer, "\\u{:04x}", u32::from(letter))
            }
            _ => write!(writer, "{letter}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn vectors_and_table_rows_take_one_line_each() {
        let text = format_json(&json!({"a": [1, 2], "rows": [{"x": 1, "y": "\u{9b}"}, {"x": [3], "y": 4}]}));
        let expected = "{\n  \"a\": [1, 2],\n  \"rows\": [\n    {\"x\": 1, \"y\": \"\\u009b\"},\n    {\"x\": [3],\n      \"y\": 4}\n  ]\n}\n";
        assert_eq!(text, expected);
    }
}
