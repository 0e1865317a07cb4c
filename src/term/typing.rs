//! The sort of each operator's result, and the sorts that it takes.

use super::{Op, Sort, TermId, Terms};

/// The widest bit-vector.
pub const MAX_WIDTH: u32 = 1 << 16;

type Typed = Result<Sort, &'static str>;

fn bit_vector(width: u64) -> Typed {
    match u32::try_from(width) {
        Ok(width @ 1..=MAX_WIDTH) => Ok(Sort::BitVec(width)),
        _ => Err("a result of 1 to 65536 bits"),
    }
}

fn require(holds: bool, sort: Sort, wanted: &'static str) -> Typed {
    if holds { Ok(sort) } else { Err(wanted) }
}

impl Terms {
    /// The error says what the operator expects.
    pub(super) fn result_sort(&mut self, op: Op, arguments: &[TermId]) -> Typed {
        if let (Op::SeqUnit, &[element]) = (op, arguments) {
            return Ok(Sort::Seq(self.sort_id(self.sort(element))));
        }
        // Most terms have few arguments, and the reader makes millions of terms.
        let mut few = [Sort::Bool; 4];
        let many: Vec<Sort>;
        let sorts = if arguments.len() <= few.len() {
            few.iter_mut().zip(arguments).for_each(|(sort, &argument)| *sort = self.sort(argument));
            &few[..arguments.len()]
        } else {
            many = arguments.iter().map(|&argument| self.sort(argument)).collect();
            &many
        };
        self.declared_sort(op, sorts)
            .or_else(|| core_sort(op, sorts))
            .or_else(|| bit_vector_sort(op, sorts))
            .unwrap_or_else(|| self.container_sort(op, sorts))
    }

    fn declared_sort(&self, op: Op, sorts: &[Sort]) -> Option<Typed> {
        const DECLARED: &str = "arguments of the declared sorts";
        let given = sorts.iter().copied();
        let fits = |parameters: &[TermId]| parameters.iter().map(|&parameter| self.sort(parameter)).eq(given.clone());
        let whole = |id: super::ConstructorId| Sort::Datatype(self[id].datatype);
        Some(match op {
            Op::Variable(id) => require(sorts.is_empty(), self[id].sort, "no arguments"),
            Op::Hole(_, sort) => require(sorts.is_empty(), sort, "no arguments"),
            Op::Call(id) => require(fits(&self[id].parameters), self[id].sort, DECLARED),
            Op::Defined(id) => require(fits(&self[id].parameters), self[id].sort, DECLARED),
            Op::Uninterpreted(id) => require(self[id].parameters == sorts, self[id].sort, DECLARED),
            Op::Construct(id) => require(self[id].fields.iter().map(|field| field.1).eq(given), whole(id), DECLARED),
            Op::Field(id, at) => {
                require(sorts == [whole(id)], self[id].fields[at as usize].1, "one value of its datatype")
            }
            Op::Is(id) => require(sorts == [whole(id)], Sort::Bool, "one value of its datatype"),
            _ => return None,
        })
    }

    /// Strings, sequences, regular expressions and arrays.
    fn container_sort(&self, op: Op, sorts: &[Sort]) -> Typed {
        use Sort::{Bool, Int, Regex, String};
        let text = sorts.first().copied().filter(|sort| matches!(sort, Sort::Seq(_))).unwrap_or(String);
        let takes = |wanted: &[Sort], sort, cause| require(sorts == wanted, sort, cause);
        let all = |sort, fewest| sorts.len() >= fewest && sorts.iter().all(|&given| given == sort);
        match (op, sorts) {
            (Op::StrConcat, _) => require(all(text, 1), text, "strings, or sequences of one sort"),
            (Op::StrLen, _) => takes(&[text], Int, "one string or sequence"),
            (Op::StrAt, _) => takes(&[text, Int], text, "a string or sequence, and a position"),
            (Op::StrSubstr, _) => takes(&[text, Int, Int], text, "a string or sequence, a position and a length"),
            (Op::StrPrefix | Op::StrSuffix | Op::StrContains, _) => takes(&[text; 2], Bool, "two strings or sequences"),
            (Op::StrIndexOf, _) => takes(&[text, text, Int], Int, "two strings or sequences, and a position"),
            (Op::StrReplace | Op::StrReplaceAll, _) => takes(&[text; 3], text, "three strings or sequences"),
            (Op::StrLt | Op::StrLe, _) => require(all(String, 2), Bool, "two or more strings"),
            (Op::StrToInt | Op::StrToCode, _) => takes(&[String], Int, "one string"),
            (Op::StrFromInt | Op::StrFromCode, _) => takes(&[Int], String, "one integer"),
            (Op::StrIsDigit, _) => takes(&[String], Bool, "one string"),
            (Op::StrInRe, _) => takes(&[String, Regex], Bool, "a string and a regular expression"),
            (Op::StrReplaceRe | Op::StrReplaceReAll, _) => {
                takes(&[String, Regex, String], String, "a string, a regular expression and a string")
            }
            (Op::SeqNth, &[Sort::Seq(element), Int]) => Ok(self[element]),
            (Op::SeqNth, _) => Err("a sequence and a position"),
            (Op::SeqUnit, _) => Err("one argument"),
            (Op::StrToRe, _) => takes(&[String], Regex, "one string"),
            (Op::ReRange, _) => takes(&[String; 2], Regex, "two strings"),
            (Op::ReNone | Op::ReAll | Op::ReAllChar, _) => takes(&[], Regex, "no arguments"),
            (Op::ReConcat | Op::ReUnion | Op::ReInter | Op::ReDiff, _) => {
                require(all(Regex, 1), Regex, "regular expressions")
            }
            (Op::ReStar | Op::RePlus | Op::ReOpt | Op::ReComp | Op::ReLoop(..) | Op::RePower(_), _) => {
                takes(&[Regex], Regex, "one regular expression")
            }
            (Op::Select, &[Sort::Array(index, element), at]) if self[index] == at => Ok(self[element]),
            (Op::Select, _) => Err("an array and an index"),
            (Op::Store, &[array @ Sort::Array(index, element), at, held])
                if (self[index], self[element]) == (at, held) =>
            {
                Ok(array)
            }
            (Op::Store, _) => Err("an array, an index and an element"),
            (Op::ConstArray(array @ Sort::Array(_, element)), &[held]) if self[element] == held => Ok(array),
            (Op::ConstArray(_), _) => Err("one element of an array sort"),
            _ => Err("no arguments"),
        }
    }
}

