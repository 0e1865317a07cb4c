//! Satisfiability questions, put to long-lived cvc5 and z3 children.
//!
//! A question that outlasts its slice is not lost: its child is paused, and asking again continues it. With both
//! programs installed, a slow question is shared between them, since each stalls where the other does not.

mod session;

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::limits::{Limits, Stop};
use crate::sys::child::Program;
use crate::term::{Has, Sort, TermId, Terms, Value};
use session::Session;

/// A question may run this far past its slice, since a second child costs more than most answers do.
const GRACE: Duration = Duration::from_millis(30);

/// The preferred program has a question to itself for this long. After that it gets `SHARE` times the other's time.
const HEAD_START: Duration = Duration::from_millis(500);
const SHARE: u32 = 3;
const TURN: Duration = Duration::from_millis(100);

/// The children kept at once, paused ones included.
const MOST_SESSIONS: usize = 6;

/// cvc5 starts in half of z3's time, and z3 then answers ten times as fast. So cvc5 gets the first few small questions.
const COLD_QUESTIONS: usize = 3;
const SMALL_QUESTION: u32 = 400;

/// The distinct subterms from which a question is worth a child of its own, with options for linear arithmetic.
const LARGE_QUESTION: u32 = 700;

/// The SMT solvers that are installed.
#[derive(Clone, Debug, Default)]
pub struct Programs {
    pub cvc5: Option<Program>,
    pub z3: Option<Program>,
}

impl Programs {
    pub fn on_path() -> Programs {
        Programs { cvc5: Program::find("cvc5"), z3: Program::find("z3") }
    }

    pub fn any(&self) -> bool {
        self.cvc5.is_some() || self.z3.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Backend {
    Cvc5,
    Z3,
    /// z3 with its older arithmetic, which is faster on large linear questions and weak on others.
    Z3Simplex,
}

/// Whether lowered formulas can all hold. Functions to synthesise count as uninterpreted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Question<'a> {
    /// Stays asserted, so a run of questions pays once for the prefix that they share here.
    pub background: &'a [TermId],
    pub assertions: &'a [TermId],
    /// The terms whose values to fetch from a model.
    pub wanted: &'a [TermId],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    Unsat,
    /// The wanted values, or `None` if one of them has no [`Value`], as an irrational number has not.
    Sat(Option<Vec<Value>>),
    Unknown(Doubt),
}

/// Why something could not be decided.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubt {
    pub cause: String,
    /// Installing an SMT solver would help.
    pub missing_solver: bool,
}

impl Doubt {
    pub fn new(cause: impl Into<String>) -> Doubt {
        Doubt { cause: cause.into(), missing_solver: false }
    }
}

/// Stands for one arena, so that a child can tell whether the ids that it has seen still mean the same.
#[derive(Clone, Debug, Default)]
pub struct ArenaToken(Arc<()>);

/// The children of one solve at a time. None starts before it is needed.
#[derive(Debug)]
pub struct Smt {
    programs: Programs,
    /// The most recently used is last.
    sessions: Vec<Session>,
    arena: ArenaToken,
    questions: usize,
}

impl Smt {
    pub fn new(programs: Programs) -> Smt {
        Smt { programs, sessions: Vec::new(), arena: ArenaToken::default(), questions: 0 }
    }

    pub fn programs(&self) -> &Programs {
        &self.programs
    }

    /// Says which arena the questions from now on are about.
    pub fn serve(&mut self, arena: &ArenaToken) {
        if !Arc::ptr_eq(&self.arena.0, &arena.0) {
            self.rest();
            self.sessions.retain_mut(Session::forget);
            self.arena = arena.clone();
        }
    }

    /// Kills the children that are paused in mid-question. Call it when a query is over.
    pub fn rest(&mut self) {
        self.sessions.retain(|session| !session.is_busy());
    }

    pub fn ask(&mut self, terms: &Terms, question: Question, limits: &Limits) -> Result<Reply, Stop> {
        limits.check()?;
        let limits = &limits.with_grace(GRACE);
        let mut backends = self.backends(terms, question);
        self.questions += 1;
        let cause = "this problem needs an SMT solver: install cvc5 or z3, or set path.cvc5 or path.z3";
        let mut doubt = Doubt { cause: cause.into(), missing_solver: true };
        while !backends.is_empty() {
            let spent = |backend| {
                self.sessions.iter().find_map(|session| session.time_on(backend, question)).unwrap_or_default()
            };
            let turn = usize::from(backends.len() == 2 && spent(backends[0]) > HEAD_START + SHARE * spent(backends[1]));
            match self.take_turn(backends[turn], terms, question, &limits.slice(TURN)) {
                Err(Stop::Time) => limits.check()?,
                Err(stop) => return Err(stop),
                Ok(Reply::Unknown(cause)) => {
                    doubt = cause;
                    backends.remove(turn);
                }
                Ok(reply) => {
                    self.sessions.retain(|session| !session.is_working_on(question));
                    return Ok(reply);
                }
            }
        }
        Ok(Reply::Unknown(doubt))
    }

