//! Sorts, and the tables of everything that a problem declares.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use super::{Grammar, Op, TermId, Terms};

/// Declares an id, and makes it an index into one table of [`Terms`].
macro_rules! table_id {
    ($id:ident, $table:ident, $entry:ty, $add:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl Index<$id> for Terms {
            type Output = $entry;

            fn index(&self, id: $id) -> &$entry {
                &self.symbols.$table[id.0 as usize]
            }
        }

        impl IndexMut<$id> for Terms {
            fn index_mut(&mut self, id: $id) -> &mut $entry {
                &mut self.symbols.$table[id.0 as usize]
            }
        }

        impl Terms {
            pub fn $add(&mut self, entry: $entry) -> $id {
                self.symbols.$table.push(entry);
                $id(self.symbols.$table.len() as u32 - 1)
            }
        }
    };
}

table_id!(SortId, sorts, Sort, add_sort);
table_id!(VariableId, variables, Variable, add_variable);
table_id!(FunctionId, functions, Function, add_function);
table_id!(DefinitionId, definitions, Definition, add_definition);
table_id!(UninterpretedId, uninterpreted, Uninterpreted, add_uninterpreted);
table_id!(DatatypeId, datatypes, Datatype, add_datatype);
table_id!(ConstructorId, constructors, Constructor, add_constructor);
table_id!(OpaqueId, opaque_sorts, Name, add_opaque_sort);

/// A symbol as the user spelled it, without quoting bars.
pub type Name = Arc<str>;

#[derive(Clone, Debug, Default)]
pub struct Symbols {
    pub sorts: Vec<Sort>,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub definitions: Vec<Definition>,
    pub uninterpreted: Vec<Uninterpreted>,
    pub datatypes: Vec<Datatype>,
    pub constructors: Vec<Constructor>,
    pub opaque_sorts: Vec<Name>,
    pub named_sorts: Vec<NamedSort>,
    pub spellings: Spellings,
}

/// What the name of a declared or defined sort stands for.
#[derive(Clone, Debug)]
pub struct NamedSort {
    pub name: Name,
    /// Opaque sorts that stand for the arguments in `sort`.
    pub parameters: Vec<Sort>,
    pub sort: Sort,
}

/// The choices that a problem's text made where there are several ways to write one thing. Answers follow them.
#[derive(Clone, Debug, Default)]
pub struct Spellings {
    /// Operators that go by another name than the standard one, such as `int.to.str`.
    pub operators: Vec<(Op, Name)>,
    /// Operators whose names the problem has taken for symbols of its own, such as `abs`.
    pub hidden: Vec<(Op, Name)>,
    /// `#x0f`
    pub hexadecimal: bool,
    /// `#b1111`
    pub binary: bool,
    /// `(_ bv15 4)`
    pub indexed_bits: bool,
    /// `-5`
    pub signed_numerals: bool,
    /// `mkTuple` and `tupSel`
    pub old_tuples: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sort {
    Bool,
    Int,
    Real,
    BitVec(u32),
    String,
    Regex,
    /// Index, then element.
    Array(SortId, SortId),
    Seq(SortId),
    /// Tuples too. Each instance of a parametric datatype is a datatype of its own.
    Datatype(DatatypeId),
    /// A sort from `declare-sort`.
    Opaque(OpaqueId),
}

/// A universal variable, a parameter or a bound variable. Each declaration makes a new one, whatever its name.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub sort: Sort,
}

/// A function to synthesise.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    pub parameters: Vec<TermId>,
    pub sort: Sort,
    /// `None` allows the whole logic.
    pub grammar: Option<Arc<Grammar>>,
}

/// A `define-fun` or `define-fun-rec`.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: Name,
    pub parameters: Vec<TermId>,
    pub sort: Sort,
    /// As written.
    pub body: TermId,
    /// The body after [`Terms::lower`].
    pub lowered: TermId,
    /// A recursive definition is never expanded.
    pub recursive: bool,
}

/// A function that the constraints must hold for in every interpretation.
#[derive(Clone, Debug)]
pub struct Uninterpreted {
    pub name: Name,
    pub parameters: Vec<Sort>,
    pub sort: Sort,
}

#[derive(Clone, Debug)]
pub struct Datatype {
    pub name: Name,
    /// The sorts that a parametric datatype, or a tuple, was instantiated with.
    pub arguments: Vec<Sort>,
    /// The parametric declaration that this is an instance of. Its own arguments are opaque sorts, one a parameter.
    pub generic: Option<DatatypeId>,
    pub constructors: Vec<ConstructorId>,
    /// The built-in tuple, which has no declaration.
    pub is_tuple: bool,
}

#[derive(Clone, Debug)]
pub struct Constructor {
    pub name: Name,
    pub datatype: DatatypeId,
    /// Each selector's name and sort.
    pub fields: Vec<(Name, Sort)>,
}

impl Sort {
    pub fn is_number(self) -> bool {
        matches!(self, Sort::Int | Sort::Real)
    }

    /// For Booleans and bit-vectors, the bits in one value.
    pub fn bits(self) -> Option<u32> {
        match self {
            Sort::Bool => Some(1),
            Sort::BitVec(width) => Some(width),
            _ => None,
        }
    }
}

impl Terms {
    /// The name of an operator in `term` that the problem has given another meaning. Its text would be misread.
    pub fn hidden_operator(&self, term: TermId) -> Option<&Name> {
        let is_used = |op: Op| self.postorder(&[term]).into_iter().any(|term| self.op(term) == op);
        self.symbols.spellings.hidden.iter().find(|(op, _)| is_used(*op)).map(|(_, name)| name)
    }

    /// The one id of `sort`, for use inside an array or sequence sort.
    pub fn sort_id(&mut self, sort: Sort) -> SortId {
        match self.symbols.sorts.iter().position(|&known| known == sort) {
            Some(index) => SortId(index as u32),
            None => self.add_sort(sort),
        }
    }
}
