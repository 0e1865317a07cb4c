//! What to expect of each solver that can go on: for each scenario and length of run, the chance that it has not
//! answered and the time that it has used.

use std::array::from_fn;

use super::estimate::{Estimate, FIRST_NEIGHBOUR, Lanes, SCENARIOS, start_time};
use super::grid::{BINS, Grid};
use super::habits::{Habits, Mean};
use super::hazard::Hazard;
use super::neighbours::Neighbours;
use crate::select::{Outcome, Request, Reward, Settings, Spending};

/// What failing to answer costs on top of the time used. PAR-2 says 1, and a little more does better.
const FAILURE_PRICE: f32 = 1.4;
/// Under the other rewards, time is only a tie-break.
const PATIENT_FAILURE_PRICE: f32 = 100.;
/// No run is ever certain to answer.
const LEAST_UNANSWERED: f32 = 0.002;
/// What a turn is charged, which keeps a plan from filling with turns too short to matter: some seconds, a part of
/// the usual time to an answer, and for a fresh start a share of the limit.
const TURN_SECONDS: f64 = 1e-4;
const TURN_PART: f32 = 0.05;
const RESTART_SHARE: f32 = 5e-05;
/// What stands for the usual time to an answer, for the host's solvers, until there is one.
const FIRST_GUESS: f32 = 4e-3;
/// A second turn must be this much longer, or richer, than the first to be worth a fresh start.
const WORTHWHILE_GROWTH: f32 = 1.25;
/// What a model is expected to spend until it has been seen, as a part of the cost limit.
const UNSEEN_TOKENS: f64 = 0.04;
/// A turn may spend this many times what it is expected to. A model always gets enough for a request and its reply.
const HEADROOM: f64 = 1.5;
const LEAST_TOKENS: f64 = 3000.0;
/// A solver that spends less than this part of the cost limit can afford several turns.
const NEGLIGIBLE_TOKENS: f64 = 0.002;
/// What the whole cost limit is worth in time limits: under the cost reward, and else for a model and for the host's
/// solver, whose cost is only a tie-break.
const COST_REWARD_RATE: f64 = 1000.0;
const MODEL_RATE: f64 = 0.5;
const HOST_RATE: f64 = 0.02;
/// Until a solver has had this many full turns, the host's reward for it is hoped to be this many times the best.
const TRIED_TURNS: f32 = 2.;
const UNTRIED_REWARD: f64 = 1.25;

/// How things stand after a run of some length.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub reach: f32,
    pub unanswered: Lanes,
    pub used: Lanes,
}

pub(super) struct Contender {
    /// An index into the request's arms.
    pub arm: usize,
    pub resumes: bool,
    /// How far it has already run on this query.
    pub given: f32,
    /// The shortest turn in which it could answer.
    pub start: f32,
    /// What one turn should be allowed to spend, if it spends more than a symbolic solver.
    pub tokens: Option<f64>,
    /// Whether it spends so much that it gets one turn only.
    pub is_paid: bool,
    /// Whether it waits until the free solvers are unlikely to answer.
    pub waits: bool,
    /// What each turn is charged beyond its time, for tokens and for the switch.
    pub overhead: f32,
    /// What an answer of its is charged, for being worth less to the host than the best solver's.
    pub shortfall: f32,
    pub fair_turns: f32,
    pub chance_in_class: f32,
    /// One point at each edge of the grid.
    curve: Vec<Point>,
}

pub(super) struct Forecast {
    pub grid: Grid,
    pub contenders: Vec<Contender>,
    /// The weight of each scenario, given what has failed so far. They sum to 1.
    pub weights: Lanes,
    /// The time and the cost left.
    pub time: f32,
    pub cost: f64,
    pub failure_price: f32,
    /// How long an answer to a similar query usually takes.
    pub usual_time: Option<f32>,
    /// Whether nothing has run on this query yet.
    pub is_fresh: bool,
}

