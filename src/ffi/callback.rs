//! The host's callbacks: a solver, with its `cyanea_reply`, and the log.

use std::ffi::{c_char, c_void};
use std::sync::{Arc, OnceLock};

use super::boundary::{c_text, guard, items, misuse, present, word};
use super::cancel::CancelHandle;
use super::config::{ConfigHandle, change};
use super::error::ErrorHandle;
use super::query::QueryHandle;
use crate::error::Error;
use crate::portfolio::{Config, HostReply, HostRequest};
use crate::select::Outcome;

/// Where a solver callback leaves its answer. It is lent to that one call, on its thread, and is never freed.
pub struct ReplyHandle(HostReply);

/// Runs one step of a host's solver, from a fresh start, and returns its outcome, such as `CYANEA_SOLVED`.
///
/// The library cannot interrupt it, so it must keep to `seconds` and watch `cancel`. The three handles are lent for
/// the call, and must not be freed. On a problem, a solution is verified, and `CYANEA_INFEASIBLE` counts as giving
/// up, since it comes with no proof. On a query that is only features, the outcome stands.
pub type SolverCallback = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        query: *const QueryHandle,
        seconds: f64,
        cost: f64,
        cancel: *const CancelHandle,
        reply: *mut ReplyHandle,
    ) -> i32,
>;

/// Takes one message, with no newline. `level` is one of `CYANEA_LOG_*`. The message is lent for the call.
pub type LogCallback = Option<unsafe extern "C" fn(context: *mut c_void, level: i32, message: *const c_char)>;

/// Frees a callback's context. It is called once, when no configuration, selector or plan can use the callback any
/// more, on the thread that lets go of the last of them. It must not call the library.
pub type ReleaseCallback = Option<unsafe extern "C" fn(context: *mut c_void)>;

/// The host's pointer, which is released with the last callback that holds it.
pub(super) struct Context {
    pointer: *mut c_void,
    release: OnceLock<ReleaseCallback>,
}

// SAFETY: the header requires callbacks to be safe on every thread that calls the library.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub(super) fn pointer(&self) -> *mut c_void {
        self.pointer
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Some(Some(release)) = self.release.get() {
            // SAFETY: this is the one call that the host expects.
            unsafe { release(self.pointer) }
        }
    }
}

/// The body of an export that installs a callback. The context passes to the library only if `install` succeeds.
pub(super) unsafe fn install_callback(
    config: *mut ConfigHandle,
    pointer: *mut c_void,
    release: ReleaseCallback,
    error: *mut *mut ErrorHandle,
    install: impl FnOnce(&mut Config, Arc<Context>) -> Result<&mut Config, Error>,
) -> i32 {
    let context = Arc::new(Context { pointer, release: OnceLock::new() });
    let status = unsafe { change(config, error, |config| install(config, context.clone())) };
    context.release.get_or_init(|| release.filter(|_| status == 0));
    status
}

/// Adds a host solver that `cyanea_solve` and `cyanea_plan_run` run by calling `solver`.
///
/// `context` is passed to it as it is. `release` may be NULL, and is not called if this call fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_config_add_callback_solver(
    config: *mut ConfigHandle,
    name: *const c_char,
    solver: SolverCallback,
    context: *mut c_void,
    release: ReleaseCallback,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe {
        install_callback(config, context, release, error, |config, context| {
            let solver = solver.ok_or_else(|| misuse("`solver` is NULL"))?;
            config.add_callback_solver(word(name, "name")?, move |request: &HostRequest| {
                let query = Arc::new(QueryHandle::from(request.query.clone()));
                let cancel = Arc::new(CancelHandle(request.cancel.clone()));
                let (query, cancel) = (Arc::as_ptr(&query), Arc::as_ptr(&cancel));
                let mut reply = ReplyHandle(HostReply::new(Outcome::GaveUp, ""));
                let code = solver(context.pointer(), query, request.seconds, request.cost, cancel, &mut reply);
                match Outcome::from_code(code) {
                    Some(outcome) => HostReply { outcome, ..reply.0 },
                    None => HostReply { text: format!("the callback returned {code}, which is no outcome"), ..reply.0 },
                }
            })
        })
    }
}

/// Sets where messages go, in place of any earlier log. With none they are dropped: the library never prints.
///
/// `context` is passed to `log` as it is. `release` may be NULL, and is not called if this call fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_config_set_log(
    config: *mut ConfigHandle,
    log: LogCallback,
    context: *mut c_void,
    release: ReleaseCallback,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe {
        install_callback(config, context, release, error, |config, context| {
            let log = log.ok_or_else(|| misuse("`log` is NULL"))?;
            Ok(config.set_log(move |level, message| log(context.pointer(), level as i32, c_text(message).as_ptr())))
        })
    }
}

/// Gives the `define-fun`s of a solution, or for any other outcome its cause, and what the step cost.
///
/// The text is copied. Without this call the text is empty and the cost is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_reply_set(
    reply: *mut ReplyHandle,
    text: *const c_char,
    length: usize,
    cost: f64,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe {
        guard(error, || {
            present(reply, "reply")?;
            let text = str::from_utf8(items(text.cast(), length, "text")?);
            let text = text.map_err(|_| misuse("`text` is not valid UTF-8"))?.to_owned();
            crate::select::check_amount("the cost", cost)?;
            ((*reply).0.text, (*reply).0.cost) = (text, cost);
            Ok(())
        })
    }
}
