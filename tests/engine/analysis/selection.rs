//! The smoothed criterion, and the one search over families, covariance types and K.

use emscope_engine::analysis::{Analysis, Fit, Settings};
use emscope_engine::cluster::Verdict;
use emscope_engine::em::{Run, Stop};
use emscope_engine::family::{FamilyKind, Shape};
use emscope_engine::mixture::{Model, ProductFamily};
use emscope_engine::search::Criterion;
use emscope_engine::watch::Watch;
use rand::RngExt;
use rand_distr::{Gamma, Poisson, Weibull};

use super::{assert_near, bundled, fit, normals, random, shaped, table};

fn draw(row_count: usize, seed: u64, distribution: impl rand_distr::Distribution<f64>) -> Vec<f64> {
    random(seed).sample_iter(distribution).take(row_count).collect()
}

fn round_to(column: Vec<f64>, step: f64) -> Vec<f64> {
    column.into_iter().map(|value| (value / step).round() * step).collect()
}

/// Three groups in two columns, each with a skewness of 1.4.
fn draw_skewed_groups(row_count: usize) -> Vec<Vec<f64>> {
    let draw_column = |(seed, offsets): (u64, [f64; 3])| {
        let noise = draw(row_count, seed, Gamma::new(2.0, 1.0).unwrap());
        noise.into_iter().zip(offsets.into_iter().cycle()).map(|(noise, offset)| noise + offset).collect()
    };
    [(1, [-3.0, 20.0, 40.0]), (2, [-3.0, 9.0, -3.0])].map(draw_column).into()
}

fn fit_by_default(columns: &[Vec<f64>]) -> Fit {
    fit(&table(columns), &Settings::default())
}

/// One component's smoothed optimum is the sample covariance S plus the noise D, where the mean of the expected
/// log-density is −½(ln|2π(S + D)| + d).
#[test]
fn the_smoothed_optimum_of_one_gaussian_has_a_closed_form() {
    let (first, noise) = (normals(300, 0.0, 2.0, &mut random(1)), normals(300, 5.0, 1.0, &mut random(2)));
    let second = first.iter().zip(noise).map(|(first, noise)| first + noise).collect();
    let (rows, watch) = (table(&[first, second]), Watch::default());
    let solver = Analysis::new(&rows, &shaped(1, Shape::FULL)).unwrap().solver;
    let mut spec = solver.family().spec.clone();
    spec.groups[0].layout.smoothing = vec![0.5, 3.0];
    let smoothed = solver.with_data(solver.data.with_family(ProductFamily::new(spec).unwrap()));
    let mut run = Run::new(&smoothed, &solver.data.overall, &watch).unwrap();
    run.finish(&watch).unwrap();

    let sample = fit(&rows, &shaped(1, Shape::FULL)).model.components()[0].clone();
    let (a, b, c) = (sample.covariance(0, 0) + 0.5, sample.covariance(0, 1), sample.covariance(1, 1) + 3.0);
    let component = &run.mixture().components[0];
    assert_near(component.covariance(1, 1), c, 1e-9);
    assert_near(component.covariance(0, 1), b, 1e-9);
    assert_near(
        run.objective(),
        -150.0 * (2.0 * std::f64::consts::TAU.ln() + (a * c - b * b).ln() + 2.0),
        1e-6,
    );
}

#[test]
fn the_answer_is_a_maximum_of_the_true_likelihood_whatever_the_seed() {
    let rows = table(&draw_skewed_groups(900));
    let [first, second] = [0, 7].map(|seed| fit(&rows, &Settings { seed, ..Settings::default() }));
    assert_eq!(
        (first.criterion, first.stop, &first.model),
        (Criterion::Smoothed, Stop::Converged, &second.model)
    );
    let resumed = fit(&rows, &Settings { start: Some(first.model.clone()), ..Settings::default() });
    assert_near(resumed.log_likelihood, first.log_likelihood, 1e-3);
    assert!(
        !first.candidates[0].is_lower_bound && first.candidates[1..].iter().all(|other| other.is_lower_bound)
    );
    assert!(first.candidates.is_sorted_by(|a, b| a.family != b.family || a.smoothed <= b.smoothed));
}

#[test]
fn skewed_groups_do_not_multiply_with_the_rows() {
    let [few, many] = [6_000, 60_000].map(|row_count| fit_by_default(&draw_skewed_groups(row_count)));
    for fit in [&few, &many] {
        assert_eq!((fit.model.count_clusters(), fit.verdict), (3, Some(Verdict::Separated)));
    }
    assert!(many.model.mixture.k() <= few.model.mixture.k() + 3);
}

#[test]
fn a_group_too_rare_for_the_sample_is_found_on_all_the_rows() {
    let draw_column = |seed| {
        [normals(200_000, 0.0, 1.0, &mut random(seed)), normals(25, 12.0, 0.5, &mut random(seed))].concat()
    };
    assert_eq!(fit_by_default(&[draw_column(1), draw_column(2), draw_column(3)]).sizes, [200_000.0, 25.0]);
}

#[test]
fn counts_compete_as_counts() {
    let fit = fit_by_default(&[draw(1500, 3, Poisson::new(1.2).unwrap())]);
    assert_eq!((fit.model.family, fit.verdict), (FamilyKind::Poisson, Some(Verdict::Single)));
}

