//! Rewrites that keep a lowered term's meaning and make it easier to evaluate.

use super::closed_value;
use crate::term::{Has, Op, TermId, Terms};

/// The copies that one quantifier may unroll into.
const MOST_COPIES: usize = 256;

/// The new terms that unrolling may make in all.
const MOST_NEW_TERMS: usize = 100_000;

/// Evaluates the closed subterms of lowered `roots`, and drops the branches and operands that this decides.
pub fn fold(terms: &mut Terms, roots: &[TermId]) -> Vec<TermId> {
    terms.transform(roots, |_, _| true, fold_head)
}

fn fold_head(terms: &mut Terms, term: TermId, arguments: &[TermId]) -> TermId {
    let op = terms.op(term);
    match (op, arguments) {
        (_, []) => return term,
        (Op::And | Op::Or, _) => return terms.junction(op, arguments),
        (Op::Not, &[operand]) => return terms.not(operand),
        (Op::Ite, &[condition, then, otherwise]) => return terms.ite(condition, then, otherwise),
        (Op::Eq, &[left, right]) if left == right => return terms.bool(true),
        (Op::Eq, &[known, other]) | (Op::Eq, &[other, known]) if terms.truth(known).is_some() => {
            return if terms.truth(known) == Some(true) { other } else { terms.not(other) };
        }
        (Op::Field(wanted, at), &[whole]) if terms.op(whole) == Op::Construct(wanted) => {
            return terms.arguments(whole)[at as usize];
        }
        (Op::Is(wanted), &[whole]) if matches!(terms.op(whole), Op::Construct(_)) => {
            return terms.bool(terms.op(whole) == Op::Construct(wanted));
        }
        (Op::Forall | Op::Exists, &[.., body]) if terms.truth(body).is_some() => return body,
        _ => {}
    }
    let rebuilt = terms.with_arguments(term, arguments);
    // Compound values are spelled with these, so there is nothing to gain from evaluating them.
    let spells_a_value = |op| matches!(op, Op::Construct(_) | Op::ConstArray(_) | Op::Store | Op::SeqUnit);
    let is_value = |&argument: &TermId| terms.value(argument).is_some() || !is_scalar(terms, argument);
    let is_open = terms.has(rebuilt, Has::Variable) || terms.has(rebuilt, Has::Call) || terms.has(rebuilt, Has::Hole);
    if is_open || spells_a_value(op) || !arguments.iter().all(is_value) {
        return rebuilt;
    }
    closed_value(terms, rebuilt).and_then(|value| terms.literal(&value, terms.sort(term))).unwrap_or(rebuilt)
}

/// Whether every value of the term's sort is a single literal.
fn is_scalar(terms: &Terms, term: TermId) -> bool {
    let sort = terms.sort(term);
    sort.is_number() || sort.bits().is_some() || sort == crate::term::Sort::String
}

/// Turns quantifiers over few values into conjunctions and disjunctions. Other quantifiers stay.
pub fn unroll(terms: &mut Terms, roots: &[TermId]) -> Vec<TermId> {
    if !roots.iter().any(|&root| terms.has(root, Has::Quantifier)) {
        return roots.to_vec();
    }
    let most_terms = terms.count() + MOST_NEW_TERMS;
    terms.transform(
        roots,
        |terms, term| terms.has(term, Has::Quantifier),
        |terms, term, arguments| {
            let rebuilt = terms.with_arguments(term, arguments);
            let is_quantifier = terms.op(term).is_quantifier();
            is_quantifier.then(|| unroll_head(terms, rebuilt, most_terms)).flatten().unwrap_or(rebuilt)
        },
    )
}

fn unroll_head(terms: &mut Terms, quantified: TermId, most_terms: usize) -> Option<TermId> {
    let junction = if terms.op(quantified) == Op::Forall { Op::And } else { Op::Or };
    let (variables, mut body) = terms.binding(quantified);
    let variables = variables.to_vec();
    for variable in variables {
        let sort = terms.sort(variable);
        let mut copies = Vec::new();
        for value in terms.all_values(sort, MOST_COPIES)? {
            let literal = terms.literal(&value, sort).filter(|_| terms.count() < most_terms)?;
            copies.push(terms.substitute(body, &[variable], &[literal]));
        }
        body = terms.junction(junction, &copies);
    }
    Some(body)
}
