//! The features of a problem: the paper's (keywords, length, constants by sort, logic), then its structure.
//!
//! States store these vectors, so a change to their order or meaning needs a new version of the state format.

use super::Features;
use super::class::{Class, Kind, Theory};
use crate::term::{Grammar, Op, Problem, Shape, Sort, TermId, Terms};

const KEYWORD_GROUPS: usize = 20;
/// The distinct subterms from which a problem is most likely written by a tool, and beyond blind enumeration.
const LARGE: usize = 300;

impl Features {
    pub fn of_problem(terms: &Terms, problem: &Problem, shape: &Shape) -> Self {
        let functions = || problem.functions.iter().map(|&function| &terms[function]);
        let grammars: Vec<&Grammar> = functions().filter_map(|function| function.grammar.as_deref()).collect();
        let templates = grammars.iter().flat_map(|grammar| grammar.rules()).map(|rule| rule.template);
        let roots: Vec<TermId> = problem.clauses.iter().copied().chain(templates).collect();
        let subterms = terms.postorder(&roots);
        let class = class_of(terms, problem, shape, subterms.len() >= LARGE);

        let mut values = word_counts(terms, roots.len(), &subterms);
        values.extend(Theory::ALL.map(|theory| usize::from(theory == class.theory)));
        values.extend([shape.examples_only, shape.ground, shape.horn, shape.single_invocation].map(usize::from));
        values.extend([shape.one_call_per_clause, shape.nested_calls, shape.quantified].map(usize::from));
        values.extend([
            usize::from(shape.nonlinear),
            problem.functions.len(),
            functions().map(|function| function.parameters.len()).sum(),
            functions().filter(|function| function.sort == Sort::Bool).count(),
            functions().filter_map(|function| function.sort.bits()).max().unwrap_or(0) as usize,
            problem.clauses.len(),
            problem.clauses.iter().map(|&clause| terms.depth(clause)).max().unwrap_or(0) as usize,
            shape.calls,
            shape.domain_bits.unwrap_or(0) as usize,
        ]);
        values.extend(grammar_shape(terms, &grammars));
        Self { values: values.into_iter().map(|count| count as f32).collect(), class: Some(class) }
    }
}

fn class_of(terms: &Terms, problem: &Problem, shape: &Shape, is_large: bool) -> Class {
    let kind = match shape {
        Shape { examples_only: true, .. } => Kind::Examples,
        Shape { horn: true, single_invocation: false, .. } => Kind::Horn,
        Shape { single_invocation: true, .. } => Kind::SingleInvocation,
        _ => Kind::General,
    };
    let results = problem.functions.iter().map(|&function| terms[function].sort);
    let theory = shape.sorts.iter().copied().chain(results).map(theory_of).max().unwrap_or(Theory::Bool);
    Class { kind, theory, has_grammar: shape.has_grammar, is_large }
}

fn theory_of(sort: Sort) -> Theory {
    match sort {
        Sort::Bool => Theory::Bool,
        Sort::Int | Sort::Real => Theory::Arithmetic,
        Sort::BitVec(_) => Theory::BitVectors,
        Sort::String | Sort::Regex => Theory::Strings,
        Sort::Array(..) | Sort::Seq(_) | Sort::Datatype(_) | Sort::Opaque(_) => Theory::Other,
    }
}

/// The keywords of each group, the constants of each theory, the variables and the length. Shared terms count once.
fn word_counts(terms: &Terms, roots: usize, subterms: &[TermId]) -> Vec<usize> {
    let (mut keywords, mut constants) = ([0; KEYWORD_GROUPS], [0; Theory::ALL.len()]);
    let (mut variables, mut length) = (0, roots);
    for &term in subterms {
        let (op, arguments) = terms.view(term);
        length += arguments.len();
        match op {
            Op::Constant(_) => constants[theory_of(terms.sort(term)) as usize] += 1,
            Op::Variable(_) => variables += 1,
            Op::Hole(..) | Op::Call(_) => {}
            _ => keywords[keyword_group(op)] += 1,
        }
    }
    [&keywords[..], &constants, &[variables, length]].concat()
}

