//! The grammars that banks are built from, with a cost for each rule.

use rustc_hash::FxHashMap;

use super::phrases;
use crate::term::{Grammar, Nonterminal, Op, Rule, Sort, Terms, Value};
use crate::verify::Examples;

/// The literals mined from the examples, where the grammar takes any string.
const MOST_MINED: usize = 10;

#[derive(Clone)]
pub struct Language {
    pub grammar: Grammar,
    pub start: usize,
    /// How much more its work counts for, when searches share time.
    pub reluctance: u64,
    /// Other rules cost 1.
    costs: FxHashMap<Rule, u32>,
    /// Every rule, also those that the start symbol does not need.
    whole: Grammar,
}

impl Language {
    fn new(whole: Grammar, start: usize, reluctance: u64, costs: FxHashMap<Rule, u32>) -> Language {
        Language { grammar: whole.pruned_to(start), start, reluctance, costs, whole }
    }

    pub fn cost(&self, rule: &Rule) -> u32 {
        self.costs.get(rule).copied().unwrap_or(1)
    }

    /// The same rules under a new start symbol.
    pub fn with_start(&self, start: Nonterminal) -> Language {
        let mut whole = self.whole.clone();
        whole.nonterminals.push(start);
        Language::new(whole, self.whole.nonterminals.len(), 1, self.costs.clone())
    }
}

/// The languages to search in, the likeliest first.
pub fn languages(terms: &mut Terms, mut grammar: Grammar, start: usize, examples: &Examples) -> Vec<Language> {
    for nonterminal in grammar.nonterminals.iter_mut().filter(|own| own.any_constant && own.sort == Sort::String) {
        // The examples' own strings, which a search grammar borrows, would only be learned by heart.
        nonterminal.rules.retain(|rule| terms.value(rule.template).is_none());
        let literal = |text: Vec<u32>| Rule {
            template: terms.constant(Value::String(text.into()), Sort::String),
            holes: Vec::new(),
        };
        nonterminal.rules.extend(delimiters(examples).into_iter().map(literal));
    }
    match phrases::add_to(terms, &grammar, examples) {
        Some((enriched, costs)) => {
            vec![Language::new(enriched, start, 1, costs), Language::new(grammar, start, 4, FxHashMap::default())]
        }
        None => {
            let costs = grammar.rules().map(|rule| (rule.clone(), rarity(terms, rule))).collect();
            vec![Language::new(grammar, start, 1, costs)]
        }
    }
}

/// Dividing, shifting or choosing by an arbitrary term gives many new values, and few that a program wants.
fn rarity(terms: &Terms, rule: &Rule) -> u32 {
    match terms.op(rule.template) {
        _ if rule.holes.len() < 2 => 1,
        Op::Defined(id) if terms.op(terms[id].lowered) == Op::Ite => 3,
        Op::BvUdiv | Op::BvUrem | Op::BvSdiv | Op::BvSrem | Op::BvSmod => 3,
        Op::BvShl | Op::BvLshr | Op::BvAshr | Op::Div | Op::Mod => 2,
        _ => 1,
    }
}

/// The empty string, and the punctuation that is in most examples.
fn delimiters(examples: &Examples) -> Vec<Vec<u32>> {
    let mut counts = std::collections::BTreeMap::<u32, usize>::new();
    for (inputs, output) in examples.inputs.iter().zip(&examples.outputs) {
        let characters = inputs.iter().chain([output]).filter_map(Value::as_string).flatten().copied();
        let marks: rustc_hash::FxHashSet<u32> =
            characters.filter(|&own| char::from_u32(own).is_some_and(|own| !own.is_alphanumeric())).collect();
        marks.into_iter().for_each(|mark| *counts.entry(mark).or_default() += 1);
    }
    let mut marks: Vec<(u32, usize)> = counts.into_iter().collect();
    marks.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    marks.into_iter().take(MOST_MINED).map(|(mark, _)| vec![mark]).chain([Vec::new()]).collect()
}
