//! Turns a problem into simpler, independent ones.
//!
//! It runs for every query, with no deadline, so each step is near-linear and the dearer ones have a budget. A clause
//! is changed only for a gain, since the gate proves the original again.

mod functions;
mod premises;

pub use functions::{any_body, has_plain_arguments};
pub use premises::without_defined_variables;

use super::Task;
use crate::eval::fold;
use crate::term::{Dialect, FunctionId, Has, Problem, Shape, TermId, TermMap, TermSet, Terms};
use functions::Settled;

/// Subterms that the steps which rewrite clauses may visit, each in some microseconds.
const BUDGET: usize = 10_000;

/// The problem has an answer exactly if every part has one, in its grammars and also without them.
#[derive(Clone, Debug)]
pub struct Reduction {
    /// At least one.
    pub parts: Vec<Task>,
    functions: Vec<FunctionId>,
    /// A body calls only functions that are in a part, or later in this list.
    settled: Vec<Settled>,
}

impl Reduction {
    pub fn of(terms: &mut Terms, problem: &Problem) -> Reduction {
        problem.functions.iter().for_each(|&function| functions::prune_grammar(terms, function));
        let whole = Task::new(terms, problem.clone());
        let mut reduction = Reduction { parts: Vec::new(), functions: problem.functions.clone(), settled: Vec::new() };
        if !whole.shape.examples_only && !problem.functions.is_empty() {
            let clauses = simpler_clauses(terms, &whole);
            if clauses != problem.clauses || problem.functions.len() > 1 {
                reduction.divide(terms, problem, clauses);
            }
        }
        let is_unchanged =
            |part: &Task| part.problem.functions == problem.functions && part.problem.clauses == problem.clauses;
        if reduction.parts.first().is_none_or(is_unchanged) {
            reduction.parts = vec![whole];
        }
        reduction
    }

    fn divide(&mut self, terms: &mut Terms, problem: &Problem, mut clauses: Vec<TermId>) {
        let mut open = problem.functions.clone();
        self.settle_defined(terms, problem, &mut open, &mut clauses);
        let mut groups = functions::independent_groups(terms, &open, &clauses);
        // One part always stays, so that some solver answers and the gate sees the whole.
        groups.sort_by_key(|(_, clauses)| clauses.is_empty());
        let is_nonlinear = problem.allows_nonlinear(terms);
        for (functions, clauses) in groups {
            let is_free = clauses.is_empty() && !self.parts.is_empty();
            if let Some(body) = is_free.then(|| any_body(terms, problem, functions[0])).flatten() {
                self.settled.push((functions[0], body));
                continue;
            }
            let mut part = problem.derive(functions, clauses);
            if is_nonlinear && !part.allows_nonlinear(terms) {
                part.logic = "ALL".into();
            }
            self.parts.push(Task::new(terms, part));
        }
    }

    fn settle_defined(
        &mut self,
        terms: &mut Terms,
        problem: &Problem,
        open: &mut Vec<FunctionId>,
        clauses: &mut Vec<TermId>,
    ) {
        let (mut spent, mut at) = (0, 0);
        while at < clauses.len() && open.len() > 1 && spent < BUDGET {
            spent += (terms.size(clauses[at]) as usize).min(BUDGET / 10);
            let Some((function, body)) = functions::definition(terms, problem, clauses[at]) else {
                at += 1;
                continue;
            };
            // Each call is replaced by a copy of the body.
            spent += terms.postorder(clauses).len() + terms.calls(clauses).len() * terms.size(body) as usize;
            if spent > BUDGET {
                return;
            }
            clauses.remove(at);
            *clauses = terms.instantiate(clauses, &[function], &[body]);
            open.retain(|&own| own != function);
            self.settled.push((function, body));
            at = 0;
        }
    }

    /// The answer to the whole problem, from one answer for each part.
    pub fn assemble(&self, terms: &mut Terms, answers: &[Vec<TermId>]) -> Vec<TermId> {
        let mut known: Vec<FunctionId> = self.parts.iter().flat_map(|part| &part.problem.functions).copied().collect();
        let mut bodies = answers.concat();
        for &(function, mut body) in self.settled.iter().rev() {
            if terms.has(body, Has::Call) {
                let filled = terms.instantiate(&[body], &known, &bodies);
                body = fold(terms, &filled)[0];
            }
            known.push(function);
            bodies.push(body);
        }
        let bodies: rustc_hash::FxHashMap<FunctionId, TermId> = known.into_iter().zip(bodies).collect();
        self.functions.iter().map(|function| bodies[function]).collect()
    }
}

fn simpler_clauses(terms: &mut Terms, Task { problem, shape }: &Task) -> Vec<TermId> {
    // The solvers of Horn clauses want their variables, and report paths in terms of them.
    let is_system = problem.dialect == Dialect::Horn || (shape.horn && !shape.one_call_per_clause);
    if is_system || shape.ground {
        return problem.clauses.clone();
    }
    let (mut clauses, mut spent) = (Vec::new(), 0);
    for &clause in &problem.clauses {
        let simpler = if spent < BUDGET * 3 {
            spent += terms.postorder(&[clause]).len();
            (spent < BUDGET * 3).then(|| without_defined_variables(terms, clause, &TermSet::default()))
        } else {
            None
        };
        match simpler.filter(|&simpler| simpler != clause) {
            Some(simpler) => clauses.extend(terms.conjuncts(simpler)),
            None => clauses.push(clause),
        }
    }
    let mut seen = TermSet::default();
    clauses.retain(|&clause| terms.truth(clause) != Some(true) && seen.insert(clause));
    if shape.horn && clauses.iter().any(|&clause| terms.has(clause, Has::Variable)) {
        return problem.clauses.clone();
    }
    (spent < BUDGET).then(|| with_same_arguments(terms, shape, &clauses)).flatten().unwrap_or(clauses)
}

/// Renames the variables of each clause so that all make the very same call, if that is all that they differ in.
fn with_same_arguments(terms: &mut Terms, shape: &Shape, clauses: &[TermId]) -> Option<Vec<TermId>> {
    if shape.single_invocation || !shape.one_call_per_clause || shape.quantified {
        return None;
    }
    let calls = terms.calls(clauses);
    let &model = calls.first()?;
    if !calls.iter().all(|&call| terms.op(call) == terms.op(model) && has_plain_arguments(terms, call)) {
        return None;
    }
    let wanted = terms.arguments(model).to_vec();
    let rename = |&clause: &TermId| {
        let Some(&call) = terms.calls(&[clause]).first().filter(|&&call| call != model) else { return clause };
        let mut names: TermMap<TermId> = wanted.iter().map(|&taken| (taken, terms.fresh_copy(taken))).collect();
        names.extend(terms.arguments(call).iter().copied().zip(wanted.iter().copied()));
        terms.replace_all(&[clause], &names)[0]
    };
    Some(clauses.iter().map(rename).collect())
}
