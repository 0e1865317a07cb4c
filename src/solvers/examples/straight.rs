//! The search for one term that fits every row. It works on a few rows, and takes in those that refute it.

use super::language::Language;
use super::table::Table;
use crate::eval::set_rows;
use crate::limits::Stop;
use crate::search::deduce::{Deducer, Event, Workspace};
use crate::search::tree::{all_rows, restrict};
use crate::term::{Sort, TermId};

pub struct Straight {
    language: Language,
    rows: Vec<usize>,
    deducer: Option<Deducer>,
    /// Its term, until it has been seen to fail on the table as that now is.
    found: Option<TermId>,
    earlier_work: u64,
    is_exhausted: bool,
}

pub struct Found {
    pub term: TermId,
    pub is_complete: bool,
}

impl Straight {
    pub fn new(language: Language, table: &Table) -> Straight {
        // Enough that a wrong term seldom fits them all, and no more, since each row slows every step.
        let wanted = match table.sort {
            Sort::Bool | Sort::BitVec(..=4) => 512,
            Sort::BitVec(width) => (512 / width as usize).clamp(20, 64),
            Sort::String => 6,
            _ => 12,
        };
        let count = wanted.min(table.rows());
        let rows = (0..count).map(|at| at * table.rows() / count).collect();
        Straight { language, rows, deducer: None, found: None, earlier_work: 0, is_exhausted: false }
    }

    pub fn work(&self) -> u64 {
        self.earlier_work + self.deducer.as_ref().map_or(0, Deducer::work)
    }

    pub fn weighted_work(&self) -> u64 {
        self.work() * self.language.reluctance
    }

    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted
    }

    pub fn advance(&mut self, space: &mut Workspace, table: &Table) -> Result<Option<Found>, Stop> {
        if let Some(term) = self.found {
            return Ok(Some(self.try_on(space, table, term)));
        }
        let deducer = self.deducer.get_or_insert_with(|| {
            let mut deducer = table.deducer(space, &self.language, &self.rows);
            deducer.pose(table.wish(&self.language, &self.rows, |_| true), 1.0);
            deducer
        });
        let event = deducer.advance(space)?;
        self.found = deducer.take_solution();
        self.is_exhausted = self.found.is_none() && matches!(event, Event::Exhausted);
        Ok(None)
    }

    fn try_on(&mut self, space: &mut Workspace, table: &Table, term: TermId) -> Found {
        let failing = restrict(&all_rows(table.rows()), &table.fit(space.terms, space.pool, term), false);
        let failing: Vec<usize> = set_rows(&failing).collect();
        self.earlier_work += table.work_to_fit(space.terms, term);
        if !failing.is_empty() {
            let added = (1 + self.rows.len() / 8).min(failing.len());
            self.rows.extend((0..added).map(|at| failing[at * failing.len() / added]));
            (self.earlier_work, self.deducer, self.found) = (self.work(), None, None);
        }
        Found { term, is_complete: failing.is_empty() }
    }
}
