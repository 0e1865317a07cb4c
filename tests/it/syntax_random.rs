//! Seeded tests: printing and reading again changes nothing, and damaged text never causes a panic.

use cyanea::error::ErrorKind;
use cyanea::syntax::{self, Naming, Parsed, Printer};
use cyanea::term::{ConstructorId, DefinitionId, Function, Op, Sort, TermId, Terms, Value};
use fastrand::Rng;

use crate::syntax::{cases, parsed, script, user_text};
use crate::syntax_replies::AWKWARD;

const PRELUDE: &str = "(declare-datatypes ((Either 2)) ((par (A B) ((left (l A)) (|right one| (r B)) (neither)))))
    (define-fun |let| ((n Int)) Int (+ n 1))
    (synth-fun f ((x Int) (|1 x| Int) (_let_1 Real) (b Bool) (w (_ BitVec 5)) (v (_ BitVec 68)) (s String) (q (Seq Int))
                  (a (Array Int Bool)) (e (Either Int Bool)) (t (Tuple Int String))) Bool)";

fn operators(terms: &Terms, array: Sort) -> Vec<Op> {
    use Op::*;
    let mut ops =
        vec![Not, And, Or, Xor, Implies, Eq, Distinct, Ite, Neg, Add, Sub, Mul, Div, Mod, Abs, RealDiv, Le, Lt];
    ops.extend([Ge, Gt, ToReal, ToInt, IsInt, Divisible(3), BvNot, BvNeg, BvAnd, BvOr, BvXor, BvNand, BvNor, BvXnor]);
    ops.extend([
        BvAdd, BvSub, BvMul, BvUdiv, BvUrem, BvSdiv, BvSrem, BvSmod, BvShl, BvLshr, BvAshr, BvUlt, BvUle, BvUgt,
    ]);
    ops.extend([BvUge, BvSlt, BvSle, BvSgt, BvSge, BvComp, BvConcat, Extract(4, 0), ZeroExtend(63), SignExtend(0)]);
    ops.extend([RotateLeft(2), RotateRight(9), Repeat(1), BvToNat, IntToBv(5), StrConcat, StrLen, StrAt, StrSubstr]);
    ops.extend([StrPrefix, StrSuffix, StrContains, StrIndexOf, StrReplace, StrReplaceAll, StrLt, StrLe, StrToInt]);
    ops.extend([
        StrFromInt,
        StrToCode,
        StrFromCode,
        StrIsDigit,
        StrInRe,
        StrReplaceRe,
        StrReplaceReAll,
        SeqUnit,
        SeqNth,
    ]);
    ops.extend([StrToRe, ReNone, ReAll, ReAllChar, ReConcat, ReUnion, ReInter, ReDiff, ReStar, RePlus, ReOpt, ReComp]);
    ops.extend([ReRange, ReLoop(1, 3), RePower(2), Select, Store, ConstArray(array), Defined(DefinitionId(0))]);
    // The first three constructors are those of the parametric declaration.
    for (id, constructor) in (0..).map(ConstructorId).zip(&terms.symbols.constructors).skip(3) {
        ops.extend((0..constructor.fields.len() as u32).map(|at| Field(id, at)).chain([Construct(id)]));
        ops.extend((!terms[constructor.datatype].is_tuple).then_some(Is(id)));
    }
    ops
}

fn random_literals(terms: &mut Terms, random: &mut Rng) -> Vec<TermId> {
    let codes = [0, 0x22, 0x5c, 0x75, 0x7b, 0x34, 0x7d, 0x7f, 0xe9, 0xd800, 0x2ffff];
    let text = (0..random.usize(..80)).map(|_| codes[random.usize(..codes.len())]).collect();
    let fraction = cyanea::term::Rational::new(random.i8(..).into(), random.u8(1..).into());
    let values = [
        (Value::int(random.i128(..) >> random.u32(..128)), Sort::Int),
        (Value::real(fraction), Sort::Real),
        (Value::Bits(5, random.u64(..32)), Sort::BitVec(5)),
        (Value::bit_vector(68, random.u128(..) >> random.u32(..128)), Sort::BitVec(68)),
        (Value::String(text), Sort::String),
    ];
    values.into_iter().map(|(value, sort)| terms.constant(value, sort)).collect()
}

