//! `cyanea record`: runs every solver that applies on every problem, each alone.
//!
//! The table is saved as it grows. Run again with the same `--out`, the command fills in only what is missing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use cyanea::sys::file::LockedFile;
use cyanea::{Budget, Cancel, Config, Query, Selector};
use lexopt::{Parser, ValueExt};

use crate::arguments::Arguments;
use crate::display::Progress;
use crate::input::{last_query, located};
use crate::table::{Cell, Column, Run, Table};
use crate::{BAD_INPUT, Failure, complain};

const EXTENSIONS: [&str; 3] = ["sl", "sy", "smt2"];
const RACE_GROWTH: f64 = 4.0;
const SAVE_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Flags {
    out: Option<PathBuf>,
    list: Option<PathBuf>,
    sample: Option<usize>,
    /// The first time limit, which grows only while no solver has answered.
    race: Option<f64>,
    /// Which part, from 1, and of how many.
    part: Option<(usize, usize)>,
}

pub fn run(parser: Parser) -> Result<ExitCode, Failure> {
    let mut flags = Flags::default();
    let Arguments { mut config, files, .. } = Arguments::parse(parser, |flag, parser, _| flags.take(flag, parser))?;
    let out = flags.out.as_deref().ok_or("record needs --out TABLE")?;
    let problems = flags.choose(&files, config.settings().seed)?;
    let mut table = open_table(out, config.limits().0)?;
    // Runs in a table are not queries to learn from.
    let runners = runners(config.set("state", "")?, &mut table)?;
    save(&table, out)?;

    let (mut progress, mut saved) = (Progress::new(problems.len(), "problems"), Instant::now());
    let mut exit_code = ExitCode::SUCCESS;
    for path in &problems {
        if let Err(error) = record_file(path, &runners, flags.race, &mut table) {
            complain(format_args!("{}", located(path, &error)));
            exit_code = ExitCode::from(BAD_INPUT);
        }
        if saved.elapsed() > SAVE_INTERVAL {
            save(&table, out)?;
            saved = Instant::now();
        }
        progress.advance();
    }
    save(&table, out).map(|()| exit_code)
}

impl Flags {
    fn take(&mut self, flag: &str, parser: &mut Parser) -> Result<bool, Failure> {
        match flag {
            "out" => self.out = Some(parser.value()?.into()),
            "list" => self.list = Some(parser.value()?.into()),
            "sample" => self.sample = Some(parser.value()?.parse()?),
            "race" => {
                let seconds: f64 = parser.value()?.parse()?;
                self.race = Some(Some(seconds).filter(|&seconds| seconds > 0.0).ok_or("--race takes seconds above 0")?);
            }
            "part" => {
                let value = parser.value()?.string()?;
                let part = value.split_once('/').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
                self.part = Some(part.filter(|&(a, b)| (1..=b).contains(&a)).ok_or("--part takes I/N, such as 1/2")?);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The problems to run, shuffled so that an interrupted table is a fair sample.
    fn choose(&self, roots: &[PathBuf], seed: u64) -> Result<Vec<PathBuf>, Failure> {
        let mut paths = Vec::new();
        match (&self.list, roots) {
            (None, _) => roots.iter().try_for_each(|root| find_problems(root, &mut paths))?,
            (Some(list), [] | [_]) => {
                let text = fs::read_to_string(list).map_err(|error| format!("{}: {error}", list.display()))?;
                let folder = roots.first().cloned().unwrap_or_default();
                paths.extend(text.lines().filter(|line| !line.is_empty()).map(|line| folder.join(line)));
            }
            _ => return Err("--list takes one FOLDER, which its paths start from".into()),
        }
        if paths.is_empty() {
            return Err(format!("record needs a FOLDER with problems (.{})", EXTENSIONS.join(", .")).into());
        }
        paths.sort();
        fastrand::Rng::with_seed(seed).shuffle(&mut paths);
        let mut taken: BTreeMap<Option<PathBuf>, usize> = BTreeMap::new();
        paths.retain(|path| {
            let count = taken.entry(path.parent().map(Path::to_owned)).or_default();
            *count += 1;
            self.sample.is_none_or(|sample| *count <= sample)
        });
        let (part, parts) = self.part.unwrap_or((1, 1));
        Ok(paths.into_iter().skip(part - 1).step_by(parts).collect())
    }
}

fn find_problems(root: &Path, found: &mut Vec<PathBuf>) -> Result<(), Failure> {
    if root.is_file() {
        found.push(root.to_owned());
        return Ok(());
    }
    for entry in fs::read_dir(root).map_err(|error| format!("{}: {error}", root.display()))? {
        let entry = entry?;
        let is_problem = entry.path().extension().is_some_and(|found| EXTENSIONS.iter().any(|&known| found == known));
        // A link to a folder is not followed, since it could form a cycle.
        if entry.file_type()?.is_dir() || (is_problem && entry.path().is_file()) {
            find_problems(&entry.path(), found)?;
        }
    }
    Ok(())
}

fn open_table(path: &Path, limit: f64) -> Result<Table, Failure> {
    if limit == 0.0 {
        return Err("record needs a time limit above 0".into());
    }
    if !fs::metadata(path).is_ok_and(|metadata| metadata.len() > 0) {
        return Ok(Table { limit, columns: Vec::new(), rows: Vec::new() });
    }
    let table = Table::read(path)?;
    if table.limit != limit {
        return Err(
            format!("{} was recorded with --time {}; use that, or another --out", path.display(), table.limit).into()
        );
    }
    Ok(table)
}

fn save(table: &Table, path: &Path) -> Result<(), Failure> {
    let saved = LockedFile::for_writing(path).and_then(|file| file.replace(table.to_json().as_bytes()));
    saved.map_err(|error| format!("{}: {error}", path.display()).into())
}

/// For each solver, its column and a selector that has no other solver.
fn runners(config: &Config, table: &mut Table) -> Result<Vec<(usize, Selector)>, Failure> {
    let all = Selector::new(config)?;
    let runner = |arm: &cyanea::select::Arm| {
        let column = table.column(Column { solver: arm.name.clone(), resumes: arm.resumes });
        Ok((column, Selector::new(config.clone().set("solvers", &arm.name)?)?))
    };
    all.solvers().map(runner).collect()
}

fn record_file(
    path: &Path,
    runners: &[(usize, Selector)],
    race: Option<f64>,
    table: &mut Table,
) -> Result<(), cyanea::Error> {
    let (query, limit) = (last_query(path)?, table.limit);
    let cells = &mut table.row(Some(path.display().to_string()), query.features().clone()).cells;
    let mut racing: Vec<_> = runners.iter().filter(|(column, _)| cells[*column] == Cell::NotRun).collect();
    let mut seconds = race.map_or(limit, |first| first.min(limit));
    loop {
        for (column, selector) in &racing {
            cells[*column] = run_alone(selector, &query, seconds)?;
        }
        if seconds == limit || cells.iter().filter_map(|cell| cell.run()).any(|run| run.outcome.is_answer()) {
            return Ok(());
        }
        racing.retain(|(column, _)| cells[*column].run().is_some_and(|run| !run.outcome.is_final()));
        seconds = limit.min(RACE_GROWTH * seconds);
    }
}

fn run_alone(selector: &Selector, query: &Query, seconds: f64) -> Result<Cell, cyanea::Error> {
    if selector.arms(query).is_empty() {
        return Ok(Cell::Inapplicable);
    }
    let response = selector.solve(query, Budget::seconds(seconds), &Cancel::new())?;
    Ok(Cell::Ran(Run { outcome: response.outcome, seconds: response.seconds, cost: response.cost }))
}
