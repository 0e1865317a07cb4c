//! Meeting in the middle: for each entry, work out what the other operand must be, and look that up.

use super::goal::{Filler, Wish, bits_in};
use super::inverse::{Known, Method, divide};
use super::{Attempt, Deducer, MOST_TRIES, TRY_WORK, Workspace};
use crate::eval::{Column, Layout};
use crate::limits::{Limits, Stop};
use crate::search::bank::Shelf;
use crate::search::table::hash_words;
use crate::sys::pages::Pages;
use crate::term::{Op, Sort};

/// Columns worked out before any is looked up.
const BATCH: u32 = 64;

/// Entries with the right key that are checked in full, for one known operand.
const LONGEST_CHAIN: usize = 6;

/// The low bits of a lane that make the key where the high ones are in doubt.
const LOW_BITS: u32 = 16;

/// The bits that a key should have, to tell millions of entries apart.
const KEY_BITS: u32 = 22;

const MOST_PROJECTIONS: usize = 24;

/// The most entries in one projection, which is built in one go.
const LARGEST_PROJECTION: u32 = 1 << 20;

/// The first entries of a shelf, by some bits of their columns.
struct Projection {
    nonterminal: usize,
    key: Column,
    /// For each bucket its first entry plus one; for each entry the next one plus one, and its hash.
    heads: Pages<u32>,
    chain: Pages<[u32; 2]>,
}

/// The most recently used is last.
#[derive(Default)]
pub(super) struct Projections(Vec<Projection>);

#[inline]
fn hash_under(key: &[u64], column: &[u64], scratch: &mut [u64]) -> u32 {
    scratch.iter_mut().zip(key.iter().zip(column)).for_each(|(masked, (key, word))| *masked = key & word);
    (hash_words(scratch) >> 32) as u32
}

impl Projection {
    fn build(nonterminal: usize, shelf: &Shelf, key: &[u64], count: u32, limits: &Limits) -> Result<Projection, Stop> {
        let mut heads = Pages::<u32>::zeroed((count as usize).next_power_of_two());
        let (mut chain, mut scratch) = (Pages::zeroed(count as usize), key.to_vec());
        let last = heads.len() - 1;
        for entry in (0..count).rev() {
            limits.tick(2)?;
            let hash = hash_under(key, shelf.column(entry), &mut scratch);
            chain[entry as usize] = [std::mem::replace(&mut heads[hash as usize & last], entry + 1), hash];
        }
        Ok(Projection { nonterminal, key: key.to_vec(), heads, chain })
    }

    /// The cheapest entries that may have the key of this hash.
    #[inline]
    fn entries(&self, hash: u32) -> impl Iterator<Item = u32> + '_ {
        let first = self.heads[hash as usize & (self.heads.len() - 1)].checked_sub(1);
        let bucket = std::iter::successors(first, |&entry| self.chain[entry as usize][0].checked_sub(1));
        bucket.take(LONGEST_CHAIN).filter(move |&entry| self.chain[entry as usize][1] == hash)
    }
}

impl Projections {
    pub fn bytes(&self) -> usize {
        self.0.iter().map(|projection| projection.heads.bytes() + projection.chain.bytes()).sum()
    }

    /// Puts last a projection of at least half of `wanted` entries, and gives the work that this took.
    fn prepare(
        &mut self,
        nonterminal: usize,
        shelf: &Shelf,
        key: &[u64],
        wanted: u32,
        limits: &Limits,
    ) -> Result<u64, Stop> {
        let wanted = wanted.min(shelf.count()).min(LARGEST_PROJECTION);
        let known = self.0.iter().position(|own| own.nonterminal == nonterminal && own.key == key);
        let kept = known.map(|at| self.0.remove(at)).filter(|own| 3 * own.chain.len() >= 2 * wanted as usize);
        let work = if kept.is_some() { 0 } else { u64::from(wanted) * (1 + key.len() as u64 / 8) };
        self.0.push(kept.map_or_else(|| Projection::build(nonterminal, shelf, key, wanted, limits), Ok)?);
        if self.0.len() > MOST_PROJECTIONS {
            self.0.remove(0);
        }
        Ok(work)
    }
}

