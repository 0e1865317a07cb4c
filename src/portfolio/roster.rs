//! The solvers of one selector: the built-in ones, external commands and the host's own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Config;
use super::host::HostSolver;
use super::models::{Examples, Keeping, Service, solver_names};
use crate::error::{Error, ErrorKind};
use crate::select::Arm;
use crate::smt::Programs;
use crate::solvers::{BUILT_IN, CHILDREN, Descriptor, Job};
use crate::sys::child::Program;

pub(super) struct Roster {
    pub members: Vec<Member>,
    pub examples: Examples,
}

pub(super) struct Member {
    pub arm: Arm,
    pub engine: Engine,
}

/// How a solver is run.
pub(super) enum Engine {
    BuiltIn(&'static Descriptor),
    Command(Program, Vec<String>),
    Callback(HostSolver),
    /// A model, and the index of a prompt style.
    Model(Arc<Service>, usize),
    /// The host runs it, and reports.
    Host,
}

impl Roster {
    pub fn new(config: &Config) -> Result<Roster, Error> {
        let mut members: Vec<Member> = Vec::new();
        let mut add = |arm, engine| members.push(Member { arm, engine });
        for solver in BUILT_IN {
            add(Arm { is_child: CHILDREN.contains(&solver.name), ..Arm::native(solver.name) }, Engine::BuiltIn(solver));
        }
        for (name, words) in config.commands.iter().filter(|(name, _)| config.chooses(name)) {
            let program = named_program(words[0].as_ref(), &format!("command.{name}"))?;
            add(Arm::child(name), Engine::Command(program, words[1..].to_vec()));
        }
        for (name, callback) in &config.hosts {
            add(Arm::host(name), callback.clone().map_or(Engine::Host, Engine::Callback));
        }
        let mut keeping = Keeping::Off;
        for settings in config.models.iter().filter(|it| solver_names(&it.name).any(|name| config.chooses(&name))) {
            let service = Service::new(&settings.name, settings.open()?);
            for (style, name) in solver_names(&settings.name).enumerate() {
                add(Arm::prompt(&name), Engine::Model(service.clone(), style));
            }
            keeping = config.examples;
        }
        let mut names: Vec<&str> = members.iter().map(|member| member.arm.name.as_str()).collect();
        names.extend(config.models.iter().map(|settings| settings.name.as_str()));
        if let Some(unknown) = config.solvers.iter().find(|name| !names.contains(&name.as_str())) {
            return Err(Error::new(
                ErrorKind::Misuse,
                format!("unknown solver `{unknown}`; there are {}", names.join(", ")),
            ));
        }
        members.retain(|member| config.chooses(&member.arm.name));
        Ok(Roster { members, examples: Examples::new(keeping) })
    }

    /// The solver that a plan of this roster names.
    pub fn member(&self, name: &str) -> &Member {
        self.members.iter().find(|member| member.arm.name == name).expect("a plan names only the roster's solvers")
    }
}

impl Member {
    /// There is no `job` for a query that is only features.
    pub fn applies(&self, job: Option<&Job>, programs: &Programs) -> bool {
        match self.engine {
            Engine::BuiltIn(solver) => job.is_some_and(|job| job.admits(solver, programs)),
            Engine::Callback(_) | Engine::Host => true,
            Engine::Model(..) => job.is_some_and(|job| !job.problem().functions.is_empty()),
            _ => job.is_some(),
        }
    }
}

impl Config {
    /// A model's name stands for its six solvers.
    fn chooses(&self, solver: &str) -> bool {
        let is_model = |name: &str| self.models.iter().any(|settings| settings.name == name);
        let names = |name: &String| name == solver || (is_model(name) && solver_names(name).any(|it| it == solver));
        self.solvers.is_empty() || self.solvers.iter().any(names)
    }

    pub(super) fn programs(&self) -> Result<Programs, Error> {
        let find = |name: &str, setting: &Option<PathBuf>| match setting {
            None => Ok(Program::find(name)),
            Some(path) if path.as_os_str().is_empty() => Ok(None),
            Some(path) => named_program(path, &format!("path.{name}")).map(Some),
        };
        Ok(Programs { cvc5: find("cvc5", &self.cvc5)?, z3: find("z3", &self.z3)? })
    }
}

fn named_program(path: &Path, key: &str) -> Result<Program, Error> {
    let message = || format!("option `{key}`: there is no executable `{}`", path.display());
    Program::find(path).ok_or_else(|| Error::new(ErrorKind::MissingSolver, message()))
}
