//! The `default` policy: forecast how each solver will fare from similar queries, then lay out a schedule of turns.
//!
//! | File | Its part |
//! |---|---|
//! | `neighbours` | finds the queries most like this one |
//! | `hazard` | estimates how likely each solver is to answer, or give up, in each span of time |
//! | `habits` | estimates what each solver costs, and what its answers are worth |
//! | `estimate` | feeds those two with the prior and the history |
//! | `forecast` | joins these into curves, one set for each scenario: "this query is like that neighbour" |
//! | `greedy` | divides the time, and orders the turns |
//! | `polish` | adjusts the long turns to lower the expected PAR-2 |
//! | `explore` | adds turns for solvers that would otherwise never show what they can do |
//! | `steps` | turns the result into seconds and tokens |
//!
//! Times are shares of the query's time limit throughout.

mod estimate;
mod explore;
mod forecast;
mod greedy;
mod grid;
mod habits;
mod hazard;
mod neighbours;
mod polish;
mod progress;
mod steps;

use super::{History, Record, Request, Settings, Step};
use forecast::Forecast;
use neighbours::Neighbours;

/// One turn of one of the forecast's contenders.
#[derive(Clone, Copy, Debug)]
struct Turn {
    contender: usize,
    length: f32,
}

pub(super) fn plan(settings: &Settings, history: &History, request: &Request) -> Vec<Step> {
    let neighbours = Neighbours::find(history, request.record.features());
    let forecast = Forecast::new(settings, &neighbours, request);
    let mut turns = greedy::schedule(&forecast);
    polish::improve(&forecast, &mut turns);
    explore::add_audition(&forecast, &mut turns);
    explore::add_short_turns(&forecast, &mut turns);
    explore::add_long_turns(&forecast, &mut turns);
    steps::from_turns(&forecast, turns, request)
}

/// For each arm that can go on, the chance that it would answer if it had all the time left.
pub(super) fn chances(settings: &Settings, history: &History, request: &Request) -> Vec<(usize, f64)> {
    let neighbours = Neighbours::find(history, request.record.features());
    let forecast = Forecast::new(settings, &neighbours, request);
    forecast.contenders.iter().map(|contender| (contender.arm, forecast.chance_alone(contender).into())).collect()
}

/// The records most like the query, nearest first.
pub(super) fn nearest<'a>(history: &'a History, request: &Request) -> Vec<&'a Record> {
    Neighbours::find(history, request.record.features()).nearest.iter().map(|neighbour| neighbour.record).collect()
}
