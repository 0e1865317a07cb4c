//! Examples that plainly have no answer.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::term::{Grammar, Op, Sort, TermId, Terms, Value};
use crate::verify::{Examples, Proof, excerpt};

pub fn prove(terms: &mut Terms, examples: &Examples, grammar: &Grammar) -> Option<Proof> {
    let mut first_with = FxHashMap::default();
    for (row, inputs) in examples.inputs.iter().enumerate() {
        let first = *first_with.entry(inputs).or_insert(row);
        if examples.outputs[first] != examples.outputs[row] {
            let [one, other] = [first, row].map(|row| excerpt(terms, examples.clauses[row]));
            return Some(Proof::no_function(format!("the example {other} contradicts {one}")));
        }
    }
    let given = alphabet(terms, examples, grammar)?;
    examples.outputs.iter().enumerate().find_map(|(row, output)| {
        let is_input = |character| examples.inputs[row].iter().filter_map(Value::as_string).any(|input| input.contains(character));
        let missing = output.as_string()?.iter().find(|&character| !given.contains(character) && !is_input(character))?;
        let shown = char::from_u32(*missing).map_or(String::new(), |character| format!("{character:?} "));
        let example = excerpt(terms, examples.clauses[row]);
        Some(Proof::nothing_in_grammar(format!("the example {example} needs the character {shown}(U+{missing:04X}), which neither its inputs nor the grammar can give")))
    })
}

/// The characters that the grammar can add to those of the inputs, unless it can add any.
fn alphabet(terms: &mut Terms, examples: &Examples, grammar: &Grammar) -> Option<FxHashSet<u32>> {
    let function = &terms[examples.function];
    let takes_any = grammar.nonterminals.iter().any(|own| own.any_constant && own.sort == Sort::String);
    if function.sort != Sort::String || function.grammar.is_none() || takes_any {
        return None;
    }
    let meanings: Vec<TermId> = grammar.rules().map(|rule| terms.lower(rule.template)).collect();
    let mut characters = FxHashSet::default();
    for part in terms.postorder(&meanings).into_iter().filter(|&part| terms.sort(part) == Sort::String) {
        match terms.op(part) {
            Op::Constant(_) => characters.extend(terms.value(part)?.as_string()?),
            Op::StrFromInt => characters.extend(u32::from('0')..=u32::from('9')),
            Op::Variable(_) | Op::Hole(..) | Op::Ite | Op::StrConcat | Op::StrAt | Op::StrSubstr => {}
            Op::StrReplace | Op::StrReplaceAll | Op::StrReplaceRe | Op::StrReplaceReAll => {}
            _ => return None,
        }
    }
    Some(characters)
}
