//! Where the enumeration stands within one production: which costs its holes have, and which entries.

use std::ops::Range;

use super::{Production, Shelf};
use crate::limits::{Limits, Stop};

#[derive(Debug, Default)]
pub(super) struct Cursor {
    /// Empty before the first split.
    costs: Vec<u32>,
    /// The next combination. The last hole changes fastest.
    pub entries: Vec<u32>,
    in_split: bool,
}

impl Cursor {
    /// The entries for the last hole that go with the other holes' `entries` next, or `None` at the end.
    pub fn next_run(
        &mut self,
        production: &Production,
        shelves: &[Shelf],
        total: u32,
        limits: &Limits,
    ) -> Result<Option<Range<u32>>, Stop> {
        let holes = &production.rule.holes;
        let last = holes.len() - 1;
        loop {
            if self.in_split {
                let range = |at: usize| shelves[holes[at]].of_cost(self.costs[at]);
                if self.entries[last] < range(last).end {
                    return Ok(Some(self.entries[last]..range(last).end));
                }
                if let Some(carry) = (0..last).rev().find(|&at| self.entries[at] + 1 < range(at).end) {
                    self.entries[carry] += 1;
                    (carry + 1..=last).for_each(|at| self.entries[at] = range(at).start);
                    if production.is_symmetric() {
                        self.entries[1] = self.entries[1].max(self.entries[0]);
                    }
                    continue;
                }
                self.in_split = false;
            }
            limits.tick(holes.len())?;
            if !self.next_split(holes, shelves, total) {
                return Ok(None);
            }
            let ranges = holes.iter().zip(&self.costs).map(|(&hole, &cost)| shelves[hole].of_cost(cost));
            self.entries.clear();
            self.entries.extend(ranges.filter(|range| !range.is_empty()).map(|range| range.start));
            self.in_split =
                self.entries.len() == holes.len() && !(production.is_symmetric() && self.costs[0] > self.costs[1]);
        }
    }

    /// Steps to the next way of sharing `total` among the holes. All but the last get costs that have entries.
    fn next_split(&mut self, holes: &[usize], shelves: &[Shelf], total: u32) -> bool {
        let last = holes.len() - 1;
        let next_cost =
            |at: usize, after: u32| (after + 1..=total).find(|&cost| !shelves[holes[at]].of_cost(cost).is_empty());
        // The holes before `kept` stay, the one at it moves on, and those after it start again.
        let (mut kept, mut is_first) = (last, self.costs.is_empty());
        self.costs.resize(holes.len(), 0);
        loop {
            if !is_first && kept == 0 {
                return false;
            }
            kept = if is_first { 0 } else { kept - 1 };
            for (at, cost) in (kept..).zip(&mut self.costs[kept..last]) {
                *cost = next_cost(at, if at == kept { *cost } else { 0 }).unwrap_or(total);
            }
            let used: u32 = self.costs[..last].iter().sum();
            if used < total {
                self.costs[last] = total - used;
                return true;
            }
            is_first = false;
        }
    }
}
