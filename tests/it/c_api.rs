//! Builds the programs of `tests/c` and `c-examples` against the shared library, and runs them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{CYANEA, files, run, scratch};

const HEADER: &str = include_str!("../../include/cyanea.h");

/// `cargo test` builds the shared library, but only `cargo build` puts it in a documented place, beside the command.
static LIBRARIES: LazyLock<&Path> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    let folder = Path::new(CYANEA).parent().unwrap();
    cargo.args(["build", "--lib", "--offline", "--target-dir"]).arg(folder.parent().unwrap());
    cargo.args(folder.ends_with("release").then_some("--release"));
    cargo.args(cfg!(not(feature = "http")).then_some("--no-default-features"));
    // Build scripts watch the variables that Cargo gave this test, and would have everything compiled again.
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
            cargo.env_remove(name);
        }
    }
    run(&mut cargo, "").output();
    folder
});

/// Compiles with every warning on, and as an error.
pub fn build(source: &Path) -> PathBuf {
    let is_cpp = source.extension().is_some_and(|extension| extension == "cpp");
    let (compiler, standard) = if is_cpp { ("c++", "-std=c++11") } else { ("cc", "-std=c99") };
    let program = scratch(&format!("built-{}", source.file_name().unwrap().display())).join("program");
    let mut command = Command::new(compiler);
    command.args([standard, "-pedantic", "-Wall", "-Wextra", "-Werror", "-Iinclude", "-o"]).args([&program, source]);
    command.args(["-L", "-Wl,-rpath,"].map(|flag| format!("{flag}{}", LIBRARIES.display())));
    run(command.args(["-lcyanea", "-lpthread", "-lm"]), "").output();
    program
}

/// One test for each scenario of a C file. The library must print nothing in any of them.
macro_rules! scenarios {
    ($file:ident: $($name:ident)+) => {
        mod $file {
            use super::*;

            const SOURCE: &str = concat!("tests/c/", stringify!($file), ".c");
            static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| build(SOURCE.as_ref()));

            #[test]
            fn every_scenario_is_listed() {
                let count = fs::read_to_string(SOURCE).unwrap().matches("SCENARIO(").count();
                assert_eq!(count, [$(stringify!($name)),+].len());
            }

            $(#[test]
            fn $name() {
                run_scenario(&PROGRAM, stringify!($name));
            })+
        }
    };
}

fn run_scenario(program: &Path, name: &str) {
    let folder = scratch(name);
    let mut command = Command::new(program);
    if name == "comma_locale" {
        make_comma_locale(&folder);
        command.env("LOCPATH", &folder);
    }
    let ran = run(command.arg(name).current_dir(&folder), "");
    assert_eq!((ran.code, ran.stdout + &ran.stderr), (0, String::new()));
}

/// Machines need not have such a locale installed, so the test makes the least that will do.
fn make_comma_locale(folder: &Path) {
    fs::write(folder.join("letters"), "<code_set_name> ANSI_X3.4-1968\nCHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n")
        .unwrap();
    let numbers = "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n";
    // It warns of the missing categories, and so does not exit 0.
    run(Command::new("localedef").args(["-c", "-f", "./letters", "./comma"]).current_dir(folder), numbers);
}

scenarios!(hosts: default_sigpipe ignores_sigchld reaps_children_itself fast_interval_timer cancels_from_a_signal_handler
    closed_streams comma_locale small_stack forks eight_threads keeps_its_signals_and_descriptors is_killed);

scenarios!(misuse: null_arguments null_handles_read_as_neutral indices_out_of_range bad_text bad_configurations
    bad_numbers_and_reports calls_from_a_callback no_smt_solver);

scenarios!(features: result_gives_its_parts infeasible_gives_its_reason unsafe_system_gives_its_path
    script_takes_single_bytes verify_gives_a_counterexample plan_outlives_its_selector learning_moves_as_bytes
    callback_answers_pass_the_gate);

fn output_of(source: &str, arguments: &[&str]) -> String {
    let program = build(source.as_ref());
    run(Command::new(&program).args(arguments).current_dir(program.with_file_name("")), "").output()
}

#[test]
fn the_committed_header_is_the_generated_one() {
    assert!(HEADER == include_str!(concat!(env!("OUT_DIR"), "/cyanea.h")), "run `make header`");
}

#[test]
fn random_call_sequences_keep_the_rules() {
    output_of("tests/c/sequences.c", &["1", "6"]);
}

#[test]
fn a_stream_of_queries_leaves_nothing_behind() {
    output_of("tests/c/soak.c", &["500"]);
}

#[test]
fn the_cpp_header_wraps_the_api() {
    output_of("tests/c/wrapper.cpp", &[]);
}

#[test]
fn the_solve_example_answers_the_samples() {
    let output =
        run(Command::new(build("c-examples/solve.c".as_ref())).args(files("c-examples/problems", "sl")), "").output();
    assert_eq!((output.matches("(define-fun").count(), output.matches("\ninfeasible\n").count()), (5, 1), "{output}");
}

#[test]
fn the_plan_example_ends_with_an_answer() {
    assert!(output_of("c-examples/plan.c", &[]).contains("(\n(define-fun larger"));
}

#[test]
fn the_model_checker_decides_every_loop_and_remembers() {
    let program = build("c-examples/model_checker.c".as_ref());
    let check = || run(Command::new(&program).arg(program.with_file_name("state")), "").output();
    let (first, second) = (check(), check());
    for output in [&first, &second] {
        let counts = ["safe, by", "ends, by", "unsafe: (inv 0 7)"].map(|claim| output.matches(claim).count());
        assert_eq!(counts, [4, 4, 1], "{output}");
    }
    assert!(first.starts_with("starting from 0 ") && second.starts_with("starting from 10 "), "{first}{second}");
}
