//! A source that is followed through its whole life: as it grows, past bad rows, and when it is replaced.

use super::batches::Batches;
use super::growing_file::FileVersion;
use crate::data::source::{ReadOptions, Source};
use crate::data::table::Table;
use crate::error::{Error, InputError, Result};
use crate::watch::Watch;

/// What has happened to a followed source.
#[derive(Debug, Clone)]
pub enum FollowEvent {
    /// New rows, to be joined with [`Table::append`]. They carry the notes on all the rows so far.
    Rows(Table),
    /// The file was rotated, truncated or rewritten. All earlier events are void, and the columns may change.
    Reset,
    /// A line, or the present contents of the file, could not be read. Later rows still arrive.
    Skipped(Error),
}

/// The events of a growing file or a pipe. Each call blocks, and an error ends the series. A file's series
/// otherwise ends only when `watch` is cancelled, with [`Error::Interrupted`].
pub struct Follower {
    source: Source,
    options: ReadOptions,
    watch: Watch,
    state: State,
    /// The version of the file that was opened, if the source is a regular file.
    version: Option<FileVersion>,
    has_had_rows: bool,
}

enum State {
    Unopened,
    Reading(Box<Batches>),
    /// Nothing more can be read from this version of the file.
    Exhausted,
    Ended,
}

impl Follower {
    /// Opens nothing until the first call of `next`.
    pub fn new(source: &Source, options: &ReadOptions, watch: &Watch) -> Self {
        let (source, options, watch) = (source.clone(), options.clone(), watch.clone());
        Self { source, options, watch, state: State::Unopened, version: None, has_had_rows: false }
    }

    fn read_event(&mut self) -> Result<Option<FollowEvent>> {
        loop {
            match (&mut self.state, &self.source) {
                (State::Unopened, source) => {
                    self.version =
                        if let Source::Path(path) = source { FileVersion::read(path) } else { None };
                    self.state = State::Exhausted;
                    self.state = State::Reading(Batches::follow(source, &self.options, &self.watch)?.into());
                }
                (State::Reading(batches), _) => match batches.next().transpose()? {
                    Some(table) => {
                        return Ok(Some(FollowEvent::Rows(Table { notes: batches.notes(), ..table })));
                    }
                    None => self.state = State::Exhausted,
                },
                (State::Exhausted, Source::Path(path))
                    if self.version.is_some() || self.has_had_rows && !path.exists() =>
                {
                    FileVersion::wait_for_change(path, self.version, &self.watch)?;
                    return Err(InputError::Replaced.into());
                }
                (State::Exhausted | State::Ended, _) => return Ok(None),
            }
        }
    }
}

impl Iterator for Follower {
    type Item = Result<FollowEvent>;

    fn next(&mut self) -> Option<Self::Item> {
        let error = match self.read_event() {
            Ok(event) => {
                self.has_had_rows = true;
                return event.map(Ok);
            }
            Err(error) => error,
        };
        let cause = if let Error::Input(error) = &error { Some(error.root_cause()) } else { None };
        let is_bad_row =
            matches!((cause, &self.state), (Some(InputError::InvalidLine { .. }), State::Reading(_)));
        if cause == Some(&InputError::Replaced) {
            self.state = State::Unopened;
            Some(Ok(FollowEvent::Reset))
        } else if is_bad_row || (cause.is_some() && self.has_had_rows) {
            Some(Ok(FollowEvent::Skipped(error)))
        } else {
            self.state = State::Ended;
            Some(Err(error))
        }
    }
}
