//! A component's keys in a model file. An error is the end of a sentence that starts "component 2".

use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::numeric::CovarianceMatrix;

/// With more columns, a matrix that has a shorter form is not written whole.
pub const MAX_EXPANDED_COLUMNS: usize = 200;

pub type Keys = serde_json::Map<String, serde_json::Value>;

/// The value of the key `name`; `expected` describes it for the error.
pub fn read_key<T: DeserializeOwned>(keys: &Keys, name: &str, expected: &str) -> Result<T, String> {
    keys.get(name)
        .and_then(|value| T::deserialize(value).ok())
        .ok_or(format!("needs {expected} in its {name}"))
}

/// A list of exactly `count` numbers.
pub fn read_numbers(keys: &Keys, name: &str, count: usize) -> Result<Vec<f64>, String> {
    let values: Vec<f64> = read_key(keys, name, &format!("{count} numbers"))?;
    if values.len() != count {
        return Err(format!("needs {count} numbers in its {name}, and has {}", values.len()));
    }
    Ok(values)
}

pub fn check_range(values: &[f64], name: &str, range: RangeInclusive<f64>) -> Result<(), String> {
    values.iter().find(|value| !range.contains(value)).map_or(Ok(()), |value| {
        Err(format!(
            "has {value:?} in its {name}, which must be from {:?} to {:?}",
            range.start(),
            range.end()
        ))
    })
}

/// `matrix` as a list of rows under the key `name`, or if it `is_diagonal` and wide, its diagonal under `name_diagonal`.
pub fn write_matrix(name: &str, matrix: &CovarianceMatrix, is_diagonal: bool) -> (String, Value) {
    let d = matrix.dimension();
    if is_diagonal && d > MAX_EXPANDED_COLUMNS {
        return (format!("{name}_diagonal"), matrix.variances().collect());
    }
    let rows: Vec<Vec<f64>> = (0..d).map(|i| (0..d).map(|j| matrix.get(i, j)).collect()).collect();
    (name.to_owned(), json!(rows))
}

/// The `count` numbers of the key `name_diagonal`, if there is such a key.
pub fn read_diagonal(keys: &Keys, name: &str, count: usize) -> Result<Option<Vec<f64>>, String> {
    let name = format!("{name}_diagonal");
    keys.contains_key(&name).then(|| read_numbers(keys, &name, count)).transpose()
}
