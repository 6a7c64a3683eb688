//! Whether a component of measurements owes its likelihood to a collapse.
//!
//! Such a likelihood has no maximum: it grows as a component shrinks onto a tied value or onto a few rows that
//! happen to line up. Size alone is no test, since three rows far from the rest are a real group. Nor is a zero
//! width, since ten equal values far from the rest are a real point mass.

use super::floor::VarianceFloor;
use super::profile::Profile;
use super::shape::Shape;
use crate::numeric::Moments;

/// A part of `SearchConfig`, which gives the values and their reasons.
#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct DegeneracyThresholds {
    /// A point mass has at least this many rows...
    pub min_point_mass_rows: f64,
    /// ...and this many times those of any tied value nearby...
    pub point_mass_dominance: f64,
    /// ...or lies this many standard deviations from every ordinary component.
    pub isolation: f64,
    /// A component is small under this many times (columns + 1) rows...
    pub small_rows_per_column: f64,
    /// ...and thin if in some direction it has under this fraction of the other components' variance.
    pub thin_variance_fraction: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Degeneracy {
    /// It has no width in this entry, because many rows really share one value.
    PointMass { entry: usize },
    /// It has no width in some direction, by chance, by rounding or by heaping.
    Collapsed,
    /// It is small and thin. That happens by chance to any `free_rows` rows, so its gain has to be tested.
    Thin { free_rows: f64 },
}

pub struct DegeneracyContext<'a> {
    pub thresholds: &'a DegeneracyThresholds,
    pub profile: &'a Profile,
    pub shape: Shape,
    pub has_prior: bool,
    /// The expected rows of each component, with 0 for one that counts as empty.
    pub counts: &'a [f64],
    pub total_weight: f64,
}

/// The test for components that have a location and a spread.
pub struct CollapseTest<'a> {
    pub context: &'a DegeneracyContext<'a>,
    /// The components as fitted.
    pub fitted: &'a [Moments],
    /// The moments of their rows.
    pub samples: &'a [Moments],
    /// Whether flatness is judged on `samples` rather than on `fitted`.
    pub is_judged_by_sample: bool,
}

