//! `emscope samples`: the bundled data sets.

use clap::Args;

use super::output::{stdout_theme, to_stdout};
use crate::data::{ReadOptions, Sample, Source, Table, samples};
use crate::error::Result;
use crate::report::{Page, write_table};
use crate::watch::Watch;

#[derive(Debug, Args)]
pub struct Arguments {
    /// The set to print as CSV
    name: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Some(name) = &arguments.name else { return to_stdout(|stdout| stdout.write_all(list().as_bytes())) };
    let sample = Sample::named(name)?;
    let table = Table::read(&Source::Sample(sample), &ReadOptions::default(), &Watch::default())?;
    to_stdout(|stdout| write_table(&table, stdout))
}

fn list() -> String {
    let mut page = Page::new(stdout_theme());
    page.heading("Open one with `emscope @name`, or print it with `emscope samples name`");
    for sample in samples() {
        page.item(&format!("@{:<14} K={:<4}", sample.name, sample.k), sample.about);
    }
    page.heading("Credits");
    for sample in samples().iter().filter(|sample| !sample.is_generated()) {
        page.item(&format!("@{:<15}", sample.name), sample.credit);
    }
    page.paragraph("The other sets are generated, and the explorer can show their true groups.");
    page.finish()
}
