//! The form of an answer, for a prompt.

use super::Printer;
use crate::term::{FunctionId, Op, Terms};

/// One function's line of the response, with `BODY` in place of its body.
pub fn outline_text(terms: &Terms, function: FunctionId) -> String {
    let mut out = String::from("(define-fun ");
    let (parameters, sort) = (&terms[function].parameters, terms[function].sort);
    Printer::user(terms).signature(Op::Call(function), parameters, sort, &mut out, |_, out| out.push_str(" BODY)"));
    out
}
