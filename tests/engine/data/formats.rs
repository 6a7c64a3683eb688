//! Formats other than delimited text. The binary fixtures were written by pandas, openpyxl, NumPy and Pillow.

use std::io::Write;

use parquet::data_type::DoubleType;
use parquet::file::writer::SerializedFileWriter;

use super::*;

pub const PARQUET: &[u8] = include_bytes!("../../fixtures/mixed.parquet");
pub const WORKBOOK: &[u8] = include_bytes!("../../fixtures/survey.xlsx");
pub const NPY: &[u8] = include_bytes!("../../fixtures/rows.npy");
const FORTRAN_NPY: &[u8] = include_bytes!("../../fixtures/columns.npy");
pub const JPEG: &[u8] = include_bytes!("../../fixtures/turned.jpg");

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn verbatim(contents: impl AsRef<[u8]>) -> Vec<Table> {
    with_file(contents, |source| {
        Batches::verbatim(source, &ReadOptions::default(), &Watch::default())
            .unwrap()
            .collect::<Result<_>>()
            .unwrap()
    })
}

#[test]
fn json_in_its_usual_shapes() {
    for text in [
        "{\"a\":1.5,\"b\":10}\n{\"b\":20}\n\n{\"b\":\"35\",\"a\":3}\n",
        "\u{feff}[\n {\"a\":1.5,\"b\":10}, {\"a\":NaN,\"b\":20}, {\"a\":3,\"b\":35}]",
        r#"{"count":3,"data":[{"a":1.5,"b":10},{"a":null,"b":20},{"a":3,"b":35}]}"#,
        r#"{"0":{"a":1.5,"b":10},"1":{"a":null,"b":20},"2":{"a":3,"b":35}}"#,
        r#"{"columns":["a","b"],"index":[0,1,2],"data":[[1.5,10],[null,20],[3,35]]}"#,
        r#"{"a":{"0":1.5,"1":null,"2":3},"b":{"0":10,"1":20,"2":35}}"#,
    ] {
        assert_eq!(shown(&read(text)), "a: 1.5 _ 3 | b: 10 20 35", "{text}");
    }
    assert_eq!(shown(&read(r#"[{"size":{"w":1},"t":"NaN \" NaN"}]"#)), "size.w: 1 | t: NaN \" NaN");
    assert_eq!(
        shown(&read(r#"{"0":{"x":1,"y":2,"z":4},"1":{"x":3,"y":5,"z":6}}"#)),
        "0: 1 2 4 | 1: 3 5 6 | index: x y z"
    );
    assert_eq!(shown(&read(r#"{"columns":["a","a"],"data":[[1,2],[3,5]]}"#)), "a: 1 3 | a_2: 2 5");
    assert_eq!(shown(&read(r#"{"x":{"a":1.5},"y":{"a":3}}"#)), "a: 1.5 3 | index: x y");
    assert!(refusal("{\"a\":1}\n{\"a\":2,}\n").contains("line 2"));
}

#[test]
fn parquet_is_copied_by_row_groups_and_fitted_whole() {
    let schema = parquet::schema::parser::parse_message_type("message m { required double x; }").unwrap();
    let mut bytes = Vec::new();
    let mut writer = SerializedFileWriter::new(&mut bytes, schema.into(), Default::default()).unwrap();
    let values: Vec<f64> = (0..100_000).map(f64::from).collect();
    for part in values.chunks(30_000) {
        let mut group = writer.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<DoubleType>().write_batch(part, None, None).unwrap();
        column.close().unwrap();
        group.close().unwrap();
    }
    writer.close().unwrap();

    let batches = verbatim(&bytes);
    assert_eq!(batches.iter().map(|batch| batch.rows()).collect::<Vec<_>>(), [60_000, 40_000]);
    assert_eq!(batches[1].columns()[0].numbers().unwrap()[..], values[60_000..]);
    assert_eq!(batches[1].place(0), "row 60001");
    assert_eq!(read(&bytes).columns()[0].numbers().unwrap()[..], values);
}

#[test]
fn parquet_with_nulls_dates_and_nesting() {
    for bytes in [PARQUET.to_vec(), gzip(PARQUET)] {
        let table = read(bytes);
        assert!(shown(&table).starts_with(
            "a: 1.5 _ 3 | b: 10 20 35 | word: x _ z | flag: true false true | when: 2024-03-01"
        ));
        assert_eq!(
            table.select(&Selection::default()).unwrap().groups[0].clone().schema().columns(),
            ["a", "b"]
        );
    }
    let batch = &verbatim(PARQUET)[0];
    assert_eq!(batch.column("id").unwrap().source_cell(1), "1152921504606846983");
    assert_eq!(batch.column("price").unwrap().source_cell(0), "1.25");
}

#[test]
fn a_workbook_opens_at_its_first_sheet_of_numbers() {
    let table = read(WORKBOOK);
    assert_eq!(shown(&table), "a: 1.5 _ 3 | b: 10 20 35 | when: 2024-03-01 2024-03-02 2024-03-03");
    assert!(note(&table.notes, "sheet").contains("\"Data\"") && table.place(0) == "line 4");
    let sheet =
        |name: &str| read_with(WORKBOOK, &ReadOptions { sheet: Some(name.into()), ..Default::default() });
    assert_eq!([shown(&sheet("more").unwrap()), shown(&sheet("3").unwrap())], ["c: 7 9"; 2]);
    assert!(sheet("Less").unwrap_err().to_string().contains("About, Data, More"));
}

#[test]
fn arrays_in_either_order() {
    assert_eq!([shown(&read(NPY)), shown(&read(FORTRAN_NPY))], ["column1: 1.5 _ 3 | column2: 10 20 35"; 2]);
    assert!(refusal(&NPY[..NPY.len() - 4]).contains("cut short"));
}

#[test]
fn a_photograph_is_turned_upright_and_has_positions_on_request() {
    let table = read(JPEG);
    assert_eq!(table.picture, Some((8, 16)));
    let red = table.column("red").unwrap();
    assert!(red.numbers().unwrap()[7] > 200.0 && red.numbers().unwrap()[127] < 50.0);
    assert_eq!(
        table.select(&Selection::default()).unwrap().groups[0].clone().schema().columns(),
        ["red", "green", "blue"]
    );
    assert_eq!([table.column("x").unwrap().cell(19), table.column("y").unwrap().cell(19)], ["3", "2"]);
}

#[test]
fn gzip_is_unpacked_within_limits() {
    assert_eq!(shown(&read([gzip(b"a\n1\n"), gzip(b"2\n")].concat())), "a: 1 2");
    assert!(refusal(&gzip(b"a,b\n1,2\n3,4\n")[..20]).contains("cut short"));
    let bomb =
        [gzip(b"a\n1\n2\n"), gzip(&[b"#".repeat(1 << 20), b"\n".to_vec()].concat()).repeat(200)].concat();
    assert!(refusal(bomb).contains("decompressed size is over the limit"));
}

#[test]
fn input_past_a_limit_is_refused() {
    assert!(
        refusal("x".repeat(limits::LINE + (1 << 20)) + &"y".repeat(limits::LINE))
            .contains("line 1 is over the limit of 16 MB")
    );
    assert!(refusal("1,".repeat(limits::COLUMNS + 1)).contains("over the limit of 100,000 columns"));
}

#[test]
fn a_folder_is_a_document_for_each_file() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::create_dir(directory.path().join("pets")).unwrap();
    for (name, text) in
        [("b.txt", "red wine"), ("pets/a.txt", "red cat"), (".hidden", "no"), ("c.bin", "\0\0")]
    {
        std::fs::write(directory.path().join(name), text).unwrap();
    }
    let table =
        Table::read(&Source::Path(directory.path().into()), &ReadOptions::default(), &Watch::default())
            .unwrap();
    assert!(shown(&table).ends_with("a.txt | folder: _ pets | text: red wine red cat"));
    let dataset = table.select(&Selection::default()).unwrap();
    assert!(
        dataset.groups[0].clone().schema().count_entries() == 3
            && note(&dataset.notes, "files-left-out").contains("c.bin")
    );
}

#[test]
fn batches_keep_the_files_own_text() {
    let batches = verbatim(String::from("code,x\n") + &"007,1.50\n".repeat(600_000));
    assert!(batches.len() > 1 && batches.iter().map(Table::rows).sum::<usize>() == 600_000);
    assert_eq!([batches[1].columns()[0].cell(0), batches[1].columns()[1].cell(0)], ["007", "1.50"]);
    assert_eq!(batches[1].place(0), format!("line {}", batches[0].rows() + 2));
}

#[test]
fn following_a_file_gives_whole_rows_as_they_arrive() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write!(file, "a,b\n1,2\n3,5\n7,").unwrap();
    let watch = Watch::default();
    let mut batches =
        Batches::follow(&Source::Path(file.path().into()), &ReadOptions::default(), &watch).unwrap();
    let mut table = batches.next().unwrap().unwrap();
    assert_eq!(table.rows(), 2);
    writeln!(file, "11").unwrap();
    table.append(&batches.next().unwrap().unwrap());
    assert_eq!((shown(&table), table.place(2)), ("a: 1 3 7 | b: 2 5 11".to_owned(), "line 4".to_owned()));
    watch.cancel();
    assert_eq!(batches.next().unwrap().unwrap_err(), emscope_engine::error::Error::Interrupted);
}

#[test]
fn json_lines_can_be_followed() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write!(file, "{{\"a\":1,\"b\":null}}\n{{\"b\":").unwrap();
    let source = Source::Path(file.path().into());
    let mut batches = Batches::follow(&source, &ReadOptions::default(), &Watch::default()).unwrap();
    let mut table = batches.next().unwrap().unwrap();
    writeln!(file, "5,\"new\":0,\"a\":2}}").unwrap();
    table.append(&batches.next().unwrap().unwrap());
    assert_eq!(shown(&table), "a: 1 2 | b: _ 5");
}
