//! The SMT-LIB dialogue with one child.

use std::io;
use std::time::Duration;

use super::{Backend, Doubt, Question, Reply};
use crate::limits::{Limits, Stop};
use crate::syntax::{self, Declared, Naming, Printer};
use crate::sys::child::{Child, Program};
use crate::term::{Sort, TermId, Terms};

/// Echoed after each request. Users' text reaches a reply only inside string values, which hold no raw newline.
const END_OF_REPLY: &str = "end-of-reply";

/// cvc5 keeps something of every question, so a child is replaced after this many.
const MOST_QUESTIONS: usize = 20_000;

/// Measured on the inductive steps of protocols, where they are two to four times as fast as the defaults.
const SIMPLEX_ARGUMENTS: [&str; 5] =
    ["-in", "smt.arith.solver=2", "smt.arith.propagate_eqs=false", "smt.relevancy=0", "smt.phase_selection=1"];

#[derive(Debug)]
pub struct Session {
    backend: Backend,
    child: Child,
    declared: Declared,
    /// Each background formula has a scope of its own, opened when `declared` stood at the mark.
    background: Vec<(TermId, usize)>,
    /// Commands that go out with the next request.
    script: String,
    output: Vec<u8>,
    pending: Option<Pending>,
    questions: usize,
}

/// The question that the child is working on.
#[derive(Debug)]
struct Pending {
    assertions: Vec<TermId>,
    wanted: Vec<TermId>,
    awaits_values: bool,
    spent: Duration,
}

impl Session {
    pub fn start(backend: Backend, program: &Program, memory: usize) -> io::Result<Session> {
        let (arguments, script): (&[&str], _) = match backend {
            Backend::Cvc5 => (
                &["--lang=smt2", "--incremental", "--produce-models", "--strings-exp", "--arrays-exp"],
                "(set-logic ALL)\n",
            ),
            // Once it has seen a `push`, z3 neither substitutes nor bit-blasts. This makes it begin again with both.
            Backend::Z3 => (&["-in", "combined_solver.solver2_timeout=400"], ""),
            Backend::Z3Simplex => (&SIMPLEX_ARGUMENTS, ""),
        };
        Ok(Session {
            backend,
            child: program.spawn(arguments, memory)?,
            declared: Declared::default(),
            background: Vec::new(),
            script: script.into(),
            output: Vec::new(),
            pending: None,
            questions: 0,
        })
    }

    pub fn backend(&self) -> Backend {
        self.backend
    }

    pub fn is_alive(&mut self) -> bool {
        self.child.is_alive() && (self.is_busy() || self.questions < MOST_QUESTIONS)
    }

    /// Whether a question is unfinished. After an error it stays so, and the session is dropped.
    pub fn is_busy(&self) -> bool {
        self.pending.is_some()
    }

    pub fn is_working_on(&self, question: Question) -> bool {
        self.pending
            .as_ref()
            .is_some_and(|pending| pending.assertions == question.assertions && pending.wanted == question.wanted)
            && self.background.iter().map(|(formula, _)| formula).eq(question.background)
    }

    pub fn spent(&self) -> Duration {
        self.pending.as_ref().map_or(Duration::ZERO, |pending| pending.spent)
    }

    /// The time so far, if this is `backend` at work on `question`.
    pub fn time_on(&self, backend: Backend, question: Question) -> Option<Duration> {
        (self.backend == backend && self.is_working_on(question)).then(|| self.spent())
    }

    pub fn pause(&mut self, spent: Duration) {
        self.child.pause();
        self.pending.iter_mut().for_each(|pending| pending.spent += spent);
    }

    /// Retracts all that the child has been told, if that can be done. z3 4.8 keeps a datatype after a `pop`.
    pub fn forget(&mut self) -> bool {
        self.keep_background(0);
        self.backend == Backend::Cvc5 || !self.declared.outlives_pop()
    }