    /// The installed programs, the more promising first.
    fn backends(&self, terms: &Terms, question: Question) -> Vec<Backend> {
        if self.programs.z3.is_some() && is_large_and_linear(terms, question) {
            return vec![Backend::Z3Simplex, Backend::Z3];
        }
        let mut order = vec![Backend::Z3, Backend::Cvc5];
        let busy = self
            .sessions
            .iter()
            .filter(|session| session.is_working_on(question))
            .max_by_key(|session| session.spent());
        if busy.map_or_else(|| self.suits_cvc5(terms, question), |session| session.backend() == Backend::Cvc5) {
            order.reverse();
        }
        order.retain(|&backend| self.program(backend).is_some());
        order
    }

    fn suits_cvc5(&self, terms: &Terms, question: Question) -> bool {
        let formulas = || question.background.iter().chain(question.assertions);
        if formulas().any(|&formula| terms.has(formula, Has::Quantifier) || terms.has(formula, Has::Definition)) {
            return false;
        }
        let is_cold =
            self.questions < COLD_QUESTIONS && self.sessions.iter().all(|session| session.backend() == Backend::Cvc5);
        let is_small = tree_size(terms, question) < SMALL_QUESTION;
        let is_text = |term| matches!(terms.sort(term), Sort::String | Sort::Seq(_));
        (is_cold && is_small)
            || (question.background.is_empty() && terms.postorder(question.assertions).into_iter().any(is_text))
    }

    fn program(&self, backend: Backend) -> Option<&Program> {
        if backend == Backend::Cvc5 { self.programs.cvc5.as_ref() } else { self.programs.z3.as_ref() }
    }

    fn take_turn(
        &mut self,
        backend: Backend,
        terms: &Terms,
        question: Question,
        limits: &Limits,
    ) -> Result<Reply, Stop> {
        self.sessions.retain_mut(Session::is_alive);
        let resumed = self.sessions.iter().position(|session| session.time_on(backend, question).is_some());
        let idle = || self.sessions.iter().rposition(|session| session.backend() == backend && !session.is_busy());
        let mut session = match (resumed.or_else(idle), self.program(backend)) {
            (Some(at), _) => self.sessions.remove(at),
            (None, Some(program)) => match Session::start(backend, program, limits.meter().limit()) {
                Ok(session) => session,
                Err(error) => {
                    return Ok(Reply::Unknown(Doubt::new(format!(
                        "cannot start {}: {error}",
                        program.path().display()
                    ))));
                }
            },
            (None, None) => return Ok(Reply::Unknown(Doubt::new("the SMT solver is not installed"))),
        };
        let started = Instant::now();
        let reply = session.work(terms, question, limits);
        if reply == Err(Stop::Time) {
            session.pause(started.elapsed());
        }
        if reply == Err(Stop::Time) || !session.is_busy() {
            self.sessions.push(session);
        }
        // The child that has the least work to lose makes room.
        if self.sessions.len() > MOST_SESSIONS {
            let least = (0..MOST_SESSIONS).min_by_key(|&at| self.sessions[at].spent());
            self.sessions.remove(least.unwrap_or(0));
        }
        reply
    }
}

fn tree_size(terms: &Terms, question: Question) -> u32 {
    question.background.iter().chain(question.assertions).fold(0, |size, &it| size.saturating_add(terms.size(it)))
}

fn is_large_and_linear(terms: &Terms, question: Question) -> bool {
    if tree_size(terms, question) < LARGE_QUESTION {
        return false;
    }
    let formulas = [question.background, question.assertions].concat();
    let is_foreign = |what| formulas.iter().any(|&formula| terms.has(formula, what));
    if [Has::Quantifier, Has::Definition, Has::Partial].into_iter().any(is_foreign) {
        return false;
    }
    let subterms = terms.postorder(&formulas);
    subterms.len() >= LARGE_QUESTION as usize
        && subterms.iter().all(|&term| matches!(terms.sort(term), Sort::Bool | Sort::Int))
        && subterms.iter().any(|&term| terms.sort(term) == Sort::Int)
        && !terms.is_nonlinear(&formulas)
}
