//! The data as they are drawn. Preparing them reads every row once; after that no frame's cost depends on them.

use std::collections::BTreeSet;
use std::sync::Arc;

use nalgebra::DMatrix;

use super::discriminant::find_discriminants;
use super::histogram::Histogram;
use super::kaplan_meier::{KaplanMeier, find_time_entry};
use super::predictor::find_strongest_term;
use super::projection::Projection;
use super::sample::RowSample;
use super::trajectories::Trajectories;
use crate::analysis::Fit;
use crate::data::{Dataset, Features, Kind, NumberColumn, Table, UNKNOWN};
use crate::family::{FamilyKind, Scale};
use crate::figure::{Axis, Ticks};
use crate::mixture::{Model, ProductFamily};
use crate::numeric::{CovarianceMatrix, Moments, map_parallel};
use crate::text::format_count;

/// The most rows of a scatter in cells, and about the most arithmetic that scoring them may take for each component.
const MAX_ROWS: usize = 4000;
const MAX_WORK: usize = 600_000;
/// The same in pixels.
const MAX_LARGE_ROWS: usize = 100_000;
const MAX_LARGE_WORK: usize = 10_000_000;

/// What the data are, which decides how a model of them is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Measurements,
    /// Pixels, with the picture's width and height.
    Photograph([usize; 2]),
    /// Rows of zeros and ones that are square pictures with this side.
    Bitmaps(usize),
    Profiles,
    Topics,
}

#[derive(Clone)]
pub struct PlotData {
    /// What a title starts with: by default the table's name.
    pub name: String,
    pub subject: Subject,
    pub dataset: Dataset,
    /// What a photograph's channels are divided by to lie from 0 to 255.
    pub(super) color_scale: f64,
    /// The rows that are drawn in cells.
    pub sample: RowSample,
    /// Those that are drawn in pixels, if there are more.
    pub(super) large_sample: Option<Arc<RowSample>>,
    /// In a regression of subjects, those that are drawn as lines.
    pub(super) trajectories: Option<Arc<Trajectories>>,
    /// The columns with an axis, with any point masses at their values.
    pub(super) axis_columns: Vec<(NumberColumn, Scale)>,
    /// Each column with an axis, which are the first entries of a mean; then any principal components.
    pub projections: Vec<Projection>,
    pub(super) histograms: Vec<Histogram>,
    /// The entry that `--event` censors, and its estimate of survival.
    pub(super) survival: Option<(usize, KaplanMeier)>,
    /// A component for each true class: the one that generated it, or else the class's own moments.
    pub(super) truth: Vec<Moments>,
    /// For a regression, one term and the response. It has no projections.
    regression_axes: Option<[usize; 2]>,
    /// [`Fit::uninformed_entries`], if the figure is of a finished fit.
    pub(super) uninformed_entries: BTreeSet<[usize; 2]>,
    /// The columns from the one that separates the groups most, if the figure is of a finished fit.
    pub(super) ranked_columns: Vec<String>,
}

