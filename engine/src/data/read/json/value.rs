//! JSON values, split one level at a time. A number stays text until a column reads it, so no digit is lost.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::{Error, InputError, Result};

/// The text of one valid value.
pub type Json<'a> = &'a RawValue;
/// An object's keys and values, in the file's order and with any repeats.
pub type Entries<'a> = Vec<(Cow<'a, str>, Json<'a>)>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JsonType {
    Object,
    Array,
    String,
    Number,
    Boolean,
    Null,
}

pub fn get_type(value: Json) -> JsonType {
    match value.get().as_bytes().first() {
        Some(b'{') => JsonType::Object,
        Some(b'[') => JsonType::Array,
        Some(b'"') => JsonType::String,
        Some(b't' | b'f') => JsonType::Boolean,
        Some(b'n') => JsonType::Null,
        _ => JsonType::Number,
    }
}

pub fn is_scalar(value: Json) -> bool {
    !matches!(get_type(value), JsonType::Object | JsonType::Array)
}

pub fn format_error(cause: impl fmt::Display) -> Error {
    InputError::invalid_format("a table in JSON", cause)
        .with_remedy("give one object on each line, or an array of objects")
}

/// The top-level values of a document.
pub fn parse_values(text: &str) -> serde_json::Result<Vec<Json<'_>>> {
    serde_json::Deserializer::from_str(text).into_iter().collect()
}

pub fn parse_array(array: Json<'_>) -> Result<Vec<Json<'_>>> {
    serde_json::from_str(array.get()).map_err(format_error)
}

pub fn parse_object(object: Json<'_>) -> Result<Entries<'_>> {
    serde_json::Deserializer::from_str(object.get()).deserialize_map(EntriesVisitor).map_err(format_error)
}

/// A string's contents, nothing for null, and any other value's own text.
pub fn parse_text(value: Json<'_>) -> Result<Cow<'_, str>> {
    match get_type(value) {
        JsonType::String => serde_json::from_str(value.get()).map(|Text(text)| text).map_err(format_error),
        JsonType::Null => Ok("".into()),
        _ => Ok(value.get().into()),
    }
}

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

struct EntriesVisitor;

impl<'de> Visitor<'de> for EntriesVisitor {
    type Value = Entries<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> std::result::Result<Self::Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((Text(key), value)) = map.next_entry()? {
            entries.push((key, value));
        }
        Ok(entries)
    }
}

/// Python's `json` writes `NaN`, `Infinity` and `-Infinity`, which are not JSON. They become null and strings.
pub fn replace_python_constants(text: &str) -> Cow<'_, str> {
    const REPLACEMENTS: [(&str, &str); 3] =
        [("NaN", "null"), ("-Infinity", "\"-Infinity\""), ("Infinity", "\"Infinity\"")];
    if !text.contains("NaN") && !text.contains("Infinity") {
        return text.into();
    }
    let (mut is_in_string, mut is_escaped, mut replaced) = (false, false, String::with_capacity(text.len()));
    for c in text.chars() {
        is_in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        replaced.push(c);
        if !is_in_string
            && matches!(c, 'N' | 'y')
            && let Some((constant, json)) =
                REPLACEMENTS.iter().find(|(constant, _)| replaced.ends_with(constant))
        {
            replaced.replace_range(replaced.len() - constant.len().., json);
        }
    }
    replaced.into()
}
