//! `arithmetic`: deduces the answer when the constraints relate one input to its output, and rewrites it into the grammar.
//!
//! It first reads the answer off the clauses, which works in any theory. If that fails it covers the inputs with terms
//! selected from models, which is complete for linear arithmetic and finds any input that has no output.

mod cases;
mod projection;
mod reading;
mod relation;
mod witness;

use std::time::Duration;

use super::Descriptor;
use crate::limits::{Lease, Stop};
use crate::search::{Finding, Solver, Task, rewrite};
use crate::smt::{Doubt, Programs};
use crate::term::{FunctionId, Problem, TermId, Terms};
use crate::verify::{Context, Validity, check_constraints};
use cases::{Case, assemble, trimmed};
use projection::{Projection, Step};
use reading::Reading;
use relation::{Relation, Repeats};

pub const ARITHMETIC: Descriptor = Descriptor { name: "arithmetic", applies, start: || Box::<Arithmetic>::default() };

const READINGS: [Reading; 3] = [Reading::Bounds, Reading::Cases, Reading::CasesWithInputs];

/// Steps of the projection: for a relation that is the whole problem, and for one that only resembles it.
const MOST_STEPS: usize = 1_000;
const MOST_APPROXIMATE_STEPS: usize = 24;

/// Checks spent on making an answer small enough for its grammar.
const MOST_TRIMS: usize = 100;

/// A step cannot be resumed in the middle, so it may run this far past a slice.
const GRACE: Duration = Duration::from_millis(20);

fn applies(_: &Terms, Task { problem, shape }: &Task, _: &Programs) -> bool {
    // A table of the examples would fit them, and be of no use.
    let is_table = shape.examples_only && problem.clauses.len() > 1;
    !problem.functions.is_empty() && !is_table && (shape.one_call_per_clause || !shape.horn)
}

#[derive(Default)]
struct Arithmetic {
    /// Whether repeated calls are supposed to agree, as they are in the second pass.
    is_supposing: bool,
    pass: Option<Pass>,
    lease: Option<Lease>,
}

/// The search on one relation.
struct Pass {
    relation: Relation,
    projection: Projection,
    /// The first steps are the readings.
    steps: usize,
    proposal: Option<Proposal>,
    tried: Vec<Vec<Vec<Case>>>,
    /// Why the pass is to end, once the proposal has been dealt with.
    ending: Option<Doubt>,
    /// Whether some proposal met the constraints, but not the grammar.
    was_near: bool,
}

/// Cases for each output, on their way to an answer.
struct Proposal {
    lists: Vec<Vec<Case>>,
    stage: Stage,
}

#[derive(Clone, Copy)]
enum Stage {
    Plain,
    Symmetrised,
    /// The proposal is valid. This is the next way to trim it, and how many have been tried.
    Trimming(usize, usize),
}

impl Solver for Arithmetic {
    fn run(&mut self, cx: &mut Context, task: &Task) -> Result<Finding, Stop> {
        loop {
            cx.limits.check()?;
            self.lease.get_or_insert_with(|| cx.limits.meter().lease()).resize(cx.terms.bytes())?;
            let cx = &mut cx.under(cx.limits.with_grace(GRACE));
            let Some(pass) = &mut self.pass else {
                let repeats = if self.is_supposing { Repeats::Agree } else { Repeats::Ignore };
                let limits = cx.limits.with_grace(GRACE * 10);
                let relation = Relation::new(cx.terms, &task.problem, repeats, &limits)?;
                self.pass = Some(Pass::new(cx.terms, relation));
                continue;
            };
            match pass.advance(cx, &task.problem)? {
                None => {}
                Some(Finding::GaveUp(_)) if pass.relation.is_approximate && !self.is_supposing => {
                    (self.is_supposing, self.pass) = (true, None);
                }
                Some(Finding::Infeasible(_)) if self.is_supposing => {
                    return Ok(Finding::gave_up("the calls of one function cannot all agree"));
                }
                Some(finding) => return Ok(finding),
            }
        }
    }
}

impl Pass {
    fn new(terms: &Terms, relation: Relation) -> Pass {
        let projection = Projection::new(terms, &relation);
        Pass { relation, projection, steps: 0, proposal: None, tried: Vec::new(), ending: None, was_near: false }
    }

