//! `emscope fit`: the best fit, as a report or as a model file.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use signal_hook::consts::SIGINT;

use super::options::FitOptions;
use super::output::{cancel_on_signals, print_notes, stdout_theme, to_stdout};
use super::plot_options::PlotArguments;
use super::progress::with_progress;
use crate::analysis::{Analysis, Fit};
use crate::data::{Source, Table};
use crate::em::Run;
use crate::error::{Result, UsageError};
use crate::figure::FigureFormat;
use crate::report::output::{check_output, write_whole};
use crate::report::segments::{picture_size, write_segments};
use crate::report::{
    TraceFormat, format_plan, format_report, write_description, write_k_table, write_parameters,
};
use crate::watch::Watch;

#[derive(Debug, Args)]
pub struct Arguments {
    /// A file, a folder of documents, - for stdin, or @name for a bundled set
    data: OsString,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    options: FitOptions,
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Output")]
pub struct Outputs {
    /// Print the model file in place of the report
    #[arg(long)]
    json: bool,
    /// Print the long report: the components inside the groups, the search, and every table in full
    #[arg(short, long, conflicts_with = "json")]
    verbose: bool,
    /// Print the role, family and artefacts of every column, with the reasons, and fit nothing
    #[arg(long, conflicts_with = "json")]
    dry_run: bool,
    /// Also write the model file here
    #[arg(short, long, value_name = "MODEL.json")]
    output: Option<PathBuf>,
    /// Write a photograph at full size, each pixel in its component's colour
    #[arg(long, value_name = "OUT.png")]
    segments: Option<PathBuf>,
    /// Write every iteration of the winning run, as CSV or a LaTeX table
    #[arg(long, value_name = "OUT.csv|tex")]
    trace: Option<PathBuf>,
    /// Write a row for each K: the criteria, entropy and class sizes of its best model
    #[arg(long, value_name = "OUT.csv")]
    table: Option<PathBuf>,
    /// Write each component's means and proportions in every column
    #[arg(long, value_name = "OUT.csv")]
    describe: Option<PathBuf>,
    /// Write a row for each parameter, with standard errors and intervals under --bootstrap
    #[arg(long, value_name = "OUT.csv")]
    parameters: Option<PathBuf>,
    #[command(flatten)]
    figures: PlotArguments,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    fit(&Source::parse(&arguments.data)?, &arguments.options, &arguments.outputs)
}

/// Fits and reports. The explorer falls back on this when there is no terminal.
pub fn fit(source: &Source, options: &FitOptions, outputs: &Outputs) -> Result<()> {
    let settings = options.settings()?;
    let inputs: Vec<PathBuf> = source.path().into_iter().chain(options.list_model_paths()).collect();
    outputs.check(&inputs)?;

    let watch = Watch::default();
    if outputs.dry_run {
        let read_table = || Table::read(source, &options.reading.options(), &watch);
        let analysis = with_progress(&watch, || Analysis::new(&read_table()?, &settings))?;
        return to_stdout(|stdout| stdout.write_all(format_plan(&analysis, stdout_theme()).as_bytes()));
    }
    let (analysis, (fit, run)) = with_progress(&watch, || {
        let table = Table::read(source, &options.reading.options(), &watch)?;
        if outputs.segments.is_some() {
            picture_size(&table)?;
        }
        let analysis = Analysis::new(&table, &settings)?;
        outputs.figures.check_columns(&analysis)?;
        // Until now Ctrl-C has had nothing to save.
        cancel_on_signals(&watch, &[SIGINT])?;
        watch.report("fitting".to_owned());
        analysis.fit_with_run(&watch).map(|fit| (analysis, fit))
    })?;

    // A file that cannot be written should not cost the user the result as well.
    let written = with_progress(&watch, || outputs.write_files(&analysis, &fit, &run, &inputs, &watch));
    let result = if outputs.json {
        print_notes(&fit.notes);
        fit.to_json()
    } else {
        format_report(&analysis, &fit, stdout_theme(), outputs.verbose)
    };
    to_stdout(|stdout| stdout.write_all(result.as_bytes())).and(written)?;
    watch.check()
}

impl Outputs {
    /// Refuses, before any work is done, what could not be written at the end.
    fn check(&self, inputs: &[PathBuf]) -> Result<()> {
        let refuse = |message: &str| Err(UsageError::invalid_request(message).into());
        let figure_paths = self.figures.list_paths()?;
        let paths: Vec<&PathBuf> = self
            .output
            .iter()
            .chain(&self.segments)
            .chain(&self.trace)
            .chain(&self.table)
            .chain(&self.describe)
            .chain(&self.parameters)
            .chain(&figure_paths)
            .collect();
        let distinct_paths: HashSet<_> = paths.iter().map(|path| std::path::absolute(path).ok()).collect();
        if distinct_paths.len() < paths.len() {
            return refuse("two outputs have the same name; give each its own");
        }
        if self.output.as_ref().is_some_and(|path| path.as_os_str() == "-") {
            return refuse("-o takes a file; --json prints the model file to stdout");
        }
        if self
            .segments
            .as_ref()
            .is_some_and(|path| !matches!(FigureFormat::from_path(path), Ok(FigureFormat::Png)))
        {
            return refuse("--segments writes a PNG; end its name with .png");
        }
        self.trace.as_deref().map(TraceFormat::from_path).transpose()?;
        let is_other_format = |path: &PathBuf| {
            path.extension()
                .is_some_and(|own| !["csv", "txt"].iter().any(|known| own.eq_ignore_ascii_case(known)))
        };
        if self.table.iter().chain(&self.describe).chain(&self.parameters).any(is_other_format) {
            return refuse("--table, --describe and --parameters write CSV; end the name with .csv");
        }

        paths.into_iter().try_for_each(|path| check_output(path, inputs))
    }

    fn write_files(
        &self,
        analysis: &Analysis,
        fit: &Fit,
        run: &Run,
        inputs: &[PathBuf],
        watch: &Watch,
    ) -> Result<()> {
        let Analysis { table, dataset, .. } = analysis;
        if let Some(path) = &self.output {
            write_whole(path, inputs, |file| file.write_all(fit.to_json().as_bytes()))?;
        }
        if let Some(path) = &self.table {
            write_whole(path, inputs, |file| write_k_table(&analysis.tabulate_k(fit), file))?;
        }
        if let Some(path) = &self.describe {
            write_whole(path, inputs, |file| write_description(&fit.model, fit.description.as_ref(), file))?;
        }
        if let Some(path) = &self.parameters {
            write_whole(path, inputs, |file| write_parameters(fit, file))?;
        }
        self.figures.write_plot(analysis, fit, run, inputs)?;
        if let Some(path) = &self.segments {
            write_whole(path, inputs, |file| write_segments(table, &dataset.groups, &fit.model, file))?;
        }
        if let Some(path) = &self.trace {
            let (trace, format) = (analysis.trace_winner(run, watch)?, TraceFormat::from_path(path)?);
            write_whole(path, inputs, |file| format.write(&trace, file))?;
        }
        self.figures.write_animation(analysis, fit, run, inputs, watch)
    }
}
