//! Decoders of binary formats may panic on a damaged file. Here that becomes an ordinary error.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

use crate::error::{Error, InputError, Result};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs a decoder of `format` on this thread, and returns its panic as an error.
pub fn catch_decoder_panic<T>(format: &'static str, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    IS_GUARDED.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_GUARDED.set(false);
    outcome.unwrap_or_else(|_| Err(decode_error(format, "it is damaged")))
}

/// Whether a panic on this thread will become an error, so that the program's panic hook need not report it.
pub fn is_panic_guarded() -> bool {
    IS_GUARDED.get()
}

pub fn decode_error(format: &'static str, cause: impl Display) -> Error {
    InputError::invalid_format(format, cause).with_remedy("export it again, or as CSV")
}
