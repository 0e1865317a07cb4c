//! The meaning of the bit-vector operators, for lanes of any size.

use std::ops::{BitAnd, BitOr, BitXor, Div, Rem, Shl, Shr};

use num_bigint::BigUint;
use num_traits::{One, ToPrimitive, Zero};

use crate::term::Op;

/// An unsigned number with room for a bit-vector.
pub trait Word: Clone + Ord + Zero + One + Div<Output = Self> + Rem<Output = Self> + Shifts + Bitwise {
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// The number, if it is below `bound`.
    fn below(&self, bound: u32) -> Option<u32>;
    fn ones(width: u32) -> Self;
}

pub trait Shifts: Shl<u32, Output = Self> + Shr<u32, Output = Self> {}
impl<T: Shl<u32, Output = T> + Shr<u32, Output = T>> Shifts for T {}

pub trait Bitwise: BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Sized {}
impl<T: BitAnd<Output = T> + BitOr<Output = T> + BitXor<Output = T>> Bitwise for T {}

macro_rules! machine_word {
    ($($word:ty),*) => {$(
        impl Word for $word {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            #[inline(always)]
            fn below(&self, bound: u32) -> Option<u32> {
                (*self < bound as $word).then_some(*self as u32)
            }

            #[inline(always)]
            fn ones(width: u32) -> Self {
                <$word>::MAX >> (<$word>::BITS - width)
            }
        }
    )*};
}

machine_word!(u8, u32, u64);

impl Word for BigUint {
    fn plus(self, other: Self) -> Self {
        self + other
    }

    fn times(self, other: Self) -> Self {
        self * other
    }

    fn below(&self, bound: u32) -> Option<u32> {
        self.to_u32().filter(|&number| number < bound)
    }

    fn ones(width: u32) -> Self {
        (BigUint::one() << width) - 1u8
    }
}

/// Applies a scalar function to whatever holds the operands: one value, or a column.
pub trait Lift<T> {
    type Output;
    fn unary(self, function: impl Fn(T) -> T) -> Self::Output;
    fn binary(self, function: impl Fn(T, T) -> T) -> Self::Output;
    fn test(self, function: impl Fn(T, T) -> bool) -> Self::Output;
}

struct Width<T> {
    bits: u32,
    ones: T,
}

impl<T: Word> Width<T> {
    #[inline(always)]
    fn cut(&self, a: T) -> T {
        a & self.ones.clone()
    }

    #[inline(always)]
    fn not(&self, a: T) -> T {
        a ^ self.ones.clone()
    }

    #[inline(always)]
    fn neg(&self, a: T) -> T {
        self.cut(self.not(a).plus(T::one()))
    }

    /// Shifts the signed order onto the unsigned one.
    #[inline(always)]
    fn biased(&self, a: T) -> T {
        a ^ (T::one() << (self.bits - 1))
    }

    #[inline(always)]
    fn is_negative(&self, a: &T) -> bool {
        *a > self.ones.clone() >> 1
    }

    #[inline(always)]
    fn neg_if(&self, negate: bool, a: T) -> T {
        if negate { self.neg(a) } else { a }
    }

    #[inline(always)]
    fn abs(&self, a: T) -> T {
        self.neg_if(self.is_negative(&a), a)
    }

    #[inline(always)]
    fn udiv(&self, a: T, b: T) -> T {
        if b.is_zero() { self.ones.clone() } else { a / b }
    }

    #[inline(always)]
    fn urem(&self, a: T, b: T) -> T {
        if b.is_zero() { a } else { a % b }
    }

    #[inline(always)]
    fn srem(&self, a: T, b: T) -> T {
        self.neg_if(self.is_negative(&a), self.urem(self.abs(a), self.abs(b)))
    }

    #[inline(always)]
    fn smod(&self, a: T, b: T) -> T {
        let signs_differ = self.is_negative(&a) != self.is_negative(&b);
        let remainder = self.srem(a, b.clone());
        if signs_differ && !remainder.is_zero() { self.cut(remainder.plus(b)) } else { remainder }
    }

    #[inline(always)]
    fn lshr(&self, a: T, b: T) -> T {
        b.below(self.bits).map_or(T::zero(), |by| a >> by)
    }

