//! The state format: a header, then a body of records. All numbers are little-endian.
//!
//! The header holds the body's length and checksum, so a file grows by appending a record and then rewriting the
//! header. A later copy of a record replaces an earlier one. `docs/selection.md` gives the layout.

use std::sync::Arc;

use super::record::{MAX_EXAMPLE_BYTES, name_key};
use super::{Class, Error, Features, History, MAX_FEATURES, Outcome, Record, Run, Stamp};

const MAGIC: [u8; 8] = *b"cyanea\0\n";
const VERSION: u32 = 1;
const NO_CLASS: u8 = u8::MAX;
const NO_REWARD: f32 = -1.0;

/// What a state says of its body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Header {
    pub length: u64,
    pub checksum: u32,
    /// How many bytes of an unfinished append may follow the body.
    pub pending: u32,
}

impl Header {
    pub const SIZE: usize = 32;

    /// The header of this body with more bytes after it.
    pub fn extended(self, bytes: &[u8]) -> Self {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.checksum);
        hasher.update(bytes);
        Self { length: self.length + bytes.len() as u64, checksum: hasher.finalize(), pending: 0 }
    }

    pub fn to_bytes(self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        bytes.extend(VERSION.to_le_bytes());
        bytes.extend(self.length.to_le_bytes());
        bytes.extend(self.checksum.to_le_bytes());
        bytes.extend(self.pending.to_le_bytes());
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Reads the header from the start of a state that is `size` bytes in all.
    pub fn from_bytes(start: &[u8], size: u64) -> Result<Self, Error> {
        let mut reader = Reader::new(start);
        if reader.array() != Ok(MAGIC) {
            return Err(Error::BadState("this is not a cyanea state, or its start is damaged".to_owned()));
        }
        let version = reader.u32()?;
        if version > VERSION {
            return Err(Error::BadState(format!("the state has format {version}, which is newer than {VERSION}")));
        }
        let header = Self { length: reader.u64()?, checksum: reader.u32()?, pending: reader.u32()? };
        require(start.starts_with(&header.to_bytes()), "its header fails its checksum")?;
        let surplus = (size - Self::SIZE as u64).checked_sub(header.length).ok_or_else(|| damaged("it ends early"))?;
        require(surplus <= header.pending.into(), "there are bytes after its end")?;
        Ok(header)
    }

    /// Whether this header's body is that of `earlier`, followed by `bytes`.
    pub fn continues(self, earlier: Header, bytes: &[u8]) -> bool {
        earlier.extended(bytes) == Self { pending: 0, ..self }
    }

    /// The records of this header's whole body.
    pub fn read_body(self, body: &[u8]) -> Result<Vec<Record>, Error> {
        require(self.continues(Header::default(), body), "its records fail their checksum")?;
        read_records(body)
    }
}

impl History {
    /// The whole history. Equal histories give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; Header::SIZE];
        self.records().for_each(|record| record.write(&mut bytes));
        let (header, body) = bytes.split_at_mut(Header::SIZE);
        header.copy_from_slice(&Header::default().extended(body).to_bytes());
        bytes
    }

    /// Reads what `to_bytes` gave, or the contents of a state file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let header = Header::from_bytes(bytes, bytes.len() as u64)?;
        let mut history = History::default();
        history.restore(header.read_body(&bytes[Header::SIZE..][..header.length as usize])?)?;
        Ok(history)
    }

    /// Adds records that were read from a state.
    pub(crate) fn restore(&mut self, records: Vec<Record>) -> Result<(), Error> {
        records.into_iter().try_for_each(|record| self.adopt(record)).map_err(|error| damaged(&error.to_string()))
    }
}

impl Record {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        bytes
    }

    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.stamp.time.to_le_bytes());
        bytes.extend(self.stamp.nonce.to_le_bytes());
        bytes.extend(self.reports.to_le_bytes());
        bytes.extend(self.time_limit.to_le_bytes());
        bytes.extend(self.cost_limit.to_le_bytes());
        bytes.push(self.features.class.map_or(NO_CLASS, Class::code));
        bytes.extend((self.features.values.len() as u16).to_le_bytes());
        bytes.extend(self.features.values.iter().flat_map(|value| value.to_le_bytes()));
        bytes.push(self.runs.len() as u8);
        for run in &self.runs {
            bytes.push(run.solver.len() as u8);
            bytes.extend(run.solver.as_bytes());
            bytes.push(run.outcome as u8);
            bytes.extend([run.seconds, run.cost, run.reward.unwrap_or(NO_REWARD)].map(f32::to_le_bytes).as_flattened());
        }
        let example = self.example().unwrap_or_default();
        bytes.extend((example.len() as u16).to_le_bytes());
        bytes.extend(example.as_bytes());
    }
}

