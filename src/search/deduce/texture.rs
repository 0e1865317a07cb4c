//! How unlike a simple bit-vector expression a column looks.
//!
//! Under bitwise operators and addition, an output bit depends on the input bits at its own place and on a small
//! carry. So it is largely predictable from the input bits there and one place down, and the output bit one place
//! down. Each further operator makes it less so, and a product makes it noise.

use crate::eval::Layout;
use crate::search::bank::Inputs;
use crate::term::{Sort, Terms};

/// With more inputs, there are too many contexts for the bits at hand.
const MOST_INPUTS: usize = 4;

/// Fewer bits give no usable statistics.
const FEWEST_BITS: usize = 384;

pub(super) struct Texture {
    sort: Sort,
    layout: Layout,
    /// The places compared in each row. The top ones are left out, since a product's remainder lacks them.
    places: usize,
    /// For each row and place, four times the number that the input bits there spell.
    contexts: Vec<u16>,
    cells: usize,
    /// `ln Γ(n + ½) - ln Γ(½)` and `ln n!` in bits, for the cost of coding each context's bits adaptively.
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
        let (layout, places) = (Layout::of(sort, inputs.rows), (width - width / 8 - 1) as usize);
        if columns.len() > MOST_INPUTS || inputs.rows * places < FEWEST_BITS {
            return None;
        }
        let context = |at: usize| {
            let pair = |column: &&Vec<u64>| (layout.lane(column, at / places) >> (at % places) & 3) as u16;
            columns.iter().map(pair).fold(0, |context, pair| context << 2 | pair) << 2
        };
        let sums = |offset: f32| {
            (0..=inputs.rows * places)
                .scan(0.0, move |sum, n| Some(std::mem::replace(sum, *sum + (n as f32 + offset).log2())))
        };
        let contexts = (0..inputs.rows * places).map(context).collect();
        Some(Texture {
            sort,
            layout,
            places,
            contexts,
            cells: 4 << (2 * columns.len()),
            half_gammas: sums(0.5).collect(),
            factorials: sums(1.0).collect(),
        })
    }

    /// Whether a goal with this care has nearly all the bits that are compared.
    pub fn applies(&self, sort: Sort, care: &[u64]) -> bool {
        let has_places = |&row: &usize| self.layout.lane(care, row).trailing_ones() as usize > self.places;
        sort == self.sort && (0..self.layout.rows()).filter(has_places).count() + 2 >= self.layout.rows()
    }

    /// The bits that it takes to code the column, given the inputs.
    pub fn roughness(&self, column: &[u64]) -> f32 {
        let mut counts = [0u16; 4 << (2 * MOST_INPUTS)];
        for (row, contexts) in self.contexts.chunks_exact(self.places).enumerate() {
            let mut lane = self.layout.lane(column, row);
            for &context in contexts {
                counts[(usize::from(context) | (lane & 3) as usize) % counts.len()] += 1;
                lane >>= 1;
            }
        }
        let coded = |zeros: u16, ones: u16| {
            self.factorials[usize::from(zeros + ones)]
                - self.half_gammas[usize::from(zeros)]
                - self.half_gammas[usize::from(ones)]
        };
        counts[..self.cells]
            .as_chunks::<4>()
            .0
            .iter()
            .map(|count| coded(count[0], count[2]) + coded(count[1], count[3]))
            .sum()
    }
}