    #[inline(always)]
    fn ashr(&self, a: T, b: T) -> T {
        let sign = if self.is_negative(&a) { self.ones.clone() } else { T::zero() };
        self.lshr(a ^ sign.clone(), b) ^ sign
    }

    #[inline(always)]
    fn rotate_left(&self, a: T, by: u32) -> T {
        if by == 0 { a } else { self.cut(a.clone() << by) | (a >> (self.bits - by)) }
    }
}

/// The operators whose operands have one width, and whose result has that width or is a Boolean.
#[inline(always)]
pub fn same_width<T: Word, L: Lift<T>>(op: Op, bits: u32, lift: L) -> Option<L::Output> {
    let w = &Width { bits, ones: T::ones(bits) };
    Some(match op {
        Op::BvNot => lift.unary(|a| w.not(a)),
        Op::BvNeg => lift.unary(|a| w.neg(a)),
        Op::RotateLeft(by) => lift.unary(|a| w.rotate_left(a, by % bits)),
        Op::RotateRight(by) => lift.unary(|a| w.rotate_left(a, (bits - by % bits) % bits)),
        Op::BvAnd => lift.binary(|a, b| a & b),
        Op::BvOr => lift.binary(|a, b| a | b),
        Op::BvXor => lift.binary(|a, b| a ^ b),
        Op::BvNand => lift.binary(|a, b| w.not(a & b)),
        Op::BvNor => lift.binary(|a, b| w.not(a | b)),
        Op::BvXnor => lift.binary(|a, b| w.not(a ^ b)),
        Op::BvAdd => lift.binary(|a, b| w.cut(a.plus(b))),
        Op::BvSub => lift.binary(|a, b| w.cut(a.plus(w.neg(b)))),
        Op::BvMul => lift.binary(|a, b| w.cut(a.times(b))),
        Op::BvUdiv => lift.binary(|a, b| w.udiv(a, b)),
        Op::BvUrem => lift.binary(|a, b| w.urem(a, b)),
        Op::BvSdiv => lift.binary(|a, b| w.neg_if(w.is_negative(&a) != w.is_negative(&b), w.udiv(w.abs(a), w.abs(b)))),
        Op::BvSrem => lift.binary(|a, b| w.srem(a, b)),
        Op::BvSmod => lift.binary(|a, b| w.smod(a, b)),
        Op::BvShl => lift.binary(|a, b| b.below(bits).map_or(T::zero(), |by| w.cut(a << by))),
        Op::BvLshr => lift.binary(|a, b| w.lshr(a, b)),
        Op::BvAshr => lift.binary(|a, b| w.ashr(a, b)),
        Op::Eq => lift.test(|a, b| a == b),
        Op::BvUlt => lift.test(|a, b| a < b),
        Op::BvUle => lift.test(|a, b| a <= b),
        Op::BvUgt => lift.test(|a, b| a > b),
        Op::BvUge => lift.test(|a, b| a >= b),
        Op::BvSlt => lift.test(|a, b| w.biased(a) < w.biased(b)),
        Op::BvSle => lift.test(|a, b| w.biased(a) <= w.biased(b)),
        Op::BvSgt => lift.test(|a, b| w.biased(a) > w.biased(b)),
        Op::BvSge => lift.test(|a, b| w.biased(a) >= w.biased(b)),
        _ => return None,
    })
}

/// The operators that change the width. Each operand comes with its own; `T` must have room for the result.
#[inline]
pub fn resizing<T: Word>(op: Op, (width, a): (u32, T), (last_width, last): (u32, T)) -> Option<T> {
    let bit = |truth| if truth { T::one() } else { T::zero() };
    Some(match op {
        Op::BvConcat => (a << last_width) | last,
        Op::Extract(high, low) => (a >> low) & T::ones(high - low + 1),
        Op::SignExtend(more) if a > T::ones(width) >> 1 => a | (T::ones(width + more) ^ T::ones(width)),
        Op::ZeroExtend(_) | Op::SignExtend(_) => a,
        Op::Repeat(times) => a.times(T::ones(width * times) / T::ones(width)),
        Op::BvComp => bit(a == last),
        Op::BvRedor => bit(!a.is_zero()),
        Op::BvRedand => bit(a == T::ones(width)),
        _ => return None,
    })
}
