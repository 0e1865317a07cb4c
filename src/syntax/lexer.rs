//! Splits bytes into SMT-LIB tokens, gives literals their values, and turns offsets into lines and columns.

use num_bigint::{BigInt, BigUint};

use crate::error::{Error, ErrorKind, Position};
use crate::term::{MAX_WIDTH, Rational, Value};

/// Enough for any value of the widest bit-vector. Conversion takes quadratic time.
const MAX_NUMERAL_DIGITS: usize = 20_000;
/// Fewer, since a decimal must also be reduced to lowest terms.
const MAX_DECIMAL_DIGITS: usize = 1_000;
/// The greatest code point in SMT-LIB's strings.
const MAX_CODE_POINT: u32 = 0x2ffff;
/// How much of a token a message quotes.
const QUOTED_CHARACTERS: usize = 60;

pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
pub const FIRST_POSITION: Position = Position { line: 1, column: 1 };

/// An error whose place is still an offset in the text.
#[derive(Debug)]
pub struct Fault {
    error: Error,
    offset: usize,
}

pub type Read<T> = Result<T, Box<Fault>>;

#[cold]
pub fn fault<T>(kind: ErrorKind, offset: usize, message: impl Into<String>) -> Read<T> {
    Err(Box::new(Fault { error: Error::new(kind, message), offset }))
}

pub fn malformed<T>(offset: usize, message: impl Into<String>) -> Read<T> {
    fault(ErrorKind::Malformed, offset, message)
}

pub fn unsupported<T>(offset: usize, what: impl std::fmt::Display) -> Read<T> {
    fault(ErrorKind::Unsupported, offset, format!("{what} is not supported"))
}

pub fn past_limit<T>(offset: usize, what: &str, limit: impl std::fmt::Display) -> Read<T> {
    fault(ErrorKind::Limit, offset, format!("{what} is past the limit of {limit}"))
}

impl Fault {
    /// The error, given the text that was read and the position where that began.
    pub fn located(self, text: &[u8], start: Position) -> Error {
        self.error.at(advanced(start, &text[..self.offset.min(text.len())]))
    }
}

/// The position after `text`, if it begins at `start`.
pub fn advanced(start: Position, text: &[u8]) -> Position {
    let last_line = text.rsplit(|&byte| byte == b'\n').next().unwrap_or(text);
    let characters = last_line.iter().filter(|&&byte| byte & 0xc0 != 0x80).count() as u32;
    let lines = text[..text.len() - last_line.len()].iter().filter(|&&byte| byte == b'\n').count() as u32;
    let column = if lines == 0 { start.column } else { 1 };
    Position { line: start.line.saturating_add(lines), column: column.saturating_add(characters) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Open,
    Close,
    Symbol,
    /// A symbol between bars, which is never a reserved word.
    Quoted,
    Keyword,
    /// Whatever begins like a number or a bit-vector.
    Number,
    String,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// Without bars or quotation marks.
    pub text: &'a [u8],
    pub offset: usize,
}

/// It names the token in a message, on one short line.
impl std::fmt::Display for Token<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let text = String::from_utf8_lossy(self.text);
        let shown: String =
            text.chars().take(QUOTED_CHARACTERS).map(|it| if it.is_control() { ' ' } else { it }).collect();
        match self.kind {
            Kind::End => out.write_str("the end of the text"),
            Kind::String => out.write_str("a string"),
            _ if text.chars().nth(QUOTED_CHARACTERS).is_some() => write!(out, "`{shown}...`"),
            _ => write!(out, "`{shown}`"),
        }
    }
}

