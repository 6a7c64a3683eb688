//! Parquet's logical types, as the format's `LogicalTypes.md` defines them, to cells.

use half::f16;
use num_bigint::BigInt;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as PhysicalType};
use parquet::data_type::Int96;
use parquet::record::Field;
use parquet::schema::types::ColumnDescriptor;

use crate::data::cell::Cell;
use crate::data::read::time::{NANOSECONDS_PER_DAY, format_clock_time};
use crate::data::spelling::Notation;
use crate::data::storage::Cells;

/// What the physical values of a column stand for. `unit` is in nanoseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueType {
    /// The physical type says it all.
    Plain,
    Unsigned,
    Float16,
    Decimal {
        scale: usize,
    },
    Date,
    Time {
        unit: i128,
    },
    Timestamp {
        unit: i128,
        is_utc: bool,
    },
    /// A number of units, which outputs write as a time.
    Duration {
        unit: i128,
    },
    Interval,
    Uuid,
}

impl ValueType {
    /// Files from older writers have only the converted type.
    pub fn from_descriptor(column: &ColumnDescriptor) -> Self {
        const MILLISECOND: i128 = 1_000_000;
        const MICROSECOND: i128 = 1_000;
        let to_nanoseconds = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => MILLISECOND,
            TimeUnit::MICROS => MICROSECOND,
            TimeUnit::NANOS => 1,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Time(time)), _) => Self::Time { unit: to_nanoseconds(&time.unit) },
            (Some(LogicalType::Timestamp(time)), _) => {
                Self::Timestamp { unit: to_nanoseconds(&time.unit), is_utc: time.is_adjusted_to_u_t_c }
            }
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Float16), _) => Self::Float16,
            (_, ConvertedType::UINT_32 | ConvertedType::UINT_64) => Self::Unsigned,
            (_, ConvertedType::DECIMAL) => {
                Self::Decimal { scale: column.type_scale().clamp(0, 1000) as usize }
            }
            (_, ConvertedType::DATE) => Self::Date,
            (_, ConvertedType::TIME_MILLIS) => Self::Time { unit: MILLISECOND },
            (_, ConvertedType::TIME_MICROS) => Self::Time { unit: MICROSECOND },
            (_, ConvertedType::TIMESTAMP_MILLIS) => Self::Timestamp { unit: MILLISECOND, is_utc: true },
            (_, ConvertedType::TIMESTAMP_MICROS) => Self::Timestamp { unit: MICROSECOND, is_utc: true },
            (_, ConvertedType::INTERVAL) => Self::Interval,
            _ => Self::Plain,
        }
    }

    pub fn is_numeric(self, physical_type: PhysicalType) -> bool {
        use PhysicalType::{DOUBLE, FLOAT, INT32, INT64};
        match self {
            Self::Plain => matches!(physical_type, INT32 | INT64 | FLOAT | DOUBLE),
            Self::Unsigned | Self::Float16 | Self::Decimal { .. } | Self::Duration { .. } => true,
            Self::Date | Self::Time { .. } | Self::Timestamp { .. } | Self::Interval | Self::Uuid => false,
        }
    }

    /// Adds an `INT32` or `INT64`, whose bits are `unsigned` when read without a sign.
    #[inline]
    pub fn push_integer(self, cells: &mut Cells, signed: i64, unsigned: u64) {
        let value = i128::from(signed);
        match self {
            Self::Unsigned => cells.push_integer(unsigned.into()),
            Self::Decimal { scale } => cells.push_text(&format_decimal(&signed.to_string(), scale), None),
            Self::Date => cells.push(&format_date(value), Cell::Word),
            Self::Time { unit } => cells.push(&format_clock_time(value * unit), Cell::Word),
            Self::Timestamp { unit, is_utc } => {
                cells.push(&format_timestamp(value * unit, is_utc), Cell::Word)
            }
            Self::Duration { unit } => {
                cells.push_exact(&format_clock_time(value * unit), Cell::Number(signed as f64), None)
            }
            _ => cells.push_integer(value),
        }
    }

    /// Adds a `BYTE_ARRAY` or `FIXED_LEN_BYTE_ARRAY`. Bytes that are not text are written in hexadecimal.
    pub fn push_bytes(self, cells: &mut Cells, bytes: &[u8]) {
        match (self, bytes.len()) {
            (Self::Float16, 2) => {
                cells.push_float(f16::from_le_bytes([bytes[0], bytes[1]]).into(), Notation::ShortestSingle)
            }
            (Self::Decimal { scale }, _) => {
                cells.push_text(
                    &format_decimal(&BigInt::from_signed_bytes_be(bytes).to_string(), scale),
                    None,
                );
            }
            (Self::Uuid, 16) => {
                let groups = [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| format_hexadecimal(&bytes[group]));
                cells.push(&groups.join("-"), Cell::Word);
            }
            (Self::Interval, 12) => {
                let [months, days, milliseconds] =
                    [0, 1, 2].map(|index| u32::from_le_bytes(bytes.as_chunks().0[index]));
                let seconds = format_decimal(&milliseconds.to_string(), 3);
                cells.push(&format!("P{months}M{days}DT{seconds}S"), Cell::Word);
            }
            _ => match str::from_utf8(bytes) {
                Ok(text) => cells.push(text, Cell::Word),
                Err(_) => cells.push(&format!("0x{}", format_hexadecimal(bytes)), Cell::Word),
            },
        }
    }
}

/// The timestamps of Spark and Impala: nanoseconds in the day, then the Julian day.
pub fn format_int96(value: &Int96) -> String {
    const JULIAN_DAY_OF_EPOCH: i128 = 2_440_588;
    let [low, high, day] = [0, 1, 2].map(|index| i128::from(value.data()[index]));
    format_timestamp((day - JULIAN_DAY_OF_EPOCH) * NANOSECONDS_PER_DAY + (high << 32) + low, false)
}

fn format_date(days_since_epoch: i128) -> String {
    Field::Date(days_since_epoch.clamp(i32::MIN.into(), i32::MAX.into()) as i32).to_string()
}

fn format_timestamp(nanoseconds: i128, is_utc: bool) -> String {
    let date = format_date(nanoseconds.div_euclid(NANOSECONDS_PER_DAY));
    let time = format_clock_time(nanoseconds.rem_euclid(NANOSECONDS_PER_DAY));
    format!("{date} {time}{}", if is_utc { "+00:00" } else { "" })
}

/// The integer `unscaled`, divided by 10 to the power `scale`.
fn format_decimal(unscaled: &str, scale: usize) -> String {
    let (sign, digits) = unscaled.split_at(usize::from(unscaled.starts_with('-')));
    let digits = format!("{digits:0>width$}", width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    format!("{sign}{whole}{}{fraction}", if scale > 0 { "." } else { "" })
}

fn format_hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
