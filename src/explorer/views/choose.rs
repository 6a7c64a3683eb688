//! The Choose K view: a criterion against K, with a line for each family and covariance type.

use ratatui::layout::Rect;

use super::view::{Response, View};
use crate::analysis::KTableRow;
use crate::explorer::action::ViewAction;
use crate::explorer::jobs::{AsyncCache, BackgroundWork};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::list::{cycle_choice, move_clamped, move_wrapping};
use crate::explorer::state::model_config::define_covariance_type;
use crate::explorer::state::options::OptionList;
use crate::explorer::state::search::capitalize_label;
use crate::explorer::widgets::history::{format_score, name_score_column};
use crate::explorer::widgets::k_table;
use crate::explorer::widgets::layout::take_bottom;
use crate::explorer::widgets::surface::{Surface, truncate_span};
use crate::figure::{CandidateRanking, Figure, Mark};
use crate::flags::format_error;
use crate::search::{Candidate, Criterion};
use crate::text::{format_count, format_integer};

#[derive(Default)]
pub struct ChooseView {
    /// Overrides the criterion of the options.
    criterion: Option<Criterion>,
    selected_rank: usize,
    /// The table of K for a finished comparison. Any p-values follow when their tests end.
    k_table: AsyncCache<((u64, OptionList), Criterion), Vec<KTableRow>>,
}

impl ChooseView {
    fn rank_candidates<'a>(&self, controller: &'a RunController) -> CandidateRanking<'a> {
        let criteria = list_criteria(controller);
        // Candidates have the smoothed criterion only if it is the one that chooses among them.
        let preferred = [self.criterion, Some(Criterion::Smoothed)];
        let default = controller.dataset.comparison_dataset().analysis.space.criterion;
        let criterion =
            preferred.into_iter().flatten().chain([default]).find(|criterion| criteria.contains(criterion));
        CandidateRanking::new(
            controller.selection.value.iter().flat_map(|progress| &progress.candidates),
            criterion.unwrap_or(Criterion::Bic),
        )
    }
}

/// The criteria that the candidates have values for.
fn list_criteria(controller: &RunController) -> Vec<Criterion> {
    let mut candidates = controller.selection.value.iter().flat_map(|progress| &progress.candidates);
    let has_smoothed = candidates.any(|candidate| candidate.smoothed.is_some());
    Criterion::ALL
        .iter()
        .copied()
        .filter(|&criterion| has_smoothed || criterion != Criterion::Smoothed)
        .collect()
}

/// The rank of the best candidate whose K is `offset` steps from `k`, among those compared. As in the table of K,
/// the winner's family comes first.
fn find_rank_at_offset(candidates: &[&Candidate], k: usize, offset: isize) -> usize {
    let mut ranks = Vec::from_iter(0..candidates.len());
    ranks.sort_by_key(|&rank| {
        (candidates[rank].k, candidates[rank].product.spec != candidates[0].product.spec)
    });
    ranks.dedup_by_key(|rank| candidates[*rank].k);
    ranks[move_clamped(ranks.partition_point(|&rank| candidates[rank].k < k), offset, ranks.len())]
}

