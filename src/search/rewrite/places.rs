//! A grammar as the rewriter sees it: macros expanded, and nested templates cut into one operator at a time.
//!
//! A place is a nonterminal, or a position inside a template. A template that repeats a hole, as the macro
//! `(ite (< a 0) b a)` does, cannot be cut and is matched whole.

use std::collections::BTreeSet;

use num_traits::Signed;

use crate::eval::fold;
use crate::search::sum::number_of;
use crate::term::{Grammar, Has, Op, Rational, Rule, TermId, TermMap, TermSet, Terms};

#[derive(Default)]
pub struct Place {
    pub any_constant: bool,
    /// From the meaning of each rule that has no hole to its text.
    pub leaves: TermMap<TermId>,
    pub ways: Vec<Way>,
    /// The variables that its terms can mention.
    pub variables: TermSet,
    /// Some small term of the place, lowered.
    pub sample: Option<TermId>,
}

/// One way to build a term for a place.
pub struct Way {
    /// Lowered, with a hole for each of `holes`.
    pub pattern: TermId,
    pub holes: Vec<usize>,
    /// Whether the pattern is one operator over its holes, in order.
    pub is_flat: bool,
    /// At the top of a rule: the rule, and its whole lowered template.
    top: Option<(Rule, TermId)>,
}

pub struct Places {
    /// The grammar's nonterminals come first.
    pub all: Vec<Place>,
    /// The magnitudes of the numbers that the grammar lists, zero apart.
    pub magnitudes: BTreeSet<Rational>,
    smallest: Vec<Option<TermId>>,
}

impl Places {
    /// `grammar` must be normalised.
    pub fn new(terms: &mut Terms, grammar: &Grammar) -> Places {
        let smallest = smallest_terms(terms, grammar);
        let all = grammar.nonterminals.iter().map(|own| Place { any_constant: own.any_constant, ..Place::default() });
        let mut places = Places { all: all.collect(), magnitudes: BTreeSet::new(), smallest };
        for (at, nonterminal) in grammar.nonterminals.iter().enumerate() {
            places.all[at].sample = places.smallest[at].map(|term| meaning(terms, term));
            nonterminal.rules.iter().for_each(|rule| places.add_rule(terms, at, rule));
        }
        places.spread_variables();
        places
    }

    fn add_rule(&mut self, terms: &mut Terms, place: usize, rule: &Rule) {
        let pattern = meaning(terms, rule.template);
        if rule.holes.is_empty() {
            self.add_leaf(terms, place, pattern, rule.template);
        }
        let top = Some((rule.clone(), pattern));
        if !terms.arguments(pattern).is_empty() && !repeats_a_hole(terms, pattern) {
            self.add_flat(terms, place, pattern, rule, top);
        } else if !rule.holes.is_empty() {
            self.all[place].variables.extend(terms.free_variables(&[pattern]));
            self.all[place].ways.push(Way { pattern, holes: rule.holes.clone(), is_flat: false, top });
        }
    }

    fn add_leaf(&mut self, terms: &Terms, place: usize, meaning: TermId, text: TermId) {
        let listed = terms.value(meaning).and_then(number_of);
        self.magnitudes.extend(listed.map(|value| value.abs()).filter(Signed::is_positive));
        self.all[place].leaves.entry(meaning).or_insert(text);
        self.all[place].variables.extend(terms.free_variables(&[meaning]));
    }

    fn add_flat(&mut self, terms: &mut Terms, place: usize, pattern: TermId, rule: &Rule, top: Option<(Rule, TermId)>) {
        let (mut holes, mut marks) = (Vec::new(), Vec::new());
        for part in terms.arguments(pattern).to_vec() {
            marks.push(terms.apply(Op::Hole(holes.len() as u32, terms.sort(part)), &[]));
            holes.push(self.place_of(terms, part, rule));
        }
        let pattern = terms.apply(terms.op(pattern), &marks);
        self.all[place].ways.push(Way { pattern, holes, is_flat: true, top });
    }

    fn place_of(&mut self, terms: &mut Terms, part: TermId, rule: &Rule) -> usize {
        if let Op::Hole(at, _) = terms.op(part) {
            return rule.holes[at as usize];
        }
        let samples: Option<Vec<TermId>> = rule.holes.iter().map(|&hole| self.smallest[hole]).collect();
        let sample = samples.map(|samples| terms.fill_holes(part, &samples)).map(|term| meaning(terms, term));
        let place = self.all.len();
        self.all.push(Place { sample, ..Place::default() });
        if terms.has(part, Has::Hole) {
            self.add_flat(terms, place, part, rule, None);
        } else {
            self.add_leaf(terms, place, part, part);
        }
        place
    }

