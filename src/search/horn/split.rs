//! Recovers a control-flow graph from rules that encode one.
//!
//! A rule is split into cases at the disjunctions that hide its assignments. A predicate whose parameters include a
//! program counter, in Booleans or as a number, is split into one predicate for each value that can be reached.

use rustc_hash::FxHashMap;

use super::reduce::{Origins, Place};
use super::tidy::{Simplifier, disjuncts};
use super::{Rule, System, predicate_of};
use crate::limits::{Limits, Stop};
use crate::term::{FunctionId, Op, Sort, TermId, TermMap, TermSet, Terms};

/// A statement of a program has few cases. A rule with more is a circuit, and is better left whole.
const MOST_CASES: usize = 12;
const MOST_DISJUNCTIONS: usize = 10;

/// Wider counters than this are data.
const MOST_CONTROL_PARAMETERS: usize = 12;

/// Locations times the subterms of the rules that are specialised for them: some tenths of a second at most.
const MOST_WORK: usize = 3_000_000;
const MOST_LOCATIONS: usize = 1024;

/// Settled rules that together mean the anchored `rule`, with a literal at each `control` position of the head.
pub fn cases(terms: &mut Terms, rule: Rule, control: &[usize], limits: &Limits) -> Result<Option<Vec<Rule>>, Stop> {
    let (mut open, mut done) = (vec![rule], Vec::new());
    for _ in 0..4 * MOST_CASES {
        let Some(rule) = open.pop() else { return Ok(Some(done)) };
        let Some(rule) = rule.settled(terms, limits)? else { continue };
        let mut choices = local_disjunctions(terms, &rule);
        if choices.len() > MOST_DISJUNCTIONS || open.len() + done.len() >= MOST_CASES {
            break;
        }
        choices.sort_by_key(Vec::len);
        let varying = |head| control.iter().copied().find(|&at| terms.value(terms.arguments(head)[at]).is_none());
        match (choices.first(), rule.head.and_then(varying)) {
            (Some(choice), _) => open.extend(branches(terms, &rule, choice)),
            (None, Some(at)) => match by_head_argument(terms, &rule, at) {
                Some(rules) => open.extend(rules),
                None => break,
            },
            (None, None) => done.push(rule),
        }
    }
    Ok(None)
}

/// The conjuncts that are disjunctions and mention a local, each followed by its disjuncts. It stops at too many.
fn local_disjunctions(terms: &mut Terms, rule: &Rule) -> Vec<Vec<TermId>> {
    let state = rule.state(terms);
    let mut found = Vec::new();
    for conjunct in terms.conjuncts(rule.constraint) {
        let parts = disjuncts(terms, conjunct);
        if found.len() <= MOST_DISJUNCTIONS && parts.len() > 1 && !is_over(terms, conjunct, &state) {
            found.push([&[conjunct], &parts[..]].concat());
        }
    }
    found
}

fn is_over(terms: &Terms, term: TermId, variables: &TermSet) -> bool {
    terms.free_variables(&[term]).iter().all(|variable| variables.contains(variable))
}

/// One rule for each disjunct. Those on the state alone are guards, so the later rules assume their denial.
fn branches(terms: &mut Terms, rule: &Rule, choice: &[TermId]) -> Vec<Rule> {
    let state = rule.state(terms);
    let mut rest = terms.conjuncts(rule.constraint);
    rest.retain(|&conjunct| conjunct != choice[0]);
    let (guards, others): (Vec<TermId>, Vec<TermId>) = choice[1..].iter().partition(|&&it| is_over(terms, it, &state));
    let mut rules = Vec::new();
    for (at, &part) in guards.iter().chain(&others).enumerate() {
        rules.push(Rule { constraint: terms.and(&[&rest[..], &[part]].concat()), ..rule.clone() });
        rest.extend((at < guards.len()).then(|| terms.not(part)));
    }
    rules
}

/// Two rules for a Boolean or conditional argument of the head. Any other has too many values.
fn by_head_argument(terms: &mut Terms, rule: &Rule, at: usize) -> Option<[Rule; 2]> {
    let head = rule.head?;
    let mut arguments = terms.arguments(head).to_vec();
    let (condition, then, otherwise) = match terms.view(arguments[at]) {
        (Op::Ite, &[condition, then, otherwise]) => (condition, then, otherwise),
        _ if terms.sort(arguments[at]) == Sort::Bool => (arguments[at], terms.bool(true), terms.bool(false)),
        _ => return None,
    };
    Some([(condition, then), (terms.not(condition), otherwise)].map(|(condition, value)| {
        arguments[at] = value;
        Rule { head: Some(terms.with_arguments(head, &arguments)), ..rule.and(terms, condition) }
    }))
}

