//! Row groups of one Parquet file to a table. Primitive columns are decoded in bulk, and nested ones as text.

use std::ops::Range;

use parquet::basic::Repetition;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, RowGroupReader};
use parquet::record::Field;
use parquet::schema::types::{Type, TypePtr};

use super::logical::{ValueType, format_int96};
use super::pandas::PandasMetadata;
use crate::data::cell::Cell;
use crate::data::column::Column;
use crate::data::limits;
use crate::data::read::panic_guard::decode_error;
use crate::data::spelling::Notation;
use crate::data::storage::Cells;
use crate::error::{Error, Result};
use crate::watch::Watch;

pub const FORMAT_NAME: &str = "Parquet";
/// Values decoded at a time.
const BATCH_SIZE: usize = 1 << 14;

pub fn convert_error(error: ParquetError) -> Error {
    decode_error(FORMAT_NAME, error)
}

/// The columns of `groups`, which hold `row_count` rows.
pub fn read_columns(
    file: &dyn FileReader,
    groups: Range<usize>,
    row_count: u64,
    watch: &Watch,
) -> Result<Vec<Column>> {
    let metadata = file.metadata().file_metadata();
    let (schema, pandas) = (metadata.schema_descr(), PandasMetadata::from_file(metadata));
    let fields = schema.root_schema().get_fields();
    limits::check_columns(fields.len())?;
    limits::check_memory(row_count.saturating_mul(8 * fields.len() as u64))?;

    let mut leaves = vec![0; fields.len()];
    (0..schema.num_columns()).for_each(|leaf| leaves[schema.get_column_root_idx(leaf)] = leaf);
    let (mut columns, mut used_bytes) = (Vec::new(), 0);
    for (field, leaf) in fields.iter().zip(leaves) {
        let value_type = (field.is_primitive()
            && field.get_basic_info().repetition() != Repetition::REPEATED)
            .then(|| {
                let duration =
                    pandas.get_duration_unit(field.name()).map(|unit| ValueType::Duration { unit });
                duration.unwrap_or_else(|| ValueType::from_descriptor(&schema.column(leaf)))
            });
        let is_numeric =
            value_type.is_some_and(|value_type| value_type.is_numeric(field.get_physical_type()));
        let mut cells = if is_numeric { Cells::numbers(Vec::new()) } else { Cells::text() };
        let check =
            |cells: &Cells| watch.check().and(limits::check_memory((used_bytes + cells.bytes()) as u64));
        for group in groups.clone() {
            let group = file.get_row_group(group).map_err(convert_error)?;
            match value_type {
                Some(value_type) => {
                    read_primitive(
                        group.get_column_reader(leaf).map_err(convert_error)?,
                        value_type,
                        &mut cells,
                        check,
                    )?;
                }
                None => read_nested(&*group, field, &mut cells, check)?,
            }
        }
        if cells.len() as u64 != row_count {
            return Err(decode_error(FORMAT_NAME, "its columns differ in length"));
        }
        used_bytes += cells.bytes();
        // pandas' name for an index that has none.
        let name = if field.name().starts_with("__index_level_") { "Unnamed: 0" } else { field.name() };
        let mut column = Column::new(name, cells, None);
        column.metadata.is_row_label = pandas.is_index(field.name());
        columns.push(column);
    }
    Ok(columns)
}

fn read_primitive(
    reader: ColumnReader,
    value_type: ValueType,
    cells: &mut Cells,
    check: impl Fn(&Cells) -> Result<()>,
) -> Result<()> {
    match reader {
        ColumnReader::DoubleColumnReader(reader) => {
            decode_values(reader, cells, check, |cells, &value| cells.push_float(value, Notation::Shortest))
        }
        ColumnReader::FloatColumnReader(reader) => decode_values(reader, cells, check, |cells, &value| {
            cells.push_float(value.into(), Notation::ShortestSingle)
        }),
        ColumnReader::Int32ColumnReader(reader) => decode_values(reader, cells, check, |cells, &value| {
            value_type.push_integer(cells, value.into(), value.cast_unsigned().into());
        }),
        ColumnReader::Int64ColumnReader(reader) => decode_values(reader, cells, check, |cells, &value| {
            value_type.push_integer(cells, value, value.cast_unsigned())
        }),
        ColumnReader::Int96ColumnReader(reader) => {
            decode_values(reader, cells, check, |cells, value| cells.push(&format_int96(value), Cell::Word))
        }
        ColumnReader::BoolColumnReader(reader) => decode_values(reader, cells, check, |cells, &value| {
            cells.push(if value { "true" } else { "false" }, Cell::Word)
        }),
        ColumnReader::ByteArrayColumnReader(reader) => {
            decode_values(reader, cells, check, |cells, value| value_type.push_bytes(cells, value.data()))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            decode_values(reader, cells, check, |cells, value| value_type.push_bytes(cells, value.data()))
        }
    }
}

fn decode_values<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    cells: &mut Cells,
    check: impl Fn(&Cells) -> Result<()>,
    push: impl Fn(&mut Cells, &T::T),
) -> Result<()> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    loop {
        levels.clear();
        values.clear();
        let (row_count, ..) =
            reader.read_records(BATCH_SIZE, Some(&mut levels), None, &mut values).map_err(convert_error)?;
        let mut present = values.iter();
        // A column that cannot be null has no levels.
        for row in 0..row_count {
            match (levels.get(row) != Some(&0)).then(|| present.next()).flatten() {
                Some(value) => push(cells, value),
                None => cells.push("", Cell::Missing),
            }
        }
        check(cells)?;
        if row_count == 0 {
            return Ok(());
        }
    }
}

fn read_nested(
    group: &dyn RowGroupReader,
    field: &TypePtr,
    cells: &mut Cells,
    check: impl Fn(&Cells) -> Result<()>,
) -> Result<()> {
    let root = group.metadata().schema_descr().name();
    let projection =
        Type::group_type_builder(root).with_fields(vec![field.clone()]).build().map_err(convert_error)?;
    for row in group.get_row_iter(Some(projection)).map_err(convert_error)? {
        match row.map_err(convert_error)?.into_columns().pop() {
            None | Some((_, Field::Null)) => cells.push("", Cell::Missing),
            Some((_, value)) => cells.push(&value.to_string(), Cell::Word),
        }
        check(cells)?;
    }
    Ok(())
}
