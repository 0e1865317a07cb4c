//! `cyanea_selector`, and its state as `cyanea_bytes`.

use std::ptr::null;

use super::boundary::{create, free, guard, hold, items, read};
use super::cancel::{CancelHandle, flag};
use super::config::ConfigHandle;
use super::error::ErrorHandle;
use super::query::QueryHandle;
use super::result::ResultHandle;
use crate::portfolio::{Budget, Config, Selector, lock};

/// Chooses solvers, runs them and learns. Threads may share it: it is never locked while a solver or a callback runs,
/// so solves go on side by side, each with child processes of its own.
pub struct SelectorHandle(pub(super) Selector);

/// Saved state. It never changes, so threads may share it.
pub struct BytesHandle(Vec<u8>);

/// Below 0 means the default. NaN is passed on, to be refused.
pub(super) fn given(amount: f64) -> Option<f64> {
    if amount < 0.0 { None } else { Some(amount) }
}

/// Makes a selector from a copy of `config`, or from the defaults if that is NULL. It starts no process yet.
///
/// It fails on an unknown solver, a named program that is missing, or a damaged state file. Free the selector with
/// `cyanea_selector_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_selector_new(
    config: *const ConfigHandle,
    out: *mut *mut SelectorHandle,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe {
        create(out, error, || {
            let config = config.as_ref().map_or_else(Config::new, |config| lock(&config.0).clone());
            Selector::new(&config).map(SelectorHandle)
        })
    }
}

/// Plans, runs, verifies and learns, on this thread. It returns within 50 ms of `seconds` or of a cancel, and sooner
/// only with an answer or when no solver can go on. `cancel` may be NULL. A cancelled solve teaches nothing.
///
/// Finding no answer is a result, not an error, unless it is for want of cvc5 or z3. Free the result with
/// `cyanea_result_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_solve(
    selector: *mut SelectorHandle,
    query: *const QueryHandle,
    seconds: f64,
    cost: f64,
    cancel: *const CancelHandle,
    out: *mut *mut ResultHandle,
    error: *mut *mut ErrorHandle,
) -> i32 {
    let budget = Budget { seconds: given(seconds), cost: given(cost) };
    unsafe {
        create(out, error, || {
            let (selector, query) = (hold(selector, "selector")?, hold(query, "query")?);
            selector.0.solve(&query.query, budget, &flag(cancel)).map(ResultHandle::from)
        })
    }
}

/// The number of queries that the selector remembers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_selector_history_length(selector: *const SelectorHandle) -> usize {
    unsafe { read(selector, 0, |selector| Some(selector.0.with_history(|history| history.len()))) }
}

/// What the selector has learned, in the format of a state file. Free it with `cyanea_bytes_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_selector_save(
    selector: *const SelectorHandle,
    out: *mut *mut BytesHandle,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe { create(out, error, || hold(selector, "selector")?.0.save().map(BytesHandle)) }
}

/// Replaces what the selector has learned, in its state file too, by saved state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_selector_load(
    selector: *mut SelectorHandle,
    data: *const u8,
    length: usize,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe { guard(error, || hold(selector, "selector")?.0.load(items(data, length, "data")?)) }
}

/// Adds saved state to what the selector has learned. The order of merges, and repeating one, make no difference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_selector_merge(
    selector: *mut SelectorHandle,
    data: *const u8,
    length: usize,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe { guard(error, || hold(selector, "selector")?.0.merge(items(data, length, "data")?)) }
}

/// Frees a selector, and ends its child processes. Its plans and results stay valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_selector_free(selector: *mut SelectorHandle) {
    unsafe { free(selector) }
}

/// The bytes, which live as long as `bytes`. NULL for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_bytes_data(bytes: *const BytesHandle) -> *const u8 {
    unsafe { read(bytes, null(), |bytes| Some(bytes.0.as_ptr())) }
}

/// The number of bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_bytes_length(bytes: *const BytesHandle) -> usize {
    unsafe { read(bytes, 0, |bytes| Some(bytes.0.len())) }
}

/// Frees saved state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_bytes_free(bytes: *mut BytesHandle) {
    unsafe { free(bytes) }
}
