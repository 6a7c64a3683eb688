//! Boxes that open over a view, and receive the keys until they close.

mod dialog;
mod explanation;
mod export;
mod glossary;
mod open;
mod palette;
mod prompt;
mod text;
mod text_field;

pub use dialog::{Dialog, DialogResult, PromptId};
pub use export::ExportDialog;
pub use open::OpenDialog;
pub use palette::{PaletteCommand, PaletteDialog};
pub use prompt::PromptDialog;
pub use text::{HelpSection, TextDialog, ViewKey};
pub use text_field::expand_home;
