//! The names of the built-in operators, in both directions.

use crate::term::Op;

/// Declares a lookup each way. An operator's first name is the one that is written.
macro_rules! names {
    ($name_of:ident, $named:ident: $($op:ident $name:literal $(| $other:literal)*,)*) => {
        pub(super) fn $name_of(op: Op) -> Option<&'static str> {
            match op {
                $(Op::$op => Some($name),)*
                _ => None,
            }
        }

        pub(super) fn $named(name: &str) -> Option<Op> {
            match name {
                $($name $(| $other)* => Some(Op::$op),)*
                _ => None,
            }
        }
    };
}

names! { standard_name, operator:
    Not "not", And "and", Or "or", Xor "xor", Implies "=>" | "implies", Eq "=" | "iff", Distinct "distinct",
    Ite "ite" | "if",

    Add "+", Sub "-", Mul "*", Div "div", Mod "mod", Abs "abs", RealDiv "/",
    Le "<=", Lt "<", Ge ">=", Gt ">", ToReal "to_real", ToInt "to_int", IsInt "is_int",

    BvNot "bvnot", BvNeg "bvneg", BvAnd "bvand", BvOr "bvor", BvXor "bvxor", BvNand "bvnand", BvNor "bvnor",
    BvXnor "bvxnor", BvAdd "bvadd", BvSub "bvsub", BvMul "bvmul", BvUdiv "bvudiv" | "bvudiv_i",
    BvUrem "bvurem" | "bvurem_i", BvSdiv "bvsdiv" | "bvsdiv_i", BvSrem "bvsrem" | "bvsrem_i",
    BvSmod "bvsmod" | "bvsmod_i", BvShl "bvshl", BvLshr "bvlshr", BvAshr "bvashr", BvUlt "bvult", BvUle "bvule",
    BvUgt "bvugt", BvUge "bvuge", BvSlt "bvslt", BvSle "bvsle", BvSgt "bvsgt", BvSge "bvsge", BvComp "bvcomp",
    BvRedor "bvredor", BvRedand "bvredand", BvConcat "concat", BvToNat "bv2nat" | "ubv_to_int" | "bv2int",

    StrConcat "str.++", StrLen "str.len", StrAt "str.at", StrSubstr "str.substr", StrPrefix "str.prefixof",
    StrSuffix "str.suffixof", StrContains "str.contains", StrIndexOf "str.indexof", StrReplace "str.replace",
    StrReplaceAll "str.replace_all" | "str.replaceall", StrLt "str.<", StrLe "str.<=",
    StrToInt "str.to_int" | "str.to.int" | "str.to-int", StrFromInt "str.from_int" | "int.to.str" | "str.from-int",
    StrToCode "str.to_code", StrFromCode "str.from_code", StrIsDigit "str.is_digit", StrInRe "str.in_re" | "str.in.re",
    StrReplaceRe "str.replace_re", StrReplaceReAll "str.replace_re_all", SeqUnit "seq.unit", SeqNth "seq.nth",

    StrToRe "str.to_re" | "str.to.re", ReNone "re.none" | "re.nostr", ReAll "re.all", ReAllChar "re.allchar",
    ReConcat "re.++", ReUnion "re.union", ReInter "re.inter", ReDiff "re.diff", ReStar "re.*", RePlus "re.+",
    ReOpt "re.opt", ReComp "re.comp" | "re.complement", ReRange "re.range",

    Select "select", Store "store",
}

names! { sequence_name, sequence_operator:
    StrConcat "seq.++", StrLen "seq.len", StrAt "seq.at", StrSubstr "seq.extract", StrPrefix "seq.prefixof",
    StrSuffix "seq.suffixof", StrContains "seq.contains", StrIndexOf "seq.indexof", StrReplace "seq.replace",
    StrReplaceAll "seq.replace_all",
}

/// The name and the indices of `(_ name first second)`.
pub(super) fn indexed_name(op: Op) -> Option<(&'static str, u32, Option<u32>)> {
    Some(match op {
        Op::Extract(high, low) => ("extract", high, Some(low)),
        Op::ReLoop(fewest, most) => ("re.loop", fewest, Some(most)),
        Op::Divisible(index) => ("divisible", index, None),
        Op::ZeroExtend(index) => ("zero_extend", index, None),
        Op::SignExtend(index) => ("sign_extend", index, None),
        Op::RotateLeft(index) => ("rotate_left", index, None),
        Op::RotateRight(index) => ("rotate_right", index, None),
        Op::Repeat(index) => ("repeat", index, None),
        Op::IntToBv(index) => ("int2bv", index, None),
        Op::RePower(index) => ("re.^", index, None),
        _ => return None,
    })
}

pub(super) fn indexed_operator(name: &str, indices: &[u32]) -> Option<Op> {
    Some(match (name, indices) {
        ("extract", &[high, low]) => Op::Extract(high, low),
        ("re.loop", &[fewest, most]) => Op::ReLoop(fewest, most),
        ("divisible", &[index]) => Op::Divisible(index),
        ("zero_extend", &[index]) => Op::ZeroExtend(index),
        ("sign_extend", &[index]) => Op::SignExtend(index),
        ("rotate_left", &[index]) => Op::RotateLeft(index),
        ("rotate_right", &[index]) => Op::RotateRight(index),
        ("repeat", &[index]) => Op::Repeat(index),
        ("int2bv" | "int_to_bv" | "nat2bv", &[index]) => Op::IntToBv(index),
        ("re.^", &[index]) => Op::RePower(index),
        _ => return None,
    })
}

/// Whether `name` is a sort or an operator of a theory or an extension that cyanea lacks.
pub(super) fn is_unsupported(name: &str) -> bool {
    const PREFIXES: [&str; 11] =
        ["set.", "bag.", "rel.", "fp.", "ff.", "sep.", "seq.", "str.", "table.", "nullable.", "real."];
    const NAMES: &str = "Set Bag Relation Table Nullable FiniteField Enum -> FloatingPoint Float16 Float32 Float64 \
        Float128 RoundingMode fp to_fp to_fp_unsigned +zero -zero +oo -oo NaN RNE RNA RTP RTN RTZ lambda witness \
        emptyset singleton member union update tuple.update tuple.project as-array map at-most at-least pbeq pble pbge \
        root-obj rem exp sin cos tan sqrt ^ iand int.pow2 sbv_to_int bvnego bvuaddo bvsaddo bvumulo bvsmulo bvusubo \
        bvssubo bvsdivo LocalVariable";
    PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || NAMES.split_whitespace().any(|known| known == name)
}
