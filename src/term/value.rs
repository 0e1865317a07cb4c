//! Exact values of every sort. Equal values have equal representations, regular expressions apart.

use std::collections::BTreeMap;
use std::sync::Arc;

use num_bigint::{BigInt, BigUint};
use num_rational::Ratio;
use num_traits::{One, ToPrimitive};

use super::{ConstructorId, Op, Sort, TermId, Terms};

pub type Rational = Ratio<BigInt>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Bool(bool),
    Int(BigInt),
    Real(Arc<Rational>),
    /// A bit-vector of at most 64 bits: its width and its bits.
    Bits(u32, u64),
    WideBits(u32, BigUint),
    /// Code points, which in SMT-LIB include surrogates.
    String(Arc<[u32]>),
    Seq(Arc<[Value]>),
    Regex(Op, Arc<[Value]>),
    Array(Arc<ArrayValue>),
    Data(ConstructorId, Arc<[Value]>),
    /// The nth element of a declared sort.
    Opaque(u32),
}

/// `default` at every index but those in `entries`, none of which holds `default`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ArrayValue {
    pub default: Value,
    pub entries: BTreeMap<Value, Value>,
}

impl Value {
    pub fn int(number: impl Into<BigInt>) -> Value {
        Value::Int(number.into())
    }

    pub fn real(number: Rational) -> Value {
        Value::Real(Arc::new(number))
    }

    pub fn string(text: &str) -> Value {
        Value::String(text.chars().map(u32::from).collect())
    }

    /// The bit-vector that holds the low `width` bits of `bits`.
    pub fn bit_vector(width: u32, bits: impl Into<BigUint>) -> Value {
        let low = bits.into() & ((BigUint::one() << width) - 1u8);
        match low.to_u64() {
            Some(word) if width <= 64 => Value::Bits(width, word),
            _ => Value::WideBits(width, low),
        }
    }

    /// `number` as an integer, a real or, wrapping, a bit-vector.
    pub fn number(sort: Sort, number: impl Into<BigInt>) -> Option<Value> {
        let number = number.into();
        match sort {
            Sort::Int => Some(Value::Int(number)),
            Sort::Real => Some(Value::real(number.into())),
            Sort::BitVec(width) => {
                let low = number & ((BigInt::one() << width) - 1u8);
                Some(Value::bit_vector(width, low.into_parts().1))
            }
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(truth) = self { Some(*truth) } else { None }
    }

    pub fn as_int(&self) -> Option<&BigInt> {
        if let Value::Int(number) = self { Some(number) } else { None }
    }

    pub fn as_i64(&self) -> Option<i64> {
        self.as_int()?.to_i64()
    }

    /// An integer or a real, as a rational.
    pub fn as_rational(&self) -> Option<Rational> {
        match self {
            Value::Int(number) => Some(number.clone().into()),
            Value::Real(number) => Some((**number).clone()),
            _ => None,
        }
    }

    /// The width and the bits of a bit-vector.
    pub fn as_bits(&self) -> Option<(u32, BigUint)> {
        match self {
            Value::Bits(width, bits) => Some((*width, BigUint::from(*bits))),
            Value::WideBits(width, bits) => Some((*width, bits.clone())),
            _ => None,
        }
    }

    pub fn as_string(&self) -> Option<&[u32]> {
        if let Value::String(text) = self { Some(text) } else { None }
    }
}

impl Terms {
    /// A closed term for `value`. Elements of a declared sort have none.
    pub fn literal(&mut self, value: &Value, sort: Sort) -> Option<TermId> {
        match (value, sort) {
            (Value::Opaque(_), _) => None,
            (Value::Seq(items), Sort::Seq(element)) if !items.is_empty() => {
                let mut units = Vec::new();
                for item in items.iter() {
                    let item = self.literal(item, self[element])?;
                    units.push(self.apply(Op::SeqUnit, &[item]));
                }
                Some(if let [only] = units[..] { only } else { self.apply(Op::StrConcat, &units) })
            }
            (Value::Array(array), Sort::Array(index, element)) => {
                let default = self.literal(&array.default, self[element])?;
                let constant = self.apply(Op::ConstArray(sort), &[default]);
                array.entries.iter().try_fold(constant, |rest, (at, held)| {
                    let entry = [rest, self.literal(at, self[index])?, self.literal(held, self[element])?];
                    Some(self.apply(Op::Store, &entry))
                })
            }
            (Value::Data(constructor, fields), _) => {
                let field = |at: usize| self.literal(&fields[at], self[*constructor].fields[at].1);
                let fields: Vec<TermId> = (0..fields.len()).map(field).collect::<Option<_>>()?;
                Some(self.apply(Op::Construct(*constructor), &fields))
            }
            (Value::Regex(op, parts), _) => {
                let part_sort = if matches!(op, Op::StrToRe | Op::ReRange) { Sort::String } else { Sort::Regex };
                let parts: Vec<TermId> =
                    parts.iter().map(|part| self.literal(part, part_sort)).collect::<Option<_>>()?;
                Some(self.apply(*op, &parts))
            }
            _ => Some(self.constant(value.clone(), sort)),
        }
    }

    /// A simple value of `sort`: false, zero, empty, or the first constructor that needs no value of its own sort.
    pub fn simplest_value(&self, sort: Sort) -> Option<Value> {
        self.simplest_outside(sort, &mut Vec::new())
    }

    fn simplest_outside(&self, sort: Sort, open: &mut Vec<Sort>) -> Option<Value> {
        Some(match sort {
            Sort::Bool => Value::Bool(false),
            Sort::Int | Sort::Real | Sort::BitVec(_) => Value::number(sort, 0)?,
            Sort::String => Value::string(""),
            Sort::Seq(_) => Value::Seq(Arc::new([])),
            Sort::Regex => Value::Regex(Op::ReNone, Arc::new([])),
            Sort::Opaque(_) => Value::Opaque(0),
            Sort::Array(_, element) => {
                let default = self.simplest_outside(self[element], open)?;
                Value::Array(Arc::new(ArrayValue { default, entries: BTreeMap::new() }))
            }
            Sort::Datatype(_) if open.contains(&sort) => return None,
            Sort::Datatype(datatype) => {
                open.push(sort);
                let found = self[datatype].constructors.iter().find_map(|&constructor| {
                    let fields = self[constructor].fields.iter().map(|&(_, field)| self.simplest_outside(field, open));
                    Some(Value::Data(constructor, fields.collect::<Option<_>>()?))
                });
                open.pop();
                found?
            }
        })
    }

    /// Every value of `sort`, if it has at most `most`.
    pub fn all_values(&self, sort: Sort, most: usize) -> Option<Vec<Value>> {
        let values: Vec<Value> = match sort {
            Sort::Bool => vec![Value::Bool(false), Value::Bool(true)],
            Sort::BitVec(width) if width < 32 && 1 << width <= most => {
                (0..1 << width).map(|bits| Value::Bits(width, bits)).collect()
            }
            Sort::Datatype(datatype) => {
                let enumerator =
                    |&id: &ConstructorId| self[id].fields.is_empty().then(|| Value::Data(id, Arc::new([])));
                self[datatype].constructors.iter().map(enumerator).collect::<Option<_>>()?
            }
            _ => return None,
        };
        (values.len() <= most).then_some(values)
    }
}
