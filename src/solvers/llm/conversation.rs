//! The repair loop: ask, judge the reply, say what is wrong with it, and ask again.
//!
//! A conversation outlives a step, so that a later step pays for nothing twice.

use std::sync::Arc;

use super::judge::{Judge, Ruling};
use super::model::Said;
use super::prompt::{self, DETAILS};
use super::{Message, Model, Purse, Role, Solved, Style, extract};
use crate::limits::{Limits, Stop};
use crate::term::{Problem, TermId};
use crate::verify::Context;

/// The paper's number of attempts for one prompt.
const MOST_ATTEMPTS: usize = 16;

/// How a step ended without an answer.
#[derive(Clone, Debug)]
pub enum Ending {
    Stopped(Stop),
    /// No further request fits the cost that is left.
    OutOfCost,
    /// The model could not be asked, which says nothing of the prompt.
    Outage(String),
    /// The model is out of attempts or ideas, or the problem is too large for it.
    GaveUp(String),
    /// An answer cannot be checked without an SMT solver.
    MissingSolver(String),
}

impl From<Stop> for Ending {
    fn from(stop: Stop) -> Ending {
        Ending::Stopped(stop)
    }
}

pub enum Turn {
    /// One body for each function. They have passed the gate.
    Answer(Vec<TermId>),
    Ask(Vec<Message>),
}

/// One model's work on one problem, in one style.
pub struct Conversation {
    style: Style,
    examples: Vec<Arc<Solved>>,
    /// In a style that begins with Lisp, the program to translate.
    lisp: Option<String>,
    /// Each rejected reply, less its prose and thinking, and our objection.
    repairs: Vec<(String, String)>,
    /// A reply that has been paid for but not yet judged, and whether it was cut off.
    unjudged: Option<(String, bool)>,
    judge: Judge,
    attempts: usize,
    has_heard: bool,
    objection: String,
}

impl Conversation {
    /// `examples` are problems solved earlier, the nearest first.
    pub fn new(style: Style, examples: Vec<Arc<Solved>>) -> Conversation {
        Conversation {
            style,
            examples: Solved::padded(examples),
            lisp: None,
            repairs: Vec::new(),
            unjudged: None,
            judge: Judge::default(),
            attempts: 0,
            has_heard: false,
            objection: String::new(),
        }
    }

    /// Judges the last reply, if there is one, and says what comes next. It works on terms, and calls no model.
    pub fn advance(
        &mut self,
        cx: &mut Context,
        problem: &Problem,
        model: &Model,
        purse: &Purse,
    ) -> Result<Turn, Ending> {
        if let Some((reply, truncated)) = &self.unjudged {
            match self.judge.rule(cx, problem, reply, *truncated)? {
                Ruling::Accepted(bodies) => return Ok(Turn::Answer(bodies)),
                Ruling::Refused { quote, objection } => {
                    self.repairs.push((quote, prompt::repair(&objection)));
                    self.fail(objection);
                }
            }
            self.unjudged = None;
        }
        if self.attempts >= MOST_ATTEMPTS {
            let summary = format!("{MOST_ATTEMPTS} attempts failed, the last since {}", self.objection);
            return Err(if self.has_heard { Ending::GaveUp(summary) } else { Ending::Outage(summary) });
        }
        self.messages(cx, problem, model, purse).map(Turn::Ask)
    }

    /// Sends what `advance` gave. It touches no term, so a host's callback can run on the host's own stack.
    pub fn ask(
        &mut self,
        model: &Model,
        messages: &[Message],
        purse: &mut Purse,
        limits: &Limits,
    ) -> Result<(), Ending> {
        match model.ask(messages, purse, limits)? {
            Said::Text { text, truncated } => self.hear(text, truncated),
            Said::Lost(cause) => self.fail(cause),
            Said::Overflow => {}
        }
        Ok(())
    }

    /// Whether any reply has been readable.
    pub fn has_heard(&self) -> bool {
        self.has_heard
    }

    fn fail(&mut self, objection: String) {
        self.attempts += 1;
        self.objection = objection;
    }

    fn hear(&mut self, text: String, truncated: bool) {
        self.has_heard = true;
        if !self.style.lisp_first || self.lisp.is_some() {
            self.unjudged = Some((text, truncated));
            return;
        }
        self.lisp = extract::lisp(&text);
        if self.lisp.is_none() {
            self.fail("the reply is empty".to_owned());
        }
    }

    /// The next request. To fit, it drops the oldest repairs first, and then examples. The last repair always stays.
    fn messages(&self, cx: &Context, problem: &Problem, model: &Model, purse: &Purse) -> Result<Vec<Message>, Ending> {
        for detail in DETAILS {
            cx.limits.check()?;
            let Some(opening) = self.style.opening(cx.terms, problem, &self.examples, detail) else { continue };
            let mut messages = vec![Message { role: Role::User, text: opening }];
            if let Some(lisp) = &self.lisp {
                messages.extend(exchange(lisp, &self.style.translation(cx.terms, problem, &self.examples, detail)));
            }
            let start = messages.len();
            messages.extend(self.repairs.iter().flat_map(|(reply, objection)| exchange(reply, objection)));
            while messages.len() > start + 2 && model.input_tokens(&messages) > model.room_for_history(purse) {
                messages.drain(start..start + 2);
            }
            if model.input_tokens(&messages) <= model.room() {
                return Ok(messages);
            }
        }
        Err(Ending::GaveUp("the problem does not fit the model's context".to_owned()))
    }
}

fn exchange(reply: &str, request: &str) -> [Message; 2] {
    [Message { role: Role::Assistant, text: reply.to_owned() }, Message { role: Role::User, text: request.to_owned() }]
}
