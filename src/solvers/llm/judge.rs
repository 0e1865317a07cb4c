//! Puts a reply through the gate, and words what is wrong with it so that a model can mend it.

use std::time::Duration;

use super::{Ending, extract, shorten};
use crate::eval::value_at;
use crate::limits::Stop;
use crate::search::rewrite;
use crate::syntax::{self, Printer};
use crate::term::{Problem, TermId};
use crate::verify::{self, Context, Counterexample, Validity, Verdict};

/// One candidate gets this long. A model can write a simpler one sooner than a hard one can be decided.
const VERIFICATION_TIME: Duration = Duration::from_secs(10);
/// A reply has been paid for, so its check may run this far past the slice.
const GRACE: Duration = Duration::from_secs(1);
/// The most terms that an answer may expand to.
const MOST_TERMS: usize = 20_000;
/// How many of a failed constraint's calls have their values shown.
const CALLS_SHOWN: usize = 4;
const LONGEST_OBJECTION: usize = 1200;

pub(super) enum Ruling {
    Accepted(Vec<TermId>),
    /// `quote` stands for the reply in later requests.
    Refused {
        quote: String,
        objection: String,
    },
}

/// An answer as it is compared with earlier ones: by its terms if it parses, so that layout makes no difference.
#[derive(PartialEq)]
enum Answer {
    Terms(Vec<TermId>),
    Text(String),
}

#[derive(Default)]
pub(super) struct Judge {
    refused: Vec<(Answer, String)>,
}

impl Judge {
    /// It ends the conversation if the reply repeats one that was refused.
    pub fn rule(
        &mut self,
        cx: &mut Context,
        problem: &Problem,
        reply: &str,
        truncated: bool,
    ) -> Result<Ruling, Ending> {
        let (quote, read) = read(cx, problem, reply)?;
        let answer = match &read {
            Ok(bodies) => Answer::Terms(bodies.clone()),
            Err(_) => Answer::Text(quote.split_whitespace().collect::<Vec<_>>().join(" ")),
        };
        if let Some((_, objection)) = self.refused.iter().find(|(earlier, _)| *earlier == answer) {
            return Err(Ending::GaveUp(format!("it repeated an answer of which it was told: {objection}")));
        }
        let objection = match read.map(|bodies| check_in_time(cx, problem, bodies)) {
            Ok(checked) => match checked? {
                Ok(bodies) => return Ok(Ruling::Accepted(bodies)),
                Err(objection) => objection,
            },
            Err(_) if truncated => "the reply was cut off at the length limit, so write less".to_owned(),
            Err(objection) => objection,
        };
        let objection = shorten(&objection, LONGEST_OBJECTION);
        if quote.is_empty() {
            return Ok(Ruling::Refused { quote: "(no answer)".to_owned(), objection });
        }
        self.refused.push((answer, objection.clone()));
        Ok(Ruling::Refused { quote, objection })
    }
}

/// The text of the answer, and its bodies or why it has none.
fn read(cx: &mut Context, problem: &Problem, reply: &str) -> Result<(String, Checked), Stop> {
    let mut first_failure = None;
    for text in extract::answers(reply) {
        cx.limits.with_grace(GRACE).check()?;
        match syntax::parse_answer(cx.terms, problem, &text) {
            Ok(bodies) => return Ok((text, Ok(bodies))),
            Err(error) => _ = first_failure.get_or_insert((text, Err(format!("it cannot be read: {error}")))),
        }
    }
    let only_prose = || (extract::prose(reply).unwrap_or_default(), Err("it has no define-fun".to_owned()));
    Ok(first_failure.unwrap_or_else(only_prose))
}

/// Bodies, or the objection to them.
type Checked = Result<Vec<TermId>, String>;

fn check_in_time(cx: &mut Context, problem: &Problem, bodies: Vec<TermId>) -> Result<Checked, Ending> {
    let limits = cx.limits.with_grace(GRACE);
    match check(&mut cx.under(limits.slice(VERIFICATION_TIME)), problem, bodies) {
        Err(Ending::Stopped(Stop::Time)) if limits.check().is_ok() => {
            Ok(Err("it could not be verified in time, so find a simpler one".to_owned()))
        }
        checked => checked,
    }
}

fn check(cx: &mut Context, problem: &Problem, mut bodies: Vec<TermId>) -> Result<Checked, Ending> {
    let lowered: Vec<TermId> = bodies.iter().map(|&body| cx.terms.lower(body)).collect();
    if cx.terms.postorder(&lowered).len() > MOST_TERMS {
        return Ok(Err("it is too large once its definitions are expanded".to_owned()));
    }
    let mut verdict = verify::check(cx, problem, &bodies)?;
    if let Verdict::Inadmissible(cause) = &verdict {
        // Only a valid answer is worth rewriting.
        if let Validity::Refuted(counterexample) = verify::check_constraints(cx, problem, &bodies)? {
            return Ok(Err(format!("{}. Also, {cause}", explain(cx, problem, &bodies, &counterexample))));
        }
        for (&function, body) in problem.functions.iter().zip(&mut bodies) {
            *body = rewrite::into_grammar(cx, problem, function, *body)?.unwrap_or(*body);
        }
        verdict = verify::check(cx, problem, &bodies)?;
    }
    Ok(match verdict {
        Verdict::Valid => Ok(bodies),
        Verdict::Inadmissible(cause) => Err(cause),
        Verdict::Refuted(counterexample) => Err(explain(cx, problem, &bodies, &counterexample)),
        Verdict::Undecided(doubt) if doubt.missing_solver => return Err(Ending::MissingSolver(doubt.cause)),
        Verdict::Undecided(doubt) => Err(format!("it could not be verified ({}), so find a simpler one", doubt.cause)),
    })
}

/// The counterexample, and what the answer gives there, since models are poor at running their own code.
fn explain(cx: &mut Context, problem: &Problem, bodies: &[TermId], counterexample: &Counterexample) -> String {
    let mut calls = cx.terms.calls(&[counterexample.clause]);
    calls.truncate(CALLS_SHOWN);
    let results = cx.terms.instantiate(&calls, &problem.functions, bodies);
    let mut text = counterexample.describe(cx.terms);
    for (&call, result) in calls.iter().zip(results) {
        if let Some(value) = value_at(cx.terms, result, &counterexample.point) {
            text.push_str(&format!("; there {} gives ", verify::excerpt(cx.terms, call)));
            Printer::user(cx.terms).value(&value, cx.terms.sort(call), &mut text);
        }
    }
    text
}
