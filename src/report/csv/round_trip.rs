//! A seeded property test: random tables with awkward names and cells, written in each format, come back
//! cell for cell from `predict`'s batches and from the table that the explorer exports.

use std::io::{Cursor, Write};

use parquet::basic::{ConvertedType, Repetition, Type as PhysicalType};
use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::{Predictions, write_draws, write_predictions};
use crate::data::{Batches, ReadOptions, Source, Table};
use crate::mixture::Model;
use crate::watch::Watch;

const NAMES: &[&str] =
    &["# visits", "Weight\n(kg)", "a, b; c", "say \"hi\"", "% fat", "米", "x  y", "+/- error", "Total"];
const WORDS: &[&str] = &[
    "#rust",
    "# 5",
    "// x",
    "a,b;c|d",
    "\"q\"",
    "two\r\nlines",
    " padded ",
    "\u{200f}שלום",
    "NA",
    "=1+1",
    "SD",
    "tab\there",
];
const NUMBERS: &[&str] = &[
    "05972",
    "1234567890123456789",
    "1.50",
    "-0.0",
    "1e-05",
    "1E3",
    "+7",
    "0.30000000000000004",
    "<0.15",
    "NA",
    "12%",
    "-999",
    "",
];

/// A header, then rows. The last column is the one that the model describes.
type Grid = Vec<Vec<String>>;

fn create_grid(random: &mut Random) -> Grid {
    let width = random.random_range(2..6);
    let pools: Vec<&[&str]> =
        (1..width).map(|_| if random.random_bool(0.5) { WORDS } else { NUMBERS }).collect();
    let mut grid: Grid = vec![NAMES.sample(random, width).map(|&name| name.to_owned()).collect()];
    for _ in 0..random.random_range(8..40) {
        let mut row: Vec<String> =
            pools.iter().map(|pool| (*pool.choose(random).unwrap()).to_owned()).collect();
        row.push(format!("{:.*}", random.random_range(0..18), random.random_range(-50.0..50.0)));
        grid.push(row);
    }
    grid
}

fn write_delimited(grid: &Grid, delimiter: &str) -> Vec<u8> {
    let quote = |cell: &String| {
        let is_plain = !cell.contains(['"', '\n', '\t', ',', ';']) && cell.trim() == cell;
        if is_plain { cell.clone() } else { format!("\"{}\"", cell.replace('"', "\"\"")) }
    };
    // Unquoted, a header that starts with a comment marker is NumPy's, and loses the marker.
    let header = grid[0].iter().map(|name| format!("\"{}\"", name.replace('"', "\"\""))).collect::<Vec<_>>();
    let rows = grid[1..].iter().map(|row| row.iter().map(quote).collect::<Vec<_>>());
    std::iter::once(header).chain(rows).map(|cells| cells.join(delimiter) + "\n").collect::<String>().into()
}

fn write_gzip(grid: &Grid) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&write_delimited(grid, ";")).unwrap();
    encoder.finish().unwrap()
}

/// A cell is a JSON number wherever its text is a valid one.
fn write_json_lines(grid: &Grid) -> Vec<u8> {
    let format_member = |(name, cell): (&String, &String)| {
        let is_number = serde_json::from_str::<f64>(cell).is_ok();
        format!("{}:{}", json!(name), if is_number { cell.clone() } else { json!(cell).to_string() })
    };
    let format_row =
        |row| format!("{{{}}}\n", grid[0].iter().zip(row).map(format_member).collect::<Vec<_>>().join(","));
    grid[1..].iter().map(format_row).collect::<String>().into()
}

fn write_json_columns(grid: &Grid) -> Vec<u8> {
    let create_column = |column: usize| {
        grid[1..]
            .iter()
            .enumerate()
            .map(|(row, cells)| (row.to_string(), cells[column].clone()))
            .collect::<Value>()
    };
    grid[0].iter().cloned().zip((0..).map(create_column)).collect::<Value>().to_string().into()
}

