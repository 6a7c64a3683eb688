//! What each threshold of the search is worth: the same fits with that threshold switched off.
//!
//! `cargo bench --bench ablation --features ablation [-- NAME]`. The thresholds are read once in a process, so
//! each setting runs in a child.

mod support;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::process::Command;
use std::time::{Duration, Instant};

use emscope::{Analysis, Covariance, Criterion, Model, Selection, Settings, Shape, Table, Watch};
use serde_json::json;
use support::{Design, Outcome, changed, heading, row};

const CHILD_VARIABLE: &str = "EMSCOPE_ABLATION_SUITE";

/// A job that takes longer gives its best fit so far.
const JOB_TIMEOUT: Duration = Duration::from_secs(30);

/// A difference in BIC under this is the stopping tolerance.
const SAME_BIC: f64 = 0.2;

/// Each threshold, a value at which it has no effect, and a suite of jobs that it can act on.
const ABLATIONS: &[(&str, &str, &str)] = &[
    ("trial_tolerance", "0", "given"),
    ("trial_cost", "1e30", "surplus"),
    ("min_trial_iterations", "1", "wide"),
    ("lookahead_iterations", "1e30", "given"),
    ("spurious_trial_cost", "1e30", "chosen"),
    ("min_spurious_iterations", "1", "chosen"),
    ("same_objective", "1e-9", "given"),
    ("same_separation", "1e30", "given"),
    ("budget_iterations", "1e30", "given"),
    ("budget_cost", "4e9", "large"),
    ("min_budget_iterations", "0", "wide"),
    ("max_budget_cost", "1e30", "wide"),
    ("small_gain_budgets", "1e30", "surplus"),
    ("text_starts", "1", "text"),
    ("max_failed_moves", "[1e9, 0]", "given"),
    ("max_failed_moves", "[180, 0]", "given"),
    ("init_rows", "1000000000", "large"),
    ("search_rows", "1000000000", "large"),
    ("search_cells", "1000000000000", "wide"),
    ("worst_rows", "1000000000", "large"),
    ("local_rows", "1000000", "large"),
    ("local_iterations", "10000", "large"),
    ("carried_optima", "1", "large"),
    ("max_searched_iteration_cost", "1e30", "large"),
    ("costly_iteration_cost", "1e30", "surplus"),
    ("min_slow_passes", "1000000", "overlapping"),
    ("k_lookahead", "1", "chosen"),
    ("full_effort/sweep_fraction", "1", "chosen"),
    ("contender_margin", "1e30", "chosen"),
    ("full_effort/max_contenders", "1000", "chosen"),
    ("pruned_iteration_cost", "1e30", "chosen"),
    ("skipped_iteration_cost", "1e30", "chosen"),
    ("wide_columns", "1000000", "wide"),
    ("min_component_rows", "0", "degenerate"),
    ("degeneracy/min_point_mass_rows", "0", "degenerate"),
    ("degeneracy/point_mass_dominance", "0", "degenerate"),
    ("degeneracy/isolation", "1e30", "degenerate"),
    ("degeneracy/small_rows_per_column", "0", "degenerate"),
    ("degeneracy/thin_variance_fraction", "1e-30", "degenerate"),
];

type Job = (Table, Settings);

fn create_settings(k: Option<usize>, shape: Option<Shape>) -> Settings {
    let selection = Selection { truth: Some("component".to_owned()), ..Selection::default() };
    Settings {
        selection,
        k: k.map(Into::into),
        covariance: shape.map(Covariance::Shape),
        criterion: Some(Criterion::Bic),
        ..Settings::default()
    }
}

/// A table for each seed, to be fitted with the same settings.
fn draw_jobs(design: Design, rows: usize, seed_count: u64, settings: &Settings) -> Outcome<Vec<Job>> {
    (100..100 + seed_count)
        .map(|seed| Ok((design.model(seed)?.sample(rows, seed), settings.clone())))
        .collect()
}

