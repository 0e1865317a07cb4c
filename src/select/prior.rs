//! What the selector knows before its first query: how each solver fared on each class of problem.
//!
//! `prior.txt` holds counts of runs by outcome and by time, to the nearest power of two. They are evidence like any
//! other, so a timeout tells only that the solver took longer than that.

use std::collections::BTreeMap;

use super::{Class, Outcome};

const BUILT_IN: &str = include_str!("prior.txt");
const HEADING: &str = "\
# How each solver fared on each class of problem. `cyanea prior` writes this file.
# CLASS SOLVER: CELLS. The cell a-7*3 means that 3 runs answered (a), gave up (g) or timed out (t) after about 2^-7 seconds.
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
        let (solver, cells) = str::rsplit_once(line, ':')?;
        Some(Row { solver, cells: cells.split_ascii_whitespace().map(cell).collect::<Option<_>>()? })
    };
    // A class's rows stand together, and the heading comes before any.
    let first = text.find(&format!("\n{start}")).map_or(text.len(), |newline| newline + 1);
    text[first..].lines().map_while(|line| row(line.strip_prefix(&start)?)).collect()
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
        let cells: Vec<_> =
            cells.iter().map(|((letter, exponent), runs)| format!("{letter}{exponent}*{runs}")).collect();
        text += &format!("{} {solver}: {}\n", class_name(class), cells.join(" "));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_is_read_back() {
        let [horn, other] =
            ["horn/arithmetic/free/small", "general/bool/grammar/large"].map(|name| name.parse().unwrap());
        let runs = [(horn, Outcome::Solved, 0.24), (horn, Outcome::Infeasible, 0.3), (other, Outcome::OutOfTime, 2.0)];
        let text = prior_text(runs.map(|(class, outcome, seconds)| (class, "my solver", outcome, seconds)));
        let read = |class| {
            let [row] = &rows(&text, class)[..] else { panic!("{text}") };
            assert_eq!(row.solver, "my solver");
            row.cells.iter().map(|cell| (cell.outcome, cell.seconds, cell.runs)).collect::<Vec<_>>()
        };
        assert_eq!(read(Some(horn)), [(Outcome::Solved, 0.25, 2.0)]);
        assert_eq!(read(None), [(Outcome::Solved, 0.25, 2.0), (Outcome::OutOfTime, 2.0, 1.0)]);
    }

    #[test]
    fn every_line_of_the_built_in_prior_is_read() {
        let classes = (0..=u8::MAX).filter_map(Class::from_code).map(Some).chain([None]);
        let read: usize = classes.map(|class| built_in(class).len()).sum();
        assert_eq!(read, BUILT_IN.strip_prefix(HEADING).unwrap().lines().count());
    }
}
