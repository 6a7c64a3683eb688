//! The plan of a fit as text, for `fit --dry-run`.

use unicode_width::UnicodeWidthStr;

use super::summary::Page;
use crate::analysis::Analysis;
use crate::family::FamilyKind;
use crate::figure::Theme;
use crate::plan::ColumnPlan;
use crate::text::{format_count, truncate_text};

/// With this, the longest role and its reason, and the longest family, a row fits in 80 cells.
const MAX_NAME_WIDTH: usize = 30;

pub fn format_plan(analysis: &Analysis, theme: Theme) -> String {
    let (plan, table, mut page) = (analysis.plan(), &analysis.table, Page::new(theme));
    let size = [format_count(table.rows(), "row"), format_count(plan.columns().len(), "column")];
    page.heading(&format!("Plan for {}: {}", table.name, size.join(", ")));

    let chooses_family = analysis.chooses_family();
    // A Gaussian group whose columns are all logarithms has become a lognormal one.
    let has_logarithm = |column: &ColumnPlan| {
        analysis.solver.family().spec.list_column_groups().any(|group| match group.family {
            FamilyKind::Lognormal => {
                column.family == Some(FamilyKind::Gaussian)
                    && group.layout.schema.columns().contains(&column.name)
            }
            _ => group.list_log_columns().contains(&column.name),
        })
    };
    let format_row = |column: &ColumnPlan| {
        let family = match column.family {
            Some(FamilyKind::Gaussian) if chooses_family => "by the criterion".to_owned(),
            Some(family) => format!("{family} ({})", column.family_reason),
            None => String::new(),
        };
        let family = if has_logarithm(column) { format!("{family}, log scale") } else { family };
        [
            truncate_text(&column.name, MAX_NAME_WIDTH),
            column.role.to_string(),
            column.role_reason.to_owned(),
            family,
        ]
    };
    let header = ["Column", "Role", "Reason", "Family"].map(str::to_owned);
    let rows: Vec<[String; 4]> =
        std::iter::once(header).chain(plan.columns().iter().map(format_row)).collect();
    let widths = [0, 1, 2].map(|index| rows.iter().map(|row| row[index].width()).max().unwrap_or(0));
    page.gap();
    for row in &rows {
        let pad =
            |index: usize| format!("{}{}", row[index], " ".repeat(widths[index] + 2 - row[index].width()));
        // The last cell hangs from the others, and wraps if the line is too long.
        let label_count = if row[3].is_empty() { 2 } else { 3 };
        page.item(&(0..label_count).map(pad).collect::<String>(), &row[label_count]);
    }
    if chooses_family {
        page.gap();
        page.paragraph(
            "The criterion chooses between the Gaussian and the other families that the values allow, and may take the logarithms of skewed columns.",
        );
    }

    page.heading("Artefacts");
    for column in plan.columns() {
        for artefact in &column.artefacts {
            let name = truncate_text(&column.name, MAX_NAME_WIDTH);
            page.item("- ", &format!("{name} ({}): {}", artefact.kind, artefact.reason));
        }
    }
    match plan.artefacts_ignored_reason {
        Some(reason) => page.paragraph(&format!("Only missing codes are looked for, because {reason}.")),
        None if plan.columns().iter().all(|column| column.artefacts.is_empty()) => {
            page.paragraph("None found.")
        }
        None => {}
    }
    if !table.notes.is_empty() {
        page.heading("Notes");
        table.notes.iter().for_each(|note| page.item("- ", &note.message));
    }
    page.finish()
}
