//! Hazards: the odds that a solver still running at the start of a bin answers in it, or gives up in it.
//!
//! A run is exposed in every bin that it lived through, so a timeout counts as evidence up to its length and no
//! further. An estimate starts broad and is refined by ever more relevant sets of runs. Each refinement multiplies
//! it by (answers seen) / (answers expected), both smoothed over nearby bins and shrunk towards 1.
//!
//! `N` estimates are refined side by side, one in each lane.

use std::array::from_fn;

use super::grid::{BINS, Grid};
use crate::select::Outcome;

type Curve<const N: usize> = [[f32; N]; BINS];

/// How much of its last bin a run that ended by itself is exposed in.
const EVENT_EXPOSURE: f32 = 0.8;
/// The exposure at which runs count as much as the broader estimate of giving up.
const QUIT_STRENGTH: f32 = 0.3;
/// Keeps the odds away from zero and infinity, so that every solver keeps a chance.
const ODDS_RANGE: (f32, f32) = (1e-6, 1e3);

/// How far one set of runs moves an estimate.
pub(super) struct Refinement {
    /// The expected answers at which all solvers' runs count as much as the broader estimate. They show how hard
    /// the queries are.
    pub shared_strength: f32,
    /// The octaves over which they have influence.
    pub shared_reach: f32,
    /// The same for a solver's own runs.
    pub strength: f32,
    pub reach_later: f32,
    pub reach_earlier: f32,
    /// The part of a run's influence that reaches every bin.
    pub everywhere: f32,
    /// The factor for a solver with no runs in the set. Above 1, it favours what has not been tried.
    pub optimism: f32,
}

/// The weighted runs of one solver.
#[derive(Clone)]
pub(super) struct Tally<const N: usize> {
    answers: Curve<N>,
    quits: Curve<N>,
    /// The runs that ended in each bin, and their exposure in it.
    ended: Curve<N>,
    last_exposure: Curve<N>,
}

impl<const N: usize> Tally<N> {
    pub const EMPTY: Self = Self {
        answers: [[0.0; N]; BINS],
        quits: [[0.0; N]; BINS],
        ended: [[0.0; N]; BINS],
        last_exposure: [[0.0; N]; BINS],
    };

    pub fn add(&mut self, grid: &Grid, lane: usize, outcome: Outcome, time: f32, weight: f32) {
        let (bin, mut exposed) = grid.locate(time);
        // What happened past this query's limit is a timeout here.
        if outcome.is_final() && time <= 1.0 {
            let events = if outcome.is_answer() { &mut self.answers } else { &mut self.quits };
            events[bin][lane] += weight;
            exposed = EVENT_EXPOSURE;
        }
        self.ended[bin][lane] += weight;
        self.last_exposure[bin][lane] += weight * exposed;
    }

    fn exposure(&self) -> Curve<N> {
        let (mut exposure, mut ended_later) = (self.last_exposure, [0.0; N]);
        for bin in (0..BINS).rev() {
            exposure[bin] = from_fn(|lane| exposure[bin][lane] + ended_later[lane]);
            ended_later = from_fn(|lane| ended_later[lane] + self.ended[bin][lane]);
        }
        exposure
    }
}

/// The hazards of one solver.
#[derive(Clone)]
pub(super) struct Hazard<const N: usize> {
    pub answer: Curve<N>,
    pub quit: Curve<N>,
}

impl Hazard<1> {
    /// Of an answer in any bin.
    pub fn chance(&self) -> f32 {
        let mut running = 1.0;
        let answered = self.answer.iter().zip(&self.quit).map(|([answer], [quit])| {
            running /= 1.0 + answer + quit;
            running * answer
        });
        answered.sum()
    }

    pub fn in_every_lane<const N: usize>(&self) -> Hazard<N> {
        Hazard { answer: self.answer.map(|[odds]| [odds; N]), quit: self.quit.map(|[odds]| [odds; N]) }
    }
}

