//! The subcommands `plan`, `stats`, `record`, `replay` and `prior`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{cyanea, scratch};

const DOUBLE: &str = "(set-logic LIA) (synth-fun secret_name ((x Int)) Int ((S Int)) ((S Int (x 1 (+ S S)))))
    (constraint (= (secret_name 1) 2)) (constraint (= (secret_name 4) 8)) (check-synth)";
const QUITTER: &str = r#"command.quitter=["sh", "-c", "echo fail"]"#;

fn write(folder: &Path, name: &str, text: &str) -> String {
    fs::write(folder.join(name), text).unwrap();
    folder.join(name).to_str().unwrap().to_owned()
}

/// The cells of the first line that starts with `name`, after the name.
#[track_caller]
fn cells<'a>(report: &'a str, name: &str) -> Vec<&'a str> {
    let line = report.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix("  "));
    line.unwrap_or_else(|| panic!("no `{name}` in\n{report}")).split_whitespace().collect()
}

#[test]
fn plan_and_stats_show_what_solve_learned() {
    let folder = scratch("plan-and-stats");
    let (problem, state) = (write(&folder, "double.sl", DOUBLE), write(&folder, "state", ""));
    cyanea(&["solve", "--state", &state, "--solvers", "bottom-up", &problem, &problem], "").output();
    let learned = fs::read(&state).unwrap();
    assert!(!String::from_utf8_lossy(&learned).contains("secret_name"));

    // A run with other solvers keeps the records of these.
    cyanea(&["solve", "--state", &state, "--set", QUITTER, "--solvers", "quitter", &problem], "").output();
    let stats = cyanea(&["stats", "--state", &state], "").output();
    assert!(stats.starts_with("3 queries, 2 answered"), "{stats}");
    assert_eq!(cells(&stats, "bottom-up")[..4], ["2", "2", "0", "0"]);
    assert_eq!(cells(&stats, "quitter")[..4], ["1", "0", "1", "0"]);

    let learned = fs::read(&state).unwrap();
    let plan = cyanea(&["plan", "--state", &state, "--solvers", "astar,bottom-up", &problem], "").output();
    assert!(plan.contains("class examples/arithmetic/grammar") && plan.contains(" 2/0/0 "), "{plan}");
    assert_eq!(fs::read(&state).unwrap(), learned);

    let malformed = cyanea(&["plan", &write(&folder, "bad.sl", "(constraint y)")], "");
    assert!(malformed.code == 2 && malformed.stderr.contains("bad.sl:1:13: "), "{malformed:?}");
    assert_eq!(cyanea(&["stats", "--state", &format!("{state}-missing")], "").code, 2);
}

#[test]
fn record_resumes_and_its_tables_feed_replay_and_prior() {
    let (folder, out) = (scratch("record-problems"), scratch("record-tables"));
    for name in ["a.sl", "b.sl", "c.sl", "notes.txt"] {
        write(&folder, name, DOUBLE);
    }
    let tables = ["1.json", "2.json"].map(|name| write(&out, name, ""));
    let record = |table: &str, more: &[&str]| {
        cyanea(&[&["record", folder.to_str().unwrap(), "--set", QUITTER, "--out", table], more].concat(), "").output();
        serde_json::from_slice::<Value>(&fs::read(table).unwrap()).unwrap()["queries"].take()
    };
    let first = record(&tables[0], &["--solvers", "bottom-up", "--part", "1/2"]);
    let resumed = record(&tables[0], &["--solvers", "bottom-up,quitter", "--part", "1/2"]);
    assert_eq!(resumed.as_array().unwrap().len(), 2);
    assert_eq!(resumed[1]["seconds"], json!([first[1]["seconds"][0].as_f64().unwrap(), null]));
    assert_eq!(resumed[1]["outcomes"], json!(["solved", "gave-up"]));
    assert!(resumed[1]["stopped"][1].as_f64().unwrap() < 100.0 && resumed[1]["costs"][0] == 0.4);
    assert_eq!(record(&tables[1], &["--solvers", "astar", "--sample", "1"]).as_array().unwrap().len(), 1);
    record(&tables[1], &["--solvers", "astar"]);

    let report = cyanea(&["replay", &tables[0], &tables[1], "--shuffles", "2"], "").output();
    let solved = ["virtual best", "default (time)", "bottom-up", "quitter"].map(|name| cells(&report, name)[1]);
    assert_eq!(solved, ["3.0", "3.0", "2.0", "0.0"]);
    let prior = cyanea(&["prior", &tables[0], &tables[1]], "").output();
    assert!(
        prior.contains("\nexamples/arithmetic/grammar/small quitter: g") && prior.contains("\nany astar: a"),
        "{prior}"
    );
}

