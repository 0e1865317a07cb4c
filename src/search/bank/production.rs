//! A grammar rule, compiled to run on columns.

use crate::eval::{Column, Layout, Pool, Program, Step};
use crate::term::{Op, Rule, Sort, TermId, Terms};

#[derive(Debug)]
pub struct Production {
    pub nonterminal: usize,
    pub rule: Rule,
    pub cost: u32,
    /// The template, lowered: what the rule means with its macros seen through.
    pub meaning: TermId,
    code: Code,
}

#[derive(Debug)]
enum Code {
    /// One operator on the holes in order, which is what most rules are.
    Direct(Step),
    /// The same in every use, so it needs no program.
    Leaf(Column),
    /// A program over the holes, and then the parameters.
    General(Box<Program>),
}

impl Production {
    /// `inputs` has a column of `rows` rows for each parameter.
    pub fn compile(
        terms: &mut Terms,
        pool: &mut Pool,
        nonterminal: usize,
        rule: &Rule,
        cost: u32,
        inputs: &Inputs,
    ) -> Self {
        let meaning = terms.lower(rule.template);
        let hole = |at: usize| {
            let is_it = |&part: &TermId| matches!(terms.op(part), Op::Hole(index, _) if index as usize == at);
            // A hole that a macro ignores is still an input, which nothing reads.
            terms
                .postorder(&[meaning])
                .into_iter()
                .find(is_it)
                .unwrap_or_else(|| terms.apply(Op::Hole(at as u32, Sort::Regex), &[]))
        };
        let holes: Vec<TermId> = (0..rule.holes.len()).map(hole).collect();
        let code = if let Some(value) = terms.value(meaning) {
            Code::Leaf(Layout::of(terms.sort(meaning), inputs.rows).filled(pool.cell(value)))
        } else if let Some(at) = inputs.parameters.iter().position(|&parameter| parameter == meaning) {
            Code::Leaf(inputs.columns[at].clone())
        } else if !holes.is_empty() && terms.arguments(meaning) == holes {
            Code::Direct(Step::of(terms, meaning))
        } else {
            Code::General(Box::new(Program::compile(
                terms,
                pool,
                &[meaning],
                &[&holes[..], &inputs.parameters].concat(),
            )))
        };
        Production { nonterminal, rule: rule.clone(), cost, meaning, code }
    }

    /// The operator, if the rule means that operator on its holes in order.
    pub fn operator(&self) -> Option<Op> {
        if let Code::Direct(step) = &self.code { Some(step.op()) } else { None }
    }

    /// Whether swapping its two holes changes nothing.
    pub fn is_symmetric(&self) -> bool {
        matches!(self.rule.holes[..], [left, right] if left == right) && self.operator().is_some_and(Op::is_commutative)
    }

    pub(super) fn steps(&self) -> usize {
        if let Code::General(program) = &self.code { program.steps().max(1) } else { 1 }
    }

    #[inline]
    pub fn apply(&mut self, terms: &Terms, pool: &mut Pool, inputs: &Inputs, children: &[&[u64]], out: &mut [u64]) {
        match &mut self.code {
            Code::Direct(step) => step.apply(terms, pool, inputs.rows, children, out),
            Code::Leaf(column) => out.copy_from_slice(column),
            Code::General(program) => {
                let operand =
                    |at: usize| children.get(at).copied().unwrap_or_else(|| &inputs.columns[at - children.len()]);
                program.run_on(terms, pool, inputs.rows, &operand);
                out.copy_from_slice(program.output_on(0, &operand));
            }
        }
    }
}

/// The rows that a bank tells terms apart on.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// At least one.
    pub rows: usize,
    pub parameters: Vec<TermId>,
    /// One for each parameter.
    pub columns: Vec<Column>,
}

impl Inputs {
    /// The column of a term over the parameters.
    pub fn evaluate(&self, terms: &mut Terms, pool: &mut Pool, term: TermId) -> Column {
        let term = terms.lower(term);
        let inputs: Vec<(TermId, &[u64])> =
            self.parameters.iter().copied().zip(self.columns.iter().map(Vec::as_slice)).collect();
        Program::columns(terms, pool, &[term], self.rows, &inputs).swap_remove(0)
    }

    /// The same parameters on some of the rows.
    pub fn gather(&self, terms: &Terms, rows: &[usize]) -> Inputs {
        let gather =
            |(&parameter, column): (_, &Column)| Layout::of(terms.sort(parameter), self.rows).gather(column, rows);
        let columns = self.parameters.iter().zip(&self.columns).map(gather).collect();
        Inputs { rows: rows.len(), parameters: self.parameters.clone(), columns }
    }
}
