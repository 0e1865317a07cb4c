//! Whole problems: one from a text, or one for each `check-synth` of a script that arrives in pieces.

use super::lexer::{BYTE_ORDER_MARK, FIRST_POSITION, Read, advanced, fault, malformed, past_limit};
use super::read::{EXPANSION_TERMS, Effect, Reader, Scope, too_many_terms, within_depth};
use crate::error::{Error, ErrorKind, Position};
use crate::limits::on_deep_stack;
use crate::term::{Problem, TermId, Terms};

/// The longest text of one problem.
pub const MAX_TEXT_BYTES: usize = 256 << 20;

/// A problem, with its clauses derived, and the arena that it lives in.
#[derive(Clone, Debug, Default)]
pub struct Parsed {
    pub terms: Terms,
    pub problem: Problem,
}

impl Parsed {
    /// Derives the clauses, for a check at `offset` with the constraint `extra`.
    fn checked(mut self, extra: Option<TermId>, most_terms: usize, offset: usize) -> Read<Parsed> {
        self.problem.constraints.extend(extra);
        if self.problem.derive_clauses(&mut self.terms, most_terms).is_none() {
            return too_many_terms(offset, most_terms);
        }
        self.problem.clauses.iter().try_for_each(|&clause| within_depth(&self.terms, clause, offset).map(drop))?;
        Ok(self)
    }
}

fn too_long<T>() -> Read<T> {
    past_limit(0, "the size of the problem", format!("{MAX_TEXT_BYTES} bytes"))
}

/// Reads one problem, with or without its `check-synth`.
pub fn parse(text: &[u8]) -> Result<Parsed, Error> {
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    let read = || read_one(text).map_err(|fault| fault.located(text, FIRST_POSITION));
    if fits_this_stack(text) { read() } else { on_deep_stack(read) }
}

/// Whether `text` cannot nest deeper than the caller's stack allows. A new stack costs as much as reading a short text.
fn fits_this_stack(text: &[u8]) -> bool {
    const SHORT_TEXT: usize = 1 << 13;
    const BYTES_PER_LEVEL: usize = 1 << 13;
    /// For defined sorts, which nest without parentheses.
    const SPARE_LEVELS: usize = 64;
    let needed = || (text.iter().filter(|&&byte| byte == b'(').count() + SPARE_LEVELS) * BYTES_PER_LEVEL;
    text.len() <= SHORT_TEXT && stacker::remaining_stack().is_some_and(|room| room >= needed())
}

fn read_one(text: &[u8]) -> Read<Parsed> {
    if text.len() > MAX_TEXT_BYTES {
        return too_long();
    }
    let (mut parsed, mut scope) = (Parsed::default(), Scope::default());
    let most_terms = text.len() + EXPANSION_TERMS;
    let mut reader = Reader::new(text, &mut parsed.terms, &mut scope, most_terms);
    let mut check = None;
    while reader.lexer.peek().is_some() {
        let offset = reader.lexer.offset;
        let what = match (reader.command(&mut parsed.problem)?, check) {
            (Effect::Exit, _) => break,
            (Effect::Nothing, _) | (Effect::Changed, None) => continue,
            (Effect::Check(extra), None) => {
                check = Some((extra, offset));
                continue;
            }
            (Effect::Check(_), Some(_)) => "a second `check-synth`",
            (Effect::Changed, Some(_)) => "a command after `check-synth`",
            (Effect::Reset, _) => "`reset`",
        };
        let advice = "needs the script handle (`cyanea_script`), which gives a query at each `check-synth`";
        return fault(ErrorKind::Misuse, offset, format!("{what} {advice}"));
    }
    if check.is_none() && parsed.problem.functions.is_empty() {
        return malformed(text.len(), "the text has no function to synthesise");
    }
    let (extra, offset) = check.unwrap_or((None, text.len()));
    parsed.checked(extra, most_terms, offset)
}

/// A script that is fed in pieces of any size, and gives a problem as soon as each `check-synth` is complete.
///
/// After an error, every call of [`Script::next_problem`] gives that error again.
pub struct Script {
    /// The text from the first command that has not been read, after `start` bytes that have.
    buffer: Vec<u8>,
    start: usize,
    /// Where `buffer[start]` is in the whole script.
    position: Position,
    splitter: Splitter,
    /// Since the start or the last `reset`.
    bytes_read: usize,
    so_far: Parsed,
    scope: Scope,
    is_finished: bool,
    has_exited: bool,
    error: Option<Error>,
}

impl Default for Script {
    fn default() -> Script {
        Script {
            buffer: Vec::new(),
            start: 0,
            position: FIRST_POSITION,
            splitter: Splitter::default(),
            bytes_read: 0,
            so_far: Parsed::default(),
            scope: Scope::default(),
            is_finished: false,
            has_exited: false,
            error: None,
        }
    }
}

