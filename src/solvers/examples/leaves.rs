//! The search for terms that fit some of the rows. Each round takes a few of the rows that are worst served so far.

use fastrand::Rng;

use super::MILLISECOND;
use super::language::Language;
use super::table::Table;
use crate::eval::{Layout, Pool, set_rows};
use crate::limits::Stop;
use crate::search::bank::Growth;
use crate::search::deduce::{Deducer, Event, Workspace};
use crate::search::tree::shared;
use crate::term::{Sort, TermId, Terms};

const ROWS_PER_ROUND: usize = 6;
const FIRST_BUDGET: u64 = MILLISECOND;
const MOST_LEAVES: usize = 4096;

pub struct Leaf {
    pub term: TermId,
    /// The rows that it fits.
    pub fit: Vec<u64>,
}

pub struct Leaves {
    language: Language,
    /// Smallest first.
    pub all: Vec<Leaf>,
    /// Counts the changes to `all`.
    pub version: usize,
    /// For each row, the most rows that a leaf which fits it fits.
    support: Vec<u32>,
    round: Option<Round>,
    budget: u64,
    earlier_work: u64,
    /// Rounds in a row that searched all they could and found nothing.
    barren_rounds: usize,
    rng: Rng,
}

struct Round {
    rows: Vec<usize>,
    deducer: Deducer,
    outputs: Vec<u64>,
    /// The sets of the round's rows that an entry has been seen to fit, and how often.
    seen: [u8; 1 << ROWS_PER_ROUND],
    /// The rows' support when it began.
    support: Vec<u32>,
}

impl Leaves {
    pub fn new(language: Language) -> Leaves {
        let (all, support, rng) = (Vec::new(), Vec::new(), Rng::with_seed(1));
        Leaves {
            language,
            all,
            version: 0,
            support,
            round: None,
            budget: FIRST_BUDGET,
            earlier_work: 0,
            barren_rounds: 0,
            rng,
        }
    }

    pub fn work(&self) -> u64 {
        self.earlier_work + self.round.as_ref().map_or(0, |round| round.deducer.work())
    }

    pub fn is_exhausted(&self) -> bool {
        self.barren_rounds > 3
    }

    pub fn fits(&self) -> Vec<&[u64]> {
        self.all.iter().map(|leaf| &leaf.fit[..]).collect()
    }

    pub fn covers_all(&self) -> bool {
        !self.support.is_empty() && !self.support.contains(&0)
    }

    /// After the table has grown.
    pub fn measure_again(&mut self, terms: &mut Terms, pool: &mut Pool, table: &Table) {
        (self.support, self.barren_rounds) = (vec![0; table.rows()], 0);
        for Leaf { term, .. } in std::mem::take(&mut self.all) {
            self.add(terms, pool, table, term);
        }
    }

    pub fn offer(&mut self, space: &mut Workspace, table: &Table, term: TermId) {
        self.add(space.terms, space.pool, table, term);
    }

    /// Keeps `term` unless a leaf that is no larger fits all that it does.
    fn add(&mut self, terms: &mut Terms, pool: &mut Pool, table: &Table, term: TermId) {
        self.support.resize(table.rows(), 0);
        self.earlier_work += table.work_to_fit(terms, term);
        let fit = table.fit(terms, pool, term);
        let (count, place) =
            (shared(&fit, &fit), self.all.partition_point(|leaf| terms.size(leaf.term) <= terms.size(term)));
        if count == 0
            || self.all.len() >= MOST_LEAVES
            || self.all[..place].iter().any(|leaf| shared(&leaf.fit, &fit) == count)
        {
            return;
        }
        set_rows(&fit).for_each(|row| self.support[row] = self.support[row].max(count));
        self.all.insert(place, Leaf { term, fit });
        (self.version, self.barren_rounds) = (self.version + 1, 0);
    }

