//! The term bank: a grammar's terms in order of cost, one for each column of values.
//!
//! Terms are not built. An entry is a production and its children's numbers, with its column beside it, all in flat
//! storage. A caller pulls new entries with [`Bank::grow`], so it can stop and resume between any two small batches.

mod cursor;
mod literals;
mod production;
mod shelf;

use std::ops::Range;

pub use literals::{nth_literal, search_grammar};
pub use production::{Inputs, Production};
pub use shelf::Shelf;

use crate::eval::Pool;
use crate::limits::{Lease, Limits, Stop};
use crate::sys::pages::Pages;
use crate::term::{Grammar, Op, Rule, Sort, TermId, Terms};
use cursor::Cursor;
use shelf::Origin;

/// Candidates evaluated before any is looked up, so that the table's cache misses overlap.
const BATCH: usize = 64;

/// Candidates tried in one call of [`Bank::grow`]: enough to make a caller's own work on them worth vectorising.
const CANDIDATES_PER_CALL: usize = 512;

/// In place of a production's index: a literal that `(Constant T)` allows.
const LITERAL: u32 = u32::MAX;

/// Entries that are new on one shelf. The range may be empty.
#[derive(Clone, Debug)]
pub struct Growth {
    pub nonterminal: usize,
    pub entries: Range<u32>,
}

#[derive(Debug)]
pub struct Bank {
    inputs: Inputs,
    /// Nonterminals with the same rules share a shelf: the first one's. Productions' holes name only those.
    representatives: Vec<usize>,
    shelves: Vec<Shelf>,
    productions: Vec<Production>,
    /// The nonterminals that take any literal, each with the next one to add. See [`nth_literal`].
    literals: Vec<(usize, u64)>,
    cost: u32,
    /// The production being enumerated. Past the last come the `literals`.
    stage: usize,
    cursor: Cursor,
    last_fruitful_cost: u32,
    /// The children of productions with more than three holes.
    spilled: Pages<u32>,
    scratch: Vec<u64>,
    hashes: Vec<u64>,
    work: u64,
    lease: Lease,
}

impl Bank {
    /// An empty bank for a [normalised](Grammar::normalised) grammar, from which rules may have been taken or added.
    ///
    /// `cost` is at least 1 for each rule, and a term costs the sum of its rules.
    pub fn new(
        terms: &mut Terms,
        pool: &mut Pool,
        grammar: &Grammar,
        inputs: Inputs,
        cost: impl Fn(&Terms, &Rule) -> u32,
        limits: &Limits,
    ) -> Bank {
        let mut first_with = rustc_hash::FxHashMap::default();
        let nonterminals = grammar.nonterminals.iter().enumerate();
        let representatives: Vec<usize> = nonterminals
            .clone()
            .map(|(at, own)| *first_with.entry((own.sort, own.any_constant, &own.rules)).or_insert(at))
            .collect();
        let (mut productions, mut literals) = (Vec::new(), Vec::new());
        for (at, nonterminal) in nonterminals.filter(|(at, _)| representatives[*at] == *at) {
            for rule in &nonterminal.rules {
                let shared = Rule {
                    template: rule.template,
                    holes: rule.holes.iter().map(|&hole| representatives[hole]).collect(),
                };
                productions.push(Production::compile(terms, pool, at, &shared, cost(terms, rule), &inputs));
            }
            literals.extend(nonterminal.any_constant.then_some((at, 0)));
        }
        // Within one cost, rules with fewer holes have fewer terms, and those terms are the likelier answers.
        productions.sort_by_key(|production| production.rule.holes.len());
        Bank {
            shelves: grammar.nonterminals.iter().map(|nonterminal| Shelf::new(nonterminal.sort, inputs.rows)).collect(),
            inputs,
            representatives,
            productions,
            literals,
            cost: 1,
            stage: 0,
            cursor: Cursor::default(),
            last_fruitful_cost: 1,
            spilled: Pages::new(),
            scratch: Vec::new(),
            hashes: Vec::new(),
            work: 0,
            lease: limits.meter().lease(),
        }
    }

    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// The nonterminal that stands for `nonterminal` in productions and in [`Growth`].
    pub fn representative(&self, nonterminal: usize) -> usize {
        self.representatives[nonterminal]
    }

    #[inline]
    pub fn shelf(&self, nonterminal: usize) -> &Shelf {
        &self.shelves[self.representatives[nonterminal]]
    }

    pub fn productions(&self) -> &[Production] {
        &self.productions
    }

    pub fn nonterminals(&self) -> usize {
        self.shelves.len()
    }

    /// Whether `nonterminal` has the rule `(Constant T)`.
    pub fn takes_any_literal(&self, nonterminal: usize) -> bool {
        self.literals.iter().any(|own| own.0 == self.representatives[nonterminal])
    }

