//! Gathers the evidence about each solver, from the broadest to the most relevant.
//!
//! The last refinement splits into scenarios, each of which supposes that the query is like one near neighbour. As
//! turns fail, the scenarios in which they would have answered lose weight. That is how a schedule knows that two
//! solvers fail together, or that a query which survives a second is a hard one.

use std::array::from_fn;

use rustc_hash::FxHashMap;

use super::grid::{BINS, Grid};
use super::habits::Habits;
use super::hazard::{Hazard, Refinement, Tally};
use super::neighbours::Neighbours;
use crate::select::arm::by_model;
use crate::select::record::name_key;
use crate::select::{Arm, Class, Record, Run, Spending, prior};

/// The first scenario supposes nothing, the second that the query is unusually hard, and each other one a neighbour.
pub(super) const SCENARIOS: usize = 16;
pub(super) const FIRST_NEIGHBOUR: usize = 2;
const HARD: usize = 1;
pub(super) type Lanes = [f32; SCENARIOS];

// The numbers below were tuned by replaying run tables: see `docs/selection.md`.

/// With no evidence, the odds of an answer in one doubling of time.
const BASE_ODDS: f32 = 0.2;
/// What those odds are multiplied by before a solver has had time to start.
const BEFORE_START: f32 = 0.02;

/// Problems of other classes say a little about a solver. The prior for the query's own class goes in here too, since
/// the long reach carries what it shows past the short limit that it was recorded with.
const BY_STRANGERS: Refinement = Refinement {
    shared_strength: 4.,
    shared_reach: 3.,
    strength: 3.,
    reach_later: 4.,
    reach_earlier: 2.,
    everywhere: 0.1,
    optimism: 1.,
};
const BY_KIN: Refinement = Refinement {
    shared_strength: 3.0,
    shared_reach: 0.5,
    strength: 0.65,
    reach_later: 1.4,
    reach_earlier: 3.0,
    everywhere: 0.03,
    optimism: 1.4,
};
const BY_NEAREST: Refinement = Refinement {
    shared_strength: 2.5,
    shared_reach: 6.0,
    strength: 0.25,
    reach_later: 5.5,
    reach_earlier: 2.0,
    everywhere: 0.08,
    optimism: 1.0,
};
const BY_SCENARIO: Refinement = Refinement {
    shared_strength: 0.18,
    shared_reach: 4.0,
    strength: 0.13,
    reach_later: 3.0,
    reach_earlier: 0.5,
    everywhere: 0.03,
    optimism: 1.0,
};

/// The weight of each record of the class, as a part of the next newer one's.
const KIN_FADING: f32 = 0.995;
/// The most runs that a row of the prior counts for, so that the host's own experience soon outweighs it.
const PRIOR_RUNS: f32 = 64.;
/// The same, for rows about other classes than the query's.
const STRANGE_PRIOR_RUNS: f32 = 8.;
/// A neighbour's weight falls with its rank, as `(1 + rank / RANK_SCALE) ^ -RANK_POWER`, and with its distance.
const RANK_SCALE: f32 = 20.0;
const RANK_POWER: f32 = 1.3;
const DISTANCE_SCALE: f32 = 0.5;
/// A scenario's weight is `rank ^ -SCENARIO_RANK_POWER * (distance + SCENARIO_OFFSET) ^ -SCENARIO_POWER`.
const SCENARIO_RANK_POWER: f32 = 0.5;
const SCENARIO_OFFSET: f32 = 0.08;
const SCENARIO_POWER: f32 = 2.5;
const PLAIN_SCENARIO_WEIGHT: f32 = 1.0;
const HARD_SCENARIO_WEIGHT: f32 = 1.5;
/// What the hard scenario multiplies the odds of an answer by.
const HARDNESS: f32 = 0.15;

/// About how long a solver takes before it can answer at all: a model's first reply, or a child's start.
pub(super) fn start_time(grid: &Grid, arm: &Arm) -> f32 {
    let seconds = match (arm.spending, arm.is_child) {
        (Spending::Tokens, _) => 3.0,
        (_, true) => 0.01,
        _ => 0.0,
    };
    // Whoever sets a tight limit expects the solvers to suit it.
    grid.share(seconds).min(0.12)
}

/// One entry an arm, in the request's order.
pub(super) struct Estimate {
    pub hazards: Vec<Hazard<SCENARIOS>>,
    pub habits: Vec<Habits>,
    /// The chance of an answer within the limit, before the neighbours have their say.
    pub chances_in_class: Vec<f32>,
    pub scenario_weights: Lanes,
}

struct Gatherer<'a> {
    grid: &'a Grid,
    arms: &'a [Arm],
    arm_by_key: FxHashMap<u64, usize>,
    habits: Vec<Habits>,
}

