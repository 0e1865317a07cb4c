//! The strongest guess about a predicate that covers the states seen so far. It only weakens, and not for ever.
//!
//! A guess has one region for all states, and may have one for each side of some guards. A region holds affine
//! equations, a bound and a congruence for each linear form, and the atoms that have had one truth value throughout.

use num_integer::Integer;

use super::affine::Equations;
use super::states::States;
use super::vocabulary::{Breadth, Form, Vocabulary};
use crate::eval::{Layout, Pool, Program};
use crate::search::horn::tidy::literal;
use crate::term::{Comparison, FunctionId, Op, Relation, Sort, TermId, TermSet, Terms};

/// How often a bound may move to a value that no atom suggests for its form, before it is dropped.
const MOST_MOVES: u8 = 3;

/// Larger numbers come from having seen too few states, and slow the SMT solver down.
const LARGEST_COEFFICIENT: u64 = 1000;
const LARGEST_MODULUS: u64 = 64;

/// What one round of guessing considers.
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    pub breadth: Breadth,
    pub congruences: bool,
    pub guards: usize,
}

pub struct Hull {
    predicate: FunctionId,
    vocabulary: Vocabulary,
    forms: Vec<(Form, Vec<i64>)>,
    congruences: bool,
    atoms: Program,
    /// The first has no guard. A region is `None` while empty.
    regions: Vec<(Option<Guard>, Option<Region>)>,
}

/// The atom and the truth value that select a region.
type Guard = (usize, bool);

struct Region {
    equations: Equations,
    ranges: Vec<Range>,
    truths: Vec<Option<bool>>,
}

/// What is known of one form's values.
#[derive(Clone, Copy)]
struct Range {
    bound: Option<i64>,
    moves: u8,
    /// Every value is `first` plus a multiple of this.
    modulus: u64,
    first: i64,
}

/// A state, as the values of the parameters that are small integers and of the atoms.
struct Point {
    integers: Vec<Option<i64>>,
    truths: Vec<Option<bool>>,
}

/// The value of `form`, unless it overflows or needs an unknown value.
pub fn value_of(form: &Form, integers: &[Option<i64>]) -> Option<i64> {
    form.iter().try_fold(0i64, |sum, &(at, coefficient)| sum.checked_add(coefficient.checked_mul(integers[at]?)?))
}

/// A state's cells as integers. Only those of integer parameters mean anything.
pub fn integers(states: &States, state: usize) -> Vec<Option<i64>> {
    states.cells(state).iter().map(|&cell| Pool::is_small(cell).then_some(cell as i64)).collect()
}

impl Hull {
    pub fn new(terms: &Terms, pool: &mut Pool, predicate: FunctionId, vocabulary: &Vocabulary, scope: Scope) -> Hull {
        let vocabulary = vocabulary.at(scope.breadth);
        let is_plain = |&at: &usize| !matches!(terms.op(vocabulary.atoms[at]), Op::And | Op::Or);
        let guards = (0..vocabulary.atoms.len()).filter(is_plain).take(scope.guards);
        let sides = guards.flat_map(|at| [Some((at, true)), Some((at, false))]);
        Hull {
            predicate,
            forms: vocabulary.forms(terms, scope.breadth),
            congruences: scope.congruences,
            atoms: Program::compile(terms, pool, &vocabulary.atoms, &vocabulary.parameters),
            regions: [None].into_iter().chain(sides).map(|guard| (guard, None)).collect(),
            vocabulary,
        }
    }

    /// Weakens the guess until it covers `batch`, which are states of its predicate.
    pub fn cover(&mut self, terms: &Terms, states: &mut States, batch: &[usize]) {
        let columns = states.columns(terms, self.predicate, batch);
        let inputs: Vec<&[u64]> = columns.iter().map(Vec::as_slice).collect();
        self.atoms.run(terms, &mut states.pool, batch.len(), &inputs);
        let layout = Layout::of(Sort::Bool, batch.len());
        let point = |(row, &state): (usize, &usize)| {
            let truth = |at| layout.get(self.atoms.output(at, &inputs), row).map(|cell| cell == 1);
            Point { integers: integers(states, state), truths: (0..self.vocabulary.atoms.len()).map(truth).collect() }
        };
        let points: Vec<Point> = batch.iter().enumerate().map(point).collect();
        for (guard, region) in &mut self.regions {
            let is_inside = |point: &&Point| guard.is_none_or(|(at, side)| point.truths[at] != Some(!side));
            let inside: Vec<&Point> = points.iter().filter(is_inside).collect();
            let Some(first) = inside.first() else { continue };
            let region = region.get_or_insert_with(|| Region::of(first, &self.vocabulary, &self.forms));
            for point in &inside {
                region.equations.add(&point.integers);
                region
                    .truths
                    .iter_mut()
                    .zip(&point.truths)
                    .for_each(|(held, seen)| *held = held.filter(|_| held == seen));
            }
            for (range, (form, suggested)) in region.ranges.iter_mut().zip(&self.forms) {
                let values = inside.iter().map(|point| value_of(form, &point.integers));
                range.cover(values, suggested, &self.vocabulary.thresholds);
            }
        }
    }

    /// The guess as a conjunction, simplest parts first.
    pub fn formulas(&self, terms: &mut Terms) -> Vec<TermId> {
        let Some(whole) = &self.regions[0].1 else { return vec![terms.bool(false)] };
        let mut formulas = self.facts(terms, whole, None);
        let mut seen: TermSet = formulas.iter().copied().collect();
        for (guard, region) in &self.regions {
            let Some((at, side)) = guard.filter(|&(at, _)| whole.truths[at].is_none()) else { continue };
            let guard = signed(terms, self.vocabulary.atoms[at], side);
            for fact in region.iter().flat_map(|region| self.facts(terms, region, Some(whole))).collect::<Vec<_>>() {
                let mut sides = [terms.not(guard), fact];
                sides.sort_unstable();
                let clause = terms.or(&sides);
                formulas.extend((fact != guard && !seen.contains(&fact) && seen.insert(clause)).then_some(clause));
            }
        }
        formulas
    }

