//! The figures that `emscope fit` writes, and the checks that come before the fit.

use std::ops::Range;

use clap::ValueEnum;

use super::history::build_history_figure;
use super::intervals::build_profile_figure;
use super::kaplan_meier::find_time_entry;
use super::pairs::build_pairs_figure;
use super::plot_data::{PlotData, Subject, get_entry_column};
use super::plot_options::PlotOptions;
use super::selection::CandidateRanking;
use crate::analysis::{Analysis, Fit};
use crate::em::{Assignment, Run};
use crate::error::{Result, UsageError};
use crate::family::Scale;
use crate::figure::Figure;
use crate::mixture::ProductFamily;
use crate::text::{format_count, format_unknown_name, quote_text};

const DEFAULT_PAIRS_COLUMNS: usize = 5;
const MAX_PAIRS_COLUMNS: usize = 10;
const DEFAULT_PROFILE_ENTRIES: usize = 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum PlotType {
    Fit,
    Survival,
    Pairs,
    Profiles,
    Selection,
    History,
}

/// The plane that three columns or more are drawn on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum PlaneKind {
    #[default]
    Discriminant,
    Pca,
}

pub struct PlotRequest<'a> {
    /// `None` gives survival curves for censored times, and otherwise the fit.
    pub plot_type: Option<PlotType>,
    /// Names of fitted columns. None leaves the choice to the plot.
    pub columns: &'a [String],
    pub plane: PlaneKind,
}

/// The number of columns that have an axis, which are the first entries of a mean.
fn count_axes(family: &ProductFamily) -> usize {
    (0..family.count_entries()).take_while(|&entry| family.get_scale(entry) != Scale::Probability).count()
}

