//! Bit-vectors that are only compared and chosen among, as in a maximum or a sorting network, restated as integers.
//!
//! An SMT solver must find transitivity bit by bit, which takes it minutes for a dozen words.

use num_bigint::BigInt;

use crate::term::{Has, Op, Sort, TermId, Terms};

/// With fewer comparisons, the bits are no obstacle.
const FEWEST_COMPARISONS: usize = 8;

/// A formula over integers that has a model whenever `formula` has one. The converse need not hold.
pub fn over_integers(terms: &mut Terms, formula: TermId) -> Option<TermId> {
    let is_bits = |terms: &Terms, term| matches!(terms.sort(term), Sort::BitVec(_));
    let subterms = terms.postorder(&[formula]);
    let count = |family: [Op; 4]| subterms.iter().filter(|&&term| family.contains(&terms.op(term))).count();
    let family =
        [Op::UNSIGNED_ORDER, Op::SIGNED_ORDER].into_iter().find(|&family| count(family) >= FEWEST_COMPARISONS)?;
    let is_plain = |&term: &TermId| match terms.view(term) {
        (Op::Variable(_) | Op::Constant(_) | Op::Ite | Op::Eq, _) => true,
        (op, arguments) => family.contains(&op) || !arguments.iter().chain([&term]).any(|&it| is_bits(terms, it)),
    };
    if terms.has(formula, Has::Quantifier) || !subterms.iter().all(is_plain) {
        return None;
    }
    let restate = |terms: &mut Terms, term, arguments: &[TermId]| {
        if let Some((width, bits)) = terms.value(term).and_then(|value| value.as_bits()) {
            let is_negative = family == Op::SIGNED_ORDER && bits.bit(u64::from(width) - 1);
            return terms.int(BigInt::from(bits) - (BigInt::from(is_negative) << width));
        }
        match family.iter().position(|&op| op == terms.op(term)) {
            Some(at) => terms.apply(Op::NUMBER_ORDER[at], arguments),
            None if terms.is_variable(term) && is_bits(terms, term) => terms.variable("rank", Sort::Int),
            None => terms.with_arguments(term, arguments),
        }
    };
    terms.transform(&[formula], |_, _| true, restate).pop()
}
