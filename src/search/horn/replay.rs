//! Turns a claimed derivation of `false` into a proof, by finding each step's values and evaluating its rule.
//!
//! The claim may leave values out and skip inlined predicates. An SMT solver only suggests what is missing.

use rustc_hash::FxHashMap;

use super::{Reduced, Rule, System, predicate_of};
use crate::eval::{Assignment, value_at, values_at};
use crate::limits::{Lease, Stop};
use crate::search::Finding;
use crate::smt::{Question, Reply};
use crate::syntax::Printer;
use crate::term::{FunctionId, Op, TermId, Terms, Value};
use crate::verify::{Context, Proof};

/// About what one value of a path takes, with its text and its literal in the arena.
const BYTES_PER_VALUE: usize = 160;

/// That a predicate holds of some values, not all of which need be known.
#[derive(Clone, Debug)]
pub struct Fact {
    pub predicate: FunctionId,
    pub values: Vec<Option<Value>>,
}

/// One use of a rule. The last step of a derivation has no conclusion.
#[derive(Clone, Debug)]
pub struct Step {
    /// Earlier steps, in any order.
    pub premises: Vec<usize>,
    pub conclusion: Option<Fact>,
}

impl Step {
    /// The derivation in which each fact follows from the one before, and the last is bad.
    pub fn chain(facts: impl IntoIterator<Item = Fact>) -> Vec<Step> {
        let conclusions = facts.into_iter().map(Some).chain([None]).enumerate();
        conclusions.map(|(at, conclusion)| Step { premises: Vec::from_iter(at.checked_sub(1)), conclusion }).collect()
    }
}

/// A replay in progress: first in the reduced system, and then in the posed one.
pub struct Replay {
    pass: Pass,
    is_posed: bool,
}

impl Replay {
    pub fn new(derivation: Vec<Step>) -> Replay {
        Replay { pass: Pass::new(derivation), is_posed: false }
    }

    pub fn run(&mut self, cx: &mut Context, reduced: &Reduced) -> Result<Finding, Stop> {
        if !self.is_posed {
            let has_gaps = reduced.system.rules.iter().any(|rule| !rule.via.is_empty());
            if has_gaps && !self.pass.run(cx, &reduced.system)? {
                return Ok(failed_replay());
            }
            let mut steps = std::mem::take(if has_gaps { &mut self.pass.done } else { &mut self.pass.claimed });
            for fact in steps.iter_mut().filter_map(|step| step.conclusion.as_mut()) {
                *fact = reduced.posed_fact(cx.terms, fact);
            }
            *self = Replay { pass: Pass::new(steps), is_posed: true };
        }
        if !self.pass.run(cx, &reduced.posed)? || self.pass.done.last().is_none_or(|last| last.conclusion.is_some()) {
            return Ok(failed_replay());
        }
        let facts = self.pass.done.iter().filter_map(|step| step.conclusion.as_ref());
        let path = facts.map(|fact| text(cx.terms, fact)).collect();
        Ok(Finding::Infeasible(Proof { path, ..Proof::no_function("a bad state can be reached") }))
    }
}

pub(super) fn failed_replay() -> Finding {
    Finding::gave_up("a path to a bad state could not be replayed")
}

fn text(terms: &Terms, fact: &Fact) -> String {
    let (printer, mut text) = (Printer::user(terms), String::new());
    printer.operator(Op::Call(fact.predicate), false, &mut text);
    for (value, &parameter) in fact.values.iter().flatten().zip(&terms[fact.predicate].parameters) {
        text.push(' ');
        printer.value(value, terms.sort(parameter), &mut text);
    }
    if fact.values.is_empty() { text } else { format!("({text})") }
}

/// The replay in one system.
struct Pass {
    claimed: Vec<Step>,
    /// The steps that have been evaluated, with all their values, and with those of inlined predicates among them.
    done: Vec<Step>,
    /// Where each claimed step is in `done`.
    positions: Vec<usize>,
    /// The rules over fresh variables, for looking one step ahead.
    copies: FxHashMap<usize, Rule>,
    /// How many rules have been ruled out for the next step.
    tried: usize,
    lease: Option<Lease>,
}

impl Pass {
    fn new(claimed: Vec<Step>) -> Pass {
        Pass { claimed, done: Vec::new(), positions: Vec::new(), copies: FxHashMap::default(), tried: 0, lease: None }
    }

    /// Whether every step holds.
    fn run(&mut self, cx: &mut Context, system: &System) -> Result<bool, Stop> {
        let values: usize = self.claimed.iter().flat_map(|step| &step.conclusion).map(|it| it.values.len() + 1).sum();
        self.lease.get_or_insert_with(|| cx.limits.meter().lease()).resize(values * BYTES_PER_VALUE)?;
        while let Some(step) = self.claimed.get(self.positions.len()).cloned() {
            cx.limits.check()?;
            let Some(rule) = system.rules.get(self.tried) else { return Ok(false) };
            let holds = self.fits(cx.terms, rule, &step)
                && (self.accept(cx.terms, rule, &step, &self.evident_values(cx.terms, rule, &step))
                    || self.solve(cx, system, rule, &step)?.is_some_and(|it| self.accept(cx.terms, rule, &step, &it)));
            self.tried = if holds { 0 } else { self.tried + 1 };
        }
        Ok(true)
    }

    /// The conclusion of a claimed step, with all that is known of it by now.
    fn fact(&self, at: usize) -> Option<&Fact> {
        self.positions.get(at).map_or(self.claimed.get(at), |&at| self.done.get(at))?.conclusion.as_ref()
    }

    /// The premises of `step` that are about the predicate of `call`.
    fn premises(&self, terms: &Terms, step: &Step, call: TermId) -> Vec<&Fact> {
        let facts = step.premises.iter().filter_map(|&at| self.fact(at));
        facts.filter(|fact| fact.predicate == predicate_of(terms, call)).collect()
    }