/// The anchored `system` with a predicate for each location, if it has a program counter.
pub fn by_location(
    terms: &mut Terms,
    system: &System,
    origins: &mut Origins,
    limits: &Limits,
) -> Result<Option<System>, Stop> {
    if !system.is_linear() {
        return Ok(None);
    }
    let counters = numeric_counters(terms, system);
    let attempts = if counters.is_empty() { vec![counters] } else { vec![counters, TermSet::default()] };
    for counters in attempts {
        let positions = |&predicate: &FunctionId| {
            let parameters = &terms[predicate].parameters;
            let is_control =
                |&at: &usize| terms.sort(parameters[at]) == Sort::Bool || counters.contains(&parameters[at]);
            (predicate, (0..parameters.len()).filter(is_control).collect::<Vec<_>>())
        };
        let control: FxHashMap<FunctionId, Vec<usize>> = system.predicates.iter().map(positions).collect();
        if (1..=MOST_CONTROL_PARAMETERS).contains(&control.values().map(Vec::len).max().unwrap_or(0)) {
            let splitter = Splitter { control, origins, known: FxHashMap::default(), places: Vec::new() };
            if let Some(split) = splitter.explore(terms, system, limits)? {
                return Ok(Some(split));
            }
        }
    }
    Ok(None)
}

/// The parameters that are tested for equality with three literals or more, and take no part in arithmetic.
fn numeric_counters(terms: &Terms, system: &System) -> TermSet {
    let roots: Vec<TermId> = system.rules.iter().flat_map(|rule| rule.calls().chain([rule.constraint])).collect();
    let mut tests: TermMap<usize> = TermMap::default();
    let mut data = TermSet::default();
    for term in terms.postorder(&roots) {
        match terms.view(term) {
            (Op::Eq, &[tested, value]) | (Op::Eq, &[value, tested]) if terms.value(value).is_some() => {
                *tests.entry(tested).or_default() += 1;
            }
            (Op::Eq | Op::Ite | Op::Call(_), _) => {}
            (_, arguments) => data.extend(arguments.iter().copied()),
        }
    }
    let parameters = system.predicates.iter().flat_map(|&predicate| terms[predicate].parameters.iter().copied());
    parameters.filter(|it| tests.get(it).is_some_and(|&count| count >= 3) && !data.contains(it)).collect()
}

struct Splitter<'a> {
    control: FxHashMap<FunctionId, Vec<usize>>,
    origins: &'a mut Origins,
    known: FxHashMap<Place, FunctionId>,
    /// In order of discovery, each with its new predicate.
    places: Vec<(Place, FunctionId)>,
}

impl Splitter<'_> {
    fn explore(mut self, terms: &mut Terms, system: &System, limits: &Limits) -> Result<Option<System>, Stop> {
        let sizes: Vec<usize> = system.rules.iter().map(|rule| terms.postorder(&[rule.constraint]).len()).collect();
        let (mut rules, mut work) = (Vec::new(), 0);
        let mut place: Option<Place> = None;
        for visited in 0..MOST_LOCATIONS {
            for (rule, size) in system.rules.iter().zip(&sizes) {
                if rule.source(terms) != place.as_ref().map(|place| place.predicate) {
                    continue;
                }
                limits.check()?;
                work += size;
                let fixed = place.iter().flat_map(|place| place.fixed.iter().copied());
                let special = Simplifier::new(fixed).rule(terms, rule);
                let control = rule.target(terms).map_or(&[][..], |target| &self.control[&target]);
                let Some(cases) = cases(terms, special, control, limits)?.filter(|_| work < MOST_WORK) else {
                    return Ok(None);
                };
                rules.extend(cases.iter().map(|case| case.map(|term| self.locate(terms, term))));
            }
            place = self.places.get(visited).map(|(place, _)| place.clone());
            if place.is_none() {
                return Ok(Some(System { predicates: self.places.iter().map(|&(_, new)| new).collect(), rules }));
            }
        }
        Ok(None)
    }

    /// A call with literals at its control positions, as a call of its location's predicate.
    fn locate(&mut self, terms: &mut Terms, call: TermId) -> TermId {
        if !matches!(terms.op(call), Op::Call(_)) {
            return call;
        }
        let predicate = predicate_of(terms, call);
        let (control, arguments) = (&self.control[&predicate], terms.arguments(call).to_vec());
        let fixed = control.iter().map(|&at| (terms[predicate].parameters[at], arguments[at])).collect();
        let kept: Vec<usize> = (0..arguments.len()).filter(|at| !control.contains(at)).collect();
        let new = *self.known.entry(Place { predicate, fixed }).or_insert_with_key(|place| {
            let new = self.origins.derive(terms, place, &kept);
            self.places.push((place.clone(), new));
            new
        });
        terms.apply(Op::Call(new), &kept.iter().map(|&at| arguments[at]).collect::<Vec<_>>())
    }
}
