//! Operators that lose bits. An entry that is consistent with the target settles some bits, and leaves a goal that
//! cares for fewer. For `and` and `or` a chain of such goals is a greedy cover, of bits or of rows alike.

use super::goal::{Best, Filler, bits_in};
use super::inverse::{Known, Method};
use super::{Attempt, BITS_PER_NODE, Deducer, LARGEST_STEP, Workspace};
use crate::limits::Stop;
use crate::term::{Op, Sort};

/// Only this many of the cheapest entries are tried as the amount of a shift.
const MOST_AMOUNTS: u32 = 2048;

/// The entries that a dive chooses among.
const WIDEST_DIVE: u32 = 1 << 16;

impl Deducer {
    pub(super) fn bound(&mut self, space: &mut Workspace, attempt: &Attempt) -> Result<u64, Stop> {
        let goal = &self.goals[attempt.goal];
        let seen = goal.progress[attempt.at].scored;
        let (reached, work) = match attempt.inversion.method {
            Method::Bound(settling) => {
                let reach = self
                    .reach(attempt.goal)
                    .min(attempt.inversion.known.count(&self.bank))
                    .min(seen + 32 * LARGEST_STEP);
                (reach, self.cover(space, &Attempt { entries: seen..reach, ..*attempt }, settling)?)
            }
            _ => {
                (attempt.entries.end, self.unshift(space, &Attempt { entries: seen..attempt.entries.end, ..*attempt }))
            }
        };
        self.goals[attempt.goal].progress[attempt.at].scored = seen.max(reached);
        Ok(work + 1)
    }

    fn cover(&mut self, space: &mut Workspace, attempt: &Attempt, settling: bool) -> Result<u64, Stop> {
        let mut best = Best::new(2, self.goals[attempt.goal].progress[attempt.at].best);
        let work = self.score_bounds(space, attempt, settling, &mut best)?;
        let shelf = self.bank.shelf(self.goals[attempt.goal].wish.nonterminal);
        let (layout, is_boolean) = (shelf.layout(), shelf.sort() == Sort::Bool);
        let open_bits = self.goals[attempt.goal].wish.bits_at(layout, settling).max(1) as f32;
        let ranked = best.ranked(&mut self.goals[attempt.goal].progress[attempt.at].best);
        for (settled, discount, entry) in ranked.take(if self.has_room(attempt.goal, 0.5) { 2 } else { 0 }) {
            // Any progress on a predicate leads to an answer. A few bits of a bit-vector are usually a constant's.
            let share =
                if is_boolean { 0.6 + 0.35 * settled / open_bits } else { 0.9 * (2.0 * settled / open_bits).min(1.0) };
            self.settle(space, attempt, settling, entry, share * discount * discount);
        }
        Ok(work)
    }

    /// Offers each entry that is consistent with the goal, by how many bits it settles for its size.
    fn score_bounds(
        &mut self,
        space: &Workspace,
        attempt: &Attempt,
        settling: bool,
        best: &mut Best<u32>,
    ) -> Result<u64, Stop> {
        let Known::Shelf(_, nonterminal) = attempt.inversion.known else { return Ok(0) };
        let (wish, shelf) = (&self.goals[attempt.goal].wish, self.bank.shelf(nonterminal));
        let building = self.slices[nonterminal].extend(shelf, attempt.entries.end, space.limits)?;
        // With `flip`, the bits that an operand settles are its ones. Where the target has none, it must have none.
        let (flip, lanes) = (if settling { 0 } else { u64::MAX }, shelf.layout().lane_words());

        let allowed: Vec<u64> =
            wish.target.iter().zip(&wish.care).take(lanes).map(|(target, care)| (target ^ flip) & care).collect();
        let mut forbidden = wish.care.clone();
        forbidden.iter_mut().zip(&allowed).for_each(|(care, allowed)| *care &= !allowed);
        let target: Vec<u64> = wish.target.iter().zip(&forbidden).map(|(target, care)| target & care).collect();
        // Without a price, each larger entry that settles a few more bits by chance would leave a goal of its own.
        let price = if matches!(shelf.sort(), Sort::BitVec(16..)) { BITS_PER_NODE } else { 0.0 };
        let score = |entry| {
            let settled =
                allowed.iter().zip(shelf.column(entry)).map(|(allowed, word)| (allowed & (word ^ flip)).count_ones());
            best.offer(settled.sum::<u32>() as f32 - price * shelf.cost(entry) as f32, entry);
            true
        };
        let work = self.slices[nonterminal].each_match(shelf, &target, &forbidden, attempt.entries.clone(), score);
        space.limits.tick(work as usize)?;
        Ok(building + work)
    }

    /// Links the goal that is left once `entry` has settled its bits.
    fn settle(&mut self, space: &mut Workspace, attempt: &Attempt, settling: bool, entry: u32, share: f32) -> Filler {
        let (inversion, wish) = (attempt.inversion, &self.goals[attempt.goal].wish);
        let (layout, column) = (self.bank.shelf(wish.nonterminal).layout(), inversion.known.column(&self.bank, entry));
        let care: Vec<u64> =
            wish.care.iter().zip(column).map(|(care, word)| care & if settling { !word } else { *word }).collect();
        let open = self.subgoal(attempt.goal, wish.with(inversion.open.1, layout, &wish.target, &care), share);
        self.link(space, attempt.goal, inversion.production, inversion.fillers(entry, open));
        open
    }

    /// Follows the best bound from goal to goal, however little each settles, and gives the work done.
    ///
    /// On narrow values nearly every goal has a bound, so this ends in an answer, though a long one.
    pub(super) fn dive(&mut self, space: &mut Workspace, mut goal: usize) -> Result<u64, Stop> {
        let mut work = 0;
        while !self.goals[goal].is_closed {
            let inversions = self.inversions[self.goals[goal].wish.nonterminal].clone();
            let (layout, mut chosen) = (self.bank.shelf(self.goals[goal].wish.nonterminal).layout(), Best::new(1, 0.0));
            for (at, inversion) in inversions.iter().enumerate() {
                let Method::Bound(settling) = inversion.method else { continue };
                let attempt =
                    Attempt { goal, inversion, at, entries: 0..inversion.known.count(&self.bank).min(WIDEST_DIVE) };
                let mut best = Best::new(1, 0.0);
                work += self.score_bounds(space, &attempt, settling, &mut best)?;
                // Settling all the bits of one value leaves a goal that a constant meets.
                let open_bits = self.goals[goal].wish.bits_at(layout, settling) as f32;
                best.items
                    .pop()
                    .into_iter()
                    .for_each(|(settled, entry)| chosen.offer(settled / open_bits, (at, settling, entry)));
            }
            let Some((_, (at, settling, entry))) = chosen.items.pop() else { break };
            let attempt = Attempt { goal, inversion: &inversions[at], at, entries: 0..0 };
            let Filler::Goal(next) = self.settle(space, &attempt, settling, entry, 1.0) else { break };
            self.goals[next].effort = self.goals[next].effort.max(WIDEST_DIVE / 64);
            work += self.look_up(space, next)?;
            goal = next;
        }
        Ok(work)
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
