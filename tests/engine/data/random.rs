//! Seeded property tests: one table in random dialects, and damaged files. `FUZZ_ROUNDS` lengthens both.

use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::formats::{JPEG, NPY, PARQUET, WORKBOOK, gzip};
use super::*;

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("FUZZ_ROUNDS").map_or(400, |rounds| rounds.parse().unwrap())
}

fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    *choices.choose(random).unwrap()
}

/// Random columns of numbers, and a file that holds them beside, perhaps, a column of awkward text.
fn random_file(random: &mut Random) -> (Vec<Vec<f64>>, String) {
    let (rows, width) = (random.random_range(6..40), random.random_range(2..6));
    let value = |random: &mut Random, row: usize| {
        let is_missing = row > 2 && random.random_bool(0.05);
        if is_missing { f64::NAN } else { f64::from(random.random_range(-500_000..500_000) * 2 + 1) / 100.0 }
    };
    let columns: Vec<Vec<f64>> =
        (0..width).map(|_| (0..rows).map(|row| value(random, row)).collect()).collect();

    let delimiter = pick(random, &[",", ";", "\t", "|", " ", "   ", ", "]);
    let is_spaced = delimiter.starts_with(' ');
    let (ending, missing) = (
        pick(random, &["\n", "\r\n", "\r"]),
        pick(random, &["NA", "NaN", "null", "?", if is_spaced { "-" } else { "" }]),
    );
    let [quote_all, decimal_comma, has_words, has_header] =
        [0.2, 0.4, 0.4, 0.8].map(|chance| random.random_bool(chance));
    let quote = |cell: String| {
        let must = cell.contains(['"', '\n', ' ']) || cell.contains(&delimiter[..1]);
        if must || quote_all { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
    };
    let line = |cells: Vec<String>| cells.into_iter().map(quote).collect::<Vec<_>>().join(delimiter) + ending;

    let mut text = pick(random, &["", "\u{feff}"]).to_owned();
    text += &pick(random, &["", "", "# made by a script; do not edit, please\n", "Results\n\n"])
        .replace('\n', ending);
    if has_header {
        text += &line((0..width + usize::from(has_words)).map(|column| format!("name{column}")).collect());
    }
    for row in 0..rows {
        let number = |value: f64| {
            if value.is_nan() {
                missing.to_owned()
            } else {
                value.to_string().replace('.', if decimal_comma { "," } else { "." })
            }
        };
        let mut cells: Vec<String> = columns.iter().map(|column| number(column[row])).collect();
        cells.extend(
            has_words
                .then(|| pick(random, &["plain", "a, b; c", "say \"hi\"", "two\nlines", "米"]).to_owned()),
        );
        text += &line(cells);
        text += if random.random_bool(0.05) { ending } else { "" };
    }
    (columns, text + pick(random, &["", "", "Source:survey"]))
}

#[test]
fn any_dialect_reads_back_the_same_numbers() {
    for seed in seeds() {
        let (columns, text) = random_file(&mut Random::seed_from_u64(seed));
        let table =
            read_with(&text, &ReadOptions::default()).unwrap_or_else(|error| panic!("{error} in {text:?}"));
        let read: Vec<_> = table.columns().iter().filter_map(Column::numbers).collect();
        assert_eq!(format!("{read:?}"), format!("{columns:?}"), "{text:?}");
    }
}

fn damage(bytes: &mut Vec<u8>, random: &mut Random) {
    for _ in 0..random.random_range(1..6) {
        let at = random.random_range(0..=bytes.len());
        let end = (at + random.random_range(0..40)).min(bytes.len());
        match random.random_range(0..8) {
            0 => drop(bytes.drain(at..end)),
            1 => bytes.extend_from_within(at..end),
            2 => bytes.truncate(at),
            3 | 4 => bytes.insert(at, pick(random, b"\"\n\r,;\t #-.e0{}[]")),
            _ => bytes.get_mut(at).into_iter().for_each(|byte| *byte = random.random()),
        }
    }
}

#[test]
fn a_damaged_file_gives_a_sound_table_or_one_line() {
    let json = br#"[{"a":1.5,"b":{"c":"x"}},{"a":null,"d":[1,2]}]"#;
    let whole = [
        PARQUET,
        WORKBOOK,
        NPY,
        JPEG,
        json,
        b"{\"a\":1}\n{\"a\":\"2\"}\n",
        &gzip(b"a;b\n1,5;2\n3;4\n"),
        b"#\n,\n\"a\" 1\n",
    ]
    .map(<[u8]>::to_vec);
    for seed in seeds() {
        let random = &mut Random::seed_from_u64(seed);
        for mut bytes in [random_file(random).1.into_bytes(), whole.choose(random).unwrap().clone()] {
            damage(&mut bytes, random);
            let options = ReadOptions {
                no_header: random.random_bool(0.1),
                skip: pick(random, &[0, 0, 0, 2]),
                ..Default::default()
            };
            let kind = pick(random, &[Kind::Auto, Kind::Counts, Kind::Binary, Kind::Categories]);
            let rows = read_with(&bytes, &options).and_then(|table| {
                assert!(table.columns().iter().all(|column| column.rows() == table.rows()), "seed {seed}");
                Ok((table.select(&Selection { kind, ..Default::default() })?.rows(), table.rows()))
            });
            match rows {
                Ok((selected, read)) => assert_eq!(selected, read, "seed {seed}"),
                Err(error) => assert!(!error.to_string().contains(char::is_control), "seed {seed}: {error}"),
            }
        }
    }
}
