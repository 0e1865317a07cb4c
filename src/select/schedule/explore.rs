//! Turns that the forecast alone would not give. They guard against a forecast that is wrong, and correct it.

use super::Turn;
use super::forecast::Forecast;

/// A solver with fewer fair turns than this, in the prior and the recent history, is due for an audition.
const ENOUGH_FAIR_TURNS: f32 = 2.;
/// An audition lasts this many times as long as an answer usually takes, up to a share of the limit.
const AUDITION_STRETCH: f32 = 1.5;
const LONGEST_AUDITION: f32 = 0.25;
/// Before a schedule has used this share of the limit, every free solver has had a short turn.
const PATIENCE: f32 = 0.3;
/// The share of the limit in all the short turns together, and in the longest of them.
const SHORT_TURNS: f32 = 0.02;
const LONGEST_SHORT_TURN: f32 = 1. / 200.;

/// Puts a little-tried solver first. Behind one that always answers, it would never get to show that it is faster.
pub(super) fn add_audition(forecast: &Forecast, turns: &mut Vec<Turn>) {
    let Some(usual) = forecast.usual_time.filter(|_| forecast.is_fresh) else { return };
    let length = (usual * AUDITION_STRETCH).min(LONGEST_AUDITION * forecast.time);
    let due = forecast.contenders.iter().enumerate().filter(|(_, contender)| {
        let could_win = contender.start < length || contender.fair_turns == 0.0;
        !contender.waits && contender.fair_turns < ENOUGH_FAIR_TURNS && could_win
    });
    if let Some((index, contender)) = due.min_by(|(_, a), (_, b)| a.fair_turns.total_cmp(&b.fair_turns)) {
        let length = length.max(2.0 * contender.start).min(LONGEST_AUDITION * forecast.time);
        turns.insert(0, Turn { contender: index, length });
    }
}

/// Sees that no solver takes most of the budget before each of the others has had a short turn.
pub(super) fn add_short_turns(forecast: &Forecast, turns: &mut Vec<Turn>) {
    let mut reaches: Vec<f32> = forecast.contenders.iter().map(|contender| contender.given).collect();
    let (mut place, mut elapsed) = (0, 0.0);
    while let Some(turn) = turns.get(place).filter(|turn| elapsed + turn.length <= PATIENCE * forecast.time) {
        let reach = &mut reaches[turn.contender];
        *reach = forecast.contenders[turn.contender].reach_after(*reach, turn.length);
        (place, elapsed) = (place + 1, elapsed + turn.length);
    }
    let share = (SHORT_TURNS / reaches.len() as f32).min(LONGEST_SHORT_TURN) * forecast.time;
    let next = turns.get(place).map(|turn| turn.contender);
    let owed = forecast.contenders.iter().zip(reaches).enumerate().filter_map(|(index, (contender, reach))| {
        let short = share.max(2.0 * contender.start).min(SHORT_TURNS * forecast.time);
        let is_owed = !contender.is_paid && Some(index) != next && reach < short / 2.0;
        is_owed.then(|| Turn { contender: index, length: contender.length_between(reach, short) })
    });
    turns.splice(place..place, owed);
}
