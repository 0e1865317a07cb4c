//! A run table: how each solver fared on each query. `record` writes one, and `replay` and `prior` read them.
//!
//! `docs/selection.md` gives its JSON form.

use std::fs;
use std::path::{Path, PathBuf};

use cyanea::portfolio::outcome_name;
use cyanea::select::{Features, Outcome, SYMBOLIC_COST};
use serde_json::{Value, json};

use crate::Failure;

const INAPPLICABLE: &str = "inapplicable";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    NotRun,
    Inapplicable,
    Ran(Run),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    pub outcome: Outcome,
    pub seconds: f64,
    pub cost: f64,
}

pub struct Row {
    /// The problem's file, by which tables are joined.
    pub problem: Option<String>,
    pub features: Features,
    /// One for each of the table's solvers.
    pub cells: Vec<Cell>,
}

#[derive(Clone)]
pub struct Column {
    pub solver: String,
    pub resumes: bool,
}

pub struct Table {
    pub limit: f64,
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

impl Cell {
    pub fn run(self) -> Option<Run> {
        if let Cell::Ran(run) = self { Some(run) } else { None }
    }

    /// Orders two cells for one solver and problem by how much they tell.
    fn knowledge(self) -> (u8, f64) {
        match self {
            Cell::NotRun => (0, 0.0),
            Cell::Ran(run) if !run.outcome.is_final() => (1, run.seconds),
            _ => (2, 0.0),
        }
    }
}

impl Table {
    /// Reads tables and joins them. The limit is the least of theirs.
    pub fn read_all(paths: &[PathBuf]) -> Result<Table, Failure> {
        let (first, rest) = paths.split_first().ok_or("a run table is needed; see cyanea --help")?;
        let mut table = Table::read(first)?;
        for path in rest {
            table.join(Table::read(path)?);
        }
        let mut lengths = table.rows.iter().map(|row| row.features.values().len());
        let expected = lengths.next().ok_or_else(|| format!("{}: the table has no queries", first.display()))?;
        match lengths.position(|length| length != expected) {
            Some(index) => {
                Err(format!("query {} does not have {expected} features, as the first does", index + 2).into())
            }
            None => Ok(table),
        }
    }

    pub fn read(path: &Path) -> Result<Table, Failure> {
        let read = || Table::from_json(&serde_json::from_slice(&fs::read(path)?)?);
        read().map_err(|cause| format!("{}: {cause}", path.display()).into())
    }

    /// The index of a solver's column, which is added if it is missing.
    pub fn column(&mut self, column: Column) -> usize {
        self.columns.iter().position(|known| known.solver == column.solver).unwrap_or_else(|| {
            self.columns.push(column);
            self.rows.iter_mut().for_each(|row| row.cells.push(Cell::NotRun));
            self.columns.len() - 1
        })
    }

    /// A problem's row, which is added if it is missing.
    pub fn row(&mut self, problem: Option<String>, features: Features) -> &mut Row {
        let known = problem.as_ref().and_then(|_| self.rows.iter().position(|row| row.problem == problem));
        let index = known.unwrap_or_else(|| {
            self.rows.push(Row { problem, features, cells: vec![Cell::NotRun; self.columns.len()] });
            self.rows.len() - 1
        });
        &mut self.rows[index]
    }

    /// Where both tables have a run, the one that tells more stays, or else the later.
    fn join(&mut self, later: Table) {
        self.limit = self.limit.min(later.limit);
        let places: Vec<usize> = later.columns.into_iter().map(|column| self.column(column)).collect();
        for row in later.rows {
            let cells = &mut self.row(row.problem, row.features).cells;
            for (&place, cell) in places.iter().zip(row.cells) {
                if cell.knowledge() >= cells[place].knowledge() {
                    cells[place] = cell;
                }
            }
        }
    }

    fn from_json(json: &Value) -> Result<Table, Failure> {
        let limit = json["limit"].as_f64().filter(|&limit| limit > 0.0).ok_or("`limit` must be a number above 0")?;
        let mut table = Table { limit, columns: Vec::new(), rows: Vec::new() };
        for (index, name) in list(json, "solvers")?.iter().enumerate() {
            let solver = name.as_str().ok_or("`solvers` must hold strings")?.to_owned();
            let resumes = json["resumes"].as_array().is_some_and(|names| names.contains(name));
            if table.column(Column { solver, resumes }) != index {
                return Err(format!("`solvers` holds {name} twice").into());
            }
        }
        for (index, query) in list(json, "queries")?.iter().enumerate() {
            let row = read_row(query, table.columns.len(), limit);
            table.rows.push(row.map_err(|cause| format!("query {}: {cause}", index + 1))?);
        }
        Ok(table)
    }

