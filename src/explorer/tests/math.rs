//! The Math view, against calculations done here and in textbooks.

use super::driver::Driver;

const EXERCISE: &str = "@textbook --means=-30,30 --sds 20,20";

impl Driver {
    /// The last numbers of the worksheet's line that starts with `definition`: one for each of two components.
    #[track_caller]
    pub(super) fn read_cells(&mut self, definition: &str) -> Vec<String> {
        let words = self.read_words_after(&format!("\n {definition}"));
        words[words.len() - 2..].to_vec()
    }
}

fn format_pair(values: [f64; 2]) -> Vec<String> {
    values.map(|value| format!("{value:.4}")).to_vec()
}

#[test]
fn exercise_9_3_is_worked_in_half_steps() {
    let values = [-67.0, -48.0, 6.0, 8.0, 14.0, 16.0, 23.0, 24.0, 28.0, 29.0, 41.0, 49.0, 56.0, 60.0, 75.0];
    let compute_responsibilities = |y: f64| {
        let densities = [-30.0, 30.0].map(|mean: f64| (-(y - mean).powi(2) / 800.0).exp());
        densities.map(|density| density / (densities[0] + densities[1]))
    };
    let sum = |term: &dyn Fn(usize, f64) -> f64| {
        [0, 1].map(|k| values.iter().map(|&y| compute_responsibilities(y)[k] * term(k, y)).sum::<f64>())
    };
    let (counts, totals) = (sum(&|_, _| 1.0), sum(&|_, y| y));
    let means = [0, 1].map(|k| totals[k] / counts[k]);
    let scatter = sum(&|k, y| (y - means[k]).powi(2));

    let mut driver = Driver::open(EXERCISE);
    assert_eq!(driver.press("7 PgDn PgDn").assert_shows("row 3 of 15: y = 6").read_cells("γₖ ="), ["?", "?"]);
    assert_eq!(driver.press("e").read_cells("γₖ ="), format_pair(compute_responsibilities(6.0)));
    assert_eq!(driver.read_cells("Nₖ ="), ["?", "?"]);
    assert_eq!(
        driver.press("e").assert_shows("iter 1 ").read_cells("γₖ ="),
        format_pair(compute_responsibilities(6.0))
    );
    for (definition, expected) in [
        ("Nₖ =", counts),
        ("αₖ =", counts.map(|count| count / 15.0)),
        ("Σγₖy", totals),
        ("μₖ =", means),
        ("Sₖ =", scatter),
        ("σ²ₖ =", [0, 1].map(|k| scatter[k] / counts[k])),
    ] {
        assert_eq!(driver.read_cells(definition), format_pair(expected), "{definition}");
    }
    driver.assert_shows(&format!("= {:.4} / {:.4}", totals[0], counts[0])).assert_hides(" used");
    assert_eq!(
        driver.press("e").assert_shows("Parameters at iteration 1").read_cells("μₖ "),
        format_pair(means)
    );
}

#[test]
fn the_textbook_formulas_give_the_engines_update_for_every_family() {
    for arguments in [
        "@faithful",
        "@iris --labels Species",
        "@iris --family lognormal",
        "@faithful --algorithm hard",
        "@outliers --noise",
        "@london_deaths",
        "@coins",
        "@three_coins",
        "@digits_binary -k 3",
        "@penguins -c island,species --family categorical",
        "@topics --prior-strength 0 --init partition",
    ] {
        let mut driver = Driver::open(arguments);
        driver.area.height = 40;
        driver
            .press("7 s")
            .assert_shows("giving iteration 1")
            .assert_hides("  ?\n")
            .assert_hides("NaN")
            .assert_hides(" used");
    }
}

#[test]
fn a_constraint_or_a_prior_is_shown_beside_the_textbook_value() {
    let mut driver = Driver::open(&format!("{EXERCISE} --covariance tied"));
    driver.area.height = 30;
    let (textbook, used) = (driver.press("7 s").read_cells("σ²ₖ ="), driver.read_cells("σ²ₖ used"));
    assert_eq!(used, format_pair([driver.component(0).covariance(0, 0); 2]));
    assert_ne!(textbook[0], textbook[1]);
    driver.press("down*20").assert_shows("given tied covariances");
}

#[test]
fn a_parameter_is_typed_in_or_refused() {
    let mut driver = Driver::open("@faithful");
    driver.press("7 enter").fill("1/4").press("enter down right enter").fill("−2.5").press("enter");
    assert_eq!((driver.component(1).weight, driver.component(1).mean[0]), (0.75, -2.5));
    driver.press("down down enter").fill("0").press("enter").assert_shows("must be positive");
    driver
        .fill("4")
        .press("enter down down enter")
        .fill("1e6")
        .press("enter")
        .assert_shows("covariance matrix");
    assert_eq!(driver.fill("0.5").press("enter").component(1).spread[..2], [4.0, 0.5]);

    let mut coins = Driver::open("@coins");
    coins.press("7 down enter").fill("1.5").press("enter").assert_shows("no such mean");
    let mean = coins.fill("0.6").press("enter").component(0).mean;
    assert!((mean[0] - 0.6).abs() < 1e-12 && (mean[1] - 0.4).abs() < 1e-12);
}

