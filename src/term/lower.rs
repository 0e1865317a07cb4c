//! Lowering: the small core of forms that the evaluator and the solvers have to know.
//!
//! A lowered term has no `=>`, `distinct` or `divisible`, and no definition but recursive ones. `and` and `or` have
//! two or more operands. Every other operator has its least number: `(+ a b c)` becomes `(+ (+ a b) c)`.

use super::{Has, Op, TermId, Terms};

impl Terms {
    pub fn lower(&mut self, term: TermId) -> TermId {
        self.lower_within(term, usize::MAX).unwrap_or(term)
    }

    /// [`Terms::lower`], unless the arena would pass `most_terms`, as it can when definitions nest.
    pub fn lower_within(&mut self, term: TermId, most_terms: usize) -> Option<TermId> {
        if !self.has(term, Has::Sugar) {
            return Some(term);
        }
        let mut fits = true;
        let lowered = self.transform(
            &[term],
            |terms, term| terms.has(term, Has::Sugar),
            |terms, term, arguments| {
                let pairs = if terms.op(term) == Op::Distinct { arguments.len().saturating_pow(2) } else { 0 };
                fits &= terms.count().saturating_add(pairs) <= most_terms;
                if fits { terms.lower_head(term, arguments) } else { term }
            },
        );
        (fits && self.count() <= most_terms).then_some(lowered[0])
    }

    pub(super) fn is_sugar(&self, op: Op, arity: usize) -> bool {
        match op {
            Op::Implies | Op::Distinct | Op::Divisible(_) => true,
            Op::Defined(id) => !self[id].recursive,
            Op::And | Op::Or => arity == 1,
            _ => arity != 2 && (op.is_left_associative() || op.is_chainable()),
        }
    }

    fn lower_head(&mut self, term: TermId, arguments: &[TermId]) -> TermId {
        match self.op(term) {
            op if !self.is_sugar(op, arguments.len()) => self.with_arguments(term, arguments),
            Op::Defined(id) => self.substitute(self[id].lowered, &self[id].parameters.clone(), arguments),
            Op::Implies => {
                let premises = arguments.len() - 1;
                let mut operands: Vec<TermId> =
                    arguments[..premises].iter().map(|&premise| self.not(premise)).collect();
                operands.push(arguments[premises]);
                self.or(&operands)
            }
            Op::Distinct => {
                let mut differences = Vec::new();
                for (at, &left) in arguments.iter().enumerate() {
                    for &right in &arguments[at + 1..] {
                        let same = self.equal(left, right);
                        differences.push(self.not(same));
                    }
                }
                self.and(&differences)
            }
            Op::Divisible(divisor) => {
                let (divisor, zero) = (self.int(divisor), self.int(0));
                let remainder = self.apply(Op::Mod, &[arguments[0], divisor]);
                self.equal(remainder, zero)
            }
            op if op.is_chainable() => {
                let links: Vec<TermId> = arguments.windows(2).map(|pair| self.apply(op, pair)).collect();
                self.and(&links)
            }
            op @ (Op::Add | Op::Mul | Op::Xor | Op::StrConcat) if arguments.len() > LONGEST_CHAIN => {
                let (left, right) = arguments.split_at(arguments.len() / 2);
                let halves = [left, right].map(|half| self.apply(op, half));
                let halves = halves.map(|half| self.lower(half));
                self.apply(op, &halves)
            }
            op => arguments[1..].iter().fold(arguments[0], |left, &right| self.apply(op, &[left, right])),
        }
    }
}

/// A longer sum is split in halves, so that a wide term does not become a deep one.
const LONGEST_CHAIN: usize = 64;
