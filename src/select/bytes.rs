//! The state format: a header, then one checksummed frame a record. All numbers are little-endian.
//!
//! A file grows by appending frames, and a later copy of a record replaces an earlier one.

use std::sync::Arc;

use super::features::MAX_FEATURES;
use super::{Error, Features, History, Outcome, Record, Run, Stamp};

const MAGIC: &[u8; 8] = b"cyanea\0\n";
const VERSION: u32 = 1;
const NO_CLASS: u16 = u16::MAX;
const NO_REWARD: f32 = -1.0;

impl History {
    /// The whole history. Equal histories give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
        self.records().for_each(|record| write_record(record, &mut bytes));
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut reader = Reader(bytes);
        if reader.array().ok().as_ref() != Some(MAGIC) || u32::from_le_bytes(reader.array()?) != VERSION {
            return Err(damaged("it is not a cyanea state"));
        }
        let mut history = History::default();
        while !reader.0.is_empty() {
            history.insert(&reader.record()?)?;
        }
        Ok(history)
    }
}

fn write_record(record: &Record, bytes: &mut Vec<u8>) {
    bytes.extend(record.stamp.time.to_le_bytes());
    bytes.extend(record.stamp.nonce.to_le_bytes());
    bytes.extend(record.reports.to_le_bytes());
    bytes.extend(record.time_limit.to_le_bytes());
    bytes.extend(record.cost_limit.to_le_bytes());
    bytes.extend(record.features.class.unwrap_or(NO_CLASS).to_le_bytes());
    bytes.extend((record.features.values.len() as u16).to_le_bytes());
    bytes.extend(record.features.values.iter().flat_map(|value| value.to_le_bytes()));
    bytes.push(record.runs.len() as u8);
    for run in &record.runs {
        bytes.push(run.solver.len() as u8);
        bytes.extend(run.solver.as_bytes());
        bytes.push(run.outcome as u8);
        bytes.extend([run.seconds, run.cost, run.reward.unwrap_or(NO_REWARD)].iter().flat_map(|x| x.to_le_bytes()));
    }
}

fn damaged(cause: &str) -> Error {
    Error::BadState(format!("the state is damaged: {cause}"))
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8], Error> {
        self.0.split_off(..count).ok_or_else(|| damaged("it ends early"))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        Ok(self.take(N)?.try_into().expect("N bytes were taken"))
    }

    fn record(&mut self) -> Result<Record, Error> {
        let stamp = Stamp { time: u64::from_le_bytes(self.array()?), nonce: u64::from_le_bytes(self.array()?) };
        let reports = u32::from_le_bytes(self.array()?);
        let (time_limit, cost_limit) = (f64::from_le_bytes(self.array()?), f64::from_le_bytes(self.array()?));
        let class = Some(u16::from_le_bytes(self.array()?)).filter(|&class| class != NO_CLASS);
        let count = usize::from(u16::from_le_bytes(self.array()?)).min(MAX_FEATURES);
        let values = (0..count).map(|_| self.array().map(f32::from_le_bytes)).collect::<Result<_, _>>()?;
        let runs = (0..self.take(1)?[0]).map(|_| self.run()).collect::<Result<_, _>>()?;
        Ok(Record { stamp, features: Features { values, class }, time_limit, cost_limit, reports, runs })
    }

    fn run(&mut self) -> Result<Run, Error> {
        let length = self.take(1)?[0];
        let solver: Arc<str> = str::from_utf8(self.take(length.into())?).map_err(|_| damaged("a bad name"))?.into();
        let outcome = Outcome::from_code(self.take(1)?[0].into()).ok_or_else(|| damaged("an unknown outcome"))?;
        let mut number = || self.array().map(f32::from_le_bytes);
        Ok(Run { solver, outcome, seconds: number()?, cost: number()?, reward: Some(number()?).filter(|&x| x >= 0.0) })
    }
}
