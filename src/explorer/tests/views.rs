//! What each view shows, and that the runs that it opens end where it said they would.

use ratatui::layout::{Position, Rect};

use super::driver::Driver;
use crate::explorer::terminal::Mouse;

/// Plays the run that was just opened.
#[track_caller]
fn assert_ends_at(driver: &mut Driver, expected: f64) {
    let actual = driver.assert_shows("iter 0 ").assert_shows("paused").press("space").log_likelihood();
    assert!((actual - expected).abs() < 0.06, "{actual} is not {expected}");
}

#[test]
fn a_replayed_start_ends_at_its_optimum() {
    let mut driver = Driver::open("@galaxies --starts 100");
    for name in ["A", "B"] {
        let expected =
            driver.press("2").assert_shows("100 starts reach").read_number_after(&format!("● {name} "));
        assert_ends_at(driver.press("enter"), expected);
        driver.press("2 down");
    }
    driver.press("v").assert_shows("of starts");
}

#[test]
fn starts_honors_init_and_names_its_objective() {
    let mut driver = Driver::open("@galaxies --starts 30 --init random --prior");
    driver.press("2").assert_shows("30 random starts").assert_hides("kmeans++").assert_shows("log posterior");
}

#[test]
fn a_replayed_cell_ends_at_its_optimum() {
    for (arguments, keys) in [("@galaxies", "3"), ("@faithful -k 3", "3 ( left"), ("@coins", "3")] {
        let mut driver = Driver::open(arguments);
        driver.press(keys);
        for (x, y) in [(12, 4), (30, 10), (45, 16), (20, 15)] {
            driver.send_mouse(Mouse::Press(Position::new(x, y))).assert_shows("start at +");
            let name = driver.read_words_after("it reaches ").remove(0);
            let expected =
                driver.assert_shows(&format!("end ● {name}")).read_number_after(&format!("│ ● {name} "));
            let iteration_count = driver.read_number_after(&format!("reaches {name} in "));
            assert_ends_at(driver.press("enter"), expected);
            assert_eq!(driver.run().iteration() as f64, iteration_count);
            driver.press("3");
        }
        driver.press("v").assert_shows("below max");
    }
}

#[test]
fn an_optimum_has_one_name_in_starts_and_basins() {
    let list_optima = |screen: String| -> Vec<(String, f64)> {
        let parse_entry = |line: &str| {
            let mut words = line.split_once("│ ● ")?.1.split_whitespace();
            Some((words.next()?.to_owned(), words.next()?.parse().ok()?))
        };
        screen.lines().filter_map(parse_entry).collect()
    };
    for order in [["2", "3"], ["3", "2"]] {
        let mut driver = Driver::open("@galaxies -k 4 --starts 60");
        driver.area = Rect::new(0, 0, 70, 40);
        // The second view may find better optima, which renames those of the first.
        driver.press(&order.join(" "));
        let [first, second] = order.map(|view| list_optima(driver.press(view).read_screen()));
        let pairs: Vec<_> =
            first.iter().flat_map(|left| second.iter().map(move |right| (left, right))).collect();
        assert!(pairs.iter().filter(|(left, right)| left.0 == right.0).count() >= 2);
        assert!(
            pairs.iter().all(|(left, right)| (left.0 == right.0) == ((left.1 - right.1).abs() < 0.02)),
            "{pairs:?}"
        );
    }
}

#[test]
fn the_exported_legend_of_basins_covers_the_whole_map() {
    let mut driver = Driver::open("@galaxies -k 5");
    let (view, controller) = driver.press("3").app.views.as_mut().unwrap().split_borrow();
    let legend = view.build_figure(controller).unwrap().plots.remove(0).legend;
    let read_percent =
        |text: &str| text.split_once('(').unwrap().1.split('%').next().unwrap().parse().unwrap_or(0.5);
    let total: f64 = legend.iter().map(|(_, text)| read_percent(text)).sum();
    assert!((total - 100.0).abs() <= 0.5 * legend.len() as f64, "{legend:?}");
}

