//! Bounds for the values of a column that are known only to lie between them.

use std::convert::Infallible;
use std::sync::Arc;

use super::convert::distinct;
use crate::data::cell::{Cell, CensoredSide, is_missing, yes_or_no};
use crate::data::column::Column;
use crate::data::dataset::{Features, NumberColumn};
use crate::data::observation::{Limits, Observation};
use crate::data::storage::Cells;
use crate::data::table::Table;
use crate::error::{Error, InputError, Result, Setting, remedy};
use crate::note::Note;
use crate::text::quote_text;

/// Both bounds are inclusive, which matters for counts.
type Interval = [f64; 2];

impl NumberColumn {
    /// The column with each row's bounds replaced by `get_bounds(row, current bounds)`.
    fn with_bounds<E>(
        &self,
        mut get_bounds: impl FnMut(usize, Interval) -> std::result::Result<Interval, E>,
    ) -> std::result::Result<Self, E> {
        let [mut values, mut lower, mut upper] = [(); 3].map(|()| Vec::with_capacity(self.values.len()));
        for (row, &value) in self.values.iter().enumerate() {
            let (value, [low, high]) = match get_bounds(row, self.get_interval(row).unwrap_or([value; 2]))? {
                [f64::NEG_INFINITY, f64::INFINITY] => (f64::NAN, [f64::NAN; 2]),
                bounds @ ([f64::NEG_INFINITY, limit] | [limit, f64::INFINITY]) => (limit, bounds),
                [low, high] => (low.midpoint(high), [low, high]),
            };
            values.push(value);
            lower.push(low);
            upper.push(high);
        }
        let has_intervals = lower.iter().zip(&upper).any(|(low, high)| low < high);
        Ok(Self {
            name: self.name.clone(),
            values: Arc::new(values),
            bounds: has_intervals.then(|| [lower, upper].map(Arc::new)),
        })
    }

    /// The column with each value at or beyond a limit censored at it.
    pub(crate) fn censor(&self, limits: Limits) -> Self {
        let [min, max] = limits.to_range();
        let Ok(column) = self.with_bounds::<Infallible>(|_, bounds| match bounds {
            [_, high] if high <= min => Ok([f64::NEG_INFINITY, min]),
            [low, _] if low >= max => Ok([max, f64::INFINITY]),
            _ => Ok(bounds),
        });
        column
    }

    /// The column with the bounds of the cells, such as `<0.15`, that `source` has.
    pub(super) fn with_censored_cells(self, source: &Column) -> Result<Self> {
        let mut cells = source.censored_cells().iter().peekable();
        if cells.peek().is_none() {
            return Ok(self);
        }
        self.with_bounds(|row, bounds| {
            Ok(cells.next_if(|cell| cell.row == row).map_or(bounds, |cell| {
                match (cell.side, cell.is_inclusive) {
                    (CensoredSide::Below, true) => [f64::NEG_INFINITY, cell.limit],
                    (CensoredSide::Below, false) => [f64::NEG_INFINITY, cell.limit.next_down()],
                    (CensoredSide::Above, true) => [cell.limit, f64::INFINITY],
                    (CensoredSide::Above, false) => [cell.limit.next_up(), f64::INFINITY],
                }
            }))
        })
    }
}