    pub fn advance(&mut self, space: &mut Workspace, table: &Table) -> Result<(), Stop> {
        let mut round = match self.round.take() {
            Some(round) => round,
            None => self.begin_round(space, table),
        };
        let event = round.deducer.advance(space);
        let mut found: Vec<TermId> = std::iter::from_fn(|| round.deducer.take_solution()).collect();
        if let Ok(Event::Grew(growth)) = &event {
            found.extend(round.harvest(space, self.language.start, growth));
        }
        let version = self.version;
        found.into_iter().for_each(|term| self.offer(space, table, term));
        // A row is served once its leaf fits other rows too, and clearly more than before.
        let is_served = |at: usize| self.support[round.rows[at]] > 2 * round.support[at] + 2;
        let served = (0..round.rows.len()).filter(|&at| is_served(at)).count();
        if self.version != version {
            let layout = Layout::of(table.sort, round.rows.len());
            round.deducer.withdraw(|wish| !wish.rows(layout).all(is_served));
        }
        let is_exhausted = matches!(event, Ok(Event::Exhausted));
        if is_exhausted || served == round.rows.len() || round.deducer.work() > self.budget {
            self.earlier_work += round.deducer.work();
            self.barren_rounds += usize::from(is_exhausted);
            self.budget += if served == 0 { self.budget } else { self.budget / 8 };
        } else {
            self.round = Some(round);
        }
        event.map(drop)
    }

    fn begin_round(&mut self, space: &mut Workspace, table: &Table) -> Round {
        self.support.resize(table.rows(), 0);
        let mut rows: Vec<usize> = (0..table.rows()).collect();
        self.rng.shuffle(&mut rows);
        // Rows that nothing fits come first. They are joined by well-served rows only to fill the round.
        rows.sort_by_key(|&row| (self.support[row] + 1).ilog2());
        rows.truncate(ROWS_PER_ROUND);
        let least = self.support[rows[0]];
        let needy = rows.iter().filter(|&&row| self.support[row] <= 2 * least + 2).count();
        let mut deducer = table.deducer(space, &self.language, &rows);
        let mut pose = |wanted: &dyn Fn(usize) -> bool, weight| {
            deducer.pose(table.wish(&self.language, &rows, |at| at < needy && wanted(at)), weight)
        };
        // One wide bit-vector says enough to identify a term. One string does not, but a long table exposes bad ones.
        let is_telling = matches!(table.sort, Sort::BitVec(32..)) || table.rows() >= 4 * ROWS_PER_ROUND;
        let alone = if is_telling { 0.5 } else { 0.02 };
        pose(&|_| true, 0.5);
        for first in 0..needy {
            pose(&|at| at == first || at == (first + 1) % needy, 0.2);
            if first % 2 == 0 {
                pose(&|at| (at + needy - first) % needy < 3, 0.3);
            }
            if first < 3 {
                pose(&|at| at == first, alone);
            }
        }
        let (outputs, support) =
            (table.layout().gather(&table.outputs, &rows), rows.iter().map(|&row| self.support[row]).collect());
        Round { rows, deducer, outputs, seen: [0; 1 << ROWS_PER_ROUND], support }
    }
}

impl Round {
    /// The new entries that fit some of the round's rows, in a way that few have before.
    fn harvest(&mut self, space: &mut Workspace, start: usize, growth: &Growth) -> Vec<TermId> {
        const REPEATS: u8 = 2;
        let bank = self.deducer.bank();
        if growth.nonterminal != bank.representative(start) {
            return Vec::new();
        }
        let (shelf, mut found) = (bank.shelf(start), Vec::new());
        for entry in growth.entries.clone() {
            let fits = |row| shelf.layout().lane(shelf.column(entry), row) == shelf.layout().lane(&self.outputs, row);
            let set = (0..self.rows.len()).fold(0, |set, row| set | usize::from(fits(row)) << row);
            if set != 0 && self.seen[set] < REPEATS {
                // A term that fits fewer of these rows is unlikely to do better on the others.
                (0..set).filter(|subset| subset & set == *subset).for_each(|subset| self.seen[subset] = REPEATS);
                self.seen[set] += 1;
                found.push(bank.term(space.terms, space.pool, start, entry));
            }
        }
        found
    }
}
