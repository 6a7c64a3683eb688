//! The map of the objective, with the run's path and the color scale.

use ratatui::layout::Rect;

use crate::explorer::state::player::Player;
use crate::explorer::state::tasks::plane::Plane;
use crate::explorer::widgets::format::format_gain;
use crate::explorer::widgets::surface::Surface;
use crate::explorer::widgets::table::TextTable;
use crate::figure::{ColorRole, Mark, Plot, Raster, Stroke};
use crate::search::Grid;

/// The maximum, and its distance from the first decile. The objective falls away steeply, so the colors
/// follow the square root of the distance from the maximum.
fn compute_scale(objectives: &Grid<f64>) -> (f64, f64) {
    let mut sorted: Vec<f64> = objectives.known().filter(|objective| objective.is_finite()).collect();
    sorted.sort_by(f64::total_cmp);
    let maximum = sorted.last().copied().unwrap_or(0.0);
    (maximum, sorted.get(sorted.len() / 10).map_or(1.0, |decile| (maximum - decile).max(f64::MIN_POSITIVE)))
}

pub fn build_raster(objectives: &Grid<f64>) -> Mark {
    let ((maximum, range), [width, height]) = (compute_scale(objectives), objectives.size);
    let color_cell = |index: usize| {
        let (_, objective) = objectives.nearest([index % width, index / width])?;
        Some(ColorRole::from_level(1.0 - ((maximum - objective) / range).sqrt()))
    };
    Mark::Raster(Raster { width, pixels: (0..width * height).map(color_cell).collect() })
}

pub fn add_path(plot: &mut Plot, plane: &Plane, player: &Player) {
    let path: Vec<_> =
        player.frames().iter().map(|frame| plane.project(frame.run.get_parameters())).collect();
    plot.add_line(path.iter().copied(), ColorRole::Series(7), Stroke::Solid);
    if let (Some(&first), Some(&last)) = (path.first(), path.last()) {
        plot.add_label(first, "○", ColorRole::Plain);
        plot.add_label(last, "●", ColorRole::Plain);
    }
}

pub fn draw_scale(objectives: &Grid<f64>, area: Rect, surface: &mut Surface) {
    let (maximum, range) = compute_scale(objectives);
    let mut table = TextTable::new(&[0]).with_header(["", "below max"], surface);
    for level in (0..12).rev().map(|step| f64::from(step) / 11.0) {
        let color = ColorRole::from_level(level);
        let swatch = if surface.theme.has_color() { '█' } else { color.marker() }.to_string().repeat(3);
        table.push(vec![
            surface.span(swatch, color),
            surface.plain(format_gain(range * (1.0 - level).powi(2))),
        ]);
    }
    table.draw(area, surface);
    surface.draw_line(area, table.height() + 1, surface.muted(format!("max {maximum:.2}")));
    surface.draw_line(area, table.height() + 2, surface.muted("○ start  ● now"));
}