/// Grows `pool` by applying random operators to what is in it.
fn grow(terms: &mut Terms, pool: &mut Vec<TermId>, ops: &[Op], tries: usize, random: &mut Rng) {
    for _ in 0..tries {
        let op = ops[random.usize(..ops.len())];
        let arguments: Vec<TermId> = (0..random.usize(..4)).map(|_| pool[random.usize(..pool.len())]).collect();
        // `(- 5)` is read as one literal.
        let is_signed_literal = op == Op::Neg && arguments.iter().all(|&argument| terms.value(argument).is_some());
        let is_bad_binding = op.is_quantifier() && (arguments.len() != 2 || !terms.is_variable(arguments[0]));
        if !is_signed_literal && !is_bad_binding {
            pool.extend(terms.try_apply(op, &arguments).ok().filter(|&term| terms.size(term) < 500));
        }
    }
}

#[test]
fn an_answer_reads_back_as_the_same_term() {
    for seed in 0..30 {
        let (Parsed { mut terms, problem }, mut random) = (parsed(PRELUDE), Rng::with_seed(seed));
        let parameters = terms[problem.functions[0]].parameters.clone();
        let spellings = &mut terms.symbols.spellings;
        [spellings.binary, spellings.indexed_bits, spellings.signed_numerals, spellings.old_tuples] =
            [(); 4].map(|()| random.bool());
        let mut pool = [parameters.clone(), random_literals(&mut terms, &mut random)].concat();
        let ops = operators(&terms, terms.sort(parameters[8]));
        grow(&mut terms, &mut pool, &ops, 5_000, &mut random);
        for body in pool {
            let function =
                Function { name: "g".into(), parameters: parameters.clone(), sort: terms.sort(body), grammar: None };
            let problem = problem.derive(vec![terms.add_function(function)], Vec::new());
            let text = syntax::response(&terms, &problem, &[body]);
            assert_eq!(syntax::parse_answer(&mut terms, &problem, &text), Ok(vec![body]), "{text}");
            let mut text = String::new();
            Printer::child(&terms).define_fun(Op::Call(problem.functions[0]), &parameters, body, &mut text);
            let again =
                syntax::parse_child_answer(&mut terms, &problem, &text).unwrap_or_else(|it| panic!("{it}: {text}"));
            assert_eq!(terms.lower(again[0]), terms.lower(body), "{text}");
        }
    }
}

/// `term` as a tree, with each variable named by its binder's depth, or else by its order of first use.
fn shape(terms: &Terms, term: TermId, bound: &mut Vec<TermId>, free: &mut Vec<TermId>) -> String {
    let (op, arguments) = terms.view(term);
    if terms.is_variable(term) {
        free.extend((!bound.contains(&term) && !free.contains(&term)).then_some(term));
        return format!(
            "{:?}",
            bound
                .iter()
                .rposition(|&it| it == term)
                .ok_or(free.iter().position(|&it| it == term))
                .map_err(Option::unwrap)
        );
    }
    let depth = bound.len();
    bound.extend(op.is_quantifier().then(|| arguments[0]));
    let parts: Vec<String> = arguments.iter().map(|&argument| shape(terms, argument, bound, free)).collect();
    bound.truncate(depth);
    format!("({op:?} {})", parts.join(" "))
}

#[test]
fn no_name_is_captured_where_quantifiers_and_sharing_meet() {
    for seed in 0..60 {
        let (mut terms, mut random) = (Terms::new(), Rng::with_seed(seed));
        let mut pool: Vec<TermId> = (0..3).map(|_| terms.variable("x", Sort::Bool)).collect();
        grow(&mut terms, &mut pool, &[Op::Xor, Op::Forall, Op::Exists, Op::Forall, Op::Ite], 400, &mut random);
        for (&formula, naming) in pool.iter().flat_map(|formula| [(formula, Naming::User), (formula, Naming::Child)]) {
            let mut printer = Printer::new(&terms, naming);
            let declared: String =
                pool[..3].iter().map(|&it| format!("(declare-var {} Bool)", printer.text(it))).collect();
            let text = format!("{declared} (constraint {}) (check-synth)", printer.text(formula));
            let again = parsed(&text);
            let shapes = [(&terms, formula), (&again.terms, again.problem.constraints[0])];
            let [before, after] = shapes.map(|(terms, term)| shape(terms, term, &mut Vec::new(), &mut Vec::new()));
            assert_eq!(before, after, "{text}");
        }
    }
}

/// Cuts a text at its parentheses and spaces, keeping them.
fn pieces(text: &str) -> Vec<&str> {
    text.split_inclusive(['(', ')', ' ', '\n']).collect()
}

