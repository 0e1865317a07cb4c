//! Answers and values from other programs, and the texts that go to them.

use std::io::Write;
use std::process::{Command, Stdio};

use cyanea::syntax::{self, Declared, Naming, Parsed, Printer};
use cyanea::term::{Op, Sort};

use crate::syntax::{cases, parsed, script};

/// The response that `answer` becomes, or the error.
fn echoed(problem: &str, answer: &str) -> String {
    let Parsed { mut terms, problem } = parsed(problem);
    match syntax::parse_answer(&mut terms, &problem, answer) {
        Ok(bodies) => syntax::response(&terms, &problem, &bodies),
        Err(error) => error.to_string(),
    }
}

#[test]
fn the_cases_answers_come_back_as_they_were_written() {
    for (path, text) in cases() {
        let Ok(answer) = std::fs::read_to_string(path.with_extension("answer")) else { continue };
        let Parsed { mut terms, problem } = script(text.as_bytes(), usize::MAX).unwrap().pop().unwrap();
        let bodies = syntax::parse_answer(&mut terms, &problem, &answer).unwrap();
        let own_spellings = answer.replace("str.from_int", "int.to.str").replace("str.to_int", "str.to.int");
        assert_eq!(syntax::response(&terms, &problem, &bodies), format!("(\n{own_spellings})"), "{path:?}");
    }
}

#[test]
fn answers_are_read_in_any_order_with_helpers_inlined() {
    let problem = "(define-sort N () Int) (declare-var u Int) (define-fun twice ((n Int)) Int (+ n n))
        (define-fun cheat () Int u) (synth-fun f ((x Int) (y Int)) Int)";
    for (answer, expected) in [
        ("((define-fun f ((y N) (x N)) N (- y x)))", "(define-fun f ((x Int) (y Int)) Int (- x y))"),
        (
            "Here's one:\n```\n(define-fun f ((a Int) (b Int)) Int (h b))\n(define-fun h ((a Int)) Int (- a))```",
            "(- y))",
        ),
        ("(define-fun twice ((k Int)) Int (+ k k)) (define-fun f ((x Int) (y Int)) Int (twice x))", "(twice x))"),
        ("(define-fun twice ((k Int)) Int (* 3 k)) (define-fun f ((x Int) (y Int)) Int (twice x))", "(* 3 x))"),
        ("(define-fun f ((x Int) (y Int)) Int (div_total x y))", "(ite (= y 0) 0 (div x y))"),
        ("(define-fun f ((x Int) (y Int)) Int (mod_total x 2))", "Int (mod x 2))"),
        ("(define-fun g () Int 1)", "no `define-fun` for `f`"),
        ("(define-fun f ((x Int)) Int x)", "1:13: `f` must take (Int, Int) to Int, but takes (Int) to Int"),
        ("(define-fun f ((x Int) (y Int)) Int u)", "unknown symbol `u`"),
        ("(define-fun f ((x Int) (y Int)) Int cheat)", "universal variable"),
        ("(define-fun f ((x Int) (y Int)) Int (f x y))", "unknown function `f`"),
    ] {
        let found = echoed(problem, answer);
        assert!(found.contains(expected), "{answer}: {found}");
    }
    let helper = |at: usize| format!("(define-fun h{} ((n Int)) Int (+ (h{at} (+ n 1)) (h{at} (* n 2))))", at + 1);
    let helpers: String = (0..16).map(helper).collect();
    let answer = format!("(define-fun h0 ((n Int)) Int n) {helpers} (define-fun f ((x Int) (y Int)) Int (h16 x))");
    assert!(echoed(problem, &answer).contains("past the limit"));
    let horn = "(set-logic HORN) (declare-fun p (Int) Bool)";
    let model = "sat\n(model (define-fun p ((x!7 Int)) Bool (let ((a!1 (> x!7 0))) (! a!1 :weight 0))))";
    assert_eq!(echoed(horn, model), "sat\n(\n(define-fun p ((x!0 Int)) Bool (> x!0 0))\n)");
}

