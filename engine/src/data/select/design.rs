//! A table's columns as a design matrix, and the checks that make its coefficients identifiable.

use std::sync::Arc;

use nalgebra::{DMatrix, DVector};

use super::convert::distinct;
use crate::data::dataset::{Dataset, Features, NumberColumn};
use crate::data::predictors::{MAX_TERMS, Predictor, Predictors};
use crate::data::reading_record::ReadingRecord;
use crate::data::table::Table;
use crate::error::{InputError, Result, Setting, remedy};
use crate::note::Note;
use crate::numeric::map_parallel;
use crate::text::{format_count, format_list, quote_text};

/// A term is collinear if the earlier ones leave under this fraction of its variance.
const MIN_RESIDUAL_FRACTION: f64 = 1e-9;

impl Table {
    /// The terms of the named columns up to a degree, or of `known` ones with their levels. The moments of new predictors are
    /// left for [`Dataset::measure_predictors`].
    pub(crate) fn select_predictors(
        &self,
        (names, degree): (&[String], usize),
        known: Option<&Predictors>,
        reading: ReadingRecord,
        dataset: &mut Dataset,
    ) -> Result<(Predictors, Vec<NumberColumn>)> {
        let (table, mut column_notes) = reading.apply(self);
        let describe_column = |name: &String| {
            let column = table.column(name)?;
            let levels =
                if column.numbers().is_some() { Vec::new() } else { table.as_categories(&column)?.levels };
            if column.numbers().is_none() && !(2..=MAX_TERMS).contains(&levels.len()) {
                let reason = format!(
                    "has {}, and a text predictor needs from 2 to {MAX_TERMS}",
                    format_count(levels.len(), "level")
                );
                return Err(InputError::invalid_column(name, reason).with_remedy("leave it out"));
            }
            // A polynomial of more powers than that would pass through every distinct value.
            let max_degree = distinct(&column, degree).map_or(degree, |(values, _)| values.len().max(2) - 1);
            let degree = if levels.is_empty() { max_degree } else { 1 };
            Ok(Predictor { name: column.name, levels, degree, means: Vec::new(), deviations: Vec::new() })
        };
        let predictors = match known {
            Some(known) => known.clone(),
            None => Predictors(names.iter().map(describe_column).collect::<Result<_>>()?),
        };
        let terms = table.read_terms(&predictors, &mut dataset.notes)?;
        if terms.len() > MAX_TERMS {
            let subject = format!("a design of {} terms", terms.len());
            return Err(
                InputError::limit_exceeded(subject, MAX_TERMS, "terms").with_remedy("leave some columns out")
            );
        }
        let names = predictors.list_names();
        dataset.notes.extend(names.iter().filter_map(|name| column_notes.remove(name)).flatten());
        let mut reading = reading.restrict_to(&names);
        dataset.reading.ranges.append(&mut reading.ranges);
        dataset.reading.codes.append(&mut reading.codes);
        Ok((predictors, terms))
    }

    /// The design matrix without its intercept, with NaN for a missing cell or an unseen level.
    pub(crate) fn read_terms(
        &self,
        predictors: &Predictors,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<NumberColumn>> {
        let mut terms = Vec::new();
        for predictor in &predictors.0 {
            terms.extend(predictor.encode_terms(&self.conform(&predictor.to_schema(), notes)?));
        }
        let is_unusable = |term: &&NumberColumn| {
            term.bounds.is_some() || term.values.iter().fold(false, |any, value| any | (value.abs() > 1e100))
        };
        match terms.iter().find(is_unusable) {
            Some(term) => {
                let reason = "is a predictor or a covariate, so it needs exact values under 1e100 in size";
                Err(InputError::invalid_column(&term.name, reason).into())
            }
            None => Ok(terms),
        }
    }

    /// The rows with a missing cell in `columns`, and a phrase such as `2 rows with no value in x (line 3, line 9)`.
    pub(crate) fn find_incomplete_rows<'a>(
        &self,
        columns: impl IntoIterator<Item = (&'a str, &'a NumberColumn)>,
    ) -> Option<(Vec<bool>, String)> {
        let (mut is_incomplete, mut names) = (Vec::new(), Vec::new());
        for (name, column) in columns {
            if column.values.iter().fold(false, |any, value| any | value.is_nan()) {
                is_incomplete.resize(self.rows(), false);
                is_incomplete
                    .iter_mut()
                    .zip(column.values.iter())
                    .for_each(|(flag, value)| *flag |= value.is_nan());
                names.extend(Some(quote_text(name)).filter(|name| !names.contains(name)));
            }
        }
        let first_row = is_incomplete.iter().position(|&flag| flag)?;
        let rows = format_count(is_incomplete.iter().filter(|&&flag| flag).count(), "row");
        Some((
            is_incomplete,
            format!("{rows} with no value in {} (first on {})", format_list(names, 6), self.place(first_row)),
        ))
    }
}

