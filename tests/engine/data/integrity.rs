//! No row is dropped on a guess, and typed formats give the cells that their writers meant.

use super::formats::{PARQUET, gzip};
use super::*;

const LOGICAL_TYPES: &[u8] = include_bytes!("../../fixtures/logical_types.parquet");
const FORMATTED_WORKBOOK: &[u8] = include_bytes!("../../fixtures/formatted.xlsx");
const FORTRAN_CUBE: &[u8] = include_bytes!("../../fixtures/fortran_cube.npy");

fn list_source_cells(table: &Table, name: &str) -> Vec<String> {
    let column = table.column(name).unwrap();
    (0..table.rows()).map(|row| column.source_cell(row).into_owned()).collect()
}

fn count_copied_rows(contents: &str) -> usize {
    with_file(contents, |source| {
        let batches = Batches::verbatim(source, &ReadOptions::default(), &Watch::default()).unwrap();
        batches.map(|batch| batch.unwrap().rows()).sum()
    })
}

#[test]
fn lines_that_parse_as_rows_are_rows() {
    for (contents, expected) in [
        (
            "text,language\n#rust is fast,en\n# 1 fan,en\nplain,de\n",
            "text: #rust is fast # 1 fan plain | language: en en de",
        ),
        ("name,x\n# 5,1.5\nb,2.5\n# a pause, later\nc,4\n", "name: # 5 b c | x: 1.5 2.5 4"),
        ("#ff0000,1.5\n#00ff00,2.5\n", "column1: #ff0000 #00ff00 | column2: 1.5 2.5"),
        ("# Samples,2\nname,x\na,1.5\nb,2.5\n", "name: a b | x: 1.5 2.5"),
        ("n\n1\n0\n2\n1\n0\n1\n5\n", "n: 1 0 2 1 0 1 5"),
        ("firm,x\nShell,7.5\nEni,3.5\nTotal,6\n", "firm: Shell Eni Total | x: 7.5 3.5 6"),
        ("state,x\nNY,7.5\nSC,3.5\nSD,6\n", "state: NY SC SD | x: 7.5 3.5 6"),
        ("x\n<1\n<1\n<1\n<1\n2.5\n", "x: <1 <1 <1 <1 2.5"),
        ("x\nBDL\nBDL\n2.5\n3.5\n4.5\n5.5\n", "x: BDL BDL 2.5 3.5 4.5 5.5"),
        ("town,<18,18-65,>65\na,1,5,2\nb,3,9,4\n", "town: a b | <18: 1 3 | 18-65: 5 9 | >65: 2 4"),
        ("NA,NA\n1.5,2\n2.5,3\n", "column1: _ 1.5 2.5 | column2: _ 2 3"),
        ("10,05\n9,87\n11,50\n", "column1: 10.05 9.87 11.5"),
        (
            "2024-03-01 12:30:00\n2024-03-01 12:31:00.5\n",
            "column1: 2024-03-01 12:30:00 2024-03-01 12:31:00.5",
        ),
        ("sep=~\na~b\n1.5~2\n", "a: 1.5 | b: 2"),
        (
            "Q1,Q2\nRate it,Price it\n\"{\"\"Id\"\":1}\",\"{\"\"Id\"\":2}\"\n1.5,2\n2.5,7\n3,4\n5,6\n",
            "Q1: 1.5 2.5 3 5 | Q2: 2 7 4 6",
        ),
    ] {
        let table = read(contents);
        assert_eq!(
            (shown(&table).as_str(), count_copied_rows(contents)),
            (expected, table.rows()),
            "{contents:?}"
        );
    }
    assert!(note(&read("a,b\n1,2.5\n# pause\n#9,9\n3,4\n").notes, "comments-skipped").contains("2 lines"));
}

#[test]
fn summaries_that_the_arithmetic_confirms_are_skipped_by_fit_and_predict_alike() {
    let rows = "a,10.25\nb,20.5\nc,30.125\nMax,4\n";
    for ending in ["Total,65\n", ",64.875\n", "Mean,16.2\nSD,11.5\nSource: a survey,\n"] {
        let contents = format!("name,x\n{rows}{ending}");
        assert_eq!((read(&contents).rows(), count_copied_rows(&contents)), (4, 4), "{ending}");
        assert!(note(&read(&contents).notes, "lines-skipped").contains("line 6"));
    }
    let long = format!("name,x\n{}Total,{}\n", rows.repeat(200_000), 64.875 * 200_000.0);
    assert_eq!((read(&long).rows(), count_copied_rows(&long)), (800_000, 800_000));
}

