//! Which families compete with the Gaussian, and on which columns.

use crate::data::{Dataset, Limits, NumberColumn, Table};
use crate::em::{Algorithm, TrainingData};
use crate::error::{InputError, Result, Setting, UsageError, remedy};
use crate::family::FamilyKind;
use crate::mixture::ModelSpec;
use crate::numeric::sample_evenly;
use crate::search::{Criterion, SearchConfig};
use crate::select::{FamilyOption, ModelSpace};
use crate::settings::Settings;
use crate::text::quote_text;

/// The alternatives to the Gaussian groups of `data`, if the settings leave the family open.
pub fn list_family_options(
    dataset: &Dataset,
    data: &TrainingData,
    space: &ModelSpace,
    settings: &Settings,
) -> Vec<FamilyOption> {
    use FamilyKind::*;
    let spec = &data.family.spec;
    let is_open = settings.family.is_none()
        && settings.covariance.is_none()
        && settings.starts.is_none()
        && spec.covariates.is_none()
        && spec.unit.is_row()
        && *space.ks.start() < space.max_k
        && dataset.labels.is_none();
    let is_possible = settings.start.is_none()
        && !settings.algorithm.is_some_and(Algorithm::needs_gaussian)
        && spec.get_predictors().is_none()
        && settings.family_groups.iter().all(|group| group.family != Gaussian);
    let groups: Vec<usize> =
        (0..spec.groups.len()).filter(|&group| spec.groups[group].family == Gaussian).collect();
    if groups.is_empty() || !is_possible || !(is_open || settings.auto_family) {
        return Vec::new();
    }
    let columns: Vec<&NumberColumn> =
        groups.iter().flat_map(|&group| dataset.groups[group].number_columns()).collect();
    let replace_family = |spec: &ModelSpec, family: FamilyKind| {
        let mut spec = spec.clone();
        groups.iter().for_each(|&group| spec.groups[group].family = family);
        FamilyOption { spec, mean_log_width: 0.0 }
    };
    let mut options = vec![replace_family(spec, StudentT)];
    if !spec.list_log_columns().is_empty() {
        return options;
    }
    // The smoothed criterion bounds a density by the probability of its rounding interval, so it compares with a count's.
    let is_smoothed = space.criterion == Criterion::Smoothed;
    let is_count = |column: &&NumberColumn| {
        column.values.iter().all(|value| value.is_nan() || (*value >= 0.0 && value.fract() == 0.0))
    };
    if (is_smoothed || settings.auto_family) && columns.iter().all(is_count) {
        // Independent negative binomials are slow, and have no correlations with which to describe several columns.
        let has_dispersion = columns.len() == 1 || settings.auto_family;
        options.extend(
            [Poisson]
                .into_iter()
                .chain(has_dispersion.then_some(NegativeBinomial))
                .map(|family| replace_family(spec, family)),
        );
    }
    // On a handful of values, a skewed density gains only from summing to more than 1.
    if data.profiles.iter().flat_map(|profile| &profile.columns).any(|column| column.is_coarse())
        && (!is_smoothed || columns.len() == 1)
    {
        return options;
    }
    if columns.len() == 1 || settings.auto_family {
        for family in [Lognormal, Exponential, Gamma, Weibull, Beta] {
            let option = replace_family(spec, family);
            options.push(if columns.len() == 1 {
                censor_edges(option, groups[0], dataset, data)
            } else {
                option
            });
        }
    } else if !is_smoothed {
        options.push(replace_family(spec, Lognormal));
    } else {
        let mut logged = spec.clone();
        for &index in &groups {
            let columns = dataset.groups[index].number_columns();
            let skewed: Vec<usize> =
                (0..columns.len()).filter(|&column| prefers_logarithm(&columns[column].values)).collect();
            if !skewed.is_empty()
                && (skewed.len() == columns.len() || logged.groups[index].can_take_logarithms())
            {
                logged.groups[index].set_log_columns(skewed);
            }
        }
        options.extend((logged != *spec).then_some(FamilyOption { spec: logged, mean_log_width: 0.0 }));
    }
    options
}

