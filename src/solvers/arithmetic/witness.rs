//! Model-based selection: from values that satisfy a formula at one point, terms that satisfy it all around there.
//!
//! The terms come from the formula's own equations and bounds, so there are only so many. Each is tried by
//! evaluation, and so nothing here has to be exact.

use num_integer::Integer;
use num_traits::Signed;

use super::cases::shortest;
use crate::eval::{Assignment, value_at};
use crate::limits::{Limits, Stop};
use crate::search::sum::{Order, Ring, Sum, holders, isolate, literal, number, number_of, occurs};
use crate::term::{Op, Rational, Sort, TermId, TermMap, TermSet, Terms, Value};

/// The bounds nearest to an unknown's value that are tried.
const MOST_BOUNDS: usize = 6;

/// How far from a bound a value is looked for, when remainders matter.
const LONGEST_PERIOD: i64 = 64;

/// A term at which the two sides of `comparison` are equal, as a value for `unknown`.
pub fn root(terms: &mut Terms, comparison: TermId, unknown: TermId) -> Option<TermId> {
    let &[left, right] = terms.arguments(comparison) else { return None };
    if !occurs(terms, unknown, comparison) {
        return None;
    }
    isolate(terms, left, right, unknown).or_else(|| {
        let (coefficient, rest) = linear_in(terms, comparison, unknown)?;
        Some(rest.divided_evenly(&coefficient)?.to_term(terms))
    })
}

/// A positive `coefficient` and a `rest`, where `comparison` compares `coefficient · unknown` with `rest`.
fn linear_in(terms: &Terms, comparison: TermId, unknown: TermId) -> Option<(Rational, Sum)> {
    let &[left, right] = terms.arguments(comparison) else { return None };
    let (coefficient, rest) =
        Ring::exists(terms.sort(left)).then(|| Sum::difference(terms, left, right))?.around(unknown)?;
    let is_linear = rest.coefficients.keys().all(|&atom| !occurs(terms, unknown, atom));
    is_linear.then(|| (coefficient.abs(), rest.scaled(&coefficient.signum())))
}

/// A term for each of `unknowns`, over the other variables, that keeps `formula` true at `point`.
pub fn select(
    terms: &mut Terms,
    mut formula: TermId,
    unknowns: &[TermId],
    point: &Assignment,
    limits: &Limits,
) -> Result<Option<Vec<TermId>>, Stop> {
    let (mut chosen, mut open, mut point) = (unknowns.to_vec(), unknowns.to_vec(), point.clone());
    while let Some(&first) = open.first() {
        limits.check()?;
        let (atoms, values) = decisive_atoms(terms, formula, &open, &point);
        let equations = atoms.iter().filter(|&&(atom, truth)| truth && terms.op(atom) == Op::Eq).collect::<Vec<_>>();
        let defined = equations.into_iter().find_map(|&(equation, _)| {
            open.iter().find_map(|&unknown| {
                let value = root(terms, equation, unknown)?;
                (value_at(terms, value, &values).as_ref() == point.get(&unknown)).then_some((unknown, value))
            })
        });
        let searched = || {
            let mut options = candidates(terms, &atoms, first, &point).into_iter();
            options.find(|&option| keeps_true(terms, formula, &point, first, option)).map(|value| (first, value))
        };
        let Some((unknown, value)) = defined.or_else(searched) else { return Ok(None) };
        point.remove(&unknown);
        chosen.push(formula);
        chosen = terms.replace_all(&chosen, &TermMap::from_iter([(unknown, value)]));
        formula = chosen.pop().unwrap_or(formula);
        open.retain(|&own| own != unknown);
    }
    Ok(Some(chosen.into_iter().map(|term| shortest(terms, term)).collect()))
}

fn keeps_true(terms: &Terms, formula: TermId, point: &Assignment, unknown: TermId, option: TermId) -> bool {
    let mut moved = point.clone();
    let Some(value) = value_at(terms, option, point) else { return false };
    moved.insert(unknown, value);
    value_at(terms, formula, &moved) == Some(Value::Bool(true))
}