/// Booleans, quantifiers and arithmetic.
fn core_sort(op: Op, sorts: &[Sort]) -> Option<Typed> {
    use Sort::{Bool, Int, Real};
    let first = sorts.first().copied().unwrap_or(Bool);
    let all = |sort, fewest| sorts.len() >= fewest && sorts.iter().all(|&given| given == sort);
    let numbers = |fewest| first.is_number() && all(first, fewest);
    Some(match op {
        Op::Forall | Op::Exists => {
            require(sorts.len() > 1 && sorts.ends_with(&[Bool]), Bool, "variables and a Boolean body")
        }
        Op::Not => require(sorts == [Bool], Bool, "one Boolean"),
        Op::And | Op::Or => require(all(Bool, 1), Bool, "Booleans"),
        Op::Xor | Op::Implies => require(all(Bool, 2), Bool, "two or more Booleans"),
        Op::Eq | Op::Distinct => require(all(first, 2), Bool, "two or more arguments of one sort"),
        Op::Ite => match *sorts {
            [Bool, then, otherwise] if then == otherwise => Ok(then),
            _ => Err("a Boolean, then two arguments of one sort"),
        },
        Op::Neg | Op::Abs => require(sorts.len() == 1 && numbers(1), first, "one number"),
        Op::Add | Op::Mul => require(numbers(1), first, "numbers of one sort"),
        Op::Sub => require(numbers(2), first, "numbers of one sort"),
        Op::Le | Op::Lt | Op::Ge | Op::Gt => require(numbers(2), Bool, "two or more numbers of one sort"),
        Op::Div => require(all(Int, 2), Int, "two or more integers"),
        Op::Mod => require(sorts == [Int; 2], Int, "two integers"),
        Op::RealDiv => require(all(Real, 2), Real, "two or more reals"),
        Op::ToReal => require(sorts == [Int], Real, "one integer"),
        Op::ToInt => require(sorts == [Real], Int, "one real"),
        Op::IsInt => require(sorts == [Real], Bool, "one real"),
        Op::Divisible(divisor) => require(sorts == [Int] && divisor > 0, Bool, "a positive index and one integer"),
        _ => return None,
    })
}

fn bit_vector_sort(op: Op, sorts: &[Sort]) -> Option<Typed> {
    use Op::*;
    let width_of = |sort: &Sort| if let Sort::BitVec(width) = sort { Some(u64::from(*width)) } else { None };
    let width = sorts.first().and_then(width_of);
    let one = width.filter(|_| sorts.len() == 1).ok_or("one bit-vector");
    let count_fits = sorts.len() == 2 || (sorts.len() > 2 && op.is_left_associative());
    let two = width
        .filter(|_| count_fits && sorts.iter().all(|sort| *sort == sorts[0]))
        .ok_or("two bit-vectors of one width");
    Some(match op {
        BvNot | BvNeg | RotateLeft(_) | RotateRight(_) => one.and_then(bit_vector),
        BvAnd | BvOr | BvXor | BvNand | BvNor | BvXnor | BvAdd | BvSub | BvMul => two.and_then(bit_vector),
        BvUdiv | BvUrem | BvSdiv | BvSrem | BvSmod | BvShl | BvLshr | BvAshr => two.and_then(bit_vector),
        BvUlt | BvUle | BvUgt | BvUge | BvSlt | BvSle | BvSgt | BvSge => two.and(Ok(Sort::Bool)),
        BvComp => two.and(Ok(Sort::BitVec(1))),
        BvRedor | BvRedand => one.and(Ok(Sort::BitVec(1))),
        BvToNat => one.and(Ok(Sort::Int)),
        BvConcat => sorts.iter().map(width_of).sum::<Option<u64>>().ok_or("bit-vectors").and_then(bit_vector),
        Extract(high, low) => one.and_then(|width| {
            require(low <= high && u64::from(high) < width, Sort::Bool, "a high and a low bit within the width")?;
            bit_vector(u64::from(high - low) + 1)
        }),
        ZeroExtend(more) | SignExtend(more) => one.and_then(|width| bit_vector(width + u64::from(more))),
        Repeat(times) => one.and_then(|width| bit_vector(width * u64::from(times))),
        IntToBv(width) => require(sorts == [Sort::Int], Sort::Bool, "one integer").and(bit_vector(width.into())),
        _ => return None,
    })
}
