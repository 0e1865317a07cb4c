//! Common phrases of string programs.
//!
//! Most of what a string grammar derives is nonsense, such as searching for one substring in another. Useful programs
//! cut at delimiters and at small offsets, and repeat their source while they do. So such phrases are added as cheap
//! rules, made only of the grammar's own operators, and the general rules are made dearer.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::text::find;
use crate::term::{Grammar, Op, Rule, Sort, TermId, Terms, Value};
use crate::verify::Examples;

/// The most times that a phrase repeats a step, as in "after the fifth comma".
const MOST_REPEATS: u32 = 8;

/// The grammar with phrases, and the cost of each rule. `None` unless it can take substrings of its own strings.
pub fn add_to(terms: &mut Terms, grammar: &Grammar, examples: &Examples) -> Option<(Grammar, FxHashMap<Rule, u32>)> {
    let mut book = Phrasebook::new(terms, grammar, examples)?;
    book.add_cuts();
    book.add_repeats();
    book.add_tests();
    Some((book.grammar, book.costs))
}

struct Phrasebook<'a> {
    terms: &'a mut Terms,
    grammar: Grammar,
    costs: FxHashMap<Rule, u32>,
    /// The grammar's nonterminals of strings, integers and, if it has one, Booleans.
    text: usize,
    number: usize,
    truth: Option<usize>,
    /// Added nonterminals: the string inputs, the string literals, those of them in some input, and the positive numerals.
    input: usize,
    literal: usize,
    mark: usize,
    offset: usize,
    /// The operators that the grammar applies to any terms of those three nonterminals, and its literals.
    available: FxHashSet<(Op, Vec<Sort>)>,
}

