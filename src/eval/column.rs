//! Columns: one term's values on many rows, packed into words.
//!
//! A column holds its lanes, and then a bitset of the rows whose value is unknown. Unknown and spare lanes are zero,
//! so equal columns have equal words. A Boolean column's lanes are a bitset of the rows where it is true.

use crate::term::Sort;

/// One value in 64 bits: a Boolean, a bit-vector, a small integer in two's complement, or an id in a [`super::Pool`].
pub type Cell = u64;

pub type Column = Vec<u64>;

/// How a column of some sort and length is packed. Making one is free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    lane_bits: u32,
    rows: u32,
}

/// The indices of the set bits.
pub fn set_rows(bitset: &[u64]) -> impl Iterator<Item = usize> + '_ {
    bitset.iter().enumerate().flat_map(|(at, &word)| {
        let remaining = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
        remaining.take_while(|&word| word != 0).map(move |word| at * 64 + word.trailing_zeros() as usize)
    })
}

impl Layout {
    #[inline]
    pub fn of(sort: Sort, rows: usize) -> Layout {
        let lane_bits = match sort {
            Sort::Bool => 1,
            Sort::BitVec(..=8) => 8,
            Sort::BitVec(..=32) => 32,
            _ => 64,
        };
        Layout { lane_bits, rows: rows as u32 }
    }

    #[inline]
    pub fn rows(self) -> usize {
        self.rows as usize
    }

    /// 1, 8, 32 or 64.
    #[inline]
    pub fn lane_bits(self) -> u32 {
        self.lane_bits
    }

    /// The words that hold lanes.
    #[inline]
    pub fn lane_words(self) -> usize {
        (self.rows() * self.lane_bits as usize).div_ceil(64)
    }

    /// The length of a column.
    #[inline]
    pub fn words(self) -> usize {
        self.lane_words() + self.rows().div_ceil(64)
    }

    /// The bits of the last lane word that belong to a row.
    #[inline]
    pub fn last_word_mask(self) -> u64 {
        u64::MAX >> ((self.rows() * self.lane_bits as usize).wrapping_neg() % 64)
    }

    #[inline]
    pub fn lanes(self, column: &[u64]) -> &[u64] {
        &column[..self.lane_words()]
    }

    /// The bitset of the rows whose value is unknown.
    #[inline]
    pub fn unknown(self, column: &[u64]) -> &[u64] {
        &column[self.lane_words()..self.words()]
    }

    #[inline]
    pub fn is_known(self, column: &[u64]) -> bool {
        self.unknown(column).iter().all(|&word| word == 0)
    }

    /// The lane of `row`, which is zero if its value is unknown.
    #[inline]
    pub fn lane(self, column: &[u64], row: usize) -> Cell {
        let bit = row * self.lane_bits as usize;
        column[bit / 64] >> (bit % 64) & u64::MAX >> (64 - self.lane_bits)
    }

    #[inline]
    pub fn get(self, column: &[u64], row: usize) -> Option<Cell> {
        (column[self.lane_words() + row / 64] >> (row % 64) & 1 == 0).then(|| self.lane(column, row))
    }

    #[inline]
    pub fn set(self, column: &mut [u64], row: usize, cell: Option<Cell>) {
        let bit = row * self.lane_bits as usize;
        let lane = &mut column[bit / 64];
        *lane = *lane & !(u64::MAX >> (64 - self.lane_bits) << (bit % 64)) | cell.unwrap_or(0) << (bit % 64);
        let unknown = &mut column[self.lane_words() + row / 64];
        *unknown = *unknown & !(1 << (row % 64)) | u64::from(cell.is_none()) << (row % 64);
    }

    /// A column of zeros: false, 0 or the empty string.
    pub fn zeroed(self) -> Column {
        vec![0; self.words()]
    }

    /// The column that holds `cell(row)` in each row.
    pub fn tabulate(self, mut cell: impl FnMut(usize) -> Option<Cell>) -> Column {
        let mut column = self.zeroed();
        (0..self.rows()).for_each(|row| self.set(&mut column, row, cell(row)));
        column
    }

    /// The column that holds `cell` in every row.
    pub fn filled(self, cell: Cell) -> Column {
        let word = cell * (u64::MAX / (u64::MAX >> (64 - self.lane_bits)));
        let mut column = self.zeroed();
        if let Some((last, rest)) = column[..self.lane_words()].split_last_mut() {
            rest.fill(word);
            *last = word & self.last_word_mask();
        }
        column
    }

    /// A shorter or longer column of the same sort, whose ith row is `rows[i]` of this one.
    pub fn gather(self, column: &[u64], rows: &[usize]) -> Column {
        Layout { rows: rows.len() as u32, ..self }.tabulate(|at| self.get(column, rows[at]))
    }
}
