//! Linear algebra over GF(2): the affine span of what a nonterminal derives.
//!
//! Every gate is affine in each operand, so applying the gates to bases alone gives a basis of the span. A goal outside
//! the span is out of reach, which covers every bound on degree or support. Where a nonterminal can add its own terms,
//! as in a grammar that bounds only the depth of `and`, it derives the whole span, and this decides the problem.

use rustc_hash::FxHashMap;

use super::gate::Circuit;
use super::network::Network;
use super::saturation::{Saturation, Sieve};
use super::table::{Goal, Table};
use crate::limits::{Limits, Stop};
use crate::term::Terms;

/// An affine basis in echelon form, as differences from the first member. Rows can carry a `Trace` of their making.
#[derive(Default)]
pub struct Basis<const W: usize, Trace = ()> {
    by_leading_monomial: FxHashMap<usize, (Table<W>, Trace)>,
}

impl<const W: usize, Trace> Basis<W, Trace> {
    /// What the basis leaves of `table`, with its leading monomial. The normal form keeps the rows sparse.
    fn reduce(&self, table: Table<W>, mut used: impl FnMut(&Trace)) -> Option<(usize, Table<W>)> {
        let mut rest = table.algebraic();
        loop {
            let word = rest.0.iter().rposition(|&word| word != 0)?;
            let leading = 64 * word + rest.0[word].ilog2() as usize;
            let Some((row, trace)) = self.by_leading_monomial.get(&leading) else { return Some((leading, rest)) };
            rest = rest ^ *row;
            used(trace);
        }
    }
}

impl<const W: usize> Sieve<W> for Basis<W> {
    fn sift(&mut self, table: Table<W>, kept: &[Table<W>]) -> bool {
        let Some(&origin) = kept.first() else { return true };
        let Some((leading, rest)) = self.reduce(table ^ origin, |()| ()) else { return false };
        self.by_leading_monomial.insert(leading, (rest, ()));
        true
    }
}

pub type Spans<const W: usize> = Saturation<W, Basis<W>>;

impl<const W: usize> Spans<W> {
    /// An odd number of members whose sum meets `goal`.
    pub fn summands(&self, nonterminal: usize, goal: Goal<W>, limits: &Limits) -> Result<Option<Vec<usize>>, Stop> {
        let Some((&origin, others)) = self.layers[nonterminal].tables.split_first() else { return Ok(None) };
        // A trace has bit i for member i + 1. There are no more of those than rows.
        let mut basis: Basis<W, Table<W>> = Basis::default();
        for (at, &table) in others.iter().enumerate() {
            let mut trace = Table::FALSE;
            trace.set(at);
            limits.tick(at * W)?;
            if let Some((leading, rest)) = basis.reduce((table ^ origin) & goal.care(), |&used| trace = trace ^ used) {
                basis.by_leading_monomial.insert(leading, (rest, trace));
            }
        }
        let mut trace = Table::FALSE;
        if basis.reduce((goal.on ^ origin) & goal.care(), |&used| trace = trace ^ used).is_some() {
            return Ok(None);
        }
        let mut members: Vec<usize> = trace.rows().map(|at| at + 1).collect();
        members.extend(members.len().is_multiple_of(2).then_some(0));
        Ok(Some(members))
    }

    /// A sum that meets `goal`, from the first nonterminal on a route down that can add and has one.
    pub fn solve(
        &self,
        terms: &mut Terms,
        network: &Network<W>,
        root: usize,
        goal: Goal<W>,
        limits: &Limits,
    ) -> Result<Option<Circuit<W>>, Stop> {
        for route in network.routes(root) {
            let Some(adder) = network.adder(route.end) else { continue };
            let Some(mut members) = self.summands(route.end, goal.negated_if(route.negates), limits)? else { continue };
            // An even number of additions cancels the adder's own offset. One with no offset need not add zero.
            if members.len() > 1 && adder.outputs[0].is_false() {
                members.retain(|&member| !self.layers[route.end].tables[member].is_false());
            }
            let mut sums: Vec<Circuit<W>> = Vec::new();
            for member in members {
                limits.check()?;
                sums.push(self.circuit(terms, network, route.end, member));
            }
            while sums.len() > 1 {
                sums = sums
                    .chunks(2)
                    .map(|pair| if let [only] = pair { *only } else { adder.join(terms, pair) })
                    .collect();
            }
            return Ok(Some(network.hand_up(terms, &route, sums[0])));
        }
        Ok(None)
    }
}
