//! All that can be chosen before a selector is made: options, host solvers and callbacks.

use std::path::PathBuf;
use std::sync::Arc;

use super::host::{HostReply, HostRequest, HostSolver};
use super::models::{self, Keeping, ModelSettings};
use super::options;
use crate::error::{Error, ErrorKind};
use crate::select::Settings;

/// The longest name of a host solver, a command or a model. A model's solvers add a suffix.
const MAX_NAME_BYTES: usize = 200;

/// How much a log message matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Something that the user should fix, such as a state file that cannot be written.
    Warning = 0,
    /// A step has begun or ended.
    Progress = 1,
}

pub(super) type Log = Arc<dyn Fn(Level, &str) + Send + Sync>;

/// What a [`Selector`](super::Selector) is made from. [`OPTIONS`](super::OPTIONS) lists the keys.
#[derive(Clone)]
pub struct Config {
    pub(super) settings: Settings,
    /// Empty for all that there are.
    pub(super) solvers: Vec<String>,
    pub(super) seconds: f64,
    pub(super) cost: f64,
    pub(super) memory: usize,
    pub(super) state: Option<PathBuf>,
    pub(super) grammar_binds: bool,
    /// `None` looks on `PATH`, and an empty path turns the program off.
    pub(super) cvc5: Option<PathBuf>,
    pub(super) z3: Option<PathBuf>,
    pub(super) commands: Vec<(String, Vec<String>)>,
    pub(super) hosts: Vec<(String, Option<HostSolver>)>,
    pub(super) models: Vec<ModelSettings>,
    pub(super) examples: Keeping,
    pub(super) log: Option<Log>,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            settings: Settings::default(),
            solvers: Vec::new(),
            seconds: 100.0,
            cost: 100_000.0,
            memory: 2048 << 20,
            state: None,
            grammar_binds: true,
            cvc5: None,
            z3: None,
            commands: Vec::new(),
            hosts: Vec::new(),
            models: Vec::new(),
            examples: Keeping::default(),
            log: None,
        }
    }
}

impl Config {
    pub fn new() -> Config {
        Config::default()
    }

    /// Sets one option. An unknown key or a bad value changes nothing.
    pub fn set(&mut self, key: &str, value: &str) -> Result<&mut Config, Error> {
        options::set(self, key, value).map(|()| self)
    }

    /// Adds a solver that plans may name. The host runs its steps and reports them.
    pub fn add_host_solver(&mut self, name: &str) -> Result<&mut Config, Error> {
        self.add_host(name, None)
    }

    /// Adds a solver that the library runs by calling `solver`, on the thread that called the library.
    pub fn add_callback_solver(
        &mut self,
        name: &str,
        solver: impl Fn(&HostRequest) -> HostReply + Send + Sync + 'static,
    ) -> Result<&mut Config, Error> {
        self.add_host(name, Some(Arc::new(solver)))
    }

    /// Sets where messages go. The library itself never prints.
    pub fn set_log(&mut self, log: impl Fn(Level, &str) + Send + Sync + 'static) -> &mut Config {
        self.log = Some(Arc::new(log));
        self
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// The default limits of one query: seconds, then cost.
    pub fn limits(&self) -> (f64, f64) {
        (self.seconds, self.cost)
    }

    pub(super) fn has_callbacks(&self) -> bool {
        self.log.is_some() || self.hosts.iter().any(|(_, solver)| solver.is_some()) || !self.models.is_empty()
    }

    fn add_host(&mut self, name: &str, solver: Option<HostSolver>) -> Result<&mut Config, Error> {
        self.check_new_name(name).map_err(|cause| Error::new(ErrorKind::Misuse, cause))?;
        self.hosts.push((name.to_owned(), solver));
        Ok(self)
    }

    /// Refuses a name that the `solvers` list could not spell, or that is taken.
    pub(super) fn check_new_name(&self, name: &str) -> Result<(), String> {
        let is_separator = |c: char| c == ',' || c.is_control();
        if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(is_separator) || name.trim() != name {
            return Err(format!("a solver's name has 1 to {MAX_NAME_BYTES} bytes, no comma and no space at its ends"));
        }
        let mut names = (crate::solvers::BUILT_IN.iter().map(|solver| solver.name))
            .chain(self.hosts.iter().map(|(name, _)| name.as_str()))
            .chain(self.commands.iter().map(|(name, _)| name.as_str()));
        let has_name =
            |model: &ModelSettings| model.name == name || models::solver_names(&model.name).any(|it| it == name);
        if names.any(|taken| taken == name) || self.models.iter().any(has_name) {
            Err(format!("there is already a solver named `{name}`"))
        } else {
            Ok(())
        }
    }
}
