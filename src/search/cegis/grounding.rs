//! From clauses and a point to an instance.

use super::{Cegis, Instance, Site};
use crate::eval::{Assignment, Cell, Layout, Pool, Program, fold};
use crate::term::{Has, Op, Sort, TermId, TermMap, Terms};

/// The value of a lowered term, given its variables' cells.
pub(super) fn cell_of(terms: &Terms, pool: &mut Pool, term: TermId, known: &[(TermId, Cell)]) -> Option<Cell> {
    if let Some(value) = terms.value(term) {
        return Some(pool.cell(value));
    }
    let columns: Vec<_> =
        known.iter().map(|&(variable, cell)| Layout::of(terms.sort(variable), 1).filled(cell)).collect();
    let inputs: Vec<(TermId, &[u64])> =
        known.iter().zip(&columns).map(|(known, column)| (known.0, &column[..])).collect();
    Layout::of(terms.sort(term), 1).get(&Program::columns(terms, pool, &[term], 1, &inputs)[0], 0)
}

/// An instance being made.
#[derive(Default)]
struct Grounding {
    /// The cells of the stand-ins, and of the outputs that the candidate gives.
    known: Vec<(TermId, Cell)>,
    sites: Vec<Site>,
    /// The instance holds if one of these does: an argument is not the one whose row was taken.
    escapes: Vec<TermId>,
}

impl Cegis {
    pub(super) fn site(&mut self, terms: &mut Terms, function: usize, arguments: Vec<Cell>) -> Site {
        let rows = &mut self.rows[function];
        *rows.sites.entry(arguments).or_insert_with_key(|arguments| {
            rows.arguments.push(arguments.clone());
            let output = terms.variable("output", terms[self.problem.functions[function]].sort);
            Site { function, row: rows.arguments.len() - 1, output }
        })
    }

    /// Instantiates `group` at `point`, and tells whether that gave a new instance. Nested calls need a `candidate`.
    pub(super) fn add_instance(
        &mut self,
        terms: &mut Terms,
        group: TermId,
        point: &Assignment,
        candidate: Option<&[TermId]>,
    ) -> bool {
        let mut grounding = Grounding::default();
        let mut literals = TermMap::default();
        for variable in terms.free_variables(&[group]) {
            let sort = terms.sort(variable);
            let Some(value) = point.get(&variable).cloned().or_else(|| terms.simplest_value(sort)) else {
                return false;
            };
            let cell = self.pool.cell(&value);
            literals.insert(variable, self.term_for(terms, sort, cell, &mut grounding));
        }
        let formula = terms.replace_all(&[group], &literals);
        let at_point = fold(terms, &formula)[0];
        let rebuild = |terms: &mut Terms, term, arguments: &[TermId]| {
            let call = terms.with_arguments(term, arguments);
            self.output_for(terms, call, candidate, &mut grounding).unwrap_or(call)
        };
        let formula = terms.transform(&[at_point], |terms, term| terms.has(term, Has::Call), rebuild)[0];
        grounding.escapes.push(formula);
        let formula = terms.or(&grounding.escapes);
        if terms.truth(formula) == Some(true) || terms.has(formula, Has::Call) || !self.known.insert(formula) {
            return false;
        }
        grounding.known.retain(|(variable, _)| grounding.sites.iter().all(|site| site.output != *variable));
        self.instances.push(Instance::new(terms, &mut self.pool, at_point, formula, grounding.sites, &grounding.known));
        true
    }

    /// A literal for a cell, or else the variable that stands in for it.
    fn term_for(&mut self, terms: &mut Terms, sort: Sort, cell: Cell, grounding: &mut Grounding) -> TermId {
        terms.literal(&self.pool.value(cell, sort), sort).unwrap_or_else(|| {
            let stand_in = *self.stand_ins.entry((sort, cell)).or_insert_with(|| terms.variable("value", sort));
            if !grounding.known.contains(&(stand_in, cell)) {
                grounding.known.push((stand_in, cell));
            }
            stand_in
        })
    }

    /// The output variable that replaces `call`, if it is a call whose arguments have values.
    fn output_for(
        &mut self,
        terms: &mut Terms,
        call: TermId,
        candidate: Option<&[TermId]>,
        grounding: &mut Grounding,
    ) -> Option<TermId> {
        let function = self.problem.functions.iter().position(|&function| terms.op(call) == Op::Call(function))?;
        let arguments = terms.arguments(call).to_vec();
        let cells = arguments.iter().map(|&argument| cell_of(terms, &mut self.pool, argument, &grounding.known));
        let cells: Vec<Cell> = cells.collect::<Option<_>>()?;
        for (argument, &cell) in arguments.into_iter().zip(&cells) {
            let taken = self.term_for(terms, terms.sort(argument), cell, grounding);
            if crate::eval::closed_value(terms, argument).is_none() {
                let same = terms.equal(argument, taken);
                grounding.escapes.push(terms.not(same));
            }
        }
        let site = self.site(terms, function, cells);
        if !grounding.sites.contains(&site) {
            grounding.sites.push(site);
            let output = candidate.and_then(|bodies| self.output_at(terms, site, bodies[function]));
            grounding.known.extend(output.map(|cell| (site.output, cell)));
        }
        Some(site.output)
    }
}
