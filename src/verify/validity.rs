//! Whether formulas hold for all values: by evaluation where that can decide, and else by an SMT solver.

use super::ordering::over_integers;
use super::{Context, excerpt};
use crate::eval::{Assignment, Domain, Layout, Pool, Program, Sampler, set_rows, unroll};
use crate::limits::Stop;
use crate::smt::{Doubt, Reply};
use crate::syntax::{Naming, Printer};
use crate::term::{Sort, TermId, Terms, Value};

/// Rows times steps that a whole domain may take: some milliseconds, or about a second if there is no SMT solver.
const EXHAUSTIVE_WORK: usize = 1 << 25;
const EXHAUSTIVE_WORK_WITHOUT_SMT: usize = 1 << 32;

/// Random rows tried before a child is asked.
const SAMPLES: usize = 128;

/// Formulas of fewer subterms in all make one question. Larger ones go in up to `MOST_QUESTIONS` pieces.
const SMALL_TOGETHER: usize = 300;
const MOST_QUESTIONS: usize = 32;

#[derive(Clone, Debug)]
pub enum Validity {
    Valid,
    Refuted(Counterexample),
    Undecided(Doubt),
}

#[derive(Clone, Debug)]
pub struct Counterexample {
    /// The clause or formula that fails.
    pub clause: TermId,
    /// Its variables' values. It is empty if the SMT solver's could not be read, and it does not show how
    /// uninterpreted functions or division by zero were interpreted.
    pub point: Assignment,
}

impl Counterexample {
    /// Gives a value to the clause's variables that the failure does not depend on, and drops all others.
    pub(super) fn complete(&mut self, terms: &Terms) {
        let value =
            |variable| self.point.get(&variable).cloned().or_else(|| terms.simplest_value(terms.sort(variable)));
        let variables = terms.free_variables(&[self.clause]).into_iter();
        self.point = variables.filter_map(|variable| Some((variable, value(variable)?))).collect();
    }

    /// Each variable's name and value as text, in order of declaration.
    pub fn bindings(&self, terms: &Terms) -> Vec<(String, String)> {
        let mut point: Vec<(&TermId, &Value)> = self.point.iter().collect();
        point.sort();
        let binding = |(&variable, value): (&TermId, &Value)| {
            let mut text = String::new();
            Printer::new(terms, Naming::User).value(value, terms.sort(variable), &mut text);
            (excerpt(terms, variable), text)
        };
        point.into_iter().map(binding).collect()
    }

    pub fn describe(&self, terms: &Terms) -> String {
        let bindings: Vec<String> =
            self.bindings(terms).iter().map(|(name, value)| format!("{name} = {value}")).collect();
        let place = if bindings.is_empty() { String::new() } else { format!(" at {}", bindings.join(", ")) };
        format!("the constraint {} fails{place}", excerpt(terms, self.clause))
    }
}

/// Whether each lowered formula, which has no call, holds for all values of its free variables.
pub fn check_formulas(cx: &mut Context, formulas: &[TermId]) -> Result<Validity, Stop> {
    let mut open = formulas.to_vec();
    open.retain(|formula| !cx.knowledge.valid.contains(formula));
    if open.is_empty() {
        return Ok(Validity::Valid);
    }
    cx.charge_terms()?;
    if let Some(counterexample) = evaluate(cx, &mut open)? {
        return Ok(Validity::Refuted(counterexample));
    }
    let is_small = cx.terms.postorder(&open).len() < SMALL_TOGETHER;
    let mut doubt = None;
    for group in open.chunks(if is_small { open.len() } else { open.len().div_ceil(MOST_QUESTIONS) }.max(1)) {
        match ask(cx, group)? {
            Validity::Valid => cx.knowledge.valid.extend(group),
            Validity::Undecided(cause) => doubt = Some(cause),
            refuted => return Ok(refuted),
        }
    }
    Ok(doubt.map_or(Validity::Valid, Validity::Undecided))
}

