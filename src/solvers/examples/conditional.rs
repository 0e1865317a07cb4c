//! A grammar's conditional, seen through macros.

use crate::term::{Grammar, Has, Op, Rule, TermId, Terms};

/// A rule that chooses between two terms of its own nonterminal.
#[derive(Clone)]
pub struct Conditional {
    pub nonterminal: usize,
    rule: Rule,
    /// The holes of the two branches.
    branches: [usize; 2],
    /// What decides, over the other holes.
    test: TermId,
}

impl Conditional {
    /// The grammar's conditional for the start symbol, or else for another nonterminal of the same sort.
    pub fn find(terms: &mut Terms, grammar: &Grammar) -> Option<Conditional> {
        let start = &grammar.nonterminals[0];
        let alike = grammar.nonterminals.iter().enumerate().filter(|(_, own)| own.sort == start.sort);
        let rules = alike.flat_map(|(nonterminal, own)| own.rules.iter().map(move |rule| (nonterminal, rule)));
        let found: Vec<Conditional> =
            rules.filter_map(|(nonterminal, rule)| Conditional::of(terms, nonterminal, rule)).collect();
        found.into_iter().next()
    }

    fn of(terms: &mut Terms, nonterminal: usize, rule: &Rule) -> Option<Conditional> {
        let meaning = terms.lower(rule.template);
        let (Op::Ite, &[test, then, otherwise]) = terms.view(meaning) else { return None };
        let branch = |term| match terms.op(term) {
            Op::Hole(at, _) if rule.holes[at as usize] == nonterminal && !terms.postorder(&[test]).contains(&term) => {
                Some(at as usize)
            }
            _ => None,
        };
        let branches = [branch(then)?, branch(otherwise)?];
        terms.has(test, Has::Hole).then(|| Conditional { nonterminal, rule: rule.clone(), branches, test })
    }

    /// The test as a rule of its own, over the holes that it reads.
    pub fn test_rule(&self, terms: &mut Terms, grammar: &Grammar) -> Rule {
        let mut renumbered = vec![self.test; self.rule.holes.len()];
        for (at, hole) in self.tested_holes().enumerate() {
            renumbered[hole] = terms.apply(Op::Hole(at as u32, grammar.nonterminals[self.rule.holes[hole]].sort), &[]);
        }
        Rule {
            template: terms.fill_holes(self.test, &renumbered),
            holes: self.tested_holes().map(|at| self.rule.holes[at]).collect(),
        }
    }

    /// `tested` fills the holes of [`Conditional::test_rule`].
    pub fn choose(&self, terms: &mut Terms, tested: &[TermId], then: TermId, otherwise: TermId) -> TermId {
        let mut fillers = vec![then; self.rule.holes.len()];
        fillers[self.branches[1]] = otherwise;
        self.tested_holes().zip(tested).for_each(|(hole, &filler)| fillers[hole] = filler);
        self.rule.fill(terms, &fillers)
    }

    fn tested_holes(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.rule.holes.len()).filter(|at| !self.branches.contains(at))
    }
}

/// The grammar less the conditionals that a tree at the top can stand in for. They would swamp a bank.
pub fn without_conditionals(terms: &mut Terms, mut grammar: Grammar, start: usize, is_predicate: bool) -> Grammar {
    let has_tree = is_predicate
        || grammar.nonterminals[start].rules.iter().any(|rule| Conditional::of(terms, start, rule).is_some());
    for (at, nonterminal) in grammar.nonterminals.iter_mut().enumerate().filter(|_| has_tree) {
        let own = if at == 0 { start } else { at };
        nonterminal.rules.retain(|rule| Conditional::of(terms, own, rule).is_none());
    }
    grammar
}
