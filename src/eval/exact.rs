//! One lowered operator on exact values: the path that every sort and size can take.

use std::collections::BTreeMap;
use std::sync::Arc;

use num_bigint::{BigInt, BigUint};
use num_traits::{Signed, ToPrimitive, Zero};

use super::bits::{self, Lift};
use super::number;
use super::regex::Matcher;
use super::text::{self, Outcome};
use crate::term::{ArrayValue, Op, Sort, Terms, Value};

/// A product of more bits is unknown, since repeated squaring would stall the search.
const MOST_PRODUCT_BITS: u64 = 1 << 16;

/// The value of `op`, whose result has `sort`. It is `None` where the standard fixes none, or it is too large.
pub fn apply(terms: &Terms, op: Op, sort: Sort, arguments: &[Value]) -> Option<Value> {
    use Value::{Array, Bool, Data};
    let is_true = |value: &Value| *value == Bool(true);
    Some(match (op, arguments) {
        (Op::Not, [a]) => Bool(!is_true(a)),
        (Op::And, _) => Bool(arguments.iter().all(is_true)),
        (Op::Or, _) => Bool(arguments.iter().any(is_true)),
        (Op::Eq, [a, b]) if a != b && !(is_canonical(a) && is_canonical(b)) => return None,
        (Op::Eq | Op::Xor, [a, b]) => Bool((a == b) == (op == Op::Eq)),
        (Op::Ite, [condition, then, otherwise]) => if is_true(condition) { then } else { otherwise }.clone(),
        (Op::Construct(constructor), _) => Data(constructor, arguments.into()),
        (Op::Is(wanted), [Data(constructor, _)]) => Bool(wanted == *constructor),
        (Op::Field(wanted, at), [Data(constructor, fields)]) if wanted == *constructor => fields[at as usize].clone(),
        (Op::ConstArray(_), [default]) => {
            Array(Arc::new(ArrayValue { default: default.clone(), entries: BTreeMap::new() }))
        }
        (Op::Select, [Array(array), at]) if is_canonical(at) => array.entries.get(at).unwrap_or(&array.default).clone(),
        (Op::Store, [Array(array), at, held]) => store(terms, sort, array, at, held)?,
        (Op::SeqUnit, _) => Value::Seq(arguments.into()),
        _ if sort == Sort::Regex => Value::Regex(op, arguments.into()),
        (_, [Value::String(_), ..]) | (Op::StrFromInt | Op::StrFromCode, _) => string(op, arguments)?,
        (_, [Value::Seq(items), ..]) => sequence(op, items, arguments)?,
        (_, [first @ (Value::Int(_) | Value::Real(_)), ..]) => arithmetic(op, sort, first, arguments.last()?)?,
        (_, [first, ..]) => bit_vector(op, sort, first.as_bits()?, arguments.last()?.as_bits()?)?,
        _ => return None,
    })
}

/// Whether values that differ from this one in form also differ in meaning.
fn is_canonical(value: &Value) -> bool {
    match value {
        Value::Regex(..) => false,
        Value::Seq(parts) | Value::Data(_, parts) => parts.iter().all(is_canonical),
        Value::Array(array) => is_canonical(&array.default) && array.entries.values().all(is_canonical),
        _ => true,
    }
}

/// The operands of one application. A unary operator ignores the second.
struct Scalars<T, F>(T, T, F);

impl<T, F: Fn(T) -> Value> Lift<T> for Scalars<T, F> {
    type Output = Value;

    fn unary(self, function: impl Fn(T) -> T) -> Value {
        self.2(function(self.0))
    }

    fn binary(self, function: impl Fn(T, T) -> T) -> Value {
        self.2(function(self.0, self.1))
    }

    fn test(self, function: impl Fn(T, T) -> bool) -> Value {
        Value::Bool(function(self.0, self.1))
    }
}

fn arithmetic(op: Op, sort: Sort, first: &Value, last: &Value) -> Option<Value> {
    match (op, first, last) {
        (Op::Mul | Op::RealDiv, ..) if bits_in(first) + bits_in(last) > MOST_PRODUCT_BITS => None,
        (Op::Div | Op::Mod, Value::Int(a), Value::Int(b)) => number::divide(op, a, b).map(Value::Int),
        (Op::ToReal | Op::IntToBv(_), Value::Int(a), _) => Value::number(sort, a.clone()),
        (_, Value::Int(a), Value::Int(b)) => number::ordered_ring(op, Scalars(a.clone(), b.clone(), Value::Int)),
        (Op::RealDiv, Value::Real(a), Value::Real(b)) => (!b.is_zero()).then(|| Value::real(&**a / &**b)),
        (Op::ToInt, Value::Real(a), _) => Some(Value::Int(a.floor().to_integer())),
        (Op::IsInt, Value::Real(a), _) => Some(Value::Bool(a.is_integer())),
        _ => number::ordered_ring(op, Scalars(first.as_rational()?, last.as_rational()?, Value::real)),
    }
}

