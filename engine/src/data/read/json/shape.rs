//! Where the rows are in a JSON document: JSON Lines, an array, a wrapping object, or one of pandas' orientations.

use std::borrow::Cow;

use foldhash::HashMap;

use super::value::{Entries, Json, JsonType, get_type, is_scalar, parse_array, parse_object, parse_text};
use crate::data::cell::is_date;
use crate::data::table::make_distinct;
use crate::error::{InputError, Result};
use crate::note::Note;
use crate::text::format_list;

/// The keys under which an API returns its rows, by precedence.
const ROW_KEYS: [&str; 7] = ["data", "rows", "records", "results", "items", "values", "features"];
/// The most objects that may be wrapped around the rows.
const MAX_WRAPPER_DEPTH: usize = 4;

/// The rows of a document.
#[derive(Default)]
pub struct Document<'a> {
    pub rows: Rows<'a>,
    /// The names of the cells of rows that are arrays.
    pub names: Vec<String>,
    /// The label of each row, where the document keeps them apart from the cells.
    pub index: Vec<Cow<'a, str>>,
    /// The columns that the document declares to be its index.
    pub index_names: Vec<String>,
    pub notes: Vec<Note>,
}

pub enum Rows<'a> {
    /// An object, an array or a scalar for each row.
    Values(Vec<Json<'a>>),
    /// The cells of each row, with the position of each one's column in `names`.
    Joined(Vec<Vec<(usize, Json<'a>)>>),
}

impl Default for Rows<'_> {
    fn default() -> Self {
        Self::Values(Vec::new())
    }
}

impl Rows<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Values(rows) => rows.len(),
            Self::Joined(rows) => rows.len(),
        }
    }
}

impl<'a> Document<'a> {
    pub fn from_values(values: Vec<Json<'a>>) -> Result<Self> {
        match values[..] {
            [array] if get_type(array) == JsonType::Array => Self::from_rows(parse_array(array)?),
            [object] if get_type(object) == JsonType::Object => Self::from_object(object, 0),
            _ => Self::from_rows(values),
        }
    }

    /// A first array of strings above arrays with numbers is a header.
    fn from_rows(mut rows: Vec<Json<'a>>) -> Result<Self> {
        let mut names = Vec::new();
        if let [first, second, ..] = rows[..]
            && [first, second].map(get_type) == [JsonType::Array; 2]
            && parse_array(first)?.iter().all(|&cell| get_type(cell) == JsonType::String)
            && parse_array(second)?.iter().any(|&cell| get_type(cell) == JsonType::Number)
        {
            names = parse_names(rows.remove(0))?;
        }
        Ok(Self { rows: Rows::Values(rows), names, ..Self::default() })
    }

    fn from_object(object: Json<'a>, depth: usize) -> Result<Self> {
        let entries = parse_object(object)?;
        let find = |key: &str| entries.iter().find(|entry| entry.0 == key).map(|entry| entry.1);
        let all_are = |expected: JsonType| entries.iter().all(|entry| get_type(entry.1) == expected);
        let tables: Vec<&str> =
            entries.iter().filter(|entry| holds_rows(entry.1)).map(|entry| &*entry.0).collect();
        let is_split_series = entries.iter().map(|entry| &*entry.0).eq(["name", "index", "data"]);
        let row_key =
            ROW_KEYS.into_iter().find(|key| tables.contains(key)).or(is_split_series.then_some("data"));

        if let Some(key) = row_key.or(tables.first().copied().filter(|_| tables.len() == 1)) {
            let mut document = Self::from_wrapper(key, &find)?;
            if let others @ [_, ..] = &tables
                .iter()
                .filter(|&&other| ![key, "columns", "index"].contains(&other))
                .collect::<Vec<_>>()[..]
            {
                document.notes.push(Note::new(
                    "orientation",
                    format!("Read the rows under {key}, not {}.", format_list(others, 6)),
                ));
            }
            Ok(document)
        } else if !tables.is_empty() {
            let reason = format!("it has rows under each of {}", format_list(tables, 6));
            Err(InputError::unusable_data(reason).with_remedy("keep one, or name it \"data\""))
        } else if let Some(inner) =
            find("data").filter(|&inner| depth < MAX_WRAPPER_DEPTH && wraps_table(inner))
        {
            Self::from_object(inner, depth + 1)
        } else if !entries.is_empty() && all_are(JsonType::Object) {
            Self::from_keyed_objects(entries)
        } else if all_are(JsonType::Array) || entries.iter().any(|entry| holds_numbers(entry.1)) {
            Self::from_column_arrays(entries)
        } else if entries.len() > 1
            && entries.iter().all(|(key, value)| is_index_label(key) && is_scalar(value))
        {
            // A pandas Series.
            let (index, rows) = entries.into_iter().unzip();
            Ok(Self { rows: Rows::Values(rows), index, ..Self::default() })
        } else {
            Self::from_rows(vec![object])
        }
    }

