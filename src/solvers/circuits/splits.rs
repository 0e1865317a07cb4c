//! Ways to divide a goal between the operands of a gate.
//!
//! A strong split lets each of two operands ignore some inputs. A weak one only leaves each less to do: it follows a
//! subterm of the specification, a cofactor, or a half of the algebraic normal form.

use super::gate::Gate;
use super::network::Network;
use super::table::{Goal, Inputs, Table, each};

/// The sets of shared inputs to try for one goal and gate. Small sets come first.
const MOST_SHARED_SETS: usize = 128;

/// The partitions to look at for one set of shared inputs.
const MOST_PARTITIONS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split<const W: usize> {
    /// The goal of the first operand. The others get what it leaves.
    pub first: Goal<W>,
    pub others_ignore: Inputs,
    /// The second operand, if it is not left open.
    pub second: Option<Table<W>>,
}

/// The splits that copy a gate of the specification, from among `pairs` of operands, with negations moved as needed.
pub fn copied<const W: usize>(gate: &Gate<W>, goal: Goal<W>, pairs: &[[Table<W>; 2]]) -> Vec<(f64, Split<W>)> {
    let variants = pairs.iter().flat_map(|&[a, b]| [[a, b], [!a, b], [a, !b], [!a, !b]]);
    let is_proper = |pair: &[Table<W>; 2]| pair.iter().all(|&operand| !goal.admits(operand) && !goal.admits(!operand));
    let fitting =
        variants.filter(|pair| gate.arity() == 2 && goal.admits(gate.apply(|at| pair[at])) && is_proper(pair));
    fitting
        .map(|[first, second]| (0.0, Split { first: Goal::exactly(first), others_ignore: 0, second: Some(second) }))
        .collect()
}

enum Kind<const W: usize> {
    /// A conjunction, up to negations: both operands must hold on `goal.on`, and one must fail on `goal.off`.
    Conjunction {
        goal: Goal<W>,
        negates_first: bool,
    },
    /// A sum over GF(2), of a function that meets the goal.
    Parity(Table<W>),
    Other,
}

pub struct Splitter<'a, const W: usize> {
    network: &'a Network<W>,
    gate: &'a Gate<W>,
    goal: Goal<W>,
    support: Inputs,
    kind: Kind<W>,
}

/// The literals in the algebraic normal form of a function that meets `goal`: a guess at how hard it is.
fn difficulty<const W: usize>(goal: Goal<W>) -> u32 {
    let literals = |table: Table<W>| table.algebraic().rows().map(usize::count_ones).sum::<u32>();
    literals(goal.on).min(literals(goal.off))
}

fn subsets(set: Inputs) -> impl Iterator<Item = Inputs> {
    std::iter::successors(Some(set), move |&subset| subset.checked_sub(1).map(|less| less & set))
}

impl<'a, const W: usize> Splitter<'a, W> {
    /// `goal` must depend on its essential inputs alone.
    pub fn new(network: &'a Network<W>, gate: &'a Gate<W>, goal: Goal<W>) -> Self {
        let truths = gate.truths().filter(|_| gate.arity() == 2).unwrap_or_default();
        let is_lone = |&at: &usize| truths.iter().filter(|&&truth| truth == truths[at]).count() == 1;
        let kind = match ((0..truths.len()).find(is_lone), &truths[..]) {
            (Some(lone), _) => Kind::Conjunction { goal: goal.negated_if(!truths[lone]), negates_first: lone & 1 == 0 },
            (None, &[a, b, c, d]) if a == d && b == c && a != b => {
                let is_simpler = difficulty(Goal::exactly(goal.on)) <= difficulty(Goal::exactly(goal.off));
                Kind::Parity(if is_simpler { goal.on } else { !goal.off })
            }
            _ => Kind::Other,
        };
        Splitter { network, gate, goal, support: goal.essential(), kind }
    }

    /// Up to `most` strong splits, each with a cost: few shared inputs first, then an even load.
    pub fn strong(&self, most: usize) -> Vec<(f64, Split<W>)> {
        if matches!(self.kind, Kind::Other) {
            return Vec::new();
        }
        let mut tied: Vec<Inputs> = vec![0; self.network.inputs];
        for (one, other) in each(self.support).flat_map(|one| each(self.support).map(move |other| (one, other))) {
            if one < other && self.apart(1 << one, 1 << other).is_none() {
                tied[one] |= 1 << other;
                tied[other] |= 1 << one;
            }
        }
        let mut shared_sets: Vec<Inputs> = subsets(self.support).collect();
        shared_sets.sort_by_key(|shared| shared.count_ones());
        shared_sets.truncate(MOST_SHARED_SETS);
        let mut splits = Vec::new();
        for equally_large in shared_sets.chunk_by(|a, b| a.count_ones() == b.count_ones()) {
            let mut partitions: Vec<(f64, Inputs, Inputs)> = Vec::new();
            for &shared in equally_large {
                let rest = self.support & !shared;
                let is_cut = |&own: &Inputs| own != 0 && own != rest && each(own).all(|at| tied[at] & rest & !own == 0);
                let priced = |own: Inputs| Some((self.cost(own | shared, self.support & !own)?, own, rest & !own));
                partitions.extend(subsets(rest).filter(is_cut).take(MOST_PARTITIONS).filter_map(priced));
            }
            partitions.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (cost, own, others) in partitions.into_iter().take(4 * most) {
                let firsts = self.apart(own, others).into_iter().flat_map(|first| self.polarities(first));
                splits.extend(firsts.map(|first| (cost, Split { first, others_ignore: own, second: None })));
                if splits.len() >= most {
                    return splits;
                }
            }
        }
        splits
    }

