//! The input and output examples that a problem gives for one function.

use crate::eval::{Column, Layout, Pool, Program, closed_value};
use crate::limits::{Limits, Stop};
use crate::term::{Example, FunctionId, Has, Op, TermId, TermSet, Terms, Value};

/// One row for each clause that fixes the function's output on literal inputs, repeats included.
#[derive(Clone, Debug)]
pub struct Examples {
    pub function: FunctionId,
    pub clauses: Vec<TermId>,
    /// For each row, a value for each parameter.
    pub inputs: Vec<Vec<Value>>,
    pub outputs: Vec<Value>,
}

impl Examples {
    pub fn among(terms: &Terms, function: FunctionId, clauses: &[TermId]) -> Examples {
        let mut examples = Examples { function, clauses: Vec::new(), inputs: Vec::new(), outputs: Vec::new() };
        for &clause in clauses.iter().filter(|&&clause| !terms.has(clause, Has::Variable)) {
            let example = Example::of(terms, clause).filter(|example| terms.op(example.call) == Op::Call(function));
            let Some(Example { call, output, holds }) = example else { continue };
            let inputs = terms.arguments(call).iter().map(|&input| closed_value(terms, input)).collect();
            let output = output.map_or(Some(Value::Bool(holds)), |output| closed_value(terms, output));
            if let (Some(inputs), Some(output)) = (inputs, output) {
                examples.clauses.push(clause);
                examples.inputs.push(inputs);
                examples.outputs.push(output);
            }
        }
        examples
    }

    /// A column for each parameter, and the column of outputs, over the given rows.
    pub fn columns(&self, terms: &Terms, pool: &mut Pool, rows: &[usize]) -> (Vec<Column>, Column) {
        let function = &terms[self.function];
        let input = |(at, &parameter): (usize, _)| {
            pool.column(terms.sort(parameter), rows.iter().map(|&row| &self.inputs[row][at]))
        };
        let inputs = function.parameters.iter().enumerate().map(input).collect();
        (inputs, pool.column(function.sort, rows.iter().map(|&row| &self.outputs[row])))
    }

    /// The clauses that `body` surely meets. One run covers many rows, which substituting into each would not.
    pub(super) fn met_by(&self, terms: &mut Terms, body: TermId, limits: &Limits) -> Result<TermSet, Stop> {
        let mut met = TermSet::default();
        let sort = terms.sort(body);
        if self.clauses.is_empty() {
            return Ok(met);
        }
        let (body, mut pool) = (terms.lower(body), Pool::new());
        let mut program = Program::compile(terms, &mut pool, &[body], &terms[self.function].parameters);
        // Strings are evaluated row by row, which takes far longer than a kernel does.
        let batch = if sort.bits().is_some() { program.batch_rows() } else { program.batch_rows().div_ceil(16) };
        for rows in (0..self.clauses.len()).collect::<Vec<_>>().chunks(batch) {
            limits.check()?;
            let (inputs, outputs) = self.columns(terms, &mut pool, rows);
            let inputs: Vec<&[u64]> = inputs.iter().map(Vec::as_slice).collect();
            program.run(terms, &mut pool, rows.len(), &inputs);
            let (layout, actual) = (Layout::of(sort, rows.len()), program.output(0, &inputs));
            let agreeing = (0..rows.len()).filter(|&at| layout.get(actual, at) == layout.get(&outputs, at));
            met.extend(agreeing.map(|at| self.clauses[rows[at]]));
        }
        Ok(met)
    }
}
