//! What each nonterminal of a Boolean grammar can do: its gates, the ways to pass a signal on, and room for inputs.

use rustc_hash::FxHashSet;

use super::gate::{Circuit, Gate};
use super::table::{Inputs, Table, each};
use crate::limits::{Limits, Stop};
use crate::term::{Grammar, Rule, Sort, TermId, Terms};

/// Wider rules are left out.
pub const MOST_OPERANDS: usize = 4;

pub struct Network<const W: usize> {
    pub inputs: usize,
    /// By nonterminal, narrow gates first.
    pub gates: Vec<Vec<Gate<W>>>,
    /// Whether the gates are all of the grammar, as a proof needs.
    pub is_whole: bool,
    /// The nonterminals in use, each after those that it uses, cycles apart.
    pub order: Vec<usize>,
    /// By nonterminal and input. See [`Network::load`].
    shares: Vec<Vec<f64>>,
}

/// A chain of gates that hands one signal up from the nonterminal `end`, perhaps negated.
#[derive(Clone, Debug)]
pub struct Route {
    pub end: usize,
    pub negates: bool,
    /// Each gate's nonterminal and index, from the top down.
    steps: Vec<(usize, usize)>,
}

impl<const W: usize> Network<W> {
    pub fn of(
        terms: &mut Terms,
        grammar: &Grammar,
        parameters: &[TermId],
        roots: &[usize],
        limits: &Limits,
    ) -> Result<Network<W>, Stop> {
        let count = grammar.nonterminals.len();
        let (gates, shares) = (vec![Vec::new(); count], vec![vec![f64::INFINITY; parameters.len()]; count]);
        let mut network = Network { inputs: parameters.len(), gates, is_whole: true, order: Vec::new(), shares };
        let is_boolean = |&at: &usize| grammar.nonterminals[at].sort == Sort::Bool;
        for index in grammar.reachable().into_iter().filter(is_boolean) {
            let mut rules = grammar.nonterminals[index].rules.clone();
            if grammar.nonterminals[index].any_constant {
                rules.extend([false, true].map(|truth| Rule { template: terms.bool(truth), holes: Vec::new() }));
            }
            rules.sort_by_key(|rule| rule.holes.len());
            for rule in &rules {
                limits.tick(100 * W)?;
                let is_gate = rule.holes.len() <= MOST_OPERANDS && rule.holes.iter().all(is_boolean);
                let gate = is_gate.then(|| Gate::of(terms, rule, parameters)).flatten();
                network.is_whole &= gate.is_some();
                network.gates[index].extend(gate);
            }
        }
        network.order = network.below(roots);
        network.share_out(limits)?;
        Ok(network)
    }

    /// The nonterminals in the holes of this one's gates.
    pub fn children(&self, nonterminal: usize) -> impl Iterator<Item = usize> + '_ {
        self.gates[nonterminal].iter().flat_map(|gate| gate.rule.holes.iter().copied())
    }

    /// `roots` and all that they lead to, in postorder.
    pub fn below(&self, roots: &[usize]) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), vec![false; self.gates.len()]);
        let mut stack: Vec<(usize, bool)> = roots.iter().map(|&root| (root, false)).collect();
        while let Some((nonterminal, entered)) = stack.pop() {
            if entered {
                order.push(nonterminal);
            } else if !std::mem::replace(&mut seen[nonterminal], true) {
                stack.push((nonterminal, true));
                stack.extend(self.children(nonterminal).map(|child| (child, false)));
            }
        }
        order
    }

    /// Kraft's sum: no term of `nonterminal` mentions all of `inputs` if this is over 1.
    ///
    /// Let each gate divide its share evenly among its operands. The leaves' shares then add up to 1 at most, and
    /// `shares` holds the least that a leaf for each input can get.
    pub fn load(&self, nonterminal: usize, inputs: Inputs) -> f64 {
        each(inputs).map(|input| self.shares[nonterminal][input]).sum()
    }

    pub fn has_room(&self, nonterminal: usize, inputs: Inputs) -> bool {
        const ROUNDING: f64 = 1e-9;
        self.load(nonterminal, inputs) <= 1.0 + ROUNDING
    }

    fn share_out(&mut self, limits: &Limits) -> Result<(), Stop> {
        // Without a cycle one pass is enough. A share that keeps shrinking is bounded by zero.
        const EXACT_PASSES: usize = 3;
        for pass in 0.. {
            let mut changed = false;
            for &nonterminal in &self.order {
                for gate in &self.gates[nonterminal] {
                    limits.tick(100 * W)?;
                    let own = gate.outputs.iter().fold(0, |own, output| own | output.support());
                    let parts = (gate.arity() + own.count_ones() as usize).max(1) as f64;
                    for input in 0..self.inputs {
                        let direct = if own >> input & 1 == 1 { 1.0 } else { f64::INFINITY };
                        let holes = gate.rule.holes.iter().map(|&hole| self.shares[hole][input]);
                        let share = holes.fold(direct, f64::min) / parts;
                        if share < self.shares[nonterminal][input] {
                            self.shares[nonterminal][input] = if pass < EXACT_PASSES { share } else { 0.0 };
                            changed = true;
                        }
                    }
                }
            }
            if !changed {
                break;
            }
        }
        Ok(())
    }

    /// The shortest route to each nonterminal and polarity, the empty one first. `(and x x)` counts as a step.
    pub fn routes(&self, from: usize) -> Vec<Route> {
        let mut routes = vec![Route { end: from, negates: false, steps: Vec::new() }];
        let mut seen = FxHashSet::from_iter([(from, false)]);
        let mut next = 0;
        while let Some(route) = routes.get(next).cloned() {
            for (index, gate) in self.gates[route.end].iter().enumerate() {
                let Some(&end) = gate.rule.holes.first() else { continue };
                let (low, high) = (gate.outputs[0], gate.outputs[gate.outputs.len() - 1]);
                let Some(negates) = low.as_constant().map(|inverts| inverts != route.negates) else { continue };
                if high == !low && gate.rule.holes.iter().all(|&hole| hole == end) && seen.insert((end, negates)) {
                    routes.push(Route { end, negates, steps: [&route.steps[..], &[(route.end, index)]].concat() });
                }
            }
            next += 1;
        }
        routes
    }

    /// Whether the route has only rules that are a nonterminal alone.
    pub fn is_free(&self, terms: &Terms, route: &Route) -> bool {
        route.steps.iter().all(|&(nonterminal, gate)| self.gates[nonterminal][gate].rule.alias(terms).is_some())
    }

    pub fn hand_up(&self, terms: &mut Terms, route: &Route, circuit: Circuit<W>) -> Circuit<W> {
        route.steps.iter().rev().fold(circuit, |circuit, &(nonterminal, gate)| {
            let gate = &self.gates[nonterminal][gate];
            gate.join(terms, &vec![circuit; gate.arity()])
        })
    }

    /// A gate that adds two terms of `nonterminal` itself over GF(2), with or without a negation.
    pub fn adder(&self, nonterminal: usize) -> Option<&Gate<W>> {
        let is_parity = |outputs: &[Table<W>]| outputs[0] == outputs[3] && outputs[1..3] == [!outputs[0]; 2];
        self.gates[nonterminal].iter().find(|gate| gate.rule.holes == [nonterminal; 2] && is_parity(&gate.outputs))
    }
}
