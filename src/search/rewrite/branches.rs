//! Conditionals: compound conditions turned into nested branches, and branches hidden in macros.

use super::identities::spellings;
use super::places::{Place, Way, bind};
use crate::search::sum::{Order, Ring, Sum, occurs};
use crate::term::{Op, TermId, Terms};

/// Terms that equal the conditional `goal`, and are nearer to what `place` has.
pub fn unfoldings(terms: &mut Terms, place: &Place, goal: TermId) -> Vec<TermId> {
    let (Op::Ite, &[condition, then, otherwise]) = terms.view(goal) else { return Vec::new() };
    let mut found = Vec::new();
    let macros = place.ways.iter().filter(|way| !way.is_flat && terms.op(way.pattern) == Op::Ite);
    for way in macros.collect::<Vec<_>>() {
        found.extend(through_macro(terms, way, [condition, then, otherwise]));
    }
    found.extend(nested(terms, condition, then, otherwise));
    found
}

fn nested(terms: &mut Terms, condition: TermId, then: TermId, otherwise: TermId) -> Option<TermId> {
    let parts = terms.arguments(condition).to_vec();
    Some(match (terms.op(condition), &parts[..]) {
        (Op::Not, &[inner]) => terms.ite(inner, otherwise, then),
        (Op::And, _) => parts.iter().rfold(then, |inner, &part| terms.ite(part, inner, otherwise)),
        (Op::Or, _) => parts.iter().rfold(otherwise, |inner, &part| terms.ite(part, then, inner)),
        (Op::Ite, &[test, left, right]) => {
            let [left, right] = [left, right].map(|branch| terms.ite(branch, then, otherwise));
            terms.ite(test, left, right)
        }
        (Op::Eq, &[left, right]) if terms.sort(left).is_number() => {
            let [below, above] = [[left, right], [right, left]].map(|sides| terms.apply(Op::Le, &sides));
            let inner = terms.ite(above, then, otherwise);
            terms.ite(below, inner, otherwise)
        }
        _ => return None,
    })
}

/// Uses a macro whose condition shares holes with its branches, such as `max` or `(ite (< a 0) b a)`.
fn through_macro(terms: &mut Terms, way: &Way, [condition, then, otherwise]: [TermId; 3]) -> Option<TermId> {
    let goal = terms.apply(Op::Ite, &[condition, then, otherwise]);
    if bind(terms, way.pattern, goal, way.holes.len()).is_some() {
        return None;
    }
    let mut forms = extremum_forms(terms, [condition, then, otherwise]);
    let denial = terms.not(condition);
    for (test, yes, no) in [(condition, then, otherwise), (denial, otherwise, then)] {
        forms.extend([test].into_iter().chain(spellings(terms, test)).map(|test| [test, yes, no]));
    }
    let exact = forms.iter().find_map(|form| {
        let term = terms.apply(Op::Ite, form);
        bind(terms, way.pattern, term, way.holes.len()).map(|_| term)
    });
    exact.or_else(|| forms.into_iter().find_map(|form| as_difference(terms, way, form)))
}

/// If the conditional is the greater or the lesser of its branches, all the ways to say so.
fn extremum_forms(terms: &mut Terms, [condition, then, otherwise]: [TermId; 3]) -> Vec<[TermId; 3]> {
    let Some(order) = Order::of(terms, condition) else { return Vec::new() };
    let compares = |lesser, greater| {
        (lesser, greater) == (order.lesser, order.greater)
            || (terms.sort(lesser).is_number()
                && Sum::difference(terms, lesser, greater) == Sum::difference(terms, order.lesser, order.greater))
    };
    let Some((lesser, greater)) = [(then, otherwise), (otherwise, then)].into_iter().find(|&(a, b)| compares(a, b))
    else {
        return Vec::new();
    };
    let mut forms = Vec::new();
    for strict in [false, true] {
        let order = Order { lesser, greater, strict, ..order };
        for (order, yes, no) in [(order, then, otherwise), (order.negated(), otherwise, then)] {
            forms.extend([order.to_term(terms), order.to_mirrored(terms)].map(|test| [test, yes, no]));
        }
    }
    forms
}

/// With one branch of the macro free and the other fixed at `k`, `ite(c, t, e) = e + ite(c, t, k) − ite(c, e, k)`.
fn as_difference(terms: &mut Terms, way: &Way, [test, yes, no]: [TermId; 3]) -> Option<TermId> {
    let &[pattern, first, second] = terms.arguments(way.pattern) else { return None };
    let is_free = |branch| matches!(terms.op(branch), Op::Hole(..)) && !occurs(terms, branch, pattern);
    let (is_first_free, sort) = (is_free(first), terms.sort(yes));
    if is_first_free == is_free(second) || !Ring::exists(sort) {
        return None;
    }
    let fillers = bind(terms, pattern, test, way.holes.len())?;
    let (tied, chosen, base) = if is_first_free { (second, yes, no) } else { (first, no, yes) };
    let is_bound = |part| if let Op::Hole(at, _) = terms.op(part) { fillers[at as usize].is_some() } else { true };
    if !terms.postorder(&[tied]).into_iter().all(is_bound) {
        return None;
    }
    let fixed = terms.fill_holes(tied, &Vec::from_iter(fillers.iter().map(|filler| filler.unwrap_or(test))));
    let [with_chosen, with_base] = [chosen, base]
        .map(|free| terms.apply(Op::Ite, &if is_first_free { [test, free, fixed] } else { [test, fixed, free] }));
    let gap = terms.apply(Ring::of(sort).sub, &[with_base, with_chosen]);
    Some(terms.apply(Ring::of(sort).sub, &[base, gap]))
}
