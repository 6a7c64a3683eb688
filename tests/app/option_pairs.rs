//! Random pairs of options through every command. Each pair is refused with advice that works, or gives finite
//! numbers that the rows agree with.

use std::process::Output;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::support::{Scratch, assert_near, column};

const OPTIONS: &str = "--family lognormal;--family t;--family gamma;--family weibull;--family poisson;--family auto;\
    --family poisson:n;--family categorical:g;--family bernoulli:b;--family von-mises;--response n;--covariates z;\
    --weights w;--labels g;--censor x=3:9;--truncate x=1:;--truncate 3:;--event e;--event g;--upper u;--log x;\
    --covariance tied;--covariance EVE;--covariance auto;--noise;--prior;--fix weights;--algorithm kmeans;\
    --algorithm variational;--algorithm hard;--algorithm ecm;--starts 2;--bootstrap 5;--test-k 2;--clusters 1;\
    --artefacts model;--criterion smoothed;--criterion icl;--init random";
const PLOT_TYPES: [&str; 7] = ["", "fit", "pairs", "profiles", "selection", "history", "survival"];

/// Two groups. `y` has missing cells, and a point mass at 0 in one group.
fn write_table(scratch: &Scratch, rng: &mut Xoshiro256PlusPlus) {
    let mut text = "x,y,n,b,g,w,e,u,z\n".to_owned();
    for row in 0..120 {
        let (group, [x, y, z, n]) =
            (f64::from(row % 2), [(); 4].map(|()| rng.sample::<f64, _>(StandardNormal)));
        let (x, n) = ((1.0 + group + x / 4.0).exp(), (3.0 + 5.0 * group + n).round().max(0.0));
        let y = match row % 12 {
            0 => String::new(),
            2 | 4 => "0".to_owned(),
            _ => format!("{:.2}", 10.0 + 5.0 * group + y),
        };
        let (b, e) = (u8::from(rng.random_bool(0.2 + 0.6 * group)), u8::from(rng.random_bool(0.8)));
        let (g, w) =
            (["a", "b", ""][if row % 5 == 0 { 2 } else { row as usize % 2 }], rng.random_range(0.5..2.0));
        text += &format!("{x:.2},{y},{n},{b},{g},{w:.2},{e},{:.2},{:.2}\n", x + 1.0, group + z);
    }
    scratch.write("t.csv", text);
}

/// The message of a refusal, or `None` for a success whose output is finite.
fn check_output(output: &Output, command: &str) -> Option<String> {
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(matches!(output.status.code(), Some(0..=2)), "{command}: {stderr}");
    assert_finite(&stdout, command);
    (!output.status.success()).then(|| stderr.into_owned())
}

fn assert_finite(text: &str, command: &str) {
    // An open limit is null in a model file, as any number that is not finite would be.
    let text = text.replace("\"low\": null", "").replace("\"high\": null", "");
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
    assert!(!words.any(|word| ["NaN", "inf", "null"].contains(&word)), "{command}: {text}");
}

/// A refusal blames only options that were given, and the first change that it suggests avoids it.
fn check_refusal(scratch: &Scratch, options: &str, message: &str) {
    let (cause, advice) = message.trim().split_once("; ").unwrap_or((message, ""));
    let mut blamed =
        cause.split([' ', ':']).filter(|word| word.starts_with("--") && !cause.contains("needs --"));
    blamed.clone().for_each(|flag| assert!(options.contains(flag), "{options}: {message}"));
    let words: Vec<&str> = advice.split(' ').map(|word| word.trim_end_matches(',')).collect();
    let is_suggestion = |pair: &&[&str]| pair[0].starts_with("--") && !["needs", "or"].contains(&pair[1]);
    let (flag, replacement) = match (words.windows(2).find(is_suggestion), blamed.next()) {
        (Some(&[flag, value]), _) => (flag, format!("{flag} {value}")),
        (_, Some(flag)) if advice.starts_with("leave") => (flag, String::new()),
        _ => return,
    };
    let kept = options.split(" --").filter(|option| !format!("--{option}").starts_with(flag));
    let revised = format!("{} {replacement}", kept.collect::<Vec<_>>().join(" --"));
    let outcome = check_output(&scratch.run(&format!("fit t.csv {revised} --dry-run")), &revised);
    assert_ne!(outcome.as_deref(), Some(message), "{revised}");
}

/// The printed mean of `x` in each cluster is that of the rows, weighted by what `predict` gives them.
fn check_means(scratch: &Scratch, options: &str, predictions: &str) {
    let description = scratch.read("d.csv");
    let rows = column(&description, "column").into_iter().zip(column(&description, "estimate"));
    let estimates = rows.filter(|row| row.0 == "x").map(|row| row.1);
    let parse = |name: &str| column(predictions, name).into_iter().map(|cell| cell.parse::<f64>().unwrap());
    let is_exact = !["--censor", "--upper", "--event", "--clusters", "von-mises"]
        .iter()
        .any(|flag| options.contains(flag));
    for (index, estimate) in
        estimates.take(2).enumerate().filter(|(_, estimate)| is_exact && !estimate.is_empty())
    {
        let row_weights = parse("w").map(|weight| if options.contains("--weights") { weight } else { 1.0 });
        let weights: Vec<f64> =
            parse(&format!("p{}", index + 1)).zip(row_weights).map(|(p, w)| p * w).collect();
        let mean =
            parse("x").zip(&weights).map(|(x, weight)| x * weight).sum::<f64>() / weights.iter().sum::<f64>();
        assert_near(estimate.parse().unwrap(), mean, 1e-6);
    }
}

#[test]
fn random_pairs_of_options_give_finite_and_true_numbers() {
    let choices: Vec<&str> = OPTIONS.split(';').collect();
    let get_variable =
        |name: &str, default: usize| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (scratch, rng) =
        (Scratch::new(), &mut Xoshiro256PlusPlus::seed_from_u64(get_variable("PAIR_SEED", 1) as u64));
    write_table(&scratch, rng);
    let mut fitted_count = 0;
    for index in 0..get_variable("PAIR_COUNT", choices.len()) {
        let pair = [choices[index % choices.len()], choices[rng.random_range(0..choices.len())]];
        if pair[0].split(' ').next() == pair[1].split(' ').next() {
            continue;
        }
        let options = format!("-k 2 -c {} {}", ["x", "x,y"][rng.random_range(0..2)], pair.join(" "));
        let run = |command: String| check_output(&scratch.run(&command), &format!("{options}: {command}"));
        if let Some(message) = run(format!("fit t.csv {options} -o m.json --describe d.csv --table k.csv")) {
            check_refusal(&scratch, &options, &message);
            continue;
        }
        ["m.json", "d.csv", "k.csv"].iter().for_each(|name| assert_finite(&scratch.read(name), &options));
        for command in ["predict m.json t.csv --impute --percentile", "sample m.json -n 50"] {
            assert_eq!(run(command.to_owned()), None, "{options}");
        }
        check_means(&scratch, &options, &scratch.stdout("predict m.json t.csv"));
        for plot_type in PLOT_TYPES {
            let choice =
                if plot_type.is_empty() { String::new() } else { format!("--plot-type {plot_type}") };
            match run(format!("fit t.csv --start m.json --max-iter 3 --plot f.svg {choice}")) {
                None => assert_finite(&scratch.read("f.svg"), &options),
                Some(message) => assert!(!plot_type.is_empty(), "{options}: {message}"),
            }
        }
        fitted_count += 1;
    }
    assert!(fitted_count > 10, "only {fitted_count} pairs were fitted");
}
