//! Writes a problem as plain SyGuS-IF 2.1, for other solvers and for models.

use super::declarations::{Declared, Declarer, Symbol};
use super::names::push_symbol;
use super::print::{Naming, Printer, put};
use crate::term::{FunctionId, Grammar, Has, Op, Problem, Rule, Sort, TermId, TermSet, Terms};

/// The problem with its `check-synth`, one command a line, in the standard spellings whatever the naming.
///
/// It declares only what the constraints and the grammars use.
pub fn problem_text(terms: &Terms, problem: &Problem, naming: Naming) -> String {
    let mut printer = Printer::new(terms, naming);
    printer.spellings = None;
    let mut declarer = Declarer { printer, declared: &mut Declared::default(), is_sygus: true };
    let stated = [&problem.assumptions[..], &problem.constraints].concat();
    let mut needed = declarer.mentioned(&stated, &[]);
    needed.sort_unstable();
    needed.splice(..0, problem.functions.iter().map(|&function| Symbol::Op(Op::Call(function))));
    let mut out = String::new();
    declarer.declare(needed, &mut out);
    for (at, &term) in stated.iter().enumerate() {
        out.push_str(if at < problem.assumptions.len() { "(assume " } else { "(constraint " });
        declarer.printer.term(term, &mut out);
        out.push_str(")\n");
    }
    let logic = match naming {
        Naming::User => declared_logic(terms, problem),
        Naming::Child => least_logic(terms, stated, &declarer.declared.order).into(),
    };
    format!("(set-logic {logic})\n{out}(check-synth)\n")
}

/// The problem's own logic, made one that other solvers know and that its constraints keep within.
fn declared_logic(terms: &Terms, problem: &Problem) -> String {
    let logic = ["CHC_", "PBE_", "Inv_"].iter().find_map(|it| problem.logic.strip_prefix(it)).unwrap_or(&problem.logic);
    if matches!(logic, "" | "SAT" | "HORN") || !logic.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_') {
        "ALL".into()
    } else if terms.is_nonlinear(&problem.clauses) {
        logic.replace("LIA", "NIA").replace("LRA", "NRA").replace("LIRA", "NIRA")
    } else {
        logic.into()
    }
}

/// A logic in which cvc5 accepts `roots` and the `declared` symbols, narrow where that is common and simple.
fn least_logic(terms: &Terms, mut roots: Vec<TermId>, declared: &[Symbol]) -> &'static str {
    let mut sorts = Vec::new();
    let mut is_general = false;
    for &symbol in declared {
        match symbol {
            Symbol::Op(Op::Uninterpreted(_)) => return "HO_ALL",
            Symbol::Op(Op::Defined(id)) => {
                is_general |= terms[id].recursive;
                roots.extend(terms[id].parameters.iter().chain([&terms[id].body]));
            }
            Symbol::Op(Op::Call(id)) => {
                roots.extend(&terms[id].parameters);
                roots.extend(terms[id].grammar.iter().flat_map(|it| it.rules()).map(|rule| rule.template));
            }
            Symbol::Sort(sort) => sorts.push(sort),
            _ => {}
        }
    }
    let all = terms.postorder(&roots);
    sorts.extend(all.iter().map(|&term| terms.sort(term)));
    let varies = |term: &&TermId| terms.value(**term).is_none();
    let is_nonlinear = |&term: &TermId| match terms.view(term) {
        (Op::Mul, factors) => factors.iter().filter(varies).count() > 1,
        (op, _) => matches!(op, Op::Div | Op::Mod | Op::Divisible(_)),
    };
    if is_general {
        "ALL"
    } else if sorts.iter().all(|sort| matches!(sort, Sort::Bool | Sort::Int)) {
        if all.iter().any(is_nonlinear) { "NIA" } else { "LIA" }
    } else if sorts.iter().all(|sort| sort.bits().is_some()) {
        "BV"
    } else {
        "ALL"
    }
}

/// Whether a hole occurs twice in `rule`, which only a `let` can say.
fn shares_holes(terms: &Terms, rule: &Rule) -> bool {
    let inner = terms.postorder_while(&[rule.template], |term| terms.has(term, Has::Hole));
    let mut seen = TermSet::default();
    let mut uses = inner.iter().filter(|&&term| terms.has(term, Has::Hole)).flat_map(|&term| terms.arguments(term));
    uses.any(|&argument| terms.has(argument, Has::Hole) && !seen.insert(argument))
}