/// The atoms with an unknown that make `formula` true at `point`, each with its truth and its conditionals resolved.
fn decisive_atoms(
    terms: &mut Terms,
    formula: TermId,
    unknowns: &[TermId],
    point: &Assignment,
) -> (Vec<(TermId, bool)>, Assignment) {
    let mut values = point.clone();
    for term in terms.postorder(&[formula]) {
        values.extend(value_at(terms, term, &values).map(|value| (term, value)));
    }
    let truth = |term: &TermId| values.get(term).and_then(Value::as_bool);
    let holding: TermSet = unknowns.iter().flat_map(|&unknown| holders(terms, formula, unknown)).collect();
    let (mut atoms, mut seen, mut stack) = (Vec::new(), TermSet::default(), vec![formula]);
    while let Some(term) = stack.pop() {
        if !holding.contains(&term) || !seen.insert(term) {
            continue;
        }
        match (terms.view(term), truth(&term)) {
            ((Op::And, parts), Some(false)) | ((Op::Or, parts), Some(true)) => {
                let deciding = parts.iter().filter(|part| truth(part) == truth(&term));
                stack.extend(deciding.min_by_key(|part| holding.contains(part)));
            }
            ((Op::Ite, &[condition, then, otherwise]), _) => {
                stack.extend([condition, if truth(&condition) == Some(true) { then } else { otherwise }]);
            }
            ((op, parts), known) => {
                stack.extend(parts.iter().rev());
                let is_comparison = op == Op::Eq || (op != Op::Not && Order::of(terms, term).is_some());
                atoms.extend(known.filter(|_| is_comparison).map(|known| (term, known)));
            }
        }
    }
    let (written, truths): (Vec<TermId>, Vec<bool>) = atoms.into_iter().unzip();
    let resolve = |terms: &mut Terms, term, arguments: &[TermId]| match terms.view(term) {
        (Op::Ite, [condition, ..]) if holding.contains(&term) => {
            arguments[if truth(condition) == Some(true) { 1 } else { 2 }]
        }
        _ => terms.with_arguments(term, arguments),
    };
    let resolved = terms.transform(&written, |_, term| holding.contains(&term), resolve);
    (resolved.into_iter().zip(truths).collect(), values)
}

/// Terms to try for `unknown`, the more general first.
fn candidates(terms: &mut Terms, atoms: &[(TermId, bool)], unknown: TermId, point: &Assignment) -> Vec<TermId> {
    let (sort, own) = (terms.sort(unknown), point.get(&unknown));
    let mut found = Vec::new();
    if let Some(own) = own.and_then(number_of) {
        let valued = |&(atom, _): &(TermId, bool)| {
            let bound = root(terms, atom, unknown).or_else(|| floored_root(terms, atom, unknown))?;
            Some((number_of(&value_at(terms, bound, point)?)? - &own, Sum::of(terms, bound)))
        };
        let mut bounds: Vec<(Rational, Sum)> = atoms.iter().filter_map(valued).collect();
        bounds.sort_by_key(|(gap, _)| gap.abs());
        let side = |sign| bounds.iter().find(|(gap, _)| gap.signum() == number(sign)).map(|(_, bound)| bound);
        let between = side(-1).zip(side(1)).filter(|_| sort == Sort::Real);
        let middle = between.map(|(below, above)| below.minus(&above.negated()).scaled(&number(2).recip()));
        bounds.truncate(MOST_BOUNDS);
        bounds.push((own, Sum::constant(sort, number(0))));
        for distance in 0..=period(terms, atoms) {
            let around = |(_, bound): &(Rational, Sum)| [distance, -distance].map(|by| bound.shifted(number(by)));
            found.extend(bounds.iter().flat_map(around).chain(middle.clone()).map(|sum| sum.to_term(terms)));
        }
        found.dedup();
    }
    found.extend(own.and_then(|own| terms.literal(own, sort)));
    found
}

fn floored_root(terms: &mut Terms, comparison: TermId, unknown: TermId) -> Option<TermId> {
    let (coefficient, rest) = linear_in(terms, comparison, unknown).filter(|(_, rest)| rest.sort == Sort::Int)?;
    let parts = [rest.to_term(terms), literal(terms, Sort::Int, &coefficient)];
    Some(terms.apply(Op::Div, &parts))
}

/// After how many steps the remainders in `atoms` repeat.
fn period(terms: &Terms, atoms: &[(TermId, bool)]) -> i64 {
    let parts = terms.postorder(&Vec::from_iter(atoms.iter().map(|&(atom, _)| atom)));
    let divisions = parts.into_iter().filter(|&part| matches!(terms.op(part), Op::Mod | Op::Div));
    let divisors = divisions.filter_map(|division| terms.value(terms.arguments(division)[1])?.as_i64());
    divisors.fold(1, |period, divisor| period.lcm(&divisor.clamp(1, LONGEST_PERIOD)).min(LONGEST_PERIOD))
}
