//! Splits a clause into the paths of the program that it came from, and executes each one symbolically.
//!
//! A verifier states a step with a variable and a guarded equation for each assignment. Random points never meet those
//! equations. Once they are solved, a path speaks of one state alone, and evaluation finds most counterexamples.

use crate::eval::fold;
use crate::limits::{Limits, Stop};
use crate::search::sum::isolate;
use crate::term::{Has, Op, Problem, Sort, TermId, TermMap, Terms};

/// The case splits made in one clause.
const MOST_SPLITS: usize = 48;

/// A problem with more distinct subterms is left as it is.
const LARGEST_PROBLEM: usize = 1500;

/// One way for a clause to fail: all of `facts` hold.
#[derive(Clone)]
pub struct Path {
    pub facts: Vec<TermId>,
    /// The variables that name the state before the step.
    pub state: Vec<TermId>,
}

/// Paths such that the clauses hold exactly if none can be taken.
pub fn paths(terms: &mut Terms, problem: &Problem, limits: &Limits) -> Result<Vec<Path>, Stop> {
    let subterms = terms.postorder(&problem.clauses);
    let mut uses: TermMap<usize> = TermMap::default();
    subterms.iter().flat_map(|&term| terms.arguments(term)).for_each(|&used| *uses.entry(used).or_default() += 1);
    let mut paths = Vec::new();
    for &clause in &problem.clauses {
        limits.tick(100)?;
        let whole = Path { facts: vec![terms.not(clause)], state: Vec::new() };
        if subterms.len() > LARGEST_PROBLEM || terms.has(clause, Has::Quantifier) || !terms.has(clause, Has::Variable) {
            paths.push(whole);
            continue;
        }
        let (mut open, mut splits) = (vec![whole.anchored(terms, &uses)], 0);
        while let Some(mut path) = open.pop() {
            if !path.settle(terms, limits)? {
                continue;
            }
            match path.branch(terms).filter(|_| splits < MOST_SPLITS) {
                Some(atom) => open.extend([false, true].map(|truth| path.assuming(terms, atom, truth))),
                None => paths.push(path),
            }
            splits += 1;
        }
    }
    Ok(paths)
}

/// Whether a formula is made from other formulas.
pub fn is_connective(terms: &Terms, formula: TermId) -> bool {
    let is_boolean = |&operand: &TermId| terms.sort(operand) == Sort::Bool;
    let (op, operands) = terms.view(formula);
    matches!(op, Op::Not | Op::And | Op::Or | Op::Xor | Op::Eq | Op::Ite) && operands.iter().all(is_boolean)
}

impl Path {
    /// Names the arguments of the call that is used most, as the rank before a step is: it is also bounded.
    fn anchored(mut self, terms: &mut Terms, uses: &TermMap<usize>) -> Path {
        let mut calls = terms.calls(&self.facts);
        calls.retain(|&call| terms.arguments(call).iter().all(|&argument| !terms.has(argument, Has::Call)));
        let is_repeated =
            |call: &TermId| calls.iter().any(|other| other != call && terms.op(*other) == terms.op(*call));
        let Some(&anchor) = calls.iter().rev().max_by_key(|&call| (is_repeated(call), uses.get(call))) else {
            return self;
        };
        if !is_repeated(&anchor) {
            self.state = terms.free_variables(&[anchor]);
            return self;
        }
        let mut equations = Vec::new();
        for argument in terms.arguments(anchor).to_vec() {
            let is_name = terms.is_variable(argument) && !self.state.contains(&argument);
            let name = if is_name { argument } else { terms.variable("state", terms.sort(argument)) };
            equations.push(terms.equal(name, argument));
            self.state.push(name);
        }
        let named = terms.apply(terms.op(anchor), &self.state);
        self.facts = vec![terms.substitute(self.facts[0], &[anchor], &[named])];
        self.facts.extend(equations);
        self
    }

    fn replace(&mut self, terms: &mut Terms, old: TermId, new: TermId) {
        self.facts = terms.replace_all(&self.facts, &TermMap::from_iter([(old, new)]));
    }

