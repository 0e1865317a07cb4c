//! Terms compiled into a list of steps over columns.

use std::ops::Range;

use super::{Cell, Column, Layout, Pool, Step};
use crate::term::{Op, Sort, TermId, TermMap, Terms};

/// The lanes that one run should touch at most, which keeps it to about a millisecond and a few megabytes.
const LANES_PER_RUN: usize = 1 << 20;

/// Where a column is: among the inputs, or in the scratch space.
#[derive(Clone, Copy, Debug)]
enum Source {
    Input(usize),
    Slot(usize),
}

#[derive(Clone, Debug)]
enum Slot {
    /// The same in every row; `None` for a term that has no value here.
    Fixed(Sort, Option<Cell>),
    Computed(Step, Box<[Source]>),
}

#[derive(Clone, Debug)]
pub struct Program {
    slots: Vec<Slot>,
    outputs: Vec<Source>,
    rows: Option<usize>,
    /// Where each slot is in `scratch`, for `rows` rows.
    spans: Vec<Range<usize>>,
    scratch: Vec<u64>,
}

impl Program {
    /// Compiles lowered `roots`. The `inputs` may be any terms: variables, holes or calls.
    ///
    /// A variable, call or quantifier that is not an input is unknown in every row.
    pub fn compile(terms: &Terms, pool: &mut Pool, roots: &[TermId], inputs: &[TermId]) -> Program {
        let mut sources: TermMap<Source> =
            inputs.iter().enumerate().map(|(at, &input)| (input, Source::Input(at))).collect();
        let is_opaque =
            |term| matches!(terms.op(term), Op::Variable(_) | Op::Hole(..) | Op::Call(_) | Op::Forall | Op::Exists);
        let mut slots = Vec::new();
        for term in terms.postorder_while(roots, |term| !sources.contains_key(&term) && !is_opaque(term)) {
            if sources.contains_key(&term) {
                continue;
            }
            slots.push(match terms.value(term) {
                None if !is_opaque(term) => Slot::Computed(
                    Step::of(terms, term),
                    terms.arguments(term).iter().map(|operand| sources[operand]).collect(),
                ),
                value => Slot::Fixed(terms.sort(term), value.map(|value| pool.cell(value))),
            });
            sources.insert(term, Source::Slot(slots.len() - 1));
        }
        let outputs = roots.iter().map(|root| sources[root]).collect();
        Program { slots, outputs, rows: None, spans: Vec::new(), scratch: Vec::new() }
    }

    /// The columns of lowered `roots`, for terms that are run once.
    pub fn columns(
        terms: &Terms,
        pool: &mut Pool,
        roots: &[TermId],
        rows: usize,
        inputs: &[(TermId, &[u64])],
    ) -> Vec<Column> {
        let (names, columns): (Vec<TermId>, Vec<&[u64]>) = inputs.iter().copied().unzip();
        let mut program = Program::compile(terms, pool, roots, &names);
        program.run(terms, pool, rows, &columns);
        (0..roots.len()).map(|root| program.output(root, &columns).to_vec()).collect()
    }

    /// The steps in a run: times the rows, a measure of its work.
    pub fn steps(&self) -> usize {
        self.slots.len()
    }

    /// How many rows to run at a time, between looks at the clock.
    pub fn batch_rows(&self) -> usize {
        (LANES_PER_RUN / self.steps().max(1)).clamp(1, 4096)
    }

    pub fn run(&mut self, terms: &Terms, pool: &mut Pool, rows: usize, inputs: &[&[u64]]) {
        self.run_on(terms, pool, rows, &|at| inputs[at]);
    }

    /// [`Program::run`], for inputs that are not in one slice.
    pub fn run_on<'a>(&mut self, terms: &Terms, pool: &mut Pool, rows: usize, input: &dyn Fn(usize) -> &'a [u64]) {
        if self.rows != Some(rows) {
            self.lay_out(rows);
        }
        for (slot, span) in self.slots.iter().zip(&self.spans) {
            let Slot::Computed(step, sources) = slot else { continue };
            let (earlier, rest) = self.scratch.split_at_mut(span.start);
            let column = |source: &Source| match *source {
                Source::Input(at) => input(at),
                Source::Slot(at) => &earlier[self.spans[at].clone()],
            };
            let out = &mut rest[..span.len()];
            match &sources[..] {
                [a] => step.apply(terms, pool, rows, &[column(a)], out),
                [a, b] => step.apply(terms, pool, rows, &[column(a), column(b)], out),
                [a, b, c] => step.apply(terms, pool, rows, &[column(a), column(b), column(c)], out),
                all => step.apply(terms, pool, rows, &all.iter().map(column).collect::<Vec<_>>(), out),
            }
        }
    }

    /// The column of the nth root, after a run on `inputs`.
    #[inline]
    pub fn output<'a>(&'a self, root: usize, inputs: &[&'a [u64]]) -> &'a [u64] {
        self.output_on(root, &|at| inputs[at])
    }

    #[inline]
    pub fn output_on<'a, 'b: 'a>(&'a self, root: usize, input: &dyn Fn(usize) -> &'b [u64]) -> &'a [u64] {
        match self.outputs[root] {
            Source::Input(at) => input(at),
            Source::Slot(at) => &self.scratch[self.spans[at].clone()],
        }
    }

    fn lay_out(&mut self, rows: usize) {
        self.rows = Some(rows);
        self.spans.clear();
        self.scratch.clear();
        for slot in &self.slots {
            let start = self.scratch.len();
            match *slot {
                Slot::Fixed(sort, Some(cell)) => self.scratch.extend(Layout::of(sort, rows).filled(cell)),
                Slot::Fixed(sort, None) => self.scratch.extend(Layout::of(sort, rows).tabulate(|_| None)),
                Slot::Computed(ref step, _) => self.scratch.resize(start + Layout::of(step.sort(), rows).words(), 0),
            }
            self.spans.push(start..self.scratch.len());
        }
    }
}
