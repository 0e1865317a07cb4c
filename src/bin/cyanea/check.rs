//! `cyanea check`: reads and sort-checks a problem, and verifies an answer to it.

use std::path::Path;
use std::process::ExitCode;

use cyanea::{Cancel, Error, Selector, Status, Verdict};
use lexopt::Parser;

use crate::arguments::Arguments;
use crate::input::{self, last_query, located};
use crate::{BAD_INPUT, Failure, complain, print};

const INVALID: u8 = 1;
const UNDECIDED: u8 = 3;

pub fn run(parser: Parser) -> Result<ExitCode, Failure> {
    let Arguments { config, files, .. } = Arguments::parse(parser, |_, _, _| Ok(false))?;
    let ([file] | [file, _]) = files.as_slice() else { return Err("check takes FILE, and then perhaps ANSWER".into()) };
    let query = match last_query(file) {
        Ok(query) => query,
        Err(error) => return Ok(refuse(file, &error)),
    };
    let Some(answer) = files.get(1) else { return print("ok\n") };
    let selector = Selector::new(&config)?;
    match input::read(answer).and_then(|text| selector.verify(&query, text, None, &Cancel::new())) {
        Ok(Verdict { status: Status::Valid, .. }) => print("valid\n"),
        Ok(Verdict { status: Status::Unknown, detail, .. }) => {
            print(&format!("unknown: {detail}\n")).and(Ok(UNDECIDED.into()))
        }
        Ok(Verdict { detail, .. }) => print(&format!("invalid: {detail}\n")).and(Ok(INVALID.into())),
        Err(error) => Ok(refuse(answer, &error)),
    }
}

fn refuse(file: &Path, error: &Error) -> ExitCode {
    complain(format_args!("{}", located(file, error)));
    ExitCode::from(BAD_INPUT)
}
