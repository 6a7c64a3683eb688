//! Delimited text as it is really saved.

use super::*;

const PLAIN: &str = "a: 1.5 2.25 3 | b: 10 20 35";

#[test]
fn one_table_in_many_forms() {
    let forms = [
        "a,b\n1.5,10\n2.25,20\n3,35",
        "\u{feff}a,b\r\n1.5,10\r\n2.25,20\r\n3,35\r\n",
        "a,b\r1.5,10\r2.25,20\r3,35\r",
        "a;b\n1,5;10\n2,25;20\n3;35\n",
        "a\tb\t\n1.5\t10\n2.25\t\t20\n3\t35\n",
        "a\tb\n1.5\t10\t\n2.25\t20\t\n3\t35\t\n",
        "a|b\n1.5|10\n2.25|20\n3|35\n",
        "a , b\n 1.5 , 10\n 2.25 , 20\n 3 , 35\n",
        "\"a\",\"b\"\n\"1,5\",\"10\"\n\"2,25\",\"20\"\n\"3\",\"35\"\n",
        "   a    b\n 1.5   10\n2.25   20\n   3   35  provisional\n",
        "a b\n1,5 10\n2,25 20\n3 35\n",
        "sep=;\na;b\n1.5;10\n2.25;20\n3;35\n",
        "# made by hand, today\na,b\n1.5,10\n# pause\n2.25,20\n#9,9\n3,35\n",
        "# a b\n1.5 10\n2.25 20\n3 35\n",
        "#a,b\n1.5,10\n2.25,20\n3,35\n",
        "Survey of 2024\n\na,b\n1.5,10\n\n2.25,20\n3,35\n\nSource: a survey\n",
        "Survey,\n,\na,b\n1.5,10\n2.25,20\n3,35\nTotal,65\n",
        "a,b\ncm,kg\n1.5,10\n2.25,20\n3,35\n",
        "Gain: 4\na;b\n[V];[counts]\n1.5;10\n2.25;20\n3;35\n",
        "a,b\n1.5,10\nSecond site,\na,b\n2.25,20\n3,35\n",
        " a    | b\n------+----\n 1.5  | 10\n 2.25 | 20\n 3    | 35\n(3 rows)\n",
        "a,b\n$1.50,10%\n$2.25,20%\n$3.00,35%\n",
    ];
    let misread: Vec<_> = forms
        .iter()
        .map(|form| (form, read_with(form, &ReadOptions::default()).map(|table| shown(&table))))
        .filter(|(_, read)| read.as_deref() != Ok(PLAIN))
        .collect();
    assert!(misread.is_empty(), "{misread:#?}");
}

#[test]
fn awkward_tables() {
    let cases = [
        ("1.5,10\n2.5,20\n", "column1: 1.5 2.5 | column2: 10 20"),
        ("\"a\" \"b\"\n\"1\" 1.5 7\n\"2\" 2.5 9\n", "column1: 1 2 | a: 1.5 2.5 | b: 7 9"),
        (",a\n0,1.5\n1,2.5\n", "column1: 0 1 | a: 1.5 2.5"),
        (",text\n0,one two\n1,three\n", "column1: 0 1 | text: one two three"),
        ("\"\",\"a\",\"b\"\n\"1\",\"x\",\"p\"\n\"2\",\"y\",\"q\"\n", "column1: 1 2 | a: x y | b: p q"),
        ("n,g\n,a\n1.5,b\n2.5,c\n", "n: _ 1.5 2.5 | g: a b c"),
        ("0,1,target\n5.1,3.5,0\n4.9,3,1\n", "0: 5.1 4.9 | 1: 3.5 3 | target: 0 1"),
        ("0,1,2\n1,0,1\n0,0,1\n", "0: 1 0 | 1: 0 0 | 2: 1 1"),
        ("0,1,2\n3,4,5\n6,7,8\n", "column1: 0 3 6 | column2: 1 4 7 | column3: 2 5 8"),
        ("0,1,2\n3.0,1.5,2\n4,0.5,3\n", "0: 3 4 | 1: 1.5 0.5 | 2: 2 3"),
        ("0,1,<0.5\n4,2,1.5\n3,7,2.5\n", "column1: 0 4 3 | column2: 1 2 7 | column3: <0.5 1.5 2.5"),
        ("0,1\n1.5,2.5\n3.5,4.5\n", "0: 1.5 3.5 | 1: 2.5 4.5"),
        ("land,2021,2022,2023\nx,1,2,4\ny,3,4,9\n", "land: x y | 2021: 1 3 | 2022: 2 4 | 2023: 4 9"),
        ("a\n1,5\n2,25\n3\n", "a: 1.5 2.25 3"),
        ("a\n1,5\n2,25\n", "a: 1.5 2.25"),
        ("a;b\n1.234,5;1.000\n2,5;2.000\n", "a: 1234.5 2.5 | b: 1000 2000"),
        ("a,b\n\"1,234\",0.5\n\"2,000\",1.5\n", "a: 1234 2000 | b: 0.5 1.5"),
        ("a,b\nNA,\n***,1\n2,n/a\n", "a: _ _ 2 | b: _ 1 _"),
        ("a,a\n1,2\n3,5\n", "a: 1 3 | a_2: 2 5"),
        (
            "t,n\n\"x, \"\"y\"\"\nz\",1\n5\" nail,2\n\"so\" said,3\n",
            "t: x, \"y\"\nz 5\" nail \"so\" said | n: 1 2 3",
        ),
        ("text\none\n\"# Heading, two\"\n", "text: one # Heading, two"),
        ("x,y\ninf,7\n2.5,8\n3.5,6\n", "x: inf 2.5 3.5 | y: 7 8 6"),
        ("x\n<0.5\n2.5\n3.5\n", "x: <0.5 2.5 3.5"),
        ("x,y,n\n1.5 kg,2 kg,1\nNA,300 g,5\n2 kg,1 kg,2\n", "x: 1.5 _ 2 | y: 2 kg 300 g 1 kg | n: 1 5 2"),
        ("0\n50.5\n51.5\n49.5\n48\n52\n50\n", "0: 50.5 51.5 49.5 48 52 50"),
        ("id,400.5,401.7,403\nx,1,2,4\ny,3,4,9\n", "id: x y | 400.5: 1 3 | 401.7: 2 4 | 403: 4 9"),
        ("Results\n800,7\n818,9\n830,1.5\n", "column1: 800 818 830 | column2: 7 9 1.5"),
        ("3 1 4 1.5 9", "column1: 3 1 4 1.5 9"),
        ("Na\n1.5\n2.5\n", "Na: 1.5 2.5"),
        ("a,b\n1,2\n2,2\n3,2\n4,2\n5,3\n15,11\n", "a: 1 2 3 4 5 15 | b: 2 2 2 2 3 11"),
        ("colour,n\n#ff0000,1\n#00ff00,2\n", "colour: #ff0000 #00ff00 | n: 1 2"),
        ("t,n\nlow,1\naverage,2\nhigh,3\nTotal,6\n", "t: low average high | n: 1 2 3"),
        ("t,n\nlow,1\nhigh,3\nTotal (all),4\nSource: x,\n", "t: low high | n: 1 3"),
        (
            "city       mean rain\nNew York   1.5\nOslo       2.5\nLa Paz     3.5\n",
            "city: New York Oslo La Paz | mean rain: 1.5 2.5 3.5",
        ),
        (
            "text\nwell, then\nno commas here\none, two, three\n",
            "text: well, then no commas here one, two, three",
        ),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "a: 1 4 6 | b: 2 5 7 | c: 3 _ 8"),
        ("x\n1.5\noops\n2.5\n3.5\n", "x: 1.5 oops 2.5 3.5"),
    ];
    let misread: Vec<_> = cases
        .iter()
        .map(|(form, expected)| {
            (form, read_with(form, &ReadOptions::default()).map(|table| shown(&table)), expected)
        })
        .filter(|(_, read, expected)| read.as_deref() != Ok(**expected))
        .collect();
    assert!(misread.is_empty(), "{misread:#?}");
}

