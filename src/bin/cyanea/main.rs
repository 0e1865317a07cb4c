//! The `cyanea` command: one file a subcommand, over the library's Rust API.

mod arguments;
mod check;
mod display;
mod input;
mod plan;
mod prior;
mod record;
mod replay;
mod solve;
mod stats;
mod table;

use std::io::{self, Write};
use std::process::ExitCode;

use cyanea::limits::on_deep_stack;
use cyanea::portfolio::OPTIONS;
use lexopt::Parser;

const USAGE: &str = "\
Answers program synthesis (SyGuS) queries, and learns which solver to try and for how long.

Usage:
  cyanea solve [OPTIONS] [--json] [FILE...]  answer each check-synth; with no FILE, read stdin
  cyanea FILE                                the same, for tools that start cvc5 today
  cyanea check [OPTIONS] FILE [ANSWER]       read and sort-check a problem; with ANSWER, verify it
  cyanea plan [OPTIONS] FILE                 the plan, and the evidence behind it
  cyanea stats --state FILE                  what has been learned, by solver
  cyanea record [OPTIONS] FOLDER --out T     run every solver on every problem, and write the table T
      [--sample N] [--list FILE] [--part I/N] [--race SECONDS]
  cyanea replay [OPTIONS] T...               compare the policies on run tables
      [--plot F.svg] [--shuffles N]
  cyanea prior T...                          sum run tables into the text of the built-in prior
  cyanea options                             list the keys that --set takes

Options:
  --time SECONDS    the limit for each query (default 100)
  --state FILE      keep what is learned in FILE
  --solvers A,B     choose among these solvers only
  --set KEY=VALUE   set any option
  --help, --version
";

/// Why a subcommand ended early. It is printed on stderr, and the exit code is 2.
type Failure = Box<dyn std::error::Error>;
type Subcommand = fn(Parser) -> Result<ExitCode, Failure>;

const SUBCOMMANDS: &[(&str, Subcommand)] = &[
    // One line each, and one in `USAGE`.
    ("solve", solve::run),
    ("check", check::run),
    ("plan", plan::run),
    ("stats", stats::run),
    ("record", record::run),
    ("replay", replay::run),
    ("prior", prior::run),
    ("options", |_| list_options()),
    ("help", |_| print(USAGE)),
];

const BAD_INPUT: u8 = 2;

fn main() -> ExitCode {
    // One deep stack for the whole run saves the library from mapping one for each call.
    on_deep_stack(dispatch).unwrap_or_else(|failure| {
        if !is_closed_output(&failure) {
            complain(format_args!("cyanea: {failure}"));
        }
        ExitCode::from(BAD_INPUT)
    })
}

fn dispatch() -> Result<ExitCode, Failure> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let has_flag = |flags: [&str; 2]| {
        words.iter().take_while(|&word| word != "--").any(|word| flags.iter().any(|flag| word == flag))
    };
    if has_flag(["--help", "-h"]) {
        return print(USAGE);
    }
    if has_flag(["--version", "-V"]) {
        return print(concat!("cyanea ", env!("CARGO_PKG_VERSION"), "\n"));
    }
    match SUBCOMMANDS.iter().find(|(name, _)| words.first().is_some_and(|word| word == name)) {
        Some((_, run)) => run(Parser::from_args(&words[1..])),
        None if words.is_empty() && io::IsTerminal::is_terminal(&io::stdin()) => print(USAGE),
        None => solve::run(Parser::from_args(words)),
    }
}

fn list_options() -> Result<ExitCode, Failure> {
    let describe = |option: &cyanea::portfolio::OptionInfo| {
        let default = if option.default.is_empty() { String::new() } else { format!("; default {}", option.default) };
        format!("{} ({}{default})\n    {}\n", option.key, option.values, option.help)
    };
    print(&OPTIONS.iter().map(describe).collect::<String>())
}

/// Writes whole lines to stdout at once, and flushes. Unlike `print!`, it does not panic when the reader has gone.
fn print(text: &str) -> Result<ExitCode, Failure> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// Writes one line to stderr, if anyone is there to read it.
fn complain(message: std::fmt::Arguments) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

fn is_closed_output(failure: &Failure) -> bool {
    failure.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