    /// One query a line, so that the file suits line-based tools.
    pub fn to_json(&self) -> String {
        let names = |only_resuming: bool| -> Value {
            self.columns
                .iter()
                .filter(|column| column.resumes || !only_resuming)
                .map(|column| &*column.solver)
                .collect()
        };
        let queries = self.rows.iter().map(|row| row_to_json(row).to_string()).collect::<Vec<_>>().join(",\n");
        let (limit, solvers, resumes) = (json!(self.limit), names(false), names(true));
        format!("{{\"limit\":{limit},\"solvers\":{solvers},\"resumes\":{resumes},\"queries\":[\n{queries}\n]}}\n")
    }
}

fn list<'a>(json: &'a Value, key: &str) -> Result<&'a [Value], String> {
    json[key].as_array().map(Vec::as_slice).ok_or_else(|| format!("`{key}` must be a list"))
}

fn read_row(query: &Value, solvers: usize, limit: f64) -> Result<Row, Failure> {
    let numbers: Option<Vec<f64>> = list(query, "features")?.iter().map(Value::as_f64).collect();
    let mut features = Features::new(&numbers.ok_or("`features` must hold numbers")?)?;
    if let Some(class) = query["class"].as_str() {
        features = features.in_class(class.parse()?);
    }
    for key in ["seconds", "costs", "outcomes", "stopped"] {
        if (key == "seconds" || !query[key].is_null()) && list(query, key)?.len() != solvers {
            return Err(format!("`{key}` must have one entry for each of the {solvers} solvers").into());
        }
    }
    let cells = (0..solvers).map(|solver| read_cell(query, solver, limit)).collect::<Result<_, _>>()?;
    Ok(Row { problem: query["problem"].as_str().map(str::to_owned), features, cells })
}

fn read_cell(query: &Value, solver: usize, limit: f64) -> Result<Cell, String> {
    let amount = |key: &str| match &query[key][solver] {
        Value::Null => Ok(None),
        value => (value.as_f64().filter(|&amount| amount >= 0.0).map(Some))
            .ok_or_else(|| format!("`{key}` must hold nulls and numbers that are not negative, but holds {value}")),
    };
    let answered = amount("seconds")?;
    let outcome = match &query["outcomes"][solver] {
        _ if query["outcomes"].is_null() => answered.map_or(Outcome::OutOfTime, |_| Outcome::Solved),
        Value::Null => return Ok(Cell::NotRun),
        word if word == INAPPLICABLE => return Ok(Cell::Inapplicable),
        word => (Outcome::ALL.into_iter().find(|&outcome| word == outcome_name(outcome)))
            .filter(|outcome| outcome.is_answer() == answered.is_some())
            .ok_or_else(|| format!("the outcome {word} is unknown, or does not agree with `seconds`"))?,
    };
    let seconds = answered.or(amount("stopped")?).unwrap_or(limit);
    Ok(Cell::Ran(Run { outcome, seconds, cost: amount("costs")?.unwrap_or(SYMBOLIC_COST) }))
}

fn row_to_json(row: &Row) -> Value {
    let each = |entry: fn(Run) -> Option<f64>| -> Value { row.cells.iter().map(|cell| entry(cell.run()?)).collect() };
    let outcome = |cell: &Cell| match cell {
        Cell::NotRun => None,
        Cell::Inapplicable => Some(INAPPLICABLE),
        Cell::Ran(run) => Some(outcome_name(run.outcome)),
    };
    json!({
        "problem": row.problem,
        "class": row.features.class().map(|class| class.to_string()),
        "features": row.features.values(),
        "seconds": each(|run| run.outcome.is_answer().then_some(run.seconds)),
        "stopped": each(|run| (!run.outcome.is_answer()).then_some(run.seconds)),
        "outcomes": row.cells.iter().map(outcome).collect::<Value>(),
        "costs": row.cells.iter().map(|cell| cell.run().map_or(0.0, |run| run.cost)).collect::<Value>(),
    })
}
