//! The settings that an error can refer to.

/// Gives the name under which the user knows a setting, such as a command-line flag.
pub type SettingNamer<'a> = &'a dyn Fn(Setting) -> &'static str;

/// Declares [`Setting`] and its field names from one table.
macro_rules! declare_settings {
    ($($variant:ident = $field:literal,)+) => {
        /// A field of [`crate::analysis::Settings`], [`crate::data::Selection`] or [`crate::data::ReadOptions`].
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Setting {
            $(#[doc = concat!("`", $field, "`")] $variant,)+
        }

        impl Setting {
            /// Every setting.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name of the field in the library.
            pub fn field_name(self) -> &'static str {
                match self {
                    $(Self::$variant => $field,)+
                }
            }
        }
    };
}

declare_settings! {
    Columns = "columns",
    Exclude = "exclude",
    Conditions = "conditions",
    Within = "within",
    Text = "text",
    Weights = "weights",
    Labels = "labels",
    Truth = "truth",
    Response = "response",
    Covariates = "covariates",

    Degree = "degree",
    Subject = "subject",
    Markov = "markov",
    K = "k",
    Family = "family",
    Log = "log",
    Df = "df",
    Period = "period",
    Censor = "censor",
    Event = "event",
    Upper = "upper",
    Truncate = "truncate",
    Artefacts = "artefacts",
    Clusters = "clusters",
    WeightType = "weight_type",
    Covariance = "covariance",
    Algorithm = "algorithm",
    Criterion = "criterion",
    Init = "init",
    Starts = "starts",
    Start = "start",
    Means = "means",
    Sds = "sds",
    Proportions = "proportions",
    Seed = "seed",
    Tolerance = "tolerance",
    MaxIterations = "max_iterations",
    Prior = "prior",
    PriorStrength = "prior",
    Fixed = "fixed",
    Noise = "noise",
    Bootstrap = "bootstrap",
    TestK = "test_k",

    Delimiter = "delimiter",
    Decimal = "decimal",
    Encoding = "encoding",
    Sheet = "sheet",
    Skip = "skip",
    NoHeader = "no_header",
}
