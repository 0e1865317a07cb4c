//! Decision lists, and how they become compact terms.

use crate::eval::fold;
use crate::search::sum::{Order, Ring, Sum, number};
use crate::term::{Op, Sort, TermId, Terms};

/// If all of `guard` holds, and no earlier case applies, the output is `value`. The last case needs no guard.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    pub guard: Vec<TermId>,
    pub value: TermId,
}

/// A comparison of more nodes is left as it is, which keeps tidying linear.
const LARGEST_TIDIED: u32 = 200;

/// Folds `roots`, and decides the comparisons whose sides differ by a constant.
pub fn tidy(terms: &mut Terms, roots: &[TermId]) -> Vec<TermId> {
    let decided = terms.transform(
        roots,
        |_, _| true,
        |terms, term, arguments| {
            let rebuilt = terms.with_arguments(term, arguments);
            decide(terms, rebuilt).map_or(rebuilt, |truth| terms.bool(truth))
        },
    );
    fold(terms, &decided)
}

fn decide(terms: &Terms, formula: TermId) -> Option<bool> {
    let (op, &[left, right]) = terms.view(formula) else { return None };
    let order = Order::of(terms, formula);
    if left == right {
        return order.map(|order| !order.strict);
    } else if (order.is_none() && op != Op::Eq) || !terms.sort(left).is_number() || terms.size(formula) > LARGEST_TIDIED
    {
        return None;
    }
    let (lesser, greater) = order.map_or((left, right), |order| (order.lesser, order.greater));
    let gap = Some(Sum::difference(terms, greater, lesser)).filter(Sum::is_constant)?.constant;
    Some(order.map_or(gap == number(0), |order| gap > number(0) || (gap == number(0) && !order.strict)))
}

/// `term` with like summands collected, if that is shorter.
pub fn shortest(terms: &mut Terms, term: TermId) -> TermId {
    let collected = if Ring::exists(terms.sort(term)) { Sum::of(terms, term).to_term(terms) } else { term };
    if terms.size(collected) < terms.size(term) { collected } else { term }
}

/// One spelling for each inequality, so that a literal and its negation can be told by their ids.
fn canonical(terms: &mut Terms, literal: TermId) -> TermId {
    let Some(order) = Order::of(terms, literal) else { return literal };
    let (lesser, greater) = (shortest(terms, order.lesser), shortest(terms, order.greater));
    Order { lesser, greater, ..order }.to_term(terms)
}

fn denial(terms: &mut Terms, literal: TermId) -> TermId {
    match Order::of(terms, literal) {
        Some(order) => order.negated().to_term(terms),
        None => terms.not(literal),
    }
}

impl Case {
    pub fn new(terms: &mut Terms, guard: &[TermId], value: TermId) -> Case {
        let whole = terms.and(guard);
        let mut guard: Vec<TermId> = terms.conjuncts(whole).into_iter().map(|part| canonical(terms, part)).collect();
        guard.retain(|&literal| terms.truth(literal) != Some(true));
        Case { guard, value: shortest(terms, value) }
    }
}

/// The term for one or more cases. A literal that every case tests becomes a branch of its own.
pub fn assemble(terms: &mut Terms, mut cases: Vec<Case>) -> TermId {
    if cases.len() == 1 || cases[0].guard.is_empty() {
        return cases[0].value;
    }
    for literal in cases[0].guard.clone() {
        let opposite = denial(terms, literal);
        if cases.iter().all(|case| case.guard.contains(&literal) || case.guard.contains(&opposite)) {
            let (yes, no): (Vec<Case>, Vec<Case>) = cases.into_iter().partition(|case| case.guard.contains(&literal));
            let then = assemble(terms, assuming(yes, literal));
            let otherwise = if no.is_empty() { then } else { assemble(terms, assuming(no, opposite)) };
            return choice(terms, literal, then, otherwise);
        }
    }
    let first = cases.remove(0);
    if let [only] = first.guard[..] {
        cases = assuming(cases, denial(terms, only));
    }
    let (condition, otherwise) = (terms.and(&first.guard), assemble(terms, cases));
    choice(terms, condition, first.value, otherwise)
}

fn assuming(mut cases: Vec<Case>, literal: TermId) -> Vec<Case> {
    cases.iter_mut().for_each(|case| case.guard.retain(|&own| own != literal));
    cases
}

/// `ite`, or a connective where a branch is a truth value.
fn choice(terms: &mut Terms, condition: TermId, then: TermId, otherwise: TermId) -> TermId {
    if terms.sort(then) != Sort::Bool || then == otherwise {
        return terms.ite(condition, then, otherwise);
    }
    let denied = denial(terms, condition);
    match (terms.truth(then), terms.truth(otherwise)) {
        (Some(true), _) => terms.or(&[condition, otherwise]),
        (Some(false), _) => terms.and(&[denied, otherwise]),
        (_, Some(true)) => terms.or(&[denied, then]),
        (_, Some(false)) => terms.and(&[condition, then]),
        _ => terms.ite(condition, then, otherwise),
    }
}

/// The nth way to make `cases` smaller: drop a case, or else one literal of a guard.
pub fn trimmed(cases: &[Case], nth: usize) -> Option<Vec<Case>> {
    let mut smaller = cases.to_vec();
    if cases.len() == 1 {
        return None;
    } else if nth < cases.len() {
        smaller.remove(nth);
    } else {
        let places = cases.iter().enumerate().flat_map(|(at, case)| (0..case.guard.len()).map(move |own| (at, own)));
        let (case, literal) = places.into_iter().nth(nth - cases.len())?;
        smaller[case].guard.remove(literal);
    }
    Some(smaller)
}