impl PlotRequest<'_> {
    fn select_plot_type(&self, family: &ProductFamily) -> Result<PlotType> {
        let default = if self.can_draw_survival(family)? { PlotType::Survival } else { PlotType::Fit };
        Ok(self.plot_type.unwrap_or(default))
    }

    /// Whether the fit has censored times, and no other column is requested.
    fn can_draw_survival(&self, family: &ProductFamily) -> Result<bool> {
        let entries = self.find_entries(family)?;
        Ok(find_time_entry(family).is_some_and(|time| entries.iter().all(|range| range.start == time)))
    }

    /// Refuses a plot that the analysis cannot give, so that no fit is wasted on it.
    pub fn validate(&self, analysis: &Analysis) -> Result<()> {
        let family = analysis.solver.family();
        let refuse = |reason: String, remedy: &'static str| {
            Err(UsageError::invalid_request(reason).with_remedy(remedy))
        };
        let (entries, axis_count, named_count) =
            (self.find_entries(family)?, count_axes(family), self.columns.len());
        let without_axis = self.columns.iter().zip(&entries).find(|(_, entries)| entries.start >= axis_count);
        match (self.select_plot_type(family)?, without_axis) {
            (PlotType::Survival, _) if find_time_entry(family).is_none() => refuse(
                "--plot-type survival needs rows that --event marks as censored, and the fit has none"
                    .to_owned(),
                "try --plot-type fit",
            ),
            (PlotType::Survival, _) if !self.can_draw_survival(family)? => refuse(
                "--plot-type survival shows only the column that --event censors".to_owned(),
                "leave out --plot-columns",
            ),
            (PlotType::Selection | PlotType::History, _) if named_count > 0 => {
                refuse("this --plot-type shows no columns".to_owned(), "leave out --plot-columns")
            }
            (PlotType::Selection, _) if *analysis.space.ks.start() >= analysis.space.max_k => refuse(
                "--plot-type selection needs more than one K".to_owned(),
                "give a range, such as -k 1-6",
            ),
            (PlotType::Fit | PlotType::Pairs, Some((name, _))) => refuse(
                format!("column {} has probabilities, and no axis to plot along", quote_text(name)),
                "try --plot-type profiles",
            ),
            (PlotType::Fit, _) if named_count > 2 => refuse(
                format!("the fit is drawn on one or two columns, not {named_count}"),
                "try --plot-type pairs",
            ),
            (PlotType::Pairs, _) if axis_count < 2 => {
                let reason =
                    format!("--plot-type pairs needs two numeric columns, and the fit has {axis_count}");
                refuse(reason, "try --plot-type fit or profiles")
            }
            (PlotType::Pairs, _) if named_count == 1 || named_count > MAX_PAIRS_COLUMNS => {
                let reason =
                    format!("--plot-type pairs takes 2 to {MAX_PAIRS_COLUMNS} columns, not {named_count}");
                refuse(reason, "change --plot-columns")
            }
            _ => Ok(()),
        }
    }

    /// The entries of each requested column. An exact name wins over one in another letter case.
    fn find_entries(&self, family: &ProductFamily) -> Result<Vec<Range<usize>>> {
        if self.columns.is_empty() {
            return Ok(Vec::new());
        }
        let entry_columns: Vec<String> =
            (0..family.count_entries()).map(|entry| get_entry_column(family, entry)).collect();
        let find = |name: &String| {
            let is_similar = |column: &String| column.to_lowercase() == name.to_lowercase();
            let exact = entry_columns.iter().position(|column| column == name);
            let Some(first) = exact.or_else(|| entry_columns.iter().position(is_similar)) else {
                let mut choices = entry_columns.clone();
                choices.dedup();
                let reason =
                    format!("--plot-columns: the fit has no column {}", format_unknown_name(name, &choices));
                return Err(UsageError::invalid_request(reason).into());
            };
            let level_count =
                entry_columns[first..].iter().take_while(|own| **own == entry_columns[first]).count();
            Ok(first..first + level_count)
        };
        self.columns.iter().map(find).collect()
    }

    /// The scene of a fit, and the directions that its plot and its animation are drawn on.
    pub fn prepare_scene(&self, analysis: &Analysis, fit: &Fit) -> Result<(PlotData, Option<[usize; 2]>)> {
        let mut plot_data = PlotData::new(&analysis.table, &analysis.dataset, &fit.model.product);
        if self.plane == PlaneKind::Discriminant && plot_data.subject == Subject::Measurements {
            plot_data.add_discriminants(&fit.model);
        }
        if self.select_plot_type(&fit.model.product)? == PlotType::Fit {
            plot_data.disable_survival();
        }
        let axes = match &self.find_entries(&fit.model.product)?[..] {
            [only] if only.start < plot_data.sample.column_count => Some([only.start; 2]),
            [x, y] if x.start.max(y.start) < plot_data.sample.column_count => Some([x.start, y.start]),
            _ => plot_data.get_survival_entry().map(|entry| [entry; 2]).or(plot_data.usual_axes()),
        };
        Ok((plot_data, axes))
    }

    /// `run` is the one that ended at `fit`.
    pub fn build_figure(&self, analysis: &Analysis, fit: &Fit, run: &Run) -> Result<Figure> {
        let ((mut plot_data, axes), model) = (self.prepare_scene(analysis, fit)?, &fit.model);
        plot_data.add_diagnostics(fit);
        let plot_options = PlotOptions {
            axes,
            hard: fit.algorithm.get_assignment() == Assignment::Hard,
            ..plot_data.create_plot_options(model)
        };
        let named: Vec<usize> = self.find_entries(&model.product)?.into_iter().flatten().collect();
        Ok(match self.select_plot_type(&model.product)? {
            PlotType::Fit | PlotType::Survival => plot_data.figure(&plot_options),
            PlotType::Pairs if named.is_empty() => {
                let has_axis = |entry: &usize| *entry < plot_data.sample.column_count;
                let mut columns: Vec<usize> = plot_data
                    .rank_entries(model)
                    .into_iter()
                    .filter(has_axis)
                    .take(DEFAULT_PAIRS_COLUMNS)
                    .collect();
                columns.sort_unstable();
                build_pairs_figure(&plot_data, &plot_options, &columns)
            }
            PlotType::Pairs => build_pairs_figure(&plot_data, &plot_options, &named),
            PlotType::Profiles => {
                let entries = if named.is_empty() {
                    let mut entries = plot_data.rank_entries(model);
                    entries.truncate(DEFAULT_PROFILE_ENTRIES);
                    entries.sort_unstable();
                    entries
                } else {
                    named
                };
                build_profile_figure(&plot_data, &plot_options, &entries, &fit.uncertainty)
            }
            PlotType::Selection => {
                let ranking = CandidateRanking::new(&fit.candidates, fit.criterion);
                let (criterion, models) =
                    (ranking.name_criterion(), format_count(fit.candidates.len(), "model"));
                let title =
                    format!("{}: {criterion} of {models}; chosen: {}", plot_data.name, model.format_title());
                Figure::new(title, vec![ranking.build_starred_plot()])
            }
            PlotType::History => build_history_figure(plot_data.format_title(model), run),
        })
    }
}
