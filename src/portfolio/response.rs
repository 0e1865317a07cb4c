//! What a solve or a step came to, and its trace as JSON.

use std::fmt;

use serde_json::{Value, json};

use crate::limits::Stop;
use crate::select::Outcome;

/// Why a query has no solution, or why none was found. The numbers are those of the C API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The outcome says all there is.
    None = 0,
    /// No term of the grammar meets the constraints. A wider grammar might.
    NothingInGrammar = 1,
    /// No function at all meets the constraints.
    NoFunction = 2,
    /// The work needs cvc5 or z3, and it is not installed.
    MissingSolver = 3,
    /// A model could not be asked. The step teaches nothing, even if it is reported.
    Outage = 4,
}

impl Reason {
    pub fn name(self) -> &'static str {
        ["none", "nothing-in-grammar", "no-function", "missing-solver", "outage"][self as usize]
    }
}

/// The word for an outcome in traces and logs.
pub fn outcome_name(outcome: Outcome) -> &'static str {
    ["solved", "infeasible", "gave-up", "out-of-time", "out-of-cost", "out-of-memory", "cancelled"][outcome as usize]
}

/// One function of a solution.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    /// A term over the declared parameters.
    pub body: String,
}

/// One step that was run.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub solver: String,
    /// The time that the plan gave it.
    pub budget: f64,
    pub outcome: Outcome,
    pub reason: Reason,
    pub detail: String,
    pub seconds: f64,
    pub cost: f64,
}

impl Attempt {
    pub(super) fn of(response: &Response, budget: f64) -> Attempt {
        let &Response { outcome, reason, seconds, cost, .. } = response;
        Attempt {
            solver: response.solver.clone(),
            budget,
            outcome,
            reason,
            detail: response.detail.clone(),
            seconds,
            cost,
        }
    }
}

/// The result of a solve, or of one step of a plan.
#[derive(Clone, Debug)]
pub struct Response {
    pub outcome: Outcome,
    /// The standard response, with no last newline: the definitions, `infeasible` or `fail`. A Horn file gets
    /// `sat` and a model, `unsat` or `unknown`.
    pub text: String,
    /// The solver that answered, or that ran the step. Empty for a solve with no answer.
    pub solver: String,
    pub seconds: f64,
    pub cost: f64,
    pub reason: Reason,
    /// The reason in words.
    pub detail: String,
    pub functions: Vec<Definition>,
    /// For an unsafe Horn system, the facts that lead from the initial states to a bad one, such as `(inv 0 1)`.
    pub path: Vec<String>,
    pub attempts: Vec<Attempt>,
}

impl Response {
    /// A response whose other fields are empty.
    pub fn new(outcome: Outcome, reason: Reason, detail: impl Into<String>) -> Response {
        Response {
            outcome,
            text: String::new(),
            solver: String::new(),
            seconds: 0.0,
            cost: 0.0,
            reason,
            detail: detail.into(),
            functions: Vec::new(),
            path: Vec::new(),
            attempts: Vec::new(),
        }
    }

    /// All of the response as one JSON object.
    pub fn to_json(&self) -> Value {
        let steps = self.attempts.iter().map(|attempt| {
            json!({
                "solver": attempt.solver,
                "budget": attempt.budget,
                "outcome": outcome_name(attempt.outcome),
                "reason": attempt.reason.name(),
                "detail": attempt.detail,
                "seconds": attempt.seconds,
                "cost": attempt.cost,
            })
        });
        let functions = self.functions.iter().map(|function| json!({"name": function.name, "body": function.body}));
        json!({
            "outcome": outcome_name(self.outcome),
            "text": self.text,
            "solver": self.solver,
            "seconds": self.seconds,
            "cost": self.cost,
            "reason": self.reason.name(),
            "detail": self.detail,
            "functions": functions.collect::<Value>(),
            "path": self.path,
            "steps": steps.collect::<Value>(),
        })
    }
}

impl From<Stop> for Outcome {
    fn from(stop: Stop) -> Outcome {
        match stop {
            Stop::Time => Outcome::OutOfTime,
            Stop::Cancelled => Outcome::Cancelled,
            Stop::Memory => Outcome::OutOfMemory,
        }
    }
}

/// `SOLVER: OUTCOME`, and the detail if there is one.
impl fmt::Display for Attempt {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.solver, outcome_name(self.outcome))?;
        if self.detail.is_empty() { Ok(()) } else { write!(out, " ({})", self.detail) }
    }
}
