//! Linear and piecewise-linear templates for numbers and bit-vectors, and junctions of atoms for predicates.
//!
//! Where the conditions are fixed, the outputs are linear in the unknowns, and fitting them takes no case split.

use super::conditions::{Conditions, Tier};
use super::sketch::Sketch;
use crate::search::sum::{self, Ring};
use crate::term::{Comparison, Op, Sort, TermId, Terms};

/// A piece that looks further ahead than this many nodes is left out.
const LARGEST_CONDITION: u32 = 400;

/// The form of a function that is not a predicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Affine,
    /// Adds a step and a change of slope across each condition.
    Hinges(Tier),
    /// Adds an affine function under each condition.
    Gated(Tier),
    /// A piece for each of the last few steps of a loop, and one for all before.
    Countdown(usize),
    /// A chain of this many conditions, which the solver picks, with affine pieces.
    Chain(usize, Tier),
    /// The same with linear conditions, which the solver makes up.
    FreeChain(usize),
    Maximum(usize),
    Minimum(usize),
    /// Adds the positive parts of this many affine functions.
    Ramps(usize),
}

/// The form of a predicate: `and` or `or` of some atoms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Junction {
    Picked(Op, usize),
    Linear(Op, usize),
}

/// What the unknowns of a template may be.
#[derive(Clone, Copy, Debug)]
pub struct Ranges {
    /// The largest magnitudes, if they are bounded.
    pub coefficient: Option<i64>,
    pub constant: Option<i64>,
    /// Whether the grammar can only add parameters, so that no coefficient is negative and some are not zero.
    pub only_adds: bool,
}

pub struct Builder<'a> {
    pub terms: &'a mut Terms,
    pub sketch: &'a mut Sketch,
    pub parameters: &'a [TermId],
    pub conditions: &'a Conditions,
    pub ranges: Ranges,
    /// Whether an argument may hold unknowns, so that a product with a coefficient would not be linear.
    pub is_nested: bool,
}