    /// The work so far, in units of about ten nanoseconds.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// The cost being built. Every cheaper term is in the bank, or one with the same column is.
    pub fn cost(&self) -> u32 {
        self.cost
    }

    /// The entries on all shelves.
    pub fn count(&self) -> usize {
        self.shelves.iter().map(|shelf| shelf.count() as usize).sum()
    }

    /// After [`Bank::grow`] has given `None`: whether every term of the grammar is sure to equal an entry on all rows.
    pub fn covers_grammar(&self) -> bool {
        let is_known = |shelf: &Shelf| (0..shelf.count()).all(|entry| shelf.layout().is_known(shelf.column(entry)));
        let has_all_literals = |&(nonterminal, _): &(usize, u64)| self.shelves[nonterminal].sort().bits().is_some();
        self.shelves.iter().all(is_known) && self.literals.iter().all(has_all_literals)
    }

    /// Tries some hundreds of terms more. It gives `None` once no new column can appear.
    pub fn grow(&mut self, terms: &Terms, pool: &mut Pool, limits: &Limits) -> Result<Option<Growth>, Stop> {
        while self.stage == self.productions.len() + self.literals.len() || self.is_idle_stage() {
            limits.tick(1)?;
            if self.stage < self.productions.len() {
                self.stage += 1;
            } else if !self.begin_next_cost() {
                return Ok(None);
            }
        }
        let production = self.productions.get(self.stage);
        let nonterminal =
            production.map_or_else(|| self.literals[self.stage - self.productions.len()].0, |own| own.nonterminal);
        self.make_room(nonterminal, pool, limits)?;
        let start = self.shelves[nonterminal].count();
        let filled = if self.stage < self.productions.len() {
            self.combine(terms, pool, limits)
        } else {
            Ok(self.add_literals(pool))
        };
        let entries = start..self.shelves[nonterminal].count();
        if !entries.is_empty() {
            self.last_fruitful_cost = self.cost;
        }
        match filled {
            Ok(true) => (self.stage, self.cursor) = (self.stage + 1, Cursor::default()),
            // The caller must hear of every entry. The next call meets the stop again.
            Err(stop) if entries.is_empty() => return Err(stop),
            _ => {}
        }
        Ok(Some(Growth { nonterminal, entries }))
    }

    /// Whether the current production plainly has no term of the current cost.
    fn is_idle_stage(&self) -> bool {
        self.productions.get(self.stage).is_some_and(|production| match production.rule.holes.len() as u32 {
            0 => production.cost != self.cost,
            holes => production.cost + holes > self.cost,
        })
    }

    fn begin_next_cost(&mut self) -> bool {
        let dearest =
            |production: &Production| production.cost + production.rule.holes.len() as u32 * self.last_fruitful_cost;
        let has_more_literals =
            |&(nonterminal, next): &(usize, u64)| nth_literal(self.shelves[nonterminal].sort(), next).is_some();
        if self.productions.iter().all(|production| dearest(production) <= self.cost)
            && !self.literals.iter().any(has_more_literals)
        {
            return false;
        }
        (self.cost, self.stage) = (self.cost + 1, 0);
        self.shelves.iter_mut().for_each(|shelf| shelf.starts.push(shelf.count()));
        true
    }

    fn make_room(&mut self, nonterminal: usize, pool: &Pool, limits: &Limits) -> Result<(), Stop> {
        let leaf = self.productions.get(self.stage).is_some_and(|production| production.rule.holes.is_empty());
        let more = if leaf { 1 } else { CANDIDATES_PER_CALL + BATCH };
        let shelves = self
            .shelves
            .iter()
            .enumerate()
            .map(|(at, shelf)| shelf.bytes_with(if at == nonterminal { more } else { 0 }));
        self.lease.resize(shelves.sum::<usize>() + self.spilled.bytes() + pool.bytes())?;
        limits.tick(self.shelves.len())?;
        self.shelves[nonterminal].reserve(more, limits)
    }