impl<'a> Phrasebook<'a> {
    fn new(terms: &'a mut Terms, grammar: &Grammar, examples: &Examples) -> Option<Phrasebook<'a>> {
        let cuts = |(at, rule): &(usize, &Rule)| {
            terms.op(rule.template) == Op::StrSubstr && matches!(rule.holes[..], [text, a, b] if text == *at && a == b)
        };
        let strings = grammar.nonterminals.iter().enumerate().filter(|(_, own)| own.sort == Sort::String);
        let (text, rule) = strings.flat_map(|(at, own)| own.rules.iter().map(move |rule| (at, rule))).find(cuts)?;
        let number = rule.holes[1];
        let truth = grammar.nonterminals.iter().position(|own| own.sort == Sort::Bool && !own.rules.is_empty());
        let general = [text, number].into_iter().chain(truth).flat_map(|own| &grammar.nonterminals[own].rules);
        let is_plain = |rule: &&Rule| {
            terms.size(rule.template) as usize == rule.holes.len() + 1
                && rule.holes.iter().all(|hole| [text, number].contains(hole))
        };
        let available = general.filter(is_plain).map(|rule| signature(terms, rule.template)).collect();
        let costs = grammar.rules().map(|rule| (rule.clone(), 1 + rule.holes.len().min(3) as u32)).collect();
        let mut grammar = grammar.clone();
        let mut subset = |nonterminal: usize, keep: &dyn Fn(TermId) -> bool| {
            let mut subset = grammar.nonterminals[nonterminal].clone();
            subset.rules.retain(|rule| keep(rule.template));
            subset.any_constant &= nonterminal == number;
            grammar.nonterminals.push(subset);
            grammar.nonterminals.len() - 1
        };
        let input = subset(text, &|term| terms.is_variable(term));
        let spelling = |term| terms.value(term).and_then(Value::as_string).filter(|text| !text.is_empty());
        let inputs = || examples.inputs.iter().flatten().filter_map(Value::as_string);
        let literal = subset(text, &|term| spelling(term).is_some());
        let mark = subset(text, &|term| {
            spelling(term).is_some_and(|mark| inputs().any(|input| find(input, mark, 0).is_some()))
        });
        let offset = subset(number, &|term| terms.value(term).and_then(Value::as_i64).is_some_and(|number| number > 0));
        Some(Phrasebook { terms, grammar, costs, text, number, truth, input, literal, mark, offset, available })
    }

    fn hole(&mut self, at: u32, sort: Sort) -> TermId {
        self.terms.apply(Op::Hole(at, sort), &[])
    }

    /// A string, a delimiter, the empty string, 0 and 1.
    fn parts(&mut self) -> [TermId; 5] {
        let empty = self.terms.constant(Value::string(""), Sort::String);
        [self.hole(0, Sort::String), self.hole(1, Sort::String), empty, self.terms.int(0), self.terms.int(1)]
    }

    fn add_cuts(&mut self) {
        use Op::*;
        let Phrasebook { text, number, literal, mark, offset, .. } = *self;
        let [s, d, empty, zero, one] = self.parts();
        let (e, [i, n, j]) = (self.hole(2, Sort::String), [0, 1, 2].map(|at| self.hole(at, Sort::Int)));
        let mut term = |op, arguments: &[TermId]| self.terms.apply(op, arguments);
        let (length, width, found) = (term(StrLen, &[s]), term(StrLen, &[d]), term(StrIndexOf, &[s, d, zero]));
        let ended = term(StrConcat, &[s, d]);
        let (found_or_end, rest) = (term(StrIndexOf, &[ended, d, zero]), term(Sub, &[length, n]));
        let (past, past_all, next) = (term(Add, &[found, one]), term(Add, &[found, width]), term(Add, &[j, one]));
        let phrases: [(u32, &[usize], Op, &[TermId]); 19] = [
            // Before and after a delimiter.
            (1, &[text, mark], StrSubstr, &[s, zero, found]),
            (2, &[text, mark], StrSubstr, &[s, zero, found_or_end]),
            (1, &[text, mark], StrSubstr, &[s, past, length]),
            (2, &[text, mark], StrSubstr, &[s, past_all, length]),
            (2, &[text, mark], StrSubstr, &[s, found, length]),
            // The first and last few characters, and all but those.
            (1, &[text, offset], StrSubstr, &[s, zero, n]),
            (1, &[text, offset], StrSubstr, &[s, n, length]),
            (2, &[text, offset], StrSubstr, &[s, rest, n]),
            (2, &[text, offset], StrSubstr, &[s, zero, rest]),
            (2, &[text], StrAt, &[s, zero]),
            (1, &[text, mark], StrReplace, &[s, d, empty]),
            (1, &[text, mark, literal], StrReplace, &[s, d, e]),
            (1, &[text, mark], StrReplaceAll, &[s, d, empty]),
            (1, &[text, mark, literal], StrReplaceAll, &[s, d, e]),
            (1, &[text], StrLen, &[s]),
            (1, &[text, mark], StrIndexOf, &[s, d, zero]),
            (1, &[text, mark, number], StrIndexOf, &[s, d, next]),
            (1, &[number, offset], Add, &[i, n]),
            (1, &[number, offset], Sub, &[i, n]),
        ];
        for (cost, holes, op, arguments) in phrases {
            self.add(cost, holes, op, arguments);
        }
    }

    /// One step several times over, on an input.
    fn add_repeats(&mut self) {
        use Op::*;
        let Phrasebook { input, literal, mark, .. } = *self;
        let [x, d, empty, zero, one] = self.parts();
        let (e, length) = (self.hole(2, Sort::String), self.terms.apply(StrLen, &[x]));
        let (mut start, mut tail, mut removed, mut replaced) = (zero, x, x, x);
        for times in 1..=MOST_REPEATS {
            let cost = 1 + times.ilog2().min(2);
            let found = self.add(cost, &[input, mark], StrIndexOf, &[x, d, start]);
            start = self.terms.apply(Add, &[found, one]);
            self.add(cost, &[input, mark], StrSubstr, &[x, start, length]);
            // With no delimiter left this step changes nothing, so enough of them reach the last part.
            let found = self.terms.apply(StrIndexOf, &[tail, d, zero]);
            let past = self.terms.apply(Add, &[found, one]);
            tail = self.add(cost, &[input, mark], StrSubstr, &[tail, past, length]);
            removed = self.add(cost, &[input, mark], StrReplace, &[removed, d, empty]);
            replaced = self.add(cost, &[input, mark, literal], StrReplace, &[replaced, d, e]);
        }
    }

    fn add_tests(&mut self) {
        use Op::*;
        let Phrasebook { text, number, mark, offset, .. } = *self;
        let ([s, d, ..], [i, n]) = (self.parts(), [0, 1].map(|at| self.hole(at, Sort::Int)));
        self.add(1, &[text, mark], StrContains, &[s, d]);
        self.add(1, &[text, mark], StrPrefix, &[d, s]);
        self.add(1, &[text, mark], StrSuffix, &[d, s]);
        self.add(1, &[text], StrToInt, &[s]);
        for comparison in [Eq, Le, Lt] {
            self.add(1, &[number, offset], comparison, &[i, n]);
        }
    }

    /// Makes a phrase. If the grammar has all that it is made of, it becomes a rule wherever its operator is one.
    fn add(&mut self, cost: u32, holes: &[usize], op: Op, arguments: &[TermId]) -> TermId {
        let template = self.terms.apply(op, arguments);
        let (terms, nonterminals) = (&*self.terms, &mut self.grammar.nonterminals);
        let general = |term| match terms.sort(term) {
            Sort::String => Some(self.text),
            Sort::Int => Some(self.number),
            _ => self.truth,
        };
        let is_available = |&part: &TermId| match terms.op(part) {
            Op::Hole(..) => true,
            Op::Constant(_) if general(part).is_some_and(|own| nonterminals[own].any_constant) => true,
            _ => self.available.contains(&signature(terms, part)),
        };
        if let Some(owner) = general(template).filter(|_| terms.postorder(&[template]).iter().all(is_available)) {
            let (rule, rules) = (Rule { template, holes: holes.to_vec() }, nonterminals[owner].rules.clone());
            for nonterminal in nonterminals.iter_mut().filter(|own| own.rules == rules && !rules.contains(&rule)) {
                nonterminal.rules.push(rule.clone());
            }
            self.costs.insert(rule, cost);
        }
        template
    }
}

fn signature(terms: &Terms, term: TermId) -> (Op, Vec<Sort>) {
    (terms.op(term), terms.arguments(term).iter().map(|&argument| terms.sort(argument)).collect())
}