#[test]
fn a_race_lengthens_runs_only_until_one_solver_answers() {
    let folder = scratch("race");
    let (problem, table) = (write(&folder, "double.sl", DOUBLE), write(&folder, "table.json", ""));
    let sleeper = r#"command.sleeper=["sh", "-c", "sleep 600"]"#;
    let stopped = |solvers: &str, time: &str| {
        fs::write(&table, "").unwrap();
        let flags = ["--set", sleeper, "--solvers", solvers, "--race", "0.02", "--time", time, "--out", &table];
        cyanea(&[&["record", &problem], &flags[..]].concat(), "").output();
        let table: Value = serde_json::from_slice(&fs::read(&table).unwrap()).unwrap();
        table["queries"][0]["stopped"].as_array().unwrap().last().unwrap().as_f64().unwrap()
    };
    assert!(stopped("bottom-up,sleeper", "300") < 100.0);
    assert!(stopped("sleeper", "0.3") > 0.2);
}

#[test]
fn replay_scores_a_table_as_worked_out_by_hand() {
    let folder = scratch("replay");
    let queries = json!([
        {"features": [0], "seconds": [5, null, 1], "costs": [0.4, 900, 50000]},
        {"features": [1], "seconds": [null, 2, null], "costs": [0.4, 1000, 900]},
        {"features": [2], "seconds": [null, null, null]},
        {"features": [3], "seconds": [0, null, null], "outcomes": ["solved", "inapplicable", "gave-up"]},
    ]);
    let table = json!({"limit": 10, "solvers": ["<a> & b", "m-p1", "m-p2"], "queries": queries});
    let (table, plot) = (write(&folder, "table.json", &table.to_string()), write(&folder, "plot.svg", ""));
    let report = cyanea(&["replay", &table, "--plot", &plot], "").output();
    // PAR-2 is 1 + 2 + 20 + 0. The time reward is 0.9^4 + 0.8^4 + 1, and the cost reward 1 + 0.99^4 + 1.
    assert_eq!(cells(&report, "virtual best"), ["75.0%", "3.0", "23.0", "5.75", "0", "3.0", "2.1", "1.00", "334"]);
    assert_eq!(cells(&report, "<a> & b")[..5], ["50.0%", "2.0", "45.0", "11.2", "5.50"]);
    // On the first query, a third of the time is too little for one solver, and a third of the tokens for the other.
    assert_eq!(cells(&report, "knn linear (time)")[..3], ["50.0%", "2.0", "±0.0"]);
    assert_eq!(report.lines().filter(|line| line.contains('±')).count(), 3 + 2 * 2 * 3);
    assert_eq!(cyanea(&["replay", &table], "").output(), report);
    let svg = fs::read_to_string(plot).unwrap();
    assert!(svg.contains(">&lt;a&gt; &amp; b<") && svg.matches("<polyline").count() == 7, "{svg}");

    let narrow = cyanea(&["replay", &table, "--set", "policy=knn", "--solvers", "m-p1,m-p2", "--time", "1.5"], "");
    let narrow = narrow.output();
    assert!(cells(&narrow, "virtual best")[1] == "1.0" && !narrow.contains("default"), "{narrow}");
}

#[test]
fn a_bad_table_is_refused_with_its_cause() {
    let folder = scratch("replay-bad");
    let with = |queries: &str| format!(r#"{{"limit": 1, "solvers": ["a"], "queries": [{queries}]}}"#);
    let cases = [
        ("{".to_owned(), "line 1"),
        (r#"{"limit": 0}"#.to_owned(), "`limit`"),
        (r#"{"limit": 1, "solvers": ["a", "a"]}"#.to_owned(), "twice"),
        (with(""), "no queries"),
        (with(r#"{"features": [], "seconds": [1, 2]}"#), "query 1: `seconds`"),
        (with(r#"{"features": [], "seconds": [-1]}"#), "not negative"),
        (with(r#"{"features": [], "seconds": [1], "outcomes": ["gave-up"]}"#), "does not agree"),
        (with(r#"{"features": [], "seconds": [1]}, {"features": [1], "seconds": [1]}"#), "query 2"),
    ];
    for (table, cause) in cases {
        let ran = cyanea(&["replay", &write(&folder, "table.json", &table)], "");
        assert!(ran.code == 2 && ran.stdout.is_empty() && ran.stderr.contains(cause), "{table}: {ran:?}");
    }
}
