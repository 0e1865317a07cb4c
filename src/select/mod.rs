//! Chooses which solvers to run on a query, in what order and with what budgets, and learns from how they did.
//!
//! This module knows solvers by name only, and does no I/O. One query goes like this:
//!
//! ```
//! use cyanea::select::{self, Arm, Features, History, Observation, Outcome, Record, Request, Settings};
//!
//! let (settings, mut history) = (Settings::default(), History::default());
//! let arms = [Arm::host("quick"), Arm::host("thorough")];
//! let mut record = Record::new(history.next_stamp(0, 7), Features::new(&[3.0, 0.5])?, 10.0, 1000.0);
//!
//! let steps = select::plan(&settings, &history, &Request::whole(&arms, &record))?;
//! record.observe(&arms[steps[0].arm], Observation::new(Outcome::Solved, 0.001, 0.4))?;
//! history.insert(&record)?;
//! assert_eq!(history.len(), 1);
//! # Ok::<(), select::Error>(())
//! ```

mod arm;
mod bytes;
mod class;
mod error;
mod evidence;
mod features;
mod history;
mod knn;
mod prior;
mod problem_features;
mod record;
mod schedule;
mod settings;

pub use arm::{Arm, SYMBOLIC_COST, Spending};
pub(crate) use bytes::{Header, read_records};
pub use class::Class;
pub use error::Error;
pub(crate) use error::check_amount;
pub use evidence::{Counts, Evidence, evidence};
pub use features::{Features, MAX_FEATURES};
pub use history::{History, MAX_RECORDS};
pub use prior::prior_text;
pub use record::{Observation, Outcome, Record, Run, Stamp};
pub use settings::{Budgets, Policy, Reward, Settings};

/// What to plan for.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The solvers that apply to the query.
    pub arms: &'a [Arm],
    /// The query, with what each solver has been given so far. A solver that has finished is not planned again.
    pub record: &'a Record,
    /// The time left.
    pub seconds: f64,
    /// The cost left.
    pub cost: f64,
}

impl<'a> Request<'a> {
    /// A request for the whole of the query's budgets.
    pub fn whole(arms: &'a [Arm], record: &'a Record) -> Self {
        Self { arms, record, seconds: record.time_limit(), cost: record.cost_limit() }
    }

    fn check(&self, history: &History) -> Result<(), Error> {
        history.check_record(self.record)?;
        error::check_amount("the time left", self.seconds)?;
        error::check_amount("the cost left", self.cost)
    }

    /// The indices of the arms that can go on.
    fn open_arms(&self) -> Vec<usize> {
        let is_open = |arm: &Arm| self.record.run_of(&arm.name).is_none_or(|run| !run.outcome.is_final());
        (0..self.arms.len()).filter(|&index| is_open(&self.arms[index])).collect()
    }
}

/// One turn of one solver. Its budgets are its own, whatever earlier steps gave the same solver.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// An index into the request's arms.
    pub arm: usize,
    pub seconds: f64,
    pub cost: f64,
}

/// The steps to run, in order. Together they keep within the request's budgets. There are none when no solver can go on.
pub fn plan(settings: &Settings, history: &History, request: &Request) -> Result<Vec<Step>, Error> {
    request.check(history)?;
    let mut steps = match settings.policy {
        Policy::Default => schedule::plan(settings, history, request),
        Policy::Knn | Policy::KnnDouble => knn::plan(settings, history, request),
    };
    keep_within(request.seconds, steps.iter_mut().map(|step| &mut step.seconds));
    keep_within(request.cost, steps.iter_mut().map(|step| &mut step.cost));
    steps.retain(|step| step.seconds > 0.0);
    Ok(steps)
}

/// Trims what rounding has added, so that the amounts, summed in order, do not pass `total`.
fn keep_within<'a>(total: f64, amounts: impl Iterator<Item = &'a mut f64>) {
    let mut sum = 0.0;
    for amount in amounts {
        *amount = amount.min(total - sum);
        if sum + *amount > total {
            *amount = amount.next_down();
        }
        sum += *amount;
    }
}
