//! The sampling unit that the settings ask for, and the rows of each.

use crate::data::{Column, Dataset, Features, NumberColumn, SamplingUnit, Subject, Table, Units};
use crate::error::{InputError, Result, Setting, UsageError, remedy};
use crate::mixture::ModelSpec;
use crate::settings::Settings;
use crate::text::quote_text;

/// The exact name of the column of subjects, from the settings or from their start.
pub fn find_subject_column(table: &Table, settings: &Settings) -> Result<Option<String>> {
    let name = settings.subject.as_deref().or_else(|| settings.start.as_ref()?.subject());
    name.map(|name| Ok(table.column(name)?.name)).transpose()
}

/// Gives `spec` its unit, and adds any subjects to `dataset` as its last group.
pub fn attach_unit(
    table: &Table,
    settings: &Settings,
    dataset: &mut Dataset,
    spec: &mut ModelSpec,
) -> Result<()> {
    let is_markov = settings.markov || spec.unit.is_markov;
    let mut subject = None;
    if let Some(column) = find_subject_column(table, settings)? {
        let predictors = spec.get_predictors().map(|predictors| predictors.list_names()).unwrap_or_default();
        if dataset.list_columns().contains(&column) || predictors.contains(&column) {
            let reason = format!(
                "column {} is in the model, so it cannot name the subjects as well",
                quote_text(&column)
            );
            return Err(UsageError::unsupported(Setting::Subject, reason)
                .with_remedy(remedy!["choose other columns with ", Setting::Columns]));
        }
        let subjects = table.read_subjects(&column, &mut dataset.notes)?;
        let mut rows: Vec<u32> =
            (0..dataset.rows() as u32).filter(|&row| is_markov || dataset.is_fitted(row as usize)).collect();
        let units = Units::group_rows(&mut rows, Some(&subjects));
        check_covariates(table, spec, &dataset.groups, &rows, &units)?;
        if is_markov && units.len() == rows.len() {
            let reason = format!(
                "each value of column {} has one row, so there are no transitions",
                quote_text(&column)
            );
            return Err(UsageError::unsupported(Setting::Markov, reason).into());
        }
        subject = Some(Subject { column, mean_rows: (rows.len() as f64 / units.len() as f64).max(1.0) });
        dataset.push_context(vec![subjects]);
    }
    spec.unit = SamplingUnit { subject, is_markov };
    if !spec.unit.is_row() && dataset.weights.is_some() {
        return Err(InputError::unusable_data(format!(
            "the rows of {} are counts, with no order or subjects",
            table.name
        ))
        .into());
    }
    Ok(())
}

/// Refuses a covariate that varies within one of the `units` of `rows`.
pub fn check_covariates(
    table: &Table,
    spec: &ModelSpec,
    groups: &[Features],
    rows: &[u32],
    units: &Units,
) -> Result<()> {
    let Some(covariates) = &spec.covariates else { return Ok(()) };
    covariates
        .name_sources(groups[spec.groups.len()].number_columns())
        .try_for_each(|term| check_constant(table, term, rows, units))
}

/// The columns that only rise from row to row, which in a series are its clock and no measurement.
pub fn list_clock_columns(table: &Table, settings: &Settings) -> Vec<String> {
    let is_clock = |column: &&Column| {
        column.numbers().is_some_and(|values| values.is_sorted_by(|earlier, later| earlier < later))
    };
    let applies = settings.markov
        && settings.selection.columns.is_none()
        && settings.response.is_none()
        && table.columns().len() > 1
        && table.rows() > 2;
    table
        .columns()
        .iter()
        .filter(|column| applies && is_clock(column))
        .map(|column| column.name.clone())
        .collect()
}

fn check_constant(
    table: &Table,
    (name, term): (&str, &NumberColumn),
    rows: &[u32],
    units: &Units,
) -> Result<()> {
    let mut pairs = units
        .list_ranges()
        .flat_map(|range| rows[range].windows(2))
        .map(|pair| [pair[0] as usize, pair[1] as usize]);
    pairs
        .find(|&[earlier, later]| {
            (term.values[earlier] + 0.0).to_bits() != (term.values[later] + 0.0).to_bits()
        })
        .map_or(Ok(()), |[earlier, later]| {
            let reason = format!(
                "differs between {} and {}, which are one subject, so it cannot be a covariate",
                table.place(earlier),
                table.place(later)
            );
            Err(InputError::invalid_column(name, reason)
                .with_remedy(remedy!["leave it out of ", Setting::Covariates]))
        })
}
