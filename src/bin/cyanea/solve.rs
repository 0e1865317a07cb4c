//! `cyanea solve`: one standard response for each `check-synth`.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitCode;

use cyanea::{Budget, Cancel, Config, Error, ErrorKind, Level, Outcome, Query, Reason, Response, Selector};
use lexopt::{Parser, ValueExt};

use crate::arguments::Arguments;
use crate::input::{Queries, STDIN, located, open};
use crate::{BAD_INPUT, Failure, complain, print};

/// Returns the cursor to the start of the line, and clears the line.
const ERASE_LINE: &str = "\r\x1b[K";

struct Answerer {
    selector: Selector,
    json: bool,
    shows_progress: bool,
}

pub fn run(parser: Parser) -> Result<ExitCode, Failure> {
    let mut json = false;
    let Arguments { mut config, mut files, .. } = Arguments::parse(parser, |flag, parser, config| {
        json |= flag == "json";
        Ok(flag == "json" || cvc5_flag(flag, parser, config)?)
    })?;
    let shows_progress = io::stderr().is_terminal();
    if shows_progress {
        config.set_log(|level, message| match level {
            Level::Warning => eprintln!("{ERASE_LINE}cyanea: warning: {message}"),
            Level::Progress => eprint!("{ERASE_LINE}{:.78}", message.replace(char::is_control, " ")),
        });
    }
    if files.is_empty() {
        files.push(STDIN.into());
    }
    let answerer = Answerer { selector: Selector::new(&config)?, json, shows_progress };
    let mut code = ExitCode::SUCCESS;
    for file in &files {
        // A bad file does not keep the later ones from being answered.
        if let Err(failure) = answerer.answer_all(file) {
            let error: Box<Error> = failure.downcast()?;
            complain(format_args!("{}", located(file, &error)));
            code = ExitCode::from(BAD_INPUT);
        }
    }
    Ok(code)
}

/// Takes the flags that tools pass to cvc5 for SyGuS.
fn cvc5_flag(flag: &str, parser: &mut Parser, config: &mut Config) -> Result<bool, Failure> {
    match flag {
        "lang" => match parser.value()?.string()?.as_str() {
            "sygus" | "sygus1" | "sygus2" | "smt2" | "auto" => {}
            other => return Err(format!("--lang={other} is not a language that cyanea reads").into()),
        },
        "tlimit" => match parser.value()?.parse::<u64>()? {
            0 => {}
            milliseconds => drop(config.set("time", &format!("{milliseconds}e-3"))?),
        },
        _ => return Ok(false),
    }
    Ok(true)
}

impl Answerer {
    fn answer_all(&self, file: &Path) -> Result<(), Failure> {
        let (mut queries, mut count) = (Queries::new(open(file)?), 0);
        while let Some(query) = queries.next_query()? {
            self.answer(file, &query)?;
            count += 1;
        }
        if count == 0 && file != Path::new(STDIN) {
            complain(format_args!("{}: warning: there is no check-synth to answer", file.display()));
        }
        Ok(())
    }

    fn answer(&self, file: &Path, query: &Query) -> Result<(), Failure> {
        match self.selector.solve_then(query, Budget::default(), &Cancel::new(), |response| self.show(file, response)) {
            // The caller waits for a response, so this one is `fail`, and stderr says what to install.
            Err(error) if error.kind == ErrorKind::MissingSolver => {
                let failure = Response::new(Outcome::GaveUp, Reason::MissingSolver, error.message);
                self.show(file, Response { text: query.failure_text().into(), ..failure })
            }
            shown => shown?,
        }
    }

    fn show(&self, file: &Path, response: Response) -> Result<(), Failure> {
        if self.shows_progress {
            eprint!("{ERASE_LINE}");
        }
        let nothing_ran = response.outcome == Outcome::GaveUp && response.attempts.is_empty();
        if !response.detail.is_empty() && (self.shows_progress || nothing_ran) {
            complain(format_args!("{}: {}", file.display(), response.detail));
        }
        if !self.json {
            return print(&(response.text + "\n")).map(drop);
        }
        let mut trace = response.to_json();
        trace["file"] = file.to_string_lossy().into();
        print(&format!("{trace}\n")).map(drop)
    }
}
