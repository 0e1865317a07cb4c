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
use crate::search::horn::{Induction, Lemmas, Outcome, Replay, Rule, Step, System};
use crate::term::{FunctionId, Terms};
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
    /// The examples that facts give, and those at which a query fires.
    starts: Vec<usize>,
    ends: Vec<usize>,
    /// The trees as formulas, and the number of rules that have been checked against them.
    candidate: Option<(Lemmas, usize)>,
    is_refuted: bool,
}

impl Learner {
    pub fn new(guesser: &Guesser) -> Learner {
        let mut learner = Learner {
            states: guesser.states().prefix(SEEDS),
            examples: FxHashMap::default(),
            labels: Labels::new(),
            implications: Vec::new(),
            starts: Vec::new(),
            ends: Vec::new(),
            candidate: None,
            is_refuted: false,
        };
        learner.take_in(0);
        learner
    }

    /// What learning settles about a linear system, if anything.
    pub fn run(&mut self, cx: &mut Context, system: &System, guesser: &Guesser) -> Result<Option<Outcome>, Stop> {
        let known = guesser.lemmas();
        while self.labels.len() < MOST_EXAMPLES {
            cx.limits.check()?;
            let Some((candidate, checked)) = &mut self.candidate else {
                if let Some(derivation) = self.label(cx.terms) {
                    return Ok(Some(Outcome::Unsafe(Box::new(Replay::new(derivation)))));
                }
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
                return Ok(Some(Outcome::Safe(candidate.and(&known).formulas(cx.terms, &system.predicates))));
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
        let mut examples = Vec::new();
        for call in rule.calls() {
            let state = self.states.add_call(terms, call, values)?;
            examples.push(self.example(state));
        }
        match (&examples[..], rule.head) {
            (&[from, to], _) => self.implications.push((from, to)),
            (&[start], Some(_)) => self.starts.push(start),
            (&[end], None) => self.ends.push(end),
            _ => return None,
        }
        let given = self.states.count();
        // A stop only shortens the run.
        _ = (0..STEPS).try_for_each(|_| self.states.step(terms, 1, limits));
        self.take_in(given);
        Some(())
    }

    /// Makes examples of the states that runs have reached, from the `first` on.
    fn take_in(&mut self, first: usize) {
        for state in first..self.states.count() {
            let example = self.example(state);
            match self.states.parent(state).map(|parent| self.example(parent)) {
                Some(parent) => self.implications.push((parent, example)),
                None => self.starts.push(example),
            }
        }
        let bad = self.states.take_bad().map(|bad| self.example(bad));
        self.ends.extend(bad);
    }

    /// Labels all that follows from the starts and all that leads to an end, unless a start leads to an end.
    fn label(&mut self, terms: &Terms) -> Option<Vec<Step>> {
        self.labels.extend(self.starts.iter().map(|&start| (start, Some(true))));
        let mut causes = FxHashMap::default();
        self.labels.iter_mut().filter(|(it, _)| !self.starts.contains(it)).for_each(|(_, label)| *label = None);
        close(&mut self.labels, &self.implications, |to, from| _ = causes.insert(to, from));
        if let Some(&bad) = self.ends.iter().find(|end| self.labels[end] == Some(true)) {
            return Some(self.states.derivation(terms, bad, |example| causes.get(&example).copied()));
        }
        self.labels.extend(self.ends.iter().map(|&end| (end, Some(false))));
        close(&mut self.labels, &self.implications, |_, _| {});
        None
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
                    close(&mut labels, &self.implications, |_, _| {});
                }
            }
        }
    }
}

/// Spreads truth forward and falsity backward, and tells `spread` each example that it labels, and from which.
fn close(labels: &mut Labels, implications: &[(usize, usize)], mut spread: impl FnMut(usize, usize)) {
    let mut is_closed = false;
    while !std::mem::replace(&mut is_closed, true) {
        for &(from, to) in implications.iter().chain(implications.iter().rev()) {
            let (example, cause) = match (labels[&from], labels[&to]) {
                (Some(true), None) => (to, from),
                (None, Some(false)) => (from, to),
                _ => continue,
            };
            labels.insert(example, labels[&cause]);
            spread(example, cause);
            is_closed = false;
        }
    }
}
