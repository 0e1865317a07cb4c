//! `bottom-up`: CEGIS over banks of terms that are distinct in value.
//!
//! Candidates come in order of total cost. Each function's bank is filtered by the instances that the functions
//! before it complete, so a bad prefix is never extended. A counterexample adds rows, and the banks start again.

use super::Descriptor;
use crate::limits::Stop;
use crate::search::bank::{Bank, search_grammar};
use crate::search::cegis::{Cegis, Feedback, Instance, Site};
use crate::search::{Finding, Solver, Task};
use crate::term::{Grammar, TermId};
use crate::verify::Context;

pub const BOTTOM_UP: Descriptor =
    Descriptor { name: "bottom-up", applies: |_, _, _| true, start: || Box::new(BottomUp::default()) };

/// Random instances to begin with. Each makes every term dearer, and a late restart less likely.
const FIRST_INSTANCES: usize = 4;

/// Rows added at random when counterexamples give none.
const MOST_RANDOM_ROWS: usize = 48;

/// Entries filtered together.
const CHUNK: u32 = 512;

/// Entries tried since the last counterexample before asking whether any function fits the instances at all.
const PATIENCE: usize = 200_000;

#[derive(Default)]
struct BottomUp(Option<Search>);

struct Search {
    cegis: Cegis,
    grammars: Vec<Grammar>,
    /// Empty when they must start again.
    banks: Vec<Bank>,
    /// The cost that the functions share.
    total: u32,
    /// For each function, the cost and the entry being tried.
    positions: Vec<(u32, u32)>,
    tried: usize,
    random_rows: usize,
}

/// How a pass over the candidates of one total cost ended.
enum Pass {
    Completed,
    Restart,
    Ended(Finding),
}

impl Solver for BottomUp {
    fn run(&mut self, cx: &mut Context, task: &Task) -> Result<Finding, Stop> {
        let search = self.0.get_or_insert_with(|| Search::new(cx, task));
        if search.cegis.instances().is_empty() && search.banks.is_empty() {
            search.cegis.sample(cx.terms, FIRST_INSTANCES, &cx.limits)?;
        }
        loop {
            if search.banks.is_empty() {
                search.restart(cx);
            }
            match search.extend(cx, 0, search.total)? {
                Pass::Ended(finding) => return Ok(finding),
                Pass::Restart => search.banks.clear(),
                Pass::Completed if search.is_exhausted(cx)? => {
                    return search.cegis.conclude(cx, search.banks.iter().all(Bank::covers_grammar));
                }
                Pass::Completed => search.total += 1,
            }
        }
    }
}

impl Search {
    fn new(cx: &mut Context, task: &Task) -> Search {
        let problem = &task.problem;
        let grammars = problem.functions.iter().map(|&function| search_grammar(cx.terms, problem, function)).collect();
        Search {
            cegis: Cegis::new(cx.terms, problem),
            grammars,
            banks: Vec::new(),
            total: 0,
            positions: Vec::new(),
            tried: 0,
            random_rows: 0,
        }
    }

    fn restart(&mut self, cx: &mut Context) {
        for (function, grammar) in self.grammars.iter().enumerate() {
            let inputs = self.cegis.inputs(cx.terms, function);
            self.banks.push(Bank::new(cx.terms, &mut self.cegis.pool, grammar, inputs, |_, _| 1, &cx.limits));
        }
        (self.total, self.positions, self.tried) = (self.banks.len() as u32, vec![(1, 0); self.banks.len()], 0);
    }

