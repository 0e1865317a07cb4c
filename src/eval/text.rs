//! The meaning of the string and sequence operators, on slices.
//!
//! Positions and lengths are `i64`. A bigger number may be clamped first, since it is out of range either way.

use std::fmt::Display;
use std::ops::Range;

use num_traits::Signed;

use crate::term::Op;

/// The last code point of SMT-LIB's alphabet.
pub const LAST_CHARACTER: u32 = 0x2ffff;

/// A longer result is unknown, so that a few nested operators cannot exhaust memory.
pub(super) const LONGEST: usize = 1 << 20;

/// Where an operator left its result.
pub(super) enum Outcome {
    /// In the output buffer.
    Text,
    Int(i64),
    Bool(bool),
    TooLong,
}

/// The part of a text of `length` that `(str.substr text start count)` takes.
#[inline]
pub fn substring(length: usize, start: i64, count: i64) -> Range<usize> {
    if start < 0 || count <= 0 || start >= length as i64 {
        return 0..0;
    }
    start as usize..start.saturating_add(count).min(length as i64) as usize
}

/// The first position of `pattern` in `text` from `start` on.
#[inline]
pub fn find<T: PartialEq>(text: &[T], pattern: &[T], start: usize) -> Option<usize> {
    let last = text.len().checked_sub(pattern.len())?;
    let Some((first, rest)) = pattern.split_first() else { return (start <= last).then_some(start) };
    (start..last + 1).find(|&at| text[at] == *first && text[at + 1..].iter().zip(rest).all(|(a, b)| a == b))
}

/// The operators that strings and sequences share. `text(i)` and `int(i)` give the ith argument.
#[inline]
pub(super) fn sequence<'a, T: PartialOrd + Clone + 'a>(
    op: Op,
    text: impl Fn(usize) -> &'a [T],
    int: impl Fn(usize) -> i64,
    out: &mut Vec<T>,
) -> Option<Outcome> {
    out.clear();
    match op {
        Op::StrLen => return Some(Outcome::Int(text(0).len() as i64)),
        Op::StrPrefix => return Some(Outcome::Bool(text(1).starts_with(text(0)))),
        Op::StrSuffix => return Some(Outcome::Bool(text(1).ends_with(text(0)))),
        Op::StrContains => return Some(Outcome::Bool(find(text(0), text(1), 0).is_some())),
        Op::StrLt => return Some(Outcome::Bool(text(0) < text(1))),
        Op::StrLe => return Some(Outcome::Bool(text(0) <= text(1))),
        Op::StrIndexOf => {
            let found = usize::try_from(int(2)).ok().and_then(|start| find(text(0), text(1), start));
            return Some(Outcome::Int(found.map_or(-1, |at| at as i64)));
        }
        Op::StrConcat => [text(0), text(1)].iter().for_each(|part| out.extend_from_slice(part)),
        Op::StrAt => out.extend_from_slice(&text(0)[substring(text(0).len(), int(1), 1)]),
        Op::StrSubstr => out.extend_from_slice(&text(0)[substring(text(0).len(), int(1), int(2))]),
        Op::StrReplace | Op::StrReplaceAll => {
            let (whole, pattern, all) = (text(0), text(1), op == Op::StrReplaceAll);
            let next = |from| find(whole, pattern, from).filter(|_| !(all && pattern.is_empty()));
            replace(whole, text(2), all, |from| next(from).map(|at| at..at + pattern.len()), out);
        }
        _ => return None,
    }
    Some(if out.len() > LONGEST { Outcome::TooLong } else { Outcome::Text })
}

/// Copies `text` to `out`, with `by` in place of the first match, or of all. It stops once `out` is too long.
#[inline]
pub(super) fn replace<T: Clone>(
    text: &[T],
    by: &[T],
    all: bool,
    mut next_match: impl FnMut(usize) -> Option<Range<usize>>,
    out: &mut Vec<T>,
) {
    let mut from = 0;
    while let Some(found) = next_match(from) {
        out.extend_from_slice(&text[from..found.start]);
        out.extend_from_slice(by);
        from = found.end;
        if !all || out.len() > LONGEST {
            break;
        }
    }
    out.extend_from_slice(&text[from..]);
}

fn digit(character: u32) -> Option<u8> {
    char::from_u32(character)?.to_digit(10).map(|digit| digit as u8)
}

pub(super) fn is_digit(text: &[u32]) -> bool {
    matches!(text, &[only] if digit(only).is_some())
}

/// `str.to_int`. `N` must have room for as many digits as the text has.
pub fn to_int<N: Signed + From<u8>>(text: &[u32]) -> N {
    let number = text.iter().try_fold(N::zero(), |number, &next| Some(number * N::from(10) + N::from(digit(next)?)));
    number.filter(|_| !text.is_empty()).unwrap_or_else(|| -N::one())
}

/// `str.from_int`, into `out`.
pub fn from_int<N: Signed + Display>(number: &N, out: &mut Vec<u32>) {
    out.clear();
    if !number.is_negative() {
        out.extend(number.to_string().bytes().map(u32::from));
    }
}
