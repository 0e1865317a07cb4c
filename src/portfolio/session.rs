//! Runs steps on one query, and keeps what they leave off.
//!
//! Work on terms goes on a deep stack of ours. Callbacks stay on the host's own, which its runtime may insist on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::host::HostSolver;
use super::models::Consultations;
use super::roster::{Engine, Member};
use super::selector::Shared;
use super::{Attempt, Budget, Definition, HostRequest, Level, Query, Reason, Response, Step};
use crate::error::{Error, ErrorKind};
use crate::limits::{Cancel, Limits, Meter, Stop, on_deep_stack};
use crate::select::{Arm, Outcome, Record, SYMBOLIC_COST, Spending, check_amount};
use crate::smt::{Programs, Smt};
use crate::solvers::llm::Solved;
use crate::solvers::{Finding, Job, external};
use crate::{syntax, verify};

pub(super) struct Session {
    pub shared: Arc<Shared>,
    pub query: Query,
    meter: Meter,
    /// Made when first needed.
    job: Option<Job>,
    smt: Option<Smt>,
    /// The free solvers that have been charged their one fee.
    charged: Vec<String>,
    pub consultations: Consultations,
    /// The problem with its answer, once it has one, if the selector keeps examples for prompts.
    pub solved: Option<Solved>,
}

pub(super) fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
}

impl Session {
    pub fn new(shared: &Arc<Shared>, query: &Query) -> Session {
        let meter = Meter::new(shared.config.memory);
        Session {
            shared: shared.clone(),
            query: query.clone(),
            meter,
            job: None,
            smt: None,
            charged: Vec::new(),
            consultations: Consultations::default(),
            solved: None,
        }
    }

    pub fn limits(&self, seconds: f64, cancel: &Cancel) -> Limits {
        Limits::new(duration(seconds), cancel.clone(), self.meter.clone())
    }

    /// The query's empty record, and the solvers that apply.
    pub fn begin(&mut self, budget: Budget) -> Result<(Record, Vec<Arm>), Error> {
        let has_problem = self.query.problem().is_some();
        let mut begin = || Ok((self.shared.begin_record(&self.query, budget)?, self.arms()));
        if has_problem { on_deep_stack(begin) } else { begin() }
    }

    /// The solvers that apply.
    pub fn arms(&mut self) -> Vec<Arm> {
        self.arms_given(&self.shared.pool.programs.clone())
    }

    /// The solvers that would apply if `programs` were installed.
    pub fn arms_given(&mut self, programs: &Programs) -> Vec<Arm> {
        let shared = self.shared.clone();
        let applying = |job: Option<&Job>| {
            let members = shared.roster.members.iter().filter(|member| member.applies(job, programs));
            members.map(|member| member.arm.clone()).collect()
        };
        if self.query.problem().is_none() { applying(None) } else { on_deep_stack(|| applying(Some(self.job()))) }
    }

    fn job(&mut self) -> &mut Job {
        self.job.get_or_insert_with(|| {
            let (terms, problem) = self.query.problem().expect("only the host's solvers run on features alone");
            Job::new(terms.clone(), problem.clone(), !self.shared.config.grammar_binds)
        })
    }

    /// Does `work` on the query's problem. If it panics, its children are ended rather than reused.
    pub fn with_job<T>(&mut self, work: impl FnOnce(&mut Job, &mut Smt) -> T) -> T {
        let mut smt = self.smt.take().unwrap_or_else(|| self.shared.pool.borrow());
        let done = on_deep_stack(|| work(self.job(), &mut smt));
        self.smt = Some(smt);
        done
    }

    /// Runs one step within the `limits` of the whole call.
    pub fn run(&mut self, step: &Step, limits: &Limits) -> Result<Response, Error> {
        let shared = self.shared.clone();
        let member = shared.roster.member(&step.solver);
        shared.log(Level::Progress, format_args!("{}: running for up to {:.3} s", step.solver, step.seconds));
        let (start, slice) = (Instant::now(), limits.slice(duration(step.seconds)));
        let mut response = match &member.engine {
            Engine::Host => {
                let message = format!("`{}` is a host solver with no callback, so the host must run it", step.solver);
                return Err(Error::new(ErrorKind::Misuse, message));
            }
            _ if limits.cancel().is_requested() => Response::new(Outcome::Cancelled, Reason::None, ""),
            Engine::BuiltIn(solver) => self.search(|job, smt| job.run(solver, smt, slice)),
            Engine::Command(program, arguments) => self.search(|job, smt| {
                job.with_context(smt, slice, |cx, problem| external::run_command(cx, problem, program, arguments))
            }),
            Engine::Model(service, style) => self.consult(&step.solver, service, *style, step.cost, &slice),
            Engine::Callback(solver) => self.call_back(solver, step, slice),
        };
        (response.solver, response.seconds) = (step.solver.clone(), start.elapsed().as_secs_f64());
        response.cost += self.fee(member);
        if !response.outcome.is_answer() {
            response.text = self.query.failure_text().to_owned();
        }
        let attempt = Attempt::of(&response, step.seconds);
        shared.log(Level::Progress, format_args!("{attempt} after {:.3} s", attempt.seconds));
        response.attempts = vec![attempt];
        Ok(response)
    }

