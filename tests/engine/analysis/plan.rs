//! Each column's role and artefacts follow from its values.

use rand::RngExt;

use super::{fit, has_note, normals, random, shaped};
use emscope_engine::analysis::{Analysis, Artefacts, Covariance, K, Settings};
use emscope_engine::data::Table;
use emscope_engine::family::{FamilyKind, Shape};
use emscope_engine::mixture::Model;
use emscope_engine::plan::{ArtefactKind, Role};

fn create_table(columns: &[(&str, Vec<f64>)]) -> Table {
    Table::from_columns(columns.iter().cloned()).unwrap()
}

/// Normal values, rounded to multiples of `1 / scale`.
fn draw_rounded(row_count: usize, [mean, deviation, scale]: [f64; 3], seed: u64) -> Vec<f64> {
    let values = normals(row_count, mean, deviation, &mut random(seed));
    values.into_iter().map(|value| (value * scale).round() / scale).collect()
}

fn draw_measurements(row_count: usize, seed: u64) -> Vec<f64> {
    draw_rounded(row_count, [50.0, 8.0, 100.0], seed)
}

fn draw_integers(row_count: usize, range: std::ops::RangeInclusive<i32>, seed: u64) -> Vec<f64> {
    let rng = &mut random(seed);
    (0..row_count).map(|_| rng.random_range(range.clone()).into()).collect()
}

/// The column with `value` in every row whose index is a multiple of `period`.
fn overwrite_rows(mut column: Vec<f64>, period: usize, value: f64) -> Vec<f64> {
    column.iter_mut().step_by(period).for_each(|cell| *cell = value);
    column
}

fn list_fitted(table: &Table, settings: &Settings) -> Vec<String> {
    let analysis = Analysis::new(table, settings).unwrap();
    let fitted = analysis.plan().columns().iter().filter(|column| column.role == Role::Fitted);
    fitted.map(|column| column.name.clone()).collect()
}

/// Each artefact as `column: kind`.
fn list_artefacts(table: &Table, settings: &Settings) -> Vec<String> {
    let analysis = Analysis::new(table, settings).unwrap();
    let columns = analysis.plan().columns().iter();
    columns
        .flat_map(|column| {
            column.artefacts.iter().map(|artefact| format!("{}: {}", column.name, artefact.kind))
        })
        .collect()
}

fn assert_predict_agrees(table: &Table, settings: &Settings) -> emscope_engine::analysis::Fit {
    let fit = fit(table, settings);
    let scores = Model::from_json(&fit.to_json()).unwrap().predict(table).unwrap();
    super::assert_near((0..table.rows()).map(|row| scores.log_density(row)).sum(), fit.log_likelihood, 1e-6);
    fit
}

fn with_k(k: usize) -> Settings {
    Settings { k: Some(k.into()), ..Settings::default() }
}

#[test]
fn a_name_never_drops_a_measurement() {
    let names = ["sales_to_date", "rain_mm_per_year", "minutes_on_phone"];
    let columns = [0, 1, 2].map(|index| (names[index], draw_rounded(200, [2050.0, 20.0, 1.0], index as u64)));
    assert_eq!(list_fitted(&create_table(&columns), &with_k(1)), names);

    let names = ["a", "b", "buys_red_label", "report_sex", "class"];
    let items = [0, 1, 2, 3, 4].map(|index| (names[index], draw_integers(200, 0..=1, index as u64)));
    assert_eq!(list_fitted(&create_table(&items), &with_k(1)), names[..4]);
}

#[test]
fn a_restarting_counter_and_a_subject_number_are_not_fitted() {
    let table = create_table(&[
        ("sample", (0..350).map(|row| f64::from(row % 150 + 1)).collect()),
        ("chick", (0..350).map(|row| f64::from(row / 5 + 1)).collect()),
        ("mass", draw_measurements(350, 1)),
    ]);
    assert_eq!(list_fitted(&table, &with_k(1)), ["mass"]);
}

#[test]
fn response_patterns_with_counts_are_refused() {
    let create_patterns = |row_count: usize| {
        let create_item = |bit: usize| (0..row_count).map(|row| (row >> bit & 1) as f64).collect();
        let counts = draw_integers(row_count, 1..=90, 1);
        create_table(&[("a", create_item(0)), ("b", create_item(1)), ("c", create_item(2)), ("freq", counts)])
    };
    let message = Analysis::new(&create_patterns(8), &with_k(2)).err().unwrap().to_string();
    assert!(message.contains("weights \"freq\""), "{message}");
    assert!(Analysis::new(&create_patterns(40), &with_k(2)).is_ok());
}

