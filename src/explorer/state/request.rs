//! What to open, and how to fit it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::options::{OptionList, OptionSpec};
use super::typed_data::CellTable;
use crate::analysis::Settings;
use crate::data::{ReadOptions, Source};
use crate::error::Result;

/// The command line's parser, which the explorer cannot import because `cli` is the layer above it.
pub trait OptionParser: Send + Sync {
    fn parse_options(&self, options: &OptionList) -> Result<(ReadOptions, Settings)>;

    /// Splits the explorer's arguments into the source and the options of `fit`, without reading any file.
    fn split_arguments(&self, arguments: &[String]) -> Result<(Source, OptionList)>;

    fn list_options(&self) -> Vec<OptionSpec>;
}

/// Data that exist only in memory until the user saves them.
pub struct EditedData {
    pub name: String,
    pub cells: CellTable,
    saved_path: Mutex<Option<PathBuf>>,
}

impl EditedData {
    pub fn new(name: String, cells: CellTable) -> Self {
        Self { name, cells, saved_path: Mutex::default() }
    }

    pub fn saved_path(&self) -> Option<PathBuf> {
        self.saved_path.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn set_saved_path(&self, path: PathBuf) {
        *self.saved_path.lock().unwrap_or_else(PoisonError::into_inner) = Some(path);
    }
}

#[derive(Clone)]
pub struct Request {
    pub source: Source,
    pub options: OptionList,
    /// Parsed from `options`, as `settings` is.
    pub read_options: ReadOptions,
    pub settings: Settings,
    /// Whether to keep reading as the source grows.
    pub follow: bool,
    /// Takes the place of the source, which still may not be overwritten.
    pub edited_data: Option<Arc<EditedData>>,
    /// The files that `--within` names, or named before its filter was removed.
    within_paths: Vec<PathBuf>,
    parser: &'static dyn OptionParser,
}

impl Request {
    pub fn new(source: Source, options: OptionList, parser: &'static dyn OptionParser) -> Result<Self> {
        let (read_options, settings) = parser.parse_options(&options)?;
        let within_paths = options.list_within_paths();
        Ok(Self {
            source,
            options,
            read_options,
            settings,
            follow: false,
            edited_data: None,
            within_paths,
            parser,
        })
    }

    pub fn with_options(&self, options: OptionList) -> Result<Self> {
        let mut within_paths = [options.list_within_paths(), self.within_paths.clone()].concat();
        within_paths.sort_unstable();
        within_paths.dedup();
        Ok(Self {
            within_paths,
            follow: self.follow,
            edited_data: self.edited_data.clone(),
            ..Self::new(self.source.clone(), options, self.parser)?
        })
    }

    /// The file that `--start` names, unless its value is the model itself.
    pub fn start_path(&self) -> Option<PathBuf> {
        self.options.get("start").filter(|value| !value.starts_with('{')).map(PathBuf::from)
    }

    pub fn has_unsaved_data(&self) -> bool {
        self.edited_data.as_ref().is_some_and(|data| data.saved_path().is_none())
    }

    /// The files that no export may replace.
    pub fn input_paths(&self) -> Vec<PathBuf> {
        self.source.path().into_iter().chain(self.start_path()).chain(self.within_paths.clone()).collect()
    }
}
