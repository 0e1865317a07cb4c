//! Turns constraints into English by their syntax alone: words for logic and comparisons, and school notation for
//! arithmetic. An operator with no phrase reads as a function, so every theory can be stated.

use crate::syntax::Printer;
use crate::term::{DefinitionId, Op, Problem, Sort, TermId, Terms};

/// A sentence of more nodes is harder to read than the formula, which is shown instead.
pub(super) const LARGEST_SENTENCE: u32 = 400;

pub(super) struct Narrator<'a> {
    terms: &'a Terms,
    printer: Printer<'a>,
}

impl<'a> Narrator<'a> {
    pub fn new(terms: &'a Terms) -> Narrator<'a> {
        Narrator { terms, printer: Printer::user(terms) }
    }

    /// What a definition stands for, as a sentence.
    pub fn meaning(&mut self, id: DefinitionId) -> String {
        let (definition, mut name) = (&self.terms[id], String::new());
        self.printer.operator(Op::Defined(id), false, &mut name);
        if !definition.parameters.is_empty() {
            name += &format!("({})", self.typed(&definition.parameters));
        }
        match definition.sort {
            Sort::Bool => format!("{name} is true exactly when {}.", self.claim(definition.body).0),
            _ => format!("{name} is {}.", self.phrase(definition.body).0),
        }
    }

    /// The assumptions and the constraints, as numbered sentences about `variables`.
    pub fn requirements(&mut self, problem: &Problem, variables: &[TermId]) -> String {
        if problem.constraints.is_empty() {
            return "There are no constraints.".to_owned();
        }
        let scope = if variables.is_empty() { String::new() } else { format!(" for all {}", self.typed(variables)) };
        let mut text = format!("These must hold{scope}:{}", self.list(&problem.constraints));
        if !problem.assumptions.is_empty() {
            text += &format!("\nYou may assume that:{}", self.list(&problem.assumptions));
        }
        text
    }

    fn list(&mut self, formulas: &[TermId]) -> String {
        let mut text = String::new();
        for (at, &formula) in formulas.iter().enumerate() {
            let is_long = self.terms.size(formula) > LARGEST_SENTENCE;
            let sentence = if is_long { self.printer.text(formula) } else { self.claim(formula).0 };
            text += &format!("\n{}. {sentence}.", at + 1);
        }
        text
    }

    fn typed(&mut self, variables: &[TermId]) -> String {
        let one = |&variable: &TermId| {
            let mut text = self.printer.text(variable) + " (";
            self.printer.sort(self.terms.sort(variable), &mut text);
            text + ")"
        };
        variables.iter().map(one).collect::<Vec<_>>().join(", ")
    }

    /// A formula as a clause, and whether it needs parentheses inside another.
    fn claim(&mut self, formula: TermId) -> (String, bool) {
        let (op, arguments) = self.terms.view(formula);
        let text = match (op, arguments) {
            (Op::And, _) => self.subclaims(&self.terms.operands(op, formula)).join(" and "),
            (Op::Or, _) => self.subclaims(&self.terms.operands(op, formula)).join(" or "),
            (Op::Implies, [premises @ .., conclusion]) => {
                format!("if {}, then {}", self.subclaims(premises).join(" and "), self.subclaim(*conclusion))
            }
            (Op::Forall | Op::Exists, [bound @ .., body]) => {
                let quantifier = if op == Op::Forall { "for all" } else { "for some" };
                format!("{quantifier} {}, {}", self.typed(bound), self.subclaim(*body))
            }
            (Op::Not, &[atom]) if is_atom(self.terms.op(atom)) => return (self.call(atom) + " is false", false),
            (Op::Constant(_), _) => return (self.call(formula), false),
            (Op::Not, _) => fill("it is not true that {0}", &self.subclaims(arguments)),
            (Op::Ite, _) => fill("if {0}, then {1}, and otherwise {2}", &self.subclaims(arguments)),
            (Op::Xor, [_, _]) => fill("either {0} or {1}, but not both", &self.subclaims(arguments)),
            (Op::Eq, &[left, _]) if self.terms.sort(left) == Sort::Bool => {
                fill("{0} exactly when {1}", &self.subclaims(arguments))
            }
            (Op::Distinct, [_, _, _, ..]) => format!("{} are all different", self.operands(arguments).join(", ")),
            _ => {
                let Some(phrase) = relation(op) else { return (self.call(formula) + " is true", false) };
                let operands: Vec<String> = arguments.iter().map(|&it| self.phrase(it).0).collect();
                let links: Vec<String> = operands.windows(2).map(|pair| fill(phrase, pair)).collect();
                return (links.join(" and "), links.len() > 1);
            }
        };
        (text, true)
    }

    fn subclaim(&mut self, formula: TermId) -> String {
        enclosed(self.claim(formula))
    }

    fn subclaims(&mut self, formulas: &[TermId]) -> Vec<String> {
        formulas.iter().map(|&formula| self.subclaim(formula)).collect()
    }

    /// A term as a noun, and whether it needs parentheses inside another.
    fn phrase(&mut self, term: TermId) -> (String, bool) {
        let (op, arguments) = self.terms.view(term);
        let is_compound = matches!(op, Op::And | Op::Or | Op::Not | Op::Implies) || relation(op).is_some();
        let text = match (op, arguments, infix(op), noun(op)) {
            _ if is_compound => return (format!("(whether {})", self.claim(term).0), false),
            (Op::Ite, &[condition, then, otherwise], ..) => {
                let branches = self.operands(&[then, otherwise]);
                return (format!("({} if {}, else {})", branches[0], self.subclaim(condition), branches[1]), false);
            }
            (Op::Neg, ..) => fill("-{0}", &self.operands(arguments)),
            (_, _, Some(sign), _) => self.operands(arguments).join(sign),
            (_, _, _, Some(phrase)) => fill(phrase, &self.operands(arguments)),
            _ => return (self.call(term), false),
        };
        (text, true)
    }

    fn operands(&mut self, terms: &[TermId]) -> Vec<String> {
        terms.iter().map(|&term| enclosed(self.phrase(term))).collect()
    }

    /// `name(a, b)`, or a variable or literal.
    fn call(&mut self, term: TermId) -> String {
        let (op, arguments) = self.terms.view(term);
        if let Some(number) =
            self.terms.value(term).and_then(|it| it.as_i64()).filter(|_| self.terms.sort(term) == Sort::Int)
        {
            return number.to_string();
        }
        if arguments.is_empty() || op.is_quantifier() {
            return self.printer.text(term);
        }
        let mut name = String::new();
        self.printer.operator(op, matches!(self.terms.sort(arguments[0]), Sort::Seq(_)), &mut name);
        format!("{name}({})", arguments.iter().map(|&it| self.phrase(it).0).collect::<Vec<_>>().join(", "))
    }
}

fn is_atom(op: Op) -> bool {
    matches!(op, Op::Variable(_) | Op::Call(_) | Op::Defined(_) | Op::Uninterpreted(_))
}

fn enclosed((text, is_compound): (String, bool)) -> String {
    if is_compound { format!("({text})") } else { text }
}

/// `template` with each `{N}` replaced by the Nth part. Braces within the parts stay as they are.
fn fill(template: &str, parts: &[String]) -> String {
    let mut pieces = template.split('{');
    let start = pieces.next().unwrap_or("").to_owned();
    pieces.fold(start, |text, piece| text + &parts[usize::from(piece.as_bytes()[0] - b'0')] + &piece[2..])
}

fn relation(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Eq => "{0} equals {1}",
        Op::Distinct => "{0} differs from {1}",
        Op::Le => "{0} is at most {1}",
        Op::Lt => "{0} is less than {1}",
        Op::Ge => "{0} is at least {1}",
        Op::Gt => "{0} is greater than {1}",
        Op::BvUle => "{0} is at most {1} (unsigned)",
        Op::BvUlt => "{0} is less than {1} (unsigned)",
        Op::BvUge => "{0} is at least {1} (unsigned)",
        Op::BvUgt => "{0} is greater than {1} (unsigned)",
        Op::BvSle => "{0} is at most {1} (signed)",
        Op::BvSlt => "{0} is less than {1} (signed)",
        Op::BvSge => "{0} is at least {1} (signed)",
        Op::BvSgt => "{0} is greater than {1} (signed)",
        Op::StrPrefix => "{1} starts with {0}",
        Op::StrSuffix => "{1} ends with {0}",
        Op::StrContains => "{0} contains {1}",
        Op::StrInRe => "{0} matches {1}",
        _ => return None,
    })
}

