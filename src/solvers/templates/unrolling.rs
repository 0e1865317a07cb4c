//! A grammar as a sketch: a tree of choices among its rules, with each `(Constant T)` an unknown.

use rustc_hash::FxHashMap;

use super::sketch::Sketch;
use crate::term::{Grammar, Has, Rule, Sort, TermId, Terms};
use crate::verify::literal_value;

/// The rules that one sketch may hold. A larger one is beyond the SMT solver.
const MOST_RULES: usize = 1500;

/// Literals that become one unknown still take time to read.
const LITERALS_PER_RULE: usize = 100;

/// From this many on, consecutive integers become one unknown.
const SHORTEST_RANGE: usize = 5;

/// How often a nonterminal may occur below itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recursion {
    pub start: usize,
    pub others: usize,
}

pub struct Unrolling<'a> {
    terms: &'a mut Terms,
    sketch: &'a mut Sketch,
    grammar: &'a Grammar,
    recursion: Recursion,
    /// The nonterminals from the root to the one being unrolled.
    trail: Vec<usize>,
    rules: usize,
}

/// Whether `nonterminal` builds endless numbers from literals alone. One unknown then stands for them all.
fn builds_numbers(terms: &Terms, grammar: &Grammar, nonterminal: usize) -> bool {
    let own = &grammar.nonterminals[nonterminal];
    let is_closed =
        |rule: &Rule| !terms.has(rule.template, Has::Variable) && rule.holes.iter().all(|&hole| hole == nonterminal);
    own.sort.is_number() && own.rules.iter().all(is_closed) && own.rules.iter().any(|rule| !rule.holes.is_empty())
}

/// Whether the normalised `grammar` has constants to solve for.
pub fn has_constants(terms: &Terms, grammar: &Grammar) -> bool {
    (0..grammar.nonterminals.len())
        .any(|at| grammar.nonterminals[at].any_constant || builds_numbers(terms, grammar, at))
}

/// Whether the normalised `grammar` has finitely many shapes.
pub fn is_bounded(terms: &Terms, grammar: &Grammar) -> bool {
    let mut bounded: Vec<bool> = (0..grammar.nonterminals.len()).map(|at| builds_numbers(terms, grammar, at)).collect();
    let is_next = |bounded: &[bool], at: usize| {
        !bounded[at] && grammar.nonterminals[at].rules.iter().flat_map(|rule| &rule.holes).all(|&hole| bounded[hole])
    };
    while let Some(at) = (0..bounded.len()).rev().find(|&at| is_next(&bounded, at)) {
        bounded[at] = true;
    }
    bounded[0]
}

impl Unrolling<'_> {
    /// The body for a normalised grammar, unless it is empty or too large. A rule left out clears `covers_grammars`.
    pub fn body(terms: &mut Terms, sketch: &mut Sketch, grammar: &Grammar, recursion: Recursion) -> Option<TermId> {
        let mut unrolling = Unrolling { terms, sketch, grammar, recursion, trail: Vec::new(), rules: 0 };
        unrolling.node(0).filter(|_| unrolling.rules <= MOST_RULES)
    }

    fn is_open(&self, nonterminal: usize) -> bool {
        let repeats = if nonterminal == 0 { self.recursion.start } else { self.recursion.others };
        self.trail.iter().filter(|&&above| above == nonterminal).count() <= repeats
    }

    fn node(&mut self, nonterminal: usize) -> Option<TermId> {
        let own = &self.grammar.nonterminals[nonterminal];
        if builds_numbers(self.terms, self.grammar, nonterminal) {
            return Some(self.sketch.unknown(self.terms, own.sort));
        }
        let (mut options, mut rules): (Vec<TermId>, Vec<&Rule>) = (Vec::new(), own.rules.iter().collect());
        let constant =
            if own.any_constant { Some(self.sketch.unknown(self.terms, own.sort)) } else { self.range(&rules) };
        if constant.is_some() {
            rules.retain(|rule| literal_value(self.terms, rule.template).is_none());
        }
        self.rules += 1 + rules.len() + own.rules.len() / LITERALS_PER_RULE;
        if self.rules > MOST_RULES {
            return None;
        }
        self.trail.push(nonterminal);
        // Only one rule is chosen, so the rules can share their nth child of each nonterminal.
        let mut children: FxHashMap<(usize, usize), Option<TermId>> = FxHashMap::default();
        for rule in rules {
            let is_open = rule.holes.iter().all(|&hole| self.is_open(hole));
            let child = |(at, &hole): (usize, &usize)| {
                let nth = rule.holes[..at].iter().filter(|&&earlier| earlier == hole).count();
                *children.entry((hole, nth)).or_insert_with(|| self.node(hole))
            };
            let fillers: Option<Vec<TermId>> =
                is_open.then(|| rule.holes.iter().enumerate().map(child).collect()).flatten();
            self.sketch.covers_grammars &= fillers.is_some();
            options.extend(fillers.map(|fillers| rule.fill(self.terms, &fillers)));
        }
        self.trail.pop();
        options.splice(..0, constant);
        (!options.is_empty()).then(|| self.sketch.choice(self.terms, &options))
    }

    /// One unknown for all the literals among `rules`, if they are a long run of integers.
    fn range(&mut self, rules: &[&Rule]) -> Option<TermId> {
        let literals = rules.iter().filter_map(|rule| literal_value(self.terms, rule.template));
        let mut numbers: Vec<i64> = literals.map(|value| value.as_i64()).collect::<Option<_>>()?;
        numbers.sort_unstable();
        numbers.dedup();
        let (&least, &most) = (numbers.first()?, numbers.last()?);
        let is_run = numbers.len() >= SHORTEST_RANGE && most.abs_diff(least) == numbers.len() as u64 - 1;
        is_run.then(|| self.sketch.between(self.terms, Sort::Int, least, most))
    }
}
