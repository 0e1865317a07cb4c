//! Case splits: the grammar's conditional, seen through macros, and the search for conditions to put in it.
//!
//! Conditions are told apart on a sample of the rows, and trees are learned there. Rows that a tree gets wrong join
//! the sample. The trees allowed grow with the work done, so that a small one is found first.

use fastrand::Rng;

use super::idioms::Language;
use super::leaves::Leaves;
use super::table::Table;
use crate::eval::{Layout, set_rows};
use crate::limits::Stop;
use crate::search::bank::Bank;
use crate::search::deduce::Workspace;
use crate::search::tree::{self, Tree, all_rows, restrict};
use crate::term::{Grammar, Has, Nonterminal, Op, Rule, Sort, TermId, Terms};

const FIRST_SAMPLE: usize = 48;

/// The work on the bank before the first tree.
const FIRST_BUDGET: u64 = 2_000;

/// Only the cheapest conditions are offered to the learner.
const MOST_CONDITIONS: u32 = 200_000;

/// A rule that chooses between two terms of its own nonterminal.
#[derive(Clone)]
pub struct Conditional {
    pub nonterminal: usize,
    rule: Rule,
    /// The holes of the two branches.
    branches: [usize; 2],
    /// What decides, over the other holes.
    test: TermId,
}

impl Conditional {
    /// The grammar's conditional for the start symbol, or else for another nonterminal of the same sort.
    pub fn find(terms: &mut Terms, grammar: &Grammar) -> Option<Conditional> {
        let start = &grammar.nonterminals[0];
        let alike = grammar.nonterminals.iter().enumerate().filter(|(_, own)| own.sort == start.sort);
        let rules = alike.flat_map(|(nonterminal, own)| own.rules.iter().map(move |rule| (nonterminal, rule)));
        let found: Vec<Conditional> =
            rules.filter_map(|(nonterminal, rule)| Conditional::of(terms, nonterminal, rule)).collect();
        found.into_iter().next()
    }

    fn of(terms: &mut Terms, nonterminal: usize, rule: &Rule) -> Option<Conditional> {
        let meaning = terms.lower(rule.template);
        let (Op::Ite, &[test, then, otherwise]) = terms.view(meaning) else { return None };
        let branch = |term| match terms.op(term) {
            Op::Hole(at, _) if rule.holes[at as usize] == nonterminal && !terms.postorder(&[test]).contains(&term) => {
                Some(at as usize)
            }
            _ => None,
        };
        let branches = [branch(then)?, branch(otherwise)?];
        terms.has(test, Has::Hole).then(|| Conditional { nonterminal, rule: rule.clone(), branches, test })
    }

    fn tested_holes(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.rule.holes.len()).filter(|at| !self.branches.contains(at))
    }
}

