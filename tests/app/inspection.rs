//! The short report, filters and the table of parameters, on a table whose groups differ in three columns of many.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::support::{Scratch, assert_near, column, numbers};

/// Every fourth row has 15 more calls, 90 fewer minutes and the basic plan. Row 2 lacks its calls.
fn create_customers() -> Scratch {
    let (scratch, rng) = (Scratch::new(), &mut Xoshiro256PlusPlus::seed_from_u64(1));
    let mut text = "a,b,c,d,calls,minutes,plan\n".to_owned();
    for row in 0..600 {
        let ([a, b, c, d, calls, minutes], group) =
            ([(); 6].map(|()| rng.sample::<f64, _>(StandardNormal)), f64::from(row % 4 == 0));
        let calls =
            if row == 1 { "-999".to_owned() } else { format!("{:.1}", 20.0 + 15.0 * group + 2.0 * calls) };
        let (minutes, plan) =
            (200.0 - 90.0 * group + 20.0 * minutes, if row % 4 == 0 { "basic" } else { "premium" });
        text += &format!("{a:.2},{b:.2},{c:.2},{d:.2},{calls},{minutes:.1},{plan}\n");
    }
    scratch.write("t.csv", text);
    scratch
}

#[test]
fn the_report_leads_with_the_groups_in_words() {
    let scratch = create_customers();
    let report = scratch.stdout("fit t.csv -k 2 -o m.json");
    let words = report.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("25%: high calls (35 against 20), low minutes"), "{report}");
    assert!(words.contains("100% plan = basic (against 0%)") && report.lines().count() <= 50, "{report}");
    assert!(!report.contains("Search") && scratch.stdout("fit t.csv -k 2 --verbose").contains("Search"));
    let model: serde_json::Value = serde_json::from_str(&scratch.read("m.json")).unwrap();
    let names: Vec<_> = model["fit"]["column_ranking"]
        .as_array()
        .unwrap()
        .iter()
        .map(|column| column["name"].as_str().unwrap())
        .collect();
    assert_eq!((names.len(), &names[..3]), (7, &["plan", "calls", "minutes"][..]));
}

#[test]
fn many_groups_stay_within_the_short_report() {
    let report = Scratch::new().stdout("fit @penguins -k 20 --covariance auto --starts 1");
    let length =
        report.lines().take_while(|line| !line.starts_with("Chosen") && !line.starts_with("Search")).count();
    assert!(report.contains("of 20 groups") && length <= 50, "{report}");
}

#[test]
fn conditions_and_groups_keep_the_rows_that_they_name() {
    let scratch = create_customers();
    let text = scratch.read("t.csv");
    let count_rows = |options: &str| {
        scratch.fit(&format!("t.csv -k 1 -c a {options}"))["fit"]["rows"].as_u64().unwrap() as usize
    };
    let rows = || numbers(&text, "calls").into_iter().zip(column(&text, "plan"));
    // The code -999 is missing, and so is not below 20.
    let expected = rows().filter(|&(calls, plan)| (0.0..=20.0).contains(&calls) && plan != "basic").count();
    assert_eq!(count_rows("--where calls<=20 --where plan!=basic"), expected);
    assert_eq!(count_rows("--where calls!="), 599);
    assert_eq!(count_rows("--where plan!=silver"), 600);
    assert!(scratch.refusal("fit t.csv --where plan<>basic").contains("a condition is"));
    scratch.stdout("fit t.csv -k 2 -c calls,minutes -o m.json");
    assert_eq!(count_rows("--within 2:m.json"), 150);
    assert!(scratch.stdout("fit t.csv -k 1 --where plan=basic").contains("Kept 150 of 600 rows"));
    assert!(scratch.refusal("fit t.csv --within 2:m.json -o m.json").contains("input"));
}

#[test]
fn a_bad_condition_names_the_column_and_its_values() {
    let scratch = create_customers();
    assert!(
        scratch
            .refusal("fit t.csv --where plan=Basic")
            .contains(r#"column "plan" has "basic" and "premium""#)
    );
    for condition in ["minutes=many", "minutes>1e6"] {
        assert!(
            scratch
                .refusal(&format!("fit t.csv --where {condition}"))
                .contains(r#"column "minutes" has numbers from "#)
        );
    }
    // A filtered row keeps its line number.
    assert!(scratch.refusal("fit t.csv --where plan=premium -c minutes --family poisson").contains("line 3"));
}

#[test]
fn the_table_of_parameters_matches_the_model_file() {
    let scratch = create_customers();
    let model = scratch.fit("t.csv -k 2 -c calls,minutes,plan --bootstrap 20 --parameters p.csv");
    let text = scratch.read("p.csv");
    let find_numbers = |start: &str| -> Vec<f64> {
        let line = text.lines().find_map(|line| line.strip_prefix(start)).unwrap();
        line.split(',').filter_map(|cell| cell.parse().ok()).collect()
    };
    let component = &model["components"][1];
    assert_eq!(
        find_numbers("2,mean,minutes,,")[..2],
        [&component["mean"][1], &component["mean_se"][1]].map(|value| value.as_f64().unwrap())
    );
    assert_eq!(
        find_numbers("2,covariance,calls,minutes,"),
        [component["covariance"][0][1].as_f64().unwrap()]
    );
    assert_near(find_numbers("2,probability,plan,basic,")[0], 1.0, 1e-6);
    assert_near(find_numbers("2,weight,,,")[0], 0.25, 1e-6);
}
