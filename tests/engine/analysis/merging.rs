//! The merge rule and the verdict, on models whose components are given.

use emscope_engine::analysis::{Analysis, Settings};
use emscope_engine::cluster::{MergeTree, Verdict};
use emscope_engine::family::Shape;
use emscope_engine::watch::Watch;
use rand::RngExt;
use rand_distr::{Exp1, StandardNormal, StudentT};

use super::{assert_near, fit, normals, random, shaped, table};

/// The tree of equal components of one column, which stay at `means`.
fn build_tree(column: Vec<f64>, means: &[f64], deviation: f64) -> MergeTree {
    let settings = Settings {
        means: Some(means.to_vec()),
        sds: Some(vec![deviation; means.len()]),
        ..Settings::default()
    };
    let run = Analysis::new(&table(&[column]), &settings).unwrap().run(&Watch::default()).unwrap();
    MergeTree::build(&run.solver().data, run.get_parameters())
}

fn draw_groups(row_count: usize, means: &[f64]) -> Vec<f64> {
    let random = &mut random(1);
    means.iter().flat_map(|&mean| normals(row_count, mean, 1.0, random)).collect()
}

#[test]
fn the_overlap_is_the_density_in_the_valley_over_that_at_the_peak() {
    let tree = build_tree(draw_groups(20_000, &[0.0, 4.0]), &[0.0, 4.0], 1.0);
    // The kernel widens each normal to a variance of 1 + (1.27 × 8192^−0.2)².
    let density = |x: f64| (-x * x / (2.0 * 1.044)).exp();
    assert_near(tree.merges[0].overlap, 2.0 * density(2.0) / (density(0.0) + density(4.0)), 0.04);
    assert_eq!((tree.supported_count, tree.get_verdict()), (0, Verdict::Separated));
}

#[test]
fn slices_of_one_group_merge_and_a_group_beyond_a_gap_does_not() {
    let tree = build_tree(draw_groups(1000, &[0.0, 9.0]), &[-1.0, 0.0, 1.0, 9.0], 0.6);
    assert_eq!(tree.list_clusters(tree.supported_count), [vec![0, 1, 2], vec![3]]);
    assert_eq!(tree.list_clusters(3), [[0, 1, 2, 3]]);
}

#[test]
fn the_last_large_division_stays_although_it_has_no_valley() {
    let tree = build_tree(draw_groups(2000, &[0.0, 1.8]), &[0.0, 1.8], 1.0);
    assert_eq!((tree.supported_count, tree.get_verdict()), (0, Verdict::Overlapping));
}

#[test]
fn a_few_outliers_do_not_take_the_last_division() {
    let column = [draw_groups(2000, &[0.0, 1.8]), vec![50.0, 53.0, 57.0]].concat();
    let tree = build_tree(column, &[0.0, 1.8, 53.0], 1.0);
    assert_eq!((tree.supported_count, tree.get_verdict()), (0, Verdict::Overlapping));
}

#[test]
fn the_steps_of_a_rating_scale_are_no_gaps() {
    let ratings = draw_groups(3000, &[0.0]).into_iter().map(f64::round).collect();
    assert_eq!(build_tree(ratings, &[-1.0, 0.0, 1.0], 0.5).get_verdict(), Verdict::Overlapping);
}

#[test]
fn a_direction_that_was_fitted_to_few_rows_shows_no_gap() {
    let columns: Vec<Vec<f64>> = (0..30).map(|seed| normals(70, 0.0, 1.0, &mut random(seed))).collect();
    let settings = Settings { clusters: "auto".parse().ok(), starts: Some(5), ..shaped(2, Shape::TIED) };
    assert_eq!(fit(&table(&columns), &settings).merge_tree.unwrap().get_verdict(), Verdict::Overlapping);
}

#[test]
fn single_populations_are_not_called_separated() {
    for seed in 0..20 {
        let (random, student) = (&mut random(seed), StudentT::new(3.0).unwrap());
        let draw_row = |_| match (seed % 4, random.sample::<f64, _>(StandardNormal)) {
            (0, _) => [random.random(), random.random()],
            (1, normal) => [normal, random.sample::<f64, _>(Exp1) - 1.0],
            (2, _) => [random.sample(student), random.sample(student)],
            (_, normal) => [normal, normal * normal + 0.3 * random.sample::<f64, _>(StandardNormal)],
        };
        let (first, second) = (0..800).map(draw_row).map(|[first, second]| (first, second)).unzip();
        assert_ne!(
            fit(&table(&[first, second]), &Settings::default()).verdict,
            Some(Verdict::Separated),
            "seed {seed}"
        );
    }
}

#[test]
fn stability_is_high_for_groups_and_low_for_slices_of_a_round_cloud() {
    let measure = |distance: f64| {
        let columns =
            [draw_groups(200, &[0.0, distance, 2.0 * distance]), normals(600, 0.0, 1.0, &mut random(2))];
        fit(&table(&columns), &shaped(3, Shape::EII)).stability.unwrap().index
    };
    assert!(measure(10.0) > 0.99 && measure(0.0) < 0.7);
}
