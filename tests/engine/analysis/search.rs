//! The search finds the best fit, whatever the units, the order of the rows or the threads.

use super::*;
use emscope_engine::data::Selection;
use emscope_engine::em::Stop;
use emscope_engine::search::Criterion;

#[test]
fn the_narrow_optimum_of_faithful_is_found_from_any_seed() {
    for seed in 0..4 {
        assert_near(
            fit(&bundled("faithful"), &Settings { seed, ..shaped(3, Shape::FULL) }).log_likelihood,
            -1114.440,
            0.01,
        );
    }
}

#[test]
fn the_choice_for_iris_is_mclusts_and_each_criterion_ranks_by_itself() {
    for &criterion in Criterion::ALL {
        let fit = fit(
            &bundled("iris"),
            &Settings {
                k: "1-4".parse().ok(),
                family: Some(emscope_engine::family::FamilyKind::Gaussian),
                criterion: Some(criterion),
                ..Settings::default()
            },
        );
        let sound = || fit.candidates.iter().filter(|own| own.sound);
        assert!(sound().all(|own| own.score(criterion) > fit.candidates[0].score(criterion) - 0.05));
        if criterion == Criterion::Bic {
            assert_eq!(
                (fit.model.mixture.k(), fit.model.shape, fit.candidates.len()),
                (2, Shape::VEV, 3 + 3 * 14)
            );
            assert_near(fit.bic, 561.728, 0.01);
        }
    }
}

#[test]
fn k_is_widened_past_nine() {
    let random = &mut random(1);
    let column = (0..12).flat_map(|group| normals(40, 10.0 * f64::from(group), 1.0, random)).collect();
    assert_eq!(fit(&table(&[column]), &Settings::default()).sizes, [40.0; 12]);
}

#[test]
fn units_and_offsets_change_only_the_constant() {
    let columns = groups(500, 2, 3, 2);
    let moved =
        [columns[0].iter().map(|x| x * 1e-9).collect(), columns[1].iter().map(|x| x * 1e3 + 1e9).collect()];
    for shape in [Shape::FULL, Shape::TIED, Shape::DIAGONAL] {
        let [plain, moved] = [&columns[..], &moved].map(|columns| fit(&table(columns), &shaped(3, shape)));
        assert_near(moved.log_likelihood + 500.0 * 1e-6f64.ln(), plain.log_likelihood, 1e-3);
    }
}

#[test]
fn counts_repeated_rows_and_shuffled_rows_give_the_same_bytes() {
    let values = groups(60, 1, 2, 3).remove(0);
    let counts: Vec<f64> = (0..60).map(|row| f64::from(row % 4)).collect();
    let repeated =
        values.iter().zip(&counts).rev().flat_map(|(&value, &count)| vec![value; count as usize]).collect();
    let settings = Settings { bootstrap: Some(20), ..Settings::default() };
    let weighted = Settings {
        selection: Selection { weights: Some("x1".to_owned()), ..Selection::default() },
        ..settings.clone()
    };
    assert_eq!(
        fit(&table(&[values, counts]), &weighted).to_json(),
        fit(&table(&[repeated]), &settings).to_json()
    );
}

#[test]
fn threads_change_no_byte() {
    let table = table(&groups(40_000, 2, 2, 4));
    let with = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fit(&table, &Settings { k: "2-3".parse().ok(), ..shaped(2, Shape::FULL) }).to_json())
    };
    assert_eq!(with(1), with(5));
}

#[test]
fn thirty_rows_among_a_million_are_found() {
    let random = &mut random(5);
    let table = table(&[[
        normals(600_000, 0.0, 1.0, random),
        normals(400_000, 4.0, 1.0, random),
        normals(30, 11.0, 0.3, random),
    ]
    .concat()]);
    for settings in [shaped(3, Shape::FULL), Settings::default()] {
        let fit = fit(&table, &settings);
        assert_eq!((fit.sizes.len(), fit.sizes[2]), (3, 30.0));
    }
}

#[test]
fn noise_takes_the_outliers() {
    let (mut columns, random) = (groups(900, 2, 1, 6), &mut random(7));
    columns.iter_mut().for_each(|column| column.extend((0..100).map(|_| random.random_range(-40.0..40.0))));
    let fit = fit(&table(&columns), &Settings { noise: true, ..Settings::default() });
    assert_eq!(fit.model.mixture.k(), 1);
    assert_near(fit.model.mixture.noise.unwrap().weight, 0.1, 0.01);
}

#[test]
fn an_interrupted_search_gives_the_best_so_far() {
    let (analysis, watch) =
        (Analysis::new(&table(&groups(300, 2, 3, 8)), &Settings::default()).unwrap(), Watch::default());
    let stop_at_three = |candidate: &emscope_engine::search::Candidate| {
        if candidate.k == 3 {
            watch.cancel()
        }
    };
    let fit = analysis.describe(&analysis.find(&watch, &stop_at_three).unwrap()).unwrap();
    assert_eq!(fit.stop, Stop::Interrupted);
    let best = fit.candidates[0].score(fit.criterion);
    let others: Vec<_> =
        fit.candidates[1..].iter().filter(|other| other.family == fit.model.family).collect();
    assert!(fit.model.mixture.k() <= 3 && !others.is_empty());
    assert!(others.iter().all(|other| best <= other.score(fit.criterion)));
}

#[test]
fn the_bootstrap_gives_the_standard_error_of_a_mean() {
    let fit = fit(
        &table(&[normals(400, 5.0, 2.0, &mut random(9))]),
        &Settings { bootstrap: Some(2000), ..shaped(1, Shape::FULL) },
    );
    let (own, interval) = (&fit.model.components()[0], fit.uncertainty[0].mean[0]);
    let error = own.deviation(0) / 20.0;
    assert_near(interval.standard_error, error, 0.05 * error);
    assert_near(interval.high, own.mean[0] + 1.96 * error, 0.2 * error);
}

#[test]
fn the_test_of_k_rejects_too_few_components_and_seldom_enough() {
    let p_value = |table: &Table| {
        fit(table, &Settings { test_k: Some(39), ..shaped(1, Shape::FULL) }).k_test.unwrap().p_value
    };
    assert_eq!(p_value(&bundled("faithful")), 1.0 / 40.0);
    let rejections =
        (0..20).filter(|&seed| p_value(&table(&[normals(100, 0.0, 1.0, &mut random(seed))])) <= 0.05);
    assert!(rejections.count() <= 3);
}

#[test]
fn a_class_with_three_labels_survives_the_sample() {
    let random = &mut random(10);
    let x = [normals(30_000, 0.0, 1.0, random), normals(30_000, 5.0, 1.0, random), vec![18.0, 19.0, 20.5]]
        .concat();
    let classes = (0..60_003).map(|row| f64::from(row / 30_000)).collect();
    let selection = Selection { labels: Some("x1".to_owned()), ..Selection::default() };
    let fit = fit(&table(&[x, classes]), &Settings { selection, ..Settings::default() });
    assert_near(fit.model.components()[2].mean[0], 57.5 / 3.0, 1e-9);
}

#[test]
fn fixed_weights_stay_equal_while_k_is_chosen() {
    let settings =
        Settings { k: "1-5".parse().ok(), fixed: "weights".parse().unwrap(), ..Settings::default() };
    for candidate in fit(&bundled("galaxies"), &settings).candidates {
        candidate.mixture.weights().for_each(|weight| assert_near(weight * candidate.k as f64, 1.0, 1e-12));
    }
}
