//! Ways to build a sum from simpler sums: by parting its summands, and by doubling for multiples and constants.

use num_integer::Integer;
use num_traits::{One, Signed, Zero};

use super::places::{Place, Places};
use crate::search::sum::{Ring, Sum, literal, number};
use crate::term::{Op, Rational, Sort, TermId, Terms};

/// A multiple up to this is also tried one summand at a time, for grammars that add only leaves.
const LONGEST_CHAIN: i64 = 64;

/// The listed numbers that a constant is tried in multiples of.
const MOST_UNITS: usize = 3;

/// The tidy form of `goal`, and if it is tidy already, terms that equal it and have simpler operands.
pub fn splits(terms: &mut Terms, places: &Places, place: &Place, goal: TermId) -> (TermId, Vec<TermId>) {
    let sum = Sum::of(terms, goal);
    let tidied = sum.to_term(terms);
    let mut builder = Builder { ring: Ring::of(sum.sort), terms, places, place, sum: &sum, found: Vec::new() };
    if tidied == goal {
        builder.split();
    }
    (tidied, builder.found)
}

struct Builder<'a> {
    terms: &'a mut Terms,
    places: &'a Places,
    place: &'a Place,
    ring: Ring,
    sum: &'a Sum,
    found: Vec<TermId>,
}

