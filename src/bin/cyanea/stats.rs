//! `cyanea stats`: what a state file has learned, by solver.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;

use cyanea::portfolio::state::State;
use cyanea::select::{Counts, History, MAX_RECORDS, Run};
use lexopt::Parser;

use crate::arguments::Arguments;
use crate::display::{columns, figure};
use crate::{Failure, print};

pub fn run(parser: Parser) -> Result<ExitCode, Failure> {
    let arguments = Arguments::parse(parser, |_, _, _| Ok(false))?;
    let path = arguments.setting("state").filter(|_| arguments.files.is_empty()).ok_or("stats takes --state FILE")?;
    // To a selector a missing file is an empty history, but here it is more likely a typing error.
    std::fs::metadata(path).map_err(|error| format!("state file {path}: {error}"))?;
    print(&report(State::open(Path::new(path))?.history()))
}

fn report(history: &History) -> String {
    let mut by_solver: BTreeMap<&str, Vec<&Run>> = BTreeMap::new();
    for run in history.records().flat_map(|record| record.runs()) {
        by_solver.entry(&run.solver).or_default().push(run);
    }
    let answered = history.records().filter(|record| record.answer().is_some()).count();
    let heading = ["solver", "runs", "answered", "gave up", "cut off", "median answer (s)", "mean cost"];
    let table = columns(&heading, by_solver.iter().map(|(solver, runs)| line(solver, runs)));
    format!("{} queries, {answered} answered (the latest {MAX_RECORDS} are kept)\n\n{table}", history.len())
}

fn line(solver: &str, runs: &[&Run]) -> Vec<String> {
    let mut counts = Counts::default();
    runs.iter().for_each(|run| counts.add(run.outcome, 1));
    let mut times: Vec<f32> = runs.iter().filter(|run| run.outcome.is_answer()).map(|run| run.seconds).collect();
    times.sort_by(f32::total_cmp);
    vec![
        solver.to_owned(),
        runs.len().to_string(),
        counts.answered.to_string(),
        counts.gave_up.to_string(),
        counts.cut_off.to_string(),
        times.get(times.len() / 2).map_or("-".to_owned(), |&median| figure(median.into())),
        figure(runs.iter().map(|run| f64::from(run.cost)).sum::<f64>() / runs.len() as f64),
    ]
}
