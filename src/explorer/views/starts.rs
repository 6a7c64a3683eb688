//! The Starts view: the objectives of hundreds of starts, beside the optima that they reach.

use ratatui::layout::{Constraint, Layout, Rect};

use super::view::{Response, View};
use crate::explorer::action::ViewAction;
use crate::explorer::jobs::{AsyncCache, BackgroundWork};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::list::{find_visible_range, move_clamped};
use crate::explorer::state::model_config::SearchCacheKey;
use crate::explorer::state::optima::CatalogEntry;
use crate::explorer::state::tasks::starts::StartSurvey;
use crate::explorer::widgets::format::{format_gain, format_sample_suffix};
use crate::explorer::widgets::history::{build_curve, build_iteration_axis, locate_iteration};
use crate::explorer::widgets::layout::{split_side_panel, take_bottom, take_left, take_top};
use crate::explorer::widgets::optimum::{build_figure, describe_kind, draw_thumbnail, sort_optimum};
use crate::explorer::widgets::surface::Surface;
use crate::explorer::widgets::table::TextTable;
use crate::figure::{Axis, ColorRole, Figure, Plot, Stroke, Subject, gauge};
use crate::text::{format_count, format_integer, format_percent};

/// The best optima get a level line and a letter in the chart.
const LABELED_OPTIMUM_COUNT: usize = 10;
/// The rows that the chart's heading and x axis take.
const FRAME_ROW_COUNT: u16 = 4;

#[derive(Default)]
pub struct StartsView {
    survey: AsyncCache<SearchCacheKey, StartSurvey>,
    selected_rank: usize,
    /// The rank of the optimum that is shown beside the selected one.
    compared_rank: Option<usize>,
}

impl StartsView {
    fn draw_optima(
        &self,
        controller: &RunController,
        survey: &StartSurvey,
        mut area: Rect,
        surface: &mut Surface,
    ) {
        let ranking = survey.rank_optima();
        // A row of small pictures needs the whole width, under one line of text.
        let has_pictures = matches!(controller.dataset.plot_data.subject, Subject::Bitmaps(_));
        let item_height =
            if has_pictures { 5 } else { (usize::from(area.height) / ranking.len().clamp(1, 7)).clamp(4, 9) };
        let best_objective = survey.optima[ranking[0]].optimum.objective;
        for rank in
            find_visible_range(ranking.len(), self.selected_rank, usize::from(area.height) / item_height)
        {
            let (entry, fraction) = (&survey.optima[ranking[rank]], survey.compute_fraction(ranking[rank]));
            let mut item_area = take_top(&mut area, item_height);
            surface.add_click_target(item_area, ViewAction::SelectItem(rank));
            let standing = describe_kind(entry, surface).unwrap_or_else(|| match rank {
                0 => surface.span("the best", ColorRole::Good),
                _ => {
                    surface.muted(format!("{} below", format_gain(best_objective - entry.optimum.objective)))
                }
            });
            let lines = [
                vec![
                    surface.tag(entry.name(), entry.color(), rank == self.selected_rank),
                    surface.plain(format!(" {:.2}", entry.optimum.objective)),
                ],
                vec![surface.plain("    "), standing],
                vec![surface.span(
                    format!("    {} {}", format_percent(fraction), gauge(7.0 * fraction)),
                    entry.color(),
                )],
            ];
            if has_pictures {
                surface.draw_line(take_top(&mut item_area, 1), 0, lines.concat());
            } else {
                surface.draw_paragraph(take_left(&mut item_area, 16), lines.map(Into::into).to_vec());
                take_bottom(&mut item_area, 1);
            }
            draw_thumbnail(
                controller,
                &sort_optimum(controller, entry),
                Some(entry.color()),
                item_area,
                surface,
            );
        }
    }

