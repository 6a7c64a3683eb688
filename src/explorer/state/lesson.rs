//! The lesson file format, and the bundled lessons.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::request::{EditedData, OptionParser, Request};
use super::typed_data::CellTable;
use crate::data::Source;
use crate::error::{Error, InputError, Result, UsageError};
use crate::explorer::terminal::Key;
use crate::text::quote_text;

/// The most repetitions that `key*count` may ask for.
const MAX_KEY_REPEAT: usize = 100_000;

macro_rules! include_lessons {
    ($($name:literal),+) => {
        &[$(($name, include_str!(concat!("../../../assets/lessons/", $name, ".json")))),+]
    };
}

const BUNDLED_LESSONS: &[(&str, &str)] = include_lessons!(
    "heights",
    "bound",
    "symmetry",
    "optima",
    "collapse",
    "kmeans",
    "overlap",
    "choose",
    "coins",
    "three_coins",
    "topics",
    "photograph",
    "regression",
    "variational",
    "outlier",
    "censoring",
    "subjects",
    "markov"
);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lesson {
    /// A bundled lesson's name, or the file's path.
    #[serde(skip)]
    pub name: String,
    /// What the paths in `open` are relative to.
    #[serde(skip)]
    directory: PathBuf,
    pub title: String,
    pub steps: Vec<LessonStep>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LessonStep {
    /// The explorer's arguments, if the step does not continue from the previous one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open: Option<String>,
    /// Cells that take the place of the data that `open` names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<CellTable>,
    /// A model file to start from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<serde_json::Value>,
    /// Key names separated by spaces. `s*3` is `s s s`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub keys: String,
    pub caption: String,
    /// Appended to the caption once the run has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub then: Option<String>,
}

impl Lesson {
    pub fn list_bundled() -> Result<Vec<Self>> {
        BUNDLED_LESSONS.iter().map(|(name, text)| Self::parse(name, text)).collect()
    }

    /// The bundled lesson with this name or this number from 1, or else the file at this path.
    pub fn find(name: &Path) -> Result<Self> {
        let name_text = name.to_string_lossy();
        let is_match = |(number, (bundled_name, _)): &(usize, &(&str, &str))| {
            bundled_name.eq_ignore_ascii_case(&name_text) || name_text.parse() == Ok(*number)
        };
        if let Some((_, (name, text))) = (1..).zip(BUNDLED_LESSONS).find(is_match) {
            return Self::parse(name, text);
        }
        match std::fs::read_to_string(name) {
            Ok(text) => Ok(Self {
                directory: name.parent().unwrap_or(name).to_owned(),
                ..Self::parse(&name_text, &text)?
            }),
            Err(error) if name.exists() || name.extension().is_some() => Err(InputError::operation_failed(
                format!("read the lesson {}", quote_text(&name_text)),
                error,
            )
            .into()),
            Err(_) => Err(UsageError::unknown_choice(
                "lesson",
                &name_text,
                BUNDLED_LESSONS.iter().map(|(name, _)| name),
            )
            .into()),
        }
    }

    fn parse(name: &str, text: &str) -> Result<Self> {
        let refuse = |cause: String| Error::from(InputError::invalid_format("a lesson", cause)).in_file(name);
        let lesson: Self = serde_json::from_str(text).map_err(|error| refuse(error.to_string()))?;
        if lesson.steps.first().is_none_or(|step| step.open.is_none()) {
            return Err(refuse("it needs a first step with \"open\"".to_owned()));
        }
        Ok(Self { name: name.to_owned(), ..lesson })
    }

    /// What a step opens, if it does not continue from the previous one.
    pub fn build_request(
        &self,
        step: &LessonStep,
        parser: &'static dyn OptionParser,
    ) -> Result<Option<Request>> {
        let Some(line) = &step.open else {
            let needs_open = step.start.is_some() || step.data.is_some();
            return if needs_open {
                Err(InputError::unusable_data("\"start\" and \"data\" need \"open\"").into())
            } else {
                Ok(None)
            };
        };
        let arguments =
            shlex::split(line).ok_or_else(|| InputError::unusable_data("\"open\" has an unclosed quote"))?;
        let (source, options) = parser.split_arguments(&arguments)?;
        let source = match source {
            Source::Path(path) => Source::Path(self.directory.join(path)),
            Source::Stdin => {
                return Err(InputError::unusable_data("\"open\" must name a file or a bundled set").into());
            }
            sample => sample,
        };
        let start_path = options.get("start").map(|start| {
            if start.starts_with('{') {
                start.to_owned()
            } else {
                self.directory.join(start).display().to_string()
            }
        });
        let start = step.start.as_ref().map(ToString::to_string).or(start_path);
        let mut request = Request::new(source, options.with_optional("start", start), parser)?;
        request.edited_data =
            step.data.clone().map(|cells| EditedData::new(request.source.name(), cells).into());
        Ok(Some(request))
    }
}

/// Parses the `keys` of a step.
pub fn parse_keys(text: &str) -> Result<Vec<Key>> {
    let parse_word = |word: &str| {
        let (name, count) =
            word.split_once('*').map_or((word, Some(1)), |(name, count)| (name, count.parse().ok()));
        let repeated = Key::from_name(name).zip(count.filter(|&count| count <= MAX_KEY_REPEAT));
        let (key, count) = repeated
            .ok_or_else(|| InputError::unusable_data(format!("there is no key {}", quote_text(word))))?;
        Ok(vec![key; count])
    };
    Ok(text.split_whitespace().map(parse_word).collect::<Result<Vec<_>>>()?.concat())
}

/// The inverse of [`parse_keys`].
pub fn format_keys(keys: &[Key]) -> String {
    let format_run =
        |run: &[Key]| if run.len() > 1 { format!("{}*{}", run[0], run.len()) } else { run[0].to_string() };
    keys.chunk_by(Key::eq).map(format_run).collect::<Vec<_>>().join(" ")
}
