//! Lines in bytes: where they end, and the errors that name one.

use memchr::{memchr, memchr_iter, memchr2_iter};

use crate::data::limits;
use crate::error::{Error, InputError, Result, Setting, remedy};

/// The offset just after each line end: LF, CR LF or a lone CR.
pub fn line_ends(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr2_iter(b'\n', b'\r', bytes)
        .map(|offset| offset + 1)
        .filter(|&end| !bytes[end - 1..].starts_with(b"\r\n"))
}

pub fn count_lines(bytes: &[u8]) -> usize {
    if memchr(b'\r', bytes).is_none() { memchr_iter(b'\n', bytes).count() } else { line_ends(bytes).count() }
}

/// The offset at which the line with this index starts, or the length if there are fewer lines.
pub fn find_line_start(bytes: &[u8], index: usize) -> usize {
    index.checked_sub(1).map_or(0, |previous| line_ends(bytes).nth(previous).unwrap_or(bytes.len()))
}

/// `bytes`, which start on `first_line`, as text.
pub fn decode_utf8(bytes: &[u8], first_line: usize) -> Result<&str> {
    str::from_utf8(bytes).map_err(|error| {
        let line = first_line + count_lines(&bytes[..error.valid_up_to()]);
        let remedy = remedy!["name the file's encoding, such as ", (Setting::Encoding, "windows-1252")];
        InputError::invalid_line(line, "is not UTF-8").with_remedy(remedy)
    })
}

/// Refuses a line of more than [`limits::LINE`] bytes, not counting its end.
pub fn check_line_lengths(bytes: &[u8], first_line: usize) -> Result<()> {
    if bytes.len() <= limits::LINE {
        return Ok(());
    }
    let mut start = 0;
    for end in memchr2_iter(b'\n', b'\r', bytes).chain([bytes.len()]) {
        if end - start > limits::LINE {
            return Err(line_length_error(first_line + count_lines(&bytes[..start])));
        }
        start = end + 1;
    }
    Ok(())
}

pub fn line_length_error(line: usize) -> Error {
    InputError::limit_exceeded(format!("line {line}"), limits::LINE >> 20, "MB")
        .with_remedy("check that it is text, and that its quotes are closed")
}
