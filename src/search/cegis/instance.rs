//! One instance of the clauses: what they ask of a few outputs, once their variables have values.

use crate::eval::{Cell, Layout, Pool, Program, set_rows};
use crate::term::{Op, Sort, TermId, Terms};

/// The output of the nth function on one of its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub function: usize,
    pub row: usize,
    /// Stands for that output in every instance.
    pub output: TermId,
}

/// A consequence of the clauses, so every answer meets it.
#[derive(Debug)]
pub struct Instance {
    /// The clauses at the point, with their calls still in place.
    pub at_point: TermId,
    /// Over the sites' outputs. Any other variable stands for a value that has no literal.
    pub formula: TermId,
    pub sites: Vec<Site>,
    /// If the instance says just that its one site has a certain value.
    pub target: Option<Cell>,
    stand_ins: Vec<(Sort, Cell)>,
    program: Program,
}

impl Instance {
    pub(super) fn new(
        terms: &Terms,
        pool: &mut Pool,
        at_point: TermId,
        formula: TermId,
        sites: Vec<Site>,
        stand_ins: &[(TermId, Cell)],
    ) -> Instance {
        let inputs: Vec<TermId> =
            sites.iter().map(|site| site.output).chain(stand_ins.iter().map(|own| own.0)).collect();
        let target = match (&sites[..], terms.view(formula)) {
            ([site], _) if site.output == formula => Some(1),
            ([site], (Op::Not, &[denied])) if site.output == denied => Some(0),
            ([site], (Op::Eq, &[output, value] | &[value, output])) if site.output == output => {
                crate::eval::closed_value(terms, value).map(|value| pool.cell(&value))
            }
            _ => None,
        };
        let stand_ins = stand_ins.iter().map(|&(variable, cell)| (terms.sort(variable), cell)).collect();
        Instance {
            at_point,
            formula,
            sites,
            target,
            stand_ins,
            program: Program::compile(terms, pool, &[formula], &inputs),
        }
    }

    /// Keeps the candidates that may meet the instance. `output` gives a candidate's cell at a site, if it is known.
    pub fn retain(
        &mut self,
        terms: &Terms,
        pool: &mut Pool,
        candidates: &mut Vec<u32>,
        output: impl Fn(Site, u32) -> Option<Cell>,
    ) {
        if let Some(target) = self.target {
            return candidates.retain(|&candidate| output(self.sites[0], candidate).is_none_or(|cell| cell == target));
        }
        // Few distinct lengths, so that the program seldom has to lay out its columns again.
        let rows = candidates.len().next_power_of_two();
        let outputs = self.sites.iter().map(|&site| {
            Layout::of(terms.sort(site.output), rows)
                .tabulate(|row| output(site, *candidates.get(row).or(candidates.first())?))
        });
        let columns: Vec<_> =
            outputs.chain(self.stand_ins.iter().map(|&(sort, cell)| Layout::of(sort, rows).filled(cell))).collect();
        let input = |at: usize| &columns[at][..];
        self.program.run_on(terms, pool, rows, &input);
        let (layout, truth) = (Layout::of(Sort::Bool, rows), self.program.output_on(0, &input));
        let possible: Vec<u64> =
            layout.lanes(truth).iter().zip(layout.unknown(truth)).map(|(holds, open)| holds | open).collect();
        *candidates = set_rows(&possible).filter_map(|row| candidates.get(row).copied()).collect();
    }

    pub(super) fn steps(&self) -> usize {
        self.program.steps()
    }
}
