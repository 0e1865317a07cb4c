//! Solved problems, as few-shot prompts and translation requests show them.
//!
//! Their Lisp is made from the verified answer, so that nothing a model wrote is stored or shown to another.

use std::sync::Arc;

use super::statement::Statement;
use crate::syntax::{Printer, definition_text};
use crate::term::{FunctionId, Op, Problem, TermId, Terms};

/// The paper's number of solved examples, and of earlier translations.
pub const SHOTS: usize = 3;

/// A longer example would cost more than the problem that it is meant to help with.
const LONGEST_PROBLEM: usize = 2000;
const LARGEST_ANSWER: u32 = 100;
const LONGEST_ANSWER: usize = 1000;
/// How many input-output pairs an example shows.
const PAIRS_SHOWN: usize = 6;

/// These stand in until enough problems have been solved: the problem, its answer, and that in Lisp.
const STARTERS: [[&str; 3]; SHOTS] = [
    [
        "(set-logic LIA)\n(synth-fun gap ((a Int) (b Int)) Int)\n(declare-var a Int)\n(declare-var b Int)\n\
         (constraint (>= (gap a b) 0))\n(constraint (or (= (+ a (gap a b)) b) (= (+ b (gap a b)) a)))\n(check-synth)",
        "(define-fun gap ((a Int) (b Int)) Int (ite (<= a b) (- b a) (- a b)))",
        "(defun gap (a b) (if (<= a b) (- b a) (- a b)))",
    ],
    [
        "(set-logic BV)\n(synth-fun low ((w (_ BitVec 8))) (_ BitVec 8))\n(constraint (= (low #x5a) #x0a))\n\
         (constraint (= (low #xf3) #x03))\n(constraint (= (low #x8d) #x0d))\n(check-synth)",
        "(define-fun low ((w (_ BitVec 8))) (_ BitVec 8) (bvand w #x0f))",
        "(defun low (w) (logand w #x0f))",
    ],
    [
        "(set-logic SLIA)\n(synth-fun initial ((name String)) String)\n(constraint (= (initial \"maple\") \"m.\"))\n\
         (constraint (= (initial \"oak\") \"o.\"))\n(check-synth)",
        "(define-fun initial ((name String)) String (str.++ (str.at name 0) \".\"))",
        "(defun initial (name) (concatenate 'string (char name 0) \".\"))",
    ],
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solved {
    pub(super) problem: String,
    pub(super) answer: String,
    pub(super) lisp: String,
}

impl Solved {
    /// `None` if the problem or its answer is too long to make a good example.
    pub fn new(terms: &Terms, problem: &Problem, bodies: &[TermId]) -> Option<Solved> {
        if bodies.is_empty() || bodies.iter().any(|&body| terms.size(body) > LARGEST_ANSWER) {
            return None;
        }
        let (mut answer, mut lisp) = (Vec::new(), Vec::new());
        for (&function, &body) in problem.functions.iter().zip(bodies) {
            answer.push(definition_text(terms, function, body));
            lisp.push(defun(terms, function, Some(body)));
        }
        let problem = Statement::new(terms, problem, PAIRS_SHOWN)?.in_sygus();
        Solved::within_bounds([problem, answer.join("\n"), lisp.join("\n")])
    }

    pub fn has_problem_of(&self, other: &Solved) -> bool {
        self.problem == other.problem
    }

    /// The form in which a state keeps it.
    pub fn to_text(&self) -> String {
        serde_json::json!([self.problem, self.answer, self.lisp]).to_string()
    }

    pub fn from_text(text: &str) -> Option<Solved> {
        Solved::within_bounds(serde_json::from_str(text).ok()?)
    }

    fn within_bounds([problem, answer, lisp]: [String; 3]) -> Option<Solved> {
        let is_short = problem.len() <= LONGEST_PROBLEM && answer.len().max(lisp.len()) <= LONGEST_ANSWER;
        is_short.then_some(Solved { problem, answer, lisp })
    }

    /// Exactly [`SHOTS`] examples: `nearest`, then starters.
    pub(super) fn padded(nearest: Vec<Arc<Solved>>) -> Vec<Arc<Solved>> {
        let starters = STARTERS.into_iter().filter_map(|texts| Solved::within_bounds(texts.map(str::to_owned)));
        nearest.into_iter().chain(starters.map(Arc::new)).take(SHOTS).collect()
    }
}

/// The definition of `function` in Lisp, with `BODY` for a body that is not given.
pub(super) fn defun(terms: &Terms, function: FunctionId, body: Option<TermId>) -> String {
    let (mut printer, mut name) = (Printer::user(terms), String::new());
    printer.operator(Op::Call(function), false, &mut name);
    let parameters: Vec<String> = terms[function].parameters.iter().map(|&parameter| printer.text(parameter)).collect();
    let body = body.map_or("BODY".to_owned(), |body| in_lisp(terms, &mut printer, body));
    format!("(defun {name} ({}) {body})", parameters.join(" "))
}

/// Common Lisp where it has a close match, and the SMT-LIB name where it has none.
fn in_lisp(terms: &Terms, printer: &mut Printer, term: TermId) -> String {
    let (op, arguments) = terms.view(term);
    match terms.truth(term) {
        Some(truth) => return if truth { "t" } else { "nil" }.to_owned(),
        None if arguments.is_empty() => return printer.text(term),
        None => {}
    }
    let mut text = String::from("(");
    match lisp_name(op).filter(|_| op != Op::Eq || !terms.sort(arguments[0]).is_number()) {
        Some(name) => text.push_str(name),
        None => printer.operator(op, false, &mut text),
    }
    arguments.iter().fold(text, |text, &argument| text + " " + &in_lisp(terms, printer, argument)) + ")"
}

fn lisp_name(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Ite => "if",
        Op::Eq => "equal",
        Op::Distinct => "/=",
        Op::Div | Op::BvUdiv => "floor",
        Op::BvUrem => "mod",
        Op::BvAdd => "+",
        Op::BvSub | Op::BvNeg => "-",
        Op::BvMul => "*",
        Op::BvUlt => "<",
        Op::BvUle => "<=",
        Op::BvUgt => ">",
        Op::BvUge => ">=",
        Op::BvAnd => "logand",
        Op::BvOr => "logior",
        Op::BvXor => "logxor",
        Op::BvNot => "lognot",
        Op::BvShl => "ash",
        Op::StrConcat => "concatenate 'string",
        Op::StrLen => "length",
        Op::StrAt => "char",
        Op::StrToInt => "parse-integer",
        Op::StrFromInt => "write-to-string",
        Op::Select => "aref",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::{Parsed, parse, parse_answer};

    #[test]
    fn the_starters_are_what_solving_them_would_store() {
        for starter in Solved::padded(Vec::new()) {
            let Parsed { mut terms, problem } = parse(starter.problem.as_bytes()).unwrap();
            let bodies = parse_answer(&mut terms, &problem, &starter.answer).unwrap();
            assert_eq!(Solved::new(&terms, &problem, &bodies).as_ref(), Some(&*starter));
            assert_eq!(Solved::from_text(&starter.to_text()).as_ref(), Some(&*starter));
        }
    }
}
