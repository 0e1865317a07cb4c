//! Runs plans against a table in place of solvers. As `solve` does, it plans again when a step ends early.

use cyanea::select::{
    self, Arm, History, Observation, Outcome, Record, Request, Reward, SYMBOLIC_COST, Settings, Spending, Step,
};

use super::score::Score;
use crate::table::{Run, Table};

/// What is left of the limit below this share is rounding.
const NO_TIME: f64 = 1e-9;

pub struct Simulator<'a> {
    pub table: &'a Table,
    cost_limit: f64,
    /// One for each of the table's columns.
    arms: Vec<Arm>,
}

/// One solver on the query in hand.
struct Runner {
    run: Run,
    /// The seconds of it that it has been through, if it has had a step.
    reach: Option<f64>,
}

impl<'a> Simulator<'a> {
    pub fn new(table: &'a Table, cost_limit: f64) -> Self {
        let arm = |(index, column): (usize, &crate::table::Column)| {
            let is_costly = |run: Run| run.cost > SYMBOLIC_COST;
            let arm = if table.rows.iter().filter_map(|row| row.cells[index].run()).any(is_costly) {
                Arm::prompt(&column.solver)
            } else if column.resumes {
                Arm::native(&column.solver)
            } else {
                Arm::host(&column.solver)
            };
            Arm { resumes: column.resumes, ..arm }
        };
        Self { table, cost_limit, arms: table.columns.iter().enumerate().map(arm).collect() }
    }

    /// A solver with the whole of both budgets.
    pub fn alone(&self, row: usize, solver: usize) -> Score {
        let is_in_budget =
            |run: &Run| run.seconds <= self.table.limit && run.cost <= self.cost_limit.max(SYMBOLIC_COST);
        let run = self.table.rows[row].cells[solver].run().filter(|run| run.outcome.is_answer() && is_in_budget(run));
        self.score(run.map(|run| (run.seconds, run.cost)))
    }

    /// As in the paper, each measure has its own best solver.
    pub fn virtual_best(&self, row: usize) -> Score {
        let answers = (0..self.arms.len()).map(|solver| self.alone(row, solver)).filter(|score| score.solved > 0.0);
        let best = answers.map(|score| (score.seconds, score.cost)).reduce(|a, b| (a.0.min(b.0), a.1.min(b.1)));
        self.score(best)
    }

    /// A policy that starts with an empty history, on the rows in this order.
    pub fn stream(&self, settings: &Settings, order: &[usize]) -> Result<Vec<Score>, select::Error> {
        let mut history = History::default();
        order.iter().map(|&row| Ok(self.score(self.solve(settings, &mut history, row)?))).collect()
    }

    /// The seconds and the cost that the answer took, if there was one.
    fn solve(
        &self,
        settings: &Settings,
        history: &mut History,
        row: usize,
    ) -> Result<Option<(f64, f64)>, select::Error> {
        let (row, limit) = (&self.table.rows[row], self.table.limit);
        let applicable = self.arms.iter().zip(&row.cells).filter_map(|(arm, cell)| Some((arm.clone(), cell.run()?)));
        let (arms, mut runners): (Vec<Arm>, Vec<Runner>) =
            applicable.map(|(arm, run)| (arm, Runner { run, reach: None })).unzip();
        let mut record = Record::new(history.next_stamp(0, 0), row.features.clone(), limit, self.cost_limit);
        let (mut seconds, mut cost, mut steps) = (0.0, 0.0, Vec::new().into_iter());
        while record.answer().is_none() && limit - seconds > limit * NO_TIME {
            if steps.len() == 0 {
                let cost = f64::max(self.cost_limit - cost, 0.0);
                let request = Request { arms: &arms, record: &record, seconds: limit - seconds, cost };
                steps = select::plan(settings, history, &request)?.into_iter();
            }
            let Some(step) = steps.next() else { break };
            let observation = runners[step.arm].step(&arms[step.arm], &step);
            record.observe(&arms[step.arm], observation)?;
            (seconds, cost) = (seconds + observation.seconds, cost + observation.cost);
            if observation.outcome != Outcome::OutOfTime {
                steps = Vec::new().into_iter();
            }
        }
        history.insert(&record)?;
        Ok(record.answer().map(|_| (seconds, cost)))
    }

    fn score(&self, answer: Option<(f64, f64)>) -> Score {
        let limit = self.table.limit;
        let Some((seconds, cost)) = answer else { return Score { par2: 2.0 * limit, ..Score::default() } };
        let [time_reward, cost_reward] =
            [Reward::Time, Reward::Cost].map(|reward| reward.of_answer(seconds, limit, cost, self.cost_limit));
        Score { solved: 1.0, par2: seconds, time_reward, cost_reward, seconds, cost }
    }
}

impl Runner {
    /// A model is taken to spend its tokens evenly over its run. Any other solver is charged once a query.
    fn step(&mut self, arm: &Arm, step: &Step) -> Observation {
        let Run { outcome, seconds: length, cost: whole_cost } = self.run;
        let from = self.reach.filter(|_| arm.resumes).unwrap_or(0.0);
        let needed = if outcome == Outcome::OutOfTime { f64::INFINITY } else { length - from };
        // The table knows nothing past the end of a run, so another step would only repeat it.
        let ending = if outcome.is_final() { outcome } else { Outcome::GaveUp };
        let (mut outcome, mut seconds) =
            if needed <= step.seconds { (ending, needed) } else { (Outcome::OutOfTime, step.seconds) };
        let mut cost = if self.reach.is_none() { whole_cost } else { 0.0 };
        if arm.spending == Spending::Tokens {
            cost = whole_cost * if seconds >= length { 1.0 } else { seconds / length };
            if cost > step.cost {
                (outcome, seconds, cost) = (Outcome::OutOfCost, seconds * step.cost / cost, step.cost);
            }
        }
        self.reach = Some(from + seconds);
        Observation::new(outcome, seconds, cost)
    }
}
