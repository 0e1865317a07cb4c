//! The one table of inverses: given an operator's result and one operand, what the other must be.

use std::sync::Arc;

use super::Workspace;
use super::goal::Filler;
use crate::eval::{Column, Step};
use crate::search::bank::Bank;
use crate::term::{Has, Op, Sort};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// The open operand is this operator on the target and the known operand, or on those two swapped.
    Undo(Op, Order),
    /// A product: the target divided by the known factor, where that is possible.
    Divide,
    /// `and` (false) or `or` (true): the known operand settles the bits where it has this value.
    Bound(bool),
    /// A shift by a known amount: this opposite shift gives the bits that were not lost.
    Unshift(Op),
    /// See `strings`.
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    TargetFirst,
    KnownFirst,
    TargetAlone,
}

/// How to find the operand at `open`.
fn method(op: Op, open: usize) -> Option<Method> {
    use Method::*;
    use Op::*;
    use Order::*;
    Some(match (op, open) {
        (Not | Neg | BvNot | BvNeg, _) => Undo(op, TargetAlone),
        (RotateLeft(by), _) => Undo(RotateRight(by), TargetAlone),
        (RotateRight(by), _) => Undo(RotateLeft(by), TargetAlone),
        (Xor | BvXor | BvXnor, _) => Undo(op, TargetFirst),
        (Add, _) => Undo(Sub, TargetFirst),
        (BvAdd, _) => Undo(BvSub, TargetFirst),
        (Sub, 0) => Undo(Add, TargetFirst),
        (BvSub, 0) => Undo(BvAdd, TargetFirst),
        (Sub | BvSub, _) => Undo(op, KnownFirst),
        (Mul | BvMul, _) => Divide,
        (And | BvAnd, _) => Bound(false),
        (Or | BvOr, _) => Bound(true),
        (BvShl, 0) => Unshift(BvLshr),
        (BvLshr | BvAshr, 0) => Unshift(BvShl),
        _ => return None,
    })
}

/// What the operand that is not sought ranges over.
#[derive(Debug)]
pub(super) enum Known {
    /// A hole, and its nonterminal.
    Shelf(usize, usize),
    /// A part of the rule that has no hole. A unary operator has an empty one.
    Fixed(Column),
}

impl Known {
    pub fn count(&self, bank: &Bank) -> u32 {
        if let Known::Shelf(_, nonterminal) = *self { bank.shelf(nonterminal).count() } else { 1 }
    }

    #[inline]
    pub fn column<'a>(&'a self, bank: &'a Bank, entry: u32) -> &'a [u64] {
        match self {
            Known::Shelf(_, nonterminal) => bank.shelf(*nonterminal).column(entry),
            Known::Fixed(column) => column,
        }
    }

    pub fn cost(&self, bank: &Bank, entry: u32) -> u32 {
        if let Known::Shelf(_, nonterminal) = *self { bank.shelf(nonterminal).cost(entry) } else { 1 }
    }
}

#[derive(Debug)]
pub(super) struct Inversion {
    pub production: usize,
    pub method: Method,
    /// The operator itself.
    pub forward: Step,
    /// The operator that the method names.
    pub backward: Step,
    /// The sought operand's place among the operands, and its nonterminal.
    pub open: (usize, usize),
    pub known: Known,
}

impl Inversion {
    /// The fillers of the production's holes.
    pub fn fillers(&self, known: u32, open: Filler) -> Vec<Filler> {
        match self.known {
            Known::Shelf(0, _) => vec![Filler::Entry(known), open],
            Known::Shelf(..) => vec![open, Filler::Entry(known)],
            Known::Fixed(_) => vec![open],
        }
    }

    /// The operator's result.
    pub fn apply(&self, space: &mut Workspace, rows: usize, known: &[u64], open: &[u64], out: &mut [u64]) {
        let operands = if self.open.0 == 0 { [open, known] } else { [known, open] };
        self.forward.apply(space.terms, space.pool, rows, &operands[..2 - usize::from(known.is_empty())], out);
    }