impl Builder<'_> {
    /// The body, unless the form makes no sense for this function.
    pub fn value(&mut self, form: Form, sort: Sort) -> Option<TermId> {
        let first = self.affine(sort);
        if self.ranges.only_adds {
            self.exclude_zero(first);
        }
        match form {
            Form::Affine => Some(first),
            Form::Hinges(tier) | Form::Gated(tier) if sort.is_number() => {
                let conditions = self.conditions.up_to(tier);
                let is_gated = matches!(form, Form::Gated(_));
                let sum = conditions.iter().fold(first, |sum, &condition| {
                    let extra = if is_gated { self.affine(sort) } else { self.hinge(condition, sort) };
                    self.add_if(sum, condition, extra)
                });
                (!conditions.is_empty()).then_some(sum)
            }
            Form::Countdown(steps) if self.conditions.has_loop() => {
                let lasts = self.conditions.lasts(self.terms, steps);
                lasts.into_iter().rev().try_fold(first, |longer, lasts| {
                    let last = self.constant(sort);
                    (self.terms.size(lasts) <= LARGEST_CONDITION).then(|| self.terms.ite(lasts, longer, last))
                })
            }
            Form::Chain(length, tier) => self.chain(first, length, |own| own.picked(tier)),
            Form::FreeChain(length) => self.chain(first, length, Self::linear_atom),
            Form::Maximum(pieces) | Form::Minimum(pieces) if sort.is_number() => {
                let wins = if form == Form::Maximum(pieces) { Op::Ge } else { Op::Le };
                Some((1..pieces).fold(first, |best, _| {
                    let piece = self.affine(sort);
                    let is_better = self.terms.apply(wins, &[piece, best]);
                    self.terms.ite(is_better, piece, best)
                }))
            }
            Form::Ramps(count) if sort.is_number() => Some((0..count).fold(first, |sum, _| {
                let (piece, zero) = (self.affine(sort), self.zero(sort));
                let is_positive = self.terms.apply(Op::Gt, &[piece, zero]);
                self.add_if(sum, is_positive, piece)
            })),
            _ => None,
        }
    }

    pub fn predicate(&mut self, junction: Junction) -> Option<TermId> {
        let (Junction::Picked(op, count) | Junction::Linear(op, count)) = junction;
        let atom =
            |_| if junction == Junction::Picked(op, count) { self.picked(Tier::Generic) } else { self.linear_atom() };
        let atoms: Vec<TermId> = (0..count).map(atom).collect::<Option<_>>()?;
        atoms.into_iter().reduce(|all, atom| self.terms.junction(op, &[all, atom]))
    }

    fn chain(&mut self, last: TermId, length: usize, atom: impl Fn(&mut Self) -> Option<TermId>) -> Option<TermId> {
        (0..length).try_fold(last, |rest, _| {
            let (condition, piece) = (atom(self)?, self.affine(self.terms.sort(last)));
            Some(self.terms.ite(condition, piece, rest))
        })
    }

    /// One of the conditions or `true`, perhaps negated.
    fn picked(&mut self, tier: Tier) -> Option<TermId> {
        let conditions = [&[self.terms.bool(true)], self.conditions.up_to(tier)].concat();
        let picked = self.sketch.choice(self.terms, &conditions);
        let either = [picked, self.terms.not(picked)];
        (tier == Tier::Generic || conditions.len() > 1).then(|| self.sketch.choice(self.terms, &either))
    }

    /// A comparison of an affine function with zero, or for bit-vectors with a constant.
    fn linear_atom(&mut self) -> Option<TermId> {
        let sort = self.parameters.iter().map(|&own| self.terms.sort(own)).find(|&sort| Ring::exists(sort))?;
        let (ops, bound): (&[Op], _) = match sort {
            Sort::Int => (&[Op::Le, Op::Eq], self.zero(sort)),
            Sort::Real => (&[Op::Le, Op::Lt, Op::Eq], self.zero(sort)),
            _ => (&[Op::Eq, Op::BvUle], self.constant(sort)),
        };
        let sides = [self.affine(sort), bound];
        let atoms: Vec<TermId> = ops.iter().map(|&op| self.terms.apply(op, &sides)).collect();
        Some(self.sketch.choice(self.terms, &atoms))
    }

    fn hinge(&mut self, condition: TermId, sort: Sort) -> TermId {
        let step = self.constant(sort);
        let Some(comparison) = Comparison::of(self.terms, condition).filter(|_| sort == Sort::Int) else { return step };
        let distance = comparison.form.to_term(self.terms);
        let slope = self.multiple(distance);
        self.terms.apply(Op::Add, &[step, slope])
    }

    fn add_if(&mut self, sum: TermId, condition: TermId, extra: TermId) -> TermId {
        let zero = self.zero(self.terms.sort(sum));
        let gated = self.terms.ite(condition, extra, zero);
        self.terms.apply(Op::Add, &[sum, gated])
    }

    /// For a sort with no arithmetic, a constant or a parameter.
    fn affine(&mut self, sort: Sort) -> TermId {
        let mut parts = vec![self.constant(sort)];
        parts.extend(self.parameters.iter().filter(|&&parameter| self.terms.sort(parameter) == sort));
        if !Ring::exists(sort) {
            return self.sketch.choice(self.terms, &parts);
        }
        parts[1..].iter().fold(parts[0], |sum, &parameter| {
            let multiple = self.multiple(parameter);
            self.terms.apply(Ring::of(sort).add, &[sum, multiple])
        })
    }

    fn multiple(&mut self, term: TermId) -> TermId {
        let (sort, most) = (self.terms.sort(term), self.ranges.coefficient);
        if most.is_some_and(|most| self.is_nested || (most == 1 && !sort.is_number())) {
            let options = [self.zero(sort), term, self.terms.apply(Ring::of(sort).neg, &[term])];
            return self.sketch.choice(self.terms, &options[..if self.ranges.only_adds { 2 } else { 3 }]);
        }
        let coefficient = self.number(sort, most);
        self.terms.apply(Ring::of(sort).mul, &[coefficient, term])
    }

    fn constant(&mut self, sort: Sort) -> TermId {
        let is_bounded = |&most: &i64| sort.is_number() || (most == 0 && Ring::exists(sort));
        self.number(sort, self.ranges.constant.filter(is_bounded))
    }

    fn number(&mut self, sort: Sort, most: Option<i64>) -> TermId {
        match most {
            Some(most) => self.sketch.between(self.terms, sort, if self.ranges.only_adds { 0 } else { -most }, most),
            None => self.sketch.unknown(self.terms, sort),
        }
    }

    /// Requires `sum` to be positive where each parameter is 1, as any sum of parameters is.
    fn exclude_zero(&mut self, sum: TermId) {
        let sort = self.terms.sort(sum);
        let parameters: Vec<TermId> =
            self.parameters.iter().copied().filter(|&own| self.terms.sort(own) == sort).collect();
        let one = sum::literal(self.terms, sort, &sum::number(1));
        let total = self.terms.substitute(sum, &parameters, &vec![one; parameters.len()]);
        self.sketch.bounds.push(self.terms.apply(Op::Ge, &[total, one]));
    }

    fn zero(&mut self, sort: Sort) -> TermId {
        sum::literal(self.terms, sort, &sum::number(0))
    }
}
