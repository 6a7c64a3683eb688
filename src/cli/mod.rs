//! The command line: arguments to settings, and a file for each command.

mod explore;
mod family_option;
mod fit;
mod lessons;
mod manual;
mod option_parser;
mod options;
mod output;
mod plot_options;
mod predict;
mod progress;
mod sample;
mod samples;

use std::io::{self, Write};
use std::panic;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
#[cfg(test)]
pub use option_parser::ClapOptionParser;

use crate::data::is_panic_guarded;
use crate::error::{Error, InputError, Result};
use crate::flags::format_error;
use crate::text::escape_controls;

const EXAMPLES: &str = "\
Examples:
  emscope                                  watch EM find the men and women in 200 heights
  emscope data.csv                         explore your own file
  emscope fit data.csv                     choose K and the shape, and print a report
  emscope fit data.csv -k 3 -o model.json  fit three components and save them
  emscope predict model.json new.csv       assign new rows to the components
  emscope lessons                          list the guided tours";

/// See and fit mixture models with the EM algorithm
#[derive(Debug, Parser)]
#[command(name = "emscope", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    explorer: explore::Arguments,
    /// Threads to use, which never changes a result [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Options")]
    threads: Option<u16>,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Fit a mixture and print a report, or the model file
    Fit(Box<fit::Arguments>),
    /// Add each row's component, probabilities and log-density to a table, as CSV
    Predict(predict::Arguments),
    /// Draw new rows from a model, as CSV
    Sample(sample::Arguments),
    /// List the bundled data sets, or print one as CSV
    Samples(samples::Arguments),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page; read it with `emscope man | man -l -`
    Man,
    /// List the guided tours, or open one
    Lessons(lessons::Arguments),
}

/// The whole program: runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let report_panic = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !is_panic_guarded() {
            report_panic(info);
        }
    }));
    let Err(error) = run(&Cli::parse()) else { return ExitCode::SUCCESS };
    _ = writeln!(io::stderr(), "emscope: {}", escape_controls(&format_error(&error)));
    ExitCode::from(match error {
        Error::Usage(_) => 2,
        Error::Interrupted => 130,
        _ => 1,
    })
}

fn run(cli: &Cli) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cli.threads.map_or(0, usize::from));
    pool.build_global().map_err(|error| {
        InputError::operation_failed("start the threads", error).with_remedy("try a smaller --threads")
    })?;
    match &cli.command {
        Some(Command::Fit(arguments)) => fit::run(arguments),
        Some(Command::Predict(arguments)) => predict::run(arguments),
        Some(Command::Sample(arguments)) => sample::run(arguments),
        Some(Command::Samples(arguments)) => samples::run(arguments),
        Some(Command::Completions { shell }) => manual::completions(*shell, Cli::command()),
        Some(Command::Man) => manual::man(Cli::command()),
        Some(Command::Lessons(arguments)) => lessons::run(arguments),
        None => explore::run(&cli.explorer),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::error::Setting;
    use crate::flags::get_flag;

    #[test]
    fn every_setting_is_named_by_a_flag_of_fit() {
        let command = Cli::command();
        let flags: Vec<String> = (command.find_subcommand("fit").unwrap().get_arguments())
            .flat_map(|argument| {
                [
                    argument.get_short().map(|name| format!("-{name}")),
                    argument.get_long().map(|name| format!("--{name}")),
                ]
            })
            .flatten()
            .collect();
        for &setting in Setting::ALL {
            assert!(flags.iter().any(|flag| flag == get_flag(setting)), "{setting:?}");
        }
    }
}
