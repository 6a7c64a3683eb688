//! Subjects and hidden Markov models, against the enumeration of every path and against known parameters.

use emscope_engine::analysis::{Analysis, Settings};
use emscope_engine::data::{Selection, Table};
use emscope_engine::em::{Algorithm, Stop};
use emscope_engine::family::{FamilyKind, Shape};
use emscope_engine::mixture::Model;
use emscope_engine::watch::Watch;
use rand::RngExt;
use serde_json::json;

use super::{assert_near, assert_step_accepted, compute_bound, fit, has_note, normals, random, shaped};

/// A hidden Markov model of one column with unit variances, whose state k has the mean 1.5 k.
struct Oracle {
    initial: Vec<f64>,
    transitions: Vec<Vec<f64>>,
}

impl Oracle {
    fn draw(k: usize, seed: u64) -> Self {
        let random = &mut random(seed);
        let mut draw_row = || {
            let row: Vec<f64> = (0..k).map(|_| random.random::<f64>().powi(2) + 0.01).collect();
            row.iter().map(|value| value / row.iter().sum::<f64>()).collect()
        };
        Self { initial: draw_row(), transitions: (0..k).map(|_| draw_row()).collect() }
    }

    fn to_model(&self) -> Model {
        let k = self.initial.len();
        let components: Vec<_> = (0..k).map(|state| json!({"weight": 1.0 / k as f64, "mean": [1.5 * state as f64], "covariance": [[1.0]]})).collect();
        let file = json!({"format": 3, "family": "gaussian", "columns": ["x"], "components": components, "initial": self.initial, "transitions": self.transitions});
        Model::from_json(&file.to_string()).unwrap()
    }

    /// Every path, with its joint density with `values`.
    fn list_paths(&self, values: &[f64]) -> Vec<(Vec<usize>, f64)> {
        let k = self.initial.len();
        let evaluate_path = |number: usize| {
            let path: Vec<usize> = (0..values.len()).map(|row| number / k.pow(row as u32) % k).collect();
            let emissions = path.iter().zip(values).filter(|(_, value)| !value.is_nan());
            let densities = emissions.map(|(&state, value)| {
                (-(value - 1.5 * state as f64).powi(2) / 2.0).exp() / std::f64::consts::TAU.sqrt()
            });
            let density = self.initial[path[0]]
                * densities
                    .chain(path.windows(2).map(|pair| self.transitions[pair[0]][pair[1]]))
                    .product::<f64>();
            (path, density)
        };
        (0..k.pow(values.len() as u32)).map(evaluate_path).collect()
    }
}

fn sum_paths(paths: &[(Vec<usize>, f64)], count: impl Fn(&[usize]) -> usize) -> f64 {
    paths.iter().map(|(path, density)| count(path) as f64 * density).sum()
}

