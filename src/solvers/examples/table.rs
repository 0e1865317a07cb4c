//! The examples as columns.

use crate::eval::{Column, Layout, Pool};
use crate::search::bank::{Bank, Inputs};
use crate::search::deduce::{Deducer, Wish, Workspace};
use crate::term::{Sort, TermId, Terms};

use super::language::Language;
use super::source::Source;

pub struct Table {
    pub sort: Sort,
    pub inputs: Inputs,
    pub outputs: Column,
    /// For each row, the bits of its output that matter.
    pub cares: Vec<u64>,
}

impl Table {
    pub fn new(terms: &Terms, pool: &mut Pool, source: &Source) -> Table {
        let (examples, cares) = (source.examples(), source.cares().to_vec());
        let rows: Vec<usize> = (0..examples.outputs.len()).collect();
        let (columns, outputs) = examples.columns(terms, pool, &rows);
        let function = &terms[examples.function];
        Table {
            sort: function.sort,
            inputs: Inputs { rows: rows.len(), parameters: function.parameters.clone(), columns },
            outputs,
            cares,
        }
    }

    pub fn rows(&self) -> usize {
        self.inputs.rows
    }

    pub fn layout(&self) -> Layout {
        Layout::of(self.sort, self.rows())
    }

    /// The bitset of the rows on which `term` gives the output.
    pub fn fit(&self, terms: &mut Terms, pool: &mut Pool, term: TermId) -> Vec<u64> {
        let (layout, actual) = (self.layout(), self.inputs.evaluate(terms, pool, term));
        let mut fit = vec![0; self.rows().div_ceil(64)];
        for row in 0..self.rows() {
            let fits = layout
                .get(&actual, row)
                .is_some_and(|cell| (cell ^ layout.lane(&self.outputs, row)) & self.cares[row] == 0);
            fit[row / 64] |= u64::from(fits) << (row % 64);
        }
        fit
    }

    /// What [`Table::fit`] costs, in the units of [`Deducer::work`].
    pub fn work_to_fit(&self, terms: &Terms, term: TermId) -> u64 {
        let per_node = if self.inputs.parameters.iter().all(|&own| terms.sort(own) != Sort::String) {
            self.rows() / 16
        } else {
            3 * self.rows()
        };
        (200 + self.rows() / 4 + terms.size(term).min(50) as usize * (20 + per_node)) as u64
    }

    /// A search on some of the rows.
    pub fn deducer(&self, space: &mut Workspace, language: &Language, rows: &[usize]) -> Deducer {
        let bank = self.bank(space, language, rows);
        Deducer::new(space, bank)
    }

    pub fn bank(&self, space: &mut Workspace, language: &Language, rows: &[usize]) -> Bank {
        let inputs = self.inputs.gather(space.terms, rows);
        Bank::new(space.terms, space.pool, &language.grammar, inputs, |_, rule| language.cost(rule), space.limits)
    }

    /// For a search on `rows`: the wish for the outputs at those places among them that are `wanted`.
    pub fn wish(&self, language: &Language, rows: &[usize], wanted: impl Fn(usize) -> bool) -> Wish {
        let output =
            |at: usize| wanted(at).then(|| (self.layout().lane(&self.outputs, rows[at]), self.cares[rows[at]]));
        Wish::on_bits(language.start, self.sort, rows.len(), output)
    }
}
