//! Symbols as text: quoting, and keeping apart the variables that share a name.

use rustc_hash::FxHashSet;

use crate::term::{Name, Op, TermId, TermMap, Terms};

const RESERVED: [&str; 9] = ["_", "!", "as", "let", "exists", "forall", "match", "par", "lambda"];

/// Appends `name`, between bars if it needs them.
pub(super) fn push_symbol(name: &str, out: &mut String) {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"~!@$%^&*_-+=<>.?/".contains(&byte);
    let bare = match name.as_bytes() {
        [] | [b'0'..=b'9' | b'@' | b'.', ..] | [b'-', b'0'..=b'9', ..] => false,
        bytes => bytes.iter().copied().all(is_plain) && !RESERVED.contains(&name),
    };
    if bare { out.push_str(name) } else { out.extend(["|", name, "|"]) }
}

fn global_names(terms: &Terms) -> impl Iterator<Item = &Name> {
    let symbols = &terms.symbols;
    let functions = symbols.functions.iter().map(|function| &function.name);
    let definitions = symbols.definitions.iter().map(|definition| &definition.name);
    let uninterpreted = symbols.uninterpreted.iter().map(|function| &function.name);
    let members = symbols.constructors.iter().flat_map(|it| it.fields.iter().map(|field| &field.0).chain([&it.name]));
    functions.chain(definitions).chain(uninterpreted).chain(members)
}

/// The names that variables go by in one text for the user.
#[derive(Default)]
pub(super) struct Names {
    given: TermMap<Name>,
    /// The names of the variables and nonterminals in scope.
    taken: FxHashSet<Name>,
    globals: Option<FxHashSet<Name>>,
    let_prefix: Option<String>,
    suffixes: usize,
}

impl Names {
    /// The name of `variable`. One that is not in scope yet is free, and keeps its name from here on.
    pub fn of(&mut self, terms: &Terms, variable: TermId) -> &str {
        if !self.given.contains_key(&variable) {
            self.bind(terms, variable, false);
        }
        &self.given[&variable]
    }

    /// Brings `variable` into scope, and returns what [`Names::unbind`] needs. A parameter may hide a global symbol.
    pub fn bind(&mut self, terms: &Terms, variable: TermId, is_parameter: bool) -> Option<Name> {
        let Op::Variable(id) = terms.op(variable) else { return None };
        let name = self.claim(terms, &terms[id].name, is_parameter);
        self.given.insert(variable, name)
    }

    pub fn unbind(&mut self, variable: TermId, outer: Option<Name>) {
        let inner = match outer {
            Some(outer) => self.given.insert(variable, outer),
            None => self.given.remove(&variable),
        };
        inner.inspect(|name| self.release(name));
    }

    /// Takes `wanted`, or else `wanted` with a suffix.
    pub fn claim(&mut self, terms: &Terms, wanted: &Name, may_hide_global: bool) -> Name {
        if may_hide_global && self.taken.insert(wanted.clone()) {
            return wanted.clone();
        }
        let globals = self.globals.get_or_insert_with(|| global_names(terms).cloned().collect());
        let mut name = wanted.clone();
        while globals.contains(&name) || !self.taken.insert(name.clone()) {
            self.suffixes += 1;
            name = format!("{wanted}!{}", self.suffixes).into();
        }
        name
    }

    pub fn release(&mut self, name: &str) {
        self.taken.remove(name);
    }

    /// A prefix that no symbol starts with.
    pub fn let_prefix(&mut self, terms: &Terms) -> &str {
        self.let_prefix.get_or_insert_with(|| {
            let grammars = terms.symbols.functions.iter().filter_map(|function| function.grammar.as_ref());
            let nonterminals = grammars.flat_map(|grammar| &grammar.nonterminals).map(|nonterminal| &nonterminal.name);
            let variables = terms.symbols.variables.iter().map(|variable| &variable.name);
            let rests =
                global_names(terms).chain(variables).chain(nonterminals).filter_map(|it| it.strip_prefix("_let"));
            let underscores = rests.map(|rest| rest.bytes().take_while(|&byte| byte == b'_').count()).max();
            format!("_let{}", "_".repeat(underscores.unwrap_or(0) + 1))
        })
    }
}
