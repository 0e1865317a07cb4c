//! The one error type, from the reader to the C API.

use std::fmt;

/// What went wrong, in the terms that a host acts on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input is not well-formed or not well-sorted.
    Malformed,
    /// The input is well-formed, but uses a feature that cyanea lacks.
    Unsupported,
    /// The input is past a documented limit.
    Limit,
    /// A program that is needed is not installed.
    MissingSolver,
    /// The call breaks the rules of the API.
    Misuse,
    /// A file could not be read or written.
    Io,
    /// A fault in cyanea.
    Internal,
}

/// A place in a text. Both count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// A failed call. It displays as `LINE:COLUMN: cause` when it has a position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub position: Option<Position>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error { kind, message: message.into(), position: None }
    }

    pub fn at(self, position: Position) -> Error {
        Error { position: Some(position), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Position { line, column }) = self.position {
            write!(out, "{line}:{column}: ")?;
        }
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
