//! The parts that solvers share.

pub mod bank;
pub mod cegis;
pub mod deduce;
pub mod horn;
pub mod rewrite;
pub mod simplify;
pub mod sum;
pub mod table;
pub mod tree;

use crate::limits::Stop;
use crate::smt::Doubt;
use crate::term::{Problem, Shape, TermId, Terms};
use crate::verify::{Context, Proof};

/// A problem as a solver gets it: simplified, and split from those that it is independent of.
#[derive(Clone, Debug)]
pub struct Task {
    pub problem: Problem,
    pub shape: Shape,
}

impl Task {
    pub fn new(terms: &Terms, problem: Problem) -> Task {
        Task { shape: Shape::of(terms, &problem), problem }
    }
}

/// How a search ended, other than by a [`Stop`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// One body for each function.
    Answer(Vec<TermId>),
    Infeasible(Proof),
    GaveUp(Doubt),
}

impl Finding {
    pub fn gave_up(cause: impl Into<String>) -> Finding {
        Finding::GaveUp(Doubt::new(cause))
    }
}

/// A search for the answer to one task.
pub trait Solver: Send {
    /// Works until it has a finding or `cx.limits` stop it. After [`Stop::Time`] or [`Stop::Cancelled`] it may be
    /// called again with the same task, and then goes on where it was. Slices can be as short as a millisecond.
    fn run(&mut self, cx: &mut Context, task: &Task) -> Result<Finding, Stop>;
}
