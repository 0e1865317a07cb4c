//! The records that the selector has learned from: a bounded set, ordered by age.

use std::collections::VecDeque;

use super::error::check_amount;
use super::{Error, Features, Record, Stamp};

/// The most records kept. Past it, the oldest is forgotten.
pub const MAX_RECORDS: usize = 4096;
/// Only this many of the newest records keep their examples.
const RECORDS_WITH_EXAMPLES: usize = 256;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// Oldest first.
    records: VecDeque<Record>,
}

impl History {
    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// Oldest first.
    pub fn records(&self) -> impl DoubleEndedIterator<Item = &Record> + ExactSizeIterator {
        self.records.iter()
    }

    /// A stamp for a new record, from the clock and a random number. It is later than all others even if the clock is not.
    pub fn next_stamp(&self, now: u64, nonce: u64) -> Stamp {
        let after_newest = self.records.back().map_or(0, |newest| newest.stamp.time.saturating_add(1));
        Stamp { time: now.max(after_newest), nonce }
    }

    /// Refuses features of another length than those learned from.
    pub fn check_features(&self, features: &Features) -> Result<(), Error> {
        let found = features.values.len();
        match self.records.front().map(|record| record.features.values.len()) {
            Some(expected) if expected != found => {
                Err(Error::Misuse(format!("the selector has learned from {expected} features a query, not {found}")))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_record(&self, record: &Record) -> Result<(), Error> {
        self.check_features(&record.features)?;
        check_amount("the time budget", record.time_limit)?;
        check_amount("the cost budget", record.cost_limit)
    }

    /// Whether `insert` would change anything, or why it would refuse.
    pub fn is_news(&self, record: &Record) -> Result<bool, Error> {
        self.check_record(record)?;
        Ok(match self.position(record.stamp) {
            Ok(index) => record.supersedes(&self.records[index]),
            Err(index) => !record.runs.is_empty() && (index > 0 || self.len() < MAX_RECORDS),
        })
    }

    /// Learns from a record, in place of any earlier copy of it. A record with no runs is ignored.
    pub fn insert(&mut self, record: &Record) -> Result<(), Error> {
        self.adopt(record.clone())
    }

    pub(super) fn adopt(&mut self, record: Record) -> Result<(), Error> {
        if !self.is_news(&record)? {
            return Ok(());
        }
        let position = self.position(record.stamp);
        match position {
            Ok(index) => self.records[index] = record,
            Err(index) => self.records.insert(index, record),
        }
        // Two records may now be too old for an example: this one, and the one that it pushed over the line.
        if let Some(too_old) = self.len().checked_sub(RECORDS_WITH_EXAMPLES + 1) {
            let (Ok(index) | Err(index)) = position;
            self.records[too_old].example = None;
            self.records[index.min(too_old)].example = None;
        }
        if self.len() > MAX_RECORDS {
            self.records.pop_front();
        }
        Ok(())
    }

    /// Where the record with this stamp is, or else where it would go.
    fn position(&self, stamp: Stamp) -> Result<usize, usize> {
        match self.records.back() {
            Some(newest) if newest.stamp < stamp => Err(self.len()),
            _ => self.records.binary_search_by_key(&stamp, |known| known.stamp),
        }
    }

    /// Adds all that another history knows. The order of merges, and repeating one, make no difference.
    pub fn merge(&mut self, other: &History) -> Result<(), Error> {
        other.records().try_for_each(|record| self.insert(record))
    }
}
