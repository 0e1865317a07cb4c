//! Queries, and scripts that yield them.

use std::sync::{Arc, OnceLock};

use crate::error::{Error, ErrorKind};
use crate::limits::on_deep_stack;
use crate::select::Features;
use crate::syntax::{self, Naming, Parsed};
use crate::term::{Problem, Shape, Terms};

/// One problem, or one vector of the host's own features. Clones share it.
#[derive(Clone)]
pub struct Query(Arc<Contents>);

struct Contents {
    problem: Option<(Terms, Arc<Problem>)>,
    /// Worked out when first asked for, since reading and verifying need none.
    features: OnceLock<Features>,
}

impl Query {
    /// Reads and sort-checks one problem, with or without its `check-synth`. For several, use a [`Script`].
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Query, Error> {
        syntax::parse(text.as_ref()).map(Query::of_problem)
    }

    /// A query for choosing among host solvers. All the queries of one selector must have equally many features.
    pub fn from_features(features: &[f64]) -> Result<Query, Error> {
        Ok(Query(Arc::new(Contents { problem: None, features: Features::new(features)?.into() })))
    }

    fn of_problem(Parsed { terms, problem }: Parsed) -> Query {
        Query(Arc::new(Contents { problem: Some((terms, Arc::new(problem))), features: OnceLock::new() }))
    }

    /// `None` for a query that is only features.
    pub fn problem(&self) -> Option<(&Terms, &Arc<Problem>)> {
        self.0.problem.as_ref().map(|(terms, problem)| (terms, problem))
    }

    pub fn features(&self) -> &Features {
        self.0.features.get_or_init(|| {
            let (terms, problem) = self.problem().expect("a query with no problem was given its features");
            on_deep_stack(|| Features::of_problem(terms, problem, &Shape::of(terms, problem)))
        })
    }

    /// The problem in SyGuS-IF 2.1. It is empty for a query that is only features.
    pub fn text(&self) -> String {
        let print =
            |(terms, problem): (_, &Arc<_>)| on_deep_stack(|| syntax::problem_text(terms, problem, Naming::User));
        self.problem().map(print).unwrap_or_default()
    }

    /// The standard response when there is no answer: `fail`, or `unknown` for a Horn file.
    pub fn failure_text(&self) -> &'static str {
        syntax::fail_word(self.problem().map(|(_, problem)| problem.dialect).unwrap_or_default())
    }
}

impl Drop for Contents {
    fn drop(&mut self) {
        // Only the values of datatypes can nest deeply.
        if let Some(problem) = self.problem.take_if(|(terms, _)| !terms.symbols.datatypes.is_empty()) {
            on_deep_stack(|| drop(problem));
        }
    }
}

/// A text that arrives in pieces, and yields a query at each `check-synth`.
#[derive(Default)]
pub struct Script {
    reader: syntax::Script,
    is_finished: bool,
}

impl Script {
    pub fn new() -> Script {
        Script::default()
    }

    /// Adds the next piece, which may end anywhere, even inside a character.
    pub fn feed(&mut self, text: &[u8]) -> Result<(), Error> {
        if self.is_finished {
            return Err(Error::new(ErrorKind::Misuse, "the script has been finished, and takes no more text"));
        }
        self.reader.feed(text);
        Ok(())
    }

    /// Says that the text has ended, so that an unfinished command is an error.
    pub fn finish(&mut self) {
        self.is_finished = true;
        self.reader.finish();
    }

    /// Whether there is no point in feeding more: the text has ended, or has said `exit`.
    pub fn has_ended(&self) -> bool {
        self.is_finished || self.reader.has_exited()
    }

    /// Reads up to the next `check-synth`. `None` if the text so far has no more. An error is final.
    pub fn next_query(&mut self) -> Result<Option<Query>, Error> {
        Ok(self.reader.next_problem()?.map(Query::of_problem))
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        on_deep_stack(|| drop(std::mem::take(&mut self.reader)));
    }
}
