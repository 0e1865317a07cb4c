//! `cyanea_verdict`.

use std::ffi::{CString, c_char};

use super::boundary::{c_text, create, free, hold, items, read, read_text};
use super::cancel::{CancelHandle, flag};
use super::codes::CYANEA_VERDICT_UNKNOWN;
use super::error::ErrorHandle;
use super::query::QueryHandle;
use super::selector::{SelectorHandle, given};

/// What verification made of a candidate. It never changes, so threads may share it. Its strings live as long as it
/// does.
pub struct VerdictHandle {
    status: i32,
    detail: CString,
    counterexample: Vec<(CString, CString)>,
}

/// Checks the host's own candidate, one `define-fun` for each function, as every solver's answer is checked.
///
/// A candidate that cannot be read, or has the wrong signature, is `CYANEA_ERROR_MALFORMED`. Nothing is learned.
/// `cancel` may be NULL. Free the verdict with `cyanea_verdict_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_verify(
    selector: *mut SelectorHandle,
    query: *const QueryHandle,
    candidate: *const c_char,
    length: usize,
    seconds: f64,
    cancel: *const CancelHandle,
    out: *mut *mut VerdictHandle,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe {
        create(out, error, || {
            let (selector, query) = (hold(selector, "selector")?, hold(query, "query")?);
            let candidate = items(candidate.cast::<u8>(), length, "candidate")?;
            let verdict = selector.0.verify(&query.query, candidate, given(seconds), &flag(cancel))?;
            let counterexample = verdict.counterexample.iter().map(|(name, value)| (c_text(name), c_text(value)));
            Ok(VerdictHandle {
                status: verdict.status as i32,
                detail: c_text(&verdict.detail),
                counterexample: counterexample.collect(),
            })
        })
    }
}

/// One of `CYANEA_VERDICT_*`. For NULL it is `CYANEA_VERDICT_UNKNOWN`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_verdict_status(verdict: *const VerdictHandle) -> i32 {
    unsafe { read(verdict, CYANEA_VERDICT_UNKNOWN, |verdict| Some(verdict.status)) }
}

/// The cause in words. It is empty for a valid candidate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_verdict_detail(verdict: *const VerdictHandle) -> *const c_char {
    unsafe { read_text(verdict, |verdict| Some(&verdict.detail)) }
}

/// The number of variables in the counterexample. It is 0 if the broken constraint is an example, which has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_verdict_variable_count(verdict: *const VerdictHandle) -> usize {
    unsafe { read(verdict, 0, |verdict| Some(verdict.counterexample.len())) }
}

/// A variable's name, without quoting bars.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_verdict_variable_name(verdict: *const VerdictHandle, index: usize) -> *const c_char {
    unsafe { read_text(verdict, |verdict| Some(&verdict.counterexample.get(index)?.0)) }
}

/// A variable's value in the counterexample, as a term such as `(- 3)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_verdict_variable_value(verdict: *const VerdictHandle, index: usize) -> *const c_char {
    unsafe { read_text(verdict, |verdict| Some(&verdict.counterexample.get(index)?.1)) }
}

/// Frees a verdict and its strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_verdict_free(verdict: *mut VerdictHandle) {
    unsafe { free(verdict) }
}