    /// Solves for every variable outside the state that it can, and tells whether the path is still possible.
    fn settle(&mut self, terms: &mut Terms, limits: &Limits) -> Result<bool, Stop> {
        loop {
            limits.check()?;
            let folded = fold(terms, &self.facts);
            let all = terms.and(&folded);
            self.facts = terms.conjuncts(all);
            if let Some(truth) = terms.truth(all) {
                return Ok(truth);
            }
            let defining = |(at, &fact): (usize, &TermId)| Some((at, self.definition(terms, fact)?));
            let Some((at, (variable, value))) = self.facts.iter().enumerate().find_map(defining) else {
                return Ok(true);
            };
            self.facts.remove(at);
            self.replace(terms, variable, value);
        }
    }

    fn definition(&self, terms: &mut Terms, fact: TermId) -> Option<(TermId, TermId)> {
        let (left, right) = match terms.view(fact) {
            _ if terms.has(fact, Has::Call) => return None,
            (Op::Eq, &[left, right]) => (left, right),
            (Op::Variable(_), _) => (fact, terms.bool(true)),
            (Op::Not, &[denied]) if terms.is_variable(denied) => (denied, terms.bool(false)),
            _ => return None,
        };
        let mut variables = terms.free_variables(&[fact]);
        variables.retain(|variable| !self.state.contains(variable));
        variables.into_iter().find_map(|variable| Some((variable, isolate(terms, left, right, variable)?)))
    }

    /// An atom to split on: one that guards an equation for a variable outside the state, or a part of an argument.
    fn branch(&self, terms: &Terms) -> Option<TermId> {
        let is_local = |&term: &TermId| terms.free_variables(&[term]).iter().any(|own| !self.state.contains(own));
        let atoms = |formula: TermId| {
            let mut parts = terms.postorder_while(&[formula], |part| is_connective(terms, part));
            parts.retain(|&part| !is_connective(terms, part) && terms.value(part).is_none());
            parts
        };
        for &fact in self.facts.iter().filter(|&&fact| !terms.has(fact, Has::Call)) {
            let atoms = atoms(fact);
            if atoms.len() > 1 && atoms.iter().any(|atom| terms.op(*atom) == Op::Eq && is_local(atom)) {
                return atoms
                    .iter()
                    .copied()
                    .min_by_key(|atom| (terms.op(*atom) == Op::Eq && is_local(atom), is_local(atom)));
            }
        }
        let conditions =
            terms.postorder(&terms.calls(&self.facts)).into_iter().filter(|&part| terms.op(part) == Op::Ite);
        conditions.flat_map(|part| atoms(terms.arguments(part)[0])).find(|&atom| !terms.has(atom, Has::Call))
    }

    fn assuming(&self, terms: &mut Terms, atom: TermId, truth: bool) -> Path {
        let (mut path, literal) = (self.clone(), terms.bool(truth));
        path.replace(terms, atom, literal);
        path.facts.insert(0, if truth { atom } else { terms.not(atom) });
        path
    }

    /// The facts that have no call.
    pub fn guards(&self, terms: &Terms) -> Vec<TermId> {
        self.facts.iter().copied().filter(|&fact| !terms.has(fact, Has::Call)).collect()
    }

    /// The arguments of the call that `op` makes before the step, and of those after it.
    pub fn step(&self, terms: &Terms, op: Op) -> Option<(&[TermId], Vec<Vec<TermId>>)> {
        let calls = terms.calls(&self.facts).into_iter().filter(|&call| terms.op(call) == op);
        let (before, after): (Vec<_>, Vec<_>) =
            calls.map(|call| terms.arguments(call).to_vec()).partition(|arguments| *arguments == self.state);
        (!before.is_empty() && !after.is_empty()).then_some((&self.state, after))
    }

    /// The clause that forbids the path, with the equations among the state solved as well.
    pub fn clause(&self, terms: &mut Terms, limits: &Limits) -> Result<TermId, Stop> {
        let mut path = Path { facts: self.facts.clone(), state: Vec::new() };
        if !self.state.is_empty() {
            path.settle(terms, limits)?;
        }
        let all = terms.and(&path.facts);
        Ok(terms.not(all))
    }
}
