//! Jobs that read and prepare a dataset, once or repeatedly as its source grows.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::dataset::LoadedDataset;
use super::request::Request;
use crate::analysis::filter_rows;
use crate::data::{FollowEvent, Follower, Table};
use crate::error::{Error, InputError, Result, UsageError};
use crate::explorer::jobs::{Job, JobContext, JobSpawner};
use crate::flags::format_error;
use crate::text::format_count;
use crate::watch::Watch;

const MIN_FOLLOW_INTERVAL: Duration = Duration::from_millis(500);

/// From this many rows the automatic choice of columns is trusted, and no longer changes.
const MIN_ROWS_TO_FREEZE_COLUMNS: usize = 100;

pub type LoadJob = Job<SourceState>;

pub struct SourceState {
    /// `None` while a followed source has no rows that can be fitted.
    pub dataset: Option<Arc<LoadedDataset>>,
    /// What the user must know about a followed source.
    pub alert: Option<String>,
}

/// Why a dataset is being loaded, which determines how much of the run survives.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ReloadMode {
    Open,
    /// The option with this name has changed.
    SetOption(String),
    /// The filters have changed, and the request has the model for the new rows.
    Filter,
    /// Rows were added or removed. EM continues from the current parameters.
    NewRows,
}

/// Reads the request's source. With `follow`, the job posts an update each time the source changes.
pub fn spawn_load(request: Request, jobs: &JobSpawner) -> LoadJob {
    jobs.spawn(move |context| {
        if request.follow {
            return follow_source(request, context);
        }
        let table = match &request.edited_data {
            Some(data) => data.cells.to_table(&data.name)?,
            None => Table::read_exact(&request.source, &request.read_options, &context.watch)?,
        };
        prepare_dataset(request, &table, &context.watch).map(SourceState::from_dataset)
    })
}

/// Prepares a table that is already in memory.
pub fn spawn_prepare(request: Request, table: Table, jobs: &JobSpawner) -> LoadJob {
    jobs.spawn(move |context| prepare_dataset(request, &table, &context.watch).map(SourceState::from_dataset))
}

fn prepare_dataset(request: Request, source_table: &Table, watch: &Watch) -> Result<Arc<LoadedDataset>> {
    let table = filter_rows(source_table, &request.settings)?;
    watch.report(format!("preparing {}", format_count(table.rows(), "row")));
    LoadedDataset::new(request, source_table, &table).map(Arc::new)
}

impl SourceState {
    fn from_dataset(dataset: Arc<LoadedDataset>) -> Self {
        Self { dataset: Some(dataset), alert: None }
    }
}

/// What has been read of the present version of a followed source.
struct FollowedRows {
    request: Request,
    table: Table,
    dataset: Option<Arc<LoadedDataset>>,
    skipped_count: usize,
    last_skip_error: Option<Error>,
    /// Why `table` could not be prepared, in which case `dataset` has only its earlier rows.
    prepare_error: Option<Error>,
}

impl FollowedRows {
    fn new(request: Request) -> Self {
        Self {
            request,
            table: Table::default(),
            dataset: None,
            skipped_count: 0,
            last_skip_error: None,
            prepare_error: None,
        }
    }

    fn prepare_new_rows(&mut self, watch: &Watch) -> Result<()> {
        if self.table.rows() == self.dataset.as_ref().map_or(0, |dataset| dataset.source_table.rows()) {
            return Ok(());
        }
        let result = prepare_dataset(self.request.clone(), &self.table, watch);
        self.prepare_error = result.as_ref().err().cloned();
        let Ok(dataset) = result else { return Ok(()) };
        if dataset.table().rows() >= MIN_ROWS_TO_FREEZE_COLUMNS
            && !dataset.is_text()
            && !self.request.options.contains("columns")
        {
            let columns = dataset.format_column_list(dataset.template.columns());
            self.request =
                self.request.with_options(self.request.options.clone().with("columns", columns))?;
        }
        self.dataset = Some(dataset);
        Ok(())
    }

    /// Whether the filters keep no row so far, which later rows may change.
    fn awaits_matching_rows(&self) -> bool {
        filter_rows(&self.table, &self.request.settings)
            .is_err_and(|error| !matches!(error, Error::Usage(UsageError::UnknownColumn { .. })))
    }

    fn describe(&self) -> SourceState {
        let skipped = self.last_skip_error.as_ref().map(|error| {
            format!("{} skipped: {}", format_count(self.skipped_count, "line"), format_error(error))
        });
        let alert = match (&self.prepare_error, &self.dataset) {
            (Some(error), Some(_)) => Some(format!("newer rows are not shown: {}", format_error(error))),
            (Some(error), None) => Some(format!("waiting for more rows: {}", format_error(error))),
            (None, Some(_)) => skipped,
            (None, None) => Some(
                self.last_skip_error
                    .as_ref()
                    .map_or_else(|| "the file was replaced; waiting for rows".to_owned(), format_error),
            ),
        };
        SourceState { dataset: self.dataset.clone(), alert }
    }
}

fn follow_source(request: Request, context: &JobContext<SourceState>) -> Result<SourceState> {
    let mut follower = Follower::new(&request.source, &request.read_options, &context.watch);
    // Reading blocks, so it has its own thread, and this one can take everything that has arrived so far.
    let (sender, receiver) = mpsc::sync_channel(256);
    thread::spawn(move || follower.try_for_each(|event| sender.send(event).ok()));

    let (mut rows, mut has_had_dataset) = (FollowedRows::new(request.clone()), false);
    while let Ok(first) = receiver.recv() {
        let start_time = Instant::now();
        for event in std::iter::once(first).chain(receiver.try_iter().take(256)) {
            match event? {
                FollowEvent::Rows(batch) => rows.table.append(&batch),
                FollowEvent::Reset => rows = FollowedRows::new(request.clone()),
                FollowEvent::Skipped(error) => {
                    (rows.skipped_count, rows.last_skip_error) = (rows.skipped_count + 1, Some(error))
                }
            }
        }
        rows.prepare_new_rows(&context.watch)?;
        has_had_dataset |= rows.dataset.is_some();
        // The first rows may be too few to fit, but more rows do not mend a wrong option.
        if let Some(error @ Error::Usage(_)) = rows.prepare_error.as_ref().filter(|_| !has_had_dataset)
            && !rows.awaits_matching_rows()
        {
            return Err(error.clone());
        }
        context.post(rows.describe());
        thread::sleep(MIN_FOLLOW_INTERVAL.max(2 * start_time.elapsed()));
        context.watch.check()?;
    }
    if rows.dataset.is_some() {
        return Ok(rows.describe());
    }
    let error = rows.prepare_error.or(rows.last_skip_error);
    Err(error.unwrap_or_else(|| {
        InputError::unusable_data(format!("{} ended before it had any rows", request.source.name())).into()
    }))
}
