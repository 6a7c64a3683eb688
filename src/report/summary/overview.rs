//! The groups in words, and the columns that tell them apart.

use super::page::{Grid, Page};
use crate::analysis::{ColumnDescription, Description};
use crate::mixture::Model;
use crate::report::sentences::{MAX_LEVEL_WIDTH, MIN_ASSOCIATION, format_sentence, list_group_clauses};
use crate::text::{Precision, format_count, format_percent, truncate_text};

/// How much of each list a report has room for.
#[derive(Clone, Copy)]
pub struct Extent {
    pub group_count: usize,
    pub line_count: usize,
    pub levels_per_column: usize,
}

impl Extent {
    pub const FULL: Self =
        Self { group_count: usize::MAX, line_count: usize::MAX, levels_per_column: usize::MAX };
}

/// The indices of the `count` largest groups, in their order.
fn list_largest_groups(model: &Model, count: usize) -> Vec<usize> {
    let weights = model.list_cluster_weights();
    let mut groups = Vec::from_iter(0..weights.len());
    groups.sort_by(|&left, &right| weights[right].total_cmp(&weights[left]));
    groups.truncate(count);
    groups.sort_unstable();
    groups
}

pub fn write_sentences(page: &mut Page, model: &Model, description: &Description, extent: Extent) {
    if model.count_classes() == 1 {
        return;
    }
    let (groups, names, weights) = (
        list_largest_groups(model, extent.group_count),
        model.list_cluster_names(),
        model.list_cluster_weights(),
    );
    let count = format_count(model.count_clusters(), "group");
    page.heading(&if groups.len() < names.len() {
        format!("The largest {} of {count}", groups.len())
    } else {
        count
    });
    let clauses = list_group_clauses(model, description);
    let width = groups.iter().map(|&group| names[group].chars().count()).max().unwrap_or(0);
    for group in groups {
        page.item(
            &format!("{:<width$} {:>4}: ", names[group], format_percent(weights[group])),
            &format_sentence(&clauses[group]),
        );
    }
}

/// A line for each column of numbers and for some levels of the others, the strongest association first.
pub fn write_columns(page: &mut Page, model: &Model, description: &Description, extent: Extent) {
    let (groups, names) = (list_largest_groups(model, extent.group_count), model.list_cluster_names());
    let has_groups = names.len() > 1;
    let columns = description.rank_columns();
    let is_relevant = |column: &&&ColumnDescription| {
        column.association >= MIN_ASSOCIATION
            || extent.line_count == usize::MAX
            || columns[0].association < MIN_ASSOCIATION
    };
    let list_lines = |&column| {
        select_levels(column, extent.levels_per_column).into_iter().map(move |level| (column, level))
    };
    let lines: Vec<(&ColumnDescription, usize)> =
        columns.iter().filter(is_relevant).flat_map(list_lines).take(extent.line_count).collect();
    if lines.is_empty() {
        return;
    }
    let create_grid = |plus_minus: Option<&str>| {
        let header = ["", "assoc."].into_iter().take(1 + usize::from(has_groups));
        let mut grid = Grid::new(
            header.chain(groups.iter().map(|&group| if has_groups { &*names[group] } else { "all rows" })),
        );
        for (index, &(column, level)) in lines.iter().enumerate() {
            let is_first = index == 0 || lines[index - 1].0.name != column.name;
            let mut association = has_groups.then(|| format!("{:.2}", column.association));
            // Several levels go under their column's name, which leaves the width to theirs.
            let has_heading = column.levels.len() > 2 && extent.levels_per_column > 1;
            if has_heading && is_first {
                grid.push(
                    [column.name.clone()]
                        .into_iter()
                        .chain(association.clone())
                        .chain(groups.iter().map(|_| String::new())),
                );
            }
            association.iter_mut().filter(|_| has_heading).for_each(String::clear);
            let name = match column.levels.get(level) {
                Some(level) if has_heading => format!("  {}", truncate_text(level, MAX_LEVEL_WIDTH)),
                Some(level) => Model::format_level(&column.name, level),
                None => column.name.clone(),
            };
            grid.push(
                [name].into_iter().chain(association).chain(format_cells(column, level, &groups, plus_minus)),
            );
        }
        grid
    };
    let plus_minus = page.symbol("±", "+/-");
    let has_numbers = lines.iter().any(|(column, _)| column.levels.is_empty());
    let (grid, key) = match create_grid(Some(plus_minus)) {
        _ if !has_numbers => (create_grid(None), "Proportions of the rows".to_owned()),
        grid if grid.fits_width() || extent.line_count == usize::MAX => {
            (grid, format!("Mean {plus_minus} standard deviation of the rows"))
        }
        _ => (create_grid(None), "Means of the rows".to_owned()),
    };
    let shown_count = lines.chunk_by(|left, right| left.0.name == right.0.name).count();
    page.heading(&match has_groups {
        true if shown_count < columns.len() => {
            format!("The {shown_count} of {} that matter most", format_count(columns.len(), "column"))
        }
        true => "The columns, from the one that matters most".to_owned(),
        false if shown_count < columns.len() => {
            format!("The first {shown_count} of {}", format_count(columns.len(), "column"))
        }
        false => "The columns".to_owned(),
    });
    page.grid(&grid);
    page.paragraph(&if has_groups {
        format!("{key}; association is from 0 to 1.")
    } else {
        format!("{key}.")
    });
}

fn format_cells(
    column: &ColumnDescription,
    level: usize,
    groups: &[usize],
    plus_minus: Option<&str>,
) -> Vec<String> {
    // The widest spread sets the digits, since a group of equal values would ask for many.
    let precision =
        Precision::from_spreads([column.deviations.iter().copied().fold(0.0, f64::max)]).coarser();
    let format_cell = |&group: &usize| match (column.estimates[level][group], plus_minus) {
        (None, _) => ".".to_owned(),
        (Some(estimate), _) if !column.levels.is_empty() => format!("{:.0}%", 100.0 * estimate.value),
        (Some(estimate), Some(mark)) if column.deviations[group].is_finite() => {
            format!(
                "{} {mark} {}",
                precision.format(estimate.value),
                precision.format(column.deviations[group])
            )
        }
        (Some(estimate), _) => precision.format(estimate.value),
    };
    groups.iter().map(format_cell).collect()
}

/// The indices in `column.estimates` to show: one of two levels, or the `max_count` that differ most.
pub fn select_levels(column: &ColumnDescription, max_count: usize) -> Vec<usize> {
    if column.levels.len() == 2 {
        return vec![find_positive_level(column).unwrap_or(0)];
    }
    let measure_range = |level: usize| {
        let values = || column.estimates[level].iter().flatten().map(|estimate| estimate.value);
        values().fold(0.0, f64::max) - values().fold(1.0, f64::min)
    };
    let mut levels = Vec::from_iter(0..column.estimates.len());
    levels.sort_by(|&left, &right| measure_range(right).total_cmp(&measure_range(left)));
    levels.truncate(max_count);
    levels.sort_unstable();
    levels
}

/// The index of the level of a yes-or-no column that means yes.
fn find_positive_level(column: &ColumnDescription) -> Option<usize> {
    let is_positive =
        |level: &String| ["yes", "true", "y", "t", "1"].iter().any(|word| level.eq_ignore_ascii_case(word));
    column.levels.iter().position(is_positive).filter(|&index| column.levels.len() == 2 && index == 1)
}
