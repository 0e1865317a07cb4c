//! Sums of multiples over integers, reals and bit-vectors alike, and the solving of equations between them.
//!
//! [`crate::term::Linear`] is the quick form for integers alone. This one is exact, and never fails.

use std::collections::BTreeMap;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

use crate::term::{Op, Rational, Sort, TermId, TermSet, Terms, Value};
use crate::verify::literal_value;

/// A longer literal, or a multiple with a longer coefficient, stays an atom, since fractions are slow on huge numbers.
const MOST_BITS: u64 = 4096;

fn is_modest(value: &Rational) -> bool {
    value.numer().bits().max(value.denom().bits()) < MOST_BITS
}

pub fn number(integer: impl Into<BigInt>) -> Rational {
    Rational::from_integer(integer.into())
}

/// A number or a bit-vector as a number. Bit-vectors count as signed.
pub fn number_of(value: &Value) -> Option<Rational> {
    value.as_rational().or_else(|| value.as_bits().map(|(width, bits)| wrapped(Sort::BitVec(width), number(bits))))
}

fn wrapped(sort: Sort, value: Rational) -> Rational {
    match sort {
        Sort::BitVec(width) if value.numer().bits() >= u64::from(width) => {
            let half = BigInt::one() << (width - 1);
            number((value.to_integer() + &half).mod_floor(&(&half * 2)) - half)
        }
        _ => value,
    }
}

pub fn literal(terms: &mut Terms, sort: Sort, value: &Rational) -> TermId {
    let whole = if sort == Sort::Real { None } else { Value::number(sort, value.to_integer()) };
    terms.constant(whole.unwrap_or_else(|| Value::real(value.clone())), sort)
}

/// The arithmetic operators of one sort.
#[derive(Clone, Copy, Debug)]
pub struct Ring {
    pub add: Op,
    pub sub: Op,
    pub neg: Op,
    pub mul: Op,
}

impl Ring {
    pub fn of(sort: Sort) -> Ring {
        match sort {
            Sort::BitVec(_) => Ring { add: Op::BvAdd, sub: Op::BvSub, neg: Op::BvNeg, mul: Op::BvMul },
            _ => Ring { add: Op::Add, sub: Op::Sub, neg: Op::Neg, mul: Op::Mul },
        }
    }

    pub fn exists(sort: Sort) -> bool {
        matches!(sort, Sort::Int | Sort::Real | Sort::BitVec(_))
    }
}

/// `constant + Σ coefficient · atom`. An atom is any term that is not a sum or a multiple.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sum {
    pub sort: Sort,
    /// None is zero.
    pub coefficients: BTreeMap<TermId, Rational>,
    pub constant: Rational,
}

impl Sum {
    pub fn constant(sort: Sort, constant: Rational) -> Sum {
        Sum { sort, coefficients: BTreeMap::new(), constant: wrapped(sort, constant) }
    }

    /// The form of a lowered term whose sort has a [`Ring`].
    pub fn of(terms: &Terms, term: TermId) -> Sum {
        let mut sum = Sum::constant(terms.sort(term), Rational::zero());
        // Terms are newer than their arguments, so the newest has been given all of its weight.
        let mut weights = BTreeMap::from([(term, Rational::one())]);
        while let Some((part, weight)) = weights.pop_last() {
            let mut pass = |to: TermId, weight: Rational| *weights.entry(to).or_insert_with(Rational::zero) += weight;
            match terms.view(part) {
                (Op::Add | Op::BvAdd, parts) => parts.iter().for_each(|&summand| pass(summand, weight.clone())),
                (Op::Sub | Op::BvSub, &[left, right]) => {
                    pass(right, -&weight);
                    pass(left, weight);
                }
                (Op::Neg | Op::BvNeg, &[inner]) => pass(inner, -weight),
                (Op::BvNot, &[inner]) => {
                    sum.add(None, -&weight);
                    pass(inner, -weight);
                }
                _ => match (terms.value(part).and_then(number_of), as_multiple(terms, part)) {
                    (Some(value), _) if is_modest(&value) => sum.add(None, weight * value),
                    (_, Some((factor, rest))) if is_modest(&weight) && is_modest(&factor) => {
                        pass(rest, weight * factor)
                    }
                    _ => sum.add(Some(part), weight),
                },
            }
        }
        sum
    }

    pub fn difference(terms: &Terms, left: TermId, right: TermId) -> Sum {
        Sum::of(terms, left).minus(&Sum::of(terms, right))
    }

    /// Adds a multiple of `atom`, or with `None` a constant.
    pub fn add(&mut self, atom: Option<TermId>, amount: Rational) {
        let Some(atom) = atom else { return self.constant = wrapped(self.sort, &self.constant + amount) };
        let total = wrapped(self.sort, self.coefficients.remove(&atom).map_or(amount.clone(), |own| own + amount));
        if !total.is_zero() {
            self.coefficients.insert(atom, total);
        }
    }

