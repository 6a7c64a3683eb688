//! The table of K, the description of components, cut-off intervals and scoring.

use super::*;
use emscope_engine::analysis::Estimate;
use emscope_engine::data::Selection;
use emscope_engine::family::FamilyKind;

fn select_first_column(settings: Settings) -> Settings {
    Settings {
        selection: Selection { columns: Some(vec!["x0".to_owned()]), ..Selection::default() },
        ..settings
    }
}

#[test]
fn bch_intervals_cover_the_truth_where_uncorrected_means_do_not() {
    const REPLICATE_COUNT: u64 = 200;
    let (means, proportions) = ([0.0, 1.0], [0.3, 0.7]);
    let (mut covered_counts, mut naive_covered_count, mut mean_sum) = ([0; 4], 0, 0.0);
    for seed in 0..REPLICATE_COUNT {
        let (rng, mut columns) = (&mut random(seed), vec![Vec::new(); 3]);
        for _ in 0..1000 {
            let class = usize::from(rng.random_bool(0.5));
            columns[0].extend(normals(1, 2.6 * class as f64, 1.0, rng));
            columns[1].extend(normals(1, means[class], 1.0, rng));
            columns[2].push(f64::from(rng.random_bool(proportions[class])));
        }
        let (table, settings) = (table(&columns), Settings { starts: Some(2), ..shaped(2, Shape::EII) });
        let analysis = Analysis::new(&table, &select_first_column(settings)).unwrap();
        let model = analysis.fit(&Watch::default()).unwrap().model;
        let description = analysis.describe_components(&model).unwrap();
        let get_estimates = |name: &str| {
            description.columns.iter().find(|column| column.name == name).unwrap().estimates.last().unwrap()
        };
        let estimates: Vec<Estimate> =
            get_estimates("x1").iter().chain(get_estimates("x2")).flatten().copied().collect();
        for ((estimate, truth), count) in
            estimates.iter().zip([means, proportions].concat()).zip(&mut covered_counts)
        {
            *count += u64::from((estimate.value - truth).abs() < 1.96 * estimate.standard_error);
        }
        mean_sum += estimates[1].value;
        let scores = model.predict(&table).unwrap();
        let assigned: Vec<f64> =
            (0..1000).filter(|&row| scores.component(row) == 1).map(|row| columns[1][row]).collect();
        let naive = assigned.iter().sum::<f64>() / assigned.len() as f64;
        naive_covered_count += u64::from((naive - means[1]).abs() < 1.96 * estimates[1].standard_error);
    }
    println!(
        "of {REPLICATE_COUNT}: BCH covers {covered_counts:?}, the uncorrected mean {naive_covered_count}"
    );
    assert!(covered_counts.iter().all(|count| (174..=198).contains(count)), "{covered_counts:?}");
    assert!(naive_covered_count < 150, "{naive_covered_count}");
    assert_near(mean_sum / REPLICATE_COUNT as f64, means[1], 0.015);
}

#[test]
fn unfitted_columns_are_ranked_by_association() {
    let analysis = Analysis::new(&bundled("penguins"), &shaped(3, Shape::FULL)).unwrap();
    let description = analysis.describe_components(&analysis.fit(&Watch::default()).unwrap().model).unwrap();
    let names: Vec<&str> = description.columns.iter().map(|column| column.name.as_str()).collect();
    assert_eq!(names[..2], ["species", "island"]);
    assert!(description.columns[0].association > 0.9 && description.columns[2].association < 0.2);
    assert!(description.columns[0].estimates[0][0].unwrap().value > 0.95);
}

#[test]
fn k_table_has_each_k_in_order_with_a_test_of_each_step() {
    let rng = &mut random(1);
    let table = table(&[[normals(120, 0.0, 1.0, rng), normals(80, 5.0, 1.0, rng)].concat()]);
    let settings = Settings { k: Some("1-3".parse().unwrap()), test_k: Some(19), ..shaped(1, Shape::EII) };
    let analysis = Analysis::new(&table, &settings).unwrap();
    let fit = analysis.fit(&Watch::default()).unwrap();
    let rows = analysis.tabulate_k(&fit);
    assert_eq!(rows.iter().map(|row| row.k).collect::<Vec<_>>(), [1, 2, 3]);
    assert_eq!([rows[0].p_value, rows[1].p_value], [None, Some(0.05)]);
    assert!(rows[2].p_value.unwrap() > 0.05);
    assert_near(rows[1].sabic, 4.0 * (202f64 / 24.0).ln() - 2.0 * fit.log_likelihood, 1e-6);
    let scores = fit.model.predict(&table).unwrap();
    let entropy: f64 =
        (0..200).flat_map(|row| scores.responsibilities(row)).map(|r| -r * r.max(1e-300).ln()).sum();
    assert_near(rows[1].classification.entropy, 1.0 - entropy / (200.0 * 2f64.ln()), 1e-9);
    assert_near(rows[1].classification.get_min_class_fraction(), fit.sizes[1] / 200.0, 1e-9);
}