#[test]
fn a_value_rounded_to_zero_does_not_rule_out_a_positive_family() {
    let mut speeds = round_to(draw(2000, 4, Weibull::new(6.0, 1.8).unwrap()), 0.1);
    speeds[0] = 0.0;
    let rows = table(&[speeds]);
    let fit = fit(&rows, &Settings::default());
    assert_eq!((fit.model.family, fit.model.mixture.k()), (FamilyKind::Weibull, 1));
    let scores = Model::from_json(&fit.to_json()).unwrap().predict(&rows).unwrap();
    assert_near((0..2000).map(|row| scores.log_density(row)).sum(), fit.log_likelihood, 1e-6);
}

#[test]
fn a_spike_is_no_reason_for_another_family() {
    let values = [normals(600, 60.0, 7.0, &mut random(5)), vec![52.0; 150]].concat();
    let fit = fit_by_default(&[round_to(values, 0.1)]);
    assert_eq!((fit.model.family, fit.model.mixture.k()), (FamilyKind::Gaussian, 2));
}

#[test]
fn a_logarithm_is_fitted_jointly_with_a_signed_column() {
    let (logarithms, noise) =
        (normals(400, 2.0, 0.9, &mut random(6)), normals(400, -2.0, 0.5, &mut random(7)));
    let signed: Vec<f64> = logarithms.iter().zip(noise).map(|(logarithm, noise)| logarithm + noise).collect();
    let rows = table(&[logarithms.iter().map(|logarithm| logarithm.exp()).collect(), signed.clone()]);
    let transformed = table(&[logarithms.clone(), signed]);
    let name = rows.columns()[0].name.clone();
    for family in [FamilyKind::Gaussian, FamilyKind::StudentT] {
        let settings = Settings { family: Some(family), ..shaped(1, Shape::FULL) };
        let logged = fit(&rows, &Settings { log: vec![name.clone()], ..settings.clone() });
        let expected = fit(&transformed, &settings).log_likelihood - logarithms.iter().sum::<f64>();
        assert_near(logged.log_likelihood, expected, 1e-3);
        assert!(logged.to_json().contains(r#""format": 3"#));
        assert_eq!(Model::from_json(&logged.to_json()).unwrap(), logged.model);
    }
    let chosen = fit(&rows, &Settings::default());
    assert_eq!(
        (chosen.model.product.spec.list_log_columns(), chosen.verdict),
        (vec![name], Some(Verdict::Single))
    );

    let scores = chosen.model.predict(&table(&[vec![0.0], vec![0.5]])).unwrap();
    assert!(scores.log_density(0).is_finite() && scores.notes[0].kind == "outside-model");

    let settings = Settings { log: vec![rows.columns()[1].name.clone()], ..Settings::default() };
    assert!(Analysis::new(&rows, &settings).err().unwrap().to_string().contains("has no logarithm"));
}

#[test]
fn wide_groups_are_found_on_the_principal_components() {
    let draw_column = |seed: u64| {
        let noise = normals(240, 0.0, 1.0, &mut random(seed));
        noise
            .into_iter()
            .enumerate()
            .map(|(row, noise)| noise + f64::from(row as u64 % 4 == seed % 4) * 2.0)
            .collect()
    };
    let fit = fit_by_default(&(0..120).map(draw_column).collect::<Vec<_>>());
    assert_eq!((&fit.sizes[..], fit.verdict), (&[60.0; 4][..], Some(Verdict::Separated)));
}

#[test]
fn a_range_of_k_is_ranked_by_bic() {
    let fit = fit(&bundled("faithful"), &Settings { k: "1-3".parse().ok(), ..Settings::default() });
    assert_eq!((fit.criterion, fit.candidates[0].smoothed), (Criterion::Bic, None));
}

#[test]
fn copies_of_rows_add_no_group() {
    let column = normals(300, 0.0, 1.0, &mut random(8));
    assert_eq!(fit_by_default(&[column.repeat(200)]).verdict, Some(Verdict::Single));
}

#[test]
fn a_number_of_clusters_is_the_least_k() {
    let settings = Settings { clusters: "4".parse().ok(), ..Settings::default() };
    assert_eq!(fit(&table(&[normals(300, 0.0, 1.0, &mut random(8))]), &settings).model.count_clusters(), 4);
}

#[test]
fn two_groups_of_five_rows_are_not_blurred_into_one() {
    let draw_column =
        |seed| [1.0, 9.0].map(|mean| normals(5, mean, 0.25, &mut random(seed + mean as u64))).concat();
    assert_eq!(fit_by_default(&[draw_column(1), draw_column(2)]).sizes, [5.0; 2]);
}

#[test]
fn a_small_dense_group_inside_a_broad_one_is_found() {
    let draw_column = |seed| {
        [normals(3000, 0.0, 1.0, &mut random(seed)), normals(150, 0.8, 0.1, &mut random(seed + 2))].concat()
    };
    let fit = fit_by_default(&[draw_column(1), draw_column(2)]);
    assert_eq!(fit.model.mixture.k(), 2);
    assert_near(fit.model.components()[1].weight, 150.0 / 3150.0, 0.01);
}
