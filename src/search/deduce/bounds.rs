//! Operators that lose bits. An entry that is consistent with the target settles some bits, and leaves a goal that
//! cares for fewer. For `and` and `or` a chain of such goals is a greedy cover, of bits or of rows alike.

use super::goal::{Best, bits_in};
use super::inverse::{Known, Method};
use super::{Attempt, BITS_PER_NODE, Deducer, Workspace};
use crate::limits::Stop;
use crate::term::{Op, Sort};

/// Only this many of the cheapest entries are tried as the amount of a shift.
const MOST_AMOUNTS: u32 = 2048;

impl Deducer {
    pub(super) fn bound(&mut self, space: &mut Workspace, attempt: &Attempt) -> Result<u64, Stop> {
        let goal = &self.goals[attempt.goal];
        let fresh = attempt.entries.start.max(goal.progress[attempt.at].scored)..attempt.entries.end;
        let attempt = Attempt { entries: fresh.clone(), ..*attempt };
        space.limits.tick(fresh.len())?;
        let work = match attempt.inversion.method {
            Method::Bound(settling) => self.cover(space, &attempt, settling),
            _ => self.unshift(space, &attempt),
        };
        let progress = &mut self.goals[attempt.goal].progress[attempt.at];
        progress.scored = progress.scored.max(fresh.end);
        Ok(work + 1)
    }

    fn cover(&mut self, space: &mut Workspace, attempt: &Attempt, settling: bool) -> u64 {
        let (inversion, goal) = (attempt.inversion, &self.goals[attempt.goal]);
        let (wish, shelf) = (goal.wish.clone(), self.bank.shelf(goal.wish.nonterminal));
        let (layout, is_boolean) = (shelf.layout(), shelf.sort() == Sort::Bool);
        // With `flip`, the bits that an operand settles are its ones.
        let flip = if settling { 0 } else { u64::MAX };
        let cared = || layout.lanes(&wish.target).iter().zip(&wish.care).map(|(target, care)| (target ^ flip, care));
        let allowed: Vec<u64> = cared().map(|(target, care)| target & care).collect();
        let forbidden: Vec<u64> = cared().map(|(target, care)| !target & care).collect();
        let open_bits = allowed.iter().map(|word| word.count_ones()).sum::<u32>().max(1) as f32;
        let mut best = Best::new(2, goal.progress[attempt.at].best);
        for entry in attempt.entries.clone() {
            let column = inversion.known.column(&self.bank, entry);
            if forbidden.iter().zip(column).all(|(forbidden, word)| forbidden & (word ^ flip) == 0)
                && layout.is_known(column)
            {
                let settled: u32 =
                    allowed.iter().zip(column).map(|(allowed, word)| (allowed & (word ^ flip)).count_ones()).sum();
                best.offer(settled as f32 / open_bits, entry);
            }
        }
        let ranked = best.ranked(&mut self.goals[attempt.goal].progress[attempt.at].best);
        for (share, discount, entry) in ranked.take(if self.has_room(attempt.goal, 0.5) { 2 } else { 0 }) {
            let column = inversion.known.column(&self.bank, entry);
            let care: Vec<u64> =
                layout.lanes(&wish.care).iter().zip(column).map(|(care, word)| care & !(word ^ flip)).collect();
            // Any progress on a predicate leads to an answer. A few bits of a bit-vector are usually a constant's.
            let share = if is_boolean { 0.6 + 0.35 * share } else { 0.9 * (2.0 * share).min(1.0) };
            let open = self.subgoal(
                attempt.goal,
                wish.with(inversion.open.1, layout, &wish.target, &care),
                share * discount * discount,
            );
            self.link(space, attempt.goal, inversion.production, inversion.fillers(entry, open));
        }
        attempt.entries.len() as u64 / 2
    }

    fn unshift(&mut self, space: &mut Workspace, attempt: &Attempt) -> u64 {
        let (inversion, goal) = (attempt.inversion, &self.goals[attempt.goal]);
        let (wish, shelf) = (goal.wish.clone(), self.bank.shelf(goal.wish.nonterminal));
        let layout = shelf.layout();
        let mut cared = wish.care.clone();
        cared[layout.lane_words()..].fill(0);
        let (mut target, mut care, mut again) = (layout.zeroed(), layout.zeroed(), layout.zeroed());
        let bits = |column: &[u64]| bits_in(layout, column) as f32;
        let entries = attempt.entries.start..attempt.entries.end.min(MOST_AMOUNTS);
        // Shifts by one after another soon lead to a larger one, so every amount that a rule fixes is followed.
        let mut best = Best::new(
            2,
            if matches!(inversion.known, Known::Fixed(_)) { -1.0 } else { goal.progress[attempt.at].best },
        );
        for entry in entries.clone() {
            let amounts = inversion.known.column(&self.bank, entry);
            inversion.undo(space, layout.rows(), &wish.target, amounts, &mut target);
            inversion.apply(space, layout.rows(), amounts, &target, &mut again);
            if wish.is_met_by(&again) {
                inversion.undo(space, layout.rows(), &cared, amounts, &mut care);
                // The bits that the shift explains; chance would have got each of them right only half the time.
                let price = BITS_PER_NODE * (inversion.known.cost(&self.bank, entry) - 1) as f32;
                best.offer(
                    bits(&cared) - bits(&care) - price,
                    (entry, wish.with(inversion.open.1, layout, &target, &care)),
                );
            }
        }
        let ranked = best.ranked(&mut self.goals[attempt.goal].progress[attempt.at].best);
        for (explained, discount, (entry, rest)) in ranked.take(if self.has_room(attempt.goal, 0.5) { 2 } else { 0 }) {
            let doubt = if inversion.forward.op() == Op::BvAshr { 40.0 } else { 10.0 };
            let open = self.subgoal(attempt.goal, rest, discount * 0.8 * (explained + 0.5) / (explained + doubt));
            self.link(space, attempt.goal, inversion.production, inversion.fillers(entry, open));
        }
        entries.len() as u64 * (2 + layout.words() as u64 / 4)
    }
}