#[test]
fn the_iterations_are_exported_as_csv_and_latex() {
    let directory = tempfile::tempdir().unwrap();
    let [csv_path, latex_path] = ["trace.csv", "trace.tex"].map(|name| directory.path().join(name));
    let mut driver = Driver::open(EXERCISE);
    driver.press("7 s s w").fill(&csv_path).press("enter w").fill(&latex_path).press("enter");
    let (csv, last) = (std::fs::read_to_string(csv_path).unwrap(), driver.component(1));
    assert!(csv.starts_with("iteration,component,log_likelihood,weight,mean_y,variance_y\n0,1,"), "{csv}");
    assert_eq!(
        csv.lines().nth(6).unwrap(),
        format!("2,2,{},{},{},{}", driver.log_likelihood(), last.weight, last.mean[0], last.spread[0])
    );
    let latex = std::fs::read_to_string(latex_path).unwrap();
    assert!(
        latex.contains(&format!(
            " & & 2 & ${:.4}$ & ${:.4}$ & ${:.4}$ \\\\\n\\hline",
            last.weight, last.mean[0], last.spread[0]
        )),
        "{latex}"
    );
}

#[test]
fn the_derived_equations_hold_for_the_engines_update() {
    for (arguments, definition) in [
        ("@tails", "μₖ = Σγₖuₖy / Uₖ"),
        ("@faithful --family t", "νₖ = νₖ exp(step)"),
        ("@repairs", "ψ(aₖ) + ln sₖ = Bₖ"),
        ("@calls", "1 / λₖ = Aₖ"),
        ("@methylation", "ψ(bₖ) - ψ(aₖ+bₖ) = Bₖ"),
        ("@wind", "I1(κₖ) / I0(κₖ) = Rₖ"),
        ("@lines --response y", "aₖ = Zₖ - bₖXₖ"),
        ("@iris -k 2 --response Petal.Width -c Sepal.Length,Petal.Length", "aₖ = Zₖ - bₖXₖ"),
        ("@faithful --response waiting --family poisson", "w = γₖmₖ"),
        ("@patients", "αₖ = Nₖ / N"),
    ] {
        let mut driver = Driver::open(arguments);
        driver.area.height = 40;
        // A line whose formula disagrees with the M-step is followed by a `used` line.
        driver
            .press("7 s s")
            .assert_shows(definition)
            .assert_hides("  ?\n")
            .assert_hides("NaN")
            .assert_hides(" used");
    }
}

#[test]
fn a_derived_equation_that_a_constraint_breaks_is_marked() {
    let mut driver = Driver::open("@tails --covariance tied");
    driver.area.height = 40;
    driver.press("7 s").assert_shows("s²ₖ used").assert_shows("squared scale").assert_hides("variance of");
}

#[test]
fn a_newton_step_solves_its_equations_at_convergence() {
    let mut weibull = Driver::open("@repairs --family weibull --tol 1e-12");
    let mut counts = Driver::open("@visits --tol 1e-12");
    for (driver, pairs) in [
        (&mut weibull, [["Aₖ =", "sₖ = Aₖ"], ["Bₖ =", "1 / aₖ ="]]),
        (&mut counts, [["Aₖ =", "μₖ = Aₖ"], ["Bₖ =", "ψ(rₖ) +"]]),
    ] {
        driver.area.height = 40;
        driver.press("space").press("7 b s");
        for pair in pairs {
            let [left, right] =
                pair.map(|definition| driver.read_cells(definition)[0].parse::<f64>().unwrap());
            assert!((left - right).abs() < 2e-3 * left.abs(), "{pair:?}: {left} and {right}");
        }
    }
}

#[test]
fn the_picture_links_a_rows_pull_to_the_new_mean() {
    let mut driver = Driver::open(EXERCISE);
    assert_eq!(
        driver.press("7 v right right").assert_shows("row 3 of 15: y = 6").read_cells("pull ="),
        ["?", "?"]
    );
    let responsibility = 1.0 / (1.0 + 0.9f64.exp());
    let pulls = [responsibility * 36.0, (1.0 - responsibility) * -24.0];
    assert_eq!(driver.press("e").read_cells("pull ="), format_pair(pulls));
    let balance_points = driver.press("e").read_cells("▲ =");
    assert_eq!(balance_points, format_pair([0, 1].map(|component| driver.component(component).mean[0])));
    driver.press("left").assert_shows("row 2 of 15").press("v").assert_shows("giving iteration 1");
}

#[test]
fn the_picture_is_drawn_for_every_kind_of_data() {
    for arguments in
        ["@airquality", "@outliers --noise", "@lines --response y", "@coins", "@fish", "@wind", "@patients"]
    {
        Driver::open(arguments).press("7 v e right up e x y down").assert_shows("γₖ = ").assert_hides("NaN");
    }
}
