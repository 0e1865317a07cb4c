//! A first schedule, from two greedy passes.
//!
//! The first divides the time: it keeps extending whichever solver gains the most chance of an answer per second,
//! until none is left. The second orders the turns by chance per expected second, and so puts short turns of many
//! solvers ahead of the long ones. A solver that restarts pays for what it repeats.

use super::Turn;
use super::forecast::{Forecast, Point};
use super::progress::Progress;

/// The part of the time that the first pass hands out. Short turns take the rest.
const DIVIDED: f32 = 1.1;
/// The least that the first pass hands to a solver.
const LEAST_SHARE: f32 = 0.0019;
/// The short turns of a solver that restarts are at most this part of its whole share.
const SHORT_PART: f32 = 0.12;
/// How much further each turn must take a solver than its last one did.
const RESTART_GROWTH: f32 = 2.8;
const RESUME_GROWTH: f32 = 1.9;
/// Solvers that spend tokens wait while the free ones have at least this chance of an answer.
const FREE_CHANCE: f32 = 0.5;

/// The best next stop for one contender.
#[derive(Clone, Copy)]
struct Offer {
    rate: f32,
    stop: usize,
}

pub(super) fn schedule(forecast: &Forecast) -> Vec<Turn> {
    let mut stops: Vec<Vec<Point>> = forecast.contenders.iter().map(|contender| forecast.stops(contender)).collect();
    for (stops, count) in divide(forecast, &stops).into_iter().zip(&mut stops).map(|(count, stops)| (stops, count)) {
        stops.truncate(count);
    }
    order(forecast, &stops)
}

/// How many of its stops each contender gets to.
fn divide(forecast: &Forecast, stops: &[Vec<Point>]) -> Vec<usize> {
    let (mut progress, mut counts) = (Progress::new(forecast), vec![0; stops.len()]);
    let (mut time, mut cost) = (forecast.time * DIVIDED, forecast.cost);
    let mut rates = vec![f32::INFINITY; stops.len()];
    while time > 0.0 {
        let extra = |index: usize, point: &Point| match counts[index] {
            0 => forecast.contenders[index].length_between(progress.reach(index), point.reach),
            _ => point.reach - progress.reach(index),
        };
        let offer = |index: usize| {
            let (contender, prospect) = (&forecast.contenders[index], progress.prospect(index));
            // The first paid solver may try with whatever there is.
            if counts[index] == 0 && contender.is_paid && cost < forecast.cost && contender.tokens > Some(cost) {
                return None;
            }
            let least = (LEAST_SHARE * forecast.time).max(2.0 * contender.start).min(0.5 * forecast.time);
            let worth = 1.0 - contender.shortfall / forecast.failure_price;
            best_offer(&stops[index], counts[index], |point| {
                let extra = extra(index, point);
                let is_enough = contender.length_between(contender.given, point.reach) >= least;
                (is_enough && extra <= 2.0 * time).then(|| worth * prospect.gain(point) / extra)
            })
        };
        let Some((index, stop)) = choose(&mut rates, |_| true, offer) else { break };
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
    let mut rates = vec![f32::INFINITY; stops.len()];
    let mut turns: Vec<Turn> = Vec::new();
    loop {
        let running = turns.last().map(|turn| turn.contender);
        let offer = |index: usize| next_turn(forecast, &progress, index, &stops[index], passed[index], running);
        let must_wait = are_free_solvers_likely(forecast, &progress, stops);
        let is_ready = |index: usize| !(must_wait && forecast.contenders[index].waits);
        let Some((index, stop)) = choose(&mut rates, is_ready, offer) else { return turns };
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
        (false, true) => (reach * RESUME_GROWTH, share, contender.overhead),
        (false, false) => (reach * RESTART_GROWTH, share * SHORT_PART, contender.overhead + reach),
    };
    let prospect = progress.prospect(index);
    best_offer(stops, passed, |point| {
        let is_short_turn = !contender.is_paid && (least.max(contender.start)..=most).contains(&point.reach);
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

/// The ready contender with the best offer, and its stop. Rates mostly fall as turns fail, so each contender's last
/// rate stands as a bound, and only the leader's is worked out again.
fn choose(
    rates: &mut [f32],
    is_ready: impl Fn(usize) -> bool,
    offer: impl Fn(usize) -> Option<Offer>,
) -> Option<(usize, usize)> {
    let mut best: Option<(usize, Offer)> = None;
    loop {
        let ready = (0..rates.len()).filter(|&index| rates[index] >= 0.0 && is_ready(index));
        let leader = ready.reduce(|leader, index| if rates[index] > rates[leader] { index } else { leader })?;
        if let Some((index, offer)) = best.filter(|(_, offer)| offer.rate >= rates[leader]) {
            rates[index] = f32::INFINITY;
            return Some((index, offer.stop));
        }
        let fresh = offer(leader);
        rates[leader] = fresh.map_or(-1.0, |fresh| fresh.rate);
        if let Some(fresh) = fresh.filter(|fresh| best.is_none_or(|(_, best)| fresh.rate > best.rate)) {
            best = Some((leader, fresh));
        }
    }
}
