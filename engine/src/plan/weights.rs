//! What the weights of the rows mean.

use std::sync::Arc;

use super::thresholds::{MIN_MEAN_FREQUENCY, MIN_SURVEY_ROWS, MIN_SURVEY_WEIGHT};
use crate::data::Dataset;
use crate::error::{InputError, Result, Setting, UsageError, remedy};
use crate::note::Note;
use crate::settings::WeightType;

/// Makes sampling weights add up to the number of rows used, so that their scale changes nothing.
pub fn rescale_weights(dataset: &mut Dataset, weight_type: Option<WeightType>) -> Result<()> {
    let Some(weights) = dataset.weights.clone() else {
        return weight_type.map_or(Ok(()), |_| {
            Err(UsageError::requires(Setting::WeightType, Setting::Weights, "there are no weights").into())
        });
    };
    let used = (0..weights.len()).filter(|&row| weights[row] > 0.0 && dataset.observes(row));
    let (row_count, total) = used.fold((0.0, 0.0), |(count, total), row| (count + 1.0, total + weights[row]));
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
    dataset.weights = Some(Arc::new(weights.iter().map(|weight| weight * row_count / total).collect()));
    if weight_type.is_none() {
        let message = "The weights are not whole numbers, so they are sampling weights, rescaled to a mean of 1. For counts, pass --weight-type frequency.";
        dataset.notes.push(Note::new("sampling-weights", message));
    }
    Ok(())
}
