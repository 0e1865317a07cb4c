//! One query in progress: its terms, its independent parts, and the solvers that are suspended on them.

use std::sync::Arc;
use std::time::Duration;

use super::{Descriptor, Finding};
use crate::limits::{Limits, Stop};
use crate::search::Solver;
use crate::search::simplify::Reduction;
use crate::smt::{Programs, Smt};
use crate::term::{Problem, TermId, Terms};
use crate::verify::{self, Context, Knowledge};

/// The gate may run this far past a slice, since an answer is almost always right. Then others get their turn.
const GATE_GRACE: Duration = Duration::from_secs(1);

/// Like all work on terms, making, using and dropping a job needs [`crate::limits::on_deep_stack`].
pub struct Job {
    terms: Terms,
    knowledge: Knowledge,
    problem: Arc<Problem>,
    reduction: Reduction,
    /// By part. Different solvers may answer different parts.
    answers: Vec<Option<Vec<TermId>>>,
    attempts: Vec<Attempt>,
}

/// One solver on one part.
struct Attempt {
    name: &'static str,
    start: fn() -> Box<dyn Solver>,
    part: usize,
    progress: Progress,
}

enum Progress {
    Searching(Box<dyn Solver>),
    AtTheGate(Vec<TermId>),
    Ended(Result<Finding, Stop>),
}

impl Job {
    /// With `ignore_grammars`, every function may use the whole logic.
    pub fn new(mut terms: Terms, problem: Arc<Problem>, ignore_grammars: bool) -> Job {
        if ignore_grammars {
            problem.functions.iter().for_each(|&function| terms[function].grammar = None);
        }
        let reduction = Reduction::of(&mut terms, &problem);
        let answers = vec![None; reduction.parts.len()];
        Job { terms, knowledge: Knowledge::default(), problem, reduction, answers, attempts: Vec::new() }
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// Whether `solver` applies to some part.
    pub fn admits(&self, solver: &Descriptor, programs: &Programs) -> bool {
        self.reduction.parts.iter().any(|part| (solver.applies)(&self.terms, part, programs))
    }

    /// For work on the problem as it was posed: the gate, and solvers that are not built in.
    pub fn with_context<T>(
        &mut self,
        smt: &mut Smt,
        limits: Limits,
        work: impl FnOnce(&mut Context, &Problem) -> T,
    ) -> T {
        work(&mut Context::new(&mut self.terms, &mut self.knowledge, smt, limits), &self.problem)
    }

    /// Gives `solver` a slice. An answer that comes back has passed the gate.
    pub fn run(&mut self, solver: &Descriptor, smt: &mut Smt, limits: Limits) -> Result<Finding, Stop> {
        let mut shortfall = Finding::gave_up("it does not apply to the rest of the problem");
        for part in 0..self.answers.len() {
            if self.answers[part].is_some()
                || !(solver.applies)(&self.terms, &self.reduction.parts[part], smt.programs())
            {
                continue;
            }
            let known = self.attempts.iter().position(|attempt| (attempt.name, attempt.part) == (solver.name, part));
            let &Descriptor { name, start, .. } = solver;
            let fresh = || Attempt { name, start, part, progress: Progress::Searching(start()) };
            let mut attempt = known.map_or_else(fresh, |at| self.attempts.remove(at));
            let finding = self.advance(&mut attempt, smt, &limits);
            self.attempts.push(attempt);
            match finding? {
                Finding::Answer(bodies) if self.answers.iter().all(Option::is_some) => {
                    return Ok(Finding::Answer(bodies));
                }
                Finding::Answer(_) => self.attempts.retain(|attempt| attempt.part != part),
                gave_up @ Finding::GaveUp(_) => shortfall = gave_up,
                infeasible => return Ok(infeasible),
            }
        }
        let finished = self.answers.iter().cloned().collect::<Option<Vec<_>>>();
        Ok(finished.map_or(shortfall, |answers| Finding::Answer(self.reduction.assemble(&mut self.terms, &answers))))
    }

    fn advance(&mut self, attempt: &mut Attempt, smt: &mut Smt, limits: &Limits) -> Result<Finding, Stop> {
        loop {
            attempt.progress = match &mut attempt.progress {
                Progress::Searching(solver) => {
                    let cx = &mut Context::new(&mut self.terms, &mut self.knowledge, smt, limits.clone());
                    match solver.run(cx, &self.reduction.parts[attempt.part]) {
                        Err(stop @ (Stop::Time | Stop::Cancelled)) => return Err(stop),
                        Ok(Finding::Answer(bodies)) => Progress::AtTheGate(bodies),
                        // Values that the alarm left unknown may be why, so a later slice starts afresh.
                        Ok(_) if limits.alarm().has_rung() => {
                            *solver = (attempt.start)();
                            return Err(limits.check().err().unwrap_or(Stop::Time));
                        }
                        ended => Progress::Ended(ended),
                    }
                }
                Progress::AtTheGate(bodies) => Progress::Ended(Ok(self.accept(attempt.part, bodies, smt, limits)?)),
                Progress::Ended(finding) => return finding.clone(),
            };
        }
    }

    /// Keeps the answer to a part if it passes. The last part is judged through the answer to the whole problem.
    fn accept(&mut self, part: usize, bodies: &[TermId], smt: &mut Smt, limits: &Limits) -> Result<Finding, Stop> {
        let mut answers = self.answers.clone();
        answers[part] = Some(bodies.to_vec());
        let (problem, bodies) = match answers.iter().cloned().collect::<Option<Vec<_>>>() {
            Some(all) => (&*self.problem, self.reduction.assemble(&mut self.terms, &all)),
            None => (&self.reduction.parts[part].problem, bodies.to_vec()),
        };
        let cx = &mut Context::new(&mut self.terms, &mut self.knowledge, smt, limits.with_grace(GATE_GRACE));
        if let Some(doubt) = verify::check(cx, problem, &bodies)?.objection(cx.terms) {
            return Ok(Finding::GaveUp(doubt));
        }
        self.answers = answers;
        Ok(Finding::Answer(bodies))
    }
}