impl Forecast {
    pub fn new(settings: &Settings, neighbours: &Neighbours, request: &Request) -> Self {
        let grid = Grid::new(request.record.time_limit.max(request.seconds).max(f64::MIN_POSITIVE));
        let estimate = Estimate::new(&grid, request.arms, request.record.features.class, neighbours);
        let has_host_rewards = estimate.habits.iter().any(|habits| habits.reward.get().is_some());
        let is_timed = settings.reward == Reward::Time && !has_host_rewards;
        let mut forecast = Self {
            contenders: Vec::with_capacity(request.arms.len()),
            weights: estimate.scenario_weights,
            time: grid.share(request.seconds),
            cost: request.cost,
            failure_price: if is_timed { FAILURE_PRICE } else { PATIENT_FAILURE_PRICE },
            usual_time: usual_time(&grid, neighbours, &estimate.scenario_weights),
            is_fresh: request.record.runs.is_empty(),
            grid,
        };
        let open = request.open_arms();
        let best_reward = best_reward(open.iter().map(|&arm| &estimate.habits[arm]));
        for arm in open {
            let mut contender = forecast.contender(settings, request, arm, &estimate);
            if let Some(reward) = estimate.habits[arm].reward.get() {
                contender.shortfall = forecast.shortfall(reward / best_reward);
            }
            contender.curve = forecast.integrate(&estimate.hazards[arm], contender.given);
            if forecast.can_afford(&contender, request) {
                forecast.contenders.push(contender);
            }
        }
        let total: f32 = forecast.weights.iter().sum();
        forecast.weights = forecast.weights.map(|weight| weight / total);
        forecast
    }

    fn contender(&self, settings: &Settings, request: &Request, index: usize, estimate: &Estimate) -> Contender {
        let habits = &estimate.habits[index];
        let (arm, cost_limit) = (&request.arms[index], request.record.cost_limit.max(request.cost));
        let run = request.record.run_of(&arm.name);
        let ran_out = run.filter(|run| run.outcome == Outcome::OutOfCost).map(|run| 2.0 * f64::from(run.cost));
        let tokens = match arm.spending {
            Spending::Free => None,
            Spending::Tokens => ran_out.or(habits.tokens()).or(Some(UNSEEN_TOKENS * cost_limit)),
            Spending::Unknown => ran_out.or(habits.tokens()),
        };
        let spent = tokens.map_or(0.0, |tokens| (tokens / cost_limit).min(1.0));
        let least_tokens = if arm.spending == Spending::Tokens { LEAST_TOKENS.min(cost_limit) } else { 0.0 };
        let exchange_rate = match (settings.reward, arm.spending) {
            (Reward::Cost, _) => COST_REWARD_RATE,
            (_, Spending::Tokens) => MODEL_RATE,
            _ => HOST_RATE,
        };
        let worth = if settings.reward == Reward::Cost { Reward::Cost.of_answer(0.0, 1.0, spent, 1.0) } else { 1.0 };
        let usual = self.usual_time.unwrap_or(if arm.spending == Spending::Unknown { FIRST_GUESS } else { 0.0 });
        let switch =
            self.grid.share(TURN_SECONDS).min(1e-3) + TURN_PART * usual + if arm.resumes { 0.0 } else { RESTART_SHARE };
        Contender {
            arm: index,
            resumes: arm.resumes,
            // A fresh start with more tokens may well answer within the time that the last one had.
            given: run.filter(|_| arm.resumes || ran_out.is_none()).map_or(0.0, |run| self.grid.share(run.seconds)),
            start: start_time(&self.grid, arm),
            tokens: tokens.map(|tokens| (HEADROOM * tokens).max(least_tokens)),
            is_paid: arm.spending == Spending::Tokens || spent > NEGLIGIBLE_TOKENS,
            waits: arm.spending == Spending::Tokens || (settings.reward == Reward::Cost && tokens.is_some()),
            overhead: switch + (exchange_rate * spent) as f32,
            shortfall: self.shortfall(worth),
            fair_turns: habits.fair_turns,
            chance_in_class: estimate.chances_in_class[index],
            curve: Vec::new(),
        }
    }

    /// The charge for an answer worth this part of the best. Even one worth nothing is a little better than none.
    fn shortfall(&self, worth: f64) -> f32 {
        0.9 * self.failure_price * (1.0 - worth) as f32
    }

    /// Whether what is left would let the solver get further than it has.
    fn can_afford(&self, contender: &Contender, request: &Request) -> bool {
        let run = request.record.run_of(&request.arms[contender.arm].name);
        let ran_out = run.filter(|run| run.outcome == Outcome::OutOfCost && !contender.resumes);
        let exhausted = ran_out.map_or(0.0, |run| run.cost);
        let has_tokens = !contender.is_paid || self.cost > f64::from(exhausted * WORTHWHILE_GROWTH);
        has_tokens && self.time >= contender.shortest_turn() && self.furthest(contender) > contender.least_reach()
    }