    fn advance(&mut self, cx: &mut Context, problem: &Problem) -> Result<Option<Finding>, Stop> {
        if let Some(proposal) = &mut self.proposal {
            self.was_near |= matches!(proposal.stage, Stage::Trimming(..));
            match proposal.advance(cx, problem, &self.relation)? {
                Outcome::Answer(bodies) => return Ok(Some(Finding::Answer(bodies))),
                Outcome::Dropped => self.proposal = None,
                Outcome::Pending => {}
            }
            return Ok(None);
        }
        if let Some(doubt) = self.ending.clone() {
            let outside = || Finding::gave_up("its answer could not be rewritten into the grammar");
            return Ok(Some(if self.was_near { outside() } else { Finding::GaveUp(doubt) }));
        }
        let most_steps = if self.relation.is_approximate { MOST_APPROXIMATE_STEPS } else { MOST_STEPS };
        let lists = match READINGS.get(self.steps) {
            Some(&reading) => reading::read(cx.terms, &self.relation, reading, &cx.limits)?,
            None if self.steps > most_steps => self.end(Doubt::new("the answer needs too many cases"), None),
            None => match self.projection.step(cx, &self.relation)? {
                Step::Continue => None,
                Step::Covered(lists) => self.end(Doubt::new("the constraints relate several calls"), Some(lists)),
                Step::Stuck(doubt) => self.end(doubt, None),
                Step::Impossible(proof) => return Ok(Some(Finding::Infeasible(proof))),
            },
        };
        self.steps += 1;
        if let Some(lists) = lists.filter(|lists| !self.tried.contains(lists)) {
            self.tried.push(lists.clone());
            self.proposal = Some(Proposal { lists, stage: Stage::Plain });
        }
        Ok(None)
    }

    fn end<T>(&mut self, doubt: Doubt, last: T) -> T {
        self.ending = Some(doubt);
        last
    }
}

enum Outcome {
    Pending,
    Dropped,
    Answer(Vec<TermId>),
}

impl Proposal {
    fn advance(&mut self, cx: &mut Context, problem: &Problem, relation: &Relation) -> Result<Outcome, Stop> {
        let outputs = assembled(cx.terms, &self.lists);
        let bodies = relation.bodies(cx.terms, &outputs);
        match self.stage {
            Stage::Plain | Stage::Symmetrised => {
                // Checking the rewritten form saves the gate a second proof.
                let fitted = fit(cx, problem, &bodies, rewrite::by_identities)?;
                let is_valid = is_valid(cx, problem, fitted.as_ref().unwrap_or(&bodies))?;
                match (fitted, relation.symmetrised(cx.terms, &outputs), self.stage) {
                    (Some(fitted), ..) if is_valid => return Ok(Outcome::Answer(fitted)),
                    _ if is_valid => self.stage = Stage::Trimming(0, 0),
                    (_, Some(ordered), Stage::Plain) => {
                        self.lists = ordered.into_iter().map(|value| vec![Case { guard: Vec::new(), value }]).collect();
                        self.stage = Stage::Symmetrised;
                    }
                    _ => return Ok(Outcome::Dropped),
                }
            }
            Stage::Trimming(next, tried) => {
                let Some(smaller) = self.trimmed(next).filter(|_| tried < MOST_TRIMS) else {
                    return Ok(
                        fit(cx, problem, &bodies, rewrite::into_grammar)?.map_or(Outcome::Dropped, Outcome::Answer)
                    );
                };
                let outputs = assembled(cx.terms, &smaller);
                let bodies = relation.bodies(cx.terms, &outputs);
                let is_valid = is_valid(cx, problem, &bodies)?;
                self.stage = Stage::Trimming(next + usize::from(!is_valid), tried + 1);
                if is_valid {
                    self.lists = smaller;
                }
            }
        }
        Ok(Outcome::Pending)
    }

    /// The nth way to make one of the lists smaller.
    fn trimmed(&self, mut nth: usize) -> Option<Vec<Vec<Case>>> {
        for (at, cases) in self.lists.iter().enumerate().filter(|(_, cases)| cases.len() > 1) {
            if let Some(smaller) = trimmed(cases, nth) {
                return Some([&self.lists[..at], &[smaller], &self.lists[at + 1..]].concat());
            }
            nth -= cases.iter().map(|case| 1 + case.guard.len()).sum::<usize>();
        }
        None
    }
}

fn assembled(terms: &mut Terms, lists: &[Vec<Case>]) -> Vec<TermId> {
    lists.iter().map(|cases| assemble(terms, cases.clone())).collect()
}

fn is_valid(cx: &mut Context, problem: &Problem, bodies: &[TermId]) -> Result<bool, Stop> {
    Ok(matches!(check_constraints(cx, problem, bodies)?, Validity::Valid))
}

fn fit(
    cx: &mut Context,
    problem: &Problem,
    bodies: &[TermId],
    rewrite: impl Fn(&mut Context, &Problem, FunctionId, TermId) -> Result<Option<TermId>, Stop>,
) -> Result<Option<Vec<TermId>>, Stop> {
    problem.functions.iter().zip(bodies).map(|(&function, &body)| rewrite(cx, problem, function, body)).collect()
}