impl Table {
    /// The column and any value of `COL` or `COL=VALUE`.
    pub(crate) fn split_event<'a>(&self, event: &'a str) -> (&'a str, Option<&'a str>) {
        let parts = event.rsplit_once('=').filter(|_| self.position(event).is_none());
        parts.map_or((event, None), |(name, value)| (name, Some(value.trim())))
    }

    /// With a column of `upper` bounds, the table with an empty cell for each `Inf` in it and each `-Inf` in another.
    pub(crate) fn open_infinite_bounds(&self, upper: Option<&String>) -> Self {
        let Some(upper) = upper else { return self.clone() };
        let open_column = |(index, column): (usize, &Column)| {
            let infinity = Cell::Infinite { is_positive: self.position(upper) == Some(index) };
            if column.invalid_cells().all(|(row, _)| column.read_cell(row) != infinity) {
                return column.clone();
            }
            let mut cells = Cells::numbers(Vec::new());
            for (row, cell) in (0..column.rows()).map(|row| (row, column.read_cell(row))) {
                cells.push(&column.cell(row), if cell == infinity { Cell::Missing } else { cell });
            }
            column.with_cells(cells)
        };
        self.with_columns(self.columns.iter().enumerate().map(open_column).collect())
    }

    /// 1 for each observed row and 0 for each censored one. A cell with neither meaning is NaN.
    fn read_events(&self, source: &Column, observed_value: Option<&str>) -> Vec<f64> {
        let read_event = |row: usize| match (source.read_cell(row), observed_value, source.cell(row).trim()) {
            (_, Some(_), text) if is_missing(text) => f64::NAN,
            (Cell::Number(number), Some(value), _) => {
                f64::from(Cell::read(value, None) == Cell::Number(number))
            }
            (_, Some(value), text) => f64::from(text.eq_ignore_ascii_case(value)),
            (Cell::Number(number), None, _) => number,
            (_, None, text) => yes_or_no(text).unwrap_or(f64::NAN),
        };
        (0..source.rows()).map(read_event).collect()
    }

    /// Refuses a code of the observed values that no row has.
    pub(crate) fn check_event_code(&self, source: &Column, value: &str) -> Result<()> {
        if self.read_events(source, Some(value)).contains(&1.0) {
            return Ok(());
        }
        Err(self.create_event_error(source, format!("has no {}", quote_text(value))))
    }

    /// The refusal of an event column for `reason`, with the settings that name each of its codes.
    fn create_event_error(&self, source: &Column, reason: String) -> Error {
        let codes = distinct(source, 4).map_or(Vec::new(), |(codes, _)| codes);
        let mut advice =
            remedy![Setting::Event, " needs 1 for an observed value and 0 for a censored one in every row"];
        for (index, code) in codes.iter().enumerate() {
            let separator = if index == 0 { ", or the code of an observed value: " } else { " or " };
            advice.0.extend([separator.into(), (Setting::Event, format!("{}={code}", source.name)).into()]);
        }
        InputError::invalid_column(&source.name, reason).with_remedy(advice)
    }

    /// [`Self::observe_column`] for each column of a group.
    pub(crate) fn observe_group(
        &self,
        features: Features,
        observation: &Observation,
        notes: &mut Vec<Note>,
    ) -> Result<Features> {
        let Features::Numbers(columns) = features else { return Ok(features) };
        columns
            .into_iter()
            .map(|column| self.observe_column(column, observation, notes))
            .collect::<Result<_>>()
            .map(Features::Numbers)
    }

    /// The column with the bounds that `observation` gives it. A table that lacks the event or the upper bounds
    /// has exact values, with a note.
    fn observe_column(
        &self,
        mut column: NumberColumn,
        observation: &Observation,
        notes: &mut Vec<Note>,
    ) -> Result<NumberColumn> {
        let find_companion = |name: &str, notes: &mut Vec<Note>| {
            let source = self.named(name);
            let message =
                || format!("There is no column {}, so every value is taken as exact.", quote_text(name));
            notes.extend(source.is_none().then(|| Note::new("exact-values", message())));
            source
        };
        let describe_cell = |source: &Column, row: usize| {
            format!("has {} on {}", quote_text(&source.cell(row)), self.place(row))
        };
        if let Some(source) = observation.upper.as_ref().and_then(|name| find_companion(name, notes)) {
            let upper = self.as_exact_numbers(&source, notes)?.values;
            column = column.with_bounds::<Error>(|row, [low, _]| {
                match (low.max(f64::NEG_INFINITY), upper[row].min(f64::INFINITY)) {
                    (low, high) if low > high => {
                        let reason =
                            format!("{}, which is below the lower bound {low}", describe_cell(&source, row));
                        Err(InputError::invalid_column(&source.name, reason).into())
                    }
                    // A bin includes its lower bound and not its upper one.
                    (low, high) if low < high && high.is_finite() => Ok([low, high.next_down()]),
                    (low, high) => Ok([low, high]),
                }
            })?;
        }
        if let Some((name, value)) = observation.event.as_deref().map(|event| self.split_event(event))
            && let Some(source) = find_companion(name, notes)
        {
            let events = self.read_events(&source, value);
            column = column.with_bounds::<Error>(|row, bounds| match events[row] {
                event if event == 1.0 || bounds[0].is_nan() => Ok(bounds),
                0.0 => Ok([bounds[0].next_up().max(bounds[0]), f64::INFINITY]),
                _ if is_missing(source.cell(row).trim()) => {
                    let reason = format!(
                        "is empty on {}, so the value there is neither observed nor censored",
                        self.place(row)
                    );
                    Err(InputError::invalid_column(&source.name, reason)
                        .with_remedy("fill it in, or remove the row"))
                }
                _ => Err(self.create_event_error(&source, describe_cell(&source, row))),
            })?;
        }
        Ok(observation.censoring.map(|limits| column.censor(limits)).unwrap_or(column))
    }
}