/// Reads a stretch of a body that holds whole records.
pub(crate) fn read_records(bytes: &[u8]) -> Result<Vec<Record>, Error> {
    let mut reader = Reader::new(bytes);
    let mut records = Vec::new();
    while !reader.rest.is_empty() {
        records.push(reader.record()?);
    }
    Ok(records)
}

fn damaged(cause: &str) -> Error {
    Error::BadState(format!("the state is damaged: {cause}"))
}

fn require(holds: bool, cause: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(damaged(cause)) }
}

struct Reader<'a> {
    rest: &'a [u8],
    /// The names read so far, so that the runs of one solver share one.
    names: rustc_hash::FxHashMap<&'a [u8], Arc<str>>,
}

impl<'a> Reader<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, names: Default::default() }
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8], Error> {
        self.rest.split_off(..count).ok_or_else(|| damaged("it ends early"))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        Ok(self.take(N)?.as_chunks().0[0])
    }

    fn u8(&mut self) -> Result<u8, Error> {
        self.array().map(u8::from_le_bytes)
    }

    fn u32(&mut self) -> Result<u32, Error> {
        self.array().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Result<u64, Error> {
        self.array().map(u64::from_le_bytes)
    }

    fn record(&mut self) -> Result<Record, Error> {
        let stamp = Stamp { time: self.u64()?, nonce: self.u64()? };
        let reports = self.u32()?;
        let (time_limit, cost_limit) = (f64::from_bits(self.u64()?), f64::from_bits(self.u64()?));
        let features = self.features()?;
        let count = self.u8()?;
        let mut runs = Vec::with_capacity(count.into());
        for _ in 0..count {
            runs.push(self.run()?);
        }
        Ok(Record { stamp, features, time_limit, cost_limit, reports, runs, example: self.example()? })
    }

    fn example(&mut self) -> Result<Option<Arc<str>>, Error> {
        let length = usize::from(u16::from_le_bytes(self.array()?));
        require(length <= MAX_EXAMPLE_BYTES, "an example is too long")?;
        let text = str::from_utf8(self.take(length)?).map_err(|_| damaged("an example is not UTF-8"))?;
        Ok((length > 0).then(|| text.into()))
    }

    fn features(&mut self) -> Result<Features, Error> {
        let class = Class::from_code(self.u8()?);
        let count = usize::from(u16::from_le_bytes(self.array()?));
        let values: Box<[f32]> = self.take(4 * count)?.as_chunks().0.iter().map(|&x| f32::from_le_bytes(x)).collect();
        let all_finite = values.iter().fold(true, |finite, value| finite & value.is_finite());
        require(count <= MAX_FEATURES && all_finite, "a record has impossible features")?;
        Ok(Features { values, class })
    }

    fn run(&mut self) -> Result<Run, Error> {
        let solver = self.name()?;
        let outcome = Outcome::from_code(self.u8()?.into()).ok_or_else(|| damaged("a run has an unknown outcome"))?;
        let [seconds, cost, reward] = [self.u32()?, self.u32()?, self.u32()?].map(f32::from_bits);
        let reward = Some(reward).filter(|&reward| reward != NO_REWARD);
        let amounts = [seconds, cost, reward.unwrap_or(0.0)];
        require(amounts.iter().all(|amount| (0.0..=f32::MAX).contains(amount)), "a run has an impossible amount")?;
        Ok(Run { key: name_key(&solver), solver, outcome, seconds, cost, reward })
    }

    fn name(&mut self) -> Result<Arc<str>, Error> {
        let length = self.u8()?;
        let bytes = self.take(length.into())?;
        if let Some(name) = self.names.get(bytes) {
            return Ok(name.clone());
        }
        let name: Arc<str> = str::from_utf8(bytes).map_err(|_| damaged("a solver's name is not UTF-8"))?.into();
        self.names.insert(bytes, name.clone());
        Ok(name)
    }
}