#[test]
fn an_operator_that_the_problem_redefines_is_noticed() {
    let Parsed { mut terms, problem } = parsed("(define-fun abs ((n Int)) Int 0) (synth-fun f ((x Int)) Int)");
    let parameter = terms[problem.functions[0]].parameters[0];
    let builtin = terms.apply(Op::Abs, &[parameter]);
    assert_eq!(
        (terms.hidden_operator(builtin).map(|name| &**name), terms.hidden_operator(parameter)),
        (Some("abs"), None)
    );
}

const SORTS: &str =
    "(declare-sort U 0) (declare-datatypes ((List 1)) ((par (T) ((nil) (cons (head T) (tail (List T)))))))";

#[test]
fn values_are_read_in_every_shape() {
    for (sort, reply, expected) in [
        ("Int", "(- 18446744073709551616)", Some("(- 18446744073709551616)")),
        ("Real", "(- (/ 1.0 3.0))", Some("(/ (- 1) 3)")),
        ("Real", "(/ (- 1) 4)", Some("(- 0.25)")),
        ("Real", "(root-obj (+ (^ x 2) (- 2)) 1)", None),
        ("Real", "(/ 1 0)", None),
        ("(_ BitVec 8)", "#b10100101", Some("#xa5")),
        ("(_ BitVec 8)", "#b101", None),
        ("String", r#""a""b\u{a}\""#, Some(r#""a""b\u{a}\""#)),
        ("U", "(as @U0_3 U0)", Some("(as @3 U)")),
        ("U", "U0!val!12", Some("(as @12 U)")),
        (
            "(Seq Int)",
            "(str.++ (seq.unit 1) (as seq.empty (Seq Int)) (seq.unit 2))",
            Some("(seq.++ (seq.unit 1) (seq.unit 2))"),
        ),
        ("(List Int)", "(let ((a!1 (c3 2 (as c2 D1))))\n (c3 1 a!1))", Some("(cons 1 (cons 2 (as nil (List Int))))")),
        ("(List Int)", "c0", None),
        (
            "(Array Int Int)",
            "(store (store (store ((as const (Array Int Int)) 0) 1 5) 2 0) 1 7)",
            Some("(store ((as const (Array Int Int)) 0) 1 7)"),
        ),
        (
            "(Array Int Int)",
            "(lambda ((x!1 Int)) (ite (= x!1 1) 7 (ite (= 2 x!1) 0 0)))",
            Some("(store ((as const (Array Int Int)) 0) 1 7)"),
        ),
        (
            "(Array Int Bool)",
            "(lambda ((x Int)) (not (= x 4)))",
            Some("(store ((as const (Array Int Bool)) true) 4 false)"),
        ),
        ("(Array Int Int)", "(lambda ((x Int)) (ite (< x 1) 7 0))", None),
        ("(Array Int Int)", "(lambda ((x Int)) x)", None),
    ] {
        let Parsed { terms, problem } = parsed(&format!("{SORTS} (synth-fun f () {sort})"));
        let sort = terms[problem.functions[0]].sort;
        let values = syntax::parse_values(&terms, &format!("(((f v0) true)\n (v1 {reply}))"), &[Sort::Bool, sort]);
        let mut text = String::new();
        let found = values.map(|values| Printer::user(&terms).value(&values[1], sort, &mut text));
        assert_eq!(found.map(|()| text.as_str()), expected, "{reply}");
    }
}

/// Names, sorts and definitions that need care on the way to a child.
pub const AWKWARD: &str = r#"
    (declare-sort |U é| 0)
    (declare-datatypes ((Tree 1) (Forest 1))
      ((par (T) ((node (label T) (kids (Forest T))))) (par (E) ((none) (some (first (Tree E)) (rest (Forest E)))))))
    (define-funs-rec ((even ((n Int)) Bool) (odd ((n Int)) Bool))
      ((ite (<= n 0) true (odd (- n 1))) (ite (<= n 0) false (even (- n 1)))))
    (define-fun implies ((a Bool) (b Bool)) Bool (=> a b))
    (declare-fun cost (|U é| (Tuple Int Bool)) Int)
    (synth-fun |f 1| ((x Int) (t (Tree Int))) Int ((S Int)) ((S Int (x (label t) (let ((y S)) (+ y y)) (Constant Int)))))
    (declare-var u |U é|) (declare-var x Int) (declare-var w (_ BitVec 8)) (declare-var q (Seq Real))
    (declare-var m (Array String Real))
    (assume (implies (even x) (= (bvredor w) (bvredand (bvsub w w (bvxnor w w ((_ int2bv 8) x)))))))
    (constraint (< (cost u (tuple x true)) (|f 1| (bv2nat w) (node 1 (as none (Forest Int))))))
    (constraint (= (seq.nth (seq.++ q (seq.unit (/ 1 3))) 0) (* (- 0.5) (select m "é\"))))
"#;

fn run(program: &str, arguments: &[&str], input: &str) -> Option<String> {
    let mut command = Command::new(program);
    let mut child =
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().ok()?;
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    Some(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

#[test]
fn children_read_what_is_written_for_them() {
    let texts = cases().into_iter().map(|(_, text)| text).chain([format!("{AWKWARD} (check-synth)")]);
    let mut session = String::new();
    for Parsed { terms, problem } in texts.flat_map(|text| script(text.as_bytes(), usize::MAX)).flatten() {
        session.push_str("(set-logic ALL)\n");
        syntax::declarations(&terms, &problem.clauses, &mut Declared::default(), &mut session);
        for &clause in &problem.clauses {
            session.push_str(&format!("(assert {})\n", Printer::child(&terms).text(clause)));
        }
        session.push_str("(reset)\n");
        let sygus = syntax::problem_text(&terms, &problem, Naming::Child);
        let complaint = run("cvc5", &["--lang=sygus2", "--strings-exp"], &sygus.replace("(check-synth)", ""));
        assert_eq!(complaint.unwrap_or_default(), "", "{sygus}");
    }
    assert!(session.is_ascii());
    let session = format!("{session}(set-logic ALL)\n(check-sat)\n");
    let replies =
        [run("z3", &["-in"], &session), run("cvc5", &["--lang=smt2", "--incremental", "--strings-exp"], &session)];
    assert!(replies.iter().any(Option::is_some), "the tests need cvc5 or z3");
    replies.iter().flatten().for_each(|reply| assert_eq!(reply, "sat\n"));
}

#[test]
fn declarations_are_made_once_until_they_are_rolled_back() {
    let Parsed { terms, problem } = parsed(AWKWARD);
    let mut declared = Declared::default();
    let declare = |declared: &mut Declared, at: usize| {
        let mut out = String::new();
        syntax::declarations(&terms, &problem.clauses[at..=at], declared, &mut out);
        out
    };
    assert_ne!(declare(&mut declared, 0), "");
    let mark = declared.mark();
    let second = declare(&mut declared, 1);
    assert_eq!((second.lines().count(), declare(&mut declared, 1).as_str()), (2, ""));
    declared.roll_back(mark);
    assert!(declared.outlives_pop() && !Declared::default().outlives_pop());
    assert_eq!((declare(&mut declared, 0).as_str(), declare(&mut declared, 1)), ("", second));
}

#[test]
fn a_child_can_answer_with_the_definition_that_stands_for_a_let_rule() {
    let Parsed { mut terms, problem } = parsed("(synth-fun f ((x Int)) Int ((S Int (x (let ((y Int S)) (+ y y))))))");
    let text = syntax::problem_text(&terms, &problem, Naming::Child);
    let rule = text.split_whitespace().find(|word| word.starts_with("r0_")).unwrap();
    let answer = format!("(define-fun f0 ((v0 Int)) Int ({rule} v0 v0))");
    let bodies = syntax::parse_child_answer(&mut terms, &problem, &answer).unwrap();
    assert_eq!(syntax::body_text(&terms, problem.functions[0], bodies[0]), "(+ x x)");
}
