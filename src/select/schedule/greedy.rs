//! A first schedule, from two greedy passes.
//!
//! The first divides the time: it keeps extending whichever solver gains the most chance of an answer per second,
//! until none is left. The second orders the turns by chance per expected second, and so puts short turns of many
//! solvers ahead of the long ones. A solver that restarts pays for what it repeats.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Turn;
use super::forecast::{Forecast, Point};
use super::progress::Progress;

/// The first pass hands out a little more time than there is, and `polish` drops what earns least.
const DIVIDED: f32 = 1.05;
/// The least that the first pass hands to a solver.
const LEAST_SHARE: f32 = 0.0019;
/// The short turns of a solver that restarts are at most this part of its whole share.
const SHORT_PART: f32 = 0.12;
/// How much further each turn must take a solver than its last one did.
const RESTART_GROWTH: f32 = 2.8;
const RESUME_GROWTH: f32 = 1.9;
/// What a solver that resumes is charged for its first turn, in which it starts a child or builds its tables.
const SET_UP_SECONDS: f32 = 1e-3;
/// Solvers that spend tokens wait while the free ones have at least this chance of an answer.
const FREE_CHANCE: f32 = 0.5;
/// An offer is taken if this many times its rate matches the next contender's last rate.
const NEAR_ENOUGH: f32 = 1.1;
const UNKNOWN_RATE: u32 = u32::MAX;

/// The best next stop for one contender.
#[derive(Clone, Copy)]
struct Offer {
    rate: f32,
    stop: usize,
}

pub(super) fn schedule(forecast: &Forecast) -> Vec<Turn> {
    let mut stops: Vec<Vec<Point>> = forecast.contenders.iter().map(|contender| forecast.stops(contender)).collect();
    for (count, stops) in divide(forecast, &stops).into_iter().zip(&mut stops) {
        stops.truncate(count);
    }
    order(forecast, &stops)
}

/// How many of its stops each contender gets to.
fn divide(forecast: &Forecast, stops: &[Vec<Point>]) -> Vec<usize> {
    let (mut progress, mut counts) = (Progress::new(forecast), vec![0; stops.len()]);
    let (mut time, mut cost) = (forecast.time * DIVIDED, forecast.cost);
    let mut ranking = Ranking::new(stops.len());
    while time > 0.0 {
        let extra = |index: usize, point: &Point| match counts[index] {
            0 => forecast.contenders[index].length_between(progress.reach(index), point.reach),
            _ => point.reach - progress.reach(index),
        };
        let offer = |index: usize| {
            let (contender, prospect) = (&forecast.contenders[index], progress.prospect(index));
            let tokens = contender.tokens.filter(|_| counts[index] == 0 && contender.is_paid);
            // The first paid solver may try with whatever there is.
            if cost < forecast.cost && tokens > Some(cost) {
                return None;
            }
            let least = (LEAST_SHARE * forecast.time).max(2.0 * contender.start).min(0.5 * forecast.time);
            let worth = 1.0 - contender.shortfall / forecast.failure_price;
            // Tokens are as scarce as time, so a turn pays for its part of each.
            let entry = tokens.map_or(0.0, |tokens| (tokens / forecast.cost).min(1.0) as f32 * forecast.time);
            best_offer(&stops[index], counts[index], |point| {
                let extra = extra(index, point);
                let is_enough = contender.length_between(contender.given, point.reach) >= least;
                (is_enough && extra <= 2.0 * time).then(|| worth * prospect.gain(point) / (extra + entry))
            })
        };
        let Some((index, stop)) = ranking.choose(|_| true, offer) else { break };
        time -= extra(index, &stops[index][stop]);
        if counts[index] == 0 && forecast.contenders[index].is_paid {
            cost -= forecast.contenders[index].tokens.unwrap_or(0.0);
        }
        progress.advance(index, &stops[index][stop]);
        counts[index] = stop + 1;
    }
    counts
}

