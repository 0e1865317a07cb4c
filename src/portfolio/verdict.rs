//! The host's own candidate, put through the gate that every solver's answer passes.

use super::session::Session;
use super::{Budget, Query, Selector, outcome_name};
use crate::error::{Error, ErrorKind};
use crate::limits::Cancel;
use crate::syntax;
use crate::term::Problem;
use crate::verify::{self, Context};

/// The numbers are those of the C API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Valid = 0,
    /// It lies outside the grammar or the logic.
    NotAllowed = 1,
    /// It breaks a constraint.
    Refuted = 2,
    /// The time ran out, the call was cancelled, or the SMT solver could not tell.
    Unknown = 3,
}

/// What verification made of a candidate.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub status: Status,
    /// The cause in words. It is empty for a valid candidate.
    pub detail: String,
    /// Each variable's name and value where the candidate fails. A broken example has no variables.
    pub counterexample: Vec<(String, String)>,
}

impl Selector {
    /// Checks `candidate`, one `define-fun` for each function, and learns nothing. One that cannot be read is an error.
    pub fn verify(
        &self,
        query: &Query,
        candidate: impl AsRef<[u8]>,
        seconds: Option<f64>,
        cancel: &Cancel,
    ) -> Result<Verdict, Error> {
        if query.problem().is_none() {
            return Err(Error::new(ErrorKind::Misuse, "a query that is only features has nothing to verify"));
        }
        let candidate = str::from_utf8(candidate.as_ref());
        let candidate = candidate.map_err(|_| Error::new(ErrorKind::Malformed, "the candidate is not valid UTF-8"))?;
        let mut session = Session::new(&self.shared, query);
        let limits = session.limits(self.shared.resolve(Budget { seconds, cost: None })?.0, cancel);
        session.with_job(|job, smt| job.with_context(smt, limits, |cx, problem| judge(cx, problem, candidate)))
    }
}

fn judge(cx: &mut Context, problem: &Problem, candidate: &str) -> Result<Verdict, Error> {
    let bodies = syntax::parse_answer(cx.terms, problem, candidate)?;
    let (status, detail, counterexample) = match verify::check(cx, problem, &bodies) {
        Ok(verify::Verdict::Valid) => (Status::Valid, String::new(), Vec::new()),
        Ok(verify::Verdict::Inadmissible(cause)) => (Status::NotAllowed, cause, Vec::new()),
        Ok(verify::Verdict::Refuted(point)) => (Status::Refuted, point.describe(cx.terms), point.bindings(cx.terms)),
        Ok(verify::Verdict::Undecided(doubt)) if doubt.missing_solver => {
            return Err(Error::new(ErrorKind::MissingSolver, doubt.cause));
        }
        Ok(verify::Verdict::Undecided(doubt)) => (Status::Unknown, doubt.cause, Vec::new()),
        Err(stop) => (Status::Unknown, outcome_name(stop.into()).to_owned(), Vec::new()),
    };
    Ok(Verdict { status, detail, counterexample })
}