    /// The price of operands with these inputs, if both have room.
    fn cost(&self, first: Inputs, second: Inputs) -> Option<f64> {
        let side = |hole: usize, inputs: Inputs| {
            let nonterminal = self.gate.rule.holes[hole];
            // Where depth is no concern the loads are zero, and the count of inputs decides.
            let load = self.network.load(nonterminal, inputs) / 2.0 + f64::from(inputs.count_ones()) * 1e-4;
            self.network.has_room(nonterminal, inputs).then_some(load)
        };
        Some(f64::from((first & second).count_ones()) + side(0, first)?.max(side(1, second)?))
    }

    /// The goal of a first operand that ignores `others`, if the second can then ignore `own`.
    fn apart(&self, own: Inputs, others: Inputs) -> Option<Goal<W>> {
        match self.kind {
            Kind::Conjunction { goal, negates_first } => {
                let first = Goal { on: goal.on, off: goal.off & goal.on.exists(own) };
                Some(first.ignoring(others)?.negated_if(negates_first))
            }
            Kind::Parity(sum) => {
                let first = sum.fixed(others, false);
                Goal::exactly(sum ^ first).ignoring(own).map(|_| Goal::exactly(first))
            }
            Kind::Other => None,
        }
    }

    /// A sum may have its constant on either side.
    fn polarities(&self, first: Goal<W>) -> impl Iterator<Item = Goal<W>> + use<W> {
        let count = if matches!(self.kind, Kind::Parity(_)) { 2 } else { 1 };
        [first, first.negated_if(true)].into_iter().take(count)
    }

    /// Up to `most` weak splits, each with a cost: the difficulty of its harder side.
    pub fn weak(&self, hints: &[Table<W>], most: usize) -> Vec<(f64, Split<W>)> {
        let literals = each(self.support).map(Table::input);
        let guesses = hints.iter().copied().filter(|hint| hint.support() & !self.support == 0).chain(literals.clone());
        let guesses = guesses.flat_map(|guess| [guess, !guess]);
        let firsts: Vec<Goal<W>> = match self.kind {
            Kind::Conjunction { goal, negates_first } => {
                let whole = guesses.filter(|&guess| !goal.on.meets(!guess)).map(|guess| !guess);
                let halves = literals.flat_map(|literal| [literal, !literal]);
                let blind = each(self.support).map(|input| !goal.on.exists(1 << input));
                let shares = whole.chain(halves).chain(blind).map(|rows| rows & goal.off);
                let proper = shares.filter(|&off| !off.is_false() && off != goal.off);
                proper.map(|off| Goal { on: goal.on, off }.negated_if(negates_first)).collect()
            }
            Kind::Parity(sum) => {
                let cofactors = each(self.support).flat_map(|at| [false, true].map(|value| sum.fixed(1 << at, value)));
                let parts = cofactors.chain(halves(sum)).flat_map(|part| [part, !part]).chain(guesses);
                let is_proper = |&part: &Table<W>| !self.goal.admits(part) && !self.goal.admits(!part);
                parts.filter(|part| part.as_constant().is_none()).filter(is_proper).map(Goal::exactly).collect()
            }
            Kind::Other => guesses.map(Goal::exactly).collect(),
        };
        let mut splits: Vec<(f64, Split<W>)> = Vec::new();
        for first in firsts {
            let split = Split { first, others_ignore: 0, second: None };
            if splits.iter().all(|&(_, seen)| seen != split) {
                splits.extend(self.weak_cost(first).map(|cost| (cost, split)));
            }
        }
        splits.sort_by(|a, b| a.0.total_cmp(&b.0));
        splits.truncate(most);
        splits
    }

    fn weak_cost(&self, first: Goal<W>) -> Option<f64> {
        let laziest =
            if matches!(self.kind, Kind::Conjunction { negates_first: false, .. }) { !first.off } else { first.on };
        let second = self.gate.demand(self.goal, &[laziest], 1)?;
        let holes = &self.gate.rule.holes;
        let fits =
            self.network.has_room(holes[0], first.essential()) && self.network.has_room(holes[1], second.essential());
        let (one, other) = (difficulty(first), difficulty(second));
        fits.then_some(f64::from(one + other + one.max(other)))
    }
}

/// Sums of about half of the monomials of `sum`: dealt out by degree, or cut in their natural order.
fn halves<const W: usize>(sum: Table<W>) -> [Table<W>; 2] {
    let mut monomials: Vec<usize> = sum.algebraic().rows().collect();
    let width = |monomial: usize| monomial.count_ones().next_power_of_two();
    let total: u32 = monomials.iter().map(|&monomial| width(monomial)).sum();
    let (mut prefix, mut taken) = (Table::FALSE, 0);
    for &monomial in &monomials {
        if 2 * (taken + width(monomial)) <= total + 1 {
            prefix.set(monomial);
            taken += width(monomial);
        }
    }
    monomials.sort_by_key(|&monomial| std::cmp::Reverse(width(monomial)));
    let (mut dealt, mut loads) = (Table::FALSE, [0, 0]);
    for monomial in monomials {
        let side = usize::from(loads[1] < loads[0]);
        loads[side] += width(monomial);
        if side == 0 {
            dealt.set(monomial);
        }
    }
    [prefix.algebraic(), dealt.algebraic()]
}
