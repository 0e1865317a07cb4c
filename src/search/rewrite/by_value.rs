//! The last resort: the grammar's small terms, looked up by their values on sample points.

use super::descent::Descent;
use super::places::Places;
use crate::eval::{Column, Layout, Pool, Program, Sampler};
use crate::limits::{Limits, Stop};
use crate::search::bank::{Bank, Inputs};
use crate::term::{Grammar, Sort, TermId, TermMap, Terms};
use crate::verify::{Context, Validity, check_formulas};

const ROWS: usize = 64;

/// Calls that grow the bank, each by some hundreds of terms: some milliseconds in all.
const GROWTH: usize = 150;

/// A result that is refuted gives a new point, and another try.
const MOST_TRIES: usize = 4;

/// The subterms whose values are kept.
const MOST_SUBTERMS: usize = 20_000;

pub struct Dictionary {
    bank: Bank,
    pool: Pool,
    nonterminals: usize,
    columns: TermMap<Column>,
}

impl Dictionary {
    fn new(
        terms: &mut Terms,
        mut pool: Pool,
        grammar: &Grammar,
        inputs: Inputs,
        body: TermId,
        limits: &Limits,
    ) -> Result<Dictionary, Stop> {
        let mut parts = terms.postorder(&[body]);
        parts.truncate(MOST_SUBTERMS);
        let named: Vec<_> = inputs.parameters.iter().copied().zip(inputs.columns.iter().map(Vec::as_slice)).collect();
        let columns = parts.iter().copied().zip(Program::columns(terms, &mut pool, &parts, ROWS, &named)).collect();
        let mut bank = Bank::new(terms, &mut pool, grammar, inputs, |_, _| 1, limits);
        for _ in 0..GROWTH {
            if bank.grow(terms, &mut pool, limits)?.is_none() {
                break;
            }
        }
        Ok(Dictionary { bank, pool, nonterminals: grammar.nonterminals.len(), columns })
    }

    /// A term of `place` that agrees with `part` on the sample points.
    pub fn find(&self, terms: &mut Terms, place: usize, part: TermId) -> Option<TermId> {
        let column = self.columns.get(&part).filter(|_| place < self.nonterminals)?;
        let entry = self.bank.shelf(place).find(column)?;
        Some(self.bank.term(terms, &self.pool, place, entry))
    }
}

/// Rewrites `body` with the help of a dictionary, and proves that the result means the same.
pub fn rewrite(
    cx: &mut Context,
    grammar: &Grammar,
    places: &Places,
    parameters: &[TermId],
    body: TermId,
) -> Result<Option<TermId>, Stop> {
    let sorts: Vec<Sort> = parameters.iter().map(|&parameter| cx.terms.sort(parameter)).collect();
    let mut points = Vec::new();
    while points.len() < MOST_TRIES {
        let mut pool = Pool::new();
        let mut columns = Sampler::new(cx.terms, &[body], 1).columns(cx.terms, &mut pool, &sorts, ROWS);
        for (row, point) in points.iter().enumerate() {
            for (at, parameter) in parameters.iter().enumerate() {
                if let Some(value) = TermMap::get(point, parameter) {
                    Layout::of(sorts[at], ROWS).set(&mut columns[at], row, Some(pool.cell(value)));
                }
            }
        }
        let inputs = Inputs { rows: ROWS, parameters: parameters.to_vec(), columns };
        let dictionary = Dictionary::new(cx.terms, pool, grammar, inputs, body, &cx.limits)?;
        let Some(found) = Descent::run(cx.terms, places, Some(&dictionary), body, &cx.limits)? else { break };
        let lowered = cx.terms.lower(found);
        let same = cx.terms.equal(lowered, body);
        match check_formulas(cx, &[same])? {
            Validity::Valid => return Ok(Some(found)),
            Validity::Refuted(counterexample) => points.push(counterexample.point),
            Validity::Undecided(_) => break,
        }
    }
    Ok(None)
}