    /// The open operand, for [`Method::Undo`] and [`Method::Unshift`].
    #[inline]
    pub fn undo(&self, space: &mut Workspace, rows: usize, target: &[u64], known: &[u64], out: &mut [u64]) {
        let operands: &[&[u64]] = match self.method {
            Method::Undo(_, Order::KnownFirst) => &[known, target],
            Method::Undo(_, Order::TargetAlone) => &[target],
            _ => &[target, known],
        };
        self.backward.apply(space.terms, space.pool, rows, operands, out);
    }
}

/// The inversions of each nonterminal's productions, with macros seen through.
pub(super) fn of_bank(space: &mut Workspace, bank: &Bank) -> Vec<Arc<[Inversion]>> {
    let mut all: Vec<Vec<Inversion>> = (0..bank.nonterminals()).map(|_| Vec::new()).collect();
    for (index, production) in bank.productions().iter().enumerate().filter(|(_, own)| !own.rule.holes.is_empty()) {
        let (holes, sort) = (&production.rule.holes, space.terms.sort(production.meaning));
        let (op, operands) = (space.terms.op(production.meaning), space.terms.arguments(production.meaning).to_vec());
        let forward = Step::of(space.terms, production.meaning);
        let mut add = |method, open, known| {
            let backward = match method {
                Method::Undo(undo, _) | Method::Unshift(undo) => Step::new(undo, &vec![sort; operands.len()], sort),
                _ => forward.clone(),
            };
            all[production.nonterminal].push(Inversion {
                production: index,
                method,
                forward: forward.clone(),
                backward,
                open,
                known,
            });
        };
        if production.operator().is_some() && super::strings::is_invertible(op, bank.shelf(holes[0]).sort(), sort) {
            let known = if holes.len() == 1 { Known::Fixed(Column::new()) } else { Known::Shelf(0, holes[0]) };
            add(Method::Text, (holes.len() - 1, holes[holes.len() - 1]), known);
            continue;
        }
        if operands.len() > 2 || !matches!(sort, Sort::Bool | Sort::Int | Sort::BitVec(..=64)) {
            continue;
        }
        for open in usize::from(production.is_symmetric())..operands.len() {
            let (Some(method), Op::Hole(hole, _)) = (method(op, open), space.terms.op(operands[open])) else {
                continue;
            };
            let known = match operands.get(1 - open).map(|&other| (other, space.terms.op(other))) {
                None => Known::Fixed(Column::new()),
                Some((_, Op::Hole(other, _))) if other != hole => Known::Shelf(other as usize, holes[other as usize]),
                Some((other, _)) if space.terms.has(other, Has::Hole) => continue,
                Some((other, _)) => Known::Fixed(bank.inputs().evaluate(space.terms, space.pool, other)),
            };
            if holes.len() == 1 + usize::from(matches!(known, Known::Shelf(..))) {
                add(method, (open, holes[hole as usize]), known);
            }
        }
    }
    all.into_iter().map(Arc::from).collect()
}

/// The `factor` with `known * factor = product`, and the bits of it that this fixes, in a lane of `sort`.
#[inline]
pub(super) fn divide(sort: Sort, product: u64, known: u64) -> Option<(u64, u64)> {
    let Sort::BitVec(width) = sort else {
        let (product, known) = (product as i64, known as i64);
        return match product.checked_rem(known) {
            Some(0) => Some(((product / known) as u64, u64::MAX)),
            _ => (product == 0).then_some((0, 0)),
        };
    };
    let zeros = known.trailing_zeros();
    if known == 0 || product.trailing_zeros() < zeros {
        return (product == 0).then_some((0, 0));
    }
    // Newton's iteration doubles the right bits of an odd number's inverse, from five.
    let odd = known >> zeros;
    let inverse = (0..4)
        .fold(odd.wrapping_mul(3) ^ 2, |inverse, _| inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse))));
    let fixed = u64::MAX >> (64 - width + zeros);
    Some(((product >> zeros).wrapping_mul(inverse) & fixed, fixed))
}
