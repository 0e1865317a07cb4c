//! Formulas for each predicate, and the question whether a rule keeps them.

use rustc_hash::FxHashMap;

use super::{Rule, at_call, predicate_of};
use crate::eval::Assignment;
use crate::limits::Stop;
use crate::smt::{Question, Reply};
use crate::term::{FunctionId, TermId, Terms};
use crate::verify::Context;

/// For each predicate, a conjunction of formulas over its parameters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lemmas(FxHashMap<FunctionId, Vec<TermId>>);

/// Whether a rule keeps some formulas.
pub enum Induction {
    Holds,
    /// Values of the rule's variables for which it does not.
    Fails(Assignment),
    Unknown,
}

impl Lemmas {
    /// `false` for each of `predicates`.
    pub fn unreached(terms: &mut Terms, predicates: impl IntoIterator<Item = FunctionId>) -> Lemmas {
        Lemmas(predicates.into_iter().map(|predicate| (predicate, vec![terms.bool(false)])).collect())
    }

    pub fn of(&self, predicate: FunctionId) -> &[TermId] {
        self.0.get(&predicate).map_or(&[], Vec::as_slice)
    }

    pub fn of_mut(&mut self, predicate: FunctionId) -> &mut Vec<TermId> {
        self.0.entry(predicate).or_default()
    }

    pub fn and(&self, others: &Lemmas) -> Lemmas {
        let mut both = self.clone();
        others.0.iter().for_each(|(&predicate, formulas)| both.of_mut(predicate).extend(formulas));
        both
    }

    /// One formula for each of `predicates`.
    pub fn formulas(&self, terms: &mut Terms, predicates: &[FunctionId]) -> Vec<TermId> {
        predicates.iter().map(|&predicate| terms.and(self.of(predicate))).collect()
    }

    fn of_call(&self, terms: &mut Terms, call: TermId) -> TermId {
        let all = terms.and(self.of(predicate_of(terms, call)));
        at_call(terms, all, call)
    }

    /// What they say of the calls in a rule's body.
    pub fn of_body(&self, terms: &mut Terms, rule: &Rule) -> TermId {
        let parts: Vec<TermId> = rule.body.iter().map(|&call| self.of_call(terms, call)).collect();
        terms.and(&parts)
    }

    /// Whether they hold of the rule's head whenever they and the `known` ones hold of its body.
    pub fn induction(&self, cx: &mut Context, rule: &Rule, known: &Lemmas) -> Result<Induction, Stop> {
        let goal = match rule.head {
            Some(head) => self.of_call(cx.terms, head),
            None => cx.terms.bool(false),
        };
        let assertions = [self.of_body(cx.terms, rule), cx.terms.not(goal)];
        if assertions.iter().any(|&assertion| cx.terms.truth(assertion) == Some(false)) {
            return Ok(Induction::Holds);
        }
        let known = known.of_body(cx.terms, rule);
        let background = [cx.terms.and(&[rule.constraint, known])];
        let wanted = cx.terms.free_variables(&rule.calls().collect::<Vec<_>>());
        Ok(match cx.ask(Question { background: &background, assertions: &assertions, wanted: &wanted })? {
            Reply::Unsat => Induction::Holds,
            Reply::Sat(Some(values)) => Induction::Fails(wanted.into_iter().zip(values).collect()),
            _ => Induction::Unknown,
        })
    }
}
