//! What the integration tests share.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cyanea::{Budget, Cancel, Config, Query, Response, Selector};

/// The tests run in the top folder of the checkout.
pub const CYANEA: &str = env!("CARGO_BIN_EXE_cyanea");

/// Ample for what takes milliseconds on a quiet machine. A solve that answers does not wait for it.
pub const AMPLE_SECONDS: f64 = 60.0;

pub fn config(options: &[(&str, &str)]) -> Config {
    let mut config = Config::new();
    for (key, value) in options {
        config.set(key, value).unwrap();
    }
    config
}

/// Solves `problem` on a new selector, with options such as `[("solvers", "astar")]`.
pub fn solve(options: &[(&str, &str)], problem: &str) -> Response {
    let selector = Selector::new(&config(&[&[("time", &*AMPLE_SECONDS.to_string())], options].concat())).unwrap();
    selector.solve(&Query::parse(problem).unwrap(), Budget::default(), &Cancel::new()).unwrap()
}

/// An empty folder under `target`, which stays for inspection. Each test needs a name of its own.
pub fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// How a program ended. The code is -1 if a signal ended it.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// The stdout of a run that must have succeeded.
    #[track_caller]
    pub fn output(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }
}

/// Runs `command` to its end, with `input` on its stdin.
pub fn run(command: &mut Command, input: &str) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // The program may end without reading it all.
        scope.spawn(move || drop(stdin.write_all(input.as_bytes())));
        child.wait_with_output().unwrap()
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

/// Runs the `cyanea` command.
pub fn cyanea(arguments: &[&str], input: &str) -> Ran {
    run(Command::new(CYANEA).args(arguments), input)
}

/// The files in `folder` with this extension, in order. There must be some.
pub fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let all = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<PathBuf> = all.filter(|path| path.extension().is_some_and(|found| found == extension)).collect();
    paths.sort();
    assert!(!paths.is_empty(), "{folder} has no .{extension} file");
    paths
}
