//! `cyanea prior`: sums run tables into the text of `src/select/prior.txt`.

use std::process::ExitCode;

use cyanea::select::prior_text;
use lexopt::Parser;

use crate::arguments::Arguments;
use crate::table::Table;
use crate::{Failure, print};

pub fn run(parser: Parser) -> Result<ExitCode, Failure> {
    let table = Table::read_all(&Arguments::parse(parser, |_, _, _| Ok(false))?.files)?;
    let mut runs = Vec::new();
    for row in &table.rows {
        let class = row.features.class().ok_or("a query has no `class`; `cyanea record` writes one")?;
        let ran = table.columns.iter().zip(&row.cells).filter_map(|(column, cell)| Some((column, cell.run()?)));
        runs.extend(ran.map(|(column, run)| (class, &*column.solver, run.outcome, run.seconds)));
    }
    print(&prior_text(runs))
}
