//! `cyanea_script`.

use std::ffi::c_char;
use std::ptr::null_mut;
use std::sync::Mutex;

use super::boundary::{free, guard, hold, items, new_handle, present, read};
use super::error::ErrorHandle;
use super::query::QueryHandle;
use crate::portfolio::{Script, lock};

/// A text that arrives in pieces, and yields a query at each `check-synth`. Threads may share it.
pub struct ScriptHandle(Mutex<Script>);

/// An empty script. Free it with `cyanea_script_free`.
#[unsafe(no_mangle)]
pub extern "C" fn cyanea_script_new() -> *mut ScriptHandle {
    new_handle(ScriptHandle(Mutex::default()))
}

/// Adds the next piece, which may end anywhere, even inside a character. `cyanea_script_next` reads it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_script_feed(
    script: *mut ScriptHandle,
    text: *const c_char,
    length: usize,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe { guard(error, || lock(&hold(script, "script")?.0).feed(items(text.cast(), length, "text")?)) }
}

/// Says that the text has ended, so that `cyanea_script_next` reports an unfinished command as an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_script_finish(script: *mut ScriptHandle, error: *mut *mut ErrorHandle) -> i32 {
    unsafe { guard(error, || hold(script, "script").map(|script| lock(&script.0).finish())) }
}

/// Reads up to the next `check-synth`, and gives its query. If the text so far has no more, it succeeds and gives NULL.
///
/// The query outlives the script: free it with `cyanea_query_free`. After an error, every later call repeats it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_script_next(
    script: *mut ScriptHandle,
    out: *mut *mut QueryHandle,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe {
        guard(error, || {
            present(out, "out")?;
            let query = lock(&hold(script, "script")?.0).next_query()?;
            out.write(query.map_or(null_mut(), |query| new_handle(query.into())));
            Ok(())
        })
    }
}

/// 1 if there is no point in feeding more, since the script was finished or has read `(exit)`. Otherwise 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_script_has_ended(script: *const ScriptHandle) -> i32 {
    unsafe { read(script, 0, |script| Some(lock(&script.0).has_ended().into())) }
}

/// Frees a script.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_script_free(script: *mut ScriptHandle) {
    unsafe { free(script) }
}