fn ask(cx: &mut Context, formulas: &[TermId]) -> Result<Validity, Stop> {
    let variables = cx.terms.free_variables(formulas);
    let all = cx.terms.and(formulas);
    let denial = cx.terms.not(all);
    let restated = *cx.knowledge.restated.entry(denial).or_insert_with(|| over_integers(cx.terms, denial));
    if let Some(restated) = restated {
        if cx.satisfy(&[restated], &[])? == Reply::Unsat {
            return Ok(Validity::Valid);
        }
        cx.knowledge.restated.insert(denial, None);
    }
    Ok(match cx.satisfy(&[denial], &variables)? {
        Reply::Unsat => Validity::Valid,
        Reply::Unknown(doubt) => Validity::Undecided(doubt),
        Reply::Sat(values) => {
            let point: Assignment = variables.into_iter().zip(values.unwrap_or_default()).collect();
            let truths: Vec<_> =
                formulas.iter().map(|&formula| crate::eval::value_at(cx.terms, formula, &point)).collect();
            let failed = truths.iter().position(|truth| *truth == Some(Value::Bool(false)));
            match failed.or_else(|| truths.iter().position(Option::is_none)) {
                Some(at) => Validity::Refuted(Counterexample { clause: formulas[at], point }),
                None => Validity::Undecided(Doubt::new("the SMT solver's counterexample does not hold up")),
            }
        }
    })
}

/// Looks for a counterexample on the whole domain, or else on random rows. It removes the formulas that it proves.
fn evaluate(cx: &mut Context, open: &mut Vec<TermId>) -> Result<Option<Counterexample>, Stop> {
    let roots = unroll(cx.terms, open);
    let terms = &*cx.terms;
    let variables = terms.free_variables(&roots);
    let sorts: Vec<Sort> = variables.iter().map(|&variable| terms.sort(variable)).collect();
    let mut pool = Pool::new();
    let mut program = Program::compile(terms, &mut pool, &roots, &variables);
    let work = if cx.smt.programs().any() { EXHAUSTIVE_WORK } else { EXHAUSTIVE_WORK_WITHOUT_SMT };
    let domain = Domain::of(terms, &mut pool, &sorts, (work / program.steps().max(1)).max(1));
    let total = domain.as_ref().map_or(SAMPLES.min(program.batch_rows()), |domain| domain.rows);
    // Random rows decide only the formulas that have no variable.
    let mut proved: Vec<bool> =
        roots.iter().map(|&root| domain.is_some() || !terms.has(root, crate::term::Has::Variable)).collect();
    for start in (0..total).step_by(program.batch_rows()) {
        cx.limits.check()?;
        let rows = program.batch_rows().min(total - start);
        let columns = match &domain {
            Some(domain) => domain.columns(start, rows),
            None => Sampler::new(terms, &roots, roots[0].index() as u64).columns(terms, &mut pool, &sorts, rows),
        };
        let inputs: Vec<&[u64]> = columns.iter().map(Vec::as_slice).collect();
        program.run(terms, &mut pool, rows, &inputs);
        let layout = Layout::of(Sort::Bool, rows);
        for (at, &clause) in open.iter().enumerate() {
            let truth = program.output(at, &inputs);
            let failing: Vec<u64> =
                layout.lanes(truth).iter().zip(layout.unknown(truth)).map(|(holds, open)| !(holds | open)).collect();
            if let Some(row) = set_rows(&failing).next().filter(|&row| row < rows) {
                let value =
                    |(at, &variable): (usize, _)| Some((variable, pool.value_in(inputs[at], sorts[at], rows, row)?));
                return Ok(Some(Counterexample {
                    clause,
                    point: variables.iter().enumerate().filter_map(value).collect(),
                }));
            }
            proved[at] &= layout.is_known(truth);
        }
    }
    cx.knowledge.valid.extend(open.iter().zip(proved).filter(|(_, proved)| *proved).map(|(formula, _)| formula));
    open.retain(|formula| !cx.knowledge.valid.contains(formula));
    Ok(None)
}
