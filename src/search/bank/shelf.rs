//! The terms of one nonterminal: their columns side by side, and how each was made.

use std::ops::Range;

use crate::eval::Layout;
use crate::limits::{Limits, Stop};
use crate::search::table::{IdTable, hash_words};
use crate::sys::pages::Pages;
use crate::term::Sort;

/// A production's index, then three words that it reads: children, where they are kept, or a literal's cell.
pub(super) type Origin = [u32; 4];

/// Entries are numbered in order of cost, and no two have the same column.
#[derive(Debug)]
pub struct Shelf {
    sort: Sort,
    layout: Layout,
    stride: usize,
    columns: Pages<u64>,
    pub(super) origins: Pages<Origin>,
    /// `starts[cost]` is the first entry of at least that cost, up to the cost being built.
    pub(super) starts: Vec<u32>,
    table: IdTable,
}

impl Shelf {
    pub(super) fn new(sort: Sort, rows: usize) -> Shelf {
        let layout = Layout::of(sort, rows);
        let (columns, origins) = (Pages::new(), Pages::new());
        Shelf { sort, layout, stride: layout.words(), columns, origins, starts: vec![0, 0], table: IdTable::default() }
    }

    pub fn sort(&self) -> Sort {
        self.sort
    }

    #[inline]
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// How many entries there are.
    #[inline]
    pub fn count(&self) -> u32 {
        self.origins.len() as u32
    }

    #[inline]
    pub fn column(&self, entry: u32) -> &[u64] {
        &self.columns[entry as usize * self.stride..][..self.stride]
    }

    /// The entries of exactly this cost so far.
    #[inline]
    pub fn of_cost(&self, cost: u32) -> Range<u32> {
        let start = |cost: u32| self.starts.get(cost as usize).copied().unwrap_or(self.count());
        start(cost)..start(cost + 1)
    }

    pub fn cost(&self, entry: u32) -> u32 {
        self.starts.partition_point(|&start| start <= entry) as u32 - 1
    }

    /// The entry that has exactly this column.
    #[inline]
    pub fn find(&self, column: &[u64]) -> Option<u32> {
        self.table.find(hash_words(column), |entry| self.column(entry) == column)
    }

    /// [`Shelf::find`] for columns laid side by side, which is several times faster on a large shelf.
    pub fn find_each(&self, columns: &[u64], hashes: &mut Vec<u64>, mut found: impl FnMut(usize, u32)) {
        self.hash_each(columns, hashes);
        for (at, (column, &hash)) in columns.chunks_exact(self.stride).zip(&*hashes).enumerate() {
            if let Some(entry) = self.table.find(hash, |entry| self.column(entry) == column) {
                found(at, entry);
            }
        }
    }

    fn hash_each(&self, columns: &[u64], hashes: &mut Vec<u64>) {
        hashes.clear();
        hashes.extend(columns.chunks_exact(self.stride).map(hash_words));
        self.table.touch(hashes);
    }

    /// The memory held once there is room for `more` entries.
    pub(super) fn bytes_with(&self, more: usize) -> usize {
        self.columns.bytes()
            + self.origins.bytes()
            + self.table.bytes_with(more)
            + more * self.stride * size_of::<u64>()
    }

    pub(super) fn reserve(&mut self, more: usize, limits: &Limits) -> Result<(), Stop> {
        self.table.reserve(more, limits)
    }

    /// Adds those of the columns, laid side by side, that are new. Room must have been reserved.
    pub(super) fn add_each(&mut self, columns: &[u64], hashes: &mut Vec<u64>, mut origin: impl FnMut(usize) -> Origin) {
        self.hash_each(columns, hashes);
        for (at, (column, &hash)) in columns.chunks_exact(self.stride).zip(&*hashes).enumerate() {
            let is_same = |entry: u32| self.columns[entry as usize * self.stride..][..self.stride] == *column;
            if self.table.insert(hash, self.origins.len() as u32, is_same).is_none() {
                self.columns.extend_from_slice(column);
                self.origins.push(origin(at));
            }
        }
    }
}
