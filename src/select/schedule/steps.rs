//! Turns a schedule into steps with seconds and tokens.

use super::forecast::Forecast;
use super::{Turn, polish};
use crate::select::{Request, SYMBOLIC_COST, Spending, Step};

/// Beside solvers known to spend tokens, the weight in the cost budget of the host's others, which may yet need some.
const RESERVE: f64 = 0.05;

pub(super) fn from_turns(forecast: &Forecast, mut turns: Vec<Turn>, request: &Request) -> Vec<Step> {
    // Fitting can leave a fresh start no longer than the one before it, and tidying then frees time.
    for _ in 0..2 {
        turns = tidied(forecast, &turns);
        polish::fit(forecast, &mut turns);
    }
    let time: f64 = turns.iter().map(|turn| f64::from(turn.length)).sum();
    let claim = |turn: &Turn| {
        let contender = &forecast.contenders[turn.contender];
        match (contender.tokens, request.arms[contender.arm].spending) {
            (Some(tokens), _) => (tokens / request.cost).clamp(f64::MIN_POSITIVE, 1.0),
            (None, Spending::Unknown) => RESERVE * (f64::from(turn.length) / time + 1.0 / turns.len() as f64),
            (None, _) => 0.0,
        }
    };
    let claims: f64 = turns.iter().map(claim).sum();
    let least = SYMBOLIC_COST.min(request.cost / turns.len() as f64);
    let spare = request.cost - least * turns.len() as f64;
    let step = |turn: &Turn| Step {
        arm: forecast.contenders[turn.contender].arm,
        seconds: request.seconds * (f64::from(turn.length) / time),
        cost: least + if spare > 0.0 && claims > 0.0 { spare * (claim(turn) / claims) } else { 0.0 },
    };
    turns.iter().map(step).collect()
}

/// Joins neighbouring turns of one solver, and drops fresh starts that would get no further than an earlier one.
fn tidied(forecast: &Forecast, turns: &[Turn]) -> Vec<Turn> {
    let mut reaches: Vec<f32> = forecast.contenders.iter().map(|contender| contender.given).collect();
    let mut tidy: Vec<Turn> = Vec::with_capacity(turns.len());
    for &turn in turns {
        let (contender, reach) = (&forecast.contenders[turn.contender], &mut reaches[turn.contender]);
        if turn.length <= 0.0
            || turn.length < 0.99 * contender.shortest_turn()
            || (!contender.resumes && turn.length <= *reach)
        {
            continue;
        }
        *reach = contender.reach_after(*reach, turn.length);
        match tidy.last_mut().filter(|last| last.contender == turn.contender) {
            Some(last) => last.length = contender.reach_after(last.length, turn.length),
            None => tidy.push(turn),
        }
    }
    tidy
}