#[test]
fn the_recursions_match_the_enumeration_of_every_path() {
    for (k, row_count) in [(2, 9), (3, 7), (4, 6), (7, 5)] {
        let (oracle, mut values) =
            (Oracle::draw(k, k as u64), normals(row_count, 1.5, 2.0, &mut random(k as u64)));
        values[2] = f64::NAN;
        let (model, table, paths) = (
            oracle.to_model(),
            Table::from_columns([("x", values.clone())]).unwrap(),
            oracle.list_paths(&values),
        );
        let (scores, total) = (model.predict(&table).unwrap(), sum_paths(&paths, |_| 1));
        for row in 0..row_count {
            let prefix_density = sum_paths(&oracle.list_paths(&values[..=row]), |_| 1);
            assert_near((0..=row).map(|row| scores.log_density(row)).sum(), prefix_density.ln(), 1e-10);
            for (state, &actual) in scores.responsibilities(row).iter().enumerate() {
                assert_near(actual, sum_paths(&paths, |path| usize::from(path[row] == state)) / total, 1e-12);
            }
        }
        assert_eq!(
            model.decode_path(&table).unwrap(),
            paths.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0
        );
        if k > 4 {
            continue;
        }
        let settings = Settings { start: Some(model), algorithm: Some(Algorithm::Em), ..Settings::default() };
        let analysis = Analysis::new(&table, &settings).unwrap();
        let mut run = analysis.run(&Watch::default()).unwrap();
        assert_near(run.log_likelihood(), total.ln(), 1e-10);
        let entropy: f64 = paths.iter().map(|(_, density)| -density / total * (density / total).ln()).sum();
        assert_near(compute_bound(&run, run.get_parameters()).h, entropy, 1e-9);
        assert_step_accepted(&mut run, "Baum-Welch");
        let chain = analysis.model(&run).chain().unwrap();
        for (from, to) in (0..k).flat_map(|from| (0..k).map(move |to| (from, to))) {
            let count = sum_paths(&paths, |path| path.windows(2).filter(|pair| *pair == [from, to]).count());
            let departures = sum_paths(&paths, |path| path.windows(2).filter(|pair| pair[0] == from).count());
            assert_near(chain.transitions(from)[to], count / departures, 1e-10);
        }
    }
}

#[test]
fn a_long_sequence_does_not_underflow() {
    // With equal rows of transitions the states are independent, so a plain mixture has the same likelihood.
    let model = Oracle { initial: vec![0.5; 2], transitions: vec![vec![0.5; 2]; 2] }.to_model();
    let values = normals(300_000, 0.0, 3.0, &mut random(1));
    let compute_density = |x: &f64| {
        (((-x * x / 2.0).exp() + (-(x - 1.5).powi(2) / 2.0).exp()) / 2.0 / std::f64::consts::TAU.sqrt()).ln()
    };
    let expected: f64 = values.iter().map(compute_density).sum();
    let settings = Settings { start: Some(model), max_iterations: Some(0), ..Settings::default() };
    assert_near(
        fit(&Table::from_columns([("x", values)]).unwrap(), &settings).log_likelihood,
        expected,
        1e-9 * expected.abs(),
    );
}

fn draw_persistent_states(row_count: usize) -> Table {
    Oracle { initial: vec![1.0, 0.0], transitions: vec![vec![0.97, 0.03], vec![0.06, 0.94]] }
        .to_model()
        .sample(row_count, 1)
}

fn select_columns(names: &[&str]) -> Selection {
    Selection { columns: Some(names.iter().map(ToString::to_string).collect()), ..Selection::default() }
}

#[test]
fn the_search_finds_the_states_and_their_file_reads_back() {
    let table = draw_persistent_states(3000);
    let settings = Settings {
        selection: select_columns(&["x"]),
        markov: true,
        k: "1-3".parse().ok(),
        bootstrap: Some(40),
        ..Settings::default()
    };
    let fit = fit(&table, &settings);
    let chain = fit.model.chain().unwrap();
    assert_eq!((fit.model.mixture.k(), fit.stop), (2, Stop::Converged));
    assert_near(chain.compute_expected_duration(0).unwrap(), 1.0 / 0.03, 10.0);
    assert_near(chain.transitions(1)[0], 0.06, 0.02);
    // Two thirds of the rows are in the first state, and its overlap with the other costs some precision.
    assert!((0.7..2.0).contains(&(fit.uncertainty[0].mean[0].standard_error * 2000f64.sqrt())));
    let model = Model::from_json(&fit.to_json()).unwrap();
    let scores = model.predict(&table).unwrap();
    assert_near((0..3000).map(|row| scores.log_density(row)).sum(), fit.log_likelihood, 1e-7);
    assert!(model.chain() == Some(chain) && fit.to_json().contains("\"format\": 3"));
}

