//! The operators of every theory.

use super::{ConstructorId, DefinitionId, FunctionId, Sort, UninterpretedId, VariableId};

/// The head of a term. The `Str` operators up to `StrReplaceAll` serve sequences too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Op {
    /// A literal, by its index in the arena. See [`super::Terms::value`].
    Constant(u32),
    Variable(VariableId),
    /// In a grammar rule, the place of the rule's nth nonterminal.
    Hole(u32, Sort),
    /// A call of a function to synthesise.
    Call(FunctionId),
    Defined(DefinitionId),
    Uninterpreted(UninterpretedId),
    /// The arguments of a quantifier are its variables, then its body.
    Forall,
    Exists,

    Not,
    And,
    Or,
    Xor,
    Implies,
    Eq,
    Distinct,
    Ite,

    Neg,
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Abs,
    RealDiv,
    Le,
    Lt,
    Ge,
    Gt,
    ToReal,
    ToInt,
    IsInt,
    Divisible(u32),

    BvNot,
    BvNeg,
    BvAnd,
    BvOr,
    BvXor,
    BvNand,
    BvNor,
    BvXnor,
    BvAdd,
    BvSub,
    BvMul,
    BvUdiv,
    BvUrem,
    BvSdiv,
    BvSrem,
    BvSmod,
    BvShl,
    BvLshr,
    BvAshr,
    BvUlt,
    BvUle,
    BvUgt,
    BvUge,
    BvSlt,
    BvSle,
    BvSgt,
    BvSge,
    BvComp,
    BvRedor,
    BvRedand,
    BvConcat,
    /// The highest bit, then the lowest.
    Extract(u32, u32),
    ZeroExtend(u32),
    SignExtend(u32),
    RotateLeft(u32),
    RotateRight(u32),
    Repeat(u32),
    BvToNat,
    IntToBv(u32),

    StrConcat,
    StrLen,
    StrAt,
    StrSubstr,
    StrPrefix,
    StrSuffix,
    StrContains,
    StrIndexOf,
    StrReplace,
    StrReplaceAll,
    StrLt,
    StrLe,
    StrToInt,
    StrFromInt,
    StrToCode,
    StrFromCode,
    StrIsDigit,
    StrInRe,
    StrReplaceRe,
    StrReplaceReAll,
    SeqUnit,
    SeqNth,

    StrToRe,
    ReNone,
    ReAll,
    ReAllChar,
    ReConcat,
    ReUnion,
    ReInter,
    ReDiff,
    ReStar,
    RePlus,
    ReOpt,
    ReComp,
    ReRange,
    /// The fewest repeats, then the most.
    ReLoop(u32, u32),
    RePower(u32),

    Select,
    Store,
    /// Holds the sort of the array.
    ConstArray(Sort),

    Construct(ConstructorId),
    /// The selector of a constructor's nth field.
    Field(ConstructorId, u32),
    Is(ConstructorId),
}

impl Op {
    /// Each order's `≤`, `<`, `≥` and `>`.
    pub const NUMBER_ORDER: [Op; 4] = [Op::Le, Op::Lt, Op::Ge, Op::Gt];
    pub const UNSIGNED_ORDER: [Op; 4] = [Op::BvUle, Op::BvUlt, Op::BvUge, Op::BvUgt];
    pub const SIGNED_ORDER: [Op; 4] = [Op::BvSle, Op::BvSlt, Op::BvSge, Op::BvSgt];

    pub fn is_quantifier(self) -> bool {
        matches!(self, Op::Forall | Op::Exists)
    }

    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, And | Or | Xor | Eq | Distinct | Add | Mul | ReUnion | ReInter)
            || matches!(self, BvAnd | BvOr | BvXor | BvNand | BvNor | BvXnor | BvAdd | BvMul | BvComp)
    }

    /// `(op a b c)` means `(op (op a b) c)`.
    pub fn is_left_associative(self) -> bool {
        use Op::*;
        matches!(self, And | Or | Xor | Add | Sub | Mul | Div | RealDiv | StrConcat)
            || matches!(self, BvAnd | BvOr | BvXor | BvXnor | BvAdd | BvSub | BvMul | BvConcat)
            || matches!(self, ReConcat | ReUnion | ReInter | ReDiff)
    }

    /// `(op a b c)` means `(and (op a b) (op b c))`.
    pub fn is_chainable(self) -> bool {
        matches!(self, Op::Eq | Op::Le | Op::Lt | Op::Ge | Op::Gt | Op::StrLt | Op::StrLe)
    }
}
