//! Horn clauses, for the solvers that look for invariants.
//!
//! A problem is read as a [`System`] of rules, and [`Reduced`] to a smaller one. A solver's [`Outcome`] for that
//! becomes an answer, or a path that the evaluator has replayed. The solvers of one task share an [`Analysis`].

mod analysis;
pub mod guess;
mod inline;
mod lemmas;
mod reduce;
mod replay;
mod slice;
mod split;
mod system;
mod tidy;

use std::time::Duration;

pub use analysis::{Analysing, Analysis, Analyst};
pub use lemmas::{Induction, Lemmas};
pub use reduce::Reduced;
pub use replay::{Fact, Replay, Step, same_arguments};
pub use system::{Rule, System, at_call, predicate_of};

use super::{Finding, Task, rewrite};
use crate::limits::Stop;
use crate::term::TermId;
use crate::verify::Context;

/// Reducing a system and expanding its model cannot resume, so they may run this far past a slice.
const GRACE: Duration = Duration::from_millis(300);

pub fn not_horn() -> Finding {
    Finding::gave_up("the constraints do not amount to Horn clauses")
}

/// What a solver claims of a reduced system.
pub enum Outcome {
    /// A lowered formula for each predicate.
    Safe(Vec<TermId>),
    Unsafe(Box<Replay>),
}

impl Outcome {
    /// What follows for the task. After a [`Stop`] it can be called again.
    pub fn conclude(&mut self, cx: &mut Context, task: &Task, reduced: &Reduced) -> Result<Finding, Stop> {
        let formulas = match self {
            Outcome::Unsafe(replay) => return replay.run(cx, reduced),
            Outcome::Safe(formulas) => formulas,
        };
        let mut bodies = reduced.model(cx.terms, formulas, &cx.limits)?;
        for (&function, body) in task.problem.functions.iter().zip(&mut bodies) {
            *body = rewrite::into_grammar(cx, &task.problem, function, *body)?.unwrap_or(*body);
        }
        Ok(Finding::Answer(bodies))
    }
}