#[test]
fn a_state_that_is_never_left_has_no_duration() {
    let values = [normals(100, 0.0, 1.0, &mut random(1)), normals(100, 20.0, 1.0, &mut random(2))].concat();
    let fit = fit(
        &Table::from_columns([("x", values)]).unwrap(),
        &Settings { markov: true, ..shaped(2, Shape::FULL) },
    );
    let chain = fit.model.chain().unwrap();
    assert_near(chain.compute_expected_duration(0).unwrap(), 100.0, 1e-3);
    assert_eq!(chain.compute_expected_duration(1), None);
}

/// 120 subjects with one to five rows, in shuffled order. `z` is 1 for most of those whose mean is 2 instead of 0.
fn draw_subjects() -> Table {
    let random = &mut random(3);
    let rows = (0..5).flat_map(|visit| {
        (0..120).filter(move |subject| subject % 5 >= visit).map(move |subject| (subject, visit))
    });
    let (subjects, visits): (Vec<f64>, Vec<f64>) =
        rows.map(|(subject, visit)| (f64::from(subject), f64::from(visit))).unzip();
    let values = subjects.iter().map(|subject| normals(1, 2.0 * (subject % 2.0), 1.0, random)[0]).collect();
    let covariates =
        subjects.iter().map(|subject| f64::from((subject % 2.0 == 1.0) != (subject % 7.0 == 0.0))).collect();
    Table::from_columns([("patient_id", subjects), ("visit", visits), ("x", values), ("z", covariates)])
        .unwrap()
}

#[test]
fn a_subject_has_the_product_of_its_densities() {
    let table = draw_subjects();
    let get_values = |name: &str| table.column(name).unwrap().numbers().unwrap().clone();
    for covariates in [vec![], vec!["z".to_owned()]] {
        let settings = Settings {
            selection: select_columns(&["x"]),
            subject: Some("patient_id".into()),
            covariates,
            tolerance: Some(1e-10),
            ..shaped(2, Shape::FULL)
        };
        let fit = fit(&table, &settings);
        let file: serde_json::Value = serde_json::from_str(&fit.to_json()).unwrap();
        let (scores, mut log_likelihood, mut second_count) = (fit.model.predict(&table).unwrap(), 0.0, 0.0);
        for subject in 0..120 {
            let log_odds = |index: usize| file["components"][1]["log_odds"][index].as_f64();
            let odds = log_odds(0)
                .zip(log_odds(1))
                .map(|(intercept, slope)| (intercept + slope * get_values("z")[subject]).exp());
            let second = odds.map_or(fit.model.components()[1].weight, |odds| odds / (1.0 + odds));
            let mut joint = [1.0 - second, second];
            let rows: Vec<usize> =
                (0..table.rows()).filter(|&row| get_values("patient_id")[row] == subject as f64).collect();
            for (joint, component) in joint.iter_mut().zip(fit.model.components()) {
                let (mean, variance) = (component.mean[0], component.covariance(0, 0));
                *joint *= rows
                    .iter()
                    .map(|&row| {
                        (-(get_values("x")[row] - mean).powi(2) / (2.0 * variance)).exp()
                            / (std::f64::consts::TAU * variance).sqrt()
                    })
                    .product::<f64>();
            }
            let posterior = joint[1] / (joint[0] + joint[1]);
            rows.iter().for_each(|&row| assert_near(scores.responsibilities(row)[1], posterior, 1e-9));
            (log_likelihood, second_count) =
                (log_likelihood + (joint[0] + joint[1]).ln(), second_count + posterior);
        }
        assert_near(fit.log_likelihood, log_likelihood, 1e-8);
        assert_near(fit.model.components()[1].weight, second_count / 120.0, 1e-4);
        assert_near(fit.bic, fit.parameters as f64 * 120f64.ln() - 2.0 * log_likelihood, 1e-7);
        assert_eq!(fit.model.predict(&fit.model.sample(30, 0)).unwrap().rows(), 30);
    }
}

