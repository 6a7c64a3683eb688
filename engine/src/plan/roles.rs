//! Which columns to fit when the user names none, and why the others are left out.

use super::column_plan::{Plan, Role};
use super::column_type::{ColumnType, Levels, list_observed};
use super::names::ColumnName;
use super::thresholds::*;
use crate::data::{Column, Kind, Table, distinct, unnamed};
use crate::error::{Error, InputError, Result, Setting, remedy};
use crate::note::Note;
use crate::numeric::map_parallel;
use crate::text::{format_list, quote_text};

const CLASS_NAMES: &str = "label labels class classes cluster component group category type target species \
                           cultivar variety sex gender code status region site batch fold";
/// Columns that hold the very groups that a fit looks for.
const OUTCOME_NAMES: &str = "label labels class cluster component group";
const AMOUNT_NAMES: &str = "count counts n num number total age years rating score visits children kids rooms \
                            size length days hours quantity qty";

/// Why a column is left out, or `None` if it is kept.
type Exclusion = Option<&'static str>;

struct TypedColumn<'a> {
    column: &'a Column,
    name: ColumnName,
    column_type: ColumnType,
}

/// The columns that suit `kind`, among those that have no role in `plan` and are not `excluded`. They get `role`,
/// which is that of fitted columns or of predictors.
pub fn choose_default_columns(
    table: &Table,
    (kind, role): (Kind, Role),
    excluded: &[String],
    plan: &mut Plan,
    notes: &mut Vec<Note>,
) -> Result<Vec<Column>> {
    let has_weights = plan.columns().iter().any(|column| column.role == Role::Weights);
    let is_unnamed =
        |index: usize| table.columns().get(index).is_none_or(|column| column.name == unnamed(index));
    let free = table.columns().iter().zip(plan.columns()).enumerate();
    let free = free
        .filter(|(_, (column, planned))| planned.role == Role::Unused && !excluded.contains(&column.name));
    let columns: Vec<TypedColumn> = map_parallel(free, |(index, (column, _))| {
        let is_index = index == 0 && is_unnamed(0) && !is_unnamed(1);
        let column_type = match ColumnType::detect(column, is_index) {
            // The values of a frequency table are often 0, 1, 2...
            ColumnType::Counter | ColumnType::Grid | ColumnType::Serial
                if has_weights
                    && column.get_padded_width() == 0
                    && !(is_index && table.columns().len() > 2) =>
            {
                ColumnType::Continuous
            }
            column_type => column_type,
        };
        TypedColumn { column, name: ColumnName::parse(&column.name), column_type }
    });

    let (mut chosen, mut left_out): (_, Vec<(&str, Vec<&str>)>) = (Vec::new(), Vec::new());
    for (typed, exclusion) in columns.iter().zip(list_exclusions(&columns, kind)) {
        // Indicators and doses are usual among predictors.
        let is_predictor = role == Role::Predictor
            && (typed.is_two_valued_number() || matches!(typed.column_type, ColumnType::Discrete(_)))
            && !typed.name.contains_any(OUTCOME_NAMES);
        let name = typed.column.name.as_str();
        let Some(reason) = exclusion.filter(|_| !is_predictor) else {
            plan.set_role(name, role, typed.describe_values());
            chosen.push(typed.column.clone());
            continue;
        };
        plan.set_role(name, Role::Unused, reason);
        match left_out.iter_mut().find(|group| group.0 == reason) {
            Some(group) => group.1.push(name),
            None => left_out.push((reason, vec![name])),
        }
    }
    let parts: Vec<_> =
        left_out.iter().map(|(reason, names)| format!("{} ({reason})", format_list(names, 6))).collect();
    if chosen.is_empty() {
        return Err(create_no_columns_error(table, kind, &parts));
    }
    if !parts.is_empty() {
        let questions = columns.iter().filter(|typed| {
            matches!(typed.column_type, ColumnType::Text | ColumnType::TwoWords(_))
                && kind == Kind::Auto
                && typed.find_exclusion(Kind::Categories, false, false).is_none()
        });
        let advice = if questions.count() > chosen.len() { ", or try --family categorical" } else { "" };
        let message = format!("Left out {}. Choose columns with -c{advice}.", parts.join("; "));
        notes.push(Note::new("columns-left-out", message));
    }
    Ok(chosen)
}