/// The bits of a sum that can be told from the bits of `care`, by how sure the carry into each is.
///
/// A bit is certain if all below it are known. Otherwise the chance of a wrong carry halves with each known bit below.
fn surest_bits(layout: Layout, care: &[u64], certain_only: bool) -> Column {
    let mut key = layout.tabulate(|row| Some(layout.lane(care, row) & !layout.lane(care, row).wrapping_add(1)));
    for run in (1..=if certain_only { 0 } else { 8 }).rev() {
        for row in 0..layout.rows() {
            let known = layout.lane(care, row);
            let after_run = (0..=run).fold(known, |after, shift| after & known << shift);
            // The top bit of each run alone, since the bits of one run share their doubt.
            if bits_in(layout, &key) < KEY_BITS {
                let widened = layout.lane(&key, row) | after_run & !(known >> 1);
                layout.set(&mut key, row, Some(widened));
            }
        }
    }
    key
}

/// Writes the other factor for each row of `wish`, and the bits of it that are fixed.
pub(super) fn quotient(
    sort: Sort,
    layout: Layout,
    wish: &Wish,
    known: &[u64],
    mut write: impl FnMut(usize, u64, u64),
) -> Option<()> {
    // Nearly all entries fail here, on one of the first rows.
    let lanes = |row| (layout.lane(&wish.target, row), layout.lane(known, row));
    let is_too_even = |row| lanes(row).0.trailing_zeros() < lanes(row).1.trailing_zeros();
    if (0..layout.rows()).any(is_too_even) {
        return None;
    }
    wish.rows(layout)
        .try_for_each(|row| divide(sort, lanes(row).0, lanes(row).1).map(|(factor, fixed)| write(row, factor, fixed)))
}

impl Deducer {
    /// The bits by which to look the open operand up, or `None` for all of them.
    fn key(&self, attempt: &Attempt, sort: Sort, layout: Layout) -> Option<Column> {
        let goal = &self.goals[attempt.goal];
        let op = attempt.inversion.forward.op();
        if goal.is_exact && op != Op::BvMul {
            return None;
        }

        let carries = matches!(op, Op::BvAdd | Op::BvSub | Op::BvMul)
            && !goal.wish.is_on_whole_rows(self.bank.shelf(goal.wish.nonterminal));
        let mut key =
            if carries { surest_bits(layout, &goal.wish.care, op == Op::BvMul) } else { goal.wish.care.clone() };
        if let Sort::BitVec(width) = sort {
            // Goals that differ only in their high bits can then share one projection.
            let low = u64::MAX >> (64 - LOW_BITS.min(width.div_ceil(2)));
            let has_low = (0..layout.rows()).all(|row| layout.lane(&key, row) & low == low);
            if has_low || op == Op::BvMul {
                key = layout.tabulate(|row| Some(layout.lane(&key, row) & low));
            }
        }
        key.truncate(layout.lane_words());
        Some(key)
    }

    pub(super) fn join(&mut self, space: &mut Workspace, attempt: &Attempt) -> Result<u64, Stop> {
        let (inversion, open) = (attempt.inversion, attempt.inversion.open.1);
        if matches!(inversion.known, Known::Fixed(_)) {
            return Ok(1);
        }
        let (sort, layout) = (self.bank.shelf(open).sort(), self.bank.shelf(open).layout());
        let key = self.key(attempt, sort, layout);
        let mut work = 0;
        if let Some(key) = &key {
            // With so few bits, each lookup would find a crowd of wrong entries.
            let bits = bits_in(layout, key);
            if bits < attempt.entries.end.ilog2() + 2 && bits < bits_in(layout, &self.goals[attempt.goal].wish.care) {
                return Ok(1);
            }
            work = self.projections.prepare(
                open,
                self.bank.shelf(open),
                key,
                attempt.entries.end.saturating_mul(4),
                space.limits,
            )?;
        }
        let (mut wanted, mut sources, mut tries) = (Vec::new(), Vec::new(), 0);
        for start in attempt.entries.clone().step_by(BATCH as usize) {
            let entries = start..attempt.entries.end.min(start + BATCH);
            space.limits.tick(entries.len() * layout.words())?;
            work += entries.len() as u64 / 2;
            self.work_out(space, attempt, entries, &mut wanted, &mut sources);
            work += (sources.len() * (1 + layout.words() / 8)) as u64;
            if let Some((known, filler)) = self.find_partner(space, attempt, key.as_deref(), &wanted, &sources) {
                let filler = filler.map_or_else(|wish| self.subgoal(attempt.goal, wish, 1.0), Filler::Entry);
                self.link(space, attempt.goal, inversion.production, inversion.fillers(known, filler));
                tries += 1;
                if self.goals[attempt.goal].is_closed || tries == MOST_TRIES {
                    break;
                }
            }
        }
        Ok(work + 1 + TRY_WORK * tries as u64)
    }

