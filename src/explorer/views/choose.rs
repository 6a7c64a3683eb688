//! The Choose K view: a criterion against K, with a line for each family and covariance type.

use ratatui::layout::Rect;

use super::view::{Response, View};
use crate::analysis::KTableRow;
use crate::explorer::action::ViewAction;
use crate::explorer::jobs::{AsyncCache, BackgroundWork};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::list::{cycle_choice, find_visible_range, move_clamped};
use crate::explorer::state::model_config::define_covariance_type;
use crate::explorer::state::options::OptionList;
use crate::explorer::state::search::capitalize_label;
use crate::explorer::widgets::history::{format_score, name_score_column};
use crate::explorer::widgets::k_table;
use crate::explorer::widgets::layout::{split_side_panel, take_bottom};
use crate::explorer::widgets::surface::{Surface, truncate_span};
use crate::explorer::widgets::table::TextTable;
use crate::figure::{CandidateRanking, ColorRole, Figure, Mark};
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
            ViewAction::Move { right: 0, up } => move_clamped(rank, -up, candidates.len()),
            ViewAction::Move { right, .. } => candidates
                .iter()
                .position(|other| other.k == current.k.saturating_add_signed(right))
                .unwrap_or(rank),
            ViewAction::Page(pages) => move_clamped(rank, 10 * pages, candidates.len()),
            ViewAction::SelectItem(clicked) if clicked != rank => clicked,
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
        if selected.product.any(|properties| properties.has_covariance_type) && area.height >= 12 {
            let definition =
                surface.span(define_covariance_type(selected.shape), ranking.select_color(selected));
            let line = ratatui::text::Line::from(truncate_span(&definition, usize::from(area.width)))
                .right_aligned();
            surface.draw_line(take_bottom(&mut area, 1), 0, line);
        }
        let [main, side] = split_side_panel(area, 0.35, surface);
        let mut plot = ranking.build_plot(self.selected_rank + 1);
        plot.marks.extend(
            (self.selected_rank > 0)
                .then(|| Mark::Label(ranking.locate(winner), "★".into(), ranking.select_color(winner))),
        );
        let marker = if self.selected_rank == 0 { "★" } else { "+" };
        plot.marks.push(Mark::Badge(ranking.locate(selected), marker.into(), ranking.select_color(selected)));
        surface.draw_plot(main, &plot);

        let score_name = name_score_column(ranking.criterion);
        let mut table =
            TextTable::new(&[0, 1]).with_header(["  K", "", score_name, "log L", "parameters"], surface);
        // The smoothed criterion lists one model of each other family, so the caption can name the winner's family.
        let is_best_per_k = ranking.candidates.iter().any(|candidate| candidate.is_lower_bound);
        let name_row = |candidate: &Candidate| match ranking.name_family(candidate) {
            _ if !is_best_per_k => ranking.name_line(candidate),
            family if family != ranking.name_family(winner) => family.unwrap_or_default(),
            _ if candidate.product.any(|properties| properties.has_covariance_type) => {
                candidate.shape.name().to_owned()
            }
            family => family.unwrap_or_default(),
        };
        for rank in find_visible_range(
            ranking.candidates.len(),
            self.selected_rank,
            usize::from(side.height).saturating_sub(1),
        ) {
            let (candidate, criterion) = (ranking.candidates[rank], ranking.criterion);
            let color = ranking.select_color(candidate);
            let score = format_score(rank, candidate.score(criterion), winner.score(criterion));
            let row = vec![
                surface.tag(candidate.k, color, rank == self.selected_rank),
                surface.span(name_row(candidate), color),
                if candidate.is_acceptable() {
                    surface.plain(score)
                } else {
                    surface.span(if candidate.sound { "tiny" } else { "degenerate" }, ColorRole::Warning)
                },
                surface.muted(format!(
                    "{}{:.2}",
                    if candidate.is_lower_bound { "~" } else { "" },
                    candidate.log_likelihood
                )),
                surface.muted(candidate.parameters.to_string()),
            ];
            table.push_clickable(row, ViewAction::SelectItem(rank));
        }
        table.draw(side, surface);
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