/// The grammar less the conditionals that a tree at the top can stand in for. They would swamp a bank.
pub fn without_conditionals(terms: &mut Terms, mut grammar: Grammar, start: usize, is_predicate: bool) -> Grammar {
    let has_tree = is_predicate
        || grammar.nonterminals[start].rules.iter().any(|rule| Conditional::of(terms, start, rule).is_some());
    for (at, nonterminal) in grammar.nonterminals.iter_mut().enumerate().filter(|_| has_tree) {
        let own = if at == 0 { start } else { at };
        nonterminal.rules.retain(|rule| Conditional::of(terms, own, rule).is_none());
    }
    grammar
}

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
        let rule = &conditional.rule;
        let mut renumbered = vec![conditional.test; rule.holes.len()];
        for (at, hole) in conditional.tested_holes().enumerate() {
            renumbered[hole] =
                terms.apply(Op::Hole(at as u32, language.grammar.nonterminals[rule.holes[hole]].sort), &[]);
        }
        let test = Rule {
            template: terms.fill_holes(conditional.test, &renumbered),
            holes: conditional.tested_holes().map(|at| rule.holes[at]).collect(),
        };
        let language = language.with_start(Nonterminal {
            name: "Test".into(),
            sort: Sort::Bool,
            rules: vec![test],
            any_constant: false,
        });
        let (sample, rng) = (Vec::new(), Rng::with_seed(1));
        Splitter {
            conditional,
            language,
            sample,
            bank: None,
            is_bank_complete: false,
            budget: FIRST_BUDGET,
            rounds: 0,
            earlier_work: 0,
            learned_from: 0,
            best: None,
            rng,
        }
    }

    pub fn work(&self) -> u64 {
        self.earlier_work + self.bank.as_ref().map_or(0, Bank::work)
    }

    /// The smallest tree so far that fits the whole table.
    pub fn best(&self) -> Option<&Answer> {
        self.best.as_ref()
    }

    pub fn forget_best(&mut self) {
        (self.best, self.learned_from) = (None, 0);
    }

    pub fn can_advance(&self, leaves: &Leaves) -> bool {
        leaves.covers_all() && (!self.is_bank_complete || self.learned_from != leaves.version)
    }

    pub fn advance(&mut self, space: &mut Workspace, table: &Table, leaves: &Leaves) -> Result<(), Stop> {
        let fits: Vec<&[u64]> = leaves.all.iter().map(|leaf| &leaf.fit[..]).collect();
        if self.sample.is_empty() {
            let cover = tree::cover(&all_rows(table.rows()), &fits, space.limits)?.unwrap_or_default();
            let mut open = all_rows(table.rows());
            for &leaf in &cover {
                self.add_to_sample(&restrict(&open, fits[leaf], true), FIRST_SAMPLE.div_ceil(cover.len()));
                open = restrict(&open, fits[leaf], false);
            }
            self.add_to_sample(&all_rows(table.rows()), FIRST_SAMPLE.saturating_sub(self.sample.len()));
        }
        let bank = self.bank.get_or_insert_with(|| table.bank(space, &self.language, &self.sample));
        if bank.work() < self.budget && !self.is_bank_complete {
            self.earlier_work += 20;
            self.is_bank_complete = match bank.grow(space.terms, space.pool, space.limits) {
                Err(Stop::Memory) => true,
                grown => grown?.is_none(),
            };
            return Ok(());
        }
        let learned = self.learn(space, table, leaves)?;
        (self.learned_from, self.rounds) = (leaves.version, self.rounds + 1);
        let Some(answer) = learned else {
            self.budget *= 2;
            return Ok(());
        };
        self.earlier_work += table.work_to_fit(space.terms, answer.term) * answer.leaves.div_ceil(4) as u64;
        let wrong = restrict(&all_rows(table.rows()), &table.fit(space.terms, space.pool, answer.term), false);
        if set_rows(&wrong).next().is_none() {
            self.best = Some(answer);
        } else {
            self.add_to_sample(&wrong, 8 + self.sample.len() / 4);
            self.budget += self.budget / 2;
            (self.earlier_work, self.bank, self.is_bank_complete) = (self.work(), None, false);
        }
        Ok(())
    }

    fn add_to_sample(&mut self, rows: &[u64], most: usize) {
        let mut fresh: Vec<usize> = set_rows(rows).filter(|row| !self.sample.contains(row)).collect();
        self.rng.shuffle(&mut fresh);
        self.sample.extend(fresh.into_iter().take(most));
    }

    /// A tree for the sample that is smaller than the best so far.
    fn learn(&mut self, space: &mut Workspace, table: &Table, leaves: &Leaves) -> Result<Option<Answer>, Stop> {
        let Some(bank) = &self.bank else { return Ok(None) };
        let (start, whole) = (self.language.start, Layout::of(Sort::Bool, table.rows()));
        // Leaves that the sample cannot tell apart are ranked by the whole table.
        let fits: Vec<&[u64]> = leaves.all.iter().map(|leaf| &leaf.fit[..]).collect();
        let cover = tree::cover(&all_rows(table.rows()), &fits, space.limits)?.unwrap_or_default();
        let order: Vec<usize> =
            if self.sample.len() < table.rows() { cover.clone() } else { (0..fits.len()).collect() };
        let sampled = |&leaf: &usize| {
            Layout::of(Sort::Bool, self.sample.len()).tabulate(|at| Some(whole.lane(fits[leaf], self.sample[at])))
        };
        let sampled: Vec<Vec<u64>> = order.iter().map(sampled).collect();
        let sampled: Vec<&[u64]> = sampled.iter().map(Vec::as_slice).collect();
        let shelf = bank.shelf(start);
        let entries: Vec<u32> = (0..shelf.count().min(MOST_CONDITIONS))
            .filter(|&entry| shelf.layout().is_known(shelf.column(entry)))
            .collect();
        let conditions: Vec<&[u64]> = entries.iter().map(|&entry| shelf.column(entry)).collect();
        let allowed =
            if self.is_bank_complete { usize::MAX } else { cover.len() + (1 << (self.rounds / 2).min(20)) - 1 };
        let most_leaves = self.best.as_ref().map_or(allowed, |best| best.leaves - 1);
        let tree = tree::learn(&all_rows(self.sample.len()), &sampled, &conditions, most_leaves, space.limits)?;
        let nodes = tree.as_ref().map_or(cover.len(), Tree::leaves).ilog2() as usize + 1;
        self.earlier_work += (500
            + (conditions.len() * (2 + cover.len()) + fits.len() * cover.len())
                * nodes
                * self.sample.len().div_ceil(64)
                / 2) as u64;
        let build = |tree: &Tree, space: &mut Workspace| {
            tree.fold(&mut |leaf| leaves.all[order[leaf]].term, &mut |condition, then, otherwise| {
                let terms = &mut *space.terms;
                let mut fillers = vec![then; self.conditional.rule.holes.len()];
                fillers[self.conditional.branches[1]] = otherwise;
                let children = bank.parts(start, entries[condition]).map_or(&[][..], |parts| parts.1);
                for (hole, &child) in self.conditional.tested_holes().zip(children) {
                    fillers[hole] = bank.term(terms, space.pool, self.conditional.rule.holes[hole], child);
                }
                self.conditional.rule.fill(terms, &fillers)
            })
        };
        Ok(tree
            .filter(|tree| tree.leaves() <= most_leaves)
            .map(|tree| Answer { term: build(&tree, space), leaves: tree.leaves() }))
    }
}
