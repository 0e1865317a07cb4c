//! The reduced system of a task and the lemmas about it, which all solvers of that task share.

use std::time::Duration;

use super::guess::Guesser;
use super::replay::failed_replay;
use super::{GRACE, Reduced, System, not_horn};
use crate::limits::Stop;
use crate::search::{Finding, Solver, Task};
use crate::verify::Context;

pub struct Analysis {
    pub reduced: Reduced,
    pub guesser: Guesser,
}

/// A solver that works on an [`Analysis`]. It resumes, as a [`Solver`] does.
pub trait Analyst: Default + Send {
    fn run(&mut self, cx: &mut Context, task: &Task, analysis: &mut Analysis) -> Result<Finding, Stop>;
}

/// An [`Analyst`] as a [`Solver`]. If slicing has made a safe system look unsafe, it begins again on an exact one.
#[derive(Default)]
pub struct Analysing<A> {
    analyst: A,
    is_exact: bool,
}

/// What is kept in the query's knowledge.
#[derive(Default)]
struct Shared {
    /// Without the temporaries, and with them.
    analyses: [Option<Analysis>; 2],
    /// An analysis that is stopped must begin again, so each attempt gets longer than the last.
    extra_grace: Duration,
}

impl<A: Analyst> Solver for Analysing<A> {
    fn run(&mut self, cx: &mut Context, task: &Task) -> Result<Finding, Stop> {
        let key = &task.problem.functions;
        let mut shared: Box<Shared> =
            cx.knowledge.lemmas.remove(key).and_then(|it| it.downcast().ok()).unwrap_or_default();
        let mut finding = self.attempt(cx, task, &mut shared);
        if !self.is_exact && finding == Ok(failed_replay()) {
            *self = Analysing { analyst: A::default(), is_exact: true };
            finding = self.attempt(cx, task, &mut shared);
        }
        cx.knowledge.lemmas.insert(key.clone(), shared);
        finding
    }
}

impl<A: Analyst> Analysing<A> {
    fn attempt(&mut self, cx: &mut Context, task: &Task, shared: &mut Shared) -> Result<Finding, Stop> {
        let analysis = match &mut shared.analyses[usize::from(self.is_exact)] {
            Some(analysis) => analysis,
            vacant => {
                let Some(posed) = System::of(cx.terms, &task.problem) else { return Ok(not_horn()) };
                let limits = cx.limits.with_grace(GRACE + shared.extra_grace);
                shared.extra_grace = shared.extra_grace.saturating_mul(2).saturating_add(GRACE).min(Duration::MAX / 2);
                let cx = &mut cx.under(limits);
                let reduced = Reduced::of(cx.terms, posed, self.is_exact, &cx.limits)?;
                vacant.insert(Analysis { guesser: Guesser::new(cx, &reduced.system)?, reduced })
            }
        };
        self.analyst.run(cx, task, analysis)
    }
}
