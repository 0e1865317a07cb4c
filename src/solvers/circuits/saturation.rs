//! Applies every gate to every tuple of known functions, from the leaves up, as far as a budget goes.
//!
//! A [`Sieve`] says which results are new: those with another table, or those outside the span of the others.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::gate::Circuit;
use super::network::{MOST_OPERANDS, Network};
use super::table::{Goal, Table};
use crate::limits::{Lease, Limits, Stop};
use crate::term::Terms;

/// Words in one nonterminal's tables. With more, growing its index would stall for too long.
const MOST_WORDS: usize = 1 << 19;

type Tuple = [u32; MOST_OPERANDS];

pub trait Sieve<const W: usize>: Default {
    /// Takes in `table`, which will follow the `kept` ones, if it is new.
    fn sift(&mut self, table: Table<W>, kept: &[Table<W>]) -> bool;
}

#[derive(Default)]
pub struct Distinct(HashTable<u32>);

impl Distinct {
    fn position<const W: usize>(&self, table: Table<W>, kept: &[Table<W>]) -> Option<usize> {
        self.0.find(FxBuildHasher.hash_one(table), |&at| kept[at as usize] == table).map(|&at| at as usize)
    }
}

impl<const W: usize> Sieve<W> for Distinct {
    fn sift(&mut self, table: Table<W>, kept: &[Table<W>]) -> bool {
        let is_new = self.position(table, kept).is_none();
        if is_new {
            let rehash = |&at: &u32| FxBuildHasher.hash_one(kept[at as usize]);
            self.0.insert_unique(FxBuildHasher.hash_one(table), kept.len() as u32, rehash);
        }
        is_new
    }
}

/// The functions known for one nonterminal.
#[derive(Default)]
pub struct Layer<const W: usize, S> {
    pub tables: Vec<Table<W>>,
    /// Whether no more can come.
    pub is_closed: bool,
    /// For each table, its gate and operands.
    origins: Vec<(u32, Tuple)>,
    sieve: S,
    sweeps: Vec<Sweep>,
}

impl<const W: usize> Layer<W, Distinct> {
    /// The first member that meets `goal`.
    pub fn find(&self, goal: Goal<W>, limits: &Limits) -> Result<Option<usize>, Stop> {
        if goal.on == !goal.off {
            return Ok(self.sieve.position(goal.on, &self.tables));
        }
        limits.tick(self.tables.len())?;
        Ok(self.tables.iter().position(|&table| goal.admits(table)))
    }
}

/// One gate's way through the tuples below `sizes`, of which those below `done` have been seen before.
#[derive(Clone, Copy, Default)]
struct Sweep {
    done: Option<Tuple>,
    sizes: Tuple,
    next: Option<Tuple>,
}

impl Sweep {
    fn step(&mut self) -> Option<Tuple> {
        let tuple = self.next?;
        let digit = (0..MOST_OPERANDS).find(|&at| tuple[at] + 1 < self.sizes[at]);
        self.next = digit
            .map(|digit| std::array::from_fn(|at| if at < digit { 0 } else { tuple[at] + u32::from(at == digit) }));
        if self.next.is_none() {
            self.done = Some(self.sizes);
        }
        Some(tuple)
    }
}

pub struct Saturation<const W: usize, S> {
    pub layers: Vec<Layer<W, S>>,
    lease: Lease,
}

impl<const W: usize, S: Sieve<W>> Saturation<W, S> {
    pub fn new(network: &Network<W>, limits: &Limits) -> Self {
        let layer = |gates: &Vec<_>| Layer { sweeps: vec![Sweep::default(); gates.len()], ..Layer::default() };
        Saturation { layers: network.gates.iter().map(layer).collect(), lease: limits.meter().lease() }
    }

    /// Leaves alone a gate with more than `budget` tuples, and all but the leaves of the nonterminals above it.
    pub fn advance(&mut self, network: &Network<W>, budget: usize, limits: &Limits) -> Result<(), Stop> {
        loop {
            let (mut is_behind, mut changed) = (vec![false; self.layers.len()], false);
            for &nonterminal in &network.order {
                let waits = network.children(nonterminal).any(|child| is_behind[child]);
                for (index, gate) in network.gates[nonterminal].iter().enumerate() {
                    let size = |at: usize| gate.rule.holes.get(at).map_or(1, |&hole| self.layers[hole].tables.len());
                    let sizes: Tuple = std::array::from_fn(|at| size(at) as u32);
                    let tuples = (0..MOST_OPERANDS).map(size).fold(1, usize::saturating_mul);
                    if tuples == 0 || self.layers[nonterminal].sweeps[index].done == Some(sizes) {
                        continue;
                    }
                    let may_run = gate.arity() == 0 || (!waits && tuples <= budget);
                    let ran = may_run && self.sweep(network, nonterminal, index, sizes, limits)?;
                    changed |= ran;
                    is_behind[nonterminal] |= !ran;
                }
                is_behind[nonterminal] |= waits;
            }
            if !changed {
                for &nonterminal in &network.order {
                    self.layers[nonterminal].is_closed = !network.below(&[nonterminal]).iter().any(|&at| is_behind[at]);
                }
                return Ok(());
            }
        }
    }

    /// Runs one gate over its new tuples, and says whether there was room for the results.
    fn sweep(
        &mut self,
        network: &Network<W>,
        nonterminal: usize,
        index: usize,
        sizes: Tuple,
        limits: &Limits,
    ) -> Result<bool, Stop> {
        let gate = &network.gates[nonterminal][index];
        let sweep = &mut self.layers[nonterminal].sweeps[index];
        if sweep.next.is_none() {
            (sweep.sizes, sweep.next) = (sizes, Some(Tuple::default()));
        }
        let old = sweep.done.unwrap_or_default();
        loop {
            limits.tick(4 * W)?;
            let kept = self.layers[nonterminal].tables.len();
            if kept * W >= MOST_WORDS
                || (kept == self.layers[nonterminal].tables.capacity() && !self.reserve(nonterminal))
            {
                return Ok(false);
            }
            let Some(tuple) = self.layers[nonterminal].sweeps[index].step() else { return Ok(true) };
            if tuple.iter().zip(old).all(|(&at, old)| at < old) {
                continue;
            }
            let table = gate.apply(|at| self.layers[gate.rule.holes[at]].tables[tuple[at] as usize]);
            let layer = &mut self.layers[nonterminal];
            if layer.sieve.sift(table, &layer.tables) {
                layer.tables.push(table);
                layer.origins.push((index as u32, tuple));
            }
        }
    }

    fn reserve(&mut self, nonterminal: usize) -> bool {
        let more = self.layers[nonterminal].tables.len().max(16);
        let members = more + self.layers.iter().map(|layer| layer.tables.capacity()).sum::<usize>();
        // Twice a member's own size leaves room for its place in the sieve.
        let fits = self.lease.resize(2 * members * size_of::<(Table<W>, u32, Tuple)>()).is_ok();
        if fits {
            self.layers[nonterminal].tables.reserve_exact(more);
        }
        fits
    }

    pub fn circuit(&self, terms: &mut Terms, network: &Network<W>, nonterminal: usize, member: usize) -> Circuit<W> {
        let (gate, tuple) = self.layers[nonterminal].origins[member];
        let gate = &network.gates[nonterminal][gate as usize];
        let operand = |(&hole, member): (&usize, u32)| self.circuit(terms, network, hole, member as usize);
        let operands: Vec<Circuit<W>> = gate.rule.holes.iter().zip(tuple).map(operand).collect();
        gate.join(terms, &operands)
    }
}
