//! Runs the code in the manual. Its Rust is run as doc tests.

use std::fs;
use std::path::Path;
use std::process::Command;

use cyanea::portfolio::OPTIONS;

use crate::c_api::build;
use crate::support::{CYANEA, run, scratch};

/// The fenced blocks of one language. There must be some.
pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let found =
        text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    let found: Vec<String> = found.map(str::to_owned).collect();
    assert!(!found.is_empty(), "{page} has no {language}");
    found
}

#[test]
fn every_c_program_prints_a_solution() {
    let programs = [blocks("README.md", "c"), blocks("docs/embedding.md", "c")].concat();
    for (index, program) in programs.iter().enumerate() {
        let source = scratch("manual").join(format!("manual-{index}.c"));
        fs::write(&source, program).unwrap();
        assert!(run(&mut Command::new(build(&source)), "").output().contains("(define-fun "), "{program}");
    }
}

#[test]
fn every_session_shows_what_the_command_prints() {
    let path = format!("{}:{}", Path::new(CYANEA).with_file_name("").display(), std::env::var("PATH").unwrap());
    for session in blocks("docs/command-line.md", "console") {
        for entry in format!("\n{session}").split("\n$ ").skip(1) {
            let (command, shown) = entry.split_once('\n').unwrap_or((entry, ""));
            let ran = run(Command::new("sh").args(["-c", command]).env("PATH", &path), "");
            assert_eq!((ran.stdout + &ran.stderr).trim_end(), shown.trim_end(), "{command}");
        }
    }
}

#[test]
fn the_options_page_is_the_one_table() {
    let row = |option: &cyanea::portfolio::OptionInfo| {
        format!("| `{}` | {} | {} | {} |\n", option.key, option.values, option.default, option.help)
    };
    let table = format!("|---|---|---|---|\n{}\n", OPTIONS.iter().map(row).collect::<String>());
    assert!(fs::read_to_string("docs/command-line.md").unwrap().contains(&table), "the table should be:\n{table}");
}
