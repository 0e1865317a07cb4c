//! The solvers of one selector: the built-in ones, external commands and the host's own.

use std::path::{Path, PathBuf};

use super::Config;
use super::host::HostSolver;
use crate::error::{Error, ErrorKind};
use crate::select::Arm;
use crate::smt::Programs;
use crate::solvers::{BUILT_IN, Descriptor, Job};
use crate::sys::child::Program;

pub(super) struct Roster {
    pub members: Vec<Member>,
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
    /// The host runs it, and reports.
    Host,
}

impl Roster {
    pub fn new(config: &Config) -> Result<Roster, Error> {
        let mut members: Vec<Member> = Vec::new();
        let mut add = |arm, engine| members.push(Member { arm, engine });
        for solver in BUILT_IN {
            add(Arm::native(solver.name), Engine::BuiltIn(solver));
        }
        for (name, words) in config.commands.iter().filter(|(name, _)| config.chooses(name)) {
            let program = named_program(words[0].as_ref(), &format!("command.{name}"))?;
            add(Arm::child(name), Engine::Command(program, words[1..].to_vec()));
        }
        for (name, callback) in &config.hosts {
            add(Arm::host(name), callback.clone().map_or(Engine::Host, Engine::Callback));
        }
        let names: Vec<&str> = members.iter().map(|member| member.arm.name.as_str()).collect();
        if let Some(unknown) = config.solvers.iter().find(|name| !names.contains(&name.as_str())) {
            return Err(Error::new(
                ErrorKind::Misuse,
                format!("unknown solver `{unknown}`; there are {}", names.join(", ")),
            ));
        }
        members.retain(|member| config.chooses(&member.arm.name));
        Ok(Roster { members })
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
            _ => job.is_some(),
        }
    }
}

impl Config {
    fn chooses(&self, solver: &str) -> bool {
        self.solvers.is_empty() || self.solvers.iter().any(|name| name == solver)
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