impl Refinement {
    /// Refines each solver's hazards: by all the tallies, by those of its model's prompts, and by its own.
    pub fn apply<const N: usize>(
        &self,
        grid: &Grid,
        models: &[Vec<usize>],
        hazards: &mut [Hazard<N>],
        tallies: &[Tally<N>],
    ) {
        let exposures: Vec<Curve<N>> = tallies.iter().map(Tally::exposure).collect();
        let mut refine_together = |arms: &[usize], smoother: &Smoother, strength: f32| {
            let (mut seen, mut expected) = ([[0.0; N]; BINS], [[0.0; N]; BINS]);
            for &arm in arms {
                update(&mut seen, &tallies[arm].answers, |sum, answers| sum + answers);
                update(&mut expected, &product(&exposures[arm], &hazards[arm].answer), |sum, answers| sum + answers);
            }
            let ratio = smoother.ratio(&seen, &expected, strength, 1.0);
            arms.iter().for_each(|&arm| update(&mut hazards[arm].answer, &ratio, |odds, ratio| odds * ratio));
        };
        let decays = grid.decays(self.shared_reach);
        let shared = Smoother { later: decays, earlier: decays, everywhere: 0.0 };
        refine_together(&Vec::from_iter(0..tallies.len()), &shared, self.shared_strength);
        let (later, earlier) = (grid.decays(self.reach_later), grid.decays(self.reach_earlier));
        let own = Smoother { later, earlier, everywhere: self.everywhere };
        models.iter().for_each(|prompts| refine_together(prompts, &own, self.strength));
        for ((hazard, tally), exposure) in hazards.iter_mut().zip(tallies).zip(&exposures) {
            let skill = own.ratio(&tally.answers, &product(exposure, &hazard.answer), self.strength, self.optimism);
            update(&mut hazard.answer, &skill, |odds, skill| (odds * skill).clamp(ODDS_RANGE.0, ODDS_RANGE.1));
            update(&mut hazard.quit, &tally.quits, |odds, quits| odds * QUIT_STRENGTH + quits);
            let mut stayed = *exposure;
            update(&mut stayed, &tally.quits, |exposure, quits| (exposure - quits * EVENT_EXPOSURE).max(0.0));
            update(&mut hazard.quit, &stayed, |quits, stayed| quits / (QUIT_STRENGTH + stayed));
        }
    }
}

/// Spreads each bin's mass over the others, falling off exponentially with their distance in octaves.
struct Smoother {
    later: [f32; BINS - 1],
    earlier: [f32; BINS - 1],
    everywhere: f32,
}

impl Smoother {
    fn ratio<const N: usize>(&self, seen: &Curve<N>, expected: &Curve<N>, strength: f32, optimism: f32) -> Curve<N> {
        let mut ratio = self.smooth(seen);
        update(&mut ratio, &self.smooth(expected), |seen, expected| {
            (strength * optimism + seen) / (strength + expected)
        });
        ratio
    }

    fn smooth<const N: usize>(&self, curve: &Curve<N>) -> Curve<N> {
        let (mut smooth, mut total) = (*curve, curve[0]);
        for bin in 1..BINS {
            smooth[bin] = from_fn(|lane| curve[bin][lane] + smooth[bin - 1][lane] * self.later[bin - 1]);
            total = from_fn(|lane| total[lane] + curve[bin][lane]);
        }
        let mut from_later = [0.0; N];
        for bin in (0..BINS).rev() {
            if bin + 1 < BINS {
                from_later = from_fn(|lane| (from_later[lane] + curve[bin + 1][lane]) * self.earlier[bin]);
            }
            let near = |lane: usize| smooth[bin][lane] + from_later[lane];
            smooth[bin] = from_fn(|lane| near(lane) + self.everywhere * (total[lane] - near(lane)));
        }
        smooth
    }
}

fn update<const N: usize>(curve: &mut Curve<N>, other: &Curve<N>, join: impl Fn(f32, f32) -> f32) {
    for (value, &other) in curve.as_flattened_mut().iter_mut().zip(other.as_flattened()) {
        *value = join(*value, other);
    }
}

fn product<const N: usize>(left: &Curve<N>, right: &Curve<N>) -> Curve<N> {
    let mut product = *left;
    update(&mut product, right, |left, right| left * right);
    product
}
