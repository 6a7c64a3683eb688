//! What the weights of the rows mean.

use std::sync::Arc;

use super::thresholds::{MIN_EFFECTIVE_ROWS, MIN_MEAN_FREQUENCY, MIN_SURVEY_ROWS, MIN_SURVEY_WEIGHT};
use crate::data::Dataset;
use crate::error::{InputError, Result, Setting, UsageError, remedy};
use crate::note::Note;
use crate::settings::WeightType;
use crate::text::format_count;

/// Makes sampling weights add up to the effective sample size (Kish, 1965), (Σw)² / Σw². Their scale then changes
/// nothing, and differences in log L vary as they would with that many equally weighted rows.
pub fn rescale_weights(dataset: &mut Dataset, weight_type: Option<WeightType>) -> Result<()> {
    let Some(weights) = dataset.weights.clone() else {
        return weight_type.map_or(Ok(()), |_| {
            Err(UsageError::requires(Setting::WeightType, Setting::Weights, "there are no weights").into())
        });
    };
    let used = (0..weights.len()).filter(|&row| weights[row] > 0.0 && dataset.observes(row));
    let (row_count, total) =
        used.clone().fold((0.0, 0.0), |(count, total), row| (count + 1.0, total + weights[row]));
    if WeightType::resolve(weight_type, &weights) == WeightType::Frequency {
        if total > 0.0 && total < f64::max(1.0, MIN_MEAN_FREQUENCY * row_count) {
            let reason = format!("the weights add up to {total:.3}, but each must be a count of rows");
            return Err(InputError::unusable_data(reason)
                .with_remedy(remedy!["try ", (Setting::WeightType, WeightType::Sampling)]));
        }
        if weight_type.is_none()
            && weights.iter().all(|&weight| weight == 0.0 || weight >= MIN_SURVEY_WEIGHT)
            && row_count >= MIN_SURVEY_ROWS
        {
            let message = "The weights are whole numbers, so each counts that many equal rows. For survey weights, pass --weight-type sampling.";
            dataset.notes.push(Note::new("frequency-weights", message));
        }
        return Ok(());
    }
    let effective_count = used.map(|row| (weights[row] / total).powi(2)).sum::<f64>().recip();
    if effective_count < MIN_EFFECTIVE_ROWS.min(row_count / MIN_EFFECTIVE_ROWS) {
        let reason = format!(
            "a few of the sampling weights outweigh the rest, so the effective sample size is {effective_count:.1}"
        );
        return Err(InputError::unusable_data(reason).with_remedy(remedy![
            "trim the largest, or for counts pass ",
            (Setting::WeightType, WeightType::Frequency)
        ]));
    }
    dataset.weights = Some(Arc::new(weights.iter().map(|weight| weight / total * effective_count).collect()));
    dataset.has_sampling_weights = true;
    let advice = if weight_type.is_none() { " For counts, pass --weight-type frequency." } else { "" };
    let message = format!(
        "The sampling weights give {} an effective sample size of {effective_count:.0}. Row counts, log L and the criteria are on that scale.{advice}",
        format_count(row_count as usize, "row")
    );
    dataset.notes.push(Note::new("sampling-weights", message));
    Ok(())
}