/// For example `K=3, BIC +2.41, tied: equal volume, equal shape, equal orientation`.
fn describe_candidate(ranking: &CandidateRanking, rank: usize) -> String {
    let (candidate, criterion) = (ranking.candidates[rank], ranking.criterion);
    let score = if candidate.is_acceptable() {
        let score = format_score(rank, candidate.score(criterion), ranking.candidates[0].score(criterion));
        format!("{} {score}", name_score_column(criterion))
    } else {
        if candidate.sound { "a component is too small" } else { "degenerate" }.to_owned()
    };
    let has_covariance_type = candidate.product.any(|properties| properties.has_covariance_type);
    let parts = [
        Some(format!("K={}", candidate.k)),
        ranking.name_family(candidate),
        Some(score),
        has_covariance_type.then(|| define_covariance_type(candidate.shape)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

impl View for ChooseView {
    fn request_work(&mut self, controller: &RunController) {
        let outcome = controller.selection.final_value().and_then(|progress| progress.outcome.clone());
        let (Some(outcome), Some(key)) = (outcome, controller.selection.key()) else {
            return self.k_table = AsyncCache::default();
        };
        let criterion = self.rank_candidates(controller).criterion;
        self.k_table.request((key.clone(), criterion), &controller.jobs, move |context| {
            let (analysis, candidates) = (&outcome.analysis, &outcome.result.candidates);
            context.post(analysis.tabulate_candidates(candidates, criterion, &[]));
            let tests = analysis.test_each_k(candidates, criterion, &[], &context.watch)?;
            Ok(analysis.tabulate_candidates(candidates, criterion, &tests))
        });
    }

    fn list_work(&mut self) -> Vec<&mut dyn BackgroundWork> {
        vec![&mut self.k_table]
    }

    fn handle_action(&mut self, action: ViewAction, controller: &mut RunController) -> Response {
        if action == ViewAction::Cancel {
            controller.selection.stop();
        }
        let CandidateRanking { criterion, candidates, .. } = self.rank_candidates(controller);
        let rank = move_clamped(self.selected_rank, 0, candidates.len());
        let Some(&current) = candidates.get(rank) else { return Response::Ignored };
        self.selected_rank = match action {
            ViewAction::Move { right: 0, up } => find_rank_at_offset(&candidates, current.k, -up),
            ViewAction::Move { right, .. } => {
                let ranks: Vec<usize> =
                    (0..candidates.len()).filter(|&other| candidates[other].k == current.k).collect();
                ranks[move_wrapping(ranks.partition_point(|&other| other < rank), right, ranks.len())]
            }
            ViewAction::Page(pages) => find_rank_at_offset(&candidates, current.k, 10 * pages),
            ViewAction::SelectItem(k) if k != current.k => find_rank_at_offset(&candidates, k, 0),
            ViewAction::CycleMode => {
                self.criterion = Some(cycle_choice(&list_criteria(controller), criterion));
                0
            }
            ViewAction::Activate | ViewAction::SelectItem(_) => {
                controller.open_candidate(&current.clone());
                return Response::OpenedRun;
            }
            _ => return Response::Ignored,
        };
        Response::Handled
    }

    fn draw(&mut self, controller: &RunController, mut area: Rect, surface: &mut Surface) {
        let ranking = self.rank_candidates(controller);
        let Some(winner) = ranking.candidates.first() else {
            return surface.draw_placeholder(
                area,
                &controller.selection.placeholder_text("fitting the first models..."),
            );
        };
        self.selected_rank = move_clamped(self.selected_rank, 0, ranking.candidates.len());
        let selected = ranking.candidates[self.selected_rank];
        if let Some(rows) = &self.k_table.value {
            k_table::draw(rows, [winner.k, selected.k], ranking.criterion, &mut area, surface);
        }
        let line_area = take_bottom(&mut area, 1);
        let summary =
            surface.span(describe_candidate(&ranking, self.selected_rank), ranking.select_color(selected));
        surface.draw_line(line_area, 0, truncate_span(&summary, usize::from(line_area.width)));
        let mut plot = ranking.build_plot(Some(selected));
        plot.marks.extend(
            (self.selected_rank > 0)
                .then(|| Mark::Label(ranking.locate(winner), "★".into(), ranking.select_color(winner))),
        );
        let marker = if self.selected_rank == 0 { "★" } else { "+" };
        plot.marks.push(Mark::Badge(ranking.locate(selected), marker.into(), ranking.select_color(selected)));
        surface.draw_plot(area, &plot);
    }

    fn build_caption(&self, controller: &RunController) -> String {
        let ranking = self.rank_candidates(controller);
        let models = format_count(ranking.candidates.len(), "model");
        let outcome = controller.selection.final_value().and_then(|progress| progress.outcome.as_ref());
        let (Some(outcome), Some(winner)) = (outcome, ranking.candidates.first()) else {
            return format!("{models} so far. {}", controller.selection.progress().unwrap_or_default());
        };
        if let Some(error) = self.k_table.error() {
            return format_error(error);
        }
        let sample = match outcome.result.tally.sampled_rows.map(format_integer) {
            _ if ranking.has_bounds() => "; ~ rows are bounds".to_owned(),
            Some(rows) if ranking.criterion == Criterion::Smoothed => format!(", on {rows} rows"),
            Some(rows) => format!(", shortlisted on {rows} rows"),
            None => String::new(),
        };
        let degenerate =
            match ranking.candidates.iter().filter(|candidate| !candidate.is_acceptable()).count() {
                0 => String::new(),
                count => format!("; {count} ruled out, not drawn"),
            };
        let noun = ranking
            .name_family(winner)
            .map_or_else(|| "component".to_owned(), |name| format!("{name} component"));
        format!(
            "{} prefers {} among {models}{degenerate}{sample}.",
            capitalize_label(ranking.criterion),
            format_count(winner.k, &noun)
        )
    }

    fn list_k_table_rows(&self) -> Vec<KTableRow> {
        self.k_table.final_value().cloned().unwrap_or_default()
    }

    fn build_figure(&self, controller: &RunController) -> Option<Figure> {
        controller.selection.value.as_ref()?;
        let title = format!("{}: the choice of K", controller.dataset.table().name);
        Some(Figure::new(title, vec![self.rank_candidates(controller).build_starred_plot()]))
    }
}