    /// The selected optimum beside the compared one.
    fn draw_pair(&self, controller: &RunController, survey: &StartSurvey, area: Rect, surface: &mut Surface) {
        let halves = Layout::horizontal([Constraint::Fill(1); 2]).spacing(2).areas::<2>(area);
        for (index, mut half) in self.list_compared_optima(survey).into_iter().zip(halves) {
            let entry = &survey.optima[index];
            let summary = format!(
                "  {:.2}  {} of starts  ",
                entry.optimum.objective,
                format_percent(survey.compute_fraction(index))
            );
            let spans = [surface.tag(entry.name(), entry.color(), false), surface.plain(summary)]
                .into_iter()
                .chain(describe_kind(entry, surface));
            surface.draw_line(take_top(&mut half, 1), 0, spans.collect::<Vec<_>>());
            surface
                .draw_figure(half, &build_figure(controller, &sort_optimum(controller, entry), Some(half)));
        }
    }

    fn list_compared_optima(&self, survey: &StartSurvey) -> Vec<usize> {
        let ranking = survey.rank_optima();
        self.compared_rank
            .into_iter()
            .chain([self.selected_rank])
            .filter_map(|rank| ranking.get(rank).copied())
            .collect()
    }
}

/// How each kind of start fared.
fn draw_inits(survey: &StartSurvey, area: &mut Rect, surface: &mut Surface) {
    let records = survey.summarize_inits();
    // A short screen gets two narrow tables side by side.
    let table_count = if area.height < 26 && area.width >= 40 && records.len() > 4 { 2 } else { 1 };
    let row_count = records.len().div_ceil(table_count);
    if usize::from(area.height) < row_count + 10 {
        return;
    }
    let best = &survey.optima[survey.rank_optima()[0]];
    let table_areas = Layout::horizontal(vec![Constraint::Fill(1); table_count])
        .spacing(1)
        .split(take_bottom(area, row_count + 1));
    for (records, &table_area) in records.chunks(row_count.max(1)).zip(table_areas.iter()) {
        let gauge_width = (f64::from(table_area.width) - 33.0).clamp(0.0, 17.0);
        let (verb, iterations) = if gauge_width > 0.0 { ("ends at", "iterations") } else { ("to", "iter") };
        let mut table = TextTable::new(&[0, 1])
            .with_header(["start", &format!("{verb} {}", best.name()), iterations], surface);
        for record in records {
            let fraction = record.best as f64 / record.starts as f64;
            let success = format!("{:>4} {}", format_percent(fraction), gauge(gauge_width * fraction));
            table.push(vec![
                surface.plain(record.init.name()),
                surface.span(success.trim_end(), best.color()),
                surface.plain(record.iterations.to_string()),
            ]);
        }
        table.draw(table_area, surface);
    }
}

