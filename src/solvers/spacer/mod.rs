//! z3's Spacer as a child. Its models go through the gate, and its refutations are replayed.
//!
//! `spacer` gets the clauses as they are, which suits circuits and protocols. `spacer-guided` gets the reduced system,
//! strengthened with the lemmas that guessing has proved, which suits programs. It starts again once, when the
//! guessing is over, if there are new lemmas by then.

mod script;

use std::time::{Duration, Instant};

use super::Descriptor;
use crate::limits::Stop;
use crate::search::horn::{self, Analysing, Analysis, Analyst, Lemmas, Outcome, Reduced, System};
use crate::search::{Finding, Solver, Task};
use crate::smt::Programs;
use crate::sys::child::Child;
use crate::term::Terms;
use crate::verify::Context;

pub const SPACER: Descriptor = Descriptor { name: "spacer", applies, start: || Box::<Plain>::default() };
pub const SPACER_GUIDED: Descriptor =
    Descriptor { name: "spacer-guided", applies, start: || Box::<Analysing<Guided>>::default() };

/// Guessing gets a head start, and then one turn for each of Spacer's longer ones, until it is over.
const HEAD_START: Duration = Duration::from_millis(400);
const GUESSING_TURN: Duration = Duration::from_millis(100);
const SPACER_TURN: Duration = Duration::from_millis(600);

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

struct Guided {
    has_guessed: bool,
    is_guessing: bool,
    turn_left: Duration,
    /// Those that the run has been given.
    lemmas: Lemmas,
    run: Run,
}

impl Default for Guided {
    fn default() -> Guided {
        Guided {
            has_guessed: false,
            is_guessing: true,
            turn_left: HEAD_START,
            lemmas: Lemmas::default(),
            run: Run::default(),
        }
    }
}

impl Analyst for Guided {
    fn run(&mut self, cx: &mut Context, task: &Task, analysis: &mut Analysis) -> Result<Finding, Stop> {
        loop {
            let started = Instant::now();
            match self.take_turn(&mut cx.under(cx.limits.slice(self.turn_left)), task, analysis) {
                Err(Stop::Time) => self.turn_left = self.turn_left.saturating_sub(started.elapsed()),
                ended => return ended,
            }
            if self.turn_left.is_zero() {
                self.is_guessing = !self.is_guessing && !self.has_guessed && self.run.outcome.is_none();
                self.turn_left = if self.is_guessing { GUESSING_TURN } else { SPACER_TURN };
            }
            cx.limits.check()?;
        }
    }
}

impl Guided {
    fn take_turn(&mut self, cx: &mut Context, task: &Task, analysis: &mut Analysis) -> Result<Finding, Stop> {
        let Analysis { reduced, guesser } = analysis;
        if self.is_guessing {
            guesser.conjunctions(cx, &reduced.system)?;
            (self.has_guessed, self.is_guessing) = (true, false);
            let outcome = guesser.outcome();
            if outcome.is_some() || guesser.lemmas() != self.lemmas {
                self.run = Run { outcome, ..Run::default() };
            }
        }
        if self.run.child.is_none() && self.run.outcome.is_none() {
            self.lemmas = guesser.lemmas();
        }
        self.run.advance(cx, task, reduced, &self.lemmas, &["global true"])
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
