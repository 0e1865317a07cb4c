//! The search for conditions that send each row to a leaf that fits it.
//!
//! Conditions are told apart on a sample of the rows. At first only small trees are learned, on that sample, and rows
//! that a tree gets wrong join it. Later any tree will do, and it is learned on the whole table.

use fastrand::Rng;

use super::conditional::Conditional;
use super::language::Language;
use super::leaves::Leaves;
use super::table::Table;
use crate::eval::{Column, Layout, set_rows};
use crate::limits::Stop;
use crate::search::bank::Bank;
use crate::search::deduce::Workspace;
use crate::search::tree::{self, Tree, all_rows, restrict};
use crate::term::{Nonterminal, Sort, TermId, Terms};

const FIRST_SAMPLE: usize = 48;

/// The work on the bank before the first tree.
const FIRST_BUDGET: u64 = 2_000;

/// The rounds that accept only small trees.
const STRICT_ROUNDS: u32 = 8;

/// Only the cheapest conditions are offered to the learner.
const MOST_CONDITIONS: u32 = 200_000;

pub struct Answer {
    pub term: TermId,
    pub leaves: usize,
}

pub struct Splitter {
    conditional: Conditional,
    /// Its start symbol is an added nonterminal, whose one rule is the test.
    language: Language,
    sample: Vec<usize>,
    bank: Option<Bank>,
    is_bank_complete: bool,
    /// The bank's first conditions on the whole table, once the strict rounds are over, and the work that they took.
    widened: (Vec<Column>, u64),
    budget: u64,
    rounds: u32,
    earlier_work: u64,
    /// The version of the leaves that the last tree was learned from.
    learned_from: usize,
    best: Option<Answer>,
    rng: Rng,
}

impl Splitter {
    pub fn new(terms: &mut Terms, conditional: Conditional, language: &Language) -> Splitter {
        let rules = vec![conditional.test_rule(terms, &language.grammar)];
        Splitter {
            conditional,
            language: language.with_start(Nonterminal {
                name: "Test".into(),
                sort: Sort::Bool,
                rules,
                any_constant: false,
            }),
            sample: Vec::new(),
            bank: None,
            is_bank_complete: false,
            widened: Default::default(),
            budget: FIRST_BUDGET,
            rounds: 0,
            earlier_work: 0,
            learned_from: 0,
            best: None,
            rng: Rng::with_seed(1),
        }
    }

    pub fn work(&self) -> u64 {
        self.earlier_work + self.widened.1 + self.bank.as_ref().map_or(0, Bank::work)
    }

    /// The smallest tree so far that fits the whole table.
    pub fn best(&self) -> Option<&Answer> {
        self.best.as_ref()
    }

    /// After the table has gained `row`, which the best tree got wrong.
    pub fn take_in(&mut self, row: usize) {
        (self.best, self.learned_from) = (None, 0);
        if !self.sample.is_empty() {
            self.enlarge_sample(vec![row], 1);
        }
    }

    pub fn can_advance(&self, leaves: &Leaves) -> bool {
        leaves.covers_all() && (!self.is_bank_complete || self.learned_from != leaves.version)
    }

    pub fn advance(&mut self, space: &mut Workspace, table: &Table, leaves: &Leaves) -> Result<(), Stop> {
        if self.sample.is_empty() {
            self.draw_sample(space, table, leaves)?;
        }
        if self.gather_conditions(space, table)? {
            return Ok(());
        }
        let learned = self.learn(space, table, leaves)?;
        (self.learned_from, self.rounds) = (leaves.version, self.rounds + 1);
        let Some(answer) = learned else {
            self.budget *= 2;
            // Two rows that no condition separates may have a condition that the sample cannot tell from another.
            if self.uses_whole_table(table) && self.best.is_none() {
                self.enlarge_sample((0..table.rows()).collect(), self.sample.len() / 2);
            }
            return Ok(());
        };
        self.earlier_work += table.work_to_fit(space.terms, answer.term) * answer.leaves.div_ceil(4) as u64;
        let wrong: Vec<usize> =
            set_rows(&restrict(&all_rows(table.rows()), &table.fit(space.terms, space.pool, answer.term), false))
                .collect();
        if wrong.is_empty() {
            self.best = Some(answer);
        } else {
            self.budget += self.budget / 2;
            self.enlarge_sample(wrong, 8 + self.sample.len() / 4);
        }
        Ok(())
    }

    fn uses_whole_table(&self, table: &Table) -> bool {
        self.rounds >= STRICT_ROUNDS && self.sample.len() < table.rows()
    }

    /// Takes rows of every leaf, since a rare one would otherwise be missed.
    fn draw_sample(&mut self, space: &Workspace, table: &Table, leaves: &Leaves) -> Result<(), Stop> {
        let (fits, mut open) = (leaves.fits(), all_rows(table.rows()));
        let cover = tree::cover(&open, &fits, space.limits)?.unwrap_or_default();
        for &leaf in &cover {
            self.enlarge_sample(
                set_rows(&restrict(&open, fits[leaf], true)).collect(),
                FIRST_SAMPLE.div_ceil(cover.len()),
            );
            open = restrict(&open, fits[leaf], false);
        }
        self.enlarge_sample((0..table.rows()).collect(), FIRST_SAMPLE.saturating_sub(self.sample.len()));
        Ok(())
    }