fn create_no_columns_error(table: &Table, kind: Kind, left_out: &[String]) -> Error {
    // Scripts without spaces have a word in about eight bytes.
    let count_words = |cell: &str| cell.split_whitespace().count().max(cell.len() / 8);
    let rows = 0..table.rows().min(MIN_PATTERN_LENGTH);
    let sum_words = |column: &&Column| rows.clone().map(|row| count_words(&column.cell(row))).sum::<usize>();
    let prose =
        table.columns().iter().max_by_key(sum_words).filter(|column| sum_words(column) > 3 * rows.len());
    let advice = match prose {
        Some(column) => remedy!["to cluster documents, pass ", (Setting::Text, quote_text(&column.name))],
        None if kind == Kind::Categories || left_out.is_empty() => {
            remedy!["name the columns with ", Setting::Columns]
        }
        None => remedy![
            "try ",
            (Setting::Family, "categorical"),
            " for words, or check ",
            Setting::Delimiter,
            " and ",
            Setting::Decimal
        ],
    };
    let requested = if kind == Kind::Categories { "column of categories" } else { "numeric column" };
    let found = if left_out.is_empty() { String::new() } else { format!(", only {}", left_out.join(", ")) };
    InputError::unusable_data(format!("{} has no {requested} to fit{found}", table.name)).with_remedy(advice)
}

fn list_exclusions(columns: &[TypedColumn], kind: Kind) -> Vec<Exclusion> {
    use ColumnType::*;
    let count = |predicate: fn(&TypedColumn) -> bool| columns.iter().filter(|typed| predicate(typed)).count();
    let flag_count = count(|typed| typed.is_two_valued_number());
    // Small integers are suspect only beside columns of another type. Ratings alone are all measurements.
    let has_other_types = count(|typed| typed.column_type == Continuous) > 0
        || (count(|typed| matches!(typed.column_type, Discrete(_))) == 1 && flag_count >= MIN_ITEM_COUNT);
    let is_item = |typed: &TypedColumn| {
        let shares_scale = |other: &&TypedColumn| match (&typed.column_type, &other.column_type) {
            (Discrete(levels), Discrete(other)) => levels.max == other.max,
            (TwoWords(words), TwoWords(other)) => words == other,
            _ => false,
        };
        matches!(typed.column_type, Discrete(_) | TwoWords(_))
            && columns.iter().filter(shares_scale).nth(MIN_ITEM_COUNT - 1).is_some()
    };
    let mut exclusions: Vec<Exclusion> =
        columns.iter().map(|typed| typed.find_exclusion(kind, has_other_types, is_item(typed))).collect();
    let measurement_count = exclusions.iter().filter(|exclusion| exclusion.is_none()).count();
    let mut keep = |predicate: &dyn Fn(&TypedColumn) -> bool| {
        let kept = exclusions.iter_mut().zip(columns).filter(|(_, typed)| predicate(typed));
        kept.map(|(exclusion, _)| *exclusion = None).count()
    };

    // Beside many measurements, a few binary columns are more often known classes than things to cluster by.
    let is_binary_item = |typed: &TypedColumn| match typed.column_type {
        TwoWords(_) => is_item(typed),
        _ => typed.is_two_valued_number() && !typed.name.is_any(CLASS_NAMES),
    };
    let item_count = columns.iter().filter(|typed| is_binary_item(typed)).count();
    let mut kept_count = measurement_count;
    if kind == Kind::Auto
        && (measurement_count == 0 || item_count >= MIN_ITEM_COUNT.max(measurement_count + 1))
    {
        // A bitmap keeps its blank pixels, and so its shape.
        let is_bitmap = measurement_count == 0 && flag_count > 0;
        kept_count += keep(&|typed| {
            is_binary_item(typed) || (is_bitmap && typed.column_type == Binary { varies: false })
        });
    }
    // With nothing else to fit, the least doubtful numbers are kept, so that a family can name what it cannot take.
    let rank_doubt = |typed: &TypedColumn| match typed.column_type {
        _ if typed.column.numbers().is_none() => None,
        Discrete(_) | Continuous | Binary { varies: true } | TwoNumbers => Some(0),
        Constant | Binary { .. } => Some(1),
        Grid | Date | Serial => Some(2),
        Counter | Identifier if columns.len() == 1 => Some(2),
        _ => None,
    };
    if kept_count == 0
        && kind != Kind::Categories
        && let Some(rank) = columns.iter().filter_map(rank_doubt).min()
    {
        keep(&|typed| rank_doubt(typed) == Some(rank));
    }
    exclusions
}