impl Builder<'_> {
    fn offer(&mut self, op: Op, operands: &[&Sum]) {
        if self.place.ways.iter().any(|way| self.terms.op(way.pattern) == op) {
            let operands: Vec<TermId> = operands.iter().map(|operand| operand.to_term(self.terms)).collect();
            let term = self.terms.apply(op, &operands);
            self.found.extend((!self.found.contains(&term)).then_some(term));
        }
    }

    /// `part`, and the rest added or subtracted.
    fn offer_part(&mut self, part: &Sum) {
        let rest = self.sum.minus(part);
        if part.monomials().next().is_some() && rest.monomials().next().is_some() {
            self.offer(self.ring.add, &[part, &rest]);
            self.offer(self.ring.sub, &[part, &rest.negated()]);
        }
    }

    fn constant(&self, value: Rational) -> Sum {
        Sum::constant(self.sum.sort, value)
    }

    fn split(&mut self) {
        let monomials: Vec<_> = self.sum.monomials().collect();
        let (added, subtracted) = self.sum.sides();
        if let [(Some(atom), amount)] = &monomials[..] {
            self.multiply(*atom, amount);
        }
        // The least bit-vector is its own negation.
        let is_negative = subtracted.monomials().next().is_some() && subtracted != *self.sum;
        if is_negative {
            if added.monomials().next().is_none() {
                self.offer(self.ring.neg, &[&subtracted]);
            }
            self.offer(self.ring.sub, &[&added, &subtracted]);
        }
        match &monomials[..] {
            [] => self.cancel(),
            [(None, amount)] => self.split_constant(amount),
            [(_, amount)] => self.double(amount),
            _ => self.part(&monomials),
        }
    }

    fn multiply(&mut self, atom: TermId, amount: &Rational) {
        let unit = Sum::collect(self.sum.sort, [(Some(atom), Rational::one())]);
        if !amount.is_one() {
            self.offer(self.ring.mul, &[&self.constant(amount.clone()), &unit]);
        }
        let divisor = number(amount.denom().clone());
        if !divisor.is_one() {
            self.offer(Op::RealDiv, &[&self.sum.scaled(&divisor), &self.constant(divisor)]);
        }
    }

    /// For a sum of one summand, which is `count` times some unit.
    fn double(&mut self, count: &Rational) {
        if !count.is_integer() || count.abs().is_one() {
            return;
        }
        let (is_even, unit) = (count.numer().is_even(), self.sum.scaled(&count.abs().recip()));
        if let (Sort::BitVec(_), Some(zeros @ 1..)) = (self.sum.sort, count.numer().trailing_zeros()) {
            let odd = self.sum.scaled(&number(num_bigint::BigInt::one() << zeros).recip());
            self.offer(Op::BvShl, &[&odd, &self.constant(number(zeros))]);
        }
        if is_even {
            self.offer_part(&self.sum.scaled(&number(2).recip()));
        }
        if !is_even || count.abs() <= number(LONGEST_CHAIN) {
            self.offer_part(&self.sum.minus(&unit));
        }
    }

    fn split_constant(&mut self, value: &Rational) {
        let (listed, size) = (&self.places.magnitudes, value.abs());
        let is_usable = |unit: &&Rational| unit.is_integer() || self.sum.sort == Sort::Real;
        if !value.is_integer() {
            let parts = [value.numer(), value.denom()].map(|part| self.constant(number(part.clone())));
            self.offer(Op::RealDiv, &[&parts[0], &parts[1]]);
        }
        for unit in listed.iter().filter(is_usable).filter(|&unit| listed.contains(&(value - unit).abs())).take(2) {
            self.offer_part(&self.constant(unit.clone()));
        }
        let smaller = listed.range(..&size).rev().filter(is_usable).take(MOST_UNITS).chain(listed.first());
        for unit in smaller.filter(is_usable).filter(|&unit| *unit < size) {
            let count = (value / unit).trunc();
            if &count * unit != *value {
                self.offer_part(&self.constant(count * unit));
                continue;
            }
            if *unit > Rational::one() {
                self.offer(self.ring.mul, &[&self.constant(count.clone()), &self.constant(unit.clone())]);
            }
            self.double(&count);
        }
        if listed.is_empty() {
            self.double(value);
        }
        // A number below all that are listed can only be a difference.
        for unit in listed.iter().filter(is_usable).take(MOST_UNITS).filter(|_| listed.range(..=&size).next().is_none())
        {
            self.offer_part(&self.constant(value + unit));
        }
    }

    /// Zero from any operands at all.
    fn cancel(&mut self) {
        let zero = literal(self.terms, self.sum.sort, &Rational::zero());
        for way in self.place.ways.iter().filter(|way| way.is_flat && way.holes.len() == 2) {
            let op = self.terms.op(way.pattern);
            let samples = way.holes.iter().filter_map(|&hole| self.places.all[hole].sample);
            for sample in samples.filter(|&sample| self.terms.sort(sample) == self.sum.sort).collect::<Vec<_>>() {
                let other = match op {
                    Op::Sub | Op::BvSub | Op::BvXor => sample,
                    Op::Mul | Op::BvMul => zero,
                    Op::Add | Op::BvAdd => self.terms.apply(self.ring.neg, &[sample]),
                    Op::BvAnd => self.terms.apply(Op::BvNot, &[sample]),
                    _ => continue,
                };
                self.found.push(self.terms.apply(op, &[sample, other]));
            }
        }
    }

    fn part(&mut self, monomials: &[(Option<TermId>, Rational)]) {
        let (sort, count) = (self.sum.sort, monomials.len());
        let adds = |op| op == self.ring.add || op == self.ring.sub;
        let ways = self.place.ways.iter().filter(|way| way.is_flat && adds(self.terms.op(way.pattern)));
        // Where the two operands differ, the variables that each can mention tell where the summands go.
        for way in ways.filter(|way| way.holes[0] != way.holes[1]).collect::<Vec<_>>() {
            let reach = &self.places.all[way.holes[1]].variables;
            let fits_right = |atom| self.terms.free_variables(&[atom]).iter().all(|variable| reach.contains(variable));
            let left = monomials.iter().filter(|(atom, _)| atom.is_some_and(|atom| !fits_right(atom)));
            let left = Sum::collect(sort, left.cloned());
            self.offer_part(&left);
            self.offer_part(&left.shifted(self.sum.constant.clone()));
        }
        for cut in [count.div_ceil(2), count - 1, 1] {
            self.offer_part(&Sum::collect(sort, monomials[..cut].iter().cloned()));
        }
        let factor = monomials.iter().fold(Zero::zero(), |factor, (_, amount)| amount.numer().gcd(&factor));
        if !factor.is_one() {
            let factor = number(factor);
            self.offer(self.ring.mul, &[&self.constant(factor.clone()), &self.sum.scaled(&factor.recip())]);
        }
    }
}
