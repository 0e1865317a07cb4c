//! Horn clauses, for the solvers that look for invariants.
//!
//! A problem is read as a [`System`] of rules, and [`Reduced`] to a smaller one. A solver's [`Outcome`] for that
//! becomes an answer, or a path that the evaluator has replayed. The solvers of one task share an [`Analysis`].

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

pub use lemmas::{Induction, Lemmas};
pub use reduce::Reduced;
pub use replay::{Fact, Replay, Step, same_arguments};
pub use system::{Rule, System, at_call, predicate_of};

use super::{Finding, Task, rewrite};
use crate::limits::Stop;
use crate::term::TermId;
use crate::verify::Context;
use guess::Guesser;

/// Reducing a system and expanding its model cannot resume, so they may run this far past a slice.
const GRACE: Duration = Duration::from_secs(1);

/// The reduced system of a task, and the lemmas that have been proved about it.
pub struct Analysis {
    pub reduced: Reduced,
    pub guesser: Guesser,
}

impl Analysis {
    /// Lends `work` the task's analysis, which begins on first use.
    pub fn with(
        cx: &mut Context,
        task: &Task,
        work: impl FnOnce(&mut Context, &mut Analysis) -> Result<Finding, Stop>,
    ) -> Result<Finding, Stop> {
        let key = &task.problem.functions;
        let mut analysis = match cx.knowledge.lemmas.remove(key).and_then(|it| it.downcast().ok()) {
            Some(analysis) => analysis,
            None => {
                let Some(posed) = System::of(cx.terms, &task.problem) else { return Ok(not_horn()) };
                let limits = cx.limits.with_grace(GRACE);
                let reduced = match Reduced::of(cx.terms, posed, &limits) {
                    Err(Stop::Time) if limits.with_grace(GRACE).check().is_ok() => {
                        return Ok(Finding::gave_up("the system is too large to reduce"));
                    }
                    reduced => reduced?,
                };
                Box::new(Analysis { guesser: Guesser::new(cx, &reduced.system), reduced })
            }
        };
        let finding = work(cx, &mut analysis);
        cx.knowledge.lemmas.insert(key.clone(), analysis);
        finding
    }
}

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
