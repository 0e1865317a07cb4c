//! Writes sorts and values.

use num_bigint::{BigInt, BigUint};
use num_traits::Signed;

use super::names::push_symbol;
use super::print::{Naming, Printer, put};
use crate::term::{ArrayValue, DatatypeId, Op, Rational, Sort, Value};

/// A fraction that needs more places than this is shorter as a quotient.
const MOST_DECIMAL_PLACES: u32 = 40;

impl Printer<'_> {
    pub fn sort(&self, sort: Sort, out: &mut String) {
        match sort {
            Sort::Bool => out.push_str("Bool"),
            Sort::Int => out.push_str("Int"),
            Sort::Real => out.push_str("Real"),
            Sort::String => out.push_str("String"),
            Sort::Regex => out.push_str("RegLan"),
            Sort::BitVec(width) => put!(out, "(_ BitVec {width})"),
            Sort::Array(index, element) => self.applied_sort("Array", &[self.terms[index], self.terms[element]], out),
            Sort::Seq(element) => self.applied_sort("Seq", &[self.terms[element]], out),
            Sort::Datatype(id) if self.naming == Naming::Child => self.datatype_name(id, out),
            Sort::Datatype(id) => self.applied_sort(&self.terms[id].name, &self.terms[id].arguments, out),
            Sort::Opaque(id) => self.symbol('U', id.0, &self.terms[id], out),
        }
    }

    pub(super) fn datatype_name(&self, id: DatatypeId, out: &mut String) {
        self.symbol('D', id.0, &self.terms[id].name, out);
    }

    fn applied_sort(&self, name: &str, arguments: &[Sort], out: &mut String) {
        if arguments.is_empty() {
            return push_symbol(name, out);
        }
        out.push('(');
        push_symbol(name, out);
        for &argument in arguments {
            out.push(' ');
            self.sort(argument, out);
        }
        out.push(')');
    }

    /// An element of a declared sort is written as cvc5 writes it, which no solver reads.
    pub fn value(&self, value: &Value, sort: Sort, out: &mut String) {
        match (value, sort) {
            (Value::Bool(truth), _) => put!(out, "{truth}"),
            (Value::Int(number), _) => self.integer(number, out),
            (Value::Real(number), _) => self.real(number, out),
            (Value::Bits(width, bits), _) => self.bits(*width, bits, out),
            (Value::WideBits(width, bits), _) => self.bits(*width, bits, out),
            (Value::String(text), _) => self.string(text, out),
            (Value::Seq(items), Sort::Seq(element)) if !items.is_empty() => {
                self.sequence(items, self.terms[element], out);
            }
            (Value::Array(array), Sort::Array(index, element)) => {
                self.array(array, [sort, self.terms[index], self.terms[element]], out);
            }
            (Value::Seq(_) | Value::Array(_), _) => self.qualified("seq.empty", sort, out),
            (Value::Opaque(index), _) => self.qualified(&format!("@{index}"), sort, out),
            (Value::Data(id, fields), _) => {
                self.applied_value(Op::Construct(*id), fields, |at| self.terms[*id].fields[at].1, out);
            }
            (Value::Regex(op, parts), _) => self.applied_value(*op, parts, |_| Sort::Regex, out),
        }
    }

    /// `(as text sort)`
    pub(super) fn qualified(&self, text: &str, sort: Sort, out: &mut String) {
        out.extend(["(as ", text, " "]);
        self.sort(sort, out);
        out.push(')');
    }

    fn applied_value(&self, op: Op, parts: &[Value], sort_at: impl Fn(usize) -> Sort, out: &mut String) {
        if parts.is_empty() {
            return self.operator(op, false, out);
        }
        out.push('(');
        self.operator(op, false, out);
        for (at, part) in parts.iter().enumerate() {
            out.push(' ');
            self.value(part, sort_at(at), out);
        }
        out.push(')');
    }

    fn signed(&self, is_negative: bool, magnitude: impl std::fmt::Display, out: &mut String) {
        match is_negative {
            false => put!(out, "{magnitude}"),
            true if self.spellings.is_some_and(|own| own.signed_numerals) => put!(out, "-{magnitude}"),
            true => put!(out, "(- {magnitude})"),
        }
    }

    fn integer(&self, number: &BigInt, out: &mut String) {
        match u64::try_from(number.magnitude()) {
            Ok(small) => self.signed(number.is_negative(), small, out),
            Err(_) => self.signed(number.is_negative(), number.magnitude(), out),
        }
    }

    fn real(&self, number: &Rational, out: &mut String) {
        let (top, bottom) = (number.numer().magnitude(), number.denom().magnitude());
        let scale = |places| BigUint::from(10u8).pow(places);
        let places = (1..=MOST_DECIMAL_PLACES).find(|&places| scale(places) % bottom == BigUint::ZERO);
        // Where cvc5 needs a value, it takes `(/ (- 1) 2)` but not `(- 0.5)`.
        match places.filter(|_| self.naming == Naming::User || !number.is_negative()) {
            Some(places) => {
                let (whole, fraction) = (top / bottom, top % bottom * scale(places) / bottom);
                self.signed(number.is_negative(), format_args!("{whole}.{fraction:00$}", places as usize), out);
            }
            None => {
                out.push_str("(/ ");
                self.integer(number.numer(), out);
                put!(out, " {bottom})");
            }
        }
    }

    fn bits(&self, width: u32, bits: impl std::fmt::Display + std::fmt::Binary + std::fmt::LowerHex, out: &mut String) {
        let (hexadecimal, binary, indexed) =
            self.spellings.map_or((true, true, false), |own| (own.hexadecimal, own.binary, own.indexed_bits));
        let (prefix, digits, count) = if width.is_multiple_of(4) && (hexadecimal || !(binary || indexed)) {
            ("#x", format!("{bits:x}"), width / 4)
        } else if binary || !indexed {
            ("#b", format!("{bits:b}"), width)
        } else {
            return put!(out, "(_ bv{bits} {width})");
        };
        out.push_str(prefix);
        out.extend(std::iter::repeat_n('0', (count as usize).saturating_sub(digits.len())));
        out.push_str(&digits);
    }

    fn string(&self, text: &[u32], out: &mut String) {
        out.push('"');
        for (at, &code) in text.iter().enumerate() {
            match u8::try_from(code) {
                Ok(b'"') => out.push_str("\"\""),
                Ok(b'\\') if self.naming == Naming::Child || text.get(at + 1) == Some(&u32::from(b'u')) => {
                    out.push_str("\\u{5c}");
                }
                Ok(byte @ b' '..=b'~') => out.push(byte.into()),
                _ => put!(out, "\\u{{{code:x}}}"),
            }
        }
        out.push('"');
    }

    fn sequence(&self, items: &[Value], element: Sort, out: &mut String) {
        if let [_] = items {
            return self.applied_value(Op::SeqUnit, items, |_| element, out);
        }
        out.push_str("(seq.++");
        for item in items.chunks(1) {
            out.push(' ');
            self.sequence(item, element, out);
        }
        out.push(')');
    }

    fn array(&self, array: &ArrayValue, [sort, index, element]: [Sort; 3], out: &mut String) {
        out.push_str(&"(store ".repeat(array.entries.len()));
        self.applied_value(Op::ConstArray(sort), std::slice::from_ref(&array.default), |_| element, out);
        for (at, held) in &array.entries {
            out.push(' ');
            self.value(at, index, out);
            out.push(' ');
            self.value(held, element, out);
            out.push(')');
        }
    }
}
