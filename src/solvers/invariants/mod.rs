//! Native solvers for Horn clauses, which need only an SMT solver.
//!
//! `invariants` guesses and checks, and then learns decision trees. `unroll` looks for a short path to a bad state.

mod unroll;

use super::Descriptor;
use crate::limits::Stop;
use crate::search::horn::{Analysis, Outcome};
use crate::search::{Finding, Solver, Task};
use crate::smt::Programs;
use crate::term::Terms;
use crate::verify::Context;

pub const INVARIANTS: Descriptor = Descriptor { name: "invariants", applies, start: || Box::<Invariants>::default() };
pub const UNROLL: Descriptor = Descriptor { name: "unroll", applies, start: || Box::<unroll::Unroll>::default() };

fn applies(_: &Terms, task: &Task, programs: &Programs) -> bool {
    task.shape.horn && programs.any()
}

#[derive(Default)]
struct Invariants {
    outcome: Option<Outcome>,
}

impl Solver for Invariants {
    fn run(&mut self, cx: &mut Context, task: &Task) -> Result<Finding, Stop> {
        Analysis::with(cx, task, |cx, Analysis { reduced, guesser }| {
            if self.outcome.is_none() {
                guesser.finish(cx, &reduced.system)?;
                self.outcome = guesser.outcome();
            }
            match &mut self.outcome {
                Some(outcome) => outcome.conclude(cx, task, reduced),
                None => Ok(Finding::gave_up("no guess proves the property")),
            }
        })
    }
}
