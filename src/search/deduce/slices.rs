//! A shelf of bit-vectors turned on its side, to find the entries that have certain bits and leave the others free.
//!
//! For each of the low bits of each row there is a bitset of the entries that have it set. A query intersects a
//! dozen or so of these, and so rules out hundreds of entries with each load.

use std::ops::Range;

use crate::eval::set_rows;
use crate::limits::{Limits, Stop};
use crate::search::bank::Shelf;
use crate::sys::pages::Pages;
use crate::term::Sort;

/// A block's bitset for one position is a cache line.
const BLOCK_WORDS: usize = 8;
const BLOCK: u32 = 64 * BLOCK_WORDS as u32;

/// Low bits are the ones that stay known through sums and products.
const BITS_PER_ROW: usize = 16;
const MOST_ROWS: usize = 20;

/// Past this many, a further position seldom rules out anything more.
const MOST_TESTS: usize = 40;

#[derive(Default)]
pub(super) struct Slices {
    /// By block, then by position.
    lines: Pages<[u64; BLOCK_WORDS]>,
    entries: u32,
}

fn positions(shelf: &Shelf) -> usize {
    shelf.layout().rows().min(MOST_ROWS).next_multiple_of(64 / BITS_PER_ROW) * BITS_PER_ROW
}

/// Bit j of word i becomes bit i of word j.
fn transpose(square: &mut [u64; 64]) {
    let mut low_halves = u64::MAX >> 32;
    for half in [32, 16, 8, 4, 2, 1] {
        for pair in square.chunks_exact_mut(2 * half) {
            let (upper, lower) = pair.split_at_mut(half);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let swapped = (*upper >> half ^ *lower) & low_halves;
                (*upper, *lower) = (*upper ^ swapped << half, *lower ^ swapped);
            }
        }
        low_halves ^= low_halves << (half / 2);
    }
}

impl Slices {
    pub fn bytes(&self) -> usize {
        self.lines.bytes()
    }

    /// Takes in the whole blocks among the first `count` entries, if they are wide bit-vectors. It gives the work done.
    pub fn extend(&mut self, shelf: &Shelf, count: u32, limits: &Limits) -> Result<u64, Stop> {
        let (layout, before) = (shelf.layout(), self.entries);
        while matches!(shelf.sort(), Sort::BitVec(16..=64)) && self.entries + BLOCK <= count.min(shelf.count()) {
            limits.tick(4 * BLOCK as usize)?;
            let first = self.lines.len();
            self.lines.resize(first + positions(shelf), [0; BLOCK_WORDS]);
            for (group, lines) in self.lines[first..].as_chunks_mut::<64>().0.iter_mut().enumerate() {
                let rows = group * 64 / BITS_PER_ROW..layout.rows().min((group + 1) * 64 / BITS_PER_ROW);
                for word in 0..BLOCK_WORDS {
                    let low_bits = |at: usize| {
                        let column = shelf.column(self.entries + (64 * word + at) as u32);
                        rows.clone().rev().fold(0, |all, row| {
                            all << BITS_PER_ROW | layout.lane(column, row) & ((1 << BITS_PER_ROW) - 1)
                        })
                    };
                    let mut square = std::array::from_fn(low_bits);
                    transpose(&mut square);
                    lines.iter_mut().zip(square).for_each(|(line, bits)| line[word] = bits);
                }
            }
            self.entries += BLOCK;
        }
        Ok(3 * u64::from(self.entries - before))
    }

    /// Visits the `entries` whose lanes equal `target` on `care`, for as long as `visit` holds. It gives the work done.
    pub fn each_match(
        &self,
        shelf: &Shelf,
        target: &[u64],
        care: &[u64],
        entries: Range<u32>,
        mut visit: impl FnMut(u32) -> bool,
    ) -> u64 {
        let layout = shelf.layout();
        let mut work = 0;
        let mut check = |entry: u32, work: &mut u64| {
            *work += 1;
            let is_match =
                shelf.column(entry).iter().zip(target).zip(care).all(|((word, target), care)| word & care == *target);
            !is_match || visit(entry)
        };
        let sliced = entries.start..entries.end.min(self.entries).max(entries.start);
        let tests = if sliced.is_empty() { Vec::new() } else { tests(shelf, target, care) };
        let blocks = if sliced.is_empty() { 0..0 } else { sliced.start / BLOCK..sliced.end.div_ceil(BLOCK) };
        for block in blocks {
            let lines = &self.lines[block as usize * positions(shelf)..];
            let mut alive = [u64::MAX; BLOCK_WORDS];
            for some in tests.chunks(4) {
                for &(position, flip) in some {
                    alive.iter_mut().zip(&lines[position]).for_each(|(alive, bits)| *alive &= bits ^ flip);
                }
                work += 1;
                if alive.iter().fold(0, |any, word| any | word) == 0 {
                    break;
                }
            }
            if !set_rows(&alive)
                .map(|at| block * BLOCK + at as u32)
                .filter(|entry| sliced.contains(entry))
                .all(|entry| check(entry, &mut work))
            {
                return work;
            }
        }
        let mut scanned = 0;
        (sliced.end..entries.end).all(|entry| check(entry, &mut scanned));
        work + scanned / 2 + layout.rows() as u64 / 4
    }
}

/// The positions to test, each with the word that turns its bitset into the matching entries.
fn tests(shelf: &Shelf, target: &[u64], care: &[u64]) -> Vec<(usize, u64)> {
    let (layout, mut tests) = (shelf.layout(), Vec::with_capacity(MOST_TESTS));
    let mut open: [u16; MOST_ROWS] =
        std::array::from_fn(|row| if row < layout.rows() { layout.lane(care, row) as u16 } else { 0 });
    // Rows take turns, highest bit first, since the bits of one row and the lowest bits say less.
    while tests.len() < MOST_TESTS && open != [0; MOST_ROWS] {
        for (row, bits) in open.iter_mut().enumerate().filter(|(_, bits)| **bits != 0) {
            let bit = bits.ilog2();
            *bits ^= 1 << bit;
            tests.push((row * BITS_PER_ROW + bit as usize, (layout.lane(target, row) >> bit & 1).wrapping_sub(1)));
        }
    }
    tests
}

#[cfg(test)]
mod tests {
    #[test]
    fn transposing_swaps_words_and_bits() {
        let mut rng = fastrand::Rng::with_seed(1);
        let before: [u64; 64] = std::array::from_fn(|_| rng.u64(..));
        let mut after = before;
        super::transpose(&mut after);
        assert!((0..64).all(|i| (0..64).all(|j| before[i] >> j & 1 == after[j] >> i & 1)));
    }
}
