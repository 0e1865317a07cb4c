//! Aligned columns for reports, and a line of progress for long runs.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

/// A name from a file, made safe to print.
pub fn printable(name: &str) -> String {
    name.chars().map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

/// Lines of cells under a heading, with the first column to the left and the others to the right.
pub fn columns(heading: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let heading = heading.iter().map(|&title| title.to_owned()).collect();
    let rows: Vec<Vec<String>> = [heading].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let pad = |(column, (cell, &width)): (usize, (&String, &usize))| match column {
        0 => format!("{:<width$}", printable(cell)),
        _ => format!("  {:>width$}", printable(cell)),
    };
    rows.iter().map(|row| row.iter().zip(&widths).enumerate().map(pad).collect::<String>() + "\n").collect()
}

/// A number with at least three significant digits, and no exponent.
pub fn figure(number: f64) -> String {
    let decimals = if number == 0.0 { 0.0 } else { (2.0 - number.abs().log10().floor()).clamp(0.0, 6.0) };
    format!("{number:.*}", decimals as usize)
}

/// Counts finished work on stderr: in place on a terminal, and else with an occasional line.
pub struct Progress {
    what: &'static str,
    total: usize,
    done: usize,
    start: Instant,
    shown: Instant,
    on_terminal: bool,
}

impl Progress {
    pub fn new(total: usize, what: &'static str) -> Progress {
        let now = Instant::now();
        Progress { what, total, done: 0, start: now, shown: now, on_terminal: io::stderr().is_terminal() }
    }

    pub fn advance(&mut self) {
        self.done += 1;
        if self.shown.elapsed() < Duration::from_millis(if self.on_terminal { 100 } else { 10_000 }) {
            return;
        }
        self.shown = Instant::now();
        let left = self.start.elapsed().as_secs_f64() * (self.total - self.done) as f64 / self.done as f64;
        let line = format!("{} of {} {}, about {left:.0} s left", self.done, self.total, self.what);
        let _ =
            if self.on_terminal { write!(io::stderr(), "\x1b[K{line}\r") } else { writeln!(io::stderr(), "{line}") };
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.on_terminal {
            let _ = write!(io::stderr(), "\x1b[K");
        }
    }
}
