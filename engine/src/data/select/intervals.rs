//! Bounds for the values of a column that are known only to lie between them.

use std::convert::Infallible;
use std::sync::Arc;

use crate::data::cell::CensoredSide;
use crate::data::column::Column;
use crate::data::dataset::{Features, NumberColumn};
use crate::data::observation::{Limits, Observation};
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
        let mut read_companion =
            |name: &Option<String>| match name.as_ref().map(|name| (name, self.named(name))) {
                Some((_, Some(source))) => Ok(Some((self.as_exact_numbers(&source, notes)?.values, source))),
                Some((name, None)) => {
                    notes.push(Note::new(
                        "exact-values",
                        format!("There is no column {}, so every value is taken as exact.", quote_text(name)),
                    ));
                    Result::Ok(None)
                }
                None => Ok(None),
            };
        let describe_cell = |source: &Column, row: usize| {
            format!("has {} on {}", quote_text(&source.cell(row)), self.place(row))
        };
        if let Some((upper, source)) = read_companion(&observation.upper)? {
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
        if let Some((events, source)) = read_companion(&observation.event)? {
            column = column.with_bounds::<Error>(|row, bounds| match events[row] {
                event if event == 1.0 || bounds[0].is_nan() => Ok(bounds),
                0.0 => Ok([bounds[0].next_up().max(bounds[0]), f64::INFINITY]),
                _ => Err(InputError::invalid_column(&source.name, describe_cell(&source, row)).with_remedy(
                    remedy![Setting::Event, " needs 1 for an observed value and 0 for a censored one"],
                )),
            })?;
        }
        Ok(observation.censoring.map(|limits| column.censor(limits)).unwrap_or(column))
    }
}
