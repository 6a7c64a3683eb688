//! With default settings, the artefacts of real data neither become groups nor hide them.

use rand::RngExt;

use super::{fit, normals, random, table};
use emscope_engine::analysis::{Analysis, Artefacts, Clusters, Fit, K, Settings};
use emscope_engine::data::Table;
use emscope_engine::family::FamilyKind;
use emscope_engine::mixture::Model;
use emscope_engine::numeric::compute_adjusted_rand_index;
use emscope_engine::watch::Watch;

/// A column whose row `i` is from the normal with mean `means[i % means.len()]`.
fn draw_column(row_count: usize, means: &[f64], deviation: f64, seed: u64) -> Vec<f64> {
    let noise = normals(row_count, 0.0, deviation, &mut random(seed));
    noise.into_iter().zip(means.iter().cycle()).map(|(noise, mean)| mean + noise).collect()
}

fn map_column(column: &[f64], map: impl Fn(f64) -> f64) -> Vec<f64> {
    column.iter().copied().map(map).collect()
}

/// The default fit, which must give row `i` the cluster of its group `i % group_count`.
fn assert_groups_recovered(table: &Table, group_count: usize) -> Fit {
    let fit = fit(table, &Settings::default());
    let model = Model::from_json(&fit.to_json()).unwrap();
    let scores = model.predict(table).unwrap();
    assert_eq!(model.count_clusters(), group_count);
    let mut counts = vec![vec![0.0; group_count]; group_count];
    (0..table.rows()).for_each(|row| counts[row % group_count][model.predict_cluster(&scores, row)] += 1.0);
    assert!(compute_adjusted_rand_index(&counts) > 0.9, "{counts:?}");
    let log_likelihood: f64 = (0..table.rows()).map(|row| scores.log_density(row)).sum();
    assert!((log_likelihood - fit.log_likelihood).abs() < 1e-6);
    fit
}

fn has_note(fit: &Fit, kind: &str) -> bool {
    fit.notes.iter().any(|note| note.kind == kind)
}

#[test]
fn a_column_that_completes_a_sum_is_left_out() {
    let (a, b) =
        (draw_column(300, &[60.0, 30.0, 25.0], 3.0, 1), draw_column(300, &[25.0, 45.0, 25.0], 3.0, 2));
    let rest: Vec<f64> = a.iter().zip(&b).map(|(a, b)| 100.0 - a - b).collect();
    let fit = assert_groups_recovered(
        &table(&[a, b, rest].map(|own| map_column(&own, |value| (10.0 * value).round() / 10.0))),
        3,
    );
    assert!(fit.model.columns() == ["x0", "x1"] && has_note(&fit, "redundant-columns"));
}

#[test]
fn random_zeros_are_a_probability_of_their_column_and_come_back_in_samples() {
    let mut columns = [draw_column(400, &[10.0, 20.0], 1.0, 3), draw_column(400, &[20.0, 10.0], 1.0, 4)];
    let rng = &mut random(5);
    columns[0].iter_mut().for_each(|value| *value *= f64::from(rng.random_bool(0.75)));
    let fit = assert_groups_recovered(&table(&columns), 2);
    assert!(fit.model.columns() == ["x0", "x1"] && has_note(&fit, "point-masses"));

    let count_zeros =
        |values: &[f64]| values.iter().filter(|&&value| value == 0.0).count() as f64 / values.len() as f64;
    let sample = fit.model.sample(20_000, 0);
    assert_eq!(sample.columns().len(), 3);
    assert!((count_zeros(sample.columns()[0].numbers().unwrap()) - count_zeros(&columns[0])).abs() < 0.01);

    // The model's own rows have uniform percentiles, whether they are at the mass or not.
    let percentiles = fit.model.compute_density_percentiles(&sample).unwrap();
    assert!((percentiles.iter().sum::<f64>() / 20_000.0 - 50.0).abs() < 2.0);

    let settings = Settings { k: Some(2.into()), artefacts: Some(Artefacts::Ignore), ..Settings::default() };
    assert_eq!(super::fit(&table(&columns), &settings).model.product.groups.len(), 1);
}

#[test]
fn zeros_hide_no_group_of_skewed_amounts() {
    let amounts = map_column(&draw_column(400, &[3.0, 5.0], 0.4, 16), f64::exp);
    let fit = fit(&table(&[[amounts, vec![0.0; 150]].concat()]), &Settings::default());
    assert!(
        fit.model.family != FamilyKind::Gaussian
            && fit.model.count_clusters() == 2
            && has_note(&fit, "point-masses")
    );
}

#[test]
fn a_pile_at_a_limit_is_censored() {
    let fit = assert_groups_recovered(
        &table(&[map_column(&draw_column(600, &[1.0, 5.0], 0.5, 6), |value| value.max(1.0))]),
        2,
    );
    assert!((fit.model.components()[0].mean[0] - 1.0).abs() < 0.1);
    assert!(fit.model.sample(100, 0).columns()[0].numbers().unwrap().iter().all(|&value| value >= 1.0));
}