#[test]
fn overrides_are_obeyed() {
    let options = ReadOptions {
        delimiter: Some(":".into()),
        decimal: Some(Decimal::Comma),
        skip: 2,
        no_header: true,
        ..Default::default()
    };
    assert_eq!(
        shown(&read_with("9:9\n9:9\n1,234:2\n3,456:4\n", &options).unwrap()),
        "column1: 1.234 3.456 | column2: 2 4"
    );
}

#[test]
fn encodings_come_from_a_mark_or_the_option() {
    let utf16: Vec<u8> = "\u{feff}é,b\n1,2\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(shown(&read(utf16)), "é: 1 | b: 2");
    let options = ReadOptions { encoding: Some("windows-1252".into()), ..Default::default() };
    assert_eq!(shown(&read_with(b"\xe9,b\n1,2\n", &options).unwrap()), "é: 1 | b: 2");
    assert!(
        refusal(b"\xe9,b\n1,2\n").contains("line 1 is not UTF-8; name the file's encoding, such as encoding")
    );
    assert!(refusal(b"a,b\nx,2\n\xe9,3\n").contains("line 3 is not UTF-8"));
}

#[test]
fn refusals_name_the_line_and_the_remedy() {
    for (contents, expected) in [
        ("", "empty"),
        ("a,b\n", "empty"),
        ("n,a\nx,1\n\",2\ny,3\n\",4\nz,5\n", "line 3 has a quote that takes in the rows down to line 5"),
        ("name\nada\nbo\ncy\n", "no numeric column"),
        ("a;b\n1,234;5\n2,345;7\n", "\"1,234\" on line 2, which can be read two ways; pass decimal"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", "line 3 has 3 cells where the table has 2"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n", "line 3 has 2 cells"),
        ("\0\0\0\x01binary", "not in a format"),
    ] {
        let message = refusal(contents);
        assert!(message.contains(expected), "{contents:?}: {message}");
    }
}

#[test]
fn lines_are_counted_across_chunks_blank_lines_and_quoted_breaks() {
    let mut text = String::from("t,x\r\n");
    (0..60_000).for_each(|row| text += &format!("\"one\r\ntwo\",{row}.5\r\n\r\n"));
    let table = read(text + "last,oops\r\n");
    assert_eq!((table.rows(), table.place(1)), (60_001, "line 5".to_owned()));
    assert!(
        note(&table.select(&Selection::default()).unwrap().notes, "stray-words")
            .contains("\"oops\" on line 180002")
    );
}

#[test]
fn a_name_that_looks_like_a_comment_or_a_summary_is_a_row() {
    let table =
        read_with("order,x\n#1000,1.5\n#1001,2.5\n# pause\n#123e45,3\nMax,2\n", &ReadOptions::default())
            .unwrap();
    assert_eq!(table.rows(), 4);
}