/// About `curve_count` of the runs' objectives, colored by their optimum. Those of the selected one are on top.
/// `row_count` lines of text fit in the height of the plot.
fn build_plot(survey: &StartSurvey, selected_rank: usize, curve_count: usize, row_count: usize) -> Plot {
    let ranking = survey.rank_optima();
    let recorded = || survey.starts.iter().filter(|start| !start.history.is_empty());
    let x = build_iteration_axis(recorded().map(|start| start.iteration_count).max().unwrap_or(0));
    // Starts lie far below their ends, and degenerate ends far above, so the labeled optima set the scale.
    let optima = ranking.iter().map(|&index| &survey.optima[index].optimum).enumerate();
    let labeled = optima.filter(|&(rank, optimum)| {
        (optimum.sound && rank < LABELED_OPTIMUM_COUNT) || rank == selected_rank || rank == 0
    });
    let ends = Axis::from_values("", labeled.map(|(_, optimum)| optimum.objective));
    let mut first_steps: Vec<f64> = recorded().filter_map(|start| start.history.get(1).copied()).collect();
    first_steps.sort_by(f64::total_cmp);
    let low = first_steps.get(first_steps.len() / 2).map_or(ends.low, |median| median.min(ends.low));
    let low = low.max(ends.low - (1.5 * ends.span()).max(20.0)).min(ends.high - 1.0);
    let mut plot = Plot::new(x, Axis::new(survey.objective_name, low, ends.high).with_padding(0.06));

    let drawing_order = (0..ranking.len())
        .rev()
        .filter(|&rank| rank != selected_rank)
        .chain((selected_rank < ranking.len()).then_some(selected_rank));
    for rank in drawing_order.clone().filter(|&rank| rank < curve_count || rank == selected_rank) {
        // Common optima get more curves, but not so many that they hide the rare ones.
        let count =
            (0.6 * survey.compute_fraction(ranking[rank]).sqrt() * curve_count as f64).ceil() as usize;
        for start in recorded().filter(|start| start.optimum == ranking[rank]).take(count) {
            plot.add_line(
                build_curve(&start.history),
                survey.optima[start.optimum].color(),
                Stroke::Hairline,
            );
        }
    }
    let mut labels = Vec::new();
    for rank in drawing_order.filter(|&rank| rank < LABELED_OPTIMUM_COUNT || rank == selected_rank) {
        let entry = &survey.optima[ranking[rank]];
        let earliest = recorded()
            .filter(|start| start.optimum == ranking[rank])
            .map(|start| start.iteration_count)
            .min();
        let end = [plot.x.high, entry.optimum.objective];
        plot.add_line([[locate_iteration(earliest.unwrap_or(0)), end[1]], end], entry.color(), Stroke::Solid);
        // A degenerate optimum ranks last whatever its objective, so its letter would be out of order.
        labels.extend((entry.optimum.sound || rank == selected_rank).then_some(entry));
    }
    add_ordered_labels(&mut plot, labels, row_count);
    plot
}

/// Letters the optima at the right edge. A letter moves down where it would cover that of a higher optimum.
fn add_ordered_labels(plot: &mut Plot, mut entries: Vec<&CatalogEntry>, row_count: usize) {
    entries.retain(|entry| (plot.y.low..=plot.y.high).contains(&entry.optimum.objective));
    entries.sort_by(|left, right| right.optimum.objective.total_cmp(&left.optimum.objective));
    let row_height = plot.y.span() / row_count.max(1) as f64;
    let mut y = f64::INFINITY;
    for entry in entries {
        y = entry.optimum.objective.min(y - row_height);
        plot.add_label([plot.x.high, y], entry.name(), entry.color());
    }
}

impl View for StartsView {
    fn request_work(&mut self, controller: &RunController) {
        if !controller.config.is_comparable_with_other_starts() {
            return self.survey = AsyncCache::default();
        }
        let (dataset, config, catalog) =
            (controller.dataset.clone(), controller.config.model.clone(), controller.catalog().clone());
        let key = controller.cache_key();
        if self.survey.request(key, &controller.jobs, move |context| {
            StartSurvey::run(&dataset, &config, &catalog, context)
        }) {
            (self.selected_rank, self.compared_rank) = (0, None);
        }
        if let Some(survey) = &mut self.survey.value {
            controller.catalog().refresh_names(survey.optima.iter_mut().enumerate());
        }
    }

    fn list_work(&mut self) -> Vec<&mut dyn BackgroundWork> {
        vec![&mut self.survey]
    }

    fn handle_action(&mut self, action: ViewAction, controller: &mut RunController) -> Response {
        let Some(survey) = &self.survey.value else { return Response::Ignored };
        let ranking = survey.rank_optima();
        let move_rank = |rank, step| move_clamped(rank, step, ranking.len());
        match action {
            ViewAction::Move { right: 0, up } => self.selected_rank = move_rank(self.selected_rank, -up),
            ViewAction::Move { right, .. } => {
                self.compared_rank = self.compared_rank.map(|rank| move_rank(rank, right))
            }
            ViewAction::Page(pages) => self.selected_rank = move_rank(self.selected_rank, 4 * pages),
            ViewAction::SelectItem(rank) if rank != self.selected_rank => self.selected_rank = rank,
            ViewAction::CycleMode => {
                self.compared_rank = self.compared_rank.xor(Some(0));
                self.selected_rank = move_rank(
                    self.selected_rank,
                    isize::from(self.compared_rank == Some(self.selected_rank)),
                );
            }
            ViewAction::Activate | ViewAction::SelectItem(_) => {
                let mut starts = survey
                    .starts
                    .iter()
                    .filter(|start| Some(&start.optimum) == ranking.get(self.selected_rank));
                // Each activation opens the next of the starts that end there.
                let first = starts.clone().next();
                starts.find(|start| start.start == controller.config.seeded_start);
                let Some(start) = starts.next().or(first) else { return Response::Ignored };
                controller.replay_start(start.start);
                return Response::OpenedRun;
            }
            _ => return Response::Ignored,
        }
        Response::Handled
    }