    /// Tries the entries of `function` and those after it that cost `budget` together, from `positions` on.
    fn extend(&mut self, cx: &mut Context, function: usize, budget: u32) -> Result<Pass, Stop> {
        let Some(later) = self.banks.len().checked_sub(function + 1) else { return self.submit(cx) };
        if later == 0 {
            self.positions[function].0 = self.positions[function].0.max(budget);
        }
        while self.positions[function].0 + later as u32 <= budget {
            if self.tried > PATIENCE
                && let Some(proof) = self.cegis.contradiction(cx)?
            {
                return Ok(Pass::Ended(Finding::Infeasible(proof)));
            }
            let cost = self.positions[function].0;
            let chunk = self.next_chunk(cx, function)?;
            for entry in self.survivors(cx, function, chunk.clone())? {
                self.positions[function].1 = entry;
                match self.extend(cx, function + 1, budget - cost)? {
                    Pass::Completed => self.positions[function].1 = entry + 1,
                    interrupted => return Ok(interrupted),
                }
            }
            self.tried += chunk.len() + CHUNK as usize / 16;
            self.positions[function] = (cost + u32::from(chunk.is_empty()), chunk.end);
        }
        self.positions[function] = (1, 0);
        Ok(Pass::Completed)
    }

    /// The next entries of the cost being tried, made if need be. It is empty when that cost has no more.
    fn next_chunk(&mut self, cx: &mut Context, function: usize) -> Result<std::ops::Range<u32>, Stop> {
        let (bank, (cost, next)) = (&mut self.banks[function], self.positions[function]);
        loop {
            cx.limits.tick(16)?;
            let level = bank.shelf(0).of_cost(cost);
            let start = next.max(level.start);
            if level.end >= start + CHUNK / 2
                || bank.cost() > cost
                || bank.grow(cx.terms, &mut self.cegis.pool, &cx.limits)?.is_none()
            {
                return Ok(start..level.end.clamp(start, start + CHUNK));
            }
        }
    }

    fn survivors(&mut self, cx: &mut Context, function: usize, chunk: std::ops::Range<u32>) -> Result<Vec<u32>, Stop> {
        let mut entries: Vec<u32> = chunk.collect();
        let is_completed =
            |instance: &Instance| instance.sites.iter().map(|site| site.function).max().unwrap_or(0) == function;
        let output = |site: Site, entry| {
            let shelf = self.banks[site.function].shelf(0);
            let entry = if site.function == function { entry } else { self.positions[site.function].1 };
            shelf.layout().get(shelf.column(entry), site.row)
        };
        self.cegis.retain(cx.terms, &mut entries, is_completed, output, &cx.limits)?;
        Ok(entries)
    }

    fn submit(&mut self, cx: &mut Context) -> Result<Pass, Stop> {
        let body = |(bank, &(_, entry)): (&Bank, _)| bank.term(cx.terms, &self.cegis.pool, 0, entry);
        let bodies: Vec<TermId> = self.banks.iter().zip(&self.positions).map(body).collect();
        let feedback = self.cegis.submit(cx, &bodies)?;
        match feedback {
            Feedback::Valid => return Ok(Pass::Ended(Finding::Answer(bodies))),
            Feedback::Refuted if bodies.is_empty() => return self.cegis.conclude(cx, true).map(Pass::Ended),
            Feedback::Unexplained(doubt) if doubt.missing_solver || bodies.is_empty() => {
                return Ok(Pass::Ended(Finding::GaveUp(doubt)));
            }
            Feedback::Unexplained(_) if self.random_rows < MOST_RANDOM_ROWS => {
                self.random_rows += 1;
                (0..bodies.len()).for_each(|function| self.cegis.add_random_row(cx.terms, function));
            }
            _ => {}
        }
        let is_current = |(function, bank): (usize, &Bank)| bank.inputs().rows == self.cegis.rows(function);
        Ok(if self.banks.iter().enumerate().all(is_current) { Pass::Completed } else { Pass::Restart })
    }

    /// Whether no bank can grow, and every combination of their entries has been tried.
    fn is_exhausted(&mut self, cx: &mut Context) -> Result<bool, Stop> {
        let mut dearest = 0;
        for bank in &mut self.banks {
            if bank.grow(cx.terms, &mut self.cegis.pool, &cx.limits)?.is_some() {
                return Ok(false);
            }
            dearest += bank.shelf(0).count().checked_sub(1).map_or(0, |last| bank.shelf(0).cost(last));
        }
        Ok(self.total >= dearest)
    }
}