    /// The curve of a solver that is known to be running still at `given`, which also reweighs the scenarios.
    fn integrate(&mut self, hazard: &Hazard<SCENARIOS>, given: f32) -> Vec<Point> {
        let (given_bin, given_part) = self.grid.locate(given);
        let mut point = Point { reach: 0.0, unanswered: [1.0; SCENARIOS], used: [0.0; SCENARIOS] };
        let mut running = [1.0 - LEAST_UNANSWERED; SCENARIOS];
        let mut curve = Vec::with_capacity(BINS + 1);
        curve.push(point);
        for bin in 0..BINS {
            let (answer, quit, width) = (&hazard.answer[bin], &hazard.quit[bin], self.grid.width(bin));
            let survives: Lanes = from_fn(|lane| 1.0 / (1.0 + answer[lane] + quit[lane]));
            if bin <= given_bin {
                let part = if bin < given_bin { 1.0 } else { given_part };
                self.weights = from_fn(|lane| (self.weights[lane] * (1.0 - part * (1.0 - survives[lane]))).max(1e-20));
            }
            let before = running;
            if bin >= given_bin {
                running = from_fn(|lane| (running[lane] * survives[lane]).max(1e-9));
                point.unanswered = from_fn(|lane| point.unanswered[lane] - running[lane] * answer[lane]);
            }
            point.used = from_fn(|lane| point.used[lane] + width * (0.4 * before[lane] + 0.6 * running[lane]));
            point.reach = self.grid.edges[bin + 1];
            curve.push(point);
        }
        curve
    }

    /// How far a solver would get with all the time left.
    pub fn furthest(&self, contender: &Contender) -> f32 {
        self.time + if contender.resumes { contender.given } else { 0.0 }
    }

    pub fn point(&self, contender: &Contender, reach: f32) -> Point {
        let (bin, part) = self.grid.locate(reach);
        let (from, to) = (&contender.curve[bin], &contender.curve[bin + 1]);
        let between = |from: &Lanes, to: &Lanes| from_fn(|lane| from[lane] + part * (to[lane] - from[lane]));
        Point { reach, unanswered: between(&from.unanswered, &to.unanswered), used: between(&from.used, &to.used) }
    }

    /// The points at which a turn may end: the grid's edges within reach, and the furthest.
    pub fn stops(&self, contender: &Contender) -> Vec<Point> {
        let furthest = self.furthest(contender);
        let is_useful = |point: &&Point| point.reach > contender.least_reach() && point.reach < furthest;
        contender.curve.iter().filter(is_useful).copied().chain([self.point(contender, furthest)]).collect()
    }

    pub fn chance_alone(&self, contender: &Contender) -> f32 {
        let [from, to] = [contender.given, self.furthest(contender)].map(|reach| self.point(contender, reach));
        (0..SCENARIOS).map(|lane| self.weights[lane] * (1.0 - to.unanswered[lane] / from.unanswered[lane])).sum()
    }
}

impl Contender {
    /// A model's call that is cut off is lost, and billed all the same.
    pub fn shortest_turn(&self) -> f32 {
        if self.is_paid { self.start } else { 0.0 }
    }

    fn least_reach(&self) -> f32 {
        if self.resumes { self.given } else { self.given * WORTHWHILE_GROWTH }
    }

    /// Where a turn of this length takes a solver that has reached `reach`.
    pub fn reach_after(&self, reach: f32, length: f32) -> f32 {
        if self.resumes { reach + length } else { length.max(reach) }
    }

    /// The length of the turn that takes a solver from one reach to another.
    pub fn length_between(&self, from: f32, to: f32) -> f32 {
        if self.resumes { to - from } else { to }
    }
}

/// The highest of the host's rewards to hope for. A solver that has hardly been tried may do better than any so far.
fn best_reward<'a>(mut habits: impl Iterator<Item = &'a Habits> + Clone) -> f64 {
    let best = habits.clone().filter_map(|habits| habits.reward.get()).fold(f64::MIN_POSITIVE, f64::max);
    let is_untried = |habits: &Habits| habits.reward.get().is_none() && habits.full_turns < TRIED_TURNS;
    if habits.any(is_untried) { best * UNTRIED_REWARD } else { best }
}

/// The geometric mean of the times in which the scenarios' neighbours were answered.
fn usual_time(grid: &Grid, neighbours: &Neighbours, weights: &Lanes) -> Option<f32> {
    let mut logarithm = Mean::default();
    for (neighbour, &weight) in neighbours.nearest.iter().zip(&weights[FIRST_NEIGHBOUR..]) {
        if let Some(answer) = neighbour.record.answer() {
            logarithm.add(grid.share(answer.seconds).clamp(grid.edges[1], 1.0).ln(), weight);
        }
    }
    logarithm.get().map(|mean| mean.exp() as f32)
}
