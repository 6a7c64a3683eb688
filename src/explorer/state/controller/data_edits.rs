//! Edits to the data. They apply to a copy in memory, never to the user's file.

use std::sync::Arc;

use super::{PendingEdit, RunController};
use crate::error::{Result, UsageError};
use crate::explorer::state::dataset::list_selected_columns;
use crate::explorer::state::generator::{GROUP_COLUMN, Generator};
use crate::explorer::state::loader::{ReloadMode, SourceState, spawn_load};
use crate::explorer::state::options::OptionList;
use crate::explorer::state::request::EditedData;
use crate::explorer::state::typed_data::CellTable;
use crate::text::Precision;

/// The options for reading a file, which do not apply to cells in memory or to the CSV that they are saved as.
const READING_OPTIONS: [&str; 6] = ["delimiter", "decimal", "encoding", "sheet", "skip", "no-header"];
/// The options that mean the same for any data.
const PORTABLE_OPTIONS: [&str; 3] = ["tol", "max-iter", "seed"];
const EDITED_SUFFIX: &str = " (edited)";

impl RunController {
    /// The cells after every edit so far, including one that is still being prepared.
    pub fn copy_cells(&self) -> Result<CellTable> {
        if self.dataset.is_text() {
            return Err(
                UsageError::invalid_request("documents cannot be edited").with_remedy("T types new data")
            );
        }
        if self.dataset.request.options.has_filters() {
            return Err(UsageError::invalid_request("filtered rows cannot be edited")
                .with_remedy("Z removes the last filter"));
        }
        match (&self.pending_edit, &self.dataset.request.edited_data) {
            (Some(PendingEdit { mode: ReloadMode::Open, .. }), _) => {
                Err(UsageError::invalid_request("the new data are still being prepared").into())
            }
            (Some(PendingEdit { data, .. }), _) | (None, Some(data)) => Ok(data.cells.clone()),
            (None, None) => CellTable::from_table(self.dataset.table()),
        }
    }

    /// The index in the table of each fitted column.
    pub fn list_fitted_positions(&self) -> Result<Vec<usize>> {
        let positions =
            self.dataset.template.columns().iter().map(|name| self.dataset.table().position(name));
        let reason = "rows cannot be edited while a predictor is categorical";
        positions.collect::<Option<_>>().ok_or_else(|| UsageError::invalid_request(reason).into())
    }

    /// Appends rows that have cells for the first fitted columns. They are exact, with no class and a weight of 1.
    fn append_rows(&mut self, rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
        let (dataset, spec) = (&self.dataset, &self.dataset.family().spec);
        if spec.covariates.is_some() {
            return Err(UsageError::invalid_request(
                "rows cannot be added, since they would have no covariates",
            )
            .into());
        }
        let (mut cells, positions) = (self.copy_cells()?, self.list_fitted_positions()?);
        let find_position = |name: &Option<String>| dataset.table().position(name.as_ref()?);
        // Only the first column can have events or upper bounds.
        let observation = &spec.groups[0].layout.observation;
        let mut blank_row = vec![String::new(); cells.columns.len()];
        for position in
            [&dataset.find_weights_column(), &observation.event].into_iter().filter_map(find_position)
        {
            blank_row[position] = "1".to_owned();
        }
        cells.rows.extend(rows.into_iter().map(|fitted_cells| {
            let mut row = blank_row.clone();
            positions.iter().zip(fitted_cells).for_each(|(&position, cell)| row[position] = cell);
            if let Some(upper) = find_position(&observation.upper) {
                row[upper] = row[positions[0]].clone();
            }
            row
        }));
        self.replace_cells(cells)
    }

    /// `points` are on the scale of the means. They are rounded to about a thousandth of each column's range.
    pub fn add_points(&mut self, points: &[Vec<f64>]) -> Result<()> {
        let dataset = self.dataset.clone();
        let format_value = |(entry, &position): (usize, &f64)| {
            let (scale, span) =
                (dataset.family().get_scale(entry), dataset.plot_data.projections[entry].axis.span());
            if !scale.has_density() {
                return format!("{:.0}", position.max(0.0));
            }
            let resolution = scale.to_data_units(position + span / 10.0) - scale.to_data_units(position);
            Precision::from_spreads([
                resolution.min(scale.to_data_units(position).abs().max(resolution / 10.0))
            ])
            .format(scale.to_data_units(position))
        };
        // The categories of a mixed model are left missing.
        let column_count = dataset.plot_data.sample.column_count;
        self.append_rows(
            points
                .iter()
                .map(|point| point.iter().take(column_count).enumerate().map(format_value).collect()),
        )
    }

