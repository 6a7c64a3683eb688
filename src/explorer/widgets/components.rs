//! The table of components: weights, means and standard deviations.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Span;

use super::format::format_at_scale;
use super::layout::take_top;
use super::surface::Surface;
use super::table::TextTable;
use crate::em::Part;
use crate::explorer::action::ViewAction;
use crate::explorer::state::controller::RunController;
use crate::explorer::state::list::find_visible_range;
use crate::explorer::state::tasks::groups::GroupSummary;
use crate::family::{FamilyKind, NamedParameter, Scale};
use crate::figure::{ColorRole, gauge};
use crate::mixture::Model;
use crate::numeric::Moments;
use crate::text::{format_count, format_percent};

/// No screen has room for more columns of parameters than this.
const MAX_COLUMN_COUNT: usize = 40;
/// The component's tag and its weight, which every block of the table repeats.
const LEADING_COLUMN_COUNT: usize = 2;

/// The rows that one block of the table takes, with its header and its footnote.
pub fn measure_height(model: &Model) -> usize {
    2 + model.mixture.weights().count()
}

/// Draws the table, continuing in further blocks while there are columns and room. Returns the rows used.
/// `summary` ranks the columns.
pub fn draw(
    controller: &RunController,
    model: &Model,
    summary: Option<&GroupSummary>,
    area: Rect,
    surface: &mut Surface,
) -> usize {
    let (mut remaining, plot_data, mixture) = (area, &controller.dataset.plot_data, &model.mixture);
    let total_column_count = match model.response() {
        Some(_) => model.parameters(0).len(),
        None => plot_data.sample.column_count,
    };
    let page_size = usize::from(area.height).saturating_sub(2);
    let mut order: Vec<usize> = (0..mixture.k()).collect();
    order.sort_by_key(|&component| model.find_cluster(component));
    let cursor = order.iter().position(|&component| Some(component) == controller.display.selected_component);
    let visible = &order[find_visible_range(order.len(), cursor.unwrap_or(0), page_size)];
    let hidden_component_count = mixture.k() - visible.len();
    let mut table = build_table(controller, model, summary, visible, total_column_count, area.width, surface);

    let mut shown_column_count = 0;
    loop {
        let drawn_count = table.draw(take_top(&mut remaining, table.height()), surface);
        shown_column_count += drawn_count.saturating_sub(LEADING_COLUMN_COUNT);
        let is_complete = drawn_count <= LEADING_COLUMN_COUNT || drawn_count == table.column_count();
        if is_complete || usize::from(remaining.height) <= table.height() {
            break;
        }
        table.rows.retain(|row| row.len() > LEADING_COLUMN_COUNT);
        for row in &mut table.rows {
            row.drain(LEADING_COLUMN_COUNT..drawn_count);
            row[1] = Span::raw(" ".repeat(row[1].width()));
        }
    }
    let has_deviations =
        shown_column_count > 0 && model.response().is_none() && controller.dataset.has_dispersion();
    let hidden_counts = [
        (total_column_count.saturating_sub(shown_column_count), "column"),
        (hidden_component_count, "component"),
    ];
    let hidden = hidden_counts
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| format!("+{}", format_count(count, noun)));
    let mut notes: Vec<String> = hidden.collect();
    let legend = match model.family {
        FamilyKind::StudentT => "location±scale",
        _ if notes.is_empty() => "mean±standard deviation",
        _ => "mean±SD",
    };
    notes.splice(0..0, has_deviations.then(|| legend.to_owned()));
    surface.draw_line(
        take_top(&mut remaining, usize::from(!notes.is_empty())),
        0,
        surface.muted(notes.join(", ")),
    );
    usize::from(remaining.y - area.y)
}

