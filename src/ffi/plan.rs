//! `cyanea_plan`.

use std::ffi::{CString, c_char};

use super::boundary::{c_text, create, free, guard, hold, misuse, read, read_text};
use super::cancel::{CancelHandle, flag};
use super::error::ErrorHandle;
use super::query::QueryHandle;
use super::result::ResultHandle;
use super::selector::{SelectorHandle, given};
use crate::portfolio::{Budget, Plan};
use crate::select::{Observation, Outcome};

/// The steps to try on one query, in order, until one answers. A solver may have more than one. Threads may share it.
pub struct PlanHandle {
    plan: Plan,
    solvers: Vec<CString>,
}

/// Chooses solvers and budgets for `query`. The steps together keep within `seconds` and `cost`.
///
/// Only a report changes what the selector knows. Free the plan with `cyanea_plan_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_plan_new(
    selector: *mut SelectorHandle,
    query: *const QueryHandle,
    seconds: f64,
    cost: f64,
    out: *mut *mut PlanHandle,
    error: *mut *mut ErrorHandle,
) -> i32 {
    let budget = Budget { seconds: given(seconds), cost: given(cost) };
    unsafe {
        create(out, error, || {
            let plan = hold(selector, "selector")?.0.plan(&hold(query, "query")?.query, budget)?;
            Ok(PlanHandle { solvers: plan.steps().iter().map(|step| c_text(&step.solver)).collect(), plan })
        })
    }
}

/// The number of steps, which is 0 if no solver applies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_plan_length(plan: *const PlanHandle) -> usize {
    unsafe { read(plan, 0, |handle| Some(handle.solvers.len())) }
}

/// The name of a step's solver. It lives as long as `plan`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_plan_solver(plan: *const PlanHandle, step: usize) -> *const c_char {
    unsafe { read_text(plan, |handle| handle.solvers.get(step)) }
}

/// The time for this step alone. For a host solver each step is a fresh start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_plan_seconds(plan: *const PlanHandle, step: usize) -> f64 {
    unsafe { read(plan, 0.0, |handle| Some(handle.plan.steps().get(step)?.seconds)) }
}

/// The cost that this step may spend.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_plan_cost(plan: *const PlanHandle, step: usize) -> f64 {
    unsafe { read(plan, 0.0, |handle| Some(handle.plan.steps().get(step)?.cost)) }
}

/// Runs one step on this thread and verifies its answer, but learns nothing, so that the host can judge it first.
///
/// A native solver resumes its earlier steps. A host solver with no callback is a misuse. `cancel` may be NULL.
/// Free the result with `cyanea_result_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_plan_run(
    plan: *mut PlanHandle,
    step: usize,
    cancel: *const CancelHandle,
    out: *mut *mut ResultHandle,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe { create(out, error, || hold(plan, "plan")?.plan.run(step, &flag(cancel)).map(ResultHandle::from)) }
}

/// Teaches the selector how a step went: its outcome, and what this step alone took.
///
/// A step is reported once at most, and `seconds` and `cost` must be finite and not negative. Steps that were not
/// run need no report, and `CYANEA_CANCELLED` teaches nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_plan_report(
    plan: *mut PlanHandle,
    step: usize,
    outcome: i32,
    seconds: f64,
    cost: f64,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe { guard(error, || hold(plan, "plan")?.plan.report(step, observation(outcome, seconds, cost)?)) }
}

/// `cyanea_plan_report`, with the host's own reward in place of the configured one. It is 0 or more; more is better.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_plan_report_reward(
    plan: *mut PlanHandle,
    step: usize,
    outcome: i32,
    seconds: f64,
    cost: f64,
    reward: f64,
    error: *mut *mut ErrorHandle,
) -> i32 {
    let rewarded = || observation(outcome, seconds, cost).map(|plain| Observation { reward: Some(reward), ..plain });
    unsafe { guard(error, || hold(plan, "plan")?.plan.report(step, rewarded()?)) }
}

fn observation(code: i32, seconds: f64, cost: f64) -> Result<Observation, crate::error::Error> {
    let outcome = Outcome::from_code(code).ok_or_else(|| misuse(format!("{code} is not an outcome")))?;
    Ok(Observation::new(outcome, seconds, cost))
}

/// Frees a plan, with the searches and child processes that its steps left off.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_plan_free(plan: *mut PlanHandle) {
    unsafe { free(plan) }
}
