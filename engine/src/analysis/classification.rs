//! How cleanly a model assigns its rows to components.

use crate::data::Dataset;
use crate::mixture::Model;
use crate::numeric::sample_evenly;

/// A larger table is represented by this many evenly spaced rows.
pub const MAX_CLASSIFIED_ROWS: usize = 200_000;

/// A smaller responsibility changes no sum, and with many components its logarithm would take most of the time.
const MIN_RESPONSIBILITY: f64 = 1e-30;

/// The quality of a classification by likeliest cluster. The noise counts as a class, and comes last.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Classification {
    /// 1 − Σ −r ln r / (n ln K): 1 when every responsibility is 0 or 1, as it is with one class.
    pub entropy: f64,
    /// The fraction of the rows that is assigned to each class.
    pub class_fractions: Vec<f64>,
    /// Each class's mean responsibility for the rows that are assigned to it, if there are any.
    pub average_posteriors: Vec<Option<f64>>,
}

impl Classification {
    /// The least of [`Self::class_fractions`].
    pub fn get_min_class_fraction(&self) -> f64 {
        self.class_fractions.iter().copied().fold(1.0, f64::min)
    }

    /// The least of [`Self::average_posteriors`].
    pub fn get_min_average_posterior(&self) -> f64 {
        self.average_posteriors.iter().flatten().copied().fold(1.0, f64::min)
    }
}

/// The likeliest class of each fitted row, with the sums that measure how often that class is wrong.
pub struct ModalAssignment {
    /// Pairs of a row and its class.
    pub rows: Vec<(usize, usize)>,
    /// `[s][t]` is the responsibility of class t, summed over the rows that are assigned to class s.
    pub responsibility_sums: Vec<Vec<f64>>,
    /// Σ −r ln r.
    total_entropy: f64,
}

impl ModalAssignment {
    /// `None` if `model` cannot score the rows of `dataset`.
    pub fn new(model: &Model, dataset: &Dataset) -> Option<Self> {
        let is_fitted = |&row: &usize| dataset.is_fitted(row);
        let fitted: Vec<usize> = (0..dataset.rows()).filter(is_fitted).collect();
        let rows: Vec<usize> =
            sample_evenly(fitted.len(), MAX_CLASSIFIED_ROWS).map(|index| fitted[index]).collect();
        let class_count = model.count_classes();
        let create_empty = || Self {
            rows: Vec::new(),
            responsibility_sums: vec![vec![0.0; class_count]; class_count],
            total_entropy: 0.0,
        };
        let mut chunks = model.map_chunks(rows.len(), |range| {
            let scores = model.score_clusters(&dataset.groups, rows[range.clone()].iter().copied()).ok()?;
            let mut chunk = create_empty();
            for (index, &row) in rows[range].iter().enumerate() {
                chunk.add_row(
                    (row, scores.component(index)),
                    dataset.get_weight(row),
                    scores.responsibilities(index),
                );
            }
            Some(chunk)
        });
        chunks.try_fold(create_empty(), |total, chunk| Some(total.merge(chunk?)))
    }

    fn add_row(&mut self, (row, class): (usize, usize), weight: f64, responsibilities: &[f64]) {
        self.rows.push((row, class));
        for (sum, &responsibility) in self.responsibility_sums[class].iter_mut().zip(responsibilities) {
            if responsibility > MIN_RESPONSIBILITY {
                *sum += weight * responsibility;
                self.total_entropy -= weight * responsibility * responsibility.ln();
            }
        }
    }

    fn merge(mut self, other: Self) -> Self {
        self.rows.extend(other.rows);
        let sums = self.responsibility_sums.iter_mut().flatten();
        sums.zip(other.responsibility_sums.iter().flatten()).for_each(|(sum, value)| *sum += value);
        self.total_entropy += other.total_entropy;
        self
    }

    /// The weight of the rows that are assigned to each class.
    pub fn list_class_sizes(&self) -> Vec<f64> {
        self.responsibility_sums.iter().map(|sums| sums.iter().sum()).collect()
    }

    pub fn measure_quality(&self) -> Classification {
        let sizes = self.list_class_sizes();
        let total_weight: f64 = sizes.iter().sum();
        let max_entropy = total_weight * (sizes.len() as f64).ln();
        let compute_average = |(class, &size): (usize, &f64)| {
            (size > 0.0).then(|| self.responsibility_sums[class][class] / size)
        };
        Classification {
            entropy: if max_entropy > 0.0 { 1.0 - self.total_entropy / max_entropy } else { 1.0 },
            class_fractions: sizes.iter().map(|size| size / total_weight).collect(),
            average_posteriors: sizes.iter().enumerate().map(compute_average).collect(),
        }
    }
}