    /// Applies the current production to further children. It returns whether it has had them all.
    fn combine(&mut self, terms: &Terms, pool: &mut Pool, limits: &Limits) -> Result<bool, Stop> {
        let Bank { shelves, cursor, scratch, hashes, spilled, inputs, .. } = self;
        let (index, production) = (self.stage as u32, &mut self.productions[self.stage]);
        let (owner, arity) = (production.nonterminal, production.rule.holes.len());
        let stride = shelves[owner].layout().words();
        if arity == 0 {
            scratch.resize(stride, 0);
            production.apply(terms, pool, inputs, &[], scratch);
            shelves[owner].add_each(scratch, hashes, |_| [index, 0, 0, 0]);
            return Ok(true);
        }
        let is_by_row =
            |&at: &usize| shelves[at].sort().bits().is_none_or(|bits| bits > 64) && shelves[at].sort() != Sort::Int;
        let row_work =
            if production.rule.holes.iter().chain([&owner]).any(is_by_row) { 16 * inputs.rows } else { stride / 4 + 2 };
        let work = row_work * production.steps();
        let batch = (BATCH * 1024 / work).clamp(1, BATCH);
        let mut tried = 0;
        while tried < CANDIDATES_PER_CALL {
            let Some(run) = cursor.next_run(production, shelves, self.cost - production.cost, limits)? else {
                return Ok(true);
            };
            if is_pointless_choice(production, shelves, &cursor.entries) {
                cursor.entries[arity - 1] = run.end;
                tried += 1;
                continue;
            }
            let run = run.start..run.end.min(run.start + batch as u32);
            limits.tick(run.len() * work)?;
            self.work += (run.len() * (work / 2 + 2)) as u64;
            scratch.resize(run.len() * stride, 0);
            let holes =
                production.rule.holes.iter().zip(&cursor.entries).map(|(&hole, &entry)| shelves[hole].column(entry));
            let (mut few, mut many) = ([&[][..]; 3], Vec::new());
            let children = if arity <= few.len() {
                few.iter_mut().zip(holes).for_each(|(child, column)| *child = column);
                &mut few[..arity]
            } else {
                many.extend(holes);
                &mut many[..]
            };
            let varying = &shelves[production.rule.holes[arity - 1]];
            for (entry, out) in run.clone().zip(scratch.chunks_exact_mut(stride)) {
                children[arity - 1] = varying.column(entry);
                production.apply(terms, pool, inputs, children, out);
            }
            let fixed = &cursor.entries[..arity - 1];
            shelves[owner].add_each(scratch, hashes, |at| origin(index, fixed, run.start + at as u32, spilled));
            cursor.entries[arity - 1] = run.end;
            tried += run.len();
        }
        Ok(false)
    }

    /// Adds further literals of the current cost. It returns whether it has had them all.
    fn add_literals(&mut self, pool: &mut Pool) -> bool {
        let (nonterminal, next) = &mut self.literals[self.stage - self.productions.len()];
        let shelf = &mut self.shelves[*nonterminal];
        for _ in 0..BATCH {
            let Some(value) = nth_literal(shelf.sort(), *next).filter(|_| literals::cost(*next) <= self.cost) else {
                return true;
            };
            let cell = pool.cell(&value);
            shelf.add_each(&shelf.layout().filled(cell), &mut self.hashes, |_| {
                [LITERAL, cell as u32, (cell >> 32) as u32, 0]
            });
            *next += 1;
        }
        false
    }

    /// The production that made an entry, and each hole's entry. A literal from `(Constant T)` has none.
    pub fn parts(&self, nonterminal: usize, entry: u32) -> Option<(&Production, &[u32])> {
        let [index, kept @ ..] = &self.shelf(nonterminal).origins[entry as usize];
        let production = self.productions.get(*index as usize)?;
        let arity = production.rule.holes.len();
        Some((production, kept.get(..arity).unwrap_or_else(|| &self.spilled[kept[0] as usize..][..arity])))
    }

    /// The term of an entry, as its nonterminal derives it.
    pub fn term(&self, terms: &mut Terms, pool: &Pool, nonterminal: usize, entry: u32) -> TermId {
        let Some((production, entries)) = self.parts(nonterminal, entry) else {
            let shelf = self.shelf(nonterminal);
            let [_, low, high, _] = shelf.origins[entry as usize];
            return terms.constant(pool.value(u64::from(high) << 32 | u64::from(low), shelf.sort()), shelf.sort());
        };
        let children: Vec<TermId> = production
            .rule
            .holes
            .iter()
            .zip(entries)
            .map(|(&hole, &child)| self.term(terms, pool, hole, child))
            .collect();
        production.rule.fill(terms, &children)
    }
}

/// An `ite` whose condition is the same on all rows repeats one of its branches.
fn is_pointless_choice(production: &Production, shelves: &[Shelf], entries: &[u32]) -> bool {
    let holes = &production.rule.holes;
    production.operator() == Some(Op::Ite) && holes[1..] == [production.nonterminal; 2] && {
        let (layout, condition) = (shelves[holes[0]].layout(), shelves[holes[0]].column(entries[0]));
        let trues: u32 = layout.lanes(condition).iter().map(|word| word.count_ones()).sum();
        layout.is_known(condition) && (trues == 0 || trues as usize == layout.rows())
    }
}

#[inline]
fn origin(production: u32, fixed: &[u32], last: u32, spilled: &mut Pages<u32>) -> Origin {
    match *fixed {
        [] => [production, last, 0, 0],
        [first] => [production, first, last, 0],
        [first, second] => [production, first, second, last],
        _ => {
            let start = spilled.len() as u32;
            spilled.extend_from_slice(fixed);
            spilled.push(last);
            [production, start, 0, 0]
        }
    }
}