impl Printer<'_> {
    pub(super) fn synth_fun(&mut self, id: FunctionId, out: &mut String) {
        let function = &self.terms[id];
        if self.naming == Naming::Child {
            self.rule_macros(id, out);
        }
        out.push_str("(synth-fun ");
        self.signature(Op::Call(id), &function.parameters, function.sort, out, |printer, out| {
            function.grammar.iter().for_each(|grammar| printer.grammar(id, grammar, out));
        });
        out.push(')');
    }

    /// cvc5 expands a rule's `let`, and so unties its holes. A definition keeps them tied.
    pub(in crate::syntax) fn rule_macros(&mut self, id: FunctionId, out: &mut String) {
        let terms = self.terms;
        let Some(grammar) = &terms[id].grammar else { return };
        let mut written = TermSet::default();
        for rule in grammar.rules().filter(|rule| shares_holes(terms, rule) && written.insert(rule.template)) {
            put!(out, "(define-fun r{}_{} (", id.0, rule.template.index());
            self.holes = (0..rule.holes.len()).map(|at| format!("h{at}")).collect();
            let holes = self.holes.clone().into_iter().zip(rule.holes.iter().map(|&it| grammar.nonterminals[it].sort));
            let parameters: Vec<_> = terms[id].parameters.iter().map(|&it| (self.text(it), terms.sort(it))).collect();
            for (name, sort) in holes.chain(parameters) {
                put!(out, "({name} ");
                self.sort(sort, out);
                out.push(')');
            }
            out.push_str(") ");
            self.sort(terms.sort(rule.template), out);
            put!(out, " {})\n", self.text(rule.template));
        }
    }

    fn grammar(&mut self, id: FunctionId, grammar: &Grammar, out: &mut String) {
        let claimed: Vec<_> = match self.naming {
            Naming::User => {
                grammar.nonterminals.iter().map(|it| self.names.claim(self.terms, &it.name, true)).collect()
            }
            Naming::Child => (0..grammar.nonterminals.len()).map(|at| format!("N{at}").into()).collect(),
        };
        let mut names = vec![String::new(); claimed.len()];
        claimed.iter().zip(&mut names).for_each(|(name, text)| push_symbol(name, text));
        let (terms, mut groups) = (self.terms, String::new());
        out.push_str("\n  (");
        for (at, (nonterminal, name)) in grammar.nonterminals.iter().zip(&names).enumerate() {
            let mut sort = String::new();
            self.sort(nonterminal.sort, &mut sort);
            put!(out, "{}({name} {sort})", if at == 0 { "" } else { " " });
            let useful = nonterminal.rules.iter().filter(|rule| rule.alias(terms) != Some(at));
            let mut rules: Vec<String> = useful.map(|rule| self.rule(id, rule, &names)).collect();
            if nonterminal.any_constant {
                rules.push(format!("(Constant {sort})"));
            } else if rules.is_empty() {
                // A list of rules may not be empty, and this one derives nothing either.
                rules.push(name.clone());
            }
            put!(&mut groups, "{}({name} {sort} ({}))", if at == 0 { "" } else { "\n   " }, rules.join(" "));
        }
        put!(out, ")\n  ({groups})");
        claimed.iter().for_each(|name| self.names.release(name));
    }

    fn rule(&mut self, id: FunctionId, rule: &Rule, nonterminals: &[String]) -> String {
        let terms = self.terms;
        self.holes = rule.holes.iter().map(|&hole| nonterminals[hole].clone()).collect();
        if !shares_holes(terms, rule) {
            return self.text(rule.template);
        }
        if self.naming == Naming::Child {
            let parameters: String = terms[id].parameters.iter().map(|&it| format!(" {}", self.text(it))).collect();
            return format!("(r{}_{} {}{parameters})", id.0, rule.template.index(), self.holes.join(" "));
        }
        let mut bindings = Vec::new();
        for at in 0..self.holes.len() {
            let name = format!("{}h{at}", self.names.let_prefix(terms));
            bindings.push(format!("({name} {})", self.holes[at]));
            self.holes[at] = name;
        }
        format!("(let ({}) {})", bindings.join(" "), self.text(rule.template))
    }
}
