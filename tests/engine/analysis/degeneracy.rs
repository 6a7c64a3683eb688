//! Accidents never beat a sound fit or add a component, and real small groups are still found.

use super::*;
use emscope_engine::em::Algorithm;
use emscope_engine::mixture::Model;
use emscope_engine::search::{Init, Initializer, NO_PRUNING, Trial, is_sound};

fn chosen_k(column: Vec<f64>) -> usize {
    fit(&table(&[column]), &Settings::default()).model.mixture.k()
}

#[test]
fn rounding_and_heaping_make_no_component_in_any_units() {
    for unit in [1.0, 1e-6, 2.54] {
        let random = &mut random(1);
        let heights = normals(6000, 170.0, 9.0, random);
        let rounded = |x: f64, step: f64| (x / step).round() * step * unit;
        assert_eq!(chosen_k(heights.iter().map(|&x| rounded(x, 4.0)).collect()), 1);
        for (fine, coarse) in [(1.0, 5.0), (0.1, 10.0)] {
            let heaped =
                heights.iter().map(|&x| rounded(x, if random.random_bool(0.3) { coarse } else { fine }));
            assert_eq!(chosen_k(heaped.collect()), 1, "steps of {fine} and {coarse}");
        }
    }
}

#[test]
fn a_point_mass_is_found_and_named_whether_apart_or_inside() {
    for (value, rows) in [(10.0, 10), (0.5, 60)] {
        let column = [normals(200, 0.0, 1.0, &mut random(2)), vec![value; rows]].concat();
        let fit = fit(&table(&[column]), &Settings::default());
        assert_eq!(fit.sizes, [200.0, rows as f64]);
        assert!(
            fit.notes.iter().any(|note| note.message.contains(&format!("{rows} rows with \"x0\" = {value}"))),
            "{:?}",
            fit.notes
        );
    }
}

#[test]
fn groups_that_other_columns_part_may_each_have_one_value_in_a_column() {
    let random = &mut random(3);
    let sizes = [30.0, 60.0, 90.0].map(|mean| normals(100, mean, 4.0, random)).concat();
    let prices = [9.99, 19.99, 49.99].map(|price| vec![price; 100]).concat();
    let fit = fit(&table(&[sizes, prices]), &Settings::default());
    assert_eq!(fit.sizes, [100.0; 3]);
    assert!(fit.notes.iter().any(|note| note.message.contains("= 49.99.")), "{:?}", fit.notes);
}

#[test]
fn a_rounded_column_does_not_slice_one_bell_however_closely_another_follows_it() {
    for noise in [0.05, 0.3, 1.0] {
        let random = &mut random(4);
        let x = normals(2000, 0.0, 1.0, random);
        let follower = x.iter().zip(normals(2000, 0.0, noise, random)).map(|(x, error)| x + error).collect();
        let fit = fit(&table(&[follower, x.iter().map(|x| x.round()).collect()]), &shaped(3, Shape::FULL));
        assert!(
            fit.notes.iter().all(|note| !note.message.contains("point mass")),
            "{noise}: {:?}",
            fit.notes
        );
    }
}

#[test]
fn the_commonest_rating_is_no_point_mass_beside_noise() {
    let ratings =
        [(1.0, 60), (2.0, 90), (3.0, 300), (4.0, 90), (5.0, 60)].map(|(value, rows)| vec![value; rows]);
    let fit = fit(&table(&[ratings.concat()]), &Settings { noise: true, ..Settings::default() });
    assert!(fit.notes.iter().all(|note| !note.message.contains("point mass")), "{:?}", fit.notes);
}

#[test]
fn three_galaxies_are_a_real_group() {
    let fit = fit(&bundled("galaxies"), &shaped(3, Shape::FULL));
    assert_eq!(fit.sizes, [7.0, 72.0, 3.0]);
    assert_near(fit.log_likelihood, -769.615, 1e-3);
}

#[test]
fn higher_but_spurious_optima_of_iris_do_not_win() {
    let fit = fit(
        &bundled("iris"),
        &Settings { starts: Some(600), init: Some(Init::Random), ..shaped(3, Shape::FULL) },
    );
    assert_near(fit.log_likelihood, -180.185, 1e-3);
    assert!(fit.optima.iter().any(|end| !end.sound));
    assert_eq!(fit.optima.iter().map(|end| end.starts).sum::<usize>(), 600);
}

