//! A sample of each component's rows, as the points on which valleys are measured.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::em::TrainingData;
use crate::family::Scale;
use crate::mixture::{MixtureParameters, ProductFamily, Scores};
use crate::numeric::{create_stream, sample_evenly};
use crate::search::{PointCloud, SearchConfig, count_independent_rows, list_rounding_variances};

/// The log of a responsibility is no lower than this, where it is a coordinate.
const MIN_LOG_RESPONSIBILITY: f64 = -30.0;

pub struct ComponentSample {
    pub cloud: PointCloud,
    /// For each component, the points that it is the likeliest for.
    pub members: Vec<Vec<usize>>,
    /// For each point, the number of equal rows.
    pub counts: Vec<f64>,
    /// For each point, how many times more rows its component has than were sampled.
    pub expansions: Vec<f64>,
}

/// Whether each of the table's fitted columns has a scale that satisfies `predicate`.
pub fn has_only_scales(family: &ProductFamily, predicate: impl Fn(Scale) -> bool) -> bool {
    let mut groups = family.groups.iter().take(family.spec.list_column_groups().count());
    family.spec.get_predictors().is_none() && groups.all(|group| predicate(group.properties.scale))
}

impl ComponentSample {
    /// Each component gets an equal share of the sample, so that a rare one keeps all its rows.
    pub fn new(data: &TrainingData, parameters: &MixtureParameters) -> Self {
        let k = parameters.k();
        let mut assigned = vec![Vec::new(); parameters.weights.len()];
        let chunks = Scores::map_chunks(data.len(), k, |indices| {
            let scores = data.score_rows(parameters, indices);
            (0..scores.rows()).map(|row| scores.component(row)).collect::<Vec<_>>()
        });
        chunks.flatten().enumerate().for_each(|(index, component)| assigned[component].push(index as u32));

        // Distances say nothing about regressions, angles or documents, whose rows are placed by their responsibilities.
        let has_points =
            !data.is_text && has_only_scales(&data.family, |scale| !matches!(scale, Scale::Circular { .. }));
        let rounding = if has_points { list_rounding_variances(data) } else { vec![0.0; k] };
        let config = SearchConfig::get();
        let max_rows =
            config.count_sample_rows(rounding.len()).max(config.search_rows / 2) * 2 / k.clamp(2, 64);
        let (mut rows, mut members, mut counts, mut expansions) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let independent_fraction =
            if has_points { count_independent_rows(data) / data.total_weight } else { 1.0 };
        let rng = &mut create_stream(0, 8);
        for (component, indices) in assigned.iter().enumerate().take(k) {
            let (moments, first) = (data.family.compute_moments(parameters, component), rows.len());
            let selected: Vec<(usize, f64)> = sample_evenly(indices.len(), max_rows)
                .map(|position| indices[position] as usize)
                .map(|index| (index, data.get_weight(index)))
                .collect();
            let scores = (!has_points && !selected.is_empty())
                .then(|| data.select_rows(&selected).score_rows(parameters, 0..selected.len()));
            for (row, &(index, count)) in selected.iter().enumerate() {
                let mut point = match &scores {
                    Some(scores) => scores
                        .responsibilities(row)
                        .iter()
                        .map(|value| value.ln().max(MIN_LOG_RESPONSIBILITY))
                        .collect(),
                    None => data.get_point(index),
                };
                // A missing cell is drawn from its component, since filling in the mean would make a false peak.
                for (entry, value) in point.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
                    *value =
                        moments.mean[entry] + moments.deviation(entry) * rng.sample::<f64, _>(StandardNormal);
                }
                rows.push(point);
                counts.push(count * independent_fraction);
                expansions.push(indices.len() as f64 / selected.len() as f64);
            }
            members.push((first..rows.len()).collect());
        }
        Self { cloud: PointCloud::new(&rows, &counts, &rounding), members, counts, expansions }
    }

    /// The rows that a point stands for.
    pub fn get_weight(&self, point: usize) -> f64 {
        self.counts[point] * self.expansions[point]
    }
}
