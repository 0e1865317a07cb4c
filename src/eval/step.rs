//! One lowered operator over columns: by a kernel if there is one, else row by row.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::kernel::Kernel;
use super::text::{self, Outcome};
use super::{Cell, Layout, Pool, Sampler, bits, interpret, number, set_rows};
use crate::term::{Op, Sort, TermId, Terms, Value};

/// The digits that always fit a small integer.
const SMALL_DIGITS: usize = 18;
/// From this length, an operation on a string takes far longer than a look at the clock.
const LONG_STRING: usize = 4096;

#[derive(Clone, Debug)]
pub struct Step {
    op: Op,
    sort: Sort,
    operand_sorts: Box<[Sort]>,
    kernel: Kernel,
}

impl Step {
    /// `op` on operands of `operand_sorts`, giving `sort`.
    pub fn new(op: Op, operand_sorts: &[Sort], sort: Sort) -> Step {
        let last = operand_sorts.last().copied().unwrap_or(sort);
        // Kernels take operands of one sort, and give that sort or a Boolean. None takes regular expressions.
        let is_uniform = op == Op::Ite || operand_sorts.iter().all(|&operand| operand == last);
        let kernel =
            Kernel::new(op, if is_uniform && (sort == last || sort == Sort::Bool) { last } else { Sort::Regex });
        Step { op, sort, operand_sorts: operand_sorts.into(), kernel }
    }

    /// The operator at the head of `term`.
    pub fn of(terms: &Terms, term: TermId) -> Step {
        let sorts: Vec<Sort> = terms.arguments(term).iter().map(|&argument| terms.sort(argument)).collect();
        Step::new(terms.op(term), &sorts, terms.sort(term))
    }

    pub fn op(&self) -> Op {
        self.op
    }

    pub fn sort(&self) -> Sort {
        self.sort
    }

    /// Fills `out`, a whole column of the result's sort.
    #[inline]
    pub fn apply(&self, terms: &Terms, pool: &mut Pool, rows: usize, operands: &[&[u64]], out: &mut [u64]) {
        let layout = Layout::of(self.sort, rows);
        let (lanes, unknown) = out.split_at_mut(layout.lane_words());
        let mut any_unknown = 0;
        let length = unknown.len();
        for (at, word) in unknown.iter_mut().enumerate() {
            *word = operands.iter().fold(0, |word, operand| word | operand[operand.len() - length + at]);
            any_unknown |= *word;
        }
        if !self.kernel.run(rows, operands, lanes) {
            return self.apply_by_row(terms, pool, layout, operands, out);
        }
        if let Some(last) = lanes.last_mut() {
            *last &= layout.last_word_mask();
        }
        if any_unknown != 0 {
            self.settle_unknown(layout, operands, out);
        }
    }

    /// An unknown operand does not matter where another decides the result.
    #[cold]
    fn settle_unknown(&self, layout: Layout, operands: &[&[u64]], out: &mut [u64]) {
        let length = layout.rows().div_ceil(64);
        let mut unknown = layout.unknown(out).to_vec();
        for (at, word) in unknown.iter_mut().enumerate() {
            let open = |operand: &[u64]| operand[operand.len() - length + at];
            match (self.op, operands) {
                (Op::And, _) => *word &= operands.iter().fold(!0, |all, operand| all & (operand[at] | open(operand))),
                (Op::Or, _) => *word &= !out[at],
                (Op::Ite, [test, then, otherwise]) => {
                    *word = open(test) | test[at] & open(then) | !test[at] & open(otherwise)
                }
                _ => {}
            }
        }
        out[layout.lane_words()..].fill(0);
        set_rows(&unknown).for_each(|row| layout.set(out, row, None));
    }

    #[inline(never)]
    fn apply_by_row(&self, terms: &Terms, pool: &mut Pool, layout: Layout, operands: &[&[u64]], out: &mut [u64]) {
        let rows = layout.rows();
        let mut buffer = std::mem::take(&mut pool.buffer);
        let mut fuel = interpret::FUEL;
        let is_on_strings = self.operand_sorts.first() == Some(&Sort::String);
        out[..layout.lane_words()].fill(0);
        for row in 0..rows {
            if layout.get(out, row).is_some() {
                let cell = |at: usize| Layout::of(self.operand_sorts[at], rows).lane(operands[at], row);
                if is_on_strings && pool.string(cell(0)).len().max(buffer.len()) > LONG_STRING && terms.alarm.has_rung()
                {
                    layout.set(out, row, None);
                    continue;
                }
                let result = self
                    .on_cells(pool, cell, &mut buffer)
                    .unwrap_or_else(|| self.on_values(terms, pool, cell, &mut fuel));
                layout.set(out, row, result);
            }
        }
        pool.buffer = buffer;
    }

    /// The result, for the operators that need no [`Value`] here. The inner `None` is an unknown result.
    #[inline]
    fn on_cells(&self, pool: &mut Pool, cell: impl Fn(usize) -> Cell, buffer: &mut Vec<u32>) -> Option<Option<Cell>> {
        let sorts = &self.operand_sorts[..];
        if sorts.iter().enumerate().any(|(at, &sort)| sort == Sort::Int && !Pool::is_small(cell(at))) {
            return None;
        }
        let int = |at| cell(at) as i64;
        let outcome = match (self.op, sorts, self.sort) {
            (Op::Div | Op::Mod, ..) => {
                let result = number::divide(self.op, &int(0), &int(1)).map(|number| number as Cell);
                return result.is_none_or(Pool::is_small).then_some(result);
            }
            (Op::StrToInt, ..) if pool.string(cell(0)).len() <= SMALL_DIGITS => {
                Outcome::Int(text::to_int(pool.string(cell(0))))
            }
            (Op::StrFromInt, ..) => {
                text::from_int(&int(0), buffer);
                Outcome::Text
            }
            (op, [Sort::String, ..], _) => text::sequence(op, |at| pool.string(cell(at)), int, buffer)?,
            (op, [Sort::BitVec(first @ ..=64), ..], Sort::BitVec(..=64)) => {
                let last = sorts.len() - 1;
                return bits::resizing(op, (*first, cell(0)), (sorts[last].bits()?, cell(last))).map(Some);
            }
            _ => return None,
        };
        Some(match outcome {
            Outcome::Text => Some(pool.string_cell(buffer)),
            Outcome::Int(number) => Some(number as Cell),
            Outcome::Bool(truth) => Some(truth.into()),
            Outcome::TooLong => None,
        })
    }

    #[inline(never)]
    fn on_values(
        &self,
        terms: &Terms,
        pool: &mut Pool,
        cell: impl Fn(usize) -> Cell,
        fuel: &mut usize,
    ) -> Option<Cell> {
        let operands: Vec<Value> =
            self.operand_sorts.iter().enumerate().map(|(at, &sort)| pool.value(cell(at), sort)).collect();
        let result = match self.op {
            Op::Uninterpreted(id) if pool.interprets_functions => {
                Sampler::new(terms, &[], FxBuildHasher.hash_one((id, &operands))).value(terms, self.sort)
            }
            Op::Uninterpreted(_) => None,
            op => interpret::call(terms, op, self.sort, &operands, fuel, 0),
        };
        Some(pool.cell(&result?))
    }
}