/// Whether few integers are codes rather than amounts. `is_suspect` says that they stand beside measurements, and
/// `is_item` that several columns share their scale.
pub fn is_code(name: &ColumnName, levels: &Levels, is_suspect: bool, is_item: bool) -> bool {
    let has_class_values = (levels.is_in_runs || levels.is_balanced) && !name.contains_any(AMOUNT_NAMES);
    name.is_any(CLASS_NAMES)
        || !is_item
            && ((levels.is_repeated && name.ends_with_any(CLASS_NAMES)) || (is_suspect && has_class_values))
}

impl TypedColumn<'_> {
    fn is_two_valued_number(&self) -> bool {
        matches!(self.column_type, ColumnType::Binary { varies: true } | ColumnType::TwoNumbers)
    }

    fn describe_values(&self) -> &'static str {
        match self.column_type {
            ColumnType::Continuous => "measurements",
            ColumnType::Discrete(_) => "counts or ratings",
            ColumnType::Binary { .. } | ColumnType::TwoNumbers | ColumnType::TwoWords(_) => {
                "two-valued items"
            }
            ColumnType::Text => "categories",
            ColumnType::Constant => "constant",
            _ => "the only numbers",
        }
    }

    fn find_exclusion(&self, kind: Kind, has_other_types: bool, is_item: bool) -> Exclusion {
        use ColumnType::*;
        let exceeds = |level_count: usize| distinct(self.column, level_count).is_none();
        let is_suspect = |levels: &Levels| has_other_types && (kind != Kind::Counts || levels.is_in_runs);
        match (&self.column_type, kind) {
            (Empty, _) => Some("empty"),
            (Counter, _) => Some("row numbers"),
            (Grid, _) => Some("evenly spaced"),
            (Identifier | Serial, _) => Some("identifiers"),
            (Date, _) => Some("dates"),
            (Text, Kind::Categories) => {
                exceeds((self.column.rows() / 2).clamp(MAX_RATING, MAX_CATEGORY_LEVELS))
                    .then_some("too many distinct values")
            }
            (Continuous, Kind::Categories) => exceeds(MAX_RATING).then_some("measurements"),
            (_, Kind::Categories) | (Binary { .. }, Kind::Binary) => None,
            (Text | TwoWords(_), _) => Some("text"),
            (_, Kind::Binary) => self.violates(|value| value == 0.0 || value == 1.0).then_some("not 0 or 1"),
            (Constant | Binary { varies: false }, _) => Some("constant"),
            (Discrete(levels), _) if is_code(&self.name, levels, is_suspect(levels), is_item) => {
                Some("codes")
            }
            (Binary { .. } | TwoNumbers, _) => {
                (kind != Kind::Counts || self.column.numbers().is_none() || self.name.is_any(CLASS_NAMES))
                    .then_some("two-valued")
            }
            (_, Kind::Counts) => {
                self.violates(|value| value >= 0.0 && value.fract() == 0.0).then_some("not counts")
            }
            _ => None,
        }
    }

    /// A column with a few bad values is kept, so that they are reported rather than the column dropped.
    fn violates(&self, is_supported: fn(f64) -> bool) -> bool {
        self.column.numbers().is_none_or(|values| {
            let exceptions = list_observed(values).filter(|&value| !is_supported(value));
            exceptions.count() as f64 > MAX_EXCEPTION_FRACTION * values.len() as f64
        })
    }
}
