//! What the gate and the solvers work with during one slice.

use std::any::Any;

use rustc_hash::FxHashMap;

use crate::limits::{Lease, Limits, Stop};
use crate::smt::{ArenaToken, Question, Reply, Smt};
use crate::term::{FunctionId, TermId, TermMap, TermSet, Terms};

/// What has been established about one query. It outlives a slice, and all solvers share it.
#[derive(Debug, Default)]
pub struct Knowledge {
    arena: ArenaToken,
    /// The arena's share of the memory limit.
    lease: Option<Lease>,
    /// Formulas that the gate has proved. Nothing else may add to them.
    pub(super) valid: TermSet,
    /// Questions over integers, kept so that one which was paused is asked again in the very same terms.
    pub(super) restated: TermMap<Option<TermId>>,
    /// For the predicates of a Horn task, the search for lemmas that its solvers share. `search` defines the type.
    pub lemmas: FxHashMap<Vec<FunctionId>, Box<dyn Any + Send>>,
}

pub struct Context<'a> {
    pub terms: &'a mut Terms,
    pub knowledge: &'a mut Knowledge,
    pub smt: &'a mut Smt,
    pub limits: Limits,
}

impl<'a> Context<'a> {
    /// `knowledge` must always go with the same `terms`.
    pub fn new(terms: &'a mut Terms, knowledge: &'a mut Knowledge, smt: &'a mut Smt, limits: Limits) -> Context<'a> {
        smt.serve(&knowledge.arena);
        terms.alarm = limits.alarm();
        Context { terms, knowledge, smt, limits }
    }

    /// The same context under other limits.
    pub fn under(&mut self, limits: Limits) -> Context<'_> {
        Context { terms: self.terms, knowledge: self.knowledge, smt: self.smt, limits }
    }

    /// Every loop that makes terms without bound passes through the gate or the SMT solver, so they are counted there.
    pub(super) fn charge_terms(&mut self) -> Result<(), Stop> {
        self.knowledge.lease.get_or_insert_with(|| self.limits.meter().lease()).resize(self.terms.bytes())
    }

    /// After a [`Stop`], asking the very same question continues where the child left off.
    pub fn ask(&mut self, question: Question) -> Result<Reply, Stop> {
        self.charge_terms()?;
        self.smt.ask(self.terms, question, &self.limits)
    }

    /// Whether `assertions` can all hold, and if so the values of `wanted`.
    pub fn satisfy(&mut self, assertions: &[TermId], wanted: &[TermId]) -> Result<Reply, Stop> {
        self.ask(Question { background: &[], assertions, wanted })
    }
}