fn mutated(text: &str, donors: &[&str], random: &mut Rng) -> Vec<u8> {
    let mut parts = pieces(text);
    for _ in 0..random.usize(1..4) {
        let (at, other) = (random.usize(..parts.len()), random.usize(..parts.len()));
        // A piece that ends as the old one did keeps the parentheses balanced, so that reading gets further.
        let ending = parts[at].chars().last();
        let mut like =
            |all: &[_]| (0..20).map(|_| all[random.usize(..all.len())]).find(|it: &&str| it.chars().last() == ending);
        let (near, far) = (like(&parts), like(donors));
        match random.u8(..8) {
            0 => parts[at] = "",
            1 => parts.swap(at, other),
            2 => parts.insert(at, parts[other]),
            3 | 4 => parts[at] = far.unwrap_or(""),
            _ => parts[at] = near.unwrap_or(""),
        }
    }
    let mut bytes = parts.concat().into_bytes();
    if random.u8(..8) == 0 && !bytes.is_empty() {
        let at = random.usize(..bytes.len());
        bytes[at] = random.u8(..);
    }
    bytes
}

#[test]
fn damaged_problems_are_refused_or_read_back_unchanged() {
    let horn =
        "(declare-datatypes () ((P (p (a Int)) q))) (declare-rel r (P)) (declare-var n Int) (rule (r (p n))) (query r)";
    let mut texts: Vec<String> =
        cases().into_iter().map(|(_, text)| text.lines().skip(2).collect::<Vec<_>>().join("\n")).collect();
    texts.extend(
        [AWKWARD, AWKWARD, PRELUDE, horn].map(|text| format!("{text} (check-synth)").replace("r) (check-synth)", "r)")),
    );
    let donors: Vec<&str> =
        texts.iter().flat_map(|text| pieces(text)).chain(["0 ", "4294967295)", "_ ", "as ", "! "]).collect();
    let (mut random, mut accepted) = (Rng::with_seed(1), 0);
    for text in texts.iter().cycle().take(20_000) {
        let bytes = mutated(text, &donors, &mut random);
        let shown = String::from_utf8_lossy(&bytes);
        match syntax::parse(&bytes) {
            Err(error) => assert!(error.position.is_some() && error.kind != ErrorKind::Internal, "{shown}"),
            Ok(first) => {
                accepted += 1;
                let printed = user_text(&first);
                assert_eq!(user_text(&parsed(&printed)), printed, "{shown}");
                parsed(&syntax::problem_text(&first.terms, &first.problem, Naming::Child));
                let streamed = script(&bytes, 64).unwrap();
                assert!(streamed.iter().all(|problem| user_text(problem) == printed), "{shown}");
            }
        }
    }
    assert!(accepted > 1_000, "{accepted}");
}

#[test]
fn damaged_replies_are_refused_or_well_sorted() {
    let Parsed { mut terms, problem } = parsed(PRELUDE);
    let parameters = terms[problem.functions[0]].parameters.clone();
    let sorts: Vec<Sort> = parameters[2..].iter().map(|&parameter| terms.sort(parameter)).collect();
    let reply = r#"((v0 (- (/ 1.0 3.0))) (v1 true) (v2 #b00101) (v3 (_ bv7 68)) (v4 "a") (v5 (seq.++ (seq.unit 1) (seq.unit 2)))
        (v6 (store (lambda ((i Int)) (or (= i 1) (= i 2))) 3 true)) (v7 (let ((k 1)) (c3 k))) (v8 (c6 (- 1) "")))"#;
    let signature = &PRELUDE[PRELUDE.find("f ((x").unwrap()..PRELUDE.len() - 1];
    let answer = format!(
        "(define-fun h ((n Int)) Real (/ 1 2)) (define-fun {signature} (match e (((left n) (< (h (|let| n)) 1))
           (other (exists ((y Int)) (= t (tuple (div_total y x) (str.at s ((_ tuple.select 0) t)))))))))"
    );
    assert!(syntax::parse_values(&terms, reply, &sorts).is_some());
    syntax::parse_answer(&mut terms, &problem, &answer).unwrap();
    let (donors, mut random) = ([pieces(reply), pieces(&answer)].concat(), Rng::with_seed(2));
    for _ in 0..10_000 {
        let mut damaged = |text| String::from_utf8_lossy(&mutated(text, &donors, &mut random)).into_owned();
        for (value, &sort) in syntax::parse_values(&terms, &damaged(reply), &sorts).iter().flatten().zip(&sorts) {
            assert_eq!(terms.literal(value, sort).map(|term| terms.sort(term)), Some(sort));
        }
        if let Ok(bodies) = syntax::parse_answer(&mut terms, &problem, &damaged(&answer)) {
            assert_eq!(terms.sort(bodies[0]), Sort::Bool);
        }
    }
}
