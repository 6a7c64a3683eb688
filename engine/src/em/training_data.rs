//! The rows that EM works on, prepared once for any number of runs.

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;

use super::candidate_lists::CandidateLists;
use super::distinct::{DistinctRows, sort_by_neighbourhood};
use crate::data::{Dataset, Features, Numbers, UNKNOWN, Units};
use crate::family::{Block, Cost, Profile, RowCost, Rows, Shape, select};
use crate::mixture::{
    Decoding, MixtureDensities, MixtureParameters, ProductFamily, RowError, RowSet, Scores, SpareBuffer,
    UnitPass,
};
use crate::numeric::{SeededRng, WeightedIndex, sample_evenly};

/// A sample has at least this many units. A sequence is cut into as many blocks, unless they would be shorter than the second.
const MIN_BLOCK_COUNT: usize = 32;
const MIN_BLOCK_ROWS: usize = 20;

/// Encoded rows with their weights and labels. An *index* runs from 0 to [`Self::len`], and is not the row of
/// the table: equal rows are merged, and the rest reordered.
#[derive(Clone)]
pub struct TrainingData {
    pub family: Arc<ProductFamily>,
    /// For each group; of the whole table, even in a sample of it.
    pub profiles: Arc<Vec<Profile>>,
    /// One component fitted to the whole table, with no correlations.
    pub overall: Arc<MixtureParameters>,
    /// Whether the rows are documents.
    pub is_text: bool,
    pub total_weight: f64,
    pub(super) total_squared_weight: f64,
    pub(super) rows: RowSet,
    /// The row at each index, when a large table is read out of order rather than copied.
    pub(super) order: Option<Arc<Vec<u32>>>,
    pub(super) weights: Option<Numbers>,
    /// With sampling weights, the weight of one of the sampled rows at each index: Σw² / Σw.
    pub(super) draw_weights: Option<Numbers>,
    pub(super) labels: Option<Arc<Vec<u32>>>,
    /// The number of known classes.
    pub(super) class_count: usize,
    /// In truncated EM, the components that each run of indices needs.
    pub(super) cells: Option<Arc<CandidateLists>>,
    /// The indices of each subject or sequence, which all have one weight. Without them the rows are independent.
    pub(super) units: Option<Arc<Units>>,
    pub(super) spare_buffer: Arc<SpareBuffer>,
    /// For each group.
    pub(super) row_costs: Arc<Vec<RowCost>>,
}

impl TrainingData {
    /// [`Self::new`], except that `overall` is only a first guess.
    pub(super) fn from_dataset(dataset: &Dataset, family: Arc<ProductFamily>) -> Result<Self, RowError> {
        let mut rows = family.encode_rows(&dataset.groups)?;
        let mut weights = dataset.weights.clone();
        let mut labels = dataset.labels.as_ref().map(|labels| labels.codes.clone());
        let is_used = |row: usize| dataset.is_fitted(row);
        let mut draw_weights = weights.clone().filter(|_| dataset.has_sampling_weights);
        let mut order = None;
        let (unit, mut units) = (&family.spec.unit, None);
        if !unit.is_row() {
            // An empty row of a sequence is still a step of its chain.
            let mut used_rows: Vec<u32> =
                (0..rows.len() as u32).filter(|&row| unit.is_markov || is_used(row as usize)).collect();
            units =
                Some(Arc::new(Units::group_rows(&mut used_rows, family.spec.get_subjects(&dataset.groups))));
            order = (used_rows.len() < rows.len() || !used_rows.is_sorted()).then(|| Arc::new(used_rows));
        } else if let Some(distinct) = DistinctRows::find(
            &rows,
            is_used,
            weights.as_deref().map(Vec::as_slice),
            labels.as_deref().map(Vec::as_slice),
        ) {
            rows = rows.select(&distinct.rows);
            draw_weights = draw_weights.map(|_| Arc::new(distinct.list_draw_weights()));
            labels = labels.map(|labels| select(&labels, &distinct.rows));
            weights =
                distinct.weights.iter().any(|&weight| weight != 1.0).then(|| Arc::new(distinct.weights));
        } else if rows.has_missing_cells() || !(0..rows.len()).all(is_used) {
            let mut used_rows: Vec<u32> =
                (0..rows.len() as u32).filter(|&row| is_used(row as usize)).collect();
            rows.group_by_pattern(&mut used_rows);
            order = Some(Arc::new(used_rows));
        }
        let groups = || family.groups.iter().map(|group| &group.family);
        let profiles: Vec<Profile> = groups()
            .zip(&rows.0)
            .map(|(group, rows)| group.profile_rows(rows, weights.as_deref().map(Vec::as_slice)))
            .collect();
        let overall = MixtureParameters::new(
            vec![1.0],
            groups().zip(&profiles).map(|(group, profile)| group.create_parameters(profile)).collect(),
        );
        if let Some(order) = &order {
            weights = weights.map(|weights| select(&weights, order));
            draw_weights = draw_weights.map(|weights| select(&weights, order));
            labels = labels.map(|labels| select(&labels, order));
        }
        let data = Self {
            profiles: Arc::new(profiles),
            overall: Arc::new(overall),
            is_text: matches!(dataset.groups[0], Features::Documents(_)),
            total_weight: 0.0,
            total_squared_weight: 0.0,
            class_count: dataset.labels.as_ref().map_or(0, |labels| labels.levels.len()),
            row_costs: Arc::default(),
            cells: None,
            units,
            spare_buffer: Arc::default(),
            family,
            rows,
            order,
            weights,
            draw_weights,
            labels,
        };
        Ok(data.with_weight_totals().with_measured_costs())
    }