fn keyword_group(op: Op) -> usize {
    use Op::*;
    match op {
        And => 0,
        Or | Implies => 1,
        Not => 2,
        Xor => 3,
        Eq | Distinct => 4,
        Ite => 5,
        Add => 6,
        Sub | Neg | Abs => 7,
        Mul => 8,
        Div | Mod | RealDiv | Divisible(_) => 9,
        Le | Lt | Ge | Gt => 10,
        BvNot | BvAnd | BvOr | BvXor | BvNand | BvNor | BvXnor => 11,
        BvNeg | BvAdd | BvSub => 12,
        BvMul | BvUdiv | BvUrem | BvSdiv | BvSrem | BvSmod => 13,
        BvShl | BvLshr | BvAshr | RotateLeft(_) | RotateRight(_) => 14,
        BvConcat | Extract(..) | ZeroExtend(_) | SignExtend(_) | Repeat(_) => 14,
        BvUlt | BvUle | BvUgt | BvUge | BvSlt | BvSle | BvSgt | BvSge | BvComp | BvRedor | BvRedand => 15,
        StrConcat | StrAt | StrSubstr | StrReplace | StrReplaceAll | StrFromInt | StrFromCode => 16,
        StrLen | StrIndexOf | StrToInt | StrToCode | StrPrefix | StrSuffix | StrContains | StrLt | StrLe => 17,
        Select | Store | ConstArray(_) | Construct(_) | Field(..) | Is(_) | SeqUnit | SeqNth => 18,
        _ => 19,
    }
}

/// How many grammars, nonterminals, rules, free constants, conditional rules and directly recursive rules there are.
fn grammar_shape(terms: &Terms, grammars: &[&Grammar]) -> [usize; 6] {
    let nonterminals = || grammars.iter().flat_map(|grammar| grammar.nonterminals.iter().enumerate());
    let rules = || nonterminals().flat_map(|(index, owner)| owner.rules.iter().map(move |rule| (index, rule)));
    [
        grammars.len(),
        nonterminals().count(),
        rules().count(),
        nonterminals().filter(|(_, nonterminal)| nonterminal.any_constant).count(),
        rules().filter(|(_, rule)| terms.op(rule.template) == Op::Ite).count(),
        rules().filter(|(owner, rule)| rule.holes.contains(owner)).count(),
    ]
}

#[cfg(test)]
mod tests {
    use crate::Query;

    fn features(constraints: &str) -> super::Features {
        let declarations = "(set-logic ALL) (synth-fun f ((x Int)) Bool) (declare-var y Int) (declare-var s String)";
        Query::parse(format!("{declarations} {constraints}")).unwrap().features().clone()
    }

    #[test]
    fn the_class_follows_structure() {
        let many: String = (0..200).map(|number| format!("(constraint (f {number}))")).collect();
        let cases = [
            (&*many, "examples/arithmetic/free/large"),
            ("(constraint (f 1)) (constraint (not (f 2)))", "examples/arithmetic/free/small"),
            ("(constraint (f 0)) (constraint (=> (f y) (f (+ y 2))))", "horn/arithmetic/free/small"),
            ("(constraint (= (f y) (= y (str.len s))))", "single-invocation/strings/free/small"),
            ("(constraint (= (f y) (f (- y))))", "general/arithmetic/free/small"),
        ];
        for (constraints, class) in cases {
            assert_eq!(features(constraints).class.unwrap().to_string(), class);
        }
    }

    #[test]
    fn keywords_are_counted_and_values_are_not() {
        let [one, other, two] =
            ["(* y 3)", "(* y 7)", "(* (* y y) 3)"].map(|term| features(&format!("(constraint (f {term}))")));
        let products = super::keyword_group(crate::term::Op::Mul);
        assert!(one == other && one.values[products] == 1.0 && two.values[products] == 2.0);
    }
}
