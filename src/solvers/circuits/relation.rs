//! The clauses as one gate, which is true where its operands make an output that the clauses allow.

use super::gate::{Gate, as_inputs, tables_of};
use super::table::Table;
use crate::eval::{Domain, Layout, Pool, Program, set_rows, unroll};
use crate::limits::{Limits, Stop};
use crate::term::{Grammar, Has, Op, Problem, Rule, Sort, TermId, TermMap, Terms};

/// The rows of one clause's variables.
pub const MOST_CLAUSE_BITS: u32 = 16;

/// The circuits that one output may be assembled from.
const MOST_OUTPUT_BITS: usize = 8;

/// How many of the specification's largest subterms serve as hints, alone and with their operands.
const MOST_HINTS: usize = 64;
const MOST_PAIRS: usize = 512;

/// The one rule that packs Boolean circuits into an output of another sort, such as a weighted sum of bits.
pub fn packing_rule<'g>(terms: &Terms, grammar: &'g Grammar) -> Option<&'g Rule> {
    let [rule] = grammar.productions(terms, 0)[..] else { return None };
    let is_boolean = rule.holes.iter().all(|&hole| grammar.nonterminals[hole].sort == Sort::Bool);
    let fits = (1..=MOST_OUTPUT_BITS).contains(&rule.holes.len()) && !grammar.allows_any_constant(terms, 0);
    (is_boolean && fits).then_some(rule)
}

/// The gate for the rule at the top of the answer, unless some clause cannot be evaluated. Each clause has one call.
pub fn relation<const W: usize>(
    terms: &mut Terms,
    problem: &Problem,
    top: &Rule,
    limits: &Limits,
) -> Result<Option<Gate<W>>, Stop> {
    let function = problem.functions[0];
    let mut forbidden = vec![Table::<W>::FALSE; 1 << top.holes.len()];
    let holes: Vec<TermId> = (0..top.holes.len() as u32).map(|at| terms.apply(Op::Hole(at, Sort::Bool), &[])).collect();
    for clause in unroll(terms, &problem.clauses) {
        let mut roots = terms.instantiate(&[clause], &[function], &[top.template]);
        match terms.calls(&[clause])[..] {
            [] => continue,
            [call] => roots.extend(terms.arguments(call)),
            _ => return Ok(None),
        }
        if !forbid(terms, &roots, &holes, &mut forbidden, limits)? {
            return Ok(None);
        }
    }
    let spare = (1 << Table::<W>::INPUTS) - (1 << terms[function].parameters.len());
    Ok(Some(Gate { rule: top.clone(), outputs: forbidden.iter().map(|rows| !rows.exists(spare)).collect() }))
}

/// Marks where a clause fails, for each value of the holes. `roots` are the clause and then its call's arguments.
fn forbid<const W: usize>(
    terms: &Terms,
    roots: &[TermId],
    holes: &[TermId],
    forbidden: &mut [Table<W>],
    limits: &Limits,
) -> Result<bool, Stop> {
    let variables = terms.free_variables(roots);
    let sorts: Vec<Sort> = variables.iter().map(|&variable| terms.sort(variable)).collect();
    let mut pool = Pool::new();
    let Some(domain) = Domain::of(terms, &mut pool, &sorts, 1 << MOST_CLAUSE_BITS) else { return Ok(false) };
    let mut program = Program::compile(terms, &mut pool, roots, &[&variables, holes].concat());
    for start in (0..domain.rows).step_by(program.batch_rows()) {
        let rows = program.batch_rows().min(domain.rows - start);
        let (layout, columns) = (Layout::of(Sort::Bool, rows), domain.columns(start, rows));
        let truths = [layout.filled(0), layout.filled(1)];
        for (assignment, forbidden) in forbidden.iter_mut().enumerate() {
            limits.tick(rows * program.steps())?;
            let bits = (0..holes.len()).map(|at| &truths[assignment >> at & 1]);
            let inputs: Vec<&[u64]> = columns.iter().chain(bits).map(Vec::as_slice).collect();
            program.run(terms, &mut pool, rows, &inputs);
            let outputs: Vec<&[u64]> = (0..roots.len()).map(|root| program.output(root, &inputs)).collect();
            if !outputs.iter().all(|output| layout.is_known(output)) {
                return Ok(false);
            }
            let failing: Vec<u64> = layout.lanes(outputs[0]).iter().map(|word| !word).collect();
            for row in set_rows(&failing).take_while(|&row| row < rows) {
                let bits = outputs[1..].iter().map(|argument| layout.lane(argument, row) as usize);
                forbidden.set(bits.rev().fold(0, |number, bit| 2 * number + bit));
            }
        }
    }
    Ok(true)
}

/// What the specification's own circuit suggests.
#[derive(Default)]
pub struct Hints<const W: usize> {
    pub parts: Vec<Table<W>>,
    /// The operands of its binary gates.
    pub pairs: Vec<[Table<W>; 2]>,
}

impl<const W: usize> Hints<W> {
    /// From those subterms of the clauses that are functions of the first call's arguments.
    pub fn of(terms: &Terms, problem: &Problem) -> Hints<W> {
        let Some(&call) = terms.calls(&problem.clauses).first() else { return Hints::default() };
        let mut parts = terms.postorder(&problem.clauses);
        parts.retain(|&part| terms.sort(part) == Sort::Bool && !terms.has(part, Has::Call));
        parts.drain(..parts.len().saturating_sub(MOST_PAIRS));
        let tables = tables_of(terms, &parts, &as_inputs(terms.arguments(call)));
        let known: TermMap<Table<W>> = parts.iter().zip(tables).filter_map(|(&part, own)| Some((part, own?))).collect();
        parts.retain(|&part| known.contains_key(&part) && terms.depth(part) > 1);
        let pair = |&part: &TermId| match terms.arguments(part) {
            [first, second] => Some([*known.get(first)?, *known.get(second)?]),
            _ => None,
        };
        Hints {
            pairs: parts.iter().filter_map(pair).collect(),
            parts: parts.iter().rev().take(MOST_HINTS).map(|part| known[part]).collect(),
        }
    }
}
