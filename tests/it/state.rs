//! The selector's state, as bytes and as a file that processes share.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use cyanea::portfolio::state::State;
use cyanea::select::{
    self, Arm, Features, History, MAX_RECORDS, Observation, Outcome, Policy, Record, Request, Settings, Stamp,
};

use crate::support::scratch;

const HEADER: usize = 32;
/// Makes a copy of this test binary act as a writer: the value is its number, a space and the state file.
const WRITER: &str = "CYANEA_TEST_WRITER";

fn features(values: [u64; 2]) -> Features {
    Features::new(&values.map(|value| value as f64)).unwrap()
}

fn report(record: &mut Record, solver: &str, outcome: Outcome) {
    record.observe(&Arm::host(solver), Observation::new(outcome, 0.5, 0.4)).unwrap();
}

/// A record with `reports` runs, which is the same whoever makes it.
fn record(time: u64, reports: usize) -> Record {
    let mut record = Record::new(Stamp { time, nonce: 0 }, features([time, 1]), 10.0, 100.0);
    (0..reports)
        .for_each(|index| report(&mut record, ["a", "b", "c"][index], Outcome::ALL[(time as usize + index) % 6]));
    if time.is_multiple_of(3) {
        record.set_example(format!("example {time}"));
    }
    record
}

fn history(records: impl IntoIterator<Item = Record>) -> History {
    let mut history = History::default();
    records.into_iter().for_each(|record| history.insert(&record).unwrap());
    history
}

fn merged(a: &History, b: &History) -> History {
    let mut merged = a.clone();
    merged.merge(b).unwrap();
    merged
}

/// A state with right checksums around any body, laid out as the manual says.
fn sealed(body: &[u8], pending: u32) -> Vec<u8> {
    let (length, checksum) = ((body.len() as u64).to_le_bytes(), crc32fast::hash(body).to_le_bytes());
    let header = [b"cyanea\0\n\x01\0\0\0", &length[..], &checksum, &pending.to_le_bytes()].concat();
    [&header[..], &crc32fast::hash(&header).to_le_bytes(), body].concat()
}

#[test]
fn merging_is_commutative_associative_and_idempotent_even_when_full() {
    let mut random = fastrand::Rng::with_seed(1);
    for size in [5, 400, 2 * MAX_RECORDS as u64] {
        let mut any = || history((0..size).map(|_| record(random.u64(..size), random.usize(1..4))));
        let [a, b, c] = [any(), any(), any()];
        let both = merged(&a, &b);
        assert!(both.to_bytes() == merged(&b, &a).to_bytes() && both != a);
        assert!(merged(&both, &b) == both && merged(&both, &both) == both);
        assert!(merged(&both, &c) == merged(&a, &merged(&b, &c)));
        assert!(History::from_bytes(&both.to_bytes()).unwrap() == both);
    }
}

#[test]
fn the_oldest_is_forgotten_first_and_examples_sooner() {
    let full = history((0..MAX_RECORDS as u64 + 10).map(|time| record(time, 1)));
    assert_eq!((full.len(), full.records().next().unwrap().features().values()[0]), (MAX_RECORDS, 10.0));
    let oldest_example = full.records().position(|record| record.example().is_some()).unwrap();
    assert!((253..=256).contains(&(MAX_RECORDS - oldest_example)));
}

#[test]
fn the_reports_of_one_query_form_one_record() {
    let history = history([record(1, 1), record(1, 3), record(1, 2)]);
    assert_eq!(history.records().map(|record| record.runs().len()).collect::<Vec<_>>(), [3]);
}

#[test]
fn any_damage_is_refused() {
    let bytes = history((0..4).map(|time| record(time, 2))).to_bytes();
    assert_eq!(sealed(&bytes[HEADER..], 0), bytes);
    for place in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[place] ^= 1 << (place % 8);
        assert!(History::from_bytes(&flipped).is_err() && History::from_bytes(&bytes[..place]).is_err(), "{place}");
    }
    assert!(History::from_bytes(&[&bytes[..], b"\n"].concat()).is_err());
}

