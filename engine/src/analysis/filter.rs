//! The rows of a table that the settings keep.

use crate::data::Table;
use crate::error::{Result, Setting, UsageError};
use crate::note::Note;
use crate::plan::detect_reading;
use crate::settings::{Membership, Settings};
use crate::text::{format_count, format_integer, format_list};

/// The rows of `table` that satisfy every condition and membership of `settings`, with a note that counts the rest.
pub fn filter_rows(table: &Table, settings: &Settings) -> Result<Table> {
    if settings.conditions.is_empty() && settings.within.is_empty() {
        return Ok(table.clone());
    }
    let mut rows = Vec::from_iter(0..table.rows() as u32);
    for condition in &settings.conditions {
        // A code such as -999 is missing here too, and so is not below any value.
        let single = table.with_columns(vec![table.column(&condition.column)?]);
        let (masked, _) = detect_reading(&single, None, |_| true).apply(&single);
        condition.retain_rows(&masked.columns()[0], &mut rows)?;
    }
    let mut filtered = table.select_rows(&rows);
    for membership in &settings.within {
        filtered = filtered.select_rows(&list_members(&filtered, membership)?);
    }
    let groups = settings.within.iter().map(|membership| format!("group {}", membership.group));
    let message = format!(
        "Kept {} of {}, by {}; left out {}.",
        format_integer(filtered.rows()),
        format_count(table.rows(), "row"),
        format_list(settings.conditions.iter().map(ToString::to_string).chain(groups), 8),
        format_integer(table.rows() - filtered.rows())
    );
    filtered.notes.push(Note::new("rows-filtered", message));
    Ok(filtered)
}

fn list_members(table: &Table, Membership { model, group }: &Membership) -> Result<Vec<u32>> {
    let (features, _) = model.read_features(table, &mut Vec::new())?;
    let clusters = model.assign_clusters(&features).map_err(|error| error.locate(table))?;
    // The noise, which follows the last cluster, is group 0.
    let is_member = |&row: &usize| {
        (usize::from(clusters[row]) + 1) % (model.count_clusters() + 1) == *group
            && features[..model.product.groups.len()].iter().any(|features| features.observes(row))
    };
    let rows: Vec<u32> = (0..table.rows()).filter(is_member).map(|row| row as u32).collect();
    if rows.is_empty() {
        let reason = format!(
            "no row is in group {group} of a model that has {}",
            format_count(model.count_clusters(), "group")
        );
        return Err(UsageError::unsupported(Setting::Within, reason).into());
    }
    Ok(rows)
}
