//! One query, and what each solver did with it. However many steps are reported, a solver has one run in the record.

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use super::error::check_amount;
use super::features::narrow;
use super::{Arm, Error, Features, Spending};

/// The longest solver name, in bytes.
pub const MAX_NAME_BYTES: usize = 255;
/// The most solvers in one record.
pub const MAX_RUNS: usize = 255;

/// The longest example, in bytes.
pub(super) const MAX_EXAMPLE_BYTES: usize = 8 << 10;

/// How a step ended. The numbers are those of the C API and of the state format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Solved = 0,
    Infeasible = 1,
    GaveUp = 2,
    OutOfTime = 3,
    OutOfCost = 4,
    OutOfMemory = 5,
    Cancelled = 6,
}

impl Outcome {
    pub const ALL: [Self; 7] = {
        use Outcome::*;
        [Solved, Infeasible, GaveUp, OutOfTime, OutOfCost, OutOfMemory, Cancelled]
    };

    pub fn from_code(code: i32) -> Option<Self> {
        Self::ALL.get(usize::try_from(code).ok()?).copied()
    }

    /// A solution, or a proof that there is none.
    pub fn is_answer(self) -> bool {
        matches!(self, Self::Solved | Self::Infeasible)
    }

    /// Whether a larger budget would change nothing.
    pub fn is_final(self) -> bool {
        self.is_answer() || matches!(self, Self::GaveUp | Self::OutOfMemory)
    }
}

/// The report of one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Observation {
    pub outcome: Outcome,
    /// What this step alone took.
    pub seconds: f64,
    pub cost: f64,
    /// The host's own reward, which stands in for the configured one. More is better.
    pub reward: Option<f64>,
}

impl Observation {
    pub fn new(outcome: Outcome, seconds: f64, cost: f64) -> Self {
        Self { outcome, seconds, cost, reward: None }
    }
}

/// Names a record among all the processes that pool their state, and orders records by age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp {
    pub time: u64,
    pub nonce: u64,
}

/// What one solver did with one query.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub solver: Arc<str>,
    pub outcome: Outcome,
    /// The time that one unbroken run would have taken to reach this outcome.
    pub seconds: f32,
    /// The cost, likewise.
    pub cost: f32,
    pub reward: Option<f32>,
    /// A hash of the name, which a plan looks up thousands of times.
    pub(super) key: u64,
}

pub(super) fn name_key(name: &str) -> u64 {
    FxBuildHasher.hash_one(name)
}

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub(super) stamp: Stamp,
    pub(super) features: Features,
    pub(super) time_limit: f64,
    pub(super) cost_limit: f64,
    /// The number of steps reported, which tells the later of two copies.
    pub(super) reports: u32,
    pub(super) runs: Vec<Run>,
    pub(super) example: Option<Arc<str>>,
}

impl Record {
    /// A query with the given whole budgets, on which nothing has run.
    pub fn new(stamp: Stamp, features: Features, time_limit: f64, cost_limit: f64) -> Self {
        Self { stamp, features, time_limit, cost_limit, reports: 0, runs: Vec::new(), example: None }
    }

    /// Adds the report of one step. A cancelled step is checked and then ignored, since it says nothing of the solver.
    pub fn observe(&mut self, arm: &Arm, observation: Observation) -> Result<(), Error> {
        let Observation { outcome, seconds, cost, reward } = observation;
        check_amount("the reported time", seconds)?;
        check_amount("the reported cost", cost)?;
        check_amount("the reported reward", reward.unwrap_or(0.0))?;
        if outcome == Outcome::Cancelled {
            return Ok(());
        }
        let (seconds, cost, reward) = (narrow(seconds), narrow(cost), reward.map(narrow));
        let run = Run { solver: arm.name.as_str().into(), outcome, seconds, cost, reward, key: name_key(&arm.name) };
        match self.runs.iter().position(|earlier| earlier.solver == run.solver) {
            Some(index) => self.runs[index].extend(run, arm),
            None if arm.name.len() > MAX_NAME_BYTES || self.runs.len() == MAX_RUNS => {
                let limits = format!("{MAX_RUNS} solvers, with names of {MAX_NAME_BYTES} bytes");
                return Err(Error::PastLimit(format!("a query can be reported for at most {limits}")));
            }
            None => self.runs.push(run),
        }
        self.reports = self.reports.saturating_add(1);
        Ok(())
    }

    /// Whether this is a later copy than `other`. Bytes break a tie, so that a merge does not depend on its order.
    pub(super) fn supersedes(&self, other: &Record) -> bool {
        let by_bytes = || if self == other { Ordering::Equal } else { self.to_bytes().cmp(&other.to_bytes()) };
        self.reports.cmp(&other.reports).then_with(by_bytes).is_gt()
    }

    /// Attaches a text for few-shot prompts, which is saved and merged with the record. A long one is ignored.
    pub fn set_example(&mut self, text: String) {
        if (1..=MAX_EXAMPLE_BYTES).contains(&text.len()) {
            self.example = Some(text.into());
        }
    }

    pub fn example(&self) -> Option<&str> {
        self.example.as_deref()
    }

    pub fn features(&self) -> &Features {
        &self.features
    }

    pub fn time_limit(&self) -> f64 {
        self.time_limit
    }

    pub fn cost_limit(&self) -> f64 {
        self.cost_limit
    }

    /// One run for each solver reported, in the order of their first reports.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The first run that answered.
    pub fn answer(&self) -> Option<&Run> {
        self.runs.iter().find(|run| run.outcome.is_answer())
    }

    pub fn run_of(&self, solver: &str) -> Option<&Run> {
        self.runs.iter().find(|run| &*run.solver == solver)
    }
}

impl Run {
    /// Folds a later step into this run. An answer, once given, stands.
    fn extend(&mut self, mut later: Run, arm: &Arm) {
        if self.outcome.is_answer() {
            return;
        }
        if self.outcome == Outcome::OutOfCost && later.outcome == Outcome::OutOfCost {
            // It has had a second chance with more, and a plan must not offer it one for ever.
            later.outcome = Outcome::GaveUp;
        }
        if arm.resumes {
            later.seconds = (later.seconds + self.seconds).min(f32::MAX);
            // A symbolic solver is charged once, however many steps it takes.
            let cost = if arm.spending == Spending::Free { later.cost.max(self.cost) } else { later.cost + self.cost };
            later.cost = cost.min(f32::MAX);
        } else if !later.outcome.is_final() {
            later.seconds = later.seconds.max(self.seconds);
            later.cost = later.cost.max(self.cost);
        }
        *self = later;
    }
}
