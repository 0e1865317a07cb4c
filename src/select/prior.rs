//! What the selector knows before its first query: how each solver fared on each class of problem.
//!
//! `prior.txt` holds counts of runs by outcome and by time, to the nearest power of two. They are evidence like any
//! other, so a timeout tells only that the solver took longer than that.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{Class, Outcome};

const BUILT_IN: &str = include_str!("prior.txt");
const HEADING: &str = "\
# How each solver fared on each class of problem. `cyanea prior` writes this file.
# class solver, then cells such as a-7*3: 3 runs answered (a), gave up (g) or timed out (t) after about 2^-7 seconds.
";
/// The class of the rows that sum all the others.
const ANY_CLASS: &str = "any";
const LETTERS: [(char, Outcome); 3] = [('a', Outcome::Solved), ('g', Outcome::GaveUp), ('t', Outcome::OutOfTime)];

pub(super) struct Cell {
    pub outcome: Outcome,
    pub seconds: f32,
    pub runs: f32,
}

pub(super) struct Row<'a> {
    pub solver: &'a str,
    pub cells: Vec<Cell>,
}

impl Row<'_> {
    pub fn runs(&self) -> f32 {
        self.cells.iter().map(|cell| cell.runs).sum()
    }
}

/// The rows of one class, or those that sum all classes.
pub(super) fn built_in(class: Option<Class>) -> Vec<Row<'static>> {
    rows(BUILT_IN, class)
}

fn class_name(class: Option<Class>) -> String {
    class.map_or(ANY_CLASS.to_owned(), |class| class.to_string())
}

fn rows(text: &str, class: Option<Class>) -> Vec<Row<'_>> {
    let start = class_name(class) + " ";
    let row = |line| {
        let mut words = str::split(line, ' ');
        Some(Row { solver: words.next()?, cells: words.map(cell).collect::<Option<_>>()? })
    };
    text.lines().filter_map(|line| row(line.strip_prefix(&start)?)).collect()
}

fn cell(word: &str) -> Option<Cell> {
    let (numbers, outcome) =
        LETTERS.iter().find_map(|&(letter, outcome)| Some((word.strip_prefix(letter)?, outcome)))?;
    let (exponent, runs) = numbers.split_once('*')?;
    Some(Cell { outcome, seconds: 2f32.powi(exponent.parse().ok()?), runs: runs.parse::<u32>().ok()? as f32 })
}

/// The text of a prior, from runs: the problem's class, the solver, the outcome and the seconds.
pub fn prior_text<'a>(runs: impl IntoIterator<Item = (Class, &'a str, Outcome, f64)>) -> String {
    let mut rows: BTreeMap<_, BTreeMap<(char, i32), u32>> = BTreeMap::new();
    for (class, solver, outcome, seconds) in runs {
        let (letter, _) = LETTERS[usize::from(!outcome.is_answer()) + usize::from(!outcome.is_final())];
        let exponent = seconds.log2().round().clamp(-14.0, 30.0) as i32;
        for class in [None, Some(class)] {
            *rows.entry((class, solver)).or_default().entry((letter, exponent)).or_default() += 1;
        }
    }
    let mut text = HEADING.to_owned();
    for ((class, solver), cells) in rows {
        let cells: String = cells.iter().fold(String::new(), |mut cells, ((letter, exponent), runs)| {
            let _ = write!(cells, " {letter}{exponent}*{runs}");
            cells
        });
        let _ = writeln!(text, "{} {solver}{cells}", class_name(class));
    }
    text
}