    /// The rows under `key`, with the names and the index that pandas' `split` and `table` put beside them.
    fn from_wrapper(key: &str, find: &dyn Fn(&str) -> Option<Json<'a>>) -> Result<Self> {
        let find_array = |key: &str| find(key).filter(|&value| get_type(value) == JsonType::Array);
        let rows = find(key).map(parse_array).transpose()?.unwrap_or_default();
        let mut document = match find_array("columns") {
            Some(names) => Self { names: parse_names(names)?, rows: Rows::Values(rows), ..Self::default() },
            None if rows.first().is_some_and(|&row| is_scalar(row)) => {
                let names = find("name").map(parse_text).transpose()?.filter(|name| !name.is_empty());
                Self {
                    names: names.into_iter().map(Cow::into_owned).collect(),
                    rows: Rows::Values(rows),
                    ..Self::default()
                }
            }
            None => Self::from_rows(rows)?,
        };
        if let Some(index) = find_array("index")
            .map(parse_array)
            .transpose()?
            .filter(|index| index.len() == document.rows.len())
        {
            document.index = index.into_iter().map(parse_text).collect::<Result<_>>()?;
        }
        if let Some(schema) = find("schema").filter(|&schema| get_type(schema) == JsonType::Object) {
            let primary_key = parse_object(schema)?.into_iter().find(|entry| entry.0 == "primaryKey");
            document.index_names =
                primary_key.and_then(|entry| parse_names(entry.1).ok()).unwrap_or_default();
        }
        Ok(document)
    }

    /// An object of objects holds rows if it has more of them than each has keys, and those keys are names.
    /// Otherwise it holds columns, as pandas writes by default, and their cells are joined by key.
    fn from_keyed_objects(outer: Entries<'a>) -> Result<Self> {
        let first = parse_object(outer[0].1)?;
        if outer.len() > first.len() && !first.iter().all(|entry| is_index_label(&entry.0)) {
            let (index, rows) = outer.into_iter().unzip();
            let note =
                Note::new("orientation", "Took each outer key for a row, and the inner keys for columns.");
            return Ok(Self { rows: Rows::Values(rows), index, notes: vec![note], ..Self::default() });
        }
        let (mut rows, mut index, mut positions) = (Vec::<Vec<_>>::new(), Vec::new(), HashMap::default());
        for (column, &(_, cells)) in outer.iter().enumerate() {
            for (label, cell) in parse_object(cells)? {
                let row = *positions.entry(label).or_insert_with_key(|label| {
                    index.push(label.clone());
                    rows.push(Vec::new());
                    rows.len() - 1
                });
                rows[row].push((column, cell));
            }
        }
        Ok(Self { rows: Rows::Joined(rows), names: list_keys(&outer), index, ..Self::default() })
    }

    fn from_column_arrays(entries: Entries<'a>) -> Result<Self> {
        let (arrays, others): (Entries, Entries) =
            entries.into_iter().partition(|entry| get_type(entry.1) == JsonType::Array);
        let mut rows: Vec<Vec<_>> = Vec::new();
        for (column, (name, cells)) in arrays.iter().enumerate() {
            let cells = parse_array(cells)?;
            if column == 0 {
                rows.resize(cells.len(), Vec::new());
            } else if cells.len() != rows.len() {
                let reason = format!("has {} cells where the first has {}", cells.len(), rows.len());
                return Err(
                    InputError::invalid_column(name, reason).with_remedy("write null for a missing cell")
                );
            }
            rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push((column, cell)));
        }
        let note = || {
            Note::new(
                "orientation",
                format!("Took the arrays for columns, and left out {}.", format_list(list_keys(&others), 6)),
            )
        };
        let notes = (!others.is_empty()).then(note).into_iter().collect();
        Ok(Self { rows: Rows::Joined(rows), names: list_keys(&arrays), notes, ..Self::default() })
    }
}

/// The text of an array's elements, if `value` is an array.
fn get_elements_text(value: Json<'_>) -> Option<&str> {
    value.get().strip_prefix('[').map(str::trim_start)
}

fn holds_rows(value: Json) -> bool {
    get_elements_text(value).is_some_and(|elements| elements.starts_with(['{', '[']))
}

/// Whether `value` is an array that starts with a number and has more elements.
fn holds_numbers(value: Json) -> bool {
    get_elements_text(value).is_some_and(|elements| {
        elements.starts_with(|c: char| c == '-' || c.is_ascii_digit()) && elements.contains(',')
    })
}

/// Whether `value` is an object with arrays or objects in it, rather than a column or a record.
fn wraps_table(value: Json) -> bool {
    parse_object(value).is_ok_and(|entries| entries.iter().any(|entry| !is_scalar(entry.1)))
}

fn is_index_label(key: &str) -> bool {
    key.parse::<f64>().is_ok_and(f64::is_finite) || is_date(key)
}

fn list_keys(entries: &Entries) -> Vec<String> {
    let mut names: Vec<String> = entries.iter().map(|entry| entry.0.to_string()).collect();
    make_distinct(&mut names);
    names
}

fn parse_names(array: Json) -> Result<Vec<String>> {
    let mut names = parse_array(array)?
        .into_iter()
        .map(|name| Ok(parse_text(name)?.into_owned()))
        .collect::<Result<Vec<_>>>()?;
    make_distinct(&mut names);
    Ok(names)
}
