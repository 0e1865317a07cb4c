//! Taking one operator off a goal, when neither operand alone shows that it is right.
//!
//! The smallest entries are peeled blindly, which reaches answers of three or more parts. Larger ones are peeled when
//! what they leave looks simpler: a smoother texture, or a factor that accounts for the target's low zero bits.

use super::goal::{Best, Filler, Wish, bits_in, whole_lane};
use super::inverse::{Known, Method};
use super::join::quotient;
use super::{Attempt, BITS_PER_NODE, Deducer, Workspace};
use crate::limits::Stop;
use crate::term::{Op, Sort};

/// A goal has seen this many entries for each one that it peels blindly.
const SEEN_PER_BLIND_PEEL: u32 = 256;

/// The share of a unary operator, and of the first entry under a binary one. The nth entry gets an nth of that.
const UNARY_SHARE: f32 = 0.25;
const BLIND_SHARE: f32 = 0.015;

/// A goal has seen this many entries for each remainder that it scores, since scoring is that much dearer.
const SEEN_PER_SCORE: u32 = 16;
const SCORE_WORK: u64 = 100;

/// A remainder that has lost bits and has fewer than this left is met by too many terms to be of use.
const FEWEST_BITS: u32 = 24;

/// For each entry that a goal has seen, the partners tried with each of the smallest entries; and how many of those.
const PARTNERS_PER_EFFORT: u32 = 64;
const MOST_REMAINDERS: u32 = 4096;

impl Deducer {
    pub(super) fn peel(&mut self, space: &mut Workspace, attempt: &Attempt) -> Result<u64, Stop> {
        let is_fixed = matches!(attempt.inversion.known, Known::Fixed(_));
        let peeled = self.goals[attempt.goal].progress[attempt.at].peeled;
        let blind = peeled..if is_fixed { 1 } else { attempt.entries.end / SEEN_PER_BLIND_PEEL };
        for entry in blind.clone() {
            space.limits.tick(100)?;
            self.goals[attempt.goal].progress[attempt.at].peeled = entry + 1;
            self.peel_one(space, attempt, entry, if is_fixed { UNARY_SHARE } else { BLIND_SHARE / (entry + 1) as f32 });
        }
        let guided = match attempt.inversion.method {
            _ if is_fixed => 0,
            Method::Divide => self.peel_factors(space, attempt)?,
            _ => self.peel_by_texture(space, attempt)?,
        };
        Ok(50 * blind.len() as u64 + guided)
    }

    /// A join needs the same known bits for every entry, but through a carry they differ. So each small entry's
    /// remainder is sought by its own bits, and the smaller the entry, the further.
    pub(super) fn match_remainders(&mut self, space: &mut Workspace, attempt: &Attempt) -> Result<u64, Stop> {
        let (goal, inversion, open) = (&mut self.goals[attempt.goal], attempt.inversion, attempt.inversion.open.1);
        let carries = matches!(inversion.forward.op(), Op::BvAdd | Op::BvSub | Op::BvMul);
        let (effort, shelf) = (attempt.entries.end, self.bank.shelf(open));
        let is_due = effort >= 2 * goal.progress[attempt.at].matched;
        if goal.is_exact
            || !carries
            || !is_due
            || !matches!(shelf.sort(), Sort::BitVec(16..=64))
            || goal.wish.is_on_whole_rows(shelf)
        {
            return Ok(0);
        }
        let furthest = effort.saturating_mul(PARTNERS_PER_EFFORT).min(shelf.count());
        let mut work = self.slices[open].extend(shelf, furthest, space.limits)?;
        for entry in 0..(effort / SEEN_PER_SCORE).min(MOST_REMAINDERS) {
            space.limits.tick(SCORE_WORK as usize + furthest as usize / 64 / (entry as usize + 1))?;
            work += SCORE_WORK / 4;
            let Some(rest) = self.remainder(space, attempt, entry) else { continue };
            let (shelf, mut found) = (self.bank.shelf(open), None);
            let partners = (effort.saturating_mul(PARTNERS_PER_EFFORT) / (1 + entry / 4)).min(shelf.count());
            let mut result = shelf.layout().zeroed();
            work += self.slices[open].each_match(shelf, &rest.target, &rest.care, 0..partners, |partner| {
                let known = inversion.known.column(&self.bank, entry);
                inversion.apply(space, shelf.layout().rows(), known, shelf.column(partner), &mut result);
                found = self.goals[attempt.goal].wish.is_met_by(&result).then_some(partner);
                found.is_none()
            });
            if let Some(partner) = found {
                self.link(space, attempt.goal, inversion.production, inversion.fillers(entry, Filler::Entry(partner)));
                break;
            }
        }
        self.goals[attempt.goal].progress[attempt.at].matched = effort;
        Ok(work)
    }

