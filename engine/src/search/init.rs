//! The ways to start EM. A start depends only on the rows, the options, K, its kind and its seed.

use std::sync::Arc;

use rand::RngExt;

use super::annealing::anneal_parameters;
use super::config::SearchConfig;
use super::init_subsample::{InitSubsample, Metric, PointSet};
use crate::choice::declare_choice;
use crate::em::{EmSolver, Part, Run, TrainingData};
use crate::error::Result;
use crate::family::Shape;
use crate::mixture::MixtureParameters;
use crate::numeric::{SeededRng, WeightedIndex, create_stream};
use crate::watch::Watch;

declare_choice! {
    /// A way to choose the parameters that EM starts from.
    Init, "initialisation" {
        /// Means at rows that lie far apart.
        KMeansPlusPlus = "kmeans++",
        /// Means at random rows, each as wide as the whole table.
        Random = "random",
        /// Equal slices along the direction of most variance. Seeds other than 0 shift the cuts.
        Quantiles = "quantiles",
        /// The groups of a random partition, which are nearly alike.
        Partition = "partition",
        /// The groups that k-means finds.
        KMeans = "kmeans",
        /// The groups that k-means finds once correlations are removed.
        Whitened = "whitened",
        /// One mean with different widths.
        Concentric = "concentric",
        /// A random partition, sharpened slowly by tempered EM. It is made for text.
        Annealed = "annealed",
    }
}

impl Init {
    /// The kinds that a mix of starts takes in turn. The first is the default for a single run.
    pub(crate) fn list_defaults(data: &TrainingData) -> &'static [Self] {
        use Init::*;
        if data.is_text {
            &[Annealed]
        } else if data.family.any(|properties| properties.has_dispersion) {
            &[KMeansPlusPlus, KMeans, Random, Whitened, Quantiles, Partition, Concentric]
        } else {
            &[KMeansPlusPlus, KMeans, Random, Partition]
        }
    }
}

/// The sample for a start grows with K, so that each group has rows in it.
const MIN_ROWS_PER_COMPONENT: usize = 16;

/// One start. `--init` and `--seed` with `--starts 1` repeat it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Start {
    pub init: Init,
    pub seed: u64,
}

/// Makes the starts of one solver.
#[derive(Clone)]
pub struct Initializer {
    pub solver: EmSolver,
    subsample: Arc<InitSubsample>,
}

impl Initializer {
    pub fn new(solver: &EmSolver) -> Self {
        Self {
            solver: solver.clone(),
            subsample: Arc::new(InitSubsample::new(&solver.data, SearchConfig::get().init_rows)),
        }
    }

    /// Another solver for the same rows, which saves sampling them again.
    pub fn with_solver(&self, solver: EmSolver) -> Self {
        Self { solver, subsample: self.subsample.clone() }
    }

    /// Start number `index` of a series. The first has the series' own seed; no two series share the rest.
    pub fn get_start(&self, init: Option<Init>, seed: u64, index: usize) -> Start {
        let defaults = Init::list_defaults(&self.solver.data);
        // Not `mix_seed`: users type these seeds to repeat a start.
        let seed = if index == 0 { seed } else { seed.wrapping_mul(1_000_000).wrapping_add(index as u64) };
        Start { init: init.unwrap_or(defaults[index % defaults.len()]), seed }
    }

    /// The run from a start, at iteration 0.
    pub fn create_run(&self, k: usize, start: Start, watch: &Watch) -> Result<Run> {
        Run::new(&self.solver, &self.create_parameters(k, start, watch)?, watch)
    }

    pub fn create_parameters(&self, k: usize, start: Start, watch: &Watch) -> Result<MixtureParameters> {
        let row_count = (MIN_ROWS_PER_COMPONENT * k).min(self.solver.data.len());
        if row_count > SearchConfig::get().init_rows {
            let subsample = Arc::new(InitSubsample::new(&self.solver.data, row_count));
            return Self { subsample, ..self.clone() }.create_on_subsample(k, start, watch);
        }
        self.create_on_subsample(k, start, watch)
    }

    fn create_on_subsample(&self, k: usize, start: Start, watch: &Watch) -> Result<MixtureParameters> {
        let (rng, data) = (&mut create_stream(start.seed, 1), &self.subsample.data);
        let metric = match start.init {
            Init::Whitened if self.solver.is_dense() => Metric::Whitened,
            _ if self.solver.options.shape().is_round() => Metric::Raw,
            _ => Metric::Scaled,
        };
        let mut components = match start.init {
            Init::Concentric if data.family.any(|properties| properties.has_dispersion) => {
                self.create_concentric(k, rng)
            }
            Init::Partition | Init::Annealed | Init::Concentric => {
                self.estimate_partition(k, &data.draw_partition(k, rng), watch)?
            }
            init => match (init != Init::Random).then(|| self.subsample.get_points(metric)).flatten() {
                None => self.create_at_rows(&self.sample_distinct_rows(k, rng), 1.0),
                Some(points) if init == Init::Quantiles => self.estimate_partition(
                    k,
                    &self.cut_into_slices(&points, k, (start.seed != 0).then_some(rng)),
                    watch,
                )?,
                // Seeds that lie apart each need cover only their part of the table.
                Some(points) if init == Init::KMeansPlusPlus => self.create_at_rows(
                    &points.choose_seeds(k, rng),
                    (k as f64).powf(-2.0 / data.family.count_entries() as f64),
                ),
                Some(_) => {
                    self.estimate_partition(k, &self.subsample.find_partition(metric, k, rng), watch)?
                }
            },
        };
        self.estimate_labelled_components(&mut components, watch)?;
        let mut parameters = components[0].concatenate(&components[1..]);
        if self.solver.options.fixed.holds(Part::Weight, 0) {
            parameters.weights.fill(1.0);
        }
        let parameters = parameters.normalize_weights(1.0);
        if start.init == Init::Annealed {
            anneal_parameters(&self.solver, &parameters, rng, watch)
        } else {
            Ok(parameters)
        }
    }

