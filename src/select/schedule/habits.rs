//! What a solver's runs show besides their times: its cost, the host's reward for it, and whether it has had a chance.

use crate::select::{Outcome, Run, SYMBOLIC_COST};

/// On a query that took longer, or went unanswered, this share of the limit is a fair turn all the same.
const FAIR_SHARE: f32 = 0.03;
const FULL_SHARE: f32 = 0.1;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mean {
    sum: f64,
    weight: f64,
}

impl Mean {
    pub fn add(&mut self, value: f32, weight: f32) {
        self.sum += f64::from(value) * f64::from(weight);
        self.weight += f64::from(weight);
    }

    pub fn get(self) -> Option<f64> {
        (self.weight > 0.0).then(|| self.sum / self.weight)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Habits {
    /// The recent runs that ended by themselves, or lasted as long as the query's answer took.
    pub fair_turns: f32,
    /// The recent runs that ended by themselves, or had a good part of the limit.
    pub full_turns: f32,
    pub reward: Mean,
    answer_cost: Mean,
    other_cost: Mean,
    exhausted_cost: Mean,
}

impl Habits {
    /// The weight of a record that is recent rather than near.
    pub const FAINT: f32 = 0.01;

    /// Counts a run on a query with this time limit, whose answer took `answer_seconds`.
    pub fn note_turn(&mut self, run: &Run, limit: f32, answer_seconds: f32) {
        let lasted = |seconds: f32| f32::from(run.outcome.is_final() || run.seconds >= seconds);
        self.fair_turns += lasted(answer_seconds.min(limit * FAIR_SHARE));
        self.full_turns += lasted(limit * FULL_SHARE);
    }

    pub fn note_spending(&mut self, run: &Run, weight: f32) {
        match run.outcome {
            Outcome::Solved | Outcome::Infeasible => {
                self.answer_cost.add(run.cost, weight);
                run.reward.inspect(|&reward| self.reward.add(reward, weight));
            }
            Outcome::OutOfCost => self.exhausted_cost.add(run.cost, weight),
            _ => self.other_cost.add(run.cost, weight),
        }
    }

    /// What a turn should be able to spend, if the runs show more than a symbolic solver's cost.
    pub fn tokens(&self) -> Option<f64> {
        let usual = self.answer_cost.get().or(self.other_cost.get());
        // Running out shows only that it needed more.
        let wanted = usual.unwrap_or(0.0).max(2.0 * self.exhausted_cost.get().unwrap_or(0.0));
        (wanted > SYMBOLIC_COST * 1.01).then_some(wanted)
    }
}
