//! Reads sorts, and the commands that name them. A sort's parameters are opaque sorts, replaced at each use.

use super::Reader;
use super::scope::NameId;
use super::terms::unknown;
use crate::syntax::lexer::{Kind, Read, Token, checked_width, malformed, past_limit, unsupported};
use crate::term::{NamedSort, Sort, Terms};

/// The names in one sort written out in full, which defined sorts could make exponential.
const MAX_SORT_SIZE: usize = 256;
/// Of datatypes with their instances, and of the sorts inside arrays and sequences. Both tables are searched in order.
pub(super) const MAX_SORTS: usize = 4096;

impl<'a> Reader<'a> {
    pub(super) fn sort(&mut self) -> Read<Sort> {
        let token = self.lexer.token()?;
        match token.kind {
            Kind::Open => self.nested(token.offset, Self::compound_sort),
            _ if token.is_word("Int") => Ok(Sort::Int),
            _ if token.is_word("Bool") => Ok(Sort::Bool),
            Kind::Symbol | Kind::Quoted => self.applied_sort(token, Vec::new()),
            _ => token.unexpected("a sort"),
        }
    }

    fn compound_sort(&mut self) -> Read<Sort> {
        let mut name = self.lexer.symbol("a sort")?;
        if name.is_word("_") {
            name = self.lexer.symbol("an indexed sort")?;
            if name.text != b"BitVec" {
                return unknown("indexed sort", name);
            }
        }
        if name.text == b"BitVec" {
            let width = checked_width(self.lexer.index()?.into(), name.offset)?;
            return self.lexer.close("the sort").and(Ok(Sort::BitVec(width)));
        } else if name.text == b"Enum" && self.named_sort(name).is_none() {
            return unknown("sort", name);
        }
        let arguments = self.until_close(Self::sort)?;
        let sort = self.applied_sort(name, arguments)?;
        self.checked_sort(sort, name.offset)
    }

    fn named_sort(&self, name: Token) -> Option<&NamedSort> {
        Some(&self.terms.symbols.named_sorts[self.scope[self.scope.find(name.text)?].sort?])
    }

    fn applied_sort(&mut self, name: Token, arguments: Vec<Sort>) -> Read<Sort> {
        if let Some(NamedSort { parameters, sort, .. }) = self.named_sort(name).cloned() {
            if parameters.len() != arguments.len() {
                return malformed(name.offset, format!("the sort {name} takes {} arguments", parameters.len()));
            }
            let sort = self.substituted(sort, &parameters, &arguments, name.offset)?;
            return self.fill_instances(name.offset).and(Ok(sort));
        }
        Ok(match (name.text, &arguments[..]) {
            (b"Bool", []) => Sort::Bool,
            (b"Int", []) => Sort::Int,
            (b"Real", []) => Sort::Real,
            (b"String", []) => Sort::String,
            (b"RegLan", []) => Sort::Regex,
            (b"Array", &[index, element]) => Sort::Array(self.terms.sort_id(index), self.terms.sort_id(element)),
            (b"Seq", &[element]) => Sort::Seq(self.terms.sort_id(element)),
            (b"Tuple", _) | (b"UnitTuple", []) => Sort::Datatype(self.tuple(arguments, name.offset)?),
            _ if is_builtin_sort(name.text) => return malformed(name.offset, format!("wrong arguments for {name}")),
            _ => return unknown("sort", name),
        })
    }

    /// Whether a sort comes next, and more after it, where a term could come too.
    pub(super) fn is_at_sort(&mut self) -> bool {
        let mut ahead = self.lexer;
        let is_compound = ahead.take(b'(');
        let Ok(mut name) = ahead.token() else { return false };
        if is_compound && name.is_word("_") {
            name = ahead.token().unwrap_or(name);
        }
        if !is_compound {
            return name.is_symbol() && ahead.peek() != Some(b')');
        }
        // A constructor often has the name of its sort.
        is_builtin_sort(name.text) && self.scope.find(name.text).is_none()
    }

    /// `sort` with `arguments` for `parameters`.
    pub(super) fn substituted(&mut self, sort: Sort, parameters: &[Sort], arguments: &[Sort], at: usize) -> Read<Sort> {
        if let Some(position) = parameters.iter().position(|&parameter| parameter == sort) {
            return Ok(arguments[position]);
        }
        let parts = parts(self.terms, sort);
        if parts.is_empty() || parameters == arguments {
            return Ok(sort);
        }
        let parts = parts.into_iter().map(|part| self.substituted(part, parameters, arguments, at));
        let parts: Vec<Sort> = parts.collect::<Read<_>>()?;
        let sort = match sort {
            Sort::Array(..) => Sort::Array(self.terms.sort_id(parts[0]), self.terms.sort_id(parts[1])),
            Sort::Datatype(id) if self.terms[id].is_tuple => Sort::Datatype(self.tuple(parts, at)?),
            Sort::Datatype(id) => Sort::Datatype(self.instance(self.terms[id].generic.unwrap_or(id), parts, at)?),
            _ => Sort::Seq(self.terms.sort_id(parts[0])),
        };
        self.checked_sort(sort, at)
    }