impl Estimate {
    pub fn new(grid: &Grid, arms: &[Arm], class: Option<Class>, neighbours: &Neighbours) -> Self {
        let arm_by_key = arms.iter().enumerate().map(|(index, arm)| (name_key(&arm.name), index)).collect();
        let mut gatherer = Gatherer { grid, arms, arm_by_key, habits: vec![Habits::default(); arms.len()] };
        let mut hazards: Vec<Hazard<1>> = arms.iter().map(|arm| base_hazard(grid, arm)).collect();
        let mut models = by_model(arms, 0..arms.len());
        models.retain(|prompts| prompts.len() > 1);
        let mut kin = vec![Tally::EMPTY; arms.len()];
        if let Some(class) = class {
            gatherer.add_prior(&mut kin, Some(class), PRIOR_RUNS);
            BY_STRANGERS.apply(grid, &models, &mut hazards, &gatherer.strangers(kin.clone(), class, neighbours));
        }
        BY_KIN.apply(grid, &models, &mut hazards, &gatherer.kin(kin, neighbours));
        let chances_in_class = hazards.iter().map(Hazard::chance).collect();
        BY_NEAREST.apply(grid, &models, &mut hazards, &gatherer.nearest(neighbours));
        let mut hazards: Vec<_> = hazards.iter().map(Hazard::in_every_lane).collect();
        BY_SCENARIO.apply(grid, &models, &mut hazards, &gatherer.scenarios(neighbours));
        hazards.iter_mut().flat_map(|hazard| &mut hazard.answer).for_each(|odds| odds[HARD] *= HARDNESS);
        Self { hazards, habits: gatherer.habits, chances_in_class, scenario_weights: scenario_weights(neighbours) }
    }
}

fn base_hazard(grid: &Grid, arm: &Arm) -> Hazard<1> {
    let start = start_time(grid, arm);
    let odds = |bin: usize| BASE_ODDS * grid.octaves[bin] * if grid.edges[bin + 1] < start { BEFORE_START } else { 1. };
    Hazard { answer: from_fn(|bin| [odds(bin)]), quit: [[0.0]; BINS] }
}

fn scenario_weights(neighbours: &Neighbours) -> Lanes {
    let mut weights = [0.0; SCENARIOS];
    (weights[0], weights[HARD]) = (PLAIN_SCENARIO_WEIGHT, HARD_SCENARIO_WEIGHT);
    for ((weight, neighbour), rank) in weights[FIRST_NEIGHBOUR..].iter_mut().zip(&neighbours.nearest).zip(1u8..) {
        *weight =
            f32::from(rank).powf(-SCENARIO_RANK_POWER) * (neighbour.distance + SCENARIO_OFFSET).powf(-SCENARIO_POWER);
    }
    weights
}

impl Gatherer<'_> {
    fn strangers(&mut self, mut tallies: Vec<Tally<1>>, class: Class, neighbours: &Neighbours) -> Vec<Tally<1>> {
        self.add_prior(&mut tallies, None, STRANGE_PRIOR_RUNS);
        self.add_prior(&mut tallies, Some(class.of_other_size()), STRANGE_PRIOR_RUNS);
        for record in &neighbours.strangers {
            self.add(&mut tallies, 0, record, 1.0, |habits, run| habits.note_spending(run, Habits::FAINT));
        }
        tallies
    }

    fn kin(&mut self, mut tallies: Vec<Tally<1>>, neighbours: &Neighbours) -> Vec<Tally<1>> {
        let mut weight = 1.0;
        for record in &neighbours.kin {
            let answer_seconds = record.answer().map_or(f32::MAX, |answer| answer.seconds);
            self.add(&mut tallies, 0, record, weight, |habits, run| {
                habits.note_spending(run, Habits::FAINT * weight);
                habits.note_turn(run, record.time_limit as f32, answer_seconds);
            });
            weight *= KIN_FADING;
        }
        tallies
    }

    fn nearest(&mut self, neighbours: &Neighbours) -> Vec<Tally<1>> {
        let mut tallies = vec![Tally::EMPTY; self.arms.len()];
        for (rank, neighbour) in neighbours.nearest.iter().enumerate() {
            let by_rank = (1.0 + rank as f32 / RANK_SCALE).powf(-RANK_POWER);
            let weight = by_rank * (-(neighbour.distance / DISTANCE_SCALE).powi(2)).exp().max(1e-6);
            self.add(&mut tallies, 0, neighbour.record, weight, |habits, run| habits.note_spending(run, weight));
        }
        tallies
    }

    fn scenarios(&mut self, neighbours: &Neighbours) -> Vec<Tally<SCENARIOS>> {
        let mut tallies = vec![Tally::EMPTY; self.arms.len()];
        for (lane, neighbour) in (FIRST_NEIGHBOUR..SCENARIOS).zip(&neighbours.nearest) {
            self.add(&mut tallies, lane, neighbour.record, 1.0, |_, _| {});
        }
        tallies
    }

    /// The prior's runs on one class, or on all.
    fn add_prior(&mut self, tallies: &mut [Tally<1>], class: Option<Class>, most_runs: f32) {
        for row in prior::built_in(class) {
            let Some(&arm) = self.arm_by_key.get(&name_key(row.solver)) else { continue };
            let runs = row.runs();
            let weight = (most_runs / runs).min(1.0);
            for cell in &row.cells {
                tallies[arm].add(self.grid, 0, cell.outcome, self.grid.share(cell.seconds), weight * cell.runs);
            }
            self.habits[arm].fair_turns += if class.is_some() { runs } else { 0.0 };
        }
    }

    fn add<const N: usize>(
        &mut self,
        tallies: &mut [Tally<N>],
        lane: usize,
        record: &Record,
        weight: f32,
        note: impl Fn(&mut Habits, &Run),
    ) {
        for run in &record.runs {
            if let Some(&arm) = self.arm_by_key.get(&run.key) {
                tallies[arm].add(self.grid, lane, run.outcome, self.grid.share(run.seconds), weight);
                note(&mut self.habits[arm], run);
            }
        }
    }
}