/// Turns that take each contender to the last of its stops.
fn order(forecast: &Forecast, stops: &[Vec<Point>]) -> Vec<Turn> {
    let (mut progress, mut passed) = (Progress::new(forecast), vec![0; stops.len()]);
    let mut ranking = Ranking::new(stops.len());
    let mut turns: Vec<Turn> = Vec::new();
    loop {
        let running = turns.last().map(|turn| turn.contender);
        let offer = |index: usize| next_turn(forecast, &progress, index, &stops[index], passed[index], running);
        let must_wait = are_free_solvers_likely(forecast, &progress, stops);
        let is_ready = |index: usize| !(must_wait && forecast.contenders[index].waits);
        let Some((index, stop)) = ranking.choose(is_ready, offer) else { return turns };
        let (contender, point) = (&forecast.contenders[index], &stops[index][stop]);
        let mut from = progress.reach(index);
        if let Some(extended) = turns.pop_if(|last| last.contender == index) {
            from -= extended.length;
        }
        turns.push(Turn { contender: index, length: contender.length_between(from, point.reach) });
        progress.advance(index, point);
        passed[index] = stop + 1;
    }
}

fn next_turn(
    forecast: &Forecast,
    progress: &Progress,
    index: usize,
    stops: &[Point],
    passed: usize,
    running: Option<usize>,
) -> Option<Offer> {
    let (contender, reach, share) = (&forecast.contenders[index], progress.reach(index), stops.last()?.reach);
    let (least, most, fixed) = match (running == Some(index), contender.resumes) {
        (true, true) => (0.0, share, 0.0),
        (true, false) => (0.0, share * SHORT_PART, 0.0),
        (false, true) if reach == 0.0 => {
            (0.0, share, contender.overhead + forecast.grid.share(SET_UP_SECONDS).min(1e-3))
        }
        (false, true) => (reach * RESUME_GROWTH, share, contender.overhead),
        (false, false) => (reach * RESTART_GROWTH, share * SHORT_PART, contender.overhead + reach),
    };
    let prospect = progress.prospect(index);
    best_offer(stops, passed, |point| {
        let is_short_turn =
            !contender.is_paid && (least.max(contender.start).max(contender.overhead)..=most).contains(&point.reach);
        (is_short_turn || point.reach == share).then(|| {
            let gain = prospect.gain(point);
            gain / (prospect.time(point) + fixed * prospect.open + gain * contender.shortfall + f32::MIN_POSITIVE)
        })
    })
}

fn are_free_solvers_likely(forecast: &Forecast, progress: &Progress, stops: &[Vec<Point>]) -> bool {
    if !forecast.contenders.iter().any(|contender| contender.waits) {
        return false;
    }
    let mut after = progress.clone();
    for (index, stops) in stops.iter().enumerate().filter(|&(index, _)| !forecast.contenders[index].waits) {
        stops.last().inspect(|last| after.advance(index, last));
    }
    after.open() < progress.open() * (1.0 - FREE_CHANCE)
}

fn best_offer(stops: &[Point], passed: usize, rate: impl Fn(&Point) -> Option<f32>) -> Option<Offer> {
    let offers = (passed..stops.len()).filter_map(|stop| Some(Offer { rate: rate(&stops[stop])?, stop }));
    offers.reduce(|best, offer| if offer.rate > best.rate { offer } else { best })
}

/// The contenders by the rate of their last offers. Rates mostly fall as turns fail, so an old rate stands as a bound,
/// and only the leader's is worked out again.
struct Ranking(BinaryHeap<(u32, Reverse<usize>)>);

impl Ranking {
    fn new(contenders: usize) -> Self {
        Self((0..contenders).map(|index| (UNKNOWN_RATE, Reverse(index))).collect())
    }

    /// The ready contender with the best offer, and its stop. One with no offer drops out for good.
    fn choose(
        &mut self,
        is_ready: impl Fn(usize) -> bool,
        offer: impl Fn(usize) -> Option<Offer>,
    ) -> Option<(usize, usize)> {
        let mut unready = Vec::new();
        let chosen = loop {
            let entry @ (_, Reverse(index)) = self.0.pop()?;
            if !is_ready(index) {
                unready.push(entry);
            } else if let Some(Offer { rate, stop }) = offer(index) {
                // Floats that are not negative sort as their bits do.
                if self.0.peek().is_none_or(|&(next, _)| (rate.abs() * NEAR_ENOUGH).to_bits() >= next) {
                    break (index, stop);
                }
                self.0.push((rate.abs().to_bits(), Reverse(index)));
            }
        };
        self.0.extend(unready.into_iter().chain([(UNKNOWN_RATE, Reverse(chosen.0))]));
        Some(chosen)
    }
}
