//! The SMT child's life: reuse, crashes, deadlines and paused questions. Shell scripts stand in for the solver.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use cyanea::limits::{Limits, Stop};
use cyanea::smt::{Programs, Question, Reply, Smt};
use cyanea::sys::child::Program;
use cyanea::term::{Sort, Terms};

use crate::support::scratch;

/// A solver that notes each start, and runs `on_check` for each `check-sat`.
fn scripted(folder: &Path, on_check: &str) -> Smt {
    let path = folder.join("z3");
    let script = format!(
        "#!/bin/sh\ncd '{}'\necho start >> starts\nwhile read -r line; do case $line in\n\
         *check-sat*) {on_check};;\n*'(echo '*) line=${{line#*\\\"}}; echo \"${{line%\\\"*}}\";;\nesac; done\n",
        folder.display()
    );
    std::fs::write(&path, script).unwrap();
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
    Smt::new(Programs { cvc5: None, z3: Program::find(&path) })
}

fn starts(folder: &Path) -> usize {
    std::fs::read_to_string(folder.join("starts")).unwrap().lines().count()
}

fn ask(smt: &mut Smt, seconds: f64) -> Result<Reply, Stop> {
    let mut terms = Terms::new();
    let question = Question { assertions: &[terms.variable("p", Sort::Bool)], ..Question::default() };
    smt.ask(&terms, question, &Limits::for_time(Duration::from_secs_f64(seconds)))
}

#[test]
fn one_child_serves_many_queries_and_a_crashed_one_is_replaced() {
    let folder = scratch("smt-crash");
    let mut smt = scripted(&folder, "if [ -e crash ]; then rm crash; kill -9 $$; fi; echo unsat");
    for _ in 0..3 {
        smt.serve(&Default::default());
        assert_eq!(ask(&mut smt, 60.0), Ok(Reply::Unsat));
    }
    assert_eq!(starts(&folder), 1);
    std::fs::write(folder.join("crash"), "").unwrap();
    assert!(matches!(ask(&mut smt, 60.0), Ok(Reply::Unknown(_))));
    assert_eq!(ask(&mut smt, 60.0), Ok(Reply::Unsat));
    assert_eq!(starts(&folder), 2);
}

#[test]
fn an_error_voids_the_answer_that_follows_it() {
    let mut smt = scripted(&scratch("smt-error"), "echo '(error \"bad assertion\")'; echo unsat");
    let Ok(Reply::Unknown(doubt)) = ask(&mut smt, 60.0) else { panic!("the answer was believed") };
    assert!(doubt.cause.contains("bad assertion"), "{}", doubt.cause);
}

#[test]
fn a_question_goes_on_after_its_slice_and_is_dropped_with_its_query() {
    let folder = scratch("smt-pause");
    let mut smt = scripted(&folder, "echo asked >> asked; until [ -e go ]; do sleep 0.02; done; rm go; echo unsat");
    let wait_until_asked = |smt: &mut Smt, times: usize| {
        while std::fs::read_to_string(folder.join("asked")).map_or(0, |asked| asked.lines().count()) < times {
            assert_eq!(ask(smt, 0.05), Err(Stop::Time));
        }
    };
    wait_until_asked(&mut smt, 1);
    std::fs::write(folder.join("go"), "").unwrap();
    assert_eq!(ask(&mut smt, 60.0), Ok(Reply::Unsat));
    wait_until_asked(&mut smt, 2);
    assert_eq!(starts(&folder), 1);
    smt.rest();
    wait_until_asked(&mut smt, 3);
    assert_eq!(starts(&folder), 2);
}
