//! The built-in solvers: one folder each, and one line each in [`BUILT_IN`]. None imports another.

mod arithmetic;
mod astar;
mod bottom_up;
mod circuits;
mod examples;
pub mod external;
mod invariants;
mod job;
pub mod llm;
mod spacer;
mod templates;

pub use crate::search::Finding;
pub use job::Job;

use crate::search::{Solver, Task};
use crate::smt::Programs;
use crate::term::Terms;

/// A built-in solver, before it has started.
#[derive(Debug)]
pub struct Descriptor {
    pub name: &'static str,
    /// Decides by structure alone, and quickly: it is asked for every query.
    pub applies: fn(&Terms, &Task, &Programs) -> bool,
    /// Does no work. That waits for the first slice.
    pub start: fn() -> Box<dyn Solver>,
}

/// Every one resumes in a later slice; a child process is paused in between.
pub const BUILT_IN: &[Descriptor] = &[
    examples::EXAMPLES,
    arithmetic::ARITHMETIC,
    bottom_up::BOTTOM_UP,
    astar::ASTAR,
    circuits::CIRCUITS,
    templates::TEMPLATES,
    spacer::SPACER,
    spacer::SPACER_GUIDED,
    invariants::INVARIANTS,
    invariants::UNROLL,
    external::CVC5,
    external::CVC5_FAST,
];

/// The solvers that can do nothing until a child process of their own has started.
pub const CHILDREN: &[&str] = &[spacer::SPACER.name, external::CVC5.name, external::CVC5_FAST.name];
