//! Truth tables of `W` words, and goals: tables with rows that do not matter.

use std::ops::{BitAnd, BitOr, BitXor, Not};

/// A set of inputs, one bit each.
pub type Inputs = u32;

/// The members of a set of inputs.
pub fn each(inputs: Inputs) -> impl Iterator<Item = usize> + Clone {
    (0..(Inputs::BITS - inputs.leading_zeros()) as usize).filter(move |input| inputs >> input & 1 == 1)
}

/// Within one word, the rows where each of the first six inputs is true.
const PATTERNS: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

/// Input i is bit i of the row's number. A function of fewer inputs than fit does not depend on the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Table<const W: usize>(pub [u64; W]);

impl<const W: usize> Table<W> {
    pub const FALSE: Self = Table([0; W]);
    pub const TRUE: Self = Table([u64::MAX; W]);
    pub const ROWS: usize = 64 * W;
    pub const INPUTS: usize = Self::ROWS.ilog2() as usize;

    pub fn from_words(word: impl FnMut(usize) -> u64) -> Self {
        Table(std::array::from_fn(word))
    }

    pub fn input(input: usize) -> Self {
        Self::from_words(|at| if input < 6 { PATTERNS[input] } else { (at as u64 >> (input - 6) & 1).wrapping_neg() })
    }

    pub fn negated_if(self, negate: bool) -> Self {
        if negate { !self } else { self }
    }

    pub fn is_false(self) -> bool {
        self == Self::FALSE
    }

    pub fn meets(self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(own, other)| own & other != 0)
    }

    pub fn as_constant(self) -> Option<bool> {
        (self == Self::TRUE || self.is_false()).then_some(self == Self::TRUE)
    }

    pub fn set(&mut self, row: usize) {
        self.0[row / 64] |= 1 << (row % 64);
    }

    pub fn rows(&self) -> impl Iterator<Item = usize> + '_ {
        crate::eval::set_rows(&self.0)
    }

    /// The function with `input` negated.
    fn mirrored(self, input: usize) -> Self {
        Self::from_words(|at| match PATTERNS.get(input) {
            Some(&high) => (self.0[at] & high) >> (1 << input) | (self.0[at] & !high) << (1 << input),
            None => self.0[at ^ 1 << (input - 6)],
        })
    }

    /// The rows that differ from a true one in `inputs` at most.
    pub fn exists(self, inputs: Inputs) -> Self {
        each(inputs).fold(self, |table, input| table | table.mirrored(input))
    }

    /// The function with each of `inputs` fixed at `value`.
    pub fn fixed(self, inputs: Inputs, value: bool) -> Self {
        each(inputs).fold(self, |table, input| (table & Self::input(input).negated_if(!value)).exists(1 << input))
    }

    pub fn support(self) -> Inputs {
        Goal::exactly(self).essential()
    }

    /// To the algebraic normal form, whose true rows are the monomials, and also back from it.
    pub fn algebraic(self) -> Self {
        (0..Self::INPUTS).fold(self, |table, input| table ^ (table.mirrored(input) & Self::input(input)))
    }
}

macro_rules! wordwise {
    ($($name:ident $method:ident),*) => {$(
        impl<const W: usize> $name for Table<W> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::from_words(|at| self.0[at].$method(other.0[at]))
            }
        }
    )*};
}
wordwise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl<const W: usize> Default for Table<W> {
    fn default() -> Self {
        Self::FALSE
    }
}

impl<const W: usize> Not for Table<W> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ Self::TRUE
    }
}

/// The rows where a function must be true, and those where it must be false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Goal<const W: usize> {
    pub on: Table<W>,
    pub off: Table<W>,
}

impl<const W: usize> Goal<W> {
    /// The goal, unless it asks for both values in one row.
    pub fn new(on: Table<W>, off: Table<W>) -> Option<Self> {
        (!on.meets(off)).then_some(Goal { on, off })
    }

    pub fn exactly(table: Table<W>) -> Self {
        Goal { on: table, off: !table }
    }

    pub fn care(self) -> Table<W> {
        self.on | self.off
    }

    pub fn admits(self, table: Table<W>) -> bool {
        !self.on.meets(!table) && !self.off.meets(table)
    }

    pub fn negated_if(self, negate: bool) -> Self {
        if negate { Goal { on: self.off, off: self.on } } else { self }
    }

    /// The inputs that every function that meets the goal depends on.
    pub fn essential(self) -> Inputs {
        (0..Table::<W>::INPUTS).map(|input| Inputs::from(self.on.mirrored(input).meets(self.off)) << input).sum()
    }

    /// The goal for a function that does not depend on `inputs`, if there is one.
    pub fn ignoring(self, inputs: Inputs) -> Option<Self> {
        Goal::new(self.on.exists(inputs), self.off.exists(inputs))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inputs_within_a_word_and_across_words_act_alike() {
        let (low, high) = (Table::<4>::input(2), Table::<4>::input(7));
        let either = low | high;
        assert_eq!(either.support(), 0b1000_0100);
        assert_eq!((either.fixed(1 << 7, false), either.fixed(1 << 2, false)), (low, high));
        assert_eq!(either.algebraic().rows().collect::<Vec<_>>(), [4, 128, 132]);
        assert_eq!(either.algebraic().algebraic(), either);
    }
}
