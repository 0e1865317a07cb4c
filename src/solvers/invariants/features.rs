//! The tests that a predicate's decision tree may make, as bitsets over its examples.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::eval::{Layout, Pool, Program};
use crate::limits::{Limits, Stop};
use crate::search::horn::guess::{Breadth, States, Vocabulary, integers, order_of, value_of};
use crate::search::tree::{self, Tree};
use crate::term::{Comparison, FunctionId, Relation, Sort, TermId, Terms};

const MOST_LEAVES: usize = 300;

/// Past this many tests, only those on one parameter are added.
const MOST_TESTS: usize = 4000;

/// A parameter that is no integer is compared with at most this many of its values.
const MOST_VALUES: usize = 64;

enum Test {
    Atom(TermId),
    Bound(Comparison),
}

pub struct Features {
    examples: Vec<usize>,
    tests: Vec<Test>,
    columns: Vec<Vec<u64>>,
    seen: FxHashSet<Vec<u64>>,
    /// The first so many tests use only numbers from the rules. Trees of those generalise, so they are tried first.
    written: usize,
}

fn bitset(bits: impl ExactSizeIterator<Item = bool>) -> Vec<u64> {
    let mut words = vec![0; bits.len().div_ceil(64)];
    bits.enumerate().for_each(|(row, bit)| words[row / 64] |= u64::from(bit) << (row % 64));
    words
}

impl Features {
    pub fn new(
        terms: &mut Terms,
        states: &mut States,
        predicate: FunctionId,
        vocabulary: &Vocabulary,
        examples: Vec<usize>,
        limits: &Limits,
    ) -> Result<Features, Stop> {
        let rows = examples.len();
        let columns = states.columns(terms, predicate, &examples);
        let points: Vec<_> = examples.iter().map(|&example| integers(states, example)).collect();
        let mut features =
            Features { examples, tests: Vec::new(), columns: Vec::new(), seen: FxHashSet::default(), written: 0 };
        if rows == 0 {
            return Ok(features);
        }
        let inputs: Vec<_> = vocabulary.parameters.iter().copied().zip(columns.iter().map(Vec::as_slice)).collect();
        features.add_atoms(terms, &mut states.pool, &vocabulary.atoms, &inputs);
        let forms = vocabulary.forms(terms, Breadth::Pairs);
        for is_written in [true, false] {
            features.written = features.tests.len();
            for (form, suggested) in forms.iter().step_by(2) {
                limits.check()?;
                let values: Option<Vec<i64>> = points.iter().map(|point| value_of(form, point)).collect();
                let Some(values) = values.filter(|_| form.len() == 1 || features.tests.len() < MOST_TESTS) else {
                    continue;
                };
                let mut bounds =
                    if is_written { [&suggested[..], &vocabulary.thresholds].concat() } else { values.clone() };
                bounds.sort_unstable_by_key(|&bound| (bound.unsigned_abs(), bound));
                bounds.dedup();
                for bound in bounds.into_iter().filter(|&bound| bound != i64::MIN) {
                    let test = || Test::Bound(Comparison::new(vocabulary.linear(form, -bound), Relation::AtMostZero));
                    features.add(bitset(values.iter().map(|&value| value <= bound)), test);
                }
            }
        }
        for &(parameter, column) in &inputs {
            limits.check()?;
            let sort = terms.sort(parameter);
            let Some(order) = order_of(sort) else { continue };
            let mut atoms = Vec::new();
            for value in
                (0..rows).filter_map(|row| states.pool.value_in(column, sort, rows, row)).collect::<BTreeSet<_>>()
            {
                atoms.extend(terms.literal(&value, sort).map(|bound| terms.apply(order, &[parameter, bound])));
            }
            features.add_atoms(terms, &mut states.pool, &atoms[..atoms.len().min(MOST_VALUES)], &inputs);
        }
        Ok(features)
    }

    fn add_atoms(&mut self, terms: &Terms, pool: &mut Pool, atoms: &[TermId], inputs: &[(TermId, &[u64])]) {
        let rows = self.examples.len();
        let layout = Layout::of(Sort::Bool, rows);
        for (&atom, truths) in atoms.iter().zip(Program::columns(terms, pool, atoms, rows, inputs)) {
            if layout.is_known(&truths) {
                self.add(bitset((0..rows).map(|row| layout.lane(&truths, row) == 1)), || Test::Atom(atom));
            }
        }
    }

    fn add(&mut self, column: Vec<u64>, test: impl FnOnce() -> Test) {
        if self.seen.insert(column.clone()) {
            self.tests.push(test());
            self.columns.push(column);
        }
    }

    /// A tree whose leaves are 0 for false and 1 for true, and which agrees with each example that has a label.
    pub fn learn(&self, label: impl Fn(usize) -> Option<bool>, limits: &Limits) -> Result<Option<Tree>, Stop> {
        let labels: Vec<Option<bool>> = self.examples.iter().map(|&example| label(example)).collect();
        let [denied, held] = [false, true].map(|truth| bitset(labels.iter().map(|&label| label == Some(truth))));
        let rows = bitset(labels.iter().map(Option::is_some));
        let columns: Vec<&[u64]> = self.columns.iter().map(Vec::as_slice).collect();
        match tree::learn(&rows, &[&denied, &held], &columns[..self.written], MOST_LEAVES, limits)? {
            None => tree::learn(&rows, &[&denied, &held], &columns, MOST_LEAVES, limits),
            found => Ok(found),
        }
    }

    /// Each example, with what `tree` says of it.
    pub fn classify(&self, tree: &Tree) -> impl Iterator<Item = (usize, bool)> {
        self.examples.iter().enumerate().map(move |(row, &example)| {
            let mut node = tree;
            while let Tree::Split { condition, then, otherwise } = node {
                node = if self.columns[*condition][row / 64] >> (row % 64) & 1 == 1 { then } else { otherwise };
            }
            (example, *node == Tree::Leaf(1))
        })
    }

    pub fn formula(&self, terms: &mut Terms, tree: &Tree) -> TermId {
        let leaves = [terms.bool(false), terms.bool(true)];
        tree.fold(&mut |leaf| leaves[leaf], &mut |test, then, otherwise| {
            let passed = match &self.tests[test] {
                Test::Atom(atom) => *atom,
                Test::Bound(comparison) => comparison.to_term(terms),
            };
            let failed = terms.not(passed);
            let sides = [terms.implies(passed, then), terms.implies(failed, otherwise)];
            terms.and(&sides)
        })
    }
}
