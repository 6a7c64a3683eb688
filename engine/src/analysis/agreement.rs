//! How well a model's clusters line up with classes that it never saw.

use crate::data::{Dataset, UNKNOWN};
use crate::mixture::Model;
use crate::numeric::compute_adjusted_rand_index;

/// The rows of each true class by their likeliest cluster.
#[derive(Debug, Clone, PartialEq)]
pub struct Agreement {
    /// The adjusted Rand index (Hubert and Arabie, 1985): 1 for the same partition, about 0 for chance.
    pub index: f64,
    /// The classes.
    pub classes: Vec<String>,
    /// For each class, its rows in each cluster, with the noise's last.
    pub counts: Vec<Vec<f64>>,
}

impl Agreement {
    /// `None` if no fitted row has a true class.
    #[doc(hidden)]
    pub fn from_model(model: &Model, dataset: &Dataset) -> Option<Self> {
        let truth = dataset.truth.as_ref()?;
        let width = model.count_classes();
        let assigned = model.assign_clusters(&dataset.groups).ok()?;
        let mut counts = vec![vec![0.0; width]; truth.levels.len()];
        for (row, (&class, &component)) in truth.codes.iter().zip(&assigned).enumerate() {
            if class != UNKNOWN && dataset.observes(row) {
                counts[class as usize][usize::from(component)] += dataset.get_weight(row);
            }
        }
        let any = counts.iter().flatten().any(|&count| count > 0.0);
        any.then(|| Self {
            index: compute_adjusted_rand_index(&counts),
            classes: truth.levels.clone(),
            counts,
        })
    }
}
