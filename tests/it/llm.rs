//! The LLM solvers, against scripted models: callbacks, and servers on the loopback interface.

mod budgets;
mod from_c;
#[cfg(feature = "http")]
mod fuzz;
#[cfg(feature = "http")]
mod keys;
mod learning;
mod prompts;
#[cfg(feature = "http")]
mod providers;
mod repair;
#[cfg(feature = "http")]
mod server;

use std::sync::{Arc, Mutex};

use cyanea::{
    Budget, Cancel, Config, Level, Message, ModelReply, ModelRequest, ModelStatus, Query, Response, Selector,
};

use crate::support::config;

const MAX: &str = "(set-logic LIA) (synth-fun f ((x Int) (y Int)) Int) (declare-var x Int) (declare-var y Int)
    (constraint (>= (f x y) x)) (constraint (>= (f x y) y)) (constraint (or (= (f x y) x) (= (f x y) y)))";
const MAX_ANSWER: &str = "(define-fun f ((x Int) (y Int)) Int (ite (<= x y) y x))";

/// A problem that evaluation alone decides, so that its tests start no SMT solver.
const DOUBLE: &str = "(set-logic LIA) (synth-fun f ((x Int)) Int) (constraint (= (f 1) 2)) (constraint (= (f 4) 8))";
const DOUBLE_ANSWER: &str = "(define-fun f ((x Int)) Int (+ x x))";

/// A different wrong answer to `DOUBLE` for each `number`.
fn wrong_answer(number: usize) -> String {
    format!("(define-fun f ((x Int)) Int {number})")
}

fn said(text: impl Into<String>) -> ModelReply {
    ModelReply::new(ModelStatus::Complete, text)
}

/// A list that a callback adds to.
#[derive(Clone)]
struct Notes<T>(Arc<Mutex<Vec<T>>>);

impl<T: Clone> Notes<T> {
    fn new() -> Notes<T> {
        Notes(Arc::default())
    }

    /// Returns the number of earlier notes.
    fn add(&self, note: T) -> usize {
        let mut notes = self.0.lock().unwrap();
        notes.push(note);
        notes.len() - 1
    }

    fn all(&self) -> Vec<T> {
        self.0.lock().unwrap().clone()
    }
}

#[derive(Clone)]
struct Asked {
    messages: Vec<Message>,
    max_output: u64,
}

impl Asked {
    fn last(&self) -> &str {
        &self.messages.last().unwrap().text
    }

    fn text(&self) -> String {
        self.messages.iter().map(|message| message.text.as_str()).collect()
    }
}

/// A selector whose model `m` is a script, by default in the plain style alone.
struct Scripted {
    selector: Selector,
    asked: Notes<Asked>,
    warnings: Notes<String>,
}

impl Scripted {
    /// `script` gets the number of earlier requests.
    fn new(
        options: &[(&str, &str)],
        script: impl Fn(usize, &ModelRequest) -> ModelReply + Send + Sync + 'static,
    ) -> Scripted {
        let mut config = config(&[&[("solvers", "m-p4")], options].concat());
        let (asked, warnings) = (Notes::new(), note_warnings(&mut config));
        let notes = asked.clone();
        let transport = move |request: &ModelRequest| {
            script(notes.add(Asked { messages: request.messages.to_vec(), max_output: request.max_output }), request)
        };
        let selector = Selector::new(config.add_callback_model("m", transport).unwrap()).unwrap();
        Scripted { selector, asked, warnings }
    }

    /// A model that gives `replies` in order, and then the last again.
    fn saying(options: &[(&str, &str)], replies: &[&str]) -> Scripted {
        let replies: Vec<String> = replies.iter().map(ToString::to_string).collect();
        Scripted::new(options, move |turn, _| said(&replies[turn.min(replies.len() - 1)]))
    }

    fn solve(&self, problem: &str) -> Response {
        solve_on(&self.selector, problem)
    }
}

fn solve_on(selector: &Selector, problem: &str) -> Response {
    selector.solve(&Query::parse(problem).unwrap(), Budget::default(), &Cancel::new()).unwrap()
}

fn note_warnings(config: &mut Config) -> Notes<String> {
    let warnings = Notes::new();
    let notes = warnings.clone();
    config.set_log(move |level, message| _ = (level == Level::Warning).then(|| notes.add(message.to_owned())));
    warnings
}