    /// The multiples, and last the constant unless it is zero.
    pub fn monomials(&self) -> impl Iterator<Item = (Option<TermId>, Rational)> {
        let constant = (!self.constant.is_zero()).then(|| (None, self.constant.clone()));
        self.coefficients.iter().map(|(&atom, coefficient)| (Some(atom), coefficient.clone())).chain(constant)
    }

    pub fn collect(sort: Sort, monomials: impl IntoIterator<Item = (Option<TermId>, Rational)>) -> Sum {
        let mut sum = Sum::constant(sort, Rational::zero());
        monomials.into_iter().for_each(|(atom, amount)| sum.add(atom, amount));
        sum
    }

    pub fn is_constant(&self) -> bool {
        self.coefficients.is_empty()
    }

    pub fn scaled(&self, factor: &Rational) -> Sum {
        Sum::collect(self.sort, self.monomials().map(|(atom, amount)| (atom, amount * factor)))
    }

    pub fn negated(&self) -> Sum {
        Sum::collect(self.sort, self.monomials().map(|(atom, amount)| (atom, -amount)))
    }

    pub fn minus(&self, other: &Sum) -> Sum {
        let mut difference = self.clone();
        other.monomials().for_each(|(atom, amount)| difference.add(atom, -amount));
        difference
    }

    pub fn shifted(&self, amount: Rational) -> Sum {
        let mut shifted = self.clone();
        shifted.add(None, amount);
        shifted
    }

    /// The parts with positive and with negative signs: `self` is the first less the second.
    pub fn sides(&self) -> (Sum, Sum) {
        let (added, subtracted): (Vec<_>, Vec<_>) = self.monomials().partition(|(_, amount)| amount.is_positive());
        (Sum::collect(self.sort, added), Sum::collect(self.sort, subtracted).negated())
    }

    /// A lowered term for the form, as a person would write it.
    pub fn to_term(&self, terms: &mut Terms) -> TermId {
        let (ring, (added, subtracted)) = (Ring::of(self.sort), self.sides());
        match (added.to_chain(terms), subtracted.to_chain(terms)) {
            (Some(added), Some(subtracted)) => terms.apply(ring.sub, &[added, subtracted]),
            (Some(added), None) => added,
            (None, Some(subtracted)) if !self.is_constant() => terms.apply(ring.neg, &[subtracted]),
            (None, _) => literal(terms, self.sort, &self.constant),
        }
    }

    fn to_chain(&self, terms: &mut Terms) -> Option<TermId> {
        let (ring, mut chain) = (Ring::of(self.sort), None);
        for (atom, amount) in self.monomials() {
            let factor = literal(terms, self.sort, &amount);
            let multiple = |atom| if amount.is_one() { atom } else { terms.apply(ring.mul, &[factor, atom]) };
            let summand = atom.map_or(factor, multiple);
            chain = Some(chain.map_or(summand, |chain| terms.apply(ring.add, &[chain, summand])));
        }
        chain
    }

    /// `coefficient` and `rest` such that `self = coefficient · atom − rest`.
    pub fn around(&self, atom: TermId) -> Option<(Rational, Sum)> {
        let mut rest = self.negated();
        rest.coefficients.remove(&atom);
        Some((self.coefficients.get(&atom)?.clone(), rest))
    }

    /// The one sum that gives `self` when it is multiplied by `divisor`, if there is exactly one.
    pub fn divided(&self, divisor: &Rational) -> Option<Sum> {
        match self.sort {
            Sort::BitVec(width) => Some(self.scaled(&number(divisor.to_integer().modinv(&(BigInt::one() << width))?))),
            Sort::Real => Some(self.scaled(&divisor.recip())),
            _ => self.divided_evenly(divisor),
        }
    }

    /// Divides each coefficient, if none leaves a remainder.
    pub fn divided_evenly(&self, divisor: &Rational) -> Option<Sum> {
        self.monomials().all(|(_, amount)| (amount / divisor).is_integer()).then(|| self.scaled(&divisor.recip()))
    }
}

/// Reads a product with a literal, a quotient by one, or a shift by one.
fn as_multiple(terms: &Terms, term: TermId) -> Option<(Rational, TermId)> {
    let factor = |term| literal_value(terms, term).as_ref().and_then(number_of);
    match terms.view(term) {
        (Op::Mul | Op::BvMul, &[left, right]) => {
            factor(left).map(|factor| (factor, right)).or_else(|| Some((factor(right)?, left)))
        }
        (Op::RealDiv, &[rest, divisor]) => Some((factor(divisor).filter(|by| !by.is_zero())?.recip(), rest)),
        (Op::BvShl, &[rest, distance]) => match *terms.value(distance)? {
            Value::Bits(width, bits) if bits < u64::from(width) => Some((number(BigInt::one() << bits), rest)),
            _ => None,
        },
        _ => None,
    }
}