    /// Puts `question`, or goes on with it.
    pub fn work(&mut self, terms: &Terms, question: Question, limits: &Limits) -> Result<Reply, Stop> {
        if !self.is_busy() {
            self.write_question(terms, question);
            self.send(limits)?;
        }
        if self.pending.as_ref().is_some_and(|pending| !pending.awaits_values) {
            let reply = self.receive(limits)?;
            match reply.trim() {
                "unsat" => return Ok(self.finish(Reply::Unsat)),
                "unknown" => return Ok(self.finish(Reply::Unknown(Doubt::new("the SMT solver answered unknown")))),
                "sat" if question.wanted.is_empty() => return Ok(self.finish(Reply::Sat(Some(Vec::new())))),
                "sat" => {}
                // z3 skips a command that it rejects and answers anyway, so anything more voids the answer.
                other => return Ok(Reply::Unknown(failure(other))),
            }
            self.write_value_request(terms, question.wanted);
            self.send(limits)?;
        }
        let sorts: Vec<Sort> = question.wanted.iter().map(|&term| terms.sort(term)).collect();
        let values = syntax::parse_values(terms, &self.receive(limits)?, &sorts);
        Ok(self.finish(Reply::Sat(values)))
    }

    fn keep_background(&mut self, count: usize) {
        if let Some(&(_, mark)) = self.background.get(count) {
            self.script += &format!("(pop {})\n", self.background.len() - count);
            self.declared.roll_back(mark);
            self.background.truncate(count);
        }
    }

    fn write_question(&mut self, terms: &Terms, question: Question) {
        let shared =
            self.background.iter().zip(question.background).take_while(|((held, _), wanted)| held == *wanted).count();
        self.keep_background(shared);
        for &formula in &question.background[shared..] {
            self.background.push((formula, self.declared.mark()));
            self.write_scope(terms, &[formula], &[]);
        }
        let mark = self.declared.mark();
        self.write_scope(terms, question.assertions, question.wanted);
        self.declared.roll_back(mark);
        self.script += "(check-sat)\n";
        let (assertions, wanted) = (question.assertions.to_vec(), question.wanted.to_vec());
        self.pending = Some(Pending { assertions, wanted, awaits_values: false, spent: Duration::ZERO });
        self.questions += 1;
    }

    fn write_scope(&mut self, terms: &Terms, assertions: &[TermId], wanted: &[TermId]) {
        self.script += "(push 1)\n";
        syntax::declarations(terms, &[assertions, wanted].concat(), &mut self.declared, &mut self.script);
        for &assertion in assertions {
            self.script += "(assert ";
            Printer::new(terms, Naming::Child).term(assertion, &mut self.script);
            self.script += ")\n";
        }
    }

    fn write_value_request(&mut self, terms: &Terms, wanted: &[TermId]) {
        self.script += "(get-value (";
        for &term in wanted {
            Printer::new(terms, Naming::Child).term(term, &mut self.script);
            self.script.push(' ');
        }
        self.script += "))\n";
        self.pending.iter_mut().for_each(|pending| pending.awaits_values = true);
    }

    fn finish(&mut self, reply: Reply) -> Reply {
        self.pending = None;
        self.script += "(pop 1)\n";
        reply
    }

    fn send(&mut self, limits: &Limits) -> Result<(), Stop> {
        let script = std::mem::take(&mut self.script) + &format!("(echo \"{END_OF_REPLY}\")\n");
        self.child.send(script.as_bytes(), limits)
    }

    /// What the child prints before the echo, or before it ends.
    fn receive(&mut self, limits: &Limits) -> Result<String, Stop> {
        loop {
            // cvc5 echoes the quotes too, and z3 does not.
            let length = [format!("\n{END_OF_REPLY}\n"), format!("\n\"{END_OF_REPLY}\"\n")]
                .iter()
                .find_map(|ending| self.output.strip_suffix(ending.as_bytes()))
                .map(<[u8]>::len);
            if length.is_some() || self.child.receive(&mut self.output, limits)? == 0 {
                let reply = length.map(|length| String::from_utf8_lossy(&self.output[..length]).into_owned());
                let reply = reply.unwrap_or_else(|| format!("it ended: {}", String::from_utf8_lossy(&self.output)));
                self.output.clear();
                return Ok(reply);
            }
        }
    }
}

fn failure(reply: &str) -> Doubt {
    let first_line: String = reply.lines().next().unwrap_or_default().chars().take(200).collect();
    Doubt::new(format!("the SMT solver failed: {first_line}"))
}
