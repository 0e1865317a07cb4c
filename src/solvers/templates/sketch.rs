//! A sketch: one body for each function, with unknown constants and choices for an SMT solver to fill in.

use std::ops::Range;

use crate::eval::fold;
use crate::search::sum::{self, Ring};
use crate::term::{Op, Sort, TermId, TermMap, TermSet, Terms, Value};

/// A product is multiplied out over a choice of at most this many nodes.
const LARGEST_FACTOR: u32 = 200;

/// The evaluator keeps an integer up to this size in its cell.
const LARGEST_GUESS: i64 = 1 << 60;

/// Unknowns that local search changes together: one number, or the selectors of one choice.
pub struct Gene {
    pub unknowns: Range<usize>,
    pub least: i64,
    pub most: i64,
    pub is_choice: bool,
}

impl Gene {
    /// For each unknown, the value nearest to zero.
    pub fn simplest(&self) -> impl Iterator<Item = i64> + use<> {
        std::iter::repeat_n(0.clamp(self.least, self.most), self.unknowns.len())
    }
}

#[derive(Default)]
pub struct Sketch {
    /// As they will be written, but for the unknowns. A choice is an `ite` on a selector.
    pub bodies: Vec<TermId>,
    /// For each body, whether it is a template, and not a grammar followed letter for letter.
    pub is_template: Vec<bool>,
    pub unknowns: Vec<TermId>,
    pub genes: Vec<Gene>,
    /// The problem's own numbers, which constants are often near.
    pub literals: Vec<i64>,
    /// What the unknowns must meet, whatever the problem.
    pub bounds: Vec<TermId>,
    /// Whether every term of the grammars means the same as some instance.
    pub covers_grammars: bool,
    selectors: TermSet,
}

impl Sketch {
    pub fn unknown(&mut self, terms: &mut Terms, sort: Sort) -> TermId {
        let (least, most) = match sort {
            Sort::Bool => (0, 1),
            Sort::Int => (-LARGEST_GUESS, LARGEST_GUESS),
            _ => (i64::MIN, i64::MAX),
        };
        self.gene(terms, sort, least, most)
    }

    fn gene(&mut self, terms: &mut Terms, sort: Sort, least: i64, most: i64) -> TermId {
        let at = self.unknowns.len();
        self.genes.push(Gene { unknowns: at..at + 1, least, most, is_choice: false });
        self.unknowns.push(terms.variable("unknown", sort));
        self.unknowns[at]
    }

    /// An unknown number or signed bit-vector from `least` to `most`.
    pub fn between(&mut self, terms: &mut Terms, sort: Sort, least: i64, most: i64) -> TermId {
        let unknown = self.gene(
            terms,
            sort,
            least.clamp(-LARGEST_GUESS, LARGEST_GUESS),
            most.clamp(-LARGEST_GUESS, LARGEST_GUESS),
        );
        if sort.bits().is_none_or(|width| width > most.max(1).ilog2() + 1) {
            let [least, most] = [least, most].map(|end| sum::literal(terms, sort, &sum::number(end)));
            let at_most = if sort.is_number() { Op::Le } else { Op::BvSle };
            self.bounds.extend([terms.apply(at_most, &[least, unknown]), terms.apply(at_most, &[unknown, most])]);
        }
        unknown
    }

    /// One of `options`, of which there must be some. A solver that has no reason to pick tends to take the first.
    pub fn choice(&mut self, terms: &mut Terms, options: &[TermId]) -> TermId {
        let first = self.unknowns.len();
        let selectors: Vec<TermId> =
            (0..options.len().next_power_of_two().ilog2()).map(|_| terms.variable("selector", Sort::Bool)).collect();
        self.unknowns.extend(&selectors);
        self.selectors.extend(&selectors);
        let gene = Gene { unknowns: first..self.unknowns.len(), least: 0, most: 1, is_choice: true };
        self.genes.extend((options.len() > 1).then_some(gene));
        select(terms, &selectors, options)
    }

