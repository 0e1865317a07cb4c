//! Builds an application from the stack of arguments: signed literals, numerals as reals, and sort errors.

use num_traits::{Signed, Zero};

use super::{Reader, Source, too_many_terms, within_depth};
use crate::syntax::lexer::{Read, Token, checked_width, malformed, unsupported};
use crate::term::{Op, Rational, Sort, TermId, Value};

/// A quotient of longer numerals stays a division, since reducing it takes quadratic time.
const LONGEST_FRACTION_BITS: u64 = 4096;

impl Reader<'_> {
    /// Applies `op` to the arguments from `base` on, and takes them off the stack.
    #[inline]
    pub(super) fn apply(&mut self, op: Op, head: Token, base: usize) -> Read<TermId> {
        let term = match self.terms.try_apply(op, &self.arguments[base..]) {
            Ok(term) => term,
            Err(_) => self.apply_coerced(op, head, base)?,
        };
        self.arguments.truncate(base);
        within_depth(self.terms, term, head.offset)
    }

    /// Applies `op` to `arguments`, for a term that the text implies but does not write.
    pub(super) fn apply_to(&mut self, op: Op, head: Token, arguments: &[TermId]) -> Read<TermId> {
        let base = self.arguments.len();
        self.arguments.extend_from_slice(arguments);
        self.apply_declared(op, head, base)
    }

    /// [`Reader::apply`] for an operator that may be a definition or a member of a parametric datatype.
    pub(super) fn apply_declared(&mut self, op: Op, head: Token, base: usize) -> Read<TermId> {
        if let Op::Defined(id) = op
            && !self.terms[id].recursive
            && self.terms[id].parameters != self.arguments[base..]
        {
            self.charge_copy(self.terms[id].lowered, head.offset)?;
        }
        let op = self.member_of_instance(op, head, base)?;
        self.apply(op, head, base)
    }

    #[inline]
    pub(super) fn apply_builtin(&mut self, op: Op, head: Token, base: usize) -> Read<TermId> {
        let special = match (op, &self.arguments[base..]) {
            (Op::Sub, &[operand]) => self.negative_literal(operand),
            (Op::RealDiv, &[top, bottom]) => self.fraction(top, bottom),
            (Op::And | Op::Or, []) => Some(self.terms.bool(op == Op::And)),
            (Op::SeqUnit, &[element]) => self.checked_sort(self.terms.sort(element), head.offset).map(|_| None)?,
            (Op::Distinct, all) => self.charge(all.len().saturating_pow(2), head.offset).map(|()| None)?,
            (Op::StrIndexOf, [_, _]) => {
                self.arguments.push(self.terms.int(0));
                None
            }
            _ => None,
        };
        if let Some(literal) = special {
            self.arguments.truncate(base);
            return Ok(literal);
        }
        self.apply(if op == Op::Sub && self.arguments.len() == base + 1 { Op::Neg } else { op }, head, base)
    }

    fn negative_literal(&mut self, magnitude: TermId) -> Option<TermId> {
        let value = match self.terms.value(magnitude)? {
            Value::Int(number) if number.is_positive() => Value::Int(-number),
            Value::Real(number) if number.is_positive() => Value::real(-&**number),
            _ => return None,
        };
        Some(self.terms.constant(value, self.terms.sort(magnitude)))
    }

    fn fraction(&mut self, top: TermId, bottom: TermId) -> Option<TermId> {
        let short = |term| self.terms.value(term)?.as_int().filter(|it| it.bits() <= LONGEST_FRACTION_BITS).cloned();
        let number = Rational::new(short(top)?, short(bottom).filter(|bottom| !bottom.is_zero())?);
        Some(self.terms.constant(Value::real(number), Sort::Real))
    }

    /// cvc5 writes a grammar's `div` as `div_total`. Outside a grammar it relies on the value at zero.
    pub(super) fn apply_total(&mut self, op: Op, head: Token, base: usize) -> Read<TermId> {
        let Source::Answer { has_grammar } = self.source else { return unsupported(head.offset, head) };
        let division = self.apply_builtin(op, head, base)?;
        let &[dividend, divisor] = self.terms.arguments(division) else { return Ok(division) };
        let zero = self.terms.int(0);
        let zero = self.coerced(zero, self.terms.sort(divisor));
        if has_grammar || (self.terms.value(divisor).is_some() && divisor != zero) {
            return Ok(division);
        }
        let is_zero = self.terms.equal(divisor, zero);
        Ok(self.terms.ite(is_zero, if op == Op::Mod { dividend } else { zero }, division))
    }

    /// The body of an answer's own definition, at the arguments from `base` on.
    pub(super) fn inline(&mut self, helper: usize, head: Token, base: usize) -> Read<TermId> {
        let (parameters, body) = self.scope.helpers[helper].clone();
        let wanted = self.sorts_of(&parameters);
        self.coerce_arguments(&wanted, base);
        let arguments = self.arguments.split_off(base);
        if self.sorts_of(&arguments) != wanted {
            return self.ill_sorted(head, &self.show(wanted), &arguments);
        }
        self.charge_copy(body, head.offset)?;
        let term = self.terms.substitute(body, &parameters, &arguments);
        if self.terms.count() > self.most_terms {
            return too_many_terms(head.offset, self.most_terms);
        }
        within_depth(self.terms, term, head.offset)
    }

    pub(super) fn sorts_of(&self, terms: &[TermId]) -> Vec<Sort> {
        terms.iter().map(|&term| self.terms.sort(term)).collect()
    }

    #[cold]
    fn apply_coerced(&mut self, op: Op, head: Token, base: usize) -> Read<TermId> {
        let given = self.sorts_of(&self.arguments[base..]);
        let declared = self.declared_parameters(op);
        self.coerce_arguments(&declared.clone().unwrap_or_else(|| self.builtin_parameters(op, &given)), base);
        self.terms.try_apply(op, &self.arguments[base..]).or_else(|wanted| {
            if let Some(width) = result_width(op, &given) {
                checked_width(width, head.offset)?;
            }
            self.ill_sorted(head, &declared.map_or(wanted.into(), |sorts| self.show(sorts)), &self.arguments[base..])
        })
    }

    fn ill_sorted<T>(&self, head: Token, wanted: &str, arguments: &[TermId]) -> Read<T> {
        let given = self.show(self.sorts_of(arguments));
        malformed(head.offset, format!("wrong arguments for {head}: expected {wanted}, but found {given}"))
    }

    pub(super) fn declared_parameters(&self, op: Op) -> Option<Vec<Sort>> {
        Some(match op {
            Op::Call(id) => self.sorts_of(&self.terms[id].parameters),
            Op::Defined(id) => self.sorts_of(&self.terms[id].parameters),
            Op::Uninterpreted(id) => self.terms[id].parameters.clone(),
            Op::Construct(id) => self.terms[id].fields.iter().map(|field| field.1).collect(),
            _ => return None,
        })
    }

    /// The sorts that a built-in operator wants, as far as they can be `Real`.
    fn builtin_parameters(&self, op: Op, given: &[Sort]) -> Vec<Sort> {
        match (op, given.first()) {
            (Op::ConstArray(Sort::Array(_, element)), _) => vec![self.terms[element]],
            (Op::Select | Op::Store, Some(&array @ Sort::Array(index, element))) => {
                vec![array, self.terms[index], self.terms[element]]
            }
            (Op::RealDiv | Op::ToInt | Op::IsInt, _) => vec![Sort::Real; given.len()],
            _ if given.contains(&Sort::Real) => vec![Sort::Real; given.len()],
            _ => Vec::new(),
        }
    }

    fn coerce_arguments(&mut self, wanted: &[Sort], base: usize) {
        for (at, &sort) in (base..self.arguments.len()).zip(wanted) {
            self.arguments[at] = self.coerced(self.arguments[at], sort);
        }
    }

    /// `term` as a real, if that is `wanted` and it is built from numerals. Otherwise `term`.
    pub(super) fn coerced(&mut self, term: TermId, wanted: Sort) -> TermId {
        if (self.terms.sort(term), wanted) == (Sort::Int, Sort::Real) {
            self.as_real(term).unwrap_or(term)
        } else {
            term
        }
    }

    fn as_real(&mut self, term: TermId) -> Option<TermId> {
        if let Some(&known) = self.scope.reals.get(&term) {
            return Some(known);
        }
        let real = match self.terms.op(term) {
            Op::Constant(_) => self.terms.constant(Value::real(self.terms.value(term)?.as_rational()?), Sort::Real),
            op @ (Op::Neg | Op::Add | Op::Sub | Op::Mul | Op::Abs | Op::Ite) => {
                let mut arguments = self.terms.arguments(term).to_vec();
                for argument in &mut arguments[usize::from(op == Op::Ite)..] {
                    *argument = self.as_real(*argument)?;
                }
                self.terms.apply(op, &arguments)
            }
            _ => return None,
        };
        self.scope.reals.insert(term, real);
        Some(real)
    }
}

/// The width of the result, for the operators that can widen a bit-vector.
fn result_width(op: Op, given: &[Sort]) -> Option<u64> {
    let total: u64 = given.iter().map(|sort| sort.bits().map(u64::from)).sum::<Option<_>>().unwrap_or(0);
    let width = match op {
        Op::BvConcat => total,
        Op::ZeroExtend(more) | Op::SignExtend(more) => total + u64::from(more),
        Op::Repeat(times) => total.saturating_mul(times.into()),
        Op::IntToBv(width) => width.into(),
        _ => 0,
    };
    (width > 0).then_some(width)
}