    /// What is left of the goal with `entry` as the known operand.
    fn remainder(&self, space: &mut Workspace, attempt: &Attempt, entry: u32) -> Option<Wish> {
        let (inversion, wish) = (attempt.inversion, &self.goals[attempt.goal].wish);
        let (sort, layout) = (self.bank.shelf(wish.nonterminal).sort(), self.bank.shelf(wish.nonterminal).layout());
        let known = inversion.known.column(&self.bank, entry);
        let (mut target, mut care) = (layout.zeroed(), layout.zeroed());
        if inversion.method == Method::Divide {
            quotient(sort, layout, wish, known, |row, factor, fixed| {
                // A factor's bit is known only if all of the product's bits up to it are.
                let low = layout.lane(&wish.care, row) & !layout.lane(&wish.care, row).wrapping_add(1);
                let lost = if sort == Sort::Int { 0 } else { layout.lane(known, row).trailing_zeros().min(63) };
                layout.set(&mut target, row, Some(factor));
                layout.set(&mut care, row, Some(fixed & low >> lost));
            })?;
        } else {
            // A carry is known where it is the same with the target's open bits all clear and all set.
            let mut highest = layout.filled(whole_lane(sort));
            highest
                .iter_mut()
                .zip(wish.target.iter().zip(&wish.care))
                .for_each(|(word, (target, care))| *word &= target | !care);
            inversion.undo(space, layout.rows(), &wish.target, known, &mut target);
            inversion.undo(space, layout.rows(), &highest, known, &mut care);
            care.iter_mut()
                .zip(target.iter().zip(&wish.care))
                .for_each(|(word, (lowest, care))| *word = care & !(*word ^ lowest));
        }
        let kept = bits_in(layout, &care);
        (kept >= FEWEST_BITS || kept == bits_in(layout, &wish.care))
            .then(|| wish.with(inversion.open.1, layout, &target, &care))
    }

    fn peel_one(&mut self, space: &mut Workspace, attempt: &Attempt, entry: u32, share: f32) {
        if self.has_room(attempt.goal, share)
            && let Some(wish) =
                self.remainder(space, attempt, entry).filter(|wish| *wish != self.goals[attempt.goal].wish)
        {
            let open = self.subgoal(attempt.goal, wish, share);
            self.link(space, attempt.goal, attempt.inversion.production, attempt.inversion.fillers(entry, open));
        }
    }

    /// Dividing evenly on every row is unlikely by chance. For integers more so the larger the factor is, and for
    /// bit-vectors the more low zeros it has.
    fn peel_factors(&mut self, space: &mut Workspace, attempt: &Attempt) -> Result<u64, Stop> {
        let (goal, known) = (&self.goals[attempt.goal], &attempt.inversion.known);
        let (sort, layout) =
            (self.bank.shelf(goal.wish.nonterminal).sort(), self.bank.shelf(goal.wish.nonterminal).layout());
        let mut best = Best::new(2, goal.progress[attempt.at].best.max(1.0) * 0.9);
        space.limits.tick(attempt.entries.len())?;
        for entry in attempt.entries.clone().skip_while(|&entry| entry < goal.progress[attempt.at].scored) {
            let (column, mut evidence) = (known.column(&self.bank, entry), 0);
            let weigh = |row, _, _| {
                let lane = layout.lane(column, row);
                evidence += if sort == Sort::Int {
                    (lane as i64).unsigned_abs().max(1).ilog2()
                } else {
                    lane.trailing_zeros().min(4)
                };
            };
            if quotient(sort, layout, &goal.wish, column, weigh).is_some() {
                best.offer(evidence as f32 - 2.5 * known.cost(&self.bank, entry) as f32, entry);
            }
        }
        let progress = &mut self.goals[attempt.goal].progress[attempt.at];
        progress.scored = progress.scored.max(attempt.entries.end);
        for (score, discount, entry) in best.ranked(&mut progress.best) {
            self.peel_one(space, attempt, entry, discount * 0.5 * score / (score + 20.0));
        }
        Ok(attempt.entries.len() as u64 / 2)
    }

    fn peel_by_texture(&mut self, space: &mut Workspace, attempt: &Attempt) -> Result<u64, Stop> {
        let goal = &self.goals[attempt.goal];
        let sort = self.bank.shelf(goal.wish.nonterminal).sort();
        let entries = goal.progress[attempt.at].scored..attempt.entries.end / SEEN_PER_SCORE;
        let texture = self.texture.as_ref().filter(|texture| !entries.is_empty() && texture.applies(sort, &goal.wish));
        let Some(texture) = texture else { return Ok(0) };
        let before = texture.smoothness(&goal.wish);
        let mut best = Best::new(3, (goal.progress[attempt.at].best * 0.6).max(1.0));
        for entry in entries.clone() {
            space.limits.tick(SCORE_WORK as usize)?;
            if let Some(remainder) = self.remainder(space, attempt, entry) {
                let price = BITS_PER_NODE * attempt.inversion.known.cost(&self.bank, entry) as f32;
                best.offer(texture.smoothness(&remainder) - before - price, entry);
            }
        }
        let progress = &mut self.goals[attempt.goal].progress[attempt.at];
        progress.scored = progress.scored.max(entries.end);
        for (gain, discount, entry) in best.ranked(&mut progress.best) {
            self.peel_one(space, attempt, entry, discount * 0.8 * gain / (gain + 200.0));
        }
        Ok(entries.len() as u64 * SCORE_WORK)
    }
}