impl CollapseTest<'_> {
    pub fn detect_degeneracy(&self) -> Vec<Option<Degeneracy>> {
        let profile = self.context.profile;
        // What the whole table lacks is no component's doing.
        let dependence_count =
            if self.fitted[0].covariance.is_diagonal() { 0 } else { profile.dependences.count };
        let table_flatness = profile.count_flat_columns() + dependence_count;
        let floors: Vec<_> =
            self.fitted.iter().map(|own| VarianceFloor::at_mean(profile, &own.mean)).collect();
        let flatness: Vec<usize> = (floors.iter().zip(self.get_judged()))
            .map(|(floor, own)| floor.count_flat_directions(&own.covariance).saturating_sub(table_flatness))
            .collect();
        let diagnose = |index: usize| match () {
            () if self.context.counts[index] == 0.0 => None,
            () if flatness[index] > 0 => Some(self.classify_flat_component(index, &flatness, &floors[index])),
            () if self.is_on_heap(index) => Some(Degeneracy::Collapsed),
            () => self.detect_thin_component(index),
        };
        (0..self.fitted.len()).map(diagnose).collect()
    }

    fn get_judged(&self) -> &[Moments] {
        if self.is_judged_by_sample { self.samples } else { self.fitted }
    }

    fn is_small(&self, index: usize) -> bool {
        let DegeneracyContext { thresholds, profile, counts, .. } = self.context;
        counts[index] < thresholds.small_rows_per_column * (profile.columns.len() + 1) as f64
    }

    fn classify_flat_component(&self, index: usize, flatness: &[usize], floor: &VarianceFloor) -> Degeneracy {
        let DegeneracyContext { thresholds, profile, counts, .. } = self.context;
        let covariance = &self.get_judged()[index].covariance;
        let flat_columns: Vec<usize> =
            (0..profile.columns.len()).filter(|&j| floor.is_flat(j, covariance.get(j, j))).collect();
        let mut ordinary =
            self.fitted.iter().zip(flatness).filter(|(_, flatness)| **flatness == 0).peekable();
        let is_far_from = |other: &Moments| {
            let distance = |j: usize| (self.fitted[index].mean[j] - other.mean[j]).abs() / other.deviation(j);
            flat_columns.iter().any(|&j| distance(j) > thresholds.isolation)
        };
        let is_isolated = ordinary.peek().is_some() && ordinary.all(|(other, _)| is_far_from(other));
        let is_group = !self.is_small(index) && self.is_separated_without(index, &flat_columns, floor);
        let mass_columns: Vec<usize> = flat_columns
            .iter()
            .copied()
            .filter(|&j| is_group || self.is_dominant(index, j, is_isolated))
            .collect();
        // When whole rows are equal, a mass that is dominant in one column need not be in the others.
        let is_explained =
            flat_columns.len() == profile.columns.len() || mass_columns.len() >= flatness[index];
        match mass_columns.first() {
            Some(&entry) if is_explained && counts[index] >= thresholds.min_point_mass_rows => {
                Degeneracy::PointMass { entry }
            }
            _ => Degeneracy::Collapsed,
        }
    }

    fn is_on_heap(&self, index: usize) -> bool {
        let (component, fraction) =
            (&self.fitted[index], self.context.counts[index] / self.context.total_weight);
        let mut columns = self.context.profile.columns.iter().enumerate();
        columns.any(|(j, column)| column.resolves_heap(component.mean[j], component.deviation(j), fraction))
    }

    /// Whether the other columns alone separate a component from all the rest. Inner slices of one rounded
    /// Gaussian are at most √12 of their standard deviations apart, in a column that follows it.
    fn is_separated_without(&self, index: usize, flat_columns: &[usize], floor: &VarianceFloor) -> bool {
        let own = &self.samples[index];
        let differs_in = |other: &Moments, j: usize| {
            let deviation = own.deviation(j).midpoint(other.deviation(j));
            (own.mean[j] - other.mean[j]).abs() > self.context.thresholds.isolation * deviation
        };
        let is_wide = |&j: &usize| !flat_columns.contains(&j) && !floor.is_flat(j, own.covariance.get(j, j));
        let mut others = self.list_other_components(index).peekable();
        others.peek().is_some()
            && others
                .all(|other| (0..own.mean.len()).filter(is_wide).any(|j| differs_in(&self.samples[other], j)))
    }

    fn list_other_components(&self, index: usize) -> impl Iterator<Item = usize> {
        (0..self.fitted.len()).filter(move |&other| other != index && self.context.counts[other] > 0.0)
    }

    /// An isolated mass need only outweigh the adjacent values, which one value of a rounded column does not.
    fn is_dominant(&self, index: usize, column: usize, is_isolated: bool) -> bool {
        let DegeneracyContext { thresholds, profile, counts, total_weight, .. } = self.context;
        let (profile, value) = (&profile.columns[column], self.fitted[index].mean[column]);
        let step = (12.0 * profile.get_floor_at(value)).sqrt();
        let distances =
            step / 4.0..if is_isolated { 2.5 * step } else { 1.5 * profile.variance.sqrt().max(step) };
        let nearby_ties = profile.ties.iter().filter(|(tied, _)| distances.contains(&(tied - value).abs()));
        let max_fraction = nearby_ties.map(|&(_, fraction)| fraction).fold(0.0, f64::max);
        counts[index] / total_weight >= thresholds.point_mass_dominance * max_fraction
    }

    fn detect_thin_component(&self, index: usize) -> Option<Degeneracy> {
        if !self.is_small(index) {
            return None;
        }
        let (covariance, counts) = (&self.fitted[index].covariance, self.context.counts);
        let other_count: f64 = self.list_other_components(index).map(|other| counts[other]).sum();
        let mut typical = covariance.to_scaled(0.0);
        for other in self.list_other_components(index) {
            typical.add_scaled(counts[other] / other_count, &self.fitted[other].covariance);
        }
        let free_rows = if covariance.is_diagonal() { 1.0 } else { covariance.dimension() as f64 };
        (covariance.is_narrower_than(&typical, self.context.thresholds.thin_variance_fraction))
            .then_some(Degeneracy::Thin { free_rows })
    }
}
