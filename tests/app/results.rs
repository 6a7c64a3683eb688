//! Printed and saved numbers against closed forms and against the rows themselves.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde_json::Value;

use crate::support::{Scratch, assert_near, column, numbers};

fn draw_normals(count: usize, seed: u64) -> Vec<f64> {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|_| rng.sample(StandardNormal)).collect()
}

/// A directory with `t.csv`, whose rows `format_row` writes from their index.
fn create_table(header: &str, row_count: usize, format_row: impl Fn(usize) -> String) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        "t.csv",
        format!("{header}\n{}\n", (0..row_count).map(format_row).collect::<Vec<_>>().join("\n")),
    );
    scratch
}

fn get_number(model: &Value, pointer: &str) -> f64 {
    model.pointer(pointer).and_then(Value::as_f64).unwrap_or_else(|| panic!("{pointer} is no number"))
}

fn find_note<'a>(model: &'a Value, kind: &str) -> Option<&'a str> {
    model["fit"]["notes"].as_array()?.iter().find(|note| note["kind"] == kind)?["message"].as_str()
}

#[test]
fn sampling_weights_count_as_their_effective_sample() {
    // Rounding makes equal rows, which are merged, and the weights depend on the values.
    let values: Vec<f64> = draw_normals(500, 1).iter().map(|value| (5.0 * value).round()).collect();
    let weights: Vec<f64> =
        draw_normals(500, 2).iter().zip(&values).map(|(z, x)| (0.7 * z + x / 10.0).exp()).collect();
    let scratch = create_table("x,w", 500, |row| format!("{},{}", values[row], weights[row]));
    let model = scratch.fit("t.csv --weights w -k 1 --family gaussian --bootstrap 1000");
    let (total, mean) = (weights.iter().sum::<f64>(), get_number(&model, "/components/0/mean/0"));
    assert_near(
        get_number(&model, "/fit/rows"),
        total * total / weights.iter().map(|w| w * w).sum::<f64>(),
        1e-6,
    );
    let sandwich =
        values.iter().zip(&weights).map(|(x, w)| (w * (x - mean)).powi(2)).sum::<f64>().sqrt() / total;
    assert_near(get_number(&model, "/components/0/mean_se/0"), sandwich, 0.1 * sandwich);
    assert_eq!(
        scratch.fit("t.csv --weights w -k 1-4 --family gaussian")["components"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn the_table_of_k_is_finished_and_agrees_with_its_tests() {
    let noise = draw_normals(30_000, 3);
    let scratch = create_table("x", noise.len(), |row| format!("{}", noise[row] + 5.0 * (row % 4) as f64));
    scratch.stdout("fit t.csv -k 1-5 --covariance full --table k.csv");
    let expected = get_number(&scratch.fit("t.csv -k 2 --covariance full"), "/fit/log_likelihood");
    assert_near(numbers(&scratch.read("k.csv"), "log_likelihood")[1], expected, 0.1);

    let model = scratch.fit("@iris -k 1-3 --covariance full --test-k 2 --table k.csv");
    for (index, pair) in numbers(&scratch.read("k.csv"), "log_likelihood").windows(2).enumerate() {
        assert_near(
            get_number(&model, &format!("/fit/tests_k/{index}/statistic")),
            2.0 * (pair[1] - pair[0]),
            0.1,
        );
    }
}

#[test]
fn corrected_estimates_are_possible_values() {
    let noise = draw_normals(1200, 4);
    let scratch = create_table("x,kind,size", 1200, |row| {
        format!(
            "{},{},{}",
            noise[row] + 2.0 * (row % 3) as f64,
            ["a", "b", "c"][row % 3],
            (row % 3 / 2 * row) as f64 / 7.0
        )
    });
    scratch.stdout("fit t.csv -c x -k 3 --covariance tied --describe d.csv");
    let text = scratch.read("d.csv");
    let list_estimates = |name: &str| -> Vec<f64> {
        column(&text, "column")
            .into_iter()
            .zip(numbers(&text, "estimate"))
            .filter(|row| row.0 == name)
            .map(|row| row.1)
            .collect()
    };
    (0..3)
        .for_each(|class| assert_near(list_estimates("kind").iter().skip(class).step_by(3).sum(), 1.0, 1e-9));
    assert!(list_estimates("size").len() == 3 && list_estimates("size").iter().all(|&mean| mean >= -1e-9));
}

#[test]
fn a_censored_value_counts_however_far_out_it_is() {
    // An exponential's estimate is the exact values' count over the total time.
    let scratch =
        create_table(
            "x",
            2001,
            |row| if row < 2000 { format!("{}", 1 + row % 7) } else { ">90000".to_owned() },
        );
    let total: f64 = (0..2000).map(|row| f64::from(1 + row % 7)).sum::<f64>() + 90_000.0;
    assert_near(
        get_number(&scratch.fit("t.csv -k 1 --family exponential"), "/components/0/rate/0"),
        2000.0 / total,
        1e-5,
    );
    // So far out, the limit of a normal value is as good as the value.
    let variance = get_number(&scratch.fit("t.csv -k 1 --family gaussian"), "/components/0/covariance/0/0");
    assert_near(variance / (90_000f64.powi(2) / 2001.0), 1.0, 0.01);
}

#[test]
fn two_nearly_equal_components_are_no_optimum() {
    let options = "@galaxies -k 5 --covariance full --algorithm em --starts 1 --init random --seed 30";
    let [default, strict] = ["", "--tol 1e-11"].map(|stopping| {
        get_number(&Scratch::new().fit(&format!("{options} {stopping}")), "/fit/log_likelihood")
    });
    assert_near(default, strict, 1e-3);
}

#[test]
fn oriented_covariances_take_any_ratio_of_units() {
    let noise = draw_normals(800, 5);
    let fit_in_units = |ratio: f64, shape: &str| {
        let get_value = |row: usize, column: usize| {
            noise[4 * row + column] + 0.7 * noise[4 * row + 3] + 5.0 * (row % 2) as f64
        };
        let scratch = create_table("a,b,c", 200, |row| {
            format!("{},{},{}", get_value(row, 0), get_value(row, 1) * ratio, get_value(row, 2))
        });
        let model = scratch.fit(&format!("t.csv -k 2 --covariance {shape}"));
        assert_eq!(model["fit"]["stop"], "converged", "{shape} at {ratio}");
        get_number(&model, "/fit/log_likelihood") + 200.0 * ratio.ln()
    };
    for shape in ["EVE", "VVE", "EEV", "VEV"] {
        assert_near(fit_in_units(1e12, shape), fit_in_units(1e3, shape), 0.05);
    }
}

#[test]
fn notes_say_what_the_rows_do_not_determine() {
    let noise = draw_normals(600, 6);
    let items = create_table("a,b,c", 200, |row| {
        [0, 1, 2].map(|item| u8::from(noise[3 * row + item] > (row % 2) as f64).to_string()).join(",")
    });
    assert!(find_note(&items.fit("t.csv -k 3"), "unidentified").unwrap().contains("11 parameters"));
    assert_eq!(find_note(&items.fit("t.csv -k 2"), "unidentified"), None);

    let spending = create_table("x,spent", 400, |row| {
        format!("{},{}", noise[row] + 9.0 * (row % 2) as f64, (row % 2) as f64 * (50.0 + noise[row + 200]))
    });
    assert!(
        find_note(&spending.fit("t.csv -k 2"), "uninformed").unwrap().contains("\"spent\" in component 1")
    );
    assert!(spending.stdout("fit t.csv -k 2").contains("spent = 0 (against 50)"));

    let lifetimes = create_table("time,e", 200, |row| {
        if row % 4 == 0 { format!("{},1", 1 + row / 4) } else { "60,0".to_owned() }
    });
    assert!(
        find_note(&lifetimes.fit("t.csv -c time --event e --family exponential -k 1"), "extrapolated")
            .unwrap()
            .contains("= 60")
    );
}

#[test]
fn only_a_separating_covariate_gets_the_note() {
    let noise = draw_normals(600, 7);
    let scratch = create_table("y,outlying,separating", 200, |row| {
        let (group, ratio) =
            ((row % 2) as f64, if row == 1 { 500.0 } else { (row % 2) as f64 + noise[200 + row] });
        format!("{},{ratio},{}", noise[row] + 9.0 * group, 2.0 * group + noise[400 + row].abs().min(1.5))
    });
    assert_eq!(find_note(&scratch.fit("t.csv -c y -k 2 --covariates outlying"), "separation"), None);
    assert!(find_note(&scratch.fit("t.csv -c y -k 2 --covariates separating"), "separation").is_some());
}

#[test]
fn a_truncated_model_imputes_the_mean_of_its_rows() {
    // In an exponential family, the fitted mean is the sample's.
    let values: Vec<f64> =
        draw_normals(900, 8).iter().map(|z| (8.0 + 2.0 * z).round()).filter(|&x| x >= 9.0).collect();
    let scratch = create_table("x", values.len(), |row| values[row].to_string());
    scratch.write("new.csv", "id,x\na,\nb,12\n");
    for family in ["gaussian", "poisson", "gamma"] {
        scratch.stdout(&format!("fit t.csv -k 1 --family {family} --truncate 8.5: --tol 1e-9 -o m.json"));
        let imputed = numbers(&scratch.stdout("predict m.json new.csv --impute"), "x")[0];
        assert_near(imputed, values.iter().sum::<f64>() / values.len() as f64, 1e-3);
    }
}

#[test]
fn log_odds_give_the_weights_under_truncation() {
    let noise = draw_normals(800, 9);
    let scratch = create_table("x,v", 400, |row| {
        format!("{},{}", (noise[row] + 8.0 * (row % 2) as f64).abs(), noise[400 + row] + (row % 2) as f64)
    });
    let model = scratch.fit("t.csv -c x --covariates v --truncate 0: -k 2 --starts 2 --family gaussian");
    let [intercept, slope] =
        [0, 1].map(|index| get_number(&model, &format!("/components/1/log_odds/{index}")));
    let weights = numbers(&scratch.read("t.csv"), "v")
        .into_iter()
        .map(|v| (1.0 + (-intercept - slope * v).exp()).recip());
    assert_near(weights.sum::<f64>() / 400.0, get_number(&model, "/components/1/weight"), 1e-3);
    assert_eq!(model["format"], 3);
}

#[test]
fn a_variational_start_leaves_out_its_faded_components() {
    let scratch = Scratch::new();
    let saved = scratch.fit("@faithful --algorithm variational -k 6 -o m.json");
    assert_eq!(scratch.fit("@faithful --start m.json")["fit"]["parameters"], saved["fit"]["parameters"]);
    assert_eq!(
        scratch.fit("@faithful --start m.json --algorithm variational")["components"]
            .as_array()
            .unwrap()
            .len(),
        6
    );
}

#[test]
fn the_model_file_has_the_standard_error_of_a_shape() {
    // Squared normals are gamma with a shape of ½, whose estimate has the variance 1 / (n (ψ′(½) − 2)).
    let noise = draw_normals(400, 10);
    let model = create_table("x", 400, |row| noise[row].powi(2).to_string())
        .fit("t.csv --family gamma -k 1 --bootstrap 300");
    let expected = (400.0 * (std::f64::consts::PI.powi(2) / 2.0 - 2.0)).sqrt().recip();
    assert_near(get_number(&model, "/components/0/shape_se/0"), expected, 0.25 * expected);
    assert!(
        get_number(&model, "/components/0/scale_interval/0/0") < get_number(&model, "/components/0/scale/0")
    );
}

#[test]
fn a_narrow_component_in_the_tail_of_a_wide_one_has_two_cut_offs() {
    let scratch = create_table("x", 50, |row| row.to_string());
    let model = scratch.fit("t.csv --means 0,24 --sds 10,0.3 --max-iter 0");
    assert_eq!(model["fit"]["cut_offs"].as_array().unwrap().len(), 2);
}

#[test]
fn a_note_on_a_point_mass_counts_the_rows_of_the_file() {
    let noise = draw_normals(300, 11);
    let scratch =
        create_table(
            "x",
            300,
            |row| if row < 60 { "2".to_owned() } else { format!("{:.3}", 2.0005 + noise[row]) },
        );
    let count = column(&scratch.read("t.csv"), "x").iter().filter(|cell| cell.parse() == Ok(2.0)).count();
    let model = scratch.fit("t.csv -k 2 --covariance full");
    assert!(find_note(&model, "collapsed").unwrap().contains(&format!("{count} rows with \"x\" = 2")));
}

#[test]
fn an_infinite_bound_is_open_wherever_it_is() {
    let format_bounds = |row: usize, [low, high]: [&str; 2]| match row {
        0..20 | 50.. => format!("{},{high}", 1 + row % 9),
        20..24 => format!("{low},{}", 2 + row % 9),
        _ => format!("{},{}", 1 + row % 9, 3 + row % 9),
    };
    let [empty, infinite] = [["", ""], ["-Inf", "Inf"]].map(|open| {
        create_table("lower,upper", 60, |row| format_bounds(row, open))
            .fit("t.csv -c lower --upper upper -k 1 --family gamma")
    });
    assert_eq!((&infinite["fit"]["rows"], &infinite["components"]), (&60.into(), &empty["components"]));
}

#[test]
fn the_advice_of_a_refusal_gives_the_right_fit() {
    let scratch = create_table("time,binary,letters,r,angle,speed", 90, |row| {
        let event = usize::from(row % 3 > 0);
        format!(
            "{},{event},{},{},{},{}",
            1 + row,
            ["C", "F"][event],
            1 + event,
            (row % 13) as f64 / 3.0,
            (row % 30) as f64 / 10.0
        )
    });
    let options = "t.csv -c time --family weibull -k 1 --event";
    let expected = scratch.fit(&format!("{options} binary"))["components"].clone();
    for event in ["letters=F", "r=2"] {
        assert!(
            scratch
                .refusal(&format!("fit {options} {}", &event[..event.len() - 2]))
                .contains(&format!("--event {event}"))
        );
        assert_eq!(scratch.fit(&format!("{options} {event}"))["components"], expected);
    }
    assert!(scratch.refusal(&format!("fit {options} letters=Z")).contains("has no \"Z\""));
    scratch.stdout("fit t.csv -c time --family exponential -k 1 --event binary --describe d.csv");
    assert_near(numbers(&scratch.read("d.csv"), "estimate")[0], (1..=90).sum::<u32>() as f64 / 60.0, 0.05);
    for (options, advice) in [
        ("-c angle --family von-mises", "--period 6.2831853"),
        ("-c speed --family weibull", "--censor 0.05:"),
    ] {
        assert!(scratch.refusal(&format!("fit t.csv -k 1 {options}")).contains(advice));
        assert_eq!(scratch.fit(&format!("t.csv -k 1 {options} {advice}"))["fit"]["rows"], 90);
    }
}

#[test]
fn a_delta_table_is_refused_by_name() {
    let scratch = Scratch::new();
    std::fs::create_dir_all(scratch.path("table/_delta_log")).unwrap();
    scratch.write("table/_delta_log/0.json", "{}");
    assert!(scratch.refusal("fit table").contains("Delta Lake"));
}

#[test]
fn predict_scores_every_row_and_counts_those_outside_the_model() {
    let noise = draw_normals(200, 12);
    let scratch = create_table("cost,paid", 200, |row| {
        format!(
            "{},{}",
            (noise[row] + 8.0 * (row % 2) as f64).exp(),
            ["no", "yes"][usize::from(row % 2 == 1 || row % 10 == 0)]
        )
    });
    scratch.stdout("fit t.csv -k 2 --family lognormal:cost --family bernoulli:paid -o m.json");
    scratch.write("new.csv", "cost,paid\n1,no\n0,no\n-3,no\n3000,maybe\n");
    let output = scratch.run("predict m.json new.csv --impute");
    let [predictions, notes] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(numbers(&predictions, "component"), [1.0, 1.0, 1.0, 2.0]);
    assert_eq!(column(&predictions, "cost"), ["1", "0", "-3", "3000"]);
    assert_eq!(column(&predictions, "log_density")[1..], [""; 3]);
    assert!(notes.contains("in 2 rows") && notes.contains("in 1 row,"), "{notes}");
}