    /// Lays the open operand's column for each of `entries` side by side in `wanted`, and lists those that have one.
    fn work_out(
        &self,
        space: &mut Workspace,
        attempt: &Attempt,
        entries: std::ops::Range<u32>,
        wanted: &mut Vec<u64>,
        sources: &mut Vec<u32>,
    ) {
        let (inversion, wish) = (attempt.inversion, &self.goals[attempt.goal].wish);
        let (sort, layout) = (self.bank.shelf(wish.nonterminal).sort(), self.bank.shelf(wish.nonterminal).layout());
        sources.clear();
        wanted.resize(entries.len() * layout.words(), 0);
        for entry in entries {
            let (known, out) = (
                inversion.known.column(&self.bank, entry),
                &mut wanted[sources.len() * layout.words()..][..layout.words()],
            );
            if inversion.method != Method::Divide {
                inversion.undo(space, layout.rows(), &wish.target, known, out);
            } else if quotient(sort, layout, wish, known, |row, factor, _| layout.set(out, row, Some(factor))).is_none()
            {
                continue;
            }
            sources.push(entry);
        }
        wanted.truncate(sources.len() * layout.words());
    }

    /// A known operand, with the entry that completes it, or else with the wish for a literal that would.
    fn find_partner(
        &self,
        space: &mut Workspace,
        attempt: &Attempt,
        key: Option<&[u64]>,
        wanted: &[u64],
        sources: &[u32],
    ) -> Option<(u32, Result<u32, Wish>)> {
        let (inversion, goal) = (attempt.inversion, &self.goals[attempt.goal]);
        let (open, shelf) = (inversion.open.1, self.bank.shelf(inversion.open.1));
        let (layout, mut found) = (shelf.layout(), None);
        let columns = || wanted.chunks_exact(layout.words()).zip(sources.iter().copied());
        if let (Some(key), Some(projection)) = (key, self.projections.0.last()) {
            let (mut scratch, mut result) = (key.to_vec(), layout.zeroed());
            found = columns().find_map(|(column, known)| {
                let mut partners = projection.entries(hash_under(key, column, &mut scratch));
                let partner = partners.find(|&partner| {
                    inversion.apply(
                        space,
                        layout.rows(),
                        inversion.known.column(&self.bank, known),
                        shelf.column(partner),
                        &mut result,
                    );
                    goal.wish.is_met_by(&result)
                });
                Some((known, Ok(partner?)))
            });
        } else {
            shelf.find_each(wanted, &mut Vec::new(), |at, partner| {
                found = found.take().or(Some((sources[at], Ok(partner))))
            });
        }
        if found.is_some() || !self.bank.takes_any_literal(open) {
            return found;
        }
        let rows: Vec<usize> = goal.wish.rows(layout).collect();
        let is_uniform =
            |column: &[u64]| rows.iter().all(|&row| layout.lane(column, row) == layout.lane(column, rows[0]));
        let (column, known) = columns().find(|(column, _)| rows.len() > 1 && is_uniform(column))?;
        Some((known, Err(goal.wish.with(open, layout, column, &goal.wish.care))))
    }
}
