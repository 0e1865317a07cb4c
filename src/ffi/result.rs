//! `cyanea_result`.

use std::ffi::{CString, c_char};
use std::sync::OnceLock;

use super::boundary::{c_text, free, read, read_text};
use super::codes::{CYANEA_GAVE_UP, CYANEA_REASON_NONE};
use crate::portfolio::Response;

/// What a solve or a step came to. It never changes, so threads may share it. Its strings live as long as it does.
pub struct ResultHandle {
    response: Response,
    text: CString,
    solver: CString,
    detail: CString,
    functions: Vec<(CString, CString)>,
    path: Vec<CString>,
    json: OnceLock<CString>,
}

impl From<Response> for ResultHandle {
    fn from(response: Response) -> ResultHandle {
        ResultHandle {
            text: c_text(&response.text),
            solver: c_text(&response.solver),
            detail: c_text(&response.detail),
            functions: response
                .functions
                .iter()
                .map(|function| (c_text(&function.name), c_text(&function.body)))
                .collect(),
            path: response.path.iter().map(|fact| c_text(fact)).collect(),
            json: OnceLock::new(),
            response,
        }
    }
}

/// One of `CYANEA_SOLVED` to `CYANEA_CANCELLED`. For NULL it is `CYANEA_GAVE_UP`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_result_outcome(result: *const ResultHandle) -> i32 {
    unsafe { read(result, CYANEA_GAVE_UP, |result| Some(result.response.outcome as i32)) }
}

/// The standard SyGuS response: `(`, one `define-fun` a line and `)`; or `infeasible`; or `fail`.
///
/// A Horn file gets `sat` and a model, `unsat` or `unknown`. The last line has no newline.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_result_text(result: *const ResultHandle) -> *const c_char {
    unsafe { read_text(result, |result| Some(&result.text)) }
}

/// The solver that answered, or that ran the step. "" for a solve with no answer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_result_solver(result: *const ResultHandle) -> *const c_char {
    unsafe { read_text(result, |result| Some(&result.solver)) }
}

/// The time taken.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_result_seconds(result: *const ResultHandle) -> f64 {
    unsafe { read(result, 0.0, |result| Some(result.response.seconds)) }
}

/// The cost spent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_result_cost(result: *const ResultHandle) -> f64 {
    unsafe { read(result, 0.0, |result| Some(result.response.cost)) }
}

/// One of `CYANEA_REASON_*`. It tells "nothing in this grammar" from "no function at all".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_result_reason(result: *const ResultHandle) -> i32 {
    unsafe { read(result, CYANEA_REASON_NONE, |result| Some(result.response.reason as i32)) }
}

/// The reason in words, for people. It may be empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_result_detail(result: *const ResultHandle) -> *const c_char {
    unsafe { read_text(result, |result| Some(&result.detail)) }
}

/// The number of functions in a solution, in the order of their declarations. 0 for any other outcome.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_result_function_count(result: *const ResultHandle) -> usize {
    unsafe { read(result, 0, |result| Some(result.functions.len())) }
}

/// A function's name, without quoting bars.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_result_function_name(result: *const ResultHandle, index: usize) -> *const c_char {
    unsafe { read_text(result, |result| Some(&result.functions.get(index)?.0)) }
}

/// A function's body, as a term over its declared parameters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_result_function_body(result: *const ResultHandle, index: usize) -> *const c_char {
    unsafe { read_text(result, |result| Some(&result.functions.get(index)?.1)) }
}

/// For an unsafe transition or Horn system, the number of facts on the path to a bad state. Otherwise 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_result_path_length(result: *const ResultHandle) -> usize {
    unsafe { read(result, 0, |result| Some(result.path.len())) }
}

/// One fact of that path, such as `(inv 0 1)`. The first is initial, and each follows from earlier ones by a clause.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_result_path_fact(result: *const ResultHandle, index: usize) -> *const c_char {
    unsafe { read_text(result, |result| result.path.get(index)) }
}

/// All of the result as one JSON object, with each step's solver, time, cost and cause of failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_result_json(result: *const ResultHandle) -> *const c_char {
    unsafe {
        read_text(result, |result| Some(result.json.get_or_init(|| c_text(&result.response.to_json().to_string()))))
    }
}

/// Frees a result and its strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_result_free(result: *mut ResultHandle) {
    unsafe { free(result) }
}