    fn fits(&self, terms: &Terms, rule: &Rule, step: &Step) -> bool {
        rule.target(terms) == step.conclusion.as_ref().map(|fact| fact.predicate)
            && rule.body.iter().all(|&call| !self.premises(terms, step, call).is_empty())
    }

    /// The values of the variables that are arguments of calls.
    fn evident_values(&self, terms: &Terms, rule: &Rule, step: &Step) -> Assignment {
        let premises = rule.body.iter().map(|&call| (call, self.premises(terms, step, call)[0]));
        let calls = rule.head.zip(step.conclusion.as_ref()).into_iter().chain(premises);
        let pairs = calls.flat_map(|(call, fact)| terms.arguments(call).iter().zip(&fact.values));
        pairs.filter(|(it, _)| terms.is_variable(**it)).filter_map(|(it, value)| Some((*it, value.clone()?))).collect()
    }

    /// Records the step if evaluation confirms it.
    fn accept(&mut self, terms: &Terms, rule: &Rule, step: &Step, values: &Assignment) -> bool {
        let fact_of = |call: TermId| {
            let values =
                values_at(terms, terms.arguments(call), values).map(|value| value.map(Some)).collect::<Option<_>>()?;
            Some(Fact { predicate: predicate_of(terms, call), values })
        };
        let is_given = |&call: &TermId| {
            fact_of(call).is_some_and(|fact| self.premises(terms, step, call).iter().any(|it| it.values == fact.values))
        };
        let is_ordered = step.premises.iter().all(|&at| at < self.positions.len());
        let holds = value_at(terms, rule.constraint, values) == Some(Value::Bool(true));
        if !is_ordered || !holds || !rule.body.iter().all(is_given) {
            return false;
        }
        let facts: Option<Vec<Fact>> = rule.via.iter().copied().chain(rule.head).map(fact_of).collect();
        let Some(facts) = facts else { return false };
        if let Some((claim, fact)) = step.conclusion.as_ref().zip(facts.last())
            && claim.values.iter().zip(&fact.values).any(|(claimed, found)| claimed.is_some() && claimed != found)
        {
            return false;
        }
        let mut premises: Vec<usize> = step.premises.iter().map(|&at| self.positions[at]).collect();
        for conclusion in facts.into_iter().map(Some).chain(rule.head.is_none().then_some(None)) {
            let next = vec![self.done.len()];
            self.done.push(Step { premises: std::mem::replace(&mut premises, next), conclusion });
        }
        self.positions.push(self.done.len() - 1);
        true
    }

    /// Values for the rule's variables that agree with the step, and with which the path can go on.
    fn solve(
        &mut self,
        cx: &mut Context,
        system: &System,
        rule: &Rule,
        step: &Step,
    ) -> Result<Option<Assignment>, Stop> {
        let mut assertions = vec![self.agreement(cx.terms, rule, step)];
        if let Some(head) = rule.head.filter(|_| step.conclusion.iter().any(|fact| fact.values.contains(&None))) {
            assertions.extend(self.continuation(cx.terms, system, head));
        }
        let wanted = rule.variables(cx.terms);
        Ok(match cx.ask(Question { background: &[rule.constraint], assertions: &assertions, wanted: &wanted })? {
            Reply::Sat(Some(values)) => Some(wanted.into_iter().zip(values).collect()),
            _ => None,
        })
    }

    /// That the calls of `rule` have the values that are known of `step`.
    fn agreement(&self, terms: &mut Terms, rule: &Rule, step: &Step) -> TermId {
        let mut conditions = Vec::from_iter(rule.head.zip(step.conclusion.as_ref()).map(|it| matches(terms, it)));
        for &call in &rule.body {
            let options: Vec<TermId> =
                self.premises(terms, step, call).into_iter().map(|fact| matches(terms, (call, fact))).collect();
            conditions.push(terms.or(&options));
        }
        terms.and(&conditions)
    }

    /// That some rule makes the next claimed step from `head`, if that step has no other premise.
    fn continuation(&mut self, terms: &mut Terms, system: &System, head: TermId) -> Option<TermId> {
        let at = self.positions.len();
        let next = self.claimed.get(at + 1).filter(|next| next.premises == [at])?;
        let mut options = Vec::new();
        for (index, rule) in system.rules.iter().enumerate() {
            if rule.body.len() == 1 && self.fits(terms, rule, next) {
                let copy = self.copies.entry(index).or_insert_with(|| rule.renamed(terms)).clone();
                let link = same_arguments(terms, head, copy.body[0]);
                let agreement = self.agreement(terms, &copy, next);
                options.push(terms.and(&[link, agreement, copy.constraint]));
            }
        }
        (!options.is_empty()).then(|| terms.or(&options))
    }
}

/// That two calls of one predicate have equal arguments.
pub fn same_arguments(terms: &mut Terms, first: TermId, second: TermId) -> TermId {
    let pairs = terms.arguments(first).to_vec().into_iter().zip(terms.arguments(second).to_vec());
    let equations: Vec<TermId> = pairs.map(|(one, other)| terms.equal(one, other)).collect();
    terms.and(&equations)
}

/// That a call's arguments have the values that a fact gives.
fn matches(terms: &mut Terms, (call, fact): (TermId, &Fact)) -> TermId {
    let mut equations = Vec::new();
    for (argument, value) in terms.arguments(call).to_vec().into_iter().zip(&fact.values) {
        let literal = value.as_ref().and_then(|value| terms.literal(value, terms.sort(argument)));
        equations.extend(literal.map(|literal| terms.equal(argument, literal)));
    }
    terms.and(&equations)
}
