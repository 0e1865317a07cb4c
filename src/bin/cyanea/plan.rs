//! `cyanea plan`: the steps that `solve` would start with, and the evidence behind them. It runs and learns nothing.

use std::process::ExitCode;

use cyanea::select::{self, Arm, Counts, Evidence, Policy, Record, Request};
use cyanea::{Budget, Config, Query, Selector};
use lexopt::Parser;

use crate::arguments::Arguments;
use crate::display::{columns, figure};
use crate::input::{last_query, located};
use crate::{BAD_INPUT, Failure, complain, print};

pub fn run(parser: Parser) -> Result<ExitCode, Failure> {
    let Arguments { config, files, .. } = Arguments::parse(parser, |_, _, _| Ok(false))?;
    let [path] = &files[..] else { return Err("plan takes one FILE".into()) };
    let query = match last_query(path) {
        Ok(query) => query,
        Err(error) => {
            complain(format_args!("{}", located(path, &error)));
            return Ok(ExitCode::from(BAD_INPUT));
        }
    };
    print(&report(&Selector::new(&config)?, &config, &query)?)
}

fn report(selector: &Selector, config: &Config, query: &Query) -> Result<String, Failure> {
    let plan = selector.plan(query, Budget::default())?;
    let (settings, (seconds, cost), arms) = (config.settings(), config.limits(), selector.arms(query));
    let (evidence, known) = selector.with_history(|history| {
        let record = Record::new(history.next_stamp(0, 0), query.features().clone(), seconds, cost);
        (select::evidence(&settings, history, &Request::whole(&arms, &record)), history.len())
    });
    let class = query.features().class().map(|class| class.to_string()).unwrap_or_default();
    let mut text = format!("class {class}; policy {}; {known} queries of history\n\n", settings.policy);
    let steps = plan.steps().iter().map(|step| vec![step.solver.clone(), figure(step.seconds), figure(step.cost)]);
    text += &columns(&["step", "seconds", "cost"], steps);
    text += "\n";
    text += &evidence_table(settings.policy, &arms, &evidence?);
    let others: Vec<&str> = selector.solvers().filter(|arm| !arms.contains(arm)).map(|arm| &*arm.name).collect();
    if !others.is_empty() {
        text += &format!("\nDo not apply: {}\n", others.join(", "));
    }
    Ok(text)
}

fn evidence_table(policy: Policy, arms: &[Arm], evidence: &[Evidence]) -> String {
    let mut ranked: Vec<(&Arm, &Evidence)> = arms.iter().zip(evidence).collect();
    ranked.sort_by(|(_, a), (_, b)| b.score.total_cmp(&a.score));
    if policy != Policy::Default {
        let line = |(arm, evidence): (&Arm, &Evidence)| {
            vec![arm.name.clone(), figure(evidence.score), evidence.nearby.answered.to_string()]
        };
        return columns(&["solver", "reward", "of the nearest answers"], ranked.into_iter().map(line));
    }
    let counts = |Counts { answered, gave_up, cut_off }| format!("{answered}/{gave_up}/{cut_off}");
    let line = |(arm, evidence): (&Arm, &Evidence)| {
        let chance = format!("{:.0}%", 100.0 * evidence.score);
        vec![arm.name.clone(), chance, counts(evidence.nearby), counts(evidence.prior)]
    };
    let table =
        columns(&["solver", "chance alone", "on similar queries", "in the prior"], ranked.into_iter().map(line));
    table + "Runs are counted as answered/gave up/cut off.\n"
}
