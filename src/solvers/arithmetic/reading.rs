//! Guesses that are read off the clauses with no search: a definition by cases, or the tightest of some bounds.

use super::cases::{Case, assemble, tidy};
use super::relation::Relation;
use super::witness::root;
use crate::limits::{Limits, Stop};
use crate::search::rewrite::simplest_literal;
use crate::search::sum::{Order, Sum, holders, number};
use crate::term::{Op, Sort, TermId, TermSet, Terms};

/// Subformulas visited for one output. Sharing can make a small formula a huge tree.
const FUEL: usize = 5_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// The greatest lower bound, or with none the least upper bound.
    Bounds,
    Cases,
    /// Like `Cases`, but an output that is free equals an input, for grammars that have no constants.
    CasesWithInputs,
}

/// The cases of each output, if the clauses can be read in this way.
pub fn read(
    terms: &mut Terms,
    relation: &Relation,
    reading: Reading,
    limits: &Limits,
) -> Result<Option<Vec<Vec<Case>>>, Stop> {
    let mut clauses = relation.clauses.clone();
    for _ in 0..=relation.outputs.len() {
        let Some(lists) = read_in_turn(terms, relation, clauses.clone(), reading, limits)? else { return Ok(None) };
        // A function that leans on inputs which it cannot see is fixed without them, and the others make up for it.
        let pinned = lists.iter().enumerate().filter(|_| lists.len() > 1).find_map(|(function, cases)| {
            let value = assemble(terms, cases.clone());
            let confined = relation.confined(terms, function, value);
            (confined != value).then(|| terms.equal(relation.outputs[function], confined))
        });
        match pinned {
            Some(pinned) if !clauses.contains(&pinned) => clauses.insert(0, pinned),
            _ => return Ok(Some(lists)),
        }
    }
    Ok(None)
}

fn read_in_turn(
    terms: &mut Terms,
    relation: &Relation,
    mut clauses: Vec<TermId>,
    reading: Reading,
    limits: &Limits,
) -> Result<Option<Vec<Vec<Case>>>, Stop> {
    let outputs = &relation.outputs;
    let mut lists: Vec<Vec<Case>> = vec![Vec::new(); outputs.len()];
    while let Some(first_open) = lists.iter().position(Vec::is_empty) {
        limits.check()?;
        let equations = clauses.iter().filter(|&&clause| terms.op(clause) == Op::Eq).copied().collect::<Vec<_>>();
        let defined = equations.into_iter().find_map(|equation| {
            let mut open = (0..outputs.len()).rev().filter(|&at| lists[at].is_empty());
            open.find_map(|at| Some((at, root(terms, equation, outputs[at])?)))
        });
        let (at, cases) = match defined {
            Some((at, value)) => (at, vec![Case::new(terms, &[], value)]),
            None => (first_open, read_output(terms, relation, &clauses, first_open, reading)),
        };
        if cases.is_empty() {
            return Ok(None);
        } else if outputs.len() > 1 {
            let value = assemble(terms, cases.clone());
            let replaced = terms.replace_all(&clauses, &[(outputs[at], value)].into_iter().collect());
            clauses = tidy(terms, &replaced);
            for case in lists.iter_mut().flatten() {
                let value = terms.substitute(case.value, &outputs[at..=at], &[value]);
                *case = Case::new(terms, &case.guard, value);
            }
        }
        lists[at] = cases;
    }
    Ok(Some(lists))
}

fn read_output(
    terms: &mut Terms,
    relation: &Relation,
    clauses: &[TermId],
    function: usize,
    reading: Reading,
) -> Vec<Case> {
    let output = relation.outputs[function];
    if reading == Reading::Bounds {
        return Vec::from_iter(tightest_bound(terms, clauses, output).map(|bound| Case::new(terms, &[], bound)));
    }
    let whole = terms.and(clauses);
    let mut reader = Reader { holding: holders(terms, whole, output), terms, output, found: Vec::new(), fuel: FUEL };
    clauses.iter().for_each(|&clause| reader.visit(clause, &[]));
    let mut cases = reader.found;
    for case in &mut cases {
        case.guard.retain(|&literal| terms.free_variables(&[literal]).iter().all(|own| relation.inputs.contains(own)));
    }
    cases.sort_by_key(|case| case.guard.is_empty());
    cases.dedup();
    if cases.is_empty() {
        let input = relation.like_output(terms, function).filter(|_| reading == Reading::CasesWithInputs);
        let value = input.or_else(|| simplest_literal(terms, terms.sort(output)));
        cases.extend(value.map(|value| Case::new(terms, &[], value)));
    }
    cases
}