/// Checksums are repaired after each change, so that the changes reach the reader and the policies.
#[test]
fn fuzzed_states_are_refused_or_usable() {
    let (mut random, mut loaded) = (fastrand::Rng::with_seed(2), 0);
    let original = history((0..6).map(|time| record(time, 3))).to_bytes();
    let (arms, query) = ([Arm::host("a"), Arm::native("b"), Arm::prompt("c")], record(99, 0));
    for _ in 0..20_000 {
        let mut body = original[HEADER..].to_vec();
        for _ in 0..random.usize(1..4) {
            let place = random.usize(..body.len());
            match random.u8(..8) {
                0 => body.insert(place, random.u8(..)),
                1 => drop(body.remove(place)),
                2 | 3 => body[place] = random.choice([0, 0x7f, 0x80, 0xff]).unwrap(),
                _ => body[place] = random.u8(..),
            }
        }
        let Ok(history) = History::from_bytes(&sealed(&body, 0)) else { continue };
        assert!(History::from_bytes(&history.to_bytes()).unwrap() == history);
        let settings = Settings { policy: Policy::ALL[loaded % 3], ..Settings::default() };
        let steps = select::plan(&settings, &history, &Request::whole(&arms, &query)).unwrap();
        assert!((9.99..=10.0).contains(&steps.iter().map(|step| step.seconds).sum::<f64>()), "{history:?}\n{steps:?}");
        loaded += 1;
    }
    assert!((1000..19_000).contains(&loaded), "{loaded}");
}