    /// The paper's charge for a free solver, once however many steps it takes.
    fn fee(&mut self, member: &Member) -> f64 {
        if member.arm.spending != Spending::Free || self.charged.contains(&member.arm.name) {
            return 0.0;
        }
        self.charged.push(member.arm.name.clone());
        SYMBOLIC_COST
    }

    /// Puts what `work` finds into words. A fault in one solver ends that solver, and the others start afresh.
    pub fn search(&mut self, work: impl FnOnce(&mut Job, &mut Smt) -> Result<Finding, Stop>) -> Response {
        let (keeps_examples, mut solved) = (self.shared.roster.examples.are_kept(), None);
        let searching = || {
            self.with_job(|job, smt| {
                let finding = work(job, smt);
                if keeps_examples && let Ok(Finding::Answer(bodies)) = &finding {
                    solved = Solved::new(job.terms(), job.problem(), bodies);
                }
                describe(finding, job)
            })
        };
        let searched = catch_unwind(AssertUnwindSafe(searching));
        self.solved = solved;
        searched.unwrap_or_else(|panic| {
            let error = Error::from_panic(&*panic);
            self.drop_job();
            self.shared.log(Level::Warning, format_args!("{error}"));
            Response::new(Outcome::GaveUp, Reason::None, error.message)
        })
    }

    fn call_back(&mut self, solver: &HostSolver, step: &Step, slice: Limits) -> Response {
        let seconds = slice.remaining().as_secs_f64();
        let reply = solver(&HostRequest { query: &self.query, seconds, cost: step.cost, cancel: slice.cancel() });
        let gave_up = |cause: &str| Response::new(Outcome::GaveUp, Reason::None, cause);
        if let Err(error) = check_amount("the callback's cost", reply.cost) {
            return gave_up(&error.to_string());
        }
        let response = match reply.outcome {
            outcome if outcome.is_answer() && self.query.problem().is_none() => {
                Response { text: reply.text, ..Response::new(outcome, Reason::None, "") }
            }
            Outcome::Solved => self.search(|job, smt| {
                job.with_context(smt, slice, |cx, problem| external::judge_response(cx, problem, &reply.text))
            }),
            Outcome::Infeasible => gave_up("it said infeasible, with no proof"),
            outcome => Response::new(outcome, Reason::None, reply.text),
        };
        Response { cost: reply.cost, ..response }
    }

    fn drop_job(&mut self) {
        if let Some(job) = self.job.take() {
            on_deep_stack(|| drop(job));
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.drop_job();
        if let Some(smt) = self.smt.take() {
            self.shared.pool.give_back(smt);
        }
    }
}

fn describe(finding: Result<Finding, Stop>, job: &Job) -> Response {
    let (terms, problem) = (job.terms(), job.problem());
    match finding {
        Ok(Finding::Answer(bodies)) => {
            let definitions = problem.functions.iter().zip(&bodies).map(|(&function, &body)| Definition {
                name: terms[function].name.to_string(),
                body: syntax::body_text(terms, function, body),
            });
            let text = syntax::response(terms, problem, &bodies);
            Response { text, functions: definitions.collect(), ..Response::new(Outcome::Solved, Reason::None, "") }
        }
        Ok(Finding::Infeasible(proof)) => {
            let reason = match proof.reason {
                verify::Reason::NothingInGrammar => Reason::NothingInGrammar,
                verify::Reason::NoFunctionAtAll => Reason::NoFunction,
            };
            let text = syntax::infeasible_word(problem.dialect).to_owned();
            Response { text, path: proof.path, ..Response::new(Outcome::Infeasible, reason, proof.explanation) }
        }
        Ok(Finding::GaveUp(doubt)) => {
            let reason = if doubt.missing_solver { Reason::MissingSolver } else { Reason::None };
            Response::new(Outcome::GaveUp, reason, doubt.cause)
        }
        Err(stop) => Response::new(stop.into(), Reason::None, ""),
    }
}
