//! Improves the long turns of a schedule by local search, since greed spreads a fixed budget too thinly.
//!
//! Each long turn is tried without, joined to the same solver's turn before it, longer and shorter. The other long
//! turns stretch or shrink to fill the budget, and a change stays if it lowers the expected price.

use super::Turn;
use super::forecast::Forecast;
use super::progress::Progress;

/// At most this many turns count as long, which bounds the work.
const LONG_TURNS: usize = 10;
/// A long turn takes at least this part of the time.
const LONG_PART: f32 = 0.002;
/// The short turns may take this part of the time before they shrink too.
const SHORT_TOTAL: f32 = 0.6;
const STRETCH: f32 = 1.8;

/// A long turn, and its place in the schedule.
type Placed = (usize, Turn);

pub(super) fn improve(forecast: &Forecast, turns: &mut Vec<Turn>) {
    fit(forecast, turns);
    let is_long = long_turns(forecast, turns);
    let (mut long, mut short): (Vec<Placed>, Vec<Placed>) =
        turns.iter().copied().enumerate().partition(|&(place, _)| is_long[place]);
    // The short turns are taken to come first, as nearly all of them do.
    let mut start = Progress::new(forecast);
    for &(_, turn) in &short {
        start.take(turn);
    }
    let time = total(&long);
    let mut least = price(forecast, &start, &long);
    for index in (0..long.len()).rev() {
        for mut changed in changes(&long, index) {
            let scale = time / total(&changed);
            changed.iter_mut().for_each(|(_, turn)| turn.length *= scale);
            let price = price(forecast, &start, &changed);
            if price < least {
                (least, long) = (price, changed);
                break;
            }
        }
    }
    short.append(&mut long);
    short.sort_by_key(|&(place, _)| place);
    *turns = short.into_iter().map(|(_, turn)| turn).collect();
}

fn changes(long: &[Placed], index: usize) -> Vec<Vec<Placed>> {
    if long.len() < 2 {
        return Vec::new();
    }
    let mut without = long.to_vec();
    let (_, turn) = without.remove(index);
    let joined = long[..index].iter().rposition(|(_, earlier)| earlier.contender == turn.contender).map(|earlier| {
        let mut joined = without.clone();
        joined[earlier].1.length += turn.length;
        joined
    });
    let scaled = [STRETCH, 1.0 / STRETCH].map(|factor| {
        let mut scaled = long.to_vec();
        scaled[index].1.length *= factor;
        scaled
    });
    [without].into_iter().chain(joined).chain(scaled).collect()
}

fn price(forecast: &Forecast, start: &Progress, long: &[Placed]) -> f32 {
    let mut progress = start.clone();
    long.iter().map(|&(_, turn)| progress.take(turn)).sum::<f32>() + forecast.failure_price * progress.open()
}

fn total(turns: &[Placed]) -> f32 {
    turns.iter().map(|(_, turn)| turn.length).sum()
}

/// Whether each turn counts as long. At least one does.
fn long_turns(forecast: &Forecast, turns: &[Turn]) -> Vec<bool> {
    // The free turns ahead of a model are there to save tokens, which the price does not count, so they stay as they are.
    let first = turns.iter().position(|turn| forecast.contenders[turn.contender].waits).unwrap_or(0);
    let mut longest_first: Vec<usize> = (first..turns.len()).collect();
    longest_first.sort_by(|&a, &b| turns[b].length.total_cmp(&turns[a].length));
    let mut is_long = vec![false; turns.len()];
    for (rank, &place) in longest_first.iter().take(LONG_TURNS).enumerate() {
        is_long[place] = rank == 0 || turns[place].length >= LONG_PART * forecast.time;
    }
    is_long
}

/// Scales the long turns so that the schedule takes just the time left.
pub(super) fn fit(forecast: &Forecast, turns: &mut [Turn]) {
    let is_long = long_turns(forecast, turns);
    let mut totals = [0.0; 2];
    turns.iter().zip(&is_long).for_each(|(turn, &is_long)| totals[usize::from(is_long)] += turn.length);
    let [short, long] = totals;
    let scales = if short > SHORT_TOTAL * forecast.time {
        [forecast.time / (short + long); 2]
    } else {
        [1.0, (forecast.time - short) / long]
    };
    turns.iter_mut().zip(&is_long).for_each(|(turn, &is_long)| turn.length *= scales[usize::from(is_long)]);
}
