//! The measures of the paper's Table 2, with regret added.

use cyanea::select::{Policy, Settings};

use crate::display::{columns, figure};

/// The measures of one query, or their sums. Seconds and cost count for answered queries only.
#[derive(Clone, Copy, Default)]
pub struct Score {
    pub solved: f64,
    pub par2: f64,
    pub time_reward: f64,
    pub cost_reward: f64,
    pub seconds: f64,
    pub cost: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    VirtualBest,
    Policy(Policy),
    Single,
}

/// One line of the table.
pub struct Entry {
    pub name: String,
    pub family: Family,
    /// The sums of each shuffle.
    totals: Vec<Score>,
    /// The PAR-2 at each place in the stream, summed over the shuffles.
    par2_by_place: Vec<f64>,
}

impl Entry {
    pub fn new(name: String, family: Family) -> Entry {
        Entry { name, family, totals: Vec::new(), par2_by_place: Vec::new() }
    }

    pub fn of_policy(&Settings { policy, budgets, reward, .. }: &Settings) -> Entry {
        let name = if policy == Policy::Default {
            format!("{policy} ({reward})")
        } else {
            format!("{policy} {budgets} ({reward})")
        };
        Entry::new(name, Family::Policy(policy))
    }

    /// Adds one shuffle.
    pub fn add(&mut self, scores: impl IntoIterator<Item = Score>) {
        let mut total = Score::default();
        for (place, score) in scores.into_iter().enumerate() {
            self.par2_by_place.resize(self.par2_by_place.len().max(place + 1), 0.0);
            self.par2_by_place[place] += score.par2;
            total.solved += score.solved;
            total.par2 += score.par2;
            total.time_reward += score.time_reward;
            total.cost_reward += score.cost_reward;
            total.seconds += score.seconds;
            total.cost += score.cost;
        }
        self.totals.push(total);
    }

    pub fn par2(&self) -> f64 {
        self.mean(|total| total.par2)
    }

    /// The mean PAR-2 so far, after each query.
    pub fn cumulative_par2(&self) -> Vec<f64> {
        let accumulate = |sum: &mut f64, par2: &f64| {
            *sum += par2 / self.totals.len() as f64;
            Some(*sum)
        };
        self.par2_by_place.iter().scan(0.0, accumulate).collect()
    }

    fn mean(&self, measure: impl Fn(&Score) -> f64) -> f64 {
        self.totals.iter().map(measure).sum::<f64>() / self.totals.len() as f64
    }

    fn deviation(&self, measure: fn(&Score) -> f64) -> f64 {
        let mean = self.mean(measure);
        self.mean(|total| (measure(total) - mean).powi(2)).sqrt()
    }

    fn line(&self, best: &Entry) -> Vec<String> {
        let (queries, solved) = (self.par2_by_place.len() as f64, self.mean(|total| total.solved));
        let per_answer = |measure: fn(&Score) -> f64| {
            if solved > 0.0 { figure(self.mean(measure) / solved) } else { "-".to_owned() }
        };
        // Only a policy depends on the order of the queries.
        let varying =
            |text: String| if matches!(self.family, Family::Policy(_)) { format!("±{text}") } else { String::new() };
        vec![
            self.name.clone(),
            format!("{:.1}%", 100.0 * solved / queries),
            format!("{solved:.1}"),
            varying(format!("{:.1}", self.deviation(|total| total.solved))),
            figure(self.par2()),
            varying(figure(self.deviation(|total| total.par2))),
            figure(self.par2() / queries),
            figure((self.par2() - best.par2()) / queries),
            format!("{:.1}", self.mean(|total| total.cost_reward)),
            format!("{:.1}", self.mean(|total| total.time_reward)),
            per_answer(|total| total.seconds),
            per_answer(|total| total.cost),
        ]
    }
}

/// The first entry is the virtual best.
pub fn report(entries: &[Entry]) -> String {
    let heading = [
        "solver",
        "% solved",
        "solved",
        "sd",
        "PAR-2",
        "sd",
        "mean PAR-2",
        "regret",
        "cost reward",
        "time reward",
        "avg time (s)",
        "avg cost",
    ];
    columns(&heading, entries.iter().map(|entry| entry.line(&entries[0])))
}
