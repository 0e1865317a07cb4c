//! Fills in one sketch: local search or the SMT solver fits the unknowns to the points so far, and the gate finds more.

use std::time::{Duration, Instant};

use super::climb::Climber;
use super::sketch::Sketch;
use crate::eval::fold;
use crate::limits::{Limits, Stop};
use crate::search::cegis::{Cegis, Feedback};
use crate::smt::{Doubt, Question, Reply};
use crate::term::{Problem, TermId, TermSet, Terms, Value};
use crate::verify::Context;

/// A sketch that has had this many candidates refuted is not converging.
const MOST_CANDIDATES: usize = 300;

/// The shared points that every sketch takes. It takes a later one only when a candidate fails there.
const FIRST_POINTS: usize = 16;

/// An answer with more nodes in a body is pruned for a moment, with a few candidates for each unknown.
const SMALL_BODY: u32 = 24;
const PRUNING_TIME: Duration = Duration::from_millis(25);
const PRUNING_CANDIDATES: usize = 4;

/// The first turn of local search, where the SMT solver is likely to be quick and where it is not.
const ARITHMETIC_TURN: Duration = Duration::from_millis(1);
const COMBINATORIAL_TURN: Duration = Duration::from_millis(15);
const LONGEST_TURN: Duration = Duration::from_millis(250);

pub enum Outcome {
    /// Bodies that meet the constraints. They may lie outside the grammar.
    Valid(Vec<TermId>),
    /// No instance of the sketch meets the points.
    Refuted {
        covers_grammars: bool,
    },
    Abandoned(Option<Doubt>),
}

pub struct Fit {
    sketch: Sketch,
    lowered: Vec<TermId>,
    /// The bounds, and then the clauses at each of `points`.
    asserted: Vec<TermId>,
    points: TermSet,
    /// The latest values of the unknowns, and the bodies that they give if those are still to be judged.
    values: Vec<Value>,
    candidate: Option<Vec<TermId>>,
    candidates: usize,
    climber: Option<Climber>,
    /// Whose turn it is to look for values, how long it lasts and how much of it is gone.
    is_climbing: bool,
    turn: Duration,
    spent: Duration,
}

impl Fit {
    pub fn new(terms: &mut Terms, sketch: Sketch, limits: &Limits) -> Fit {
        let (lowered, asserted) = (sketch.lowered(terms), vec![terms.and(&sketch.bounds)]);
        let turn = if sketch.is_combinatorial(terms) { COMBINATORIAL_TURN } else { ARITHMETIC_TURN };
        Fit {
            climber: Climber::new(terms, &sketch, limits).and_then(|climber| climber.require(terms, asserted[0])),
            is_climbing: true,
            turn,
            spent: Duration::ZERO,
            sketch,
            lowered,
            asserted,
            points: TermSet::default(),
            values: Vec::new(),
            candidate: None,
            candidates: 0,
        }
    }

    pub fn run(&mut self, cx: &mut Context, problem: &Problem, cegis: &mut Cegis) -> Result<Outcome, Stop> {
        for instance in cegis.instances().iter().take(FIRST_POINTS) {
            cx.limits.check()?;
            self.require(cx.terms, problem, instance.at_point);
        }
        match self.search(cx, problem, cegis, &[], MOST_CANDIDATES)? {
            Outcome::Valid(mut bodies) => {
                // A stop only ends the pruning: the bodies are valid after each of its steps.
                self.prune(cx, problem, cegis, &mut bodies).unwrap_or_default();
                Ok(Outcome::Valid(bodies))
            }
            outcome => Ok(outcome),
        }
    }

