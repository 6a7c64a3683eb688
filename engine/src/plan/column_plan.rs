//! What was decided about each column, and why.

use std::collections::HashMap;

use crate::data::Table;
use crate::family::FamilyKind;

/// The part that a column plays in a fit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// The components describe it.
    Fitted,
    /// The response of a regression.
    Response,
    /// A predictor of a regression.
    Predictor,
    /// The mixing weights depend on it.
    Covariate,
    /// Its equal values make rows one subject.
    Subject,
    /// The weights of the rows.
    Weights,
    /// Known classes, which the fit uses.
    Labels,
    /// Classes to compare the fit with.
    Truth,
    /// The event indicators or the upper bounds of a fitted column.
    Bounds,
    /// It takes no part.
    #[default]
    Unused,
}

/// A way in which the recording of a column can imitate or hide groups.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[non_exhaustive]
pub enum ArtefactKind {
    /// A value such as -999 is read as missing.
    #[strum(serialize = "missing code")]
    MissingCode,
    /// The column is a function of others, and is left out.
    #[strum(serialize = "redundant")]
    Redundant,
    /// A repeated value has a probability in each component.
    #[strum(serialize = "point mass")]
    PointMass,
    /// A repeated value at an end of the range is taken as censored.
    #[strum(serialize = "limit")]
    Limit,
    /// A few cells such as `<0.15` are read as their limits.
    #[strum(serialize = "censored cells")]
    CensoredCells,
}

/// An artefact of one column.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Artefact {
    /// What was found.
    pub kind: ArtefactKind,
    /// The evidence.
    pub reason: String,
}

/// The decisions about one column.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ColumnPlan {
    /// The column's name in the table.
    pub name: String,
    /// Its part in the fit.
    pub role: Role,
    /// Why it has that role.
    pub role_reason: &'static str,
    /// The family of a fitted column or a response. The criterion may yet replace a default Gaussian.
    pub family: Option<FamilyKind>,
    /// Why it has that family. Empty if it has none.
    pub family_reason: &'static str,
    /// The artefacts that the fit accounts for.
    pub artefacts: Vec<Artefact>,
}

/// The decisions about every column of a table.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Plan {
    columns: Vec<ColumnPlan>,
    indices: HashMap<String, usize>,
    /// Why no artefacts but missing codes were looked for, if so.
    pub artefacts_ignored_reason: Option<&'static str>,
}

impl Plan {
    pub(super) fn from_table(table: &Table) -> Self {
        let mut plan = Self::default();
        table.columns().iter().for_each(|column| plan.set_role(&column.name, Role::Unused, "not selected"));
        plan
    }

    /// The columns, in the table's order.
    pub fn columns(&self) -> &[ColumnPlan] {
        &self.columns
    }

    /// The column with exactly this name.
    pub fn get_column(&self, name: &str) -> Option<&ColumnPlan> {
        self.indices.get(name).map(|&index| &self.columns[index])
    }

    /// Whether the rows or the model would differ with [`Artefacts::Ignore`](crate::settings::Artefacts::Ignore).
    pub fn has_artefacts(&self) -> bool {
        let mut artefacts = self.columns.iter().flat_map(|column| &column.artefacts);
        artefacts.any(|artefact| artefact.kind != ArtefactKind::MissingCode)
    }

    pub(super) fn set_role(&mut self, name: &str, role: Role, reason: &'static str) {
        let column = self.get_or_insert(name);
        (column.role, column.role_reason) = (role, reason);
    }

    pub(super) fn set_family(&mut self, name: &str, family: FamilyKind, reason: &'static str) {
        let column = self.get_or_insert(name);
        (column.family, column.family_reason) = (Some(family), reason);
    }

    pub(super) fn add_artefact(&mut self, name: &str, kind: ArtefactKind, reason: String) {
        self.get_or_insert(name).artefacts.push(Artefact { kind, reason });
    }

    /// An image's `x` and `y` are columns only once they are selected.
    fn get_or_insert(&mut self, name: &str) -> &mut ColumnPlan {
        let index = *self.indices.entry(name.to_owned()).or_insert(self.columns.len());
        if index == self.columns.len() {
            self.columns.push(ColumnPlan { name: name.to_owned(), ..ColumnPlan::default() });
        }
        &mut self.columns[index]
    }
}
