//! Where a table comes from, and the overrides for reading it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::cell::Decimal;
use super::samples::Sample;
use crate::error::Result;
use crate::text::escape_controls;

/// Where a table comes from.
#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    /// A file, or a folder with one document in each file.
    Path(PathBuf),
    /// Standard input.
    Stdin,
    /// A bundled data set.
    Sample(&'static Sample),
}

impl Source {
    /// Reads a path, `-` for standard input, or `@name` for a bundled set.
    pub fn parse(argument: &OsStr) -> Result<Self> {
        if argument == "-" {
            return Ok(Self::Stdin);
        }
        match argument.to_str().and_then(|text| text.strip_prefix('@')).map(Sample::named) {
            Some(Ok(sample)) => Ok(Self::Sample(sample)),
            Some(Err(unknown)) if !Path::new(argument).exists() => Err(unknown),
            _ => Ok(Self::Path(argument.into())),
        }
    }

    /// The argument that names this source on a command line.
    pub fn argument(&self) -> String {
        match self {
            Self::Path(path) => path.to_string_lossy().into_owned(),
            Self::Stdin => "-".to_owned(),
            Self::Sample(sample) => format!("@{}", sample.name),
        }
    }

    /// A short, printable name: the file's name without its folder, `stdin` or `@name`.
    pub fn name(&self) -> String {
        match self {
            Self::Path(path) => {
                escape_controls(&path.file_name().unwrap_or(path.as_os_str()).to_string_lossy()).into()
            }
            Self::Stdin => "stdin".to_owned(),
            Self::Sample(_) => self.argument(),
        }
    }

    /// The file or folder that an output must not replace. Standard input may be a redirected file.
    pub fn path(&self) -> Option<PathBuf> {
        match self {
            Self::Path(path) => Some(path.clone()),
            Self::Stdin => Some("/dev/stdin".into()),
            Self::Sample(_) => None,
        }
    }
}

/// Overrides for what is otherwise worked out from the file. Texts are as typed, and checked on reading.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReadOptions {
    /// One character, or `tab`, `space`, `comma`, `semicolon` or `pipe`.
    pub delimiter: Option<String>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// A label such as `windows-1252` or `gbk`.
    pub encoding: Option<String>,
    /// A worksheet's name, or its position from 1.
    pub sheet: Option<String>,
    /// Lines to ignore at the top.
    pub skip: usize,
    /// The first row holds data, not names.
    pub no_header: bool,
    /// Further texts or numbers that mean a missing cell, in place of fill values such as -999.
    pub na: Option<Vec<String>>,
}

impl std::str::FromStr for Decimal {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        match text {
            "." | "point" | "dot" => Ok(Self::Point),
            "," | "comma" => Ok(Self::Comma),
            _ => Err("the decimal mark is . or ,"),
        }
    }
}

impl std::fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(if *self == Self::Point { "." } else { "," })
    }
}
