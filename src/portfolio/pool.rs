//! Warm SMT children between queries. A solve borrows a set of its own, so that solves run side by side.

use std::sync::Mutex;

use super::lock;
use crate::smt::{Programs, Smt};
use crate::sys::child::Program;

/// The most sets kept idle. Each holds a child or two, of some tens of megabytes.
const MOST_IDLE: usize = 8;

pub(super) struct Pool {
    pub programs: Programs,
    /// `None` once the selector is gone.
    idle: Mutex<Option<Vec<Smt>>>,
}

impl Pool {
    pub fn new(programs: Programs) -> Pool {
        Pool { programs, idle: Mutex::new(Some(Vec::new())) }
    }

    pub fn borrow(&self) -> Smt {
        let warm = lock(&self.idle).as_mut().and_then(Vec::pop);
        warm.unwrap_or_else(|| Smt::new(self.programs.clone()))
    }

    pub fn give_back(&self, mut smt: Smt) {
        smt.rest();
        self.installed().for_each(Program::tidy);
        if let Some(idle) = lock(&self.idle).as_mut().filter(|idle| idle.len() < MOST_IDLE) {
            idle.push(smt);
        }
    }

    /// Ends the idle children, and from now on those that are given back.
    pub fn close(&self) {
        let idle = lock(&self.idle).take();
        drop(idle);
        self.installed().for_each(Program::settle);
    }

    fn installed(&self) -> impl Iterator<Item = &Program> {
        self.programs.cvc5.iter().chain(&self.programs.z3)
    }
}
