//! Remarks about the data or the fit that the user should see beside the result.

use serde::{Deserialize, Serialize};

/// One remark, in plain words.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// A stable name for scripts, such as `collapsed` or `rows-left-out`.
    pub kind: String,
    /// The remark itself.
    pub message: String,
}

impl Note {
    pub(crate) fn new(kind: &str, message: impl Into<String>) -> Self {
        Self { kind: kind.to_owned(), message: message.into() }
    }
}
