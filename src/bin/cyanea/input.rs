//! Reads the queries of a file or of stdin as they arrive.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use cyanea::syntax::MAX_TEXT_BYTES;
use cyanea::{Error, ErrorKind, Query, Script};

/// The name that stands for stdin.
pub const STDIN: &str = "-";
const PIECE_BYTES: usize = 256 << 10;

/// The queries of one input. Each comes as soon as its `check-synth` has, since callers keep the pipe open.
pub struct Queries<R> {
    source: R,
    script: Script,
    piece: Vec<u8>,
}

impl<R: Read> Queries<R> {
    pub fn new(source: R) -> Self {
        Queries { source, script: Script::new(), piece: vec![0; PIECE_BYTES] }
    }

    pub fn next_query(&mut self) -> Result<Option<Query>, Error> {
        loop {
            let query = self.script.next_query()?;
            if query.is_some() || self.script.has_ended() {
                return Ok(query);
            }
            match self.source.read(&mut self.piece).map_err(unreadable)? {
                0 => self.script.finish(),
                length => self.script.feed(&self.piece[..length])?,
            }
        }
    }
}

pub fn open(path: &Path) -> Result<Box<dyn Read>, Error> {
    Ok(if path == Path::new(STDIN) { Box::new(io::stdin()) } else { Box::new(File::open(path).map_err(unreadable)?) })
}

/// A whole input, or enough of it for the reader to refuse it as too long.
pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let mut text = Vec::new();
    open(path)?.take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut text).map_err(unreadable)?;
    Ok(text)
}

/// The query of a file's last `check-synth`, or of its end if it has none.
pub fn last_query(path: &Path) -> Result<Query, Error> {
    let text = read(path)?;
    let (mut queries, mut last) = (Queries::new(text.as_slice()), None);
    while let Some(query) = queries.next_query()? {
        last = Some(query);
    }
    last.map_or_else(|| Query::parse(&text), Ok)
}

fn unreadable(error: io::Error) -> Error {
    Error::new(ErrorKind::Io, error.to_string())
}

/// `FILE:LINE:COLUMN: cause`, or `FILE: cause`.
pub fn located(path: &Path, error: &Error) -> String {
    let name = if path == Path::new(STDIN) { "<stdin>".into() } else { path.to_string_lossy() };
    format!("{name}:{}{error}", if error.position.is_some() { "" } else { " " })
}
