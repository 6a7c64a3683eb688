//! Times the commands from file to file: each format in, and each output out.

mod support;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use parquet::data_type::DoubleType;
use parquet::file::writer::SerializedFileWriter;
use support::{Design, Outcome, heading, row, seconds, shown};

const SIZES: [usize; 2] = [500, 500_000];

type Rows = Vec<[f64; 4]>;

const JOBS: [(&str, &str); 17] = [
    ("read CSV", "fit t.csv -k 1 --json"),
    ("read CSV with decimal commas", "fit commas.csv -k 1 --json"),
    ("read aligned text", "fit aligned.txt -k 1 --json"),
    ("read gzip", "fit t.csv.gz -k 1 --json"),
    ("read JSON Lines", "fit t.jsonl -k 1 --json"),
    ("read xlsx", "fit t.xlsx -k 1 --json"),
    ("read Parquet", "fit t.parquet -k 1 --json"),
    ("read `.npy`", "fit t.npy -k 1 --json"),
    ("`fit -k 4 --json`", "fit t.csv -k 4 --json"),
    ("`fit -k 4`, the report", "fit t.csv -k 4"),
    ("`fit -k 4 --plot`, SVG", "fit t.csv -k 4 --plot out.svg"),
    ("`fit -k 4 --plot`, PNG", "fit t.csv -k 4 --plot out.png"),
    ("`fit -k 4 --segments`, a pixel a row", "fit picture.png -k 4 --segments out.png"),
    ("`predict`", "predict model.json t.csv -o out.csv"),
    ("`predict`, Parquet", "predict model.json t.parquet -o out.csv"),
    ("`predict --impute`, a cell missing in each row", "predict model.json gappy.csv --impute -o out.csv"),
    ("`sample`", "sample model.json -o out.csv -n"),
];

fn write_lines(
    mut out: impl Write,
    header: &str,
    rows: &Rows,
    line: impl Fn(usize, [f64; 4]) -> String,
) -> Outcome {
    out.write_all(header.as_bytes())?;
    rows.iter().enumerate().try_for_each(|(index, row)| writeln!(out, "{}", line(index, *row)))?;
    Ok(out.flush()?)
}

fn write_text(directory: &Path, rows: &Rows) -> Outcome {
    let file = |name| File::create(directory.join(name)).map(BufWriter::new);
    let (header, csv) = ("x0,x1,x2,x3\n", |_, row: [f64; 4]| row.map(|x| format!("{x:.6}")).join(","));
    write_lines(file("t.csv")?, header, rows, csv)?;
    write_lines(
        flate2::write::GzEncoder::new(file("t.csv.gz")?, flate2::Compression::fast()),
        header,
        rows,
        csv,
    )?;
    write_lines(file("commas.csv")?, "x0;x1;x2;x3\n", rows, |i, row| {
        csv(i, row).replace(',', ";").replace('.', ",")
    })?;
    write_lines(file("aligned.txt")?, "x0 x1 x2 x3\n", rows, |_, row| {
        row.map(|x| format!("{x:12.6}")).concat()
    })?;
    write_lines(file("t.jsonl")?, "", rows, |_, [a, b, c, d]| {
        format!(r#"{{"x0":{a:.6},"x1":{b:.6},"x2":{c:.6},"x3":{d:.6}}}"#)
    })?;
    write_lines(file("gappy.csv")?, header, rows, |index, mut row| {
        row[index % 4] = f64::NAN;
        csv(index, row)
    })
}

fn write_xlsx(path: &Path, rows: &Rows) -> Outcome {
    const OFFICE: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |kind, target| {
        format!(
            r#"<Relationships><Relationship Id="a" Type="{OFFICE}/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let cells =
        |row: &[f64; 4]| format!("<row>{}</row>", row.map(|x| format!("<c><v>{x:.6}</v></c>")).concat());
    let sheet = format!(
        "<worksheet><sheetData>{}</sheetData></worksheet>",
        rows.iter().map(cells).collect::<String>()
    );
    let mut archive = zip::ZipWriter::new(File::create(path)?);
    for (name, contents) in [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        (
            "xl/workbook.xml",
            format!(r#"<workbook xmlns:r="{OFFICE}"><sheets><sheet name="t" r:id="a"/></sheets></workbook>"#),
        ),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/sheet1.xml")),
        ("xl/worksheets/sheet1.xml", sheet),
    ] {
        archive.start_file(name, zip::write::SimpleFileOptions::default())?;
        archive.write_all(contents.as_bytes())?;
    }
    archive.finish()?;
    Ok(())
}

fn write_binary(directory: &Path, rows: &Rows) -> Outcome {
    let fields: String = (0..4).map(|j| format!("required double x{j};")).collect();
    let schema = Arc::new(parquet::schema::parser::parse_message_type(&format!("message t {{{fields}}}"))?);
    let mut parquet =
        SerializedFileWriter::new(File::create(directory.join("t.parquet"))?, schema, Arc::default())?;
    let mut group = parquet.next_row_group()?;
    for j in 0..4 {
        let mut column = group.next_column()?.ok_or("a column is missing")?;
        column.typed::<DoubleType>().write_batch(
            &rows.iter().map(|row| row[j]).collect::<Vec<_>>(),
            None,
            None,
        )?;
        column.close()?;
    }
    group.close()?;
    parquet.close()?;

    let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, 4), }}\n", rows.len());
    let values: Vec<u8> = rows.iter().flatten().flat_map(|value| value.to_le_bytes()).collect();
    let length = (header.len() as u16).to_le_bytes();
    std::fs::write(
        directory.join("t.npy"),
        [b"\x93NUMPY\x01\0", &length[..], header.as_bytes(), &values].concat(),
    )?;

    let pixels: Vec<u8> =
        rows.iter().flat_map(|row| [0, 1, 2].map(|j| (128.0 + 12.0 * row[j]) as u8)).collect();
    let mut encoder =
        png::Encoder::new(File::create(directory.join("picture.png"))?, 100, rows.len() as u32 / 100);
    encoder.set_color(png::ColorType::Rgb);
    Ok(encoder.write_header()?.write_image_data(&pixels)?)
}

fn main() -> Outcome {
    let model = Design::plain(4, 4).model(2)?;
    let mut directories = Vec::new();
    for size in SIZES {
        let (directory, table) = (tempfile::tempdir()?, model.sample(size, 2));
        let columns: Vec<_> = table.columns().iter().filter_map(|column| column.numbers()).collect();
        let rows: Rows = (0..size).map(|row| std::array::from_fn(|j| columns[j][row])).collect();
        std::fs::write(directory.path().join("model.json"), model.to_json())?;
        write_text(directory.path(), &rows)?;
        write_xlsx(&directory.path().join("t.xlsx"), &rows)?;
        write_binary(directory.path(), &rows)?;
        directories.push((directory, size));
    }
    heading(&["Command, on 4 columns", "500 rows", "500,000 rows"]);
    for (name, arguments) in JOBS {
        let mut cells = vec![name.to_owned()];
        for (directory, size) in &directories {
            let mut command = Command::new(env!("CARGO_BIN_EXE_emscope"));
            command.args(arguments.split(' ')).args(arguments.ends_with("-n").then(|| size.to_string()));
            command.current_dir(directory).stdout(Stdio::null());
            let run = || {
                let output = command.output()?;
                if output.status.success() {
                    Ok(())
                } else {
                    Err(String::from_utf8_lossy(&output.stderr).into())
                }
            };
            cells.push(shown(seconds(run)?));
        }
        row(&cells);
    }
    Ok(())
}
