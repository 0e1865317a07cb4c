//! Rules that pass a term through once a key is right, as a store to memory does once the address is.
//!
//! Enumeration would have to guess the key and the term together. But the key can be read off the rule.

use crate::search::rewrite::smallest_terms;
use crate::term::{Grammar, Has, Op, Rule, TermId, Terms};
use crate::verify::Membership;

/// A rule of the start symbol, with every hole filled but the one whose value it then has.
pub struct Wrapper {
    pub inner: usize,
    rule: Rule,
    passed: usize,
    fillers: Vec<TermId>,
}

impl Wrapper {
    /// A wrapper, if that is all that the start symbol has apart from leaves.
    pub fn find(terms: &mut Terms, grammar: &Grammar) -> Option<Wrapper> {
        let compound: Vec<&Rule> = grammar.nonterminals[0].rules.iter().filter(|rule| !rule.holes.is_empty()).collect();
        let [rule] = compound[..] else { return None };
        let meaning = terms.lower(rule.template);
        let (Op::Ite, &[test, then, _]) = terms.view(meaning) else { return None };
        let ((Op::Eq, &[left, right]), Op::Hole(passed, _)) = (terms.view(test), terms.op(then)) else { return None };
        let (lock, key) = if terms.has(left, Has::Hole) { (left, right) } else { (right, left) };
        let Op::Hole(lock, _) = terms.op(lock) else { return None };
        if lock == passed || !Membership::new(terms, grammar).derives(terms, rule.holes[lock as usize], key) {
            return None;
        }
        let smallest = smallest_terms(terms, grammar);
        let mut fillers: Vec<TermId> = rule.holes.iter().map(|&hole| smallest[hole]).collect::<Option<_>>()?;
        fillers[lock as usize] = key;
        Some(Wrapper { inner: rule.holes[passed as usize], rule: rule.clone(), passed: passed as usize, fillers })
    }

    pub fn wrap(&self, terms: &mut Terms, inner: TermId) -> TermId {
        let mut fillers = self.fillers.clone();
        fillers[self.passed] = inner;
        self.rule.fill(terms, &fillers)
    }
}
