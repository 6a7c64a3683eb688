//! The start of a one-column run, from lists of means, standard deviations and proportions.

use crate::em::TrainingData;
use crate::error::{Result, Setting, UsageError};
use crate::mixture::{MAX_COMPONENTS, MixtureParameters};
use crate::numeric::Moments;
use crate::settings::Settings;
use crate::text::format_count;

/// Refuses lists that are wrong whatever the data.
pub fn validate_typed_start(settings: &Settings) -> Result<()> {
    let optional_lists = [(Setting::Sds, &settings.sds), (Setting::Proportions, &settings.proportions)];
    let given_lists =
        || optional_lists.into_iter().filter_map(|(setting, list)| Some((setting, list.as_ref()?)));
    let Some(means) = &settings.means else {
        let reason = "a typed start has a mean for each component";
        return given_lists().next().map_or(Ok(()), |(setting, _)| {
            Err(UsageError::requires(setting, Setting::Means, reason).into())
        });
    };
    if !(1..=MAX_COMPONENTS).contains(&means.len()) {
        return Err(UsageError::out_of_range(
            Setting::Means,
            format_count(means.len(), "value"),
            format!("1 to {MAX_COMPONENTS} values"),
        )
        .into());
    }
    if let Some(mean) = means.iter().find(|mean| !(-1e150..=1e150).contains(*mean)) {
        return Err(UsageError::out_of_range(Setting::Means, mean, "from -1e150 to 1e150").into());
    }
    for (setting, list) in given_lists() {
        if list.len() != means.len() {
            let reason =
                format!("one has {} and the other {}", format_count(list.len(), "value"), means.len());
            return Err(UsageError::conflict(setting, Setting::Means, reason).into());
        }
        if let Some(value) = list.iter().find(|value| !(1e-150..=1e150).contains(*value)) {
            return Err(UsageError::out_of_range(setting, value, "above 0").into());
        }
    }
    let conflicts = [
        (settings.start.is_some(), Setting::Start),
        (settings.init.is_some(), Setting::Init),
        (settings.starts > Some(1), Setting::Starts),
        (settings.k.as_ref().is_some_and(|k| *k != means.len().into()), Setting::K),
    ];
    conflicts.into_iter().find(|(is_present, _)| *is_present).map_or(Ok(()), |(_, setting)| {
        let reason = format!("the means give the one start, with {}", format_count(means.len(), "component"));
        Err(UsageError::conflict(setting, Setting::Means, reason).with_remedy("leave one out"))
    })
}

/// Standard deviations default to the column's, and proportions to equal ones. Proportions are normalized.
pub fn create_typed_start(
    data: &TrainingData,
    means: &[f64],
    settings: &Settings,
) -> Result<MixtureParameters> {
    let family = &data.family;
    if family.count_entries() != 1 {
        let reason = format!(
            "a typed start is for one column of numbers, and the model has {}",
            format_count(family.columns.len(), &format!("{} column", family.spec.format_families()))
        );
        return Err(UsageError::unsupported(Setting::Means, reason)
            .with_remedy("choose one column, or start from a model file"));
    }
    if settings.sds.is_some() && !family.any(|properties| properties.has_dispersion) {
        let reason =
            format!("a {} component's mean determines its standard deviation", family.spec.format_families());
        return Err(UsageError::unsupported(Setting::Sds, reason).with_remedy("leave it out"));
    }
    let overall = family.compute_moments(&data.overall, 0);
    let create_component = |(index, &mean): (usize, &f64)| {
        let variance = settings.sds.as_ref().map_or(overall.covariance.get(0, 0), |sds| sds[index].powi(2));
        let weight = settings.proportions.as_ref().map_or(1.0, |proportions| proportions[index]);
        let moments = Moments::from_variances(vec![mean], vec![variance]).with_weight(weight);
        let component = family.create_from_moments(&data.overall, 0, &moments);
        // A family clamps a mean that it cannot have.
        let is_clamped = (family.compute_moments(&component, 0).mean[0] - mean).abs() > 1e-9 * mean.abs();
        if is_clamped || !family.is_valid(&component) {
            let expected = format!("a mean that a {} component can have", family.spec.format_families());
            return Err(UsageError::out_of_range(Setting::Means, mean, expected).into());
        }
        Ok(component)
    };
    let components: Vec<_> = means.iter().enumerate().map(create_component).collect::<Result<_>>()?;
    Ok(components[0].concatenate(&components[1..]).normalize_weights(1.0))
}
