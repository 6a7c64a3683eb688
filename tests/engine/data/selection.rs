//! Which columns a fit gets, and as what.

use super::*;

type Maker = (&'static str, fn(usize) -> String);

const MEASURED: Maker = ("size", |row| format!("{}.5", row * 37 % 101));

fn table(columns: &[Maker]) -> Table {
    let line = |cells: Vec<String>| cells.join(",") + "\n";
    let rows = (0..120).map(|row| line(columns.iter().map(|column| column.1(row)).collect()));
    read(line(columns.iter().map(|column| column.0.to_owned()).collect()) + &rows.collect::<String>())
}

fn chosen(columns: &[Maker], kind: Kind) -> Vec<String> {
    table(columns).select(&Selection { kind, ..Default::default() }).unwrap().groups[0]
        .schema()
        .columns()
        .to_vec()
}

#[test]
fn what_is_no_measurement_is_left_out_with_its_reason() {
    let dataset = table(&[
        ("", |row| row.to_string()),
        ("customerID", |row| (row * 7919 % 1000).to_string()),
        ("when", |row| format!("2024-01-{:02}", row % 28 + 1)),
        ("year", |row| (2007 + row % 3).to_string()),
        MEASURED,
        ("version", |_| "7".into()),
        ("smokes", |row| (row % 2).to_string()),
        ("town", |row| ["Oslo", "Lima"][row % 2].into()),
        ("z", |row| (row / 10 + 1).to_string()),
    ])
    .select(&Selection::default())
    .unwrap();
    assert_eq!(dataset.groups[0].clone().schema().columns(), ["size"]);
    assert_eq!(
        note(&dataset.notes, "columns-left-out"),
        "Left out column1 (row numbers); customerID (identifiers); when and year (dates); version (constant); \
         smokes (two-valued); town (text); z (codes). Choose columns with -c."
    );
}

#[test]
fn an_index_is_not_fitted_for_want_of_other_numbers() {
    let message = refusal(",a,b\n0,x,p\n1,y,q\n2,x,q\n3,y,p\n");
    assert!(
        message.contains("column1 (row numbers)") && message.contains("try family categorical"),
        "{message}"
    );
}

#[test]
fn three_evenly_filled_values_beside_measurements_are_codes() {
    let cylinders: Maker = ("cyl", |row| (4 + 2 * (row % 3)).to_string());
    let eggs: Maker = ("eggs", |row| [2, 4].get(row % 10).unwrap_or(&3).to_string());
    assert_eq!(chosen(&[MEASURED, cylinders, eggs], Kind::Auto), ["size", "eggs"]);
}

#[test]
fn a_range_of_numbers_that_are_names_goes_by_name() {
    let selection = Selection { columns: Some(vec!["0-1".into()]), ..Selection::default() };
    let dataset = read(",0,1,2\n0,1.5,2,3\n1,2.5,4,1\n").select(&selection).unwrap();
    assert_eq!(dataset.groups[0].clone().schema().columns(), ["0", "1"]);
}

#[test]
fn small_whole_numbers_can_be_measurements() {
    let (first, second): (Maker, Maker) =
        (("q1", |row| (row % 5 + 1).to_string()), ("q2", |row| (row / 7 % 5 + 1).to_string()));
    assert_eq!(chosen(&[first, second], Kind::Auto), ["q1", "q2"]);
    assert_eq!(chosen(&[first], Kind::Auto), ["q1"]);
    assert_eq!(
        chosen(&[MEASURED, ("goals", |row| (row + 1).trailing_zeros().to_string())], Kind::Auto),
        ["size", "goals"]
    );
    assert_eq!(chosen(&[MEASURED, ("rating", first.1)], Kind::Auto), ["size", "rating"]);
}

#[test]
fn constants_and_codes_stay_in_binary_and_categorical_fits() {
    let flags: [Maker; 4] = [
        ("id", |row| row.to_string()),
        ("a", |row| (row % 2).to_string()),
        ("b", |_| "0".into()),
        ("c", |row| ["yes", "No", ""][row % 3].into()),
    ];
    assert_eq!(chosen(&flags, Kind::Auto), ["a", "b", "c"]);
    assert_eq!(chosen(&[flags[0], MEASURED, flags[2], flags[3]], Kind::Categories), ["b", "c"]);
}

#[test]
fn a_frequency_table_keeps_its_values() {
    let table = read("value,count\n0,5\n1,9\n2,4\n3,3\n4,1\n5,0\n6,1\n");
    let weighted = Selection { weights: Some("COUNT".into()), ..Default::default() };
    assert_eq!(table.select(&weighted).unwrap().groups[0].clone().schema().columns(), ["value"]);
    assert!(
        read("v,count\n1.5,3\n2.5,-2\n")
            .select(&weighted)
            .unwrap_err()
            .to_string()
            .contains("\"-2\" on line 3")
    );
}

#[test]
fn a_slip_in_a_name_gets_the_nearest() {
    let selection = Selection { columns: Some(vec!["wating".into()]), ..Default::default() };
    assert!(
        read("eruptions,waiting\n1,2\n")
            .select(&selection)
            .unwrap_err()
            .to_string()
            .ends_with("did you mean \"waiting\"?")
    );
}

#[test]
fn levels_are_sorted_and_carry_over_to_another_table() {
    let selection = Selection { kind: Kind::Categories, ..Default::default() };
    let schema = read("n,w\n10,b\n9,a\n10,NA\n").select(&selection).unwrap().groups[0].clone().schema();
    assert_eq!(
        schema,
        Schema::Categories {
            columns: vec!["n".into(), "w".into()],
            levels: vec![vec!["9".into(), "10".into()], vec!["a".into(), "b".into()]]
        }
    );
    let Features::Categories(columns) =
        read("W,N\nnew,9.0\nb,10\n").conform(&schema, &mut Vec::new()).unwrap()
    else {
        panic!("not categories")
    };
    assert_eq!([&columns[0].codes[..], &columns[1].codes[..]], [[0, 1], [UNKNOWN, 1]]);
}

#[test]
fn numbers_are_shared_with_the_table_and_empty_rows_keep_their_place() {
    let table = read("a,b\n1.5,2.5\nNA,NA\n3.5,1.5\n");
    let dataset = table.select(&Selection::default()).unwrap();
    let Features::Numbers(columns) = &dataset.groups[0].clone() else { panic!("not numbers") };
    assert!(std::sync::Arc::ptr_eq(&columns[0].values, table.columns()[0].numbers().unwrap()));
    assert!(dataset.rows() == 3 && note(&dataset.notes, "rows-left-out").contains("line 3"));
}

#[test]
fn every_bundled_set_opens_with_its_defaults() {
    for sample in samples() {
        let table = Table::read(&Source::Sample(sample), &ReadOptions::default(), &Watch::default()).unwrap();
        let dataset = table.select(&Selection::default()).unwrap();
        assert_eq!(table.notes, [], "{}", sample.name);
        assert_eq!(
            (dataset.truth.is_some(), dataset.weights.is_some()),
            (sample.truth.is_some(), sample.weights.is_some())
        );
        let width = dataset.groups[0].clone().schema().count_entries();
        let known = [
            ("heights", 1),
            ("iris", 4),
            ("wine", 13),
            ("digits_binary", 64),
            ("chelsea", 3),
            ("london_deaths", 1),
        ];
        assert!(
            known.iter().all(|&(name, columns)| name != sample.name || width == columns),
            "{}",
            sample.name
        );
    }
}

#[test]
fn indexes_timestamps_and_axes_are_no_measurements() {
    let columns: [Maker; 6] = [
        ("", |row| (row * 53 % 199).to_string()),
        ("time", |row| (1_700_000_000 + row * row).to_string()),
        ("when", |row| (20_240_101 + row % 28).to_string()),
        ("wavelength", |row| format!("{}.5", 400 + 2 * row)),
        ("subject_no", |row| (row / 2).to_string()),
        MEASURED,
    ];
    assert_eq!(chosen(&columns, Kind::Auto), ["size"]);
    assert_eq!(chosen(&columns[3..4], Kind::Auto), ["wavelength"]);
}

#[test]
fn a_lone_minus_999_is_a_missing_value() {
    let notes = |text: &str| read(text).select(&Selection::default()).unwrap().notes;
    assert!(note(&notes("x\n1.5\n-999\n2.5\n"), "rows-left-out").contains("line 3"));
    assert_eq!(notes("x\n1.5\n-999\n-750.5\n"), []);
}
