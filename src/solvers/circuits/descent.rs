//! Top-down decomposition of a goal, with don't-cares, down to the layers that are known in full.

use rustc_hash::{FxHashMap, FxHashSet};

use super::gate::{Circuit, Gate};
use super::network::{Network, Route};
use super::relation::Hints;
use super::saturation::{Distinct, Layer, Saturation};
use super::splits::{self, Split, Splitter};
use super::table::{Goal, Table, each};
use crate::limits::{Lease, Limits, Stop};
use crate::term::Terms;

/// Levels of splitting. A cofactor takes up to three for each input.
const DEEPEST: usize = 48;

/// The goals that one round of the search has tried. One that is being worked on counts as failed.
pub struct Memo<const W: usize> {
    outcomes: FxHashMap<(usize, Goal<W>), Option<Circuit<W>>>,
    lease: Lease,
}

impl<const W: usize> Memo<W> {
    pub fn new(limits: &Limits) -> Self {
        Memo { outcomes: FxHashMap::default(), lease: limits.meter().lease() }
    }
}

pub struct Descent<'a, const W: usize> {
    pub terms: &'a mut Terms,
    pub limits: &'a Limits,
    pub network: &'a Network<W>,
    pub known: &'a Saturation<W, Distinct>,
    pub hints: &'a Hints<W>,
    pub memo: &'a mut Memo<W>,
    /// The splits of each kind to try for one goal. With 0 it only copies the specification.
    pub width: usize,
    pub most_goals: usize,
}

/// The kinds of split, in the order that they are tried.
enum Tier {
    Copied,
    Strong,
    Weak,
}

type Found<const W: usize> = Result<Option<Circuit<W>>, Stop>;

impl<'a, const W: usize> Descent<'a, W> {
    /// Whether a failure at `nonterminal` means that it derives nothing that meets the goal.
    pub fn is_exhaustive(&self, nonterminal: usize) -> bool {
        let is_covered =
            |gate: &Gate<W>| gate.arity() <= 2 && gate.rule.holes.iter().all(|&hole| self.known.layers[hole].is_closed);
        let layer = &self.known.layers[nonterminal];
        layer.is_closed || self.network.gates[nonterminal].iter().all(is_covered)
    }

    pub fn solve(&mut self, nonterminal: usize, goal: Goal<W>, depth: usize) -> Found<W> {
        let key = (nonterminal, goal);
        if let Some(&outcome) = self.memo.outcomes.get(&key) {
            return Ok(outcome);
        }
        self.limits.check()?;
        if !self.network.has_room(nonterminal, goal.essential()) {
            return Ok(None);
        }
        let entries = 3 * self.memo.outcomes.len();
        self.memo.lease.resize(entries * size_of::<(Goal<W>, Option<Circuit<W>>, usize)>())?;
        self.memo.outcomes.insert(key, None);
        let found = self.search(nonterminal, goal, depth);
        match found {
            Ok(outcome) => self.memo.outcomes.insert(key, outcome),
            Err(_) => self.memo.outcomes.remove(&key),
        };
        found
    }

    fn search(&mut self, nonterminal: usize, goal: Goal<W>, depth: usize) -> Found<W> {
        let routes = self.network.routes(nonterminal);
        // Far routes first: the lowest layer that has the function has its smallest term.
        for route in routes.iter().rev() {
            if let Some(member) = self.known.layers[route.end].find(goal.negated_if(route.negates), self.limits)? {
                let circuit = self.known.circuit(self.terms, self.network, route.end, member);
                return Ok(Some(self.network.hand_up(self.terms, route, circuit)));
            }
        }
        if self.known.layers[nonterminal].is_closed {
            return Ok(None);
        }
        if self.is_exhaustive(nonterminal) {
            return self.meet(nonterminal, goal);
        }
        if depth >= DEEPEST {
            return Ok(None);
        }
        self.decompose(&routes, self.narrowed(nonterminal, goal), depth)
    }

    /// The goal without the inputs that it can do without, the costliest dropped first.
    fn narrowed(&self, nonterminal: usize, goal: Goal<W>) -> Goal<W> {
        let mut inputs: Vec<usize> = each(((1 << self.network.inputs) - 1) & !goal.essential()).collect();
        let load = |input: usize| self.network.load(nonterminal, 1 << input);
        inputs.sort_by(|&a, &b| load(b).total_cmp(&load(a)));
        inputs.into_iter().fold(goal, |goal, input| goal.ignoring(1 << input).unwrap_or(goal))
    }