/// The terms under `root` that hold `part`, itself included.
pub fn holders(terms: &Terms, root: TermId, part: TermId) -> TermSet {
    let mut found = TermSet::default();
    for term in terms.postorder_while(&[root], |term| term > part) {
        if term == part || terms.arguments(term).iter().any(|argument| found.contains(argument)) {
            found.insert(term);
        }
    }
    found
}

pub fn occurs(terms: &Terms, part: TermId, root: TermId) -> bool {
    root == part || (root > part && terms.postorder_while(&[root], |term| term > part).contains(&part))
}

/// A term free of `unknown` such that `left = right` holds exactly when `unknown` equals it.
pub fn isolate(terms: &mut Terms, left: TermId, right: TermId, unknown: TermId) -> Option<TermId> {
    let (side, other) = if occurs(terms, unknown, right) { (right, left) } else { (left, right) };
    let is_one_sided = !occurs(terms, unknown, other);
    match terms.view(side) {
        _ if side == unknown && is_one_sided => Some(other),
        (op @ (Op::Not | Op::BvNot), &[inner]) if is_one_sided => {
            let opposite = terms.apply(op, &[other]);
            isolate(terms, inner, opposite, unknown)
        }
        (op @ (Op::Xor | Op::BvXor), &[first, second]) if is_one_sided => {
            let (inner, rest) = if occurs(terms, unknown, first) { (first, second) } else { (second, first) };
            let moved = (!occurs(terms, unknown, rest)).then(|| terms.apply(op, &[other, rest]))?;
            isolate(terms, inner, moved, unknown)
        }
        _ if Ring::exists(terms.sort(side)) => {
            let difference = Sum::difference(terms, side, other);
            let mut holding = difference.coefficients.keys().filter(|&&atom| occurs(terms, unknown, atom));
            let (Some(&atom), None) = (holding.next(), holding.next()) else { return None };
            let (coefficient, rest) = difference.around(atom)?;
            let value = rest.divided(&coefficient)?.to_term(terms);
            let goes_on = atom == unknown || (terms.op(atom) == Op::BvXor && atom != side);
            goes_on.then(|| isolate(terms, atom, value, unknown))?
        }
        _ => None,
    }
}

/// `lesser < greater` or `lesser ≤ greater`, in one of the three orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    pub lesser: TermId,
    pub greater: TermId,
    pub strict: bool,
    /// The order's `≤`, `<`, `≥` and `>`.
    pub family: [Op; 4],
}

impl Order {
    /// Reads a lowered inequality, or the negation of one.
    pub fn of(terms: &Terms, formula: TermId) -> Option<Order> {
        match terms.view(formula) {
            (Op::Not, &[inner]) => Some(Order::of(terms, inner)?.negated()),
            (op, &[left, right]) => {
                [Op::NUMBER_ORDER, Op::UNSIGNED_ORDER, Op::SIGNED_ORDER].into_iter().find_map(|family| {
                    let at = family.iter().position(|&own| own == op)?;
                    let (lesser, greater) = if at < 2 { (left, right) } else { (right, left) };
                    Some(Order { lesser, greater, strict: at % 2 == 1, family })
                })
            }
            _ => None,
        }
    }

    pub fn negated(self) -> Order {
        Order { lesser: self.greater, greater: self.lesser, strict: !self.strict, ..self }
    }

    pub fn to_term(self, terms: &mut Terms) -> TermId {
        terms.apply(self.family[usize::from(self.strict)], &[self.lesser, self.greater])
    }

    /// The same with the greater side first.
    pub fn to_mirrored(self, terms: &mut Terms) -> TermId {
        terms.apply(self.family[2 + usize::from(self.strict)], &[self.greater, self.lesser])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_is_isolated_only_when_it_has_one_value() {
        for (sort, factor, expected) in [
            (Sort::BitVec(8), 3, Some(171)),
            (Sort::BitVec(8), 2, None),
            (Sort::Int, 3, None),
            (Sort::Int, -1, Some(-1)),
        ] {
            let mut terms = Terms::new();
            let (x, y) = (terms.variable("x", sort), terms.variable("y", sort));
            let factor = literal(&mut terms, sort, &number(factor));
            let product = terms.apply(Ring::of(sort).mul, &[factor, x]);
            let solved = isolate(&mut terms, product, y, x).map(|term| Sum::of(&terms, term));
            assert_eq!(solved, expected.map(|by| Sum::collect(sort, [(Some(y), number(by))])));
        }
    }
}