#[test]
fn rounded_functions_are_redundant_and_strong_correlations_are_not() {
    let [a, b, noise] = [1, 2, 3].map(|seed| normals(5000, 50.0, 8.0, &mut random(seed)));
    let is_redundant = |function: fn(f64, f64, f64) -> f64| {
        let c = (0..a.len()).map(|row| function(a[row], b[row], noise[row])).collect();
        let round =
            |values: Vec<f64>| values.into_iter().map(|value| (10.0 * value).round() / 10.0).collect();
        let table = create_table(&[("a", round(a.clone())), ("b", round(b.clone())), ("c", round(c))]);
        list_artefacts(&table, &with_k(1)) == ["c: redundant"]
    };
    assert!(is_redundant(|a, b, _| 100.0 - a - b));
    assert!(is_redundant(|_, b, _| 1.8 * b + 32.0));
    assert!(is_redundant(|a, _, _| 10.0 * (a / 30.0).exp().ln_1p()));
    assert!(is_redundant(|a, b, _| a * b / 30.0));
    assert!(!is_redundant(|a, b, noise| a + b + noise / 30.0));
}

#[test]
fn one_row_outside_the_sample_contradicts_a_function() {
    let billed = draw_measurements(50_000, 1);
    let mut paid = billed.clone();
    paid[12_345] += 500.0;
    let doubled = paid.iter().map(|value| 2.0 * value).collect();
    let table = create_table(&[("billed", billed), ("paid", paid), ("doubled", doubled)]);
    assert_eq!(list_fitted(&table, &with_k(1)), ["billed", "paid"]);
}

#[test]
fn sparse_columns_that_exclude_each_other_are_not_redundant() {
    let columns = [("a", 0), ("b", 1)].map(|(name, phase)| {
        let values = draw_measurements(300, phase as u64).into_iter().enumerate();
        (name, values.map(|(row, value)| if row % 5 == phase { value } else { 0.0 }).collect())
    });
    assert_eq!(list_fitted(&create_table(&columns), &with_k(1)), ["a", "b"]);
}

#[test]
fn a_shared_code_makes_no_item_redundant() {
    let items = [("a", 1), ("b", 2), ("c", 3)]
        .map(|(name, seed)| (name, overwrite_rows(draw_integers(300, 0..=1, seed), 30, 8888.0)));
    assert_eq!(list_fitted(&create_table(&items), &with_k(1)), ["a", "b", "c"]);
}

#[test]
fn nines_among_ratings_are_missing_in_fit_and_predict() {
    let table = create_table(&[
        ("q1", overwrite_rows(draw_integers(200, 1..=5, 1), 20, 99.0)),
        ("q2", draw_integers(200, 1..=5, 2)),
        ("age", overwrite_rows(draw_integers(200, 1..=15, 3), 50, 99.0)),
    ]);
    assert_eq!(list_artefacts(&table, &with_k(1)), ["q1: missing code"]);
    let fit = assert_predict_agrees(&table, &with_k(1));
    assert!(has_note(&fit, "missing-code") && fit.model.components()[0].mean[0] < 4.0);

    let mut weighted = with_k(1);
    weighted.selection.weights = Some("q1".into());
    assert!(Analysis::new(&table, &weighted).is_ok());
}

#[test]
fn round_amounts_are_heaps_and_a_lone_spike_is_a_point_mass() {
    let list_with = |amounts| {
        list_artefacts(&create_table(&[("amount", amounts), ("y", draw_measurements(900, 2))]), &with_k(1))
    };
    let spiked = overwrite_rows(draw_rounded(900, [900.0, 200.0, 1.0], 1), 7, 1000.0);
    assert_eq!(list_with(spiked.clone()), ["amount: point mass"]);
    assert!(list_with(overwrite_rows(spiked, 11, 500.0)).is_empty());
}