fn infix(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Add | Op::BvAdd => " + ",
        Op::Sub | Op::BvSub => " - ",
        Op::Mul | Op::BvMul => " * ",
        Op::RealDiv => " / ",
        Op::Div => " div ",
        Op::Mod => " mod ",
        Op::BvAnd => " bitwise-and ",
        Op::BvOr => " bitwise-or ",
        Op::BvXor => " bitwise-xor ",
        Op::StrConcat | Op::BvConcat => " followed by ",
        _ => return None,
    })
}

fn noun(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Abs => "the absolute value of {0}",
        Op::BvNot => "the bitwise complement of {0}",
        Op::BvNeg => "the two's complement of {0}",
        Op::BvShl => "{0} shifted left by {1}",
        Op::BvLshr => "{0} shifted right by {1} with zero fill",
        Op::BvAshr => "{0} shifted right by {1} with sign fill",
        Op::StrLen => "the length of {0}",
        Op::StrAt => "the character of {0} at index {1}",
        Op::StrSubstr => "the part of {0} from index {1} of length {2}",
        Op::StrReplace => "{0} with its first {1} replaced by {2}",
        Op::Select | Op::SeqNth => "the element of {0} at {1}",
        Op::Store => "{0} with {2} stored at {1}",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::{Parsed, parse};

    #[test]
    fn constraints_read_as_sentences() {
        let declarations = "(set-logic ALL) (synth-fun f ((x Int)) Int) (declare-var x Int) (declare-var b Bool)
            (declare-var s String) (declare-var v (_ BitVec 8))";
        for (constraint, sentence) in [
            (
                "(=> (> x 0) b (= (f x) (* 2 (+ x 1))))",
                "if x is greater than 0 and b is true, then f(x) equals 2 * (x + 1)",
            ),
            ("(or (<= 0 x 9) (not b))", "(0 is at most x and x is at most 9) or b is false"),
            ("(= b (exists ((y Int)) (< y x)))", "b is true exactly when (for some y (Int), y is less than x)"),
            ("(distinct x 1 (ite b x 2))", "x, 1, (x if b is true, else 2) are all different"),
            ("(str.prefixof \"{0}\" (str.++ s s))", "s followed by s starts with \"{0}\""),
            ("(bvult (bvudiv v v) (bvnot v))", "bvudiv(v, v) is less than the bitwise complement of v (unsigned)"),
        ] {
            let Parsed { terms, problem } =
                parse(format!("{declarations} (constraint {constraint})").as_bytes()).unwrap();
            assert_eq!(Narrator::new(&terms).claim(problem.constraints[0]).0, sentence);
        }
    }
}