fn draw_text_jobs() -> Outcome<Vec<Job>> {
    let vocabulary: Vec<String> = (0..676_u16)
        .map(|word| [word / 26, word % 26].map(|own| char::from(b'a' + own as u8)).iter().collect())
        .collect();
    let create_topic = |topic: u32| {
        let weights: Vec<f64> =
            (0..676).map(|word| f64::from(word * word * (topic + 2)).sin().exp()).collect();
        json!({"weight": 0.125, "mean": weights.iter().map(|own| own / weights.iter().sum::<f64>()).collect::<Vec<_>>()})
    };
    let file = json!({"format": 1, "family": "multinomial", "columns": ["text"], "vocabulary": vocabulary, "trials": 15,
        "components": (0..8).map(create_topic).collect::<Vec<_>>()});
    let (model, mut jobs) = (Model::from_json(&file.to_string())?, Vec::new());
    for (seed, k) in [(0, Some(8)), (1, Some(8)), (2, Some(8)), (3, None)] {
        let mut settings = create_settings(k, None);
        settings.selection.text = Some("text".to_owned());
        jobs.push((model.sample(2000, seed), settings));
    }
    Ok(jobs)
}

/// Few rows, rounded rows and tied rows, on which the highest likelihood is a degenerate one.
fn draw_degenerate_jobs() -> Outcome<Vec<Job>> {
    let (plain, full) = (Design::plain, Some(Shape::FULL));
    let mut jobs = draw_jobs(plain(3, 2), 60, 6, &create_settings(Some(4), full))?;
    jobs.extend(draw_jobs(plain(2, 2), 25, 8, &create_settings(None, None))?);
    for (table, settings) in draw_jobs(plain(1, 2), 300, 4, &create_settings(None, full))? {
        let tie = |count: usize, tied: f64| {
            move |name: &str, row: usize, value| if name == "x0" && row < count { tied } else { value }
        };
        jobs.push((changed(&table, |_, _, value| (2.0 * value).round())?, settings.clone()));
        let isolate = |name: &str, row: usize, value: f64| tie(6, 60.0)(name, row, (2.0 * value).round());
        jobs.push((changed(&table, isolate)?, settings.clone()));
        jobs.push((changed(&table, tie(3, 0.5))?, settings.clone()));
        jobs.push((changed(&table, tie(2, 60.0))?, settings));
    }
    Ok(jobs)
}

fn draw_suite(name: &str) -> Outcome<Vec<Job>> {
    let plain = Design::plain;
    let (given, chosen) = (|k| create_settings(Some(k), Some(Shape::FULL)), create_settings(None, None));
    let lists = match name {
        // More components than groups make many optima of nearly one height.
        "given" => vec![
            draw_jobs(plain(1, 3), 200, 6, &given(5))?,
            draw_jobs(Design { separation: 2.5, ..plain(2, 4) }, 500, 6, &given(6))?,
            draw_jobs(Design { imbalance: 50.0, ..plain(4, 6) }, 3000, 3, &given(7))?,
            draw_jobs(Design { separation: 5.0, imbalance: 8.0, ..plain(2, 30) }, 5000, 3, &given(30))?,
            draw_jobs(Design { imbalance: 4.0, ..plain(12, 8) }, 3000, 2, &given(8))?,
        ],
        "chosen" => vec![
            draw_jobs(plain(3, 4), 200, 4, &chosen)?,
            draw_jobs(Design { separation: 6.0, ..plain(2, 12) }, 1000, 2, &chosen)?,
            draw_jobs(Design { imbalance: 20.0, ..plain(4, 6) }, 6000, 1, &chosen)?,
            draw_jobs(plain(30, 5), 4000, 1, &chosen)?,
            draw_jobs(Design { imbalance: 10.0, ..plain(2, 24) }, 1500, 2, &chosen)?,
        ],
        "large" => vec![
            draw_jobs(Design { imbalance: 3000.0, separation: 8.0, ..plain(3, 7) }, 500_000, 3, &given(7))?,
            draw_jobs(Design { separation: 3.0, imbalance: 30.0, ..plain(3, 10) }, 100_000, 3, &given(10))?,
            draw_jobs(Design { separation: 7.0, ..plain(10, 60) }, 50_000, 1, &given(60))?,
        ],
        "wide" => vec![
            draw_jobs(plain(64, 6), 10_000, 1, &given(6))?,
            draw_jobs(
                Design { separation: 8.0, ..plain(200, 4) },
                12_000,
                1,
                &create_settings(Some(4), None),
            )?,
        ],
        "surplus" => vec![draw_jobs(plain(4, 3), 500_000, 2, &given(12))?],
        "overlapping" => {
            let settings = create_settings(Some(100), Some(Shape::DIAGONAL));
            vec![draw_jobs(Design { separation: 4.0, ..plain(4, 100) }, 50_000, 2, &settings)?]
        }
        "text" => vec![draw_text_jobs()?],
        _ => vec![draw_degenerate_jobs()?],
    };
    Ok(lists.concat())
}

