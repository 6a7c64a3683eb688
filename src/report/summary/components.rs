//! The table of components in the data's units, and where one gives way to the next.

use super::numbers::{amount, format_weight};
use super::page::{Grid, Page};
use crate::analysis::Fit;
use crate::family::{FamilyKind, Scale};
use crate::mixture::Model;
use crate::numeric::Moments;
use crate::text::{Precision, format_integer};

/// The most entries of a mean that the report shows.
const MAX_ENTRIES: usize = 24;
const MAX_VERBOSE_ENTRIES: usize = 500;
const TOP_WORDS: usize = 12;

pub fn write(page: &mut Page, fit: &Fit, is_verbose: bool) {
    let model = &fit.model;
    if model.get_vocabulary().is_some() {
        return topics(page, fit);
    }
    let (entries, components) = (
        Vec::from_iter(model.rank_entries().into_iter().take(if is_verbose {
            MAX_VERBOSE_ENTRIES
        } else {
            MAX_ENTRIES
        })),
        model.list_moments(),
    );
    let (plus_minus, times) = (page.symbol("±", "+/-"), page.symbol("×/", "*/"));
    let mut headings: Vec<&str> = Vec::new();
    for (group, spec) in model.product.groups.iter().zip(&model.product.spec.groups) {
        let log_count = spec.layout.log_columns.len();
        let has_other_columns = log_count == 0 || log_count < spec.layout.schema.columns().len();
        headings.extend(has_other_columns.then_some(group.properties.heading));
        headings.extend((log_count > 0).then_some(match spec.family {
            FamilyKind::StudentT => "median ×/ geometric scale",
            _ => "median ×/ geometric standard deviation",
        }));
    }
    headings.dedup();
    page.heading(&format!(
        "Components: {}",
        headings.join("; ").replace('±', plus_minus).replace("×/", times)
    ));

    let mut columns: Vec<(String, Vec<String>)> = vec![
        (
            "weight".to_owned(),
            model.mixture.weights().map(|weight| format_weight(weight, model.mixture.k())).collect(),
        ),
        ("rows".to_owned(), fit.sizes.iter().map(|&rows| amount(rows)).collect()),
    ];
    if model.clusters().is_some() {
        columns.insert(
            0,
            ("in files".to_owned(), (1..=model.mixture.k()).map(|number| format!("p{number}")).collect()),
        );
    }
    for &entry in &entries {
        let mark = if model.product.get_scale(entry) == Scale::Logarithmic { times } else { plus_minus };
        let mut cells = format_cells(model, &components, entry, mark);
        fit.uninformed_entries
            .iter()
            .filter(|pair| pair[1] == entry)
            .for_each(|pair| cells[pair[0]] = ".".to_owned());
        columns.push((model.get_entry_label(entry), cells));
    }
    columns.extend(list_own_parameters(fit, &entries));
    if model.product.get_covariance_dimension() == 2
        && !components[0].covariance.is_diagonal()
        && components[0].covariance.get(0, 1) != 0.0
    {
        let format_correlation = |own: &Moments| {
            Precision::PROBABILITY
                .coarser()
                .format(own.covariance.get(0, 1) / (own.deviation(0) * own.deviation(1)))
        };
        columns.push(("correlation".to_owned(), components.iter().map(format_correlation).collect()));
    }
    let mut grid = Grid::new([""].into_iter().chain(columns.iter().map(|(name, _)| name.as_str())));
    let mut order = Vec::from_iter(0..fit.sizes.len());
    order.sort_by_key(|&index| model.find_cluster(index));
    for index in order {
        let cells = columns.iter().map(|(_, cells)| cells.get(index).cloned().unwrap_or_default());
        grid.push([model.component_name(index)].into_iter().chain(cells));
    }
    page.grid(&grid.turned_to_fit());
    if model.product.spec.find_point_mass_group().is_some() {
        page.paragraph(
            "A line such as \"x = 0\" is the probability of that value; the mean of x is of the rest.",
        );
    }
    let all = model.list_free_entries().len();
    if entries.len() < all {
        let all = format_integer(all);
        page.paragraph(&format!(
            "These {} of {all} differ most between components; --parameters writes them all.",
            entries.len()
        ));
    }
}

fn topics(page: &mut Page, fit: &Fit) {
    page.heading("Topics: weight, documents and most distinctive words");
    let model = &fit.model;
    let label = |index: usize| {
        format!(
            "{}  {}",
            model.component_name(index),
            format_weight(model.components()[index].weight, model.mixture.k())
        )
    };
    let width = (0..model.mixture.k()).map(|index| label(index).chars().count()).max().unwrap_or(0);
    for index in 0..model.mixture.k() {
        let start = format!(
            "{:>width$}  {:>digits$}  ",
            label(index),
            amount(fit.sizes[index]),
            digits = amount(fit.rows).len()
        );
        page.item(&start, &model.top_words(index, TOP_WORDS).join(", "));
    }
}