    fn enlarge_sample(&mut self, mut rows: Vec<usize>, most: usize) {
        rows.retain(|row| !self.sample.contains(row));
        self.rng.shuffle(&mut rows);
        self.sample.extend(rows.into_iter().take(most));
        (self.earlier_work, self.bank, self.widened, self.is_bank_complete) =
            (self.work(), None, Default::default(), false);
    }

    /// Does a piece of the work on conditions that the budget allows, and tells whether there was any.
    fn gather_conditions(&mut self, space: &mut Workspace, table: &Table) -> Result<bool, Stop> {
        let (start, uses_whole_table) = (self.language.start, self.uses_whole_table(table));
        let bank = self.bank.get_or_insert_with(|| table.bank(space, &self.language, &self.sample));
        let next = self.widened.0.len() as u32;
        if bank.work() < self.budget && !self.is_bank_complete {
            self.earlier_work += 20;
            self.is_bank_complete = match bank.grow(space.terms, space.pool, space.limits) {
                Err(Stop::Memory) => true,
                grown => grown?.is_none(),
            };
        } else if uses_whole_table
            && next < bank.shelf(start).count().min(MOST_CONDITIONS)
            && (self.widened.1 < self.budget || self.is_bank_complete)
        {
            let condition = bank.term(space.terms, space.pool, start, next);
            self.widened.0.push(table.inputs.evaluate(space.terms, space.pool, condition));
            self.widened.1 += table.work_to_fit(space.terms, condition);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// A tree that is smaller than the best so far.
    fn learn(&mut self, space: &mut Workspace, table: &Table, leaves: &Leaves) -> Result<Option<Answer>, Stop> {
        let Some(bank) = &self.bank else { return Ok(None) };
        let (start, fits) = (self.language.start, leaves.fits());
        let shelf = bank.shelf(start);
        let (rows, mut conditions): (Vec<usize>, Vec<(u32, &[u64])>) = if self.uses_whole_table(table) {
            ((0..table.rows()).collect(), (0..).zip(self.widened.0.iter().map(Vec::as_slice)).collect())
        } else {
            (
                self.sample.clone(),
                (0..shelf.count().min(MOST_CONDITIONS)).map(|entry| (entry, shelf.column(entry))).collect(),
            )
        };
        let layout = Layout::of(Sort::Bool, rows.len());
        conditions.retain(|(_, column)| layout.is_known(column));
        let (entries, conditions): (Vec<u32>, Vec<&[u64]>) = conditions.into_iter().unzip();
        // A sample could not tell good leaves from those that fit it by chance, so the whole table picks them.
        let cover = tree::cover(&all_rows(table.rows()), &fits, space.limits)?.unwrap_or_default();
        let offered: Vec<usize> =
            if self.sample.len() < table.rows() { cover.clone() } else { (0..fits.len()).collect() };
        let on_rows =
            |&leaf: &usize| layout.tabulate(|at| Some(Layout::of(Sort::Bool, table.rows()).lane(fits[leaf], rows[at])));
        let columns: Vec<Column> = offered.iter().map(on_rows).collect();
        let is_strict = self.rounds < STRICT_ROUNDS && !self.is_bank_complete;
        let allowed = if is_strict { cover.len() + (1 << (self.rounds / 2)) - 1 } else { usize::MAX };
        let most_leaves = self.best.as_ref().map_or(allowed, |best| best.leaves - 1);
        let tree = tree::learn(
            &all_rows(rows.len()),
            &columns.iter().map(Vec::as_slice).collect::<Vec<_>>(),
            &conditions,
            most_leaves,
            space.limits,
        )?;
        let nodes = tree.as_ref().map_or(cover.len(), Tree::leaves).ilog2() as usize + 1;
        let comparisons = (conditions.len() * (2 + cover.len()) + fits.len() * cover.len()) * nodes;
        self.earlier_work += (500 + comparisons * layout.lane_words() / 2) as u64;
        let mut split = |condition: usize, then, otherwise| {
            let parts = bank.parts(start, entries[condition]);
            let children = parts.iter().flat_map(|(test, children)| test.rule.holes.iter().zip(*children));
            let tested: Vec<TermId> =
                children.map(|(&hole, &child)| bank.term(space.terms, space.pool, hole, child)).collect();
            self.conditional.choose(space.terms, &tested, then, otherwise)
        };
        let answer = |tree: Tree| Answer {
            term: tree.fold(&mut |leaf| leaves.all[offered[leaf]].term, &mut split),
            leaves: tree.leaves(),
        };
        Ok(tree.filter(|tree| tree.leaves() <= most_leaves).map(answer))
    }
}
