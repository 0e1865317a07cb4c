//! The `examples` solver. Where it matters, an answer is also judged on inputs that it has not seen.

use cyanea::{Cancel, Outcome, Query, Reason, Response, Selector, Status};
use fastrand::Rng;

use crate::support::{config, solve};

/// Examples need no SMT solver, so none is offered.
const ALONE: [(&str, &str); 3] = [("solvers", "examples"), ("path.cvc5", ""), ("path.z3", "")];

fn constraints(examples: &[(String, String)]) -> String {
    examples.iter().map(|(inputs, output)| format!("(constraint (= (f {inputs}) {output}))\n")).collect()
}

/// Solves from the first `shown` examples, and holds the answer against them all.
#[track_caller]
fn generalises(header: &str, examples: &[(String, String)], shown: usize) -> Response {
    let response = solve(&ALONE, &format!("{header}{}", constraints(&examples[..shown])));
    assert_eq!(response.outcome, Outcome::Solved, "{}", response.detail);
    let whole = Query::parse(format!("{header}{}", constraints(examples))).unwrap();
    let verdict = Selector::new(&config(&ALONE)).unwrap().verify(&whole, &response.text, None, &Cancel::new()).unwrap();
    assert_eq!(verdict.status, Status::Valid, "{}", response.text);
    response
}

fn bit_examples(target: impl Fn(u64, u64, u64) -> u64) -> Vec<(String, String)> {
    let mut rng = Rng::with_seed(7);
    let example = |_| {
        let [a, b, c] = [(); 3].map(|()| rng.u64(..));
        (format!("#x{a:016x} #x{b:016x} #x{c:016x}"), format!("#x{:016x}", target(a, b, c)))
    };
    (0..200).map(example).collect()
}

fn bit_header(more_rules: &str) -> String {
    format!(
        "(define-sort W () (_ BitVec 64)) (define-fun half ((x W)) W (bvlshr x (_ bv1 64)))
         (define-fun pick ((t W) (y W) (z W)) W (ite (= t (_ bv1 64)) y z))
         (synth-fun f ((a W) (b W) (c W)) W ((S W)) ((S W (a b c (_ bv1 64) (bvnot S) (bvneg S) (bvadd S S) (bvsub S S)
           (bvmul S S) (bvand S S) (bvor S S) (bvxor S S) {more_rules}))))"
    )
}

#[test]
fn a_mix_of_arithmetic_and_bitwise_operators_beyond_enumeration() {
    let target =
        |a: u64, b: u64, c: u64| ((a.wrapping_mul(b) | c).wrapping_add(a & c.wrapping_sub(b)) & (a | b)) | (b & c & !a);
    // Enough to show all eight values of the inputs' lowest bits, which a constant can single out.
    generalises(&bit_header(""), &bit_examples(target), 64);
}

#[test]
fn a_product_of_large_factors_that_leave_deduction_no_trace() {
    let target = |a: u64, b: u64, c: u64| {
        (b ^ c).wrapping_add(c).wrapping_mul((a & !(a.wrapping_neg() & !b.wrapping_add(b))).wrapping_sub(b))
    };
    generalises(&bit_header(""), &bit_examples(target), 64);
}

#[test]
fn a_conditional_behind_a_macro() {
    let target = |a: u64, b: u64, c: u64| if (a >> 1) & 1 == 1 { (b ^ c) >> 2 } else { a.wrapping_add(b & c) };
    let response = generalises(&bit_header("(half S) (pick S S S)"), &bit_examples(target), 60);
    assert!(response.text.contains("(pick "), "{}", response.text);
}

const TEXT_HEADER: &str = r#"(synth-fun f ((x String)) String ((S String) (I Int) (B Bool))
    ((S String (x "" " " "," "." (str.++ S S) (str.substr S I I) (str.replace S S S) (str.at S I) (str.from_int I) (ite B S S)))
     (I Int (0 1 2 (+ I I) (- I I) (str.len S) (str.indexof S S I) (str.to_int S)))
     (B Bool ((str.contains S S) (= I I)))))"#;

