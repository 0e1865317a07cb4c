//! Loops over whole columns, with the operator matched outside the loop so that the compiler can vectorise it.
//!
//! Everything here is inlined into [`run`], which is compiled twice: for any processor, and for those with AVX2.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::bits::{self, Lift, Word};
use super::{Layout, Pool, Vectors, number};
use crate::term::{Op, Sort};

/// An operator on operands of one sort. For `ite` that is the sort of the branches.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    op: Op,
    sort: Sort,
    vectors: Vectors,
}

impl Kernel {
    pub fn new(op: Op, sort: Sort) -> Kernel {
        Kernel { op, sort, vectors: Vectors::detect() }
    }

    /// Writes the result's lanes, spare ones included. It returns false if the operands need the exact path.
    #[inline]
    pub fn run(&self, rows: usize, operands: &[&[u64]], out: &mut [u64]) -> bool {
        self.vectors.run(
            #[inline(always)]
            move || run(self.op, self.sort, rows, operands, out),
        )
    }
}

#[inline(always)]
fn run(op: Op, sort: Sort, rows: usize, operands: &[&[u64]], out: &mut [u64]) -> bool {
    let layout = Layout::of(sort, rows);
    let (Some(first), Some(last)) = (operands.first(), operands.last()) else { return false };
    match (op, sort) {
        (_, Sort::Bool) => boolean(op, operands, out),
        (Op::Ite, _) => {
            match layout.lane_bits() {
                8 => select::<u8>(operands, out),
                32 => select::<u32>(operands, out),
                _ => select::<u64>(operands, out),
            }
            true
        }
        (_, Sort::BitVec(width @ ..=8)) => words::<u8>(op, width, layout.lanes(first), layout.lanes(last), out),
        (_, Sort::BitVec(width @ ..=32)) => words::<u32>(op, width, layout.lanes(first), layout.lanes(last), out),
        (_, Sort::BitVec(width @ ..=64)) => words::<u64>(op, width, layout.lanes(first), layout.lanes(last), out),
        (Op::Eq, Sort::Int | Sort::String | Sort::Real) => {
            Lanes::<u64>::new(layout.lanes(first), layout.lanes(last), out).test(|a, b| a == b);
            true
        }
        (_, Sort::Int) => {
            let (first, last) = (layout.lanes(first), layout.lanes(last));
            let is_test = matches!(op, Op::Le | Op::Lt | Op::Ge | Op::Gt);
            let are_small = |cells: &[u64]| cells.iter().fold(true, |all, &cell| all & Pool::is_small(cell));
            number::ordered_ring(op, Lanes::<i64>::new(first, last, out)).is_some()
                && are_small(first) & are_small(last) & (is_test || are_small(out))
        }
        _ => false,
    }
}

#[inline(always)]
fn boolean(op: Op, operands: &[&[u64]], out: &mut [u64]) -> bool {
    let length = out.len();
    let operand = |at: usize| &operands[at.min(operands.len() - 1)][..length];
    let pair = Lanes::<u64>::new(operand(0), operand(1), out);
    match op {
        Op::Not => pair.unary(|a| !a),
        Op::Xor => pair.binary(|a, b| a ^ b),
        Op::Eq => pair.binary(|a, b| !(a ^ b)),
        Op::And => pair.binary(|a, b| a & b),
        Op::Or => pair.binary(|a, b| a | b),
        Op::Ite => {
            pair.binary(|condition, then| condition & then);
            (0..length).for_each(|at| out[at] |= !operand(0)[at] & operand(2)[at]);
            return true;
        }
        _ => return false,
    }
    for further in operands.iter().skip(2) {
        for (word, &next) in out.iter_mut().zip(*further) {
            *word = if op == Op::And { *word & next } else { *word | next };
        }
    }
    true
}

#[inline(always)]
fn words<T: Word + Pod>(op: Op, width: u32, first: &[u64], last: &[u64], out: &mut [u64]) -> bool {
    bits::same_width(op, width, Lanes::<T>::new(first, last, out)).is_some()
}

#[inline(always)]
fn select<T: Pod>(operands: &[&[u64]], out: &mut [u64]) {
    let (then, otherwise): (&[T], &[T]) = (cast_slice(operands[1]), cast_slice(operands[2]));
    let blocks = cast_slice_mut::<u64, T>(out).chunks_mut(64).zip(then.chunks(64).zip(otherwise.chunks(64)));
    for ((out, (then, otherwise)), &condition) in blocks.zip(operands[0]) {
        for (at, (out, (&then, &otherwise))) in out.iter_mut().zip(then.iter().zip(otherwise)).enumerate() {
            *out = std::hint::select_unpredictable(condition >> (at & 63) & 1 != 0, then, otherwise);
        }
    }
}

struct Lanes<'a, T> {
    first: &'a [T],
    last: &'a [T],
    out: &'a mut [u64],
}

impl<'a, T: Pod> Lanes<'a, T> {
    #[inline(always)]
    fn new(first: &'a [u64], last: &'a [u64], out: &'a mut [u64]) -> Self {
        Lanes { first: cast_slice(first), last: cast_slice(last), out }
    }
}

impl<T: Pod> Lift<T> for Lanes<'_, T> {
    type Output = ();

    #[inline(always)]
    fn unary(self, function: impl Fn(T) -> T) {
        self.binary(|a, _| function(a));
    }

    #[inline(always)]
    fn binary(self, function: impl Fn(T, T) -> T) {
        for (out, (&a, &b)) in cast_slice_mut(self.out).iter_mut().zip(self.first.iter().zip(self.last)) {
            *out = function(a, b);
        }
    }

    #[inline(always)]
    fn test(self, function: impl Fn(T, T) -> bool) {
        for (out, (first, last)) in self.out.iter_mut().zip(self.first.chunks(64).zip(self.last.chunks(64))) {
            *out = 0;
            if size_of::<T>() == 1 {
                // Eight results, a byte each, are gathered into eight bits by one multiplication.
                for (at, (first, last)) in first.as_chunks::<8>().0.iter().zip(last.as_chunks::<8>().0).enumerate() {
                    let bytes =
                        u64::from_le_bytes(std::array::from_fn(|lane| function(first[lane], last[lane]).into()));
                    *out |= (bytes.wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * at);
                }
            } else {
                let pairs = first.iter().zip(last).enumerate();
                *out = pairs.fold(0, |word, (at, (&a, &b))| word | u64::from(function(a, b)) << (at & 63));
            }
        }
    }
}
