//! Which columns to fit when the user names none, and why the others are left out.

use super::convert::distinct;
use super::profile::{Few, Profile, has_word, name_words};
use super::selection::{ColumnRoles, Kind};
use crate::data::column::Column;
use crate::data::table::{Table, unnamed};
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
/// Text with more distinct values than this names things rather than sorting them.
const MAX_CATEGORIES: usize = 100;

/// This many columns on one scale are the items of a questionnaire.
const MIN_ITEMS: usize = 3;

/// Why a column is left out.
type Reason = &'static str;

struct Candidate<'a> {
    column: &'a Column,
    profile: Profile,
}

impl Table {
    /// The columns that suit `kind`, apart from those `taken` for other purposes.
    pub(super) fn default_columns(
        &self,
        kind: Kind,
        roles: &ColumnRoles,
        taken: &[&str],
        weighted: bool,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<Column>> {
        if taken.is_empty() {
            self.refuse_frequency_table()?;
        }
        let profile = |(position, column)| {
            let is_unnamed = |position: usize| {
                self.columns.get(position).is_none_or(|column| column.name == unnamed(position))
            };
            let is_index = position == 0 && is_unnamed(0) && !is_unnamed(1);
            let profile = match Profile::of(column, is_index) {
                // The values of a frequency table are often 0, 1, 2...
                Profile::RowNumber | Profile::Steps | Profile::Catalogue
                    if weighted && !(is_index && self.columns.len() > 2) =>
                {
                    Profile::Continuous
                }
                profile => profile,
            };
            Candidate { column, profile }
        };
        let free =
            self.columns.iter().enumerate().filter(|(_, column)| !taken.contains(&column.name.as_str()));
        let candidates: Vec<Candidate> = map_parallel(free, profile);
        let mut reasons = reasons(&candidates, kind);
        for (candidate, reason) in candidates.iter().zip(&mut reasons).filter(|_| roles.are_predictors) {
            let is_discrete = matches!(
                candidate.profile,
                Profile::Few(_) | Profile::TwoValued(None) | Profile::Binary { varies: true }
            );
            *reason = reason.filter(|_| !is_discrete || candidate.is_named(OUTCOME_NAMES));
        }

        let mut groups: Vec<(Reason, Vec<&str>)> = Vec::new();
        let mut chosen = Vec::new();
        for (candidate, reason) in candidates.iter().zip(reasons) {
            let name = candidate.column.name.as_str();
            match (reason, groups.iter_mut().find(|group| Some(group.0) == reason)) {
                (None, _) => chosen.push(candidate.column.clone()),
                (Some(_), Some(group)) => group.1.push(name),
                (Some(reason), None) => groups.push((reason, vec![name])),
            }
        }
        let parts: Vec<_> =
            groups.iter().map(|(reason, names)| format!("{} ({reason})", format_list(names, 6))).collect();
        if chosen.is_empty() {
            return Err(self.nothing_to_fit(kind, &parts));
        }
        if !parts.is_empty() {
            let is_question = |candidate: &&Candidate| {
                matches!(candidate.profile, Profile::Text | Profile::TwoValued(Some(_)))
                    && candidate.reason(Kind::Categories, false).is_none()
            };
            let questions =
                if kind == Kind::Auto { candidates.iter().filter(is_question).count() } else { 0 };
            let advice = if questions > chosen.len().max(1) { ", or try --family categorical" } else { "" };
            notes.push(Note::new(
                "columns-left-out",
                format!("Left out {}. Choose columns with -c{advice}.", parts.join("; ")),
            ));
        }
        Ok(chosen)
    }

    fn nothing_to_fit(&self, kind: Kind, left_out: &[String]) -> Error {
        let words = |column: &&Column| {
            (0..column.rows().min(20))
                .map(|row| column.cell(row).split_whitespace().count().max(column.cell(row).len() / 8))
                .sum::<usize>()
        };
        let prose =
            self.columns.iter().max_by_key(words).filter(|column| words(column) > 3 * self.rows().min(20));
        let advice = match prose {
            Some(column) => remedy!["to cluster documents, pass ", (Setting::Text, quote_text(&column.name))],
            None if kind == Kind::Categories => remedy!["name the columns with ", Setting::Columns],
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
        let found =
            if left_out.is_empty() { String::new() } else { format!(", only {}", left_out.join(", ")) };
        InputError::unusable_data(format!("{} has no {requested} to fit{found}", self.name))
            .with_remedy(advice)
    }
}

/// For each candidate, why it is left out, if it is.
fn reasons(candidates: &[Candidate], kind: Kind) -> Vec<Option<Reason>> {
    let count = |requested: fn(&Profile) -> bool| {
        candidates.iter().filter(|candidate| requested(&candidate.profile)).count()
    };
    let flags =
        count(|profile| matches!(profile, Profile::Binary { varies: true } | Profile::TwoValued(None)));
    let few = count(|profile| matches!(profile, Profile::Few(_)));
    // Small whole numbers are suspect only beside columns of another sort. Ratings alone are all measurements.
    let stand_out = count(|profile| *profile == Profile::Continuous) > 0 || (few == 1 && flags > 2);
    let is_item = |candidate: &Candidate| {
        let shares_scale = |other: &&Candidate| match (&candidate.profile, &other.profile) {
            (Profile::Few(own), Profile::Few(other)) => own.range[1] == other.range[1],
            (own, other) => own == other,
        };
        candidates.iter().filter(shares_scale).nth(MIN_ITEMS - 1).is_some()
    };
    let keeps_any = |reasons: &Vec<Option<Reason>>| reasons.iter().any(Option::is_none);

    let judge = |candidate: &Candidate| {
        candidate
            .reason(kind, stand_out && matches!(candidate.profile, Profile::Few(_)) && !is_item(candidate))
    };
    let mut reasons: Vec<Option<Reason>> = candidates.iter().map(judge).collect();
    // Beside many measurements, a few binary columns are more often known classes than things to cluster by.
    let is_binary = |candidate: &Candidate| match candidate.profile {
        Profile::Binary { varies: true } | Profile::TwoValued(None) => !candidate.is_named(CLASS_NAMES),
        Profile::TwoValued(Some(_)) => is_item(candidate),
        _ => false,
    };
    let binary: Vec<usize> = (0..candidates.len()).filter(|&index| is_binary(&candidates[index])).collect();
    let measurement_count = reasons.iter().filter(|reason| reason.is_none()).count();
    if kind == Kind::Auto && (measurement_count == 0 || binary.len() >= MIN_ITEMS.max(measurement_count + 1))
    {
        binary.iter().for_each(|&index| reasons[index] = None);
        // A bitmap keeps its blank pixels, and so its shape.
        let blank = candidates
            .iter()
            .zip(&mut reasons)
            .filter(|(candidate, _)| candidate.profile == Profile::Binary { varies: false });
        blank.filter(|_| measurement_count == 0 && flags > 0).for_each(|(_, reason)| *reason = None);
    }
    // Better a doubtful column than none; and a family names the value that it cannot take.
    // A numbering is fitted only when it is all that there is.
    let is_lone = candidates.len() == 1;
    let fallbacks: [&dyn Fn(&Profile) -> bool; 3] = [
        &|profile| {
            matches!(
                profile,
                Profile::Few(_)
                    | Profile::Continuous
                    | Profile::Binary { varies: true }
                    | Profile::TwoValued(_)
            )
        },
        &|profile| matches!(profile, Profile::Constant | Profile::Binary { .. }),
        &|profile| match profile {
            Profile::RowNumber | Profile::Identifier => is_lone,
            other => matches!(other, Profile::Steps | Profile::Date | Profile::Catalogue),
        },
    ];
    for admits in fallbacks {
        if !keeps_any(&reasons) && kind != Kind::Categories {
            let admitted =
                |candidate: &Candidate| admits(&candidate.profile) && candidate.column.numbers().is_some();
            reasons
                .iter_mut()
                .zip(candidates)
                .filter(|(_, candidate)| admitted(candidate))
                .for_each(|(reason, _)| *reason = None);
        }
    }
    reasons
}

/// Whether a few whole numbers, beside measurements, are codes rather than amounts.
pub(super) fn is_code_column(column: &Column, few: &Few) -> bool {
    Candidate { column, profile: Profile::Few(few.clone()) }.is_code(few, Kind::Auto, true)
}

impl Candidate<'_> {
    fn reason(&self, kind: Kind, stands_out: bool) -> Option<Reason> {
        match (&self.profile, kind) {
            (Profile::Empty, _) => Some("empty"),
            (Profile::RowNumber, _) => Some("row numbers"),
            (Profile::Steps, _) => Some("evenly spaced"),
            (Profile::Identifier | Profile::Catalogue, _) => Some("identifiers"),
            (Profile::Date, _) => Some("dates"),
            (Profile::Text, Kind::Categories) => {
                distinct(self.column, MAX_CATEGORIES.min((self.column.rows() / 2).max(10)))
                    .is_none()
                    .then_some("too many distinct values")
            }
            (Profile::TwoValued(_), Kind::Categories) => None,
            (Profile::Text | Profile::TwoValued(Some(_)), _) => Some("text"),
            (Profile::Continuous, Kind::Categories) => {
                distinct(self.column, 10).is_none().then_some("measurements")
            }
            (_, Kind::Categories) | (Profile::Binary { .. }, Kind::Binary) => None,
            (_, Kind::Binary) => {
                (!self.nearly_all(|value| value == 0.0 || value == 1.0)).then_some("not 0 or 1")
            }
            (Profile::Constant | Profile::Binary { varies: false }, _) => Some("constant"),
            (Profile::Few(few), _) if self.is_code(few, kind, stands_out) => Some("codes"),
            (Profile::Binary { .. } | Profile::TwoValued(_), Kind::Counts)
                if self.column.numbers().is_some() && !self.is_named(CLASS_NAMES) =>
            {
                None
            }
            (Profile::Binary { .. } | Profile::TwoValued(_), _) => Some("two-valued"),
            (_, Kind::Counts) => {
                (!self.nearly_all(|value| value >= 0.0 && value.fract() == 0.0)).then_some("not counts")
            }
            _ => None,
        }
    }

    fn is_code(&self, few: &Few, kind: Kind, stands_out: bool) -> bool {
        let looks_like_one = match kind {
            Kind::Counts => few.in_runs,
            _ => few.in_runs || few.like_classes || (few.repeats && few.levels == 3 && few.is_even),
        };
        self.is_named(CLASS_NAMES) || (stands_out && looks_like_one && !self.is_named(AMOUNT_NAMES))
    }

    fn is_named(&self, names: &str) -> bool {
        let words = name_words(&self.column.name);
        let deciding = if names == CLASS_NAMES { words.len().saturating_sub(1) } else { 0 };
        words[deciding..].iter().any(|word| has_word(names, word))
    }

    /// A column with one bad value is kept, so that the value is reported rather than the column dropped.
    fn nearly_all(&self, suits: fn(f64) -> bool) -> bool {
        self.column.numbers().is_some_and(|values| {
            10 * values.iter().filter(|&&value| !value.is_nan() && !suits(value)).count() <= values.len()
        })
    }
}
