//! The evidence behind a plan, for people to read.

use super::{Error, History, Outcome, Policy, Request, Settings, knn, prior, schedule};

/// How some runs ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub answered: u32,
    /// Running out of memory counts too, since more time would not help.
    pub gave_up: u32,
    /// Out of time or of cost.
    pub cut_off: u32,
}

impl Counts {
    pub fn add(&mut self, outcome: Outcome, runs: u32) {
        match outcome {
            _ if outcome.is_answer() => self.answered += runs,
            _ if outcome.is_final() => self.gave_up += runs,
            _ => self.cut_off += runs,
        }
    }
}

/// What a policy knows of one arm.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Evidence {
    /// Under `default`, the chance that it would answer if it had all the time left. Under the paper's policies,
    /// the sum of its rewards among the `k` nearest answers.
    pub score: f64,
    /// Its runs on the nearest queries.
    pub nearby: Counts,
    /// Its runs in the prior, on problems of this class.
    pub prior: Counts,
}

/// One entry for each of the request's arms.
pub fn evidence(settings: &Settings, history: &History, request: &Request) -> Result<Vec<Evidence>, Error> {
    request.check(history)?;
    let mut evidence = vec![Evidence::default(); request.arms.len()];
    if settings.policy != Policy::Default {
        for (arm, reward) in knn::nearest_answers(settings, history, request) {
            evidence[arm].score += reward;
            evidence[arm].nearby.answered += 1;
        }
        return Ok(evidence);
    }
    for (arm, chance) in schedule::chances(settings, history, request) {
        evidence[arm].score = chance;
    }
    let nearest = schedule::nearest(history, request);
    let rows = request.record.features.class.map(|class| prior::built_in(Some(class))).unwrap_or_default();
    for (arm, evidence) in request.arms.iter().zip(&mut evidence) {
        for run in nearest.iter().filter_map(|record| record.run_of(&arm.name)) {
            evidence.nearby.add(run.outcome, 1);
        }
        for cell in rows.iter().filter(|row| row.solver == arm.name).flat_map(|row| &row.cells) {
            evidence.prior.add(cell.outcome, cell.runs as u32);
        }
    }
    Ok(evidence)
}
