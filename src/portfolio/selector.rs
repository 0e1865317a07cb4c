//! The selector: a configuration, its solvers, what has been learned, and the warm children.
//!
//! Its locks are held only to plan and to learn, never while a solver or a callback runs.

use std::fmt;
use std::sync::{Arc, Mutex};

use super::pool::Pool;
use super::roster::Roster;
use super::session::Session;
use super::state::State;
use super::{Config, Level, Query, Step, lock};
use crate::error::{Error, ErrorKind};
use crate::select::{self, Arm, History, Record, Request, Settings, check_amount};
use crate::sys::thread_id;

/// The limits of one query. `None` means the selector's default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Budget {
    pub seconds: Option<f64>,
    pub cost: Option<f64>,
}

impl Budget {
    pub fn seconds(seconds: f64) -> Budget {
        Budget { seconds: Some(seconds), cost: None }
    }
}

/// Chooses solvers, runs them and learns. Threads may share it. Dropping it ends its child processes.
pub struct Selector {
    pub(super) shared: Arc<Shared>,
}

/// The part of a selector that its plans keep alive.
pub(super) struct Shared {
    pub config: Config,
    pub roster: Roster,
    pub state: Mutex<State>,
    pub pool: Pool,
    /// The threads that are running steps. One that asks to run more is calling from inside a callback.
    running: Mutex<Vec<u32>>,
}

/// Marks this thread as running steps, until it is dropped.
pub(super) struct Running<'a>(&'a Shared, u32);

impl Selector {
    /// Fails on an unknown solver, a named program that is missing, or a damaged state file. It starts no process.
    pub fn new(config: &Config) -> Result<Selector, Error> {
        let (roster, pool) = (Roster::new(config)?, Pool::new(config.programs()?));
        let state = Mutex::new(config.state.as_deref().map_or_else(|| Ok(State::in_memory()), State::open)?);
        Ok(Selector {
            shared: Arc::new(Shared { config: config.clone(), roster, state, pool, running: Mutex::default() }),
        })
    }

    pub fn settings(&self) -> Settings {
        self.shared.config.settings
    }

    /// Every solver that is configured.
    pub fn solvers(&self) -> impl Iterator<Item = &Arm> {
        self.shared.roster.members.iter().map(|member| &member.arm)
    }

    /// The solvers that apply to `query`.
    pub fn arms(&self, query: &Query) -> Vec<Arm> {
        Session::new(&self.shared, query).arms()
    }

    /// Looks at what has been learned. The selector is locked meanwhile, so `look` must not use it.
    pub fn with_history<T>(&self, look: impl FnOnce(&History) -> T) -> T {
        look(lock(&self.shared.state).history())
    }

    /// What has been learned, in the format of a state file.
    pub fn save(&self) -> Result<Vec<u8>, Error> {
        let mut state = lock(&self.shared.state);
        state.refresh()?;
        Ok(state.history().to_bytes())
    }

    /// Replaces what has been learned, in the state file too.
    pub fn load(&self, bytes: &[u8]) -> Result<(), Error> {
        Ok(lock(&self.shared.state).load(bytes)?)
    }

    /// Adds saved state. The order of merges, and repeating one, make no difference.
    pub fn merge(&self, bytes: &[u8]) -> Result<(), Error> {
        Ok(lock(&self.shared.state).merge(bytes)?)
    }
}

impl Drop for Selector {
    fn drop(&mut self) {
        self.shared.pool.close();
    }
}

impl Shared {
    /// The seconds and the cost that `budget` stands for.
    pub fn resolve(&self, budget: Budget) -> Result<(f64, f64), Error> {
        let (seconds, cost) = (budget.seconds.unwrap_or(self.config.seconds), budget.cost.unwrap_or(self.config.cost));
        check_amount("the time budget", seconds)?;
        check_amount("the cost budget", cost)?;
        Ok((seconds, cost))
    }

    /// The record of a new query, once what other processes have learned is taken in.
    pub fn begin_record(&self, query: &Query, budget: Budget) -> Result<Record, Error> {
        if query.problem().is_none() && self.config.hosts.is_empty() {
            return Err(Error::new(ErrorKind::Misuse, "a query that is only features needs a host solver"));
        }
        let ((seconds, cost), features) = (self.resolve(budget)?, query.features().clone());
        let mut state = lock(&self.state);
        state.refresh()?;
        Ok(state.new_record(features, seconds, cost))
    }

    pub fn plan(&self, request: &Request) -> Result<Vec<Step>, Error> {
        let steps = select::plan(&self.config.settings, lock(&self.state).history(), request)?;
        let named = |step: select::Step| Step {
            solver: request.arms[step.arm].name.clone(),
            seconds: step.seconds,
            cost: step.cost,
        };
        Ok(steps.into_iter().map(named).collect())
    }

    /// Refuses to run steps from inside a callback, which could recurse without end.
    pub fn enter(&self) -> Result<Running<'_>, Error> {
        let (thread, mut running) = (thread_id(), lock(&self.running));
        if running.contains(&thread) {
            return Err(Error::new(ErrorKind::Misuse, "a callback cannot run solvers of the selector that called it"));
        }
        running.push(thread);
        Ok(Running(self, thread))
    }

    pub fn log(&self, level: Level, message: fmt::Arguments) {
        if let Some(log) = &self.config.log {
            log(level, &message.to_string());
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        lock(&self.0.running).retain(|&thread| thread != self.1);
    }
}
