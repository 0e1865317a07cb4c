//! One round of guessing: weakens a guess for each predicate until every rule keeps them, as Houdini does.
//!
//! A state that escapes a guess must be in the final one, and so must its successors. So each counterexample is run
//! forward, and one question to the SMT solver removes many wrong guesses.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::hull::{Hull, Scope};
use super::states::States;
use super::vocabulary::Vocabulary;
use crate::eval::Assignment;
use crate::limits::{Lease, Limits, Stop};
use crate::search::horn::lemmas::Induction;
use crate::search::horn::{Lemmas, System, predicate_of};
use crate::term::{FunctionId, TermId, Terms};
use crate::verify::Context;

/// How far and how widely a counterexample is run forward.
const STEPS: usize = 8;
const WIDTH: usize = 4;

/// A guess covers at most this many states at once, evenly spread, which takes some milliseconds.
const LARGEST_BATCH: usize = 400;

/// About what a predicate's guess takes for each of its guards.
const BYTES_PER_REGION: usize = 32 << 10;

pub struct Round {
    scope: Scope,
    /// The reachable states, and then those that the guesses force on us.
    states: States,
    /// The states that are yet to be covered, by predicate.
    uncovered: BTreeMap<FunctionId, Vec<usize>>,
    /// `None` once nothing is guessed of a predicate.
    hulls: FxHashMap<FunctionId, Option<Hull>>,
    pub guesses: Lemmas,
    /// The rules that may not keep the guesses.
    unchecked: BTreeSet<usize>,
    lease: Lease,
}

impl Round {
    pub fn new(cx: &mut Context, system: &System, states: &States, scope: Scope) -> Round {
        let guesses = Lemmas::unreached(cx.terms, system.predicates.iter().copied());
        let unchecked = (0..system.rules.len()).filter(|&at| system.rules[at].head.is_some()).collect();
        let (uncovered, hulls, lease) = (BTreeMap::new(), FxHashMap::default(), cx.limits.meter().lease());
        let mut round = Round { scope, states: states.clone(), uncovered, hulls, guesses, unchecked, lease };
        round.queue(0);
        round
    }

    /// Works until the guesses are inductive, given the `known` lemmas.
    pub fn run(
        &mut self,
        cx: &mut Context,
        system: &System,
        vocabularies: &FxHashMap<FunctionId, Vocabulary>,
        known: &Lemmas,
    ) -> Result<(), Stop> {
        loop {
            self.lease.resize(self.states.bytes() + self.hulls.len() * (self.scope.guards + 1) * BYTES_PER_REGION)?;
            cx.limits.check()?;
            if let Some((predicate, batch)) = self.uncovered.pop_first() {
                self.cover(cx.terms, system, &vocabularies[&predicate], predicate, &batch);
                continue;
            }
            let Some(&at) = self.unchecked.first() else { return Ok(()) };
            let rule = &system.rules[at];
            match (self.guesses.induction(cx, rule, known)?, rule.head) {
                (Induction::Fails(values), Some(head)) => self.admit(cx.terms, system, head, &values, &cx.limits),
                (Induction::Unknown, Some(head)) => self.abandon(cx.terms, system, predicate_of(cx.terms, head)),
                _ => _ = self.unchecked.remove(&at),
            }
        }
    }

    /// Makes the guesses cover the state at `head`, and some that follow it.
    fn admit(&mut self, terms: &Terms, system: &System, head: TermId, values: &Assignment, limits: &Limits) {
        self.states.halt();
        let Some(first) = self.states.add_call(terms, head, values) else {
            return self.abandon(terms, system, predicate_of(terms, head));
        };
        // A stop only shortens the run.
        _ = (0..STEPS).try_for_each(|_| self.states.step(terms, WIDTH, limits));
        self.queue(first);
    }

    fn queue(&mut self, first: usize) {
        for state in first..self.states.count() {
            self.uncovered.entry(self.states.predicate(state)).or_default().push(state);
        }
    }

    fn cover(
        &mut self,
        terms: &mut Terms,
        system: &System,
        vocabulary: &Vocabulary,
        predicate: FunctionId,
        all: &[usize],
    ) {
        let fresh = || Some(Hull::new(terms, &mut self.states.pool, predicate, vocabulary, self.scope));
        let Some(hull) = self.hulls.entry(predicate).or_insert_with(fresh) else { return };
        let batch: Vec<usize> = all.iter().copied().step_by(all.len().div_ceil(LARGEST_BATCH)).collect();
        hull.cover(terms, &mut self.states, &batch);
        let formulas = hull.formulas(terms);
        self.replace(terms, system, predicate, formulas);
    }

    fn abandon(&mut self, terms: &Terms, system: &System, predicate: FunctionId) {
        self.hulls.insert(predicate, None);
        self.replace(terms, system, predicate, Vec::new());
    }

    fn replace(&mut self, terms: &Terms, system: &System, predicate: FunctionId, formulas: Vec<TermId>) {
        if self.guesses.of(predicate) == formulas {
            return;
        }
        *self.guesses.of_mut(predicate) = formulas;
        // A guess is stated without what seemed to follow from the rest, so the rules into it are checked again too.
        let is_touched = |&at: &usize| {
            let rule = &system.rules[at];
            rule.target(terms).is_some_and(|target| target == predicate || rule.reads(terms, predicate))
        };
        self.unchecked.extend((0..system.rules.len()).filter(is_touched));
    }
}