#[test]
fn empty_coincident_and_collapsed_components_are_named_and_finite() {
    let cases = [
        ("coincident", [(0.5, 1.0), (0.5, 1.0)]),
        ("empty", [(0.0, 900.0), (1e6, 1.0)]),
        ("collapsed", [(0.0, 900.0), (-67.0, 1.0)]),
    ];
    for (kind, bells) in cases {
        let [a, b] = bells.map(|(mean, variance)| {
            format!(r#"{{"weight": 0.5, "mean": [{mean}], "covariance": [[{variance}]]}}"#)
        });
        let start = Model::from_json(&format!(
            r#"{{"format": 1, "family": "gaussian", "columns": ["y"], "components": [{a}, {b}]}}"#
        ));
        let fit = fit(
            &bundled("textbook"),
            &Settings { start: start.ok(), algorithm: Some(Algorithm::Em), ..Settings::default() },
        );
        assert!(has_note(&fit, kind), "{kind}: {:?}", fit.notes);
        assert!(fit.log_likelihood.is_finite() && Model::from_json(&fit.to_json()).is_ok());
    }
}

#[test]
fn a_column_that_sums_the_others_changes_neither_k_nor_the_means() {
    let mut columns = groups(600, 2, 1, 3);
    columns[0].iter_mut().take(200).for_each(|x| *x += 7.0);
    let plain = fit(&table(&columns), &shaped(2, Shape::FULL));
    columns.push(columns[0].iter().zip(&columns[1]).map(|(a, b)| a + b).collect());
    let summed = fit(
        &table(&columns),
        &Settings { artefacts: Some(emscope_engine::analysis::Artefacts::Ignore), ..Settings::default() },
    );
    assert!(has_note(&summed, "collinear") && !has_note(&summed, "collapsed"));
    assert_eq!(summed.sizes, plain.sizes);
}

#[test]
fn a_group_a_trillionth_as_wide_as_its_column_keeps_its_width() {
    let random = &mut random(4);
    let fit = fit(
        &table(&[[normals(500, 0.0, 1.0, random), normals(500, 2e6, 1.0, random)].concat()]),
        &shaped(2, Shape::FULL),
    );
    fit.model.components().iter().for_each(|own| assert_near(own.deviation(0), 1.0, 0.1));
    assert!(fit.notes.is_empty());
}

#[test]
fn no_shape_or_family_makes_a_comb_of_coarse_values() {
    let random = &mut random(5);
    let coarse = normals(1500, 20.0, 1.2, random).iter().map(|x| x.round()).collect();
    assert_eq!(fit(&table(&[coarse, normals(1500, 0.0, 1.0, random)]), &Settings::default()).sizes.len(), 1);
    let skewed = normals(1500, 2.0, 0.7, random).iter().map(|x| x.exp().round().max(1.0)).collect();
    let settings = Settings { family: "lognormal".parse().ok(), ..Settings::default() };
    let fit = fit(&table(&[skewed]), &settings);
    assert!(fit.model.components().iter().all(|own| own.deviation(0) > 0.1), "{:?}", fit.model);
}

#[test]
fn a_heap_at_the_centre_of_each_group_leaves_the_groups() {
    let random = &mut random(6);
    let mut group = |centre: f64| [normals(500, centre, 10.0, random), vec![centre; 40]].concat();
    let column = [group(100.0), group(200.0)].concat().iter().map(|x| x.round()).collect();
    let fit = fit(&table(&[column]), &shaped(2, Shape::FULL));
    assert!(fit.sizes == [540.0; 2] && !has_note(&fit, "collapsed"));
}

#[test]
fn cut_offs_follow_the_likeliest_component_when_one_lies_inside_another() {
    let bell = |variance| format!(r#"{{"weight": 0.5, "mean": [0], "covariance": [[{variance}]]}}"#);
    let json = format!(
        r#"{{"format": 1, "family": "gaussian", "columns": ["x"], "components": [{}, {}]}}"#,
        bell(1),
        bell(9)
    );
    let cut_offs = Model::from_json(&json).unwrap().cut_offs();
    assert_eq!(cut_offs.iter().map(|cut| (cut.below, cut.above)).collect::<Vec<_>>(), [(1, 0), (0, 1)]);
    assert_near(cut_offs[1].value, (2.25 * 3f64.ln()).sqrt(), 1e-9);
}

#[test]
fn a_far_row_has_its_own_component_unless_noise_can_take_it() {
    let table = table(&[[normals(200, 0.0, 1.0, &mut random(7)), vec![9999.0]].concat()]);
    assert!(has_note(&fit(&table, &Settings::default()), "few-rows"));
    assert_eq!(fit(&table, &Settings { noise: true, ..Settings::default() }).sizes, [200.0, 1.0]);
}

#[test]
fn a_slow_collapse_ends_its_trial_early() {
    // A component with fewer complete rows than columns shrinks by a small factor in each iteration.
    let mut columns = groups(200, 9, 2, 1);
    columns[8][30..].fill(f64::NAN);
    let (analysis, watch) =
        (Analysis::new(&table(&columns), &shaped(6, Shape::FULL)).unwrap(), &Watch::default());
    let initializer = Initializer::new(&analysis.solver);
    let mut ended_count = 0;
    for index in 0..6 {
        let start = initializer.create_parameters(6, initializer.get_start(None, 0, index), watch).unwrap();
        let mut trial = Trial::run_from(&analysis.solver, &start, NO_PRUNING, watch).unwrap();
        if trial.run.stop().is_none() {
            ended_count += 1;
            assert!(trial.is_finished && !trial.is_sound);
            trial.run.finish(watch).unwrap();
            assert!(!is_sound(&trial.run, watch).unwrap(), "start {index} recovered");
        }
    }
    assert!(ended_count > 0);
}