/// Makes `spec` describe the logarithms of the columns that `names` gives.
pub fn apply_logarithms(
    table: &Table,
    dataset: &Dataset,
    spec: &mut ModelSpec,
    names: &[String],
) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let mut names: Vec<String> = table.named_columns(names)?.into_iter().map(|column| column.name).collect();
    for (group, features) in spec.groups.iter_mut().zip(&dataset.groups) {
        let columns = features.number_columns();
        let indices: Vec<usize> =
            (0..columns.len()).filter(|&index| names.contains(&columns[index].name)).collect();
        let is_lognormal = group.family == FamilyKind::Gaussian
            && indices.len() == columns.len()
            && group.layout.predictors.is_none();
        if indices.is_empty() || !(is_lognormal || group.can_take_logarithms()) {
            continue;
        }
        for NumberColumn { name, values, bounds } in indices.iter().map(|&index| &columns[index]) {
            if let Some(row) = values.iter().position(|&value| value <= 0.0).filter(|_| bounds.is_none()) {
                let reason = format!("has {} on {}, which has no logarithm", values[row], table.place(row));
                return Err(InputError::invalid_column(name, reason)
                    .with_remedy(remedy!["leave it out of ", Setting::Log]));
            }
            names.retain(|other| other != name);
        }
        group.set_log_columns(indices);
    }
    names.first().map_or(Ok(()), |name| {
        let reason = format!("column {} is not fitted by the gaussian or t family", quote_text(name));
        Err(UsageError::unsupported(Setting::Log, reason).into())
    })
}

/// Whether all the values are positive, and one lognormal fits them clearly better than one Gaussian. A pile at the
/// least value, as small counts have, would be a spike on the logarithmic scale.
fn prefers_logarithm(values: &[f64]) -> bool {
    let config = SearchConfig::get();
    let sample = sample_evenly(values.len(), config.search_rows)
        .map(|row| values[row])
        .filter(|value| !value.is_nan());
    let average = |get_term: &dyn Fn(f64) -> f64| {
        sample.clone().map(get_term).sum::<f64>() / sample.clone().count() as f64
    };
    let (mean, mean_log) = (average(&|value| value), average(&f64::ln));
    let variance_ratio =
        average(&|value| (value - mean).powi(2)) / average(&|value| (value.ln() - mean_log).powi(2));
    let minimum = sample.clone().fold(f64::INFINITY, f64::min);
    let is_piled = sample.clone().filter(|&value| value == minimum).count() > 1
        && average(&|value| f64::from(value == minimum)) > config.minor_fraction;
    !is_piled
        && variance_ratio.ln() / 2.0 - mean_log > config.min_log_gain
        && !values.iter().any(|&value| value <= 0.0)
}

/// A value that was rounded to the edge of a family's support, which is 0 or for a beta also 1, is the interval that
/// rounds to it. One zero then does not rule the family out.
fn censor_edges(
    mut option: FamilyOption,
    group: usize,
    dataset: &Dataset,
    data: &TrainingData,
) -> FamilyOption {
    let (spec, profile) = (&mut option.spec.groups[group], &data.profiles[group].columns[0]);
    let step = (12.0 * profile.floor).sqrt();
    let step = format!("{step:.3e}").parse().unwrap_or(step);
    let low = (profile.range[0] == 0.0).then_some(step / 2.0);
    let high = (profile.range[1] == 1.0 && spec.family == FamilyKind::Beta).then_some(1.0 - step / 2.0);
    if low.or(high).is_some() && !spec.layout.is_incomplete() {
        (spec.layout.observation.censoring, spec.layout.has_intervals) = (Some(Limits { low, high }), true);
        let values = dataset.groups[group].number_columns()[0].values.iter().enumerate();
        let edges = values.filter(|&(_, &value)| value == 0.0 || (value == 1.0 && high.is_some()));
        option.mean_log_width =
            step.ln() * edges.map(|(row, _)| dataset.get_weight(row)).sum::<f64>() / data.total_weight;
    }
    option
}
