//! Tables of text cells: typed or pasted by the user, or copied from a table in order to edit it.

use serde::{Deserialize, Serialize};

use crate::data::{Column, Table};
use crate::error::{Error, Result, UsageError};
use crate::text::{format_count, format_integer, quote_text};

/// Every edit copies all the cells on the main thread, which above this count would delay a frame.
const MAX_EDITABLE_CELLS: usize = 60_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CellTable {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

fn refuse(reason: impl Into<String>) -> Error {
    UsageError::invalid_request(reason).into()
}

/// A decimal number or a fraction, with either kind of minus sign.
pub fn parse_number(text: &str) -> Result<f64> {
    let parse = |text: &str| text.trim().replace(['−', '–'], "-").parse::<f64>().ok();
    let number = text.split_once('/').map_or_else(
        || parse(text),
        |(numerator, denominator)| Some(parse(numerator)? / parse(denominator)?),
    );
    number
        .filter(|number| number.is_finite())
        .ok_or_else(|| refuse(format!("{} is not a number", quote_text(text))))
}

impl CellTable {
    pub fn from_table(table: &Table) -> Result<Self> {
        if table.rows() * table.columns().len() > MAX_EDITABLE_CELLS {
            return Err(refuse(format!(
                "only a table of up to {} cells can be edited",
                format_integer(MAX_EDITABLE_CELLS)
            )));
        }
        // A decimal comma or a unit would not mix with the cells that are added. Any other spelling is kept.
        let copy_cell = |column: &Column, row: usize| {
            let (text, is_number) =
                (column.source_cell(row), column.numbers().is_some_and(|numbers| !numbers[row].is_nan()));
            if is_number && text.parse::<f64>().is_err() { column.cell(row) } else { text }.into_owned()
        };
        let copy_row = |row: usize| table.columns().iter().map(|column| copy_cell(column, row)).collect();
        Ok(Self {
            columns: table.columns().iter().map(|column| column.name.clone()).collect(),
            rows: (0..table.rows()).map(copy_row).collect(),
        })
    }

    /// Parses numbers that are separated by spaces or commas, in rows that end with a line break or `;`, under an
    /// optional row of names. A single row is a list of values, with `column_count` of them to a row.
    pub fn parse(text: &str, column_count: Option<usize>) -> Result<Self> {
        let split_row = |line: &str| -> Vec<String> {
            let is_separator =
                |character: char| character == ',' || character == '，' || character.is_whitespace();
            line.split(is_separator).filter(|cell| !cell.is_empty()).map(str::to_owned).collect()
        };
        let mut rows: Vec<Vec<String>> =
            text.split(['\n', '\r', ';']).map(split_row).filter(|row| !row.is_empty()).collect();
        let has_header = rows.len() > 1 && rows[0].iter().all(|cell| parse_number(cell).is_err());
        let header = has_header.then(|| rows.remove(0));
        let expected_count = column_count.or(header.as_ref().map(Vec::len));
        if rows.len() == 1 || expected_count == Some(1) {
            rows = rows.concat().chunks(expected_count.unwrap_or(1)).map(<[String]>::to_vec).collect();
        }
        let count = expected_count
            .or(rows.first().map(Vec::len))
            .filter(|_| !rows.is_empty())
            .ok_or_else(|| refuse("there are no numbers"))?;
        for (number, row) in (1..).zip(&mut rows) {
            if row.len() != count {
                return Err(refuse(format!(
                    "row {number} has {}, and a row needs {count}",
                    format_count(row.len(), "number")
                )));
            }
            for cell in row {
                *cell = parse_number(cell)?.to_string();
            }
        }
        let name_column = |index: usize| {
            if count <= 3 { ["x", "y", "z"][index].to_owned() } else { format!("x{}", index + 1) }
        };
        Ok(Self { columns: header.unwrap_or_else(|| (0..count).map(name_column).collect()), rows })
    }

    pub fn to_table(&self, name: &str) -> Result<Table> {
        if let Some(index) = self.rows.iter().position(|row| row.len() != self.columns.len()) {
            return Err(refuse(format!(
                "row {} does not have {}",
                index + 1,
                format_count(self.columns.len(), "cell")
            )));
        }
        let mut table = Table::from_cells(&self.columns, &self.rows);
        name.clone_into(&mut table.name);
        Ok(table)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_rows_and_headers_are_told_apart() {
        let describe = |text, column_count| {
            CellTable::parse(text, column_count)
                .map(|table| format!("{} {:?}", table.columns.join(","), table.rows).replace('"', ""))
        };
        assert_eq!(describe("−67, -48  1/4", None).unwrap(), "x [[-67], [-48], [0.25]]");
        assert_eq!(describe("1 2; 3 4;", None).unwrap(), "x,y [[1, 2], [3, 4]]");
        assert_eq!(describe("a\tb\r\n1\t2\r\n3\t4\r\n", None).unwrap(), "a,b [[1, 2], [3, 4]]");
        assert_eq!(describe("1 2 3 4", Some(2)).unwrap(), "x,y [[1, 2], [3, 4]]");
        for (text, cause) in [
            ("1 2; 3", "row 2 has 1 number"),
            ("1 2 x", "\"x\" is not"),
            ("1 inf", "\"inf\""),
            (" ; ", "no numbers"),
        ] {
            assert!(describe(text, None).unwrap_err().to_string().contains(cause), "{text}");
        }
    }
}