struct Reader<'a> {
    terms: &'a mut Terms,
    output: TermId,
    /// The subterms that mention the output.
    holding: TermSet,
    found: Vec<Case>,
    fuel: usize,
}

impl Reader<'_> {
    fn holds_output(&self, formula: TermId) -> bool {
        self.holding.contains(&formula)
            || matches!(self.terms.view(formula), (Op::Not, [inner]) if self.holding.contains(inner))
    }

    /// Finds the cases in which `formula` asks something of the output, where `guard` holds.
    fn visit(&mut self, formula: TermId, guard: &[TermId]) {
        if self.fuel == 0 || !self.holds_output(formula) {
            return;
        }
        self.fuel -= 1;
        let denied = self.terms.not(formula);
        let (conjuncts, denials) = (self.terms.conjuncts(formula), self.terms.conjuncts(denied));
        if conjuncts.len() > 1 || denials.len() > 1 {
            let is_conjunction = conjuncts.len() > 1;
            let parts = if is_conjunction { conjuncts } else { denials };
            let (asking, conditions): (Vec<TermId>, Vec<TermId>) =
                parts.into_iter().partition(|&part| self.holds_output(part));
            let guard = [guard, &conditions].concat();
            for part in asking {
                let part = if is_conjunction { part } else { self.terms.not(part) };
                self.visit(part, &guard);
            }
        } else if let (Op::Ite, &[condition, then, otherwise]) = self.terms.view(formula) {
            for (condition, branch) in [(condition, then), (self.terms.not(condition), otherwise)] {
                self.visit(branch, &[guard, &[condition]].concat());
            }
        } else if let Some(value) = demand(self.terms, formula, self.output) {
            self.found.push(Case::new(self.terms, guard, value));
        }
    }
}

/// A value for `output` that just meets `literal`.
fn demand(terms: &mut Terms, literal: TermId, output: TermId) -> Option<TermId> {
    match terms.view(literal) {
        _ if literal == output => Some(terms.bool(true)),
        (Op::Not, &[inner]) if terms.sort(output) == Sort::Bool => {
            demand(terms, inner, output).map(|value| terms.not(value))
        }
        (Op::Eq, _) => root(terms, literal, output),
        _ => bound(terms, literal, output).map(|(bound, _)| bound),
    }
}

/// The bound that an inequality puts on `output`, as an order in which `output` may equal it.
fn bound(terms: &mut Terms, literal: TermId, output: TermId) -> Option<(TermId, Order)> {
    let order = Order::of(terms, literal)?;
    let inequality = order.to_term(terms);
    let mut bound = root(terms, inequality, output)?;
    let (coefficient, _) = Sum::difference(terms, order.greater, order.lesser).around(output)?;
    let is_lower = coefficient > number(0);
    if order.strict {
        bound = Sum::of(terms, bound).shifted(number(if is_lower { 1 } else { -1 })).to_term(terms);
    }
    let (lesser, greater) = if is_lower { (bound, output) } else { (output, bound) };
    Some((bound, Order { lesser, greater, strict: false, ..order }))
}

fn tightest_bound(terms: &mut Terms, clauses: &[TermId], output: TermId) -> Option<TermId> {
    let bounds: Vec<(TermId, Order)> = clauses.iter().filter_map(|&clause| bound(terms, clause, output)).collect();
    let is_lower = bounds.iter().any(|(_, order)| order.greater == output);
    let (family, mut seen) = (bounds.first()?.1.family, TermSet::default());
    let alike = bounds.iter().filter(|(_, order)| order.family == family && (order.greater == output) == is_lower);
    let mut round: Vec<TermId> = alike.map(|&(bound, _)| bound).filter(|&bound| seen.insert(bound)).collect();
    // A tournament repeats its subterms far less than a chain does.
    while round.len() > 1 {
        let winner = |pair: &[TermId]| {
            let &[first, second] = pair else { return pair[0] };
            let is_first = terms.apply(family[0], &if is_lower { [second, first] } else { [first, second] });
            terms.ite(is_first, first, second)
        };
        round = round.chunks(2).map(winner).collect();
    }
    round.pop()
}