impl Script {
    pub fn new() -> Script {
        Script::default()
    }

    /// Adds text. After `exit`, an error or [`Script::finish`], it is dropped.
    pub fn feed(&mut self, text: &[u8]) {
        if self.is_finished || self.has_exited || self.error.is_some() {
            return;
        }
        if self.start > self.buffer.len() / 2 {
            self.buffer.drain(..std::mem::take(&mut self.start));
        }
        self.buffer.extend_from_slice(text);
    }

    /// Says that no more text will come, so that an open command is an error.
    pub fn finish(&mut self) {
        self.is_finished = true;
    }

    /// Whether the script has said `exit`, so that the caller need not wait for more text.
    pub fn has_exited(&self) -> bool {
        self.has_exited
    }

    /// The problem of the next `check-synth`, or `None` if the text so far has no other.
    pub fn next_problem(&mut self) -> Result<Option<Parsed>, Error> {
        if let Some(error) = &self.error {
            return Err(error.clone());
        }
        if self.position == FIRST_POSITION && self.buffer[self.start..].starts_with(BYTE_ORDER_MARK) {
            (self.start, self.splitter) = (self.start + BYTE_ORDER_MARK.len(), Splitter::default());
        }
        self.read_to_check()
            .map_err(|fault| self.error.insert(fault.located(&self.buffer[self.start..], self.position)).clone())
    }

    fn read_to_check(&mut self) -> Read<Option<Parsed>> {
        while !self.has_exited {
            let waiting = &self.buffer[self.start..];
            let complete = if self.is_finished { waiting.len() } else { self.splitter.complete(waiting) };
            if complete == 0 {
                return if self.bytes_read + waiting.len() > MAX_TEXT_BYTES { too_long() } else { Ok(None) };
            }
            if let Some(parsed) = on_deep_stack(|| self.read_commands(complete))? {
                return Ok(Some(parsed));
            }
        }
        Ok(None)
    }

    /// Reads from the next `length` bytes, which are whole commands, up to the first that needs acting on.
    fn read_commands(&mut self, length: usize) -> Read<Option<Parsed>> {
        let text = &self.buffer[self.start..][..length];
        let most_terms = (self.bytes_read + length).min(MAX_TEXT_BYTES) + EXPANSION_TERMS;
        let mut reader = Reader::new(text, &mut self.so_far.terms, &mut self.scope, most_terms);
        let (mut effect, mut offset) = (Effect::Nothing, 0);
        while matches!(effect, Effect::Nothing | Effect::Changed) && reader.lexer.peek().is_some() {
            offset = reader.lexer.offset;
            effect = reader.command(&mut self.so_far.problem)?;
            if self.bytes_read + reader.lexer.offset > MAX_TEXT_BYTES {
                return too_long();
            }
        }
        let used = reader.lexer.offset;
        self.bytes_read += used;
        let mut found = None;
        match effect {
            Effect::Check(extra) => found = Some(self.so_far.clone().checked(extra, most_terms, offset)?),
            Effect::Reset => (self.so_far, self.scope, self.bytes_read) = Default::default(),
            _ => self.has_exited = effect == Effect::Exit,
        }
        self.position = advanced(self.position, &text[..used]);
        self.start += used;
        self.splitter.drop_front(used);
        Ok(found)
    }
}

/// Finds where commands end, looking at each byte once however the text is cut.
#[derive(Default)]
struct Splitter {
    scanned: usize,
    complete: usize,
    depth: usize,
    /// The byte that ends the comment, string or quoted symbol that is open.
    awaited: Option<u8>,
}

impl Splitter {
    /// The length of the whole commands at the front of `text`, which begins with what was given before.
    fn complete(&mut self, text: &[u8]) -> usize {
        for (at, &byte) in text.iter().enumerate().skip(self.scanned) {
            match (self.awaited, byte) {
                (Some(b'\n'), b'\r') => self.awaited = None,
                (Some(awaited), _) => self.awaited = self.awaited.filter(|_| byte != awaited),
                (_, b';') => self.awaited = Some(b'\n'),
                (_, b'"' | b'|') => self.awaited = Some(byte),
                (_, b'(') => self.depth += 1,
                (_, b')') if self.depth > 1 => self.depth -= 1,
                (_, b')') => (self.depth, self.complete) = (0, at + 1),
                _ => {}
            }
        }
        self.scanned = text.len();
        self.complete
    }

    fn drop_front(&mut self, length: usize) {
        (self.scanned, self.complete) = (self.scanned.saturating_sub(length), self.complete.saturating_sub(length));
    }
}