    pub(super) fn checked_sort(&self, sort: Sort, offset: usize) -> Read<Sort> {
        let mut unfolded = vec![sort];
        for next in 0..=MAX_SORT_SIZE {
            match unfolded.get(next) {
                Some(&part) => unfolded.extend(parts(self.terms, part)),
                None if self.terms.symbols.sorts.len() <= MAX_SORTS => return Ok(sort),
                None => return past_limit(offset, "the number of sorts", MAX_SORTS),
            }
        }
        past_limit(offset, "the size of this sort", MAX_SORT_SIZE)
    }

    /// Makes `id` a name for `sort`, and returns what it named before.
    pub(super) fn name_sort(&mut self, id: NameId, parameters: Vec<Sort>, sort: Sort) -> Option<usize> {
        let named = &mut self.terms.symbols.named_sorts;
        named.push(NamedSort { name: self.scope[id].name.clone(), parameters, sort });
        self.scope[id].sort.replace(named.len() - 1)
    }

    pub(super) fn new_sort_name(&mut self) -> Read<NameId> {
        let (token, id) = self.name("the name of a sort")?;
        if self.scope[id].sort.is_some() || matches!(token.text, b"Bool" | b"Int" | b"Real" | b"BitVec") {
            return malformed(token.offset, format!("the sort {token} is declared already"));
        }
        Ok(id)
    }

    /// Runs `inside` with `names` standing for the opaque sorts `parameters`.
    pub(super) fn with_sort_parameters<T>(
        &mut self,
        names: &[NameId],
        parameters: &[Sort],
        inside: impl FnOnce(&mut Self) -> Read<T>,
    ) -> Read<T> {
        let count = self.terms.symbols.named_sorts.len();
        let hidden: Vec<_> =
            names.iter().zip(parameters).map(|(&id, &it)| self.name_sort(id, Vec::new(), it)).collect();
        let result = inside(self);
        names.iter().zip(hidden).rev().for_each(|(&id, outer)| self.scope[id].sort = outer);
        self.terms.symbols.named_sorts.truncate(count);
        result
    }

    pub(super) fn sort_parameter_names(&mut self) -> Read<Vec<NameId>> {
        let offset = self.lexer.here();
        let names = self.list("the parameters of a sort", |reader| Ok(reader.name("a parameter")?.1))?;
        if names.len() < MAX_SORT_SIZE { Ok(names) } else { past_limit(offset, "the size of this sort", MAX_SORT_SIZE) }
    }

    pub(super) fn opaque_sorts(&mut self, names: &[NameId]) -> Vec<Sort> {
        names.iter().map(|&id| Sort::Opaque(self.terms.add_opaque_sort(self.scope[id].name.clone()))).collect()
    }

    pub(super) fn declare_sort(&mut self) -> Read<()> {
        let id = self.new_sort_name()?;
        let offset = self.lexer.here();
        if self.lexer.peek() != Some(b')') && self.lexer.index()? > 0 {
            return unsupported(offset, "`declare-sort` with parameters");
        }
        let sort = self.opaque_sorts(&[id])[0];
        self.name_sort(id, Vec::new(), sort);
        Ok(())
    }

    pub(super) fn define_sort(&mut self) -> Read<()> {
        let id = self.new_sort_name()?;
        // Version 1 has no list of parameters.
        let mut ahead = self.lexer;
        ahead.skip()?;
        let names = if ahead.take(b')') { Vec::new() } else { self.sort_parameter_names()? };
        let parameters = self.opaque_sorts(&names);
        let sort = self.with_sort_parameters(&names, &parameters, Self::sort)?;
        self.name_sort(id, parameters, sort);
        Ok(())
    }
}

fn is_builtin_sort(name: &[u8]) -> bool {
    matches!(name, b"Bool" | b"Int" | b"Real" | b"String" | b"RegLan" | b"BitVec" | b"Array" | b"Seq" | b"Tuple")
}

/// The sorts that `sort` is applied to.
pub(super) fn parts(terms: &Terms, sort: Sort) -> Vec<Sort> {
    match sort {
        Sort::Array(index, element) => vec![terms[index], terms[element]],
        Sort::Seq(element) => vec![terms[element]],
        Sort::Datatype(id) => terms[id].arguments.clone(),
        _ => Vec::new(),
    }
}
