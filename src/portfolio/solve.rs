//! The mode in which the library drives: plan, run, verify, plan again with what is left, and learn.

use std::time::Instant;

use super::roster::Engine;
use super::session::Session;
use super::{Attempt, Budget, Level, Query, Reason, Response, Selector, lock};
use crate::error::{Error, ErrorKind};
use crate::limits::{Cancel, Limits, Stop, on_deep_stack};
use crate::select::{Arm, Observation, Outcome, Record, Request, Spending};
use crate::smt::Programs;
use crate::sys::child::Program;

/// A solver that this often says that it is out of budget, having used little of its time, gets no more steps.
/// Otherwise a callback that says so at once would be called in a tight loop until the deadline.
const MOST_EARLY_STOPS: usize = 3;

impl Selector {
    /// Answers `query`, and learns from how it went. A cancelled solve teaches nothing.
    pub fn solve(&self, query: &Query, budget: Budget, cancel: &Cancel) -> Result<Response, Error> {
        self.solve_then(query, budget, cancel, |response| response)
    }

    /// [`Selector::solve`], but `deliver` gets the response before the searches' memory is given back.
    pub fn solve_then<T>(
        &self,
        query: &Query,
        budget: Budget,
        cancel: &Cancel,
        deliver: impl FnOnce(Response) -> T,
    ) -> Result<T, Error> {
        let solve = || self.solve_here(query, budget, cancel, deliver);
        // One deep stack for the whole solve is cheaper than one a step, but callbacks must run on the host's own.
        if self.shared.config.has_callbacks() { solve() } else { on_deep_stack(solve) }
    }

    fn solve_here<T>(
        &self,
        query: &Query,
        budget: Budget,
        cancel: &Cancel,
        deliver: impl FnOnce(Response) -> T,
    ) -> Result<T, Error> {
        let (start, shared) = (Instant::now(), &self.shared);
        let _inside = shared.enter()?;
        let mut session = Session::new(shared, query);
        let limits = session.limits(shared.resolve(budget)?.0, cancel);
        let (record, mut arms) = session.begin(budget)?;
        arms.retain(|arm| !matches!(shared.roster.member(&arm.name).engine, Engine::Host));
        shared.roster.skip_outages(&mut arms);
        let mut solve = Solve { session, limits, arms, record, attempts: Vec::new() };
        let mut response = match solve.search()? {
            Some(answer) => answer,
            None if solve.arms.is_empty() && solve.attempts.is_empty() => solve.nothing_applies()?,
            None => solve.failure()?,
        };
        (response.seconds, response.cost) = (start.elapsed().as_secs_f64(), solve.cost_spent());
        if !response.outcome.is_answer() {
            response.text = query.failure_text().to_owned();
        }
        response.attempts = std::mem::take(&mut solve.attempts);
        // A caller may kill this process as soon as it has the answer, so learning comes first.
        if response.outcome != Outcome::Cancelled {
            if let Some(solved) = solve.session.solved.take() {
                shared.roster.examples.remember(solved, &mut solve.record);
            }
            let learned = lock(&shared.state).learn(&solve.record);
            if let Err(error) = learned {
                shared.log(Level::Warning, format_args!("nothing was learned from this query: {error}"));
            }
        }
        Ok(deliver(response))
    }
}

struct Solve {
    session: Session,
    limits: Limits,
    arms: Vec<Arm>,
    record: Record,
    attempts: Vec<Attempt>,
}

