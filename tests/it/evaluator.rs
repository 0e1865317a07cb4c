//! The evaluator against itself and against the SMT solvers, on every operator, at boundary and random values.

use std::time::Duration;

use cyanea::eval::{Assignment, Pool, Program, Sampler, value_at};
use cyanea::limits::Limits;
use cyanea::smt::{ArenaToken, Programs, Question, Reply, Smt};
use cyanea::syntax::{Parsed, parse};
use cyanea::term::{Has, Sort, TermId, Terms, Value};
use num_bigint::BigInt;

/// More than one word of Booleans, and not a whole number of words in any lane size.
const ROWS: usize = 75;

fn boundary_values(sort: Sort) -> Vec<Value> {
    let powers: Vec<u32> = match sort {
        Sort::Int | Sort::Real => vec![0, 62, 63],
        Sort::BitVec(width) => vec![0, width - 1],
        Sort::String => {
            return ["", "a", "aa", "aba", "007", "12345678901234567890", "é\u{1f350}"].map(Value::string).into();
        }
        _ => return Vec::new(),
    };
    let numbers =
        powers.into_iter().map(|power| BigInt::from(1) << power).flat_map(|power: BigInt| [&power - 1, -&power, power]);
    numbers.filter_map(|number| Value::number(sort, number)).collect()
}

/// With `is_extreme`, every pair of boundary values is likely. Without, the columns stay on the fast paths.
fn points(terms: &Terms, variables: &[TermId], is_extreme: bool, seed: u64) -> Vec<Assignment> {
    let mut sampler = Sampler::new(terms, &[], seed);
    let mut value = |variable: TermId| {
        let boundary = sampler
            .rng()
            .choice(boundary_values(terms.sort(variable)))
            .filter(|_| is_extreme && sampler.rng().u8(..4) > 0);
        (variable, boundary.or_else(|| sampler.value(terms, terms.sort(variable))).unwrap())
    };
    (0..ROWS).map(|_| variables.iter().map(|&variable| value(variable)).collect()).collect()
}

/// The claims that `term` has the evaluator's value, at those points where it has one.
fn claims(terms: &mut Terms, term: TermId, is_extreme: bool, source: &str) -> Vec<TermId> {
    let (variables, sort) = (terms.free_variables(&[term]), terms.sort(term));
    let points = points(terms, &variables, is_extreme, source.len() as u64);
    let mut pool = Pool::new();
    let columns: Vec<_> =
        variables.iter().map(|own| pool.column(terms.sort(*own), points.iter().map(|point| &point[own]))).collect();
    let inputs: Vec<(TermId, &[u64])> = variables.iter().copied().zip(columns.iter().map(Vec::as_slice)).collect();
    let column = Program::columns(terms, &mut pool, &[term], ROWS, &inputs).remove(0);
    let mut claims = Vec::new();
    for (row, point) in points.iter().enumerate() {
        let value = value_at(terms, term, point);
        assert_eq!(pool.value_in(&column, sort, ROWS, row), value, "{source} in a column and alone, at {point:?}");
        assert!(value.is_some() || terms.has(term, Has::Partial), "{source} has no value at {point:?}");
        if let Some(value) = value {
            let literals: Vec<TermId> =
                variables.iter().map(|own| terms.literal(&point[own], terms.sort(*own)).unwrap()).collect();
            let sides = [terms.substitute(term, &variables, &literals), terms.literal(&value, sort).unwrap()];
            claims.push(terms.equal(sides[0], sides[1]));
        }
    }
    assert!(!claims.is_empty(), "{source} never has a value");
    claims
}

/// No installed solver may contradict the evaluator, and one at least must confirm it.
fn agree(declarations: &str, expressions: &[String]) {
    let definitions: String = expressions.iter().map(|own| format!("(constraint (= {own} {own}))")).collect();
    let Parsed { mut terms, problem, .. } =
        parse(format!("(synth-fun f () Bool){declarations}{definitions}").as_bytes()).unwrap();
    let Programs { cvc5, z3 } = Programs::on_path();
    let mut solvers = [Programs { cvc5, z3: None }, Programs { cvc5: None, z3 }].map(Smt::new);
    let arena = ArenaToken::default();
    for (source, &constraint) in expressions.iter().zip(&problem.constraints) {
        let term = terms.lower(terms.arguments(constraint)[0]);
        let claims = [false, true].map(|is_extreme| claims(&mut terms, term, is_extreme, source)).concat();
        let all = terms.and(&claims);
        let question = Question { assertions: &[terms.not(all)], ..Question::default() };
        let replies = solvers.each_mut().map(|smt| {
            smt.serve(&arena);
            smt.ask(&terms, question, &Limits::for_time(Duration::from_secs(20)))
        });
        assert!(!replies.iter().any(|reply| matches!(reply, Ok(Reply::Sat(_)))), "{source}: {replies:?}");
        assert!(replies.contains(&Ok(Reply::Unsat)), "{source}: {replies:?}");
    }
}

