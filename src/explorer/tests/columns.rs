//! The Columns view, the groups in words, and the tabs.

use std::fmt::Write;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

use super::driver::Driver;
use crate::explorer::action::ViewId;
use crate::explorer::state::command::build_command;

/// Opens 300 customers, of whom a quarter call often and are on the basic plan. Two ages are missing.
fn open_customers(options: &str) -> (Driver, TempDir) {
    let (directory, mut random) = (TempDir::new().unwrap(), Xoshiro256PlusPlus::seed_from_u64(1));
    let mut draw = |center: f64| center + (0..6).map(|_| random.random_range(-1.0..1.0)).sum::<f64>();
    let mut text = "id,age,spend,minutes_with_the_support_line,plan\n".to_owned();
    for row in 0..300 {
        let (plan, minutes) = if row % 4 == 0 { ("basic", 30.0) } else { ("gold", 10.0) };
        let age = ["", "-999"].get(row).map_or_else(|| format!("{:.2}", draw(40.0)), |&cell| cell.to_owned());
        writeln!(text, "c{row},{age},{:.2},{:.2},{plan}", draw(20.0), draw(minutes)).unwrap();
    }
    let path = directory.path().join("customers.csv");
    std::fs::write(&path, text).unwrap();
    (Driver::open(&format!("{} {options}", path.display())), directory)
}

fn get_active_view(driver: &Driver) -> ViewId {
    driver.app.views.as_ref().unwrap().active
}

/// Moves the cursor until the caption is about the column `name`.
fn move_to_column<'a>(driver: &'a mut Driver, name: &str) -> &'a mut Driver {
    let caption = format!("\n {name}: ");
    driver.press("Home");
    for _ in 0..driver.controller().dataset.table().columns().len() {
        if !driver.read_screen().contains(&caption) {
            driver.press("down");
        }
    }
    driver.assert_shows(&caption)
}

#[test]
fn a_wide_table_opens_on_its_groups_and_ranked_columns() {
    let (mut driver, _directory) = open_customers("");
    insta::assert_snapshot!("columns", driver.read_screen());
    insta::assert_snapshot!("sentences", driver.press("1").read_screen());
    driver.assert_hides("seed 0").press("r").assert_shows("seed 1").assert_hides("against");
    assert_eq!(get_active_view(&Driver::open("@iris")), ViewId::Fit);
}

#[test]
fn a_selected_model_is_selected_again_for_other_columns() {
    let (mut driver, _directory) = open_customers("");
    driver.click("spend").press("v").assert_shows("yes, as log").assert_shows("2 groups, separated");
    assert!(build_command(driver.controller()).text.contains("--log spend"));
    driver.press("u").assert_hides("as log").press("Home").click("age ").press("enter");
    assert_eq!(driver.controller().dataset.template.columns(), ["spend", "minutes_with_the_support_line"]);
    driver.assert_shows("2 groups, separated").press("enter");
    assert_eq!(driver.controller().dataset.template.columns().len(), 3);
}

#[test]
fn a_run_keeps_its_k_for_other_columns() {
    let mut driver = Driver::open("@iris");
    move_to_column(driver.press("+ C"), "Sepal.Width").press("enter").assert_shows("K=4");
    assert_eq!(
        driver.controller().dataset.template.columns(),
        ["Sepal.Length", "Petal.Length", "Petal.Width"]
    );
    Driver::open("@galaxies").press("C enter").assert_shows("is the only fitted column");
}

#[test]
fn a_logarithm_can_be_removed_from_the_only_column() {
    Driver::open("@galaxies").press("C v").assert_shows("yes, as log").press("v").assert_hides("as log");
}

#[test]
fn a_column_is_plotted_against_another_or_colours_the_rows() {
    let (mut driver, _directory) = open_customers("-k 2");
    move_to_column(&mut driver, "spend").press("x");
    move_to_column(&mut driver, "age").press("y");
    assert_eq!((get_active_view(&driver), driver.controller().display.axes), (ViewId::Fit, Some([1, 0])));
    move_to_column(driver.press("C"), "plan").press("y");
    assert_eq!(driver.controller().get_coloring().unwrap().name, "plan");
    driver.press("C End y").assert_shows("cannot colour the rows");
}

#[test]
fn brackets_select_whole_groups() {
    let mut driver = Driver::open("@faithful -k 4");
    driver.press("f j j").assert_shows("1a").press("C ] ]");
    assert_eq!(driver.controller().get_selected_group(), Some(1));
    assert_eq!(driver.press("]").controller().display.selected_component, None);
}

#[test]
fn a_tab_shows_its_other_views_only_while_it_is_active() {
    let mut driver = Driver::open("@faithful --starts 4");
    driver.assert_hides("Grid").assert_hides("Race");
    driver.press("4").assert_shows("7 Math/4 Bound/8 Race").assert_hides("Grid");
    driver.press("9").assert_shows("2 Starts/3 Basins/9 Grid").assert_shows("0 Data");
}
