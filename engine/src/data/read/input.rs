//! A source as a stream of bytes: opened, decompressed, and told apart by its first bytes.

use std::fs::File;
use std::io::{self, Cursor, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::growing_file::{FileVersion, GrowingFile};
use super::gzip::GzipReader;
use crate::data::limits;
use crate::data::source::{ReadOptions, Source};
use crate::error::{Error, InputError, Result, Setting, UsageError};
use crate::text::quote_text;
use crate::watch::Watch;

pub type Stream = Box<dyn Read + Send>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Workbook,
    Parquet,
    Npy,
    Picture,
}

impl Format {
    /// The error for a format whose Cargo feature is disabled.
    pub fn create_disabled_error(self) -> Error {
        let feature = match self {
            Self::Workbook => "xlsx",
            Self::Parquet => "parquet",
            Self::Npy => "npy",
            Self::Picture | Self::Text => "images",
        };
        InputError::unusable_data("this build of emscope has no reader for its format")
            .with_remedy(format!("build it with the Cargo feature `{feature}`"))
    }
}

pub struct Input {
    pub stream: Stream,
    pub format: Format,
    /// The length of the stream, if it is a plain file.
    pub size: Option<u64>,
}

impl Input {
    /// With `follow`, the end of a text file is waited at until `watch` is cancelled.
    pub fn open(source: &Source, follow: bool, watch: &Watch) -> Result<Self> {
        let (stream, mut size): (Stream, _) = match source {
            Source::Path(path) => {
                let file = File::open(path).map_err(read_failure)?;
                let size = file.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
                (Box::new(file), size)
            }
            Source::Stdin => (Box::new(io::stdin()), None),
            Source::Sample(sample) => (Box::new(Cursor::new(sample.contents())), None),
        };
        let (mut start, mut stream) = peek(stream)?;
        if start.starts_with(b"\x1f\x8b") {
            (start, stream) = peek(Box::new(GzipReader::new(stream)))?;
            size = None;
        }
        let format = format_of(&start)?;
        if let Source::Path(path) = source
            && follow
            && size.is_some()
            && format == Format::Text
            && let Some(version) = FileVersion::read(path)
        {
            stream = Box::new(GrowingFile::open(path, version, watch).map_err(read_failure)?);
        }
        Ok(Self { stream: Box::new(Cancellable { stream, watch: watch.clone() }), format, size })
    }
}

/// All the bytes, for the formats that cannot be streamed.
pub fn read_all(mut stream: Stream, size: Option<u64>) -> Result<Vec<u8>> {
    limits::check_memory(size.unwrap_or(0))?;
    let mut bytes = Vec::new();
    while stream.by_ref().take(64 << 20).read_to_end(&mut bytes).map_err(read_failure)? > 0 {
        limits::check_memory(2 * bytes.len() as u64)?;
    }
    Ok(bytes)
}

/// The stream as UTF-8: converted if a byte-order mark or `--encoding` says so, and otherwise as it is.
pub fn decoded(stream: Stream, options: &ReadOptions) -> Result<Stream> {
    let named = |label: &String| {
        let expected = "a label such as windows-1252, latin1, gbk, shift_jis or utf-16le";
        Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| UsageError::out_of_range(Setting::Encoding, quote_text(label), expected))
    };
    let encoding = options.encoding.as_ref().map(named).transpose()?;
    Ok(Box::new(
        DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .utf8_passthru(true)
            .strip_bom(true)
            .bom_override(true)
            .build(stream),
    ))
}

pub fn read_failure(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|error| match error.kind() {
        io::ErrorKind::NotFound => InputError::unusable_data("there is no such file")
            .with_remedy("check the path, or see `emscope samples`"),
        io::ErrorKind::UnexpectedEof => {
            InputError::unusable_data("it is cut short").with_remedy("copy or download it again")
        }
        _ => InputError::operation_failed("read it", error).into(),
    })
}

/// The first bytes that arrive, and the stream with them still in it.
pub fn peek(mut stream: Stream) -> Result<(Vec<u8>, Stream)> {
    let (mut start, mut filled) = (vec![0; 64 << 10], 0);
    while filled < 8 {
        match stream.read(&mut start[filled..]).map_err(read_failure)? {
            0 => break,
            count => filled += count,
        }
    }
    start.truncate(filled);
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

/// The byte after the magic number tells it from a header that starts with `PAR1`.
pub fn is_parquet(start: &[u8]) -> bool {
    matches!(start, [b'P', b'A', b'R', b'1', next, ..] if *next < b' ' && !b"\t\r\n".contains(next))
}

fn format_of(start: &[u8]) -> Result<Format> {
    let unsupported = |what: &str, advice: &str| {
        Err(InputError::unusable_data(format!("it is {what}")).with_remedy(advice))
    };
    match start {
        [b'P', b'K', 3, 4, ..] => Ok(Format::Workbook),
        _ if is_parquet(start) => Ok(Format::Parquet),
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Ok(Format::Npy),
        [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] => Ok(Format::Picture),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            unsupported("an old or encrypted Office file", "save it as xlsx or CSV")
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..]
        | [0xfd, b'7', b'z', b'X', b'Z', ..]
        | [b'B', b'Z', b'h', _, b'1', b'A', ..] => {
            unsupported("compressed, but not with gzip", "unpack it into a pipe, and give - as the file")
        }
        _ => Ok(Format::Text),
    }
}

/// Stops when cancelled.
struct Cancellable {
    stream: Stream,
    watch: Watch,
}

impl Read for Cancellable {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            self.watch.check().map_err(io::Error::other)?;
            match self.stream.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                outcome => return outcome,
            }
        }
    }
}
