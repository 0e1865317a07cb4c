//! `cyanea replay`: plays the policies against a run table, and reports the paper's Table 2 and Figure 4.

mod plot;
mod score;
mod simulate;

use std::path::PathBuf;
use std::process::ExitCode;

use cyanea::select::{Budgets, Policy, Reward, Settings};
use lexopt::{Parser, ValueExt};

use crate::arguments::Arguments;
use crate::display::Progress;
use crate::table::Table;
use crate::{Failure, print};
use score::{Entry, Family};
use simulate::Simulator;

/// As in the paper.
const SHUFFLES: usize = 20;

pub fn run(parser: Parser) -> Result<ExitCode, Failure> {
    let (mut plot, mut shuffles) = (None::<PathBuf>, SHUFFLES);
    let arguments = Arguments::parse(parser, |flag, parser, _| {
        match flag {
            "plot" => plot = Some(parser.value()?.into()),
            "shuffles" => shuffles = parser.value()?.parse::<std::num::NonZeroU16>()?.get().into(),
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    let table = narrowed(Table::read_all(&arguments.files)?, &arguments)?;
    let simulator = Simulator::new(&table, arguments.config.limits().1);
    let entries = play(&simulator, &contestants(&arguments), shuffles, arguments.config.settings().seed)?;
    let (queries, solvers, limit) = (table.rows.len(), table.columns.len(), table.limit);
    let title = format!("{queries} queries, {solvers} solvers, {limit} s each; means of {shuffles} shuffles");
    let code = print(&format!("{title}\n\n{}", score::report(&entries)))?;
    if let Some(path) = plot {
        std::fs::write(&path, plot::svg(&entries)).map_err(|error| format!("{}: {error}", path.display()))?;
    }
    Ok(code)
}

/// Applies `--time` and `--solvers`.
fn narrowed(mut table: Table, arguments: &Arguments) -> Result<Table, Failure> {
    if arguments.setting("time").is_some() {
        let (seconds, _) = arguments.config.limits();
        if seconds == 0.0 || seconds > table.limit {
            return Err(format!("--time must be above 0, and at most the table's limit of {}", table.limit).into());
        }
        table.limit = seconds;
    }
    let Some(list) = arguments.setting("solvers") else { return Ok(table) };
    let names: Vec<&str> = list.split(',').map(str::trim).collect();
    let is_kept: Vec<bool> = table.columns.iter().map(|column| names.contains(&&*column.solver)).collect();
    if let Some(name) = names.iter().find(|&name| table.columns.iter().all(|column| column.solver != *name)) {
        return Err(format!("the table has no solver `{name}`").into());
    }
    table.columns = kept(&table.columns, &is_kept);
    table.rows.iter_mut().for_each(|row| row.cells = kept(&row.cells, &is_kept));
    Ok(table)
}

fn kept<T: Clone>(items: &[T], is_kept: &[bool]) -> Vec<T> {
    items.iter().zip(is_kept).filter(|(_, is_kept)| **is_kept).map(|(item, _)| item.clone()).collect()
}

/// Each policy with each way of budgeting and each reward, except that what the user has set stays as set.
fn contestants(arguments: &Arguments) -> Vec<Settings> {
    let given = arguments.config.settings();
    let is_free = |key| arguments.setting(key).is_none();
    let mut all = Vec::new();
    for &policy in Policy::ALL.iter().filter(|&&policy| is_free("policy") || policy == given.policy) {
        let has_budgets = policy != Policy::Default && is_free("budgets");
        for &budgets in Budgets::ALL.iter().filter(|&&budgets| has_budgets || budgets == given.budgets) {
            let rewards = Reward::ALL.iter().filter(|&&reward| is_free("reward") || reward == given.reward);
            all.extend(rewards.map(|&reward| Settings { policy, budgets, reward, ..given }));
        }
    }
    all
}

/// The virtual best, then the policies, then the single solvers from best to worst.
fn play(simulator: &Simulator, contestants: &[Settings], shuffles: usize, seed: u64) -> Result<Vec<Entry>, Failure> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut order: Vec<usize> = (0..simulator.table.rows.len()).collect();
    let mut best = Entry::new("virtual best".to_owned(), Family::VirtualBest);
    let mut policies: Vec<Entry> = contestants.iter().map(Entry::of_policy).collect();
    let single = |column: &crate::table::Column| Entry::new(column.solver.clone(), Family::Single);
    let mut singles: Vec<Entry> = simulator.table.columns.iter().map(single).collect();
    let mut progress = Progress::new(shuffles * contestants.len(), "replays");
    for _ in 0..shuffles {
        random.shuffle(&mut order);
        let seed = random.u64(..);
        best.add(order.iter().map(|&row| simulator.virtual_best(row)));
        for (solver, entry) in singles.iter_mut().enumerate() {
            entry.add(order.iter().map(|&row| simulator.alone(row, solver)));
        }
        for (&settings, entry) in contestants.iter().zip(&mut policies) {
            entry.add(simulator.stream(&Settings { seed, ..settings }, &order)?);
            progress.advance();
        }
    }
    singles.sort_by(|a, b| a.par2().total_cmp(&b.par2()));
    Ok([best].into_iter().chain(policies).chain(singles).collect())
}