    fn draw(&mut self, controller: &RunController, mut area: Rect, surface: &mut Surface) {
        if !controller.config.is_comparable_with_other_starts() {
            return surface
                .draw_placeholder(area, "Other starts would hold other values fixed. F frees them.");
        }
        let Some(survey) = self.survey.value.as_ref().filter(|survey| !survey.starts.is_empty()) else {
            return surface
                .draw_placeholder(area, &self.survey.placeholder_text("running the first starts..."));
        };
        if self.compared_rank.is_some() {
            return self.draw_pair(controller, survey, area, surface);
        }
        let [mut main, list_area] = if let Subject::Bitmaps(_) = controller.dataset.plot_data.subject {
            let row_count = usize::from(area.height) * 3 / 5 / 5 * 5;
            let list_area = take_bottom(&mut area, row_count);
            [area, list_area]
        } else {
            split_side_panel(area, 0.44, surface)
        };
        draw_inits(survey, &mut main, surface);
        let row_count = usize::from(main.height.saturating_sub(FRAME_ROW_COUNT));
        surface
            .draw_plot(main, &build_plot(survey, self.selected_rank, main.area() as usize / 50, row_count));
        self.draw_optima(controller, survey, list_area, surface);
    }

    fn build_caption(&self, controller: &RunController) -> String {
        let Some(survey) = &self.survey.value else { return String::new() };
        let ranking = survey.rank_optima();
        let Some(&best) = ranking.first() else { return String::new() };
        if self.compared_rank.is_some() {
            return "Left and right choose the optimum on the left; up and down, the other.".to_owned();
        }
        let noun = controller
            .dataset
            .settings()
            .init
            .map_or_else(|| "start".to_owned(), |init| format!("{init} start"));
        let starts = format!(
            "{}{}",
            format_count(survey.planned_count, &noun),
            format_sample_suffix(survey.sample_size)
        );
        if survey.starts.len() < survey.planned_count {
            let state = if self.survey.is_running() { "Still running:" } else { "Stopped after" };
            let optima = if ranking.len() == 1 { "optimum" } else { "optima" };
            let done_count = format_integer(survey.starts.len());
            return format!("{state} {done_count} of {starts}; {} {optima} so far.", ranking.len());
        }
        if survey.optima[best].is_ridge {
            return format!("{starts} end on a ridge: the parameters are not identifiable.");
        }
        match ranking.len() {
            1 => format!("{starts} reach 1 optimum."),
            count => format!(
                "{starts} reach {count} local optima; {} the best.",
                format_percent(survey.compute_fraction(best))
            ),
        }
    }

    fn build_figure(&self, controller: &RunController) -> Option<Figure> {
        let survey = self.survey.value.as_ref()?;
        let build_plots = |index: usize| {
            build_figure(controller, &sort_optimum(controller, &survey.optima[index]), None).plots
        };
        let plots = match self.compared_rank {
            Some(_) => self.list_compared_optima(survey).into_iter().flat_map(build_plots).collect(),
            None => vec![build_plot(survey, self.selected_rank, 200, 24)],
        };
        Some(controller.build_titled_figure(&format_count(survey.starts.len(), "start"), plots))
    }
}
