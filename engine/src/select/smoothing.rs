//! The smoothed criterion: BIC on a sample whose rows are each blurred by noise.
//!
//! Real columns are tied, curved and derived from each other, and the exact likelihood pays for every thin slice that
//! follows such a shape. The noise hides what is thinner than the distance between neighbouring rows.

use super::families::{Families, FamilySolver};
use crate::em::{Run, TrainingData};
use crate::family::Scale;
use crate::mixture::ProductFamily;
use crate::search::{PointCloud, SearchConfig, count_independent_rows, list_rounding_variances};

/// Each family on the criterion's sample, with its rows blurred.
pub fn smooth_families(families: &Families) -> Vec<FamilySolver> {
    let data = &families.family_solvers[0].solver.data;
    let row_count = SearchConfig::get().count_sample_rows(list_rounding_variances(data).len());
    let independent_count = if data.is_text { f64::INFINITY } else { count_independent_rows(data) };
    let mut blurs: Vec<(Vec<bool>, Vec<f64>)> = Vec::new();
    let smooth = |family_solver: FamilySolver| {
        let family_solver = FamilySolver {
            solver: family_solver.solver.with_data(family_solver.solver.data.limit_weight(independent_count)),
            ..family_solver
        };
        let data = &family_solver.solver.data;
        let logarithms: Vec<bool> = (0..data.family.count_entries())
            .map(|entry| data.family.get_scale(entry) == Scale::Logarithmic)
            .collect();
        if blurs.iter().all(|known| known.0 != logarithms) {
            blurs.push((logarithms.clone(), measure_blur(data)));
        }
        let blur = blurs.iter().find(|known| known.0 == logarithms).map(|known| known.1.clone());
        smooth_solver(&family_solver, blur.unwrap_or_default(), row_count)
    };
    families.sample_rows(row_count).into_iter().map(smooth).collect()
}

/// The rows of `data` as points, with any point masses at their values.
pub fn create_point_cloud(data: &TrainingData) -> PointCloud {
    let point_masses = data.family.list_point_masses();
    let get_point = |index: usize| {
        let mut point = data.get_point(index);
        for (entry, first_level, masses) in &point_masses {
            let mass = masses.iter().zip(&point[*first_level..]).find(|(_, indicator)| **indicator > 0.5);
            point[*entry] =
                mass.map_or(point[*entry], |(&mass, _)| data.family.get_scale(*entry).to_position(mass));
        }
        point
    };
    let rows: Vec<Vec<f64>> = (0..data.len()).map(get_point).collect();
    PointCloud::new(&rows, &data.list_weights().collect::<Vec<_>>(), &list_rounding_variances(data))
}

/// The variance of the noise in each entry. Only measurements are blurred, and a regression's rows are not.
fn measure_blur(data: &TrainingData) -> Vec<f64> {
    let has_measurements =
        data.family.any(|properties| matches!(properties.scale, Scale::Linear | Scale::Logarithmic));
    if !has_measurements || data.family.spec.get_predictors().is_some() {
        return Vec::new();
    }
    let cloud = create_point_cloud(data);
    cloud.scales.iter().map(|scale| cloud.smoothing * scale * scale).collect()
}

/// `family_solver` with at most the weight of `row_count` rows, and with `blur` and the rounding in its kernels.
pub fn smooth_solver(family_solver: &FamilySolver, blur: Vec<f64>, row_count: usize) -> FamilySolver {
    let (config, data) = (SearchConfig::get(), &family_solver.solver.data);
    let (mut spec, rounding) = (data.family.spec.clone(), list_rounding_variances(data));
    for (spec, group) in spec.groups.iter_mut().zip(&data.family.groups) {
        if group.properties.has_covariance_type && !spec.layout.is_incomplete() && !blur.is_empty() {
            spec.layout.smoothing =
                group.entries.clone().map(|entry| blur[entry] + rounding[entry]).collect();
        }
    }
    let family = ProductFamily::new(spec).unwrap_or_else(|_| data.family.clone());
    let solver = family_solver.solver.with_data(data.with_family(family).limit_weight(row_count as f64));
    FamilySolver { solver: config.to_quick_solver(&solver), blur, ..family_solver.clone() }
}

/// What blurring costs log L in the entries whose kernel leaves out some of the noise: half of that variance over the
/// component's, for each row. So a spike scores the same in every family, and a density no more than a probability.
pub fn compute_remaining_penalty(run: &Run, family_solver: &FamilySolver, first: &FamilySolver) -> f64 {
    let (data, mut penalty) = (&run.solver().data, 0.0);
    if data.family.spec.get_predictors().is_some() {
        return 0.0;
    }
    for (component, count) in run.get_counts().iter().enumerate().take(run.k()) {
        let moments = data.family.compute_moments(run.get_parameters(), component);
        for (entry, &mean) in moments.mean.iter().enumerate() {
            let ((group, column), scale) = (data.family.locate_entry(entry), data.family.get_scale(entry));
            let blur = match first.blur[..] {
                // One column has no thin directions, and its noise is the same in the data's units for every family.
                [blur] if scale != first.family.get_scale(entry) && scale == Scale::Logarithmic => {
                    blur * (-2.0 * mean).exp()
                }
                _ => family_solver.blur.get(entry).copied().unwrap_or(0.0),
            };
            // Counts that are all zero have no variance, and are as wide as their rounding.
            let (rounding, min_variance) = match scale {
                Scale::Linear | Scale::Logarithmic => {
                    (data.profiles[group].columns[column].get_rounding_at(mean), 0.0)
                }
                Scale::Count => (0.0, 1.0 / 12.0),
                _ => continue,
            };
            let applied = data.family.spec.groups[group].layout.smoothing.get(column).copied().unwrap_or(0.0);
            let remaining = (blur + rounding - applied).max(0.0);
            penalty += count / 2.0 * remaining / moments.covariance.get(entry, entry).max(min_variance);
        }
    }
    penalty
}