#[test]
fn a_damaged_or_newer_file_is_named_and_left_untouched() {
    let (path, good) = (scratch("state-damaged").join("learned"), history([record(1, 2), record(2, 2)]).to_bytes());
    let changed = |place: usize| [&good[..place], &[good[place] + 1], &good[place + 1..]].concat();
    let cases = [
        (changed(8), "newer"),
        (changed(HEADER + 3), "checksum"),
        (good[..good.len() - 1].to_vec(), "ends early"),
        (b"my notes".to_vec(), "not a cyanea state"),
    ];
    for (bytes, cause) in cases {
        let _ = fs::remove_file(&path);
        let mut earlier = State::open(&path).unwrap();
        fs::write(&path, &bytes).unwrap();
        let attempts =
            [State::open(&path).map(drop), earlier.learn(&record(3, 1)), earlier.merge(&good), earlier.load(&good)];
        for message in attempts.map(|attempt| attempt.unwrap_err().to_string()) {
            assert!(message.contains(path.to_str().unwrap()) && message.contains(cause), "{message}");
        }
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
    assert!(State::open(path.parent().unwrap()).is_err() && State::open(&path.with_file_name("no/folder")).is_err());
}

#[test]
fn an_append_cut_short_at_any_byte_loses_only_that_record() {
    let path = scratch("state-torn").join("learned");
    let [first, second] = [1, 2].map(|time| history([record(time, 3)]).to_bytes().split_off(HEADER));
    for written in 0..=second.len() {
        fs::write(&path, [&sealed(&first, second.len() as u32), &second[..written]].concat()).unwrap();
        State::open(&path).unwrap().learn(&record(4, 1)).unwrap();
        assert_eq!(fs::read(&path).unwrap(), history([record(1, 3), record(4, 1)]).to_bytes());
    }
}

#[test]
fn a_file_stays_bounded_and_keeps_its_link_and_permissions() {
    let folder = scratch("state-bounded");
    let (path, link) = (folder.join("learned"), folder.join("link"));
    fs::write(&path, "").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink(&path, &link).unwrap();
    let (mut writer, mut reader) = (State::open(&link).unwrap(), State::open(&path).unwrap());
    for time in 0..2 * MAX_RECORDS as u64 {
        writer.learn(&record(time, 1)).unwrap();
        if time.is_multiple_of(300) {
            reader.refresh().unwrap();
            assert!(reader.history() == writer.history());
        }
    }
    let metadata = fs::metadata(&path).unwrap();
    assert!(metadata.len() < writer.history().to_bytes().len() as u64 * 5 / 4);
    assert!(metadata.permissions().mode() & 0o777 == 0o640 && link.is_symlink());
}

#[test]
fn merged_bytes_reach_the_file_and_bad_ones_change_nothing() {
    let path = scratch("state-merge").join("learned");
    let (mut state, mut other) = (State::open(&path).unwrap(), State::open(&path).unwrap());
    other.learn(&record(1, 1)).unwrap();
    state.merge(&history([record(2, 1)]).to_bytes()).unwrap();
    let mut shorter = Record::new(Stamp { time: 3, nonce: 0 }, Features::new(&[1.0]).unwrap(), 1.0, 1.0);
    report(&mut shorter, "a", Outcome::Solved);
    assert!(other.learn(&shorter).is_err() && state.merge(&history([shorter]).to_bytes()).is_err());
    assert!(*State::open(&path).unwrap().history() == history([record(1, 1), record(2, 1)]));
}

/// In a writer process, learns `queries` queries of three reports each, and prints a line once each is saved.
fn act_as_writer(queries: u64) -> bool {
    let Ok(role) = env::var(WRITER) else { return false };
    let (number, path) = role.split_once(' ').unwrap();
    let mut state = State::open(Path::new(path)).unwrap();
    for query in 0..queries {
        let mut record = state.new_record(features([number.parse().unwrap(), query]), 10.0, 100.0);
        for (solver, outcome) in [("a", Outcome::OutOfTime), ("b", Outcome::GaveUp), ("c", Outcome::Solved)] {
            report(&mut record, solver, outcome);
            state.learn(&record).unwrap();
        }
        println!("saved");
    }
    true
}

fn start_writer(test: &str, number: u64, path: &Path) -> Child {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([test, "--nocapture"]).env(WRITER, format!("{number} {}", path.display()));
    command.stdout(Stdio::piped()).spawn().unwrap()
}

fn answered_by(writer: u64, history: &History) -> usize {
    history
        .records()
        .filter(|record| record.features().values()[0] == writer as f32 && record.answer().is_some())
        .count()
}

#[test]
fn eight_writers_lose_nothing() {
    if act_as_writer(200) {
        return;
    }
    let path = scratch("state-eight").join("learned");
    let writers: Vec<Child> = (0..8).map(|number| start_writer("eight_writers_lose_nothing", number, &path)).collect();
    writers.into_iter().for_each(|writer| assert!(writer.wait_with_output().unwrap().status.success()));
    let state = State::open(&path).unwrap();
    assert!(state.history().len() == 1600 && (0..8).all(|writer| answered_by(writer, state.history()) == 200));
}

#[test]
fn a_killed_writer_loses_only_the_query_in_flight() {
    // A writer stops short of a full history, which would forget its first queries.
    if act_as_writer(MAX_RECORDS as u64 - 1) {
        return;
    }
    let (path, mut random) = (scratch("state-killed").join("learned"), fastrand::Rng::with_seed(3));
    for number in 0..60 {
        let mut writer = start_writer("a_killed_writer_loses_only_the_query_in_flight", number, &path);
        let lines = BufReader::new(writer.stdout.take().unwrap()).lines();
        let mut saved = lines.filter(|line| line.as_ref().unwrap().ends_with("saved"));
        assert!(saved.next().is_some());
        std::thread::sleep(Duration::from_micros(random.u64(..15_000)));
        writer.kill().unwrap();
        writer.wait().unwrap();
        let (saved, state) = (1 + saved.count(), State::open(&path).unwrap());
        assert!((saved..=saved + 1).contains(&answered_by(number, state.history())), "writer {number}");
    }
}
