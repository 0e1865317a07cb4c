//! SyGuS solvers that run as a child: cvc5 in two modes, and the host's own commands. What they say is only a claim.

use std::io;
use std::time::Duration;

use super::Descriptor;
use crate::limits::{Limits, Stop};
use crate::search::{Finding, Solver, Task, rewrite};
use crate::smt::Programs;
use crate::syntax::{self, Naming};
use crate::sys::child::{Child, Program};
use crate::term::{Problem, Terms};
use crate::verify::{self, Context};

pub const CVC5: Descriptor = Descriptor { name: "cvc5", applies, start: || Cvc5::start(&[]) };
pub const CVC5_FAST: Descriptor =
    Descriptor { name: "cvc5-fast", applies, start: || Cvc5::start(&["--sygus-enum=fast"]) };

/// How long an SMT solver may try to confirm a claim of `infeasible`.
const CONFIRMATION_TIME: Duration = Duration::from_millis(500);

fn applies(_: &Terms, task: &Task, programs: &Programs) -> bool {
    programs.cvc5.is_some() && !task.problem.functions.is_empty()
}

struct Cvc5 {
    options: &'static [&'static str],
    child: Option<Child>,
    output: Vec<u8>,
}

impl Cvc5 {
    fn start(options: &'static [&'static str]) -> Box<dyn Solver> {
        Box::new(Cvc5 { options, child: None, output: Vec::new() })
    }

    fn spawn(&self, cx: &Context, problem: &Problem) -> io::Result<Child> {
        let program = cx.smt.programs().cvc5.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let arguments = [&["--lang=sygus2", "--strings-exp"], self.options].concat();
        let text = syntax::problem_text(cx.terms, problem, Naming::Child);
        program.spawn_with_input(&arguments, text.as_bytes(), cx.limits.meter().limit())
    }
}

impl Solver for Cvc5 {
    fn run(&mut self, cx: &mut Context, task: &Task) -> Result<Finding, Stop> {
        let child = match self.child.take().map_or_else(|| self.spawn(cx, &task.problem), Ok) {
            Ok(child) => self.child.insert(child),
            Err(error) => return Ok(Finding::gave_up(format!("cannot start cvc5: {error}"))),
        };
        read_to_end(child, &mut self.output, &cx.limits).inspect_err(|_| child.pause())?;
        read_response(cx, &task.problem, &String::from_utf8_lossy(&self.output), Naming::Child)
    }
}

/// Runs a command of the host's from the start, with the problem on its stdin. An answer has passed the gate.
pub fn run_command(
    cx: &mut Context,
    problem: &Problem,
    program: &Program,
    arguments: &[String],
) -> Result<Finding, Stop> {
    let text = syntax::problem_text(cx.terms, problem, Naming::User);
    let mut child = match program.spawn_with_input(arguments, text.as_bytes(), cx.limits.meter().limit()) {
        Ok(child) => child,
        Err(error) => return Ok(Finding::gave_up(format!("cannot start {}: {error}", program.path().display()))),
    };
    let mut output = Vec::new();
    read_to_end(&mut child, &mut output, &cx.limits)?;
    judge_response(cx, problem, &String::from_utf8_lossy(&output))
}

/// Puts a SyGuS response from outside through the gate.
pub fn judge_response(cx: &mut Context, problem: &Problem, response: &str) -> Result<Finding, Stop> {
    // The response cannot be had again, so its check may use all the time that the call has left.
    let cx = &mut cx.under(cx.limits.with_grace(Duration::MAX));
    let finding = read_response(cx, problem, response, Naming::User)?;
    let Finding::Answer(bodies) = &finding else { return Ok(finding) };
    Ok(verify::check(cx, problem, bodies)?.objection(cx.terms).map_or(finding, Finding::GaveUp))
}

fn read_to_end(child: &mut Child, output: &mut Vec<u8>, limits: &Limits) -> Result<(), Stop> {
    while child.receive(output, limits)? > 0 {}
    Ok(())
}

fn read_response(cx: &mut Context, problem: &Problem, response: &str, naming: Naming) -> Result<Finding, Stop> {
    if !response.contains("define-fun") {
        let first_line: String = response.trim().lines().next().unwrap_or("nothing").chars().take(200).collect();
        return if first_line == "infeasible" {
            confirm_infeasible(cx, problem)
        } else {
            Ok(Finding::gave_up(format!("it said {first_line}")))
        };
    }
    let parse = if naming == Naming::Child { syntax::parse_child_answer } else { syntax::parse_answer };
    let mut bodies = match parse(cx.terms, problem, response) {
        Ok(bodies) => bodies,
        Err(error) => return Ok(Finding::gave_up(format!("its answer cannot be read: {error}"))),
    };
    for (&function, body) in problem.functions.iter().zip(&mut bodies) {
        *body = rewrite::into_grammar(cx, problem, function, *body)?.unwrap_or(*body);
    }
    Ok(Finding::Answer(bodies))
}

fn confirm_infeasible(cx: &mut Context, problem: &Problem) -> Result<Finding, Stop> {
    let limits = cx.limits.with_grace(CONFIRMATION_TIME).slice(CONFIRMATION_TIME);
    match verify::refute_everywhere(&mut cx.under(limits), problem) {
        Ok(Some(proof)) => Ok(Finding::Infeasible(proof)),
        Ok(None) | Err(Stop::Time) => Ok(Finding::gave_up("it said infeasible, which could not be proved")),
        Err(stop) => Err(stop),
    }
}
