//! What the reader makes of problems and scripts, and what it refuses.

use std::path::PathBuf;

use cyanea::error::{Error, ErrorKind};
use cyanea::syntax::{self, Naming, Parsed, Printer, Script};
use cyanea::term::Dialect;

/// The path and text of each problem in `tests/cases`.
pub fn cases() -> Vec<(PathBuf, String)> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let mut paths: Vec<PathBuf> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "sl"));
    paths.sort();
    assert!(paths.len() > 20);
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

pub fn parsed(text: &str) -> Parsed {
    syntax::parse(text.as_bytes()).unwrap_or_else(|error| panic!("{error} in {text}"))
}

pub fn user_text(parsed: &Parsed) -> String {
    syntax::problem_text(&parsed.terms, &parsed.problem, Naming::User)
}

/// Every problem of a script that arrives in pieces of `piece` bytes.
pub fn script(text: &[u8], piece: usize) -> Result<Vec<Parsed>, Error> {
    let (mut script, mut problems) = (Script::new(), Vec::new());
    for piece in text.chunks(piece).map(Some).chain([None]) {
        match piece {
            Some(piece) => script.feed(piece),
            None => script.finish(),
        }
        while let Some(problem) = script.next_problem()? {
            problems.push(problem);
        }
    }
    Ok(problems)
}

fn clauses(text: &str) -> Vec<String> {
    let Parsed { terms, problem } = parsed(text);
    let mut printer = Printer::user(&terms);
    problem.clauses.iter().map(|&clause| printer.text(clause)).collect()
}

fn refusal(text: &str) -> Error {
    syntax::parse(text.as_bytes()).map(drop).expect_err(&text[..text.len().min(200)])
}

#[test]
fn the_cases_are_read_or_refused_as_they_say_however_they_are_cut() {
    for (path, text) in cases() {
        let outcome = |text: &str, piece| script(text.as_bytes(), piece).map(|all| all.iter().map(user_text).collect());
        let whole: Result<Vec<String>, Error> = outcome(&text, usize::MAX);
        match &whole {
            Ok(problems) => assert_eq!(problems.len(), text.matches("(check-synth)").count(), "{path:?}"),
            Err(error) => assert!(error.position.is_some(), "{path:?}"),
        }
        assert_eq!(whole.is_err(), text.starts_with("; expect: error"), "{path:?}: {whole:?}");
        assert_eq!(outcome(&text.replace('\n', "\r"), 3).ok(), whole.clone().ok(), "{path:?}");
        let from_windows = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
        for piece in [1, 2, 7, usize::MAX] {
            assert_eq!(outcome(&text, piece), whole, "{path:?}");
            assert_eq!(outcome(&from_windows, piece), whole, "{path:?}");
        }
    }
}

