//! The mode in which the host drives: it gets a plan, runs the steps as it likes, and reports each.

use std::sync::{Arc, Mutex};

use super::selector::Shared;
use super::session::Session;
use super::{Budget, Query, Reason, Response, Selector, lock};
use crate::error::{Error, ErrorKind};
use crate::limits::Cancel;
use crate::select::{Observation, Outcome, Record, Request};
use crate::solvers::llm::Solved;

/// One turn of one solver. Its budgets are its own, whatever earlier steps gave the same solver.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub solver: String,
    pub seconds: f64,
    pub cost: f64,
}

/// The steps to try on one query, in order, until one answers. It may outlive its selector and its query.
pub struct Plan {
    shared: Arc<Shared>,
    query: Query,
    steps: Vec<Step>,
    reports: Mutex<Reports>,
    /// The searches that earlier steps left off. A step takes it out while it runs, so that no lock is held.
    session: Mutex<Option<Session>>,
}

struct Reports {
    record: Record,
    reported: Vec<bool>,
    /// The steps that met a model's outage, which is no evidence of anything.
    outages: Vec<usize>,
    /// An example for prompts, which is kept once the host reports a solution.
    solved: Option<Solved>,
}

impl Selector {
    /// Chooses solvers and budgets for `query`. Only a report changes what the selector knows.
    pub fn plan(&self, query: &Query, budget: Budget) -> Result<Plan, Error> {
        let shared = self.shared.clone();
        let mut session = Session::new(&shared, query);
        let (record, mut arms) = session.begin(budget)?;
        shared.roster.skip_outages(&mut arms);
        let steps = shared.plan(&Request::whole(&arms, &record))?;
        let reports =
            Mutex::new(Reports { record, reported: vec![false; steps.len()], outages: Vec::new(), solved: None });
        Ok(Plan { shared, query: query.clone(), steps, reports, session: Mutex::new(Some(session)) })
    }
}

impl Plan {
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Runs one step and verifies its answer, but learns nothing. A native solver resumes its earlier steps.
    pub fn run(&self, index: usize, cancel: &Cancel) -> Result<Response, Error> {
        let step = self.step(index)?;
        let _inside = self.shared.enter()?;
        let left_off = lock(&self.session).take();
        let mut session = left_off.unwrap_or_else(|| Session::new(&self.shared, &self.query));
        let response = session.run(step, &session.limits(step.seconds, cancel))?;
        let mut reports = lock(&self.reports);
        reports.outages.retain(|&step| step != index);
        reports.outages.extend((response.reason == Reason::Outage).then_some(index));
        reports.solved = session.solved.take().or(reports.solved.take());
        drop(reports);
        if !response.outcome.is_answer() && index + 1 < self.steps.len() {
            *lock(&self.session) = Some(session);
        }
        Ok(response)
    }

    /// Teaches the selector how a step went. A step is reported once at most, and a refusal changes nothing.
    pub fn report(&self, index: usize, observation: Observation) -> Result<(), Error> {
        let arm = &self.shared.roster.member(&self.step(index)?.solver).arm;
        let mut reports = lock(&self.reports);
        if reports.reported[index] {
            return Err(Error::new(ErrorKind::Misuse, format!("step {index} has been reported already")));
        }
        let mut record = reports.record.clone();
        // A cancelled step is checked, and teaches nothing.
        let is_void = reports.outages.contains(&index) && !observation.outcome.is_answer();
        record.observe(
            arm,
            if is_void { Observation { outcome: Outcome::Cancelled, ..observation } } else { observation },
        )?;
        if let Some(solved) = reports.solved.take_if(|_| observation.outcome == Outcome::Solved) {
            self.shared.roster.examples.remember(solved, &mut record);
        }
        lock(&self.shared.state).learn(&record)?;
        (reports.record, reports.reported[index]) = (record, true);
        Ok(())
    }

    fn step(&self, index: usize) -> Result<&Step, Error> {
        let message = || format!("there is no step {index} in a plan of length {}", self.steps.len());
        self.steps.get(index).ok_or_else(|| Error::new(ErrorKind::Misuse, message()))
    }
}
