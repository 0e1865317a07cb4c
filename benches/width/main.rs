//! Times each feature through C, Rust and the command line. `scripts/bench` builds the other programs and runs this.
//!
//! Arguments: the program of `calls.c`, then `LANGUAGE=PROGRAM` for each binding. A figure is the median of as many
//! calls as fit in a moment, after one that warms up.

mod inputs;

use std::fs;
use std::hint::black_box;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use cyanea::select::MAX_RECORDS;
use cyanea::{Budget, Cancel, Config, Observation, Outcome, Query, Selector, Status};
use inputs::{Input, examples, logical, transition_system};

const MOMENT: Duration = Duration::from_millis(300);
const CYANEA: &str = env!("CARGO_BIN_EXE_cyanea");

/// One row. Calls take the inputs in turn.
struct Case {
    feature: &'static str,
    label: String,
    inputs: Vec<Input>,
    /// The number of queries that the selector starts with.
    history: usize,
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add = |feature, label, inputs, history| cases.push(Case { feature, label, inputs, history });
    for feature in ["read", "verify", "solve"] {
        let largest = if feature == "read" { 100_000 } else { 10_000 };
        for count in [10, 1000, largest] {
            add(feature, format!("{count} examples"), vec![examples(count)], 0);
        }
        for count in if feature == "read" { [50, 5000] } else { [10, 100] } {
            add(feature, format!("a loop with {count} counters"), vec![transition_system(count)], 0);
        }
    }
    add("solve", "a stream of easy logical queries".into(), (0..100).map(logical).collect(), 0);
    for feature in ["plan", "report", "load", "save", "merge"] {
        for history in [100, 1000, MAX_RECORDS] {
            add(feature, format!("{history} queries of history"), vec![logical(0)], history);
        }
    }
    cases
}

/// The median of what `call` measures, in microseconds. It is given the number of the call.
fn median(mut call: impl FnMut(usize) -> Duration) -> f64 {
    let warming = call(0);
    let (start, mut times) = (Instant::now(), Vec::new());
    while warming < 10 * MOMENT && start.elapsed() < MOMENT {
        times.push(call(times.len() + 1));
    }
    times.sort();
    times.get(times.len() / 2).unwrap_or(&warming).as_secs_f64() * 1e6
}

fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    black_box(work());
    start.elapsed()
}

fn through_rust(case: &Case, state: &[u8]) -> f64 {
    let (selector, cancel, budget) = (Selector::new(&Config::new()).unwrap(), Cancel::new(), Budget::seconds(10.0));
    selector.load(state).unwrap();
    let query = Query::parse(&case.inputs[0].problem).unwrap();
    median(|call| {
        let Input { problem, answer } = &case.inputs[call % case.inputs.len()];
        match case.feature {
            "read" => timed(|| Query::parse(problem).unwrap()),
            "plan" => timed(|| selector.plan(&query, budget).unwrap()),
            "report" => {
                let plan = selector.plan(&query, budget).unwrap();
                timed(|| plan.report(0, Observation::new(Outcome::Solved, 0.001, 0.4)).unwrap())
            }
            "solve" => timed(|| {
                let response = selector.solve(&Query::parse(problem).unwrap(), budget, &cancel).unwrap();
                assert_eq!(response.outcome, Outcome::Solved);
            }),
            "verify" => {
                timed(|| assert_eq!(selector.verify(&query, answer, None, &cancel).unwrap().status, Status::Valid))
            }
            "load" => timed(|| selector.load(state).unwrap()),
            "save" => timed(|| selector.save().unwrap()),
            _ => timed(|| selector.merge(state).unwrap()),
        }
    })
}

/// The time of one whole process. `{}` in an argument stands for the number of an input.
fn through_process(program: &str, arguments: &[&str], inputs: usize) -> f64 {
    median(|call| {
        let arguments = arguments.iter().map(|argument| argument.replace("{}", &(call % inputs).to_string()));
        let mut command = Command::new(program);
        command.args(arguments).stdout(Stdio::null()).stderr(Stdio::null());
        timed(|| assert!(command.status().unwrap().success(), "{command:?}"))
    })
}

