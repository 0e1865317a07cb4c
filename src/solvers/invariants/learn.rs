//! Learns a decision tree for each predicate, from states that must hold, must not hold, or imply one another (ICE).
//!
//! The tree learner knows nothing of implications. So each one that a tree breaks is settled by labelling one of its
//! ends for the time being, and the tree is learned again.

use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::features::Features;
use crate::eval::{Assignment, Cell};
use crate::limits::{Limits, Stop};
use crate::search::horn::guess::{Guesser, States};
use crate::search::horn::{Induction, Lemmas, Rule, System};
use crate::term::{FunctionId, TermId, Terms};
use crate::verify::Context;

/// The reachable states to start from, and the examples at which learning has become too slow to be of use.
const SEEDS: usize = 150;
const MOST_EXAMPLES: usize = 3000;

/// A counterexample is run forward this far, which gives more implications at no cost.
const STEPS: usize = 4;

/// Learning the trees cannot resume, so it may run this far past a slice.
const GRACE: Duration = Duration::from_millis(200);

/// Examples are states. Those that are not labelled may go either way.
type Labels = BTreeMap<usize, Option<bool>>;

pub struct Learner {
    states: States,
    examples: FxHashMap<(FunctionId, Vec<Cell>), usize>,
    labels: Labels,
    implications: Vec<(usize, usize)>,
    /// The trees as formulas, and the number of rules that have been checked against them.
    candidate: Option<(Lemmas, usize)>,
    is_refuted: bool,
    is_contradictory: bool,
}

impl Learner {
    pub fn new(guesser: &Guesser) -> Learner {
        let mut learner = Learner {
            states: guesser.states().prefix(SEEDS),
            examples: FxHashMap::default(),
            labels: Labels::new(),
            implications: Vec::new(),
            candidate: None,
            is_refuted: false,
            is_contradictory: false,
        };
        for state in 0..learner.states.count() {
            let example = learner.example(state);
            learner.labels.insert(example, Some(true));
        }
        learner
    }

    /// One formula for each predicate of a linear system, or `None` if learning fails.
    pub fn run(&mut self, cx: &mut Context, system: &System, guesser: &Guesser) -> Result<Option<Vec<TermId>>, Stop> {
        let known = guesser.lemmas();
        while !self.is_contradictory && self.labels.len() < MOST_EXAMPLES {
            cx.limits.check()?;
            let Some((candidate, checked)) = &mut self.candidate else {
                let limits = cx.limits.with_grace(GRACE);
                let Some(candidate) = self.learn(cx.terms, system, guesser, &limits)? else { break };
                (self.candidate, self.is_refuted) = (Some((candidate, 0)), false);
                continue;
            };
            let Some(rule) = system.rules.get(*checked) else {
                if self.is_refuted {
                    self.candidate = None;
                    continue;
                }
                return Ok(Some(candidate.and(&known).formulas(cx.terms, &system.predicates)));
            };
            let induction = candidate.induction(cx, rule, &known)?;
            *checked += 1;
            match induction {
                Induction::Holds => {}
                Induction::Fails(values) if self.record(cx.terms, rule, &values, &cx.limits).is_some() => {}
                _ => break,
            }
        }
        Ok(None)
    }

    /// The first state that has the same values.
    fn example(&mut self, state: usize) -> usize {
        let key = (self.states.predicate(state), self.states.cells(state).to_vec());
        let example = *self.examples.entry(key).or_insert(state);
        self.labels.entry(example).or_default();
        example
    }

    fn record(&mut self, terms: &Terms, rule: &Rule, values: &Assignment, limits: &Limits) -> Option<()> {
        self.is_refuted = true;
        self.states.halt();
        let first = self.states.count();
        rule.calls().try_for_each(|call| self.states.add_call(terms, call, values).map(drop))?;
        let (start, end) = (self.example(first), self.example(self.states.count() - 1));
        match (rule.body.is_empty(), rule.head) {
            (true, None) => return None,
            (false, Some(_)) => self.implications.push((start, end)),
            (is_fact, _) => self.label(start, is_fact),
        }
        let given = self.states.count();
        // A stop only shortens the run.
        _ = (0..STEPS).try_for_each(|_| self.states.step(terms, 1, limits));
        for state in given..self.states.count() {
            let implication = (self.example(self.states.parent(state)?), self.example(state));
            self.implications.push(implication);
        }
        if let Some(bad) = self.states.take_bad() {
            let bad = self.example(bad);
            self.label(bad, false);
        }
        self.is_contradictory |= !close(&mut self.labels, &self.implications);
        Some(())
    }

    fn label(&mut self, example: usize, truth: bool) {
        self.is_contradictory |= self.labels.insert(example, Some(truth)) == Some(Some(!truth));
    }

    /// Trees that agree with all the examples, if the features allow any.
    fn learn(
        &mut self,
        terms: &mut Terms,
        system: &System,
        guesser: &Guesser,
        limits: &Limits,
    ) -> Result<Option<Lemmas>, Stop> {
        let mut features = Vec::new();
        for &predicate in &system.predicates {
            let own = self.labels.keys().copied().filter(|&example| self.states.predicate(example) == predicate);
            let own = own.collect();
            features.push(Features::new(
                terms,
                &mut self.states,
                predicate,
                guesser.vocabulary(predicate),
                own,
                limits,
            )?);
        }
        let mut labels = self.labels.clone();
        loop {
            let (mut trees, mut verdicts) = (Vec::new(), FxHashMap::default());
            for features in &features {
                let Some(tree) = features.learn(|example| labels[&example], limits)? else { return Ok(None) };
                verdicts.extend(features.classify(&tree));
                trees.push(tree);
            }
            let mut broken = self.implications.iter().filter(|(from, to)| verdicts[from] && !verdicts[to]).peekable();
            if broken.peek().is_none() {
                let mut candidate = Lemmas::default();
                for ((&predicate, features), tree) in system.predicates.iter().zip(&features).zip(&trees) {
                    candidate.of_mut(predicate).push(features.formula(terms, tree));
                }
                return Ok(Some(candidate));
            }
            for &(from, to) in broken {
                limits.check()?;
                if labels[&from] != Some(false) && labels[&to] != Some(true) {
                    // A state that is not known to be reachable is left out, which keeps the invariant strong.
                    labels.insert(from, Some(false));
                    close(&mut labels, &self.implications);
                }
            }
        }
    }
}

/// Spreads truth forward and falsity backward. It returns whether they never meet.
fn close(labels: &mut Labels, implications: &[(usize, usize)]) -> bool {
    loop {
        let mut is_closed = true;
        for &(from, to) in implications.iter().chain(implications.iter().rev()) {
            match (labels[&from], labels[&to]) {
                (Some(true), Some(false)) => return false,
                (Some(true), None) => labels.insert(to, Some(true)),
                (None, Some(false)) => labels.insert(from, Some(false)),
                _ => continue,
            };
            is_closed = false;
        }
        if is_closed {
            return true;
        }
    }
}
