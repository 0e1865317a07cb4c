//! The meaning of the arithmetic operators, for machine integers, big integers and rationals.

use num_bigint::BigInt;
use num_traits::{Euclid, Signed};

use super::bits::Lift;
use crate::term::{Op, Rational};

/// For `i64` the operands are within ±2^62, so only a product can overflow. It saturates, and the caller sees that.
pub trait Number: Signed + Ord {
    fn plus(self, other: Self) -> Self {
        self + other
    }

    fn minus(self, other: Self) -> Self {
        self - other
    }

    fn times(self, other: Self) -> Self {
        self * other
    }
}

impl Number for BigInt {}
impl Number for Rational {}

impl Number for i64 {
    #[inline(always)]
    fn plus(self, other: i64) -> i64 {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn minus(self, other: i64) -> i64 {
        self.wrapping_sub(other)
    }

    #[inline(always)]
    fn times(self, other: i64) -> i64 {
        self.saturating_mul(other)
    }
}

/// The operators that integers and reals share.
#[inline(always)]
pub fn ordered_ring<T: Number, L: Lift<T>>(op: Op, lift: L) -> Option<L::Output> {
    Some(match op {
        Op::Neg => lift.unary(|a| T::zero().minus(a)),
        Op::Abs => lift.unary(|a| if a.is_negative() { T::zero().minus(a) } else { a }),
        Op::Add => lift.binary(T::plus),
        Op::Sub => lift.binary(T::minus),
        Op::Mul => lift.binary(T::times),
        Op::Le => lift.test(|a, b| a <= b),
        Op::Lt => lift.test(|a, b| a < b),
        Op::Ge => lift.test(|a, b| a >= b),
        Op::Gt => lift.test(|a, b| a > b),
        _ => return None,
    })
}

/// `div` or `mod`. The remainder is never negative, and a divisor of zero gives no fixed value.
#[inline(always)]
pub fn divide<T: Number + Euclid>(op: Op, dividend: &T, divisor: &T) -> Option<T> {
    (!divisor.is_zero())
        .then(|| if op == Op::Div { dividend.div_euclid(divisor) } else { dividend.rem_euclid(divisor) })
}
