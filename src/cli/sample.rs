//! `emscope sample`: new rows drawn from a model.

use std::path::PathBuf;

use clap::Args;

use super::output::to_file_or_stdout;
use crate::error::Result;
use crate::mixture::Model;
use crate::report::write_draws;

#[derive(Debug, Args)]
pub struct Arguments {
    /// A model file, as written by fit -o
    model: PathBuf,
    /// How many rows to draw
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1000)]
    rows: usize,
    /// Equal seeds give equal rows
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write the CSV here in place of stdout
    #[arg(short, long, value_name = "OUT.csv")]
    output: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let model = Model::load(&arguments.model)?;
    let inputs = std::slice::from_ref(&arguments.model);
    to_file_or_stdout(arguments.output.as_deref(), inputs, |writer| {
        write_draws(&model, arguments.rows, arguments.seed, writer)
    })
}
