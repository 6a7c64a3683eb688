//! Merging components into clusters by key.

use super::driver::Driver;
use crate::explorer::state::command::build_command;
use crate::explorer::state::export::ExportSource;
use crate::mixture::Model;

#[test]
fn keys_merge_and_unmerge_and_exports_follow() {
    let mut driver = Driver::open("@faithful -k 4");
    driver.press("f j").assert_shows("3 clusters").press("j").assert_shows("2 clusters").assert_shows("┘");
    assert!(build_command(driver.controller()).text.ends_with("--clusters 2"));
    let exported = ExportSource::capture(driver.controller()).unwrap().serialize_model().unwrap();
    let displayed = driver.controller().displayed_model().unwrap();
    assert_eq!(Model::from_json(&exported).unwrap().clusters(), displayed.clusters());
    assert_eq!(displayed.clusters().map(<[_]>::len), Some(2));
    driver.press("J").assert_shows("3 clusters").press("u").assert_shows("2 clusters");
    assert!(driver.press("r").controller().displayed_model().unwrap().clusters().is_none());
}
