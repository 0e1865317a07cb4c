//! The paper's policies: rank solvers by the rewards of the nearest solved queries, then divide tokens and time.
//!
//! They are kept as published, as the baseline: they learn from answers only, measure distance on raw features,
//! and give each solver one turn.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::arm::by_model;
use super::record::name_key;
use super::{Budgets, History, Policy, Request, SYMBOLIC_COST, Settings, Spending, Step};

/// A fitted time budget is never below this, or a solver whose samples were all zero would never run again.
const LEAST_SECONDS: f64 = 1e-3;

/// One answer in the history.
struct Sample {
    arm: usize,
    distance: f64,
    /// Of equally near samples, the newer counts as nearer.
    age: usize,
    reward: f64,
    seconds: f64,
    cost: f64,
}

/// Arms that are ranked and budgeted as one: a model's prompts, or a single solver.
type Group = Vec<usize>;

struct Predictor<'a> {
    settings: &'a Settings,
    request: &'a Request<'a>,
    /// Nearest first.
    samples: Vec<Sample>,
    random: fastrand::Rng,
}

pub(super) fn plan(settings: &Settings, history: &History, request: &Request) -> Vec<Step> {
    // The features go in too, since a full history no longer grows.
    let features: &[u8] = bytemuck::cast_slice(&request.record.features.values);
    let random = fastrand::Rng::with_seed(FxBuildHasher.hash_one((settings.seed, history.len(), features)));
    let mut predictor = Predictor { settings, request, samples: samples(settings, history, request), random };
    let singly = |arms: &[usize]| arms.iter().map(|&arm| vec![arm]).collect();
    let open = request.open_arms();
    let shares = if settings.policy == Policy::KnnDouble {
        let models = predictor.divide(by_model(request.arms, open), request.seconds, request.cost);
        models.iter().flat_map(|(prompts, seconds, cost)| predictor.divide(singly(prompts), *seconds, *cost)).collect()
    } else {
        predictor.divide(singly(&open), request.seconds, request.cost)
    };
    shares.into_iter().map(|(group, seconds, cost)| Step { arm: group[0], seconds, cost }).collect()
}

/// The arm and the reward of each of the `k` nearest answers.
pub(super) fn nearest_answers(settings: &Settings, history: &History, request: &Request) -> Vec<(usize, f64)> {
    samples(settings, history, request).iter().take(settings.k).map(|sample| (sample.arm, sample.reward)).collect()
}

/// Each arm's `k` nearest answers, nearest first. They include the `k` nearest of any group of arms.
fn samples(settings: &Settings, history: &History, request: &Request) -> Vec<Sample> {
    let keys: Vec<u64> = request.arms.iter().map(|arm| name_key(&arm.name)).collect();
    let mut by_arm: Vec<Vec<Sample>> = keys.iter().map(|_| Vec::new()).collect();
    for (age, record) in history.records().rev().enumerate() {
        for run in record.runs.iter().filter(|run| run.outcome.is_answer()) {
            let Some(arm) = keys.iter().position(|&key| key == run.key) else { continue };
            let distance = squared_distance(&record.features.values, &request.record.features.values);
            let (seconds, cost) = (f64::from(run.seconds), f64::from(run.cost));
            let configured = settings.reward.of_answer(seconds, record.time_limit, cost, record.cost_limit);
            let reward = run.reward.map_or(configured, f64::from);
            by_arm[arm].push(Sample { arm, distance, age, reward, seconds, cost });
        }
    }
    let nearer = |a: &Sample, b: &Sample| a.distance.total_cmp(&b.distance).then((a.age, a.arm).cmp(&(b.age, b.arm)));
    for samples in by_arm.iter_mut().filter(|samples| samples.len() > settings.k) {
        samples.select_nth_unstable_by(settings.k, nearer);
        samples.truncate(settings.k);
    }
    let mut samples: Vec<Sample> = by_arm.into_iter().flatten().collect();
    samples.sort_unstable_by(nearer);
    samples
}

