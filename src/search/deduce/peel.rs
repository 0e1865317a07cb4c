//! Taking one operator off a goal, when neither operand alone shows that it is right.
//!
//! The smallest entries are peeled blindly, which reaches answers of three or more parts. Larger ones are peeled when
//! what they leave looks simpler: a smoother texture, or a factor that accounts for the target's low zero bits.

use super::goal::{Best, Wish, bits_in, whole_lane};
use super::inverse::{Known, Method};
use super::join::quotient;
use super::{Attempt, BITS_PER_NODE, Deducer, Workspace};
use crate::limits::Stop;
use crate::term::Sort;

/// A goal has seen this many entries for each one that it peels blindly.
const SEEN_PER_BLIND_PEEL: u32 = 256;

/// The share of a unary operator, and of the first entry under a binary one. The nth entry gets an nth of that.
const UNARY_SHARE: f32 = 0.35;
const BLIND_SHARE: f32 = 0.04;

/// A goal has seen this many entries for each remainder that it scores, since scoring is that much dearer.
const SEEN_PER_SCORE: u32 = 16;
const SCORE_WORK: u64 = 100;

/// A remainder that has lost bits and has fewer than this left is met by too many terms to be of use.
const FEWEST_BITS: u32 = 24;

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
            self.peel_one(space, attempt, entry, discount * 0.8 * gain / (gain + 100.0));
        }
        Ok(entries.len() as u64 * SCORE_WORK)
    }
}
