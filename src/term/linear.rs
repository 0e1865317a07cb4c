//! Linear forms over integer terms. Coefficients are machine integers, and an overflow gives `None`.

use std::collections::BTreeMap;

use num_integer::Integer;

use super::{Op, Sort, TermId, TermMap, Terms};

/// `constant + Σ coefficient · atom`. An atom is any integer term that is not a sum or a multiple.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Linear {
    /// None is zero.
    pub coefficients: BTreeMap<TermId, i64>,
    pub constant: i64,
}

impl Linear {
    pub fn constant(constant: i64) -> Linear {
        Linear { coefficients: BTreeMap::new(), constant }
    }

    pub fn atom(atom: TermId) -> Linear {
        Linear { coefficients: BTreeMap::from([(atom, 1)]), constant: 0 }
    }

    /// The form of a lowered integer term.
    pub fn of(terms: &Terms, term: TermId) -> Option<Linear> {
        if terms.sort(term) != Sort::Int {
            return None;
        }
        let is_arithmetic = |term| matches!(terms.op(term), Op::Add | Op::Sub | Op::Neg | Op::Mul);
        let mut forms: TermMap<Linear> = TermMap::default();
        for part in terms.postorder_while(&[term], is_arithmetic) {
            let form = match terms.view(part) {
                (Op::Constant(_), _) => Linear::constant(terms.value(part)?.as_i64()?),
                (Op::Neg, [inner]) => forms[inner].scaled(-1)?,
                (Op::Add, [left, right]) => forms[left].plus(1, &forms[right])?,
                (Op::Sub, [left, right]) => forms[left].plus(-1, &forms[right])?,
                (Op::Mul, [factor, rest]) | (Op::Mul, [rest, factor]) if forms[factor].is_constant() => {
                    forms[rest].scaled(forms[factor].constant)?
                }
                _ => Linear::atom(part),
            };
            forms.insert(part, form);
        }
        forms.remove(&term)
    }

    pub fn is_constant(&self) -> bool {
        self.coefficients.is_empty()
    }

    pub fn coefficient(&self, atom: TermId) -> i64 {
        self.coefficients.get(&atom).copied().unwrap_or(0)
    }

    /// `self + factor · other`.
    pub fn plus(&self, factor: i64, other: &Linear) -> Option<Linear> {
        // The least integer is left out, so that every coefficient can be negated.
        let add = |own: i64, added: i64| own.checked_add(factor.checked_mul(added)?).filter(|&sum| sum != i64::MIN);
        let mut sum = Linear { coefficients: self.coefficients.clone(), constant: add(self.constant, other.constant)? };
        for (&atom, &coefficient) in &other.coefficients {
            match add(self.coefficient(atom), coefficient)? {
                0 => sum.coefficients.remove(&atom),
                total => sum.coefficients.insert(atom, total),
            };
        }
        Some(sum)
    }

    pub fn scaled(&self, factor: i64) -> Option<Linear> {
        Linear::default().plus(factor, self)
    }

    /// The parts with positive and with negative signs: `self` is the first less the second.
    pub fn sides(&self) -> (Linear, Linear) {
        let side = |sign: i64| Linear {
            coefficients: self.coefficients.iter().map(|(&atom, c)| (atom, c * sign)).filter(|&(_, c)| c > 0).collect(),
            constant: self.constant.saturating_mul(sign).max(0),
        };
        (side(1), side(-1))
    }

    /// A lowered term for the form, as a person would write it.
    pub fn to_term(&self, terms: &mut Terms) -> TermId {
        let (added, subtracted) = self.sides();
        match (added.to_sum(terms), subtracted.to_sum(terms)) {
            (Some(added), Some(subtracted)) => terms.apply(Op::Sub, &[added, subtracted]),
            (Some(added), None) => added,
            (None, Some(subtracted)) if !self.is_constant() => terms.apply(Op::Neg, &[subtracted]),
            (None, _) => terms.int(self.constant),
        }
    }