#[test]
fn the_family_is_gaussian_unless_another_is_clearly_better() {
    let logarithms = draw_column(800, &[0.0, 5.0], 0.8, 7);
    assert_eq!(
        assert_groups_recovered(&table(&[map_column(&logarithms, f64::exp)]), 2).model.family,
        FamilyKind::Lognormal
    );
    assert_eq!(
        assert_groups_recovered(&table(&[map_column(&logarithms, |value| value + 20.0)]), 2).model.family,
        FamilyKind::Gaussian
    );
}

#[test]
fn a_narrow_density_never_beats_a_probability_mass() {
    let counts: Vec<f64> = (0..400).map(|row| [0.0, 0.0, 0.0, 1.0, 0.0, 2.0, 1.0, 0.0][row % 8]).collect();
    for k in [None, "1-4".parse().ok()] {
        let fit = fit(
            &table(std::slice::from_ref(&counts)),
            &Settings { k, auto_family: true, ..Settings::default() },
        );
        assert!(
            !fit.model.family.is_continuous()
                && fit.candidates.iter().any(|other| other.family.is_continuous())
        );
    }
}

#[test]
fn flat_groups_are_one_cluster_each_and_overlapping_gaussians_stay_apart() {
    let rng = &mut random(8);
    let flat = [(); 2]
        .map(|()| (0..1200).map(|row| rng.random::<f64>() + 1.6 * f64::from(row % 2)).collect::<Vec<f64>>());
    let merged = assert_groups_recovered(&table(&flat), 2);
    assert!(merged.model.components().len() > 4 && merged.stability.is_some_and(|own| own.index > 0.95));

    let heights = fit(&table(&[draw_column(8000, &[163.0, 177.0], 6.5, 9)]), &Settings::default());
    assert!(heights.model.components().len() == 2 && heights.model.clusters().is_none());
}

#[test]
fn a_given_number_of_clusters_merges_the_components_that_overlap_most() {
    let table = table(&[draw_column(900, &[0.0, 3.0, 30.0], 1.0, 10)]);
    let settings =
        Settings { k: Some(K::from(3)), clusters: Some(Clusters::Count(2)), ..Settings::default() };
    let fit = Analysis::new(&table, &settings).unwrap().fit(&Watch::default()).unwrap();
    assert_eq!(fit.model.clusters().unwrap(), [vec![0, 1], vec![2]]);
    assert!(Model::from_json(&fit.to_json().replacen("[1, 2]", "[1, 1]", 1)).is_err());
}

#[test]
fn items_coded_one_and_two_are_binary() {
    let rng = &mut random(11);
    let mut draw_item =
        |_| (0..300).map(|row| 1.0 + f64::from(rng.random_bool([0.9, 0.1][row % 2]))).collect();
    let items: Vec<Vec<f64>> = (0..8).map(&mut draw_item).collect();
    assert_eq!(assert_groups_recovered(&table(&items), 2).model.family, FamilyKind::Categorical);
}

#[test]
fn the_scale_of_sampling_weights_does_not_hide_a_point_mass() {
    let zeros = map_column(&draw_column(200, &[0.0], 1.0, 12), |value| value.max(0.0));
    let table = table(&[zeros, draw_column(200, &[0.0], 1.0, 13), vec![0.001; 200]]);
    let mut settings = Settings::default();
    settings.selection.weights = Some("x2".to_owned());
    assert!(Analysis::new(&table, &settings).unwrap().has_artefacts());
}

#[test]
fn a_response_is_not_redundant_beside_a_few_doses_and_tiny_values_are_refused() {
    let doses: Vec<f64> = (0..400).map(|row| 10.5 * f64::from(row / 100)).collect();
    let responses =
        doses.iter().zip(draw_column(400, &[-1.0, 1.0], 0.1, 14)).map(|(dose, offset)| dose + offset);
    let columns = [doses.clone(), responses.collect()];
    assert!(!Analysis::new(&table(&columns), &Settings::default()).unwrap().has_artefacts());
    let tiny = columns.map(|column| map_column(&column, |value| value * 1e-200));
    assert!(Analysis::new(&table(&tiny), &Settings::default()).is_err());
}

#[test]
fn two_groups_of_counts_are_not_one_exponential() {
    let rng = &mut random(15);
    let counts =
        (0..400).map(|row| rng.sample(rand_distr::Poisson::new([1.0, 10.0][row % 2]).unwrap())).collect();
    let fit = fit(&table(&[counts]), &Settings::default());
    assert!(fit.model.family != FamilyKind::Exponential && fit.model.components().len() > 1);
}

#[test]
fn a_histogram_is_refused_with_the_option_to_use() {
    let histogram =
        Table::from_columns([("size", vec![1.5, 2.5, 3.5, 4.5]), ("count", vec![3.0, 20.0, 14.0, 2.0])])
            .unwrap();
    let error = Analysis::new(&histogram, &Settings::default()).err().unwrap();
    assert!(error.to_string().contains("frequency table"), "{error}");

    let heights: Vec<f64> = (150..190).map(f64::from).collect();
    let people = map_column(&heights, |height| (99.0 * (-((height - 170.0) / 8.0).powi(2)).exp()).round());
    let histogram = Table::from_columns([("height", heights), ("people", people)]).unwrap();
    assert!(Analysis::new(&histogram, &Settings::default()).is_err());
}
