//! The values of `--family`.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};

use crate::analysis::FamilyGroup;
use crate::error::Result;
use crate::family::FamilyKind;

const AUTO: &str = "auto";

#[derive(Debug, Clone, PartialEq)]
pub enum FamilyOption {
    Auto,
    All(FamilyKind),
    Group(FamilyGroup),
}

impl FamilyOption {
    fn parse(text: String) -> Result<Self> {
        match text {
            _ if text.eq_ignore_ascii_case(AUTO) => Ok(Self::Auto),
            _ if text.contains(':') => text.parse().map(Self::Group),
            _ => text.parse().map(Self::All),
        }
    }

    pub fn get_family(&self) -> Option<FamilyKind> {
        if let Self::All(family) = self { Some(*family) } else { None }
    }

    pub fn get_group(&self) -> Option<FamilyGroup> {
        if let Self::Group(group) = self { Some(group.clone()) } else { None }
    }
}

/// Lists the names in the help and in completions, while it also takes a name with columns.
#[derive(Clone)]
pub struct FamilyParser;

impl TypedValueParser for FamilyParser {
    type Value = FamilyOption;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &OsStr,
    ) -> std::result::Result<FamilyOption, clap::Error> {
        StringValueParser::new().try_map(FamilyOption::parse).parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(
            FamilyKind::ALL.iter().map(|family| family.name()).chain([AUTO]).map(PossibleValue::new),
        ))
    }
}