impl Predictors {
    /// Each of the first `terms`, with the name of the table's column that it comes from.
    pub fn name_sources<'a>(
        &'a self,
        terms: &'a [NumberColumn],
    ) -> impl Iterator<Item = (&'a str, &'a NumberColumn)> {
        let names = self.0.iter().flat_map(|own| std::iter::repeat_n(own.name.as_str(), own.count_terms()));
        names.zip(terms)
    }
}

impl Dataset {
    /// Sets the moments of `predictors` from the fitted rows, and refuses constant and collinear terms.
    /// `setting` is the one that named them.
    pub(crate) fn measure_predictors(
        &self,
        predictors: &mut Predictors,
        terms: &[NumberColumn],
        setting: Setting,
    ) -> Result<()> {
        let weights: Vec<f64> =
            (0..self.rows()).map(|row| if self.observes(row) { self.get_weight(row) } else { 0.0 }).collect();
        let total_weight: f64 = weights.iter().sum();
        let average = |get_value: &(dyn Fn(usize) -> f64 + Sync)| {
            let rows = weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
            rows.map(|(row, weight)| weight * get_value(row)).sum::<f64>() / total_weight
        };
        let means: Vec<f64> = map_parallel(terms, |term| average(&|row| term.values[row]));
        let pairs: Vec<(usize, usize)> =
            (0..terms.len()).flat_map(|i| (0..=i).map(move |j| (i, j))).collect();
        let compute_covariance = |&(i, j): &(usize, usize)| {
            let (first, second) = (&terms[i].values[..], &terms[j].values[..]);
            average(&|row| (first[row] - means[i]) * (second[row] - means[j]))
        };
        let entries: Vec<f64> = map_parallel(&pairs, compute_covariance);
        let get_covariance = |i: usize, j: usize| entries[i.max(j) * (i.max(j) + 1) / 2 + i.min(j)];
        let deviations: Vec<f64> = (0..terms.len()).map(|j| get_covariance(j, j).sqrt()).collect();
        let remedy = || remedy!["choose the columns without it, with ", setting];
        let has_spread = |j: usize| deviations[j] > 1e-100_f64.max(1e-12 * means[j].abs());
        if let Some(j) = (0..terms.len()).find(|&j| !has_spread(j)) {
            let reason = "is constant in the fitted rows, so it is collinear with the intercept";
            return Err(InputError::invalid_column(&terms[j].name, reason).with_remedy(remedy()));
        }
        let correlations = DMatrix::from_fn(terms.len(), terms.len(), |i, j| {
            get_covariance(i, j) / deviations[i] / deviations[j]
        });
        if let Some((index, others)) = find_collinear_term(&correlations) {
            let others = format_list(others.into_iter().map(|j| quote_text(&terms[j].name)), 6);
            let reason = format!("is collinear with {others}, so their coefficients are not identifiable");
            return Err(InputError::invalid_column(&terms[index].name, reason).with_remedy(remedy()));
        }
        let mut moments = means.iter().copied().zip(deviations);
        for predictor in &mut predictors.0 {
            (predictor.means, predictor.deviations) = moments.by_ref().take(predictor.count_terms()).unzip();
        }
        Ok(())
    }

    /// Leaves out the rows that lack one of `columns`, with a note that names them.
    pub(crate) fn omit_incomplete_rows<'a>(
        &mut self,
        table: &Table,
        columns: impl IntoIterator<Item = (&'a str, &'a NumberColumn)>,
    ) -> Result<()> {
        let Some((is_omitted, description)) = table.find_incomplete_rows(columns) else { return Ok(()) };
        self.is_omitted = Some(Arc::new(is_omitted));
        if !(0..self.rows()).any(|row| self.is_fitted(row)) {
            let reason = format!("no row is left to fit without the {description}");
            return Err(InputError::unusable_data(reason).with_remedy("leave those columns out"));
        }
        self.notes.push(Note::new("rows-left-out", format!("Left out {description}.")));
        Ok(())
    }

    /// Adds the covariates' terms, or the subjects, as the last group.
    pub(crate) fn push_context(&mut self, terms: Vec<NumberColumn>) {
        self.groups.push(Features::Numbers(terms));
        self.context_count += 1;
    }
}

/// The first term that is a linear combination of earlier ones, and those that take part in it.
fn find_collinear_term(correlations: &DMatrix<f64>) -> Option<(usize, Vec<usize>)> {
    (1..correlations.nrows()).find_map(|index| {
        let target: DVector<f64> = correlations.column(index).rows(0, index).into_owned();
        let coefficients = correlations.view((0, 0), (index, index)).into_owned().cholesky()?.solve(&target);
        (1.0 - coefficients.dot(&target) < MIN_RESIDUAL_FRACTION).then(|| {
            (index, (0..index).filter(|&j| coefficients[j].abs() > 1e-4 * coefficients.amax()).collect())
        })
    })
}