    /// The mixture in which each of the solver's rows, of which there are at most `init_rows`, has its part of `partition`.
    pub fn create_from_partition(
        &self,
        k: usize,
        partition: &[usize],
        watch: &Watch,
    ) -> Result<MixtureParameters> {
        let components = self.estimate_partition(k, partition, watch)?;
        Ok(components[0].concatenate(&components[1..]).normalize_weights(1.0))
    }

    /// Distinct indices, each drawn in proportion to its weight.
    fn sample_distinct_rows(&self, count: usize, rng: &mut SeededRng) -> Vec<usize> {
        let mut weights: Vec<f64> = self.subsample.data.list_weights().collect();
        let sample_row = |_| {
            let index = WeightedIndex::new(weights.iter().copied()).sample_index(rng);
            weights[index] = 0.0;
            index
        };
        (0..count).map(sample_row).collect()
    }

    /// The component of all the rows, with its covariance times `factor`.
    fn scale_overall(&self, factor: f64) -> MixtureParameters {
        self.solver.family().scale_dispersion(&self.subsample.data.overall, 0, factor)
    }

    fn create_at_rows(&self, indices: &[usize], dispersion_factor: f64) -> Vec<MixtureParameters> {
        let template = self.scale_overall(dispersion_factor);
        indices
            .iter()
            .map(|&index| {
                self.solver.family().create_at_point(&template, 0, &self.subsample.get_point(index))
            })
            .collect()
    }

    fn create_concentric(&self, k: usize, rng: &mut SeededRng) -> Vec<MixtureParameters> {
        let family = self.solver.family();
        let create_component = |index: usize| {
            // Perturbed, since a covariance type with equal volumes would otherwise make them identical.
            let component = family.perturb_components(&self.subsample.data.overall, 0.1, rng);
            family.scale_dispersion(
                &component,
                0,
                2.0 * 30f64.powf(-(index as f64 + rng.random::<f64>()) / k as f64),
            )
        };
        (0..k).map(create_component).collect()
    }

    fn cut_into_slices(&self, points: &PointSet, k: usize, rng: Option<&mut SeededRng>) -> Vec<usize> {
        let (data, positions) = (&self.subsample.data, points.project_on_principal_axis());
        let mut cuts: Vec<f64> = (1..k).map(|cut| cut as f64).collect();
        if let Some(rng) = rng {
            cuts.iter_mut().for_each(|cut| *cut += rng.random_range(-0.5..0.5));
        }
        let mut order: Vec<usize> = (0..data.len()).collect();
        order.sort_by(|&a, &b| positions[a].total_cmp(&positions[b]));
        let (mut partition, mut weight_below) = (vec![0; data.len()], 0.0);
        for index in order {
            let rank = (weight_below + data.get_weight(index) / 2.0) / data.total_weight * k as f64;
            partition[index] = cuts.partition_point(|&cut| cut < rank);
            weight_below += data.get_weight(index);
        }
        partition
    }

    /// A component for each part of `partition`, which gives each row's part.
    fn estimate_partition(
        &self,
        k: usize,
        partition: &[usize],
        watch: &Watch,
    ) -> Result<Vec<MixtureParameters>> {
        let (data, mut members) = (&self.subsample.data, vec![Vec::new(); k]);
        partition
            .iter()
            .enumerate()
            .for_each(|(index, &part)| members[part].push((index, data.get_weight(index))));
        let anchor = self.scale_overall(((k * k) as f64).recip());
        members
            .iter()
            .map(|members| estimate_regularized(&data.select_rows(members), &anchor, &self.solver, watch))
            .collect()
    }

    /// Starts the component of each known class from that class's rows.
    fn estimate_labelled_components(
        &self,
        components: &mut [MixtureParameters],
        watch: &Watch,
    ) -> Result<()> {
        let (data, mut members) = (&self.solver.data, vec![Vec::new(); components.len()]);
        for index in (0..data.len()).take_while(|_| data.has_labels()) {
            if let Some(members) = data.get_label(index).and_then(|label| members.get_mut(label)) {
                members.extend(
                    (members.len() < SearchConfig::get().search_rows)
                        .then(|| (index, data.get_weight(index))),
                );
            }
        }
        let mean_weight = components.iter().map(|own| own.weights[0]).sum::<f64>() / components.len() as f64;
        for (component, members) in
            components.iter_mut().zip(members).filter(|(_, members)| !members.is_empty())
        {
            *component =
                estimate_regularized(&data.select_rows(&members), &data.overall, &self.solver, watch)?
                    .normalize_weights(mean_weight);
        }
        Ok(())
    }
}

/// The component of some rows and of one more that is like `anchor`, which keeps a few rows from collapsing it.
/// Its weight is their count.
pub fn estimate_regularized(
    rows: &TrainingData,
    anchor: &MixtureParameters,
    solver: &EmSolver,
    watch: &Watch,
) -> Result<MixtureParameters> {
    if rows.len() == 0 {
        return Ok(anchor.clone().normalize_weights(1.0));
    }
    let shape = match solver.options.shape() {
        shape @ Shape::Factor(_) => shape,
        _ if solver.is_dense() => Shape::FULL,
        _ => Shape::DIAGONAL,
    };
    let estimate = rows.estimate_component(anchor, shape, watch)?;
    Ok(rows
        .family
        .create_regularized(&estimate, anchor, (rows.total_weight + 1.0).recip())
        .normalize_weights(rows.total_weight))
}
