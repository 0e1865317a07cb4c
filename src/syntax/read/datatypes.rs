//! Datatypes and tuples. Each instance of a parametric datatype is copied from the declaration when it is first used.

use super::Reader;
use super::scope::{Head, NameId, Reach};
use super::sorts::{MAX_SORTS, parts};
use crate::syntax::lexer::{Read, Token, malformed, past_limit, unsupported};
use crate::term::{Constructor, ConstructorId, Datatype, DatatypeId, Name, Op, Sort};

/// Of the constructors and fields of all instances, which are copies and so can outgrow the text.
const MAX_COPIED_MEMBERS: usize = 1 << 20;

impl Reader<'_> {
    pub(super) fn declare_datatype(&mut self) -> Read<()> {
        let (offset, name) = (self.lexer.here(), self.new_sort_name()?);
        let id = self.begin_datatype(name, offset)?;
        self.scope.is_declaring_datatypes = true;
        self.datatype_body(id)?;
        self.finish_datatypes(&[id], offset)
    }

    pub(super) fn declare_datatypes(&mut self) -> Read<()> {
        let offset = self.lexer.here();
        self.lexer.open("the list of datatypes")?;
        self.scope.is_declaring_datatypes = true;
        match self.lexer.peek() {
            Some(b')') => return self.declare_old_datatypes(offset),
            Some(b'(') => {}
            _ => return unsupported(offset, "the old form of `declare-datatypes` with parameters"),
        }
        let heads = self.until_close(|reader| {
            reader.lexer.open("a datatype's name and arity")?;
            let head = (reader.lexer.here(), reader.new_sort_name()?, reader.lexer.index()?);
            reader.lexer.close("a datatype's name and arity").and(Ok(head))
        })?;
        self.lexer.open("the list of declarations")?;
        let bodies = self.lexer;
        let mut group = Vec::new();
        for (offset, name, arity) in heads {
            let id = self.begin_datatype(name, offset)?;
            if self.terms[id].arguments.len() != arity as usize {
                return malformed(offset, "this datatype's arity is not the number of its parameters");
            }
            group.push(id);
            self.lexer.skip()?;
        }
        self.lexer = bodies;
        group.iter().try_for_each(|&id| self.datatype_body(id))?;
        self.lexer.close("the list of declarations")?;
        self.finish_datatypes(&group, offset)
    }

    /// `() ((Name constructor ...) ...)`, from before SMT-LIB 2.6, after the first `(`.
    fn declare_old_datatypes(&mut self, offset: usize) -> Read<()> {
        self.lexer.close("the list of parameters")?;
        let declarations = self.list("the list of declarations", |reader| {
            reader.lexer.open("a datatype")?;
            let name = reader.new_sort_name()?;
            let declaration = (reader.begin_datatype(name, offset)?, reader.lexer);
            reader.lexer.skip_rest().and(Ok(declaration))
        })?;
        let end = self.lexer;
        for &(id, constructors) in &declarations {
            self.lexer = constructors;
            self.until_close(|reader| reader.declare_constructor(id))?;
        }
        self.lexer = end;
        self.finish_datatypes(&declarations.iter().map(|it| it.0).collect::<Vec<_>>(), offset)
    }

    /// Names a datatype with no constructors yet. It looks at the declaration that comes next, for its parameters.
    fn begin_datatype(&mut self, name: NameId, offset: usize) -> Read<DatatypeId> {
        let start = self.lexer;
        let names = if self.lexer.take_form("par") { self.sort_parameter_names()? } else { Vec::new() };
        self.lexer = start;
        let parameters = self.opaque_sorts(&names);
        let id = self.new_datatype(self.scope[name].name.clone(), parameters.clone(), offset)?;
        match self.name_sort(name, parameters, Sort::Datatype(id)) {
            Some(_) => malformed(offset, "this sort is declared twice"),
            None => Ok(id),
        }
    }

    fn new_datatype(&mut self, name: Name, arguments: Vec<Sort>, offset: usize) -> Read<DatatypeId> {
        if self.terms.symbols.datatypes.len() >= MAX_SORTS {
            return past_limit(offset, "the number of datatypes", MAX_SORTS);
        }
        let datatype = Datatype { name, arguments, generic: None, constructors: Vec::new(), is_tuple: false };
        let id = self.terms.add_datatype(datatype);
        self.checked_sort(Sort::Datatype(id), offset).and(Ok(id))
    }

    fn datatype_body(&mut self, id: DatatypeId) -> Read<()> {
        let has_parameters = self.lexer.take_form("par");
        let names = if has_parameters { self.sort_parameter_names()? } else { Vec::new() };
        self.with_sort_parameters(&names, &self.terms[id].arguments.clone(), |reader| {
            reader.list("the list of constructors", |reader| reader.declare_constructor(id))
        })?;
        if has_parameters { self.lexer.close("`par`") } else { Ok(()) }
    }

    fn declare_constructor(&mut self, datatype: DatatypeId) -> Read<()> {
        let has_fields = self.lexer.take(b'(');
        let (token, name) = self.name("a constructor")?;
        let mut selectors = Vec::new();
        while has_fields && !self.lexer.take(b')') {
            selectors.push(self.sorted_name()?);
        }
        let fields = selectors.iter().map(|it| (self.scope[it.id].name.clone(), it.sort)).collect();
        let id = self.add_constructor(self.scope[name].name.clone(), datatype, fields);
        self.declare_function(token, name, Op::Construct(id), Reach::Closed)?;
        for (at, selector) in selectors.iter().enumerate() {
            // Datatypes may share a selector's name, since its argument tells which is meant.
            if let Head::Declared(Op::Field(other, _), _) = self.scope[selector.id].head
                && self.terms[other].datatype != datatype
            {
                self.scope[selector.id].head = Head::Unknown;
            }
            self.declare_function(selector.token, selector.id, Op::Field(id, at as u32), Reach::Closed)?;
        }
        Ok(())
    }

    fn add_constructor(&mut self, name: Name, datatype: DatatypeId, fields: Vec<(Name, Sort)>) -> ConstructorId {
        let id = self.terms.add_constructor(Constructor { name, datatype, fields });
        self.terms[datatype].constructors.push(id);
        id
    }

    /// Checks that each datatype of `group` has a finite value.
    fn finish_datatypes(&mut self, group: &[DatatypeId], offset: usize) -> Read<()> {
        self.scope.is_declaring_datatypes = false;
        self.fill_instances(offset)?;
        let first = group.first().map_or(u32::MAX, |id| id.0);
        let mut empty: Vec<DatatypeId> = (first..self.terms.symbols.datatypes.len() as u32).map(DatatypeId).collect();
        while let Some(&example) = empty.first() {
            let terms = &*self.terms;
            let has_value = |mut sort| loop {
                match sort {
                    Sort::Array(_, element) => sort = terms[element],
                    _ => return !matches!(sort, Sort::Datatype(id) if empty.binary_search(&id).is_ok()),
                }
            };
            let builds = |&id: &ConstructorId| terms[id].fields.iter().all(|field| has_value(field.1));
            let left: Vec<_> = empty.iter().copied().filter(|&id| !terms[id].constructors.iter().any(builds)).collect();
            if left.len() == empty.len() {
                return malformed(
                    offset,
                    format!("the datatype {} has no value", self.show([Sort::Datatype(example)])),
                );
            }
            empty = left;
        }
        Ok(())
    }

    fn find_datatype(&self, wanted: impl Fn(&Datatype) -> bool) -> Option<DatatypeId> {
        self.terms.symbols.datatypes.iter().position(wanted).map(|index| DatatypeId(index as u32))
    }

    pub(super) fn tuple(&mut self, sorts: Vec<Sort>, offset: usize) -> Read<DatatypeId> {
        if let Some(known) = self.find_datatype(|it| it.is_tuple && it.arguments == sorts) {
            return Ok(known);
        }
        let fields = sorts.iter().enumerate().map(|(at, &sort)| (at.to_string().into(), sort)).collect();
        let id = self.new_datatype("Tuple".into(), sorts, offset)?;
        self.terms[id].is_tuple = true;
        self.add_constructor("tuple".into(), id, fields);
        Ok(id)
    }

    pub(super) fn tuple_field(&self, index: u32, head: Token, base: usize) -> Read<Op> {
        match self.sorts_of(&self.arguments[base..])[..] {
            [Sort::Datatype(id)] if self.terms[id].is_tuple && (index as usize) < self.terms[id].arguments.len() => {
                Ok(Op::Field(self.terms[id].constructors[0], index))
            }
            _ => malformed(head.offset, format!("{head} needs one tuple that has a field {index}")),
        }
    }

    /// A new instance has no constructors until [`Reader::fill_instances`].
    pub(super) fn instance(&mut self, generic: DatatypeId, arguments: Vec<Sort>, offset: usize) -> Read<DatatypeId> {
        if self.terms[generic].arguments == arguments {
            return Ok(generic);
        } else if let Some(known) = self.find_datatype(|it| it.generic == Some(generic) && it.arguments == arguments) {
            return Ok(known);
        }
        let id = self.new_datatype(self.terms[generic].name.clone(), arguments, offset)?;
        self.terms[id].generic = Some(generic);
        self.scope.unfilled.push(id);
        Ok(id)
    }

    /// Gives new instances their constructors, once the declarations that they copy are complete.
    pub(super) fn fill_instances(&mut self, offset: usize) -> Read<()> {
        while let Some(id) = self.scope.unfilled.pop_if(|_| !self.scope.is_declaring_datatypes) {
            let Datatype { generic, arguments, .. } = self.terms[id].clone();
            let generic = self.terms[generic.unwrap_or(id)].clone();
            for constructor in generic.constructors {
                let Constructor { name, mut fields, .. } = self.terms[constructor].clone();
                self.scope.copied_members += 1 + fields.len();
                if self.scope.copied_members > MAX_COPIED_MEMBERS {
                    return past_limit(offset, "the size of all instances of datatypes", MAX_COPIED_MEMBERS);
                }
                for field in &mut fields {
                    field.1 = self.substituted(field.1, &generic.arguments, &arguments, offset)?;
                }
                self.add_constructor(name, id, fields);
            }
        }
        Ok(())
    }

    pub(super) fn constructor(&mut self) -> Read<ConstructorId> {
        let (token, id) = self.name("a constructor")?;
        match self.scope[id].head {
            Head::Declared(Op::Construct(constructor), _) => Ok(constructor),
            _ => token.unexpected("a constructor"),
        }
    }

    /// The copy of `declared` in `sort`, if that is an instance of its datatype. Otherwise `declared`.
    pub(super) fn constructor_in(&self, sort: Sort, declared: ConstructorId) -> ConstructorId {
        let generic = self.terms[declared].datatype;
        match (sort, self.terms[generic].constructors.binary_search(&declared)) {
            (Sort::Datatype(id), Ok(at)) if self.terms[id].generic == Some(generic) => self.terms[id].constructors[at],
            _ => declared,
        }
    }

    /// For a constructor, selector or tester, the one of that name that fits the arguments from `base` on.
    #[inline]
    pub(super) fn member_of_instance(&mut self, op: Op, head: Token, base: usize) -> Read<Op> {
        let subject = self.arguments.get(base).map(|&argument| self.terms.sort(argument));
        Ok(match (op, subject) {
            (Op::Construct(id), _) => Op::Construct(self.inferred_constructor(id, head, base)?),
            (Op::Is(id), Some(sort)) => Op::Is(self.constructor_in(sort, id)),
            (Op::Field(id, at), Some(Sort::Datatype(datatype))) if self.terms[id].datatype != datatype => {
                let name = &self.terms[id].fields[at as usize].0;
                let place = |&it: &ConstructorId| Some((it, self.terms[it].fields.iter().position(|f| f.0 == *name)?));
                self.terms[datatype].constructors.iter().find_map(place).map_or(op, |(it, at)| Op::Field(it, at as u32))
            }
            _ => op,
        })
    }

    fn inferred_constructor(&mut self, declared: ConstructorId, head: Token, base: usize) -> Read<ConstructorId> {
        let generic = self.terms[declared].datatype;
        let datatype = &self.terms[generic];
        if datatype.arguments.is_empty() || datatype.is_tuple || datatype.generic.is_some() {
            return Ok(declared);
        }
        let mut found = vec![None; datatype.arguments.len()];
        let fields = self.terms[declared].fields.iter().map(|field| field.1);
        let mut pairs: Vec<(Sort, Sort)> = fields.zip(self.sorts_of(&self.arguments[base..])).collect();
        while let Some((pattern, given)) = pairs.pop() {
            match datatype.arguments.iter().position(|&parameter| parameter == pattern) {
                // An integer may be a numeral that stands for a real.
                Some(at) if given == Sort::Int => found[at] = found[at].or(Some(given)),
                Some(at) => found[at] = Some(given),
                None => pairs.extend(parts(self.terms, pattern).into_iter().zip(parts(self.terms, given))),
            }
        }
        let instance = match found.into_iter().collect() {
            Some(arguments) => self.instance(generic, arguments, head.offset)?,
            None => self.only_instance(generic, head)?,
        };
        self.fill_instances(head.offset)?;
        Ok(self.constructor_in(Sort::Datatype(instance), declared))
    }

    fn only_instance(&self, generic: DatatypeId, head: Token) -> Read<DatatypeId> {
        let is_concrete = |it: &Datatype| !it.arguments.iter().any(|sort| matches!(sort, Sort::Opaque(_)));
        let mut instances = (0..).zip(&self.terms.symbols.datatypes).filter(|(_, it)| it.generic == Some(generic));
        match (instances.next(), instances.next()) {
            (Some((index, only)), None) if is_concrete(only) => Ok(DatatypeId(index)),
            _ => malformed(head.offset, format!("the sort of {head} is ambiguous: give it with `as`")),
        }
    }
}
