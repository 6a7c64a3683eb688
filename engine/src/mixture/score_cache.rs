//! The scores of the table that a model of subjects or sequences was last applied to.

use std::sync::{Arc, Mutex, PoisonError};

use super::parameters::MixtureParameters;
use crate::data::Features;

/// Clones of the model share it, and all caches are equal.
#[derive(Debug, Clone, Default)]
pub struct ScoreCache(Arc<Mutex<Option<CacheEntry>>>);

#[derive(Debug)]
struct CacheEntry {
    /// Holding the cells keeps their addresses from being reused.
    features: Vec<Features>,
    parameters: MixtureParameters,
    scores: Arc<Vec<f64>>,
}

impl PartialEq for ScoreCache {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl ScoreCache {
    /// The values for these arguments, from `compute` unless they are the last ones. Other callers wait for it.
    pub fn get_or_compute<E>(
        &self,
        features: &[Features],
        parameters: &MixtureParameters,
        compute: impl FnOnce() -> Result<Vec<f64>, E>,
    ) -> Result<Arc<Vec<f64>>, E> {
        let mut cache = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_current = |entry: &&CacheEntry| {
            entry.parameters == *parameters
                && entry.features.len() == features.len()
                && entry.features.iter().zip(features).all(|(kept, given)| kept.shares_cells(given))
        };
        if let Some(entry) = cache.as_ref().filter(is_current) {
            return Ok(entry.scores.clone());
        }
        let scores = Arc::new(compute()?);
        *cache = Some(CacheEntry {
            features: features.to_vec(),
            parameters: parameters.clone(),
            scores: scores.clone(),
        });
        Ok(scores)
    }
}