#[test]
fn a_covariate_that_varies_within_a_subject_is_refused_by_name() {
    let settings = Settings {
        selection: select_columns(&["x"]),
        subject: Some("patient_id".into()),
        covariates: vec!["visit".into()],
        ..Settings::default()
    };
    let message = Analysis::new(&draw_subjects(), &settings).err().unwrap().to_string();
    assert!(message.starts_with("column \"visit\" differs between row 2 and row 121"), "{message}");
}

#[test]
fn every_kind_of_emission_climbs_under_both_units() {
    let table = draw_subjects();
    let emissions = [
        Settings {
            family: Some(FamilyKind::StudentT),
            selection: select_columns(&["x", "visit"]),
            ..Settings::default()
        },
        Settings {
            censor: vec!["x=0:".parse().unwrap()],
            selection: select_columns(&["x", "z"]),
            ..Settings::default()
        },
        Settings {
            response: Some("x".into()),
            degree: Some(2),
            selection: select_columns(&["visit"]),
            ..Settings::default()
        },
        Settings {
            family: Some(FamilyKind::Poisson),
            algorithm: Some(Algorithm::Hard),
            selection: select_columns(&["visit"]),
            ..Settings::default()
        },
    ];
    for (index, emission) in emissions.iter().enumerate() {
        for markov in [false, true] {
            let settings = Settings {
                k: Some(3.into()),
                subject: Some("patient_id".into()),
                markov,
                ..emission.clone()
            };
            let mut run = Analysis::new(&table, &settings).unwrap().run(&Watch::default()).unwrap();
            (0..12)
                .for_each(|_| assert_step_accepted(&mut run, &format!("emission {index}, markov {markov}")));
            assert!(run.objective() > run.history()[0]);
        }
    }
}

#[test]
fn a_polynomial_is_recovered_and_predicts_new_rows() {
    let times: Vec<f64> = (0..200).map(|row| f64::from(row) / 20.0).collect();
    let scores = times
        .iter()
        .zip(normals(200, 0.0, 0.01, &mut random(4)))
        .map(|(time, noise)| 3.0 + 2.0 * time - 0.5 * time * time + noise)
        .collect();
    let settings = Settings {
        response: Some("y".into()),
        degree: Some(2),
        k: Some(1.into()),
        selection: select_columns(&["t"]),
        ..Settings::default()
    };
    let model = Model::from_json(
        &fit(&Table::from_columns([("t", times), ("y", scores)]).unwrap(), &settings).to_json(),
    )
    .unwrap();
    let predictions = model.predict_response(&Table::from_columns([("t", vec![6.0])]).unwrap()).unwrap();
    assert_near(predictions[0].as_ref().unwrap()[0], -3.0, 0.01);
}

#[test]
fn dependent_rows_get_a_note_and_sorted_ones_do_not() {
    let (table, settings) = (
        draw_persistent_states(3000),
        Settings { selection: select_columns(&["x"]), ..shaped(2, Shape::FULL) },
    );
    assert!(has_note(&fit(&table, &settings), "serial-dependence"));
    assert!(has_note(&fit(&draw_subjects(), &settings), "repeated-subjects"));
    let [values, states] =
        ["x", "component"].map(|name| table.column(name).unwrap().numbers().unwrap().clone());
    for keys in [&values, &states] {
        let mut rows = Vec::from_iter(0..3000);
        rows.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
        let sorted: Vec<f64> = rows.iter().map(|&row| values[row]).collect();
        let rounded = sorted.iter().map(|value| (5.0 * value).round()).collect();
        let fit = fit(&Table::from_columns([("x", sorted), ("age", rounded)]).unwrap(), &settings);
        assert!(!has_note(&fit, "serial-dependence") && !has_note(&fit, "repeated-subjects"));
    }
}