/// One entry of every component's mean, with its spread after `mark` where the family has one.
fn format_cells(model: &Model, components: &[Moments], entry: usize, mark: &str) -> Vec<String> {
    let precision = choose_precision(model, components, entry);
    let format_spread =
        |own: &Moments| match (model.summarize_entry(own, entry).1, model.product.get_scale(entry)) {
            (Some(factor), Scale::Logarithmic) => {
                Precision::from_spreads([factor.ln()]).coarser().format(factor)
            }
            (spread, _) => spread.map(|spread| precision.format(spread)).unwrap_or_default(),
        };
    let width = components.iter().map(|own| format_spread(own).len()).max().unwrap_or(0);
    let format_cell = |own: &Moments| match precision.format(model.summarize_entry(own, entry).0) {
        center if width == 0 => center,
        center => format!("{center} {mark} {:>width$}", format_spread(own)),
    };
    components.iter().map(format_cell).collect()
}

/// A column for each parameter that the means and spreads do not already show, such as a shape.
fn list_own_parameters(fit: &Fit, entries: &[usize]) -> Vec<(String, Vec<String>)> {
    let model = &fit.model;
    let parameters = model.get_parameters();
    let lists: Vec<_> =
        (0..parameters.k()).map(|index| model.product.list_parameters(&parameters, index)).collect();
    let shown = lists[0]
        .iter()
        .enumerate()
        .filter(|(_, own)| !own.is_moment() && own.entry.is_none_or(|entry| entries.contains(&entry)));
    let format_column = |(index, own): (usize, &crate::family::NamedParameter)| {
        let name = match own.entry.filter(|_| model.product.count_entries() > 1) {
            Some(entry) => format!("{} {}", own.name, model.get_entry_label(entry)),
            None => own.name.to_owned(),
        };
        let format_cell = |(component, list): (usize, &Vec<crate::family::NamedParameter>)| match own.entry {
            Some(entry) if fit.uninformed_entries.contains(&[component, entry]) => ".".to_owned(),
            _ => Precision::from_spreads([list[index].value]).format(list[index].value),
        };
        (name, lists.iter().enumerate().map(format_cell).collect())
    };
    shown.map(format_column).collect()
}

fn choose_precision(model: &Model, components: &[Moments], entry: usize) -> Precision {
    match model.product.get_scale(entry) {
        Scale::Probability => Precision::PROBABILITY,
        Scale::Logarithmic => {
            Precision::from_spreads(components.iter().map(|own| own.mean[entry].exp() * own.deviation(entry)))
        }
        _ => Precision::from_spreads(components.iter().map(|own| own.deviation(entry))),
    }
}

/// Those within one group are only in the verbose report.
pub fn cut_offs(page: &mut Page, fit: &Fit, is_verbose: bool) {
    let model = &fit.model;
    let mut cut_offs = Vec::from_iter(model.cut_offs().into_iter().enumerate());
    cut_offs.retain(|(_, cut_off)| {
        is_verbose || model.find_cluster(cut_off.below) != model.find_cluster(cut_off.above)
    });
    if cut_offs.is_empty() {
        return;
    }
    page.heading(&format!(
        "{} in {}",
        if cut_offs.len() == 1 { "Cut-off" } else { "Cut-offs" },
        model.columns()[0]
    ));
    let precision = choose_precision(model, &model.list_moments(), 0);
    let (names, noun) = (model.list_cluster_names(), if is_verbose { "component" } else { "group" });
    for (index, cut_off) in cut_offs {
        let interval = match fit.cut_off_intervals.get(index) {
            Some(Some(own)) => {
                format!(" (95% interval {} to {})", precision.format(own.low), precision.format(own.high))
            }
            Some(None) => " (absent from most resamples)".to_owned(),
            None => String::new(),
        };
        let [below, above] = [cut_off.below, cut_off.above].map(|component| {
            if is_verbose {
                model.component_name(component)
            } else {
                names[model.find_cluster(component)].clone()
            }
        });
        let value = cut_off.value;
        page.paragraph(&if model.product.get_scale(0) == Scale::Count {
            format!("From {value} up, {noun} {above} is likelier than {below}{interval}.")
        } else {
            format!("At {}{interval}, {noun} {below} gives way to {above}.", precision.format(value))
        });
    }
}
