//! Which columns play which part in a fit.

/// What sort of columns a fit wants.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    /// Measurements, or else the 0/1 columns if there is nothing else.
    #[default]
    Auto,
    /// Numbers on a scale.
    Measurements,
    /// Whole numbers from zero.
    Counts,
    /// 0 and 1, or yes and no.
    Binary,
    /// Words or codes.
    Categories,
}

/// Which columns play which part. Each is a name or a position from 1.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Selection {
    /// The columns to fit; by default, those that suit `kind`.
    pub columns: Option<Vec<String>>,
    /// A column of documents to fit instead.
    pub text: Option<String>,
    /// A count for each row.
    pub weights: Option<String>,
    /// Known classes, for the fit to use.
    pub labels: Option<String>,
    /// Classes to compare the fit with.
    pub truth: Option<String>,
    /// What sort of columns to fit.
    pub kind: Kind,
}
