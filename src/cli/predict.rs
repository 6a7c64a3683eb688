//! `emscope predict`: a model applied to a file, streamed.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use clap::Args;

use super::options::ReadingOptions;
use super::output::{print_notes, to_file_or_stdout};
use super::progress::with_progress;
use crate::analysis::Evaluation;
use crate::data::{Batches, Source, Table};
use crate::error::Result;
use crate::figure::{ColorDepth, Theme};
use crate::mixture::Model;
use crate::note::Note;
use crate::report::{Predictions, format_evaluation};
use crate::text::format_count;
use crate::watch::Watch;

#[derive(Debug, Args)]
pub struct Arguments {
    /// A model file, as written by fit -o
    model: PathBuf,
    /// A file, a folder of documents, - for stdin, or @name for a bundled set
    data: OsString,
    /// Fill the missing cells of the model's columns with their conditional means
    #[arg(long)]
    impute: bool,
    /// Add density_percentile, which is comparable across rows with different missing cells
    #[arg(long)]
    percentile: bool,
    /// Print the accuracy against this column of true classes, and the confusion table, on stderr
    #[arg(long, value_name = "COL")]
    truth: Option<String>,
    /// Write the CSV here in place of stdout
    #[arg(short, long, value_name = "OUT.csv")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingOptions,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (model, source, watch) =
        (Model::load(&arguments.model)?, Source::parse(&arguments.data)?, Watch::default());
    let inputs: Vec<PathBuf> = source.path().into_iter().chain([arguments.model.clone()]).collect();
    let mut batches = ReadAhead::new(Batches::verbatim(&source, &arguments.reading.options(), &watch)?);
    let mut predictions = Predictions::new(&model, arguments.impute).with_percentiles(arguments.percentile);
    let mut evaluation = Evaluation::default();
    let write_all = |writer: &mut dyn Write| {
        let mut rows = 0;
        // A row of a subject or a sequence is scored given the later ones, so the whole table is one batch.
        let mut read_batch = || {
            let mut table = batches.next()?;
            while let Ok(whole) = &mut table
                && !model.product.spec.unit.is_row()
                && let Some(batch) = batches.next()
            {
                table = batch.map(|batch| {
                    whole.append(&batch);
                    std::mem::take(whole)
                });
            }
            Some(table)
        };
        std::iter::from_fn(&mut read_batch).try_for_each(|batch| {
            let batch = batch.map_err(io::Error::other)?;
            rows += batch.rows();
            watch.report(format!("scoring: {}", format_count(rows, "row")));
            if let Some(truth) = &arguments.truth {
                evaluation.add_table(&model, &batch, truth).map_err(io::Error::other)?;
            }
            predictions.write(&batch, writer)
        })
    };
    let write = || to_file_or_stdout(arguments.output.as_deref(), &inputs, write_all);
    // Rows on a terminal are their own sign of progress.
    if arguments.output.is_some() { with_progress(&watch, write) } else { write() }?;
    print_notes(batches.notes.iter().chain(&predictions.list_notes()));
    if let Some(truth) = &arguments.truth {
        let theme = Theme { color_depth: ColorDepth::None, ..Theme::detect() };
        _ = io::stderr().write_all(format_evaluation(&evaluation, truth, theme).as_bytes());
    }
    Ok(())
}

/// Reads each batch while the one before it is scored.
struct ReadAhead {
    receiver: Receiver<Result<Table>>,
    /// It is joined only at the end of the input, since it may be waiting on a pipe.
    thread: Option<JoinHandle<Vec<Note>>>,
    notes: Vec<Note>,
}

impl ReadAhead {
    fn new(mut batches: Batches) -> Self {
        let (sender, receiver) = mpsc::sync_channel(0);
        let thread = thread::spawn(move || {
            _ = batches.try_for_each(|batch| sender.send(batch).map_err(drop));
            batches.notes()
        });
        Self { receiver, thread: Some(thread), notes: Vec::new() }
    }
}

impl Iterator for ReadAhead {
    type Item = Result<Table>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = self.receiver.recv().ok();
        if let Some(thread) = self.thread.take_if(|_| batch.is_none()) {
            // A panic must not pass for the end of the input, or a partial output would be kept.
            self.notes = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        batch
    }
}
