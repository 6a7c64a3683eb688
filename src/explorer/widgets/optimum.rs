//! Pictures of a mixture other than the displayed one, large and small.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::surface::Surface;
use crate::explorer::state::controller::RunController;
use crate::explorer::state::optima::CatalogEntry;
use crate::figure::{ColorRole, Figure, Mark, Plot, PlotOptions, Subject};
use crate::mixture::{MixtureParameters, Model};
use crate::text::format_percent;

/// The optimum's parameters, sorted by mean so that colors correspond between optima.
pub fn sort_optimum(controller: &RunController, entry: &CatalogEntry) -> MixtureParameters {
    controller.dataset.sort_components(&controller.config.model, &entry.optimum.parameters)
}

/// A word for an optimum that is not an ordinary one.
pub fn describe_kind(entry: &CatalogEntry, surface: &Surface) -> Option<Span<'static>> {
    let kind = if entry.optimum.sound { entry.is_ridge.then_some("ridge") } else { Some("degenerate") };
    kind.map(|kind| surface.span(kind, ColorRole::Warning))
}

pub fn build_figure(controller: &RunController, mixture: &MixtureParameters, area: Option<Rect>) -> Figure {
    let model = controller.create_model(mixture);
    controller.dataset.plot_data.figure(&controller.create_plot_options(&model, area.map(Rect::as_size)))
}

/// Draws a mixture's curves or ellipses, its pictures, or else a word for each component. With `color`,
/// every component has that color.
pub fn draw_thumbnail(
    controller: &RunController,
    mixture: &MixtureParameters,
    color: Option<ColorRole>,
    area: Rect,
    surface: &mut Surface,
) {
    let (model, plot_data) = (controller.create_model(mixture), &controller.dataset.plot_data);
    if let Some(axes) = controller.display.axes.or(plot_data.plane()) {
        let plot = plot_data.build_cartesian_plot(
            &PlotOptions { judge: None, ..plot_data.create_plot_options(&model) },
            axes,
        );
        surface.draw_plot(area, &keep_component_lines(plot, color, axes[0] == axes[1]));
    } else if let Subject::Bitmaps(_) = plot_data.subject {
        let mut figure = build_figure(controller, mixture, Some(area));
        figure.plots = figure.plots.into_iter().map(Plot::into_thumbnail).collect();
        surface.draw_figure(area, &figure);
    } else {
        let describe = |index: usize| {
            surface.span(
                describe_component(&model, plot_data.subject, index),
                color.unwrap_or(ColorRole::Series(index)),
            )
        };
        let lines = (0..mixture.k().min(24)).map(describe).flat_map(|span| [span, Span::raw(" ")]);
        surface.draw_paragraph(area, vec![lines.collect()]);
    }
}

fn describe_component(model: &Model, subject: Subject, index: usize) -> String {
    let component = &model.components()[index];
    match (subject, &component.mean[..]) {
        (Subject::Topics, _) => model.top_words(index, 1).concat(),
        (_, [probability] | [probability, _]) => {
            format!("{}@{probability:.2}", format_percent(component.weight))
        }
        _ => format_percent(component.weight),
    }
}

fn keep_component_lines(mut plot: Plot, color: Option<ColorRole>, is_density: bool) -> Plot {
    plot.marks.retain(|mark| matches!(mark, Mark::Line(_, ColorRole::Series(_), _)));
    let mut max_y = 0.0;
    for mark in &mut plot.marks {
        if let Mark::Line(points, line_color, _) = mark {
            *line_color = color.unwrap_or(*line_color);
            max_y = points.iter().map(|point| point[1]).fold(max_y, f64::max);
        }
    }
    if is_density {
        plot.y.high = max_y.min(plot.y.high).max(f64::MIN_POSITIVE);
    }
    plot.into_thumbnail()
}
