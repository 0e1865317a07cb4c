//! The literals that stand for `(Constant T)` in an enumeration.

use crate::term::{FunctionId, Grammar, Problem, Rational, Rule, Sort, TermId, Terms, Value};

/// The literals of one sort that are taken from a problem. More would drown the first few costs.
const MOST_BORROWED: usize = 24;

/// The function's grammar, normalised. Where it takes any constant, the problem's own become rules: they are likeliest.
pub fn search_grammar(terms: &mut Terms, problem: &Problem, function: FunctionId) -> Grammar {
    let mut grammar = problem.grammar(terms, function).normalised(terms);
    if !grammar.nonterminals.iter().any(|nonterminal| nonterminal.any_constant) {
        return grammar;
    }
    let mut written = terms.postorder(&problem.clauses);
    written.retain(|&term| terms.value(term).is_some());
    for nonterminal in grammar.nonterminals.iter_mut().filter(|nonterminal| nonterminal.any_constant) {
        let sort = nonterminal.sort;
        let mut literals: Vec<TermId> =
            written.iter().copied().filter(|&term| terms.sort(term) == sort).take(MOST_BORROWED).collect();
        let listed = terms.all_values(sort, MOST_BORROWED).filter(|_| sort.bits().is_none());
        let plain = listed.unwrap_or_else(|| terms.simplest_value(sort).into_iter().collect());
        let plain: Vec<TermId> = plain.iter().filter_map(|value| terms.literal(value, sort)).collect();
        literals.extend(plain.into_iter().filter(|&term| crate::verify::literal_value(terms, term).is_some()));
        nonterminal.rules.extend(literals.into_iter().map(|template| Rule { template, holes: Vec::new() }));
    }
    grammar
}

/// The literals of a sort in a fair order. Numbers run 0, 1, -1, 2, -2 and so on.
pub fn nth_literal(sort: Sort, index: u64) -> Option<Value> {
    let zigzag = |index: u64| if index % 2 == 1 { index as i64 / 2 + 1 } else { -(index as i64 / 2) };
    match sort {
        Sort::Bool => (index < 2).then_some(Value::Bool(index == 1)),
        Sort::BitVec(width) if width < 64 && index >> width != 0 => None,
        Sort::Real if index >= 2 => {
            // The low bits of the index pick the denominator.
            let denominator = 1 + (index - 1).trailing_zeros();
            Some(Value::real(Rational::new(zigzag((index - 1) >> denominator).into(), denominator.into())))
        }
        _ => Value::number(sort, zigzag(index)),
    }
}

/// A literal costs about its length in bits, so that each cost has twice as many as the one before.
pub(super) fn cost(index: u64) -> u32 {
    if index < 2 { 1 } else { index.ilog2() + 1 }
}
