//! The standard responses. None ends in a newline.

use super::Printer;
use crate::term::{Dialect, FunctionId, Op, Problem, TermId, Terms};

/// `(`, one `define-fun` a line, then `)`. A Horn file's model comes after a line `sat`.
pub fn response(terms: &Terms, problem: &Problem, bodies: &[TermId]) -> String {
    let mut out = String::from(if problem.dialect == Dialect::Horn { "sat\n(\n" } else { "(\n" });
    let mut printer = Printer::user(terms);
    for (&function, &body) in problem.functions.iter().zip(bodies) {
        printer.define_fun(Op::Call(function), &terms[function].parameters, body, &mut out);
        out.push('\n');
    }
    out.push(')');
    out
}

/// One function's line of the response.
pub fn definition_text(terms: &Terms, function: FunctionId, body: TermId) -> String {
    let mut out = String::new();
    Printer::user(terms).define_fun(Op::Call(function), &terms[function].parameters, body, &mut out);
    out
}

/// One function's body, over its declared parameter names.
pub fn body_text(terms: &Terms, function: FunctionId, body: TermId) -> String {
    let mut out = String::new();
    let parameters = &terms[function].parameters;
    Printer::user(terms).with_variables(parameters, true, &mut String::new(), |it, _| it.term(body, &mut out));
    out
}

/// The response to a problem that is proved to have no answer.
pub fn infeasible_word(dialect: Dialect) -> &'static str {
    if dialect == Dialect::Horn { "unsat" } else { "infeasible" }
}

/// The response when there is neither an answer nor a proof that none exists.
pub fn fail_word(dialect: Dialect) -> &'static str {
    if dialect == Dialect::Horn { "unknown" } else { "fail" }
}