    /// Whether the SMT solver faces more than linear arithmetic.
    pub fn is_combinatorial(&self, terms: &Terms) -> bool {
        self.unknowns.iter().any(|&unknown| !terms.sort(unknown).is_number())
    }

    /// The bodies for the solver: lowered, and with products of choices multiplied out, which keeps them linear.
    pub fn lowered(&self, terms: &mut Terms) -> Vec<TermId> {
        let lowered: Vec<TermId> = self.bodies.iter().map(|&body| terms.lower(body)).collect();
        let rebuild = |terms: &mut Terms, term, arguments: &[TermId]| match (terms.op(term), arguments) {
            (op @ (Op::Mul | Op::Div | Op::Mod | Op::RealDiv), &[left, right]) => self.spread(terms, op, [left, right]),
            _ => terms.with_arguments(term, arguments),
        };
        terms.transform(&lowered, |_, _| true, rebuild)
    }

    fn spread(&self, terms: &mut Terms, op: Op, operands: [TermId; 2]) -> TermId {
        let is_choice =
            |term| matches!(terms.view(term), (Op::Ite, [selector, ..]) if self.selectors.contains(selector));
        let is_linear = terms.value(operands[1]).is_some() || (op == Op::Mul && terms.value(operands[0]).is_some());
        let sides = (usize::from(op != Op::Mul)..2).filter(|&side| is_choice(operands[side]) && !is_linear);
        let size = |&side: &usize| terms.size(operands[side]);
        let Some(side) = sides.filter(|side| size(side) <= LARGEST_FACTOR).min_by_key(size) else {
            return terms.apply(op, &operands);
        };
        let mut choice = terms.arguments(operands[side]).to_vec();
        for option in &mut choice[1..] {
            let mut operands = operands;
            operands[side] = fold(terms, &[*option])[0];
            *option = self.spread(terms, op, operands);
        }
        terms.apply(Op::Ite, &choice)
    }

    /// The bodies with one value for each unknown.
    pub fn fill(&self, terms: &mut Terms, values: &[Value]) -> Option<Vec<TermId>> {
        let literal = |(&unknown, value)| Some((unknown, terms.literal(value, terms.sort(unknown))?));
        let literals: TermMap<TermId> = self.unknowns.iter().zip(values).map(literal).collect::<Option<_>>()?;
        let rebuild = |terms: &mut Terms, term, arguments: &[TermId]| match terms.view(term) {
            (Op::Ite, [selector, ..]) if self.selectors.contains(selector) => {
                terms.ite(arguments[0], arguments[1], arguments[2])
            }
            _ => literals.get(&term).copied().unwrap_or_else(|| terms.with_arguments(term, arguments)),
        };
        let bodies = terms.transform(&self.bodies, |_, _| true, rebuild).into_iter().zip(&self.is_template);
        Some(bodies.map(|(body, &is_template)| if is_template { tidied(terms, body) } else { body }).collect())
    }
}

/// The option whose place `selectors` spell in binary.
fn select(terms: &mut Terms, selectors: &[TermId], options: &[TermId]) -> TermId {
    let (early, late) = options.split_at(options.len() / 2);
    if early.is_empty() {
        return late[0];
    }
    let [late, early] = [late, early].map(|half| select(terms, &selectors[1..], half));
    terms.apply(Op::Ite, &[selectors[0], late, early])
}

/// A filled template as a person would write it: no zero summands, no unit factors and no needless branches.
fn tidied(terms: &mut Terms, body: TermId) -> TermId {
    let rebuild = |terms: &mut Terms, term, arguments: &[TermId]| {
        let (op, ring) = (terms.op(term), Ring::of(terms.sort(term)));
        match arguments {
            &[condition, then, otherwise] if op == Op::Ite => terms.ite(condition, then, otherwise),
            _ if [ring.add, ring.sub, ring.neg, ring.mul].contains(&op) => {
                let rebuilt = terms.with_arguments(term, arguments);
                sum::Sum::of(terms, rebuilt).to_term(terms)
            }
            _ => terms.with_arguments(term, arguments),
        }
    };
    let body = terms.transform(&[body], |_, _| true, rebuild);
    fold(terms, &body)[0]
}