    /// What holds in `region`, less some of what follows from the rest or holds in the `whole`.
    fn facts(&self, terms: &mut Terms, region: &Region, whole: Option<&Region>) -> Vec<TermId> {
        let mut facts = Vec::new();
        for (form, constant) in region.equations.iter() {
            if form.iter().all(|(_, coefficient)| coefficient.unsigned_abs() <= LARGEST_COEFFICIENT) {
                facts.push(Comparison::new(self.vocabulary.linear(&form, constant), Relation::Zero).to_term(terms));
            }
        }
        for (at, (range, (form, _))) in region.ranges.iter().zip(&self.forms).enumerate() {
            let wider = whole.map(|whole| whole.ranges[at]);
            let others = [wider.and_then(|it| it.bound), self.bound_from_singles(region, form)];
            if let Some(bound) =
                range.bound.filter(|&it| range.modulus != 0 && others.iter().flatten().all(|&o| it < o))
            {
                let form = self.vocabulary.linear(form, -bound);
                facts.push(literal(terms, &Comparison::new(form, Relation::AtMostZero)));
            }
            let is_new = wider.is_none_or(|wider| wider.modulus != range.modulus);
            if self.congruences && is_new && at % 2 == 0 && self.is_telling(region, form, range.modulus) {
                facts.push(self.congruence(terms, form, range));
            }
        }
        for (&atom, truth) in self.vocabulary.atoms.iter().zip(&region.truths) {
            // The equations and the bounds cover every comparison but a disequation.
            let is_covered = |truth: &bool| {
                (*truth || terms.op(atom) != Op::Eq) && self.vocabulary.comparison(terms, atom).is_some()
            };
            facts.extend(truth.filter(|truth| !is_covered(truth)).map(|truth| signed(terms, atom, truth)));
        }
        facts
    }

    /// The range of a parameter, or of its negation. These are the first forms.
    fn single(&self, region: &Region, position: usize, is_negated: bool) -> Range {
        let at = self.vocabulary.integers.partition_point(|&it| it < position);
        region.ranges[2 * at + usize::from(is_negated)]
    }

    fn bound_from_singles(&self, region: &Region, form: &Form) -> Option<i64> {
        form.get(1)?;
        form.iter().try_fold(0i64, |sum, &(at, coefficient)| {
            sum.checked_add(self.single(region, at, coefficient < 0).bound?.checked_mul(coefficient.abs())?)
        })
    }

    /// Whether a congruence is worth stating: it is on one parameter, or on two that have none of their own.
    fn is_telling(&self, region: &Region, form: &Form, modulus: u64) -> bool {
        let is_own =
            |&(at, c): &(usize, i64)| c.abs() == 1 && !self.single(region, at, false).modulus.is_multiple_of(modulus);
        (2..=LARGEST_MODULUS).contains(&modulus) && (form.len() == 1 || form.len() == 2 && form.iter().all(is_own))
    }

    fn congruence(&self, terms: &mut Terms, form: &Form, range: &Range) -> TermId {
        let operands = [self.vocabulary.linear(form, 0).to_term(terms), terms.int(range.modulus)];
        let sides = [terms.apply(Op::Mod, &operands), terms.int(range.first.rem_euclid(range.modulus as i64))];
        terms.apply(Op::Eq, &sides)
    }
}

fn signed(terms: &mut Terms, atom: TermId, truth: bool) -> TermId {
    if truth { atom } else { terms.not(atom) }
}

impl Region {
    /// The region of one point, with bounds that are yet to cover it.
    fn of(point: &Point, vocabulary: &Vocabulary, forms: &[(Form, Vec<i64>)]) -> Region {
        let range = |(form, _): &(Form, _)| {
            let first = value_of(form, &point.integers).unwrap_or(0);
            Range { bound: Some(i64::MIN), moves: 0, modulus: 0, first }
        };
        Region {
            equations: Equations::of(&point.integers, &vocabulary.integers),
            ranges: forms.iter().map(range).collect(),
            truths: point.truths.clone(),
        }
    }
}

impl Range {
    fn cover(&mut self, values: impl Iterator<Item = Option<i64>>, suggested: &[i64], thresholds: &[i64]) {
        if self.bound.is_none() && self.modulus == 1 {
            return;
        }
        let (mut greatest, mut hits) = (i64::MIN, 0);
        for value in values {
            let Some(value) = value.filter(|&value| value != i64::MIN) else {
                (self.bound, self.modulus) = (None, 1);
                return;
            };
            if self.modulus != 1 {
                self.modulus = self.modulus.gcd(&value.abs_diff(self.first));
            }
            hits = if value > greatest { 1 } else { hits + usize::from(value == greatest) };
            greatest = greatest.max(value);
        }
        if self.bound.is_none_or(|bound| bound >= greatest) {
            return;
        }
        // A true bound tends to be met often. A value that is met once is more likely just the greatest so far.
        let is_credible = self.modulus == 0 || (hits > 1 && self.moves + 1 < MOST_MOVES);
        let general = if self.moves < MOST_MOVES { thresholds } else { &[] };
        let above = suggested.iter().chain(general).copied().filter(|&threshold| threshold >= greatest);
        self.bound = if is_credible { Some(greatest) } else { above.min() };
        self.moves = self.moves.saturating_add(1);
    }
}