fn build_table(
    controller: &RunController,
    model: &Model,
    summary: Option<&GroupSummary>,
    visible: &[usize],
    column_count: usize,
    width: u16,
    surface: &Surface,
) -> TextTable {
    let (dataset, display, fixed) =
        (&controller.dataset, &controller.display, &controller.config.model.fixed);
    let (mixture, family, moments) = (&model.mixture, &model.product, model.list_moments());
    // The plotted columns come first, since not all may fit.
    let mut columns: Vec<usize> =
        display.axes.into_iter().flatten().filter(|&axis| axis < column_count).collect();
    columns.dedup();
    let is_plotted = |column: &usize| display.axes.is_some_and(|axes| axes.contains(column));
    let get_association = |column: usize| {
        // A regression has more coefficients than entries.
        summary
            .filter(|_| column < family.count_entries())
            .and_then(|summary| summary.associations.get(&model.get_entry_name(column)))
            .map_or(0.0, |&value| value)
    };
    let others = (0..column_count).filter(|column| !is_plotted(column));
    let mut others: Vec<(f64, usize)> = others.map(|column| (get_association(column), column)).collect();
    others.sort_by(|left, right| right.0.total_cmp(&left.0));
    columns.extend(others.into_iter().map(|(_, column)| column).take(MAX_COLUMN_COUNT));

    // A regression shows its coefficients in place of means.
    let (parameters, is_regression) = (model.get_parameters(), model.response().is_some());
    if is_regression {
        columns = (0..column_count.min(MAX_COLUMN_COUNT)).collect();
    }

    // Such as the degrees of freedom, or the shape of the only column.
    let list_other_parameters = |index: usize| {
        let is_shown = !is_regression && column_count > 0 && dataset.has_dispersion();
        let mut list = if is_shown { family.list_parameters(&parameters, index) } else { Vec::new() };
        list.retain(|own| !own.is_moment() && own.entry.is_none_or(|entry| entry == 0 && column_count == 1));
        list
    };
    let label_width =
        (0..mixture.k()).filter_map(|index| model.label(index)).map(str::len).max().unwrap_or(0);
    let has_gauges = usize::from(width)
        >= 17 + label_width.min(20) + 13 * (columns.len() + list_other_parameters(0).len()).min(4);
    let gauge_scale = if has_gauges { 8.0 / mixture.weights().fold(0.0, f64::max) } else { 0.0 };
    let format_weight = |weight: f64, color| {
        surface
            .span(format!("{:>4} {}", format_percent(weight), gauge(gauge_scale * weight)).trim_end(), color)
    };
    let underline_if = |span: Span<'static>, is_fixed: bool| if is_fixed { span.underlined() } else { span };
    let get_prefix = |column: usize| if family.get_scale(column) == Scale::Logarithmic { "ln " } else { "" };
    let names = columns.iter().map(|&column| match column {
        _ if !is_regression => format!("{}{}", get_prefix(column), model.get_entry_label(column)),
        0 => "intercept".to_owned(),
        _ if column == family.count_entries() => "SD".to_owned(),
        _ => model.get_entry_label(column - 1),
    });

    let names = names.chain(list_other_parameters(0).into_iter().map(|own| own.name.to_owned()));
    let mut table = TextTable::new(&[0, 1])
        .with_header([String::new(), "weight".into()].into_iter().chain(names), surface);
    for &index in visible {
        let (component, color) = (&moments[index], ColorRole::Series(model.find_cluster(index)));
        let mut row = vec![
            surface.tag(model.component_name(index), color, display.selected_component == Some(index)),
            underline_if(
                format_weight(mixture.components[index].weight, color),
                fixed.holds(Part::Weight, index),
            ),
        ];
        let is_fixed = fixed.holds(Part::Mean, index) || fixed.holds(Part::Covariance, index);
        let own_parameters =
            if is_regression { family.list_parameters(&parameters, index) } else { Vec::new() };
        row.extend(columns.iter().map(|&column| {
            if let Some(parameter) = own_parameters.get(column) {
                let get_span = |entry: usize| dataset.plot_data.projections[entry].axis.span();
                let scale = get_span(family.count_entries() - 1).min(if dataset.has_dispersion() {
                    f64::MAX
                } else {
                    5.0
                }) / parameter.entry.map_or(1.0, get_span);
                return underline_if(surface.plain(format_at_scale(parameter.value, scale / 30.0)), is_fixed);
            }
            if controller
                .get_displayed_outcome()
                .is_some_and(|outcome| outcome.uninformed_entries.contains(&[index, column]))
            {
                return surface.muted("-");
            }
            let scale = dataset.plot_data.projections[column].axis.span()
                / if column_count == 1 { 120.0 } else { 12.0 };
            let has_dispersion = family.groups[family.locate_entry(column).0].properties.has_dispersion;
            underline_if(surface.plain(format_parameters(component, column, has_dispersion, scale)), is_fixed)
        }));
        let format_other =
            |own: NamedParameter| surface.plain(format_at_scale(own.value, own.value.abs() / 3.0));
        row.extend(list_other_parameters(index).into_iter().map(format_other));
        table.push_clickable(row, ViewAction::SelectComponent(index));
    }
    if let Some(noise) = &mixture.noise {
        table.push(vec![surface.muted("noise"), format_weight(noise.weight, ColorRole::Muted)]);
    }
    table
}

/// `mean±SD`. The precision follows `scale`, so that it does not change while EM runs.
fn format_parameters(component: &Moments, column: usize, has_dispersion: bool, scale: f64) -> String {
    let mean = component.mean[column];
    if !has_dispersion {
        return format_at_scale(mean, scale);
    }
    let deviation = component.deviation(column);
    let scale = scale.min(10.0 * deviation);
    format!("{}±{}", format_at_scale(mean, scale), format_at_scale(deviation, scale))
}
