//! A selection to the dataset that a fit uses: its features, weights and classes.

use super::column_plan::{ArtefactKind, Plan, Role};
use super::column_type::has_two_numbers;
use super::frequency_table::refuse_frequency_table;
use super::rating_codes::detect_reading;
use super::roles::choose_default_columns;
use crate::data::{Column, Dataset, FOLDER_TEXT, Features, Kind, Selection, Table, documents, is_yes_or_no};
use crate::error::{InputError, Result, Setting, UsageError, remedy};
use crate::mixture::Model;
use crate::note::Note;

/// The reason for a decision that a setting or a bundled set makes.
pub const GIVEN: &str = "given";

/// What the settings beside the selection say about columns, by their exact names.
#[derive(Default)]
pub struct ColumnRequest<'a> {
    /// Fitted as numbers, whether or not the selection has them.
    pub numbers: Vec<String>,
    /// Fitted as categories, likewise.
    pub categories: Vec<String>,
    /// Left out of the default columns and of ranges.
    pub excluded: &'a [String],
    /// Whether a column of two numbers other than 0 and 1 is one of categories.
    pub has_binary_categories: bool,
    /// The model whose columns are to be found.
    pub start: Option<&'a Model>,
}

impl Table {
    /// The features, weights and classes that `selection` names or implies.
    pub fn select(&self, selection: &Selection) -> Result<Dataset> {
        let mut dataset =
            select_features(self, selection, &ColumnRequest::default(), &mut Plan::from_table(self))?;
        dataset.notes.extend(self.unobserved_rows(&dataset.groups)?);
        Ok(dataset)
    }
}

/// Selects from the table with its missing-value codes masked: the features of a start, or a group of numbers and
/// one of categories, or documents. Rows with nothing observed are not yet checked, since bounds may still be added.
pub fn select_features(
    table: &Table,
    selection: &Selection,
    request: &ColumnRequest,
    plan: &mut Plan,
) -> Result<Dataset> {
    let selection = apply_source_defaults(table, selection, request.excluded)?;
    let [weights, labels, truth] = assign_row_roles(table, &selection, plan)?;
    // Among categories, 99 is a level like any other.
    let is_eligible = |name: &str| {
        selection.kind != Kind::Categories
            && !request.categories.iter().any(|category| category == name)
            && plan.get_column(name).is_some_and(|column| column.role == Role::Unused)
    };
    let mut reading = detect_reading(table, weights.as_ref(), is_eligible);
    if let Some(recorded) = request.start.and_then(|start| start.reading.as_deref()) {
        (reading.codes, reading.substituted) = (recorded.codes.clone(), recorded.substituted.clone());
    }
    let (table, mut code_notes) = reading.apply(table);
    let mut notes = table.notes.clone();
    let groups = match (request.start, &selection.text) {
        (Some(start), _) => {
            let schemas = start.product.spec.list_schemas();
            schemas.iter().map(|schema| table.conform(schema, &mut notes)).collect::<Result<_>>()?
        }
        (None, Some(text)) => vec![Features::Documents(documents(&table.column(text)?, None))],
        (None, None) => {
            let columns = choose_columns(&table, &selection, request, plan, &mut notes)?;
            convert_columns(&table, columns, selection.kind, request, &mut notes)?
        }
    };
    let mask = |column: Option<Column>| column.map(|column| table.column(&column.name)).transpose();
    let is_observed = |row: usize| groups.iter().any(|features: &Features| features.observes(row));
    let mut dataset = Dataset {
        weights: mask(weights)?.map(|column| table.as_weights(&column, is_observed)).transpose()?,
        labels: mask(labels)?.map(|column| table.as_categories(&column)).transpose()?,
        truth: mask(truth)?.map(|column| table.as_categories(&column)).transpose()?,
        notes,
        ..Dataset::new(groups)
    };
    let names = dataset.list_columns();
    for name in &names {
        if plan.get_column(name).is_none_or(|column| column.role != Role::Fitted) {
            plan.set_role(name, Role::Fitted, GIVEN);
        }
        for note in code_notes.remove(name).into_iter().flatten() {
            plan.add_artefact(name, ArtefactKind::MissingCode, note.message.clone());
            dataset.notes.push(note);
        }
    }
    Ok(Dataset { reading: reading.restrict_to(&names), ..dataset })
}

/// The columns of weights, labels and true classes, whose roles are set in `plan`.
pub fn assign_row_roles(
    table: &Table,
    selection: &Selection,
    plan: &mut Plan,
) -> Result<[Option<Column>; 3]> {
    let mut assign = |name: &Option<String>, role: Role| {
        let column = name.as_deref().map(|name| table.column(name)).transpose()?;
        column.iter().for_each(|column| plan.set_role(&column.name, role, GIVEN));
        Result::Ok(column)
    };
    Ok([
        assign(&selection.weights, Role::Weights)?,
        assign(&selection.labels, Role::Labels)?,
        assign(&selection.truth, Role::Truth)?,
    ])
}

