//! Whether a grammar derives a term. Literals match by value, however they are spelled.

use num_traits::{Signed, Zero};
use rustc_hash::FxHashMap;

use crate::term::{Grammar, Has, Op, Rule, TermId, Terms, Value};

/// The value of a literal, where `(- 1)`, `(/ 1 4)` and a constructor over literals count as literals.
pub fn literal_value(terms: &Terms, term: TermId) -> Option<Value> {
    if terms.has(term, Has::Variable) || terms.size(term) > LARGEST_LITERAL {
        return None;
    }
    let part = |part| literal_value(terms, part);
    match terms.view(term) {
        (Op::Neg, &[inner]) => match part(inner)? {
            Value::Int(number) => Some(Value::Int(-number)),
            number => Some(Value::real(-number.as_rational()?)),
        },
        (Op::RealDiv, &[top, bottom]) => {
            let bottom = part(bottom)?.as_rational().filter(|bottom| !bottom.is_zero())?;
            Some(Value::real(part(top)?.as_rational()? / bottom))
        }
        (Op::Construct(constructor), fields) => {
            Some(Value::Data(constructor, fields.iter().map(|&field| part(field)).collect::<Option<_>>()?))
        }
        _ => terms.value(term).cloned(),
    }
}

/// In nodes. It keeps the test for a literal cheap on shared terms.
const LARGEST_LITERAL: u32 = 256;

/// Remembers its answers, so that one value serves many questions about one grammar.
pub struct Membership {
    nonterminals: Vec<Indexed>,
    known: FxHashMap<(usize, TermId), bool>,
}

/// A nonterminal's rules, with aliases followed, by what a term must look like to match them.
struct Indexed {
    any_constant: bool,
    literals: rustc_hash::FxHashSet<Value>,
    by_head: FxHashMap<Op, Vec<Rule>>,
}

impl Membership {
    pub fn new(terms: &Terms, grammar: &Grammar) -> Membership {
        let index = |nonterminal| {
            let any_constant = grammar.allows_any_constant(terms, nonterminal);
            let mut indexed = Indexed { any_constant, literals: Default::default(), by_head: Default::default() };
            for rule in grammar.productions(terms, nonterminal) {
                match literal_value(terms, rule.template) {
                    Some(value) => drop(indexed.literals.insert(value)),
                    None => indexed.by_head.entry(terms.op(rule.template)).or_default().push(rule.clone()),
                }
            }
            indexed
        };
        Membership { nonterminals: (0..grammar.nonterminals.len()).map(index).collect(), known: FxHashMap::default() }
    }

    /// `term` must have the nonterminal's sort.
    pub fn derives(&mut self, terms: &mut Terms, nonterminal: usize, term: TermId) -> bool {
        if let Some(&known) = self.known.get(&(nonterminal, term)) {
            return known;
        }
        let indexed = &self.nonterminals[nonterminal];
        let is_listed =
            literal_value(terms, term).is_some_and(|value| indexed.any_constant || indexed.literals.contains(&value));
        let derived = is_listed || {
            let spelled = spelled_out(terms, term);
            let rules = indexed.by_head.get(&terms.op(spelled)).cloned().unwrap_or_default();
            rules.iter().any(|rule| {
                let mut fillers = vec![None; rule.holes.len()];
                matches(terms, rule.template, spelled, &mut fillers)
                    && rule
                        .holes
                        .iter()
                        .zip(fillers)
                        .all(|(&hole, filler)| filler.is_none_or(|filler| self.derives(terms, hole, filler)))
            })
        };
        self.known.insert((nonterminal, term), derived);
        derived
    }

    /// `None` if the start symbol derives `term`. Otherwise a small subterm to blame.
    pub fn culprit(&mut self, terms: &mut Terms, term: TermId) -> Option<TermId> {
        if self.derives(terms, 0, term) {
            return None;
        }
        let rules = self.nonterminals.iter().flat_map(|indexed| indexed.by_head.values().flatten());
        let templates: Vec<TermId> = rules.map(|rule| rule.template).collect();
        let written: rustc_hash::FxHashSet<Op> =
            terms.postorder(&templates).into_iter().map(|part| terms.op(part)).collect();
        let is_foreign = |&part: &TermId| match literal_value(terms, part) {
            Some(value) => !self.nonterminals.iter().any(|indexed| indexed.any_constant || indexed.literals.contains(&value)),
            None => true,
        } && !written.contains(&terms.op(part));
        Some(terms.postorder(&[term]).into_iter().find(is_foreign).unwrap_or(term))
    }
}

/// A negative or fractional literal as the application that it is printed as.
fn spelled_out(terms: &mut Terms, term: TermId) -> TermId {
    let sort = terms.sort(term);
    let Some(number) = terms.value(term).and_then(Value::as_rational) else { return term };
    let (op, parts) = if number.is_negative() {
        (Op::Neg, vec![-number])
    } else if !number.is_integer() {
        (Op::RealDiv, vec![number.numer().clone().into(), number.denom().clone().into()])
    } else {
        return term;
    };
    let literal = |part: crate::term::Rational| match sort {
        crate::term::Sort::Int => terms.int(part.to_integer()),
        _ => terms.constant(Value::real(part), sort),
    };
    let parts: Vec<TermId> = parts.into_iter().map(literal).collect();
    terms.apply(op, &parts)
}

fn matches(terms: &mut Terms, template: TermId, term: TermId, fillers: &mut [Option<TermId>]) -> bool {
    if template == term {
        return true;
    }
    if let Op::Hole(at, sort) = terms.op(template) {
        return terms.sort(term) == sort && *fillers[at as usize].get_or_insert(term) == term;
    }
    if let Some(value) = literal_value(terms, template) {
        return literal_value(terms, term) == Some(value);
    }
    let term = spelled_out(terms, term);
    let (patterns, parts) = (terms.arguments(template).to_vec(), terms.arguments(term).to_vec());
    terms.op(template) == terms.op(term)
        && patterns.len() == parts.len()
        && patterns.into_iter().zip(parts).all(|(pattern, part)| matches(terms, pattern, part, fillers))
}
