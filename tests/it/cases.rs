//! Holds the command to the first line of every file in `tests/cases`: `; expect: solved`, `infeasible`, `not-solved`
//! or `error`. A file's `.answer`, where there is one, is a solution that the gate must accept.

use std::fs;
use std::path::Path;

use crate::support::{AMPLE_SECONDS, Ran, cyanea, files};

/// For the cases that may search without end.
const BRIEF_SECONDS: f64 = 0.5;

fn fault(path: &Path) -> Option<String> {
    let (name, text) = (path.to_str().unwrap(), fs::read_to_string(path).unwrap());
    let expected = text.split_whitespace().nth(2).unwrap();
    let seconds = if expected == "not-solved" { BRIEF_SECONDS } else { AMPLE_SECONDS };
    let Ran { code, stdout, stderr } = cyanea(&["solve", "--time", &seconds.to_string(), name], "");
    let responses = stdout.lines().filter(|line| ["(", "infeasible", "fail"].contains(line)).count();
    let answered = code == 0 && stderr.is_empty() && responses == text.matches("(check-synth)").count();
    let is_right = match expected {
        "error" => code == 2 && stderr.strip_prefix(name).is_some_and(is_located),
        "infeasible" => answered && stdout == "infeasible\n",
        "not-solved" => answered && ["infeasible\n", "fail\n"].contains(&stdout.as_str()),
        "solved" => {
            let last = &stdout[stdout.rfind("(\n").unwrap_or(0)..];
            answered && cyanea(&["check", name, "-"], last).stdout == "valid\n"
        }
        _ => false,
    };
    (!is_right).then(|| format!("{name}: expected {expected}, but got exit {code}: {stdout}{stderr}"))
}

/// Whether this is `:LINE:COLUMN: cause`.
fn is_located(rest: &str) -> bool {
    matches!(rest.splitn(4, ':').collect::<Vec<_>>()[..], ["", line, column, _] if [line, column].iter().all(|n| n.parse::<u32>().is_ok()))
}

#[test]
fn every_case_ends_as_its_first_line_says() {
    let faults: Vec<String> = files("tests/cases", "sl").iter().filter_map(|path| fault(path)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_given_answer_is_valid() {
    for answer in files("tests/cases", "answer") {
        let problem = answer.with_extension("sl");
        let checked = cyanea(&["check", problem.to_str().unwrap(), answer.to_str().unwrap()], "");
        assert_eq!(checked.output(), "valid\n", "{}", answer.display());
    }
}