impl Token<'_> {
    pub fn is_symbol(&self) -> bool {
        matches!(self.kind, Kind::Symbol | Kind::Quoted)
    }

    pub fn is_word(&self, word: &str) -> bool {
        self.kind == Kind::Symbol && self.text == word.as_bytes()
    }

    pub fn unexpected<T>(&self, wanted: &str) -> Read<T> {
        malformed(self.offset, format!("expected {wanted}, but found {self}"))
    }

    pub fn as_str(&self) -> Read<&str> {
        std::str::from_utf8(self.text).or_else(|_| malformed(self.offset, format!("{self} is not UTF-8")))
    }

    /// The value of a [`Kind::Number`] or a [`Kind::String`].
    pub fn value(&self) -> Read<Value> {
        match self.text {
            _ if self.kind == Kind::String => self.string(),
            [b'#', b'x', digits @ ..] => self.bit_vector(digits, 4),
            [b'#', b'b', digits @ ..] => self.bit_vector(digits, 1),
            [b'-', digits @ ..] => self.number(digits, true),
            digits => self.number(digits, false),
        }
    }

    /// The value of `digits`, which are part of this token.
    pub fn natural(&self, digits: &[u8], radix: u32) -> Read<BigUint> {
        if let Some(small) = small_natural(digits, radix) {
            return Ok(small.into());
        }
        if radix == 10 && digits.len() > MAX_NUMERAL_DIGITS {
            return past_limit(self.offset, "the length of this numeral", format!("{MAX_NUMERAL_DIGITS} digits"));
        }
        let number = digits.iter().all(u8::is_ascii_hexdigit).then(|| BigUint::parse_bytes(digits, radix));
        number.flatten().map_or_else(|| malformed(self.offset, format!("{self} is not a well-formed literal")), Ok)
    }

    fn bit_vector(&self, digits: &[u8], digit_bits: u32) -> Read<Value> {
        let width = checked_width(digits.len() as u64 * u64::from(digit_bits), self.offset)?;
        match small_natural(digits, 1 << digit_bits) {
            Some(bits) if width <= 64 => Ok(Value::Bits(width, bits)),
            _ => Ok(Value::bit_vector(width, self.natural(digits, 1 << digit_bits)?)),
        }
    }

    fn number(&self, digits: &[u8], is_negative: bool) -> Read<Value> {
        let signed = |magnitude: BigUint| if is_negative { -BigInt::from(magnitude) } else { magnitude.into() };
        let Some(point) = digits.iter().position(|&byte| byte == b'.') else {
            return Ok(Value::Int(signed(self.natural(digits, 10)?)));
        };
        if digits.len() > MAX_DECIMAL_DIGITS {
            return past_limit(self.offset, "the length of this decimal", format!("{MAX_DECIMAL_DIGITS} digits"));
        }
        let fraction = &digits[point + 1..];
        let scale = BigUint::from(10u8).pow(fraction.len() as u32);
        let top = self.natural(&digits[..point], 10)? * &scale + self.natural(fraction, 10)?;
        Ok(Value::real(Rational::new(signed(top), scale.into())))
    }

    fn string(&self) -> Read<Value> {
        if self.text.iter().all(|&byte| byte.is_ascii() && byte != b'"' && byte != b'\\') {
            return Ok(Value::String(self.text.iter().map(|&byte| u32::from(byte)).collect()));
        }
        let mut rest = self.as_str()?;
        let mut codes = Vec::with_capacity(rest.len());
        while let Some(first) = rest.chars().next() {
            let plain = (first.into(), if first == '"' { 2 } else { first.len_utf8() });
            let (code, length) = escape(rest.as_bytes()).unwrap_or(plain);
            if code > MAX_CODE_POINT {
                return malformed(self.offset, "this string has a character past U+2FFFF, the last in SMT-LIB");
            }
            codes.push(code);
            rest = &rest[length..];
        }
        Ok(Value::String(codes.into()))
    }
}

/// The code point and the length of the `\u` escape that `text` begins with.
fn escape(text: &[u8]) -> Option<(u32, usize)> {
    let (digits, length) = match text.strip_prefix(b"\\u")? {
        [b'{', rest @ ..] => rest.iter().take(6).position(|&byte| byte == b'}').map(|end| (&rest[..end], end + 4))?,
        rest => (rest.get(..4)?, 6),
    };
    let code = small_natural(digits, 16)? as u32;
    (code <= MAX_CODE_POINT).then_some((code, length))
}

/// The value of one or more digits, if it fits a word.
#[inline]
pub fn small_natural(digits: &[u8], radix: u32) -> Option<u64> {
    digits.first()?;
    digits.iter().try_fold(0u64, |sum, &digit| {
        let digit = Some(DIGITS[usize::from(digit)]).filter(|&digit| u32::from(digit) < radix)?;
        sum.checked_mul(radix.into())?.checked_add(digit.into())
    })
}

pub fn checked_width(width: u64, offset: usize) -> Read<u32> {
    match u32::try_from(width) {
        Ok(0) => malformed(offset, "a bit-vector needs at least one bit"),
        Ok(width @ ..=MAX_WIDTH) => Ok(width),
        _ => past_limit(offset, "the width of this bit-vector", format!("{MAX_WIDTH} bits")),
    }
}

/// Each byte's value as a hexadecimal digit. A table, since a branch on random digits is often mispredicted.
static DIGITS: [u8; 256] = {
    let mut digits = [u8::MAX; 256];
    let mut value = 0;
    while value < 16 {
        digits[b"0123456789abcdef"[value] as usize] = value as u8;
        digits[b"0123456789ABCDEF"[value] as usize] = value as u8;
        value += 1;
    }
    digits
};

/// Whether each byte can be part of a bare token. This is more than the standard allows, as real files need.
static IN_WORD: [bool; 256] = {
    let mut in_word = [false; 256];
    let mut byte = b'!' as usize;
    while byte < 256 {
        in_word[byte] = !matches!(byte as u8, b'(' | b')' | b'"' | b';' | b'|' | 0x7f);
        byte += 1;
    }
    in_word
};

