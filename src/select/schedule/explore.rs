//! Turns that the forecast alone would not give. They guard against a forecast that is wrong, and correct it.

use super::Turn;
use super::forecast::{Contender, Forecast};

/// A solver with fewer fair turns than this, in the prior and the recent history, is due for an audition.
const ENOUGH_FAIR_TURNS: f32 = 2.;
/// An audition lasts this many times as long as an answer usually takes, up to a share of the limit.
const AUDITION_STRETCH: f32 = 1.5;
const LONGEST_AUDITION: f32 = 0.25;
/// The share of the time left that a schedule may use before every free solver has had a short turn.
const PATIENCE: f32 = 0.1;
/// The share of the limit in all the short turns together, and in the longest of them.
const SHORT_TURNS: f32 = 0.03;
const LONGEST_SHORT_TURN: f32 = 0.01;
/// The same three for the long turns, and the chance on the query's class that earns one.
const LONG_PATIENCE: f32 = 0.25;
const LONG_TURNS: f32 = 0.45;
const LONGEST_TURN: f32 = 0.15;
const GOOD_CHANCE: f32 = 0.6;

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

/// Sees that each free solver has had a short turn by the time that the schedule runs out of patience.
pub(super) fn add_short_turns(forecast: &Forecast, turns: &mut Vec<Turn>) {
    let share = (SHORT_TURNS / forecast.contenders.len() as f32).min(LONGEST_SHORT_TURN) * forecast.time;
    add_owed_turns(forecast, turns, PATIENCE, |contender, reach| {
        let short = share.max(2.0 * contender.start).min(SHORT_TURNS * forecast.time);
        (reach < short / 2.0).then_some(short)
    });
}

/// Sees that a solver that is good on the whole class gets a long turn. If it is always cut off just short of its
/// answer, the neighbours show nothing but its timeouts.
pub(super) fn add_long_turns(forecast: &Forecast, turns: &mut Vec<Turn>) {
    let is_owed = |contender: &Contender| contender.resumes && contender.chance_in_class > GOOD_CHANCE;
    let long = (LONG_TURNS / forecast.contenders.iter().filter(|own| is_owed(own)).count() as f32).min(LONGEST_TURN);
    add_owed_turns(forecast, turns, LONG_PATIENCE, |contender, reach| {
        (is_owed(contender) && reach < 0.8 * long && long - reach < forecast.time / 2.0).then_some(long)
    });
}

/// After `patience` of the time left, takes each free solver from its reach then to the one that it is `owed`.
///
/// The turn in progress is interrupted if it can resume. If it cannot, the new turns come straight after it.
fn add_owed_turns(
    forecast: &Forecast,
    turns: &mut Vec<Turn>,
    patience: f32,
    owed: impl Fn(&Contender, f32) -> Option<f32>,
) {
    let mut reaches: Vec<f32> = forecast.contenders.iter().map(|contender| contender.given).collect();
    let (mut place, mut patience) = (0, patience * forecast.time);
    while let Some(&turn) = turns.get(place).filter(|_| patience > 0.0) {
        let contender = &forecast.contenders[turn.contender];
        if contender.resumes && !contender.is_paid && turn.length > patience {
            turns.splice(place..=place, [patience, turn.length - patience].map(|length| Turn { length, ..turn }));
        }
        reaches[turn.contender] = contender.reach_after(reaches[turn.contender], turns[place].length);
        (place, patience) = (place + 1, patience - turn.length);
    }
    let added = forecast.contenders.iter().zip(reaches).enumerate().filter_map(|(index, (contender, reach))| {
        let goal = owed(contender, reach).filter(|_| !contender.is_paid)?;
        Some(Turn { contender: index, length: contender.length_between(reach, goal) })
    });
    turns.splice(place..place, added);
}