#[test]
fn basins_of_images_vary_an_informative_pixel() {
    let driver = Driver::open("@digits_binary -k 1");
    let entry = driver.controller().dataset.find_most_variable_entry();
    assert!((Driver::open("@digits_binary -k 1").press("s").component(0).mean[entry] - 0.5).abs() < 0.05);
}

#[test]
fn the_bound_is_under_the_objective_until_an_e_step() {
    for arguments in ["@iris", "@london_deaths", "@airquality", "@topics --init partition"] {
        let mut driver = Driver::open(arguments);
        let mut read_terms = |keys| {
            driver.press(keys);
            ["  Q ", "+ H ", "= F ", "+ KL "].map(|name| driver.read_number_after(name))
        };
        let ([q, h, elbo, gap], [.., raised_elbo, closed_gap]) = (read_terms("4 s v"), read_terms("e v"));
        let objective = driver.run().objective();
        assert!(
            (q + h - elbo).abs() < 0.02 && (elbo + gap - objective).abs() < 0.02 && gap > 0.0,
            "{arguments}"
        );
        assert!(closed_gap == 0.0 && (raised_elbo - objective).abs() < 0.01, "{arguments}");
    }
}

#[test]
fn a_candidate_opens_with_the_score_that_was_listed() {
    let mut driver = Driver::open("@faithful");
    // mclust selects the same model for these data, with a BIC of 2314.3.
    driver.press("5").assert_shows("prefers 3 components").assert_shows("2314.30");
    driver.press("enter").assert_shows("K=3 in 2 groups  tied").assert_shows("BIC 2314.30");
    driver.press("5 v").assert_shows("AIC, lower").press("v").assert_shows("ICL prefers 2 components");
}

#[test]
fn a_candidate_of_another_family_opens_with_that_family() {
    let mut lognormal = Driver::open("@galaxies --family lognormal -k 1-3");
    let candidate = lognormal.press("5").controller().selection.value.as_ref().unwrap().candidates[0].clone();
    let mut driver = Driver::open("@galaxies -k 1-3 --family gaussian");
    let (gaussian_log_likelihood, dataset_id) = (driver.log_likelihood(), driver.controller().dataset.id);
    driver.app.views.as_mut().unwrap().controller.open_candidate(&candidate);
    driver.wait_until_idle().assert_shows("ln velocity").press("w").assert_shows("lognormal").press("esc");
    assert!((driver.log_likelihood() - candidate.log_likelihood).abs() < 1e-3);
    assert_eq!(driver.press("5").controller().selection.key().unwrap().0, dataset_id);
    assert_eq!(driver.press("1 u").assert_hides("ln velocity").log_likelihood(), gaussian_log_likelihood);
}

#[test]
fn choose_k_names_the_families_when_they_differ() {
    let mut lognormal = Driver::open("@galaxies --family lognormal -k 1-2");
    let candidates = lognormal.press("5").controller().selection.value.as_ref().unwrap().candidates.clone();
    let mut driver = Driver::open("@galaxies --family gaussian -k 1-2");
    driver.press("5").assert_shows("prefers 2 components").assert_hides("K=2, gaussian");
    let selection = &mut driver.app.views.as_mut().unwrap().controller.selection;
    selection.value.as_mut().unwrap().candidates.extend(candidates);
    let screens = [driver.read_screen(), driver.press("left").read_screen()].concat();
    assert!(screens.contains("K=2, gaussian, BIC") && screens.contains("K=2, lognormal, BIC"), "{screens}");
    driver.assert_hides("prefers 2 components");
}

#[test]
fn choose_k_scales_to_the_competitive_models_and_moves_by_k() {
    let mut driver = Driver::open("@faithful");
    // One component has a BIC of 2607, and the best model one of 2314.
    driver.press("5").assert_shows("2320 ┤").assert_hides("2600 ┤");
    driver.press("up up").assert_shows("K=1, BIC +293").assert_shows("2600 ┤");
    driver.press("down").assert_shows("K=2, BIC +");
}