#[test]
fn terms_mean_what_the_standards_say() {
    let prelude = "(declare-datatypes ((List 1)) ((par (T) ((nil) (cons (head T) (tail (List T)))))))
        (define-sort Table (K) (Array K Real)) (declare-var t (Table Int)) (declare-var l (List Int))
        (declare-var x Int) (declare-var y Int) (declare-var r Real) (declare-var s String) (synth-fun k () Int)";
    for (written, meant) in [
        ("(let ((x y) (y x)) (< x y))", "(< y x)"),
        ("(let ((z Int (k)) (b (_ BitVec 4) #x3)) (= z (bv2nat b)))", "(= k (bv2nat #x3))"),
        ("(! (< (- 5) (- x)) :named n :weight 2)", "(< (- 5) (- x))"),
        ("(= r (+ (/ 1 4) (/ (- 1) 3) 2))", "(= r (+ (+ 0.25 (/ (- 1) 3)) 2.0))"),
        ("(= (select t 1) (ite (< x 0) 1 (* 2 3)))", "(= (select t 1) (ite (< x 0) 1.0 (* 2.0 3.0)))"),
        ("(< x (match l ((nil 0) ((cons h _) h))))", "(< x (ite ((_ is nil) l) 0 (head l)))"),
        ("(is-cons (cons x nil))", "((_ is cons) (cons x (as nil (List Int))))"),
        (r#"(= s "\u0041\u{5c}u""\n\u{30000}é")"#, r#"(= s "A\u{5c}u""\n\u{5c}u{30000}\u{e9}")"#),
        ("(let ((z x)) (exists ((x Int)) (< x z)))", "(exists ((x!1 Int)) (< x!1 x))"),
    ] {
        assert_eq!(clauses(&format!("{prelude} (constraint {written})")), [meant]);
    }
}

#[test]
fn every_form_of_horn_clause_gives_the_same_clauses() {
    let expected = ["(or (not (= n 0)) (p n))", "(or (not (p n)) (<= 0 n))"];
    let same = |text: &str, dialect| {
        let renamed: Vec<String> = clauses(text).iter().map(|clause| clause.replace("n!1", "n")).collect();
        assert_eq!((&renamed[..], parsed(text).problem.dialect), (&expected.map(String::from)[..], dialect));
    };
    let sygus = "(synth-fun p ((n Int)) Bool)
        (chc-constraint ((n Int)) (= n 0) (p n)) (chc-constraint ((n Int)) (p n) (<= 0 n))";
    same(sygus, Dialect::Sygus);
    let smt_lib = "(set-logic HORN) (set-info :status sat) (declare-fun |p| (Int) Bool)
        (assert (forall ((n Int)) (=> (= n 0) (p n)))) (assert (forall ((n Int)) (=> (p n) (<= 0 n))))
        (check-sat) (get-model) (exit)";
    same(smt_lib, Dialect::Horn);
    let rules = "(declare-rel p (Int)) (declare-rel main@error ()) (declare-var n Int) (rule (=> (= n 0) (p n)) start)
        (rule (=> (p n) main@error)) (query main@error :print-certificate true)";
    assert_eq!(clauses(rules), [expected[0], "(or (not (p n)) main@error)", "(not main@error)"]);
    let two_queries = script(format!("{rules} (query p)").as_bytes(), 5).unwrap();
    assert_eq!(two_queries[1].problem.clauses.len(), 3);
    let invariant = "(synth-inv p ((n Int))) (define-fun a ((x Int)) Bool (= x 0))
        (define-fun b ((x Int) (y Int)) Bool (< x y)) (define-fun c ((x Int)) Bool (<= 0 x)) (inv-constraint p a b c)";
    assert_eq!(clauses(invariant), [expected[0], "(or (not (and (p n) (< n n!))) (p n!))", expected[1]]);
}

#[test]
fn version_1_grammars_keep_their_meaning() {
    let text = user_text(&parsed(
        "(synth-fun f ((x Int) (b Bool)) Int ((C Int (-1 z (let ((z Int C)) 2)))
           (Start Int ((InputVariable Int) (let ((u Int C) (t Int Start)) (+ t t)) (* (Constant Int) C)))))",
    ));
    assert!(text.contains("((Start Int) (C Int) (Constant Int))"), "{text}");
    assert!(text.contains("(Start Int (x (let ((_let_h0 Start)) (+ _let_h0 _let_h0)) (* Constant C)))"), "{text}");
    assert!(text.contains("(C Int ((- 1) 2))"), "{text}");
    assert_eq!(user_text(&parsed(&text)), text);
}

#[test]
fn bad_input_gets_its_kind_place_and_cause() {
    use ErrorKind::{Malformed, Misuse, Unsupported};
    let prelude =
        "(declare-var x Int) (synth-fun f ((a Int)) Int) (define-fun g () Int x) (declare-datatype D ((d) (e)))";
    for (command, kind, column, cause) in [
        ("(constraint (= \"é\" y))", Malformed, 20, "unknown symbol `y`"),
        ("(constraint (f x))", Malformed, 13, "must have sort Bool, but has sort Int"),
        ("(constraint (= (f true) 1))", Malformed, 17, "expected Int, but found Bool"),
        ("(constraint (< x 0.5))", Malformed, 14, "found Int, Real"),
        ("(constraint (= x 1x))", Malformed, 18, "not a well-formed literal"),
        ("(constraint (= x 1)", Malformed, 20, "the end of the text"),
        ("(constraint true))", Malformed, 18, "to begin a command"),
        ("(constraint \"open)", Malformed, 13, "never closed"),
        ("(constraint (match d ((d true))))", Malformed, 14, "does not cover"),
        ("(declare-var x Bool)", Malformed, 14, "declared already"),
        ("(declare-datatype L ((c (n L))))", Malformed, 19, "has no value"),
        ("(synth-fun h ((a Int) (a Int)) Int)", Malformed, 24, "bound twice"),
        ("(synth-fun h () Int ((S Int)) ((S Int (g))))", Malformed, 40, "universal variable"),
        ("(synth-fun h () Int ((S Int) (T Int)) ((S Int (1))))", Malformed, 31, "has no rules"),
        ("(synth-fun h () Int ((S Bool)) ((S Bool (true))))", Malformed, 21, "start symbol"),
        ("(frobnicate)", Malformed, 2, "unknown command"),
        ("(synth-fun h () Int ((S Int)) ((S Int ((f S)))))", Unsupported, 41, "calls a function to synthesise"),
        ("(define-fun-rec r ((n Int)) Int (r x))", Unsupported, 17, "recursive definition"),
        ("(declare-var s (Set Int))", Unsupported, 17, "`Set`"),
        ("(constraint (set.member x set.empty))", Unsupported, 14, "`set.member`"),
        ("(declare-oracle-fun o (Int) Int p)", Unsupported, 2, "`declare-oracle-fun`"),
        ("(optimize-synth (x))", Unsupported, 2, "`optimize-synth`"),
        ("(check-synth) (check-synth-next)", Unsupported, 16, "`check-synth-next`"),
        ("(assert true)", Unsupported, 2, "HORN"),
        ("(check-synth) (check-synth)", Misuse, 15, "script handle"),
    ] {
        let error = refusal(&format!("{prelude}\n{command}"));
        let position = error.position.unwrap();
        assert_eq!((error.kind, position.line, position.column), (kind, 2, column), "{command}: {error}");
        assert!(error.message.contains(cause), "{command}: {error}");
    }
    assert_eq!(refusal("; nothing").kind, Malformed);
}

