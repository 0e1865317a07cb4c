//! How unlike a simple bit-vector expression a column looks.
//!
//! Under bitwise operators and addition, an output bit depends on the input bits at its own place and on a small
//! carry. So it is largely predictable from the input bits there and one place down, and the output bit one place
//! down. Each further operator makes it less so, and a product makes it noise.

use super::Wish;
use crate::eval::Layout;
use crate::search::bank::Inputs;
use crate::term::{Sort, Terms};

/// With more inputs, there are too many contexts for the bits at hand.
const MOST_INPUTS: usize = 4;

/// Fewer bits give no usable statistics.
const FEWEST_BITS: u32 = 200;

pub(super) struct Texture {
    sort: Sort,
    layout: Layout,

    /// For each row and place, four times the number that the input bits there spell.
    contexts: Vec<[u16; 64]>,
    cells: usize,
    /// `log2 (2n - 1)!!` and `log2 n!`, from which the Krichevsky-Trofimov code's length follows.
    half_gammas: Vec<f32>,
    factorials: Vec<f32>,
}

impl Texture {
    pub fn of(terms: &Terms, inputs: &Inputs) -> Option<Texture> {
        let sort = terms.sort(*inputs.parameters.first()?);
        let Sort::BitVec(width @ 16..=64) = sort else { return None };
        let same =
            inputs.parameters.iter().zip(&inputs.columns).filter(|(parameter, _)| terms.sort(**parameter) == sort);
        let columns: Vec<_> = same.map(|(_, column)| column).collect();
        let (layout, bits) = (Layout::of(sort, inputs.rows), inputs.rows * width as usize);
        if columns.len() > MOST_INPUTS || !(FEWEST_BITS as usize..=u16::MAX.into()).contains(&bits) {
            return None;
        }
        let context = |row, place| {
            columns.iter().fold(0, |context, column| context << 2 | (layout.lane(column, row) >> place & 3) as u16) << 2
        };
        let sums = |term: fn(f32) -> f32| {
            (0..=bits).scan(0.0, move |sum, n| Some(std::mem::replace(sum, *sum + term(n as f32).log2())))
        };
        Some(Texture {
            sort,
            layout,
            contexts: (0..inputs.rows).map(|row| std::array::from_fn(|place| context(row, place))).collect(),
            cells: 4 << (2 * columns.len()),
            half_gammas: sums(|n| 2.0 * n + 1.0).collect(),
            factorials: sums(|n| n + 1.0).collect(),
        })
    }

    /// The places in a row at which the wish has both bits.
    fn places(&self, wish: &Wish, row: usize) -> u64 {
        self.layout.lane(&wish.care, row) & self.layout.lane(&wish.care, row) >> 1
    }

    pub fn applies(&self, sort: Sort, wish: &Wish) -> bool {
        sort == self.sort
            && (0..self.layout.rows()).map(|row| self.places(wish, row).count_ones()).sum::<u32>() >= FEWEST_BITS
    }

    /// The bits saved by coding the target with the help of the inputs.
    pub fn smoothness(&self, wish: &Wish) -> f32 {
        let mut counts = [0u16; 4 << (2 * MOST_INPUTS)];
        for (row, contexts) in self.contexts.iter().enumerate() {
            let (lane, mut places) = (self.layout.lane(&wish.target, row), self.places(wish, row));
            while places != 0 {
                let place = places.trailing_zeros() as usize % 64;
                counts[(usize::from(contexts[place]) | (lane >> place & 3) as usize) % counts.len()] += 1;
                places &= places - 1;
            }
        }
        let saved = |zeros: u16, ones: u16| {
            self.half_gammas[usize::from(zeros)] + self.half_gammas[usize::from(ones)]
                - self.factorials[usize::from(zeros + ones)]
        };
        let contexts = counts[..self.cells].as_chunks::<4>().0.iter();
        contexts.map(|count| saved(count[0], count[2]) + saved(count[1], count[3])).sum::<f32>().max(0.0)
    }
}