fn applied(operators: &str, arguments: &str) -> Vec<String> {
    operators.split(',').map(|operator| format!("({operator} {arguments})")).collect()
}

fn listed(expressions: &[&str]) -> Vec<String> {
    expressions.iter().map(|&own| own.to_owned()).collect()
}

#[test]
fn bit_vectors_of_every_lane_size() {
    for width in [1, 5, 8, 13, 32, 33, 64, 70] {
        let binary = "bvand,bvor,bvxor,bvnand,bvnor,bvxnor,bvadd,bvsub,bvmul,bvudiv,bvurem,bvsdiv,bvsrem,bvsmod,bvshl,\
            bvlshr,bvashr,bvult,bvule,bvugt,bvuge,bvslt,bvsle,bvsgt,bvsge,bvcomp,concat,=,ite p";
        let unary = format!(
            "bvnot,bvneg,bvredor,bvredand,bv2nat,(_ extract {} {}),(_ zero_extend 3),(_ sign_extend 0),(_ sign_extend 31),\
             (_ rotate_left 3),(_ rotate_right 11),(_ repeat 2)",
            width - 1,
            width / 2
        );
        let sort = format!("(_ BitVec {width})");
        let declarations =
            format!("(declare-var a {sort})(declare-var b {sort})(declare-var p Bool)(declare-var n Int)");
        agree(
            &declarations,
            &[applied(binary, "a b"), applied(&unary, "a"), applied(&format!("(_ int2bv {width})"), "n")].concat(),
        );
    }
}

#[test]
fn booleans_integers_and_reals() {
    let declarations = "(declare-var p Bool)(declare-var q Bool)(declare-var r Bool)\
        (declare-var m Int)(declare-var n Int)(declare-var x Real)(declare-var y Real)";
    let shared = "+,-,*,<,<=,>,>=,=,distinct,ite p";
    let unknown_but_decided = [
        "(ite (= n 0) 1 (div m n))",
        "(and (distinct n 0) (> (mod m n) 0) p)",
        "(or (= n 0) (> (div m n) 0))",
        "(ite (> (div m n) 0) p q)",
    ];
    let expressions = [
        applied("and,or,xor,=>,=,distinct,ite", "p q r"),
        applied("not", "p"),
        applied(&format!("{shared},div,mod"), "m n"),
        applied("-,abs,to_real,(_ divisible 3),* m m", "n"),
        applied(&format!("{shared},/"), "x y"),
        applied("-,to_int,is_int", "x"),
        listed(&unknown_but_decided),
    ];
    agree(declarations, &expressions.concat());
}

#[test]
fn strings_and_regular_expressions() {
    let declarations =
        "(declare-var s String)(declare-var t String)(declare-var u String)(declare-var i Int)(declare-var j Int)";
    let (letter, word) = ("(re.range \"a\" \"c\")", "(str.to_re t)");
    let regexes = [
        applied("re.++,re.union,re.inter,re.diff", &format!("(re.* {letter}) (re.++ {word} re.all)")),
        applied("re.*,re.+,re.opt,re.comp,(_ re.loop 1 2),(_ re.^ 2)", &format!("(re.union {letter} {word})")),
        listed(&["re.none", "re.allchar"]),
    ];
    let expressions = [
        applied("str.++,str.prefixof,str.suffixof,str.contains,str.<,str.<=,=", "s t"),
        applied("str.len,str.to_int,str.to_code,str.is_digit", "s"),
        applied("str.from_int,str.from_code,str.at s,str.substr s j,str.indexof s t", "i"),
        applied("str.replace,str.replace_all", "s t u"),
        applied("str.replace_re,str.replace_re_all", &format!("s (re.+ {letter}) u")),
        regexes.concat().iter().map(|regex| format!("(str.in_re s {regex})")).collect(),
    ];
    agree(declarations, &expressions.concat());
}

#[test]
fn sequences_arrays_datatypes_and_recursion() {
    let declarations = "(declare-datatype L ((nil) (cons (head Int) (tail L))))\
        (define-fun-rec size ((l L)) Int (match l ((nil 0) ((cons h t) (+ 1 (size t))))))\
        (declare-var l L)(declare-var i Int)(declare-var j Int)(declare-var p Bool)(declare-var q Bool)\
        (declare-var s (Seq Bool))(declare-var t (Seq Bool))(declare-var a (Array Int Int))(declare-var b (Array Bool Bool))";
    let expressions = [
        applied("seq.++,seq.prefixof,seq.suffixof,seq.contains,seq.replace t,=", "s t"),
        applied("seq.at s,seq.nth s,seq.extract s j,seq.indexof s t,seq.unit,select a,select (store a j 7)", "i"),
        applied("head,tail,(_ is cons),cons i,size", "l"),
        listed(&["(seq.len s)", "(= (store a i 0) a)", "(= (store (store b p q) (not p) q) (store b q p))"]),
        listed(&["((_ tuple.select 1) (tuple p i))"]),
    ];
    agree(declarations, &expressions.concat());
}
