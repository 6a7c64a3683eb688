//! Playing the run, changing it and placing its components.

use ratatui::layout::Position;

use super::driver::{Driver, parse_request};
use crate::explorer::app::Opening;
use crate::explorer::terminal::Mouse;

#[test]
fn stepping_back_gives_the_same_iteration() {
    let mut driver = Driver::open("@overlap");
    let end = driver.press("space").assert_shows("converged").run().clone();
    let earlier = driver.press("b b").assert_shows("paused").run().clone();
    assert_eq!(earlier.history(), &end.history()[..end.iteration() - 1]);
    assert_eq!(driver.press("s s").run().get_parameters(), end.get_parameters());
    driver.press("R").assert_shows("iter 0 ").press("b").assert_shows("iter 0 ");
}

#[test]
fn the_e_step_recolors_and_the_m_step_moves() {
    let mut driver = Driver::open("@faithful");
    let start = driver.component(0);
    assert!(driver.controller().player.responsibility_run().is_none());
    assert_eq!(driver.press("e").assert_shows("E-step").component(0), start);
    assert_ne!(driver.press("e").assert_shows("M-step").assert_shows("iter 1 ").component(0), start);
    assert_eq!(driver.controller().player.responsibility_run().unwrap().iteration(), 0);
}

#[test]
fn ecm_moves_one_block_at_a_time() {
    let mut driver = Driver::open("@faithful --algorithm ecm");
    let start = driver.component(0);
    let first = driver.press("e e").assert_shows("only the weights").component(0);
    let second = driver.press("e").assert_shows("only the covariances").component(0);
    let third = driver.press("e").assert_shows("iter 1 ").component(0);
    assert!(first.weight != start.weight && first.deviation(0) == start.deviation(0));
    assert!(second.deviation(0) != start.deviation(0) && second.mean == start.mean);
    assert!(third.mean != start.mean && third.deviation(0) == second.deviation(0));
}

#[test]
fn components_are_placed_by_keys_and_by_the_mouse() {
    let mut driver = Driver::open("@faithful");
    let start = driver.press("space").component(0);
    let placed = driver.press("] right down )").assert_shows("paused").assert_shows("iter 0 ").component(0);
    assert!(placed.mean[0] > start.mean[0] && placed.mean[1] < start.mean[1]);
    assert!((placed.deviation(0) / start.deviation(0) - 1.25).abs() < 1e-9);
    driver.press("S").assert_shows("K=3").press("D").assert_shows("K=2");

    driver.send_mouse(Mouse::Press(Position::new(40, 5))).send_mouse(Mouse::Drag(Position::new(8, 4)));
    let dragged = driver.component(driver.controller().display.active_component());
    assert!(dragged.mean[0] < 2.0 && dragged.mean[1] > 88.0, "{dragged:?}");
}

#[test]
fn a_fixed_mean_stays_and_is_not_counted() {
    let mut driver = Driver::open("@heights");
    let (start, parameter_count) = (driver.component(1), driver.run().parameters());
    let end = driver.press("] ] F").assert_shows("mean:2").press("space").component(1);
    assert!(end.mean == start.mean && end.deviation(0) != start.deviation(0));
    assert_eq!(driver.run().parameters(), parameter_count - 1);
}

#[test]
fn a_better_fit_is_announced_in_every_view() {
    let mut driver = Driver::open("@galaxies --init concentric");
    driver.press("space").assert_shows("a better fit exists (+");
    for view in ["2", "3", "4", "5", "6", "8"] {
        driver.press(view).assert_shows("a better fit exists");
    }
    driver.press("1 f").assert_shows("log L -769.62").assert_shows("best of").assert_hides("better fit");
}

#[test]
fn there_is_no_search_behind_weights_that_were_fixed_by_hand() {
    let mut driver = Driver::open("@faithful");
    driver.press("space F F F").assert_shows("Fixed: weights").press("f").assert_shows("no search");
    driver.assert_shows("log L -1130.26").press("2").assert_shows("other values fixed");
    let selected = Driver::open("@faithful -k 1-3 --fix weights");
    assert_eq!(selected.component(0).weight, selected.component(1).weight);
}

#[test]
fn a_change_that_the_data_rule_out_is_refused_with_its_reason() {
    Driver::open("@coins -k 5").press("+").assert_shows("too many for 5 distinct rows").assert_shows("K=5");
    Driver::open("@heights -k 1").press("D").assert_shows("at least 1 component").assert_shows("K=1");
    Driver::open("@heights --labels sex -k 3").press("D").assert_shows("known class").assert_shows("K=3");
    Driver::open("@coins --algorithm hard").press("a").assert_shows("accelerated");
}

#[test]
fn an_open_k_is_selected_unless_the_user_has_acted() {
    Driver::open("@blobs -k 1-8").assert_shows("K=5").assert_shows("BIC chose 5 components");

    let mut driver = Driver::launch(Opening::Data(parse_request("@blobs -k 1-8").into()));
    while driver.app.views.is_none() {
        driver.events.recv().unwrap();
        driver.app.update();
    }
    driver.press("r 5 1").assert_shows("K=2");
}

#[test]
fn the_prior_can_be_turned_off_and_on_for_text() {
    let mut driver = Driver::open("@topics");
    assert!(driver.controller().dataset.has_prior());
    assert_eq!(driver.press("p s").run().objective(), driver.log_likelihood());
    assert!(driver.press("p").controller().dataset.has_prior());
}

#[test]
fn the_table_says_what_it_shows_and_what_it_omits() {
    Driver::open("@faithful").assert_shows("mean±standard deviation").press("g g").assert_shows("+/-");
    Driver::open("@wine --covariance diagonal").assert_shows("mean±SD, +11 columns");
    Driver::open("@faithful").press("c").assert_shows("tied: equal volume, equal shape, equal orientation");
}