fn squared_distance(left: &[f32], right: &[f32]) -> f64 {
    let square = |(&a, &b): (&f32, &f32)| (f64::from(a) - f64::from(b)).powi(2);
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<4>(), right.as_chunks::<4>());
    // Four running sums let the compiler use vector instructions.
    let mut sums = [0.0; 4];
    for (left, right) in left.iter().zip(right) {
        sums = std::array::from_fn(|lane| sums[lane] + square((&left[lane], &right[lane])));
    }
    sums.into_iter().chain(left_rest.iter().zip(right_rest).map(square)).sum()
}

impl Predictor<'_> {
    /// Ranks the groups and gives each its seconds and cost: tokens first, since a model with no tokens gets no time.
    fn divide(&mut self, groups: Vec<Group>, seconds: f64, cost: f64) -> Vec<(Group, f64, f64)> {
        let ranked = self.rank(groups);
        let costs = self.hand_out(cost, ranked.iter().map(|group| self.wanted_cost(group, cost, ranked.len())));
        let funded: Vec<_> =
            ranked.into_iter().zip(costs).filter(|(group, cost)| *cost > 0.0 || !self.needs_tokens(group)).collect();
        let wanted = |group| self.budget(group, |sample| sample.seconds, seconds, funded.len(), LEAST_SECONDS);
        let times = self.hand_out(seconds, funded.iter().map(|(group, _)| wanted(group)));
        let shares = funded.into_iter().zip(times).map(|((group, cost), seconds)| (group, seconds, cost));
        shares.filter(|share| share.1 > 0.0).collect()
    }

    fn rank(&mut self, mut groups: Vec<Group>) -> Vec<Group> {
        self.random.shuffle(&mut groups);
        let arms = groups.concat();
        let nearest: Vec<&Sample> = self.nearest(&arms).collect();
        let score = |group: &Group| {
            nearest.iter().filter(|sample| group.contains(&sample.arm)).map(|sample| sample.reward).reduce(|a, b| a + b)
        };
        groups.sort_by(|a, b| score(b).unwrap_or(-1.0).total_cmp(&score(a).unwrap_or(-1.0)));
        groups
    }

    fn nearest(&self, arms: &[usize]) -> impl Iterator<Item = &Sample> {
        self.samples.iter().filter(move |sample| arms.contains(&sample.arm)).take(self.settings.k)
    }

    fn needs_tokens(&self, group: &Group) -> bool {
        group.iter().all(|&arm| match self.request.arms[arm].spending {
            Spending::Free => false,
            Spending::Tokens => true,
            // A host that allows no cost at all has solvers that need none.
            Spending::Unknown => self.request.cost > 0.0,
        })
    }

    fn wanted_cost(&self, group: &Group, total: f64, sharers: usize) -> f64 {
        self.budget(group, |sample| sample.cost, total, sharers, SYMBOLIC_COST)
    }

    /// What a group asks of `total`. With no samples, that is an equal share.
    fn budget(&self, group: &Group, used: fn(&Sample) -> f64, total: f64, sharers: usize, least: f64) -> f64 {
        let (count, sum) =
            self.nearest(group).fold((0.0, 0.0), |(count, sum), sample| (count + 1.0, sum + used(sample)));
        if self.settings.budgets == Budgets::Linear || count == 0.0 {
            return total / sharers as f64;
        }
        fitted_budget(sum / count, total, self.settings.delta).max(least)
    }

    /// Grants what each asks, in order, until `total` runs out. The last gets what remains.
    fn hand_out(&self, total: f64, wanted: impl ExactSizeIterator<Item = f64>) -> Vec<f64> {
        let (count, mut left) = (wanted.len(), total);
        let grant = |(index, wanted): (usize, f64)| {
            let granted = if index + 1 == count { left } else { wanted.min(left) };
            left -= granted;
            granted
        };
        wanted.enumerate().map(grant).collect()
    }
}

/// The least budget that an exponential variable of this mean exceeds, and yet stays within `total`, with chance `delta`.
fn fitted_budget(mean: f64, total: f64, delta: f64) -> f64 {
    let budget = -(delta + (-total / mean).exp()).ln() * mean;
    // The formula is negative when the mean dwarfs the total. The solver then needs all that there is.
    if budget >= 0.0 { budget } else { total }
}
