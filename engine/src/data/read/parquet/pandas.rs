//! What pandas records in a Parquet file's metadata: which columns are the index, and which are durations.

use parquet::file::metadata::FileMetaData;
use serde::Deserialize;
use serde_json::Value;

use crate::data::read::time::NANOSECONDS_PER_SECOND;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PandasMetadata {
    /// A column's name, or an object for a range that is stored in no column.
    index_columns: Vec<Value>,
    columns: Vec<PandasColumn>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PandasColumn {
    field_name: Option<String>,
    numpy_type: Option<String>,
}

impl PandasMetadata {
    /// Empty for a file from another writer.
    pub fn from_file(file: &FileMetaData) -> Self {
        let entry = file.key_value_metadata().into_iter().flatten().find(|entry| entry.key == "pandas");
        let mut metadata: Self =
            entry.and_then(|entry| serde_json::from_str(entry.value.as_ref()?).ok()).unwrap_or_default();
        metadata.columns.retain(|column| column.get_duration_unit().is_some());
        metadata
    }

    pub fn is_index(&self, name: &str) -> bool {
        self.index_columns.iter().any(|column| column == name)
    }

    /// The unit in nanoseconds, if the column holds durations.
    pub fn get_duration_unit(&self, name: &str) -> Option<i128> {
        self.columns.iter().find(|column| column.field_name.as_deref() == Some(name))?.get_duration_unit()
    }
}

impl PandasColumn {
    fn get_duration_unit(&self) -> Option<i128> {
        let unit = self.numpy_type.as_ref()?.strip_prefix("timedelta64")?;
        let index = ["[s]", "[ms]", "[us]", "[ns]"].iter().position(|&name| name == unit)?;
        Some(NANOSECONDS_PER_SECOND / 1000_i128.pow(index as u32))
    }
}
