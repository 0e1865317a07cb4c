//! The grammars that banks are built from.
//!
//! For strings, most of what a grammar derives is nonsense such as searching for one substring in another. Useful
//! programs cut at delimiters and at small offsets, and repeat their source while they do. So such phrases are added
//! as cheap rules, made only of the grammar's own operators, and the general rules are made dearer.

use rustc_hash::FxHashMap;

use crate::term::{Grammar, Nonterminal, Op, Rule, Sort, TermId, Terms, Value};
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
    match Phrasebook::new(terms, &grammar) {
        Some(phrasebook) => vec![phrasebook.finish(start), Language::new(grammar, start, 4, FxHashMap::default())],
        None => {
            let costs = grammar.rules().map(|rule| (rule.clone(), rarity(terms, rule))).collect();
            vec![Language::new(grammar, start, 1, costs)]
        }
    }
}

/// Dividing or shifting by an arbitrary term gives many new values, and few that a program wants.
fn rarity(terms: &Terms, rule: &Rule) -> u32 {
    match terms.op(rule.template) {
        _ if rule.holes.len() < 2 => 1,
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

/// A phrase, over the holes that [`Phrasebook::add`] is given.
#[derive(Clone, Copy)]
enum Phrase<'a> {
    Hole(u32),
    Number(i64),
    Empty,
    Apply(Op, &'a [Phrase<'a>]),
}

struct Phrasebook<'a> {
    terms: &'a mut Terms,
    grammar: Grammar,
    costs: FxHashMap<Rule, u32>,
    /// The nonterminals of strings and of integers, then the added ones of their literals.
    text: usize,
    number: usize,
    mark: usize,
    offset: usize,
}