impl Solve {
    /// Runs steps until one answers, the limits are reached, or no solver can go on.
    fn search(&mut self) -> Result<Option<Response>, Error> {
        let mut steps = Vec::new().into_iter();
        while self.limits.check().is_ok() {
            if steps.len() == 0 {
                let (seconds, cost) = (self.limits.remaining().as_secs_f64(), self.cost_left());
                let request = Request { arms: &self.arms, record: &self.record, seconds, cost };
                steps = self.session.shared.plan(&request)?.into_iter();
            }
            let Some(step) = steps.next() else { break };
            self.session.consultations.cost_left = Some(self.cost_left());
            let mut response = self.session.run(&step, &self.limits)?;
            self.attempts.append(&mut response.attempts);
            let arm = &self.session.shared.roster.member(&step.solver).arm;
            if response.reason == Reason::Outage {
                self.arms.retain(|other| other.model() != arm.model());
                steps = Vec::new().into_iter();
                continue;
            }
            self.record.observe(arm, Observation::new(response.outcome, response.seconds, response.cost))?;
            if response.outcome.is_answer() {
                return Ok(Some(response));
            }
            if self.attempts.last().is_some_and(stopped_early) {
                self.retire_if_stuck(&step.solver);
                steps = Vec::new().into_iter();
            }
        }
        Ok(None)
    }

    fn retire_if_stuck(&mut self, solver: &str) {
        let stops = self.attempts.iter().filter(|attempt| attempt.solver == solver && stopped_early(attempt));
        if stops.count() >= MOST_EARLY_STOPS {
            self.arms.retain(|arm| arm.name != solver);
        }
    }

    fn cost_spent(&self) -> f64 {
        self.attempts.iter().fold(0.0, |sum, attempt| sum + attempt.cost)
    }

    fn cost_left(&self) -> f64 {
        (self.record.cost_limit() - self.cost_spent()).max(0.0)
    }

    /// Says why there is no answer, from the last step of each solver.
    fn failure(&self) -> Result<Response, Error> {
        let mut last_steps: Vec<&Attempt> = Vec::new();
        for attempt in &self.attempts {
            last_steps.retain(|earlier| earlier.solver != attempt.solver);
            last_steps.push(attempt);
        }
        let wanting = last_steps.iter().find(|attempt| attempt.reason == Reason::MissingSolver);
        let ended = |outcome| last_steps.iter().any(|attempt| attempt.outcome == outcome);
        let is_unfunded = |arm: &Arm| arm.spending != Spending::Free && self.record.run_of(&arm.name).is_none();
        let outcome = match (self.limits.check(), wanting) {
            (Err(Stop::Cancelled), _) => Outcome::Cancelled,
            (_, Some(attempt)) => return Err(Error::new(ErrorKind::MissingSolver, attempt.detail.as_str())),
            (Err(stop), _) => stop.into(),
            _ if ended(Outcome::OutOfTime) => Outcome::OutOfTime,
            _ if ended(Outcome::OutOfCost) || self.arms.iter().any(is_unfunded) => Outcome::OutOfCost,
            _ if ended(Outcome::OutOfMemory) => Outcome::OutOfMemory,
            _ => Outcome::GaveUp,
        };
        let endings: Vec<String> = last_steps.iter().map(ToString::to_string).collect();
        let only_outages = outcome == Outcome::GaveUp && last_steps.iter().all(|it| it.reason == Reason::Outage);
        let reason = if only_outages && !last_steps.is_empty() { Reason::Outage } else { Reason::None };
        Ok(Response::new(outcome, reason, endings.join("; ")))
    }

    /// Says what to install, if that would make one of the chosen solvers apply.
    fn nothing_applies(&mut self) -> Result<Response, Error> {
        // Asking whether a solver applies runs nothing, so any file can stand in for the missing program.
        let stand_in = Program::find("/bin/sh");
        let both = Programs { cvc5: stand_in.clone(), z3: stand_in };
        if self.session.arms_given(&both).len() == self.session.arms().len() {
            return Ok(Response::new(Outcome::GaveUp, Reason::None, "none of the chosen solvers applies"));
        }
        let missing = match &self.session.shared.pool.programs {
            Programs { cvc5: None, z3: None } => "cvc5 or z3",
            Programs { cvc5: None, .. } => "cvc5",
            _ => "z3",
        };
        Err(Error::new(ErrorKind::MissingSolver, format!("the chosen solvers need another program: install {missing}")))
    }
}

fn stopped_early(attempt: &Attempt) -> bool {
    attempt.outcome != Outcome::OutOfTime || attempt.seconds < attempt.budget / 2.0
}
