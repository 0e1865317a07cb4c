//! A synthesis problem, over the terms of one arena.

use rustc_hash::FxHashMap;

use super::{FunctionId, Has, Op, TermId, TermSet, Terms};
use crate::limits::{MAX_DEPTH, on_deep_stack};

/// The convention that a problem came in, and is answered in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Sygus,
    /// SMT-LIB with `(set-logic HORN)`.
    Horn,
}

/// An answer to a problem is one body for each of its functions, in order, over that function's parameters.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    pub dialect: Dialect,
    /// As declared, or empty.
    pub logic: String,
    pub functions: Vec<FunctionId>,
    /// As written. Only text for people and for other solvers is made from these two.
    pub assumptions: Vec<TermId>,
    pub constraints: Vec<TermId>,
    /// What the above mean: lowered formulas that must each hold for all values of their free variables.
    pub clauses: Vec<TermId>,
}

impl Problem {
    /// A problem in the same logic that asks for `functions` that meet the lowered `clauses`.
    pub fn derive(&self, functions: Vec<FunctionId>, clauses: Vec<TermId>) -> Problem {
        let (dialect, logic) = (self.dialect, self.logic.clone());
        Problem { dialect, logic, functions, assumptions: Vec::new(), constraints: clauses.clone(), clauses }
    }

    /// Sets `clauses` from the assumptions and constraints. It fails if the arena would pass `most_terms`.
    pub fn derive_clauses(&mut self, terms: &mut Terms, most_terms: usize) -> Option<()> {
        let assumed = terms.and(&self.assumptions);
        let assumed = terms.lower_within(assumed, most_terms)?;
        let assumed = Opener::opened(terms, assumed, false);
        // One walk over all the constraints visits what they share only once.
        let required: Vec<TermId> = self.constraints.iter().map(|&it| without_outer_forall(terms, it)).collect();
        let required = terms.and(&required);
        let required = terms.lower_within(required, most_terms)?;
        let required = Opener::opened(terms, required, true);
        let mut seen = TermSet::default();
        self.clauses.clear();
        for conjunct in terms.conjuncts(required) {
            let clause = if self.assumptions.is_empty() { conjunct } else { terms.implies(assumed, conjunct) };
            if terms.truth(clause) != Some(true) && seen.insert(clause) {
                self.clauses.push(clause);
            }
        }
        (terms.count() <= most_terms).then_some(())
    }

    /// Whether an answer with no grammar may multiply or divide by a variable.
    pub fn allows_nonlinear(&self, terms: &Terms) -> bool {
        let is_linear_logic = ["LIA", "LRA", "LIRA"].iter().any(|suffix| self.logic.ends_with(suffix));
        !is_linear_logic || terms.is_nonlinear(&self.clauses)
    }
}

impl Terms {
    /// Formulas whose conjunction is `formula`, split through `and`, `not` and negated `or`.
    pub fn conjuncts(&mut self, formula: TermId) -> Vec<TermId> {
        if !matches!(self.op(formula), Op::And | Op::Not) {
            return vec![formula];
        }
        let mut found = Vec::new();
        let mut seen = rustc_hash::FxHashSet::default();
        let mut stack = vec![(formula, true)];
        while let Some((term, positive)) = stack.pop() {
            match (self.view(term), positive) {
                _ if !seen.insert((term, positive)) => {}
                ((Op::Not, &[inner]), _) => stack.push((inner, !positive)),
                ((Op::And, parts), true) | ((Op::Or, parts), false) => {
                    stack.extend(parts.iter().rev().map(|&part| (part, positive)));
                }
                _ => found.push(if positive { term } else { self.not(term) }),
            }
        }
        found
    }

    /// Whether the lowered `roots` multiply two terms that vary, or divide by one.
    pub fn is_nonlinear(&self, roots: &[TermId]) -> bool {
        let varies = |term| self.has(term, Has::Variable) || self.has(term, Has::Call);
        self.postorder(roots).into_iter().any(|term| match self.view(term) {
            (Op::Mul, &[left, right]) => varies(left) && varies(right),
            (Op::Div | Op::Mod | Op::RealDiv, &[_, divisor]) => varies(divisor),
            _ => false,
        })
    }
}

/// No other term has the variables that a whole constraint binds, so they can become free with no copying.
fn without_outer_forall(terms: &Terms, mut constraint: TermId) -> TermId {
    while terms.op(constraint) == Op::Forall {
        constraint = terms.binding(constraint).1;
    }
    constraint
}

/// Replaces the quantifiers that are universal in effect by fresh free variables.
#[derive(Default)]
struct Opener {
    opened: FxHashMap<(TermId, bool), TermId>,
}

impl Opener {
    /// A term too deep for the stack stays as it is, which means the same.
    fn opened(terms: &mut Terms, term: TermId, positive: bool) -> TermId {
        if !terms.has(term, Has::Quantifier) || terms.depth(term) > 2 * MAX_DEPTH {
            return term;
        }
        on_deep_stack(|| Opener::default().open(terms, term, positive))
    }

    fn open(&mut self, terms: &mut Terms, term: TermId, positive: bool) -> TermId {
        if !terms.has(term, Has::Quantifier) {
            return term;
        }
        if let Some(&known) = self.opened.get(&(term, positive)) {
            return known;
        }
        let mut arguments = terms.arguments(term).to_vec();
        let opened = match (terms.op(term), positive) {
            (Op::Forall, true) | (Op::Exists, false) => {
                let (bound, body) = (&arguments[..arguments.len() - 1], arguments[arguments.len() - 1]);
                let fresh: Vec<TermId> = bound.iter().map(|&variable| terms.fresh_copy(variable)).collect();
                let body = terms.substitute(body, bound, &fresh);
                self.open(terms, body, positive)
            }
            (op @ (Op::Not | Op::And | Op::Or | Op::Ite), _) => {
                for argument in &mut arguments[usize::from(op == Op::Ite)..] {
                    *argument = self.open(terms, *argument, positive != (op == Op::Not));
                }
                terms.with_arguments(term, &arguments)
            }
            _ => term,
        };
        self.opened.insert((term, positive), opened);
        opened
    }
}