#[test]
fn a_wide_table_has_a_point_mass_only_far_from_the_other_values() {
    let create_column = |index: u64| {
        let values = draw_measurements(400, index).into_iter();
        let floor = if index == 0 { 0.0 } else { 43.0 };
        (format!("x{index}"), values.map(|value| if value < 43.0 { floor } else { value }).collect())
    };
    let list_with =
        |width| list_artefacts(&Table::from_columns((0..width).map(create_column)).unwrap(), &with_k(1));
    assert_eq!(list_with(2), ["x0: point mass", "x1: point mass"]);
    assert_eq!(list_with(30), ["x0: point mass"]);
    assert!(list_with(40).is_empty());
}

#[test]
fn a_single_column_has_a_limit_at_its_end_and_an_indicator_at_its_mean() {
    let list_with = |values| list_artefacts(&create_table(&[("x", values)]), &with_k(1));
    let values = draw_measurements(400, 1);
    assert_eq!(list_with(values.iter().map(|value| value.max(45.0)).collect()), ["x: limit"]);
    assert!(list_with(overwrite_rows(values.clone(), 10, 200.0)).is_empty());
    let mean = values.iter().sum::<f64>() / 400.0;
    assert_eq!(list_with([values, vec![mean; 40]].concat()), ["x: point mass"]);
}

#[test]
fn only_a_start_or_a_model_named_in_full_turns_artefacts_off() {
    let table = create_table(&[
        ("x", overwrite_rows(draw_measurements(200, 1), 4, 0.0)),
        ("y", draw_measurements(200, 2)),
        ("v", draw_measurements(200, 3)),
    ]);
    let has_mass = |settings: Settings| list_artefacts(&table, &settings) == ["x: point mass"];
    let (family, default) = (Some(FamilyKind::Gaussian), Settings::default);
    assert!(has_mass(Settings { covariance: Some(Covariance::Auto), ..default() }));
    assert!(has_mass(Settings { family, k: Some(K(1..=3)), ..default() }));
    assert!(has_mass(Settings { covariates: vec!["v".into()], ..default() }));
    assert!(has_mass(Settings { artefacts: Some(Artefacts::Model), ..shaped(2, Shape::FULL) }));
    assert!(!has_mass(Settings { family, ..with_k(2) }) && !has_mass(shaped(2, Shape::FULL)));
    assert!(!has_mass(Settings { noise: true, ..default() }));
}

#[test]
fn poisson_columns_have_a_point_mass_only_for_excess_zeros() {
    let rare = draw_rounded(600, [0.0, 1.0, 1.0], 3).into_iter().map(|value| value.powi(2)).enumerate();
    let table = create_table(&[
        ("inflated", overwrite_rows(draw_rounded(600, [16.0, 4.0, 1.0], 1), 3, 0.0)),
        ("plain", draw_rounded(600, [16.0, 4.0, 1.0], 2)),
        (
            "rare",
            rare.map(|(row, value)| if row < 12 { row as f64 } else { f64::from(value > 2.0) }).collect(),
        ),
    ]);
    let settings =
        Settings { family: Some(FamilyKind::Poisson), artefacts: Some(Artefacts::Model), ..with_k(1) };
    assert_eq!(list_artefacts(&table, &settings), ["inflated: point mass"]);
    super::assert_near(assert_predict_agrees(&table, &settings).model.components()[0].mean[0], 16.0, 0.5);
}

#[test]
fn a_few_censored_cells_keep_their_column_correlated() {
    let (shared, noise) = (draw_measurements(200, 1), draw_measurements(200, 2));
    let censor_below = |limit: f64| {
        let format_row = |(a, noise): (&f64, &f64)| {
            vec![if *a < limit { format!("<{limit}") } else { a.to_string() }, (a + noise / 4.0).to_string()]
        };
        Table::from_cells(
            &["a".into(), "b".into()],
            &shared.iter().zip(&noise).map(format_row).collect::<Vec<_>>(),
        )
    };
    let count_groups = |table: &Table, settings: &Settings| fit(table, settings).model.product.groups.len();
    let table = censor_below(35.0);
    let analysis = Analysis::new(&table, &with_k(1)).unwrap();
    assert_eq!(analysis.plan().get_column("a").unwrap().artefacts[0].kind, ArtefactKind::CensoredCells);
    let fit = assert_predict_agrees(&table, &with_k(1));
    assert!(has_note(&fit, "substituted-limits") && fit.model.components()[0].covariance(0, 1) > 40.0);

    assert_eq!(count_groups(&table, &Settings { artefacts: Some(Artefacts::Ignore), ..with_k(1) }), 2);
    assert_eq!(count_groups(&censor_below(47.0), &with_k(1)), 2);
}
