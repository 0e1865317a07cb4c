//! Reads a grammar of either version. Version 2 lists the nonterminals first; in version 1 they are found by a scan.

use std::sync::Arc;

use super::Reader;
use super::binders::Sorted;
use super::scope::Atom;
use crate::syntax::lexer::{Read, Token, malformed};
use crate::term::{FunctionId, Grammar, Nonterminal, Op, Rule, Sort, TermId, TermMap};

/// A grammar while it is read.
#[derive(Default)]
pub struct Draft {
    nonterminals: Vec<Nonterminal>,
    parameters: Vec<TermId>,
    /// The nonterminal of each hole of the rule being read.
    holes: Vec<usize>,
}

impl Draft {
    fn add(&mut self, name: crate::term::Name, sort: Sort) -> usize {
        self.nonterminals.push(Nonterminal { name, sort, rules: Vec::new(), any_constant: false });
        self.nonterminals.len() - 1
    }
}

/// `(Constant T)` and `(Variable T)`, which stand for a class of rules.
fn is_class(head: Token) -> bool {
    ["Constant", "Variable", "InputVariable"].iter().any(|word| head.is_word(word))
}

impl<'a> Reader<'a> {
    fn draft(&mut self) -> &mut Draft {
        self.grammar.get_or_insert_default()
    }

    /// Reads the grammar of `function`, whose parameters are in scope.
    pub(super) fn read_grammar(&mut self, function: FunctionId) -> Read<Arc<Grammar>> {
        let offset = self.lexer.here();
        let declared = self.nonterminals()?;
        let sort = self.terms[function].sort;
        if declared.first().map(|start| start.sort) != Some(sort) {
            return malformed(offset, format!("the grammar's start symbol must have sort {}", self.show([sort])));
        }
        self.draft().parameters = self.terms[function].parameters.clone();
        for nonterminal in &declared {
            let name = self.scope[nonterminal.id].name.clone();
            self.draft().add(name, nonterminal.sort);
        }
        let mark = self.scope.mark();
        self.scope.bind(declared.iter().enumerate().map(|(at, it)| (it.token, it.id, Atom::Nonterminal(at))))?;
        let mut has_group = vec![false; declared.len()];
        self.list("the grammar's rules", |reader| reader.group(&mut has_group))?;
        self.scope.unbind(mark);
        if let Some((missing, _)) = declared.iter().zip(has_group).find(|(_, has_group)| !has_group) {
            return malformed(missing.token.offset, format!("the nonterminal {} has no rules", missing.token));
        }
        Ok(Arc::new(Grammar { nonterminals: self.grammar.take().unwrap_or_default().nonterminals }))
    }

    /// The nonterminals, start symbol first. It leaves the lexer at the list of rules.
    fn nonterminals(&mut self) -> Read<Vec<Sorted<'a>>> {
        let start = self.lexer;
        let mut has_rules = false;
        let mut declared = self.list("a grammar", |reader| {
            reader.lexer.open("a nonterminal")?;
            let (token, id) = reader.name("a nonterminal")?;
            let sort = reader.sort()?;
            has_rules |= reader.lexer.peek() != Some(b')');
            reader.lexer.skip_rest().and(Ok(Sorted { token, id, sort }))
        })?;
        if has_rules {
            self.lexer = start;
            if let Some(at) = declared.iter().position(|it| it.token.text == b"Start") {
                declared[..=at].rotate_right(1);
            }
        }
        Ok(declared)
    }

    /// `(Name Sort (rule ...))`
    fn group(&mut self, has_group: &mut [bool]) -> Read<()> {
        self.lexer.open("a nonterminal's rules")?;
        let (token, id) = self.name("a nonterminal")?;
        let sort = self.sort()?;
        let atom = self.scope[id].atom;
        let index = match atom {
            Some(Atom::Nonterminal(index)) if self.draft().nonterminals[index].sort == sort => index,
            _ => return malformed(token.offset, format!("{token} is not declared as a nonterminal of this sort")),
        };
        if std::mem::replace(&mut has_group[index], true) {
            return malformed(token.offset, format!("the nonterminal {token} has two lists of rules"));
        }
        self.list("a list of rules", |reader| reader.rule(index, sort))?;
        self.lexer.close("a nonterminal's rules")
    }

    fn rule(&mut self, owner: usize, sort: Sort) -> Read<()> {
        let mut ahead = self.lexer;
        if ahead.take(b'(')
            && let Ok(head) = ahead.token()
            && is_class(head)
        {
            self.lexer = ahead;
            if self.class_sort()? != sort {
                return malformed(head.offset, format!("this rule must have sort {}", self.show([sort])));
            }
            self.add_class(owner, head);
            return Ok(());
        }
        let (offset, groups) = (self.lexer.here(), self.scope.groups);
        let template = self.term_of(sort, "this rule")?;
        let holes = std::mem::take(&mut self.draft().holes);
        let rule =
            if self.scope.groups > groups { self.renumbered(template, &holes) } else { Rule { template, holes } };
        self.lowered(rule.template, offset)?;
        self.draft().nonterminals[owner].rules.push(rule);
        Ok(())
    }

    /// A `let` can drop holes or reorder them, so number those that are left in order of use.
    fn renumbered(&mut self, template: TermId, written: &[usize]) -> Rule {
        let (mut holes, mut numbers) = (Vec::new(), TermMap::default());
        for term in self.terms.postorder(&[template]) {
            if let Op::Hole(at, sort) = self.terms.op(term) {
                numbers.insert(term, self.terms.apply(Op::Hole(holes.len() as u32, sort), &[]));
                holes.push(written[at as usize]);
            }
        }
        Rule { template: self.terms.replace_all(&[template], &numbers)[0], holes }
    }

    fn class_sort(&mut self) -> Read<Sort> {
        let sort = self.sort()?;
        self.lexer.close("the rule").and(Ok(sort))
    }

    fn add_class(&mut self, owner: usize, class: Token) {
        let Draft { nonterminals, parameters, .. } = self.grammar.get_or_insert_default();
        let owner = &mut nonterminals[owner];
        if class.is_word("Constant") {
            owner.any_constant = true;
        } else {
            let fitting = parameters.iter().filter(|&&parameter| self.terms.sort(parameter) == owner.sort);
            owner.rules.extend(fitting.map(|&template| Rule { template, holes: Vec::new() }));
        }
    }

    /// Version 1 allows a class inside a rule. It becomes a nonterminal of its own.
    pub(super) fn nested_class(&mut self, head: Token) -> Read<Option<TermId>> {
        if self.grammar.is_none() || !is_class(head) {
            return Ok(None);
        }
        let sort = self.class_sort()?;
        let index = self.draft().add(head.as_str()?.into(), sort);
        self.add_class(index, head);
        Ok(Some(self.hole(index)))
    }

    /// The next hole of the rule being read.
    pub(super) fn hole(&mut self, nonterminal: usize) -> TermId {
        let draft = self.draft();
        let hole = Op::Hole(draft.holes.len() as u32, draft.nonterminals[nonterminal].sort);
        draft.holes.push(nonterminal);
        self.terms.apply(hole, &[])
    }
}
