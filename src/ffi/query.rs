//! `cyanea_query`.

use std::ffi::{CString, c_char};
use std::sync::OnceLock;

use super::boundary::{c_text, create, free, items, or_none, read, read_text};
use super::error::ErrorHandle;
use crate::portfolio::Query;

/// One problem, or one vector of features. It never changes, so threads and selectors may share it.
pub struct QueryHandle {
    pub(super) query: Query,
    text: OnceLock<CString>,
}

impl From<Query> for QueryHandle {
    fn from(query: Query) -> QueryHandle {
        QueryHandle { query, text: OnceLock::new() }
    }
}

/// Reads and sort-checks one problem: SyGuS-IF 2.1 or 1, or SMT-LIB Horn clauses. `text` needs no NUL.
///
/// The `check-synth` may be left out. For a text with several, use `cyanea_script`. Free the query with
/// `cyanea_query_free`. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_query_parse(
    text: *const c_char,
    length: usize,
    out: *mut *mut QueryHandle,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe { create(out, error, || Ok(Query::parse(items(text.cast::<u8>(), length, "text")?)?.into())) }
}

/// A query that is only the host's own features, for choosing among host solvers.
///
/// The numbers must be finite, and all the queries of one selector must have equally many. Free the query with
/// `cyanea_query_free`. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_query_from_features(
    features: *const f64,
    count: usize,
    out: *mut *mut QueryHandle,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe { create(out, error, || Ok(Query::from_features(items(features, count, "features")?)?.into())) }
}

/// The problem in SyGuS-IF 2.1, or "" for a query that is only features. It lives as long as `query`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_query_text(query: *const QueryHandle) -> *const c_char {
    unsafe { read_text(query, |handle| or_none(|| handle.text.get_or_init(|| c_text(&handle.query.text())))) }
}

/// The number of features that the selector sees.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_query_feature_count(query: *const QueryHandle) -> usize {
    unsafe { read(query, 0, |handle| or_none(|| handle.query.features().values().len())) }
}

/// One feature, rounded to single precision as the selector keeps it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_query_feature(query: *const QueryHandle, index: usize) -> f64 {
    unsafe {
        read(query, 0.0, |handle| or_none(|| handle.query.features())?.values().get(index).map(|&value| value.into()))
    }
}

/// Frees a query. Plans that were made for it keep what they need.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_query_free(query: *mut QueryHandle) {
    unsafe { free(query) }
}
