//! The Race view: every algorithm from the current start.

use ratatui::layout::Rect;
use ratatui::style::Stylize;

use super::view::{Response, View};
use crate::em::{Algorithm, Stop};
use crate::explorer::action::ViewAction;
use crate::explorer::jobs::{AsyncCache, BackgroundWork};
use crate::explorer::state::controller::RunController;
use crate::explorer::state::list::move_clamped;
use crate::explorer::state::run_config::StartOrigin;
use crate::explorer::state::tasks::race::{Race, RaceEntry};
use crate::explorer::widgets::format::format_sample_suffix;
use crate::explorer::widgets::history::{build_curve, build_iteration_axis, locate_iteration};
use crate::explorer::widgets::layout::take_bottom;
use crate::explorer::widgets::surface::{Surface, highlight_if};
use crate::explorer::widgets::table::TextTable;
use crate::figure::{Axis, ColorRole, Figure, Plot, Stroke, Ticks, name_objective};

/// The chart resolves differences in log L down to ten to the minus this.
const MAX_DIGITS: i32 = 4;

#[derive(Default)]
pub struct RaceView {
    /// Keyed by the run's id.
    race: AsyncCache<u64, Race>,
    selected_index: usize,
}

/// The distance from the highest end shrinks geometrically, so its logarithm shows the rate of convergence.
fn build_plot(race: &Race, selected_index: usize) -> Plot {
    let entries = &race.entries;
    let highest = entries.iter().map(|entry| entry.run.log_likelihood()).fold(f64::MIN, f64::max);
    let count_digits =
        |log_likelihood: f64| (-(highest - log_likelihood).max(0.0).log10()).min(f64::from(MAX_DIGITS));
    let low = entries.iter().map(|entry| count_digits(entry.log_likelihoods[0])).fold(0.0, f64::min);
    let ticks = (low.ceil() as i32..=MAX_DIGITS).filter(|digits| digits % 2 == 0);
    let ticks = ticks
        .map(|digits| (f64::from(digits), format!("{:.*}", digits.max(0) as usize, 10f64.powi(-digits))));
    let y = Axis::new("log L below the highest end", low, f64::from(MAX_DIGITS)).with_padding(0.04);
    let x = build_iteration_axis(entries.iter().map(|entry| entry.run.iteration()).max().unwrap_or(0));
    let mut plot = Plot::new(x, y.with_ticks(Ticks::Named(ticks.collect())));
    let drawing_order = (0..entries.len())
        .rev()
        .filter(|&index| index != selected_index)
        .chain((selected_index < entries.len()).then_some(selected_index));
    for index in drawing_order.clone() {
        let curve = build_curve(&entries[index].log_likelihoods)
            .into_iter()
            .map(|[x, value]| [x, count_digits(value)]);
        plot.add_line(curve, ColorRole::Series(index), Stroke::Solid);
    }
    for index in drawing_order {
        let (run, color) = (&entries[index].run, ColorRole::Series(index));
        plot.add_label(
            [locate_iteration(run.iteration()), count_digits(run.log_likelihood())],
            color.marker(),
            color,
        );
    }
    plot
}

/// The algorithm's name, after the mark at the end of its curve.
fn label_entry(index: usize, entry: &RaceEntry) -> String {
    format!("{} {}", ColorRole::Series(index).marker(), entry.algorithm)
}

fn replay_with(algorithm: Algorithm, controller: &mut RunController) {
    // A seed gives k-means another start than the other algorithms, so there the raced start is made explicit.
    let changes_start = [algorithm, controller.config.model.algorithm].contains(&Algorithm::KMeans)
        && controller.config.explicit_start.is_none();
    let start = controller
        .player
        .frames()
        .first()
        .filter(|_| changes_start)
        .map(|frame| frame.run.get_parameters().clone());
    controller.change_config(|config| {
        config.model.algorithm = algorithm;
        start.into_iter().for_each(|mixture| config.set_explicit_start(StartOrigin::Manual, mixture));
    });
    controller.player.set_playing(false);
}

impl View for RaceView {
    fn request_work(&mut self, controller: &RunController) {
        let Some(first) = controller.player.frames().first().cloned() else { return };
        let (dataset, config) = (controller.dataset.clone(), controller.config.model.clone());
        self.race.request(controller.player.run_id, &controller.jobs, move |context| {
            Race::run(&dataset, &config, first.run.get_parameters(), context)
        });
    }

    fn list_work(&mut self) -> Vec<&mut dyn BackgroundWork> {
        vec![&mut self.race]
    }

    fn handle_action(&mut self, action: ViewAction, controller: &mut RunController) -> Response {
        let entries = self.race.value.as_ref().map_or(&[][..], |race| &race.entries);
        match (action, entries.get(self.selected_index)) {
            (ViewAction::Move { up, .. }, _) => {
                self.selected_index = move_clamped(self.selected_index, -up, entries.len())
            }
            (ViewAction::SelectItem(index), _) if index != self.selected_index => self.selected_index = index,
            (ViewAction::Activate | ViewAction::SelectItem(_), Some(entry)) => {
                replay_with(entry.algorithm, controller);
                return Response::OpenedRun;
            }
            _ => return Response::Ignored,
        }
        Response::Handled
    }

    fn draw(&mut self, _: &RunController, mut area: Rect, surface: &mut Surface) {
        let Some(race) = &self.race.value else {
            return surface.draw_placeholder(area, &self.race.placeholder_text("racing..."));
        };
        let mut table = TextTable::new(&[0, 5])
            .with_header(["algorithm", "steps", "passes", "log L", "objective", "which is the"], surface);
        for (index, entry) in race.entries.iter().enumerate() {
            let (run, suffix) =
                (&entry.run, if entry.run.stop() == Some(Stop::Converged) { "" } else { "+" });
            let row = vec![
                highlight_if(
                    surface.span(label_entry(index, entry), ColorRole::Series(index)).bold(),
                    index == self.selected_index,
                ),
                surface.plain(format!("{}{suffix}", run.iteration())),
                surface.plain(run.passes().to_string()),
                surface.plain(format!("{:.2}", run.log_likelihood())),
                surface.plain(format!("{:.2}", run.objective())),
                surface.muted(name_objective(run)),
            ];
            table.push_clickable(row, ViewAction::SelectItem(index));
        }
        table.draw(take_bottom(&mut area, table.height()), surface);
        surface.draw_plot(area, &build_plot(race, self.selected_index));
    }

    fn build_caption(&self, _: &RunController) -> String {
        let sample = format_sample_suffix(self.race.value.as_ref().and_then(|race| race.sample_size));
        format!("Every algorithm from this start{sample}. Its mark is where it ends.")
    }

    fn build_figure(&self, controller: &RunController) -> Option<Figure> {
        let race = self.race.value.as_ref()?;
        let legend = race
            .entries
            .iter()
            .enumerate()
            .map(|(index, entry)| (ColorRole::Series(index), label_entry(index, entry)));
        let plot = Plot { legend: legend.collect(), ..build_plot(race, self.selected_index) };
        Some(controller.build_titled_figure("the algorithms from one start", vec![plot]))
    }
}