    fn to_sum(&self, terms: &mut Terms) -> Option<TermId> {
        let mut summands = Vec::new();
        for (&atom, &coefficient) in &self.coefficients {
            let factor = terms.int(coefficient);
            summands.push(if coefficient == 1 { atom } else { terms.apply(Op::Mul, &[factor, atom]) });
        }
        summands.extend((self.constant != 0).then(|| terms.int(self.constant)));
        summands.into_iter().reduce(|sum, summand| terms.apply(Op::Add, &[sum, summand]))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Relation {
    AtMostZero,
    Zero,
}

/// `form ≤ 0` or `form = 0`. Comparisons that [`Comparison::new`] makes are equal when they mean the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Comparison {
    pub form: Linear,
    pub relation: Relation,
}

impl Comparison {
    /// Divides out the common factor, and gives an equation a positive first coefficient.
    pub fn new(mut form: Linear, relation: Relation) -> Comparison {
        let mut divisor = form.coefficients.values().fold(0, |divisor, coefficient| coefficient.gcd(&divisor));
        if relation == Relation::Zero && form.coefficients.values().next().is_some_and(|&first| first < 0) {
            divisor = -divisor;
        }
        if relation == Relation::Zero && divisor != 0 && form.constant % divisor != 0 {
            form = Linear::constant(1);
        } else if divisor != 0 {
            form.coefficients.values_mut().for_each(|coefficient| *coefficient /= divisor);
            form.constant = Integer::div_ceil(&form.constant, &divisor);
        }
        Comparison { form, relation }
    }

    /// Reads a lowered comparison of integers, or the negation of an inequality.
    pub fn of(terms: &Terms, formula: TermId) -> Option<Comparison> {
        let (lesser, greater, gap, relation) = match terms.view(formula) {
            (Op::Not, &[inner]) => return Comparison::of(terms, inner)?.negated(),
            (Op::Eq, &[left, right]) => (left, right, 0, Relation::Zero),
            (Op::Le, &[lesser, greater]) | (Op::Ge, &[greater, lesser]) => (lesser, greater, 0, Relation::AtMostZero),
            (Op::Lt, &[lesser, greater]) | (Op::Gt, &[greater, lesser]) => (lesser, greater, 1, Relation::AtMostZero),
            _ => return None,
        };
        let difference = Linear::of(terms, lesser)?.plus(-1, &Linear::of(terms, greater)?)?;
        Some(Comparison::new(difference.plus(1, &Linear::constant(gap))?, relation))
    }

    /// The opposite inequality. An equation has none.
    pub fn negated(&self) -> Option<Comparison> {
        let form = Linear::constant(1).plus(-1, &self.form)?;
        (self.relation == Relation::AtMostZero).then_some(Comparison { form, relation: self.relation })
    }

    /// The truth of a comparison that has no atoms.
    pub fn truth(&self) -> Option<bool> {
        let constant = self.form.constant;
        self.form.is_constant().then_some(constant == 0 || (constant < 0 && self.relation == Relation::AtMostZero))
    }

    /// `(<= left right)` or `(= left right)`, with no negative number on either side.
    pub fn to_term(&self, terms: &mut Terms) -> TermId {
        if let Some(truth) = self.truth() {
            return terms.bool(truth);
        }
        let (left, right) = self.form.sides();
        let sides = [left.to_term(terms), right.to_term(terms)];
        terms.apply(if self.relation == Relation::Zero { Op::Eq } else { Op::Le }, &sides)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comparisons_that_mean_the_same_are_equal() {
        let mut terms = Terms::new();
        let (x, three, one) = (terms.variable("x", Sort::Int), terms.int(3), terms.int(1));
        let doubled = terms.apply(Op::Add, &[x, x]);
        let read = |terms: &mut Terms, op, sides: [TermId; 2]| {
            let formula = terms.apply(op, &sides);
            Comparison::of(terms, formula).unwrap()
        };
        assert_eq!(read(&mut terms, Op::Lt, [doubled, three]), read(&mut terms, Op::Ge, [one, x]));
        assert_eq!(read(&mut terms, Op::Gt, [x, one]).negated(), Some(read(&mut terms, Op::Le, [x, one])));
        assert_eq!(read(&mut terms, Op::Eq, [three, x]), read(&mut terms, Op::Eq, [x, three]));
        assert_eq!(read(&mut terms, Op::Eq, [doubled, three]).truth(), Some(false));
    }
}