fn bits_in(number: &Value) -> u64 {
    match number {
        // Reducing a fraction takes quadratic time, so its bits count for more.
        Value::Real(number) => 8 * (number.numer().bits() + number.denom().bits()),
        _ => number.as_int().map_or(0, BigInt::bits),
    }
}

fn bit_vector(op: Op, sort: Sort, first: (u32, BigUint), last: (u32, BigUint)) -> Option<Value> {
    if op == Op::BvToNat {
        return Some(Value::int(first.1));
    }
    let wrap = |bits: BigUint| Value::bit_vector(sort.bits().unwrap_or(first.0), bits);
    bits::same_width(op, first.0, Scalars(first.1.clone(), last.1.clone(), wrap))
        .or_else(|| bits::resizing(op, first.clone(), last).map(wrap))
}

fn clamped(number: &Value) -> i64 {
    number.as_int().map_or(0, |n| n.to_i64().unwrap_or(if n.is_negative() { i64::MIN } else { i64::MAX }))
}

fn finish<T>(outcome: Outcome, out: Vec<T>, wrap: impl Fn(Arc<[T]>) -> Value) -> Option<Value> {
    match outcome {
        Outcome::Text => Some(wrap(out.into())),
        Outcome::Int(number) => Some(Value::int(number)),
        Outcome::Bool(truth) => Some(Value::Bool(truth)),
        Outcome::TooLong => None,
    }
}

fn sequence(op: Op, first: &[Value], arguments: &[Value]) -> Option<Value> {
    if op == Op::SeqNth {
        return first.get(usize::try_from(clamped(&arguments[1])).ok()?).cloned();
    }
    let items = |at: usize| if let Value::Seq(items) = &arguments[at] { &items[..] } else { &[] };
    let mut out = Vec::new();
    let outcome = text::sequence(op, items, |at| clamped(&arguments[at]), &mut out)?;
    finish(outcome, out, Value::Seq).filter(|_| arguments.iter().all(is_canonical))
}

fn string(op: Op, arguments: &[Value]) -> Option<Value> {
    let text = |at: usize| arguments[at].as_string().unwrap_or_default();
    let mut out = Vec::new();
    let mut matcher = Matcher::new(text(0));
    let outcome = match op {
        Op::StrToInt if text(0).len() as u64 > MOST_PRODUCT_BITS / 4 => return None,
        Op::StrToInt => return Some(Value::Int(text::to_int(text(0)))),
        Op::StrToCode => Outcome::Int(if let &[only] = text(0) { only.into() } else { -1 }),
        Op::StrIsDigit => Outcome::Bool(text::is_digit(text(0))),
        Op::StrInRe => Outcome::Bool(matcher.matches(&arguments[1])),
        Op::StrFromInt => {
            text::from_int(arguments[0].as_int()?, &mut out);
            Outcome::Text
        }
        Op::StrFromCode => {
            out.extend(arguments[0].as_int()?.to_u32().filter(|&code| code <= text::LAST_CHARACTER));
            Outcome::Text
        }
        Op::StrReplaceRe | Op::StrReplaceReAll => {
            let all = op == Op::StrReplaceReAll;
            text::replace(text(0), text(2), all, |from| matcher.find(&arguments[1], from, all.into()), &mut out);
            if out.len() > text::LONGEST { Outcome::TooLong } else { Outcome::Text }
        }
        _ => text::sequence(op, text, |at| clamped(&arguments[at]), &mut out)?,
    };
    finish(outcome, out, Value::String).filter(|_| !matcher.gave_up())
}

fn store(terms: &Terms, sort: Sort, array: &ArrayValue, at: &Value, held: &Value) -> Option<Value> {
    let Sort::Array(index, _) = sort else { return None };
    let mut array = array.clone();
    if *held == array.default {
        array.entries.remove(at);
    } else {
        array.entries.insert(at.clone(), held.clone());
    }
    normalise(terms, terms[index], array).filter(|_| is_canonical(at))
}

/// Over few indices the entries can outvote the default. The commonest element is made the default, so that equal
/// arrays stay equal in form.
pub(super) fn normalise(terms: &Terms, index: Sort, array: ArrayValue) -> Option<Value> {
    let Some(indices) = terms.all_values(index, 2 * array.entries.len()) else {
        let is_countable = terms.all_values(index, usize::from(u8::MAX)).is_some();
        let may_be_few = matches!(index, Sort::Datatype(_) | Sort::Array(..)) && !is_countable;
        return (!may_be_few).then(|| Value::Array(Arc::new(array)));
    };
    let element = |at: &Value| array.entries.get(at).unwrap_or(&array.default);
    let mut counts: BTreeMap<&Value, usize> = BTreeMap::new();
    indices.iter().for_each(|at| *counts.entry(element(at)).or_default() += 1);
    let default = counts.into_iter().max_by_key(|&(_, count)| count)?.0.clone();
    let entries =
        indices.iter().filter(|at| *element(at) != default).map(|at| (at.clone(), element(at).clone())).collect();
    Some(Value::Array(Arc::new(ArrayValue { default, entries })))
}
