//! A* over leftmost derivations. A rule costs `-log2` of its probability, and a nonterminal's rules are equally likely.
//!
//! A partial program is a chain of choices. Popping one pushes only its best child and its next sibling, which visits
//! programs in the same order as pushing all children would, in a fraction of the memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::limits::{Lease, Limits, Stop};
use crate::search::bank::nth_literal;
use crate::sys::pages::Pages;
use crate::term::{Grammar, Sort};

/// Costs are in fixed point, with this many units to a bit.
const UNITS_PER_BIT: f64 = 1024.0;

const NONE: u32 = u32::MAX;

/// One step of a derivation.
#[derive(Clone, Copy, Debug)]
pub enum Choice {
    /// By its place among all the rules of all the grammars.
    Rule(usize),
    /// The nth literal of a sort, for `(Constant T)`.
    Literal(Sort, u64),
}

#[derive(Clone, Debug)]
struct Edge {
    /// `None` leads from a nonterminal to its literals.
    rule: Option<usize>,
    opens: Vec<u32>,
    /// What taking it adds to the cost so far plus the heuristic.
    excess: u32,
}

enum Symbol {
    /// The most promising first.
    Rules(Vec<Edge>),
    Literals(Sort),
}

pub struct Frontier {
    symbols: Vec<Symbol>,
    /// The parent node, the cell of the symbol that it expands, and the edge's index.
    nodes: Pages<[u32; 3]>,
    /// Lists of open symbols that share their tails: a symbol, and the next cell.
    cells: Pages<[u32; 2]>,
    /// Each node's estimate, less the cheapest program's.
    queue: BinaryHeap<Reverse<(u32, u32)>>,
    lease: Lease,
}

impl Frontier {
    /// Derives one term from each normalised grammar, of which there is at least one.
    pub fn new(grammars: &[Grammar], limits: &Limits) -> Frontier {
        let (mut symbols, mut starts, mut rules) = (Vec::new(), Vec::new(), 0..);
        for grammar in grammars {
            let first = symbols.len() as u32;
            let mut literals = Vec::new();
            starts.push(first);
            for nonterminal in &grammar.nonterminals {
                let opens = |rule: &crate::term::Rule| rule.holes.iter().map(|&hole| first + hole as u32).collect();
                let mut edges: Vec<Edge> = nonterminal
                    .rules
                    .iter()
                    .map(|rule| Edge { rule: rules.next(), opens: opens(rule), excess: 0 })
                    .collect();
                if nonterminal.any_constant && nth_literal(nonterminal.sort, 0).is_some() {
                    edges.push(Edge {
                        rule: None,
                        opens: vec![first + (grammar.nonterminals.len() + literals.len()) as u32],
                        excess: 0,
                    });
                    literals.push(Symbol::Literals(nonterminal.sort));
                }
                symbols.push(Symbol::Rules(edges));
            }
            symbols.append(&mut literals);
        }
        weigh(&mut symbols);
        let mut frontier = Frontier {
            symbols,
            nodes: Pages::new(),
            cells: Pages::new(),
            queue: BinaryHeap::new(),
            lease: limits.meter().lease(),
        };
        let open = frontier.open(&starts, NONE);
        frontier.push(0, [NONE, open, 0]);
        frontier
    }

    /// Puts the next complete derivation in `choices`, last step first. It gives false when there is none.
    pub fn next(&mut self, choices: &mut Vec<Choice>, limits: &Limits) -> Result<bool, Stop> {
        loop {
            limits.tick(32)?;
            self.lease.resize(self.nodes.bytes() + self.cells.bytes() + 2 * self.queue.len() * size_of::<u64>())?;
            let Some(Reverse((estimate, node))) = self.queue.pop() else { return Ok(false) };
            let [parent, cell, edge] = self.nodes[node as usize];
            let [symbol, rest] = self.cells[cell as usize];
            self.push(estimate - self.excess(symbol, edge).unwrap_or(0), [parent, cell, edge + 1]);
            let open = match &self.symbols[symbol as usize] {
                Symbol::Rules(edges) => self.open(&edges[edge as usize].opens.clone(), rest),
                Symbol::Literals(_) => rest,
            };
            if open == NONE {
                self.trace(node, choices);
                return Ok(true);
            }
            self.push(estimate, [node, open, 0]);
        }
    }

    fn open(&mut self, symbols: &[u32], rest: u32) -> u32 {
        symbols.iter().rev().fold(rest, |rest, &symbol| {
            self.cells.push([symbol, rest]);
            self.cells.len() as u32 - 1
        })
    }

    fn excess(&self, symbol: u32, edge: u32) -> Option<u32> {
        match &self.symbols[symbol as usize] {
            Symbol::Rules(edges) => edges.get(edge as usize).map(|edge| edge.excess),
            Symbol::Literals(sort) => nth_literal(*sort, edge.into()).map(|_| bits(edge as usize + 1) * 2),
        }
    }

    /// Adds a node, if its symbol has that edge.
    fn push(&mut self, parent_estimate: u32, node @ [_, cell, edge]: [u32; 3]) {
        if let Some(excess) = self.excess(self.cells[cell as usize][0], edge) {
            self.queue.push(Reverse((parent_estimate.saturating_add(excess), self.nodes.len() as u32)));
            self.nodes.push(node);
        }
    }

    fn trace(&self, mut node: u32, choices: &mut Vec<Choice>) {
        choices.clear();
        while let Some(&[parent, cell, edge]) = self.nodes.get(node as usize) {
            choices.extend(match &self.symbols[self.cells[cell as usize][0] as usize] {
                Symbol::Rules(edges) => edges[edge as usize].rule.map(Choice::Rule),
                Symbol::Literals(sort) => Some(Choice::Literal(*sort, edge.into())),
            });
            node = parent;
        }
    }
}

/// The cost of one choice among `count`.
fn bits(count: usize) -> u32 {
    ((count as f64).log2() * UNITS_PER_BIT) as u32
}

/// Finds the heuristic, each symbol's cheapest completion, as a fixed point, and sets each edge's excess from it.
fn weigh(symbols: &mut [Symbol]) {
    let mut least: Vec<u32> =
        symbols.iter().map(|symbol| if matches!(symbol, Symbol::Literals(_)) { 0 } else { u32::MAX }).collect();
    let through = |least: &[u32], edge: &Edge, among| {
        edge.opens.iter().fold(bits(among), |sum, &open| sum.saturating_add(least[open as usize]))
    };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (at, symbol) in symbols.iter().enumerate().rev() {
            let Symbol::Rules(edges) = symbol else { continue };
            let cheapest = edges.iter().map(|edge| through(&least, edge, edges.len())).min().unwrap_or(u32::MAX);
            changed |= std::mem::replace(&mut least[at], cheapest) != cheapest;
        }
    }
    for (at, symbol) in symbols.iter_mut().enumerate() {
        let Symbol::Rules(edges) = symbol else { continue };
        let among = edges.len();
        edges.iter_mut().for_each(|edge| edge.excess = through(&least, edge, among) - least[at]);
        edges.sort_by_key(|edge| edge.excess);
    }
}
