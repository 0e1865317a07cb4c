//! A selector's history, and the file that it shares with other processes.
//!
//! The file is a log. To learn is to append one record, and to catch up is to read what others have appended, so
//! neither grows with the history. Once the log holds enough outdated records, it is replaced by a fresh copy.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fmt, io};

use crate::select::{self, Features, Header, History, Record};
use crate::sys::file::LockedFile;

/// A log is compacted when it holds this many outdated records, which keeps both loading and rewriting cheap.
const OUTDATED_RECORDS: usize = 512;
const BODY_OFFSET: u64 = Header::SIZE as u64;

#[derive(Debug)]
pub enum Error {
    Select(select::Error),
    Io(String),
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Select(error) => error.fmt(formatter),
            Self::Io(message) => formatter.write_str(message),
        }
    }
}

impl std::error::Error for Error {}

impl From<select::Error> for Error {
    fn from(error: select::Error) -> Self {
        Self::Select(error)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

impl Error {
    /// Names the file, where the file is at fault.
    fn naming(self, path: &Path) -> Self {
        let named = |message| format!("state file {}: {message}", path.display());
        match self {
            Self::Select(select::Error::BadState(message)) => select::Error::BadState(named(message)).into(),
            Self::Io(message) => Self::Io(named(message)),
            other => other,
        }
    }
}

#[derive(Debug, Default)]
pub struct State {
    history: History,
    path: Option<PathBuf>,
    /// The part of the log that `history` holds, and the number of records in it.
    seen: Header,
    records_seen: usize,
}

impl State {
    pub fn in_memory() -> Self {
        Self::default()
    }

    /// A missing or empty file is an empty history. The file is created when there is something to learn.
    pub fn open(path: &Path) -> Result<Self, Error> {
        // The host may change its working directory later.
        let absolute = std::path::absolute(path).map_err(|error| Error::from(error).naming(path))?;
        let mut state = Self { path: Some(absolute), ..Self::default() };
        state.refresh()?;
        Ok(state)
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    /// The record of a new query, with a stamp that no other process will use.
    pub fn new_record(&self, features: Features, time_limit: f64, cost_limit: f64) -> Record {
        let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_nanos() as u64);
        // A forked host inherits the hasher's keys, so the process id goes in too.
        let nonce = RandomState::new().hash_one(std::process::id());
        Record::new(self.history.next_stamp(now, nonce), features, time_limit, cost_limit)
    }

    /// Takes in what other processes have learned.
    pub fn refresh(&mut self) -> Result<(), Error> {
        let Some(path) = self.path.clone() else { return Ok(()) };
        let refreshed = match LockedFile::for_reading(&path) {
            Ok(file) => self.catch_up(&file),
            Err(error) if error.kind() == io::ErrorKind::NotFound && path.parent().is_some_and(Path::is_dir) => {
                self.reset(History::default(), Header::default());
                Ok(())
            }
            Err(error) => Err(error.into()),
        };
        refreshed.map_err(|error| error.naming(&path))
    }

    /// Learns from a record, in place of any earlier copy of it.
    pub fn learn(&mut self, record: &Record) -> Result<(), Error> {
        let Some(path) = self.path.clone() else { return Ok(self.history.insert(record)?) };
        self.learn_in_file(&path, record).map_err(|error| error.naming(&path))
    }

    /// Adds all that these state bytes know.
    pub fn merge(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let mut merged = History::from_bytes(bytes)?;
        self.replace_with(|current| merged.merge(current).map(|()| merged))
    }

    /// Forgets the history, in the file too, and takes these state bytes in its place.
    pub fn load(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let loaded = History::from_bytes(bytes)?;
        self.replace_with(|_| Ok(loaded))
    }

    fn replace_with(&mut self, change: impl FnOnce(&History) -> Result<History, select::Error>) -> Result<(), Error> {
        let Some(path) = self.path.clone() else {
            self.history = change(&self.history)?;
            return Ok(());
        };
        let replaced = self.lock(&path).and_then(|file| self.rewrite(file, change(&self.history)?));
        replaced.map_err(|error| error.naming(&path))
    }

    fn learn_in_file(&mut self, path: &Path, record: &Record) -> Result<(), Error> {
        let file = self.lock(path)?;
        if !self.history.is_news(record)? {
            return Ok(());
        }
        self.append(&file, &record.to_bytes())?;
        self.history.insert(record)?;
        if self.records_seen >= self.history.len() + OUTDATED_RECORDS {
            // The record is safe already. If the folder cannot take a second file now, a later report tries again.
            let _ = self.rewrite(file, self.history.clone());
        }
        Ok(())
    }

    /// The file, locked for writing, with the history brought up to date.
    fn lock<'a>(&mut self, path: &'a Path) -> Result<LockedFile<'a>, Error> {
        let file = LockedFile::for_writing(path)?;
        self.catch_up(&file)?;
        Ok(file)
    }

    fn catch_up(&mut self, file: &LockedFile) -> Result<(), Error> {
        let header = match file.size() {
            0 => Header::default(),
            size => Header::from_bytes(&file.read(0, size.min(BODY_OFFSET) as usize)?, size)?,
        };
        if let Some(unseen) = header.length.checked_sub(self.seen.length) {
            let bytes = file.read(BODY_OFFSET + self.seen.length, unseen as usize)?;
            if header.continues(self.seen, &bytes) {
                let records = select::read_records(&bytes)?;
                let count = records.len();
                self.history.restore(records)?;
                (self.seen, self.records_seen) = (header, self.records_seen + count);
                return Ok(());
            }
        }
        // Another process has replaced the file.
        let records = header.read_body(&file.read(BODY_OFFSET, header.length as usize)?)?;
        let (mut history, count) = (History::default(), records.len());
        history.restore(records)?;
        self.reset(history, header);
        self.records_seen = count;
        Ok(())
    }

    /// The header first announces the bytes and only then counts them, so the file is whole after a kill at any point.
    fn append(&mut self, file: &LockedFile, bytes: &[u8]) -> io::Result<()> {
        let end = BODY_OFFSET + self.seen.length;
        if file.size() > end {
            file.truncate(end)?;
        }
        file.write(0, &Header { pending: bytes.len() as u32, ..self.seen }.to_bytes())?;
        file.write(end, bytes)?;
        let extended = self.seen.extended(bytes);
        file.write(0, &extended.to_bytes())?;
        (self.seen, self.records_seen) = (extended, self.records_seen + 1);
        Ok(())
    }

    fn rewrite(&mut self, file: LockedFile, history: History) -> Result<(), Error> {
        let bytes = history.to_bytes();
        file.replace(&bytes)?;
        self.reset(history, Header::from_bytes(&bytes, bytes.len() as u64)?);
        Ok(())
    }

    fn reset(&mut self, history: History, seen: Header) {
        (self.records_seen, self.history, self.seen) = (history.len(), history, seen);
    }
}