    pub fn add_typed_rows(&mut self, text: &str) -> Result<()> {
        self.append_rows(CellTable::parse(text, Some(self.dataset.template.columns().len()))?.rows)
    }

    /// Replaces the rows, and lets EM continue from the current parameters.
    pub fn replace_cells(&mut self, cells: CellTable) -> Result<()> {
        let dataset = &self.dataset;
        let mut options = dataset.build_model_options(&self.config.model).without(&READING_OPTIONS);
        // Everything that was detected or bundled is now named, so that the edit cannot change it.
        let truth = dataset.plot_data.dataset.truth.as_ref().map(|truth| &truth.name);
        options =
            options.with("columns", dataset.format_column_list(&list_selected_columns(&dataset.template)));
        options =
            options.with_optional("weights", dataset.find_weights_column()).with_optional("truth", truth);
        options = dataset.name_family(dataset.name_layouts(options, dataset.family()), dataset.family());
        let name = format!("{}{EDITED_SUFFIX}", dataset.table().name.trim_end_matches(EDITED_SUFFIX));
        self.submit_edit(EditedData::new(name, cells), options, ReloadMode::NewRows)
    }

    pub fn open_typed_data(&mut self, text: &str) -> Result<()> {
        let cells = CellTable::parse(text, None)?;
        let positions: Vec<String> = (1..=cells.columns.len()).map(|position| position.to_string()).collect();
        let options = self.copy_portable_options().with("columns", positions.join(",")).with("k", 2);
        self.submit_edit(EditedData::new("typed data".to_owned(), cells), options, ReloadMode::Open)
    }

    /// With `continues`, EM goes on from the current parameters if they are for the same columns.
    pub fn open_generated_data(&mut self, generator: Generator, continues: bool) -> Result<()> {
        let cells = generator.generate_rows();
        let columns = &cells.columns[..cells.columns.len() - 1];
        let continues = continues
            && self.dataset.template.columns() == columns
            && !self.dataset.request.options.has_filters();
        let options = if continues {
            self.dataset.build_model_options(&self.config.model).without(&READING_OPTIONS)
        } else {
            self.copy_portable_options().with("k", generator.group_count()).with("covariance", "full")
        };
        let options = options.with("columns", columns.join(",")).with("truth", GROUP_COLUMN);
        let mode = if continues { ReloadMode::NewRows } else { ReloadMode::Open };
        self.submit_edit(EditedData::new("generated data".to_owned(), cells), options, mode)
    }

    fn copy_portable_options(&self) -> OptionList {
        let mut options = self.dataset.base_options();
        options.0.retain(|(name, _)| PORTABLE_OPTIONS.contains(&&**name));
        options
    }

    fn submit_edit(&mut self, data: EditedData, options: OptionList, mode: ReloadMode) -> Result<()> {
        if self.dataset.request.follow {
            return Err(UsageError::invalid_request("a followed source cannot be edited")
                .with_remedy("open it without --follow"));
        }
        let (mut request, data) = (self.dataset.request.with_options(options)?, Arc::new(data));
        request.edited_data = Some(data.clone());
        // An edit that overtakes another replaces it, and includes its change.
        let is_recorded =
            self.pending_edit.as_ref().map_or(self.merges_undo_entries, |edit| edit.is_recorded);
        let mode = self
            .pending_edit
            .take()
            .map(|edit| edit.mode)
            .filter(|mode| *mode == ReloadMode::Open)
            .unwrap_or(mode);
        self.pending_edit =
            Some(PendingEdit { job: spawn_load(request, &self.jobs), data, mode, is_recorded });
        Ok(())
    }

    pub(super) fn poll_data_edit(&mut self) {
        let Some(result) = self.pending_edit.as_ref().and_then(|edit| edit.job.take_result()) else { return };
        match (result, self.pending_edit.take()) {
            (Ok(SourceState { dataset: Some(dataset), .. }), Some(edit)) => {
                self.merges_undo_entries = edit.is_recorded;
                self.replace_dataset(dataset, &edit.mode);
                (self.merges_undo_entries, self.awaits_selection) = (false, false);
            }
            (result, _) => result.err().into_iter().for_each(|error| self.notify_error(&error)),
        }
    }
}
