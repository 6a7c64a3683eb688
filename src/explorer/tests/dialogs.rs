//! The palette, clicks, opening and exporting.

use std::fs;

use super::driver::Driver;
use crate::explorer::app::Effect;
use crate::mixture::Model;

#[test]
fn a_file_is_replaced_only_on_request_and_never_the_input() {
    let directory = tempfile::tempdir().unwrap();
    let (data_path, model_path) = (directory.path().join("data.txt"), directory.path().join("model.json"));
    let data = "x\n1\n2\n2.5\n3\n10\n11\n11.5\n13\n";
    fs::write(&data_path, data).unwrap();
    fs::write(&model_path, "mine").unwrap();

    let mut driver = Driver::open("@heights");
    driver
        .press("o")
        .fill(directory.path().join("da"))
        .assert_shows("data.txt")
        .press("enter")
        .assert_shows("8 rows");
    driver.press("w").fill(&data_path).press("enter").assert_shows("cannot write");
    driver.fill(&model_path).press("enter").assert_shows("Replace it?").press("n esc");
    assert_eq!([&data_path, &model_path].map(|path| fs::read_to_string(path).unwrap()), [data, "mine"]);

    driver.press("w").fill(&model_path).press("enter y").assert_shows("Wrote");
    assert_eq!(Model::load(&model_path).unwrap().mixture.k(), driver.run().k());
}

#[test]
fn an_export_is_refused_under_the_extension_of_another_format() {
    let directory = tempfile::tempdir().unwrap();
    let mut driver = Driver::open("@faithful");
    driver
        .press("w")
        .fill(directory.path().join("fit.png"))
        .press("enter")
        .assert_shows("cannot be a .png file");
    driver
        .press("down")
        .fill(directory.path().join("rows.JSON"))
        .press("enter")
        .assert_shows("cannot be a .json file");
    assert_eq!(directory.path().read_dir().unwrap().count(), 0);
}

#[test]
fn every_view_with_a_chart_exports_it() {
    let directory = tempfile::tempdir().unwrap();
    let mut driver = Driver::open("@faithful --starts 20");
    for (view, keys) in [("1", "w down down"), ("2", "w"), ("4", "w"), ("5", "w"), ("8", "w"), ("9", "w")] {
        let path = directory.path().join(format!("{view}.svg"));
        driver.press(view).press(keys).fill(&path).press("enter");
        assert!(fs::read_to_string(path).unwrap().contains("<polyline"), "view {view}");
    }
}

#[test]
fn exports_number_the_components_as_the_screen_does() {
    let directory = tempfile::tempdir().unwrap();
    let (model_path, rows_path) = (directory.path().join("model.json"), directory.path().join("rows.csv"));
    let mut driver = Driver::open("@faithful");
    // Component 1 is moved beyond component 2, so that the screen's order is not that of the means.
    driver.press("space ] right*30 up*20 ] left*30 down*20 space");
    assert!(driver.component(0).mean[0] > 4.0 && driver.component(1).mean[0] < 2.5);
    driver.press("w").fill(&model_path).press("enter w down").fill(&rows_path).press("enter");
    assert_eq!(Model::load(&model_path).unwrap().components()[0].mean, driver.component(0).mean);
    assert!(fs::read_to_string(rows_path).unwrap().lines().nth(1).unwrap().starts_with("3.6,79,1,"));
}

#[test]
fn a_failed_open_keeps_the_data_on_screen() {
    Driver::open("@iris")
        .press("o")
        .fill("no such file")
        .press("enter")
        .assert_shows("no such file")
        .assert_shows("150 rows");
}

#[test]
fn the_model_and_the_command_are_copied() {
    let mut driver = Driver::open("@faithful");
    let command =
        "emscope fit @faithful -k 2 --covariance full --algorithm em --init kmeans++ --seed 1 --starts 1";
    assert_eq!(driver.press("r space L").app.effect, Some(Effect::CopyToClipboard(command.to_owned())));
    let Some(Effect::CopyToClipboard(text)) = &driver.press("M").app.effect else {
        panic!("nothing was copied")
    };
    assert_eq!(Model::from_json(text).unwrap().columns(), ["eruptions", "waiting"]);
}

#[test]
fn the_palette_runs_commands_and_opens_lessons_and_data_by_name() {
    let mut driver = Driver::open("@faithful");
    driver.run_command("next seed").assert_shows("seed 1 ").run_command("elbo").assert_shows("+ KL");
    driver.run_command("open @iris").assert_shows("150 rows");
    driver
        .press("l")
        .assert_shows("Two coins")
        .fill("lesson coi")
        .press("enter")
        .assert_shows("Two coins · 1 of");
    driver.run_command("no such thing").assert_shows("Nothing has that name");
}

#[test]
fn the_palette_sets_options_and_keeps_the_rest_of_the_run() {
    let mut driver = Driver::open("@faithful");
    driver.press("r").run_command("k 4").run_command("covariance tied").run_command("--algorithm=gem");
    driver.assert_shows("K=4  tied  gem").assert_shows("seed 1 ");
    let start = driver.press("] left").component(0);
    driver.run_command("max-iter 2").press("space").assert_shows("iter 2 ").assert_shows("stopped");
    assert_eq!(driver.press("space R").component(0).mean, start.mean);
    driver.run_command("max-iter default").run_command("family lognormal").assert_shows("ln waiting");
    driver.run_command("k many").assert_shows("must be a whole number").press("esc").assert_shows("K=4");
    driver.run_command("k 1-3").assert_shows("BIC chose");
}

#[test]
fn tabs_hints_status_items_and_table_rows_are_clickable() {
    let mut driver = Driver::open("@galaxies --starts 100");
    driver.click("s b step").assert_shows("iter 1 ").click("paused").assert_shows("converged");
    driver.click("● 2");
    assert_eq!(driver.controller().display.selected_component, Some(1));
    driver.click("full").click("covariance tied").assert_shows("K=3  tied").press("u");
    driver.click("2 Starts").click("● B").click("● B").assert_shows("iter 0 ");
    driver.click("? help").assert_shows("this help").click("Esc").assert_hides("this help");
}

#[test]
fn pasted_text_goes_to_a_dialog_and_never_runs_commands() {
    let mut driver = Driver::open("@faithful");
    driver.app.handle_paste("++q");
    assert_eq!(driver.assert_shows("K=2").assert_shows("New data").app.effect, None);
    driver.press("esc :").app.handle_paste("k 5\n");
    driver.press("enter").assert_shows("K=5");
}