impl PlotData {
    pub fn new(table: &Table, dataset: &Dataset, family: &ProductFamily) -> Self {
        let columns = list_axis_columns(family, &dataset.groups);
        // A point mass is missing to the density and its histogram, but a scatter draws it at its value.
        let mut whole_groups = dataset.groups.clone();
        family.spec.remove_indicators(&mut whole_groups);
        let whole_columns = list_axis_columns(family, &whole_groups);
        let count = |row: usize| dataset.get_weight(row);
        let work_per_row = columns.len().pow(2).max(1);
        let max_rows = (MAX_WORK / work_per_row).clamp(200, MAX_ROWS);
        let max_large_rows = (MAX_LARGE_WORK / work_per_row).clamp(1000, MAX_LARGE_ROWS);
        let large_sample = (dataset.rows() > max_rows && columns.len() > 1)
            .then(|| Arc::new(RowSample::new(dataset, &whole_columns, max_large_rows)));

        let sample = RowSample::new(dataset, &whole_columns, max_rows);

        let has_trajectories = family.spec.get_predictors().is_some() && !family.spec.unit.is_markov;
        let subjects = family.spec.get_subjects(&dataset.groups).filter(|_| has_trajectories);

        let bins = count_bins(dataset);
        let build_histogram = |(entry, &(column, scale)): (usize, &(&NumberColumn, Scale))| {
            let layout = &family.spec.groups[family.locate_entry(entry).0].layout;
            let get_cell = |row: usize| (scale.to_position(column.values[row]), count(row));
            match scale {
                Scale::Circular { period } => Histogram::from_angles(dataset.rows(), period, get_cell),
                _ if layout.is_incomplete() => {
                    let truncation = layout.observation.truncation.map(|limits| limits.to_range());
                    Histogram::from_incomplete(dataset, (column, scale), truncation, bins)
                }
                _ => Histogram::new(dataset.rows(), bins, get_cell),
            }
        };
        let histograms: Vec<Histogram> = map_parallel(columns.iter().enumerate(), build_histogram);
        let projection =
            |(index, ((column, scale), histogram)): (usize, (&(&NumberColumn, Scale), &Histogram))| {
                let ticks = match scale {
                    Scale::Logarithmic => Ticks::Logarithmic,
                    Scale::Count => Ticks::Whole,
                    _ => Ticks::Round,
                };
                let points = sample.list_points().zip(&sample.rows);
                let masses =
                    points.filter(|&(_, &row)| column.values[row].is_nan()).map(|(point, _)| point[index]);
                Projection::column(
                    index,
                    Axis::from_values(axis_name(column, histogram), masses.chain(histogram.range()))
                        .with_padding(0.05)
                        .with_ticks(ticks),
                )
            };
        let projections: Vec<Projection> =
            columns.iter().zip(&histograms).enumerate().map(projection).collect();
        let mut plot_data = Self {
            name: table.name.clone(),
            subject: subject(table, dataset, family, !columns.is_empty()),
            dataset: dataset.clone(),
            color_scale: table.get_color_scale(),
            sample,
            large_sample,
            trajectories: subjects
                .map(|subjects| Arc::new(Trajectories::new(dataset, &whole_columns, subjects))),
            axis_columns: whole_columns.iter().map(|&(column, scale)| (column.clone(), scale)).collect(),
            projections,
            histograms,
            survival: find_time_entry(family)
                .and_then(|entry| Some((entry, KaplanMeier::from_column(dataset, columns[entry].0)?))),
            truth: Vec::new(),
            regression_axes: None,
            uninformed_entries: BTreeSet::new(),
            ranked_columns: Vec::new(),
        };
        match family.spec.get_predictors() {
            Some(predictors) => {
                let term = find_strongest_term(&plot_data.sample, predictors.list_terms().len());
                // A curve is drawn along its column, and not along a power of it.
                let term =
                    predictors.list_powers().get(term).copied().flatten().map_or(term, |(first, _)| first);
                plot_data.regression_axes = Some([term, columns.len() - 1]);
            }
            None => plot_data.add_plane(Projection::find_principal(&plot_data.sample)),
        }
        // A class's moments give its curve only if it is normal and wholly observed.
        let is_normal = |entry: usize| {
            let group = &family.spec.groups[family.locate_entry(entry).0];
            matches!(group.family, FamilyKind::Gaussian | FamilyKind::Lognormal)
                && !group.layout.is_incomplete()
        };
        if !columns.is_empty() && (0..columns.len()).all(is_normal) {
            plot_data.truth = plot_data.true_components(table, family);
        }
        plot_data
    }

    pub(super) fn sample_rows(&self, rows: Vec<usize>) -> RowSample {
        let columns = Vec::from_iter(self.axis_columns.iter().map(|(column, scale)| (column, *scale)));
        RowSample::from_rows(&self.dataset, &columns, rows)
    }

    /// Takes from `fit` what its model does not hold: which columns matter, and which parameters no rows inform.
    pub(super) fn add_diagnostics(&mut self, fit: &Fit) {
        let columns = fit.description.iter().flat_map(|description| description.rank_columns());
        self.ranked_columns = columns.map(|column| column.name.clone()).collect();
        self.uninformed_entries.clone_from(&fit.uninformed_entries);
    }

    /// The free entries of `model`, from the column that separates the groups most.
    pub(super) fn rank_entries(&self, model: &Model) -> Vec<usize> {
        let mut entries = model.rank_entries();
        entries.sort_by_cached_key(|&entry| {
            let column = get_entry_column(&model.product, entry);
            self.ranked_columns.iter().position(|name| *name == column).unwrap_or(usize::MAX)
        });
        entries
    }

    /// Makes the discriminants of `model` the plane, if it has any.
    pub(super) fn add_discriminants(&mut self, model: &Model) {
        if self.regression_axes.is_none() {
            self.add_plane(find_discriminants(&self.sample, model));
        }
    }

    fn add_plane(&mut self, plane: Option<[Projection; 2]>) {
        for projection in plane.into_iter().flatten() {
            let values: Vec<f64> = self.sample.list_points().map(|point| projection.of(point)).collect();
            let get_cell = |index: usize| (values[index], self.dataset.get_weight(self.sample.rows[index]));
            self.histograms.push(Histogram::new(values.len(), count_bins(&self.dataset), get_cell));
            self.projections.push(projection);
        }
    }