fn write_parquet(grid: &Grid) -> Vec<u8> {
    let create_field = |name: &String| {
        let field = Type::primitive_type_builder(name, PhysicalType::BYTE_ARRAY)
            .with_repetition(Repetition::REQUIRED);
        field.with_converted_type(ConvertedType::UTF8).build().unwrap().into()
    };
    let schema = Type::group_type_builder("table")
        .with_fields(grid[0].iter().map(create_field).collect())
        .build()
        .unwrap();
    let mut writer = SerializedFileWriter::new(Vec::new(), schema.into(), Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    for index in 0..grid[0].len() {
        let cells: Vec<ByteArray> = grid[1..].iter().map(|row| row[index].as_str().into()).collect();
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<ByteArrayType>().write_batch(&cells, None, None).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.into_inner().unwrap()
}

fn write_workbook(grid: &Grid) -> Vec<u8> {
    let format_cell = |cell: &String| {
        let text = quick_xml::escape::escape(cell.as_str()).replace('\r', "&#13;");
        format!(r#"<c t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>"#)
    };
    let rows: String = grid
        .iter()
        .map(|row| format!("<row>{}</row>", row.iter().map(format_cell).collect::<String>()))
        .collect();
    let sheet = format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
    let link = |kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="r1" Type="{kind}" Target="{target}"/></Relationships>"#)
    };
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, contents) in [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        (
            "xl/workbook.xml",
            r#"<workbook xmlns:r="r"><sheets><sheet name="S" r:id="r1"/></sheets></workbook>"#.into(),
        ),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/sheet1.xml")),
        ("xl/worksheets/sheet1.xml", sheet),
    ] {
        archive.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(contents.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// RFC 4180, independently of the program's own reader.
fn parse_csv(bytes: &[u8]) -> Grid {
    let (mut grid, mut row, mut cell, mut is_quoted) = (Vec::new(), Vec::new(), String::new(), false);
    let mut characters = str::from_utf8(bytes).unwrap().chars().peekable();
    while let Some(c) = characters.next() {
        match (c, is_quoted) {
            ('"', true) if characters.next_if_eq(&'"').is_some() => cell.push('"'),
            ('"', _) => is_quoted = !is_quoted,
            (',' | '\n', false) => {
                row.push(std::mem::take(&mut cell));
                grid.extend((c == '\n').then(|| std::mem::take(&mut row)));
            }
            _ => cell.push(c),
        }
    }
    grid
}

/// The CSV of `predict`, and that of the explorer's export.
fn predict_both_ways(model: &Model, contents: &[u8]) -> [Grid; 2] {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), contents).unwrap();
    let (source, options, watch) =
        (Source::Path(file.path().into()), ReadOptions::default(), Watch::default());
    let (mut streamed, mut exported, mut predictions) =
        (Vec::new(), Vec::new(), Predictions::new(model, false));
    for batch in Batches::verbatim(&source, &options, &watch).unwrap() {
        predictions.write(&batch.unwrap(), &mut streamed).unwrap();
    }
    write_predictions(model, &Table::read_exact(&source, &options, &watch).unwrap(), &mut exported).unwrap();
    [parse_csv(&streamed), parse_csv(&exported)]
}

fn create_model(keys: &Value) -> Model {
    Model::from_json(&keys.to_string()).unwrap()
}

#[test]
fn every_cell_comes_back_from_every_format() {
    let writers: [fn(&Grid) -> Vec<u8>; 7] = [
        |grid| write_delimited(grid, ","),
        |grid| write_delimited(grid, "\t"),
        write_gzip,
        write_json_lines,
        write_json_columns,
        write_parquet,
        write_workbook,
    ];
    // The one documented change: a quote before what a spreadsheet would run.
    let guard = |cell: &String| {
        if ["=1+1", "+/- error"].contains(&cell.as_str()) { format!("'{cell}") } else { cell.clone() }
    };
    for seed in 0..150 {
        let grid = create_grid(&mut Random::seed_from_u64(seed));
        let component = json!({"weight": 1, "mean": [0], "covariance": [[100]]});
        let model = create_model(
            &json!({"format": 1, "family": "gaussian", "columns": [grid[0].last()], "components": [component]}),
        );
        let expected: Grid = grid.iter().map(|row| row.iter().map(guard).collect()).collect();
        for (format, write) in writers.iter().enumerate() {
            let [streamed, exported] = predict_both_ways(&model, &write(&grid));
            assert_eq!(streamed, exported, "seed {seed}, format {format}");
            let copied: Grid = streamed.iter().map(|row| row[..grid[0].len()].to_vec()).collect();
            assert_eq!(copied, expected, "seed {seed}, format {format}");
        }
    }
}

#[test]
fn predict_reads_the_names_and_levels_that_sample_writes() {
    let levels = ["+/- 1", "# 5", "two\nlines", "Total"];
    for name in NAMES {
        let component = json!({"weight": 1, "mean": [0.25, 0.25, 0.25, 0.25]});
        let model = create_model(
            &json!({"format": 1, "family": "categorical", "columns": [name], "levels": [levels], "components": [component]}),
        );
        let mut drawn = Vec::new();
        write_draws(&model, 40, 0, &mut drawn).unwrap();
        let [streamed, _] = predict_both_ways(&model, &drawn);
        let log_densities: Vec<f64> =
            streamed[1..].iter().map(|row| row.last().unwrap().parse().unwrap()).collect();
        assert!(
            log_densities.len() == 40
                && log_densities.iter().all(|value| (value - 0.25_f64.ln()).abs() < 1e-9),
            "{name}"
        );
    }
}

#[test]
fn sample_refuses_to_write_infinity() {
    let component = json!({"weight": 1, "mean": [700], "covariance": [[400]]});
    let model = create_model(
        &json!({"format": 1, "family": "lognormal", "columns": ["x"], "components": [component]}),
    );
    let mut drawn = Vec::new();
    assert!(
        write_draws(&model, 100, 0, &mut drawn)
            .unwrap_err()
            .to_string()
            .contains("\"x\" draws values beyond")
    );
    assert!(drawn.is_empty());
}