fn text_examples(target: impl Fn(&str, &str, u32) -> (String, String)) -> Vec<(String, String)> {
    let (given, family) =
        (["Zoë", "Li", "Małgorzata", "Kwame", "José"], ["Петров", "Ito", "García", "Okafor", "Nguyễn", "Berg", "Wu"]);
    let example = |at: usize| {
        let (input, output) = target(given[at % given.len()], family[at % family.len()], (at * at * 7 % 1000) as u32);
        (format!("\"{input}\""), format!("\"{output}\""))
    };
    (0..300).map(example).collect()
}

#[test]
fn names_beyond_ascii_are_cut_and_joined() {
    let initial = |name: &str| name.chars().next().unwrap();
    let examples = text_examples(|given, family, age| {
        (format!("{given} {family}, {age}"), format!("{family}, {}.", initial(given)))
    });
    generalises(TEXT_HEADER, &examples, 6);
    generalises(TEXT_HEADER, &examples, 300);
}

#[test]
fn a_number_is_read_changed_and_written() {
    generalises(
        TEXT_HEADER,
        &text_examples(|given, _, age| (format!("{given} {age}"), format!("{} {given}", age + 1))),
        8,
    );
}

#[test]
fn strings_split_into_cases() {
    let target = |given: &str, family: &str, age: u32| match age % 2 {
        0 => (format!("{family}, {given}"), format!("{given} {family}")),
        _ => (format!("{given} {family}"), format!("{given}.")),
    };
    generalises(TEXT_HEADER, &text_examples(target), 20);
}

#[test]
fn integers_and_predicates() {
    let grammar =
        "(I Int (x y 0 1 (+ I I) (- I I) (* I I) (ite B I I))) (B Bool ((<= I I) (and B B) (or B B) (not B)))";
    let mut rng = Rng::with_seed(3);
    let points: Vec<(i64, i64)> = (0..200).map(|_| (rng.i64(1..40), rng.i64(1..40))).collect();
    let examples = |target: &dyn Fn(i64, i64) -> String| {
        points.iter().map(|&(x, y)| (format!("{x} {y}"), target(x, y))).collect::<Vec<_>>()
    };
    let header = format!("(synth-fun f ((x Int) (y Int)) Int ((I Int) (B Bool)) ({grammar}))");
    generalises(&header, &examples(&|x, y| if x <= y { x * y + 1 } else { (x + y) * (x - 1) }.to_string()), 100);
    let header = format!("(synth-fun f ((x Int) (y Int)) Bool ((P Bool) (I Int) (B Bool)) ((P Bool (B)) {grammar}))");
    generalises(&header, &examples(&|x, y| (x + x <= y || y + y <= x).to_string()), 200);
}

#[test]
fn a_reference_expression_is_matched_without_its_operators() {
    let problem = "(define-sort W () (_ BitVec 8)) (declare-var x W) (declare-var y W)
        (synth-fun f ((x W) (y W)) W ((S W)) ((S W (x y #x01 (bvadd S S) (bvand S S) (bvxor S S) (bvlshr S S)))))
        (constraint (= (f x y) ((_ extract 8 1) (bvadd ((_ zero_extend 1) x) ((_ zero_extend 1) y)))))";
    assert_eq!(solve(&ALONE, problem).outcome, Outcome::Solved);
}

#[test]
fn impossible_examples_are_named() {
    let response =
        solve(&ALONE, &format!(r#"{TEXT_HEADER}(constraint (= (f "a b") "b")) (constraint (= (f "a b") "a"))"#));
    assert_eq!((response.outcome, response.reason), (Outcome::Infeasible, Reason::NoFunction));
    assert!(response.detail.contains(r#"(= (f "a b") "a")"#), "{}", response.detail);
    let response =
        solve(&ALONE, &format!(r#"{TEXT_HEADER}(constraint (= (f "q") "q7")) (constraint (= (f "a b") "q"))"#));
    assert_eq!((response.outcome, response.reason), (Outcome::Infeasible, Reason::NothingInGrammar));
    assert!(response.detail.contains(r#"(= (f "a b") "q")"#), "{}", response.detail);
}