#[test]
fn a_long_sequence_has_the_same_iteration_from_both_ends() {
    let (oracle, values) = (Oracle::draw(3, 5), normals(20_001, 1.5, 2.0, &mut random(5)));
    let (model, table) = (oracle.to_model(), Table::from_columns([("x", values.clone())]).unwrap());
    // Scoring takes one forward and one backward pass, which the enumeration checks.
    let scores = model.predict(&table).unwrap();
    let settings = Settings { start: Some(model), algorithm: Some(Algorithm::Em), ..Settings::default() };
    let analysis = Analysis::new(&table, &settings).unwrap();
    let mut run = analysis.run(&Watch::default()).unwrap();
    assert_near(run.log_likelihood(), (0..values.len()).map(|row| scores.log_density(row)).sum(), 1e-7);
    assert_step_accepted(&mut run, "Baum-Welch");
    let (model, get_posterior) =
        (analysis.model(&run), |row: usize, state: usize| scores.responsibilities(row)[state]);
    let chain = model.chain().unwrap();
    for state in 0..3 {
        let sum_posteriors = |state: usize, rows: std::ops::Range<usize>| {
            rows.map(|row| get_posterior(row, state)).sum::<f64>()
        };
        let total: f64 =
            values.iter().enumerate().map(|(row, value)| get_posterior(row, state) * value).sum();
        assert_near(model.components()[state].mean[0], total / sum_posteriors(state, 0..20_001), 1e-9);
        assert_near(chain.initial()[state], get_posterior(0, state), 1e-9);
        let arrivals: f64 =
            (0..3).map(|from| sum_posteriors(from, 0..20_000) * chain.transitions(from)[state]).sum();
        assert_near(arrivals, sum_posteriors(state, 1..20_001), 1e-6);
    }
}

#[test]
fn empty_rows_at_the_end_leave_a_regression_alone() {
    let times = normals(200, 0.0, 1.0, &mut random(6));
    let noise = normals(200, 0.0, 0.5, &mut random(7));
    let scores = Vec::from_iter((0..200).map(|row| [2.0, -2.0][row / 25 % 2] * times[row] + noise[row]));
    let settings =
        Settings { response: Some("y".into()), markov: true, k: Some(2.into()), ..Settings::default() };
    let [complete, padded] = [0, 50].map(|count| {
        let pad = |values: &[f64]| [values, &vec![f64::NAN; count]].concat();
        fit(&Table::from_columns([("x", pad(&times)), ("y", pad(&scores))]).unwrap(), &settings)
            .log_likelihood
    });
    assert_near(complete, padded, 0.01);
}

#[test]
fn a_clock_is_not_fitted() {
    let clock = (0..300).map(|row| 1.7e9 + f64::from(row * 60 + row % 7)).collect();
    let table = Table::from_columns([("t", clock), ("x", normals(300, 0.0, 1.0, &mut random(8)))]).unwrap();
    assert_eq!(fit(&table, &Settings { markov: true, ..shaped(1, Shape::FULL) }).model.columns(), ["x"]);
}

#[test]
fn units_that_cannot_give_an_answer_are_refused() {
    let values = normals(40, 0.0, 1.0, &mut random(9));
    let find_refusal = |first_id: f64, step: f64, settings: Settings| {
        let identifiers = (0..40).map(|row| first_id + step * f64::from(row)).collect();
        let table = Table::from_columns([("id", identifiers), ("x", values.clone())]).unwrap();
        let settings = Settings { selection: select_columns(&["x"]), ..settings };
        Analysis::new(&table, &settings).err().unwrap().to_string()
    };
    let by_subject = Settings { subject: Some("id".into()), ..Settings::default() };
    assert!(find_refusal(1e17, 1.0, by_subject.clone()).contains("may read as one"));
    assert!(find_refusal(1.0, 0.1, by_subject.clone()).contains("may read as one"));
    assert!(find_refusal(1.0, 1.0, Settings { markov: true, ..by_subject }).contains("no transitions"));
    let resampled = Settings { markov: true, bootstrap: Some(50), ..Settings::default() };
    assert!(find_refusal(1.0, 1.0, resampled).contains("these rows give 2"));
}
