//! The solved problems that few-shot prompts draw on. Only a selector that has a model keeps any.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use crate::portfolio::lock;
use crate::portfolio::selector::Shared;
use crate::select::{Features, Record};
use crate::solvers::llm::{SHOTS, Solved};

/// With a few kilobytes each, a megabyte at most.
const MOST_EXAMPLES: usize = 256;

/// Where solved problems are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::portfolio) enum Keeping {
    Off,
    #[default]
    Memory,
    /// In the selector's state, which may be saved and pooled. Only then are a state's examples used.
    State,
}

pub(in crate::portfolio) struct Examples {
    keeping: Keeping,
    /// Oldest first.
    in_memory: Mutex<VecDeque<(Features, Arc<Solved>)>>,
}

impl Examples {
    pub fn new(keeping: Keeping) -> Examples {
        Examples { keeping, in_memory: Mutex::default() }
    }

    pub fn are_kept(&self) -> bool {
        self.keeping != Keeping::Off
    }

    /// Keeps the problem of `record`, which is about to be learned from.
    pub fn remember(&self, solved: Solved, record: &mut Record) {
        if self.keeping == Keeping::State {
            return record.set_example(solved.to_text());
        }
        let mut kept = lock(&self.in_memory);
        kept.retain(|(_, earlier)| !earlier.has_problem_of(&solved));
        if kept.len() == MOST_EXAMPLES {
            kept.pop_front();
        }
        kept.push_back((record.features().clone(), Arc::new(solved)));
    }
}

impl Shared {
    /// The nearest first.
    pub(super) fn nearest_examples(&self, features: &Features) -> Vec<Arc<Solved>> {
        let examples = &self.roster.examples;
        if examples.keeping != Keeping::State {
            let kept = lock(&examples.in_memory);
            return nearest(features, kept.iter().map(|(at, solved)| (at, solved)), |solved| Some(solved.clone()));
        }
        let state = lock(&self.state);
        let texts = state.history().records().filter_map(|record| Some((record.features(), record.example()?)));
        nearest(features, texts, |text| Solved::from_text(text).map(Arc::new))
    }
}

/// The distinct problems nearest to `features`, from `kept`, which is oldest first. The newer wins a tie.
fn nearest<'a, T>(
    features: &Features,
    kept: impl DoubleEndedIterator<Item = (&'a Features, T)>,
    read: impl Fn(T) -> Option<Arc<Solved>>,
) -> Vec<Arc<Solved>> {
    let mut ranked: Vec<(f32, T)> = kept.rev().map(|(at, example)| (distance(features, at), example)).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut chosen: Vec<Arc<Solved>> = Vec::new();
    let mut candidates = ranked.into_iter().filter_map(|(_, example)| read(example));
    while chosen.len() < SHOTS
        && let Some(solved) = candidates.find(|solved| !chosen.iter().any(|it| it.has_problem_of(solved)))
    {
        chosen.push(solved);
    }
    chosen
}

/// Features are counts. On their logarithms, a problem's length does not drown out its theory and its shape.
fn distance(a: &Features, b: &Features) -> f32 {
    a.values().iter().zip(b.values()).map(|(a, b)| (a.abs().ln_1p() - b.abs().ln_1p()).powi(2)).sum()
}
