//! NumPy's `.npy`: the first axis is the rows, and the others are the columns, in C order.

use std::io::{self, BufReader, Read};

use half::f16;
use serde::Deserialize;

use super::input::{Stream, read_failure};
use super::panic_guard::decode_error;
use crate::data::column::Column;
use crate::data::limits;
use crate::data::spelling::Notation;
use crate::data::storage::Cells;
use crate::data::table::Table;
use crate::error::{Error, InputError, Result};

const FORMAT_NAME: &str = "a NumPy array";

#[derive(Deserialize)]
struct Header {
    /// The byte order, kind and size of an element, such as `<f8`.
    descr: String,
    fortran_order: bool,
    shape: Vec<u64>,
}

pub fn read(stream: Stream) -> Result<Table> {
    use Notation::{Shortest, ShortestSingle};
    let input = &mut BufReader::new(stream);
    let header = &read_header(input)?;
    macro_rules! read_as {
        ($type:ty, $push:ident $(, $notation:ident)?) => {
            read_columns(input, header, |cells, bytes| {
                cells.$push(<$type>::from_le_bytes(bytes).into() $(, $notation)?)
            })
        };
    }
    match header.descr.trim_start_matches(['<', '>', '|']) {
        "f8" => read_as!(f64, push_float, Shortest),
        "f4" => read_as!(f32, push_float, ShortestSingle),
        "f2" => read_as!(f16, push_float, ShortestSingle),
        "i8" => read_as!(i64, push_integer),
        "i4" => read_as!(i32, push_integer),
        "i2" => read_as!(i16, push_integer),
        "i1" => read_as!(i8, push_integer),
        "u8" => read_as!(u64, push_integer),
        "u4" => read_as!(u32, push_integer),
        "u2" => read_as!(u16, push_integer),
        "u1" | "b1" => read_as!(u8, push_integer),
        _ => Err(create_type_error()),
    }
}

fn create_type_error() -> Error {
    InputError::unusable_data("its type is not a plain number").with_remedy("save it with .astype(float)")
}

fn read_array<const SIZE: usize>(input: &mut impl Read) -> io::Result<[u8; SIZE]> {
    let mut bytes = [0; SIZE];
    input.read_exact(&mut bytes).map(|()| bytes)
}

/// The header is a Python dictionary, which differs from JSON only in its punctuation and capitals.
fn read_header(input: &mut impl Read) -> Result<Header> {
    let mut read_text = || {
        let length = match read_array::<8>(input)? {
            [.., 1, _] => u16::from_le_bytes(read_array(input)?).into(),
            _ => u32::from_le_bytes(read_array(input)?),
        };
        io::read_to_string(input.take(length.into()))
    };
    let text = read_text().map_err(|error| decode_error(FORMAT_NAME, error))?;
    // The names of a structured array's fields can hold any punctuation.
    if text.contains('[') {
        return Err(create_type_error());
    }
    let replacements = [
        ("True", "true"),
        ("False", "false"),
        (" ", ""),
        ("'", "\""),
        ("(", "["),
        (")", "]"),
        (",]", "]"),
        (",}", "}"),
    ];
    let json = replacements.into_iter().fold(text, |text, (python, json)| text.replace(python, json));
    serde_json::from_str(&json).map_err(|error| decode_error(FORMAT_NAME, format!("its header: {error}")))
}

/// `push` takes an element's bytes in little-endian order.
fn read_columns<const SIZE: usize>(
    input: &mut impl Read,
    header: &Header,
    push: fn(&mut Cells, [u8; SIZE]),
) -> Result<Table> {
    let (&row_count, axes) = header.shape.split_first().unwrap_or((&1, &[]));
    let column_count = axes.iter().fold(1, |count: u64, &size| count.saturating_mul(size));
    limits::check_columns(usize::try_from(column_count).unwrap_or(usize::MAX))?;
    limits::check_memory(row_count.saturating_mul(column_count).saturating_mul(8))?;

    let is_big_endian = header.descr.starts_with('>');
    let (sweep_count, run_length) = if header.fortran_order { (1, row_count) } else { (row_count, 1) };
    let mut columns = vec![Cells::numbers(Vec::new()); column_count as usize];
    for index in (0..column_count).cycle().take((sweep_count * column_count) as usize) {
        let cells = &mut columns[if header.fortran_order { to_c_index(index, axes) } else { index } as usize];
        for _ in 0..run_length {
            let mut bytes = read_array(input).map_err(read_failure)?;
            if is_big_endian {
                bytes.reverse();
            }
            push(cells, bytes);
        }
    }
    Ok(Table::of(columns.into_iter().map(|cells| Column::new("", cells, None)).collect()))
}

/// The index with the last axis varying fastest, of an element whose index has the first varying fastest.
fn to_c_index(fortran_index: u64, axes: &[u64]) -> u64 {
    axes.iter()
        .fold((0, fortran_index), |(c_index, rest), &size| (c_index * size + rest % size, rest / size))
        .0
}
