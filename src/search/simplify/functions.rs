//! What can be settled about functions with no search: definitions, independence, and rules that derive nothing.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::search::rewrite::{simplest_literal, smallest_terms};
use crate::search::sum::isolate;
use crate::term::{FunctionId, Grammar, Has, Op, Problem, TermId, TermSet, Terms};
use crate::verify::admit;

/// A function whose body follows from the others'. The body may call them.
pub type Settled = (FunctionId, TermId);

/// A larger equation is not solved for a function.
const LARGEST_EQUATION: u32 = 2_000;

/// Drops the nonterminals that derive nothing, and the rules that use them.
pub fn prune_grammar(terms: &mut Terms, function: FunctionId) {
    let Some(grammar) = terms[function].grammar.clone() else { return };
    let has_leaf =
        |own: &crate::term::Nonterminal| own.any_constant || own.rules.iter().any(|rule| rule.holes.is_empty());
    if grammar.nonterminals.iter().all(has_leaf) {
        return;
    }
    let productive = grammar.productive();
    if !productive[0] || !productive.contains(&false) {
        return;
    }
    let renumbered: Vec<usize> =
        productive.iter().scan(0, |next, &is| Some(std::mem::replace(next, *next + usize::from(is)))).collect();
    let kept = grammar.nonterminals.iter().zip(&productive).filter(|(_, is)| **is);
    let mut nonterminals: Vec<_> = kept.map(|(nonterminal, _)| nonterminal.clone()).collect();
    for nonterminal in &mut nonterminals {
        nonterminal.rules.retain(|rule| rule.holes.iter().all(|&hole| productive[hole]));
        nonterminal.rules.iter_mut().flat_map(|rule| &mut rule.holes).for_each(|hole| *hole = renumbered[*hole]);
    }
    terms[function].grammar = Some(Arc::new(Grammar { nonterminals }));
}

/// Some body that the gate admits, for a function that nothing constrains.
pub fn any_body(terms: &mut Terms, problem: &Problem, function: FunctionId) -> Option<TermId> {
    let own = terms[function].clone();
    let body = match &own.grammar {
        Some(grammar) => smallest_terms(terms, grammar)[0],
        None => simplest_literal(terms, own.sort)
            .or_else(|| own.parameters.into_iter().find(|&p| terms.sort(p) == own.sort)),
    };
    body.filter(|&body| admit(terms, problem, function, body).is_ok())
}

/// Whether the arguments of `call` are variables, all different.
pub fn has_plain_arguments(terms: &Terms, call: TermId) -> bool {
    let mut seen = TermSet::default();
    terms.arguments(call).iter().all(|&argument| terms.is_variable(argument) && seen.insert(argument))
}

/// A function that `clause` defines everywhere, if that definition is sure to be admitted whatever the others are.
pub fn definition(terms: &mut Terms, problem: &Problem, clause: TermId) -> Option<Settled> {
    let (Op::Eq, &[left, right]) = terms.view(clause) else { return None };
    let is_plain = ![Has::Quantifier, Has::Uninterpreted].into_iter().any(|what| terms.has(clause, what));
    if !is_plain || terms.size(clause) > LARGEST_EQUATION {
        return None;
    }
    let calls = terms.calls(&[clause]);
    let is_free = |call: &TermId| matches!(terms.op(*call), Op::Call(function) if terms[function].grammar.is_none());
    if calls.len() > 1 && !calls.iter().all(is_free) {
        return None;
    }
    calls.iter().rev().find_map(|&call| {
        let Op::Call(function) = terms.op(call) else { return None };
        let is_only_call = calls.iter().all(|&other| other == call || terms.op(other) != terms.op(call));
        let value = (is_only_call && has_plain_arguments(terms, call)).then(|| isolate(terms, left, right, call))??;
        let (arguments, parameters) = (terms.arguments(call).to_vec(), terms[function].parameters.clone());
        let is_closed = terms.free_variables(&[value]).iter().all(|variable| arguments.contains(variable));
        let body = is_closed.then(|| terms.substitute(value, &arguments, &parameters))?;
        let is_admitted = match terms.has(body, Has::Call) {
            true => terms.hidden_operator(body).is_none(),
            false => admit(terms, problem, function, body).is_ok(),
        };
        is_admitted.then_some((function, body))
    })
}

/// The groups of functions that share no clause, each with its clauses. The clauses with no call go with the first.
pub fn independent_groups(
    terms: &Terms,
    functions: &[FunctionId],
    clauses: &[TermId],
) -> Vec<(Vec<FunctionId>, Vec<TermId>)> {
    let numbers: FxHashMap<Op, usize> = functions.iter().enumerate().map(|(at, &own)| (Op::Call(own), at)).collect();
    let mut leaders: Vec<usize> = (0..functions.len()).collect();
    // For each term that has a call, one function of those in it, which have all been joined.
    let mut members = crate::term::TermMap::default();
    for term in terms.postorder_while(clauses, |term| terms.has(term, Has::Call)) {
        let below = terms.arguments(term).iter().filter_map(|argument| members.get(argument));
        let joined = numbers.get(&terms.op(term)).into_iter().chain(below).copied().reduce(|first, second| {
            let (first, second) = (leader(&mut leaders, first), leader(&mut leaders, second));
            leaders[first.max(second)] = first.min(second);
            first
        });
        members.extend(joined.map(|member| (term, member)));
    }
    let mut groups = vec![(Vec::new(), Vec::new()); functions.len()];
    functions.iter().enumerate().for_each(|(at, &function)| groups[leader(&mut leaders, at)].0.push(function));
    let first = members.values().min().copied().unwrap_or(0);
    for &clause in clauses {
        groups[leader(&mut leaders, members.get(&clause).copied().unwrap_or(first))].1.push(clause);
    }
    groups.retain(|(functions, _)| !functions.is_empty());
    groups
}

fn leader(leaders: &mut [usize], mut member: usize) -> usize {
    while leaders[member] != member {
        leaders[member] = leaders[leaders[member]];
        member = leaders[member];
    }
    member
}
