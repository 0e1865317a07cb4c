//! Rewriting a term into a function's grammar.

use crate::limits::Stop;
use crate::term::{FunctionId, Problem, TermId};
use crate::verify::{Context, admit};

/// A term that means the same as `body` and that the gate admits for `function`, if one can be found.
pub fn into_grammar(
    cx: &mut Context,
    problem: &Problem,
    function: FunctionId,
    body: TermId,
) -> Result<Option<TermId>, Stop> {
    let body = if cx.terms[function].grammar.is_some() { body } else { cx.terms.lower(body) };
    Ok(admit(cx.terms, problem, function, body).is_ok().then_some(body))
}
