//! A grammar's rules as Boolean gates, known by their tables and not by their names.

use super::table::{Goal, Table};
use crate::eval::{Column, Layout, Pool, Program};
use crate::term::{Op, Rule, Sort, TermId, Terms};

/// A term and its table.
#[derive(Clone, Copy, Debug)]
pub struct Circuit<const W: usize> {
    pub term: TermId,
    pub table: Table<W>,
}

#[derive(Clone, Debug)]
pub struct Gate<const W: usize> {
    pub rule: Rule,
    /// The output for each assignment to the holes, hole i being bit i. It may still depend on the inputs.
    pub outputs: Vec<Table<W>>,
}

/// The tables of lowered Boolean `roots`, given those of some `leaves`. A root that needs more has none.
pub fn tables_of<const W: usize>(
    terms: &Terms,
    roots: &[TermId],
    leaves: &[(TermId, Table<W>)],
) -> Vec<Option<Table<W>>> {
    let columns: Vec<Column> = leaves.iter().map(|(_, table)| [table.0, [0; W]].concat()).collect();
    let inputs: Vec<(TermId, &[u64])> =
        leaves.iter().zip(&columns).map(|(&(leaf, _), column)| (leaf, column.as_slice())).collect();
    let layout = Layout::of(Sort::Bool, Table::<W>::ROWS);
    let table = |column: Column| layout.is_known(&column).then(|| Table::from_words(|at| column[at]));
    Program::columns(terms, &mut Pool::new(), roots, layout.rows(), &inputs).into_iter().map(table).collect()
}

/// Each of `terms` with the table of the input at its place.
pub fn as_inputs<const W: usize>(terms: &[TermId]) -> Vec<(TermId, Table<W>)> {
    terms.iter().enumerate().map(|(at, &term)| (term, Table::input(at))).collect()
}

impl<const W: usize> Gate<W> {
    /// The gate of a Boolean rule with Boolean holes.
    pub fn of(terms: &mut Terms, rule: &Rule, parameters: &[TermId]) -> Option<Gate<W>> {
        let lowered = terms.lower(rule.template);
        let holes: Vec<TermId> =
            (0..rule.holes.len() as u32).map(|at| terms.apply(Op::Hole(at, Sort::Bool), &[])).collect();
        let output = |assignment: usize| {
            let mut leaves = as_inputs(parameters);
            let constant = |at: usize| Table::FALSE.negated_if(assignment >> at & 1 == 1);
            leaves.extend(holes.iter().enumerate().map(|(at, &hole)| (hole, constant(at))));
            tables_of(terms, &[lowered], &leaves)[0]
        };
        Some(Gate { rule: rule.clone(), outputs: (0..1 << holes.len()).map(output).collect::<Option<_>>()? })
    }

    pub fn arity(&self) -> usize {
        self.rule.holes.len()
    }

    /// The outputs, if they do not depend on the inputs.
    pub fn truths(&self) -> Option<Vec<bool>> {
        self.outputs.iter().map(|output| output.as_constant()).collect()
    }

    #[inline]
    pub fn apply(&self, operand: impl Fn(usize) -> Table<W>) -> Table<W> {
        let choose = |by: Table<W>, low: Table<W>, high: Table<W>| low ^ ((low ^ high) & by);
        match self.outputs[..] {
            [a, b, c, d] => choose(operand(1), choose(operand(0), a, b), choose(operand(0), c, d)),
            _ => self.outputs.iter().enumerate().fold(Table::FALSE, |sum, (assignment, &output)| {
                let literal = |at: usize| operand(at).negated_if(assignment >> at & 1 == 0);
                sum | (0..self.arity()).fold(output, |rows, at| rows & literal(at))
            }),
        }
    }

    pub fn join(&self, terms: &mut Terms, operands: &[Circuit<W>]) -> Circuit<W> {
        let fillers: Vec<TermId> = operands.iter().map(|operand| operand.term).collect();
        Circuit { term: self.rule.fill(terms, &fillers), table: self.apply(|at| operands[at].table) }
    }

    /// What `hole` must do for the gate to meet `goal`, given the first operands, whatever the others are.
    pub fn demand(&self, goal: Goal<W>, first: &[Table<W>], hole: usize) -> Option<Goal<W>> {
        let mut possible = [Table::FALSE; 2];
        for (assignment, &output) in self.outputs.iter().enumerate() {
            let mut rows = (output & !goal.off) | (!output & !goal.on);
            for (at, operand) in first.iter().enumerate() {
                rows = rows & operand.negated_if(assignment >> at & 1 == 0);
            }
            let side = &mut possible[assignment >> hole & 1];
            *side = *side | rows;
        }
        Goal::new(!possible[0], !possible[1])
    }
}
