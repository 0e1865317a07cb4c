//! Native solvers for Horn clauses, which need only an SMT solver.
//!
//! `invariants` guesses and checks, and then learns decision trees. `unroll` looks for a short path to a bad state.

mod features;
mod hunch;
mod learn;
mod unroll;

use super::Descriptor;
use crate::limits::Stop;
use crate::search::horn::{Analysing, Analysis, Analyst, Outcome};
use crate::search::{Finding, Task};
use crate::smt::Programs;
use crate::term::Terms;
use crate::verify::Context;
use hunch::Hunches;
use learn::Learner;

pub const INVARIANTS: Descriptor =
    Descriptor { name: "invariants", applies, start: || Box::<Analysing<Invariants>>::default() };
pub const UNROLL: Descriptor =
    Descriptor { name: "unroll", applies, start: || Box::<Analysing<unroll::Unroll>>::default() };

fn applies(_: &Terms, task: &Task, programs: &Programs) -> bool {
    task.shape.horn && programs.any()
}

#[derive(Default)]
struct Invariants {
    hunches: Hunches,
    learner: Option<Learner>,
    outcome: Option<Outcome>,
}

impl Analyst for Invariants {
    fn run(&mut self, cx: &mut Context, task: &Task, analysis: &mut Analysis) -> Result<Finding, Stop> {
        let Analysis { reduced, guesser } = analysis;
        if self.outcome.is_none() {
            self.outcome = self.hunches.guess(cx, task, reduced, guesser)?;
        }
        if self.outcome.is_none() && reduced.system.is_linear() {
            let learner = self.learner.get_or_insert_with(|| Learner::new(guesser));
            self.outcome = learner.run(cx, &reduced.system, guesser)?;
        }
        match &mut self.outcome {
            Some(outcome) => outcome.conclude(cx, task, reduced),
            None => Ok(Finding::gave_up("no guess proves the property")),
        }
    }
}