#[test]
fn choose_k_compares_other_k_when_only_the_covariance_type_was_selected() {
    let mut driver = Driver::open("@wine");
    assert!(driver.assert_shows("chose the covariance type").press("5").read_number_after(" among ") > 30.0);
}

#[test]
fn rows_change_on_the_e_step_and_not_on_the_m_step() {
    let mut driver = Driver::open("@faithful --init random");
    let read_rows = |driver: &mut Driver| driver.read_screen().lines().skip(3).take(15).collect::<String>();
    driver.press("6").assert_shows("no responsibilities");
    let after_e_step = read_rows(driver.press("e"));
    assert_eq!(read_rows(driver.press("e").assert_shows("iter 1 ")), after_e_step);
    assert_ne!(read_rows(driver.press("e")), after_e_step);
}

#[test]
fn rows_are_sorted_and_compared_with_the_truth() {
    let mut driver = Driver::open("@iris");
    driver
        .press("f 6")
        .assert_shows("agreement 0.904")
        .assert_shows("Rows 1 to 13 of 150")
        .press("down")
        .assert_shows("Rows 2 to 14");
    let read_numbers = |driver: &mut Driver| -> Vec<Vec<f64>> {
        let parse_line = |line: &str| line.split_whitespace().filter_map(|word| word.parse().ok()).collect();
        driver.read_screen().lines().skip(3).take(13).map(parse_line).collect()
    };
    let certainties: Vec<f64> =
        read_numbers(driver.press("left*6 v").assert_shows("by ascending max γ").press("right*3"))
            .iter()
            .map(|row| row[2..5].iter().copied().fold(0.0, f64::max))
            .collect();
    assert!(certainties.is_sorted() && certainties[0] < 0.8, "{certainties:?}");
    assert!(read_numbers(driver.press("left*4 v")).iter().map(|row| row[row.len() - 2]).is_sorted());
}

#[test]
fn the_race_opens_an_algorithm_on_the_same_start() {
    let mut driver = Driver::open("@faithful");
    let start = driver.component(0);
    let iteration_count = driver.press("A down").read_number_after("+ gem ");
    assert_eq!(driver.press("enter").assert_shows(" gem ").component(0), start);
    driver.press("space").assert_shows(&format!("iter {iteration_count} "));
}

#[test]
fn the_grid_steps_its_runs_in_lockstep_to_their_own_ends() {
    let mut driver = Driver::open("@galaxies");
    driver.press("9 ) ) s s").assert_shows("6 starts in lockstep");
    assert!((driver.read_number_after("│ a ") - driver.log_likelihood()).abs() < 0.006);
    let second_step = driver.read_number_after("│ c ");
    let words = driver.press("space").assert_shows("different local optima").read_words_after("│ c ");
    driver.press("right right enter s s");
    assert!((driver.log_likelihood() - second_step).abs() < 0.006);
    assert_ends_at(driver.press("R"), words[0].parse().unwrap());
    assert_eq!(driver.run().iteration().to_string(), words[1]);
}

#[test]
fn choose_k_view_has_the_table_with_p_values() {
    let mut driver = Driver::open("@faithful -k 1-3 --covariance full --test-k 19");
    driver.press("5").assert_shows("entropy").assert_shows("min APP");
    let row = driver.read_words_after("2*");
    assert_eq!(row[0], "full");
    driver.assert_shows("0.050");
}

#[test]
fn fit_view_colors_and_describes_by_each_unfitted_column() {
    let mut driver = Driver::open("@penguins -k 3");
    driver
        .press("f")
        .assert_hides("Adelie")
        .press("G")
        .assert_shows("species: Adelie")
        .assert_shows("BCH-corrected");
    driver.press("G").assert_shows("Biscoe").assert_hides("Adelie");
    Driver::open("@faithful").press("G").assert_shows("no column to colour by");
}
