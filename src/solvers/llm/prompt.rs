//! The paper's five prompting techniques, its six combinations of them, and the words of every request.

use std::sync::Arc;

use super::examples::defun;
use super::statement::Statement;
use super::{SHOTS, Solved};
use crate::syntax::outline_text;
use crate::term::{FunctionId, Problem, Terms};

#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// State the constraints in English.
    in_words: bool,
    /// Ask for Lisp, which models know better, and then for its translation.
    pub(super) lisp_first: bool,
    role: bool,
    emotional: bool,
    /// Show solved problems.
    few_shot: bool,
}

const PLAIN: Style = Style { in_words: false, lisp_first: false, role: false, emotional: false, few_shot: false };
const LISP: Style = Style { lisp_first: true, ..PLAIN };

/// The paper's styles 1 to 6.
pub const STYLES: [Style; 6] = [
    Style { in_words: true, ..LISP },
    Style { in_words: true, few_shot: true, ..LISP },
    LISP,
    PLAIN,
    Style { role: true, ..LISP },
    Style { in_words: true, role: true, emotional: true, ..LISP },
];

/// How much a prompt shows of what it can do without.
#[derive(Clone, Copy)]
pub(super) struct Detail {
    /// Input-output pairs of the problem itself.
    pairs: usize,
    /// Solved problems, and earlier translations.
    shots: usize,
}

/// Tried in order, until one fits the model's context.
pub(super) const DETAILS: [Detail; 3] =
    [Detail { pairs: 40, shots: SHOTS }, Detail { pairs: 10, shots: 1 }, Detail { pairs: 3, shots: 0 }];

const ROLE: &str = "You are an expert in program synthesis, who writes small and provably correct functions.";
const EMOTIONAL: &str = "This matters a great deal to me: my project stands or falls with your answer. \
    I believe in you, so please give it your very best.";
const GRAMMAR: &str = "The grammar in a synth-fun is binding: the body must be derived from its first nonterminal, \
    with only the operators and constants that it lists.";
const LINEAR: &str = "Keep the arithmetic linear: multiply and divide by constants only.";
const ONLY_CODE: &str = "Use no recursion, loops, quantifiers or helper functions. Reply with the code alone.";

impl Style {
    /// The first request. It fails if the problem is too large to state.
    pub(super) fn opening(
        &self,
        terms: &Terms,
        problem: &Problem,
        examples: &[Arc<Solved>],
        detail: Detail,
    ) -> Option<String> {
        let statement = Statement::new(terms, problem, detail.pairs)?;
        let mut paragraphs = Vec::from_iter(self.role.then(|| ROLE.to_owned()));
        for example in examples.iter().take(if self.few_shot { detail.shots } else { 0 }) {
            paragraphs.push(format!("A solved example:\n{}\nIts solution:\n{}", example.problem, example.answer));
        }
        let stated = if self.in_words { statement.in_words() } else { statement.in_sygus() };
        paragraphs.push(format!("Solve this program synthesis (SyGuS) problem.\n\n{stated}"));
        if statement.omitted > 0 {
            paragraphs.push(format!("{} more examples are not shown, so find the general rule.", statement.omitted));
        }
        let has_grammar = |&function: &FunctionId| terms[function].grammar.is_some();
        paragraphs.extend(problem.functions.iter().any(has_grammar).then(|| GRAMMAR.to_owned()));
        let is_linear = statement.is_linear() && !problem.functions.iter().all(has_grammar);
        paragraphs.extend(is_linear.then(|| LINEAR.to_owned()));
        let language = if self.lisp_first { "Lisp" } else { "SMT-LIB" };
        let outline = outline(terms, problem, self.lisp_first);
        paragraphs.push(format!("Write the solution in {language}, in this form:\n{outline}\n{ONLY_CODE}"));
        paragraphs.extend(self.emotional.then(|| EMOTIONAL.to_owned()));
        Some(paragraphs.join("\n\n"))
    }

    /// The request that follows the model's Lisp.
    pub(super) fn translation(
        &self,
        terms: &Terms,
        problem: &Problem,
        examples: &[Arc<Solved>],
        detail: Detail,
    ) -> String {
        let show = |example: &Arc<Solved>| format!("Lisp: {}\nSMT-LIB: {}\n\n", example.lisp, example.answer);
        let earlier: String = examples.iter().take(detail.shots).map(show).collect();
        let heading = if earlier.is_empty() { "" } else { "Earlier translations:\n\n" };
        format!(
            "{heading}{earlier}Translate your Lisp into SMT-LIB, in this form:\n{}\n\
             Keep its meaning, use only SMT-LIB operators, and mind the sorts and bit widths. {ONLY_CODE}",
            outline(terms, problem, false)
        )
    }
}

/// The request that follows a refused answer.
pub(super) fn repair(objection: &str) -> String {
    format!("That is not accepted: {objection}.\nReply with a corrected define-fun for each function, in SMT-LIB.")
}

/// Each function's definition, with `BODY` for its body.
fn outline(terms: &Terms, problem: &Problem, in_lisp: bool) -> String {
    let line =
        |&function: &FunctionId| if in_lisp { defun(terms, function, None) } else { outline_text(terms, function) };
    problem.functions.iter().map(line).collect::<Vec<_>>().join("\n")
}
