//! Reads a grammar of either version. Version 2 lists the nonterminals first; in version 1 they are found by a scan.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Reader;
use super::binders::Sorted;
use super::scope::{Atom, Head, NameId};
use super::terms::unknown;
use crate::syntax::lexer::{Read, Token, malformed, past_limit, unsupported};
use crate::term::{FunctionId, Grammar, Has, Name, Nonterminal, Op, Rule, Sort, TermId, TermMap};

/// A rule up to this size that calls no definition cannot pass a limit when it is lowered.
const SMALL_RULE: u32 = 32;

const MOST_NONTERMINALS: usize = 1024;

/// A rule counts once for each nonterminal that has it, itself or through aliases.
const MOST_RULES: usize = 65_536;

/// A grammar while it is read.
#[derive(Default)]
pub struct Draft {
    nonterminals: Vec<Nonterminal>,
    parameters: Vec<TermId>,
    /// The nonterminal of each hole of the rule being read.
    holes: Vec<usize>,
    /// For each name that a `let` binds, the nonterminal that it is always bound to, if there is one.
    let_variables: FxHashMap<NameId, Option<usize>>,
}

/// A rule that is a name with no meaning where it stands, and the nonterminal that has it.
type Stray<'a> = (Token<'a>, NameId, usize);

impl Draft {
    fn add(&mut self, name: Name, sort: Sort) -> usize {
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
        let strays = self.list("the grammar's rules", |reader| reader.group(&mut has_group))?;
        strays.into_iter().flatten().try_for_each(|stray| self.check_stray(stray))?;
        self.scope.unbind(mark);
        if let Some((missing, _)) = declared.iter().zip(has_group).find(|(_, has_group)| !has_group) {
            return malformed(missing.token.offset, format!("the nonterminal {} has no rules", missing.token));
        }
        let grammar = Grammar { nonterminals: self.grammar.take().unwrap_or_default().nonterminals };
        self.check_size(&grammar, offset).and(Ok(Arc::new(grammar)))
    }

    /// Solvers prepare a grammar in one go, so this bounds how late they can see a deadline.
    fn check_size(&self, grammar: &Grammar, offset: usize) -> Read<()> {
        if grammar.nonterminals.len() > MOST_NONTERMINALS {
            return past_limit(offset, "the number of this grammar's nonterminals", MOST_NONTERMINALS);
        }
        let mut rules = 0;
        for nonterminal in 0..grammar.nonterminals.len() {
            let aliases = grammar.aliases(self.terms, nonterminal).into_iter();
            rules += aliases.map(|alias| grammar.nonterminals[alias].rules.len()).sum::<usize>();
            if rules > MOST_RULES {
                return past_limit(offset, "the number of this grammar's rules", MOST_RULES);
            }
        }
        Ok(())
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
    fn group(&mut self, has_group: &mut [bool]) -> Read<Vec<Stray<'a>>> {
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
        let mut strays = Vec::new();
        self.list("a list of rules", |reader| match reader.stray_name()? {
            Some((token, id)) => {
                strays.push((token, id, index));
                Ok(())
            }
            None => reader.rule(index, sort),
        })?;
        self.lexer.close("a nonterminal's rules").and(Ok(strays))
    }

    /// Takes the next token if it is a name with no meaning.
    fn stray_name(&mut self) -> Read<Option<(Token<'a>, NameId)>> {
        let mut ahead = self.lexer;
        let Some(token) = Some(ahead.token()?).filter(Token::is_symbol) else { return Ok(None) };
        let id = self.scope.intern(token)?;
        if self.scope[id].atom.is_some() || self.scope[id].head != Head::Unknown {
            return Ok(None);
        }
        self.lexer = ahead;
        Ok(Some((token, id)))
    }

    /// In version 1, a rule may be a variable that another rule's `let` binds. If it is bound to the nonterminal that
    /// has the rule, it derives nothing new once `let` is expanded, and so it can be left out.
    fn check_stray(&mut self, (token, id, owner): Stray) -> Read<()> {
        match self.draft().let_variables.get(&id) {
            Some(&bound) if bound == Some(owner) => Ok(()),
            Some(_) => unsupported(token.offset, format_args!("a rule that uses {token} outside its `let`")),
            None => unknown("symbol", token),
        }
    }

    /// Notes that a `let` binds `id` to `value`, if that is in a rule.
    pub(super) fn note_let_variable(&mut self, id: NameId, value: TermId) {
        let Some(draft) = &mut self.grammar else { return };
        let bound = if let Op::Hole(at, _) = self.terms.op(value) { Some(draft.holes[at as usize]) } else { None };
        draft.let_variables.entry(id).and_modify(|known| *known = bound.filter(|_| *known == bound)).or_insert(bound);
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
            return self.add_class(owner, head);
        }
        let (offset, groups) = (self.lexer.here(), self.scope.groups);
        let template = self.term_of(sort, "this rule")?;
        let holes = std::mem::take(&mut self.draft().holes);
        let rule =
            if self.scope.groups > groups { self.renumbered(template, &holes) } else { Rule { template, holes } };
        if self.terms.has(template, Has::Definition) || self.terms.size(template) > SMALL_RULE {
            self.lowered(rule.template, offset)?;
        }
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

    fn add_class(&mut self, owner: usize, class: Token) -> Read<()> {
        let Draft { nonterminals, parameters, .. } = self.grammar.get_or_insert_default();
        let owner = &mut nonterminals[owner];
        if class.is_word("Constant") {
            owner.any_constant = true;
            return Ok(());
        }
        let fitting = parameters.iter().filter(|&&parameter| self.terms.sort(parameter) == owner.sort);
        owner.rules.extend(fitting.map(|&template| Rule { template, holes: Vec::new() }));
        let work = parameters.len() * size_of::<Rule>() / size_of::<TermId>();
        self.charge(work, class.offset)
    }

    /// Version 1 allows a class inside a rule. It becomes a nonterminal of its own.
    pub(super) fn nested_class(&mut self, head: Token) -> Read<Option<TermId>> {
        if self.grammar.is_none() || !is_class(head) {
            return Ok(None);
        }
        let sort = self.class_sort()?;
        let index = self.draft().add(head.as_str()?.into(), sort);
        self.add_class(index, head)?;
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