/// A place in a text. Copy it to look ahead.
#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    text: &'a [u8],
    pub offset: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Lexer<'a> {
        Lexer { text, offset: 0 }
    }

    /// Moves to the next token, and gives its first byte.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.get(self.offset)? {
                b' ' | b'\t'..=b'\r' => self.offset += 1,
                b';' => self.offset += self.text[self.offset..].iter().take_while(|it| !b"\r\n".contains(it)).count(),
                byte => return Some(byte),
            }
        }
    }

    /// The offset of the next token.
    pub fn here(&mut self) -> usize {
        self.peek();
        self.offset
    }

    fn find(&self, from: usize, wanted: u8) -> Option<usize> {
        self.text[from..].iter().position(|&byte| byte == wanted).map(|distance| from + distance)
    }

    #[inline(always)]
    pub fn token(&mut self) -> Read<Token<'a>> {
        let first = self.peek();
        let offset = self.offset;
        let rest = &self.text[offset..];
        let (kind, length) = match first {
            None => (Kind::End, 0),
            Some(b'(') => (Kind::Open, 1),
            Some(b')') => (Kind::Close, 1),
            Some(byte) if !IN_WORD[usize::from(byte)] => return self.delimited(byte),
            Some(_) => {
                let kind = match rest {
                    [b'0'..=b'9' | b'#', ..] | [b'-', b'0'..=b'9', ..] => Kind::Number,
                    [b':', ..] => Kind::Keyword,
                    _ => Kind::Symbol,
                };
                (kind, rest.iter().position(|&byte| !IN_WORD[usize::from(byte)]).unwrap_or(rest.len()))
            }
        };
        self.offset += length;
        Ok(Token { kind, text: &rest[..length], offset })
    }

    /// A string or a quoted symbol.
    fn delimited(&mut self, delimiter: u8) -> Read<Token<'a>> {
        let offset = self.offset;
        let (kind, what) = match delimiter {
            b'"' => (Kind::String, "string"),
            b'|' => (Kind::Quoted, "quoted symbol"),
            _ => return malformed(offset, format!("unexpected control character 0x{delimiter:02x}")),
        };
        let mut end = offset;
        loop {
            let Some(closing) = self.find(end + 1, delimiter) else {
                return malformed(offset, format!("this {what} is never closed"));
            };
            end = closing + 1;
            if kind == Kind::Quoted || self.text.get(end) != Some(&b'"') {
                self.offset = end;
                return Ok(Token { kind, text: &self.text[offset + 1..closing], offset });
            }
        }
    }

    /// Takes the next token if it is `parenthesis`.
    #[inline]
    pub fn take(&mut self, parenthesis: u8) -> bool {
        let found = self.peek() == Some(parenthesis);
        self.offset += usize::from(found);
        found
    }

    /// Takes `(` and `word`, if they come next.
    pub fn take_form(&mut self, word: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.take(b'(') && ahead.token().is_ok_and(|token| token.is_word(word));
        if found {
            *self = ahead;
        }
        found
    }

    #[inline]
    pub fn open(&mut self, what: &str) -> Read<()> {
        if self.take(b'(') { Ok(()) } else { self.token()?.unexpected(&format!("`(` to begin {what}")) }
    }

    #[inline]
    pub fn close(&mut self, what: &str) -> Read<()> {
        if self.take(b')') { Ok(()) } else { self.token()?.unexpected(&format!("`)` to end {what}")) }
    }

    pub fn symbol(&mut self, what: &str) -> Read<Token<'a>> {
        let token = self.token()?;
        if token.is_symbol() { Ok(token) } else { token.unexpected(what) }
    }

    /// A numeral that indexes a sort or an operator.
    pub fn index(&mut self) -> Read<u32> {
        let token = self.token()?;
        if token.kind != Kind::Number || !token.text.iter().all(u8::is_ascii_digit) {
            return token.unexpected("a numeral");
        }
        let index = small_natural(token.text, 10).and_then(|index| u32::try_from(index).ok());
        index.map_or_else(|| past_limit(token.offset, "this index", u32::MAX), Ok)
    }

    /// Skips to the end of the list that is open, and past its `)`.
    pub fn skip_rest(&mut self) -> Read<()> {
        let mut depth = 1usize;
        while depth > 0 {
            let token = self.token()?;
            match token.kind {
                Kind::Open => depth += 1,
                Kind::Close => depth -= 1,
                Kind::End => return token.unexpected("`)`"),
                _ => {}
            }
        }
        Ok(())
    }

    /// Skips one token or one list.
    pub fn skip(&mut self) -> Read<()> {
        if self.take(b'(') { self.skip_rest() } else { self.token().map(drop) }
    }
}
