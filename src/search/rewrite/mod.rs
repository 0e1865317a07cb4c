//! Rewriting a term into a function's grammar: by identities first, and failing that by values.

mod branches;
mod by_value;
mod descent;
mod identities;
mod places;
mod sums;

use std::time::Duration;

pub use places::{meaning, simplest_literal, smallest_terms};

use crate::limits::Stop;
use crate::term::{FunctionId, Problem, TermId};
use crate::verify::{Context, admit};
use descent::Descent;
use places::Places;

/// A rewrite cannot be resumed, so it may run this far past a slice.
const GRACE: Duration = Duration::from_millis(250);

/// A term that means the same as `body` and that the gate admits for `function`, if one can be found.
///
/// With no grammar the result is lowered, so it has no `=>` and no macro.
pub fn into_grammar(
    cx: &mut Context,
    problem: &Problem,
    function: FunctionId,
    body: TermId,
) -> Result<Option<TermId>, Stop> {
    rewrite(cx, problem, function, body, true)
}

/// [`into_grammar`] by identities alone. It fails sooner, for callers that have other candidates.
pub fn by_identities(
    cx: &mut Context,
    problem: &Problem,
    function: FunctionId,
    body: TermId,
) -> Result<Option<TermId>, Stop> {
    rewrite(cx, problem, function, body, false)
}

fn rewrite(
    cx: &mut Context,
    problem: &Problem,
    function: FunctionId,
    body: TermId,
    may_enumerate: bool,
) -> Result<Option<TermId>, Stop> {
    let grammar = cx.terms[function].grammar.clone();
    let body = if grammar.is_some() { body } else { cx.terms.lower(body) };
    if admit(cx.terms, problem, function, body).is_ok() {
        return Ok(Some(body));
    }
    let Some(grammar) = grammar.filter(|_| cx.terms.sort(body) == cx.terms[function].sort) else { return Ok(None) };
    cx.limits.check()?;
    let cx = &mut cx.under(cx.limits.with_grace(GRACE));
    let (grammar, body) = (grammar.normalised(cx.terms), meaning(cx.terms, body));
    let (places, parameters) = (Places::new(cx.terms, &grammar), cx.terms[function].parameters.clone());
    let mut found = Descent::run(cx.terms, &places, None, body, &cx.limits)?;
    if found.is_none() && may_enumerate {
        found = by_value::rewrite(cx, &grammar, &places, &parameters, body)?;
    }
    Ok(found.filter(|&found| admit(cx.terms, problem, function, found).is_ok()))
}