    /// The gates that join operands, each kind where it is first reached.
    fn joins<'r>(&self, routes: &'r [Route]) -> Vec<(&'r Route, &'a Gate<W>)> {
        let mut seen = FxHashSet::default();
        let mut joins = Vec::new();
        for route in routes {
            for gate in self.network.gates[route.end].iter().filter(|gate| gate.arity() >= 2) {
                let outputs: Vec<Table<W>> = gate.outputs.iter().map(|table| table.negated_if(route.negates)).collect();
                if seen.insert(outputs) || self.network.is_free(self.terms, route) {
                    joins.push((route, gate));
                }
            }
        }
        joins
    }

    fn decompose(&mut self, routes: &[Route], goal: Goal<W>, depth: usize) -> Found<W> {
        let joins = self.joins(routes);
        let tiers: &[Tier] = if self.width == 0 { &[Tier::Copied] } else { &[Tier::Copied, Tier::Strong, Tier::Weak] };
        for tier in tiers {
            let mut splits = Vec::new();
            for &(route, gate) in &joins {
                self.limits.check()?;
                let goal = goal.negated_if(route.negates);
                let own = match tier {
                    Tier::Copied => splits::copied(gate, goal, &self.hints.pairs),
                    Tier::Strong => Splitter::new(self.network, gate, goal).strong(self.width),
                    Tier::Weak => Splitter::new(self.network, gate, goal).weak(&self.hints.parts, self.width),
                };
                splits.extend(own.into_iter().map(|(cost, split)| (cost, route, gate, split)));
            }
            splits.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (_, route, gate, split) in splits.into_iter().take(2 * self.width.max(2)) {
                if self.memo.outcomes.len() > self.most_goals {
                    return Ok(None);
                }
                if let Some(circuit) = self.fill(gate, goal.negated_if(route.negates), split, depth)? {
                    return Ok(Some(self.network.hand_up(self.terms, route, circuit)));
                }
            }
        }
        Ok(None)
    }

    /// Solves a gate's operands in turn. Each gets the freedom that the earlier ones leave.
    fn fill(&mut self, gate: &Gate<W>, goal: Goal<W>, split: Split<W>, depth: usize) -> Found<W> {
        let (mut operands, mut tables) = (Vec::new(), Vec::new());
        for (at, &hole) in gate.rule.holes.iter().enumerate() {
            let later = || {
                split
                    .second
                    .map(Goal::exactly)
                    .or_else(|| gate.demand(goal, &tables, at)?.ignoring(split.others_ignore))
            };
            let Some(own) = (if at == 0 { Some(split.first) } else { later() }) else { return Ok(None) };
            let Some(operand) = self.solve(hole, own, depth + 1)? else { return Ok(None) };
            operands.push(operand);
            tables.push(operand.table);
        }
        Ok(Some(gate.join(self.terms, &operands)))
    }

    /// Tries each gate on all operands, which must be known in full.
    fn meet(&mut self, nonterminal: usize, goal: Goal<W>) -> Found<W> {
        for gate in &self.network.gates[nonterminal] {
            let layers: Vec<_> = gate.rule.holes.iter().map(|&hole| &self.known.layers[hole]).collect();
            let members = match layers[..] {
                [first, second] => self.pair(gate, goal, [first, second])?,
                [only] => match gate.demand(goal, &[], 0) {
                    Some(demand) => only.find(demand, self.limits)?.map(|member| vec![member]),
                    None => None,
                },
                _ => goal.admits(gate.outputs[0]).then(Vec::new),
            };
            if let Some(members) = members {
                let operand = |(&hole, member)| self.known.circuit(self.terms, self.network, hole, member);
                let operands: Vec<Circuit<W>> = gate.rule.holes.iter().zip(members).map(operand).collect();
                return Ok(Some(gate.join(self.terms, &operands)));
            }
        }
        Ok(None)
    }

    fn pair(
        &self,
        gate: &Gate<W>,
        goal: Goal<W>,
        layers: [&Layer<W, Distinct>; 2],
    ) -> Result<Option<Vec<usize>>, Stop> {
        let [firsts, seconds] = [0, 1].map(|hole| {
            let (demand, members) = (gate.demand(goal, &[], hole), layers[hole].tables.iter().copied().enumerate());
            members.filter(|&(_, table)| demand.is_some_and(|demand| demand.admits(table))).collect::<Vec<_>>()
        });
        // A sum fixes its second operand on all the rows that matter, so a lookup does.
        let mut by_cared_rows: Option<FxHashMap<Table<W>, usize>> = None;
        let index = || seconds.iter().rev().map(|&(at, table)| (table & goal.care(), at)).collect();
        for (first, table) in firsts {
            self.limits.tick(10 * W)?;
            let Some(demand) = gate.demand(goal, &[table], 1) else { continue };
            let second = if demand.care() == Table::TRUE {
                layers[1].find(demand, self.limits)?
            } else if demand.care() == goal.care() {
                by_cared_rows.get_or_insert_with(index).get(&demand.on).copied()
            } else {
                self.limits.tick(seconds.len())?;
                seconds.iter().find(|&&(_, table)| demand.admits(table)).map(|&(at, _)| at)
            };
            if let Some(second) = second {
                return Ok(Some(vec![first, second]));
            }
        }
        Ok(None)
    }
}