/// The columns that `names` list. An excluded one is kept only if it is listed by its own name.
pub fn find_listed_columns(table: &Table, names: &[String], excluded: &[String]) -> Result<Vec<Column>> {
    let mut columns = table.named_columns(names)?;
    columns.retain(|column| !excluded.contains(&column.name) || names.contains(&column.name));
    Ok(columns)
}

/// Fills what the user left open from what a bundled set or a directory brings.
pub fn apply_source_defaults(table: &Table, given: &Selection, excluded: &[String]) -> Result<Selection> {
    if given.columns.is_some() && given.text.is_some() {
        return Err(UsageError::conflict(Setting::Text, Setting::Columns, "it fits one column of documents")
            .with_remedy("leave one out"));
    }
    let mut selection = given.clone();
    let are_features_open = given.columns.is_none() && given.text.is_none();
    if table.is_folder && are_features_open {
        selection.text = Some(FOLDER_TEXT.to_owned());
    }
    let Some(sample) = table.sample else { return Ok(selection) };
    let named = given.columns.iter().flatten().chain(&given.weights).chain(&given.labels).chain(&given.truth);
    let named: Vec<String> = named.filter_map(|name| Some(table.column(name).ok()?.name)).collect();
    let is_free = |name: &&str| !named.iter().chain(excluded).any(|other| other == name);
    selection.weights = selection.weights.or(sample.weights.filter(is_free).map(str::to_owned));
    selection.truth = selection.truth.or(sample.truth.filter(is_free).map(str::to_owned));
    if are_features_open {
        selection.text = sample.text.map(str::to_owned);
        let columns: Vec<String> =
            sample.columns.iter().copied().filter(is_free).map(str::to_owned).collect();
        selection.columns =
            Some(columns).filter(|columns| !columns.is_empty() && given.kind != Kind::Categories);
    }
    Ok(selection)
}

fn choose_columns(
    table: &Table,
    selection: &Selection,
    request: &ColumnRequest,
    plan: &mut Plan,
    notes: &mut Vec<Note>,
) -> Result<Vec<Column>> {
    let requested: Vec<&String> = request.numbers.iter().chain(&request.categories).collect();
    let mut columns = match &selection.columns {
        Some(names) => find_listed_columns(table, names, request.excluded)?,
        None if selection.kind == Kind::Auto && !requested.is_empty() => Vec::new(),
        None if table.picture.is_some() => table
            .columns()
            .iter()
            .filter(|column| !request.excluded.contains(&column.name))
            .cloned()
            .collect(),
        None => {
            if request.excluded.is_empty() && plan.columns().iter().all(|column| column.role == Role::Unused)
            {
                refuse_frequency_table(table)?;
            }
            choose_default_columns(table, (selection.kind, Role::Fitted), request.excluded, plan, notes)?
        }
    };
    for name in requested {
        if columns.iter().all(|column| column.name != *name) {
            columns.push(table.column(name)?);
        }
    }
    if columns.is_empty() {
        return Err(UsageError::unsupported(Setting::Exclude, "it leaves no column to fit").into());
    }
    Ok(columns)
}

fn convert_columns(
    table: &Table,
    columns: Vec<Column>,
    kind: Kind,
    request: &ColumnRequest,
    notes: &mut Vec<Note>,
) -> Result<Vec<Features>> {
    if let Some(empty) =
        columns.iter().find(|column| (0..column.rows()).all(|row| column.cell(row).is_empty()))
    {
        return Err(InputError::invalid_column(&empty.name, "is empty")
            .with_remedy(remedy!["choose other columns with ", Setting::Columns]));
    }
    let has_binary_categories = request.has_binary_categories && columns.len() > 1;
    let (categories, numbers): (Vec<Column>, Vec<Column>) = columns.into_iter().partition(|column| {
        let is_category = kind == Kind::Categories
            || (column.numbers().is_none() && (kind == Kind::Measurements || !is_yes_or_no(column)))
            || (has_binary_categories && has_two_numbers(column));
        request.categories.contains(&column.name) || (is_category && !request.numbers.contains(&column.name))
    });
    let categories =
        categories.iter().map(|column| table.as_categories(column)).collect::<Result<Vec<_>>>()?;
    let numbers = (!numbers.is_empty()).then(|| table.number_features(&numbers, notes)).transpose()?;
    Ok(numbers
        .into_iter()
        .chain((!categories.is_empty()).then_some(Features::Categories(categories)))
        .collect())
}