    /// Runs the loop under further `assertions`, until there have been `most` candidates in all.
    fn search(
        &mut self,
        cx: &mut Context,
        problem: &Problem,
        cegis: &mut Cegis,
        assertions: &[TermId],
        most: usize,
    ) -> Result<Outcome, Stop> {
        loop {
            if let Some(candidate) = &self.candidate {
                let point = match cegis.violated(cx.terms, candidate, &cx.limits)? {
                    Some(instance) => instance.at_point,
                    None => match cegis.submit(cx, candidate)? {
                        Feedback::Valid => return Ok(Outcome::Valid(candidate.clone())),
                        Feedback::Refuted => cegis.instances()[cegis.instances().len() - 1].at_point,
                        Feedback::Unexplained(doubt) => return Ok(Outcome::Abandoned(Some(doubt))),
                    },
                };
                self.candidate = None;
                // A known point can fail only if the fit leant on a value that the standard leaves open.
                if !self.require(cx.terms, problem, point) {
                    return Ok(Outcome::Abandoned(None));
                }
            }
            if self.candidates >= most {
                return Ok(Outcome::Abandoned(None));
            }
            self.values = match self.propose(cx, assertions)? {
                Reply::Sat(Some(values)) => values,
                Reply::Sat(None) => return Ok(Outcome::Abandoned(None)),
                Reply::Unsat => return Ok(Outcome::Refuted { covers_grammars: self.sketch.covers_grammars }),
                Reply::Unknown(doubt) => return Ok(Outcome::Abandoned(Some(doubt))),
            };
            let Some(bodies) = self.sketch.fill(cx.terms, &self.values) else { return Ok(Outcome::Abandoned(None)) };
            self.candidate = Some(bodies);
            self.candidates += 1;
        }
    }

    /// Values that meet the points. Local search and the SMT solver take turns, which grow longer.
    fn propose(&mut self, cx: &mut Context, assertions: &[TermId]) -> Result<Reply, Stop> {
        let question = Question { background: &self.asserted, assertions, wanted: &self.sketch.unknowns };
        let Some(climber) = self.climber.as_mut().filter(|_| assertions.is_empty()) else { return cx.ask(question) };
        loop {
            let (started, turn) = (Instant::now(), self.turn.saturating_sub(self.spent));
            let reply = match self.is_climbing {
                true => climber.climb(cx.terms, &self.sketch, &cx.limits.slice(turn)).map(|own| Reply::Sat(Some(own))),
                false => cx.under(cx.limits.slice(turn)).ask(question),
            };
            self.spent += started.elapsed();
            if reply.is_ok() {
                (self.is_climbing, self.spent) = (true, Duration::ZERO);
            } else if self.spent >= self.turn {
                self.turn = if self.is_climbing { self.turn } else { (2 * self.turn).min(LONGEST_TURN) };
                (self.is_climbing, self.spent) = (!self.is_climbing, Duration::ZERO);
            }
            match reply {
                Err(Stop::Time) => cx.limits.check()?,
                ended => return ended,
            }
        }
    }

    /// Sets the unknowns of a large answer to zero, one at a time, where the others can make up for it.
    fn prune(
        &mut self,
        cx: &mut Context,
        problem: &Problem,
        cegis: &mut Cegis,
        bodies: &mut Vec<TermId>,
    ) -> Result<(), Stop> {
        let (started, mut values, mut zeros) = (Instant::now(), self.values.clone(), Vec::new());
        for (at, unknown) in self.sketch.unknowns.clone().into_iter().enumerate().rev() {
            if bodies.iter().all(|&body| cx.terms.size(body) <= SMALL_BODY) || started.elapsed() > PRUNING_TIME {
                break;
            }
            let sort = cx.terms.sort(unknown);
            let Some(zero) = Value::number(sort, 0) else { continue };
            let literal = cx.terms.constant(zero.clone(), sort);
            zeros.push(cx.terms.equal(unknown, literal));
            if values[at] != zero {
                self.candidate = None;
                match self.search(cx, problem, cegis, &zeros, self.candidates + PRUNING_CANDIDATES)? {
                    Outcome::Valid(smaller) => (*bodies, values) = (smaller, self.values.clone()),
                    _ => drop(zeros.pop()),
                }
            }
        }
        Ok(())
    }

    /// Asserts the clauses at a point, and tells whether it is new to this sketch.
    fn require(&mut self, terms: &mut Terms, problem: &Problem, point: TermId) -> bool {
        let is_new = self.points.insert(point);
        if is_new {
            let formula = terms.instantiate(&[point], &problem.functions, &self.lowered);
            let formula = fold(terms, &formula)[0];
            self.asserted.push(formula);
            self.climber = self.climber.take().and_then(|climber| climber.require(terms, formula));
        }
        is_new
    }
}