    /// The number of indices: distinct rows, where equal ones were merged.
    pub fn len(&self) -> usize {
        self.order.as_ref().map_or(self.rows.len(), |order| order.len())
    }

    pub fn get_weight(&self, index: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[index])
    }

    pub fn list_weights(&self) -> impl Iterator<Item = f64> {
        (0..self.len()).map(|index| self.get_weight(index))
    }

    /// The known class at an index.
    pub fn get_label(&self, index: usize) -> Option<usize> {
        self.labels
            .as_ref()
            .map(|labels| labels[index])
            .filter(|&label| label != UNKNOWN)
            .map(|label| label as usize)
    }

    pub fn has_labels(&self) -> bool {
        self.labels.is_some()
    }

    /// Whether `component` is the first of a class that has labelled rows.
    pub fn is_labelled(&self, component: usize) -> bool {
        self.labels.as_ref().is_some_and(|labels| labels.contains(&(component as u32)))
    }

    /// The row at an index as a mean, with NaN for what is missing.
    pub fn get_point(&self, index: usize) -> Vec<f64> {
        self.family.get_point(&self.rows, self.get_row(index) as usize)
    }

    pub(super) fn get_row(&self, index: usize) -> u32 {
        self.order.as_ref().map_or(index as u32, |order| order[index])
    }

    pub(super) fn get_block(&self, indices: Range<usize>) -> Block<'_> {
        match &self.order {
            Some(order) => Block::Listed(&order[indices]),
            None => Block::Adjacent(indices),
        }
    }

    /// The responsibilities and log-densities at some indices. Labels and any chain play no part.
    pub fn score_rows(&self, parameters: &MixtureParameters, indices: Range<usize>) -> Scores {
        if let Some(scores) = self.score_subjects(parameters, indices.clone()) {
            return scores;
        }
        let rows: Vec<u32> = indices.map(|index| self.get_row(index)).collect();
        Scores::new(&MixtureDensities::new(&self.family, parameters), &self.rows, &rows)
    }

    /// The rows of `dataset`, which are a sample of these, with the profiles of the whole table.
    pub fn with_sample(&self, dataset: &Dataset) -> Result<Self, RowError> {
        let sample = Self::from_dataset(dataset, self.family.clone())?;
        Ok(Self { profiles: self.profiles.clone(), overall: self.overall.clone(), ..sample })
    }

    /// The same rows under a family that encodes them alike.
    pub fn with_family(&self, family: Arc<ProductFamily>) -> Self {
        Self { family, ..self.clone() }
    }

    /// The same rows, with their weights scaled down to a total of at most `max_weight`.
    pub fn limit_weight(&self, max_weight: f64) -> Self {
        let factor = max_weight / self.total_weight;
        if factor < 1.0 {
            let draw_weights = self
                .draw_weights
                .as_ref()
                .map(|weights| Arc::new(weights.iter().map(|weight| factor * weight).collect()));
            Self {
                draw_weights,
                ..self.with_weights(self.list_weights().map(|weight| factor * weight).collect())
            }
        } else {
            self.clone()
        }
    }

    /// The same rows with a known class for each index.
    pub fn with_labels(&self, labels: &[usize], class_count: usize) -> Self {
        Self {
            labels: Some(Arc::new(labels.iter().map(|&label| label as u32).collect())),
            class_count,
            ..self.clone()
        }
    }

    pub fn without_labels(&self) -> Self {
        Self { labels: None, class_count: 0, ..self.clone() }
    }

    /// The same rows with other weights, one for each index.
    pub fn with_weights(&self, weights: Vec<f64>) -> Self {
        Self { weights: Some(Arc::new(weights)), ..self.clone() }.with_weight_totals()
    }

    fn with_weight_totals(self) -> Self {
        let sum_powers = |power: i32| match &self.weights {
            Some(weights) => weights.iter().map(|weight| weight.powi(power)).sum(),
            None => self.len() as f64,
        };
        Self { total_weight: sum_powers(1), total_squared_weight: sum_powers(2), ..self }
    }

    /// With sampling weights, the same rows with the squares of their weights.
    pub fn with_squared_weights(&self) -> Option<Self> {
        let pairs = self.list_weights().zip(self.draw_weights.as_ref()?.iter());
        Some(self.with_weights(pairs.map(|(weight, draw_weight)| weight * draw_weight).collect()))
    }

    /// The rows with the weights of one bootstrap resample. A row that is drawn keeps its sampling weight.
    pub fn resample_rows(&self, rng: &mut SeededRng) -> Self {
        if let Some(units) = &self.units {
            return self.resample_units(units, rng);
        }
        let get_draw_weight = |index: usize| self.draw_weights.as_ref().map_or(1.0, |weights| weights[index]);
        let row_counts = (0..self.len()).map(|index| self.get_weight(index) / get_draw_weight(index));
        let draw_count = row_counts.clone().sum::<f64>().round().max(1.0) as u64;
        let mut weights = vec![0.0; self.len()];
        if row_counts.clone().all(|count| count == 1.0) {
            for index in (0..draw_count).map(|_| rng.random_range(0..self.len())) {
                weights[index] += get_draw_weight(index);
            }
        } else {
            let add_draws = |index: usize, count: f64| weights[index] = count * get_draw_weight(index);
            WeightedIndex::new(row_counts).sample_counts(draw_count, rng, add_draws);
        }
        self.with_weights(weights)
    }

    /// A copy of some indices, each with a new weight.
    pub fn select_rows(&self, selected: &[(usize, f64)]) -> Self {
        let indices: Vec<u32> = selected.iter().map(|&(index, _)| index as u32).collect();
        let rows: Vec<u32> = selected.iter().map(|&(index, _)| self.get_row(index)).collect();
        let labels = self.labels.as_ref().map(|labels| select(labels, &indices));
        // Some rows of a sequence are no sequence, but some rows of a subject still share their component.
        let subjects = self.units.as_ref().filter(|_| !self.family.spec.unit.is_markov);
        let units = subjects.map(|units| {
            Arc::new(Units::from_keys(selected.iter().map(|&(index, _)| units.find_unit(index))))
        });
        Self { rows: self.rows.select(&rows), units, order: None, draw_weights: None, labels, ..self.clone() }
            .with_weights(selected.iter().map(|&(_, weight)| weight).collect())
    }

    /// About `count` indices by stratified sampling in proportion to weight, each with its number of draws.
    fn sample_indices(&self, count: usize, rng: &mut SeededRng) -> Vec<(usize, f64)> {
        let stratum_weight = self.total_weight / count as f64;
        let (mut index, mut running_total) = (0, self.get_weight(0));
        let mut draws: Vec<(usize, f64)> = Vec::new();
        for target in (0..count).map(|stratum| (stratum as f64 + rng.random::<f64>()) * stratum_weight) {
            if self.weights.is_none() {
                index = (target as usize).min(self.len() - 1);
            }
            while self.weights.is_some() && running_total <= target && index + 1 < self.len() {
                index += 1;
                running_total += self.get_weight(index);
            }
            match draws.last_mut() {
                Some(last) if last.0 == index => last.1 += 1.0,
                _ => draws.push((index, 1.0)),
            }
        }
        draws
    }

    /// A sample of about `count` rows, with any labelled rows besides, or all the rows if they are no more.
    pub fn subsample(&self, count: usize, rng: &mut SeededRng) -> Self {
        if self.len() <= count {
            return self.clone();
        }
        if let Some(units) = &self.units {
            return self.subsample_units(units, count, rng).with_measured_costs();
        }
        let mut draws = self.sample_indices(count, rng);
        if self.has_labels() {
            self.add_labelled_rows(&mut draws, count);
        }
        let sample = self.select_rows(&draws);
        let mut order: Vec<u32> = (0..sample.len() as u32).collect();
        sort_by_neighbourhood(&sample.rows, &mut order);
        sample.rows.group_by_pattern(&mut order);
        let ordered: Vec<_> = order.iter().map(|&index| draws[index as usize]).collect();
        drop(sample);
        self.select_rows(&ordered).with_measured_costs()
    }

    /// The number of independent observations in BIC: subjects if they share a component, and otherwise rows.
    pub fn count_observations(&self) -> f64 {
        let subjects = self.units.as_ref().filter(|_| !self.family.spec.unit.is_markov);
        subjects.map_or(self.total_weight, |units| {
            units.list_ranges().map(|range| self.get_weight(range.start)).sum()
        })
    }

    /// A random part for each index, which a subject's rows share.
    pub fn draw_partition(&self, part_count: usize, rng: &mut SeededRng) -> Vec<usize> {
        let mut parts: Vec<usize> = (0..self.len()).map(|_| rng.random_range(0..part_count)).collect();
        for range in self
            .units
            .iter()
            .filter(|_| !self.family.spec.unit.is_markov)
            .flat_map(|units| units.list_ranges())
        {
            let part = parts[range.start];
            parts[range].fill(part);
        }
        parts
    }

    /// `units`, with any long sequence cut into blocks that stand for independent ones.
    fn cut_sequences(&self, units: &Units, row_count: usize) -> Units {
        let max_len = (row_count / MIN_BLOCK_COUNT).max(MIN_BLOCK_ROWS);
        units.cut(if self.family.spec.unit.is_markov { max_len } else { usize::MAX })
    }

    /// Whole subjects, or blocks of sequences, with about `count` rows in all.
    fn subsample_units(&self, units: &Units, count: usize, rng: &mut SeededRng) -> Self {
        let units = self.cut_sequences(units, count);
        let unit_count = (units.len() * count / self.len()).max(MIN_BLOCK_COUNT).min(units.len());
        let sample_unit = |stratum: usize| {
            rng.random_range(stratum * units.len() / unit_count..(stratum + 1) * units.len() / unit_count)
        };
        let drawn: Vec<usize> = (0..unit_count).map(sample_unit).collect();
        let indices = || drawn.iter().flat_map(|&unit| units.get_range(unit).map(move |index| (unit, index)));
        let selected: Vec<(usize, f64)> =
            indices().map(|(_, index)| (index, self.get_weight(index))).collect();
        Self {
            units: Some(Arc::new(Units::from_keys(indices().map(|(unit, _)| unit)))),
            ..self.select_rows(&selected)
        }
    }

    /// How many subjects or blocks a bootstrap draws from, unless the rows are independent.
    pub fn count_resampled_units(&self) -> Option<usize> {
        Some(self.cut_sequences(self.units.as_ref()?, self.len()).len())
    }

    /// The cluster bootstrap of subjects, or the block bootstrap of sequences.
    fn resample_units(&self, units: &Units, rng: &mut SeededRng) -> Self {
        let (units, mut weights) = (self.cut_sequences(units, self.len()), vec![0.0; self.len()]);
        for range in (0..units.len()).map(|_| units.get_range(rng.random_range(0..units.len()))) {
            range.for_each(|index| weights[index] += self.get_weight(index));
        }
        Self { units: Some(Arc::new(units)), ..self.with_weights(weights) }
    }

    /// [`Self::score_rows`] if the rows belong to subjects, whose other rows then count too.
    fn score_subjects(&self, parameters: &MixtureParameters, indices: Range<usize>) -> Option<Scores> {
        let units =
            self.units.as_ref().filter(|_| !self.family.spec.unit.is_markov && !indices.is_empty())?;
        let [first, last] = [indices.start, indices.end - 1].map(|index| units.find_unit(index));
        let whole = || (first..=last).flat_map(|unit| units.get_range(unit).map(move |index| (unit, index)));
        let (order, densities) = (
            Vec::from_iter(whole().map(|(_, index)| self.get_row(index))),
            &MixtureDensities::for_emissions(&self.family, parameters),
        );
        let subjects = &Units::from_keys(whole().map(|(unit, _)| unit));
        let pass = UnitPass {
            densities,
            rows: &self.rows,
            order: Some(&order),
            units: subjects,
            weights: None,
            is_serial: true,
            spare: None,
        };
        let (values, stride) = (pass.compute_posterior(Decoding::Smoothed, true).values, parameters.k() + 1);
        let offset = indices.start - units.get_range(first).start;
        Some(Scores::from_values(
            parameters.k(),
            values[offset * stride..][..indices.len() * stride].to_vec(),
        ))
    }

    /// Adds the first rows of each class to a sample, so that no class is lost and a few labels are all kept.
    fn add_labelled_rows(&self, draws: &mut Vec<(usize, f64)>, count: usize) {
        let (drawn_count, mut class_sizes) = (draws.len(), Vec::new());
        for (index, label) in (0..self.len()).filter_map(|index| Some((index, self.get_label(index)?))) {
            class_sizes.resize(class_sizes.len().max(label + 1), 0);
            class_sizes[label] += 1;
            if class_sizes[label] <= count / 128
                && draws[..drawn_count].binary_search_by_key(&index, |draw| draw.0).is_err()
            {
                draws.push((index, self.get_weight(index).min(1.0)));
            }
        }
    }

    fn with_measured_costs(self) -> Self {
        let measure = |rows: &Rows| {
            let get_pattern = |index: usize| {
                let row = self.get_row(index) as usize;
                rows.columns().iter().map(move |column| column[row].is_nan())
            };
            let probed = sample_evenly(self.len(), 128);
            let change_count = probed
                .clone()
                .filter(|&index| !get_pattern(index).eq(get_pattern(index.saturating_sub(1))))
                .count();
            let missing_count = probed.clone().flat_map(get_pattern).filter(|&is_missing| is_missing).count();
            let probed_count = probed.count().max(1) as f64;
            RowCost {
                cells_per_row: rows.cells_per_row(),
                pattern_change_rate: change_count as f64 / probed_count,
                missing_per_row: missing_count as f64 / probed_count,
            }
        };
        Self { row_costs: Arc::new(self.rows.0.iter().map(measure).collect()), ..self }
    }

    /// How many numbers a row holds, on average.
    pub fn get_cells_per_row(&self) -> f64 {
        self.row_costs.iter().map(|cost| cost.cells_per_row).sum()
    }

    /// The cost of `k` components together, with the normalisation of each row.
    pub fn estimate_cost(&self, k: usize, shape: Shape) -> Cost {
        let k = k as f64;
        // Rows in cells are read out of order, at about the cost of two components.
        let evaluated = self.cells.as_ref().map_or(k, |cells| cells.mean_len + 2.0);
        let costs = self
            .family
            .groups
            .iter()
            .zip(self.row_costs.iter())
            .map(|(group, rows)| group.family.estimate_cost(rows, shape));
        // The cost of the covariates is that of all the components together.
        let gating = self.family.gating.as_ref().map_or(Cost::default(), |gating| gating.estimate_cost(k));
        // Units take the densities twice, and a recursion that is not vectorised over the rows.
        let (evaluated, recursion) = match (&self.units, self.family.spec.unit.is_markov) {
            (None, _) => (evaluated, 0.0),
            (Some(_), is_markov) => (1.5 * evaluated, 2.0 * k + if is_markov { 0.6 * k * k } else { 0.0 }),
        };
        let base = Cost {
            per_row: recursion + 0.5 + 0.6 * evaluated + gating.per_row,
            per_iteration: 1500.0 + gating.per_iteration,
            ..gating
        };
        costs.fold(base, |sum, own| Cost {
            per_row: sum.per_row + evaluated * own.per_row,
            per_iteration: sum.per_iteration + k * own.per_iteration,
            per_chunk: sum.per_chunk + k * own.per_chunk,
        })
    }
}
