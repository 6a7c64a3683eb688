//! A file that is read as it grows, and that fails to be read once its earlier bytes are no longer current.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use flate2::{Crc, CrcWriter};

use crate::error::{Error, InputError, Result};
use crate::watch::Watch;

const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// What changes when a file is written to or another takes its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileVersion {
    length: u64,
    modified: Option<SystemTime>,
    created: Option<SystemTime>,
}

impl FileVersion {
    /// The version of the regular file at `path`, if there is one.
    pub fn read(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some(Self { length: file.len(), modified: file.modified().ok(), created: file.created().ok() })
    }

    /// Blocks until `path` is a file of another version than `known`.
    pub fn wait_for_change(path: &Path, known: Option<Self>, watch: &Watch) -> Result<Self> {
        loop {
            watch.check()?;
            match Self::read(path) {
                Some(current) if Some(current) != known => return Ok(current),
                _ => std::thread::sleep(POLL_INTERVAL),
            }
        }
    }
}

/// Reading waits at the end of the file, and fails with [`InputError::Replaced`] when the file under its name
/// no longer starts with the bytes that have been read. That covers rotation, truncation and rewriting alike.
pub struct GrowingFile {
    path: PathBuf,
    /// Ends at the length of `version`, so that no byte is read from a version that has not been verified.
    file: io::Take<File>,
    version: FileVersion,
    offset: u64,
    checksum: Crc,
    watch: Watch,
}

impl GrowingFile {
    pub fn open(path: &Path, version: FileVersion, watch: &Watch) -> io::Result<Self> {
        let file = File::open(path)?.take(version.length);
        Ok(Self {
            path: path.to_owned(),
            file,
            version,
            offset: 0,
            checksum: Crc::new(),
            watch: watch.clone(),
        })
    }

    fn reopen_after_change(&mut self) -> io::Result<()> {
        self.version = FileVersion::wait_for_change(&self.path, Some(self.version), &self.watch)
            .map_err(io::Error::other)?;
        let mut file = File::open(&self.path)?;
        let mut prefix = CrcWriter::new(io::sink());
        io::copy(&mut BufReader::with_capacity(1 << 18, (&file).take(self.offset)), &mut prefix)?;
        if file.stream_position()? < self.offset || prefix.crc().sum() != self.checksum.sum() {
            return Err(io::Error::other(Error::from(InputError::Replaced)));
        }
        self.file = file.take(self.version.length.saturating_sub(self.offset));
        Ok(())
    }
}

impl Read for GrowingFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.file.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                self.checksum.update(&buffer[..count]);
                self.offset += count as u64;
                return Ok(count);
            }
            self.reopen_after_change()?;
        }
    }
}
