//! The sampling unit that the settings ask for, and the rows of each.

use crate::data::{Dataset, NumberColumn, SamplingUnit, Subject, Table, Units};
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
        if let Some(covariates) = &spec.covariates {
            let terms = dataset.groups[spec.groups.len()].number_columns();
            covariates
                .name_sources(terms)
                .try_for_each(|(name, term)| check_constant(table, (name, term), &rows, &units))?;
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

/// Refuses a term of a covariate that varies within a subject.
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
    pairs.find(|&[earlier, later]| term.values[earlier] != term.values[later]).map_or(
        Ok(()),
        |[earlier, later]| {
            let reason = format!(
                "differs between {} and {}, which are one subject, so it cannot be a covariate",
                table.place(earlier),
                table.place(later)
            );
            Err(InputError::invalid_column(name, reason)
                .with_remedy(remedy!["leave it out of ", Setting::Covariates]))
        },
    )
}
