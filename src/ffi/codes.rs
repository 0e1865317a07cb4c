//! The numbers of the C API. Those of Rust's enums are held to them at compile time.

use crate::{Level, Outcome, Reason, Status};

/// Outcome: there is a verified solution.
pub const CYANEA_SOLVED: i32 = 0;
/// Outcome: it is proved that there is no solution. The reason says of what.
pub const CYANEA_INFEASIBLE: i32 = 1;
/// Outcome: more time would not help.
pub const CYANEA_GAVE_UP: i32 = 2;
/// Outcome: the time ran out.
pub const CYANEA_OUT_OF_TIME: i32 = 3;
/// Outcome: the cost budget ran out.
pub const CYANEA_OUT_OF_COST: i32 = 4;
/// Outcome: the `memory` limit was reached.
pub const CYANEA_OUT_OF_MEMORY: i32 = 5;
/// Outcome: the cancel flag was raised.
pub const CYANEA_CANCELLED: i32 = 6;

/// Reason: the outcome says all there is.
pub const CYANEA_REASON_NONE: i32 = 0;
/// Reason: no term of the grammar meets the constraints. A wider grammar might.
pub const CYANEA_REASON_NOTHING_IN_GRAMMAR: i32 = 1;
/// Reason: no function at all meets the constraints.
pub const CYANEA_REASON_NO_FUNCTION: i32 = 2;
/// Reason: the step needs cvc5 or z3, and it is not installed.
pub const CYANEA_REASON_MISSING_SOLVER: i32 = 3;
/// Reason: a model could not be asked. The step teaches nothing, even if it is reported.
pub const CYANEA_REASON_OUTAGE: i32 = 4;

/// Error kind: the input is not well-formed or not well-sorted.
pub const CYANEA_ERROR_MALFORMED: i32 = 1;
/// Error kind: the input is well-formed, but uses a feature that cyanea lacks.
pub const CYANEA_ERROR_UNSUPPORTED: i32 = 2;
/// Error kind: the input is past a documented limit.
pub const CYANEA_ERROR_LIMIT: i32 = 3;
/// Error kind: a program that is needed is not installed. The message says which.
pub const CYANEA_ERROR_MISSING_SOLVER: i32 = 4;
/// Error kind: the call breaks a rule of this header.
pub const CYANEA_ERROR_MISUSE: i32 = 5;
/// Error kind: a file could not be read or written.
pub const CYANEA_ERROR_IO: i32 = 6;
/// Error kind: a fault in cyanea. Every handle is still safe to free.
pub const CYANEA_ERROR_INTERNAL: i32 = 7;

/// Verdict: the candidate is in the grammar and meets the constraints.
pub const CYANEA_VERDICT_VALID: i32 = 0;
/// Verdict: the candidate is not allowed, as it lies outside the grammar.
pub const CYANEA_VERDICT_NOT_ALLOWED: i32 = 1;
/// Verdict: the candidate breaks a constraint.
pub const CYANEA_VERDICT_REFUTED: i32 = 2;
/// Verdict: the time ran out, the call was cancelled, or the SMT solver could not tell. The detail says which.
pub const CYANEA_VERDICT_UNKNOWN: i32 = 3;

/// Log level: something that the user should fix, such as a state file that cannot be written.
pub const CYANEA_LOG_WARNING: i32 = 0;
/// Log level: a step has begun or ended.
pub const CYANEA_LOG_PROGRESS: i32 = 1;

const _: () = {
    assert!(CYANEA_SOLVED == Outcome::Solved as i32);
    assert!(CYANEA_INFEASIBLE == Outcome::Infeasible as i32);
    assert!(CYANEA_GAVE_UP == Outcome::GaveUp as i32);
    assert!(CYANEA_OUT_OF_TIME == Outcome::OutOfTime as i32);
    assert!(CYANEA_OUT_OF_COST == Outcome::OutOfCost as i32);
    assert!(CYANEA_OUT_OF_MEMORY == Outcome::OutOfMemory as i32);
    assert!(CYANEA_CANCELLED == Outcome::Cancelled as i32);
    assert!(CYANEA_REASON_NONE == Reason::None as i32);
    assert!(CYANEA_REASON_NOTHING_IN_GRAMMAR == Reason::NothingInGrammar as i32);
    assert!(CYANEA_REASON_NO_FUNCTION == Reason::NoFunction as i32);
    assert!(CYANEA_REASON_MISSING_SOLVER == Reason::MissingSolver as i32);
    assert!(CYANEA_REASON_OUTAGE == Reason::Outage as i32);
    assert!(CYANEA_VERDICT_VALID == Status::Valid as i32);
    assert!(CYANEA_VERDICT_NOT_ALLOWED == Status::NotAllowed as i32);
    assert!(CYANEA_VERDICT_REFUTED == Status::Refuted as i32);
    assert!(CYANEA_VERDICT_UNKNOWN == Status::Unknown as i32);
    assert!(CYANEA_LOG_WARNING == Level::Warning as i32);
    assert!(CYANEA_LOG_PROGRESS == Level::Progress as i32);
};
