//! Interned values, so that every value fits a cell and equal values have equal cells.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Cell, Column, Layout};
use crate::sys::pages::Pages;
use crate::term::{Sort, Value};

/// Integers within ±2^62 are their own cells. Bigger ones are ids counted up from the least `i64`.
const SMALL_BOUND: i64 = 1 << 62;
const BIG_TAG: Cell = 1 << 63;

/// The string table grows in this many pieces, so that no growth stalls for long.
const SHARDS: usize = 64;

/// What a boxed value is charged. It is far above its size, so that a full pool can still be freed in milliseconds.
const BOXED_BYTES: usize = 8192;

/// Cells from one pool mean nothing in another, but for Booleans, small integers and bit-vectors to 64 bits.
#[derive(Clone, Debug)]
pub struct Pool {
    characters: Pages<u32>,
    /// Where each string starts, and where the last ends. Cell 0 is the empty string.
    bounds: Pages<usize>,
    strings: Vec<HashTable<(u32, u32)>>,
    values: Vec<Value>,
    ids: FxHashMap<Value, Cell>,
    pub(super) buffer: Vec<u32>,
    pub(super) interprets_functions: bool,
}

impl Default for Pool {
    fn default() -> Pool {
        Pool {
            characters: Pages::new(),
            bounds: Pages::zeroed(2),
            strings: Vec::new(),
            values: Vec::new(),
            ids: FxHashMap::default(),
            buffer: Vec::new(),
            interprets_functions: false,
        }
    }
}

impl Pool {
    pub fn new() -> Pool {
        Pool::default()
    }

    /// A pool under which uninterpreted functions have one arbitrary meaning. That can refute, but never prove.
    pub fn with_arbitrary_functions() -> Pool {
        Pool { interprets_functions: true, ..Pool::default() }
    }

    /// Whether an integer's cell is the integer itself.
    #[inline(always)]
    pub fn is_small(cell: Cell) -> bool {
        (cell as i64).wrapping_add(SMALL_BOUND) >= 0
    }

    /// What to charge to the memory meter.
    pub fn bytes(&self) -> usize {
        self.characters.bytes() + self.bounds.len() * 32 + self.values.len() * BOXED_BYTES
    }

    pub fn cell(&mut self, value: &Value) -> Cell {
        match value {
            Value::Bool(truth) => Cell::from(*truth),
            Value::Bits(_, bits) => *bits,
            Value::String(text) => self.string_cell(text),
            Value::Int(_) => match value.as_i64() {
                Some(number) if Pool::is_small(number as Cell) => number as Cell,
                _ => BIG_TAG | self.boxed(value),
            },
            _ => self.boxed(value),
        }
    }

    pub fn value(&self, cell: Cell, sort: Sort) -> Value {
        match sort {
            Sort::Bool => Value::Bool(cell != 0),
            Sort::BitVec(width @ ..=64) => Value::Bits(width, cell),
            Sort::String => Value::String(self.string(cell).into()),
            Sort::Int if Pool::is_small(cell) => Value::int(cell as i64),
            _ => self.values[(cell & !BIG_TAG) as usize].clone(),
        }
    }

    /// The value in one row of a column of `rows` rows, unless it is unknown.
    pub fn value_in(&self, column: &[u64], sort: Sort, rows: usize, row: usize) -> Option<Value> {
        Layout::of(sort, rows).get(column, row).map(|cell| self.value(cell, sort))
    }

    pub fn column<'a>(&mut self, sort: Sort, mut values: impl ExactSizeIterator<Item = &'a Value>) -> Column {
        Layout::of(sort, values.len()).tabulate(|_| values.next().map(|value| self.cell(value)))
    }

    #[inline]
    pub fn string(&self, cell: Cell) -> &[u32] {
        &self.characters[self.bounds[cell as usize]..self.bounds[cell as usize + 1]]
    }

    /// The cell of a string that has one already.
    #[inline]
    pub fn find_string(&self, text: &[u32]) -> Option<Cell> {
        self.find_hashed(text, FxBuildHasher.hash_one(text) as u32)
    }

    #[inline]
    pub fn string_cell(&mut self, text: &[u32]) -> Cell {
        let hash = FxBuildHasher.hash_one(text) as u32;
        self.find_hashed(text, hash).unwrap_or_else(|| {
            let id = self.bounds.len() as u32 - 1;
            self.characters.extend_from_slice(text);
            self.bounds.push(self.characters.len());
            self.strings.resize_with(SHARDS, HashTable::new);
            self.strings[hash as usize % SHARDS].insert_unique(spread(hash), (hash, id), |&(hash, _)| spread(hash));
            id.into()
        })
    }

    /// The cell of a part of a string.
    pub fn substring_cell(&mut self, whole: Cell, part: std::ops::Range<usize>) -> Cell {
        self.find_string(&self.string(whole)[part.clone()]).unwrap_or_else(|| {
            let text = self.string(whole)[part].to_vec();
            self.string_cell(&text)
        })
    }

    #[inline]
    fn find_hashed(&self, text: &[u32], hash: u32) -> Option<Cell> {
        if text.is_empty() {
            return Some(0);
        }
        let same = |&(seen, id): &(u32, u32)| seen == hash && self.string(id.into()) == text;
        self.strings.get(hash as usize % SHARDS)?.find(spread(hash), same).map(|&(_, id)| id.into())
    }

    fn boxed(&mut self, value: &Value) -> Cell {
        if let Some(&id) = self.ids.get(value) {
            return id;
        }
        let id = self.values.len() as Cell;
        self.values.push(value.clone());
        self.ids.insert(value.clone(), id);
        id
    }
}

/// The bits of `hash` that did not choose the shard, at both ends of a word, where the table reads them.
#[inline]
fn spread(hash: u32) -> u64 {
    (u64::from(hash) << 32) | (u64::from(hash) / SHARDS as u64)
}
