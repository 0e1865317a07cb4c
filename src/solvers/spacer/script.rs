//! What Spacer is told, and what its output means.

use std::io;

use crate::search::horn::{Fact, Lemmas, Outcome, Replay, Step, System};
use crate::syntax::{self, Declared, Printer};
use crate::sys::child::Child;
use crate::term::{Op, Problem, TermId, Terms};
use crate::verify::Context;

/// z3's own transformations put quantifiers in its models, and leave steps out of its proofs.
const OPTIONS: [&str; 6] = [
    "-in",
    "fp.xform.slice=false",
    "fp.xform.inline_linear=false",
    "fp.xform.inline_eager=false",
    "fp.xform.subsumption_checker=false",
    "fp.xform.compress_unbound=false",
];

/// Echoed last, so that there is no need to wait while z3 frees its memory.
const END: &str = "end-of-reply";

pub fn spawn(cx: &mut Context, system: &System, lemmas: &Lemmas, options: &[&str]) -> io::Result<Child> {
    // As commands, since an older z3 refuses to start with an argument that it does not know.
    let options: String = options.iter().map(|option| format!("(set-option :fp.spacer.{option})\n")).collect();
    let text = options + &text(cx.terms, system, lemmas);
    let program = cx.smt.programs().z3.as_ref().ok_or(io::ErrorKind::NotFound)?;
    program.spawn_with_input(&OPTIONS, text.as_bytes(), cx.limits.meter().limit())
}

fn text(terms: &mut Terms, system: &System, lemmas: &Lemmas) -> String {
    let mut clauses = Vec::new();
    for rule in &system.rules {
        let known = lemmas.of_body(terms, rule);
        let body = terms.and(&[&rule.body[..], &[rule.constraint, known]].concat());
        let head = rule.head.unwrap_or_else(|| terms.bool(false));
        let clause = terms.apply(Op::Implies, &[body, head]);
        let variables = terms.free_variables(&[clause]);
        clauses.push(terms.quantify(Op::Forall, &variables, clause));
    }
    let mut text = "(set-option :produce-proofs true)\n(set-logic HORN)\n".to_string();
    syntax::declarations(terms, &clauses, &mut Declared::default(), &mut text);
    for clause in clauses {
        text += &format!("(assert {})\n", Printer::child(terms).text(clause));
    }
    // One of the two requests is an error, which z3 survives.
    text + &format!("(check-sat)\n(get-model)\n(get-proof)\n(echo \"{END}\")\n")
}

pub fn is_complete(output: &[u8]) -> bool {
    output.trim_ascii_end().ends_with(END.as_bytes())
}

pub fn read(terms: &mut Terms, system: &System, lemmas: &Lemmas, output: &str) -> Result<Outcome, String> {
    let after = |verdict| output.lines().any(|line| line == verdict).then(|| output.split_once(verdict)).flatten();
    if let Some((_, model)) = after("sat") {
        return read_model(terms, system, lemmas, model).map(Outcome::Safe);
    }
    let Some((_, proof)) = after("unsat") else {
        return Err(format!(
            "it said {}",
            output.lines().next().unwrap_or("nothing").chars().take(200).collect::<String>()
        ));
    };
    let steps = syntax::parse_refutation(terms, proof).ok_or("its refutation cannot be read")?;
    let fact = |(predicate, values): (_, Vec<_>)| Fact { predicate, values: values.into_iter().map(Some).collect() };
    let steps = steps.into_iter().map(|(premises, it)| Step { premises, conclusion: it.map(fact) });
    Ok(Outcome::Unsafe(Box::new(Replay::new(steps.collect()))))
}

fn read_model(terms: &mut Terms, system: &System, lemmas: &Lemmas, model: &str) -> Result<Vec<TermId>, String> {
    // z3 leaves out a predicate that no clause mentions. Of two definitions, the later counts.
    let (mut text, truth) = (String::new(), terms.bool(true));
    for &predicate in &system.predicates {
        Printer::child(terms).define_fun(Op::Call(predicate), &terms[predicate].parameters, truth, &mut text);
    }
    let problem = Problem { functions: system.predicates.clone(), ..Problem::default() };
    let bodies = syntax::parse_child_answer(terms, &problem, &(text + model))
        .map_err(|error| format!("its model cannot be read: {error}"))?;
    let strengthened = system.predicates.iter().zip(bodies).map(|(&predicate, body)| {
        let body = terms.lower(body);
        terms.and(&[lemmas.of(predicate), &[body]].concat())
    });
    Ok(strengthened.collect())
}
