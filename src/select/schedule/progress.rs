//! Follows a schedule on the supposition that each turn fails, to tell what the next turn would gain and cost.

use std::array::from_fn;

use super::Turn;
use super::estimate::{Lanes, SCENARIOS};
use super::forecast::{Forecast, Point};

/// Keeps products of small chances clear of the slow subnormal floats.
const LEAST_WEIGHT: f32 = 1e-20;

#[derive(Clone)]
pub(super) struct Progress<'a> {
    forecast: &'a Forecast,
    /// The chance of each scenario with the query still unanswered.
    open: Lanes,
    /// Where each contender stands.
    points: Vec<Point>,
}

/// What one contender's next turn would do. All amounts are weighted by the chance that the turn is reached.
pub(super) struct Prospect {
    pub open: f32,
    weights: Lanes,
    used: f32,
}

impl Prospect {
    /// The chance of an answer on the way to `point`.
    pub fn gain(&self, point: &Point) -> f32 {
        (self.open - dot(&self.weights, &point.unanswered)).max(0.0)
    }

    /// The time used on the way to `point`, not counting any that repeats an earlier turn.
    pub fn time(&self, point: &Point) -> f32 {
        (dot(&self.weights, &point.used) - self.used).max(0.0)
    }
}

impl<'a> Progress<'a> {
    pub fn new(forecast: &'a Forecast) -> Self {
        let points = forecast.contenders.iter().map(|contender| forecast.point(contender, contender.given)).collect();
        Self { forecast, open: forecast.weights, points }
    }

    pub fn reach(&self, contender: usize) -> f32 {
        self.points[contender].reach
    }

    /// The chance that the query is still unanswered.
    pub fn open(&self) -> f32 {
        dot(&self.open, &[1.0; SCENARIOS])
    }

    pub fn prospect(&self, contender: usize) -> Prospect {
        let here = &self.points[contender];
        let weights = from_fn(|lane| self.open[lane] / here.unanswered[lane]);
        Prospect { open: self.open(), weights, used: dot(&weights, &here.used) }
    }

    pub fn advance(&mut self, contender: usize, point: &Point) {
        let here = &mut self.points[contender];
        let fails: Lanes = from_fn(|lane| self.open[lane] / here.unanswered[lane] * point.unanswered[lane]);
        self.open = fails.map(|weight| if weight > LEAST_WEIGHT { weight } else { LEAST_WEIGHT });
        *here = *point;
    }

    /// Takes a turn, and returns its expected price: the time, and any shortfall of its answer.
    pub fn take(&mut self, turn: Turn) -> f32 {
        let (contender, reach) = (&self.forecast.contenders[turn.contender], self.reach(turn.contender));
        let point = self.forecast.point(contender, contender.reach_after(reach, turn.length));
        let prospect = self.prospect(turn.contender);
        let repeated = if contender.resumes { 0.0 } else { reach.min(turn.length) };
        self.advance(turn.contender, &point);
        prospect.open * repeated + prospect.time(&point) + prospect.gain(&point) * contender.shortfall
    }
}

fn dot(left: &Lanes, right: &Lanes) -> f32 {
    // Four running sums let the compiler use vector instructions.
    let mut sums = [0.0; 4];
    for (left, right) in left.as_chunks::<4>().0.iter().zip(right.as_chunks::<4>().0) {
        sums = from_fn(|lane| sums[lane] + left[lane] * right[lane]);
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}
