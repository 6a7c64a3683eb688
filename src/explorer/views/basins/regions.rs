//! The map of basins: flat colors with letters, its legend, and the preview of the start under the cursor.

use ratatui::layout::Rect;

use crate::explorer::action::ViewAction;
use crate::explorer::state::controller::RunController;
use crate::explorer::state::tasks::basins::{BasinSurvey, CellOutcome, MapSpec};
use crate::explorer::state::tasks::plane::Plane;
use crate::explorer::widgets::layout::{draw_rule, take_bottom, take_top};
use crate::explorer::widgets::optimum::{describe_kind, draw_thumbnail, sort_optimum};
use crate::explorer::widgets::surface::Surface;
use crate::explorer::widgets::table::TextTable;
use crate::figure::{Align, ColorRole, Mark, Plot, Raster};
use crate::text::{format_count, format_percent};

/// A basin smaller than this fraction of the map has no room for its letter.
const MIN_LABELED_FRACTION: f64 = 0.01;

pub fn add_regions(plot: &mut Plot, plane: &Plane, survey: &BasinSurvey) {
    let [width, height] = survey.size();
    let color_cell = |index: usize| {
        Some(survey.optima[survey.find_outcome([index % width, index / width])?.optimum].color())
    };
    plot.marks.push(Mark::Regions(Raster { width, pixels: (0..width * height).map(color_cell).collect() }));
    for optimum in survey
        .rank_optima()
        .into_iter()
        .filter(|&optimum| survey.compute_fraction(optimum) >= MIN_LABELED_FRACTION)
    {
        if let Some(cell) = survey.find_interior_cell(optimum) {
            plot.marks.push(Mark::Text(
                plane.locate_cell(cell, survey.size()),
                survey.optima[optimum].name(),
                ColorRole::Plain,
                Align::Center,
            ));
        }
    }
}

/// An entry for every lettered basin, and one for all the rest.
pub fn build_legend(survey: &BasinSurvey) -> Vec<(ColorRole, String)> {
    let (labeled, small): (Vec<usize>, Vec<usize>) = survey
        .rank_optima()
        .into_iter()
        .partition(|&optimum| survey.compute_fraction(optimum) >= MIN_LABELED_FRACTION);
    let describe = |optimum: usize| {
        let (entry, area) = (&survey.optima[optimum], format_percent(survey.compute_fraction(optimum)));
        let kind = if entry.optimum.sound { "" } else { ", degenerate" };
        (entry.color(), format!("{} {:.2} ({area}{kind})", entry.name(), entry.optimum.objective))
    };
    let small_area = format_percent(small.iter().map(|&optimum| survey.compute_fraction(optimum)).sum());
    let rest = (!small.is_empty()).then(|| {
        (ColorRole::Muted, format!("{} ({small_area})", format_count(small.len(), "smaller basin")))
    });
    labeled.into_iter().map(describe).chain(rest).collect()
}

pub fn draw_side_panel(
    controller: &RunController,
    spec: &MapSpec,
    survey: &BasinSurvey,
    outcome: CellOutcome,
    mut area: Rect,
    surface: &mut Surface,
) {
    let (done_count, total_count) = (survey.counts.iter().sum::<usize>(), spec.size[0] * spec.size[1]);
    let progress = if done_count < total_count {
        format!("{done_count} of {total_count} starts")
    } else {
        format!("{total_count} starts")
    };
    surface.draw_line(take_bottom(&mut area, 1), 0, surface.muted(progress));

    let entry = &survey.optima[outcome.optimum];
    let end_title = [surface.muted("end "), surface.tag(entry.name(), entry.color(), false)];
    let kind = describe_kind(entry, surface).into_iter().flat_map(|kind| [surface.plain(" "), kind]);
    let previews = [
        (end_title.into_iter().chain(kind).collect(), sort_optimum(controller, entry), Some(entry.color())),
        (vec![surface.muted("start at +")], spec.create_start(outcome.cell), None),
    ];
    let preview_height = usize::from(area.height * 3 / 10).min(usize::from(area.width / 3));
    for (title, mixture, color) in previews.into_iter().filter(|_| preview_height >= 3) {
        let mut preview_area = take_bottom(&mut area, preview_height);
        draw_rule(take_top(&mut preview_area, 1), title, surface);
        draw_thumbnail(controller, &mixture, color, preview_area, surface);
    }

    let (basin_count, row_count) = (survey.rank_optima().len(), usize::from(area.height).saturating_sub(1));
    let listed = survey
        .list_largest_basins(row_count.saturating_sub(usize::from(basin_count > row_count)), outcome.optimum);
    if listed.len() < basin_count {
        let listed_fraction: f64 = listed.iter().map(|&optimum| survey.compute_fraction(optimum)).sum();
        let rest =
            format!("and {} more: {}", basin_count - listed.len(), format_percent(1.0 - listed_fraction));
        surface.draw_line(area, row_count, surface.muted(rest));
    }
    let mut table = TextTable::new(&[0, 3]).with_header(["", "ends at", "area"], surface);
    for optimum in listed {
        let entry = &survey.optima[optimum];
        let row = vec![
            surface.tag(entry.name(), entry.color(), optimum == outcome.optimum),
            surface.plain(format!("{:.2}", entry.optimum.objective)),
            surface.plain(format_percent(survey.compute_fraction(optimum))),
            describe_kind(entry, surface).unwrap_or_default(),
        ];
        table.push_clickable(row, ViewAction::SelectItem(optimum));
    }
    table.draw(area, surface);
}