#[test]
fn ambiguous_lines_are_refused_with_their_cause() {
    let one_decimal: String = (0..30).map(|row| format!("{},{}\n", 10 + row % 4, row * 7 % 10)).collect();
    assert!(refusal(&one_decimal).contains("pass decimal , for one column"));
    let options = ReadOptions { decimal: Some(Decimal::Comma), ..Default::default() };
    assert_eq!(read_with(&one_decimal, &options).unwrap().columns()[0].cell(1), "11.7");
    assert!(refusal("name,age\nAda,36\nSmith, John,34\nBo,5\nCy,7\n").contains("line 3 has 3 cells"));
    assert!(refusal("```json\n[{\"a\":1}]\n```").contains("JSON (expected value at line 1"));
    assert!(refusal(r#"{"good":[{"a":1}],"bad":[{"a":2}]}"#).contains("each of good and bad"));
    assert!(refusal("{\"a\":1}\n{\"a\":2,\"a\":3}\n").contains("two values in row 2"));
}

#[test]
fn censored_cells_are_data_in_any_proportion() {
    let table = read("x;y\n<0,5;1\n≥ 3;2\n<0,5;4\n1,5;8\n");
    let column = &table.columns()[0];
    let cells: Vec<_> =
        column.censored_cells().iter().map(|cell| (cell.row, cell.side, cell.limit)).collect();
    assert_eq!(
        cells,
        [(0, CensoredSide::Below, 0.5), (1, CensoredSide::Above, 3.0), (2, CensoredSide::Below, 0.5)]
    );
    assert_eq!(format!("{:?}", column.numbers().unwrap()), "[NaN, NaN, NaN, 1.5]");
    assert!(read("readmitted\n<30\n>30\nNO\n>30\n").columns()[0].numbers().is_none());
}

#[test]
fn only_conventional_fill_values_far_from_the_rest_are_missing() {
    for (cell, is_missing) in [
        ("-99.9", true),
        ("-32768", true),
        ("-3.4028235e38", true),
        ("-998", false),
        ("999", false),
        ("2e20", false),
    ] {
        let table = read(format!("x\n1.5\n-2.5\n{cell}\n"));
        let (masked, _) = ReadingRecord::detect(&table, None).apply(&table);
        assert_eq!(masked.columns()[0].numbers().unwrap()[2].is_nan(), is_missing, "{cell}");
    }
}

#[test]
fn a_line_may_be_exactly_as_long_as_the_limit() {
    let create_file = |length: usize| format!("x,text\r\n1,a\r\n2,{}\r\n3,c\r\n", "b".repeat(length - 2));
    assert_eq!(read(create_file(limits::LINE)).rows(), 3);
    assert!(refusal(create_file(limits::LINE + 1)).contains("line 3 is over the limit"));
}

#[test]
fn json_cells_are_found_by_key_in_every_shape() {
    for (text, expected) in [
        (r#"{"a":{"0":1.5,"1":2.5},"b":{"1":20,"0":10,"2":30}}"#, "a: 1.5 2.5 _ | b: 10 20 30"),
        (r#"{"errors":[{"c":1},{"c":2}],"data":[{"a":1.5}]}"#, "a: 1.5"),
        (r#"{"data":[[1.5,10],[2.5,20]]}"#, "column1: 1.5 2.5 | column2: 10 20"),
        ("[1.5,10]\n[2.5,20]\n", "column1: 1.5 2.5 | column2: 10 20"),
        (r#"[["a","b"],[1.5,10]]"#, "a: 1.5 | b: 10"),
        (r#"{"0":1.5,"1":2.5}"#, "column1: 1.5 2.5"),
        (r#"{"name":"a","index":[5,9],"data":[1.5,2.5]}"#, "a: 1.5 2.5 | index: 5 9"),
        ("[1.5, NaN, -Infinity, 2]", "column1: 1.5 _ -Infinity 2"),
        ("[nm];[counts]\n1.5;2\n", "[nm]: 1.5 | [counts]: 2"),
    ] {
        assert_eq!(shown(&read(text)), expected, "{text}");
    }
}

#[test]
fn rare_json_keys_share_one_column() {
    let table = read((0..5000).map(|row| format!("{{\"key{row}\":1,\"x\":{row}.5}}\n")).collect::<String>());
    assert!(table.columns().iter().map(|column| &column.name).eq(["x", "other_keys"]));
    assert_eq!(table.columns()[1].cell(4999), "{\"key4999\":1}");
    assert!(note(&table.notes, "rare-keys").contains("5,000 keys"));
}

#[test]
fn parquet_logical_types_keep_every_digit() {
    let table = read(LOGICAL_TYPES);
    for (name, expected) in [
        ("x", ["0.1", "2.5"]),
        ("half", ["0.5", "-2"]),
        ("wait", ["26:30:00", "-00:00:01.500000"]),
        ("clock", ["12:34:56.000000001", ""]),
        ("seen", ["2023-11-14 22:13:20.123456789", "1969-12-31 23:59:59"]),
        ("utc", ["1970-01-01 00:00:00+00:00", "1970-01-01 00:00:01.500000+00:00"]),
        ("account", ["8792", "10000000000000000000000000000000000001"]),
        ("price", ["-0.050", "1.200"]),
        ("big", ["18446744073709551615", "1"]),
        ("key", ["01234567-89ab-cdef-0123-456789abcdef", ""]),
    ] {
        assert_eq!(list_source_cells(&table, name), expected, "{name}");
    }
    let fitted = table.select(&Selection::default()).unwrap().list_columns();
    assert!(!fitted.iter().any(|name| ["Unnamed: 0", "clock"].contains(&name.as_str())));
}

#[test]
fn a_partitioned_directory_is_one_table() {
    let root = tempfile::tempdir().unwrap();
    for directory in ["site=a%2Fb", "site=__HIVE_DEFAULT_PARTITION__"] {
        std::fs::create_dir(root.path().join(directory)).unwrap();
        std::fs::write(root.path().join(directory).join("0.parquet"), PARQUET).unwrap();
    }
    std::fs::write(root.path().join("_SUCCESS"), "").unwrap();
    let read_root =
        || Table::read(&Source::Path(root.path().into()), &ReadOptions::default(), &Watch::default());
    assert_eq!(list_source_cells(&read_root().unwrap(), "site"), ["", "", "", "a/b", "a/b", "a/b"]);
    std::fs::write(root.path().join("z.parquet"), LOGICAL_TYPES).unwrap();
    assert!(read_root().unwrap_err().to_string().contains("z.parquet: its columns are x, half"));
}

#[test]
fn a_sheet_is_read_as_excel_shows_it() {
    let table = read(FORMATTED_WORKBOOK);
    for (name, expected) in [
        ("site", ["# 5", "# 5", "b"]),
        ("rate", ["7%", "12.5%", "30%"]),
        ("zip", ["05972", "12345", "00007"]),
        ("took", ["26:30:00", "00:01:00", "12:00:00"]),
        ("at", ["09:05:00", "2024-03-01 09:05:01.250000", "2024-03-02"]),
        ("literal", ["0.5", "1.5", "2.5"]),
    ] {
        assert_eq!(list_source_cells(&table, name), expected, "{name}");
    }
    assert_eq!(table.column("rate").unwrap().numbers().unwrap()[..], [7.0, 12.5, 30.0]);
    assert!(
        note(&table.notes, "hidden-rows").contains("1 row that the sheet hides or filters out, from line 4")
    );
}

#[test]
fn arrays_images_and_padded_archives_keep_their_values() {
    assert!(
        shown(&read(FORTRAN_CUBE)).starts_with("column1: 0 6 | column2: 1 7 | column3: 2 8 | column4: 3 9")
    );
    let samples = [1000_u16, 1001].map(u16::to_be_bytes);
    let png = encode_grey_png([2, 1], png::BitDepth::Sixteen, samples.as_flattened(), 1);
    assert_eq!(shown(&read(png)), "grey: 1000 1001");
    assert_eq!(shown(&read([gzip(b"a\n1\n"), vec![0; 100_000]].concat())), "a: 1");
}

fn encode_grey_png(
    [width, height]: [u32; 2],
    depth: png::BitDepth,
    bytes: &[u8],
    orientation: u8,
) -> Vec<u8> {
    // A big-endian TIFF directory whose only entry is the orientation, tag 0x112.
    let exif = [b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0", &[orientation][..], &[0; 6]].concat();
    let (mut file, mut info) = (Vec::new(), png::Info::with_size(width, height));
    (info.bit_depth, info.exif_metadata) = (depth, Some(exif.into()));
    png::Encoder::with_info(&mut file, info)
        .unwrap()
        .write_header()
        .unwrap()
        .write_image_data(bytes)
        .unwrap();
    file
}

/// The expected rows are those of Pillow's `exif_transpose`.
#[test]
fn every_exif_orientation_is_applied() {
    let expected = [
        "1 2 3 4 5 6",
        "3 2 1 6 5 4",
        "6 5 4 3 2 1",
        "4 5 6 1 2 3",
        "1 4 2 5 3 6",
        "4 1 5 2 6 3",
        "6 3 5 2 4 1",
        "3 6 2 5 1 4",
    ];
    for (orientation, expected) in (1..).zip(expected) {
        let table = read(encode_grey_png([3, 2], png::BitDepth::Eight, &[1, 2, 3, 4, 5, 6], orientation));
        assert_eq!(shown(&table), format!("grey: {expected}"));
        assert_eq!(table.picture, Some(if orientation < 5 { (3, 2) } else { (2, 3) }));
    }
}

#[test]
fn an_array_is_read_in_either_byte_order_and_header_version() {
    let encode = |descriptor: &str, shape: &str, version: u8, data: &[u8]| {
        let header = format!("{{'descr': {descriptor}, 'fortran_order': False, 'shape': {shape}, }}  \n");
        let length = &(header.len() as u32).to_le_bytes()[..if version == 1 { 2 } else { 4 }];
        [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), data].concat()
    };
    assert_eq!(shown(&read(encode("'>i2'", "(2,)", 1, &[1, 0, 255, 254]))), "column1: 256 -2");
    assert_eq!(shown(&read(encode("'<f2'", "(1, 2)", 2, &[0, 0x3e, 0, 0xc0]))), "column1: 1.5 | column2: -2");
    assert_eq!(shown(&read(encode("'|b1'", "()", 3, &[1]))), "column1: 1");
    for descriptor in ["'<U8'", "'<M8[s]'", "'|O'", "[('a', '<f8'), ('b', '<i4', (2,))]"] {
        assert!(refusal(encode(descriptor, "(1,)", 1, &[0; 32])).contains("not a plain number"));
    }
}
