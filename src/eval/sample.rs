//! Random values that tend to find faults: small ones, boundary ones and those near a problem's own literals.

use std::collections::BTreeMap;

use fastrand::Rng;
use num_bigint::{BigInt, BigUint};

use super::{Cell, Column, Layout, Pool, exact};
use crate::term::{ArrayValue, Rational, Sort, TermId, Terms, Value};

/// Below this depth a datatype or sequence value is the simplest of its sort.
const DEEPEST: u32 = 3;

#[derive(Clone, Debug)]
pub struct Sampler {
    rng: Rng,
    numbers: Vec<i64>,
    words: Vec<u64>,
    strings: Vec<Value>,
}

impl Sampler {
    /// Draws on the literals in `roots`. The same seed gives the same values.
    pub fn new(terms: &Terms, roots: &[TermId], seed: u64) -> Sampler {
        let mut sampler =
            Sampler { rng: Rng::with_seed(seed), numbers: vec![0], words: vec![0], strings: vec![Value::string("")] };
        for value in terms.postorder(roots).into_iter().filter_map(|term| terms.value(term)) {
            match value {
                Value::Bits(_, bits) => sampler.words.push(*bits),
                Value::String(_) => sampler.strings.push(value.clone()),
                _ => {
                    let number = value.as_rational().and_then(|number| i64::try_from(number.to_integer()).ok());
                    sampler.numbers.extend(number.filter(|number| number.unsigned_abs() < 1 << 60));
                }
            }
        }
        sampler
    }

    pub fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }

    pub fn value(&mut self, terms: &Terms, sort: Sort) -> Option<Value> {
        self.value_at_depth(terms, sort, 0)
    }

    /// One column for each of `sorts`. Now and then a row repeats a value across columns, as equalities need.
    pub fn columns(&mut self, terms: &Terms, pool: &mut Pool, sorts: &[Sort], rows: usize) -> Vec<Column> {
        let mut columns: Vec<Column> = Vec::new();
        for (at, &sort) in sorts.iter().enumerate() {
            let layout = Layout::of(sort, rows);
            let column = layout.tabulate(|row| {
                let other = self.rng.usize(..=at);
                match row % 4 == 3 && other < at && sorts[other] == sort && self.rng.bool() {
                    true => layout.get(&columns[other], row),
                    false => self.cell(terms, pool, sort, row),
                }
            });
            columns.push(column);
        }
        columns
    }

    /// Rows take turns at being all small, all spread out, and mixed.
    fn cell(&mut self, terms: &Terms, pool: &mut Pool, sort: Sort, row: usize) -> Option<Cell> {
        match sort {
            Sort::Bool => Some(self.rng.bool().into()),
            Sort::Int if row.is_multiple_of(4) => Some(self.rng.i64(-50..=50) as Cell),
            Sort::Int if row % 4 == 1 => Some(self.rng.i64(-3..=5) as Cell),
            Sort::Int => Some(self.number() as Cell),
            Sort::BitVec(width @ ..=64) if row.is_multiple_of(4) => Some(self.rng.u64(..) >> (64 - width)),
            Sort::BitVec(width @ ..=64) => Some(self.word(width)),
            _ => self.value(terms, sort).map(|value| pool.cell(&value)),
        }
    }

    fn number(&mut self) -> i64 {
        let literal = self.numbers[self.rng.usize(..self.numbers.len())];
        match self.rng.u8(..8) {
            0..=2 => self.rng.i64(-4..=4),
            3 | 4 => literal + self.rng.i64(-1..=1),
            5 => self.rng.i64(-literal.abs() - 8..=2 * literal.abs() + 8),
            6 => self.rng.i64(-100..=100),
            _ => self.rng.i64(-10_000..=10_000),
        }
    }

    fn word(&mut self, width: u32) -> u64 {
        let near = self.rng.i64(-1..=1) as u64;
        let word = match self.rng.u8(..8) {
            0 => near,
            1 => self.rng.u64(..=u64::from(width)),
            2 => (1u64 << (width - 1)).wrapping_add(near),
            3 => (1u64 << self.rng.u32(..width)).wrapping_add(near),
            4 => self.words[self.rng.usize(..self.words.len())].wrapping_add(near),
            5 => self.rng.u64(..) << self.rng.u32(..width),
            _ => self.rng.u64(..),
        };
        word & u64::MAX >> (64 - width)
    }

    fn string(&mut self) -> Value {
        let mut text = Vec::new();
        for _ in 0..self.rng.u8(..4) {
            match self.strings[self.rng.usize(..self.strings.len())].as_string() {
                Some(literal) if !literal.is_empty() && self.rng.bool() => text.extend_from_slice(literal),
                _ => text.extend((0..self.rng.u8(1..3)).map(|_| u32::from(b"abcA019 -"[self.rng.usize(..9)]))),
            }
        }
        Value::String(text.into())
    }

    fn value_at_depth(&mut self, terms: &Terms, sort: Sort, depth: u32) -> Option<Value> {
        Some(match sort {
            Sort::Bool => Value::Bool(self.rng.bool()),
            Sort::Int => Value::int(self.number()),
            Sort::Real => {
                Value::real(Rational::new(self.number().into(), BigInt::from([1, 1, 2, 3, 4, 10][self.rng.usize(..6)])))
            }
            Sort::BitVec(width @ ..=64) => Value::Bits(width, self.word(width)),
            Sort::BitVec(_) if self.rng.bool() => Value::number(sort, self.number())?,
            Sort::BitVec(width) => {
                Value::bit_vector(width, BigUint::new((0..width.div_ceil(32)).map(|_| self.rng.u32(..)).collect()))
            }
            Sort::String => self.string(),
            Sort::Opaque(_) => Value::Opaque(self.rng.u32(..3)),
            Sort::Seq(element) if depth < DEEPEST => {
                let items = (0..self.rng.u8(..4)).map(|_| self.value_at_depth(terms, terms[element], depth + 1));
                Value::Seq(items.collect::<Option<_>>()?)
            }
            Sort::Array(index, element) if depth < DEEPEST => {
                let default = self.value_at_depth(terms, terms[element], depth + 1)?;
                let mut entries = BTreeMap::new();
                for _ in 0..self.rng.u8(..8) {
                    let at = self.value_at_depth(terms, terms[index], depth + 1)?;
                    entries.insert(at, self.value_at_depth(terms, terms[element], depth + 1)?);
                }
                entries.retain(|_, held| *held != default);
                exact::normalise(terms, terms[index], ArrayValue { default, entries })
                    .or_else(|| terms.simplest_value(sort))?
            }
            Sort::Datatype(datatype) if depth < DEEPEST => {
                let constructor = *self.rng.choice(&terms[datatype].constructors)?;
                let fields =
                    terms[constructor].fields.iter().map(|&(_, field)| self.value_at_depth(terms, field, depth + 1));
                Value::Data(constructor, fields.collect::<Option<_>>()?)
            }
            _ => terms.simplest_value(sort)?,
        })
    }
}