    /// The entry that is drawn as survival curves by default, in place of its histogram.
    pub fn get_survival_entry(&self) -> Option<usize> {
        self.survival.as_ref().map(|(entry, _)| *entry)
    }

    /// Makes the histogram the default plot of censored times too.
    pub fn disable_survival(&mut self) {
        self.survival = None;
    }

    pub(super) fn format_title(&self, model: &Model) -> String {
        match model.clusters() {
            Some(clusters) => {
                format!("{}: {} ({})", self.name, format_count(clusters.len(), "group"), model.format_title())
            }
            None => format!("{}: {}", self.name, model.format_title()),
        }
    }

    /// The pair of directions that shows the most: the last two, which are projections if there are any.
    pub fn plane(&self) -> Option<[usize; 2]> {
        let last = self.projections.len().checked_sub(1)?;
        self.regression_axes.or(Some([last.saturating_sub(1), last]))
    }

    pub fn usual_axes(&self) -> Option<[usize; 2]> {
        self.plane().filter(|_| self.subject == Subject::Measurements)
    }

    fn true_components(&self, table: &Table, family: &ProductFamily) -> Vec<Moments> {
        let Some(truth) = &self.dataset.truth else { return Vec::new() };
        let width = self.sample.column_count;
        if truth.levels.len() > 50 || width > 64 {
            return Vec::new();
        }
        let at = |mean: &[f64], weight| Moments {
            weight,
            mean: mean.to_vec(),
            covariance: CovarianceMatrix::Full(DMatrix::zeros(width, width)),
        };
        let mut classes = vec![at(&vec![0.0; width], 0.0); truth.levels.len()];
        for (&row, point) in self.sample.rows.iter().zip(self.sample.list_points()) {
            if truth.codes[row] != UNKNOWN && point.iter().all(|value| value.is_finite()) {
                classes[truth.codes[row] as usize].merge(&at(point, (self.sample.rows.len() as f64).recip()));
            }
        }
        let as_generated = family.all(|properties| properties.scale == Scale::Linear)
            && !family.has_logarithms()
            && self
                .projections
                .iter()
                .zip(table.columns())
                .all(|(projection, column)| projection.axis.name == column.name);
        let groups = table.sample.filter(|_| as_generated).map_or(&[][..], |sample| sample.groups());
        for (class, label) in classes.iter_mut().zip(&truth.levels) {
            if let Some(group) = groups.iter().find(|group| group.label == label && group.mean.len() == width)
            {
                class.mean = group.mean.to_vec();
                class.covariance =
                    CovarianceMatrix::Full(DMatrix::from_vec(width, width, group.covariance().concat()));
            }
        }
        classes
    }
}

/// The name of an entry's column. The levels of a category share one, and in text each word is its own.
pub(super) fn get_entry_column(family: &ProductFamily, entry: usize) -> String {
    let (group, entry) = family.locate_entry(entry);
    let schema = &family.spec.groups[group].layout.schema;
    schema.get_level(entry).map_or_else(|| schema.get_entry_name(entry), |(column, _)| column.to_owned())
}

/// The columns of `groups` that have an axis.
fn list_axis_columns<'a>(family: &ProductFamily, groups: &'a [Features]) -> Vec<(&'a NumberColumn, Scale)> {
    let scales = (0..family.count_entries()).map(|entry| family.get_scale(entry));
    let columns = groups.iter().flat_map(Features::number_columns);
    columns.zip(scales.take_while(|&scale| scale != Scale::Probability)).collect()
}

fn count_bins(dataset: &Dataset) -> usize {
    (2 * dataset.rows().isqrt()).clamp(30, 96)
}

fn axis_name(column: &NumberColumn, histogram: &Histogram) -> String {
    match histogram.beyond {
        0 => column.name.clone(),
        rows => format!("{} ({} far off the plot)", column.name, format_count(rows, "row")),
    }
}

fn subject(table: &Table, dataset: &Dataset, family: &ProductFamily, has_scale: bool) -> Subject {
    match (&dataset.groups[0], table.picture) {
        (Features::Documents(_), _) => Subject::Topics,
        (_, Some((width, height))) => Subject::Photograph([width, height]),
        _ if has_scale => Subject::Measurements,
        // A few columns that happen to be a square number are not a picture.
        (Features::Numbers(columns), _)
            if family.spec.groups[0].family.get_column_kind() == Kind::Binary && columns.len() >= 36 =>
        {
            let side = columns.len().isqrt();
            if side * side == columns.len() { Subject::Bitmaps(side) } else { Subject::Profiles }
        }
        _ => Subject::Profiles,
    }
}
