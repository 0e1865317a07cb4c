//! Taking one operator off a goal, when neither operand alone shows that it is right.
//!
//! The smallest entries are peeled blindly, which reaches answers of three or more parts. Larger ones are peeled when
//! what they leave looks simpler: a smoother texture, or a factor that accounts for the target's low zero bits.

use super::goal::{Best, Wish};
use super::inverse::{Known, Method};
use super::join::{derivable_bits, quotient};
use super::{Attempt, Deducer, Workspace};
use crate::limits::Stop;
use crate::term::Sort;

/// A goal has seen this many entries for each one that it peels blindly.
const SEEN_PER_BLIND_PEEL: u32 = 256;

/// The share of a unary operator, and of the first entry under a binary one. The nth entry gets an nth of that.
const UNARY_SHARE: f32 = 0.25;
const BLIND_SHARE: f32 = 0.02;

/// A goal has seen this many entries for each remainder that it scores, since scoring is that much dearer.
const SEEN_PER_SCORE: u32 = 16;
const SCORE_WORK: u64 = 100;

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

    /// What is left of the goal with `entry` as the known operand.
    fn remainder(&self, space: &mut Workspace, attempt: &Attempt, entry: u32) -> Option<Wish> {
        let (inversion, wish) = (attempt.inversion, &self.goals[attempt.goal].wish);
        let (sort, layout) = (self.bank.shelf(wish.nonterminal).sort(), self.bank.shelf(wish.nonterminal).layout());
        let known = inversion.known.column(&self.bank, entry);
        let (mut target, mut care) = (layout.zeroed(), derivable_bits(inversion.forward.op(), sort, layout, wish));
        // A remainder that has lost bits to a carry would be met by many terms that do not meet the goal.
        if layout.lanes(&care) != layout.lanes(&wish.care) {
            return None;
        }
        if inversion.method == Method::Divide {
            quotient(sort, layout, wish, known, |row, factor, fixed| {
                let cared = layout.lane(&wish.care, row);
                let lost = if sort == Sort::Int { 0 } else { layout.lane(known, row).trailing_zeros().min(63) };
                layout.set(&mut target, row, Some(factor));
                layout.set(&mut care, row, Some(fixed & cared >> lost));
            })?;
        } else {
            inversion.undo(space, layout.rows(), &wish.target, known, &mut target);
        }
        Some(wish.with(inversion.open.1, layout, &target, &care))
    }

    fn peel_one(&mut self, space: &mut Workspace, attempt: &Attempt, entry: u32, share: f32) {
        if self.has_room()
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
        let mut best = Best::new(3, goal.progress[attempt.at].best.max(1.0) * 0.75);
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
                best.offer(evidence as f32 - 1.5 * known.cost(&self.bank, entry) as f32, entry);
            }
        }
        let progress = &mut self.goals[attempt.goal].progress[attempt.at];
        progress.scored = progress.scored.max(attempt.entries.end);
        for (score, discount, entry) in best.ranked(&mut progress.best) {
            self.peel_one(space, attempt, entry, discount * score / (score + 12.0));
        }
        Ok(attempt.entries.len() as u64 / 2)
    }

    fn peel_by_texture(&mut self, space: &mut Workspace, attempt: &Attempt) -> Result<u64, Stop> {
        let (goal, inversion) = (&self.goals[attempt.goal], attempt.inversion);
        let shelf = self.bank.shelf(goal.wish.nonterminal);
        let Some(texture) = self.texture.as_ref().filter(|texture| texture.applies(shelf.sort(), &goal.wish.care))
        else {
            return Ok(0);
        };
        let entries = goal.progress[attempt.at].scored..attempt.entries.end / SEEN_PER_SCORE;
        let before = texture.roughness(&goal.wish.target);
        let mut best = Best::new(3, (goal.progress[attempt.at].best * 0.6).max(1.0));
        let mut remainder = shelf.layout().zeroed();
        for entry in entries.clone() {
            space.limits.tick(SCORE_WORK as usize)?;
            inversion.undo(
                space,
                shelf.layout().rows(),
                &goal.wish.target,
                inversion.known.column(&self.bank, entry),
                &mut remainder,
            );
            best.offer(
                before - texture.roughness(&remainder) - 3.0 * inversion.known.cost(&self.bank, entry) as f32,
                entry,
            );
        }
        let progress = &mut self.goals[attempt.goal].progress[attempt.at];
        progress.scored = progress.scored.max(entries.end);
        for (gain, discount, entry) in best.ranked(&mut progress.best) {
            self.peel_one(space, attempt, entry, discount * 0.8 * gain / (gain + 100.0));
        }
        Ok(entries.len() as u64 * SCORE_WORK)
    }
}