#[test]
fn a_script_answers_at_the_closing_parenthesis_and_keeps_its_error() {
    let mut script = Script::new();
    script.feed(b"(synth-fun f () Int) (check-synth");
    assert!(script.next_problem().unwrap().is_none());
    script.feed(b")(reset)(synth-fun f () Bool)(constraint f)(check-synth)\n(oops)");
    assert_eq!(script.next_problem().unwrap().unwrap().problem.clauses.len(), 0);
    assert_eq!(script.next_problem().unwrap().unwrap().problem.clauses.len(), 1);
    for _ in 0..2 {
        assert_eq!(script.next_problem().map(drop).unwrap_err().to_string(), "2:2: unknown command `oops`");
    }
}

/// `first`, then `count` commands or bindings made from `step`, where `@` is the number and `%` the one before.
fn chain(first: &str, step: &str, count: usize) -> String {
    let steps = (1..=count).map(|at| step.replace('@', &at.to_string()).replace('%', &(at - 1).to_string()));
    std::iter::once(first.to_string()).chain(steps).collect()
}

fn nested(open: &str, inside: &str, depth: usize) -> String {
    format!("{}{inside}{}", open.repeat(depth), ")".repeat(depth))
}

#[test]
fn input_past_a_limit_is_refused_on_a_small_stack() {
    let doubling = "(define-fun g@ ((n Int)) Int (g% (g% n)))";
    let widening = "(define-fun g@ ((n Int)) Int (+ (g% (+ n 1)) (g% (* n 2))))";
    let first = "(define-fun g0 ((n Int)) Int (+ n 1))";
    let texts = [
        ("depth", format!("(constraint {})", nested("(not ", "true", 30_000))),
        ("nesting of this text", format!("(constraint {})", "(not ".repeat(1_000_000))),
        ("nesting of this text", format!("(declare-var a {})", "(Seq ".repeat(1_000_000))),
        ("quantifiers", format!("(constraint {})", nested("(exists ((n Int)) ", "true", 2_000))),
        ("depth", chain(first, doubling, 60)),
        ("expansion", chain(first, widening, 60)),
        ("work", chain(&chain(first, doubling, 13), "(constraint (= @ (g13 0)))", 5_000)),
        ("work", format!("(constraint (distinct {}))", chain("0", " @", 50_000))),
        ("size of this sort", chain("(define-sort S0 () Int)", "(define-sort S@ () (Array S% S%))", 60)),
        ("size of this sort", "(declare-datatypes ((N 1)) ((par (T) ((z) (n (m (N (Tuple T T))))))))".into()),
        (
            "grammar's nonterminals",
            format!("(synth-fun f () Int ((N0 Int (0)) {}))", chain("", "(N@ Int (N%))", 2_000)),
        ),
        ("grammar's rules", format!("(synth-fun f () Int ((N0 Int (N500)) {}))", chain("", "(N@ Int (N% @))", 500))),
        ("digits", format!("(constraint (= 0 {}))", "9".repeat(1_000_000))),
        ("bits", format!("(constraint (= #x0 #x{}))", "f".repeat(1_000_000))),
        ("bits", "(declare-var a (_ BitVec 4000000000))".into()),
        ("bits", "(constraint (= #x0 ((_ repeat 4000000000) #x0)))".into()),
    ];
    let check = move || {
        for (cause, text) in texts {
            let error = refusal(&text);
            assert!(error.kind == ErrorKind::Limit && error.message.contains(cause), "{cause}: {error}");
        }
        let deepest = parsed(&format!("(synth-fun p () Bool) (constraint {})", nested("(not ", "p", 24_999)));
        assert_eq!(parsed(&user_text(&deepest)).terms.count(), deepest.terms.count());
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn sharing_survives_reading_and_printing() {
    let lets = chain("(let ((a0 (f _let_1))) ", "(let ((a@ (+ a% a%))) ", 200);
    let body =
        format!("(exists ((y Int)) {}(< y a200){})", lets.replace("(f _let_1)", "(f (+ y _let_1))"), ")".repeat(201));
    let original = parsed(&format!("(synth-fun f ((x Int)) Int) (declare-var _let_1 Int) (constraint {body})"));
    for naming in [Naming::User, Naming::Child] {
        let text = syntax::problem_text(&original.terms, &original.problem, naming);
        assert!(text.len() < 20_000);
        assert_eq!(parsed(&text).terms.count(), original.terms.count());
    }
}
