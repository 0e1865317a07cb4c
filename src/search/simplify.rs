//! Turns a problem into simpler, independent ones.

use super::Task;
use crate::term::{Problem, TermId, Terms};

/// The problem has an answer exactly if every part has one, in its grammars and also without them.
#[derive(Clone, Debug)]
pub struct Reduction {
    pub parts: Vec<Task>,
}

impl Reduction {
    pub fn of(terms: &mut Terms, problem: &Problem) -> Reduction {
        Reduction { parts: vec![Task::new(terms, problem.clone())] }
    }

    /// The answer to the whole problem, from one answer for each part.
    pub fn assemble(&self, _terms: &mut Terms, answers: &[Vec<TermId>]) -> Vec<TermId> {
        answers.concat()
    }
}
