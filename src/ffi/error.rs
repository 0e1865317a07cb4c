//! `cyanea_error`.

use std::ffi::{CString, c_char};

use super::boundary::{c_text, free, read, read_text};
use super::codes::*;
use crate::error::{Error, ErrorKind};

/// Why a call failed. It never changes, so threads may share it.
pub struct ErrorHandle {
    pub(super) kind: i32,
    message: CString,
    line: u32,
    column: u32,
}

impl From<Error> for ErrorHandle {
    fn from(error: Error) -> ErrorHandle {
        let kind = match error.kind {
            ErrorKind::Malformed => CYANEA_ERROR_MALFORMED,
            ErrorKind::Unsupported => CYANEA_ERROR_UNSUPPORTED,
            ErrorKind::Limit => CYANEA_ERROR_LIMIT,
            ErrorKind::MissingSolver => CYANEA_ERROR_MISSING_SOLVER,
            ErrorKind::Misuse => CYANEA_ERROR_MISUSE,
            ErrorKind::Io => CYANEA_ERROR_IO,
            ErrorKind::Internal => CYANEA_ERROR_INTERNAL,
        };
        let (line, column) = error.position.map_or((0, 0), |position| (position.line, position.column));
        ErrorHandle { kind, message: c_text(&error.to_string()), line, column }
    }
}

/// The cause, after `LINE:COLUMN: ` if it lies in a text. It lives as long as `error`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_error_message(error: *const ErrorHandle) -> *const c_char {
    unsafe { read_text(error, |error| Some(&error.message)) }
}

/// One of `CYANEA_ERROR_*`, the same that the failed call returned. 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_error_kind(error: *const ErrorHandle) -> i32 {
    unsafe { read(error, 0, |error| Some(error.kind)) }
}

/// The line of the fault, from 1. 0 if it does not lie in a text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_error_line(error: *const ErrorHandle) -> u32 {
    unsafe { read(error, 0, |error| Some(error.line)) }
}

/// The column of the fault, in characters from 1. 0 if it does not lie in a text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_error_column(error: *const ErrorHandle) -> u32 {
    unsafe { read(error, 0, |error| Some(error.column)) }
}

/// Frees an error and its message.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_error_free(error: *mut ErrorHandle) {
    unsafe { free(error) }
}
