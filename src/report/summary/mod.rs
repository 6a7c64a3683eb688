//! The readable report: whether there are groups, how they differ, the model, and how far to trust it.

mod chain;
mod components;
mod conditional;
mod confusion;
mod evidence;
mod groups;
mod inference;
mod k_table;
mod numbers;
mod overview;
mod page;
mod setup;
mod shape;

pub use self::confusion::format_evaluation;
pub use self::groups::format_estimate;

use ratatui::layout::Size;

use self::overview::Extent;
use self::page::BODY;
pub use self::page::Page;
use crate::analysis::{Analysis, Fit, K};
use crate::family::Scale;
use crate::figure::{Theme, fit_figure};
use crate::text::format_count;

/// The length of the short report, apart from the sections that an option asks for.
const MAX_LINES: usize = 50;
const PLOT_HEIGHTS: [usize; 2] = [11, 16];
/// From the most that the short report shows to the least. It takes the first that fits.
const EXTENTS: [Extent; 3] = [
    Extent { group_count: 8, line_count: 12, levels_per_column: 3 },
    Extent { group_count: 6, line_count: 7, levels_per_column: 2 },
    Extent { group_count: 5, line_count: 4, levels_per_column: 1 },
];
/// These notes explain how the model was chosen, which only the verbose report shows.
const VERBOSE_NOTE_KINDS: [&str; 2] = ["family", "coarse-columns"];

/// The report of a fit, in 80 columns.
pub fn format_report(analysis: &Analysis, fit: &Fit, theme: Theme, is_verbose: bool) -> String {
    let mut page = Page::new(theme);
    setup::write_opening(&mut page, analysis, fit);
    if is_verbose {
        write_verbose_body(&mut page, analysis, fit)
    } else {
        write_short_body(&mut page, analysis, fit)
    }
    page.finish()
}

fn write_short_body(page: &mut Page, analysis: &Analysis, fit: &Fit) {
    let theme_page = page.create_section();
    let create_section = |write: &dyn Fn(&mut Page)| {
        let mut section = theme_page.create_section();
        write(&mut section);
        section
    };
    let model = create_section(&|page| {
        setup::write_model(page, analysis, fit, false);
        page.paragraph("--verbose has the components, the other models and the search.");
    });
    let mut remaining_lines = (MAX_LINES + 1).saturating_sub(page.count_lines() + model.count_lines());
    let mut take_longest = |sections: &mut dyn Iterator<Item = Page>, reserved_lines: usize| {
        let mut chosen = theme_page.create_section();
        while let Some(section) = sections
            .next()
            .filter(|_| chosen.count_lines() == 0 || chosen.count_lines() + reserved_lines > remaining_lines)
        {
            chosen = section;
        }
        remaining_lines = remaining_lines.saturating_sub(chosen.count_lines());
        chosen
    };
    let remarks = list_remarks(analysis, fit, false);
    let create_notes = |count: usize| create_section(&|page| write_notes(page, &remarks, count));
    let mut overviews =
        EXTENTS.into_iter().map(|extent| create_section(&|page| write_overview(page, fit, extent)));
    let overview = take_longest(&mut overviews, create_notes(remarks.len()).count_lines());
    let notes = take_longest(&mut (0..=remarks.len()).rev().map(create_notes), 0);
    page.append(overview);
    let cut_offs = create_section(&|page| components::cut_offs(page, fit, false));
    let has_cut_offs = cut_offs.count_lines() <= remaining_lines || !fit.cut_off_intervals.is_empty();
    let plot_height =
        remaining_lines.saturating_sub(1 + if has_cut_offs { cut_offs.count_lines() } else { 0 });
    if plot_height >= PLOT_HEIGHTS[0] {
        write_plot(page, analysis, fit, plot_height.min(PLOT_HEIGHTS[1]));
    }
    if has_cut_offs {
        page.append(cut_offs);
    }
    page.append(model);
    write_requested_sections(page, analysis, fit, false);
    page.append(notes);
}

fn write_verbose_body(page: &mut Page, analysis: &Analysis, fit: &Fit) {
    write_overview(page, fit, Extent::FULL);
    write_plot(page, analysis, fit, PLOT_HEIGHTS[1]);
    components::cut_offs(page, fit, true);
    if let Some(description) = &fit.description {
        groups::write_description(page, &fit.model, description);
        groups::write_classification(page, &description.classification, analysis.dataset.rows());
        groups::write_stability(page, fit);
    }
    setup::write_model(page, analysis, fit, true);
    write_requested_sections(page, analysis, fit, true);
    write_notes(page, &list_remarks(analysis, fit, true), usize::MAX);
}

fn write_overview(page: &mut Page, fit: &Fit, extent: Extent) {
    if let Some(description) = &fit.description {
        overview::write_sentences(page, &fit.model, description, extent);
        overview::write_columns(page, &fit.model, description, extent);
    }
}

/// The sections that an option asks for. The verbose report has the parameters, the models and the search in any case.
fn write_requested_sections(page: &mut Page, analysis: &Analysis, fit: &Fit, is_verbose: bool) {
    let settings = &analysis.settings;
    let replicate_count = settings.bootstrap.unwrap_or(0);
    let is_named = settings.family.is_some()
        || !settings.family_groups.is_empty()
        || settings.covariance.is_some()
        || settings.start.is_some();
    if fit.model.response().is_some() {
        conditional::write_coefficients(page, fit, replicate_count);
    } else if is_verbose || (is_named && !analysis.leaves_choice()) {
        components::write(page, fit, is_verbose);
    }
    conditional::write_odds_ratios(page, fit);
    chain::write_chain(page, &fit.model);
    inference::intervals(page, fit, replicate_count);
    if is_verbose || settings.selection.truth.is_some() {
        inference::agreement(page, fit, analysis.dataset.truth.as_ref().map_or("", |truth| &truth.name));
    }
    if is_verbose
        || settings.test_k.is_some()
        || settings.k.as_ref().is_some_and(|K(ks)| ks.start() < ks.end())
    {
        evidence::candidates(page, analysis, fit);
    }
    inference::test_of_k(page, fit);
    if is_verbose || settings.starts.is_some() {
        evidence::search(page, fit, settings);
    }
}

/// The remarks on the fit, which can undermine it, and then those on the data.
fn list_remarks(analysis: &Analysis, fit: &Fit, is_verbose: bool) -> Vec<String> {
    let on_fit = fit.notes.iter().skip(analysis.dataset.notes.len());
    let shown = on_fit.filter(|note| is_verbose || !VERBOSE_NOTE_KINDS.contains(&note.kind.as_str()));
    shown.map(|note| note.message.clone()).chain(setup::list_data_remarks(analysis, fit)).collect()
}

fn write_notes(page: &mut Page, remarks: &[String], max_count: usize) {
    if !remarks.is_empty() {
        page.heading("Notes");
    }
    remarks.iter().take(max_count).for_each(|remark| page.item("- ", remark));
    if max_count < remarks.len() {
        page.paragraph(&format!("--verbose has {}.", format_count(remarks.len() - max_count, "more note")));
    }
}

/// Words and profiles are already in the tables, and a photograph needs colour.
fn write_plot(page: &mut Page, analysis: &Analysis, fit: &Fit, height: usize) {
    let has_scale = fit.model.product.get_scale(0) != Scale::Probability;
    if has_scale && (analysis.table.picture.is_none() || page.has_color()) {
        let available_size = Size::new(BODY as u16, height as u16);
        let mut figure = fit_figure(analysis, fit, Some(available_size));
        figure.title.clear();
        page.figure(&figure, available_size);
    }
}
