//! z3's Spacer as a child. Its models go through the gate, and its refutations are replayed.
//!
//! `spacer` gets the clauses as they are, which suits circuits and protocols. `spacer-guided` gets the reduced system,
//! strengthened with the lemmas that guessing has proved, which suits programs.

mod script;

use std::time::{Duration, Instant};

use super::Descriptor;
use crate::limits::Stop;
use crate::search::horn::{self, Analysis, Lemmas, Outcome, Reduced, System};
use crate::search::{Finding, Solver, Task};
use crate::smt::Programs;
use crate::sys::child::Child;
use crate::term::Terms;
use crate::verify::Context;

pub const SPACER: Descriptor = Descriptor { name: "spacer", applies, start: || Box::<Plain>::default() };
pub const SPACER_GUIDED: Descriptor = Descriptor { name: "spacer-guided", applies, start: || Box::<Guided>::default() };

/// Guessing gets this long before Spacer starts with the lemmas that there are.
const GUESSING_TIME: Duration = Duration::from_millis(700);

fn applies(_: &Terms, task: &Task, programs: &Programs) -> bool {
    task.shape.horn && programs.z3.is_some()
}

#[derive(Default)]
struct Plain {
    reduced: Option<Reduced>,
    run: Run,
}

impl Solver for Plain {
    fn run(&mut self, cx: &mut Context, task: &Task) -> Result<Finding, Stop> {
        if self.reduced.is_none() {
            self.reduced = System::of(cx.terms, &task.problem).map(Reduced::identity);
        }
        let Some(reduced) = &self.reduced else { return Ok(horn::not_horn()) };
        self.run.advance(cx, task, reduced, &Lemmas::default(), &[])
    }
}

#[derive(Default)]
struct Guided {
    guessing: Duration,
    /// Fixed once the child has them.
    lemmas: Option<Lemmas>,
    run: Run,
}

impl Solver for Guided {
    fn run(&mut self, cx: &mut Context, task: &Task) -> Result<Finding, Stop> {
        Analysis::with(cx, task, |cx, analysis| {
            if self.lemmas.is_none() {
                self.guess(cx, analysis)?;
                self.run.outcome = analysis.guesser.outcome();
            }
            let lemmas = self.lemmas.get_or_insert_with(|| analysis.guesser.lemmas());
            self.run.advance(cx, task, &analysis.reduced, lemmas, &["global true"])
        })
    }
}

impl Guided {
    fn guess(&mut self, cx: &mut Context, analysis: &mut Analysis) -> Result<(), Stop> {
        let (started, limits) = (Instant::now(), cx.limits.slice(GUESSING_TIME.saturating_sub(self.guessing)));
        let ended = analysis.guesser.conjunctions(&mut cx.under(limits), &analysis.reduced.system);
        self.guessing += started.elapsed();
        if ended == Err(Stop::Time) && self.guessing >= GUESSING_TIME { Ok(()) } else { ended }
    }
}

/// One run of Spacer, and what follows from it.
#[derive(Default)]
struct Run {
    child: Option<Child>,
    output: Vec<u8>,
    outcome: Option<Outcome>,
}

impl Run {
    fn advance(
        &mut self,
        cx: &mut Context,
        task: &Task,
        reduced: &Reduced,
        lemmas: &Lemmas,
        options: &[&str],
    ) -> Result<Finding, Stop> {
        loop {
            if let Some(outcome) = &mut self.outcome {
                return outcome.conclude(cx, task, reduced);
            }
            let spawn = || script::spawn(cx, &reduced.system, lemmas, options);
            let child = match self.child.take().map_or_else(spawn, Ok) {
                Ok(child) => self.child.insert(child),
                Err(error) => return Ok(Finding::gave_up(format!("cannot start z3: {error}"))),
            };
            while !script::is_complete(&self.output)
                && child.receive(&mut self.output, &cx.limits).inspect_err(|_| child.pause())? > 0
            {}
            self.child = None;
            match script::read(cx.terms, &reduced.system, lemmas, &String::from_utf8_lossy(&self.output)) {
                Ok(outcome) => self.outcome = Some(outcome),
                Err(cause) => return Ok(Finding::gave_up(cause)),
            }
        }
    }
}