    fn spread_variables(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for at in (0..self.all.len()).rev() {
                let below: BTreeSet<usize> = self.all[at].ways.iter().flat_map(|way| &way.holes).copied().collect();
                let mut variables = std::mem::take(&mut self.all[at].variables);
                let before = variables.len();
                below.into_iter().for_each(|hole| variables.extend(&self.all[hole].variables));
                changed |= variables.len() > before;
                self.all[at].variables = variables;
            }
        }
    }

    /// The term that `way` builds from `fillers`. A hole that does not matter gets any term of its nonterminal.
    pub fn build(&self, terms: &mut Terms, way: &Way, mut fillers: Vec<Option<TermId>>) -> Option<TermId> {
        if way.is_flat {
            let arguments: Vec<TermId> = fillers.into_iter().collect::<Option<_>>()?;
            let instance = terms.apply(terms.op(way.pattern), &arguments);
            let Some((rule, whole)) = &way.top else { return Some(instance) };
            fillers = bind(terms, *whole, instance, rule.holes.len())?;
        }
        let (rule, _) = way.top.as_ref()?;
        let filled = fillers.into_iter().zip(&rule.holes).map(|(filler, &hole)| filler.or(self.smallest[hole]));
        Some(rule.fill(terms, &filled.collect::<Option<Vec<_>>>()?))
    }
}

/// A term lowered and folded, which is how goals and patterns are kept.
pub fn meaning(terms: &mut Terms, term: TermId) -> TermId {
    let lowered = terms.lower(term);
    if terms.arguments(lowered).is_empty() { lowered } else { fold(terms, &[lowered])[0] }
}

/// What must fill each of the `holes` of `pattern` to give exactly `term`.
pub fn bind(terms: &Terms, pattern: TermId, term: TermId, holes: usize) -> Option<Vec<Option<TermId>>> {
    let (mut fillers, mut seen) = (vec![None; holes], TermMap::default());
    let mut pairs = vec![(pattern, term)];
    while let Some((pattern, term)) = pairs.pop() {
        let ((op, patterns), (own, parts)) = (terms.view(pattern), terms.view(term));
        match (op, seen.insert(pattern, term)) {
            (_, Some(earlier)) if earlier == term => {}
            (Op::Hole(at, sort), None) if sort == terms.sort(term) => fillers[at as usize] = Some(term),
            (_, None) if op == own && patterns.len() == parts.len() => {
                pairs.extend(patterns.iter().copied().zip(parts.iter().copied()));
            }
            _ => return None,
        }
    }
    Some(fillers)
}

fn repeats_a_hole(terms: &Terms, pattern: TermId) -> bool {
    let mut seen = TermSet::default();
    let order = terms.postorder_while(&[pattern], |term| terms.has(term, Has::Hole));
    let mut uses = order.into_iter().flat_map(|term| terms.arguments(term));
    terms.has(pattern, Has::Quantifier) || uses.any(|&part| terms.has(part, Has::Hole) && !seen.insert(part))
}

/// For each nonterminal a term of least depth, or `None` if it derives nothing.
pub fn smallest_terms(terms: &mut Terms, grammar: &Grammar) -> Vec<Option<TermId>> {
    let mut smallest = vec![None; grammar.nonterminals.len()];
    loop {
        let known = smallest.clone();
        for (found, nonterminal) in smallest.iter_mut().zip(&grammar.nonterminals).filter(|(found, _)| found.is_none())
        {
            let ready = nonterminal.rules.iter().filter(|rule| rule.holes.iter().all(|&hole| known[hole].is_some()));
            *found = match ready.min_by_key(|rule| terms.size(rule.template)) {
                Some(rule) => Some(rule.fill(terms, &Vec::from_iter(rule.holes.iter().flat_map(|&hole| known[hole])))),
                None if nonterminal.any_constant => simplest_literal(terms, nonterminal.sort),
                None => None,
            };
        }
        if smallest == known {
            return smallest;
        }
    }
}

pub fn simplest_literal(terms: &mut Terms, sort: crate::term::Sort) -> Option<TermId> {
    let value = terms.simplest_value(sort)?;
    terms.literal(&value, sort)
}