impl<'a> Phrasebook<'a> {
    /// `None` unless the grammar can take substrings of its own strings.
    fn new(terms: &'a mut Terms, grammar: &Grammar) -> Option<Phrasebook<'a>> {
        let cuts = |(at, rule): &(usize, &Rule)| {
            terms.op(rule.template) == Op::StrSubstr && matches!(rule.holes[..], [text, a, b] if text == *at && a == b)
        };
        let rules = grammar.nonterminals.iter().enumerate().filter(|(_, own)| own.sort == Sort::String);
        let (text, rule) = rules.flat_map(|(at, own)| own.rules.iter().map(move |rule| (at, rule))).find(cuts)?;
        let (number, mut grammar) = (rule.holes[1], grammar.clone());
        let costs = grammar.rules().map(|rule| (rule.clone(), [1, 2, 3, 4][rule.holes.len().min(3)])).collect();
        let mut literals_of = |nonterminal: usize, is_useful: &dyn Fn(&Value) -> bool| {
            let mut literals = grammar.nonterminals[nonterminal].clone();
            literals.rules.retain(|rule| terms.value(rule.template).is_some_and(is_useful));
            grammar.nonterminals.push(literals);
            grammar.nonterminals.len() - 1
        };
        let mark = literals_of(text, &|value| value.as_string().is_some_and(|text| !text.is_empty()));
        let offset = literals_of(number, &|value| value.as_i64().is_some_and(|number| number > 0));
        Some(Phrasebook { terms, grammar, costs, text, number, mark, offset })
    }

    fn finish(mut self, start: usize) -> Language {
        use Op::*;
        use Phrase::{Apply, Empty, Hole, Number};
        let Phrasebook { text, number, mark, offset, .. } = self;
        let (s, d, x) = (Hole(0), Hole(1), Hole(2));
        let (zero, one) = (Number(0), Number(1));
        let length = Apply(StrLen, &[s]);
        let found = Apply(StrIndexOf, &[s, d, zero]);
        let ended = Apply(StrConcat, &[s, d]);
        let phrases: &[(usize, u32, &[usize], Phrase)] = &[
            // Before and after a delimiter.
            (text, 1, &[text, mark], Apply(StrSubstr, &[s, zero, found])),
            (text, 2, &[text, mark], Apply(StrSubstr, &[s, zero, Apply(StrIndexOf, &[ended, d, zero])])),
            (text, 1, &[text, mark], Apply(StrSubstr, &[s, Apply(Add, &[found, one]), length])),
            (text, 2, &[text, mark], Apply(StrSubstr, &[s, Apply(Add, &[found, Apply(StrLen, &[d])]), length])),
            (text, 2, &[text, mark], Apply(StrSubstr, &[s, found, length])),
            // The first and last few characters, and all but those.
            (text, 1, &[text, offset], Apply(StrSubstr, &[s, zero, d])),
            (text, 1, &[text, offset], Apply(StrSubstr, &[s, d, length])),
            (text, 2, &[text, offset], Apply(StrSubstr, &[s, Apply(Sub, &[length, d]), d])),
            (text, 2, &[text, offset], Apply(StrSubstr, &[s, zero, Apply(Sub, &[length, d])])),
            (text, 2, &[text], Apply(StrAt, &[s, zero])),
            (text, 1, &[text, mark], Apply(StrReplace, &[s, d, Empty])),
            (text, 1, &[text, mark, mark], Apply(StrReplace, &[s, d, x])),
            (text, 1, &[text, mark], Apply(StrReplaceAll, &[s, d, Empty])),
            (text, 1, &[text, mark, mark], Apply(StrReplaceAll, &[s, d, x])),
            (number, 1, &[text], length),
            (number, 1, &[text, mark], found),
            (number, 1, &[text, mark, number], Apply(StrIndexOf, &[s, d, Apply(Add, &[x, one])])),
            (number, 1, &[number, offset], Apply(Add, &[s, d])),
            (number, 1, &[number, offset], Apply(Sub, &[s, d])),
        ];
        for &(owner, cost, holes, phrase) in phrases {
            self.add(owner, cost, holes, phrase);
        }
        Language::new(self.grammar, start, 1, self.costs)
    }

    /// Adds the phrase to every nonterminal like `owner`, if the grammar has all that it is made of.
    fn add(&mut self, owner: usize, cost: u32, holes: &[usize], phrase: Phrase) {
        let Some(template) = self.build(holes, phrase) else { return };
        let rule = Rule { template, holes: holes.to_vec() };
        let rules = self.grammar.nonterminals[owner].rules.clone();
        for nonterminal in
            self.grammar.nonterminals.iter_mut().filter(|own| own.rules == rules && !rules.contains(&rule))
        {
            nonterminal.rules.push(rule.clone());
        }
        self.costs.insert(rule, cost);
    }

    fn build(&mut self, holes: &[usize], phrase: Phrase) -> Option<TermId> {
        let term = match phrase {
            Phrase::Hole(at) => {
                return Some(self.terms.apply(Op::Hole(at, self.grammar.nonterminals[holes[at as usize]].sort), &[]));
            }
            Phrase::Number(number) => self.terms.int(number),
            Phrase::Empty => self.terms.constant(Value::string(""), Sort::String),
            Phrase::Apply(op, parts) => {
                let parts: Vec<TermId> = parts.iter().map(|&part| self.build(holes, part)).collect::<Option<_>>()?;
                self.terms.apply(op, &parts)
            }
        };
        let terms = &*self.terms;
        let general = |term| if terms.sort(term) == Sort::String { self.text } else { self.number };
        let wanted: Vec<usize> = terms.arguments(term).iter().map(|&part| general(part)).collect();
        let is_it = |rule: &Rule| {
            terms.op(rule.template) == terms.op(term)
                && rule.holes == wanted
                && terms.size(rule.template) as usize == wanted.len() + 1
        };
        let owner = &self.grammar.nonterminals[general(term)];
        (owner.rules.iter().any(is_it) || (owner.any_constant && wanted.is_empty())).then_some(term)
    }
}