fn through_command(case: &Case) -> Option<f64> {
    let arguments: &[&str] = match case.feature {
        "read" => &["check", "{}.sl"],
        "verify" => &["check", "{}.sl", "answer"],
        "solve" => &["solve", "--time", "10", "{}.sl"],
        "plan" => &["plan", "--state", "state", "{}.sl"],
        "load" => &["stats", "--state", "state"],
        _ => return None,
    };
    Some(through_process(CYANEA, arguments, case.inputs.len()))
}

fn output_of(command: &mut Command) -> String {
    let output = command.stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "{command:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn show(microseconds: f64) -> String {
    match microseconds {
        ..1.0 => format!("{:.0} ns", microseconds * 1e3),
        ..1000.0 => format!("{microseconds:.1} µs"),
        _ => format!("{:.2} ms", microseconds / 1e3),
    }
}

fn print_row(case: &Case, state: &[u8], c_program: &str) {
    fs::write("state", state).unwrap();
    fs::write("answer", &case.inputs[0].answer).unwrap();
    let names: Vec<String> = (0..case.inputs.len()).map(|index| format!("{index}.sl")).collect();
    names.iter().zip(&case.inputs).for_each(|(name, input)| fs::write(name, &input.problem).unwrap());
    let c_output = output_of(Command::new(c_program).args([case.feature, "state", "answer"]).args(&names));
    let (c_time, peak_kb) = c_output.trim().split_once('\t').unwrap();
    let (c_time, peak_mb) = (c_time.parse::<f64>().unwrap(), peak_kb.parse::<f64>().unwrap() / 1024.0);
    let note = match case.feature {
        "read" => format!("{:.0} MB/s", case.inputs[0].problem.len() as f64 / c_time),
        "solve" if names.len() > 1 => {
            format!("starting cvc5: {}", show(through_process("cvc5", &["--lang=sygus2", "{}.sl"], names.len())))
        }
        "save" => format!("{} kB", state.len() >> 10),
        _ => String::new(),
    };
    let (rust, command) = (show(through_rust(case, state)), through_command(case).map(show).unwrap_or_default());
    println!(
        "| {} | {} | {} | {rust} | {command} | {peak_mb:.0} MB | {note} |",
        case.feature,
        case.label,
        show(c_time)
    );
}

fn main() {
    let programs: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let Some((c_program, bindings)) = programs.split_first() else { return println!("Run scripts/bench instead.") };
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("width");
    fs::create_dir_all(&folder).and_then(|()| std::env::set_current_dir(folder)).unwrap();

    println!("| Feature | Input | C | Rust | One command | Peak, in C | Note |\n|---|---|--:|--:|--:|--:|---|");
    let mut states = std::collections::HashMap::new();
    for case in cases() {
        print_row(&case, states.entry(case.history).or_insert_with(|| inputs::state(case.history)), c_program);
    }
    for queries in [30, 300] {
        fs::write("table.json", inputs::table(queries)).unwrap();
        println!(
            "| replay | a table of {queries} queries | | | {} | | |",
            show(through_process(CYANEA, &["replay", "table.json"], 1))
        );
    }

    println!("\n| From | An empty call | Read 10 examples | Solve them |\n|---|--:|--:|--:|");
    fs::write("0.sl", examples(10).problem).unwrap();
    for (language, program) in bindings.iter().filter_map(|binding| binding.split_once('=')) {
        let output = output_of(Command::new(program).arg("0.sl"));
        let times = output.lines().map(|line| show(line.split_once('\t').unwrap().1.parse().unwrap()));
        println!("| {language} | {} |", times.collect::<Vec<_>>().join(" | "));
    }
}