/// Prints the BIC, a hash of the model file and the seconds of each job.
fn run_suite(name: &str) -> Outcome {
    for (table, settings) in draw_suite(name)? {
        let (watch, start_time) = (Watch::default(), Instant::now());
        let timer = watch.clone();
        std::thread::spawn(move || {
            std::thread::sleep(JOB_TIMEOUT);
            timer.cancel();
        });
        let fit = Analysis::new(&table, &settings)?.fit(&watch)?;
        let seconds = start_time.elapsed().as_secs_f64();
        let (bic, file) = (fit.bic, fit.to_json());
        println!("{bic} {} {seconds}", BuildHasherDefault::<DefaultHasher>::new().hash_one(file));
    }
    Ok(())
}

fn run_child(suite: &str, overrides: &str) -> Outcome<Vec<Vec<f64>>> {
    let output = Command::new(std::env::current_exe()?)
        .env(CHILD_VARIABLE, suite)
        .env("EMSCOPE_SEARCH", overrides)
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8(output.stderr)?.into());
    }
    let parse_line = |line: &str| line.split(' ').map(str::parse).collect();
    Ok(String::from_utf8(output.stdout)?.lines().map(parse_line).collect::<Result<_, _>>()?)
}

fn main() -> Outcome {
    if let Ok(suite) = std::env::var(CHILD_VARIABLE) {
        return run_suite(&suite);
    }
    let filters: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let mut baselines = std::collections::HashMap::new();
    heading(&["Threshold", "Set to", "Suite", "Fits", "Changed", "Lower BIC", "Higher BIC", "Time"]);
    for &(name, value, suite) in ABLATIONS
        .iter()
        .filter(|own| filters.is_empty() || filters.iter().any(|filter| own.0.contains(filter)))
    {
        if !baselines.contains_key(suite) {
            baselines.insert(suite, run_child(suite, "{}")?);
        }
        let (before, after) = (&baselines[suite], run_child(suite, &format!(r#"{{"{name}": {value}}}"#))?);
        let count = |differs: &dyn Fn(&[f64], &[f64]) -> bool| {
            before.iter().zip(&after).filter(|(old, new)| differs(old, new)).count().to_string()
        };
        let sum_seconds = |jobs: &[Vec<f64>]| jobs.iter().map(|job| job[2]).sum::<f64>();
        row(&[
            format!("`{name}`"),
            value.to_owned(),
            suite.to_owned(),
            before.len().to_string(),
            count(&|old, new| new[1] != old[1]),
            count(&|old, new| new[0] < old[0] - SAME_BIC),
            count(&|old, new| new[0] > old[0] + SAME_BIC),
            format!("{:.1}x", sum_seconds(&after) / sum_seconds(before)),
        ]);
    }
    Ok(())
}
