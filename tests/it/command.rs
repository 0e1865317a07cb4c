//! `cyanea solve` and `cyanea check`, as scripts and other tools use them.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::{CYANEA, cyanea, run, scratch};

const PROBLEM: &str =
    "(set-logic LIA)(synth-fun f ((x Int)) Int ((I Int)) ((I Int (x 1))))(constraint (= (f 2) 2))(check-synth)";
const ANSWER: &str = "(\n(define-fun f ((x Int)) Int x)\n)\n";
const SAMPLE: &str = "c-examples/problems/1-larger.sl";

#[test]
fn each_check_is_answered_while_the_pipe_stays_open() {
    let mut child =
        Command::new(CYANEA).arg("--lang=sygus2").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    for (piece, expected) in [(PROBLEM, ANSWER), ("(constraint (= (f 3) 1))(check-synth)", "infeasible\n")] {
        stdin.write_all(piece.as_bytes()).unwrap();
        let mut response = String::new();
        expected.lines().for_each(|_| _ = stdout.read_line(&mut response).unwrap());
        assert_eq!(response, expected);
    }
    stdin.write_all(b"(exit)").unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn it_starts_as_cvc5_does() {
    for arguments in [&[SAMPLE][..], &["--lang", "sygus2", "--tlimit=60000", SAMPLE]] {
        assert!(cyanea(arguments, "").output().starts_with("(\n(define-fun larger "));
    }
    assert_eq!(cyanea(&[], PROBLEM).output(), ANSWER);
}

#[test]
fn bad_input_is_located_and_the_rest_is_answered() {
    let ran = cyanea(&["solve", "absent.sl", "-", SAMPLE], &format!("{PROBLEM}\n(constraint y)"));
    assert!(ran.code == 2 && ran.stdout.starts_with(ANSWER) && ran.stdout.contains("larger"), "{ran:?}");
    let lines: Vec<&str> = ran.stderr.lines().collect();
    assert!(
        lines.len() == 2 && lines[0].starts_with("absent.sl: ") && lines[1].starts_with("<stdin>:2:13: "),
        "{ran:?}"
    );
}

#[test]
fn bad_arguments_are_named() {
    for (arguments, word) in
        [("--fast", "--fast"), ("--time x", "time"), ("--set k", "KEY=VALUE"), ("--solvers x", "`x`")]
    {
        let ran = cyanea(&arguments.split(' ').collect::<Vec<_>>(), PROBLEM);
        assert!(ran.code == 2 && ran.stdout.is_empty() && ran.stderr.contains(word), "{ran:?}");
    }
}

#[test]
fn json_is_one_trace_a_line() {
    let output = cyanea(&["solve", "--json", "--solvers", "astar"], &format!("{PROBLEM}(check-synth)")).output();
    let traces: Vec<Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((traces.len(), &traces[1]["outcome"], &traces[1]["text"]), (2, &"solved".into(), &ANSWER.trim().into()));
    assert_eq!((&traces[0]["steps"][0]["solver"], &traces[0]["functions"][0]["body"]), (&"astar".into(), &"x".into()));
}

#[test]
fn with_no_smt_solver_it_says_what_to_install() {
    let without = |input| run(Command::new(CYANEA).args(["--time", "2"]).env("PATH", ""), input);
    assert_eq!(without(PROBLEM).output(), ANSWER);
    let ran = without(
        "(set-logic NIA)(synth-fun f ((x Int)) Int ((I Int)) ((I Int (x (* x x)))))
         (declare-var x Int)(constraint (>= (f x) (- (* 2 x) 1)))(check-synth)",
    );
    assert!(ran.code == 0 && ran.stdout == "fail\n" && ran.stderr.contains("install cvc5 or z3"), "{ran:?}");
}

#[test]
fn check_tells_valid_from_invalid_and_from_unreadable() {
    let path = scratch("check").join("problem.sl");
    fs::write(&path, PROBLEM.replace("(check-synth)", "")).unwrap();
    let path = path.to_str().unwrap();
    assert_eq!(cyanea(&["check", path], "").output(), "ok\n");
    for (body, code, start) in
        [("x", 0, "valid"), ("1", 1, "invalid: the constraint"), ("2", 1, "invalid: the body"), ("y", 2, "<stdin>:1:")]
    {
        let ran = cyanea(&["check", path, "-"], &format!("(define-fun f ((x Int)) Int {body})"));
        assert!(ran.code == code && (ran.stdout.clone() + &ran.stderr).starts_with(start), "{ran:?}");
    }
}
