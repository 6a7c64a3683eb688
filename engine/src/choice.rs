//! Enums whose variants users name on a command line or in a file.

use std::fmt::Display;

use crate::error::{Error, UsageError};

/// The error for a name that is none of the `choices` of this `kind`.
pub fn create_choice_error(kind: &'static str, name: &str, choices: &[impl Display]) -> Error {
    UsageError::unknown_choice(kind, name, choices).into()
}

/// Declares such an enum, with strum's conversions, and with `ALL` and `name` as inherent items so that
/// callers need not import strum's traits.
macro_rules! declare_choice {
    ($(#[$about:meta])* $type:ident, $kind:literal { $($(#[$meaning:meta])* $variant:ident = $name:literal,)+ }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[strum(ascii_case_insensitive, parse_err_ty = $crate::error::Error, parse_err_fn = Self::create_error)]
        pub enum $type {
            $($(#[$meaning])* #[strum(serialize = $name)] $variant,)+
        }

        impl $type {
            /// Every choice, in the order that they are offered.
            pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

            /// The name that options and files use.
            pub fn name(self) -> &'static str {
                self.into()
            }

            fn create_error(name: &str) -> $crate::error::Error {
                $crate::choice::create_choice_error($kind, name, Self::ALL)
            }
        }
    };
}

pub(crate) use declare_choice;