#[test]
fn cut_off_standard_error_matches_its_spread_over_tables() {
    let fit_table = |seed: u64, bootstrap: Option<usize>| {
        let rng = &mut random(seed);
        let values =
            (0..400).flat_map(|_| normals(1, 4.0 * f64::from(rng.random_bool(0.4)), 1.0, rng)).collect();
        fit(&table(&[values]), &Settings { bootstrap, starts: Some(2), ..shaped(2, Shape::EII) })
    };
    let expected = 2.0 + 1.5f64.ln() / 4.0;
    let squares: f64 =
        (1..=60).map(|seed| (fit_table(seed, None).model.cut_offs()[0].value - expected).powi(2)).sum();
    let interval = fit_table(0, Some(200)).cut_off_intervals[0].unwrap();
    assert_near(interval.standard_error / (squares / 60.0).sqrt(), 1.0, 0.3);
    assert!(interval.low < expected && expected < interval.high, "{interval:?}");
}

#[test]
fn density_percentile_is_the_two_sided_tail_of_the_observed_cells() {
    let model = emscope_engine::mixture::Model::from_json(
        r#"{"format": 1, "family": "gaussian", "covariance": "full", "columns": ["x0", "x1"],
            "components": [{"weight": 1, "mean": [0, 0], "covariance": [[1, 0], [0, 1e-6]]}]}"#,
    )
    .unwrap();
    let rows = table(&[vec![1.96, 0.0, 1.0, f64::NAN], vec![f64::NAN, f64::NAN, 0.001, f64::NAN]]);
    let percentiles = model.compute_density_percentiles(&rows).unwrap();
    for (&actual, expected) in percentiles.iter().zip([5.0, 100.0, 100.0 * (-1f64).exp()]) {
        assert_near(actual, expected, 1.5);
    }
    assert!(percentiles[3].is_nan());
}

#[test]
fn density_percentile_of_counts_is_conditional_on_their_total() {
    let model = fit(
        &bundled("coins"),
        &Settings { k: Some(1.into()), family: Some(FamilyKind::Multinomial), ..Settings::default() },
    )
    .model;
    let heads = (1000.0 * model.components()[0].mean[0]).round();
    let rows = Table::from_columns([
        ("heads", vec![heads, heads - 100.0]),
        ("tails", vec![1000.0 - heads, 1100.0 - heads]),
    ]);
    let percentiles = model.compute_density_percentiles(&rows.unwrap()).unwrap();
    assert!(percentiles[0] > 90.0 && percentiles[1] < 1.0, "{percentiles:?}");
}

#[test]
fn criterion_gives_a_class_as_many_components_as_it_has_modes() {
    let (rng, classes) = (&mut random(3), [1.0, 0.0, 1.0, 1.0]);
    let values = (0..4).flat_map(|mode| normals(100, 8.0 * f64::from(mode), 1.0, rng)).collect();
    let table = table(&[values, classes.iter().flat_map(|&class| [class; 100]).collect()]);
    let selection = Selection { labels: Some("x1".to_owned()), ..Selection::default() };
    for k in ["4", "2-7"] {
        let settings =
            Settings { k: Some(k.parse().unwrap()), selection: selection.clone(), ..shaped(1, Shape::FULL) };
        let fit = fit(&table, &settings);
        let model = emscope_engine::mixture::Model::from_json(&fit.to_json()).unwrap();
        let labels: Vec<_> = (0..model.mixture.k()).filter_map(|index| model.label(index)).collect();
        assert_eq!(labels, ["0", "1", "1", "1"], "-k {k}");
        assert!(fit.sizes.iter().all(|&size| size == 100.0), "{:?}", fit.sizes);
        assert_eq!(model.evaluate(&table, "x1").unwrap().compute_accuracy(), Some(1.0));
    }
}

#[test]
fn predicted_label_adds_up_the_components_of_a_class() {
    let component = |label: &str, weight: f64| {
        format!(r#"{{"label": "{label}", "weight": {weight}, "mean": [0], "covariance": [[1]]}}"#)
    };
    let components = [component("a", 0.3), component("a", 0.3), component("b", 0.4)].join(",");
    let file = format!(
        r#"{{"format": 1, "family": "gaussian", "covariance": "full", "columns": ["x0"], "components": [{components}]}}"#
    );
    let model = emscope_engine::mixture::Model::from_json(&file).unwrap();
    let scores = model.predict(&table(&[vec![0.0]])).unwrap();
    assert_eq!((model.label(scores.component(0)), model.predict_label(&scores, 0)), (Some("b"), Some("a")));
}
